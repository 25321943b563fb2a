import numpy as np
import pytest
from data import cmu_walks, need
from making import BODY, driver, follow, library_from, performer, real_library, sample_library, samples, track
from stridepath.core.arrays import X, Y, Z, dot, norm, runs, unit
from stridepath.core.body.stance import midpoint
from stridepath.core.clips.frames import Frames
from stridepath.core.motion import quat
from stridepath.core.path.ground import Ground, survey_ground
from stridepath.core.path.stairs import find_risers
from stridepath.core.pose.feet import stairs as stair_swings
from stridepath.core.pose.feet.climbing_clips import SwingShape
from stridepath.core.pose.feet.foot import pitch_and_yaw
from stridepath.core.pose.feet.live_strides import LiveStrides
from stridepath.core.pose.feet.stairs import SOFT_TOUCH, find_smoothest_over
from stridepath.core.request.shorthand import Cue
from stridepath.core.request.shot import Clock
from stridepath.core.work import run

LEG_JOINTS = ("hip", "knee", "ankle")


def stairs(rise, tread, steps=8):
    return lambda points: rise * np.clip(np.floor((points[..., 0] - 3) / tread) + 1, 0, steps)


GROUNDS = {
    "up": stairs(0.17, 0.3),
    "down": stairs(-0.17, 0.3),
    "shallow": stairs(0.12, 0.42),
    "steep": stairs(0.19, 0.27),
    "kerb": stairs(0.14, 1, 1),
    "ramp": lambda points: 0.25 * np.clip(points[..., 0] - 3, 0, 3),
    "camber": lambda points: 0.15 * points[..., 1],
    "bumps": lambda points: 0.12 * np.sin(1.5 * points[..., 0]) * np.cos(points[..., 1]),
}


def sole_points(body, motion):
    """(frames, legs, 9, 3), from the heel to the toe tip."""
    soles = []
    for leg in body.legs:
        heel = motion.positions[:, leg.ankle] + quat.rotate(motion.rotations[:, leg.ankle], leg.heel)
        ball, tip = (
            motion.positions[:, leg.toe] + quat.rotate(motion.rotations[:, leg.toe], v)
            for v in (-leg.ball_height * Z, leg.tip - leg.ball)
        )
        soles.append(np.concatenate([np.linspace(heel, ball, 6, axis=1), np.linspace(ball, tip, 3, axis=1)], axis=1))
    return np.stack(soles, axis=1)


@pytest.mark.parametrize("make", [sample_library, lambda: real_library(*cmu_walks())])
@pytest.mark.parametrize("name", GROUNDS)
def test_soles_lie_on_the_ground_and_no_heel_or_toe_goes_into_it(name, make):
    library, height = make(), GROUNDS[name]
    body = library.body
    for seed in range(2):
        result = follow(library, [0, 9], ground=lambda path: survey_ground(path, height, 1), seed=seed)
        soles = sole_points(body, result.motion)
        gaps = soles[..., 2] - height(soles)
        assert gaps.min() > -0.01
        for leg, contact in enumerate(result.contacts.T):
            assert all(np.abs(gaps[a:b, leg, 4:]).max(axis=1).min() < 0.012 for a, b in runs(contact)[1:-1])
        hips = body.hips(result.motion.positions)
        assert unit(midpoint(result.motion.positions, body.roles, "upper_arm") - hips)[:, 2].min() > np.cos(
            np.radians(15)
        )
        assert norm(np.diff(hips, 2, axis=0)).max() * 900 < 20 and result.report.foot_slide_cm_s < 0.5


def on(height):
    return lambda path: survey_ground(path, height, 1)


