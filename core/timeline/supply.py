"""Supplies any engine with the starts, stops and changes that the library has no clips for."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..clips.frames import RATE, Frames
from ..clips.labels import IDLE, label_bits
from ..clips.stepping import stepping
from ..engines.contract import Controller, Model
from ..engines.goals import Goal, IntoFrames, IntoGait, Stand, Stop, Travel, Turn
from ..engines.segment import MADE, NO_ENGINE, History, Segment
from ..errors import StridepathError
from ..library.gaits import Gait
from ..library.library import Library
from ..library.stands import is_captured, looped_on, stand_loop, stand_of
from ..work import Work
from .made import MadeWay, is_sudden_stop, share_of_speed
from .straight import steered

# For a body of adult size.
SHORT_WAY = 1.2  # metres between two stands, which no captured start and stop fit into

FEW_STEPS = 2  # at the start of a take, which are made in step with the frames that they lead into
LONGEST_DAWDLE = 2.0  # seconds that an engine may stand on for, waiting for its clips to come to a start


class Supplied(Model):
    """The engine does the steady travel, and whatever else it has clips to choose among for."""

    def __init__(self, library: Library, model: Model) -> None:
        self.library, self.model = library, model

    def widened(self, gait: Gait) -> Gait:
        return self.model.widened(gait)

    def controller(self, history: Frames, gaits: Sequence[int]) -> Work[Controller]:
        return self.model.controller(history, gaits)

    def generate(self, history: History | None, goal: Goal) -> Work[Segment]:
        if not isinstance(goal, Travel):
            assert history is not None
            if (stand := stand_of(self.library, history.frames)) != IDLE or (isinstance(goal, Turn) and goal.hurried):
                return self._staying(history, goal, stand)
            return (yield from self.model.generate(history, goal))
        try:
            segment = yield from self._with_clips(history, goal)
        except StridepathError:
            if made := (yield from self._made(history, goal, tries_clips=False)):
                return made
            raise
        if isinstance(goal.ending, IntoFrames) and _halts_on_the_way(segment):  # as a lone loop does to get in step
            return (yield from self._made(history, goal, tries_clips=False)) or segment
        return segment

    def _with_clips(self, history: History | None, goal: Travel) -> Work[Segment]:
        """Travel in which the engine does all that it has clips for."""
        if not self._has_clips_for(history, goal) and (
            made := (yield from self._made(history, goal, tries_clips=True))
        ):
            return made
        segment = yield from steered(self.library, self.model, history, goal)
        if history and np.argmax(segment.frames.label != IDLE) > LONGEST_DAWDLE * RATE:
            return (yield from self._made(history, goal, tries_clips=True)) or segment
        return segment

    def _staying(self, history: History, goal: Turn | Stand, stand: int) -> Segment:
        """In a gait's or a style's own stand, which engines know nothing of, or turning in a hurry."""
        library, pose = self.library, history.frames[-1:].motionless()
        if isinstance(goal, Turn):
            frames = stepping(library.body, pose, 0j, goal.angle)
            return Segment.on_the_spot(f"{MADE}turn on the spot", history, frames)
        maker = NO_ENGINE if is_captured(library, stand) else f"{MADE}{library.labels[stand]} stand"
        frames = looped_on(stand_loop(library, stand), pose, 1 + int(goal.seconds * RATE))
        if shifting := self.model.seeded(goal.local_seed()).shifting(pose):
            frames = shifting.throughout(frames)
        return Segment.on_the_spot(maker, history, frames)

    def _has_clips_for(self, history: History | None, goal: Travel) -> bool:
        library, ending = self.library, goal.ending
        before = goal.gait if history is None else int(history.frames.label[-1])
        after = ending.gait if isinstance(ending, IntoGait) else IDLE if isinstance(ending, Stop) else goal.gait
        changes = {pair for pair in ((before, goal.gait), (goal.gait, after)) if pair[0] != pair[1]}
        if history and stand_of(library, history.frames) != IDLE:
            return False
        if isinstance(ending, Stop) and ending.stand != IDLE:
            return False
        if is_sudden_stop(history, goal):
            return False
        if self.model.makes_own_moves:
            return True
        if (
            isinstance(ending, IntoFrames)
            and history is None
            and goal.end < FEW_STEPS * library.gaits[goal.gait].step_length
        ):
            return False
        if goal.gait not in library.captured_labels or share_of_speed(library, history, goal) < 1:
            return False
        if before == after == IDLE and goal.end - goal.start < SHORT_WAY * goal.guide.scale:
            return False
        if any(library.manners[label].style for pair in changes for label in pair):
            return False
        if not library.gaits[goal.gait].can_turn and not changes <= library.captured_changes:
            return False  # a loop's few joins leave a search no way to arrive in step
        if not isinstance(ending, IntoGait):
            return True
        metres = library.graph.metres_to(library.graph.core(after), label_bits(goal.gait, after))
        return ending.through is None and bool(np.isfinite(metres[library.graph.core(goal.gait)]).any())

    def _made(self, history: History | None, goal: Travel, tries_clips: bool) -> Work[Segment | None]:
        """None if there is no cycle to make it from."""
        library, ending = self.library, goal.ending
        gaits = [goal.gait, ending.gait] if isinstance(ending, IntoGait) else [goal.gait]
        if not all(map(library.cycle, gaits)) or not len(library.stands):
            return None
        way = MadeWay(library, self.model, goal, history, tries_clips)
        if isinstance(ending, Stop):
            yield from way.stop()
        elif isinstance(ending, IntoGait):
            yield from way.change_to(ending)
        elif isinstance(ending, IntoFrames):
            yield from way.lead_into(ending.frames)
        else:
            way.set_off()
            yield from way.travel(goal.end)
        return replace(Segment.joined(way.parts), opening=way.opening)


def _halts_on_the_way(segment: Segment) -> bool:
    stands = segment.frames.label == IDLE
    return bool(stands[stands.argmin() :].any())
