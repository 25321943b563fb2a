"""Meets goals and controls with a network that steps: plans the root's track, and has the network follow it."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from ..arrays import Array, norm
from ..body.body import Body
from ..clips.frames import RATE, WINDOW, Frames, choose_blend_length
from ..clips.labels import IDLE
from ..learn.poses import split_pose
from ..work import Progress, Work, ready
from .contract import ControlInput, Controller
from .goals import IntoFrames, Stand, Stop, Travel, Turn
from .learned import PlannedModel
from .plans import PAST, RootTrack, plan_stay, plan_travel
from .rollout import GeneratedFrame, Rollout, stack_frames
from .segment import History, Segment
from .springs import SpringTrajectory
from .stepping import FRAMES_PER_SLICE
from .trained import TrainedNetwork
from .trajectory_features import TrajectoryFeatures

OPENINGS = 12  # examples that best suit the beginning, which seeds take in turn
MEETING_SECONDS = 0.7  # on either side of its place, within which other motion may be met in step
MISS_WEIGHT = 0.5  # a metre that this is off its place counts as this many spreads of mismatch in the pose
INPUT_SMOOTHING = 0.4  # the share of a change in the trajectory that each easing passes on in a frame
MISMATCH_METRES = 0.15  # RMS between poses that are one spread apart
ACTIVE_SPEED = 0.2  # m/s of the fastest joint, for a body of adult size, under which a frame is still
MARGIN = 2  # still frames that are kept around a move


L = TypeVar("L", bound=TrainedNetwork)


class AutoregressiveModel(PlannedModel[L]):
    @abstractmethod
    def start_rollout(self, recent: Frames, trajectory: TrajectoryFeatures, rank: int = 0) -> Rollout:
        """Starts a rollout that leads on from these frames. It passes over `rank` better ways to begin."""

    @abstractmethod
    def _example(self, trajectory: TrajectoryFeatures, rank: int) -> tuple[Array, Array]:
        """A row of code and of contacts, for a frame that suits the trajectory. `rank` others suit it better."""

    def controller(self, history: Frames, gaits: Sequence[int]) -> Work[Controller]:
        for gait in gaits:
            self.trained.check_knows(gait)
        return ready(RolloutController(self, history))

    def make_first_frame(self, gait: int, speed: float, seed: int) -> Frames:
        """Makes a posed frame that goes straight on in this gait, at this speed in m/s."""
        frame = self._make_moving_frame(gait, speed)
        return self._pose_as_example(frame, _extrapolate_track(frame), seed)

    def _opening(self, goal: Travel) -> History:
        """Makes a first frame that is under way, in the pose of an example that goes on as the guide does."""
        guide, frame = goal.guide, self._make_moving_frame(goal.gait, goal.speed)
        heading = float(guide.direction(goal.start)) - self.library.gaits[goal.gait].bearing
        history = History(frame, goal.start, guide.point(goal.start), heading)
        turn = int(replace(goal, seed=0).rng().integers(OPENINGS)) + goal.seed
        track = plan_travel(self.library, history, goal).track
        return replace(history, frames=self._pose_as_example(frame, track, turn))

    def _make_moving_frame(self, gait: int, speed: float) -> Frames:
        """Makes one frame that travels in this gait at this speed, in any pose."""
        step = np.full(1, speed / RATE * np.exp(1j * self.library.gaits[gait].bearing))
        frame = self.library.frames[:1].remove_root_motion()
        return replace(frame, step=step, label=np.full(1, gait), source=np.full(1, -1))

    def _pose_as_example(self, frame: Frames, track: RootTrack, turn: int) -> Frames:
        """Poses a frame as one of the examples that best suit the track's beginning, which are taken in turn."""
        trajectory = self.trained.trajectory_features(track)
        code, contacts = self._example(trajectory.pick(0), turn % OPENINGS)
        hips, rotations = split_pose(self.trained.code.decode(code))
        return replace(frame, hips=hips, rotations=rotations.astype("f4"), contacts=contacts > 0.5)

    def _stay(self, history: History, goal: Turn | Stand) -> Work[Segment]:
        track = plan_stay(goal)
        made: list[GeneratedFrame] = []
        for frame, _, _ in self._roll_out(history.frames, track, holds_place=False):
            made.append(frame)
            if len(made) % FRAMES_PER_SLICE == 0:
                yield Progress("Standing", len(made) / len(track.places))
        frames = stack_frames(made, np.full(len(made), IDLE, np.int64))
        if isinstance(goal, Turn):
            move = _find_move(self.library.body, frames)
            before, frames = frames[move.start - 1 : move.start], frames[move]
            if move.start:
                frames = frames.inertialize_from(history.frames[-1:], before, WINDOW)
        return Segment.on_the_spot(self.name, history, frames, float(track.headings[-1] - frames.turn.sum()))

    def _travel(self, history: History, goal: Travel) -> Work[Segment]:
        plan, guide = plan_travel(self.library, history, goal), goal.guide
        end = goal.end
        if isinstance(goal.ending, IntoFrames):
            end += MEETING_SECONDS * abs(goal.ending.frames.step[0]) * RATE
        tangents = guide.sample_tangents(plan.along)[1]
        made, roots, alongs = [], [], [history.along]
        rank = goal.seed % OPENINGS if history.standing else 0
        for n, (frame, place, heading) in enumerate(self._roll_out(history.frames, plan.track, rank=rank), 1):
            made.append(frame)
            roots.append((place, heading))
            ahead = ((place - plan.track.places[n]) * tangents[n].conjugate()).real
            alongs.append(max(plan.along[n] + ahead, alongs[-1]))
            if alongs[-1] >= end and not plan.stops:
                break
            if n % FRAMES_PER_SLICE == 0:
                yield Progress("Following the curve", alongs[-1] / guide.length)
        along = np.array(alongs[1:])
        frames = stack_frames(made, plan.track.labels[1 : len(made) + 1])
        if isinstance(goal.ending, IntoFrames):
            frames = self._blend_into(frames, goal.ending.frames, along - goal.end, plan.stops)
        elif isinstance(goal.ending, Stop):
            frames = frames[: _find_move(self.library.body, frames).stop]
        count, standing = len(frames), plan.stops and not isinstance(goal.ending, IntoFrames)
        return Segment.from_engine(self.name, frames, along[:count], np.zeros(count), *roots[count - 1], standing)

    def _blend_into(self, frames: Frames, following: Frames, misses: Array, stops: bool) -> Frames:
        """Cuts the frames where they are most like the first of `following`, near its place, and eases them into it."""
        code = self.trained.code
        wanted = code.encode(code.poses(following[:3]))
        own = code.encode(code.poses(frames))
        rows = np.minimum(np.arange(len(own))[:, None] + np.arange(len(wanted)), len(own) - 1)
        mismatches = norm(own[rows] - wanted).mean(axis=1) / code.spread
        costs = mismatches + MISS_WEIGHT * np.abs(misses) / self.library.body.scale
        costs[: min(WINDOW, len(costs) - 1)] = np.inf
        meeting = len(costs) - 1 if stops else int(costs.argmin())
        length = choose_blend_length(MISMATCH_METRES * mismatches[meeting])
        return frames[: max(meeting, 1)].inertialize_into(following[:1], frames[meeting : meeting + 1], length)

    def _roll_out(
        self, recent: Frames, track: RootTrack, holds_place: bool = True, rank: int = 0
    ) -> Iterator[tuple[GeneratedFrame, complex, float]]:
        """Yields each frame after the track's first, with the root's place and heading. Straying is steered back."""
        scale = self.library.body.scale
        trajectory = self.trained.trajectory_features(track)
        rollout = self.start_rollout(recent, trajectory.pick(0), rank)
        place, heading = complex(track.places[0]), float(track.headings[0])
        for n in range(len(track.places) - 1):
            offset = (track.places[n : n + 1] - place) * np.exp(-1j * heading) / scale
            desired = trajectory.pick(n).correct_drift(offset * holds_place, track.headings[n : n + 1] - heading)
            made = rollout.step(desired)
            place += made.step * np.exp(1j * heading)
            heading += made.turn
            yield made, place, heading


