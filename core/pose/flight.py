"""What a jump asks of the finished body: a free fall of its centre of mass, or hands that bear on an edge."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, Z, ease_around, runs, to_xyz
from ..body.centre import find_centre_of_mass
from ..body.hands import find_hands
from ..motion import quat
from ..motion.springs import GRAVITY
from ..request.jumps import HandPlant, list_jump_plans
from .goals import HandGoal
from .performance import Performance

REACHING_SECONDS = 0.2  # in which a hand goes from the clip's own way to the edge, or back


def fall_freely(performance: Performance) -> Performance:
    """Moves the body through each flight so that its centre of mass, with its own proportions, is on a parabola."""
    for plan in (plan for plan in list_jump_plans(performance.cues) if not plan.hands):
        for first, last in runs(plan.is_in_air(performance.distance)):
            flight = performance.motion[first:last]
            centres = find_centre_of_mass(performance.body, flight.positions)
            shift = (trace_fall(centres, performance.fps) - centres) * performance.freedom[first:last, None]
            performance = performance.with_rows(slice(first, last), flight.translate(shift))
    return performance


def trace_fall(centres: Array, fps: float) -> Array:
    """The free fall from the first of these (frames, 3) points to the last."""
    seconds = np.arange(len(centres)) / fps
    return np.linspace(centres[0], centres[-1], len(centres)) + Z * (GRAVITY / 2 * seconds * seconds[::-1])[:, None]


def make_vault_goals(performance: Performance) -> list[HandGoal]:
    """The goals of the hands that bear on an edge."""
    plants = [plant for plan in list_jump_plans(performance.cues) for plant in plan.hands]
    goals = (_make_goal(performance, plant) for plant in plants)
    return [goal for goal in goals if goal.weight.any()]


def _make_goal(performance: Performance, plant: HandPlant) -> HandGoal:
    hand, count = find_hands(performance.body)[plant.side], len(performance.motion)
    weight = ease_around(plant.is_down(performance.distance), REACHING_SECONDS * performance.fps)
    places = np.tile(plant.place, (count, 1))
    turns = hand.facing(np.tile(to_xyz(np.exp(1j * plant.heading)), (count, 1)), np.tile(-Z, (count, 1)))
    never, wrists = np.zeros(count, bool), places - quat.rotate(turns, hand.palm)
    goal = HandGoal(None, hand, places, wrists, turns, never, never, weight, 0 * weight, weight, "flat")
    return replace(goal, weight=weight * (1 - performance.key_pose_share(hand.arm.middle)))
