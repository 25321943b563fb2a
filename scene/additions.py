"""Curves that the artist has added to a take, such as a jaw's, which the take that replaces it carries on."""

import json

import bpy

from . import actions, moments
from .actions import Key
from .layers import RECORD


def added_to(take: bpy.types.Action, armature: bpy.types.Object, taken: set[Key]) -> set[Key]:
    """The channels that it animates beside its own, leaving out those that are `taken`."""
    posed = tuple(actions.bone_path(bone, "") for bone in json.loads(take.get(RECORD, {}).get("bones", "[]")))
    found = set()
    for curve in actions.curves(take, armature):
        path, key = curve.data_path, (curve.data_path, curve.array_index)
        is_own = path in moments.TRANSFORM or (moments.is_pose(path) and path.startswith(posed))
        if not is_own and key not in taken and not actions.is_constant(curve):
            found.add(key)
    return found


def copy_of(take: bpy.types.Action, armature: bpy.types.Object, added: set[Key]) -> bpy.types.Action:
    """An action with only these curves of the take."""
    action = actions.copy_for(take, armature)
    curves = actions.curves(action)
    for curve in list(curves):
        if (curve.data_path, curve.array_index) not in added:
            curves.remove(curve)  # type: ignore[attr-defined]
    for name in list(action.keys()):
        del action[name]
    return action
