"""What staging works out for a script: ways, stands, hands, timing and who gives way."""

import bpy
import numpy as np
import pytest
from scripting import (
    BENCH,
    CHAIR,
    COUNTER,
    CRATE,
    CUP,
    TABLE,
    add_character,
    add_floor,
    add_mark,
    add_solid,
    least_apart,
    play_at_random,
    track,
)
from staging import animate, contents, heads, joints, places
from stridepath import api
from stridepath.core.arrays import norm, to_xy


@pytest.fixture
def sample():
    return api.load_sample(mannequin=False)


@pytest.fixture
def pair():
    add_floor()
    return add_character("Anna", (-3, 0)), add_character("Ben", (3, 2), np.pi)


def speeds(take, fps=30):
    return np.abs(np.diff(to_xy(take.track))) * fps


def frames_of(played):
    return [(each.frame_start, each.frame_end) for each in played.beats]


def measure_gaze(take, frame):
    """The direction in which the head is turned, as an angle over the floor."""
    bpy.context.scene.frame_set(frame)
    bone = take.armature.pose.bones[api.bone_map(take.armature)["head"]]
    turn = (take.armature.matrix_world @ bone.matrix).to_3x3() @ bone.bone.matrix_local.to_3x3().inverted()
    return np.angle(complex(-turn[0][1], -turn[1][1]))


@pytest.mark.parametrize("fps", [pytest.param(24, marks=pytest.mark.versions), 60])
def test_beats_follow_each_other_and_all_takes_have_the_same_frames(sample, pair, fps):
    bpy.context.scene.render.fps = fps
    add_mark("Mark", (0, -2))
    played = api.play_script(sample, "Anna walks to Mark. Anna waits 2 s. Meanwhile Ben faces Anna.", frame_start=11)
    (start, arrival), wait, turn = frames_of(played)
    assert start == 11 and wait == (arrival, arrival + 2 * fps) and turn[0] == arrival
    anna, ben = played.takes
    assert (anna.armature, ben.armature) == pair
    assert (anna.frame_start, anna.frame_end) == (ben.frame_start, ben.frame_end)
    hips = track(anna)
    assert (
        abs(hips[0] + 3) < 0.03 and abs(hips[arrival - 11] + 2j) < 0.02 and np.abs(track(ben) - (3 + 2j)).max() < 0.15
    )


def test_one_walk_flows_into_the_next(sample, pair):
    add_mark("Mark", (0, 0)), add_mark("Window", (3, -1.5))
    played = api.play_script(sample, "Anna walks to Mark. Anna walks to Window.")
    row = played.beats[0].frame_end - 1
    assert abs(to_xy(played.takes[0].track[row])) < 0.1 and speeds(played.takes[0])[row] > 0.8


def test_a_beat_takes_a_curve_a_pace_and_cues(sample, pair):
    api.create_curve([(-3, 0), (-1, 0), (1, -2), (4, -2)], "Path", bezier=True)
    plain = api.play_script(sample, "Anna walks along Path.")
    hips = to_xy(plain.takes[0].track)
    assert np.abs(hips - (1 - 2j)).min() < 0.1 and abs(hips[-1] - (4 - 2j)) < 0.05
    waiting = api.play_script(sample, "Anna walks along Path [at=2, wait=2].")
    assert (np.abs(to_xy(waiting.takes[0].track) + 1) < 0.15).sum() > 60
    slow = api.play_script(sample, "Anna walks along Path at 70% speed.")
    assert speeds(slow.takes[0]).max() < 0.85 * speeds(plain.takes[0]).max()


def test_a_frame_is_met_by_setting_off_later_or_by_hurrying(sample, pair):
    add_mark("Mark", (4, 0))
    usual = api.play_script(sample, "Anna walks to Mark.").beats[0].frame_end
    for frame in (usual + 90, usual - 20):
        played = api.play_script(sample, f"Anna walks to Mark by frame {frame}.")
        hips = to_xy(played.takes[0].track)
        assert (
            played.beats[0].frame_end == frame and abs(hips[frame - 1] - 4) < 0.03 and abs(hips[frame - 45] - 4) > 0.3
        )
    with pytest.raises(api.StridepathError, match=r"Line 1: .*earliest frame that would work is \d+"):
        api.play_script(sample, "Anna walks to Mark by frame 30.")


def test_the_idle_stay_alive_and_watch_whoever_acts(sample, pair):
    add_mark("Mark", (2, -1))
    played = api.play_script(sample, "Ben waits 1 s. Anna walks to Mark.")
    ben, anna = played.takes
    frame = played.beats[1].frame_end - 20
    assert abs(measure_gaze(ben, frame) - np.angle(to_xy(anna.track[frame - 1] - ben.track[frame - 1]))) < 0.25
    assert np.ptp(joints(ben, step=10)[:, -1], axis=0).max() > 0.005


