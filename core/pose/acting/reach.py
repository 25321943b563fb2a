"""Brings a hand to what it reaches for or carries: in an arc, with the elbow low and a little out."""

from dataclasses import replace

import numpy as np

from ...arrays import Array, Z, cross, dot, norm, runs, smoothstep, steps_from, unit
from ...body import ik
from ...motion import quat
from ...motion.skeleton import Motion
from ...request.acting import Carry, Look
from ...request.aims import Point
from ..performance import Performance
from .holds import REACH_SECONDS, Hold, arm_length, holds_of
from .stoop import EASY_REACH, FULL_REACH, stoop

# From the chest: ahead, outward and up. With the wrist that way from the shoulder, the elbow points this way.
EASY_LINE = np.array([0.75, 0.25, -0.6])
ELBOW = np.array([-0.7, 0.4, -0.7])
ARC_LIFT = 0.14  # of the way that the hand has to go: how far it rises over the plain swing
ARC_FOLD = 0.2  # likewise, how far it is drawn in towards the shoulder
FOREARM_TWIST = 0.55  # the share of the wrist's twist that a forearm with no twist bones takes
TAKING_OVER = 0.25  # of a hold's weight, by which the solved arm has replaced the arm's own
GLANCE_OVER = 0.55  # of the way up to its own height that the head aims, since the eyes do the rest
GLANCE_SECONDS = (0.5, 0.1)  # before and after a hand arrives


def reach(performance: Performance) -> Performance:
    holds = holds_of(performance)
    if not holds:
        return performance
    stooped = stoop(performance, holds)
    if performance.cues_of(Carry):
        holds = holds_of(performance, stooped)
    performance = replace(performance, motion=stooped)
    for n, hold in enumerate(holds):
        hold = _give_way(hold, holds[:n], performance.fps)
        performance = replace(performance, motion=performance.posed(_holding(performance, hold)))
    glances = [glance for hold in holds if performance.body.neck for glance in _glances(performance, hold)]
    return replace(performance, cues=[*glances, *performance.cues])


def _give_way(hold: Hold, earlier: list[Hold], fps: float) -> Hold:
    """The hold, with its way there and back shortened so that the hand leaves no earlier one too soon."""
    same_hand = [other for other in earlier if other.hand.side == hold.hand.side]
    busy = [other.exact | (other.closed == 1) if hold.pose else other.exact for other in same_hand]
    if not np.any(busy):
        return hold
    theirs, own = steps_from(np.any(busy, axis=0)), steps_from(hold.exact | (hold.closed == 1))
    share = np.where(own == 0, 1, smoothstep(theirs / np.clip(theirs + own, 1, REACH_SECONDS * fps)))
    return replace(hold, weight=hold.weight * share, closed=hold.closed * share)


def _glances(performance: Performance, hold: Hold) -> list[Look]:
    """People look at what they are about to take hold of, and at where they put it down."""
    before, after = (round(seconds * performance.fps) for seconds in GLANCE_SECONDS)
    glances = []
    for row, _ in runs(hold.exact):
        if row > 0 or isinstance(hold.cue, Carry):
            palm = hold.wrists[row] + quat.rotate(hold.turns[row], hold.hand.palm)
            under_head = performance.motion.positions[row, performance.body.neck[-1], 2] - palm[2]
            place = tuple(palm + GLANCE_OVER * under_head * Z)
            frame = int(performance.frame[row])
            glances.append(Look(place, frames=(frame - before, frame + after), aim=Point(place), is_glance=True))
    return glances


def _holding(performance: Performance, hold: Hold) -> Array:
    """The take's rotations, with this arm and its fingers on the hold."""
    body, hand, rotations = performance.body, hold.hand, performance.motion.rotations.copy()
    rows = np.flatnonzero(np.maximum(hold.weight, hold.closed) * performance.freedom)
    if not len(rows):
        return rotations
    own, arm = performance.motion[rows], body.arm(hand.side)
    weight = (hold.weight * performance.freedom)[rows]
    goal = _on_arc(own, hold, hold.wrists[rows], weight)
    solved = own.rotations.copy()
    ik.bend_limb(body.skeleton, arm, own, goal, weight * _swivel(own, hold, goal), solved)
    carried_along = quat.multiply(
        quat.change(own.rotations[:, arm.middle], solved[:, arm.middle]), own.rotations[:, arm.end]
    )
    turned = weight if hold.pose else np.ones(len(rows))  # nothing in a full hand may spill
    ik.turn_branch(body.skeleton, arm.end, quat.slerp(carried_along, hold.turns[rows], turned), solved)
    _twist_forearm(hold, carried_along, solved)
    joints = body.skeleton.branch(arm.top)
    solved[:, joints] = quat.slerp(
        own.rotations[:, joints], solved[:, joints], smoothstep(weight / TAKING_OVER)[:, None]
    )
    closed = (hold.closed * performance.freedom)[rows]
    if hold.pose == "grip":
        hand.take_pose("open", weight, solved)
    if hold.pose:
        hand.take_pose(hold.pose, closed, solved)
    rotations[rows] = solved
    return rotations


