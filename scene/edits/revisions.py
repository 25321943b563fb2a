"""What a route's take remembers for when it is made again: its curve, its obstacles, and whether it was changed."""

import zlib
from typing import TypeAlias

import bpy

from ...core.path.path import Path
from ..keys import actions
from ..sets.ground import list_objects

# Custom properties.
CURVE = "stridepath_curve"  # of a walker: the curve that was made of its route
AS_MADE = "stridepath_as_made"  # of that curve, or of an agent's action: a checksum from before any edit
OBSTACLES = "stridepath_obstacles"  # of an agent's action
REROUTED = "stridepath_rerouted"  # likewise: whether its route is one that was edited

Member: TypeAlias = bpy.types.Object | bpy.types.Collection


def curve_of(walker: bpy.types.Object) -> bpy.types.Object | None:
    curve = walker.get(CURVE)
    return curve if curve and curve.users_scene else None


def walker_of(curve: bpy.types.Object, scene: bpy.types.Scene) -> bpy.types.Object | None:
    return next((obj for obj in scene.objects if obj.get(CURVE) == curve), None)


def tie_curve(walker: bpy.types.Object, curve: bpy.types.Object, path: Path) -> None:
    """Notes that the curve, whose `path` this is, has the route that the walker now has."""
    walker[CURVE] = curve
    curve[AS_MADE] = _hash_path(path)


def untie_curve(walker: bpy.types.Object) -> None:
    walker.pop(CURVE, None)


def is_edited(curve: bpy.types.Object, path: Path) -> bool:
    return bool(curve.get(AS_MADE) != _hash_path(path))


def _hash_path(path: Path) -> str:
    return str(zlib.crc32(path.points.tobytes()))


def mark_as_made(action: bpy.types.Action, armature: bpy.types.Object) -> None:
    action[AS_MADE] = _hash_action(action, armature)


def is_as_made(action: bpy.types.Action, armature: bpy.types.Object) -> bool:
    """Whether the action is unchanged since it was marked. It is False for one that never was."""
    return bool(action.get(AS_MADE) == _hash_action(action, armature))


def _hash_action(action: bpy.types.Action, armature: bpy.types.Object) -> str:
    return f"{actions.fingerprint(action, armature)} {len(action.pose_markers)} {action.name}"


def store_obstacles(action: bpy.types.Action, members: list[Member], marks: list[bpy.types.Object]) -> None:
    """Stores an agent's obstacles with its take. `marks` are none, even if they are among the members."""
    action[OBSTACLES] = {
        "members": {str(n): member for n, member in enumerate(members)},
        "marks": {str(n): mark for n, mark in enumerate(marks)},
    }


def read_obstacles(action: bpy.types.Action) -> list[bpy.types.Object] | None:
    """An agent's obstacles as they are now, without any that were deleted. None if the take is no agent's."""
    if OBSTACLES not in action:
        return None
    members, marks = (list(filter(None, action[OBSTACLES][name].values())) for name in ("members", "marks"))
    return [obj for obj in list_objects(members, "obstacle") if obj.users_collection and obj not in marks]
