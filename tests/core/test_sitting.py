from functools import cache

import numpy as np
import pytest
from making import BODY, follow, library_from, pack, samples, slide, track
from seating import ARMCHAIR, BENCH, BOX, CHAIR, SOFA, deepest, faces_of, in_seat_space, sit_on
from stridepath.core.arrays import norm, runs, to_xy, to_xyz, wrap
from stridepath.core.body.seat_fit import Sitter
from stridepath.core.errors import StridepathError
from stridepath.core.library.sitting import find_sitting
from stridepath.core.navigation.seats import find_nearest_point, find_spot, make_height_field
from stridepath.core.path.ground import survey_ground
from stridepath.core.pose.acting.sit_moves import measure_lean
from stridepath.core.request.acting import Reach
from stridepath.core.request.aims import Point
from stridepath.core.request.shorthand import Cue
from stridepath.core.request.shot import Kept
from stridepath.core.timeline.procedural_segment import ProceduralSegment

SITTER = Sitter(BODY)


def box_of(height):
    return [((-0.44, -0.22, -1), (0, 0.22, height))]


def spot_on(faces, cue, toward):
    return find_spot(make_height_field(faces, find_nearest_point(faces, cue), 0, BODY.scale), SITTER, 0, cue, toward)


def seated(motion, top):
    hips = BODY.hips(motion.positions)
    return (np.abs(hips[:, 2] - top - SITTER.flesh) < 0.012) & (np.abs(to_xy(hips) + 0.2) < 0.16)


@cache
def made_sit():
    return follow(pack(), [0, 8], cues=[sit_on(BOX, wait=2)])


@pytest.mark.parametrize("boxes", [CHAIR, ARMCHAIR, SOFA], ids=["chair", "armchair", "sofa"])
def test_a_back_decides_the_way_to_sit_wherever_the_curve_is(boxes):
    rng = np.random.default_rng(0)
    for facing, side in rng.uniform(-np.pi, np.pi, (6, 2)):
        place = complex(*rng.uniform(-50, 50, 2))
        spot = spot_on(faces_of(boxes, place, facing), place + 3 * np.exp(1j * side), np.exp(1j * side))
        edge = (spot.edge - place) * np.exp(-1j * facing)
        assert abs(wrap(spot.facing - facing)) < 0.02 and abs(edge.real) < 0.025
        assert abs(edge.imag) < (0.7 if boxes is SOFA else 0.05)
        assert spot.top(0.2) == pytest.approx(0.45)


@pytest.mark.parametrize("size", [0.45, 0.58, 1])
def test_a_sitter_of_any_size_takes_a_sofa_or_a_bed_square_on_and_by_the_cue(size):
    sitter = Sitter(BODY)
    vars(sitter).update({name: size * metres for name, metres in vars(SITTER).items()})
    bed = [((-1.4, -1, 0), (0, 1, 0.45)), ((-1.4, 1, 0), (0, 1.05, 1))]
    for boxes, cue in [(SOFA, 1 + 0.3j), (SOFA, -2 - 0.3j), (bed, 1 - 0.2j)]:
        faces = faces_of(boxes, 0, 0)
        relief = make_height_field(faces, find_nearest_point(faces, cue), 0, sitter.scale)
        spot = find_spot(relief, sitter, 0, cue, cue.real)
        assert spot.forward == pytest.approx(1) and spot.edge == pytest.approx(1j * cue.imag, abs=0.03)


@pytest.mark.parametrize("side", [1, -1])
def test_a_bench_is_taken_at_the_part_nearest_the_cue_from_the_side_of_the_curve(side):
    spot = spot_on(faces_of(BENCH, 0, 0), 2 * side + 1.7j, side)
    assert spot.forward == pytest.approx(side) and spot.edge.imag == pytest.approx(1.7, abs=0.02)
    assert spot.room > 0.22


def test_a_round_stool_is_sat_on_facing_the_curve():
    rim = 0.17 * np.exp(2j * np.pi * np.arange(33) / 32)
    faces = to_xyz(np.stack([np.zeros(32), rim[:-1], rim[1:]], axis=1), 0.5)
    spot = spot_on(faces, 2 * np.exp(0.9j), np.exp(0.9j))
    assert spot.facing == pytest.approx(0.9) and abs(spot.edge - 0.17 * np.exp(0.9j)) < 0.03


