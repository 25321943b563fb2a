"""Explains a built library: what it covers, where its clips join, and what pruning dropped."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array, plan, runs, smooth, stretches
from ..direct.path import ROUNDING, Path
from ..library.frames import RATE, WINDOW
from ..library.labels import BANNED, IDLE
from . import prune
from .distance import table
from .graph import Graph, bits

# Idle, walk, run, backward, sideways, crouch, jump, other and banned, then the artist's own labels in turn.
LABEL_COLOURS = np.array(
    [
        (0.6, 0.6, 0.6),
        (0.3, 0.8, 0.35),
        (1, 0.5, 0.15),
        (0.3, 0.5, 1),
        (0.2, 0.85, 0.85),
        (0.7, 0.5, 0.3),
        (1, 0.9, 0.2),
        (0.75, 0.4, 0.9),
        (0.5, 0.1, 0.1),
        (1, 0.5, 0.7),
    ]
)
FATE_COLOURS = np.array([(0.3, 0.8, 0.35), (0.3, 0.6, 1), (0.9, 0.85, 0.3), (1, 0.5, 0.15), (0.9, 0.2, 0.2)])
BACKGROUND = 0.12
SIZE = 256  # pixels along a picture's side
TURN_RANGE = 180  # degrees a second, to either side
BEND_REACH = 1.2  # metres over which a bend is measured


def label_colours(labels: Array) -> Array:
    return LABEL_COLOURS[np.minimum(labels, len(LABEL_COLOURS) - 1)]


class Transition(NamedTuple):
    """The frames are those of each clip's action on which the blend begins."""

    from_clip: str
    from_frame: float
    to_clip: str
    to_frame: float
    distance: float  # metres RMS
    edge: int


class Dropped(NamedTuple):
    start: float
    end: float
    reason: str


