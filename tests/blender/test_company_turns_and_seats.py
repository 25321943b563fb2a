"""Companies that turn back where there is no room, follow someone who steps aside, shake hands or sit down."""

import bpy
import numpy as np
import pytest
from staging import PARTS, box, hips, joints, make_rig
from stridepath import api


def line(*points):
    return api.create_curve(list(points))


def floor():
    return box((-6, -5, -0.1), (16, 5, 0))


def places_of(takes):
    return np.array([take.track[:, 0] + 1j * take.track[:, 1] for take in takes])


@pytest.mark.parametrize(("count", "is_walled"), [(2, True), (3, False)])
def test_a_file_with_no_room_to_pass_is_led_back_by_its_last(count, is_walled, library):
    walls = [box((3, side - 0.05, 0), (12, side + 0.05, 2.4)) for side in (-0.6, 0.6)] if is_walled else []
    ground = [floor(), *walls] if is_walled else [box((-6, -5, -0.1), (3, 5, 0)), box((3, -0.55, -0.1), (12, 0.55, 0))]
    rigs = [make_rig() for _ in range(count)]
    there = api.together(library, line((0, 0), (9, 0)), rigs, ground=ground, end_standing=True)
    back = api.together(library, line((9, 0), (1, 0)), rigs, ground=ground, frame_start=there[0].frame_end + 1)
    places = places_of(back)
    assert np.abs(places[places.real > 3.5].imag).max() < 0.15 and np.diff(places.real, axis=0)[:, :150].max() < -0.6


@pytest.mark.parametrize("sits_too", [False, True])
def test_a_follower_waits_on_the_way_while_its_leader_sits(sits_too, library):
    leader, sit = make_rig(), api.Sit(4, box((3, 1.1, 0), (5, 1.7, 0.45)), wait=1)
    ahead = api.follow_curve(library, line((0, 0), (9, 0)), leader, cues=[sit])
    (take,) = api.follow_leader(library, leader, [make_rig()], cues=[sit] * sits_too)
    (led,), (own,) = places_of([ahead]), places_of([take])
    assert np.abs(led - own[: len(led)]).min() > 0.8 and np.abs(np.diff(own)).max() * 30 < 2.2
    assert own.imag.max() > 1.1 if sits_too else own.imag.max() < 0.3 and np.diff(own.real).min() > -0.01


def test_two_shake_hands_when_a_reach_is_aimed_at_one_of_them(library):
    pair = make_rig(), make_rig(size=0.8)
    takes = api.meet(library, line((0, 0), (6, 0)), pair, at=3, cues=[api.Reach(pair[1], along=(3, 3))])
    first, second = (joints(take)[:, PARTS.index("hand.R")] for take in takes)
    is_clasped = np.linalg.norm(first - second, axis=1) < 0.18
    assert is_clasped.sum() > 40 and np.abs(np.diff(first[is_clasped, 2])).sum() > 0.2


def test_one_who_brings_a_thing_to_a_meeting_changes_hands_to_shake(library):
    pair, cup = (make_rig(), make_rig()), box((-0.04, -0.04, 1), (0.04, 0.04, 1.1))
    takes = api.meet(library, line((0, 0), (6, 0)), pair, gap=1.6, cues=[api.Carry(cup), api.Reach(pair[1])])
    first, second = (joints(take) for take in takes)
    right, left = PARTS.index("hand.R"), PARTS.index("hand.L")
    (clasped,) = np.nonzero(np.linalg.norm(first[:, right] - second[:, right], axis=1) < 0.18)
    bpy.context.scene.frame_set(takes[0].frame_start + clasped[20])
    middle = np.mean([cup.matrix_world @ vertex.co for vertex in cup.data.vertices], axis=0)
    assert np.linalg.norm(middle - first[clasped[20], left]) < 0.15


@pytest.mark.parametrize(("spans", "sitters"), [([(2, 4)], 2), ([(2.75, 3.25)], 1), ([(3.4, 3.9), (2.1, 2.6)], 2)])
def test_as_many_of_a_meeting_sit_down_as_have_room(spans, sitters, library):
    cues = [api.Sit(3, box((west, 1.1, 0), (east, 1.6, 0.45)), wait=1) for west, east in spans]
    takes = api.meet(library, line((0, 0), (6, 0)), [make_rig(), make_rig()], at=3, cues=cues)
    first, second = (hips(joints(take)) for take in takes)
    assert sum(each.imag.max() > 1.1 for each in (first, second)) == sitters and np.abs(first - second).min() > 0.6


def test_two_who_do_not_stay_still_come_to_rest(library):
    takes = api.meet(library, line((0, 0), (6, 0)), [make_rig(), make_rig()], wait=0)
    assert np.abs(np.diff(places_of(takes))[:, -1]).max() * 30 < 0.15