@pytest.mark.parametrize("depth", [0.05, 0.08, 0.14])
def test_a_stool_with_a_sloping_edge_is_sat_on_in_the_middle(depth):
    rim = np.exp(2j * np.pi * np.arange(33) / 32)
    top, foot = to_xyz(0.23 * rim, 0.7), to_xyz(0.27 * rim, 0.7 - depth)
    middle = np.tile([0, 0, 0.7], (32, 1))
    corners = [(middle, top[:-1], top[1:]), (top[:-1], foot[:-1], foot[1:]), (top[:-1], foot[1:], top[1:])]
    spot = spot_on(np.concatenate([np.stack(each, axis=1) for each in corners]), 1.2, 1)
    assert abs((spot.edge / spot.forward).imag) < 0.05 and abs(spot.facing) < 0.3


@pytest.mark.parametrize("depth", [0.25, 0.55])
def test_a_footrest_is_not_sat_on(depth):
    boxes = [*SOFA, ((0, -0.9, 0.14), (depth, 0.9, 0.22))]
    motion = in_seat_space(follow(pack(), [0, 8], cues=[sit_on(boxes, place=4 + 1.8j)]), place=4 + 1.8j)
    assert seated(motion, 0.45).sum() >= 30 and deepest(motion, boxes) < 0.01


def test_a_low_sofa_is_sat_on_and_not_its_arms_or_back():
    low = [(start, (*end[:2], end[2] - 0.21)) for start, end in SOFA]
    spot = spot_on(faces_of(low, 0, 0), 1.5 + 1j, 1)
    assert spot.top(0.2) == pytest.approx(0.24) and spot.footing is None


def test_a_log_is_sat_on_at_its_top():
    ring = 0.3 * np.exp(1j * np.linspace(0, np.pi, 25))
    left, right = (np.c_[ring.real, np.full(25, y), 0.2 + ring.imag] for y in (1, -1))
    faces = np.r_[
        np.stack([left[:-1], left[1:], right[1:]], axis=1), np.stack([left[:-1], right[1:], right[:-1]], axis=1)
    ]
    spot = spot_on(faces, 2 + 0j, 1)
    assert spot.forward == pytest.approx(1) and spot.top(0.2) == pytest.approx(0.5, abs=0.01) and spot.room > 0.2
    for way in np.exp(1j * np.array([0, 0.3, 0.8, 1.9])):
        spot = spot_on(to_xyz(to_xy(faces) * way, faces[..., 2]), 2 * way, way)
        assert abs((spot.edge / way).imag) < 0.04


def test_a_made_sit_leans_over_planted_feet_rests_its_hands_and_says_that_it_was_made():
    result = made_sit()
    motion = in_seat_space(result)
    ((first, last),) = runs(seated(motion, 0.45))
    assert 60 <= last - first < 90
    left, right = (motion.positions[first:last, leg.hip] for leg in BODY.legs)
    assert np.abs(np.angle(to_xy(left - right) / 1j)).max() < 0.05
    assert np.ptp(BODY.soles(motion[first - 12 : last + 12]), axis=0).max() < 1e-4
    assert slide(BODY, motion) < 0.5 and result.report.path_error_after_max_cm < 25
    lean = np.degrees(measure_lean(BODY, motion.rotations))
    assert min(lean[first - 15 : first].max(), lean[last : last + 15].max()) > 28 and abs(lean[first + 40]) < 8
    middle = motion.positions[first + 40]
    for side in "LR":
        hip, knee, elbow, hand = (middle[BODY.roles[f"{part}.{side}"]] for part in ("thigh", "shin", "forearm", "hand"))
        assert norm(hand - (hip + knee) / 2) < 0.13 and abs(elbow[1]) > abs(hip[1]) + 0.08
    assert np.ptp(motion.rotations[first + 20 : last - 20, BODY.roles["head"]], axis=0).max() > 0.01
    assert any("made: sitting down, sitting, standing up" in note for note in result.report.notes)


