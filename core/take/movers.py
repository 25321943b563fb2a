"""Solves a shot among things that move. Only a solved take shows where they are when the character meets them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Z, runs, to_xy, to_xyz
from ..body.body import Body
from ..body.clearance import BodyBuild
from ..errors import StridepathError
from ..navigation.blockers import BlockedPathError
from ..path.penetration import comes_near
from ..path.scenery import Scenery, transform_points
from ..path.triangle_bvh import TriangleBvh
from ..pose.result import Result
from ..pose.retakes import best_take
from ..request.cues import StopAndWait, waypoints_of
from ..request.doors import list_door_parts
from ..request.seats import Sit
from ..request.shot import Effort, Shot
from ..work import Work
from .clearing import keep_clear
from .performer import Performer
from .solve import UncheckedTake, solve_once

MOST_TRIES = 8  # of steering round something or waiting for it, in one take
POSES = 4  # of a thing that moves as it is passed, which are all steered round
SPOKES = np.exp(1j * np.pi * np.arange(4) / 4)  # the directions of a cage's bars
RUNGS = 6
# Seconds.
SHORT_WAIT = 3.0  # which is preferred to going round something that is on the move
LONGEST_WAIT = 30.0
WAIT_STEP = 0.25
STOPPING = 0.75  # that braking and setting off add to a wait
PASSING = 1.0  # before and after an encounter, in which the way must be clear
# Metres, for a body of adult size.
UNDERFOOT = 0.04
SAME_POSE = 0.01
STAND_BACK = np.arange(0.4, 3.1, 0.2)  # along the path from an encounter: the places to wait, the best first
SAME_STOP = 1.0  # a stop of the artist's that is so near is made longer instead


class Dodges(NamedTuple):
    """What is done about the things that move."""

    poses: Mapping[str, Array]  # for some, (n, 4, 4) matrices at which they are taken to stand
    waits: Mapping[float, tuple[float, str]]  # by metres along the path: the seconds, and for what

    @property
    def stops(self) -> list[StopAndWait]:
        return [StopAndWait(at, seconds) for at, (seconds, _) in self.waits.items()]

    @property
    def notes(self) -> list[str]:
        return [f"A stop was added at {at:.1f} m, to wait for {name!r}" for at, (_, name) in self.waits.items()]


class _Cleared(NamedTuple):
    shot: Shot  # steered, and with a stop for each thing that it waits for
    attempt: UncheckedTake
    dodges: Dodges
    notes: list[str]


def dodges_for(performer: Performer, shot: Shot, build: BodyBuild) -> Work[Dodges]:
    """What a shot that is only rehearsed, as a company's is, must do about movers. It may be blocked."""
    if not (shot.ground.scenery and shot.ground.scenery.moving):
        return Dodges({}, {})
    return (yield from _dodge(performer, replace(shot, effort=Effort.DRAFT), build)).dodges


def solve_among_movers(performer: Performer, shot: Shot, build: BodyBuild) -> Work[Result]:
    """Keeps the shot clear of its set and solves it, going round or waiting for whatever moves. It may be blocked."""

    def make(seed: int) -> Work[Result]:
        cleared = yield from _dodge(performer, replace(shot, seed=seed), build)
        return cleared.attempt.check().noting(cleared.notes)

    return (yield from best_take(make, shot.seed))


def _dodge(performer: Performer, shot: Shot, build: BodyBuild) -> Work[_Cleared]:
    """One take, made again with one more dodge for as long as it meets something."""
    body = performer.body
    cleared = yield from _solve_with(performer, shot, build, Dodges({}, {}))
    for _ in range(MOST_TRIES):
        encounter = _find_first_encounter(body, build, cleared)
        if encounter is None:
            return cleared
        for remedy in encounter.remedies():
            try:
                cleared = yield from _solve_with(performer, shot, build, remedy)
                break
            except StridepathError:  # there is no room to go round, or no time to wait
                continue
        else:
            break
    # What cannot be avoided may still be brushed, as a door is by one who pushes it.
    if encounter := _find_first_encounter(body, replace(build, radius=build.legs / 2), cleared, with_feet=False):
        raise encounter.refusal()
    return cleared


