"""Tries keys on a copy of the character, since only Blender knows what its constraints and drivers make of them."""

import bpy
import numpy as np

from ...core.arrays import Array, Y, norm
from ...core.body.anatomy import name_role
from ...core.errors import StridepathError
from ...core.motion import quat
from ...core.motion.skeleton import Motion
from .. import object_state
from ..library import cache, playback
from ..rig import keys
from ..rig.bones import is_plain
from ..rig.rig import Rig
from ..units import apply_matrix, into_metres
from . import carriage

TOLERANCE = 0.03  # of a leg's length, on a rig with constraints: its IK does not bend a limb exactly as its FK does
PLAIN_TOLERANCE = 0.005  # likewise, on a rig with none
ENDS = ("foot.L", "foot.R", "hand.L", "hand.R")
FEW_FRAMES = 3
MANY_FRAMES = 12


def check_obeys(armature: bpy.types.Object, rig: Rig) -> None:
    """Raises unless keying a crouch some way off puts the feet and hands where they should be."""
    playback.check_posable(armature)
    if is_plain(armature) or cache.memory.get(("obeys", rig.shape)):
        return
    body = rig.body
    rotations = quat.identity(1, len(body.skeleton))
    for leg in body.legs:
        rotations[0, [leg.hip, leg.knee]] = quat.about(Y, np.array([-0.5, 0.4]) * body.limb(leg).bends[0])
    wanted = body.pose(
        quat.rotate_about_z(rotations, 0.7), rig.place.origin + np.array([[1, 1, 0.8]]) * body.hip_height
    )
    with playback.use_resting_copy(armature, rig.bones.moment) as (copy, scene):
        object_state.place_copy(copy, rig.place.matrix)
        keys.apply_first_pose(copy, keys.solve_poses(armature, rig, keys.place_root(rig, wanted, "hips")))
        shown = shown_ends(copy, scene, rig, np.array([scene.frame_start]), in_place=True)
    errors = norm(shown - wanted.positions[:, _ends(rig)])[0]
    if errors.max() > TOLERANCE * body.leg_length:
        raise _explain_overruling(armature, errors)
    cache.memory.put(("obeys", rig.shape), True)


def _ends(rig: Rig) -> list[int]:
    """The joints of the feet and hands. A paw's is its toe, since a rig's IK places the heel in its own way."""
    body = rig.body
    toes = {leg.name: leg.toe for leg in body.legs if leg.paw and leg.toe is not None}
    return [toes.get(role, body.roles[role]) for role in ENDS if role in body.roles]


def _explain_overruling(armature: bpy.types.Object, errors: Array) -> StridepathError:
    return StridepathError(
        f"Constraints or drivers of {armature.name!r} keep {name_role(ENDS[errors.argmax()])} from following its keys. "
        "Switch the limb to FK and name its controls in the bone map, or mute them"
    )


def frames_to_check(armature: bpy.types.Object, rig: Rig, count: int) -> int:
    """How many of a take's frames to play. A constraint may act on any one, but Rigify's own are known not to."""
    is_rigify = bool(rig.bones.roles)
    if is_swayed(armature) or not (is_plain(armature) or is_rigify):
        return count
    return min(count, MANY_FRAMES if object_state.is_carried(armature) else FEW_FRAMES)


def is_swayed(armature: bpy.types.Object) -> bool:
    """Whether its constraints or drivers heed another object or the time."""
    if armature.constraints or object_state.list_transform_drivers(armature):
        return True
    for bone in armature.pose.bones:
        for constraint in bone.constraints:
            links = (constraint, *getattr(constraint, "targets", ()))
            aims = {getattr(link, name, None) for link in links for name in ("target", "pole_target", "space_object")}
            if aims - {None, armature}:
                return True
    drivers = armature.animation_data.drivers if armature.animation_data else ()
    return any(_looks_outside(curve.driver, armature) for curve in drivers if curve.data_path.startswith("pose."))


def _looks_outside(driver: bpy.types.Driver, armature: bpy.types.Object) -> bool:
    read = {target.id for variable in driver.variables for target in variable.targets}
    return read != {armature} or "frame" in driver.expression


def shown_ends(copy: bpy.types.Object, scene: bpy.types.Scene, rig: Rig, frames: Array, in_place: bool) -> Array:
    """(frames, ENDS, 3) in metres. With `in_place`, as if the object were at the rig's placement."""
    names, found = [rig.bones.read_from[joint] for joint in _ends(rig)], []
    for frame in frames.tolist():
        shown = object_state.evaluate_at(copy, scene, frame)
        world = rig.place.matrix if in_place else into_metres(shown.matrix_world)
        found.append(apply_matrix(world, np.array([shown.pose.bones[name].head for name in names])))
    return np.array(found)


def check_plays(armature: bpy.types.Object, rig: Rig, shown: Array, wanted: Motion, slack: float) -> None:
    """Raises, naming the cause, unless the `shown` feet and hands are where they are wanted, or within `slack` m."""
    errors = norm(shown - wanted.positions[:, _ends(rig)]).max(axis=0)
    plain = is_plain(armature)
    if errors.max() <= (PLAIN_TOLERANCE if plain else TOLERANCE) * rig.body.leg_length + slack:
        return
    off = f"{100 * errors.max():.1f} cm"
    if cause := carriage.overruling(armature):
        raise StridepathError(f"{cause} would put {armature.name!r} {off} off its take. Mute or remove it")
    if not plain:
        raise _explain_overruling(armature, errors)
    if object_state.is_carried(armature):
        raise StridepathError(
            f"What carries {armature.name!r} scales it unevenly, which would put it {off} off its take. "
            "Scale its parent evenly, or clear the parent"
        )
    raise StridepathError(
        f"Blender would play {name_role(ENDS[errors.argmax()])} of {armature.name!r} {off} off its take. "
        "If an action is being kept, remove its modifiers and unmute its curves"
    )
