"""Meets goals and controls with a network that steps: plans the root's track, and has the network follow it."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from ..arrays import Array, norm
from ..clips.frames import RATE, WINDOW, Frames, ease_length
from ..clips.labels import IDLE
from ..learn.poses import hips_and_rotations
from ..work import Progress, Work, ready
from .contract import Control, Controller
from .goals import IntoFrames, Stand, Stop, Travel, Turn
from .pauses import stirring_part, without_pauses
from .pilot import Learned, Made, Pilot, as_frames
from .planned import PlannedModel
from .plans import PAST, Plan, Track, standing, travel_plan, turn_plan
from .segment import History, Segment
from .springs import SprungTrack
from .stepping import FRAMES_PER_SLICE
from .wishes import Wishes

OPENINGS = 12  # examples that best suit the beginning, which seeds take in turn
MEETING_SECONDS = 0.7  # on either side of its place, within which other motion may be met in step
MISS_WEIGHT = 0.5  # a metre that this is off its place counts as this many spreads of mismatch in the pose
HEEDING = 0.4  # the share of a change in the wishes that each easing passes on in a frame
MISMATCH_METRES = 0.15  # RMS between poses that are one spread apart


class _Flown(NamedTuple):
    """A frame, and where it leaves the root."""

    made: Made
    place: complex
    heading: float


L = TypeVar("L", bound=Learned)


class PilotedModel(PlannedModel, Generic[L]):
    def __init__(self, trained: L) -> None:
        self.trained, self.library = trained, trained.library

    @abstractmethod
    def pilot(self, recent: Frames, wishes: Wishes, rank: int = 0) -> Pilot:
        """One that leads on from these frames. With a `rank`, it passes over so many better ways to begin."""

    @abstractmethod
    def _example(self, wishes: Wishes, rank: int) -> tuple[Array, Array]:
        """The code and the contacts, a row of each, of a frame that suits these wishes. So many others suit better."""

    def controller(self, history: Frames, gaits: Sequence[int]) -> Work[Controller]:
        for gait in gaits:
            self.trained.check_knows(gait)
        return ready(Driven(self, history))

    def _check_knows(self, gait: int) -> None:
        self.trained.check_knows(gait)

    def under_way(self, gait: int, speed: float, seed: int) -> Frames:
        """A frame that goes straight on."""
        frame = self._going(gait, speed)
        return self._posed(frame, _going_on(frame), seed)

    def _opening(self, goal: Travel) -> History:
        """Under way, in the pose of an example that goes on as the guide does."""
        guide, frame = goal.guide, self._going(goal.gait, goal.speed)
        heading = float(guide.direction(goal.start)) - self.library.gaits[goal.gait].bearing
        history = History(frame, goal.start, guide.point(goal.start), heading)
        turn = int(replace(goal, seed=0).rng().integers(OPENINGS)) + goal.seed
        return replace(history, frames=self._posed(frame, travel_plan(self.library, history, goal).track, turn))

    def _going(self, gait: int, speed: float) -> Frames:
        """One frame, in any pose."""
        step = np.full(1, speed / RATE * np.exp(1j * self.library.gaits[gait].bearing))
        return replace(self.library.frames[:1].motionless(), step=step, label=np.full(1, gait), source=np.full(1, -1))

    def _posed(self, frame: Frames, track: Track, turn: int) -> Frames:
        """As one of the examples that best suit the track's beginning, which are taken in turn."""
        wishes = self.trained.wishes(track)
        code, contacts = self._example(wishes.pick(0), turn % OPENINGS)
        hips, rotations = hips_and_rotations(self.trained.code.decoded(code))
        return replace(frame, hips=hips, rotations=rotations.astype("f4"), contacts=contacts > 0.5)

    def _stay(self, history: History, goal: Turn | Stand) -> Work[Segment]:
        track = turn_plan(goal.angle) if isinstance(goal, Turn) else standing(2 + int(goal.seconds * RATE))
        made: list[Made] = []
        for flown in self._flown(history.frames, track, holds_place=False):
            made.append(flown.made)
            if len(made) % FRAMES_PER_SLICE == 0:
                yield Progress("Standing", len(made) / len(track.places))
        frames = as_frames(made, np.full(len(made), IDLE, np.int64))
        if isinstance(goal, Turn):
            frames = without_pauses(self.library.body, history.frames[-1:], frames)
        return Segment.on_the_spot(self.trained.name, history, frames, float(track.headings[-1] - frames.turn.sum()))

    def _travel(self, history: History, goal: Travel) -> Work[Segment]:
        plan, guide = travel_plan(self.library, history, goal), goal.guide
        end = goal.end
        if isinstance(goal.ending, IntoFrames):
            end += MEETING_SECONDS * abs(goal.ending.frames.step[0]) * RATE
        tangents = guide.look(plan.along)[1]
        flown: list[_Flown] = []
        alongs = [history.along]
        rank = goal.seed % OPENINGS if history.standing else 0
        for n, each in enumerate(self._flown(history.frames, plan.track, rank=rank), 1):
            flown.append(each)
            ahead = ((each.place - plan.track.places[n]) * tangents[n].conjugate()).real
            alongs.append(max(plan.along[n] + ahead, alongs[-1]))
            if alongs[-1] >= end and not plan.stops:
                break
            if n % FRAMES_PER_SLICE == 0:
                yield Progress("Following the curve", alongs[-1] / guide.length)
        return self._segment(plan, flown, np.array(alongs[1:]), goal)

    def _segment(self, plan: Plan, flown: list[_Flown], along: Array, goal: Travel) -> Segment:
        frames = as_frames([each.made for each in flown], plan.track.labels[1 : len(flown) + 1])
        if isinstance(goal.ending, IntoFrames):
            frames = self._led_into(frames, goal.ending.frames, along - goal.end, plan.stops)
        elif isinstance(goal.ending, Stop):
            frames = frames[: stirring_part(self.library.body, frames).stop]
        count = len(frames)
        last = flown[count - 1]
        segment = Segment.made_by(self.trained.name, frames, along[:count], np.zeros(count), last.place, last.heading)
        return replace(segment, standing=plan.stops and not isinstance(goal.ending, IntoFrames))

    def _led_into(self, frames: Frames, following: Frames, misses: Array, stops: bool) -> Frames:
        """Cut where they are most like the first of `following`, near its place, and eased into it."""
        code = self.trained.code
        wanted = code.encoded(code.poses(following[:3]))
        own = code.encoded(code.poses(frames))
        rows = np.minimum(np.arange(len(own))[:, None] + np.arange(len(wanted)), len(own) - 1)
        mismatches = norm(own[rows] - wanted).mean(axis=1) / code.spread
        costs = mismatches + MISS_WEIGHT * np.abs(misses) / self.library.body.scale
        costs[: min(WINDOW, len(costs) - 1)] = np.inf
        meeting = len(costs) - 1 if stops else int(costs.argmin())
        length = ease_length(MISMATCH_METRES * mismatches[meeting])
        return frames[: max(meeting, 1)].eased_into(following[:1], frames[meeting : meeting + 1], length)

    def _flown(self, recent: Frames, track: Track, holds_place: bool = True, rank: int = 0) -> Iterator[_Flown]:
        """The frames after the track's first. Whatever the root strays by is added to what is wished."""
        scale = self.library.body.scale
        wishes = self.trained.wishes(track)
        pilot = self.pilot(recent, wishes.pick(0), rank)
        place, heading = complex(track.places[0]), float(track.headings[0])
        for n in range(len(track.places) - 1):
            astray = (track.places[n : n + 1] - place) * np.exp(-1j * heading) / scale
            made = pilot.step(wishes.pick(n).catching_up(astray * holds_place, track.headings[n : n + 1] - heading))
            place += made.step * np.exp(1j * heading)
            heading += made.turn
            yield _Flown(made, place, heading)


def _going_on(frames: Frames) -> Track:
    """As the last of these moves."""
    twice = frames[np.full(2, -1)]
    return Track(*twice.track(), np.zeros(2), twice.label)


class Driven(Controller):
    """Wishes for the second of track that springs make of each control."""

    def __init__(self, model: PilotedModel, history: Frames) -> None:
        self.trained = model.trained
        self.springs = SprungTrack(history, model.library.body.scale)
        wishes = self.trained.wishes(_going_on(history)).pick(0)
        self.wished = self.noticed = self.heeded = wishes  # eased twice, so that no change of mind is a jolt
        self.pilot = model.pilot(history, wishes)

    def step(self, control: Control) -> Frames:
        if control.gait != IDLE:
            self.trained.check_knows(control.gait)
        track = self.springs.advanced(control)
        wishes = self.trained.wishes(track).pick(PAST)
        if self.wished.stirring() < 1 <= wishes.stirring():
            self.pilot.set_off(wishes)
        self.wished = wishes
        self.noticed = self.noticed.towards(wishes, HEEDING)
        self.heeded = self.heeded.towards(self.noticed, HEEDING)
        return as_frames([self.pilot.step(self.heeded)], np.full(1, self.springs.label))