def treads_trodden(body, result, rise):
    """The tread of each plant, in order, counted from the floor."""
    heights = body.soles(result.motion)[:, :, 1, 2]
    plants = sorted((a, b, leg) for leg, contact in enumerate(result.contacts.T) for a, b in runs(contact))
    return [round(heights[(a + b) // 2, leg] / rise) for a, b, leg in plants]


def knee_bend(body, motion):
    """In degrees: (frames, legs)."""
    hip, knee, ankle = (motion.positions[:, [getattr(leg, part) for leg in body.legs]] for part in LEG_JOINTS)
    return np.degrees(np.arccos(np.minimum(dot(unit(knee - hip), unit(ankle - knee)), 1)))


@pytest.mark.parametrize("make", [sample_library, lambda: real_library(*cmu_walks())])
@pytest.mark.parametrize("seed", range(6))
def test_stairs_are_taken_one_tread_a_step_with_no_drop_or_folded_knee(seed, make):
    library, rng = make(), np.random.default_rng(seed)
    rise, tread, count = rng.uniform(0.13, 0.19) * (-1) ** seed, rng.uniform(0.26, 0.38), int(rng.integers(4, 25))
    line = [rng.uniform(-1, 1), 6 + count * tread]
    result = follow(library, line, ground=on(stairs(rise, tread, count)), seed=seed)
    assert [n for n in treads_trodden(library.body, result, rise) if 0 < n < count] == list(range(1, count))
    assert knee_bend(library.body, result.motion).max() < 110
    assert np.abs(np.diff(library.body.soles(result.motion)[..., 2], axis=0)).max() < 0.1


@pytest.mark.parametrize(
    "options", [{"label": "run"}, {"cues": [Cue(1, label="run")]}, {"speed": 0.7}, {"engine": "matching"}, {"fps": 24}]
)
def test_any_gait_speed_and_engine_takes_one_tread_a_step(options):
    result = follow(sample_library(), [-5, 13], ground=on(stairs(0.17, 0.3, 20)), **options)
    assert [n for n in treads_trodden(BODY, result, 0.17) if 0 < n < 20] == list(range(1, 20))


@pytest.mark.parametrize("landing", [0.7, 0.9, 1.5])
def test_a_landing_parts_two_flights_and_no_tread_is_skipped(landing):
    flight = stairs(0.17, 0.3, 6)
    result = follow(sample_library(), [0, 11], ground=on(lambda at: flight(at) + flight(at - (1.5 + landing) * X)))
    assert set(treads_trodden(BODY, result, 0.17)) == set(range(13))


@pytest.mark.parametrize("grade", [0.3, -0.3])
def test_a_dogs_back_lies_along_a_slope(grade):
    library = real_library(*sorted((need("mocap") / "dog").glob("*.bvh")))
    body, pitches = library.body, []
    for ground in (None, on(lambda points: grade * points[..., 0])):
        positions = follow(library, [0, 8], ground=ground).motion.positions
        pitches.append(
            np.arcsin(unit(midpoint(positions, body.roles, "upper_arm") - body.hips(positions))[:, 2]).mean()
        )
    assert pitches[1] - pitches[0] == pytest.approx(np.arctan(grade), abs=0.05)


@pytest.mark.parametrize("seed", range(4))
def test_a_dogs_paws_and_hocks_stay_out_of_the_steps(seed):
    library, rng = real_library(*sorted((need("mocap") / "dog").glob("*.bvh"))), np.random.default_rng(seed)
    height = stairs(rng.uniform(0.14, 0.18) * (-1) ** seed, rng.uniform(0.26, 0.34))
    body, motion = library.body, follow(library, [0, 8], ground=on(height), seed=seed).motion
    for points in (body.soles(motion)[:, :, 1], motion.positions[:, [leg.ankle for leg in body.legs]]):
        assert (points[..., 2] - height(points)).min() > -0.01


@pytest.mark.parametrize("seed", range(4))
def test_a_run_takes_stairs_in_quick_low_steps_with_a_quiet_chest(seed):
    rng = np.random.default_rng(seed)
    rise, tread = rng.uniform(0.15, 0.18) * (-1) ** seed, rng.uniform(0.26, 0.3)
    result = follow(sample_library(), [-12, 14], ground=on(stairs(rise, tread, 20)), label="run", seed=seed)
    x = track(result).real
    level, flight = (x > -9) & (x < -1), (x > 3.5) & (x < 2.5 + 19 * tread)
    left, right = (result.motion.positions[:, BODY.roles[f"upper_arm.{side}"]] for side in "LR")
    twist, airborne = unit(left - right)[:, 0], ~result.contacts.any(axis=1)
    assert np.gradient(x)[flight].mean() * 30 / tread > 3.3  # steps a second
    assert airborne[flight].mean() < 0.2 and twist[flight].std() < 0.6 * twist[level].std()
    soles = sole_points(BODY, result.motion)
    assert (soles[..., 2] - stairs(rise, tread, 20)(soles)).min() > -0.01


def test_a_mark_beyond_stairs_keeps_its_frame_at_a_run():
    result = follow(sample_library(), [-3, 14], ground=on(GROUNDS["up"]), label="run", cues=[Cue(12, frame=190)])
    assert abs(track(result)[189] - 9) < 0.05


def test_a_mark_on_the_way_to_stairs_keeps_its_frame():
    result = follow(sample_library(), [-3, 9], ground=on(GROUNDS["up"]), cues=[Cue(4, frame=100)])
    assert abs(track(result)[99] - 1) < 0.02


def test_the_trunk_leans_in_going_up_and_the_standing_leg_lowers_it_going_down():
    up, down = (follow(sample_library(), [0, 9], ground=on(GROUNDS[way])) for way in ("up", "down"))
    trunk = unit(midpoint(up.motion.positions, BODY.roles, "upper_arm") - BODY.hips(up.motion.positions))
    lean, x = np.degrees(np.arcsin(trunk[:, 0])), track(up).real
    assert 4 < lean[(x > 3.5) & (x < 5)].mean() - lean[x < 2].mean() < 12
    bend, x = knee_bend(BODY, down.motion), track(down).real
    landings = [(a, leg) for leg, contact in enumerate(down.contacts.T) for a, _ in runs(contact) if 3.3 < x[a] < 5]
    assert len(landings) > 3 and all(bend[a, leg] < 35 and bend[a, 1 - leg] > 60 for a, leg in landings)


def test_a_librarys_climbing_clip_gives_its_arms_on_stairs_that_way_and_nowhere_else():
    plain, arm = sample_library("idle", "walk"), BODY.arm("L")
    climb = follow(plain, [1, 7], ground=on(GROUNDS["up"])).motion
    rotations, forearms = (
        climb.rotations.copy(),
        [*BODY.skeleton.subtree(arm.middle), *BODY.skeleton.subtree(BODY.arm("R").middle)],
    )
    rotations[:, forearms] = quat.multiply(quat.about(Y, -1.0), rotations[:, forearms])
    clips = {name: samples()[name].motion for name in ("idle", "walk")}
    library = library_from(clips | {"take 3": BODY.pose(rotations, BODY.hips(climb.positions))})
    for way, raised in (("up", True), ("down", False)):
        result = follow(library, [0, 9], ground=on(GROUNDS[way]))
        positions, x = result.motion.positions, track(result).real
        forward = unit(positions[:, arm.end] - positions[:, arm.middle])[:, 0]
        assert (forward[(x > 3.6) & (x < 4.8)].mean() > 0.8) == raised and forward[x < 2].mean() < 0.5


def test_a_steep_ramp_and_a_rough_floor_have_no_risers():
    run = np.arange(0, 4, 0.05)
    for floor in (1.2 * np.clip(run - 1, 0, 2), np.random.default_rng(0).uniform(0, 0.04, len(run))):
        assert not len(find_risers(run, floor, 1)[0])


@pytest.mark.parametrize("seed", range(5))
def test_a_swing_is_the_smoothest_curve_over_what_it_must_clear(seed):
    rng = np.random.default_rng(seed)
    lowest = rng.normal(size=rng.integers(3, 20))
    curve = find_smoothest_over(lowest)

    def roughness(heights):
        bends = np.diff(np.pad(heights, 1, "edge"), 2)
        return (bends[:-1] ** 2).sum() + (SOFT_TOUCH * bends[-1]) ** 2

    assert (curve >= lowest).all() and (curve[[0, -1]] == lowest[[0, -1]]).all()
    for nudge in rng.normal(size=(200, len(lowest) - 2)) * 1e-3:
        assert roughness(np.maximum(curve + np.pad(nudge, 1), lowest)) >= roughness(curve) - 1e-9


@pytest.mark.parametrize("rise", [0.17, -0.17])
def test_a_drive_takes_one_tread_a_step_and_is_kept_where_it_went(rise):
    library, ground = sample_library(), Ground(stairs(rise, 0.3), np.zeros(1), np.zeros(1), np.zeros(1, bool))
    steering, acting = driver(library, "matching"), performer(library, "matching")
    strides = LiveStrides(library, acting.retargeter, ground, 0j, 0.0)
    for _ in range(300):
        steering.step(1.25 + 0j)
        strides.step(steering.frames[-1], steering.headings[-2])
    finisher = acting.finisher(ground, Clock(1, 30))
    result = run(
        finisher.freely(Frames.concatenate(steering.frames), np.zeros(3), 0.0, stride=np.array(strides.shares))
    )
    assert [n for n in treads_trodden(BODY, result, rise) if 0 < n < 8] == list(range(1, 8))
    assert np.abs(track(result) - strides.places).max() < 0.08 and strides.shares[-1] == pytest.approx(1, abs=0.01)


def test_a_stop_on_the_stairs_stands_on_treads():
    height = GROUNDS["up"]
    result = follow(
        sample_library(), [0, 9], ground=lambda path: survey_ground(path, height, 1), cues=[Cue(4.35, wait=1)]
    )
    soles = sole_points(sample_library().body, result.motion)
    assert (soles[..., 2] - height(soles)).min() > -0.01


def climbed(library, rise, tread=0.3):
    """The result, and which of its frames are well within the flight."""
    result = follow(library, [0, 5 + 8 * tread], ground=on(stairs(rise, tread)))
    x = track(result, library.body).real
    return result, (x > 3 + tread) & (x < 3 + 6 * tread)


def test_a_foot_swings_round_steps_that_are_high_for_its_leg():
    def width(rise, tread):
        result, flight = climbed(sample_library("idle", "walk"), rise, tread)
        return result.motion.positions[flight, BODY.legs[0].ankle, 1].max()

    assert width(0.17, 0.3) < 0.15 and width(0.36, 0.6) > 0.3


@pytest.mark.parametrize("rise", [0.17, -0.15])
def test_a_dogs_hind_paws_take_one_tread_a_step(rise):
    library = real_library(*sorted((need("mocap") / "dog").glob("*.bvh")))
    result, _ = climbed(library, rise)
    heights = library.body.soles(result.motion)[:, :, 1, 2]
    plants = sorted((a, b, leg) for leg in (0, 1) for a, b in runs(result.contacts[:, leg]))
    treads = [round(heights[(a + b) // 2, leg] / rise) for a, b, leg in plants]
    assert [n for n in treads if 0 < n < 8] == list(range(1, 8))


def test_a_climbing_clip_gives_its_feet_to_steps_like_its_own(monkeypatch):
    plain = sample_library("idle", "walk")
    with monkeypatch.context() as patch:  # a climber with flat feet
        patch.setattr(stair_swings, "UP", SwingShape((0.1, 0.1, 0.1, 0.0), (0.08, 1.0)))
        captured, _ = climbed(plain, 0.17)
    library = library_from({name: samples()[name].motion for name in ("idle", "walk")} | {"take 3": captured.motion})

    def heel_lift(library, rise):
        result, flight = climbed(library, rise)
        return pitch_and_yaw(result.motion.rotations[flight, BODY.legs[0].ankle])[0].max()

    assert heel_lift(library, 0.17) < 0.5 * heel_lift(plain, 0.17)
    assert heel_lift(library, 0.09) == pytest.approx(heel_lift(plain, 0.09), abs=0.02)