@dataclass(frozen=True, eq=False)
class Inspection:
    """Pictures are (SIZE, SIZE, 3) colours from 0 to 1, the bottom row first."""

    graph: Graph

    @property
    def warnings(self) -> list[str]:
        return list(self.graph.warnings)

    @property
    def top_speed(self) -> float:
        return (
            float(np.ceil(np.percentile(self.graph.speed, 99.5) / self.graph.library.body.scale))
            * self.graph.library.body.scale
        )

    def _fates(self) -> Array:
        return self.graph.fate[self.graph.node_of]

    def coverage(self) -> dict[str, tuple[float, float, float]]:
        """For each label that can go on: its slow and its fast speed in m/s, and its quickest turn in degrees a
        second.
        """
        graph = self.graph
        return {
            graph.library.labels[n]: (*graph.speed_range(n), float(np.degrees(graph.turn_rate(n))))
            for n in graph.lasting
            if n != IDLE
        }

    def coverage_picture(self) -> Array:
        """A dot for each usable frame, in its label's colour: left turns to the left, and speed upward."""
        library = self.graph.library
        used = np.flatnonzero((self._fates() <= prune.LINK) & ~library.made)
        picture = np.full((SIZE, SIZE, 3), BACKGROUND)
        picture[:, :: SIZE // 4] = picture[:: SIZE // 4] = 0.25
        x, y = (
            0.5 - np.degrees(library.frames.turn[used]) * RATE / (2 * TURN_RANGE),
            library.speed[used] / self.top_speed,
        )
        _dots(picture, x, y, label_colours(library.frames.label[used]), 0)
        return picture

    def reach(self) -> dict[str, list[str]]:
        """For each label that can go on, the others that it can change to."""
        graph, names = self.graph, self.graph.library.labels
        metres = {n: graph.metres_to(graph.core(n), ~bits(BANNED)) for n in graph.lasting}
        return {
            names[a]: [names[b] for b in metres if b != a and np.isfinite(metres[b][graph.core(a)]).any()]
            for a in metres
        }

    def dropped(self, clip: str) -> list[Dropped]:
        """The clip's ranges that cannot be used in the middle of a take."""
        library, span = self.graph.library, self.graph.library.clip(clip)
        fates, frames = (
            np.where(library.frames.label[span] == BANNED, -1, self._fates()[span]),
            library.action_frame[span],
        )
        reasons = (*prune.FATES, "is banned")
        return [
            Dropped(float(frames[a]), float(frames[b - 1]), reasons[fates[a]])
            for a, b in stretches(fates)
            if not 0 <= fates[a] <= prune.LINK
        ]

    def pruning_picture(self) -> Array:
        """A bar for each clip, the first on top, in the colours of what became of its frames."""
        library, fates = self.graph.library, self._fates()
        clips = np.array([n for n, clip in enumerate(library.clips) if not (clip.made or clip.mirrored)])
        rows = (np.arange(SIZE)[::-1] + 0.5) * len(clips) / SIZE
        own = clips[rows.astype(int)]
        lengths = np.diff(library.bounds)[own]
        frames = (np.arange(SIZE) * np.percentile(lengths, 95) / SIZE).astype(int)
        inside = (frames < lengths[:, None]) & ((rows % 1 < 0.75) | (len(clips) > SIZE / 3))[:, None]
        colours = FATE_COLOURS[fates[np.minimum(library.bounds[own, None] + frames, len(library) - 1)]]
        return np.where(inside[..., None], colours, BACKGROUND)

    def transitions(self, from_clip: str, to_clip: str) -> list[Transition]:
        """Those that the graph holds, the best first."""
        library, plays = self.graph.library, self.graph.edges.plays
        a, b = library.clip(from_clip), library.clip(to_clip)
        edges = np.flatnonzero(
            plays.jumps
            & (plays.leave >= a.start)
            & (plays.leave < a.stop)
            & (plays.enter >= b.start)
            & (plays.enter < b.stop)
        )
        frames, distance = library.action_frame, self.graph.edges.distance
        found = [
            Transition(
                from_clip,
                float(frames[plays.leave[e]]),
                to_clip,
                float(frames[plays.enter[e]]),
                float(distance[e]),
                int(e),
            )
            for e in edges
        ]
        return sorted(found, key=lambda transition: transition.distance)

    def distance_picture(self, from_clip: str, to_clip: str, chosen: Transition | None = None) -> Array:
        """`from_clip` runs rightward and `to_clip` upward. Light is alike, and the dots are transitions."""
        graph, spans = self.graph, [self.graph.library.clip(name) for name in (from_clip, to_clip)]
        counts = [max(span.stop - span.start - WINDOW + 1, 1) for span in spans]
        across, up = (span.start + np.arange(SIZE) * count // SIZE for span, count in zip(spans, counts, strict=True))
        picture = np.repeat(
            np.exp(-table(graph.clouds[up], graph.clouds[across]) / (2 * graph.threshold))[..., None], 3, axis=2
        )
        for transitions, colour, size in (
            (self.transitions(from_clip, to_clip), (0.1, 0.8, 0.2), 2),
            ([chosen] if chosen else [], (1, 0.3, 0.1), 4),
        ):
            plays = graph.edges.plays[np.array([transition.edge for transition in transitions], int)]
            _dots(
                picture,
                (plays.leave - spans[0].start + 0.5) / counts[0],
                (plays.enter - spans[1].start + 0.5) / counts[1],
                np.array(colour),
                size,
            )
        return picture


def _dots(picture: Array, x: Array, y: Array, colours: Array, radius: int) -> None:
    for dx, dy in np.ndindex(2 * radius + 2, 2 * radius + 2):
        rows, columns = (
            np.clip((share * SIZE).astype(int) + d - radius, 0, SIZE - 1) for share, d in ((y, dy), (x, dx))
        )
        picture[rows, columns] = colours


def tight_bends(graph: Graph, label: int, path: Path, ratio: float = 1.0) -> list[tuple[float, float]]:
    """The stretches, in metres along the path, that turn more within a stride than any clip of the label does."""
    library, reach = graph.library, BEND_REACH * graph.library.body.scale
    frames = graph.nodes[graph.captured(label)]
    covered, headings = np.cumsum(np.abs(library.frames.step)), library.track[1]
    ends = np.minimum(np.searchsorted(covered, covered[frames] + reach), frames + library.left[frames])
    sharpest = np.abs(headings[ends] - headings[frames]).max() + np.radians(12)
    distance = np.linspace(0, path.length, 2 + min(int(16 * path.length / (reach * ratio)), 20_000))
    line = smooth(plan(path.at(distance)), ROUNDING / BEND_REACH * 16, keep_slope=True)
    course = np.pad(np.unwrap(np.angle(np.gradient(line))), 8, "edge")
    return [
        (float(distance[a]), float(distance[b - 1])) for a, b in runs(np.abs(course[16:] - course[:-16]) > sharpest)
    ]
