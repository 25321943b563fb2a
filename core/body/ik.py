"""Inverse kinematics: the two-bone solver, and the pelvis drop and leg solve that put feet on their targets."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Z, angle_about, cross, dot, envelope, norm, to_xy, unit
from ..motion import quat
from ..motion.skeleton import Motion, Skeleton
from .body import Body, Limb

LEAST_BULGE = 0.08  # of the upper bone's length: a limb straighter than this bends the way that it is meant to
LEAST_REACH = 1e-6  # likewise: a limb of two equal bones never folds to a point
EASY_REACH = 0.992  # of its length: a leg that is bent is not stretched past this
WIDEST_REACH = 0.93  # of a leg's reach, over the floor, that the pelvis comes down for
DIP_SMOOTHING = 0.09  # seconds over which a drop of the pelvis is spread


class FootTarget(NamedTuple):
    """Where a foot is to be, in the world. Arrays have a row for each frame, or one for all."""

    ankle: Array
    rotation: Array | None = None  # None leaves the foot turned as it is
    toe: Array | None = None  # and the toes as they are on the foot
    swivel: Array | float = 0.0  # radians by which the knee turns about the line from hip to ankle


def place_bones(
    top: Array, middle: Array, end: Array, goal: Array, bends: Array, swivel: Array | float = 0.0, hinged: bool = True
) -> tuple[Array, Array, Array]:
    """The upper and the lower bone as vectors, once the limb reaches `goal`, and the turn of its plane.

    Points are (frames, 3). The middle joint keeps its plane, and `bends` says which way a straight one goes. If it is
    `hinged`, one that is only nearly straight goes that way too. A goal out of reach is pointed at.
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
    added = np.maximum((LEAST_BULGE * upper - dot(bulge, bends)) * hinged, height - norm(bulge))
    bulge = bulge + bends * np.maximum(added, 0)[:, None]
    carry = quat.swing(old_line, line)
    if np.any(swivel):
        carry = quat.multiply(quat.about(line, np.broadcast_to(swivel, len(line))), carry)
    pole = quat.rotate(carry, unit(bulge - dot(bulge, old_line)[:, None] * old_line))
    upper_bone = line * along[:, None] + pole * height[:, None]
    return upper_bone, line * reach[:, None] - upper_bone, carry


def solve(
    top: Array, middle: Array, end: Array, goal: Array, bends: Array, swivel: Array | float = 0.0, hinged: bool = True
) -> tuple[Array, Array]:
    """The rotations to add to a limb's two bones, to lay them where `place_bones` puts them."""
    upper_bone, lower_bone, carry = place_bones(top, middle, end, goal, bends, swivel, hinged)

    def lay(old: Array, new: Array) -> Array:
        return quat.multiply(quat.swing(quat.rotate(carry, old), new), carry)

    return lay(middle - top, upper_bone), lay(end - middle, lower_bone)


def bend_limb(
    skeleton: Skeleton, limb: Limb, motion: Motion, goal: Array, swivel: Array | float, rotations: Array
) -> None:
    """Writes the two bones' new rotations, and those of the joints that ride on them, into `rotations`."""
    changes = solve(*limb.locate(motion), goal, quat.rotate(motion.rotations[:, limb.top], limb.bends), swivel)
    bones = ((limb.top, limb.middle), (limb.middle, limb.end))
    for change, (bone, below) in zip(changes, bones, strict=True):
        joints = sorted(set(skeleton.subtree(bone)) - set(skeleton.subtree(below)))
        rotations[:, joints] = quat.multiply(change[:, None], motion.rotations[:, joints])


def find_swivel(limb: Limb, motion: Motion, goal: Array, pole: Array, slack: Array | float) -> Array:
    """The swivel that points the middle joint towards `pole`, once the limb reaches `goal`.

    The joint counts as `slack` metres further the way that it bends, so that a straight limb points somewhere.
    """
    top, middle, end = limb.locate(motion)
    bends, line = quat.rotate(motion.rotations[:, limb.top], limb.bends), unit(goal - top)
    turn, _ = solve(top, middle, end, goal, bends)
    hinge = cross(quat.rotate(turn, middle - top + slack * bends), line)
    return angle_about(line, hinge, cross(pole, line))


def turn_chain(skeleton: Skeleton, joints: list[int], turn: Array, rotations: Array) -> None:
    """Turns the last of a chain of joints in `rotations` by (frames, 3) rotation vectors, each taking an equal part."""
    part = quat.from_vector(turn / max(len(joints), 1))
    for joint in joints:
        turn_branch(skeleton, joint, quat.multiply(part, rotations[:, joint]), rotations)


