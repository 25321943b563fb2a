"""What plays on an object: its NLA strips, and over them its active action."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import bpy

from ...core.errors import StridepathError
from . import actions
from .actions import Key

SAME_FRAME = 1e-3
RECORD = "stridepath"  # the custom property in which a take's action says how it was made
HOME = "stridepath_home"  # marks an action that holds what a take's channels were before it


class AnimationLayer(NamedTuple):
    action: bpy.types.Action
    curves: dict[Key, bpy.types.FCurve]  # those that are not muted
    first: float  # scene frames
    last: float
    is_active: bool

    @property
    def is_take(self) -> bool:
        return RECORD in self.action

    @property
    def is_home(self) -> bool:
        return HOME in self.action


def playing(obj: bpy.types.Object) -> list[AnimationLayer]:
    """The object's strips and then its active action, from the bottom up."""
    data = obj.animation_data
    if data is None:
        return []
    found = []
    for strip in _strips(data):
        curves = actions.index_unmuted(actions.curves_of_user(strip))
        held = strip.action[RECORD]["frame_start"] - strip.action_frame_start if RECORD in strip.action else 0
        first = strip.frame_start + max(held, 0) * strip.scale  # a take's first pose may be held before it
        found.append(AnimationLayer(strip.action, curves, first, strip.frame_end, False))
    if data.action and (curves := actions.index_unmuted(actions.curves_of_user(data))):
        found.append(AnimationLayer(data.action, curves, *actions.frame_range(data.action, obj), True))
    return found


def list_takes_before(obj: bpy.types.Object, frame: int) -> list[AnimationLayer]:
    """The takes that lead up to one which starts on this frame, from the bottom up.

    A take that a newer one has run into counts only if it is seen again after that, and ends before the frame.
    """
    takes = [layer for layer in playing(obj) if layer.is_take]
    return [
        take
        for n, take in enumerate(takes)
        if max(take.first, take.action[RECORD]["frame_start"] if take.is_active else take.first) < frame
        and all(up.last < take.last < frame for up in takes[n + 1 :] if up.first < take.first < up.last)
    ]


def is_overrun(obj: bpy.types.Object, action: bpy.types.Action) -> bool:
    """Whether a newer take plays over the frames on which this one begins, and so it has yet to be made again."""
    takes = [layer for layer in playing(obj) if layer.is_take]
    own = [(n, take.first) for n, take in enumerate(takes) if take.action == action]
    return any(up.first < first < up.last for n, first in own[-1:] for up in takes[n + 1 :])


def list_channels(layers: Iterable[AnimationLayer]) -> set[Key]:
    return {key for layer in layers for key in layer.curves}


def playing_actions(obj: bpy.types.Object) -> list[bpy.types.Action]:
    """The actions that play, from the top down. It reads no curves, since panels ask on every redraw."""
    data = obj.animation_data
    if data is None:
        return []
    found = [strip.action for strip in _strips(data) if not strip.mute]
    if data.action:
        found.append(data.action)
    return [action for action in reversed(found) if HOME not in action]


def list_take_bones(action: bpy.types.Action) -> list[str]:
    """The bones that an action was made to move, if it is a take."""
    return list(json.loads(action.get(RECORD, {}).get("bones", "[]")))


def strips_of(obj: bpy.types.Object, action: bpy.types.Action) -> list[bpy.types.NlaStrip]:
    """The strips that play the action, from the bottom up."""
    data = obj.animation_data
    return [strip for strip in _strips(data) if strip.action == action and not strip.mute] if data else []


def top_action(obj: bpy.types.Object, marked: str = RECORD) -> bpy.types.Action | None:
    """The uppermost playing action with this custom property. An active action without it hides those below."""
    data = obj.animation_data
    if data and data.action:
        return data.action if marked in data.action else None
    return next((action for action in playing_actions(obj) if marked in action), None)


def _strips(data: bpy.types.AnimData) -> Iterator[bpy.types.NlaStrip]:
    """The strips of the tracks that play. A muted strip counts, since Blender resets the channels that it keys."""
    if not data.use_nla:
        return
    soloed = [track for track in data.nla_tracks if track.is_solo]
    for track in soloed or [track for track in data.nla_tracks if not track.mute]:
        yield from actions.action_strips(track.strips)


