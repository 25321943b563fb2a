"""What is imitated first: the route finder's way, bent by ORCA to pass others and keep off walls."""

import numpy as np

from ...arrays import Array, direction_of
from ..crowd import orca
from . import senses
from .arenas import LAST_METRE, STEP, Errands

MARGIN = 0.1  # metres that ORCA adds to each radius, since a body cannot change its velocity at once
WALL_MARGIN = 0.08
WALL_BRAKING = 0.7  # seconds
KEEP_RIGHT = 0.2  # radians, with someone coming the other way
ONCOMING = -0.5  # m/s along its own way
IN_THE_WAY = 0.9  # metres to either side


def teach_velocities(errands: Errands) -> Array:
    movers, (a, b) = errands.movers, errands.pairs
    to_goal = errands.aims.places - movers.places
    onward = np.where(np.abs(to_goal) < LAST_METRE, direction_of(to_goal), errands.onward())
    seen = (movers.places[b] - movers.places[a]) * onward[a].conj()
    in_the_way = (seen.real > 0) & (np.abs(seen.imag) < IN_THE_WAY)
    oncoming = in_the_way & (orca.inner(movers.velocities[b], onward[a]) < ONCOMING)
    veers = np.bincount(a[oncoming], minlength=len(onward)) > 0
    preferred = onward * movers.limits.speed * np.exp(-1j * KEEP_RIGHT * veers)

    wall = senses.nearest_wall(movers.places, movers.limits.scale, errands.room)
    away = wall.away * (wall.room < senses.MOST_ROOM - WALL_MARGIN)
    walls = orca.HalfPlanes((-away * np.maximum(wall.room - WALL_MARGIN, 0) / WALL_BRAKING)[:, None], away[:, None])
    others = orca.half_planes(movers.places, movers.velocities, (a, b), movers.limits.radius + MARGIN, STEP)
    every = orca.HalfPlanes.concatenate(walls, others)
    return orca.best_velocities(preferred, movers.limits.speed, *every, firm=1) + senses.CREEPING * preferred
