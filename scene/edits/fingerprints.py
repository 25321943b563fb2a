"""Tells whether the artist has touched an action."""

import bpy

from ..keys import actions, layers
from ..props import carry_strips


def content(action: bpy.types.Action, owner: bpy.types.Object) -> int:
    """A checksum of an action's keys, markers, name and settings, and of those of the things that it carries."""
    carries = [_own_content(carry, thing) for thing, carry in carry_strips.find_carries(action).items()]
    return hash((_own_content(action, owner), *carries))


def _own_content(action: bpy.types.Action, owner: bpy.types.Object) -> int:
    curves = [
        (curve.extrapolation, curve.lock, hash(actions.read_key_field(curve, "type").tobytes()))
        for curve in actions.curves(action, owner)
    ]
    markers = [(marker.name, marker.frame) for marker in action.pose_markers]
    settings = action.name, action.use_frame_range, action.use_cyclic, bool(action.asset_data), sorted(action.keys())
    slots = len(action.slots) if actions.SLOTTED else 1
    return hash(repr((actions.fingerprint(action, owner), curves, markers, settings, slots)))


def stamp(action: bpy.types.Action, owner: bpy.types.Object) -> int:
    """A checksum of this very action: its content, its shield, and the strips that play it on `owner`."""
    strips = tuple(
        (strip.frame_start, strip.frame_end, strip.blend_type, strip.blend_in, strip.blend_out)
        for strip in layers.strips_of(owner, action)
    )
    return hash((action.session_uid, content(action, owner), action.use_fake_user, strips))
