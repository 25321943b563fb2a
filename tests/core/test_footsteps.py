"""Edits to a list of footsteps, and the tracks that they give."""

from dataclasses import replace

import numpy as np
import pytest
from making import BODY, follow, sample_library
from stridepath.core.arrays import norm, to_xy
from stridepath.core.pose import passes
from stridepath.core.pose.feet.clearance import STEP_HEIGHT, clear_made_swings
from stridepath.core.pose.feet.foot import read_foot
from stridepath.core.pose.feet.foot_lock import relock_foot
from stridepath.core.pose.feet.footsteps import Footstep, find_footsteps, insert_footstep, insert_swing, mark_contact
from stridepath.core.request.shorthand import Cue


@pytest.fixture(scope="module")
def planted():
    """A walk with a wait in it, as the acting passes see it."""
    seen = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            passes, "PASSES", (*passes.PASSES, passes.Pass(lambda each: seen.append(each) or each, acts=True))
        )
        follow(sample_library("idle", "walk"), [0, 6], cues=[Cue(3, wait=3)])
    return seen[-1]


@pytest.mark.parametrize("seed", range(20))
def test_a_swing_lifts_only_its_own_leg_and_rows(seed):
    rng = np.random.default_rng(seed)
    edges = np.sort(rng.choice(60, (2, 6), replace=False))
    steps = [Footstep(leg, *span, np.zeros(3), 0.0) for leg in (0, 1) for span in edges[leg].reshape(-1, 2)]
    lift, land = np.sort(rng.choice(60, 2, replace=False))
    edited, rows = insert_swing(steps, 0, lift, land), np.arange(60)
    for leg, is_up in enumerate([(rows > lift) & (rows < land), np.zeros(60, bool)]):
        before, after = (mark_contact([step for step in each if step.leg == leg], 60) for each in (steps, edited))
        assert (after == before & ~is_up).all()


@pytest.mark.parametrize("seed", range(3))
def test_a_moved_step_moves_its_plant_whole_and_no_other(planted, seed):
    rng, foot = np.random.default_rng(seed), read_foot(planted, BODY.legs[0])
    steps = find_footsteps(planted, foot, 0)
    n, shift, turn = rng.integers(1, len(steps) - 1), np.r_[rng.uniform(-0.2, 0.2, 2), 0], rng.uniform(-0.5, 0.5)
    step = steps[n]
    steps[n] = replace(step, place=step.place + shift, yaw=step.yaw + turn, was=step)
    moved = relock_foot(foot, steps, planted.fps)
    wanted = to_xy(step.place + shift) + to_xy(foot.soles - step.place) * np.exp(1j * turn)
    assert np.abs(to_xy(moved.soles) - wanted)[step.rows].max() < 1e-6
    elsewhere = np.r_[: steps[n - 1].lift + 1, steps[n + 1].land : len(foot.ankle)]
    assert norm(moved.ankle - foot.ankle)[elsewhere].max() < 1e-6


def test_an_added_step_lies_flat_and_is_reached_through_the_air(planted):
    foot = read_foot(planted, BODY.legs[0])
    steps = find_footsteps(planted, foot, 0)
    stand = max(steps, key=lambda step: step.lift - step.land)
    added = Footstep(0, stand.land + 30, stand.land + 50, stand.place * [1, 1, 0] + [0.3, 0, 0], 0.2, added=True)
    steps = insert_footstep(steps, added, added.land - 11, added.lift + 11)
    contact, moved = mark_contact(steps, len(foot.ankle)), relock_foot(foot, steps, planted.fps)
    moved = moved.raise_by(clear_made_swings(planted, moved, contact, planted.contacts[:, 0]))
    assert norm(moved.soles[added.rows, 1] - added.place).max() < 1e-6
    assert np.abs(moved.soles[added.rows, :, 2]).max() < 1e-6
    for swing in (slice(added.land - 10, added.land), slice(added.lift + 1, added.lift + 11)):
        heights = moved.soles[swing, :, 2].min(axis=1)
        assert heights.min() > 0.003 and heights.max() == pytest.approx(STEP_HEIGHT * BODY.scale, abs=0.01)
