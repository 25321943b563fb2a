"""The speed profile, and the rule that a physical quantity is stated once."""

import ast
from collections import Counter

import numpy as np
import pytest
from data import ROOT
from stridepath.core.locomotion.speed import EASY, Accelerations, bend_speeds, climbing_speeds, speed_profile


@pytest.mark.parametrize("seed", range(5))
def test_the_profile_is_the_fastest_that_every_ceiling_can_be_reached_from(seed):
    rng = np.random.default_rng(seed)
    along, ceiling = np.cumsum(rng.uniform(0.01, 0.2, 80)), rng.uniform(0, 5, 80)
    limits = Accelerations(*rng.uniform(1, 4, 3))
    ahead = along - along[:, None]
    squared = ceiling**2 + 2 * np.where(ahead > 0, limits.braking, limits.speeding_up) * np.abs(ahead)
    assert speed_profile(along, ceiling, limits) == pytest.approx(np.sqrt(squared.min(axis=1)), abs=1e-6)


def test_a_body_that_is_too_fast_for_its_room_brakes_evenly_to_a_stop():
    along = np.linspace(0, 1, 41)
    speeds = speed_profile(along, np.r_[np.full(40, 3.0), 0], EASY.at(3.0, 1.0), first=3.0)
    assert speeds == pytest.approx(3 * np.sqrt(1 - along), abs=1e-6)


def test_bends_and_slopes_slow_a_body_and_the_straight_and_level_do_not():
    limits = EASY.at(3.0, 1.0)
    straight, left, right = bend_speeds(np.array([0, 0.5, -0.5]), limits, 1.0)
    assert straight > 100 and left == right and left**2 * 0.5 == pytest.approx(limits.sideways)
    level, stairs = climbing_speeds(np.full(2, 1.3), np.array([0, 0.17 / 0.28]), np.ones(2))
    assert level == 1.3 and 1.5 < stairs / 0.28 < 1.9  # treads a second


def test_each_physical_quantity_is_stated_once():
    stated = Counter(
        name.id
        for file in (ROOT / "core").rglob("*.py")
        for statement in ast.parse(file.read_text(encoding="utf-8")).body
        if isinstance(statement, ast.Assign)
        for name in ast.walk(statement.targets[0])
        if isinstance(name, ast.Name)
    )
    quantities = "GRAVITY STANDING_SPEED UNDER_WAY WALKING_PACE RUNNING_PACE HARDEST_BRAKING HUMAN_LEG WALKING_HEIGHT"
    assert {name: stated[name] for name in quantities.split() if stated[name] != 1} == {}
