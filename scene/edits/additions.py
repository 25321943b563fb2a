"""Curves that the artist has added to a take, such as a jaw's, which the take that replaces it carries on."""

import json
from collections.abc import Sequence

import bpy

from .. import object_state
from ..keys import actions
from ..keys.actions import Channel, Key
from ..keys.layers import RECORD, list_take_bones


def find_added_channels(take: bpy.types.Action, armature: bpy.types.Object, taken: set[Key]) -> set[Key]:
    """The channels that a take animates beside its own, leaving out those that are `taken`."""
    posed = list_take_bones(take)

    def is_own(path: str) -> bool:
        return path in object_state.TRANSFORM or (object_state.is_pose(path) and actions.parse_bone_name(path) in posed)

    curves = actions.index_curves(take, armature)
    return {key for key in curves.keys() - taken if not is_own(key[0]) and not actions.is_constant(curves[key])}


def find_still_paths(channels: Sequence[Channel]) -> set[str]:
    """The rotations of bones that are only posed, with one key, as relaxed fingers are."""
    rotations = [c for c in channels if object_state.is_pose(c.path) and c.path.endswith(object_state.ROTATIONS)]
    return {c.path for c in rotations} - {c.path for c in rotations if len(c.frames) > 1}


def find_animated_by_hand(take: bpy.types.Action, armature: bpy.types.Object, channels: Sequence[Channel]) -> set[Key]:
    """The channels of rotations that the artist has brought to life in it, and that new `channels` only pose again."""
    still = find_still_paths(channels).intersection(json.loads(take.get(RECORD, {}).get("still", "[]")))
    curves = actions.index_curves(take, armature)
    moving = {path for (path, _), curve in curves.items() if path in still and not actions.is_constant(curve)}
    return {key for key in curves if key[0] in moving}


def copy_channels(take: bpy.types.Action, armature: bpy.types.Object, added: set[Key]) -> bpy.types.Action:
    """An action with only these curves of the take."""
    action = actions.copy_for(take, armature)
    curves = actions.curves(action)
    for curve in list(curves):
        if (curve.data_path, curve.array_index) not in added:
            curves.remove(curve)  # type: ignore[attr-defined]
    for name in list(action.keys()):
        del action[name]
    return action
