"""The hand goals of Reaches and of any other cue that places a palm, and how goals take turns with one hand."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...arrays import Array, Z, cross, distance_to_mask, ease_around, look_up, smooth, smoothstep, to_xyz, unit
from ...body.anatomy import SIDES
from ...body.hands import Hand
from ...errors import StridepathError
from ...motion import quat
from ...request.acting import Carry, HandCue, Reach, target_name
from ...request.aims import Rail
from ...request.paired import Contact, Handshake
from ..goals import ARM_SECONDS, TRUNK_SECONDS, HandGoal
from ..performance import Performance

# Seconds.
LETTING_GO = 0.25  # in which a hand takes up the body's speed
STEADYING = 0.6  # over which the shoulder is smoothed, so that a holding hand does not sway with it
# Shares of the arm's length.
ON_RAIL_AHEAD = 0.4
ELBOW_SAG = 0.3  # the forearm points at a target from about this far under the shoulder
ELBOW_BACK = 0.2  # and this far behind it

OVERHAND = 0.35  # how far a gripping palm faces down, beside inward
CLOSING = 0.15  # the last share of a hand's way, in which its fingers close
AT_A_PINCH = 0.15  # metres, for an adult: the radius of the widest thing that is handled while the other hand is full


def make_reach_goals(performance: Performance, carries: Sequence[HandGoal]) -> list[HandGoal]:
    """The goals of the cues that place a palm. Where two overlap, the hand leaves the earlier in time for the later."""
    goals = []
    for side in SIDES:
        cues = performance.in_turn([cue for cue in performance.cues_of(HandCue) if cue.hand == side])
        spans = [performance.mark_span(cue) for cue in cues]
        for n, (cue, span) in enumerate(zip(cues, spans, strict=True)):
            goal = _make_reach_goal(performance, cue, span)
            goal = _keep_own_gesture(performance, goal, span) if isinstance(cue, Contact) else goal
            for later in spans[n + 1 :]:
                if (later & span).any():
                    goal = replace(goal, exact=goal.exact & (distance_to_mask(later) >= ARM_SECONDS * performance.fps))
            goals.append(_bring_load(performance, goal, carries))
    return goals


def _make_reach_goal(performance: Performance, cue: HandCue, span: Array) -> HandGoal:
    hand, fps = performance.hand(cue), performance.fps
    weight, length = ease_around(span, ARM_SECONDS * fps), hand.arm_length
    shoulder, ahead = steady_shoulder(performance, hand, STEADYING), to_xyz(np.exp(1j * performance.facing))
    rows = np.flatnonzero(weight)
    handiest = (shoulder + length * (ON_RAIL_AHEAD * ahead - ELBOW_SAG * Z))[rows]
    places = cue.places(performance.body, performance.motion[rows], performance.frame[rows], handiest)
    places = let_go(look_up(np.arange(len(span)), rows, places), shoulder, span, fps)
    along = unit(places - shoulder + length * (ELBOW_SAG * Z + ELBOW_BACK * ahead))
    inward = hand.outward * cross(along, Z)
    over = cross(cross(Z, unit(along * [1, 1, 0])), along)  # down, or ahead for a hand that points up
    normal = unit(inward) + OVERHAND * over if cue.pose in ("grip", "fist") else over + OVERHAND * unit(inward)
    if isinstance(cue, Reach) and isinstance(cue.aim, Rail):
        along, normal = unit(along * [1, 1, 0] + ahead), np.tile(-Z, (len(along), 1))
    if isinstance(cue, Handshake):
        along = np.tile(cue.line, (len(along), 1))
        normal = hand.outward * cross(along, Z)
    turns = hand.facing(along, normal)
    wrists = places - quat.rotate(turns, hand.fingertip if cue.pose == "point" else hand.palm)
    unposed = 1 - performance.key_pose_share(hand.arm.middle)
    return HandGoal(
        cue,
        hand,
        places,
        wrists,
        turns,
        exact=span & (unposed == 1),
        full=np.zeros(len(span), bool),
        weight=weight * unposed,
        trunk_weight=ease_around(span, TRUNK_SECONDS * fps) * unposed,
        closed=(close_on_arrival(weight) if cue.pose == "grip" else weight) * unposed,
        pose=cue.pose,
    )


def _keep_own_gesture(performance: Performance, goal: HandGoal, span: Array) -> HandGoal:
    """Has the hand move and turn as it does already, shifted by as much as it misses its places in the span."""
    hand, rows = goal.hand, np.flatnonzero(span)
    wrists, turns = performance.motion.positions[:, hand.wrist], performance.motion.rotations[:, hand.wrist]
    misses = (goal.places - wrists - quat.rotate(turns, hand.palm))[rows]
    wrists = wrists + look_up(np.arange(len(span)), rows, misses)
    return replace(goal, wrists=wrists, turns=turns, closed=0 * goal.closed, pose=None)


def _bring_load(performance: Performance, reach: HandGoal, carries: Sequence[HandGoal]) -> HandGoal:
    """Has a hand that is full all through a reach go to the target with what it carries, and keep that upright."""
    for carry in carries:
        clash = (carry.full | carry.exact) & reach.exact
        if carry.hand.side != reach.hand.side or not clash.any():
            continue
        assert isinstance(carry.cue, Carry) and reach.cue
        if carry.cue.radius > AT_A_PINCH * performance.body.scale:
            raise explain_full_hands(performance, int(clash.argmax()), carry.cue, reach.cue, carry.cue)
        if not (carry.full & ~carry.exact)[reach.exact].all():
            raise explain_full_hands(performance, int(clash.argmax()), carry.cue, reach.cue)
        wrists = reach.places - quat.rotate(carry.turns, reach.hand.palm)
        return replace(reach, wrists=wrists, turns=carry.turns, closed=0 * reach.closed, pose=None)
    return reach


def explain_full_hands(
    performance: Performance, row: int, held: Carry, wanted: HandCue | Carry, too_wide: Carry | None = None
) -> StridepathError:
    """The refusal of a cue for which no hand is free on this row."""
    told = f"On frame {performance.frame[row]}, {target_name(held)!r} is still being carried"
    if isinstance(wanted, Carry) and wanted.target == held.target:
        return StridepathError(f"{told}, so it cannot be picked up again. A wide thing gets both hands from one cue")
    if too_wide:
        return StridepathError(
            f"{told}, so the {wanted} cannot begin: {target_name(too_wide)!r} is so wide that this character "
            f"needs both hands for it. Put {target_name(held)!r} down first"
        )
    return StridepathError(f"{told}, so the {wanted} cannot begin. Put it down first, or use a free hand")


def share_hands(goals: Sequence[HandGoal], fps: float) -> list[HandGoal]:
    """Shortens each goal's way there and back, so that the hand leaves no earlier goal too soon."""
    shared = []
    for n, goal in enumerate(goals):
        earlier = [other for other in goals[:n] if other.hand.side == goal.hand.side]
        busy = [other.exact | other.full if goal.pose else other.exact for other in earlier]
        if np.any(busy):
            is_due = goal.exact | goal.full | (goal.weight == 1)
            theirs, own = distance_to_mask(np.any(busy, axis=0)), distance_to_mask(is_due)
            share = np.where(is_due, 1, smoothstep(theirs / np.clip(theirs + own, 1, ARM_SECONDS * fps)))
            goal = replace(goal, weight=np.minimum(goal.weight, share), closed=goal.closed * share)
        shared.append(goal)
    return shared


def steady_shoulder(performance: Performance, hand: Hand, seconds: float) -> Array:
    """Where a hand's shoulder is on each frame, smoothed over so many seconds."""
    shoulders = performance.motion.positions[:, hand.arm.top]
    return smooth(shoulders, seconds * performance.fps, keep_slope=True)


def let_go(places: Array, shoulder: Array, span: Array, fps: float) -> Array:
    """Has a hand's places go along with the body outside the span, so that a walk leaves no arm behind."""
    rows = np.flatnonzero(span)
    follows = 1 - ease_around(span, LETTING_GO * fps)
    drift = np.cumsum(np.gradient(shoulder - places, axis=0) * follows[:, None], axis=0)
    return places + drift - look_up(np.arange(len(span)), rows, drift[rows])


def close_on_arrival(weight: Array) -> Array:
    """How far the fingers have closed, for a hand that is so far on its way."""
    return 1 - smoothstep((1 - weight) / CLOSING)