def test_a_follower_goes_ahead_of_a_leader_who_turns_back_in_a_corridor(library):
    ground = [floor(), *(box((2, side - 0.05, 0), (12, side + 0.05, 2.4)) for side in (-0.6, 0.6))]
    leader, follower = make_rig(), make_rig()
    first = api.follow_curve(library, line((3, 0), (9, 0)), leader, ground=ground, end_standing=True).frame_end + 1
    api.follow_leader(library, leader, [follower], ground=ground)
    back = api.follow_curve(library, line((9, 0), (4, 0)), leader, ground=ground, frame_start=first)
    (take,) = api.follow_leader(library, leader, [follower], ground=ground, frames=(first, back.frame_end))
    led, own = places_of([back, take])
    assert (led - own).real.min() > 0.8 and np.abs(own.imag).max() < 0.15


def test_a_crowd_that_comes_from_both_sides_keeps_clear_of_those_who_go_to_a_seat(library):
    ways, sit = [line((0, 0), (12, 0)), line((12, 0), (0, 0))], api.Sit(6, box((5, 2.2, 0), (7, 2.8, 0.45)), wait=1)
    takes = api.crowd(library, ways, 4, width=3, cues=[sit])
    assert any(take.track[:, 1].max() > 2.2 for take in takes)
    assert not [fault for take in takes for fault in take.report.faults if fault.kind == "bump"]


def find_seated(takes):
    """For each take, whether its character is seated on each frame."""
    return np.array([joints(take)[:, PARTS.index("thigh.L"), 2] < 0.65 for take in takes])


@pytest.mark.parametrize(
    ("start", "end", "at"),
    [((0, 0), (4, 0), 4), ((4, 0), (8, 0), 0), ((4, -3), (4, 0), 3), ((4, 0), (4, -3), 0), ((3.4, 0), (4.6, 0), 0.6)],
)
def test_two_share_a_bench_wherever_the_curve_meets_it(start, end, at, library):
    sit = api.Sit(at, box((3, 1.1, 0), (5, 1.6, 0.45)), wait=2)
    takes = api.together(library, line(start, end), [make_rig(), make_rig()], cues=[sit])
    assert 1.5 < find_seated(takes).all(axis=0).sum() / 30 < 4.5


def test_three_leave_a_sofa_behind_a_table_without_passing_each_others_knees(library):
    sofa, back = box((1.8, 2.2, 0), (4.2, 2.9, 0.45)), box((1.8, 2.9, 0), (4.2, 3, 0.9))
    back.parent, back.matrix_parent_inverse = sofa, sofa.matrix_basis.inverted()
    ground, rigs = [floor(), sofa, back, box((2.2, 1, 0), (3.8, 1.8, 0.45))], [make_rig() for _ in range(3)]
    takes = api.together(library, line((-2, 0), (7, 0)), rigs, ground=ground, cues=[api.Sit(5, sofa, wait=1)])
    places = places_of(takes)
    in_gap = (places.imag > 1.8).all(axis=0)
    assert find_seated(takes).all(axis=0).any() and (places.imag[1:] > 1.8).all(axis=0).sum() > 60
    assert np.diff(places.real, axis=0)[:, in_gap].max() < -0.4
    assert places[1, places[1].imag > 1.8][-1].real > 3.8


def test_a_couple_rise_from_the_bench_that_their_takes_before_end_on(library):
    rigs, sit = [make_rig(), make_rig()], api.Sit(3, box((2, 1.1, 0), (4, 1.6, 0.45)), 1, ends_seated=True)
    start = api.together(library, line((-1, 0), (4, 0)), rigs, cues=[sit])[0].frame_end + 1
    seated = find_seated(api.together(library, line((2.5, 0.3), (7, 0)), rigs, frame_start=start))
    assert seated[:, :20].all() and not seated[:, -30:].any()


def test_sits_at_one_place_go_to_different_people(library):
    stools = [box((x - 0.22, y, 0), (x + 0.22, y + 0.44, 0.45)) for x, y in ((3.4, 1.4), (4.6, 1.4), (4, -2.2))]
    cues = [api.Sit(4, stool, wait=2) for stool in stools]
    takes = api.together(library, line((0, 0), (7, 0)), [make_rig() for _ in stools], cues=cues)
    assert find_seated(takes).all(axis=0).sum() > 30


@pytest.mark.parametrize("width", [2, 0.5])
def test_a_handshake_comes_before_a_sit(width, library):
    pair, seat = (make_rig(), make_rig()), box((3 - width / 2, 1.1, 0), (3 + width / 2, 1.6, 0.45))
    takes = api.meet(
        library, line((0, 0), (6, 0)), pair, at=3, cues=[api.Reach(pair[1], along=(3, 3)), api.Sit(3, seat)]
    )
    first, second = (joints(take)[:, PARTS.index("hand.R")] for take in takes)
    shaking = np.flatnonzero(np.linalg.norm(first - second, axis=1) < 0.22)
    assert len(shaking) > 15 and shaking[-1] < find_seated(takes)[0].argmax()
