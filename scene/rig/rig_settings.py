"""How an armature is built: every setting that decides what a key on one of its bones does."""

from functools import cache
from operator import attrgetter

import bpy

from ..drivers import list_drivers
from ..meshes import read_array

BONE = ("name", "length", "use_connect", "use_deform", "use_inherit_rotation", "inherit_scale", "use_local_location")
POSE_BONE = ("rotation_mode", *(f"{setting}_{axis}" for setting in ("lock_ik", "use_ik_limit") for axis in "xyz"))
DRIVER = ("data_path", "array_index", "mute", "driver.expression")
COSMETIC = ("name", "active", "show_expanded")  # of a constraint


def describe_rig(armature: bpy.types.Object) -> tuple[object, ...]:
    """An armature's settings as plain values, for a cache's key. They are the same for a copy of it."""
    bones = armature.data.bones
    return (
        read_array(bones, "matrix_local", "f4", 16).tobytes(),
        [(bone.parent and bone.parent.name, attrgetter(*BONE)(bone)) for bone in bones],
        [attrgetter(*POSE_BONE)(bone) for bone in armature.pose.bones],
        [[_describe_constraint(each, armature) for each in bone.constraints] for bone in armature.pose.bones],
        [attrgetter(*DRIVER)(curve) for curve in list_drivers(armature, "pose.")],
    )


def _describe_constraint(constraint: bpy.types.Constraint, armature: bpy.types.Object) -> tuple[object, ...]:
    aims = [getattr(constraint, name, None) for name in ("target", "pole_target")]
    targets = [aim and (aim == armature or aim.name) for aim in aims]
    links = getattr(constraint, "targets", ())
    weighted = [(link.target == armature, link.subtarget, round(link.weight, 3)) for link in links]
    settings = [getattr(constraint, name) for name in _list_discrete_settings(constraint.bl_rna.identifier)]
    return constraint.type, round(constraint.influence, 3), targets, weighted, settings


@cache
def _list_discrete_settings(kind: str) -> tuple[str, ...]:
    """A constraint type's switches, modes and bone names. Amounts are left out, since they may be animated."""
    return tuple(
        field.identifier
        for field in getattr(bpy.types, kind).bl_rna.properties
        if field.type in ("BOOLEAN", "ENUM", "INT", "STRING")
        and not (field.is_readonly or field.identifier in COSMETIC or getattr(field, "is_array", False))
    )
