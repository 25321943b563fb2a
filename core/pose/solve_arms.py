"""The solver's second stage: brings each hand to its goal in an arc, with the elbow low and a little out."""

import numpy as np

from ..arrays import Array, X, Y, Z, dot, envelope, norm, runs, smoothstep, unit
from ..body import ik
from ..body.hands import Hand, find_hands
from ..motion import quat
from ..motion.skeleton import Motion
from .goals import HandGoal
from .performance import Performance
from .solve_trunk import BEND_SMOOTHING, EASY_REACH, FULL_REACH

# From the chest: ahead, outward and up. With the wrist that way from the shoulder, the elbow points this way.
EASY_LINE = np.array([0.75, 0.25, -0.6])
ELBOW = np.array([-0.7, 0.4, -0.7])
ARC_LIFT = 0.14  # of the way that the hand has to go: how far it rises over the plain swing
ARC_FOLD = 0.2  # likewise, how far it is drawn in towards the shoulder
ROUND_TRUNK = 2.0  # how strongly a swing across the body is drawn ahead, beside the pull of each of its ends
BEHIND = 0.45  # of the way to a place: the share from which it counts as behind the body, or across it
FOREARM_TWIST = 0.55  # the share of the wrist's twist that a forearm with no twist bones takes
TAKING_OVER = 0.25  # of a goal's weight, by which the solved arm has replaced the arm's own
OVER_FLOOR = 0.03  # metres, for an adult, by which hanging fingers clear it
ELBOW_ROOM = 0.11  # likewise, that an elbow keeps from the spine
SWIVELS = np.radians(np.arange(0, 81, 10))  # up and forward, that are tried for that


def clear_floor(performance: Performance, moved: Array) -> Performance:
    """Bends each elbow as far as the trunk, which has `moved` each joint so, has taken that hand into the floor."""
    for side, hand in find_hands(performance.body).items():
        lowest = performance.floor + norm(hand.fingertip) + OVER_FLOOR * hand.body.scale
        depth = np.maximum(lowest - performance.motion.positions[:, hand.wrist, 2], 0)
        lift = np.minimum(envelope(depth, BEND_SMOOTHING * performance.fps), -moved[:, hand.wrist, 2])
        performance = raise_wrist(performance, side, lift)
    return performance


def raise_wrist(performance: Performance, side: str, lift: Array) -> Performance:
    """Bends one arm, to raise its wrist by so many metres on each frame where that is above zero."""
    if not len(rows := np.flatnonzero(lift > 0)):
        return performance
    body, arm, low = performance.body, performance.body.arm(side), performance.motion[rows]
    rotations = low.rotations.copy()
    ik.bend_limb(body.skeleton, arm, low, low.positions[:, arm.end] + Z * lift[rows, None], 0.0, rotations)
    return performance.with_rows(rows, body.pose(rotations, performance.hips[rows]))


def solve_arm(performance: Performance, goal: HandGoal, wrists: Array) -> Performance:
    """Poses the goal's arm and fingers, with the wrist bound for these places."""
    hand, rows = goal.hand, np.flatnonzero(np.maximum(goal.weight, goal.closed))
    if not len(rows):
        return performance
    body, arm, own, weight = hand.body, hand.arm, performance.motion[rows], goal.weight[rows]
    on_arc, solved = _place_on_arc(own, hand, wrists[rows], weight), own.rotations.copy()
    swivel = _take_part(quat.about(X, _find_easy_swivel(own, hand, on_arc)), weight)[:, 0]
    ik.bend_limb(body.skeleton, arm, own, on_arc, swivel, solved)
    if (further := _swivel_clear(body.pose(solved, performance.hips[rows]), hand, performance.fps)).any():
        solved = own.rotations.copy()
        ik.bend_limb(body.skeleton, arm, own, on_arc, swivel + further, solved)
    forearm_turn = quat.delta(own.rotations[:, arm.middle], solved[:, arm.middle])
    carried_along = quat.multiply(forearm_turn, own.rotations[:, arm.end])
    turned = weight if goal.pose else np.ones(len(rows))  # nothing in a full hand may spill
    ik.turn_branch(body.skeleton, arm.end, carried_along, solved)
    ik.turn_chain(body.skeleton, [arm.end], _take_part(quat.delta(carried_along, goal.turns[rows]), turned), solved)
    _twist_forearm(hand, carried_along, solved)
    joints, share = body.skeleton.subtree(arm.top), smoothstep(weight / TAKING_OVER)
    solved[:, joints] = quat.slerp(own.rotations[:, joints], solved[:, joints], share[:, None])
    if goal.pose == "grip":
        hand.blend_fingers("open", weight, solved)
    if goal.pose:
        hand.blend_fingers(goal.pose, goal.closed[rows], solved)
    return performance.with_rows(rows, body.pose(solved, performance.hips[rows]))


