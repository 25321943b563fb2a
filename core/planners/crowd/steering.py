"""Everyone's next velocity. The planner is given one function for it, and `avoiding` is the usual one."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...arrays import TINY, Array, concatenate_rows, direction_of, rank_within
from ...body.clearance import GIRTH
from . import orca
from .flow import FlowSample
from .people import AHEAD, Bodies
from .ways import ONCOMING

STEP = 0.1  # seconds

# Metres, for a body of adult size. The first five are beyond its girth.
MARGIN = 0.135  # that it likes to keep, for sway and smoothing
GUARD = 0.075  # that nothing may enter
WIDE_MARGIN = 0.2  # from those who will not give way
ELBOW_ROOM = 0.16  # beside a companion
FILE_ROOM = 0.28  # and behind one
FORESIGHT = 9.0  # within which oncoming walkers are noticed
IN_THE_WAY = (-3, 0.9)  # to a walker's left, between which they are met
SIGHT = 4.5  # within which anyone is avoided
WALL_SIGHT = 10  # and a wall
PASSING_ROOM = 1.5  # that a party leaves beside it for oncoming walkers, or else goes in file

WALL_BRAKING = 0.8  # seconds
HURRY = 1.15  # top speed, as a multiple of a walker's own
AGILITY = 0.3  # the share of the way to its wanted velocity that a walker goes in a step
KEEP_RIGHT = 0.3  # radians
FULL_VEER = 2  # oncoming walkers, for whom one turns by all of that
CLOSING_UP = 1.0  # seconds in which a companion means to be back in its place
MOST_CLOSING = 0.4  # of its speed, that it spends on that

# The ways of getting round someone who will not give way: each turn at full and half speed, or a halt.
_TURNS = np.array([0, -0.12, 0.12, -0.25, 0.25, -0.45, 0.45, -0.7, 0.7, -1.05, 1.05, -1.5, 1.5, -2.0, 2.0])
DODGES = np.r_[np.exp(1j * _TURNS), np.exp(1j * _TURNS) / 2, 0]
TURN_COST = 0.5  # of a radian
HALT_COST = 1.8
BUMP_COSTS = 12 / (1 + AHEAD**2)  # of walking right into someone at each time ahead
BLOCKED_COST = 2.0  # more, if there is no squeezing past
CHANGE_COST = 0.2  # of changing velocity by one's whole speed, which keeps a walker to the side that it chose


class Situation(NamedTuple):
    """What those who are walking know in one step."""

    walkers: Bodies
    speeds: Array  # that each likes; companions have the same
    flow: FlowSample
    parties: Array  # a number from zero for each, which companions share
    others: Bodies  # who will not give way: people who stand about, and heroes
    futures: Array  # (others, AHEAD) complex places, infinite while one is hidden


Steering = Callable[[Situation], Array]  # gives each walker's complex velocity for the next STEP


def avoiding(situation: Situation, choose: Callable[[Situation, Array], Array] | None = None) -> Array:
    """Each walker chooses the velocity that it would like, and ORCA finds the nearest that bumps nobody.

    `choose` may make other velocities of those that follow the way.
    """
    walkers, flow, count = situation.walkers, situation.flow, len(situation.speeds)
    everyone = concatenate_rows([walkers, situation.others])
    size = walkers.scales.max()
    bulk = 2 * max((everyone.girths - GIRTH * size).max(), 0)
    a, b = orca.close_pairs(everyone.places, FORESIGHT * size + bulk)
    matter = (a < count) & everyone.on_one_level(a, b)
    a, b = a[matter], b[matter]
    mutual = b < count

    veer = _veer(walkers, flow.direction, a[mutual], b[mutual], size + bulk / 2)
    preferred = _in_company(situation, veer)
    if choose:
        preferred = choose(situation, preferred)
    preferred = dodge_others(situation, preferred, a[~mutual], b[~mutual] - count)
    wanted = walkers.velocities + AGILITY * (preferred - walkers.velocities)

    present = np.r_[np.ones(count, bool), np.isfinite(situation.futures[:, 0])]
    near = present[b] & (np.abs(everyone.places[b] - everyone.places[a]) < SIGHT * size + bulk)
    pairs, fixed = (a[near], b[near]), len(situation.futures)
    walls = orca.HalfPlanes(-flow.away * np.clip(flow.room, 0, WALL_SIGHT * size) / WALL_BRAKING, flow.away)
    backs_out = orca.inner(preferred, flow.direction) < 0
    ahead = np.where(backs_out, direction_of(preferred), flow.direction)
    onward = orca.HalfPlanes(np.zeros((count, 1)), ahead[:, None])
    firm = orca.HalfPlanes.concatenate(walls, onward, orca.guards(everyone.places, pairs, everyone.radii(GUARD), fixed))
    soft = orca.half_planes(everyone.places, everyone.velocities, pairs, everyone.radii(MARGIN), STEP, fixed)
    every = orca.HalfPlanes.concatenate(firm, soft)
    return orca.best_velocities(wanted, HURRY * situation.speeds, *every, firm=firm.points.shape[1])


def _veer(walkers: Bodies, directions: Array, a: Array, b: Array, size: float) -> Array:
    """The radians by which each walker turns to the right, for those who come towards it.

    Left to itself, ORCA lets two streams meet as walls. People see each other coming, and keep to the right.
    """
    seen = (walkers.places[b] - walkers.places[a]) * directions[a].conj() / size
    rightmost, leftmost = IN_THE_WAY
    in_the_way = (seen.real > 0) & (seen.imag > rightmost) & (seen.imag < leftmost)
    oncoming = in_the_way & (orca.inner(directions[a], directions[b]) < ONCOMING)
    return KEEP_RIGHT * np.minimum(np.bincount(a[oncoming], minlength=len(directions)) / FULL_VEER, 1)


def _in_company(situation: Situation, veer: Array) -> Array:
    """The velocity that each would like: on its way, and abreast of its companions or in file where that is tight."""
    walkers, flow, parties = situation.walkers, situation.flow, situation.parties
    if parties.max() == len(parties) - 1:
        return flow.direction * situation.speeds * np.exp(-1j * veer)
    sizes = np.bincount(parties)[parties]

    def mean(values: Array) -> Array:
        return np.bincount(parties, values)[parties] / sizes

    def most(values: Array) -> Array:
        found = np.full(parties.max() + 1, -np.inf)
        np.maximum.at(found, parties, values)
        return found[parties]

    def ranks(values: Array) -> Array:
        """Each one's place in its party, counted from the middle."""
        order = np.lexsort((values, parties))
        found = np.empty(len(order))
        found[order] = rank_within(parties[order])
        return found - (sizes - 1) / 2

    veer = mean(veer)
    middles = mean(walkers.places.real) + 1j * mean(walkers.places.imag)
    own = (walkers.places - middles) * flow.direction.conj()  # ahead of the middle, and to its left
    beside, behind = (2 * mean(walkers.radii(margin)) for margin in (ELBOW_ROOM, FILE_ROOM))
    room = np.where(np.isfinite(flow.room), flow.room, flow.room[:, :1]).sum(axis=1)
    needed = (sizes - 1) * beside + PASSING_ROOM * mean(walkers.scales) * veer / KEEP_RIGHT
    wanted = np.where(most(room) > needed, 1j * beside * ranks(own.imag), behind * ranks(own.real))
    closing = (wanted - own) / (CLOSING_UP * situation.speeds)
    closing *= np.minimum(MOST_CLOSING / (np.abs(closing) + TINY), 1)
    return flow.direction * situation.speeds * (np.exp(-1j * veer) + closing)


