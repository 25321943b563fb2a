"""Bends a leg or an arm, analytically, so that its end is where it should be."""

import numpy as np

from ..arrays import Array, dot, norm, unit
from ..motion import quat
from ..motion.skeleton import Motion, Skeleton
from .body import Limb

LEAST_BULGE = 0.08  # of the upper bone's length: a limb straighter than this bends the way that it is meant to
LEAST_REACH = 1e-6  # likewise: a limb of two equal bones never folds to a point


def solve(top: Array, middle: Array, end: Array, goal: Array, bends: Array, swivel: Array) -> tuple[Array, Array]:
    """The rotations to add to the two bones. All inputs are (frames, 3) but `swivel`, a turn about the limb's line.

    The middle joint keeps its plane; `bends` says which way a straight one goes. A goal out of reach is pointed at.
    """
    upper, lower = norm(middle - top), norm(end - middle)
    old_line = unit(end - top)
    line = unit(goal - top)
    line = np.where(norm(line)[:, None] > 0.5, line, old_line)  # a goal on the top joint has no direction
    reach = np.clip(norm(goal - top), np.abs(upper - lower) + LEAST_REACH * upper, upper + lower)
    along = (reach**2 + upper**2 - lower**2) / (2 * reach)
    height = np.sqrt(np.maximum(upper**2 - along**2, 0))
    bulge = middle - top - dot(middle - top, old_line)[:, None] * old_line
    # What is added to a bend goes the way of the hinge, or a nearly straight limb's wobble would grow with it.
    added = np.maximum(LEAST_BULGE * upper - dot(bulge, bends), height - norm(bulge))
    bulge = bulge + bends * np.maximum(added, 0)[:, None]
    carry = quat.multiply(quat.about(line, swivel), quat.swing(old_line, line))
    pole = quat.rotate(carry, unit(bulge - dot(bulge, old_line)[:, None] * old_line))
    upper_bone = line * along[:, None] + pole * height[:, None]
    lower_bone = line * reach[:, None] - upper_bone

    def laying(old: Array, new: Array) -> Array:
        return quat.multiply(quat.swing(quat.rotate(carry, old), new), carry)

    return laying(middle - top, upper_bone), laying(end - middle, lower_bone)


def bend_limb(skeleton: Skeleton, limb: Limb, motion: Motion, goal: Array, swivel: Array, rotations: Array) -> None:
    """Writes the two bones' new rotations, and those of the joints that ride on them, into `rotations`."""
    top, middle, end = (motion.positions[:, joint] for joint in (limb.top, limb.middle, limb.end))
    changes = solve(top, middle, end, goal, quat.rotate(motion.rotations[:, limb.top], limb.bends), swivel)
    bones = ((limb.top, limb.middle), (limb.middle, limb.end))
    for change, (bone, below) in zip(changes, bones, strict=True):
        joints = sorted(set(skeleton.branch(bone)) - set(skeleton.branch(below)))
        rotations[:, joints] = quat.multiply(change[:, None], motion.rotations[:, joints])


def turn_branch(skeleton: Skeleton, joint: int, wanted: Array, rotations: Array) -> None:
    """Gives a joint these (frames, 4) rotations in `rotations`, and carries those under it along."""
    branch = skeleton.branch(joint)
    turned = quat.multiply(quat.change(rotations[:, joint], wanted)[:, None], rotations[:, branch])
    rotations[:, branch] = unit(turned)  # or each call would treble the rounding error of the one before
