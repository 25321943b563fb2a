"""Puts new keys around those that are kept, and moves keys in time."""

from collections.abc import Sequence
from typing import NamedTuple

import bpy
import numpy as np

from ...core.arrays import Array, smoothstep
from ...core.pose.performance import EASE_SECONDS
from ...core.work import Progress, Work
from .. import object_state
from ..keys import actions
from ..keys.actions import FREE, KEY_FIELDS, KEY_POINTS, LINEAR, Channel, Key, read_key_field
from ..keys.thinning import STILL
from ..scratch import scene_fps

AUTO_CLAMPED = 4  # a handle's type, as foreach_set takes it
FRESH = {"handle_left_type": AUTO_CLAMPED, "handle_right_type": AUTO_CLAMPED}  # what a new key holds, where not zero


class Range(NamedTuple):
    """Frames of an action, and how many frames later the new take has them."""

    first: int
    last: int
    shift: int = 0


class KeptKeys(NamedTuple):
    """An action whose keys through these ranges stay as they are."""

    action: bpy.types.Action
    ranges: tuple[Range, ...]

    def holds(self, frames: Array) -> Array:
        """Which of the new take's frames are kept ones."""
        return np.any([(frames >= first + shift) & (frames <= last + shift) for first, last, shift in self.ranges], 0)

    @property
    def seams(self) -> Array:
        """The new take's frames at the ends of the ranges, and those beside them."""
        return np.array([shift + np.array([first - 1, first, last, last + 1]) for first, last, shift in self.ranges])


def write_around(
    action: bpy.types.Action,
    channels: list[Channel],
    kept: KeptKeys,
    armature: bpy.types.Object,
    beside: Sequence[Channel] = (),
) -> Work[None]:
    """In a copy of the kept action, replaces the keys outside the ranges, and leaves those inside as they are.

    `beside` is what has played on the kept frames without being in the action. It is kept as if it had been.
    """
    yield from actions.write(action, beside)
    old = actions.index_curves(action)
    start, end = min(channel.frames[0] for channel in channels), max(channel.frames[-1] for channel in channels)
    frames = np.arange(start, end + 1)
    channels = _match_winding(_rest_through_kept(kept, channels, frames, set(old), armature), old, kept)
    unmet = {channel.key for channel in beside}
    channels = [_ease_into_kept(old[each.key], each, kept, frames) if each.key in unmet else each for each in channels]
    if is_moved := any(shift for *_, shift in kept.ranges):
        ends = np.array([(first, last) for first, last, _ in kept.ranges]).ravel()
        for key in old.keys() - {channel.key for channel in channels}:
            move_keys(old[key], ends, kept.seams[:, 1:3].ravel())
    yield from actions.write(action, [channel for channel in channels if channel.key not in old])
    for channel in channels:
        if channel.key not in old:
            continue
        points = read_key_field(old[channel.key], "co")
        if len(points) != 1 or np.abs(channel.values - points[0, 1]).max() >= 1e-4:
            _splice(old[channel.key], channel.add_keys_on(np.intersect1d(kept.seams, frames)), kept, start, end)
            yield Progress("Writing keys", 0)
        elif not start <= points[0, 0] <= end and is_moved:  # or else the action would still begin there
            move_keys(old[channel.key], points[:, 0], np.array([start]))


def _splice(curve: bpy.types.FCurve, channel: Channel, kept: KeptKeys, start: int, end: int) -> None:
    """Replaces one curve's keys outside the kept ranges, for a take on frames `start` to `end`."""
    cuts = [
        (
            _cut(curve, first, first - 0.5 * (first + shift > start)),
            _cut(curve, last, last + 0.5 * (last + shift < end)),
        )
        for first, last, shift in kept.ranges
    ]
    old = actions.read_keys(curve)
    times, outside = old["co"][:, 0], ~kept.holds(channel.frames)
    new = {name: np.full(len(outside), FRESH.get(name, 0), old[name].dtype) for name in KEY_FIELDS}
    fields = actions.make_key_fields(channel)
    new |= dict.fromkeys(KEY_POINTS, fields["co"]) | fields
    pieces = [{name: values[outside] for name, values in new.items()}]
    for (low, high), (*_, shift) in zip(cuts, kept.ranges, strict=True):
        piece = {name: values[(times >= low) & (times <= high)] for name, values in old.items()}
        piece["interpolation"][-1] = LINEAR
        for name in KEY_POINTS:
            piece[name][:, 0] += shift
        pieces.append(piece)
    order = np.argsort(np.concatenate([piece["co"][:, 0] for piece in pieces]))
    actions.set_keys(curve, {name: np.concatenate([piece[name] for piece in pieces])[order] for name in KEY_FIELDS})


def _cut(curve: bpy.types.FCurve, frame: int, otherwise: float) -> float:
    """The frame if it has a key. If not, `otherwise`, where one is added that leaves the curve's shape alone."""
    _free_automatic_handles(curve)
    if frame in read_key_field(curve, "co")[:, 0]:
        return frame
    curve.keyframe_points.insert(otherwise, curve.evaluate(otherwise))
    _free_automatic_handles(curve)
    return otherwise


def _free_automatic_handles(curve: bpy.types.FCurve) -> None:
    """Frees a curve's automatic handles, which new neighbours would bend."""
    if (read_key_field(curve, "interpolation") > LINEAR).any():
        names = ("handle_left_type", "handle_right_type")
        aligned = np.all([read_key_field(curve, name) == actions.ALIGNED for name in names], axis=0)
        for name in names:
            curve.keyframe_points.foreach_set(name, np.where(aligned, actions.ALIGNED, FREE).astype(np.int32))


