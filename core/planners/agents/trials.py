"""Measures a way of steering on floors of the training's kinds, with no guard and no signposts."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ...learn.autodiff import Weights
from ...work import Progress, Work
from . import senses
from .arenas import STEP, Arena, Errands
from .policies import GOING

ERRAND_SECONDS = 60
NEAR_MISS = 0.1  # metres between two discs


class Errand(NamedTuple):
    """Each has a row for every agent that had a goal."""

    floors: Array
    seconds: Array  # to arrive, or infinity
    near_misses: Array
    touched: Array  # a wall or someone, ever


def going_by(weights: Weights) -> Callable[[Arena], Array]:
    return lambda arena: senses.to_velocities(arena.movers, arena.aims, GOING.act(weights, arena.seen()))


def run_errands(errands: Errands, steer: Callable[[Errands], Array]) -> Work[Errand]:
    """Plays the errands out with this steering. Those who arrive stay there, in the others' way."""
    seconds = np.full(len(errands.going), np.inf)
    near_misses = np.zeros(len(seconds), np.int64)
    touched = np.zeros(len(seconds), bool)
    was_near = np.zeros(len(seconds), bool)
    for step in range(1, round(ERRAND_SECONDS / STEP) + 1):
        going = errands.going & np.isinf(seconds)
        if not going.any():
            break
        contacts = errands.move(steer(errands) * going)
        near_misses += going & (contacts.gap < NEAR_MISS) & ~was_near
        was_near = contacts.gap < NEAR_MISS
        touched |= going & (contacts.hit_wall | (contacts.gap < 0))
        seconds[going & errands.arrived()] = step * STEP
        yield Progress("Trying it out", step * STEP / ERRAND_SECONDS)
    return Errand(*(values[errands.going] for values in (errands.floors, seconds, near_misses, touched)))
