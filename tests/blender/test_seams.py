"""Where new motion meets locked frames or the take before, and what becomes of takes that are made again."""

import numpy as np
import pytest
from staging import box, heads, make_rig, places
from stridepath import api
from stridepath.core.arrays import norm


def line(*points):
    return api.create_curve(points)


def hips_on(rig, first, last):
    bones = api.bone_map(rig)
    return heads(rig, [bones["thigh.L"], bones["thigh.R"]], range(first, last + 1)).mean(axis=1)


def hardest_jolt(rig, first, last):
    return norm(np.diff(hips_on(rig, first, last), 2, axis=0)).max() * 30**2


def test_two_with_locked_frames_and_time_to_spare_arrive_on_their_frame(library):
    pair, curve = [make_rig(), make_rig()], line((0, 0), (11, 0))
    api.meet(library, curve, pair, wait=0.5)
    for take in api.meet(library, curve, pair, wait=0.5, frame=300, lock=(25, 45)):
        left = norm(take.track - take.track[-1])
        assert take.moved(25) == 25 and left[250] > 0.7 and left[302] < 0.1


@pytest.mark.parametrize("lock", [(100, 140), (60, 130)])
def test_a_follower_waits_before_locked_frames_in_which_its_leader_now_waits(lock, library):
    leader, follower, curve = make_rig(), make_rig(), line((0, 0), (8, 0))
    api.follow_curve(library, curve, leader)
    (old,) = api.follow_leader(library, leader, [follower])
    ahead = api.follow_curve(library, curve, leader, cues=[api.Cue(4.8, wait=2)])
    (new,) = api.follow_leader(library, leader, [follower], lock=lock)
    first, last = map(new.moved, lock)
    assert first > lock[0] + 45 and new.track[first - 1 : last] == pytest.approx(
        old.track[lock[0] - 1 : lock[1]], abs=1e-3
    )
    assert norm(ahead.track - new.track[: len(ahead.track)]).min() > 0.9


@pytest.mark.parametrize("gap", [0.95, 1.45, 2.0])
def test_a_follower_at_another_gap_gets_to_its_locked_frames_with_no_jolt(gap, library):
    leader, follower = make_rig(), make_rig()
    api.follow_curve(library, line((0, 0), (8, 0)), leader)
    api.follow_leader(library, leader, [follower])
    (take,) = api.follow_leader(library, leader, [follower], gap, lock=(80, 110))
    assert hardest_jolt(follower, take.moved(80) - 10, take.moved(110) + 10) < 15


@pytest.mark.parametrize("waits", [(3, 0), (8, 0), (0, 2)])
def test_takes_that_are_made_again_in_order_leave_nothing_of_the_old_ones_playing(waits, library):
    rig, curves = make_rig(), [line((0, 0), (3, 0)), line((3, 0), (7, 0))]
    for wait in waits:
        first = api.follow_curve(library, curves[0], rig, cues=[api.Cue(1.5, wait=wait)] if wait else [])
        second = api.follow_curve(library, curves[1], rig, frame_start=first.frame_end + 1)
    assert norm(np.diff(hips_on(rig, 1, second.frame_end + 270), axis=0)).max() < 0.1


def test_making_one_leg_of_a_patrol_again_leaves_the_later_ones(library):
    rig, curves, takes = make_rig(), [line((0, 0), (2, 0)), line((2, 0), (0, 0))], []
    for curve in curves * 2:
        start = takes[-1].frame_end + 1 if takes else 1
        takes.append(api.follow_curve(library, curve, rig, frame_start=start, end_standing=True))
    before = hips_on(rig, takes[3].frame_start, takes[3].frame_end)
    api.follow_curve(library, curves[1], rig, frame_start=takes[1].frame_start, end_standing=True, seed=1)
    assert hips_on(rig, takes[3].frame_start, takes[3].frame_end) == pytest.approx(before, abs=1e-4)


@pytest.mark.parametrize("end", [(0, 0), (3, 3), (7, 0)])
def test_one_who_is_under_way_turns_to_the_next_curve_smoothly_and_holds_its_cup_steady(end, library):
    rig, cup = make_rig(), box((-0.04, -0.04, -0.04), (0.04, 0.04, 0.04))
    cup.location = 0.35, -0.3, 0.95
    first = api.follow_curve(
        library, line((0, 0), (3, 0)), rig, cues=[api.Cue(0, wait=1), api.Carry(cup, along=(0, 9))]
    )
    seam = first.frame_end
    second = api.follow_curve(library, line((3, 0), end), rig, frame_start=seam + 1)
    assert second.track[-1, :2] == pytest.approx(end, abs=0.05) and hardest_jolt(rig, seam - 3, seam + 15) < 15
    held = places(cup, range(seam - 3, seam + 16))
    assert np.ptp(held[:, 2]) < 0.05 and norm(np.diff(held, 2, axis=0)).max() * 30**2 < 15


def test_one_who_turns_back_before_a_wall_does_not_brake_into_it(library):
    rig, ground = make_rig(), [box((-2, -3, -0.1), (6, 3, 0)), box((3.7, -3, 0), (3.8, 3, 2))]
    first = api.follow_curve(library, line((0, 0), (3, 0)), rig, ground=ground)
    second = api.follow_curve(library, line((3, 0), (0, 0)), rig, ground=ground, after=first.action)
    assert second.track[:, 0].max() < 3.4 and second.track[-1, 0] < 0.05