def _solve_with(performer: Performer, shot: Shot, build: BodyBuild, dodges: Dodges) -> Work[_Cleared]:
    """One take of the shot with these dodges."""
    waiting = replace(shot, cues=[*shot.cues, *dodges.stops])
    shot, notes = yield from keep_clear(performer.body, waiting, build, dodges.poses)
    return _Cleared(shot, (yield from solve_once(performer, shot)), dodges, notes + dodges.notes)


def _find_first_encounter(
    body: Body, build: BodyBuild, cleared: _Cleared, with_feet: bool = True
) -> "_Encounter | None":
    """Looks only at things that are not where the dodges have them, and not at seats, doors or moving floors."""
    shot, result, dodges = cleared.shot, cleared.attempt.result, cleared.dodges
    scenery, obstacles = shot.ground.scenery, shot.ground.obstacles
    if scenery is None or obstacles is None or not scenery.moving:
        return None
    meant = (obstacles.present - set(dodges.poses)).union(*(cue.parts for cue in shot.cues if isinstance(cue, Sit)))
    meant |= list_door_parts(shot.cues)
    movers = scenery.firm(build.scale).select_named(scenery.moving - meant)
    frames = shot.frame_start + np.arange(len(result.motion), dtype=np.int64)
    is_new = np.ones(len(frames), bool)
    for kept in shot.all_kept:
        is_new &= (frames < kept.frame_start) | (frames > kept.frame_end)
    cage, encounters = _make_cage(body, build, result, with_feet), []
    for name, matrices in movers.sample_movements(frames).items():
        mover = _Mover(name, movers.select_named([name]))
        if not comes_near(mover.scenery, matrices, cage[:, :, 0], cage[:, :, 1]):
            continue
        is_met = mover.touches(cage, matrices) & is_new
        for pose in dodges.poses.get(name, ()):
            is_met &= mover.metres_from(pose, matrices) > SAME_POSE * build.scale
        encounters += [_Encounter(cleared, build, mover, cage, *rows) for rows in runs(is_met)[:1]]
    return min(encounters, key=lambda encounter: encounter.first, default=None)


def _make_cage(body: Body, build: BodyBuild, result: Result, with_feet: bool) -> Array:
    """(frames, bars, 2, 3): the ends of bars that fill the room which the body takes up on each frame."""
    heights = np.linspace(UNDERFOOT * build.scale, build.height, RUNGS)
    radii = np.where(heights < build.hands, build.legs, build.radius)
    rim = to_xyz(radii[:, None, None] * SPOKES[:, None] * [1, -1], heights[:, None, None])
    uprights = np.stack([rim[:-1], rim[1:]], axis=-2)
    centres = to_xyz(to_xy(body.hips(result.motion.positions)), result.floor)
    cage = centres[:, None, None] + np.r_[rim.reshape(-1, 2, 3), uprights.reshape(-1, 2, 3)]
    if not with_feet:
        return cage
    feet = body.soles(result.motion).reshape(len(cage), -1, 3) + UNDERFOOT * build.scale * Z
    hips = np.broadcast_to(body.hips(result.motion.positions)[:, None], feet.shape)
    return np.concatenate([cage, np.stack([hips, feet], axis=2)], axis=1)


