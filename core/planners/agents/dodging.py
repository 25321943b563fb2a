"""Agents go round heroes, who are animated already and give way to nobody, as a crowd's walkers do."""

import numpy as np

from ...arrays import Array
from ..crowd.flow import FlowSample
from ..crowd.people import Bodies, Heroes
from ..crowd.steering import Situation, dodge_others
from .movers import Movers
from .senses import Room, nearest_wall


def dodge_heroes(movers: Movers, heights: Array, wanted: Array, room: Room, heroes: Heroes, now: float) -> Array:
    """The `wanted` velocities, turned or slowed for those whom they would take into a hero in the next seconds."""
    others, futures = heroes.foreseen(now)
    limits, count = movers.limits, len(wanted)
    walkers = Bodies(movers.places, movers.velocities, heights, limits.radius, limits.scale)
    a, b = np.nonzero(np.outer(np.abs(wanted) > 0, np.ones(len(futures), bool)))
    matter = Bodies.concatenate(walkers, others).on_one_level(a, count + b)
    wall = nearest_wall(movers.places, limits.scale, room)
    flow = FlowSample(movers.headings, wall.room[:, None], wall.away[:, None], np.zeros(count), heights)
    situation = Situation(walkers, limits.speed, flow, np.arange(count, dtype=np.int64), others, futures)
    return dodge_others(situation, wanted, a[matter], b[matter])
