"""The hand goals of one who sits: each palm rests on its thigh, unless it has something else to do."""

import numpy as np

from ...arrays import Array, cross, norm, smooth, smoothstep, to_xyz, unit
from ...body.hands import Hand, find_hands
from ...body.seat_fit import Sitter
from ..goals import HandGoal
from ..performance import Performance
from .layer import weigh_arm_layers

HANDS_LAND = 0.6  # the share of the way back onto a seat by which the hands are on the thighs
SMOOTHING = 0.1  # seconds
WRIST_ON_THIGH = 0.42  # the share of the way from the hip to the knee
WRIST_ABOVE = 1.1  # the thigh's bone, in depths of flesh
WRIST_OUTSIDE = 0.3
FINGERS_IN = np.radians(15)
SHORT_ARM = (1.1, 1.5)  # arms' lengths to the thigh, between which the hand gives up on it
SHORT_LAP = (1.0, 1.5)  # a thigh's length over the trunk's girth; under the first, the belly hides the lap


def make_lap_goals(performance: Performance) -> list[HandGoal]:
    """A soft goal for each hand, wherever the character is on a seat."""
    if not np.any(performance.seated):
        return []
    weight = smooth(smoothstep(performance.seated / HANDS_LAND), SMOOTHING * performance.fps)
    return [_make_lap_goal(performance, hand, weight) for hand in find_hands(performance.body).values()]


def _make_lap_goal(performance: Performance, hand: Hand, weight: Array) -> HandGoal:
    body, positions, sitter = hand.body, performance.motion.positions, Sitter(hand.body)
    hip, knee = (body.roles[f"{part}.{hand.side}"] for part in ("thigh", "shin"))

    def on_thigh(joints: Array) -> Array:
        return joints[:, hip] + (joints[:, knee] - joints[:, hip]) * WRIST_ON_THIGH

    along, left = unit(positions[:, knee] - positions[:, hip]), to_xyz(1j * np.exp(1j * performance.facing))
    above, outward = unit(cross(along, left)), hand.outward * left
    wrists = on_thigh(positions) + sitter.flesh * (WRIST_ABOVE * above + WRIST_OUTSIDE * outward)
    turns = hand.facing(unit(along - np.tan(FINGERS_IN) * outward), -above)
    away = np.average(norm(wrists - positions[:, hand.arm.top]), weights=weight) / hand.arm_length
    fits = np.interp(away, SHORT_ARM, [1, 0]) * np.interp(sitter.thigh / sitter.girth, SHORT_LAP, [0, 1])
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
