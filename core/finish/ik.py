"""Bends a leg, analytically, so that its ankle is where it should be."""

import numpy as np

from ..arrays import Array, X, dot, norm, unit
from ..body.body import Body, Leg
from ..motion import quat
from ..motion.skeleton import Motion


def solve(hip: Array, knee: Array, ankle: Array, goal: Array, forward: Array, swivel: Array) -> tuple[Array, Array]:
    """The rotations to add to thigh and shin. All inputs are (frames, 3) but `swivel`, a turn about the leg's line.

    The knee keeps its plane; `forward` says which way a straight one bends. A goal out of reach is pointed at.
    """
    thigh, shin = norm(knee - hip), norm(ankle - knee)
    was, line = unit(ankle - hip), unit(goal - hip)
    line = np.where(norm(line)[:, None] > 0.5, line, was)
    reach = np.clip(norm(goal - hip), np.abs(thigh - shin) + 1e-6 * thigh, thigh + shin)
    bulge = knee - hip - dot(knee - hip, was)[:, None] * was
    bulge = bulge + forward * np.maximum(0.08 * thigh - dot(bulge, forward), 0)[:, None]
    carry = quat.multiply(quat.about(line, swivel), quat.swing(was, line))
    pole = quat.rotate(carry, unit(bulge - dot(bulge, was)[:, None] * was))
    along = (reach**2 + thigh**2 - shin**2) / (2 * reach)
    upper = line * along[:, None] + pole * np.sqrt(np.maximum(thigh**2 - along**2, 0))[:, None]
    bones = ((knee - hip, upper), (ankle - knee, line * reach[:, None] - upper))
    first, second = (quat.multiply(quat.swing(quat.rotate(carry, old), new), carry) for old, new in bones)
    return first, second


def bend_leg(body: Body, leg: Leg, motion: Motion, goal: Array, swivel: Array, rotations: Array) -> None:
    """Writes the thigh's and shin's new rotations, and those of the joints that ride on them, into `rotations`."""
    skeleton = body.skeleton
    hip, knee, ankle = (motion.positions[:, joint] for joint in (leg.hip, leg.knee, leg.ankle))
    rest = skeleton.rest
    backward = leg.paw and (2 * rest[leg.knee] - rest[leg.hip] - rest[leg.ankle])[0] < 0
    forward = quat.rotate(motion.rotations[:, leg.hip], -X if backward else X)
    changes = solve(hip, knee, ankle, goal, forward, swivel)
    for change, top, below in zip(changes, (leg.hip, leg.knee), (leg.knee, leg.ankle), strict=True):
        joints = sorted(set(skeleton.branch(top)) - set(skeleton.branch(below)))
        rotations[:, joints] = quat.multiply(change[:, None], motion.rotations[:, joints])
