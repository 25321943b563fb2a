from dataclasses import dataclass, replace

import numpy as np
from making import BODY, follow, sample_library
from stridepath.core.arrays import Z, norm
from stridepath.core.body import ik
from stridepath.core.pose import passes
from stridepath.core.request.cues import PlacedCue


@dataclass(frozen=True)
class HandUp(PlacedCue):
    kind = "HAND_UP"
    title = "Hand Up"
    description = "Raise the right hand here"


def raise_hand(performance):
    for cue in performance.cues:
        if isinstance(cue, HandUp):
            arm, motion = performance.body.arm("R"), performance.motion
            lift = 0.4 * np.exp(-((performance.distance - cue.at) ** 2))
            wanted = motion.positions[:, arm.end] + lift[:, None] * Z
            body, rotations = performance.body, motion.rotations.copy()
            ik.bend_limb(body.skeleton, arm, motion, wanted, np.zeros(len(motion)), rotations)
            performance = replace(performance, motion=body.pose(rotations, body.hips(motion.positions)))
    return performance


def test_a_pass_serves_a_cue_of_its_own_and_leaves_the_rest_alone(monkeypatch):
    library = sample_library("walk")
    plain = follow(library, [0, 8])
    monkeypatch.setattr(passes, "PASSES", (*passes.PASSES, passes.Pass(raise_hand)))
    raised = follow(library, [0, 8], cues=[HandUp(4)])
    moved = raised.motion.positions - plain.motion.positions
    at_cue = np.abs(plain.distance - 4).argmin()
    assert np.allclose(moved[at_cue, BODY.roles["hand.R"]], 0.4 * Z, atol=0.01)
    assert norm(moved[:, [BODY.roles[role] for role in ("hand.L", "foot.L", "foot.R", "head")]]).max() < 1e-9
    assert norm(moved[0]).max() < 1e-5