def _on_arc(own: Motion, hold: Hold, wanted: Array, weight: Array) -> Array:
    """Where the wrist is, so far on its way. It swings about the shoulder, and comes down on the target."""
    arm, length = hold.hand.body.arm(hold.hand.side), arm_length(hold.hand)
    shoulder = own.positions[:, arm.top]
    start, end = own.positions[:, arm.end] - shoulder, wanted - shoulder
    direction = quat.rotate(quat.from_vector(quat.to_vector(quat.swing(start, end)) * weight[:, None]), unit(start))
    bow = (4 * weight * (1 - weight)) ** 2 * np.minimum(norm(end - start), length)
    # The elbow's angle changes evenly, and not the arm's length: a straight elbow would snap for a little of that.
    straight, bent = np.arccos(np.minimum(norm(start) / length, 1)), np.arccos(_softly_within(norm(end) / length))
    extent = length * np.cos(straight + (bent - straight) * weight) - ARC_FOLD * bow
    return shoulder + direction * extent[:, None] + Z * (ARC_LIFT * bow)[:, None]


def _softly_within(reach: Array) -> Array:
    """Shares of the arm's length. An arm that is led further than it can go straightens gradually."""
    spare = FULL_REACH - EASY_REACH
    return np.minimum(reach, EASY_REACH + spare * np.tanh(np.maximum(reach - EASY_REACH, 0) / spare))


def _swivel(own: Motion, hold: Hold, goal: Array) -> Array:
    """The turn about the line from shoulder to wrist that brings the elbow where it naturally goes."""
    body, arm = hold.hand.body, hold.hand.body.arm(hold.hand.side)
    shoulder, elbow, wrist = (own.positions[:, joint] for joint in (arm.top, arm.middle, arm.end))
    bends = quat.rotate(own.rotations[:, arm.top], arm.bends)
    upper, _ = ik.solve(shoulder, elbow, wrist, goal, bends, np.zeros(len(goal)))
    line = unit(goal - shoulder)
    hinge = cross(quat.rotate(upper, elbow - shoulder) + 1e-3 * quat.rotate(upper, bends), line)
    # The elbow goes with the shortest swing from the easy line, which has no flip anywhere that an arm can point.
    easy, pole = (
        quat.rotate(own.rotations[:, body.chest], way * [1, hold.hand.outward, 1]) for way in (EASY_LINE, ELBOW)
    )
    wanted = cross(quat.rotate(quat.swing(easy, line), pole), line)
    return np.unwrap(np.arctan2(dot(cross(hinge, wanted), line), dot(hinge, wanted)))


def _twist_forearm(hold: Hold, untwisted: Array, rotations: Array) -> None:
    """The hand has been turned from `untwisted`. The forearm turns with it, more so towards the wrist."""
    skeleton, arm = hold.hand.body.skeleton, hold.hand.body.arm(hold.hand.side)
    bone = skeleton.rest[arm.end] - skeleton.rest[arm.middle]
    axis = quat.rotate(rotations[:, arm.middle], unit(bone))
    twist = np.unwrap(quat.twist(quat.change(untwisted, rotations[:, arm.end]), axis))
    joints = sorted(set(skeleton.branch(arm.middle)) - set(skeleton.branch(arm.end)))
    shares = np.clip(dot(skeleton.rest[joints] - skeleton.rest[arm.middle], bone) / dot(bone, bone), 0, 1)
    if shares.max() < FOREARM_TWIST / 2:
        shares = np.full(len(joints), FOREARM_TWIST)
    rotations[:, joints] = quat.multiply(quat.about(axis[:, None], twist[:, None] * shares), rotations[:, joints])
