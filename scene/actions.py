"""Keys in and out of actions, in bulk, on every Blender from 4.2 on."""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import bpy
import numpy as np

from ..core.arrays import Array
from ..core.errors import StridepathError
from ..core.work import Progress, Work
from .scratch import exists

SLOTTED = bpy.app.version >= (4, 4)
LINEAR = 1  # a keyframe's interpolation, as foreach_set takes it
KEYS_PER_SLICE = 60_000
_KEY_FIELDS = {
    "co": 2,
    "handle_left": 2,
    "handle_right": 2,
    "interpolation": 0,
    "easing": 0,
    "type": 0,
    "handle_left_type": 0,
    "handle_right_type": 0,
}


class Channel(NamedTuple):
    path: str
    axis: int
    group: str
    frames: Array
    values: Array


def bone_path(bone: str, name: str) -> str:
    return f'pose.bones["{bpy.utils.escape_identifier(bone)}"].{name}'


def _bag(action: bpy.types.Action, owner: bpy.types.Object | None = None) -> Any:
    """What holds the action's curves. Of several slots: the one last used by `owner`, else the fullest."""
    if not SLOTTED:
        return action
    bags = [bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags]
    name = owner.name if owner else None
    return max(bags, key=lambda bag: (bag.slot.name_display == name, len(bag.fcurves)), default=None)


def curves(action: bpy.types.Action, owner: bpy.types.Object | None = None) -> Iterable[bpy.types.FCurve]:
    bag = _bag(action, owner)
    return bag.fcurves if bag else ()


@contextmanager
def undone_on_failure() -> Iterator[list[bpy.types.ID]]:
    """A list for datablocks under construction, which are removed if the work is dropped or fails."""
    made: list[bpy.types.ID] = []
    try:
        yield made
    except BaseException:
        bpy.data.batch_remove([block for block in made if exists(block)])
        raise


def new_action(name: str) -> bpy.types.Action:
    action = bpy.data.actions.new(name)
    if SLOTTED:
        slot = action.slots.new("OBJECT", "Stridepath")
        action.layers.new("Layer").strips.new(type="KEYFRAME").channelbag(slot, ensure=True)
    else:
        action.id_root = "OBJECT"
    return action


def _new_curve(bag: Any, channel: Channel) -> bpy.types.FCurve:
    curve = bag.fcurves.new(channel.path, index=channel.axis)
    curve.group = bag.groups.get(channel.group) or bag.groups.new(channel.group)
    return curve


def write(action: bpy.types.Action, channels: Iterable[Channel]) -> Work[None]:
    """Linear keys, which is what keeps a planted foot still between frames."""
    bag, written = _bag(action), 0
    for channel in channels:
        keys, count = _new_curve(bag, channel).keyframe_points, len(channel.frames)
        points = np.empty((count, 2), "f4")
        points[:, 0], points[:, 1] = channel.frames, channel.values
        keys.add(count)
        keys.foreach_set("co", points.ravel())
        keys.foreach_set("interpolation", np.full(count, LINEAR, "i4"))
        keys.handles_recalc()
        if (written := written + count + 100) > KEYS_PER_SLICE:
            written = 0
            yield Progress("Writing keys", 0)


def write_around(
    action: bpy.types.Action, channels: list[Channel], first: int, last: int, owner: bpy.types.Object
) -> Work[None]:
    """Replaces keys outside frames `first` to `last`, and leaves every key inside exactly as it is."""
    bag = _bag(action, owner)
    start, end = min(channel.frames[0] for channel in channels), max(channel.frames[-1] for channel in channels)
    for channel in channels:
        curve = bag.fcurves.find(channel.path, index=channel.axis) or _new_curve(bag, channel)
        old = {name: _get(curve, name, width) for name, width in _KEY_FIELDS.items()}
        times = old["co"][:, 0]
        if len(times) == 1 and np.abs(channel.values - old["co"][0, 1]).max() < 1e-4:
            continue
        if len(channel.frames) == 1 and len(times):  # a constant needs a key on each side that has new frames
            channel = channel._replace(frames=np.array([first - 1, last + 1]), values=channel.values[[0, 0]])
        inside = (times >= first) & (times <= last)
        outside = ((channel.frames < first) | (channel.frames > last)) & (channel.frames >= start) & (
            channel.frames <= end
        ) | (len(times) == 0)
        # Where the range ends between two old keys, one just beyond it holds the old curve up to there.
        beyond = [
            frame + side / 2
            for frame, side in ((first, -1), (last, 1))
            if frame not in times and start <= frame + side <= end
        ]
        edges = [(frame, curve.evaluate(frame)) for frame in beyond if len(times)]
        added = np.concatenate([np.c_[channel.frames, channel.values][outside], np.reshape(edges, (-1, 2))])
        order = np.argsort(np.r_[times[inside], added[:, 0]])
        curve.keyframe_points.clear()
        curve.keyframe_points.add(len(order))
        for name, width in _KEY_FIELDS.items():
            fresh = (
                added
                if width
                else np.full(len(added), LINEAR)
                if name == "interpolation"
                else _get(curve, name, 0)[: len(added)]
            )
            curve.keyframe_points.foreach_set(
                name, np.concatenate([old[name][inside], fresh])[order].astype(old[name].dtype).ravel()
            )
        curve.keyframe_points.handles_recalc()
        yield Progress("Writing keys", 0)


def _get(curve: bpy.types.FCurve, name: str, width: int) -> Array:
    count = len(curve.keyframe_points)
    values = np.empty(count * max(width, 1), "f4" if width else "i4")
    curve.keyframe_points.foreach_get(name, values)
    return values.reshape(count, width) if width else values


def sample(curve: bpy.types.FCurve, frames: Array) -> Array:
    times, values = _get(curve, "co", 2).T
    if len(times) and not curve.modifiers:
        nearest = np.minimum(np.searchsorted(times, frames - 1e-3), len(times) - 1)
        if len(times) == 1 or np.abs(times[nearest] - frames).max() < 1e-3:
            return values[nearest]
        if curve.extrapolation == "CONSTANT" and (_get(curve, "interpolation", 0) == LINEAR).all():
            return np.interp(frames, times, values)
    return np.array([curve.evaluate(frame) for frame in frames.tolist()])


def fingerprint(action: bpy.types.Action, owner: bpy.types.Object) -> int:
    """Changes whenever the action's motion does."""
    total = 0
    for curve in curves(action, owner):
        total = zlib.crc32(f"{curve.data_path}{curve.array_index}{curve.mute}{len(curve.modifiers)}".encode(), total)
        kinds = _get(curve, "interpolation", 0)
        for name in ("co", "handle_left", "handle_right")[: 3 if (kinds > LINEAR).any() else 1]:
            total = zlib.crc32(_get(curve, name, 2).data, total)
        total = zlib.crc32(kinds.data, total)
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
    data.action = action
    if SLOTTED and action and (bag := _bag(action, obj)):
        data.action_slot = bag.slot


def push_to_nla(obj: bpy.types.Object, action: bpy.types.Action) -> None:
    data = obj.animation_data or obj.animation_data_create()
    track = data.nla_tracks.new()
    track.name = action.name
    strip = track.strips.new(action.name, int(action.frame_range[0]), action)
    if SLOTTED:
        strip.action_slot = _bag(action, obj).slot
    if data.action == action:
        data.action = None
