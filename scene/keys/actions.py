"""Keys in and out of actions, in bulk, on every Blender from 4.2 on."""

import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...core.arrays import Array
from ...core.errors import StridepathError
from ...core.keys.bezier import Spline
from ...core.work import Progress, Work
from ..meshes import read_array
from ..scratch import exists

SLOTTED = bpy.app.version >= (4, 4)
CONSTANT, LINEAR, BEZIER = 0, 1, 2  # a keyframe's interpolation, as foreach_set takes it
FREE, ALIGNED = 0, 3  # likewise, a handle's type
NUDGE = 1e-3  # frames, over which a slope is measured
KEYS_PER_SLICE = 60_000
BONE_PATH = re.compile(r'pose\.bones\["((?:[^"\\]|\\.)*)"\]')
KEY_POINTS = ("co", "handle_left", "handle_right")
KEY_FIELDS: dict[str, tuple[str, tuple[int, ...]]] = {  # the type and shape of each thing that a key holds
    **dict.fromkeys(KEY_POINTS, ("f4", (2,))),
    **dict.fromkeys(("interpolation", "easing", "type", "handle_left_type", "handle_right_type"), ("i4", ())),
    **dict.fromkeys(("back", "amplitude", "period"), ("f4", ())),
}


Key = tuple[str, int]  # a channel's data path and index
CurveIndex = dict[Key, bpy.types.FCurve]


class Channel(NamedTuple):
    path: str
    axis: int
    group: str
    frames: Array
    values: Array
    slopes: Array | None = None  # by the frame, of Bezier keys. Without them, keys are linear

    @property
    def key(self) -> Key:
        return self.path, self.axis

    def at(self, frames: Array) -> Array:
        if self.slopes is None:
            return np.interp(frames, self.frames, self.values)
        return Spline(self.frames, self.values[:, None], self.slopes[:, None]).at(frames)[:, 0]

    def add_keys_on(self, frames: Array) -> "Channel":
        """The same curve, with keys on these frames too."""
        frames = np.union1d(self.frames, frames)
        if self.slopes is None:
            return self._replace(frames=frames, values=self.at(frames))
        slopes = (self.at(frames + NUDGE) - self.at(frames - NUDGE)) / (2 * NUDGE)
        slopes[np.isin(frames, self.frames)] = self.slopes
        return self._replace(frames=frames, values=self.at(frames), slopes=slopes)


def bone_path(bone: str, name: str) -> str:
    return f'pose.bones["{bpy.utils.escape_identifier(bone)}"].{name}'


def parse_bone_name(path: str) -> str:
    """The name of the bone that a data path leads into, or "" if it leads elsewhere."""
    found = BONE_PATH.match(path)
    return bpy.utils.unescape_identifier(found[1]) if found else ""


def transform_keys(bone: str, name: str) -> list[Key]:
    """The channels of a bone's location, scale or rotation property. With no bone, those of the object."""
    count = 4 if name in ("rotation_quaternion", "rotation_axis_angle") else 3
    return [(bone_path(bone, name) if bone else name, index) for index in range(count)]


def rest_value(key: Key) -> float:
    """The value at rest of a channel of a location, a rotation or a scale."""
    name, index = key[0].rpartition(".")[2], key[1]
    return float(name == "scale" or (name, index) in (("rotation_quaternion", 0), ("rotation_axis_angle", 2)))


def action_strips(strips: Iterable[bpy.types.NlaStrip]) -> Iterator[bpy.types.NlaStrip]:
    """The strips that play an action, inside meta strips too."""
    for strip in strips:
        if strip.action:
            yield strip
        yield from action_strips(strip.strips)


def _bags(action: bpy.types.Action) -> list[Any]:
    return [bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags]


def _bag(action: bpy.types.Action, owner: bpy.types.Object | None = None) -> Any:
    """What holds the action's curves. Of several slots: the one that `owner` plays, else the likeliest."""
    if not SLOTTED:
        return action
    bags = _bags(action)
    if len(bags) < 2 or owner is None:
        return max(bags, key=lambda bag: len(bag.fcurves), default=None)
    data = owner.animation_data
    users = [data, *(strip for track in data.nla_tracks for strip in action_strips(track.strips))] if data else []
    for user in users:
        for bag in bags:
            if user.action == action and user.action_slot == bag.slot:
                return bag
    paths = tuple(bone_path(bone.name, "") for bone in owner.data.bones) if owner.type == "ARMATURE" else ()

    def likelihood(bag: Any) -> tuple[bool, bool, bool, int]:
        fitting = sum(curve.data_path.startswith(paths) for curve in bag.fcurves)
        was_last = data is not None and bag.slot.identifier == data.last_slot_identifier
        return fitting > 0, was_last, bag.slot.name_display == owner.name, fitting

    return max(bags, key=likelihood)


