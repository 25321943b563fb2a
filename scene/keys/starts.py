"""Where a take with no curve starts: where, and facing how, the character's earlier animation leaves it."""

from typing import NamedTuple

import bpy
import numpy as np

from ...core.arrays import Array
from ...core.body import stance
from ...core.motion import matrices
from .. import object_state
from ..library import playback
from ..rig.rig import Rig
from ..sets.places import LIFT
from ..units import into_metres
from . import actions, handover, layers, takes
from .layers import AnimationLayer


class Start(NamedTuple):
    point: Array  # (3,) metres: on the floor, under the hips
    heading: float  # radians from +X


def find_start(armature: bpy.types.Object, rig: Rig, frame: int) -> Start:
    """Where a take on this frame starts. What it stands in for is left out, so that a retake starts alike."""
    playing = layers.playing(armature)
    earlier = [layer for layer in playing if handover.plays_before(armature, layer, frame)]
    if not any(object_state.is_pose(path) for path, _ in layers.list_channels(earlier)):
        return Start(rig.place.origin, rig.heading)
    left_out = [layer for layer in playing if layer not in earlier and not layer.is_home]
    joints = _read_joints(armature, rig, frame, left_out)
    floor = _find_floor(armature, rig, frame, joints, earlier[-1].action)
    (heading,) = stance.measure_headings(joints[None], rig.body.roles)
    return Start(np.r_[rig.body.hips(joints)[:2], floor], float(heading))


def _read_joints(armature: bpy.types.Object, rig: Rig, frame: int, left_out: list[AnimationLayer]) -> Array:
    """(joints, 3) in the world. A strip that ends on the frame before, to make way for a take, is held."""
    with object_state.use_stand_in(armature) as (copy, scene):
        for layer in left_out:
            layers.withdraw(copy, layer.action)
        posed = [key for key in layers.list_channels(left_out) if object_state.is_pose(key[0])]
        resting = {key: actions.rest_value(key) for key in posed}
        object_state.write_values(copy, {**resting, **rig.bones.moment.values})
        for track in copy.animation_data.nla_tracks:
            for strip in track.strips:
                if strip.extrapolation == "NOTHING" and frame - 1 <= strip.frame_end < frame:
                    strip.extrapolation = "HOLD_FORWARD"
        shown = object_state.evaluate_at(copy, scene, frame)
        heads = playback.read_pose_matrices(shown, rig.bones.read_from)[:, :3, 3]
        return matrices.apply(into_metres(shown.matrix_world), heads)


def _find_floor(armature: bpy.types.Object, rig: Rig, frame: int, joints: Array, action: bpy.types.Action) -> float:
    """The floor's height: the origin's or a take's, if the lowest foot is near it. A foot may be in the air."""
    ankles, known = [leg.ankle for leg in rig.body.legs], [float(rig.place.origin[2])]
    underfoot = known[0] + float((joints - rig.bones.skeleton.rest)[ankles, 2].min())
    if take := takes.read_take(armature, action):
        known.append(float(take.track[np.clip(frame - take.frame_start, 0, len(take.track) - 1), 2]))
    nearest = min(known, key=lambda height: abs(height - underfoot))
    return nearest if abs(nearest - underfoot) < LIFT * rig.body.scale else underfoot
