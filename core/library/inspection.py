"""Explains a library: what it covers, where its clips join, and what pruning dropped."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array, constant_runs
from ..clips.labels import BANNED, IDLE, pack_labels
from ..errors import public
from ..transitions import prune
from . import pictures
from .library import MotionLibrary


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
        found = [
            Transition(
                from_clip, float(frames[leave[n]]), to_clip, float(frames[enter[n]]), float(edges.distance[n]), n
            )
            for n in np.flatnonzero(edges.plays.jumps & leaves & enters).tolist()
        ]
        return sorted(found, key=lambda transition: transition.distance)

    def coverage_picture(self) -> Array:
        return pictures.draw_coverage(self.library, self.top_speed)

    def pruning_picture(self) -> Array:
        return pictures.draw_pruning(self.library)

    @public
    def distance_picture(self, from_clip: str, to_clip: str, chosen: Transition | None = None) -> Array:
        edges = [transition.edge for transition in self.transitions(from_clip, to_clip)]
        return pictures.draw_distances(self.library, from_clip, to_clip, edges, [chosen.edge] if chosen else [])
