"""Doors: which objects are such, and what their meshes, their limits and the set about them say."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

import bpy
import numpy as np
from mathutils import Quaternion

from ...core.arrays import Array, to_xy, wrap
from ...core.errors import StridepathError
from ...core.motion import matrices
from ...core.navigation.doors import Door, Hinging, hang_door, measure_leaf
from ...core.request.doors import DoorCue
from ...core.work import run
from .. import object_state
from ..props import carry_strips
from ..scratch import exists
from ..units import into_metres
from .scenery import is_solid, read_scenery, read_triangles

AROUND = 3.0  # metres beyond its swing, within which the set bears on a usual door
HANDLE = re.compile(r"handle", re.IGNORECASE)
NAMED_A_DOOR = re.compile(r"door(?!way|frame| frame)|gate(?!way)", re.IGNORECASE)
UPRIGHT = 0.99  # the cosine with the vertical, of an axis that a door turns about


def require_door(cue: DoorCue) -> bpy.types.Object:
    """A cue's door, checked to be an object that still exists."""
    door = cue.door
    if not isinstance(door, bpy.types.Object):
        has = "no door" if door is None else f"{door!r}, which is no object,"
        raise StridepathError(f"The {cue} has {has} to {cue.verb}. Pick a door for it")
    if not exists(door) or not door.users_scene:
        raise StridepathError(f"The door of the {cue} has been deleted. Pick another")
    return door


def list_door_objects(cues: Iterable[object]) -> list[bpy.types.Object]:
    """The doors of these cues, with their children."""
    doors = [require_door(cue) for cue in cues if isinstance(cue, DoorCue)]
    return [part for door in doors for part in (door, *door.children_recursive)]


def aim_at_door(
    cue: DoorCue, frame: int, frame_start: int, opener: bpy.types.Object | None, kept: bpy.types.Action | None
) -> DoorCue:
    """The cue with its door as it is on this frame, for a take from `frame_start` that goes on from any `kept` one."""
    return replace(cue, leaf=measure_door(require_door(cue), frame, frame_start, opener, kept))


def measure_door(
    obj: bpy.types.Object, frame: int, frame_start: int, opener: bpy.types.Object | None, kept: bpy.types.Action | None
) -> Door:
    """The door that an object is on this frame. It raises if that is no leaf, or if no take can key it."""
    if not carry_strips.can_be_carried(obj, may_be_keyed=True):
        raise StridepathError(
            f"{obj.name!r} cannot be keyed as a door, which is swung by its delta rotation on an NLA track. Clear its "
            "delta transform, its drivers, any moving parent and any constraint but Limit Rotation"
        )
    standing = carry_strips.find_at_rest(obj, opener, frame_start, kept, frame)
    children = [child for child in obj.children_recursive if not (child.hide_render or child.find_armature())]
    faces = read_triangles([obj, *children], frame, standing)
    if not len(faces):
        raise StridepathError(f"{obj.name!r} is no door, since it has no faces. Pick a mesh")
    handle = next((child for child in obj.children_recursive if HANDLE.search(child.name)), None)
    place = None if handle is None else _locate_handle(handle, standing[handle])
    parts = frozenset(part.name for part in (obj, *obj.children_recursive))
    door = measure_leaf(obj.name, parts, faces, standing[obj][:3, 3], place)
    reach = door.width + AROUND * door.size
    near = [other for other in _find_fixtures(door.hinge - reach, door.hinge + reach) if other.name not in parts]
    surroundings = run(read_scenery(near, None)).crop(door.hinge - reach, door.hinge + reach)
    return hang_door(door, surroundings, _read_hinging(obj, standing[obj], frame))


def find_doors(objects: Iterable[bpy.types.Object], frame: int, opener: bpy.types.Object | None) -> Iterator[Door]:
    """The leaves among these objects that a way may open, as a take from this frame finds them.

    Only what is marked as a door counts, or a panel of a wall would. One that the artist has animated is left to that.
    """
    for obj in objects:
        has_handle = any(HANDLE.search(child.name) for child in obj.children)
        is_marked = has_handle or NAMED_A_DOOR.search(obj.name) or _list_limits(obj)
        if is_marked and not carry_strips.has_own_motion(obj):
            with suppress(StridepathError):  # it is no leaf, or cannot be keyed
                yield measure_door(obj, frame, frame, opener, None)


def _locate_handle(handle: bpy.types.Object, world: Array) -> Array:
    """The middle of a mesh, or any other object's origin."""
    return matrices.apply(world, np.mean(handle.bound_box, axis=0)) if handle.type == "MESH" else world[:3, 3]


def _find_fixtures(low: Array, high: Array) -> Iterator[bpy.types.Object]:
    """The solid things in this box that nothing moves."""
    for obj in bpy.context.view_layer.objects:
        if obj.type == "MESH":
            corners = matrices.apply(into_metres(obj.matrix_world), np.array(obj.bound_box))
            is_near = (corners.min(axis=0) < high).all() and (corners.max(axis=0) > low).all()
        else:
            is_near = obj.instance_type == "COLLECTION"  # whose size is not known until it is read
        if is_near and is_solid(obj) and not object_state.may_move(obj):
            yield obj


def _list_limits(obj: bpy.types.Object) -> list[bpy.types.LimitRotationConstraint]:
    return [each for each in obj.constraints if each.type == "LIMIT_ROTATION" and each.enabled and each.influence > 0]


def _read_hinging(obj: bpy.types.Object, world: Array, frame: int) -> Hinging:
    """What an object's own rotation and its limits say, when it stands at this matrix."""
    with object_state.use_stand_in(obj) as (copy, scene):
        carry_strips.silence(copy)
        shown = object_state.evaluate_at(copy, scene, frame)
        resting = into_metres(shown.matrix_world)
    parent = np.eye(4)
    if obj.parent:
        parent = object_state.read_world_matrix(obj.parent, frame) @ np.array(obj.matrix_parent_inverse)
    at_rest = float(np.angle(to_xy((resting[:3, :3] @ np.linalg.pinv(world[:3, :3]))[:, 0])))
    hinging = Hinging(at_rest, -_measure_turn(world, parent)[2])
    for limit in _list_limits(obj):
        axis, way, turn = _measure_turn(world, np.eye(4) if limit.owner_space == "WORLD" else parent)
        if way and getattr(limit, f"use_limit_{axis}"):
            ends = way * np.array([getattr(limit, f"min_{axis}"), getattr(limit, f"max_{axis}")])
            low, high = np.sort(ends - ends.mean() + wrap(ends.mean() - turn)).tolist()
            hinging = hinging._replace(limits=(low, high))
    return hinging


def _measure_turn(world: Array, space: Array) -> tuple[str, int, float]:
    """The upright axis of a space, whether that points up (1) or down, and an object's yaw about it in that space.

    The yaw is counter-clockwise from above. If no axis is upright, the way is 0.
    """
    _, rotation, _ = matrices.decompose(np.linalg.pinv(space) @ world)
    rises = space[2, :3] / np.linalg.norm(space[:3, :3], axis=0)
    n = int(np.abs(rises).argmax())
    way = int(np.sign(rises[n] * np.linalg.det(space[:3, :3]))) * bool(abs(rises[n]) > UPRIGHT)
    return "xyz"[n], way, way * float(Quaternion(rotation.tolist()).to_euler()[n])
