"""Builds rigs and reads back what Blender itself evaluates, for tests inside Blender."""

import bpy
import numpy as np
import pytest
from making import BODY
from stridepath import api
from stridepath.core.arrays import X, Y, norm, to_xy, unit
from stridepath.core.motion import quat
from stridepath.scene.keys import actions
from stridepath.scene.scratch import list_all_ids
from stridepath.scene.sets.curves import read_path

PARTS = [f"{part}.{side}" for part in ("thigh", "shin", "foot", "toe", "upper_arm", "forearm", "hand") for side in "LR"]


def contents():
    bpy.context.view_layer.update()
    return sorted((type(block).__name__, block.name) for block in list_all_ids())


def keys_of(action, first=-np.inf, last=np.inf):
    found = {}
    for curve in actions.curves(action):
        points = np.empty((len(curve.keyframe_points), 2), "f4")
        curve.keyframe_points.foreach_get("co", points.ravel())
        found[curve.data_path, curve.array_index] = points[(points[:, 0] >= first) & (points[:, 0] <= last)].tolist()
    return found


def heads(armature, names, frames):
    found = []
    for frame in frames:
        bpy.context.scene.frame_set(int(frame // 1), subframe=frame % 1)
        found.append([armature.matrix_world @ armature.pose.bones[name].head for name in names])
    return np.array(found)


def places(obj, frames):
    found = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        found.append(obj.matrix_world.translation.copy())
    return np.array(found)


def joints(take, names=None, step=1):
    """(frames, PARTS, 3) in the world."""
    mapped = names or api.bone_map(take.armature)
    return heads(
        take.armature, [mapped[part] for part in PARTS], np.arange(take.frame_start, take.frame_end + step / 2, step)
    )


def hips(body):
    return to_xy(body[:, :2].mean(axis=1))


def ball_slide(body, fps=30):
    """In cm/s: the 80th percentile of the stiller ball's speed."""
    return 100 * fps * np.percentile(np.abs(np.diff(to_xy(body[:, 6:8]), axis=0)).min(axis=1), 80)


def assert_follows(take, curve, names=None):
    body, path = joints(take, names), read_path(curve)[0]
    line, size = to_xy(path.at(np.linspace(0, path.length, 1500))), np.median(norm(body[:, 0] - body[:, 4])) / 0.8
    assert np.abs(hips(body)[:, None] - line).min(axis=1).mean() < 0.03 * size
    assert np.abs(hips(body)[[0, -1]] - line[[0, -1]]).max() < 0.02 * size
    assert (
        ball_slide(body) < 0.5 * size
        and abs(np.percentile(body[:, 6:8, 2], 20) - path.points[0, 2] - 0.025 * size) < 0.03 * size
    )
    return body


def limb_directions(body):
    return unit(body[:, [2, 3, 4, 5, 10, 11, 12, 13]] - body[:, [0, 1, 2, 3, 8, 9, 10, 11]])


def make_rig(prefix="", size=1.0, a_pose=0.0, seed=None, root=False, fbx_like=False, fingers=False):
    """The sample's skeleton, as another artist might have built it."""
    skeleton, rest = BODY.skeleton, quat.identity(len(BODY.skeleton))
    for side, sign in (("L", -1), ("R", 1)):
        rest[skeleton.subtree(BODY.roles[f"upper_arm.{side}"])] = quat.about(X, sign * a_pose)
    skeleton = skeleton.with_rest_pose(quat.rotate_about_z(rest, -np.pi / 2)).translate(np.zeros(3), size)
    armature = bpy.data.objects.new("Rig", bpy.data.armatures.new("Rig"))
    bpy.context.scene.collection.objects.link(armature)
    if fbx_like:
        armature.rotation_euler.x, armature.scale = np.pi / 2, [0.01] * 3
    bpy.context.view_layer.update()
    bpy.context.view_layer.objects.active, rng = armature, np.random.default_rng(seed)
    local = np.array(armature.matrix_world.inverted())[:3, :3]
    bpy.ops.object.mode_set(mode="EDIT")

    def add(name, parent, head, tail):
        bone = armature.data.edit_bones.new(prefix + name)
        bone.head, bone.tail, bone.parent = local @ head, local @ tail, armature.data.edit_bones.get(prefix + parent)
        bone.roll = 0 if seed is None else rng.uniform(-3, 3)

    if root:
        add("root", "", np.zeros(3), 0.3 * Y)
    for name, parent, head, tail in zip(skeleton.names, skeleton.parents, skeleton.rest, skeleton.tips, strict=True):
        add(name, skeleton.names[parent] if parent >= 0 else "root", head, tail)
        if fingers and name.endswith("Hand"):
            for across, finger in enumerate(("Thumb", "Index", "Middle", "Ring", "Pinky")):
                for n in range(1, 5):
                    start = head + (tail - head) * (0.3 + 0.17 * n) + 0.015 * (across - 2) * Y
                    add(
                        f"{name}{finger}{n}",
                        f"{name}{finger}{n - 1}" if n > 1 else name,
                        start,
                        start + 0.17 * (tail - head),
                    )
        if fingers and name.endswith(("Head", "ToeBase")):
            add(name.replace("Base", "").replace("Head", "HeadTop") + "_End", name, tail, 2 * tail - head)
    bpy.ops.object.mode_set(mode="OBJECT")
    return armature


def imported(path):
    before = set(bpy.data.objects)
    suffix = path.suffix.lower()
    {".fbx": bpy.ops.import_scene.fbx, ".bvh": bpy.ops.import_anim.bvh}.get(suffix, bpy.ops.import_scene.gltf)(
        filepath=str(path)
    )
    return next(obj for obj in set(bpy.data.objects) - before if obj.type == "ARMATURE")


def box(low, high):
    bpy.ops.mesh.primitive_cube_add(size=1, location=(np.array(low) + high) / 2)
    bpy.context.object.scale = np.array(high) - low
    return bpy.context.object


def cup_at(x):
    return box((x + 0.26, -0.3, 0.9), (x + 0.34, -0.22, 1.0))


def table_at(x):
    return box((x + 0.1, -0.7, 0), (x + 0.7, -0.1, 0.9))


def staged(things, unit=1.0):
    """A collection with an object for each name, from (n, 3, 3) triangles in metres."""
    ground = bpy.data.collections.new("Set")
    bpy.context.scene.collection.children.link(ground)
    for name, faces in things.items():
        mesh = bpy.data.meshes.new(name)
        mesh.from_pydata((faces.reshape(-1, 3) / unit).tolist(), [], np.arange(3 * len(faces)).reshape(-1, 3).tolist())
        ground.objects.link(bpy.data.objects.new(name, mesh))
    return ground


def rigify_human(face=False):
    bpy.ops.preferences.addon_enable(module="rigify")
    bpy.ops.object.armature_human_metarig_add()
    metarig = bpy.context.object
    bpy.ops.object.mode_set(mode="EDIT")
    top = metarig.data.edit_bones["face"]
    for bone in [] if face else [*top.children_recursive, top]:  # most of the time that generating takes
        metarig.data.edit_bones.remove(bone)
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.pose.rigify_generate()
    return bpy.context.object


def empty(name="Empty", **attributes):
    obj = bpy.data.objects.new(name, None)
    bpy.context.scene.collection.objects.link(obj)
    for attribute, value in attributes.items():
        setattr(obj, attribute, value)
    return obj


def animate(thing, attribute, values):
    """Keys an object, a bone or a constraint from {frame: value}."""
    for frame, value in values.items():
        setattr(thing, attribute, value)
        thing.keyframe_insert(attribute, frame=frame)


def push_down(obj):
    """Returns the new track."""
    data = obj.animation_data
    track = data.nla_tracks.new()
    track.strips.new("Earlier", int(data.action.frame_range[0]), data.action)
    data.action = None
    return track


def every_head(armature, frames):
    return heads(armature, armature.data.bones.keys(), frames)


def slide_seen(body, fps=30):
    """In cm/s, from `joints` on a level floor: the median speed of the stillest ankle or ball that is down."""
    feet = body[:, 4:8]
    down = feet[..., 2] < np.percentile(feet[..., 2], 10, axis=0) + 0.02
    speeds = np.where(down[1:] & down[:-1], np.abs(np.diff(to_xy(feet), axis=0)), np.inf).min(axis=1)
    return 100 * fps * np.median(speeds[np.isfinite(speeds)])


def assert_plays(take, unit=1.0, names=None, within=1e-3):
    """Blender puts the hips over the take's track, and the feet as still as its report says. Returns metres."""
    body = joints(take, names) * unit
    assert np.abs(hips(body) - to_xy(take.track)).max() < within
    assert slide_seen(body) == pytest.approx(take.report.foot_slide_cm_s, abs=0.3)
    return body
