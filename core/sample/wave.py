"""A wave of the right hand, for trying a layer."""

import numpy as np

from ..arrays import X, Y, Z
from ..body.body import Body
from ..clips.frames import RATE
from ..motion import quat
from ..motion.skeleton import Motion

WAVE_SECONDS = 0.6  # there and back
WAVES = 3
# Radians.
SHRUG = 0.14
ARM_DROP = 0.5  # from level
ARM_FORWARD = 0.55
ELBOW_BEND = 1.85
ARM_ROCK, ELBOW_SWING, WRIST_SWING = 0.05, 0.24, 0.26
ELBOW_LAG, WRIST_LAG = 0.5, 1.3  # of a wave's phase
TRUNK_TILT, HEAD_TILT = 0.04, 0.09


def make_wave(body: Body, stand: Motion) -> Motion:
    """Makes a looping wave, from one frame of a stand that faces +X."""
    phase = np.linspace(0, 2 * np.pi * WAVES, round(WAVES * WAVE_SECONDS * RATE) + 1)
    rotations = np.repeat(stand.rotations, len(phase), axis=0)
    upper_body, head = body.skeleton.subtree(body.spine[0]), body.skeleton.subtree(body.neck[-1])
    rotations[:, upper_body] = quat.multiply(quat.about(X, -TRUNK_TILT), rotations[:, upper_body])
    rotations[:, head] = quat.multiply(quat.about(X, HEAD_TILT), rotations[:, head])
    arm = body.arm("R")
    lowered = quat.about(X, ARM_DROP - ARM_ROCK * np.sin(phase))
    upper = quat.rotate_about_z(
        quat.multiply(lowered, quat.about(Y, -np.pi / 2)), ARM_FORWARD
    )  # so that the elbow bends upward
    forearm = quat.multiply(upper, quat.about(Z, ELBOW_BEND + ELBOW_SWING * np.sin(phase - ELBOW_LAG)))
    rotations[:, body.skeleton.parents[arm.top]] = quat.about(X, -SHRUG)
    forearm = quat.multiply(forearm, quat.about(Y, ARM_FORWARD))  # the palm faces ahead
    rotations[:, arm.top], rotations[:, arm.middle] = upper, forearm
    rotations[:, arm.end] = quat.multiply(forearm, quat.about(Z, WRIST_SWING * np.sin(phase - WRIST_LAG)))
    return body.pose(rotations, np.repeat(body.hips(stand.positions), len(phase), axis=0))