def add_strip(
    obj: bpy.types.Object, action: bpy.types.Action, first: float, last: float, track: bpy.types.NlaTrack | None = None
) -> bpy.types.NlaStrip:
    """Adds a strip that plays an action's frames `first` to `last` in place, by default on a new top track."""
    slot = actions.slot_for(action, obj)
    track = track or (obj.animation_data or obj.animation_data_create()).nla_tracks.new()
    track.name = action.name
    strip = track.strips.new(action.name, int(first), action)
    if slot:
        strip.action_slot = slot
    strip.use_sync_length = (first, last) == actions.frame_range(action, obj)
    strip.action_frame_start = min(first, strip.action_frame_start)  # Blender keeps the start before the end
    strip.action_frame_end = max(last, first + 1)
    strip.action_frame_start = first
    strip.frame_start_ui = first
    return strip


def withdraw(obj: bpy.types.Object, action: bpy.types.Action) -> None:
    """Stops the action from playing on the object. A track that it had to itself goes too."""
    data = obj.animation_data
    if data is None:
        return
    if data.action == action:
        data.action = None
    for track in list(data.nla_tracks):
        own = [strip for strip in track.strips if strip.action == action]
        if own and len(own) == len(track.strips):
            _remove_track(data, track)
        else:
            for strip in own:
                track.strips.remove(strip)


def bring_forward(obj: bpy.types.Object, take: bpy.types.Action) -> None:
    """Makes a take the one that is seen. If it is in the NLA, other takes of the same shot stand aside for it."""
    data = obj.animation_data or obj.animation_data_create()
    tracks = list(data.nla_tracks)
    own = [n for n, track in enumerate(tracks) if any(strip.action == take for strip in track.strips)]
    if not own:
        actions.assign(obj, take)
        return

    def is_rival(action: bpy.types.Action | None) -> bool:
        if action is None or RECORD not in action or RECORD not in take:
            return False
        return bool(action[RECORD]["frame_start"] == take[RECORD]["frame_start"])

    tracks[own[-1]].mute = False
    for track in tracks[own[-1] + 1 :]:
        if track.strips and all(is_rival(strip.action) for strip in track.strips):
            track.mute = True
    if is_rival(data.action):
        actions.assign(obj, None)


def clear(obj: bpy.types.Object) -> None:
    """Leaves a copy with its drivers, but with no action and no strips."""
    data = obj.animation_data
    if data is None:
        return
    data.use_tweak_mode = False
    data.action = None
    for track in list(data.nla_tracks):
        _remove_track(data, track)
    data.use_nla = True
    data.action_influence = 1
    data.action_blend_type = "REPLACE"
    data.action_extrapolation = "HOLD"


def _remove_track(data: bpy.types.AnimData, track: bpy.types.NlaTrack) -> None:
    if track.is_solo:  # or the others would stay silenced
        track.is_solo = False
    data.nla_tracks.remove(track)


def check_plays_as_keyed(armature: bpy.types.Object, action: bpy.types.Action, first: int, last: int) -> None:
    """Raises if a strip has frames `first` to `last` of the action play at other times, or in part."""
    layers = playing(armature)
    if not layers or (layers[-1].is_active and layers[-1].action == action):
        return
    strips = strips_of(armature, action)
    there = [strip for strip in strips if strip.frame_start < last and strip.frame_end > first]
    is_lowest = layers[0].action == action
    for strip in there or strips:
        if change := _describe_retiming(strip, first, last) or _describe_blending(strip, is_lowest):
            raise StridepathError(
                f"The NLA strip {strip.name!r} of {armature.name!r} is {change}, so its frames cannot be kept as "
                "they play. Put the strip back as it was, or bake it to an action"
            )


def measure_delay(armature: bpy.types.Object, action: bpy.types.Action) -> int:
    """By how many frames the uppermost strip that plays the action has been moved, unless it is the active one."""
    strips = strips_of(armature, action)
    if not strips or (armature.animation_data.action == action and not armature.animation_data.use_tweak_mode):
        return 0
    return round(strips[-1].frame_start - strips[-1].action_frame_start)


def _describe_retiming(strip: bpy.types.NlaStrip, first: int, last: int) -> str | None:
    if abs(strip.scale - 1) * (last - first) > SAME_FRAME:
        return "scaled"
    if strip.use_reverse:
        return "reversed"
    if strip.use_animated_time:
        return "retimed by keys"
    if abs(strip.frame_start - strip.action_frame_start) > SAME_FRAME:
        return "moved"
    if strip.repeat > 1:
        return "repeated"
    if round(strip.frame_start) > first or round(strip.frame_end) < last:
        return "trimmed"
    return None


def _describe_blending(strip: bpy.types.NlaStrip, is_lowest: bool) -> str | None:
    influence = strip.fcurves.find("influence") if strip.use_animated_influence else None
    is_faint = influence is not None and any(point.co.y < 1 for point in influence.keyframe_points)
    if strip.blend_in or strip.blend_out or is_faint:
        return "faded"
    return None if is_lowest or strip.blend_type == "REPLACE" else "blended with those below it"
