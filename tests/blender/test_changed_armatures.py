import bpy
import numpy as np
import pytest
from saving import select_only
from staging import assert_follows, contents, heads, joints, keys_of, make_rig
from stridepath import api


def assert_refused(library, curve, message):
    before = contents()
    with pytest.raises(api.StridepathError, match=message):
        api.follow_curve(library, curve)
    assert contents() == before


def edit_bones(armature, change):
    select_only(armature)
    bpy.ops.object.mode_set(mode="EDIT")
    change(armature.data.edit_bones)
    bpy.ops.object.mode_set(mode="OBJECT")


def test_a_renamed_bone_is_refused_by_name_until_it_is_accepted(library, curve, tmp_path):
    api.set_bone_map(library.armature, {"upper_arm.L": "LeftArm"})
    before, old = joints(api.follow_curve(library, curve)), library.clips["walk"].action
    old_keys = keys_of(old)
    library.armature.data.bones["LeftArm"].name = 'actor:"LeftArm"'
    assert_refused(library, curve, "'LeftArm' of 'Mocap' has been renamed")
    bpy.ops.stridepath.accept_armature()
    assert api.bone_map(library.armature)["upper_arm.L"] == 'actor:"LeftArm"'
    assert np.abs(joints(api.follow_curve(library, curve)) - before).max() < 1e-4
    assert keys_of(old) == old_keys and old.use_fake_user


def test_a_rename_that_blender_carried_to_every_clip_is_followed(folder, curve):
    library, target = api.import_clips(folder / "walk.bvh"), make_rig()
    before = joints(api.follow_curve(library, curve, target))
    library.armature.data.bones["Spine"].name = "Back"
    assert np.abs(joints(api.follow_curve(library, curve, target)) - before).max() < 1e-4
    assert len(api.import_clips(folder, library).clips) == 4
    assert_follows(api.follow_curve(library, curve), curve)


def test_a_rename_that_was_taken_back_in_only_some_clips_is_refused(library, curve):
    bone = library.armature.data.bones["LeftArm"]
    bone.name = "Other"
    library.armature.animation_data.action = None
    bone.name = "LeftArm"
    assert_refused(library, curve, "'Other' of 'Mocap' has been renamed")


@pytest.mark.parametrize(
    ("name", "value"), [("scale", (2, 2, 2)), ("rotation_euler", (0, 0, 1)), ("location", (3, -2, 0.5))]
)
def test_an_applied_transform_is_refused_until_it_is_accepted(name, value, library, curve):
    def played():
        return heads(library.armature, ["Hips", "LeftToeBase", "RightHand"], [1, 50, 100])

    setattr(library.armature, name, value)
    before = played()
    select_only(library.armature)
    bpy.ops.object.transform_apply()
    assert_refused(library, curve, "A transform of 'Mocap' has been applied")
    with pytest.raises(api.StridepathError, match="has been applied"):
        api.reload_clip(library, "walk")
    library.accept_armature()
    assert np.abs(played() - before).max() < 1e-3
    assert_follows(api.follow_curve(library, curve), curve)
    for clip in library.clips.keys():
        api.reload_clip(library, clip)
    assert_follows(api.follow_curve(library, curve), curve)


def test_an_edited_rest_pose_is_refused_by_name_but_a_new_bone_is_not(library, curve):
    edit_bones(library.armature, lambda bones: setattr(bones.new("Prop"), "tail", (0, 0, 0.1)))
    library.armature.data.bones["Prop"].use_deform = False
    assert_follows(api.follow_curve(library, curve), curve)
    edit_bones(library.armature, lambda bones: setattr(bones["LeftForeArm"], "roll", 1))
    assert_refused(library, curve, "rest pose of the bone 'LeftForeArm' of 'Mocap' has changed")
    old = library.clips["walk"].action
    library.accept_armature()
    assert_follows(api.follow_curve(library, curve), curve)
    assert library.clips["walk"].action == old


def test_a_bone_map_that_names_a_renamed_bone_is_refused_by_name(library, curve):
    target = make_rig()
    api.set_bone_map(target, {"thigh.L": "LeftUpLeg"})
    target.data.bones["LeftUpLeg"].name = "Thigh"
    with pytest.raises(api.StridepathError, match="'LeftUpLeg' as the left thigh, but 'Rig' has no such bone"):
        api.follow_curve(library, curve, target)
