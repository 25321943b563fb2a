"""Paired acts in scripts: the keys of a thing that changes hands, and two clips of a pair."""

import bpy
import numpy as np
import pytest
from making import BODY, samples, write_bvh
from staging import PARTS, box, hips, joints, make_rig, places
from stridepath import api
from stridepath.core.arrays import norm, to_xy, to_xyz
from stridepath.core.motion import quat
from stridepath.scene.keys import actions
from stridepath.scene.props import carry_strips

TO_AND_FRO = "Anna gives Book to Ben.\nBen gives Book to Anna.\nAnna gives Book to Ben."
HANDS = [PARTS.index("hand.L"), PARTS.index("hand.R")]


@pytest.fixture
def couple():
    anna, ben = make_rig(fingers=True), make_rig(size=0.85)
    anna.name, ben.name, ben.location = "Anna", "Ben", (1.5, 1, 0)
    return anna, ben


@pytest.fixture
def book():
    thing = box((0.4, -0.8, 0.9), (0.56, -0.76, 1.12))
    thing.name, thing.rotation_euler.z = "Book", 0.6
    return thing


def watch(thing, takes):
    """The thing's place on each frame, once it is seen never to jump, nor to move out of a hand."""
    worlds = []
    for frame in range(takes[0].frame_start, takes[0].frame_end + 1):
        bpy.context.scene.frame_set(frame)
        worlds.append(np.array(thing.matrix_world.normalized()))
    middles, axes = np.array(worlds)[:, :3, 3], np.array(worlds)[:, :3, :3]
    assert norm(np.diff(middles, 2, axis=0)).max() < 0.02 and np.abs(np.diff(axes, axis=0)).max() < 0.2
    nearest = np.min([norm(joints(take)[:, HANDS] - middles[:, None]).min(axis=1) for take in takes], axis=0)
    assert nearest[1:][norm(np.diff(middles, axis=0)) > 0.001].max() < 0.25
    return middles


@pytest.mark.versions
def test_a_thing_goes_to_and_fro_in_each_play_and_an_earlier_play_comes_back(library, couple, book):
    first = api.play_script(library, TO_AND_FRO).takes
    before = watch(book, first)
    assert [len(track.strips) for track in book.animation_data.nla_tracks] == [2, 2]
    watch(book, api.play_script(library, "Ben gives Book to Anna.\nAnna gives Book to Ben.").takes)
    for take in first:
        take.armature.stridepath.take_index = 0
    assert watch(book, first) == pytest.approx(before, abs=1e-4)


def test_edits_to_the_keys_of_a_thing_that_changes_hands_are_kept(library, couple, book):
    scene = api.play_script(library, TO_AND_FRO)
    frame = scene.beats[0].frame_end
    action = carry_strips.find_carries(scene.takes[1].action)[book]
    curve = actions.index_heard(action, book)["delta_location", 2]
    curve.keyframe_points.insert(frame, curve.evaluate(frame) + 0.05)
    (edited,) = places(book, [frame])
    again = api.play_script(library, f"{TO_AND_FRO}\nBen waits 1 s.")
    assert carry_strips.find_carries(again.takes[1].action)[book] != action
    assert places(book, [frame])[0] == pytest.approx(edited, abs=0.005)


def test_a_take_after_the_scene_goes_on_with_the_thing_in_the_last_hand(library, couple, book):
    _, ben = api.play_script(library, "Anna gives Book to Ben.").takes
    x, y, _ = ben.track[-1]
    onward = api.follow_curve(
        library, api.create_curve([(x, y), (x + 3, y)]), ben.armature, frame_start=ben.frame_end + 1
    )
    assert norm(joints(onward)[-1, HANDS] - places(book, [onward.frame_end])).min() < 0.25


def test_two_clips_from_files_are_played_in_their_captured_places(folder, tmp_path, couple):
    clips = {}
    for name, at, heading in (("Lead", 2 + 1j, 0.5), ("Follow", 2 + 2j, 0.3)):
        walk = samples()["walk start"].motion[:90]
        own = BODY.hips(walk.positions)
        clips[name] = at + to_xy(own - own[0]) * np.exp(1j * heading)
        turned = quat.rotate_about_z(walk.rotations, np.array(heading))
        write_bvh(tmp_path / f"{name}.bvh", BODY.pose(turned, to_xyz(clips[name], own[:, 2])))
    library = api.import_clips([folder, tmp_path])
    scene = api.play_script(library, 'Anna performs "Lead" with Ben as "Follow".\nAnna shakes hands with Ben.')
    anna, ben = (hips(joints(take))[scene.beats[0].frame_end - 110 : scene.beats[0].frame_end] for take in scene.takes)
    apart, captured = np.abs(ben - anna), 0.925 * np.abs(clips["Follow"] - clips["Lead"])
    assert [apart.max(), apart.min()] == pytest.approx([captured.max(), captured.min()], abs=0.08)
    assert abs(anna[-1] - anna[0]) == pytest.approx(0.925 * abs(clips["Lead"][-1] - clips["Lead"][0]), abs=0.15)
