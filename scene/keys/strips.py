"""Whether the NLA plays an action just as it is keyed, which keeping its frames relies on."""

import bpy

from ...core.errors import StridepathError
from . import layers

SAME_FRAME = 1e-3


def check_plays_as_keyed(armature: bpy.types.Object, action: bpy.types.Action, first: int, last: int) -> None:
    """Raises if a strip has frames `first` to `last` of the action play at other times, or in part."""
    playing = layers.playing(armature)
    if not playing or (playing[-1].is_active and playing[-1].action == action):
        return
    strips = layers.strips_of(armature, action)
    there = [strip for strip in strips if strip.frame_start < last and strip.frame_end > first]
    is_lowest = playing[0].action == action
    for strip in there or strips:
        if change := _describe_retiming(strip, first, last) or _describe_blending(strip, is_lowest):
            raise StridepathError(
                f"The NLA strip {strip.name!r} of {armature.name!r} is {change}, so its frames cannot be kept as "
                "they play. Put the strip back as it was, or bake it to an action"
            )


def measure_delay(armature: bpy.types.Object, action: bpy.types.Action) -> int:
    """By how many frames the uppermost strip that plays the action has been moved, unless it is the active one."""
    strips = layers.strips_of(armature, action)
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