@dataclass(frozen=True, eq=False)
class _Mover:
    name: str
    scenery: Scenery  # of it alone

    @cached_property
    def tree(self) -> TriangleBvh:
        return TriangleBvh.of(self.scenery.faces)

    def touches(self, cage: Array, matrices: Array) -> Array:
        """On each frame, whether a bar of the cage passes through the thing, as moved by that frame's matrix."""
        bars = transform_points(np.linalg.pinv(matrices), cage.reshape(len(cage), -1, 3)).reshape(-1, 2, 3)
        crossing = self.tree.find_crossings(bars[:, 0], bars[:, 1]).segment
        return np.bincount(crossing // cage.shape[1], minlength=len(matrices)) > 0

    def metres_from(self, pose: Array, matrices: Array) -> Array:
        """On each frame, the furthest that a corner of the thing is from where that one matrix has it."""
        return np.abs(transform_points(matrices - pose, self.scenery.corners[None])).max(axis=(1, 2))


@dataclass(frozen=True, eq=False)
class _Encounter:
    """A thing is in the character's way from row `first` of a take until before row `last`."""

    cleared: _Cleared
    build: BodyBuild
    mover: _Mover
    cage: Array
    first: int
    last: int

    @property
    def fps(self) -> float:
        return self.cleared.shot.clock.fps

    @cached_property
    def matrices(self) -> Array:
        """The thing's, from the take's first frame until the longest wait is over."""
        rows = np.arange(self.last + round((LONGEST_WAIT + PASSING) * self.fps) + 1, dtype=np.int64)
        return self.mover.scenery.sample_movements(self.cleared.shot.frame_start + rows)[self.mover.name]

    def remedies(self) -> Iterator[Dodges]:
        """The dodges so far with a way round the thing, and with a wait for it, the more natural first."""
        dodges, name, met = self.cleared.dodges, self.mover.name, self.matrices[self.first : self.last]
        is_moving = self.mover.metres_from(met[0], met).max() > SAME_POSE * self.build.scale
        poses = met[np.linspace(0, len(met) - 1, POSES if is_moving else 1).astype(np.int64)]
        round_it = dodges._replace(poses={**dodges.poses, name: np.array([*dodges.poses.get(name, ()), *poses])})
        if not is_moving or self.delay > SHORT_WAIT * self.fps:
            yield round_it
        if self.delay and (at := self.place_to_wait()) is not None:
            yield dodges._replace(waits=self.with_wait(at))
        if is_moving and self.delay <= SHORT_WAIT * self.fps:
            yield round_it

    @cached_property
    def delay(self) -> int:
        """Frames after which the way is clear, or else after which the thing has come to rest, or else 0."""
        margin, step = round(PASSING * self.fps), max(round(WAIT_STEP * self.fps), 1)
        rows = np.arange(max(self.first - margin, 0), min(self.last + margin, len(self.cage)), dtype=np.int64)
        stirs = self.mover.metres_from(self.matrices[-1], self.matrices) > SAME_POSE * self.build.scale
        at_rest = int(np.flatnonzero(stirs).max(initial=-1)) + 1
        longest = int(LONGEST_WAIT * self.fps)
        for delay in range(step, min(at_rest - rows[0] + step, longest), step):
            if not self.mover.touches(self.cage[rows], self.matrices[rows + delay]).any():
                return delay
        return at_rest - self.first if 0 < at_rest - self.first < longest else 0

    def place_to_wait(self) -> float | None:
        """Metres along the path at which the thing does not come near while the character waits."""
        shot, distance = self.cleared.shot, self.cleared.attempt.result.distance[: self.first + 1]
        stops = [each.at for each in waypoints_of(shot.cues) if each.stops]
        for back in STAND_BACK * self.build.scale:
            at = max(float(distance[-1] - back), 0.0)
            at = max((stop for stop in (0.0, *stops) if 0 <= at - stop < SAME_STOP * self.build.scale), default=at)
            row = int(np.abs(distance - at).argmin())
            meanwhile = self.matrices[row : self.first + self.delay]
            if not self.mover.touches(np.repeat(self.cage[row : row + 1], len(meanwhile), axis=0), meanwhile).any():
                return at
        return None

    def with_wait(self, at: float) -> dict[float, tuple[float, str]]:
        """The waits so far, with the delay added to whatever wait there is at this place."""
        waypoints = waypoints_of(self.cleared.shot.cues)
        waited = max((each.wait or 0 for each in waypoints if each.stops and each.at == at), default=-STOPPING)
        return {**self.cleared.dodges.waits, at: (max(waited + self.delay / self.fps, WAIT_STEP), self.mover.name)}

    def refusal(self) -> BlockedPathError:
        shot, name = self.cleared.shot, self.mover.name
        return BlockedPathError(
            f"There is no way along {shot.path.name} past {self.cleared.attempt.result.distance[self.first]:.1f} m: "
            f"{name!r} is in the way on frame {shot.frame_start + self.first}, and can neither be gone round nor "
            "waited for. Change its keys, the timing or the curve",
            name,
        )
