"""Characters of one plan keep out of each other, and the check says so when they do not."""

import numpy as np
import pytest
from making import samples, stooped, write_bvh
from staging import animate, box, empty, heads, make_rig
from stridepath import api
from stridepath.core.arrays import norm


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    motions = {name: samples()[name].motion for name in ("idle", "walk", "wave")}
    for name, motion in (motions | {"bow": stooped(motions["wave"], 60)}).items():
        write_bvh(folder / f"{name}.bvh", motion)
    return folder


@pytest.fixture
def library(clips):
    return api.import_clips(clips)


@pytest.fixture
def couple():
    return make_rig(), make_rig()


def line(first, last):
    return api.create_curve([(first, 0), (last, 0)])


def track_of(take, part, step=3):
    frames = np.arange(take.frame_start, take.frame_end + 1, step)
    return heads(take.armature, [api.bone_map(take.armature)[part]], frames)[:, 0]


def least_apart(takes, part):
    return min(norm(one - other) for one, other in zip(*(track_of(take, part) for take in takes), strict=False))


def mover(start, end):
    obj = empty()
    animate(obj, "location", {1: start, 121: end})
    return obj


@pytest.mark.faults("bump")
@pytest.mark.parametrize(("aside", "bumps"), [(0, 1), (0.5, 0)])
def test_routes_that_cross_get_a_remark_with_the_frame_and_both_names(library, aside, bumps):
    movers = [mover((0, 0, 0), (3, 0, 0)), mover((3, aside, 0), (0, aside, 0))]
    first, second = api.follow_routes(library, movers, make_rig())
    faults = [fault for fault in second.report.faults if fault.kind == "bump"]
    assert len(faults) == bumps
    for fault in faults:
        assert abs(fault.frame - 61) < 6 and first.armature.name in fault.cause and second.armature.name in fault.cause


@pytest.mark.parametrize("single_file", [False, True])
@pytest.mark.parametrize("reaches", [False, True])
def test_those_who_turn_round_keep_their_sides_or_go_round_each_other(library, couple, single_file, reaches):
    there = api.together(library, line(0, 5), couple, single_file=single_file, end_standing=True)
    cues = [api.Cue(5, wait=0.5), api.Reach((-0.3, -0.5, 1.1), along=(5, 5))] if reaches else []
    first = there[0].frame_end + 1
    back = api.together(library, line(5, 0), couple, single_file=single_file, frame_start=first, cues=cues)
    assert [take.armature for take in back] == list(couple)
    assert norm(back[0].track - back[1].track).min() > 0.6
    for before, after in zip(there, back, strict=True):
        assert norm(after.track[0] - before.track[-1]) < 0.05
        assert reaches or np.ptp(after.track[:, 1]) < 0.3


def test_those_who_bow_to_each_other_have_room_for_it(library, couple):
    cues = [api.Cue(3, wait=0.5, facing=couple[1]), api.Cue(3, clip="bow")]
    assert least_apart(api.together(library, line(0, 5), couple, cues=cues), "head") > 0.4
    met = api.meet(library, line(0, 6), couple, at=3, frame_start=1000, cues=[api.Cue(3, clip="bow")])
    assert least_apart(met, "head") > 0.4
    for take in met:
        (bow,) = (source for source in take.report.sources if "bow" in source.clip)
        assert bow.frame_end <= take.frame_end and abs(take.frame_end - met[0].frame_end) < 10


