"""A swinging arm is drawn in as it passes something."""

from dataclasses import replace

import numpy as np
from building import block
from making import follow, pack
from stridepath.core.motion import quat
from stridepath.core.path.scenery import Scenery
from stridepath.core.pose import passes
from stridepath.core.pose.tucking import tuck_arms


def test_a_wide_arm_clears_a_post_and_swings_as_before_away_from_it(monkeypatch):
    seen = []
    monkeypatch.setattr(passes, "PASSES", (*passes.PASSES, passes.Pass(lambda each: seen.append(each) or each)))
    follow(pack(), [0, 8])
    walk = seen[0]
    arm, rotations = walk.body.arm("L"), walk.motion.rotations.copy()
    branch = walk.body.skeleton.subtree(arm.top)
    rotations[:, branch] = quat.multiply(quat.about(np.array([1.0, 0, 0]), 0.4), rotations[:, branch])
    wide = walk.with_rotations(rotations).motion
    before = wide.positions[:, arm.end]
    beside = np.abs(before[:, 0] - 4) < 0.15
    face = before[beside, 1].max() - 0.02
    post = Scenery.of({"Post": block((3.9, face, 0), (4.1, face + 0.3, 2))})

    tucked = tuck_arms(replace(walk, motion=wide, ground=replace(walk.ground, scenery=post)))
    after = tucked.motion.positions[:, arm.end]
    assert after[beside, 1].max() < face - 0.05
    assert np.abs(after - before)[np.abs(before[:, 0] - 4) > 1.5].max() < 1e-3
    assert np.abs(np.diff(after - before, axis=0)).max() < 0.025
