"""The Jump cue: what it finds in the ground, how it flies, which clips it plays, and what it refuses."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from building import block, quad
from jumping import ONTO, OVER, barrier, depth_in, gap, ground_of, jump, ledge, longest_flight, slab, vault
from making import BODY, clips_of, follow, library_from, performer, sample_library, samples, track
from stridepath.core.body.centre import find_centre_of_mass
from stridepath.core.body.clearance import BodyBuild
from stridepath.core.clips.capture import find_usable_range
from stridepath.core.clips.labels import RUN, WALK
from stridepath.core.errors import StridepathError
from stridepath.core.jumps.plain import make_plain_jump
from stridepath.core.library.vaults import locate_palms
from stridepath.core.navigation.jump_links import find_way_with_jumps
from stridepath.core.path.ground import survey_ground
from stridepath.core.path.jump_sites import SiteKind, survey_sites
from stridepath.core.path.path import make_path
from stridepath.core.path.scenery import Scenery
from stridepath.core.pose.acting.carried import PlayedTake, track_props
from stridepath.core.request.acting import Carry
from stridepath.core.request.aims import Point
from stridepath.core.request.jumps import Jump, list_jump_plans
from stridepath.core.request.shorthand import Cue
from stridepath.core.request.shot import Clock
from stridepath.core.work import run

SITES = {"barrier": barrier(), "gap": gap(), "ledge": ledge(), "drop": ledge(-1.1)}
LINE = make_path([(0, 0), (14, 0)])


def plain():
    return sample_library("idle", "walk", "run")


def with_clips(**motions):
    return library_from({name: samples()[name].motion for name in ("idle", "walk", "run")} | motions)


def measure_gravity(result, fps=30, body=BODY):
    """In m/s^2, with the metres by which the centre of mass is off its parabola."""
    heights = find_centre_of_mass(body, result.motion.positions[longest_flight(result)][1:-1])[:, 2]
    seconds = np.arange(len(heights)) / fps
    parabola = np.polyfit(seconds, heights, 2)
    return -2 * parabola[0], np.abs(np.polyval(parabola, seconds) - heights).max()


def survey(boxes, *places):
    return survey_sites(LINE, ground_of(boxes, LINE), places, 1.0)


@pytest.mark.parametrize("seed", range(4))
def test_a_site_is_measured_from_a_cue_that_is_only_near_it(seed):
    rng = np.random.default_rng(seed)
    height, width, cue = rng.uniform(0.2, 2), rng.uniform(0.01, 0.9), 7 + rng.uniform(-1, 1)
    (over,), (across,) = survey(barrier(height, width), cue), survey(gap(3 * width + 0.2), cue)
    assert over.kind is SiteKind.BARRIER and np.allclose([over.peak, over.width], [height, width], atol=0.05)
    assert across.kind is SiteKind.GAP and abs(across.width - 3 * width - 0.2) < 0.05
    for rise, kind in ((height, SiteKind.LEDGE), (-height, SiteKind.DROP)):
        (site,) = survey(ledge(rise), cue)
        assert site.kind is kind and np.allclose([site.far, site.first], [rise, 7], atol=0.05)


def test_sheets_rails_and_pits_are_seen_and_a_bridge_overhead_is_not():
    floor = barrier()[:1]
    sheet = Scenery.of({"Sheet": quad((7, -2, 0), (7, 2, 0), (7, 2, 0.6), (7, -2, 0.6))})
    ground = ground_of(floor, LINE)
    (thin,) = survey_sites(LINE, replace(ground, scenery=ground.scenery + sheet), [7], 1.0)
    assert thin.kind is SiteKind.BARRIER and abs(thin.peak - 0.6) < 0.07 and thin.title == "'Sheet'"
    assert survey([*floor, slab(6.98, 7.02, 0.7, 0.66)], 7)[0].peak == pytest.approx(0.7)
    assert survey([*gap(), slab(6, 8, -1)], 6.3)[0].kind is SiteKind.GAP
    assert survey([*floor, slab(6, 8, 3.5, 3.2)], 7)[0].kind is SiteKind.LEVEL
    assert [site.kind for site in survey(barrier(0.5, 3), 5.5, 8.5)] == [SiteKind.LEDGE, SiteKind.DROP]


@pytest.mark.parametrize("site", SITES)
@pytest.mark.parametrize(("label", "fps"), [("run", 24), ("walk", 60)])
def test_a_site_is_cleared_in_free_fall_and_the_landing_absorbs(site, label, fps):
    result = jump(plain(), SITES[site], [Jump(4)], line=(3, 11), label=label, fps=fps)
    gravity, off = measure_gravity(result, fps)
    assert abs(gravity - 9.81) < 0.5 and off < 0.01 and depth_in(SITES[site], BODY, result) < 0.01
    hips, flight = BODY.hips(result.motion.positions), longest_flight(result)
    assert hips[flight.stop, 2] - hips[flight.stop : flight.stop + fps // 3, 2].min() > 0.04
    assert BODY.soles(result.motion)[-fps // 2 :, ..., 2].min() == pytest.approx(result.floor[-1], abs=0.01)
    assert abs(track(result)[-1] - 11) < 0.02 and "a plain one was made" in " ".join(result.report.notes)


@pytest.mark.parametrize("cues", [[Jump(3)], [Jump(0)], [Jump(6)], [Cue(3, wait=1), Jump(3)]])
def test_with_no_ground_it_is_a_plain_leap(cues):
    result = follow(plain(), (0, 6), cues=cues)
    assert BODY.soles(result.motion)[..., 2].min(axis=(1, 2)).max() > 0.15
    assert abs(track(result)[longest_flight(result)].real.mean() - cues[-1].at) < 1.2


def test_a_jump_just_after_a_wait_is_made_from_there_with_both_feet():
    result = jump(plain(), gap(1.2), [Cue(2, wait=1), Jump(3)], line=(4, 10))
    flight = longest_flight(result)
    assert result.contacts[flight.start - 3].all() and result.contacts[flight.stop + 2].all()
    assert list_jump_plans(result.cues)[0].begin == pytest.approx(2)


def test_a_character_that_faces_elsewhere_turns_to_its_jump():
    result = jump(plain(), gap(1.0), [Cue(1.9, wait=0.5, facing=2.5), Jump(3)], line=(4, 9))
    left, right = result.motion.positions[longest_flight(result)][:, [leg.hip for leg in BODY.legs]].mean(axis=0)
    assert abs(np.arctan2(*(left - right)[:2])) < 0.2


def test_a_slow_runner_is_not_hurried_into_its_jump():
    result = follow(plain(), (0, 12), cues=[Jump(6)], label="run", speed=2.3)
    assert np.diff(track(result).real).max() * 30 < 2.8


def test_a_walker_takes_a_run_up_for_a_wide_gap_and_walks_on():
    result = jump(plain(), gap(2.2), [Jump(7)], line=(0, 16))
    assert result.label[0] == result.label[-1] == WALK and result.label[longest_flight(result).start - 20] == RUN


def test_hurdles_are_taken_without_breaking_the_run():
    places = (4, 9.1, 14.5, 20.3)
    boxes = [slab(-2, 30, 0), *(barrier(0.45, 0.05, at)[1] for at in places)]
    result = jump(plain(), boxes, [Jump(at) for at in places], line=(0, 24), label="run")
    assert depth_in(boxes, BODY, result) < 0.01 and np.diff(track(result).real).min() * 30 > 1.2


@pytest.mark.parametrize("apart", [3.6, 4.2])
def test_a_runner_shortens_its_strides_between_close_hurdles(apart):
    places = 5 + apart * np.arange(3)
    boxes = [slab(-2, 30, 0), *(barrier(0.35, 0.1, at)[1] for at in places)]
    result = jump(plain(), boxes, [Jump(at) for at in places], line=(0, 19), label="run")
    speeds = np.diff(track(result).real) * 30
    assert depth_in(boxes, BODY, result) < 0.01 and speeds.min() > 1.2 and speeds[-10:].mean() > 2.6


def test_a_jump_that_opens_the_take_is_played_where_it_was_fitted():
    result = jump(plain(), barrier(), [Jump(2)], line=(5, 11), label="run")
    (plan,) = list_jump_plans(result.cues)
    assert plan.begin < 0.01 and result.distance[len(plan.move.frames) - 1] == pytest.approx(plan.end, abs=0.03)


def test_a_walker_jogs_for_a_few_steps_only_to_get_onto_a_stage():
    result = jump(plain(), ledge(0.7), [Jump(7)], line=(0, 12))
    places, speeds = track(result).real[1:], np.diff(track(result).real) * 30
    assert speeds.min() > 0.7 and speeds[np.abs(places - 7) > 3].max() < 1.8
    assert depth_in(ledge(0.7), BODY, result) < 0.01


@pytest.mark.parametrize("room", [3, 4.2])
def test_a_runner_who_must_stop_below_a_drop_still_takes_off_at_its_edge(room):
    result = jump(plain(), ledge(-1.5), [Jump(7), Cue(7 + room, wait=0.5)], line=(0, 7 + room), label="run")
    flight = longest_flight(result)
    soles = BODY.soles(result.motion[flight])[..., 2].min(axis=(1, 2))
    assert track(result)[flight.start].real > 6 and soles.max() < 0.4


@pytest.mark.parametrize("radius", [0.15, 0.22])
def test_a_carried_box_is_held_clear_of_the_knees(radius):
    box = Carry("box", aim=Point((0, 0, 1)), radius=radius, height=radius)
    result = jump(plain(), barrier(0.7), [box, Jump(4)], line=(3, 11), label="run")
    rows = np.arange(len(result.motion))
    (carried,) = track_props(PlayedTake(BODY, result.motion, rows + 1, result.distance, [box]))
    knees = result.motion.positions[:, [leg.knee for leg in BODY.legs]]
    assert np.abs(knees - carried.middles[:, None]).max(axis=2).min() > radius + 0.04


@pytest.mark.parametrize("frame", [105, 145])
def test_a_mark_after_it_is_met_and_gravity_is_not_hurried(frame):
    result = jump(plain(), barrier(), [Jump(7), Cue(12, frame=frame)], label="run")
    assert abs(track(result)[frame - 1] - 12) < 0.05 and abs(measure_gravity(result)[0] - 9.81) < 0.5
    assert depth_in(barrier(), BODY, result) < 0.01


@pytest.mark.parametrize("grade", [0.2, -0.25])
def test_a_leap_on_a_slope_lands_on_it(grade):
    def slope(path):
        return survey_ground(path, lambda points: grade * points[:, 0], 1.0)

    result = follow(plain(), (0, 9), ground=slope, cues=[Jump(4.5)], label="run")
    soles = BODY.soles(result.motion)
    heights = (soles[..., 2] - grade * soles[..., 0]).min(axis=(1, 2))
    assert heights.max() > 0.15 and heights.min() > -0.02 and abs(heights[longest_flight(result).stop]) < 0.02


@pytest.mark.parametrize(
    ("make", "size"), [(barrier, 2.0), (gap, 6.0), (ledge, 1.8), (lambda depth: ledge(-depth), 4.0)]
)
def test_what_is_too_large_is_refused_with_a_size_that_works(make, size):
    with pytest.raises(StridepathError, match="cannot take") as refusal:
        jump(plain(), make(size), [Jump(7)], label="run")
    works = float(re.search(r"would work at a \w+ of ([\d.]+) m", str(refusal.value))[1])
    assert 0.6 < works < size and depth_in(make(works), BODY, jump(plain(), make(works), [Jump(7)], label="run")) < 0.01


@pytest.mark.parametrize(
    ("boxes", "cues", "reason"),
    [
        ([*barrier(), slab(4, 10, 2.2, 1.9)], [Jump(7)], "headroom"),
        (barrier(), [Cue(6.7, wait=1), Jump(7)], "too little room"),
        (barrier(), [Jump(6.8), Jump(7.2)], "the same barrier"),
        ([slab(-2, 7, 0)], [Jump(7)], "none to land on"),
    ],
)
def test_other_refusals_give_their_reason(boxes, cues, reason):
    with pytest.raises(StridepathError, match=reason):
        jump(plain(), boxes, cues)


@cache
def pack_pieces():
    """A jump on the spot as a game has it, with its arms held out in the air."""
    clip = make_plain_jump(BODY, with_both=True)
    rotations = clip.frames.rotations.astype(float)
    rotations[10:32, [joint for side in "LR" for joint in BODY.arm_joints(side)]] = rotations[10:32, BODY.chest, None]
    motion = BODY.pose(rotations, clip.frames.hips)
    motion = motion.translate(-np.outer(BODY.soles(motion)[..., 2].min(axis=(1, 2)), [0, 0, 1]))
    return {"Jump_Start": motion[:16], "Jump_Loop": motion[np.r_[16:20, 20:15:-1]], "Jump_Land": motion[26:]}


def test_a_packs_pieces_are_not_taken_for_t_poses_and_are_played():
    loop = pack_pieces()["Jump_Loop"]
    assert find_usable_range(loop, BODY.roles) == (0, len(loop))
    result = jump(with_clips(**pack_pieces()), barrier(), [Jump(4)], line=(3, 11), label="run")
    assert set(pack_pieces()) <= clips_of(result)
    middle = result.motion.positions[longest_flight(result)].mean(axis=0)
    assert abs(middle[BODY.arm("L").end, 1] - middle[BODY.arm("R").end, 1]) > 1


def test_a_captured_jump_is_played():
    captured = follow(plain(), (0, 9), cues=[Jump(4.5)], label="run").motion
    result = jump(with_clips(take_7=captured), gap(), [Jump(4)], line=(3, 11), label="run")
    assert "take_7" in clips_of(result) and not any("plain one" in note for note in result.report.notes)


@cache
def vaulting():
    return with_clips(Vault=vault(OVER), Climb=vault(ONTO))


@pytest.mark.parametrize("height", [0.7, 1.1])
@pytest.mark.parametrize(("make", "clip"), [(barrier, "Vault"), (ledge, "Climb")])
def test_a_vault_or_a_climb_has_its_hands_on_the_edge(make, clip, height):
    result = jump(vaulting(), make(height), [Jump(3)], line=(4, 10))
    assert clip in clips_of(result) and depth_in(make(height), BODY, result) < 0.025
    for palm in locate_palms(BODY, result.motion).values():
        assert ((np.abs(palm[:, 2] - height) < 0.02) & (palm[:, 0] > 6.9) & (palm[:, 0] < 7.15)).sum() >= 8


@pytest.mark.faults("flight", "collision", "pop")  # the take is spoilt on purpose
def test_the_check_finds_a_flight_that_floats_or_clips():
    result = jump(plain(), barrier(), [Jump(7)], label="run")
    flight, finisher = longest_flight(result), performer(plain()).finisher(ground_of(barrier(), LINE), Clock(1, 30))

    def find_kinds(lift):
        shift = np.outer(np.sin(np.linspace(0, np.pi, flight.stop - flight.start)), [0, 0, lift])
        moved = replace(result, motion=result.motion.with_rows(flight, result.motion[flight].translate(shift)))
        checked = replace(finisher, cues=result.cues).check(replace(moved, floor=0 * moved.floor))
        return {fault.kind for fault in checked.report.faults}

    assert find_kinds(0) == set() and find_kinds(0.15) == {"flight"} and "collision" in find_kinds(-0.35)


@pytest.mark.parametrize(("site", "far"), [("barrier", 0), ("gap", 0), ("ledge", 0.55), ("drop", -1.1)])
def test_a_way_is_found_over_each_site_and_can_be_followed(site, far):
    scenery = ground_of(SITES[site], LINE).scenery
    line, (edge,) = run(find_way_with_jumps(scenery, BodyBuild.adult(), np.array([(3, -1, 0), (11, 2, far)])))
    flat = line[:, 0] + 1j * line[:, 1]
    result = jump(plain(), SITES[site], [Jump(make_path(line[:, :2]).nearest(edge * [1, 1, 0]))], line=flat)
    assert depth_in(SITES[site], BODY, result) < 0.01 and abs(track(result)[-1] - (11 + 2j)) < 0.05


def test_a_way_is_found_onto_a_stage_of_60_cm_for_an_adult_who_is_a_little_short():
    scenery, build = ground_of(ledge(0.6), LINE).scenery, BodyBuild.adult(0.97)
    assert len(run(find_way_with_jumps(scenery, build, np.array([(3, 0, 0), (11, 0, 0.6)]))).jumps) == 1


def test_a_way_goes_round_what_is_quickly_gone_round_and_never_jumps_a_wall():
    floor, stops = block((-2, -4, -1), (14, 4, 0)), np.array([(1, 0, 0), (12, 0, 0)])
    crate = Scenery.of({"Floor": floor, "Crate": block((6.8, -0.5, 0), (7.2, 0.5, 0.5))})
    assert not len(run(find_way_with_jumps(crate, BodyBuild.adult(), stops)).jumps)
    with pytest.raises(StridepathError, match="no way"):
        run(find_way_with_jumps(ground_of(barrier(1.4), LINE).scenery, BodyBuild.adult(), stops))
