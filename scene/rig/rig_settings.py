"""How an armature is built: every setting that decides what a key on one of its bones does."""

from functools import cache

import bpy

from ..drivers import list_drivers
from ..meshes import read_array

BONE = ("use_connect", "use_deform", "use_inherit_rotation", "inherit_scale", "use_local_location")
POSE_BONE = ("rotation_mode", *(f"{setting}_{axis}" for setting in ("lock_ik", "use_ik_limit") for axis in "xyz"))
COSMETIC = ("name", "active", "show_expanded")  # of a constraint


def describe_rig(armature: bpy.types.Object) -> tuple[object, ...]:
    """An armature's settings as plain values, for a cache's key. They are the same for a copy of it."""
    bones = armature.data.bones
    return (
        read_array(bones, "matrix_local", "f4", 16).tobytes(),
        [(bone.name, bone.parent and bone.parent.name, bone.length, _read_values(bone, BONE)) for bone in bones],
        [_read_values(bone, POSE_BONE) for bone in armature.pose.bones],
        [[_describe_constraint(each, armature) for each in bone.constraints] for bone in armature.pose.bones],
        [_describe_driver(curve) for curve in list_drivers(armature, "pose.")],
    )


def _read_values(thing: bpy.types.bpy_struct, names: tuple[str, ...]) -> list[object]:
    return [getattr(thing, name) for name in names]


def _describe_constraint(constraint: bpy.types.Constraint, armature: bpy.types.Object) -> tuple[object, ...]:
    aims = [getattr(constraint, name, None) for name in ("target", "pole_target")]
    targets = [aim and (aim == armature or aim.name) for aim in aims]
    links = getattr(constraint, "targets", ())
    weighted = [(link.target == armature, link.subtarget, round(link.weight, 3)) for link in links]
    settings = _read_values(constraint, _list_discrete_settings(constraint.bl_rna.identifier))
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


def _describe_driver(curve: bpy.types.FCurve) -> tuple[object, ...]:
    return curve.data_path, curve.array_index, curve.mute, curve.driver.expression
