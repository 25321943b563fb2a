"""Matches that get nowhere: standing, and turning on the spot."""

import numpy as np

from ...arrays import Array, wrap
from ...clips.frames import RATE
from ...clips.labels import IDLE, pack_labels
from ..goals import Stand, Turn
from .approaches import SYNTHESIZED_COST, Approaches, find_approaches, find_next
from .features import FeatureDatabase

# Lengths are for a body of adult size.
UNREST = 0.05  # m/s of the limbs that cost 1 a second
ENTRIES = 6  # frames between those at which a stand may be entered
NOISE = 0.5  # the most that the seed adds to a second's cost
LEAD = 6  # frames of standing before a turn
TURNING_COST = 2.0  # a second
OFF_FACING = 0.12  # radians that cost 1
DRIFT = 0.1  # metres from the spot that cost 1


def find_stand(features: FeatureDatabase, frame: int, goal: Stand) -> Array:
    """Finds library frames to play after `frame`: one still stretch after another, the cheapest for each second."""
    library, rng = features.library, goal.rng()
    last = np.minimum(find_next(~library.can_idle) - 1, np.arange(len(library)) + library.frames_left)
    entries = np.flatnonzero(library.can_idle & library.has_two_before)
    unrest = np.r_[0, np.cumsum((library.limb_speed / (UNREST * library.body.scale)) ** 2)] / RATE
    parts, left = [], 1 + int(goal.seconds * RATE)
    while left > 0:
        following = library.successor[frame : frame + 1]
        first = np.r_[entries[::ENTRIES], np.intersect1d(entries, following)]
        stands = Approaches(features, first, np.minimum(last[first], first + left - 1))
        cost = stands.jump_costs(following)[0] + unrest[stands.last + 1] - unrest[first]
        rate = cost / stands.seconds + NOISE * rng.random(len(first))
        parts.append(stands.frames(int(np.argmin(rate + np.where(library.synthesized[first], SYNTHESIZED_COST, 0)))))
        frame, left = parts[-1][-1], left - len(parts[-1])
    return np.concatenate(parts)


def find_turn(features: FeatureDatabase, frame: int, goal: Turn) -> Array:
    """Finds the library frames of the turn from one stand to another that is nearest to the goal's."""
    library = features.library
    moves = find_approaches(features, library.can_idle, pack_labels(IDLE))
    from_rest = library.still[moves.first - 1]
    first = np.maximum(moves.first - LEAD, library.bounds[library.clip_of[moves.first]] + 2)
    turns = Approaches(features, first, moves.last).pick(from_rest)
    if not len(turns):
        raise goal.make_refusal()
    cost = turns.jump_costs(library.successor[frame : frame + 1])[0] + turns.price + TURNING_COST * turns.seconds
    cost += (wrap(turns.turn - goal.angle) / OFF_FACING) ** 2 + (np.abs(turns.move) / (DRIFT * library.body.scale)) ** 2
    return turns.frames(int(cost.argmin()))
