"""The hand goals of one who sits: each palm rests on its thigh or the table, unless it has something else to do."""

import numpy as np

from ...arrays import Array, Z, cross, direction_of, norm, smooth, smoothstep, to_xy, to_xyz, unit
from ...body.hands import Hand, find_hands
from ...body.seat_fit import Sitter
from ...motion import quat
from ...request.seats import ON_ARMREST
from ..goals import HandGoal
from ..performance import Performance, PlayedSit
from .layer import weigh_arm_layers

HANDS_LAND = 0.6  # the share of the way back onto a seat by which the hands are on the thighs
SMOOTHING = 0.1  # seconds
WRIST_ON_THIGH = (0.42, 0.75)  # the share of the way from the hip to the knee, when upright and when bowed
BOWED = 0.6  # the sine of that lean
WRIST_ABOVE = 1.1  # the thigh's bone, in depths of flesh
WRIST_OUTSIDE = 0.3
FINGERS_IN = np.radians(15)
SHORT_ARM = (1.1, 1.5)  # arms' lengths to the thigh, between which the hand gives up on it
SHORT_LAP = (1.0, 1.5)  # a thigh's length over the trunk's girth; under the first, the belly hides the lap
# Metres, for a body of adult size.
ONTO_TABLE = {"L": 0.03, "R": 0.07}  # of each wrist, past the edge
TABLE_APART = 0.16  # from the middle
BEFORE_HIPS = 0.28  # along the edge, for one who is sideways to it
OVER_TABLE = 0.035
OVER_EDGE = 0.05  # beyond that, on the way there
BELOW_SHOULDER = 0.06  # that a wrist on a table must be
OVER_SEAT = 0.07  # of a wrist whose hand holds the seat's side

SOONER = 1.4  # times as fast as the rest of its way, that a hand goes clear of what is between it and its hold
TABLE_REACH = 0.97  # of the arm's length
TABLE_FINGERS_IN = np.radians(28)
RISEN_BY, FORWARD_FROM = 0.55, 0.3  # shares of the way to a table: the hand comes up before it goes over the edge


def make_lap_goals(performance: Performance) -> list[HandGoal]:
    """A soft goal for each hand, wherever the character is on a seat."""
    if not np.any(performance.seated):
        return []
    weight = smooth(smoothstep(performance.seated / HANDS_LAND), SMOOTHING * performance.fps)
    return [_make_lap_goal(performance, hand, weight) for hand in find_hands(performance.body).values()]


def _make_lap_goal(performance: Performance, hand: Hand, weight: Array) -> HandGoal:
    body, positions, sitter = hand.body, performance.motion.positions, Sitter(hand.body)
    hip, knee = (body.roles[f"{part}.{hand.side}"] for part in ("thigh", "shin"))

    lean = (to_xy(unit(body.shoulders(positions) - performance.hips)) * np.exp(-1j * performance.facing)).real
    (upright, bowed), bow = WRIST_ON_THIGH, smoothstep(lean / BOWED)
    for sit in performance.sits:  # a straight arm keeps its elbow off the seat's back
        bow[sit.rows] = np.maximum(bow[sit.rows], sit.turned)
    share = upright + (bowed - upright) * bow[:, None]

    def on_thigh(joints: Array) -> Array:
        return joints[:, hip] + (joints[:, knee] - joints[:, hip]) * share

    along, left = unit(positions[:, knee] - positions[:, hip]), to_xyz(1j * np.exp(1j * performance.facing))
    above, outward = unit(cross(along, left)), hand.outward * left
    wrists = on_thigh(positions) + sitter.flesh * (WRIST_ABOVE * above + WRIST_OUTSIDE * outward)
    turns = hand.facing(unit(along - np.tan(FINGERS_IN) * outward), -above)
    away = np.average(norm(wrists - positions[:, hand.arm.top]), weights=weight) / hand.arm_length
    fits = np.interp(away, SHORT_ARM, [1, 0]) * np.interp(sitter.thigh / sitter.girth, SHORT_LAP, [0, 1])
    fits = np.full(len(weight), fits)
    for sit in performance.sits:
        rows = sit.rows
        wrists[rows], turns[rows] = _hold_seat(performance, hand, sit, wrists[rows], turns[rows])
        wrists[rows], turns[rows], on_table = _rest_on_table(
            performance, hand, sit, wrists[rows], turns[rows], fits[rows]
        )
        fits[rows] += (1 - fits[rows]) * on_table
    weight = weight * fits * (1 - weigh_arm_layers(performance, hand.side))
    never, none = np.zeros(len(weight), bool), np.zeros(len(weight))
    return HandGoal(
        None,
        hand,
        wrists,
        wrists,
        turns,
        exact=never,
        full=never,
        weight=weight,
        trunk_weight=none,
        closed=none,
        pose="relaxed",
        follow_trunk=on_thigh,
    )