@pytest.mark.parametrize("at", [1.5, 4])
def test_the_first_of_a_file_performs_at_the_cue(library, couple, at):
    cues = [api.Cue(at, clip="wave")]
    take = api.together(library, line(0, 8), [*couple, make_rig()], single_file=True, cues=cues)[0]
    wave = next(source for source in take.report.sources if "wave" in source.clip)
    assert take.track[(wave.frame_start + wave.frame_end) // 2, 0] == pytest.approx(at, abs=0.15)


@pytest.mark.parametrize(("places", "wait"), [((2.5, 3.5), 2), ((3,), 0)])
def test_both_reach_where_they_meet(library, couple, places, wait):
    cues = [api.Reach((3, 0, 1.05), along=(at, at)) for at in places]
    for take in api.meet(library, line(0, 6), couple, at=3, wait=wait, cues=cues):
        assert norm(track_of(take, "hand.R") - (3, 0, 1.05)).min() < 0.15


@pytest.mark.parametrize("seats", [[(3, 1.8)], [(2.5, 0.45), (3.5, 0.45)]])
def test_seats_on_one_side_seat_both_at_once(library, couple, seats):
    cues = [api.Sit(at, box((at - wide / 2, 1.2, 0), (at + wide / 2, 1.64, 0.45)), wait=2) for at, wide in seats]
    takes = api.together(library, line(0, 6), couple, cues=cues)
    is_seated = [track_of(take, "thigh.L", 6)[:, 2] < 0.65 for take in takes]
    assert 1.5 < np.all(is_seated, axis=0).sum() * 6 / 30 < 5


@pytest.mark.parametrize("bone", ["upper_arm.L", "hand.R"])
@pytest.mark.parametrize("meets", [True, False])
def test_a_reach_at_a_companions_bone_gets_there(library, couple, bone, meets):
    cues, curve = [api.Reach(couple[1], bone=bone, along=(2, 2 if meets else 3))], line(0, 4)
    takes = (
        api.meet(library, curve, couple, at=2, cues=cues) if meets else api.together(library, curve, couple, cues=cues)
    )
    touched = "hand.L" if bone == "hand.R" and not meets else bone  # abreast, they hold their nearer hands
    apart = norm(track_of(takes[0], "hand.R") - track_of(takes[1], touched))
    assert (apart < 0.22).sum() > 5 and apart[0] > 0.25
    assert bone != "hand.R" or track_of(takes[0], "hand.R")[:, 2].max() < 1.2


def test_a_span_that_misses_a_take_is_remarked_on(library, couple):
    first = api.meet(library, line(0, 5), couple, wait=1)[0]
    late = api.Look((0, 3, 1), frames=(first.frame_end + 20, first.frame_end + 30))
    takes = api.meet(library, line(0, 5), couple, wait=1, cues=[late])
    early = api.Look((0, 3, 1), frames=(1, 10))
    takes.append(
        api.follow_curve(
            library, api.create_curve([(2, 0), (3, 2)]), couple[0], frame_start=first.frame_end + 1, cues=[early]
        )
    )
    assert all(any("is outside the take" in note for note in take.report.notes) for take in takes)


def test_a_follower_goes_round_a_leader_who_turns_back(library, couple):
    leader, follower = couple
    api.follow_curve(library, line(0, 4), leader, end_standing=True)
    (there,) = api.follow_leader(library, leader, [follower])
    led = api.follow_curve(library, line(4, -2), leader, frame_start=there.frame_end + 1)
    (back,) = api.follow_leader(library, leader, [follower], frames=(led.frame_start, led.frame_end))
    assert norm(back.track[0] - there.track[-1]) < 0.05 and norm(back.track - led.track).min() > 0.7
    assert back.track[-1, 0] > led.track[-1, 0] + 0.7


def test_two_who_stand_together_meet_from_their_own_sides(library, couple):
    last = api.together(library, line(0, 2), couple, end_standing=True)[0].frame_end
    left, right = api.meet(library, api.create_curve([(2, -1.5), (2, 1.5)]), couple, frame_start=last + 1)
    assert left.armature == couple[0] and (left.track - right.track)[:, 1].min() > 0.6


def test_a_bow_at_a_meeting_comes_before_a_sit(library, couple):
    cues = [api.Sit(3, box((2, 1.2, 0), (4, 1.64, 0.45)), wait=1), api.Cue(3, clip="bow")]
    for take in api.meet(library, line(0, 6), couple, at=3, cues=cues):
        (bow,) = (source for source in take.report.sources if "bow" in source.clip)
        is_seated = track_of(take, "thigh.L", 6)[:, 2] < 0.65
        assert bow.frame_end < take.frame_start + 6 * is_seated.argmax() and not is_seated[-1]