def dodge_others(situation: Situation, preferred: Array, a: Array, b: Array) -> Array:
    """`preferred`, changed for those whom it would take into one of the others. Each `a` can see its other, `b`.

    ORCA takes everyone to go straight on, and would halt behind a knot of people. This looks at where they will be.
    """
    if not len(a):
        return preferred
    straight_on = preferred[a, None, None] * AHEAD[1:]
    troubled = np.unique(a[_bumps(situation, straight_on, a, b)[:, 0] > 0])
    if not len(troubled):
        return preferred
    theirs = np.isin(a, troubled)
    a, b = a[theirs], b[theirs]
    choices = preferred[troubled, None] * DODGES
    moves = _along_walls(choices[..., None] * AHEAD[1:], situation.flow, troubled)
    made_good = moves[..., -1] / (AHEAD[-1] * preferred[troubled, None])
    change = np.abs(choices - situation.walkers.velocities[troubled, None]) / situation.speeds[troubled, None]
    costs = np.zeros(choices.shape)
    rows = np.searchsorted(troubled, a)
    np.maximum.at(costs, rows, _bumps(situation, moves[rows], a, b))
    costs += TURN_COST * np.abs(np.angle(DODGES)) + HALT_COST * (1 - np.abs(made_good)) + CHANGE_COST * change
    dodged = preferred.copy()
    dodged[troubled] *= DODGES[costs.argmin(axis=1)]
    return dodged


def _along_walls(moves: Array, flow: FlowSample, rows: Array) -> Array:
    """(rows, choices, times) moves from where each walker is. One that gets to a wall slides along it."""
    for room, away in zip(flow.room[rows].T, flow.away[rows].T, strict=True):
        beyond = -orca.inner(moves, away[:, None, None]) - np.maximum(room, 0)[:, None, None]
        moves = moves + away[:, None, None] * np.maximum(beyond, 0)
    return moves


def _bumps(situation: Situation, moves: Array, a: Array, b: Array) -> Array:
    """The cost of each choice among (pairs, choices, times) moves. One who is too near already may stay as near."""
    walkers, others = situation.walkers, situation.others
    offsets = walkers.places[a, None] - situation.futures[b]
    apart = np.abs(offsets[:, None, 1:] + moves)
    wanted, least = (
        np.minimum(walkers.radii(margin)[a] + others.radii(margin)[b], np.abs(offsets[:, 0]) + TINY)[:, None]
        for margin in (WIDE_MARGIN, GUARD)
    )
    costs = np.maximum(1 - apart / wanted[..., None], 0) * BUMP_COSTS[1:]
    return costs.max(axis=2) + BLOCKED_COST * (apart.min(axis=2) < least - 2 * TINY)
