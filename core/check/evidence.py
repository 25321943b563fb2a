"""What the check is shown of a take, and what it says of one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from ..arrays import Array, derivative, distance_to_mask, norm, runs, smooth, to_xy, to_xyz
from ..body import stance
from ..body.body import Body
from ..clips.corpus import Corpus
from ..motion.skeleton import Motion
from ..path.ground import Ground
from ..request.cues import BaseCue, waypoints_of
from ..request.doors import at_doors
from ..request.jumps import in_jumps
from ..request.poses import Pose
from ..request.prompts import Prompt
from ..request.prop_moves import PropMove
from ..request.seats import Seating, at_seats
from ..request.shot import Shot
from ..request.spans import SpanCue
from ..request.waypoints import SAME_PLACE, Waypoint

SWAY_SECONDS = 0.25  # the hips' sway and swing are smoothed away over this long
ON_THE_SEAT = 0.1  # metres, for an adult, within which the hips are at their place on it
POSE_SECONDS = 1.5  # before and after a key pose, in which the body is on its way through it

AnyCue = TypeVar("AnyCue", bound=BaseCue)


class Fault(NamedTuple):
    frame: int  # of the scene
    kind: str  # a word for scripts, such as "skid"
    cause: str
    gross: bool  # a take with such a fault is not handed over; any other is a blemish

    def __str__(self) -> str:
        return f"Frame {self.frame}: {self.cause}"


@dataclass(frozen=True, eq=False)
class Evidence:
    """A finished take as the check sees it. Arrays have a row for each scene frame.

    `label`, `distance` and `floor` say what a frame is meant to be and where. The check tests the motion against them.
    """

    library: Corpus
    body: Body
    motion: Motion
    frame_start: int
    fps: float
    ground: Ground
    label: Array  # -1 on frames that were kept from earlier motion, which are the artist's and are not judged
    distance: Array
    floor: Array
    cues: Sequence[BaseCue] = ()
    shot: Shot | None = None  # if the take follows a curve
    schedule: Array | None = None  # if it follows a timed route: where it is to be, as complex metres
    is_authored: bool = False  # whether all of it is the artist's own clip, or leads between the artist's poses
    prop_moves: Sequence[PropMove] = ()

    def __len__(self) -> int:
        return len(self.motion)

    @cached_property
    def frame(self) -> Array:
        return self.frame_start + np.arange(len(self), dtype=np.int64)

    @cached_property
    def is_new(self) -> Array:
        return self.label >= 0

    @cached_property
    def hips(self) -> Array:
        return self.body.hips(self.motion.positions)

    @cached_property
    def velocity(self) -> Array:
        """The velocity of the hips without their sway, in complex metres a second."""
        return derivative(smooth(to_xy(self.hips), SWAY_SECONDS * self.fps, keep_slope=True), self.fps)

    @cached_property
    def heading(self) -> Array:
        """The way that the body faces, without its swing: radians, unwrapped."""
        return smooth(
            np.unwrap(stance.measure_headings(self.motion.positions, self.body.roles)), SWAY_SECONDS * self.fps
        )

    @cached_property
    def at_seat(self) -> Array:
        """Per frame: whether it is between arriving before a seat and leaving it."""
        return at_seats(self.cues, self.distance)

    @cached_property
    def at_door(self) -> Array:
        """Per frame: whether it is at a door, in the steps that take the place of a wait there."""
        return at_doors(self.cues, self.distance)

    @cached_property
    def in_jump(self) -> Array:
        """Per frame: whether it is in a jump, from the last step before it to the first after it."""
        return in_jumps(self.cues, self.distance)

    def is_on(self, seating: Seating) -> Array:
        """Per frame: whether the hips are on this seat, where they may have slid back to lean."""
        off, back = self.hips - seating.hips, -np.exp(1j * seating.facing)
        slid = np.clip((to_xy(off) / back).real, 0, seating.recline.slide if seating.recline else 0)
        return norm(off - to_xyz(slid * back)) < ON_THE_SEAT * self.body.scale

    @cached_property
    def is_posed(self) -> Array:
        """Per frame: whether the artist's own poses shape the body, which may then do what no clip does."""
        return self.near(self.any_of(self.at(cue.at) for cue in self.cues_of(Pose)), POSE_SECONDS) | self.is_authored

    @cached_property
    def waypoints(self) -> list[Waypoint]:
        return waypoints_of(self.cues)

    def cues_of(self, kind: type[AnyCue]) -> list[AnyCue]:
        return [cue for cue in self.cues if isinstance(cue, kind)]

    def covered_by(self, *cues: SpanCue) -> Array:
        """Per frame: whether it is in the span of any of these cues."""
        return self.any_of(cue.covers(self.frame, self.distance) for cue in cues)

    def any_of(self, masks: Iterable[Array]) -> Array:
        """Per frame: whether any of these masks of frames has it."""
        return np.any([np.zeros(len(self), bool), *masks], axis=0)

    def find_frames_under(self, *kinds: type[SpanCue], seconds: float = 1.0) -> Array:
        """The frames in the spans of these kinds of cue, or within so many seconds of one."""
        return self.near(self.covered_by(*(cue for cue in self.cues if isinstance(cue, kinds))), seconds)

    @cached_property
    def is_prompted(self) -> Array:
        return self.find_frames_under(Prompt)

    def at(self, metres: float) -> Array:
        """The frames that are meant to be at this place on the path, or the nearest one."""
        apart = np.abs(self.distance - metres)
        return apart <= max(apart.min(), SAME_PLACE)

    def near(self, frames: Array, seconds: float) -> Array:
        return distance_to_mask(frames) <= seconds * self.fps

    def measure_pose_error(self, pose: Motion, joints: list[int], rows: Array) -> Array:
        """On these rows, the most metres by which a distance between two of the joints differs from that in a pose."""
        own, wanted = (
            norm(points[:, joints, None] - points[:, None, joints])
            for points in (self.motion.positions[rows], pose.positions)
        )
        return np.abs(own - wanted).max(axis=(1, 2))

    def lasting(self, frames: Array, seconds: float) -> Iterator[slice]:
        """Each run of these frames that lasts at least so long."""
        return (slice(first, last) for first, last in runs(frames) if last - first >= seconds * self.fps)

    def fault(self, row: int | np.integer, kind: str, cause: str, gross: bool | np.bool_ = False) -> Fault:
        return Fault(self.frame_start + int(row), kind, cause, bool(gross))


def name_limb(body: Body, leg: int, part: str = "foot") -> str:
    """The name of a part of a leg, such as "left foot" or "right front foot"."""
    pair = "" if len(body.legs) == 2 else "hind " if leg < 2 else "front "
    return f"{'right' if leg % 2 else 'left'} {pair}{part}"
