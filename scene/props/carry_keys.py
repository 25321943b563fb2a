"""The keys of one carried thing: what they were when they were made, and the artist's edits to them."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...core.arrays import Array, interpolate
from ...core.motion import quat
from ...core.pose.acting.carried import PropGrip
from ...core.request.holds import PropHold
from ...core.work import Work
from ..keys import actions
from ..keys.actions import Channel, Key, index_heard
from ..keys.rotation_modes import from_quaternions, rotation_property, to_quaternions
from .carry_strips import KINEMATIC, is_simulated

GROUP = "Carried"
# Custom properties of a carry's action.
AS_MADE = "stridepath_carry_keys"
GRIPS = "stridepath_carry_grips"
SAME = 1e-4  # units of length, or radians


class Deltas(NamedTuple):
    """A thing's delta transform on consecutive scene frames."""

    first: int
    locations: Array  # (frames, 3)
    rotations: Array  # (frames, 4)

    @property
    def frames(self) -> Array:
        return self.first + np.arange(len(self.locations), dtype=np.int64)

    def on(self, frames: Array) -> "Deltas":
        """The same transform on other consecutive frames, holding its ends."""
        rows = np.clip(frames - self.first, 0, len(self.locations) - 1)
        return Deltas(int(frames[0]), self.locations[rows], self.rotations[rows])

    def join(self, later: "Deltas") -> "Deltas":
        head = self.on(np.arange(min(self.first, later.first), later.first + 1))
        locations = np.r_[head.locations[:-1], later.locations]
        return Deltas(head.first, locations, np.r_[head.rotations[:-1], later.rotations])

    def channels(self, rotation_mode: str) -> list[Channel]:
        spins = from_quaternions(quat.unroll(self.rotations), rotation_mode)
        values = {"delta_location": self.locations, f"delta_{rotation_property(rotation_mode)}": spins}
        return [
            Channel(path, axis, GROUP, self.frames, column)
            for path, columns in values.items()
            for axis, column in enumerate(columns.T)
        ]


def write(
    action: bpy.types.Action, thing: bpy.types.Object, made: Deltas, played: Deltas, grips: Sequence[PropGrip]
) -> Work[None]:
    """Keys a carry as `played`. It is recorded as `made`, so that the hand edits of earlier takes are found again."""
    values = np.c_[made.locations, made.rotations].ravel().tolist()
    action[AS_MADE] = {"first": made.first, "values": values, "rotation_mode": thing.rotation_mode}
    action[GRIPS] = json.dumps(grips)
    channels = played.channels(thing.rotation_mode)
    if is_simulated(thing):  # a rigid body heeds its keys only while it is set to Animated
        channels.append(Channel(KINEMATIC, 0, GROUP, played.frames[:1], np.ones(1)))
    yield from actions.write(action, channels)


def read_grips(action: bpy.types.Action) -> list[PropGrip]:
    return [_read_grip(*row) for row in json.loads(action.get(GRIPS, "[]"))]


def _read_grip(hand: str, first: int, last: int, metres: float, left_at: Any, hold: Any = None) -> PropGrip:
    """Earlier versions stored a width in the place of the hold, or nothing."""
    parts: Any = isinstance(hold, list) and [tuple(part) if isinstance(part, list) else part for part in hold]
    return PropGrip(hand, first, last, metres, left_at and tuple(left_at), PropHold(*parts) if parts else None)


def read_as_made(action: bpy.types.Action, thing: bpy.types.Object) -> Deltas:
    """Reads a carry's keys as they were made. One of an earlier version has no record, and is taken as it plays."""
    if AS_MADE not in action:
        first, last = (round(frame) for frame in action.frame_range)
        still = Deltas(first, np.zeros((1, 3)), quat.identity(1))
        return _sample(action, thing, still.on(np.arange(first, last + 1)))
    values = np.array(action[AS_MADE]["values"]).reshape(-1, 7)
    return Deltas(action[AS_MADE]["first"], values[:, :3], values[:, 3:])


def _sample(action: bpy.types.Action, thing: bpy.types.Object, otherwise: Deltas) -> Deltas:
    """What the action plays on the frames of `otherwise`, which fills in for any curve that it lacks."""
    mode = action[AS_MADE]["rotation_mode"] if AS_MADE in action else thing.rotation_mode
    curves = index_heard(action, thing)
    columns = [
        actions.sample(curves[channel.key], channel.frames) if channel.key in curves else channel.values
        for channel in otherwise.channels(mode)
    ]
    values = np.stack(columns, axis=1).astype(np.float64)
    return Deltas(otherwise.first, values[:, :3], to_quaternions(values[:, 3:], mode))


class PropEdits(NamedTuple):
    """What the artist has done to a carry's action."""

    action: bpy.types.Action
    span: tuple[int, int]  # its first and last frame as it was made
    change: Deltas  # from the keys as made to the keys as they are, with each turn in the thing's own space
    added: set[Key]  # curves that are all the artist's own
    is_retimed: bool  # all its keys have been moved in time


def find_edits(action: bpy.types.Action, thing: bpy.types.Object) -> PropEdits | None:
    """Finds what the artist has changed in a carry's action, if anything."""
    made = read_as_made(action, thing)
    span = made.first, int(made.frames[-1])
    first, last = (round(frame) for frame in action.frame_range)
    made = made.on(np.arange(min(first, span[0]), max(last, span[1]) + 1))
    played = _sample(action, thing, made)
    moves, turns = played.locations - made.locations, quat.multiply(quat.inverse(made.rotations), played.rotations)
    own = ("delta_location", "delta_rotation_euler", "delta_rotation_quaternion", KINEMATIC)
    added = {key for key in index_heard(action, thing) if key[0] not in own}
    if not added and np.abs(np.c_[moves, turns[:, 1:]]).max() < SAME:
        return None
    is_retimed = first - span[0] == last - span[1] != 0
    return PropEdits(action, span, Deltas(made.first, moves, quat.unroll(turns)), added, is_retimed)


def apply_edits(made: Deltas, change: Deltas, new_frames: Array) -> Deltas:
    """Lays a change over a thing's keys. `new_frames` says where each of its frames falls, and never goes back."""
    frames = np.arange(round(new_frames[0]), round(new_frames[-1]) + 1)
    made, rows = made.on(frames), np.interp(frames, new_frames, np.arange(len(new_frames)))
    turns = quat.sample(change.rotations[:, None], rows)[:, 0]
    moves = interpolate(change.locations, rows)
    return Deltas(made.first, made.locations + moves, quat.multiply(made.rotations, turns))
