"""The poses of a plain jump, for a library that has none, and the tuck that draws the legs up over a barrier."""

import numpy as np

from ..arrays import Array, X, Y, interpolate, smooth
from ..body.body import Body
from ..clips.frames import Frames
from ..clips.labels import JUMP
from ..library.jumps import JumpClip
from ..motion import quat

# Degrees. Limbs swing forward from hanging, and a joint's bend is from straight.
#   lean | left thigh, knee | right thigh, knee | left arm, elbow | right arm, elbow | arms' spread
LEAP = np.array(
    [
        [8, 20, 20, -15, 50, -20, 60, 20, 60, 12],  # the last step
        [18, 25, 50, 15, 95, -5, 70, -10, 65, 12],  # the crouch
        [11, -22, 8, 72, 90, 55, 75, -45, 55, 16],  # take-off
        [15, -22, 55, 78, 70, 62, 55, -40, 40, 28],
        [19, 5, 100, 58, 35, 45, 45, -15, 40, 38],
        [17, 18, 100, 32, 14, 20, 50, 10, 45, 32],  # touchdown
        [30, 35, 90, 45, 60, 5, 60, 25, 60, 22],  # the bottom
        [8, 20, 20, -15, 50, -20, 60, 20, 60, 12],
    ]
)
BROAD_JUMP = np.array(
    [
        [4, 0, 5, 0, 5, 15, 15, 15, 15, 10],
        [54, 70, 90, 70, 90, -85, 12, -85, 12, 12],
        [20, -15, 8, -15, 8, 105, 35, 105, 35, 16],
        [14, 28, 72, 36, 78, 100, 35, 100, 35, 24],
        [22, 68, 75, 72, 72, 55, 30, 55, 30, 30],
        [20, 35, 25, 35, 25, 25, 30, 25, 30, 28],
        [40, 75, 95, 75, 95, 48, 40, 48, 40, 18],
        [4, 0, 5, 0, 5, 5, 15, 5, 15, 10],
    ]
)
KEY_STAGES = np.array([0, 1, 2, 5, 6, 7])  # the row of each stage
TUCK = np.array([[30, 120, 142, 124, 134, 0, 0, 0, 0, 0]])
BETWEEN_KEYS = 6  # frames
KEY_ROUNDING = 1.5
PELVIS_LEAN = 0.6  # the share of the trunk's lean that the pelvis takes
HEAD_LEAN = 0.3
POINTED = np.radians(20)  # that a foot hangs from square to its shin


def make_plain_jump(body: Body, with_both: bool) -> JumpClip:
    """A leap from the left foot to the right, or a broad jump `with_both` feet."""
    keys = BROAD_JUMP if with_both else LEAP
    angles = smooth(interpolate(keys, np.arange((len(keys) - 1) * BETWEEN_KEYS + 1) / BETWEEN_KEYS), KEY_ROUNDING)
    return JumpClip(_pose_from_angles(body, angles), KEY_STAGES * BETWEEN_KEYS, with_both, with_both, 0.0)


def make_tuck(body: Body) -> Frames:
    """One frame with both knees drawn up to the chest."""
    return _pose_from_angles(body, TUCK, -POINTED / 2)


def _pose_from_angles(body: Body, degrees: Array, pointed: float = POINTED) -> Frames:
    """Frames on the spot, from rows of angles as the tables have them."""
    skeleton, count = body.skeleton, len(degrees)
    lean, *limbs, spread = np.radians(degrees).T
    rotations = quat.identity(count, len(skeleton))

    def turn(joint: int, rotation: Array) -> None:
        rotations[:, skeleton.subtree(joint)] = rotation[:, None]

    turn(body.top, quat.about(Y, PELVIS_LEAN * lean))
    for joint, share in zip(body.spine, np.linspace(PELVIS_LEAN, 1.15, len(body.spine) + 1)[1:], strict=True):
        turn(joint, quat.about(Y, share * lean))
    for joint in body.neck[:1]:
        turn(joint, quat.about(Y, HEAD_LEAN * lean))
    for leg, thigh, knee in zip(body.legs, limbs[0:4:2], limbs[1:4:2], strict=False):
        turn(leg.hip, quat.about(Y, -thigh))
        turn(leg.knee, quat.about(Y, knee - thigh))
        turn(leg.ankle, quat.about(Y, knee - thigh + pointed))
    for side, down, swing, elbow in zip("LR" * body.has_arms, (-1, 1), limbs[4::2], limbs[5::2], strict=False):
        arm, hanging = body.arm(side), quat.about(X, down * (np.pi / 2 - spread))
        turn(arm.top, quat.multiply(quat.about(Y, -swing), hanging))
        turn(arm.middle, quat.multiply(quat.about(Y, -swing - elbow), hanging))
    hips, contacts = np.tile([0, 0, body.hip_height], (count, 1)), np.zeros((count, len(body.legs)), bool)
    label, source = np.full(count, JUMP, np.int64), np.full(count, -1, np.int64)
    return Frames(np.zeros(count, complex), np.zeros(count), hips, rotations.astype("f4"), contacts, label, source)
