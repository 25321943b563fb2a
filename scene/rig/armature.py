"""Makes an armature for a body, and a mannequin for an armature."""

import bpy
import numpy as np

from ...core.arrays import Array, Z, norm, unit
from ...core.body.body import Body
from ...core.motion import quat
from ...core.motion.skeleton import Skeleton
from ...core.sample.mannequin import Mannequin, make_mannequin
from ..interface_state import work_in_scratch_scene
from ..meshes import read_points
from ..units import metres_per_unit
from .rig import MANNEQUIN, Rig

FRONT = quat.about(Z, -np.pi / 2)  # Blender's characters face -Y
COLOURS = {"Stridepath body": (0.8, 0.56, 0.33, 1), "Stridepath joints": (0.17, 0.13, 0.12, 1)}


def create_armature(body: Body, name: str) -> bpy.types.Object:
    """An armature, in no scene yet, whose rest pose is the body's stance in metres, scaled to the scene's unit."""
    skeleton = body.skeleton
    heads, tips = quat.rotate(FRONT, skeleton.rest), quat.rotate(FRONT, skeleton.tips)
    for joint, children in enumerate(skeleton.children):
        if children:  # a bone points at its one child, or along the trunk
            onward = [c for c in children if c in skeleton.chain_to(body.head)] or children
            tips[joint] = heads[max(onward, key=lambda child: len(skeleton.subtree(child)))]
    short = (norm(tips - heads) < 0.01 * body.scale) | np.isin(np.arange(len(heads)), skeleton.chain_to(body.top)[:-1])
    tips[short] = heads[short] + 0.04 * body.scale * Z
    armature = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    armature.scale = [1 / metres_per_unit()] * 3
    z_axes = np.where(np.abs(unit(tips - heads)[:, 1:2]) > 0.7, (0, 0, 1), (0, -1, 0))
    with work_in_scratch_scene():
        add_bones(armature, Skeleton(skeleton.names, skeleton.parents, heads, tips), z_axes)
    return armature


def add_bones(armature: bpy.types.Object, skeleton: Skeleton, z_axes: Array) -> None:
    """Links a new armature to the context's scene, and gives it bones that are rolled to these (joints, 3) axes."""
    bpy.context.scene.collection.objects.link(armature)
    bpy.context.view_layer.objects.active = armature
    with bpy.context.temp_override(active_object=armature, object=armature):
        bpy.ops.object.mode_set(mode="EDIT")
        try:
            bones = [armature.data.edit_bones.new(name) for name in skeleton.names]
            for joint, (bone, parent) in enumerate(zip(bones, skeleton.parents, strict=True)):
                bone.head, bone.tail = skeleton.rest[joint], skeleton.tips[joint]
                bone.parent = bones[parent] if parent >= 0 else None
                bone.align_roll(z_axes[joint])
        finally:
            bpy.ops.object.mode_set(mode="OBJECT")


def _place_mannequin_points(rig: Rig, figure: Mannequin) -> Array:
    """A mannequin's (n, 3) vertices in the armature's own space."""
    body, place, joints = rig.body, rig.place, figure.joints
    offsets = quat.rotate(quat.inverse(body.stance[joints]), figure.vertices - body.skeleton.rest[joints])
    world = rig.bones.skeleton.rest[joints] + offsets
    return quat.rotate(quat.inverse(place.rotation), world - place.origin) / place.scale


def refit_mannequins(armature: bpy.types.Object, before: Rig, now: Rig) -> None:
    """Reshapes an armature's mannequins for its revised stance. One that the artist has reshaped is left alone."""
    was, wanted = (_place_mannequin_points(rig, make_mannequin(rig.body)) for rig in (before, now))
    for mesh in (child.data for child in armature.children if child.type == "MESH" and child.data.get(MANNEQUIN)):
        points = read_points(mesh)
        if points.shape == was.shape and np.allclose(points, was, atol=1e-4):
            mesh.vertices.foreach_set("co", wanted.astype("f4").ravel())
            mesh.update()


def ensure_material(name: str, colour: tuple[float, ...]) -> bpy.types.Material:
    found = bpy.data.materials.get(name)
    if found is None:
        found = bpy.data.materials.new(name)
        found.diffuse_color, found.roughness = colour, 0.55
        if found.node_tree and (shader := found.node_tree.nodes.get("Principled BSDF")):
            shader.inputs["Base Color"].default_value = colour
    return found


def create_mannequin(armature: bpy.types.Object, rig: Rig) -> bpy.types.Object:
    """A mannequin that is a skinned child of the armature, and in no scene yet."""
    figure, mesh = make_mannequin(rig.body), bpy.data.meshes.new("Mannequin")
    mesh.from_pydata(_place_mannequin_points(rig, figure).tolist(), [], figure.faces.tolist())
    mesh.shade_smooth()
    mesh.polygons.foreach_set("material_index", figure.is_knuckle.astype("i4"))
    for name, colour in COLOURS.items():
        mesh.materials.append(ensure_material(name, colour))
    mesh[MANNEQUIN] = True
    mannequin = bpy.data.objects.new(f"{armature.name} mannequin", mesh)
    for joint in np.unique(figure.joints):
        name = _find_deforming_bone(armature.data.bones[rig.bones.read_from[joint]]).name
        group = mannequin.vertex_groups.get(name) or mannequin.vertex_groups.new(name=name)
        group.add(np.flatnonzero(figure.joints == joint).tolist(), 1, "REPLACE")
    mannequin.modifiers.new("Armature", "ARMATURE").object = mannequin.parent = armature
    return mannequin


def _find_deforming_bone(bone: bpy.types.Bone) -> bpy.types.Bone:
    """The bone itself if it deforms, or else the nearest that does."""

    def measure_distance(other: bpy.types.Bone) -> float:
        return (other.head_local - bone.head_local).length + 0.1 * (other.tail_local - bone.tail_local).length

    deforming = (other for other in bone.id_data.bones if other.use_deform)
    return bone if bone.use_deform else min(deforming, key=measure_distance, default=bone)