def slot_for(action: bpy.types.Action, owner: bpy.types.Object) -> "bpy.types.ActionSlot | None":
    bag = _bag(action, owner) if SLOTTED else None
    return bag.slot if bag else None


def curves(action: bpy.types.Action, owner: bpy.types.Object | None = None) -> Iterable[bpy.types.FCurve]:
    bag = _bag(action, owner)
    return bag.fcurves if bag else ()


def index_curves(action: bpy.types.Action, owner: bpy.types.Object | None = None) -> CurveIndex:
    """The action's curves by their channels, muted ones too."""
    return {(curve.data_path, curve.array_index): curve for curve in curves(action, owner)}


def index_unmuted(some: Iterable[bpy.types.FCurve]) -> CurveIndex:
    """The curves that are not muted, by their channels."""
    return {(curve.data_path, curve.array_index): curve for curve in some if not curve.mute}


def index_heard(action: bpy.types.Action, owner: bpy.types.Object) -> CurveIndex:
    """The curves of the action that have an effect on `owner`, by their channels."""
    return index_unmuted(curves(action, owner))


def curves_of_user(user: bpy.types.AnimData | bpy.types.NlaStrip) -> Iterable[bpy.types.FCurve]:
    """The curves that a strip or an object's animation data plays, which are none if it has no slot."""
    if not SLOTTED:
        return user.action.fcurves
    return next((bag.fcurves for bag in _bags(user.action) if bag.slot == user.action_slot), ())


def frame_range(action: bpy.types.Action, owner: bpy.types.Object) -> tuple[float, float]:
    """The range of the keys that `owner` plays. Blender's own range takes in the keys of every slot."""
    if not SLOTTED or action.use_frame_range or len(action.slots) < 2:
        return action.frame_range[0], action.frame_range[1]
    ranges = [curve.range() for curve in curves(action, owner)] or [action.frame_range]
    return min(first for first, _ in ranges), max(last for _, last in ranges)


@contextmanager
def undone_on_failure() -> Iterator[list[bpy.types.ID]]:
    """A list for datablocks under construction, which are removed if the work is dropped or fails."""
    made: list[bpy.types.ID] = []
    try:
        yield made
    except BaseException:
        bpy.data.batch_remove([block for block in made if exists(block)])
        raise


def copy_for(action: bpy.types.Action, owner: bpy.types.Object) -> bpy.types.Action:
    """A copy with only the slot that `owner` plays."""
    own, copy = slot_for(action, owner), action.copy()
    for slot in list(copy.slots) if own else ():
        if own and slot.identifier != own.identifier:
            copy.slots.remove(slot)
    return copy


def new_action(name: str, owner: bpy.types.Object | None = None) -> bpy.types.Action:
    """An empty action. Its slot is named like the last one of `owner`, by which Blender finds a slot."""
    action = bpy.data.actions.new(name)
    if SLOTTED:
        slot_name = "Stridepath"
        if owner:
            last = owner.animation_data.last_slot_identifier if owner.animation_data else ""
            slot_name = last[2:] or owner.name  # an identifier begins with two letters for its type
        slot = action.slots.new("OBJECT", slot_name)
        action.layers.new("Layer").strips.new(type="KEYFRAME").channelbag(slot, ensure=True)
    else:
        action.id_root = "OBJECT"
    return action


def new_curve(action: bpy.types.Action, key: Key, group: str | None) -> bpy.types.FCurve:
    bag = _bag(action)
    curve = bag.fcurves.new(key[0], index=key[1])
    if group is not None:
        curve.group = bag.groups.get(group) or bag.groups.new(group)
    return curve


def make_key_fields(channel: Channel) -> dict[str, Array]:
    """The fields of a channel's keys, as `foreach_set` takes them."""
    count = len(channel.frames)
    points = np.empty((count, 2), "f4")
    points[:, 0], points[:, 1] = channel.frames, channel.values
    if channel.slopes is None:
        return {"co": points, "interpolation": np.full(count, LINEAR, "i4")}
    thirds = np.diff(channel.frames) / 3 if count > 1 else np.ones(1)
    tangents = np.c_[np.ones(count), channel.slopes]
    return {
        "co": points,
        "interpolation": np.full(count, BEZIER, "i4"),
        "handle_left_type": np.full(count, ALIGNED, "i4"),
        "handle_right_type": np.full(count, ALIGNED, "i4"),
        "handle_left": (points - tangents * np.r_[thirds[0], thirds][:count, None]).astype("f4"),
        "handle_right": (points + tangents * np.r_[thirds, thirds[-1]][:count, None]).astype("f4"),
    }