def _find_move(body: Body, frames: Frames) -> slice:
    """Finds a move between still frames, since a network has no sense of when one is over. With none it gives all."""
    points = body.pose(*frames.to_world(*frames.track())).positions[:, body.landmarks]
    is_quick = norm(np.diff(points, axis=0, prepend=points[:1])).max(axis=1) * RATE > ACTIVE_SPEED * body.scale
    active = np.flatnonzero(is_quick | ~frames.contacts.all(axis=1) | (frames.label != IDLE))
    if not len(active):
        return slice(0, len(frames))
    return slice(max(active[0] - MARGIN, 0), min(active[-1] + 1 + MARGIN, len(frames)))


def _extrapolate_track(frames: Frames) -> RootTrack:
    """A track of two frames that moves as the last of these does."""
    twice = frames[np.full(2, -1)]
    return RootTrack(*twice.track(), np.zeros(2), twice.label)


class RolloutController(Controller):
    """Drives a rollout along the second of track that springs make of each control."""

    def __init__(self, model: AutoregressiveModel, history: Frames) -> None:
        self.trained = model.trained
        self.springs = SpringTrajectory(history, model.library.body.scale)
        trajectory = self.trained.trajectory_features(_extrapolate_track(history)).pick(0)
        # It is eased twice, so that no change of mind is a jolt.
        self.desired = self.smoothed_once = self.smoothed_twice = trajectory
        self.rollout = model.start_rollout(history, trajectory)

    def step(self, control: ControlInput) -> Frames:
        if control.gait != IDLE:
            self.trained.check_knows(control.gait)
        track = self.springs.advance(control)
        trajectory = self.trained.trajectory_features(track).pick(PAST)
        if self.desired.activity() < 1 <= trajectory.activity():
            self.rollout.on_start(trajectory)
        self.desired = trajectory
        self.smoothed_once = self.smoothed_once.blend_towards(trajectory, INPUT_SMOOTHING)
        self.smoothed_twice = self.smoothed_twice.blend_towards(self.smoothed_once, INPUT_SMOOTHING)
        return stack_frames([self.rollout.step(self.smoothed_twice)], np.full(1, self.springs.label))
