"""Tries keys on a copy of the character, since only Blender knows what its constraints and drivers make of them."""

import bpy
import numpy as np

from ...core.arrays import Array, Y, norm
from ...core.body.anatomy import name_role
from ...core.errors import StridepathError
from ...core.motion import matrices, quat
from ...core.motion.skeleton import Motion
from .. import object_state
from ..drivers import list_constraint_links, list_driver_targets, list_drivers
from ..library import cache, playback
from ..rig import keys
from ..rig.bones import is_plain
from ..rig.rig import Rig
from ..units import into_metres
from . import carriage
from .handover import Handover, carry_out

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
        shown = _sample_ends(copy, scene, rig, np.array([scene.frame_start]), in_place=True)
    errors = norm(shown - wanted.positions[:, _list_ends(rig)])[0]
    if errors.max() > TOLERANCE * body.leg_length:
        raise _explain_overruling(armature, errors)
    cache.memory.put(("obeys", rig.shape), True)


def _list_ends(rig: Rig) -> list[int]:
    """The joints of the feet and hands. A paw's is its toe, since a rig's IK places the heel in its own way."""
    body = rig.body
    toes = {leg.name: leg.toe for leg in body.legs if leg.paw and leg.toe is not None}
    return [toes.get(role, body.roles[role]) for role in ENDS if role in body.roles]


def _explain_overruling(armature: bpy.types.Object, errors: Array) -> StridepathError:
    return StridepathError(
        f"Constraints or drivers of {armature.name!r} keep {name_role(ENDS[errors.argmax()])} from following its keys. "
        "Switch the limb to FK and name its controls in the bone map, or mute them"
    )


def choose_rows(armature: bpy.types.Object, rig: Rig, rows: Array) -> Array:
    """Which of a take's rows to play. A constraint may act on any one, but Rigify's own are known not to."""
    is_rigify = bool(rig.bones.roles)
    if is_swayed(armature) or not (is_plain(armature) or is_rigify):
        return rows
    count = min(len(rows), MANY_FRAMES if object_state.is_carried(armature) else FEW_FRAMES)
    return rows[np.linspace(0, len(rows) - 1, count).round().astype(np.int64)]


def is_swayed(armature: bpy.types.Object) -> bool:
    """Whether its constraints or drivers heed another object or the time."""
    if armature.constraints or object_state.list_transform_drivers(armature):
        return True
    if any(getattr(link, name) not in (None, armature) for link, name in list_constraint_links(armature)):
        return True
    return any(
        {target.id for target in list_driver_targets([curve])} != {armature} or "frame" in curve.driver.expression
        for curve in list_drivers(armature, "pose.")
    )


def _sample_ends(copy: bpy.types.Object, scene: bpy.types.Scene, rig: Rig, frames: Array, in_place: bool) -> Array:
    """(frames, ENDS, 3) in metres. With `in_place`, as if the object were at the rig's placement."""
    names, found = [rig.bones.read_from[joint] for joint in _list_ends(rig)], []
    for frame in frames.tolist():
        shown = object_state.evaluate_at(copy, scene, frame)
        world = rig.place.matrix if in_place else into_metres(shown.matrix_world)
        found.append(matrices.apply(world, np.array([shown.pose.bones[name].head for name in names])))
    return np.array(found)


def check_plays(
    armature: bpy.types.Object, rig: Rig, planned: Handover, frames: Array, wanted: Motion, slack: float, in_place: bool
) -> None:
    """Raises, naming the cause, unless the handover puts feet and hands where they are wanted, or within `slack` m."""
    with object_state.use_stand_in(armature) as (copy, scene):
        carry_out(planned, copy)
        shown = _sample_ends(copy, scene, rig, frames, in_place)
    errors = norm(shown - wanted.positions[:, _list_ends(rig)]).max(axis=0)
    plain = is_plain(armature)
    if errors.max() <= (PLAIN_TOLERANCE if plain else TOLERANCE) * rig.body.leg_length + slack:
        return
    off = f"{100 * errors.max():.1f} cm"
    if cause := carriage.name_overruling(armature):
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
