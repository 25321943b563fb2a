"""What the two policies are given and give. An agent has rays to what is near, a short memory, its aim, and no map.

All is seen along its axis, the line to its aim, and at its own scale. An action is a direction and a share of its
speed, each less that of going straight on along the axis, so a policy that has learned nothing heads for its aim.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...arrays import TINY, Array, direction_of, rank_within
from ...body.speeds import WALKING_PACE
from ...learn.ppo import Policy
from ..crowd.orca import first_few
from .movers import MEMORIES, Aims, Movers

Room = Callable[[Array], Array]  # for (agents, n) places, the metres that each one's disc has to spare there
Pairs = tuple[Array, Array]  # who sees whom, in the order of the first


def _fan(*degrees: float) -> Array:
    """Directions to both sides, the one along the axis first."""
    angles = np.radians(degrees)
    return np.exp(1j * np.r_[0, angles, -angles])


# Lengths are for a body of adult size.
WALL_RAYS = np.r_[_fan(8, 17, 27, 38, 50, 63, 77, 92, 112, 140), -1]
PEOPLE_RAYS = np.r_[_fan(14, 30, 52, 80, 120), -1]
SIGHT = 6.0  # metres
MOST_ROOM = 1.0  # metres; more is not told apart
RAY_SLACK = 0.15  # metres by which a ray is thinner than the body, so that it finds doors from afar
RAY_STEPS = 9
RAY_BOLDNESS = 0.2  # metres by which a ray's step is longer than is sure to be free; it comes back out of what it hits
RAY_HIT = 0.04  # metres
FEELERS = 0.15 * np.array([1, 1j, -1, -1j])  # about a place, by which the way out from a wall is felt
FORESIGHT = 3.5  # seconds
WIDE_MARGIN = 0.6  # metres between two discs, at which passing is no concern
NEAREST = 2  # people who are seen one by one
NEAR = 2.0  # metres, or seconds, at which a thing matters 1/e as much
CLOSE = 0.5  # likewise for what is about to be touched
FAR = 10.0  # metres beyond which all aims are alike
GLANCE = 0.7  # seconds ahead on its present line at which it looks for a wall
CREEPING = 0.01  # the least share of its speed, with which it can still turn on the spot
USUAL_TURN = 2.0  # radians a second

INPUTS = len(WALL_RAYS) + len(PEOPLE_RAYS) + 4 * NEAREST + 2 * len(MEMORIES) + 20
RIVAL_INPUTS = 10
ACTIONS = 3
HINTS = 5  # that the critic is given
WIDTHS = (96, 64)
GOING = Policy("going", INPUTS, ACTIONS, HINTS, WIDTHS)
CHASING = Policy("chasing", INPUTS + RIVAL_INPUTS, ACTIONS, HINTS, WIDTHS)  # and fleeing


class Wall(NamedTuple):
    """The wall that is nearest to each agent."""

    room: Array
    away: Array
    is_seen: Array


def nearest_wall(places: Array, scale: Array, room: Room) -> Wall:
    rooms = room(places[:, None] + np.r_[0, FEELERS] * scale[:, None])
    return Wall(rooms[:, 0], direction_of((rooms[:, 1:] * FEELERS).sum(axis=1)), np.ptp(rooms, axis=1) > TINY)


def cast_rays(movers: Movers, directions: Array, room: Room) -> Array:
    """The free metres along (agents, rays) directions, at adult size. Each step is as long as there is room."""
    scale = movers.limits.scale[:, None].astype(np.float32)
    strides = directions * scale
    lengths = np.zeros(directions.shape, np.float32)
    reached = movers.places[:, None]
    for _ in range(RAY_STEPS):
        free = np.minimum(room(reached) / scale, MOST_ROOM) + RAY_SLACK
        lengths = np.minimum(lengths + free + np.float32(RAY_BOLDNESS) * (free > RAY_HIT), SIGHT)
        reached = movers.places[:, None] + strides * lengths
    return np.maximum(lengths, 0)


def observe(movers: Movers, aims: Aims, room: Room, pairs: Pairs) -> Array:
    """The (agents, INPUTS) that a policy is given."""
    limits, axes = movers.limits, movers.axes(aims)
    along = axes.conj()
    rays = cast_rays(movers, np.c_[axes[:, None] * WALL_RAYS, movers.headings], room)
    rays, ahead = rays[:, :-1], rays[:, -1]
    glanced = movers.places + movers.headings * np.minimum(movers.speeds * GLANCE, ahead * limits.scale)
    distance = np.where(aims.flees, FAR, np.minimum(np.abs(aims.places - movers.places) / limits.scale, FAR))
    trails = (movers.places[:, None] - movers.trails) * (along / limits.speed)[:, None] / MEMORIES
    others = pairs[1] != aims.rivals[pairs[0]]
    return _columns(
        3 * (np.exp(-rays / NEAR) - np.exp(-SIGHT / NEAR)),
        *_observe_people(movers, along, pairs[0][others], pairs[1][others]),
        2 * trails,
        *_feel_wall(nearest_wall(movers.places, limits.scale, room), limits.scale, along),
        *_feel_wall(nearest_wall(glanced, limits.scale, room), limits.scale, along),
        3 * np.exp(-ahead * limits.scale / (movers.speeds + TINY)) * (ahead < SIGHT),  # how soon it would hit a wall
        movers.velocities * along / limits.speed,
        movers.headings * along,
        movers.turns / USUAL_TURN,
        2 * distance / FAR - 1,
        2 * np.exp(-distance / NEAR),
        np.clip(np.minimum(distance, SIGHT) - rays[:, 0], 0, 1),  # whether the aim is hidden
        limits.speed / limits.scale / WALKING_PACE - 1,
        limits.turn_rate / USUAL_TURN - 1,
    )


def observe_rivals(movers: Movers, aims: Aims) -> Array:
    """(agents, RIVAL_INPUTS), which come after the rest. Half are for one who flees, and half for one who chases."""
    limits = movers.limits
    distance = np.abs(aims.places - movers.places) / limits.scale
    seen = _columns(
        np.ones(len(distance)),
        3 * np.exp(-distance / NEAR),
        aims.velocities * movers.axes(aims).conj() / limits.speed[aims.rivals],
        2 * np.log(limits.speed[aims.rivals] / limits.speed),
    )
    return np.c_[seen * aims.flees[:, None], seen * ~aims.flees[:, None]]


def to_velocities(movers: Movers, aims: Aims, actions: Array) -> Array:
    directions = direction_of(1 + actions[:, 0] + 1j * actions[:, 1]) * movers.axes(aims)
    return directions * np.clip(1 + actions[:, 2], CREEPING, 1) * movers.limits.speed


def to_actions(movers: Movers, aims: Aims, velocities: Array) -> Array:
    return _columns(
        direction_of(velocities) * movers.axes(aims).conj() - 1, np.abs(velocities) / movers.limits.speed - 1
    )


def threats(movers: Movers, a: Array, b: Array) -> tuple[Array, Array]:
    """If each pair kept on as they are: how soon and how nearly they would meet, and on which side `b` would pass."""
    scale = movers.limits.scale[a]
    apart = (movers.places[b] - movers.places[a]) / scale
    drift = (movers.velocities[b] - movers.velocities[a]) / scale
    return _foresee_encounters(apart, drift, (movers.limits.radius[a] + movers.limits.radius[b]) / scale)


def _foresee_encounters(apart: Array, drift: Array, touching: Array) -> tuple[Array, Array]:
    soon = np.clip(-(apart * drift.conj()).real / (drift.real**2 + drift.imag**2 + TINY), 0, FORESIGHT)
    nearest = apart + drift * soon
    return np.maximum(1 - (np.abs(nearest) - touching) / WIDE_MARGIN, 0) * np.exp(-soon / NEAR), nearest


def _feel_wall(wall: Wall, scale: Array, along: Array) -> tuple[Array, Array]:
    closeness = 2 * (np.exp(-np.clip(wall.room / scale, 0, MOST_ROOM) / CLOSE) - np.exp(-MOST_ROOM / CLOSE))
    return closeness, closeness * wall.away * along


def _observe_people(movers: Movers, along: Array, a: Array, b: Array) -> list[Array]:
    """The danger of going along each of PEOPLE_RAYS, that of going on as it is and its side, and the nearest few."""
    limits, velocities = movers.limits, movers.velocities
    frame = along[a] / limits.scale[a]
    apart = (movers.places[b] - movers.places[a]) * frame
    touching = (limits.radius[a] + limits.radius[b]) / limits.scale[a]
    drift = (velocities[b] * frame)[:, None] - (limits.speed / limits.scale)[a, None] * PEOPLE_RAYS
    drift = drift.astype(np.complex64)
    by_ray, _ = _foresee_encounters(apart[:, None].astype(np.complex64), drift, touching[:, None].astype(np.float32))
    as_it_is, passes = threats(movers, a, b)
    dangers = np.zeros((len(along), len(PEOPLE_RAYS) + 1))
    sides = np.zeros(len(along), complex)
    watchers, firsts = np.unique(a, return_index=True)
    dangers[watchers] = np.maximum.reduceat(np.c_[by_ray, as_it_is], firsts)
    sides[watchers] = np.add.reduceat(as_it_is * direction_of(passes) * along[a], firsts)

    chosen = first_few(a, np.abs(apart), NEAREST)
    weights = 2 * np.exp(-np.maximum(np.abs(apart) - touching, 0)[chosen])
    passing = (velocities[b] - velocities[a]) * along[a] / limits.speed[a]
    nearest = np.zeros((len(along), NEAREST, 2), complex)
    nearest[a[chosen], rank_within(a[chosen])] = np.c_[direction_of(apart[chosen]), passing[chosen]] * weights[:, None]
    return [1.5 * dangers, 2 * sides, nearest]


def _columns(*parts: Array) -> Array:
    """Side by side in single precision, a complex number as two."""
    rows = [np.ascontiguousarray(part).reshape(len(part), -1) for part in parts]
    return np.hstack([row.view(row.real.dtype) for row in rows]).astype(np.float32)