def move_keys(curve: bpy.types.FCurve, old: Array, new: Array) -> None:
    """Moves keys from the frames `old` to `new`. Those on whole frames stay on whole ones, unless two would meet."""
    fields = actions.read_keys(curve)
    times = fields["co"][:, 0].astype(np.float64)
    shifts = np.interp(times, old, new - old)
    if (np.diff(times + np.round(shifts)) > 0).all():
        shifts = np.round(shifts)
    for name in KEY_POINTS:
        fields[name][:, 0] += shifts
    order = np.argsort(fields["co"][:, 0])
    actions.set_keys(curve, {name: values[order] for name, values in fields.items()})


def copy_curve(curve: bpy.types.FCurve, action: bpy.types.Action) -> bpy.types.FCurve:
    """Copies a curve with its keys and modifiers, in place of any that the action has for that channel."""
    curves = actions.curves(action)
    if there := curves.find(curve.data_path, index=curve.array_index):  # type: ignore[attr-defined]
        curves.remove(there)  # type: ignore[attr-defined]
    copy = actions.new_curve(action, (curve.data_path, curve.array_index), curve.group.name if curve.group else None)
    copy.extrapolation, copy.auto_smoothing = curve.extrapolation, curve.auto_smoothing
    actions.set_keys(copy, actions.read_keys(curve))
    for modifier in curve.modifiers:
        added = copy.modifiers.new(modifier.type)
        for setting in modifier.bl_rna.properties:
            if not setting.is_readonly:
                setattr(added, setting.identifier, getattr(modifier, setting.identifier))
    return copy


def _rest_through_kept(
    kept: KeptKeys, channels: list[Channel], frames: Array, old: set[Key], armature: bpy.types.Object
) -> list[Channel]:
    """The channel, at rest through the kept frames, as they were read where the kept action has no curve."""
    absent = [channel.key for channel in channels if channel.key not in old]
    on_object = [key for key in absent if key[0] in object_state.TRANSFORM]
    resting = {key: actions.rest_value(key) for key in absent if object_state.is_pose(key[0])}
    resting |= object_state.read_values(armature, on_object)
    found = object_state.read_state_before_take(armature, kept.ranges[0].first).values if on_object else {}
    resting |= {key: found[key] for key in on_object if key in found}
    matched = []
    for channel in channels:
        if channel.key in resting and np.abs(channel.values - resting[channel.key]).max() > STILL:
            values = np.where(kept.holds(frames), resting[channel.key], channel.at(frames))
            channel = channel._replace(frames=frames, values=values, slopes=None)
        matched.append(channel)
    return matched


def _ease_into_kept(curve: bpy.types.FCurve, channel: Channel, kept: KeptKeys, frames: Array) -> Channel:
    """The channel, eased so that it meets the curve at each end of the kept frames."""
    values = channel.at(frames)
    ends = [(edge, shift) for first, last, shift in kept.ranges for edge in (first, last)]
    seams = np.array([edge + shift for edge, shift in ends])
    gaps = np.array([curve.evaluate(edge) for edge, _ in ends]) - channel.at(seams)
    away = np.abs(frames[:, None] - seams)
    weights = 1 - smoothstep(away.min(axis=1) / (EASE_SECONDS * scene_fps()))
    return channel._replace(frames=frames, values=values + gaps[away.argmin(axis=1)] * weights, slopes=None)


def _match_winding(channels: list[Channel], old: actions.CurveIndex, kept: KeptKeys) -> list[Channel]:
    """The same rotations, wound and signed beside the kept frames as the old keys are there."""
    groups: dict[str, list[Channel]] = {}
    for channel in channels:
        groups.setdefault(channel.path, []).append(channel)
    edges = [(kept.ranges[0].first, kept.ranges[0].shift, -1), *((last, shift, 1) for _, last, shift in kept.ranges)]
    matched = []
    for path, group in groups.items():
        is_rotation = path.rpartition(".")[2] in object_state.ROTATIONS
        if is_rotation and len(group) >= 3 and all(channel.key in old for channel in group):
            for edge, shift, side in edges:
                was = np.array([old[channel.key].evaluate(edge) for channel in group])
                now = np.array([channel.at(np.array([edge + shift]))[0] for channel in group])
                signs, turns = _find_nearest_spelling(path, now, was)
                group = [_respell(*each, edge + shift, side) for each in zip(group, signs, turns, strict=True)]
        matched += group
    return matched


def _find_nearest_spelling(path: str, now: Array, was: Array) -> tuple[Array, Array]:
    """Of the ways to write the rotation `now`, the one nearest to `was`, as factors and then terms."""
    options = [(np.ones(len(now)), np.zeros(len(now)))]
    if len(now) == 4:
        options.append((-np.ones(4), np.zeros(4)))
    else:
        options += [(np.where(np.arange(3) == middle, -1, 1), np.full(3, np.pi)) for middle in range(3)]
    if not path.endswith("quaternion"):
        options = [(sign, add + 2 * np.pi * np.round((was - now * sign - add) / (2 * np.pi))) for sign, add in options]
    return min(options, key=lambda option: np.abs(now * option[0] + option[1] - was).sum())


def _respell(channel: Channel, sign: float, add: float, edge: int, side: int) -> Channel:
    beyond = ((channel.frames - edge) * side > 0) | (len(channel.frames) == 1)
    slopes = None if channel.slopes is None else np.where(beyond, channel.slopes * sign, channel.slopes)
    return channel._replace(values=np.where(beyond, channel.values * sign + add, channel.values), slopes=slopes)