def set_keys(curve: bpy.types.FCurve, fields: dict[str, Array]) -> None:
    """Replaces a curve's keys with these, which must be in order."""
    keys = curve.keyframe_points
    keys.clear()
    keys.add(len(fields["co"]))
    for name, values in fields.items():
        keys.foreach_set(name, values.ravel())
    keys.handles_recalc()


def write(action: bpy.types.Action, channels: Iterable[Channel]) -> Work[None]:
    written = 0
    for channel in channels:
        set_keys(new_curve(action, channel.key, channel.group), make_key_fields(channel))
        if (written := written + len(channel.frames) + 100) > KEYS_PER_SLICE:
            written = 0
            yield Progress("Writing keys", 0)


def read_key_field(curve: bpy.types.FCurve, name: str) -> Array:
    """One of `KEY_FIELDS`, for each key."""
    kind, shape = KEY_FIELDS[name]
    return read_array(curve.keyframe_points, name, kind, *shape)


def read_keys(curve: bpy.types.FCurve) -> dict[str, Array]:
    return {name: read_key_field(curve, name) for name in KEY_FIELDS}


def checksum(curve: bpy.types.FCurve) -> int:
    """A checksum of the values of a curve's keys, whenever they come."""
    return zlib.crc32(read_key_field(curve, "co")[:, 1].tobytes(), len(curve.modifiers))


def is_constant(curve: bpy.types.FCurve) -> bool:
    if len(curve.keyframe_points) == 1:
        return not curve.modifiers
    values = read_key_field(curve, "co")[:, 1]
    return not curve.modifiers and np.allclose(values, values[:1], rtol=1e-6, atol=1e-7)


def sample(curve: bpy.types.FCurve, frames: Array) -> Array:
    times, values = read_key_field(curve, "co").T
    if len(times) and not curve.modifiers:
        nearest = np.minimum(np.searchsorted(times, frames - 1e-3), len(times) - 1)
        if len(times) == 1 or np.abs(times[nearest] - frames).max() < 1e-3:
            return values[nearest]
        if curve.extrapolation == "CONSTANT" and (read_key_field(curve, "interpolation") == LINEAR).all():
            return np.interp(frames, times, values)
    return np.array([curve.evaluate(frame) for frame in frames.tolist()])


def sample_channels(found: CurveIndex, keys: list[Key], frames: Array) -> Array:
    """(frames, keys): the values of these channels. One with no curve is at rest."""
    values = np.tile([rest_value(key) for key in keys], (len(frames), 1))
    for column, key in enumerate(keys):
        if key in found:
            values[:, column] = sample(found[key], frames) if len(frames) > 1 else found[key].evaluate(frames[0])
    return values


def fingerprint(action: bpy.types.Action, owner: bpy.types.Object) -> int:
    """A checksum that changes whenever the action's motion does."""
    total = 0
    for curve in curves(action, owner):
        total = zlib.crc32(f"{curve.data_path}{curve.array_index}{curve.mute}{len(curve.modifiers)}".encode(), total)
        keys = curve.keyframe_points
        kinds = bytearray(len(keys))  # as Blender keeps them: it is far slower to fill any other type
        keys.foreach_get("interpolation", kinds)
        total = zlib.crc32(kinds, total)
        points = np.empty(2 * len(kinds), "f4").data
        is_straight = kinds.count(LINEAR) + kinds.count(CONSTANT) == len(kinds)
        for name in ("co",) if is_straight else KEY_POINTS:
            keys.foreach_get(name, points)
            total = zlib.crc32(points, total)
    return total


def check_assignable(obj: bpy.types.Object) -> None:
    if obj.library or (obj.override_library and obj.override_library.is_system_override):
        raise StridepathError(
            f"{obj.name!r} is linked and cannot take an action. Make an editable library override of it first"
        )
    if obj.animation_data and obj.animation_data.use_tweak_mode:
        raise StridepathError(f"An NLA strip of {obj.name!r} is being tweaked. Press Tab in the NLA editor to finish")


def assign(obj: bpy.types.Object, action: bpy.types.Action | None, keep_earlier: bool = True) -> None:
    data = obj.animation_data or obj.animation_data_create()
    if keep_earlier and data.action and data.action != action and data.action.users == 1:
        data.action.use_fake_user = True  # or it would be lost on saving
    slot = slot_for(action, obj) if action else None
    data.action = action
    if slot:
        data.action_slot = slot