def test_two_whose_ways_cross_keep_clear(sample):
    add_floor(), add_character("Anna", (-3, 0)), add_character("Ben", (0, -3), np.pi / 2)
    add_mark("East", (3, 0)), add_mark("North", (0, 3))
    played = api.play_script(sample, "Anna walks to East. Meanwhile Ben walks to North.")
    assert least_apart(played.takes) > 0.6 and played.beats[1].frame_end < played.beats[0].frame_end + 60


def test_two_change_places(sample, pair):
    add_mark("Hers", (-3, 0)), add_mark("His", (3, 2))
    anna, ben = api.play_script(sample, "Anna walks to His. Meanwhile Ben walks to Hers.").takes
    assert least_apart([anna, ben]) > 0.55
    assert abs(to_xy(anna.track[-1]) - (3 + 2j)) < 0.1 and abs(to_xy(ben.track[-1]) + 3) < 0.1


def test_one_who_stands_in_a_doorway_makes_way(sample):
    add_floor(), add_solid("Wall", [((-0.06, -6, 0), (0.06, -0.45, 2.4)), ((-0.06, 0.45, 0), (0.06, 6, 2.4))])
    add_character("Anna", (-3, 0)), add_character("Ben", (0.3, 0), np.pi), add_mark("Mark", (3, 0))
    ben, anna = api.play_script(sample, "Ben waits 1 s. Anna walks to Mark.").takes
    assert least_apart([anna, ben]) > 0.5 and abs(to_xy(anna.track[-1]) - 3) < 0.1 and abs(ben.track[-1, 1]) > 0.7


def test_several_walk_abreast_and_one_follows(sample):
    add_floor(), add_mark("Mark", (4, 0))
    for name, place in (("Anna", (-3, 0.5)), ("Ben", (-3, -0.5)), ("Cleo", (-5, 0))):
        add_character(name, place)
    played = api.play_script(sample, "Anna and Ben walk to Mark. Meanwhile Cleo follows Anna.")
    anna, ben, cleo = (to_xy(take.track) for take in played.takes)
    assert np.abs(anna - ben).max() < 1.2 and abs((anna[-1] + ben[-1]) / 2 - 4) < 0.3
    assert least_apart(played.takes) > 0.6 and (anna - cleo).real.min() > 0.8 and np.abs(anna - cleo).max() < 3


def test_things_go_on_free_space_and_from_one_to_another(sample, pair):
    add_solid("Table", TABLE, (0, 0)), add_solid("Counter", COUNTER, (-3, 3))
    cup, jar = add_solid("Cup", CUP, (-2.9, 2.6, 0.9)), add_solid("Jar", CUP, (-0.3, 0.3, 0.74))
    text = "Anna puts Cup on Table. Ben picks up Cup. Ben puts Cup on Counter."
    played = api.play_script(sample, text)
    on_table, at_end = places(cup, [played.beats[0].frame_end, played.takes[0].frame_end])
    assert abs(on_table[2] - 0.74) < 0.01 and np.abs(on_table[:2]).max() < 0.37 and norm(on_table - jar.location) > 0.1
    assert abs(at_end[2] - 0.9) < 0.01 and abs(at_end[0] + 3) < 0.3
    # Nothing of that play is left to move the cup before Anna comes for it.
    played = api.play_script(sample, "Ben waits 30 s. Anna picks up Cup.")
    frames = [played.beats[1].frame_start, played.takes[0].frame_end]
    before, held = places(cup, frames)
    wrists = heads(pair[0], [api.bone_map(pair[0])[f"hand.{side}"] for side in "LR"], frames)[1]
    assert norm(before - (-2.9, 2.6, 0.9)) < 1e-3 and norm(wrists - held).min() < 0.2


def test_a_thing_on_the_floor_is_walked_round(sample, pair):
    crate = add_solid("Crate", CRATE, (-2.4, 0))
    add_mark("Mark", (0, 0)), add_mark("Window", (3, 0))
    played = api.play_script(
        sample, "Anna picks up Crate. Anna walks to Mark. Anna puts it down. Anna walks to Window."
    )
    (left,) = places(crate, [played.takes[0].frame_end])
    assert (
        abs(left[2]) < 0.01 and np.abs(to_xy(played.takes[0].track - left))[played.beats[3].frame_start :].min() > 0.35
    )


def test_two_share_a_bench_and_one_stands_up_to_leave(sample, pair):
    add_solid("Bench", BENCH, (0, 0)), add_mark("Mark", (3, -2))
    played = api.play_script(sample, "Ben is sitting on Bench. Anna sits on Bench. Ben walks to Mark.")
    ben, anna = (joints(take)[:, :2].mean(axis=1) for take in played.takes)
    row = played.beats[1].frame_end - 1
    assert max(ben[0, 2], ben[row, 2], anna[row, 2], anna[-1, 2]) < 0.65 and least_apart(played.takes) > 0.45
    assert abs(to_xy(ben[-1]) - (3 - 2j)) < 0.05


def test_a_clip_is_performed_on_the_spot_or_in_passing(sample, pair):
    add_mark("Mark", (4, 0))
    for text in ('Anna performs "wave".', 'Anna walks to Mark. Meanwhile Anna performs "wave".'):
        played = api.play_script(sample, text)
        body, beat = joints(played.takes[0]), played.beats[-1]
        assert (body[:, -1, 2] - body[:, 9, 2])[beat.frame_start : beat.frame_end].max() > 0 and beat.frame_start == 1


