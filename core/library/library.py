"""A corpus together with what its transitions tell of it: the database that engines search."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from ..arrays import Array, runs
from ..clips.corpus import Corpus
from ..clips.cycles import GaitCycle, find_typical_cycle
from ..clips.explanations import explain_labels
from ..clips.frames import RATE, WINDOW
from ..clips.labels import BANNED, CROUCH, IDLE, JUMP, LABELS, OTHER, WALK, pack_labels
from ..clips.motion_classes import FORWARD
from ..errors import StridepathError
from ..transitions import prune
from ..transitions.graph import MotionGraph
from .gaits import GaitStats, measure_gait

TRAVELS = 0.2  # m/s: a label slower than this gets nowhere
SYNTHESIZED_DISTANCE = 0.01  # metres RMS by which a way on through a synthesized clip must be the better
POSTURE_RANGE = 0.025  # metres of the body's mean height that any gait may vary by
POSTURE_OFF = 0.015  # metres beyond that which are odd
ODDEST = 15.0
WIND_UP = 2 * RATE  # frames


@dataclass(frozen=True, eq=False)
class MotionLibrary(Corpus):
    graph: MotionGraph
    warnings: tuple[str, ...] = ()

    @staticmethod
    def of(graph: MotionGraph, warnings: tuple[str, ...] = ()) -> "MotionLibrary":
        corpus = graph.corpus
        library = MotionLibrary(*(getattr(corpus, field.name) for field in fields(Corpus)), graph, warnings)  # type: ignore[call-arg]
        vars(library).update(vars(corpus))  # the tables that it has worked out already
        return library

    @cached_property
    def gaits(self) -> dict[int, GaitStats]:
        """The statistics of each label that can go on for ever."""
        return {label: measure_gait(self.graph, label) for label in self.graph.lasting}

    def travels(self, label: int) -> bool:
        return self.gaits[label].speed > TRAVELS * self.body.scale

    def find_gait(self, name: str | None) -> int:
        """The named label, checked to go on for ever. By default walking, else the gait with the most frames."""
        if name is not None:
            label = self.label(name)
            if label not in self.gaits:
                raise StridepathError(
                    f"The {self.labels[label]!r} frames cannot be joined into motion that goes on. "
                    f"{explain_labels(self.body, self.clips, self.motion_classes, self.labels[label])} "
                    "Add a longer clip of it, raise the transition threshold, or perform the clip with a cue"
                )
            return label
        moving = [label for label in self.gaits if label not in (IDLE, JUMP, BANNED) and self.travels(label)]
        if not moving:
            raise StridepathError(
                "No clip in the library travels in a way that can go on. "
                f"{explain_labels(self.body, self.clips, self.motion_classes)} "
                "Add a walk of at least two full strides, or put a wrong label right"
            )

        def rank(label: int) -> tuple[int, ...]:
            motion_class, nodes = self.motion_classes[label], int(self.graph.core(label).sum())
            is_plain, is_forward = not motion_class.style, motion_class.direction == FORWARD
            return label == WALK, label in self.captured_labels, label != OTHER, is_plain, is_forward, nodes

        return max(moving, key=rank)

    def cycle(self, label: int) -> GaitCycle | None:
        """The label's typical cycle, from its typical frames if it can go on."""
        if label not in self._cycles:
            own = self.typical(label) if label in self.gaits else self.frames.label == label
            clips = [self.clips[n].frames for n in np.unique(self.clip_of[own])]
            self._cycles[label] = find_typical_cycle(clips, label) if clips else None
        return self._cycles[label]

    def can_change(self, first: int, second: int) -> bool:
        """Whether two lasting labels lead to each other: by a made change between their cycles, or by clips."""
        if first == second or (self.cycle(first) and self.cycle(second)):
            return True
        graph, labels = self.graph, pack_labels(first, second, IDLE)
        return all(
            np.isfinite(graph.metres_to(graph.core(to), labels)[graph.core(start)]).any()
            for start, to in ((first, second), (second, first))
        )

    @cached_property
    def captured_changes(self) -> set[tuple[int, int]]:
        """The pairs of labels that some clip goes straight from one to the other of."""
        label = self.frames.label
        changes = np.flatnonzero((label[1:] != label[:-1]) & (self.frames_left[:-1] > 0) & ~self.synthesized[:-1])
        return set(zip(label[changes].tolist(), label[changes + 1].tolist(), strict=True))

    @cached_property
    def _cycles(self) -> dict[int, GaitCycle | None]:
        return {}

    @cached_property
    def connectivity(self) -> Array:
        """Per frame, an index into prune.CONNECTIVITY."""
        return self.graph.connectivity[self.graph.node_of]

    def lasts(self, label: int) -> Array:
        """Per frame: whether it has the label, which can go on for ever from it."""
        return self.graph.core(label)[self.graph.node_of] & (self.frames.label == label)

    def typical(self, label: int) -> Array:
        """Per frame: whether the label can go on for ever from it. Synthesized clips count only if no others do."""
        return self.graph.captured_core(label)[self.graph.node_of] & (self.frames.label == label)

    @cached_property
    def odd_posture(self) -> Array:
        """Per frame: how unlike its label's the posture is, as when a walk sinks into a crouch. 1 is noticeable."""
        height = self.points[:, :, 2].mean(axis=1) / self.body.scale
        oddness = np.zeros(len(self))
        for label in self.gaits:
            low, middle, high = np.percentile(height[self.graph.nodes[self.graph.captured_core(label)]], [10, 50, 90])
            own = self.frames.label == label
            excess = np.maximum(np.abs(height[own] - middle) - max(high - low, POSTURE_RANGE), 0)
            oddness[own] = (excess / POSTURE_OFF) ** 2
        return np.minimum(oddness, ODDEST)

    @cached_property
    def winds_up(self) -> Array:
        """Per frame: whether it is in the last steps before a crouch or a jump, which slow down but are no stop."""
        is_stunt = np.array([each.gait in (LABELS[CROUCH], LABELS[JUMP]) for each in self.motion_classes])
        stunts = is_stunt[self.frames.label]
        winding = np.zeros(len(self), bool)
        for first, _ in runs(stunts & ~self.synthesized):
            winding[max(first - WIND_UP, self.bounds[self.clip_of[first]]) : first] = True
        return winding & ~stunts

    @cached_property
    def can_idle(self) -> Array:
        """Per frame: standing still on all feet, and able to stay so."""
        return self.lasts(IDLE) & self.still

    @cached_property
    def stands(self) -> Array:
        """Frames that stand still and can stay so: the calmest first, and captured before synthesized."""
        frames = self.graph.nodes[self.graph.can_idle]
        return frames[np.argsort(self.synthesized[frames] + self.limb_speed[frames], kind="stable")]

    def require_stands(self) -> Array:
        if not len(self.stands):
            raise StridepathError("The library has no way to stand still. Add an idle clip, or a walk to make one from")
        return self.stands

    def find_calmest_frame(self, label: int) -> int:
        """The frame of the quietest stand, or if the library cannot stand one of this gait."""
        if len(self.stands):
            return int(self.stands[0])
        frames = self.graph.nodes[self.graph.core(label)]
        return int(frames[np.argmin(self.synthesized[frames] + self.limb_speed[frames])])

    @cached_property
    def successor(self) -> Array:
        """Per frame: the frame that plays after it, or itself at a dead end.

        A clip goes on through its best last transition, or every short clip would look like a stop.
        """
        graph, edges, plays = self.graph, self.graph.edges, self.graph.edges.plays
        blend_end = np.minimum(plays.leave + WINDOW - 1, len(self) - 1)
        ways = np.flatnonzero(
            plays.jumps
            & (self.frames.label[blend_end] == graph.label[edges.target])
            & (self.frames_left[blend_end] < WINDOW)
            & (graph.connectivity[edges.target] == prune.CORE)
            & (self.frames_left[plays.enter] > 2 * WINDOW)
        )
        ways = ways[np.argsort(edges.distance[ways] + SYNTHESIZED_DISTANCE * edges.synthesized[ways], kind="stable")]
        best = ways[np.unique(self.clip_of[blend_end[ways]], return_index=True)[1]]
        # The clip plays to its very end, and the other takes over as far past their meeting.
        beyond = self.frames_left[blend_end[best]]
        frames = np.arange(len(self), dtype=np.int64)
        successor = np.where(self.frames_left > 0, frames + 1, frames)
        successor[blend_end[best] + beyond] = plays.enter[best] + WINDOW + beyond
        return successor
