"""The controls of a rig that a take does not move, but that would move its body if they were posed."""

from collections.abc import Sequence

import bpy
import numpy as np

from ...core.arrays import Array
from .. import object_state
from ..drivers import list_driver_targets, list_drivers
from ..keys import actions, layers
from ..keys.actions import Channel, Key
from ..keys.rotation_modes import rotation_property
from . import rigify
from .bones import is_plain
from .controls import list_target_bones
from .rig import Rig


def make_held_channels(
    armature: bpy.types.Object, rig: Rig, driven: Array, own: Sequence[Channel], frame: Array, also_keyed: set[Key]
) -> list[Channel]:
    """A key at rest for each such control that is posed or animated, and one for each animated switch or constraint."""
    keyed = layers.list_channels(layer for layer in layers.playing(armature) if not layer.is_home) | also_keyed
    held: dict[Key, float] = {}
    if not is_plain(armature):
        shown = [rig.bones.read_from[joint] for joint in np.flatnonzero(driven)]
        deforming = [name.replace("ORG-", "DEF-") for name in shown]  # Rigify's tweaks lie between the two
        bones, switches = _find_dependencies(armature, shown + deforming)
        constraints = tuple(actions.bone_path(name, "constraints[") for name in bones)
        for key, value in rig.bones.moment.values.items():
            if key[0] in switches or key[0].startswith(constraints):
                held[key] = value
        for name in sorted(bones):
            if not rigify.is_mechanism(name):
                held |= _find_rest_values(armature, name, keyed)
    taken = {channel.key for channel in own}
    taken |= {(driver.data_path, driver.array_index) for driver in list_drivers(armature)}
    return [Channel(*key, "Held", frame, np.array([value])) for key, value in held.items() if key not in taken]


def _find_rest_values(armature: bpy.types.Object, name: str, keyed: set[Key]) -> dict[Key, float]:
    bone, held = armature.pose.bones[name], {}
    for attribute in ("location", rotation_property(bone.rotation_mode), "scale"):
        for key, value in zip(actions.transform_keys(name, attribute), getattr(bone, attribute), strict=True):
            if key in keyed or abs(value - actions.rest_value(key)) > 1e-6:
                held[key] = actions.rest_value(key)
    return held


def _find_dependencies(armature: bpy.types.Object, names: list[str]) -> tuple[set[str], set[str]]:
    """These bones and all that they depend on, and the paths of the properties that their drivers read."""
    drivers: dict[str, list[bpy.types.FCurve]] = {}
    for driver in list_drivers(armature):
        drivers.setdefault(actions.parse_bone_name(driver.data_path), []).append(driver)
    bones, switches, waiting = set(), set(), list(names)
    while waiting:
        name = waiting.pop()
        if name in bones or name not in armature.pose.bones:
            continue
        bones.add(name)
        bone = armature.pose.bones[name]
        waiting += [bone.parent.name] if bone.parent else []
        waiting += list_target_bones(armature, bone.constraints)
        waiting += [each.pole_subtarget for each in bone.constraints if getattr(each, "pole_target", None) == armature]
        for target in list_driver_targets(drivers.get(name, ())):
            if target.id == armature:
                switches.add(target.data_path)
                is_pose = object_state.is_pose(target.data_path)
                waiting.append(actions.parse_bone_name(target.data_path) if is_pose else target.bone_target)
    return bones, switches
