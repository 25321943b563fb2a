"""What the finishing passes work on."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from ..arrays import Array, derivative, runs, smooth, smoothstep, to_xy, to_xyz
from ..body import ik
from ..body.body import Body
from ..body.hands import Hand, find_hands
from ..body.retarget import Retargeter
from ..clips.corpus import Corpus
from ..errors import StridepathError
from ..motion.skeleton import Motion
from ..path.ground import Ground
from ..request.acting import Carry, HandCue, HandPose
from ..request.cues import BaseCue
from ..request.prop_moves import PropMove
from ..request.seats import Seating
from ..request.spans import SpanCue
from ..request.waypoints import SAME_PLACE
from .acting.carried import PlayedTake
from .feet.climbing_clips import ClimbingCycles

EASE_SECONDS = 0.35  # from a kept pose into the new motion
TRAVEL_SMOOTHING = 0.2  # seconds
FLOOR_SMOOTHING = 0.2
FACING_SMOOTHING = 0.25
SHORTEST_WAIT = 0.1  # seconds; a take's first frame alone is none
FLOOR_STAGES = 2

AnyCue = TypeVar("AnyCue", bound=BaseCue)
AnySpan = TypeVar("AnySpan", bound=SpanCue)


class PlayedSit(NamedTuple):
    """One sit, with the ways onto the seat and off it. The arrays have a value for each of its `rows`."""

    seating: Seating
    rows: Array
    shift: Array  # of the seat, complex
    turned: Array  # how far the body is sideways on it
    on_seat: Array  # how far the hands have gone to the seat's sides, to move it
    on_table: Array  # and onto any table


@dataclass(frozen=True, eq=False)
class Performance:
    """A take on the character, with a row for each scene frame. Until it is acted, half a minute at a time."""

    library: Corpus
    retargeter: Retargeter
    motion: Motion  # in the world; on a level floor at zero until a pass has raised it
    contacts: Array  # (frames, legs)
    source: Array  # the library's frame, or -1
    frame: Array  # of the scene
    distance: Array  # metres along the path
    floor: Array  # roughly the ground's height under the body
    stride: Array  # the share of its length that a stride keeps
    ground: Ground
    fps: float
    cues: Sequence[BaseCue] = ()
    first_pose: Motion | None = None  # that the first frame must be exactly, after any frame that leads up to it
    last_pose: Motion | None = None  # likewise, before any that follows
    climbing: ClimbingCycles = ClimbingCycles()
    loop_frames: int = 0  # in one lap, if the take is a seamless loop
    seated: Array | float = 0.0  # per frame: how far the hips have gone back onto a seat, from 0 to 1
    key_posed: Array | float = 0.0  # (frames, joints): how far key poses have taken each joint, from 0 to 1
    waiting: Array | bool = False  # per frame: whether it stands through a wait, with its stop and its turn over
    liveliness: float = 0.0  # of its waits and sits
    seed: int = 0  # of their idle motion
    only_stands: bool = False  # whether the whole take is a part of one long wait
    notes: tuple[str, ...] = ()  # for the report
    sits: tuple[PlayedSit, ...] = ()
    prop_moves: tuple[PropMove, ...] = ()  # a pass that adds one has its holds met, its thing keyed and both checked

    @property
    def body(self) -> Body:
        return self.retargeter.target

    @property
    def played(self) -> PlayedTake:
        return PlayedTake(self.body, self.motion, self.frame, self.distance, self.cues)

    @cached_property
    def hips(self) -> Array:
        """(frames, 3): the midpoint of the hip joints. It is shared, so copy it to change it."""
        return self.body.hips(self.motion.positions)

    def with_rotations(self, rotations: Array) -> "Performance":
        """The performance with other rotations, on the same hips. With the same ones it is itself."""
        if np.array_equal(rotations, self.motion.rotations):
            return self
        return replace(self, motion=self.body.pose(rotations, self.hips))

    def turn_chain(self, joints: list[int], turn: Array) -> "Performance":
        """Turns the last of a chain of joints by (frames, 3) rotation vectors, each taking an equal part."""
        rotations = self.motion.rotations.copy()
        ik.turn_chain(self.body.skeleton, joints, turn, rotations)
        return self.with_rotations(rotations) if turn.any() else self

    def with_rows(self, rows: slice | Array, part: Motion) -> "Performance":
        return replace(self, motion=self.motion.with_rows(rows, part))

    def floor_under(self, places: Array) -> Array:
        """The floor at a complex place on each frame, found by stages from the hips since steps may lie between."""
        floor = self.floor
        for stage in np.linspace(to_xy(self.hips), places, FLOOR_STAGES + 1)[1:]:
            floor = self.ground.heights(to_xyz(stage, floor))
        return floor

    def measure_velocity(self, seconds: float) -> Array:
        """The hips' velocity over the floor plan, complex, in m/s, smoothed over so many seconds."""
        return smooth(derivative(to_xy(self.hips), self.fps), seconds * self.fps)

    def noting(self, note: str) -> "Performance":
        return replace(self, notes=(*self.notes, note))

    def cues_of(self, kind: type[AnyCue]) -> list[AnyCue]:
        return [cue for cue in self.cues if isinstance(cue, kind)]

    def mark_span(self, cue: SpanCue) -> Array:
        """Per frame: whether it is in the cue's span."""
        return cue.covers(self.frame, self.distance)

    def in_turn(self, cues: Sequence[AnySpan]) -> list[AnySpan]:
        """Sorts the cues that are in the take by time. Those whose spans overlap keep the order of their list."""
        spans = [(cue, span) for cue in cues if (span := self.mark_span(cue)).any()]
        starts = [first for first, _ in runs(np.any([span for _, span in spans], axis=0))] if spans else []
        return [cue for cue, _ in sorted(spans, key=lambda each: bisect(starts, each[1].argmax()))]

    def key_pose_share(self, joint: int) -> Array:
        """Per frame: how far key poses have taken this joint."""
        return np.broadcast_to(self.key_posed, self.motion.rotations.shape[:2])[:, joint]

    def freedom_of(self, joint: int) -> Array:
        """Per frame: how far a goal may move this joint, since kept frames and key poses have their way."""
        return self.freedom * (1 - self.key_pose_share(joint))

    def weights(self, cue: SpanCue) -> Array:
        """Per frame: how much of the cue a pass after `meet_kept_poses` is to show."""
        return cue.weights(self.frame, self.distance, self.fps) * self.freedom

    def hand(self, cue: HandPose | HandCue | Carry) -> Hand:
        if not (hands := find_hands(self.body)):
            raise StridepathError(f"The {cue} needs a hand, and the character has none that is free. Remove the cue")
        return hands[cue.hand]

    @property
    def has_own_facing(self) -> Array:
        """Per frame: whether it is at a stop with a facing of its own, such as a seat's."""
        stops = [waypoint.at for cue in self.cues for waypoint in cue.waypoints() if waypoint.facing is not None]
        return (np.abs(self.distance[:, None] - np.array(stops)) < SAME_PLACE).any(axis=1)

    @cached_property
    def edges_of_waits(self) -> list[int]:
        """The first and the last row of each wait, in order, but not the very first row."""
        waits = runs(np.broadcast_to(self.waiting, len(self.motion)))
        waits = [(first, last - 1) for first, last in waits if last - first > SHORTEST_WAIT * self.fps]
        return [row for wait in waits for row in wait if row]

    @cached_property
    def easing(self) -> Array:
        """0 on the first frame, rising to 1 as a kept pose there is left behind."""
        count = len(self.motion)
        return smoothstep(np.arange(count) / min(EASE_SECONDS * self.fps, max(count // 2, 1)))

    @cached_property
    def freedom(self) -> Array:
        """How much a pass after `meet_kept_poses` may change each frame: 0 on a kept pose, rising to 1."""
        freedom = np.ones(len(self.motion))
        if self.first_pose is not None:
            freedom *= self.easing
        if self.last_pose is not None:
            freedom *= self.easing[::-1]
        return freedom

    @cached_property
    def travel(self) -> Array:
        """The direction of travel, complex."""
        return np.exp(1j * np.angle(self.measure_velocity(TRAVEL_SMOOTHING)))

    @cached_property
    def facing(self) -> Array:
        """The way that the hips face, without their swing: radians, unwrapped."""
        left, right = (self.motion.positions[:, leg.hip] for leg in self.body.legs[:2])
        return smooth(np.unwrap(np.angle(to_xy(left - right) * -1j)), FACING_SMOOTHING * self.fps)

    @cached_property
    def smooth_floor(self) -> Array:
        """The height by which the body is raised before its feet are planted."""
        return smooth(self.walked_floor, FLOOR_SMOOTHING * self.fps, keep_slope=True) + (self.floor - self.walked_floor)

    @cached_property
    def walked_floor(self) -> Array:
        """The floor, less the rises and drops that are jumped."""
        return self.floor - self.ground.jumped_along(self.distance)
