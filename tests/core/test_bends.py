import numpy as np
import pytest
from data import need
from making import BODY, follow, real_library, sample_library, slide, speeds
from stridepath.core.arrays import X, to_xy, to_xyz
from stridepath.core.body.retarget import retarget
from stridepath.core.body.stance import middle
from stridepath.core.finish.lean import bank_into_bends, curve_spine
from stridepath.core.finish.performance import Performance
from stridepath.core.motion import quat
from stridepath.core.motion.springs import GRAVITY
from stridepath.core.path.ground import level


def circle(radius, side=1):
    return radius * np.exp(side * 1.9j * np.pi * np.linspace(0, 1, 300))


def gliding(body, places, roll=0.0):
    """The stance carried along a track, facing along it and tilted to its right."""
    rotations = quat.turned(quat.about(X, roll), np.angle(np.gradient(places)))
    motion = body.pose(np.repeat(rotations[:, None], len(body.skeleton), axis=1), to_xyz(places, body.hip_height))
    rows = np.zeros(len(places))
    return Performance(
        None,
        retarget(body, body),
        motion,
        np.ones((len(rows), len(body.legs)), bool),
        rows,
        rows,
        rows,
        rows + 1,
        level(0),
        30,
    )


def bank(motion):
    """Of the line from the ankles to the hips, towards the origin, away from the ends."""
    hips, feet = BODY.hips(motion.positions), middle(motion.positions, BODY.roles, "foot")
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
        np.abs(np.abs(to_xy(middle(each.motion.positions, body.roles, "upper_arm"))) - 1.2)[45:-45].max()
        for each in (straight, curve_spine(straight))
    )
    assert after < 0.4 * before
