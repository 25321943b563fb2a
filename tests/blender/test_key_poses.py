"""The Pose cue, with poses keyed as animators key them."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from staging import PARTS, ball_slide, contents, heads, hips, joints, make_rig, rigify_human
from stridepath import api
from stridepath.core.arrays import norm
from stridepath.core.request.cue_text import parse_cue
from stridepath.scene.keys import actions


@pytest.fixture
def line():
    return api.create_curve([(0, 0), (6, 0)])


def move(armature, name, shift=(0, 0, 0), turn=(0, "X")):
    """In the world, about the bone's head."""
    bpy.context.view_layer.update()
    bone = armature.pose.bones[name]
    world = armature.matrix_world @ bone.matrix
    head = Matrix.Translation(world.translation)
    moved = Matrix.Translation(shift) @ head @ Matrix.Rotation(np.radians(turn[0]), 4, turn[1]) @ head.inverted()
    bone.matrix = armature.matrix_world.inverted() @ moved @ world


def keyed(armature, names, shown=None, frame=7):
    """The action, which is taken off the armature, and where it puts the body's parts."""
    for name in names:
        for channel in ("location", "rotation_quaternion"):
            armature.pose.bones[name].keyframe_insert(channel, frame=frame)
    action, mapped = armature.animation_data.action, shown or api.bone_map(armature)
    (body,) = heads(armature, [mapped[part] for part in PARTS], [frame])
    armature.animation_data.action = None
    for bone in armature.pose.bones:
        bone.matrix_basis.identity()
    return action, body


def unlike(first, second):
    """In metres: the most by which the distances between their joints differ."""
    return np.abs(norm(first[:, None] - first) - norm(second[:, None] - second)).max()


def striding(rig):
    mapped = api.bone_map(rig)
    turns = {"thigh.L": -25, "thigh.R": 20, "shin.R": 15, "upper_arm.R": -70, "upper_arm.L": 20}
    for part, degrees in turns.items():
        move(rig, mapped[part], turn=(degrees, "Y" if "arm" in part else "X"))
    return [mapped[part] for part in turns]


@pytest.mark.parametrize("engine", ["graph", "matching"])
def test_a_stride_posed_anywhere_is_struck_on_its_frame(library, line, engine):
    rig = make_rig(root=True, fbx_like=True, seed=3, size=0.9)
    names = striding(rig)
    move(rig, "root", (4, -7, 0.5), (130, "Z"))
    action, wanted = keyed(rig, [*names, "root"])
    take = api.follow_curve(library, line, target=rig, engine=engine, cues=[api.Pose(action, 7, 3, frame=85)])
    body = joints(take)
    struck = body[85 - take.frame_start]
    assert unlike(struck, wanted) < 1e-3 and abs(hips(struck[None])[0] - 3) < 1e-3
    assert struck[4, 0] > struck[5, 0] + 0.4 and struck[6:8, 2].min() < 0.1  # facing along the curve, on the floor
    assert ball_slide(body) < 0.5 and np.abs(np.diff(hips(body))).min() > 0.015  # it never stops


def test_a_crouch_on_rigifys_controls_is_stood_in(library, line):
    rig, shown = rigify_human(), {part: f"ORG-{part}" for part in PARTS}
    move(rig, "torso", (0, 0.1, -0.4), (25, "X"))
    move(rig, "hand_ik.L", (-0.3, -0.4, -0.3))
    move(rig, "hand_ik.R", (0.3, -0.3, -0.5))
    action, wanted = keyed(rig, ["torso", "hand_ik.L", "hand_ik.R"], shown)
    body = joints(api.follow_curve(library, line, target=rig, cues=[api.Pose(action, 7, 3)]), shown)
    row = np.argmin([unlike(pose, wanted) for pose in body])
    ends = [0, 1, 4, 5, 6, 7, 12, 13]  # Rigify stretches the limbs between them
    assert unlike(body[row, ends], wanted[ends]) < 0.003 and abs(body[row, 0, 2] - wanted[0, 2]) < 0.003
    assert np.ptp(body[row - 4 : row + 8, 6:8], axis=0).max() < 0.005 and ball_slide(body) < 0.5


def test_a_part_with_no_keys_goes_on_walking(library, line):
    rig = make_rig()
    arm = api.bone_map(rig)["upper_arm.R"]
    move(rig, arm, turn=(80, "Y"))
    action, _ = keyed(rig, [arm])
    plain = joints(api.follow_curve(library, line, target=rig))
    body = joints(api.follow_curve(library, line, target=rig, cues=[api.Pose(action, 1, 3)]))
    row = np.abs(hips(body) - 3).argmin()
    assert body[row, 13, 2] > body[row, 9, 2] + 0.4
    assert np.abs(body - plain)[:, [*range(9), 10, 12]].max() < 1e-3


def test_a_frame_of_a_clip_goes_onto_another_rig(library, line):
    clip = library.clips[0]
    actions.assign(library.armature, clip.action)
    mapped = api.bone_map(library.armature)
    (wanted,) = heads(library.armature, [mapped[part] for part in PARTS], [40])
    cue = parse_cue(f"kind=pose,action={clip.name},action_frame=40,at=2.5,frame=70", bpy.data.objects.get)
    take = api.follow_curve(library, line, target=make_rig(a_pose=0.7, seed=1), cues=[cue])
    assert unlike(joints(take)[70 - take.frame_start], wanted) < 0.01


def test_the_button_keeps_the_present_pose_with_the_curve(library, line, files):
    rig, settings = make_rig(), bpy.context.scene.stridepath
    settings.library_armature, settings.target, settings.curve = library.armature, rig, line
    striding(rig)
    (wanted,) = heads(rig, [api.bone_map(rig)[part] for part in PARTS], [1])
    bpy.ops.stridepath.add_cue(kind="POSE")
    bpy.ops.stridepath.use_present_pose()
    assert rig.animation_data is None and api.cues_of(line)[0].frame is None
    bpy.ops.stridepath.use_present_pose()
    api.store_cues(line, [api.Pose("Rig pose", 1, 3, frame=80)])
    files.reopen()
    assert "Rig pose.001" in bpy.data.actions  # though no cue has it now
    settings = bpy.context.scene.stridepath
    cues = api.cues_of(settings.curve)
    assert cues == [api.Pose(bpy.data.actions["Rig pose"], 1, 3, 80)]
    take = api.follow_curve(api.Library(settings.library_armature), settings.curve, target=settings.target, cues=cues)
    assert unlike(joints(take)[80 - take.frame_start], wanted) < 1e-3


def test_bad_poses_are_refused_and_change_nothing(library, line):
    clip, empty = library.clips[0].action, bpy.data.actions.new("Empty")
    cases = {
        "has no action": api.Pose(None, 1, 3),
        "no action or clip has that name": api.Pose("Nothing", 1, 3),
        "must be an action": api.Pose(line, 1, 3),
        "poses no bone": api.Pose(empty, 1, 3),
        "which runs from": api.Pose(clip, 9000, 3),
        "must be a number": api.Pose(clip, "first", 3),
        "must be a whole number": api.Pose(clip, 5, 3, 40.5),
        "is off": api.Pose(clip, 5, 30),
        "earliest frame": api.Pose(clip, 5, 5, 10),
    }
    before = contents()
    for message, cue in cases.items():
        with pytest.raises(api.StridepathError, match=message):
            api.follow_curve(library, line, cues=[cue])
    assert contents() == before