def _place_on_arc(own: Motion, hand: Hand, wanted: Array, weight: Array) -> Array:
    """Where the wrist is, so far on its way. It swings about the shoulder, and comes down on the target.

    Between opposite directions, as from hanging to overhead, it goes round by the front and the side.
    To or from the far side of the body, it goes round by the front, unless the trunk turns its back on that place.
    """
    arm, length = hand.arm, hand.arm_length
    shoulder = own.positions[:, arm.top]
    start, end = own.positions[:, arm.end] - shoulder, wanted - shoulder
    ahead, outward = (quat.rotate(own.rotations[:, hand.body.chest], way) for way in (X, hand.outward * Y))
    opposed, across = smoothstep(-dot(unit(start), unit(end))), smoothstep(-dot(unit(end), outward + ahead / 2))
    round_by = (ahead + outward) * opposed[:, None] + ROUND_TRUNK * ahead * across[:, None]
    is_behind, is_across = (dot(unit(end), way) < -BEHIND for way in (ahead, outward))
    for first, last in runs(weight < 1):  # the trunk may bend meanwhile, and a swing keeps to one side of it
        swing = weight[first:last]
        is_behind[first:last] = is_behind[first + swing.argmax()] and is_across[first + swing.argmin()]
    round_by += ROUND_TRUNK * (outward - 2 * ahead) * (across * is_behind)[:, None]
    halfway = unit(unit(start) + unit(end) + round_by)
    direction = _swing_part(_swing_part(start, halfway, weight), _swing_part(halfway, end, weight), weight)
    bow = (4 * weight * (1 - weight)) ** 2 * np.minimum(norm(end - start), length)
    # The elbow's angle changes evenly, and not the arm's length: a straight elbow would snap for a little of that.
    straight, bent = np.arccos(np.minimum(norm(start) / length, 1)), np.arccos(_soften_reach(norm(end) / length))
    extent = length * np.cos(straight + (bent - straight) * weight) - ARC_FOLD * bow
    return shoulder + direction * extent[:, None] + Z * (ARC_LIFT * bow)[:, None]


def _swing_part(start: Array, end: Array, share: Array) -> Array:
    """The direction that is a share of the way round from one vector to another."""
    return quat.rotate(quat.from_vector(quat.to_vector(quat.swing(start, end)) * share[:, None]), unit(start))


def _take_part(turns: Array, weight: Array) -> Array:
    """Takes a share of each of these rotations, the same way round all through each way in or out."""
    vectors = quat.to_vector(turns)
    for first, last in runs(weight < 1):
        vectors[first:last] = quat.arcs(quat.IDENTITY, turns[first:last])
    return vectors * weight[:, None]


def _soften_reach(reach: Array) -> Array:
    """Limits shares of the arm's length, so that an arm that is led too far straightens gradually."""
    spare = FULL_REACH - EASY_REACH
    return np.minimum(reach, EASY_REACH + spare * np.tanh(np.maximum(reach - EASY_REACH, 0) / spare))


def _find_easy_swivel(own: Motion, hand: Hand, goal: Array) -> Array:
    """The turn about the line from shoulder to wrist that brings the elbow where it naturally goes."""
    arm, chest = hand.arm, own.rotations[:, hand.body.chest]
    # The elbow goes with the shortest swing from the easy line, which has no flip anywhere that an arm can point.
    easy, pole = (quat.rotate(chest, way * [1, hand.outward, 1]) for way in (EASY_LINE, ELBOW))
    pole = quat.rotate(quat.swing(easy, goal - own.positions[:, arm.top]), pole)
    return ik.find_swivel(arm, own, goal, pole, slack=1e-3)


def _swivel_clear(bent: Motion, hand: Hand, fps: float) -> Array:
    """Per frame: the further swivel that keeps the elbow out of the trunk, as the wrist crosses the body."""
    body, (shoulder, elbow, wrist) = hand.body, hand.arm.locate(bent)
    spine = np.linspace(body.hips(bent.positions), bent.positions[:, body.chest], 6, axis=1)
    turns = quat.about(unit(wrist - shoulder), hand.outward * SWIVELS[:, None])
    elbows = shoulder + quat.rotate(turns, elbow - shoulder)
    room = np.minimum(norm(elbows[:, :, None] - spine).min(axis=2), ELBOW_ROOM * body.scale)
    return hand.outward * envelope(SWIVELS[room.argmax(axis=0)], BEND_SMOOTHING * fps)


def _twist_forearm(hand: Hand, untwisted: Array, rotations: Array) -> None:
    """The hand has been turned from `untwisted`. The forearm turns with it, more so towards the wrist."""
    skeleton, arm = hand.body.skeleton, hand.arm
    bone = skeleton.rest[arm.end] - skeleton.rest[arm.middle]
    axis = quat.rotate(rotations[:, arm.middle], unit(bone))
    twist = np.unwrap(quat.twist(quat.delta(untwisted, rotations[:, arm.end]), axis))
    joints = sorted(set(skeleton.subtree(arm.middle)) - set(skeleton.subtree(arm.end)))
    shares = np.clip(dot(skeleton.rest[joints] - skeleton.rest[arm.middle], bone) / dot(bone, bone), 0, 1)
    if shares.max() < FOREARM_TWIST / 2:
        shares = np.full(len(joints), FOREARM_TWIST)
    rotations[:, joints] = quat.multiply(quat.about(axis[:, None], twist[:, None] * shares), rotations[:, joints])