def turn_branch(skeleton: Skeleton, joint: int, wanted: Array, rotations: Array) -> None:
    """Gives a joint these (frames, 4) rotations in `rotations`, and carries those under it along."""
    branch = skeleton.subtree(joint)
    turned = quat.multiply(quat.delta(rotations[:, joint], wanted)[:, None], rotations[:, branch])
    rotations[:, branch] = unit(turned)  # or each call would treble the rounding error of the one before


def solve_legs(body: Body, motion: Motion, feet: Sequence[FootTarget | None]) -> Motion:
    """The motion on the same hips, with each leg bent to put its foot on its target. A leg with None is left alone."""
    skeleton, rotations = body.skeleton, motion.rotations.copy()
    for leg, foot in zip(body.legs, feet, strict=True):
        if foot is None:
            continue
        bend_limb(skeleton, body.limb(leg), motion, foot.ankle, foot.swivel, rotations)
        if foot.rotation is not None:
            turn_branch(skeleton, leg.ankle, foot.rotation, rotations)
        if foot.toe is not None and leg.toe is not None:
            for toe in (leg.toe, *leg.other_toes):
                turn_branch(skeleton, toe, foot.toe, rotations)
    return body.pose(rotations, body.hips(motion.positions))


def graft_legs(body: Body, rotations: Array, hips: Array, source: Motion, which: Array | bool = True) -> Motion:
    """The body with these rotations and hips, but with its legs, or `which` of them, turned as in `source`."""
    rotations = rotations.copy()
    for leg in compress(body.legs, np.broadcast_to(which, len(body.legs))):
        joints = body.skeleton.subtree(leg.hip)
        rotations[:, joints] = source.rotations[:, joints]
    return body.pose(rotations, hips)


def soften_reach(hip: Array, ankle: Array, begins: Array | float, longest: Array | float, weight: Array) -> Array:
    """The ankle, drawn in so that the leg nears `longest` ever more slowly from `begins`, and cannot snap straight."""
    beyond, span = np.maximum(norm(hip - ankle) - begins, 0), longest - begins
    return ankle + unit(hip - ankle) * ((beyond - span * np.tanh(beyond / span)) * weight)[:, None]


def find_feet(body: Body, motion: Motion) -> list[FootTarget]:
    """Targets that keep each ankle where this motion has it."""
    return [FootTarget(motion.positions[:, leg.ankle]) for leg in body.legs]


def measure_legs(body: Body, motion: Motion) -> tuple[Array, Array]:
    """Two (frames, legs) lengths: from each hip to its ankle, and of the thigh and the shin together."""
    joints = np.array([(leg.hip, leg.knee, leg.ankle) for leg in body.legs]).T
    hips, knees, ankles = (motion.positions[:, each] for each in joints)
    return norm(ankles - hips), norm(knees - hips) + norm(ankles - knees)


def measure_reach(body: Body, motion: Motion, share: float = EASY_REACH) -> Array:
    """(frames, legs): how far each ankle may be from its hip. That is this share of the leg, or as far as it is."""
    stretch, length = measure_legs(body, motion)
    return np.maximum(stretch, share * length)


def measure_drops(body: Body, motion: Motion, feet: Sequence[FootTarget], reach: Array, widest: float = 1.0) -> Array:
    """(frames, legs): how far the pelvis must drop for each foot to be within `reach`; negative if it could rise.

    A foot counts as no further away over the floor than `widest` of its reach, since no drop would help beyond that.
    """
    lines = np.stack([motion.positions[:, leg.hip] - foot.ankle for leg, foot in zip(body.legs, feet, strict=True)], 1)
    return lines[..., 2] - np.sqrt(reach**2 - np.minimum(np.abs(to_xy(lines)), widest * reach) ** 2)


def lower_pelvis(
    motion: Motion, drops: Array, sigma: float = 0.0, weight: Array | float = 1.0, least: Array | float = 0.0
) -> Motion:
    """The whole body, lowered by the greatest of each frame's (frames, legs) `drops`.

    The drop is spread over `sigma` frames and scaled by `weight`, but is never under `least`.
    """
    drop = np.maximum(drops.max(axis=1), 0)
    return motion.translate(-Z * np.maximum((envelope(drop, sigma) if sigma else drop) * weight, least)[:, None])
