import numpy as np
import pytest
from stridepath.core.arrays import norm
from stridepath.core.sample.figure import sample_body
from stridepath.core.sample.gait import perform


@pytest.mark.parametrize("speed", [0.8, 1.2, 1.4, 1.6])
def test_the_samples_knees_neither_lock_nor_snap(speed):
    body = sample_body()
    positions = perform(body, np.full(200, speed), np.zeros(200))[0].positions
    assert norm(np.diff(positions, 2, axis=0)).max() * 900 < 70
    assert all(
        norm(positions[:, leg.hip] - positions[:, leg.ankle]).max() < 0.995 * body.leg_length for leg in body.legs
    )
