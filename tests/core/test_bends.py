import numpy as np
import pytest
from data import need
from making import BODY, follow, pack, real_library, sample_library, slide, speeds, track
from stridepath.core.arrays import X, smooth, to_xy, to_xyz
from stridepath.core.body.retarget import make_retargeter
from stridepath.core.body.stance import find_chest_direction, midpoint
from stridepath.core.errors import StridepathError
from stridepath.core.motion import quat
from stridepath.core.motion.springs import GRAVITY
from stridepath.core.path.ground import make_level_ground
from stridepath.core.pose.lean import bank_into_bends, curve_spine
from stridepath.core.pose.performance import Performance
from stridepath.core.request.shorthand import Cue
from stridepath.core.request.spans import Face


def circle(radius, side=1):
    return radius * np.exp(side * 1.9j * np.pi * np.linspace(0, 1, 300))


def gliding(body, places, roll=0.0):
    """The stance carried along a track, facing along it and tilted to its right."""
    rotations = quat.rotate_about_z(quat.about(X, roll), np.angle(np.gradient(places)))
    motion = body.pose(np.repeat(rotations[:, None], len(body.skeleton), axis=1), to_xyz(places, body.hip_height))
    rows = np.zeros(len(places))
    return Performance(
        None,
        make_retargeter(body, body),
        motion,
        np.ones((len(rows), len(body.legs)), bool),
        rows,
        rows,
        rows,
        rows,
        rows + 1,
        make_level_ground(0),
        30,
    )


def bank(motion):
    """Of the line from the ankles to the hips, towards the origin, away from the ends."""
    hips, feet = BODY.hips(motion.positions), midpoint(motion.positions, BODY.roles, "foot")
    return np.arctan2(np.abs(to_xy(feet)) - np.abs(to_xy(hips)), (hips - feet)[:, 2])[45:-45].mean()


@pytest.mark.parametrize("engine", ["graph", "matching"])
@pytest.mark.parametrize("side", [1, -1])
def test_a_straight_run_banks_into_a_circle_with_its_feet_planted(side, engine):
    result = follow(sample_library("idle", "walk", "run"), circle(5, side), label="run", engine=engine)
    needed = np.arctan(np.median(speeds(result)) ** 2 / (GRAVITY * 5))
    assert 0.7 < bank(result.motion) / needed < 1.15
    assert slide(BODY, result.motion) < 1


@pytest.mark.parametrize("present", [0.0, 0.5, 1.0, 1.5])
def test_only_the_bank_that_is_lacking_is_added(present):
    places = circle(5)
    needed = np.arctan((30 * abs(places[1] - places[0])) ** 2 / (GRAVITY * 5))
    banked = bank_into_bends(gliding(BODY, places, -present * needed))
    assert bank(banked.motion) == pytest.approx(max(present, 1) * needed, abs=np.radians(1.5))


def test_a_straight_way_is_left_alone_however_the_body_tilts():
    performance = gliding(BODY, np.linspace(0, 20 + 0j, 200), 0.1)
    assert bank_into_bends(performance) is performance


@pytest.mark.parametrize("side", [1, -1])
def test_a_dogs_shoulders_follow_the_bend_that_its_hips_do(side):
    body = real_library(*sorted((need("mocap") / "dog").glob("*.bvh"))).body
    straight = gliding(body, circle(1.2, side))
    before, after = (
        np.abs(np.abs(to_xy(midpoint(each.motion.positions, body.roles, "upper_arm"))) - 1.2)[45:-45].max()
        for each in (straight, curve_spine(straight))
    )
    assert after < 0.4 * before


HAIRPIN = np.r_[0, 12 + 0.8j + 0.8 * np.exp(1j * np.linspace(-np.pi / 2, np.pi / 2, 40)), 1.6j]


def accelerations(result):
    """Complex, in m/s^2: forward and to the left."""
    velocity = np.gradient(smooth(track(result), 4, keep_slope=True)) * 30
    return np.gradient(velocity) * 30 * np.exp(-1j * np.angle(velocity))


@pytest.mark.parametrize("seed", range(4))
def test_a_loop_slows_for_a_corner_and_picks_up_again(seed):
    rng = np.random.default_rng(seed)
    label, most = (("walk", 2.3), ("run", 5))[seed % 2]
    line = [0, 12, 12 + 12 * np.exp(1j * rng.choice([-1, 1]) * rng.uniform(1.4, 2.2))]
    result = follow(pack(), line, label=label, engine=("graph", "matching")[seed // 2])
    speed, pull = smooth(speeds(result), 4), accelerations(result)
    assert np.abs(pull.imag).max() < most and np.abs(pull.real).max() < 4.5
    assert speed[-15] == pytest.approx(speed[15], rel=0.1) and speed.min() < 0.7 * speed[15]
    assert slide(BODY, result.motion) < 1


def test_a_speed_or_a_pressing_mark_is_kept_through_a_hairpin():
    easy, held = (follow(pack(), HAIRPIN, label="run", speed=speed) for speed in (None, 3.0))
    assert np.abs(accelerations(easy).imag).max() < 5 < np.abs(accelerations(held).imag).max()
    with pytest.raises(StridepathError, match="earliest frame") as refusal:
        follow(pack(), HAIRPIN, label="run", cues=[Cue(24, frame=20)])
    earliest = int(str(refusal.value).split()[-1])
    rushed = follow(pack(), HAIRPIN, label="run", cues=[Cue(24, frame=earliest)])
    assert abs(rushed.distance[earliest - 1] - 24) < 0.1 and smooth(speeds(rushed), 4)[:earliest].min() > 3.3


def test_a_bend_takes_nothing_from_a_stop_on_it_or_a_change_of_gait_far_from_it():
    cues = [Cue(5, label="run"), Cue(18, wait=0.5)]
    bent, straight = (follow(pack(), [0, 18, end], cues=cues) for end in (18 + 6j, 24))
    assert np.argmax(bent.distance > 17.9) == pytest.approx(np.argmax(straight.distance > 17.9), abs=6)
    assert smooth(speeds(bent), 4)[bent.distance < 15].min() > 1


def test_four_legs_turn_the_back_to_face_a_direction():
    library = real_library(*sorted((need("mocap") / "dog").glob("*.bvh")))
    result = follow(library, [0, 6], cues=[Face(0.7)])
    assert np.angle(find_chest_direction(result.motion.positions, library.body.roles).mean()) == pytest.approx(
        0.7, abs=0.1
    )
    assert result.report.foot_slide_cm_s < 0.5