def _hold_seat(
    performance: Performance, hand: Hand, sit: PlayedSit, wrists: Array, turns: Array
) -> tuple[Array, Array]:
    """Takes a resting hand to the arm or the side of a seat while that is drawn in or pushed back."""
    seating, sitter, share = sit.seating, Sitter(hand.body), sit.on_seat
    if seating.sides is None or not share.any():
        return wrists, turns
    ahead, middle = np.exp(1j * seating.facing), to_xy(seating.hips) + sit.shift - seating.shift
    outward, (aside, armrests), sooner = 1j * ahead * hand.outward, seating.sides, smoothstep(SOONER * share)
    if armrests is None:
        place = middle + (max(aside, sitter.half_width) + hand.size / 3) * outward + sitter.flesh * ahead
        held = to_xyz(place, seating.hips[2] - sitter.flesh + OVER_SEAT * sitter.scale)
        turn = hand.facing(unit(to_xyz(ahead / 3, -1)), -to_xyz(outward))
        shares = np.c_[sooner, sooner, share]  # round the thigh
    else:
        place = middle + aside * outward + ON_ARMREST * sitter.scale * ahead
        held, turn = to_xyz(place, armrests + OVER_TABLE * sitter.scale), hand.facing(to_xyz(ahead), -Z)
        shares = np.c_[share**2, share**2, sooner]  # up inside it, and then over
    return wrists + (held - wrists) * shares, quat.slerp(turns, turn, share)


def _rest_on_table(
    performance: Performance, hand: Hand, sit: PlayedSit, wrists: Array, turns: Array, fits: Array
) -> tuple[Array, Array, Array]:
    """Takes a resting hand over the edge of a table that it can reach, and onto it. Also gives how far that is.

    As far as no hand `fits` on the lap, it comes from where it hangs, since the belly is in the way.
    """
    table, share, scale = sit.seating.table, sit.on_table, hand.body.scale
    if table is None or not share.any():
        return wrists, turns, 0 * share
    seating, ahead = sit.seating, np.exp(1j * sit.seating.facing)
    apart = np.full(len(share), hand.outward * max(TABLE_APART * scale, Sitter(hand.body).half_width))
    heading = np.full(len(share), ahead)
    if hand.outward * (seating.perches[0].facing - seating.facing) < 0:  # one who sits down sideways leans on the table
        heading = np.exp(1j * performance.facing[sit.rows])
        before = (to_xy(performance.hips[sit.rows]) + BEFORE_HIPS * scale * heading - table.edge) / ahead
        share, apart = np.ones(len(share)), before.imag + apart * (heading / ahead).real
    place = table.edge + (ONTO_TABLE[hand.side] * scale + 1j * apart) * ahead
    rest = to_xyz(place, table.height + OVER_TABLE * scale)
    shoulders = performance.motion.positions[sit.rows, hand.arm.top] + to_xyz(seating.shift - sit.shift)
    reach = np.average(rest - shoulders, axis=0, weights=sit.on_table**4)
    if norm(reach) > TABLE_REACH * hand.arm_length or -reach[2] < BELOW_SHOULDER * scale:
        return wrists, turns, 0 * share
    up, over = smoothstep(share / RISEN_BY), smoothstep((share - FORWARD_FROM) / (1 - FORWARD_FROM))
    wrists = wrists + (performance.motion.positions[sit.rows, hand.wrist] - wrists) * ((1 - fits) * up)[:, None]
    past_edge = ((to_xy(wrists) - table.edge) / ahead).real + norm(hand.fingertip)
    wrists = wrists - to_xyz(ahead * np.maximum(past_edge, 0) * smoothstep(share / FORWARD_FROM))
    wrists = wrists + (rest - wrists) * np.c_[over, over, up] + Z * (OVER_EDGE * scale * up * (1 - over))[:, None]
    turn = hand.facing(to_xyz(direction_of(ahead + heading) * np.exp(-1j * hand.outward * TABLE_FINGERS_IN)), -Z)
    return wrists, quat.slerp(turns, turn, up), up