def test_distances_stay_in_the_metres_of_the_curve():
    result = made_sit()
    on_curve = np.abs(result.distance - 4) > 1.3
    assert np.abs(track(result) - result.distance)[on_curve].max() < 0.15
    assert result.distance[seated(in_seat_space(result), 0.45)] == pytest.approx(4)
    assert abs(track(result)[-1] - 8) < 0.01


@pytest.mark.parametrize("top", [0.2, 0.6, 0.78, 1.0])
def test_it_sits_at_any_height_with_no_joint_in_the_seat(top):
    motion = in_seat_space(follow(pack(), [0, 8], cues=[sit_on(box_of(top))]))
    sits = seated(motion, top)
    assert sits.sum() >= 30 and deepest(motion, box_of(top)) < -0.02
    assert (BODY.soles(motion[sits])[..., 2].min() > 0.05) == (top > 0.7)
    assert norm(np.diff(motion.positions[:, BODY.landmarks], 2, axis=0)).max() * 30**2 < 70


@pytest.mark.parametrize("engine", ["graph", "matching"])
@pytest.mark.parametrize("boxes", [ARMCHAIR, SOFA], ids=["armchair", "sofa"])
def test_it_walks_round_a_seat_that_has_its_back_to_the_curve(boxes, engine):
    result = follow(pack(), [0, 8], cues=[sit_on(boxes, place=4 + 1.8j, facing=1.3)], engine=engine)
    motion = in_seat_space(result, 4 + 1.8j, 1.3)
    hips = BODY.hips(motion.positions)
    assert (np.abs(hips[:, 2] - 0.45 - SITTER.flesh) < 0.012).sum() >= 30
    assert deepest(motion, boxes) < 0


def test_the_way_round_a_long_bench_does_not_double_back():
    bench = [*BENCH, ((-0.5, -3, 0.6), (-0.47, 3, 0.85))]
    result = follow(pack(), [-2, 10], cues=[sit_on(bench, 6, 4 + 1.5j, np.pi / 2)])
    assert deepest(in_seat_space(result, 4 + 1.5j, np.pi / 2), bench) < 0
    assert track(result)[: np.argmax(track(result).imag > 1)].real.max() < 1.5
    assert norm(np.diff(result.motion.positions[:, BODY.landmarks], 2, axis=0)).max() * 30**2 < 70


def test_it_stops_to_turn_where_a_mark_makes_it_double_back():
    result = follow(pack(), [0, 8], cues=[Cue(5, frame=140), sit_on(BOX, 5, 2 + 0.8j)])
    assert abs(track(result)[139] - 5) < 0.03 and seated(in_seat_space(result, 2 + 0.8j), 0.45).sum() >= 30
    assert norm(np.diff(result.motion.positions[:, BODY.landmarks], 2, axis=0)).max() * 30**2 < 70


def test_seats_at_both_ends_and_marks_between_them_are_all_met():
    places = (1j, 5 + 1j, 10 + 1j)
    cues = [*(sit_on(BOX, place.real, place) for place in places), Cue(5, frame=520), Cue(8, frame=960)]
    result = follow(pack(), [0, 10], cues=cues)
    assert all(seated(in_seat_space(result, place), 0.45).sum() >= 30 for place in places)
    assert np.abs(track(result)[[0, 519, 959, -1]] - [0, 5, 8, 10]).max() < 0.03


def test_a_curve_that_ends_in_the_seat_ends_before_it():
    motion = in_seat_space(follow(pack(), [0, 4.2], cues=[sit_on(CHAIR, 4.2, 4, np.pi)]), 4, np.pi)
    assert seated(motion, 0.45).sum() >= 30 and deepest(motion, CHAIR) < 0


def test_a_seat_on_raised_ground_is_measured_from_that_ground():
    def ground(path):
        return survey_ground(path, lambda points: np.clip(0.25 * (points[:, 1] - 0.5), 0, 0.4), BODY.scale)

    result = follow(pack(), [0, 8], ground=ground, cues=[sit_on(box_of(0.85), place=4 + 3j)])
    motion = in_seat_space(result, 4 + 3j)
    sits = seated(motion, 0.85)
    assert sits.sum() >= 30 and BODY.soles(motion[sits])[..., 2] == pytest.approx(0.4, abs=0.002)


