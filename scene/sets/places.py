"""Where something is seen on a frame, as a place to start from or to go to."""

from typing import NamedTuple

import bpy
import numpy as np

from ...core.arrays import Array, norm, to_xy
from ...core.motion import matrices
from ...core.work import Work
from .. import object_state
from ..crowd import walkers
from ..keys import layers, takes
from ..library import building
from ..rig.rig import Rig
from ..units import into_metres

# Metres, for a body of adult size.
SWAY = 0.2  # of the hips, from the spot that it stands on
LIFT = 0.3  # of the lower foot, from the floor that it is on


class ObjectPlace(NamedTuple):
    point: Array  # (3,) metres
    facing: float | None  # radians from +X


def find_place(obj: bpy.types.Object, frame: int) -> Work[ObjectPlace]:
    """Where an object stands on a frame: a mesh at its lowest, and a character under its animated hips."""
    world = object_state.read_world_matrix(obj, frame)
    facing = float(np.arctan2(-world[1, 1], -world[0, 1]))  # Blender's characters face their -Y
    if rig := (yield from building.load_rig_if_body(obj, frame)):
        return _find_place_under_hips(obj, rig, frame)
    return ObjectPlace(world[:3, 3].copy() if obj.type == "ARMATURE" else walkers.find_footing(obj, world), facing)


def _find_place_under_hips(armature: bpy.types.Object, rig: Rig, frame: int) -> ObjectPlace:
    """The place under the hips, less their sway about the origin or a route's start, which would creep each try."""
    body, names = rig.body, rig.bones.read_from
    legs = sorted(body.legs[:2], key=lambda leg: leg.name)  # left, then right
    with object_state.use_stand_in(armature) as (copy, scene):
        shown = object_state.evaluate_at(copy, scene, frame)
        world, bones = into_metres(shown.matrix_world), shown.pose.bones
        hips = matrices.apply(world, np.array([bones[names[leg.hip]].head for leg in legs]))
        ankles = matrices.apply(world, np.array([bones[names[leg.ankle]].head for leg in legs]))
        at_rest = matrices.apply(world, np.array([bones[names[leg.ankle]].bone.head_local for leg in legs]))
    lift = ankles[:, 2].min() - at_rest[:, 2].min()
    point = np.r_[hips[:, :2].mean(axis=0), world[2, 3] + lift * (abs(lift) > LIFT * body.scale)]
    action = layers.top_action(armature, walkers.ROUTE)
    if action and (take := takes.read_take(armature, action)) and take.frame_start == frame:
        point[:2] += (walkers.read_walk(armature).route.points[0] - take.track[0])[:2]
    origin = object_state.read_state_before_take(armature, frame).world[:3, 3]
    if norm(point - origin) < SWAY * body.scale:
        point = origin.copy()
    return ObjectPlace(point, float(np.angle(to_xy(hips[0] - hips[1]) * -1j)))
