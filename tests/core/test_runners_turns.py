"""A runner does not linger over a turn on the spot, which a walker may."""

import numpy as np
import pytest
from making import BODY, follow, sample_library
from stridepath.core.arrays import X, to_xy
from stridepath.core.motion import quat
from stridepath.core.request.shorthand import Cue


def time_turns_about(label):
    """The seconds for which the hips face neither along the way nor back, in a turn about and the turn back."""
    result = follow(sample_library(), [0, 16], label=label, cues=[Cue(8, wait=1, facing=np.pi)])
    off = np.degrees(np.abs(np.angle(to_xy(quat.rotate(result.motion.rotations[:, BODY.pelvis], X)))))
    assert off.max() > 170
    return ((off > 20) & (off < 160)).sum() / 30


@pytest.mark.parametrize(("label", "least", "most"), [("run", 1.5, 2.4), ("walk", 2.6, 3.5)])
def test_a_runner_turns_about_briskly_and_a_walker_keeps_the_clips_turn(label, least, most):
    assert least < time_turns_about(label) < most
