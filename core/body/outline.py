"""The few points of a body that would be first to meet an obstacle under it, or a ceiling."""

import numpy as np

from ..arrays import Array, Z
from ..motion import quat
from ..motion.skeleton import Motion
from .body import Body
from .clearance import BodyBuild

SEAT = 0.06  # metres under the hip joints, for a body of adult size


def outline_soles(body: Body, motion: Motion) -> Array:
    """(frames, legs, 3, 3): the heel, the ball and the tip of each sole, with the toes as they are bent."""
    soles = []
    for leg in body.legs:
        ankle, foot = motion.positions[:, leg.ankle], motion.rotations[:, leg.ankle]
        ball, toe = ankle + quat.rotate(foot, leg.ball), foot if leg.toe is None else motion.rotations[:, leg.toe]
        pad, tip = (ball + quat.rotate(toe, point) for point in (-leg.ball_height * Z, leg.tip - leg.ball))
        soles.append(np.stack([ankle + quat.rotate(foot, leg.heel), pad, tip], axis=1))
    return np.stack(soles, axis=1)


def outline_body(body: Body, motion: Motion) -> Array:
    """(frames, points, 3): the soles, the knees, the shins, the seat, and lastly the crown."""
    positions = motion.positions
    knees, ankles = (positions[:, [getattr(leg, joint) for leg in body.legs]] for joint in ("knee", "ankle"))
    seat = body.hips(positions) - Z * SEAT * body.scale
    crown = positions[:, body.head] + Z * (BodyBuild.of(body).height - body.skeleton.rest[body.head, 2])
    soles = outline_soles(body, motion).reshape(len(motion), -1, 3)
    return np.concatenate([soles, knees, (knees + ankles) / 2, seat[:, None], crown[:, None]], axis=1)
