"""Looks, reaches and carries as Blender plays them, and as they are stored."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from mathutils import Quaternion, Vector
from staging import animate, box, contents, empty, heads, keys_of, make_rig, places, rigify_human
from stridepath import api
from stridepath.core.arrays import dot, norm, unit
from stridepath.scene.store import stored

STOPS = [api.Cue(2, frame=70, wait=2), api.Cue(5, frame=260, wait=2)]


@pytest.fixture
def line():
    return api.create_curve([(0, 0), (7, 0)])


@pytest.fixture
def cup():
    return box((2.36, -0.28, 0.9), (2.44, -0.2, 1.0))


def gazes(armature, bone, frames):
    """For a rig that rests facing -Y."""
    ahead = armature.data.bones[bone].matrix_local.to_3x3().inverted() @ Vector((0, -1, 0))
    found = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        found.append(armature.pose.bones[bone].matrix.to_3x3() @ ahead)
    return np.array(found)


def degrees_between(a, b):
    return np.degrees(np.arccos(np.clip(dot(unit(a), unit(b)), -1, 1)))


def test_another_character_is_looked_in_the_face_while_both_walk(library, line):
    other, rig, frames = make_rig(size=0.7), make_rig(), range(20, 60, 5)
    api.follow_curve(library, api.create_curve([(9, 2), (3, 2)]), target=other)
    api.follow_curve(library, line, target=rig, cues=[api.Look(other)])
    toward = heads(other, ["Head"], frames)[:, 0] - heads(rig, ["Head"], frames)[:, 0]
    assert degrees_between(gazes(rig, "Head", frames), toward).max() < 5


def test_rigifys_eyes_make_up_what_the_neck_cannot(library, line):
    rig, place, frames = rigify_human(face=True), (2.8, 0.1, 3.2), range(90, 121, 10)
    api.follow_curve(library, line, target=rig, cues=[STOPS[0], api.Look(place, frames=(90, 120))])
    toward = place - heads(rig, ["MCH-eye.L"], frames)[:, 0]
    assert degrees_between(gazes(rig, "MCH-eye.L", frames), toward).max() < 5
    assert degrees_between(gazes(rig, "ORG-spine.006", frames), toward).min() > 10


@pytest.mark.parametrize("make", [lambda: make_rig(seed=1, a_pose=0.7, fbx_like=True, fingers=True), rigify_human])
def test_a_hand_stays_on_a_moving_handle_on_any_rig(make, library, line):
    rig, handle, frames = make(), empty(), range(90, 121, 3)
    animate(handle, "location", {90: (2.45, -0.2, 1.1), 105: (2.3, -0.4, 1.3), 120: (2.4, 0, 1.0)})
    api.follow_curve(library, line, target=rig, cues=[STOPS[0], api.Reach(handle, frames=(90, 120))])
    shown = ["ORG-hand.R", "ORG-f_middle.01.R"] if "torso" in rig.data.bones else ["RightHand", "RightHandMiddle1"]
    apart = norm(heads(rig, shown, frames) - places(handle, frames)[:, None])
    assert apart[:, 1].max() < 0.05 and np.ptp(apart, axis=0).max() < 0.002


def test_a_hand_slides_along_the_top_of_a_rail(library, line):
    rig, rail = make_rig(), box((0, -0.42, 0.96), (7, -0.38, 1.0))
    api.follow_curve(library, line, target=rig, cues=[api.Reach(rail, frames=(30, 90))])
    wrists = heads(rig, ["RightHand"], range(30, 91, 10))[:, 0]
    assert np.abs(wrists[:, 1:] - (-0.38, 1.03)).max() < 0.04 and (np.diff(wrists[:, 0]) > 0.2).all()


@pytest.mark.parametrize("mode", ["XYZ", "QUATERNION"])
def test_a_thing_is_carried_to_a_table_and_goes_back_with_another_take(mode, library, line, cup):
    rig, table, home = make_rig(), box((5.3, -1, 0), (6, -0.1, 0.75)), cup.location.copy()
    cup.parent = empty(rotation_euler=(0.3, 0, 1), scale=(2, 2, 2))
    bpy.context.view_layer.update()
    cup.matrix_parent_inverse, cup.rotation_mode = cup.parent.matrix_world.inverted(), mode
    cues = [*STOPS, api.Carry(cup, table, frames=(100, 290))]
    for _ in range(2):  # the second finds the thing where the first did
        take = api.follow_curve(library, line, target=rig, cues=cues)
        before, lifted, held, after = places(cup, [1, 100, 200, take.frame_end])
        assert norm(np.array([before, lifted]) - home).max() < 0.003
        assert norm(held - heads(rig, ["RightHand"], [200])[0, 0]) < 0.15
        assert after[2] == pytest.approx(0.8, abs=0.003) and 5.34 < after[0] < 5.6 and -0.5 < after[1] < -0.14
        assert (cup.matrix_world.to_quaternion() @ Vector((0, 0, 1))).z > 0.9999
    assert cup.location == home
    api.follow_curve(library, line, target=rig)
    assert norm(places(cup, [1, 200, 400]) - home).max() < 1e-5
    rig.stridepath.take_index = 0
    assert norm(places(cup, [400])[0] - after) < 1e-3
    for entry in list(rig.stridepath.takes)[::-1]:
        stored.unlist_take(rig, entry.action)
    assert not cup.animation_data.nla_tracks and norm(places(cup, [400])[0] - home) < 1e-5


@pytest.mark.versions
def test_one_character_picks_up_what_another_has_put_down(library, line, cup):
    first, second = make_rig(), make_rig()
    api.follow_curve(library, line, target=first, cues=[*STOPS, api.Carry(cup, (5.4, -0.3, 0.9), frames=(100, 290))])
    cues = [api.Cue(2, frame=400, wait=2), api.Carry(cup, hand="L", frames=(430, 431))]
    take = api.follow_curve(library, api.create_curve([(7.8, -0.1), (3, -0.1)]), target=second, cues=cues)
    assert norm(places(cup, [300, 429, 430]) - (5.4, -0.3, 0.95)).max() < 0.003
    assert places(cup, [take.frame_end])[0, 0] < 3


def test_what_cannot_be_done_is_refused_and_changes_nothing(library, line, cup):
    rig, moving = make_rig(), empty("Ball")
    animate(moving, "location", {1: (0, 0, 0), 9: (1, 0, 0)})
    before = contents()
    for cue, told in (
        (api.Carry(moving), "'Ball' moves by itself"),
        (api.Carry((1, 0, 1)), "needs an object"),
        (api.Carry(cup, frames=(150, 160)), "out of reach.*Stand at 2"),
        (api.Look(rig), "itself"),
        (api.Look("Ball"), "neither a point nor an object"),
        (api.Look((1, 2)), "three numbers"),
        (api.Look(moving, bone="head"), "no such bone"),
        (api.Reach(moving, hand="both"), "'L' or 'R'"),
        (api.Layer("juggle"), "no clip named 'juggle'"),
        (api.Layer("walk", parts="legs"), "'upper' or"),
    ):
        with pytest.raises(api.StridepathError, match=told):
            api.follow_curve(library, line, target=rig, cues=[cue])
    assert contents() == before and cup.animation_data is None


def test_flat_fingers_are_relaxed_unless_the_artist_has_posed_them(library, line):
    rig = make_rig(fingers=True)
    rig.pose.bones["LeftHandIndex1"].rotation_quaternion = Quaternion((1, 0, 0), 0.5)
    for _ in range(2):
        keys = keys_of(api.follow_curve(library, line, target=rig).action)
        assert not any("LeftHandIndex" in path for path, _ in keys)
        assert len(keys['pose.bones["RightHandIndex2"].rotation_quaternion', 0]) == 1
        bpy.context.scene.frame_set(20)
        assert rig.pose.bones["RightHandIndex2"].rotation_quaternion.angle == pytest.approx(np.radians(24), abs=0.05)


@pytest.mark.versions
def test_acting_cues_are_saved_and_their_spans_stay_put_when_the_curve_is_edited(line, cup, files):
    cues = [
        api.Look((3.0, 2.0, 1.5), along=(1, 4)),
        api.Layer("wave", "arm.L", 0.5, frames=(10, 50)),
        api.Reach(cup, "L", "fist", along=(2, 2)),
        api.Carry(cup, (5.0, 0.0, 1.0), along=(2, 7)),
        api.HandPose("point"),
    ]
    api.store_cues(line, cues)
    assert api.cues_of(line) == cues
    line.data.splines[0].points[0].co.x = -2
    line.data.splines[0].points[1].co.x = 9
    name, cup_name = line.name, cup.name
    files.reopen()
    line, cup = bpy.data.objects[name], bpy.data.objects[cup_name]
    look, layer, reach, carry, _ = api.cues_of(line)
    assert (look, layer) == (replace(cues[0], along=(3, 6)), cues[1])
    assert (reach.target, reach.along, carry.along) == (cup, (4, 4), (4, 11))


def test_a_hand_pose_has_its_way_over_posed_fingers(library, line):
    rig = make_rig(fingers=True)
    rig.pose.bones["RightHandIndex2"].rotation_quaternion = Quaternion((1, 0, 0), 0.2)
    api.follow_curve(library, line, target=rig, cues=[api.HandPose("fist")])
    bpy.context.scene.frame_set(20)
    assert rig.pose.bones["RightHandIndex2"].rotation_quaternion.angle > 1.5


def test_a_thing_follows_a_polished_arm_and_is_never_snatched_from_afar(library, line, cup):
    rig, cues = make_rig(), [STOPS[0], api.Carry(cup, frames=(100, 101))]
    take = api.follow_curve(library, line, target=rig, cues=cues)
    for frame in range(170, 200):
        bpy.context.scene.frame_set(frame)
        rig.pose.bones["RightForeArm"].rotation_quaternion @= Quaternion((0, 0, 1), 0.6)
        rig.pose.bones["RightForeArm"].keyframe_insert("rotation_quaternion")
    api.follow_curve(library, line, target=rig, cues=cues, polish=take)
    assert np.ptp(norm(places(cup, [150, 185]) - heads(rig, ["RightHand"], [150, 185])[:, 0])) < 0.002
    cup.location.y += 0.25
    with pytest.raises(api.StridepathError, match="locked, the hand is 25 cm from"):
        api.follow_curve(library, line, target=rig, cues=cues, lock=(80, 140))
    rig.animation_data_clear()
    api.follow_curve(library, line, target=rig, cues=cues)
    assert norm(places(cup, [99, 100]) - cup.location).max() < 0.003


def test_a_new_cue_is_for_the_selected_object_and_begins_beside_it(line, cup):
    bpy.context.scene.stridepath.curve = line
    for kind in ("SIT", "CARRY", "REACH"):
        bpy.ops.stridepath.add_cue(kind=kind)
    sit, carry, reach = api.cues_of(line)
    assert sit.seat == carry.target == reach.target == cup
    assert [sit.at, *carry.along, reach.along[0]] == pytest.approx([2.4, 2.1, 7, 2.1], abs=0.01)
