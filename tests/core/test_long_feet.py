"""A body whose feet are long for its legs runs with the clips of one whose feet are not."""

from dataclasses import replace

import numpy as np
import pytest
from making import BODY, follow, real_library
from stridepath.core.arrays import X, dot, unit
from stridepath.core.motion import quat


def lengthen_feet(metres):
    return replace(BODY, legs=tuple(replace(leg, tip=leg.tip + X * metres) for leg in BODY.legs))


def measure_knee_bend(motion, leg):
    hip, knee, ankle = BODY.limb(leg).locate(motion)
    return np.degrees(np.arccos(np.clip(dot(unit(knee - hip), unit(ankle - knee)), -1, 1)))


@pytest.mark.parametrize("fps", [24, 60])
def test_a_long_foot_draws_its_toes_up_rather_than_fold_the_knee(fps, mocap):
    body = lengthen_feet(0.8)
    result = follow(real_library(mocap / "accad_male1/Male1_C03_Run.bvh"), [0, 10], body, label="run", fps=fps)
    assert result.report.faults == []
    for leg in body.legs:
        assert 125 < measure_knee_bend(result.motion, leg).max() < 147  # about 15 more than the actor
        toes = quat.rotate(result.motion.rotations[:, leg.toe], leg.tip - leg.ball)
        tips = result.motion.positions[:, leg.toe] + toes
        assert tips[:, 2].min() > -0.01
