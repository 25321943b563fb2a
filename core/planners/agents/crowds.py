"""Learned steering in a crowd: the policy chooses each walker's velocity, and the crowd's avoidance guards it."""

from functools import partial

import numpy as np

from ...arrays import Array, concatenate_rows, direction_of
from ...learn.autodiff import Weights
from ..crowd import orca
from ..crowd.steering import GUARD, Situation, Steering, avoiding
from . import senses
from .movers import MEMORIES, Aims, Limits, Movers

STEERINGS = ("orca", "learned")
SLOWEST = 0.3  # m/s that a walker is taken to want, for a body of adult size


def make_learned_steering(weights: Weights) -> Steering:
    return partial(avoiding, choose=partial(_choose_velocities, weights))


def _choose_velocities(weights: Weights, situation: Situation, preferred: Array) -> Array:
    """Each aims far off along its preferred velocity. Companions take no notice of each other."""
    count, flow = len(preferred), situation.flow
    everyone = concatenate_rows([situation.walkers, situation.others.pick(np.isfinite(situation.futures[:, 0]))])
    others = len(everyone.places) - count
    preferred = np.r_[preferred, np.zeros(others)]
    speeds = np.maximum(np.abs(preferred), SLOWEST * everyone.scales)
    limits = Limits(everyone.scales, everyone.radii(GUARD), speeds, np.full(len(speeds), senses.USUAL_TURN))
    headings = direction_of(everyone.velocities + senses.CREEPING * preferred)
    trails = everyone.places[:, None] - everyone.velocities[:, None] * MEMORIES
    movers = Movers(limits, everyone.places, headings, np.abs(everyone.velocities), np.zeros(len(speeds)), trails)
    aims = Aims.at(everyone.places + direction_of(preferred) * senses.FAR * everyone.scales)

    rooms = np.r_[flow.room, np.full((others, 2), np.inf)][:, None]
    aways = np.r_[flow.away, np.zeros((others, 2))][:, None]

    def room(places: Array) -> Array:
        beside = rooms + orca.inner((places - everyone.places[:, None])[..., None], aways)
        return np.minimum(beside.min(axis=2), senses.MOST_ROOM * everyone.scales[:, None])

    a, b = orca.close_pairs(everyone.places, senses.SIGHT * everyone.scales.max())
    parties = np.r_[situation.parties, np.full(others, -1)]
    matter = (a < count) & (parties[a] != parties[b]) & everyone.on_one_level(a, b)
    seen = senses.observe(movers, aims, room, (a[matter], b[matter]))
    return senses.to_velocities(movers, aims, senses.GOING.act(weights, seen))[:count]
