"""A director's notes on a script stay local, and what the artist has done to its takes carries over."""

import bpy
import numpy as np
import pytest
from mathutils import Quaternion
from scripting import COUNTER, CUP, add_character, add_floor, add_mark, add_solid
from staging import joints, keys_of, places
from stridepath import api
from stridepath.core.arrays import norm
from stridepath.core.planners.script import actor
from stridepath.scene.library import cache

ERRAND = "Anna walks to Mark.\nAnna waits {} s.\nAnna picks up Cup.\nAnna walks to {}."


@pytest.fixture
def sample():
    add_floor(), add_solid("Counter", COUNTER, (2, 2)), add_solid("Cup", CUP, (1.85, 2, 0.9))
    add_character("Anna", (-3, 0)), add_character("Ben", (-2, 3))
    add_mark("Mark", (-1, 0)), add_mark("Window", (0, -2)), add_mark("Corner", (-1, 4))
    return api.load_sample(mannequin=False)


@pytest.fixture
def solved(monkeypatch):
    """The first frame of each stint that is solved."""
    firsts = []

    def solve(performer, shot, build, original=actor.solve_among_movers):
        firsts.append(shot.clock.frame_start)
        return original(performer, shot, build)

    monkeypatch.setattr(actor, "solve_among_movers", solve)
    return firsts


def turn_head(take, frames):
    bone = take.armature.pose.bones[api.bone_map(take.armature)["head"]]
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        bone.rotation_quaternion @= Quaternion((1, 0, 0), 0.6)
        bone.keyframe_insert("rotation_quaternion")
    return bone


def read_turn(bone, frame):
    bpy.context.scene.frame_set(frame)
    return bone.rotation_quaternion.copy()


def test_a_longer_wait_moves_what_follows_and_solves_only_itself(sample, solved):
    first = api.play_script(sample, ERRAND.format(2, "Window"))
    before, resumes = joints(first.takes[0]), first.beats[1].frame_end
    solved.clear()
    later = joints(api.play_script(sample, ERRAND.format(3, "Window")).takes[0])
    assert len(later) == len(before) + 30 and norm(later[resumes + 30 :] - before[resumes:]).max() < 0.002
    assert solved == [first.beats[1].frame_start + 1]


def test_a_changed_beat_leaves_the_earlier_ones_alone(sample, solved):
    first = api.play_script(sample, ERRAND.format(2, "Window"))
    before, leaves = joints(first.takes[0]), first.beats[3].frame_start - 15
    solved.clear()
    other = joints(api.play_script(sample, ERRAND.format(2, "Corner")).takes[0])
    assert norm(other[:leaves] - before[:leaves]).max() < 0.005 and min(solved) > first.beats[2].frame_start


def test_a_result_does_not_depend_on_what_is_remembered(sample):
    text = ERRAND + "\nAnna gives Cup to Ben."
    api.play_script(sample, text.format(2, "Window"))
    warm = api.play_script(sample, text.format(3, "Window")).takes
    kept = [(keys_of(take.action), take.report.notes, take.report.sources) for take in warm]
    cache.memory.drop(("script",))
    cold = api.play_script(sample, text.format(3, "Window")).takes
    assert [(keys_of(take.action), take.report.notes, take.report.sources) for take in cold] == kept


def test_a_changed_set_is_not_mistaken_for_the_old_one(sample):
    api.play_script(sample, "Anna walks to Window.")
    add_solid("Pillar", [((-1.7, -1.2, 0), (-1.3, -0.8, 2))])
    assert norm(api.play_script(sample, "Anna walks to Window.").takes[0].track - (-1.5, -1, 0)).min() > 0.45


def test_playing_again_supersedes_the_takes_of_those_who_are_written_out_too(sample):
    first = api.play_script(sample, "Ben picks up Cup. Anna walks to Mark.").takes
    (again,) = api.play_script(sample, "Anna walks to Window.").takes
    ben, anna = (take.armature for take in first)
    assert api.take_of(anna).action == again.action and api.take_of(ben) is None
    assert all(take.action in [each.action for each in take.armature.stridepath.takes] for take in first)
    assert norm(places(bpy.data.objects["Cup"], [first[0].frame_end])[0] - (1.85, 2, 0.9)) < 1e-4


def test_hand_edits_move_with_their_beat(sample):
    first = api.play_script(sample, ERRAND.format(2, "Window"))
    frame = first.beats[2].frame_start + 60
    bone = turn_head(first.takes[0], range(frame - 5, frame + 6))
    edited = read_turn(bone, frame)
    api.play_script(sample, ERRAND.format(3, "Corner"))
    assert read_turn(bone, frame + 30).rotation_difference(edited).angle < 0.05
    assert read_turn(bone, frame).rotation_difference(edited).angle > 0.3


def test_locked_frames_outlast_a_new_seed_and_move_with_a_longer_wait(sample):
    first = api.play_script(sample, ERRAND.format(2, "Window"))
    start, end = first.beats[2].frame_start + 20, first.beats[2].frame_end - 10
    turn_head(first.takes[0], range(start + 20, start + 30))
    keys, cup = keys_of(first.takes[0].action, start, end), bpy.data.objects["Cup"]
    held = places(cup, [end])
    again = api.play_script(sample, ERRAND.format(3, "Corner"), seed=5, lock=(start, end), polish=False).takes[0]
    moved = keys_of(again.action, start + 30, end + 30)
    assert all(np.allclose(moved[key], np.add(own, (30, 0))) for key, own in keys.items() if own)
    assert norm(np.diff(joints(again), 2, axis=0)).max() < 0.08 and norm(places(cup, [end + 30]) - held) < 0.002
    with pytest.raises(api.StridepathError, match=r"^Line 1: .*Unlock"):
        api.play_script(sample, ERRAND.format(3, "Corner").replace("Mark", "Window"), lock=(1, 90))