def test_a_loop_with_a_seat_at_its_seam_closes():
    circle = 3 * np.exp(2j * np.pi * np.arange(100) / 100)
    result = follow(pack(), circle, closed=True, loop=True, cues=[sit_on(BOX, 0, 4, np.pi)], fps=24)
    assert seated(in_seat_space(result, 4, np.pi), 0.45).sum() >= 24
    assert norm(np.diff(result.motion.positions[[-2, -1, 0, 1]], axis=0)).max() < 0.15


def with_walks(motions):
    return library_from({name: samples()[name].motion for name in ("idle", "walk")} | motions)


@pytest.mark.parametrize("is_cut", [False, True], ids=["one take", "three clips"])
def test_sitting_is_found_by_its_motion_and_warped_to_another_seat(is_cut):
    take = made_sit()
    ((first, last),) = runs(seated(in_seat_space(take), 0.45))
    cuts = [first - 50, first + 15, last - 15, last + 50] if is_cut else [0, len(take.motion)]
    library = with_walks({f"take {n}": take.motion[cuts[n] : cuts[n + 1]] for n in range(len(cuts) - 1)})
    result = follow(library, [0, 8], cues=[sit_on(box_of(0.33))])
    assert seated(in_seat_space(result), 0.33).sum() >= 30
    assert not any("seat" in note for note in result.report.notes)
    low = BODY.hips(result.motion.positions)[:, 2] < 0.75
    played = [library.clips[n].name for n in np.unique(library.clip_of[result.source[low]])]
    assert played == [f"take {n}" for n in range(len(cuts) - 1)]


def test_walking_and_standing_are_not_taken_for_sitting_whatever_their_names():
    library = with_walks({"sit down": samples()["idle"].motion})
    assert find_sitting(library, 0.6, hangs=False) == (None, None, None)


@pytest.mark.parametrize(
    ("boxes", "message"),
    [
        (box_of(1.5), r"1.50 m above the ground.* from 0.1\d to 1.\d\d m"),
        (box_of(0.05), "0.05 m above the ground"),
        ([((-0.02, -1, 0), (0, 1, 0.5))], "no level place"),
    ],
)
def test_what_cannot_be_sat_on_is_refused(boxes, message):
    with pytest.raises(StridepathError, match=message):
        follow(pack(), [0, 8], cues=[sit_on(boxes)])


def test_a_lock_may_hold_a_whole_sit_but_not_half_of_one():
    take = made_sit()
    ((first, _),) = runs(seated(in_seat_space(take), 0.45))

    def locked_until(frame):
        kept = Kept(take.motion[:frame], 1, (0, take.distance[frame - 1]))
        return follow(pack(), [0, 10], cues=[sit_on(BOX, wait=2)], kept=kept)

    assert len(runs(seated(in_seat_space(locked_until(len(take.motion) - 30)), 0.45))) == 1
    with pytest.raises(StridepathError, match="all of the sit"):
        locked_until(first + 20)


def test_a_seated_reach_leans_and_leaves_the_hips_on_the_seat():
    sit, place = sit_on(CHAIR, wait=4), (3.8, 0.55, 0.45)
    plain = follow(pack(), [0, 8], cues=[sit]).motion
    middle = int(np.median(np.flatnonzero(BODY.hips(plain.positions)[:, 2] < 0.6)))
    motion = follow(pack(), [0, 8], cues=[sit, Reach(place, aim=Point(place), along=(4, 4))]).motion
    assert norm(BODY.hips(motion.positions) - BODY.hips(plain.positions)).max() < 0.01
    assert norm(motion.positions[middle, BODY.arm("R").end] - place) < 0.1


def test_a_made_stop_before_a_seat_does_not_take_the_bend_of_the_way_back(monkeypatch):
    overturns = []

    def add(maker, segment, original=ProceduralSegment._add):
        if segment.standing and segment.along[-1] > maker.goal.end:
            overturns.append(wrap(segment.heading - maker.goal.guide.direction(maker.goal.end)))
        original(maker, segment)

    monkeypatch.setattr(ProceduralSegment, "_add", add)
    for metres in (3.1, 3.3, 3.5):
        follow(pack(), [0, metres, metres - 1 + 2j], cues=[sit_on(BOX, metres, metres + 1.1, np.pi)])
    assert np.abs(overturns).max() < 0.15
