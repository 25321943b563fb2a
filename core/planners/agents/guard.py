"""Keeps discs off obstacles, heroes and each other, whatever they want: by turning, braking, and at last halting."""

import numpy as np

from ...arrays import TINY, Array, concatenate_rows, direction_of, rank_within
from ..crowd import orca
from ..crowd.flow import FlowSample
from ..crowd.people import Bodies, Heroes
from ..crowd.steering import Situation, dodge_others
from .movers import Movers
from .senses import Pairs, Room, Wall, nearest_wall

BRAKING = 0.75  # the share of its hardest that is counted on
GRAZING = 0.04  # metres of room, for a body of adult size, under which it is steered off a wall and not just along it
PARTING = 0.4  # the share of its speed that goes on that, with no room at all
WATCHED = 5  # the nearest people, who are turned aside from and braked for
STEP_SHARES = (0.6, 0.3, 0.0)  # to which a step that would still touch is cut, in turn
CHECKS = np.linspace(0, 1, 5)[1:]  # shares of a step at which it is checked, so that nothing thin is stepped through


def step_under_guard(
    movers: Movers, wanted: Array, top_speeds: Array, room: Room, pairs: Pairs, seconds: float
) -> Movers:
    """No disc ends it in an obstacle or in another, unless it began so, and then it is no deeper."""
    wall = nearest_wall(movers.places, movers.limits.scale, room)
    toward, allowed = _closing_limits(movers, wall, pairs, seconds)
    edges = toward * allowed
    edges[:, 0] += wall.away * PARTING * np.abs(wanted) * np.clip(1 - wall.room / (GRAZING * movers.limits.scale), 0, 1)
    aside = orca.best_velocities(wanted, top_speeds, edges, -toward, toward.shape[1])
    aside = np.where(np.abs(aside) > TINY, aside, wanted)  # one who cannot go yet can still turn
    approach = orca.inner(toward, movers.headings[:, None])
    braked = np.where(approach > TINY, allowed / np.maximum(approach, TINY), np.inf).min(axis=1)
    moved = movers.steer(aside, np.minimum(top_speeds, braked), seconds)

    shares = np.ones(len(wanted))
    while (touching := _touching(movers, moved.hold_back(movers, shares), room, pairs) & (shares > 0)).any():
        shares[touching] = [next(less for less in STEP_SHARES if less < share) for share in shares[touching]]
    return moved.hold_back(movers, shares)


def _closing_limits(movers: Movers, wall: Wall, pairs: Pairs, seconds: float) -> tuple[Array, Array]:
    """(agents, 1 + WATCHED) directions to the nearest wall and people, and how fast each may be neared."""
    braking = BRAKING * movers.limits.hardest.braking

    def stopping(metres: Array, rows: Array | slice) -> Array:
        """The speed from which a step, and then braking, takes that far."""
        step = braking[rows] * seconds
        return np.sqrt(step**2 + 2 * braking[rows] * np.maximum(metres, 0)) - step

    toward = np.zeros((len(braking), 1 + WATCHED), complex)
    allowed = np.zeros(toward.shape)
    toward[:, 0] = -wall.away * wall.is_seen
    allowed[:, 0] = stopping(wall.room, slice(None))

    gaps = movers.gaps(*pairs)
    nearest = orca.first_few(pairs[0], gaps, WATCHED)
    a, b, gaps = (values[nearest] for values in (*pairs, gaps))
    columns = 1 + rank_within(a)
    toward[a, columns] = direction_of(movers.places[b] - movers.places[a])
    receding = orca.inner(movers.velocities[b], toward[a, columns])
    allowed[a, columns] = np.maximum(receding, 0) + stopping(np.where(receding < 0, gaps / 2, gaps), a)
    return toward, allowed


def _touching(before: Movers, after: Movers, room: Room, pairs: Pairs) -> Array:
    a, b = pairs
    passed = before.places[:, None] + (after.places - before.places)[:, None] * np.r_[0, CHECKS]
    rooms = room(passed)
    gaps = np.abs(passed[a] - passed[b]) - (before.limits.radius[a] + before.limits.radius[b])[:, None]
    touching = rooms.min(axis=1) < np.minimum(rooms[:, 0], 0)
    touching[a[gaps.min(axis=1) < np.minimum(gaps[:, 0], 0)]] = True
    return touching


def dodge_heroes(movers: Movers, heights: Array, wanted: Array, room: Room, heroes: Heroes, now: float) -> Array:
    """The `wanted` velocities, turned or slowed for those whom they would take into a hero in the next seconds."""
    others, futures = heroes.foreseen(now)
    limits, count = movers.limits, len(wanted)
    walkers = Bodies(movers.places, movers.velocities, heights, limits.radius, limits.scale)
    a, b = np.nonzero(np.outer(np.abs(wanted) > 0, np.ones(len(futures), bool)))
    matter = concatenate_rows([walkers, others]).on_one_level(a, count + b)
    wall = nearest_wall(movers.places, limits.scale, room)
    flow = FlowSample(movers.headings, wall.room[:, None], wall.away[:, None], np.zeros(count), heights)
    situation = Situation(walkers, limits.speed, flow, np.arange(count, dtype=np.int64), others, futures)
    return dodge_others(situation, wanted, a[matter], b[matter])
