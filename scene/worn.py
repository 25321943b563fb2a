"""What a character has on its bones besides its skin: a shield, a helmet, a bag."""

import bpy
import numpy as np

from ..core.body import skin
from ..core.body.skin import Skin
from ..core.motion import quat
from .rig import Rig
from .units import transformed


def worn_by(armature: bpy.types.Object, rig: Rig) -> Skin | None:
    """The corners of the box of each mesh that is parented to a bone, and rendered."""
    owners, offsets = [], []
    for mesh in armature.children:
        bone = armature.data.bones.get(mesh.parent_bone) if mesh.parent_type == "BONE" else None
        if mesh.type != "MESH" or mesh.hide_render or bone is None:
            continue
        holder = next((each for each in (bone, *bone.parent_recursive) if each.name in rig.bones.read_from), None)
        if holder is None:
            continue
        on_tail = transformed(np.array(mesh.matrix_parent_inverse @ mesh.matrix_basis), np.array(mesh.bound_box))
        corners = transformed(np.array(bone.matrix_local), on_tail + np.array([0, bone.length, 0]))
        joint = list(rig.bones.read_from).index(holder.name)
        owners += [joint] * len(corners)
        at_rest = (corners - np.array(holder.head_local)) @ rig.place.matrix[:3, :3].T
        offsets.append(quat.rotate(rig.body.stance[joint], at_rest))
    return skin.on_bones(sorted(set(owners)), owners, np.concatenate(offsets)) if owners else None
