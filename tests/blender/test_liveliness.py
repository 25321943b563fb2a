"""Liveliness and chosen idles, as the sidebar, the command line, locks and key poses meet them."""

import bpy
import numpy as np
import pytest
from making import samples, write_bvh
from staging import hips, joints, keys_of, make_rig
from stridepath import api, cli
from stridepath.core.arrays import norm
from stridepath.core.errors import StridepathError

WAIT = api.Cue(1, frame=60, wait=8)
WAITING = slice(90, 270)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    for name in ("idle", "walk"):
        write_bvh(folder / f"{name}.bvh", samples()[name].motion)
    return folder


def line():
    return api.create_curve([(0, 0), (2, 0)])


def sway(take, rows=WAITING):
    places = hips(joints(take))[rows]
    return np.abs(places - places[:, None]).max()


def test_the_sidebar_has_liveliness_and_a_cue_keeps_its_idle(library):
    settings, curve = bpy.context.scene.stridepath, line()
    cues = [api.Cue(1, frame=60), api.Cue(1, wait=8), api.Cue(2, wait=1, idle="idle")]
    api.store_cues(curve, cues)
    assert api.cues_of(curve) == cues
    settings.library_armature, settings.curve = library.armature, curve
    sways = []
    for settings.liveliness in (1, 0):
        bpy.ops.stridepath.generate()
        sways.append(sway(api.take_of(library.armature)))
    assert sways[0] > 0.03 and sways[1] < 0.003


def test_the_command_line_takes_both(folder, capsys):
    words = ["walk", "--clips", str(folder), "--points", "0,0 2,0", "--quiet"]
    assert cli.main([*words, "--cue", "at=1,frame=60,wait=8,idle=idle", "--liveliness", "0"]) == 0
    (take,) = filter(None, (api.take_of(obj) for obj in bpy.data.objects if obj.type == "ARMATURE"))
    assert sway(take) < 0.003
    assert cli.main([*words, "--cue", "at=1,idle=nap"]) == 1
    assert "no clip named 'nap'" in capsys.readouterr().err


@pytest.mark.parametrize("liveliness", [-0.1, 2.5, float("nan"), "lots", None])
def test_a_liveliness_out_of_range_is_refused(library, liveliness):
    with pytest.raises(StridepathError, match="liveliness"):
        api.follow_curve(library, line(), liveliness=liveliness)


def test_a_walker_that_is_made_again_keeps_its_liveliness(library):
    (take,) = api.crowd(library, api.create_curve([(0, 0), (5, 0)]), 1, cues=[api.Cue(1, wait=10)], liveliness=0)
    assert sway(api.redo_walker(library, take.armature), slice(120, 270)) < 0.003


def test_frames_locked_in_a_wait_stay_and_the_rest_leads_into_them(library):
    rig, curve = make_rig(), line()
    first = api.follow_curve(library, curve, rig, cues=[WAIT])
    keys = keys_of(first.action, 160, 200)
    again = api.follow_curve(library, curve, rig, cues=[WAIT], seed=5, lock=(160, 200))
    assert keys_of(again.action, 160, 200) == keys
    assert norm(np.diff(joints(again)[WAITING], 2, axis=0)).max() * 30**2 < 5


@pytest.mark.parametrize("part", ["upper_arm.R", "hips"])
def test_a_held_pose_only_breathes_unless_it_leaves_the_trunk_free(library, part):
    rig = make_rig()
    bone = rig.pose.bones[api.bone_map(rig).get(part, "Hips")]
    for each in [bone, *bone.children_recursive]:
        each.keyframe_insert("rotation_quaternion", frame=1)
    action, rig.animation_data.action = rig.animation_data.action, None
    take = api.follow_curve(library, line(), rig, cues=[WAIT, api.Pose(action, 1, 1)])
    assert sway(take) < 0.02 if part == "hips" else sway(take) > 0.03


def test_a_wander_that_only_stands_is_alive(library):
    assert sway(api.wander(library, 10, "idle")) > 0.03
