"""Explains a library: what it covers, where its clips join, and what pruning dropped."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array, constant_runs
from ..clips.frames import RATE, WINDOW
from ..clips.labels import BANNED, IDLE, pack_labels
from ..errors import public
from ..transitions import prune
from ..transitions.distance import distance_table
from . import pictures
from .library import MotionLibrary
from .pictures import BACKGROUND, SIZE

CONNECTIVITY_COLOURS = np.array([(0.3, 0.8, 0.35), (0.3, 0.6, 1), (0.9, 0.85, 0.3), (1, 0.5, 0.15), (0.9, 0.2, 0.2)])
TRANSITION_COLOUR = np.array([0.1, 0.8, 0.2])
CHOSEN_COLOUR = np.array([1, 0.3, 0.1])
BAR_SHARE = 0.75  # of a clip's rows; the rest is a gap


class Transition(NamedTuple):
    """A blend from one clip to another. The frames are those of each clip's action on which it begins."""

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
    """What a library covers and how it joins. Pictures are square arrays of colours from 0 to 1, bottom row first."""

    library: MotionLibrary

    @property
    def warnings(self) -> list[str]:
        return list(self.library.warnings)

    @property
    def top_speed(self) -> float:
        """The m/s at the top of the coverage picture."""
        scale = self.library.body.scale
        return float(np.ceil(np.percentile(self.library.graph.speed, 99.5) / scale)) * scale

    def coverage(self) -> dict[str, tuple[float, float, float]]:
        """For each label that can go on: its slow and fast speeds in m/s, and its quickest turn in degrees a second."""
        return {
            self.library.labels[label]: (gait.slow, gait.fast, float(np.degrees(gait.turn_rate)))
            for label, gait in self.library.gaits.items()
            if self.library.motion_classes[label].gait != "idle" and label in self.library.captured_labels
        }

    def reach(self) -> dict[str, list[str]]:
        """For each plain label that can go on, the others that it can change to."""
        graph, names = self.library.graph, self.library.labels
        plain = [label for label in graph.lasting if not self.library.motion_classes[label].style]
        own = [label for label in plain if label == IDLE or label in self.library.captured_labels]
        metres = {label: graph.metres_to(graph.core(label), ~pack_labels(BANNED)) for label in own}
        return {
            names[a]: [names[b] for b in metres if b != a and np.isfinite(metres[b][graph.core(a)]).any()]
            for a in metres
        }

    @public
    def dropped(self, clip: str) -> list[Dropped]:
        """The clip's ranges that cannot be used in the middle of a take."""
        library = self.library
        span = library.clip(clip)
        reasons = (*prune.CONNECTIVITY, "is banned")
        reason = np.where(library.frames.label[span] == BANNED, len(reasons) - 1, library.connectivity[span])
        # A loop holds each frame several times, and loses only those that it can use in no cycle.
        frames, own = np.unique(library.action_frame[span], return_inverse=True)
        best = np.full(len(frames), len(reasons))
        np.minimum.at(best, own, reason)
        return [
            Dropped(float(frames[first]), float(frames[last - 1]), reasons[best[first]])
            for first, last in constant_runs(best)
            if best[first] > prune.LINK
        ]

    @public
    def transitions(self, from_clip: str, to_clip: str) -> list[Transition]:
        """The transitions from one clip to another that the graph holds, the best first."""
        edges, frames = self.library.graph.edges, self.library.action_frame
        leave, enter = edges.plays.leave, edges.plays.enter
        left, entered = self.library.clip(from_clip), self.library.clip(to_clip)
        leaves = (leave >= left.start) & (leave < left.stop)
        enters = (enter >= entered.start) & (enter < entered.stop)
        found = []
        for n in np.flatnonzero(edges.plays.jumps & leaves & enters).tolist():
            start, end = frames[[leave[n], enter[n]]].tolist()
            found.append(Transition(from_clip, start, to_clip, end, float(edges.distance[n]), n))
        return sorted(found, key=lambda transition: transition.distance)

    def coverage_picture(self) -> Array:
        """A dot for each usable frame, in its label's colour: left turns to the left, and speed upward."""
        library = self.library
        used = np.flatnonzero((library.connectivity <= prune.LINK) & ~library.synthesized)
        picture = np.full((SIZE, SIZE, 3), BACKGROUND)
        picture[:, :: SIZE // 4] = picture[:: SIZE // 4] = pictures.GRID
        x = 0.5 - np.degrees(library.frames.turn[used]) * RATE / (2 * pictures.TURN_RANGE)
        y = library.speed[used] / self.top_speed
        pictures.draw_dots(picture, x, y, pictures.pick_label_colours(library.frames.label[used]), 0)
        return picture

    def pruning_picture(self) -> Array:
        """A bar for each clip, the first on top, in the colours of its frames' connectivity."""
        library = self.library
        clips = np.flatnonzero([clip.is_original for clip in library.clips])
        rows = (np.arange(SIZE)[::-1] + 0.5) * len(clips) / SIZE
        clip = clips[rows.astype(np.int64)]
        lengths = np.diff(library.bounds)[clip]
        frames = (np.arange(SIZE) * np.percentile(lengths, 95) / SIZE).astype(np.int64)
        no_room_for_gaps = len(clips) > SIZE / 3
        in_bar = (rows % 1 < BAR_SHARE) | no_room_for_gaps
        inside = (frames < lengths[:, None]) & in_bar[:, None]
        connectivity = library.connectivity[np.minimum(library.bounds[clip, None] + frames, len(library) - 1)]
        return np.where(inside[..., None], CONNECTIVITY_COLOURS[connectivity], BACKGROUND)

    @public
    def distance_picture(self, from_clip: str, to_clip: str, chosen: Transition | None = None) -> Array:
        """Pose distances, with `from_clip` rightward and `to_clip` upward. Light is alike, and dots are transitions."""
        library, graph, found = self.library, self.library.graph, self.transitions(from_clip, to_clip)
        left, entered = library.clip(from_clip), library.clip(to_clip)
        width, height = (max(span.stop - span.start - WINDOW + 1, 1) for span in (left, entered))
        across = left.start + np.arange(SIZE) * width // SIZE
        up = entered.start + np.arange(SIZE) * height // SIZE
        likeness = np.exp(-distance_table(graph.clouds[up], graph.clouds[across]) / (2 * graph.threshold))
        picture = np.repeat(likeness[..., None], 3, axis=2)
        for marked, colour, radius in ((found, TRANSITION_COLOUR, 2), ([chosen] if chosen else [], CHOSEN_COLOUR, 4)):
            plays = graph.edges.plays[np.array([each.edge for each in marked], np.int64)]
            x = (plays.leave - left.start + 0.5) / width
            y = (plays.enter - entered.start + 0.5) / height
            pictures.draw_dots(picture, x, y, colour, radius)
        return picture