def test_a_fence_is_jumped_over_and_a_stage_onto_and_off(sample, pair):
    add_solid("Fence", [((-0.04, -2, 0), (0.04, 2, 0.4))])
    add_solid("Stage", [((2.8, -5.5, 0), (5.8, -2.5, 0.5))])
    played = api.play_script(
        sample, "Anna jumps over Fence. Anna jumps onto Stage. Anna waits 1 s. Anna jumps off Stage."
    )
    over, onto, _, off = (played.takes[0].track[each.frame_end - 1] for each in played.beats)
    assert over[0] > 0.5 and abs(over[1]) < 2 and abs(onto[2] - 0.5) < 0.01 and abs(off[2]) < 0.01


def test_a_scene_goes_on_from_the_takes_before_it(sample, pair):
    add_solid("Chair", CHAIR, (0, 0)), add_mark("Mark", (3, -2))
    cup = add_solid("Cup", CUP, (-3, 0))
    first = api.play_script(sample, "Anna is holding Cup. Anna sits on Chair.").takes[0]
    start = first.frame_end + 1
    second = api.play_script(sample, "Anna walks to Mark.", frame_start=start).takes[0]
    before, after = heads(pair[0], pair[0].data.bones.keys(), [start - 1, start])
    assert norm(after - before).max() < 0.01 and abs(to_xy(places(cup, [second.frame_end])[0]) - (3 - 2j)) < 0.6


def test_each_has_a_library_and_a_character_with_its_own_animation_is_only_looked_at(sample, pair, library):
    animate(pair[1], "location", {1: (3, 2, 0), 60: (3, -2, 0)})
    action, beats = pair[1].animation_data.action, [api.Beat("looks", ("Anna",), "Ben", seconds=3)]
    (take,) = api.play_script({pair[0]: sample, "Ben": library}, beats).takes
    assert pair[1].animation_data.action == action and abs(measure_gaze(take, 80) - np.angle(6 - 2j)) < 0.15


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("Anna sits on Cup.", "Anna is to sit on 'Cup'"),
        ("Anna sits on Chair.", "Ben is sitting on 'Chair'"),
        ("Anna picks up Jar.", "Write 'Ben gives Jar to Anna.'"),
        ("Anna walks to Cell.", "no way"),
        ("Anna picks up Lamp.", "'Lamp'"),
        ("Anna waits by frame 20.", "earliest frame that would work is 31"),
        ("Anna waits by frame 900000.", "30 minutes"),
        ("Anna waits 1 s [at=1, wait=2].", "goes nowhere"),
    ],
)
def test_what_cannot_be_done_is_refused_by_its_line_and_changes_nothing(sample, pair, line, cause):
    add_solid("Chair", CHAIR, (0, 3)), add_solid("Cup", CUP), add_solid("Jar", CUP, (1, 1))
    add_solid("Lamp", CUP, (0, -2, 3.2)), add_mark("Cell", (5, -5))
    add_solid("Walls", [((3, -6, 0), (3.1, -3, 2)), ((3, -3.1, 0), (6, -3, 2))])
    before = contents()
    with pytest.raises(api.StridepathError, match=r"^Line 3: ") as refusal:
        api.play_script(sample, f"Ben is sitting on Chair. Ben is holding Jar.\nAnna waits 1 s.\n{line}")
    assert cause in str(refusal.value) and contents() == before


@pytest.mark.parametrize("seed", range(6))
def test_a_random_script_in_a_random_room_passes_the_check(sample, seed):
    played = play_at_random(sample, seed)
    assert not any(take.report.faults for take in played.takes) and least_apart(played.takes) > 0.42
    assert len({(take.frame_start, take.frame_end) for take in played.takes}) == 1
    for before, beat in zip(played.beats, played.beats[1:], strict=False):
        assert beat.frame_end >= beat.frame_start >= (1 if beat.beat.meanwhile else before.frame_end)


def test_a_character_that_is_not_named_is_walked_round(sample, pair):
    pair[1].location = 0, 0, 0
    api.add_mannequin(pair[1]), add_mark("Mark", (3, 0))
    (take,) = api.play_script(sample, "Anna walks to Mark.").takes
    assert np.abs(to_xy(take.track)).min() > 0.5


def test_the_next_sets_off_while_one_who_has_stood_up_pushes_the_chair_in(sample, pair):
    add_solid("Chair", CHAIR, (0, 0)), add_solid("Table", TABLE, (0.7, 0))
    played = api.play_script(sample, "Ben is sitting on Chair. Ben stands up. Anna shakes hands with Ben.")
    ben, risen = joints(played.takes[0])[:, :2].mean(axis=1), played.beats[1].frame_end
    assert ben[risen - 1, 2] > 0.75 and abs(to_xy(ben[-1] - ben[risen - 1])) > 0.2 and least_apart(played.takes) > 0.5
