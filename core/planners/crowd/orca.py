"""Optimal reciprocal collision avoidance (van den Berg, Guy, Lin and Manocha 2011), for all walkers at once.

Places and velocities are complex. A half-plane is a point on its edge and the unit normal into it.
"""

from typing import NamedTuple

import numpy as np

from ...arrays import TINY, Array, direction_of, expand_ranges, rank_within

HORIZON = 2.5  # seconds over which collisions are avoided
SHORT_HORIZON = 1.0  # likewise with those who give way to nobody, round whom a way has been chosen already
PARTING_STEPS = 4  # in which two who overlap already are to come apart
NEIGHBOURS = 8
GLANCE = 0.6  # seconds ahead at which the nearest are chosen as neighbours
GUARDS = 5
BRAKING = 0.12  # seconds
SLACKS = (0, 0.08, 0.25, 0.7, 10)  # shares of top speed by which half-planes give way when they cannot all hold
EPSILON = 1e-9
COLUMN = np.int64(2**32)  # a grid cell's key is its column times this, plus its row


class HalfPlanes(NamedTuple):
    """Each is (walkers, n). A zero normal is no constraint."""

    points: Array
    normals: Array

    @staticmethod
    def concatenate(*parts: "HalfPlanes") -> "HalfPlanes":
        return HalfPlanes(np.hstack([part.points for part in parts]), np.hstack([part.normals for part in parts]))


def inner(a: Array, b: Array) -> Array:
    return (a * b.conj()).real


def close_pairs(places: Array, reach: float) -> tuple[Array, Array]:
    """All ordered pairs within `reach`, found on a grid so that the time is linear in the walkers."""
    cells = (places.real // reach).astype(np.int64) * COLUMN + (places.imag // reach).astype(np.int64)
    order = np.argsort(cells, kind="stable")
    # The nine cells around a walker are three runs of keys, one in each column.
    middles = (cells[:, None] + np.array([-COLUMN, 0, COLUMN])).ravel()
    first = np.searchsorted(cells[order], middles - 1)
    last = np.searchsorted(cells[order], middles + 2)
    run, members = expand_ranges(first, last - first)
    a, b = run // 3, order[members]
    near = (a != b) & (np.abs(places[a] - places[b]) < reach)
    return a[near], b[near]


def first_few(a: Array, order_by: Array, count: int) -> Array:
    """The rows of each walker's `count` pairs that have the least `order_by`, in that order. `a` is the walker."""
    order = np.lexsort((order_by, a))
    return order[rank_within(a[order]) < count]


def _by_walker(walkers: int, a: Array, count: int, points: Array, normals: Array) -> HalfPlanes:
    """A row for each walker, padded with zeros. `a` is sorted."""
    rows = np.zeros((2, walkers, count), complex)
    rows[:, a, rank_within(a)] = points, normals
    return HalfPlanes(*rows)


def guards(places: Array, pairs: tuple[Array, Array], radii: Array, fixed: int = 0) -> HalfPlanes:
    """Half-planes that let nobody close more than their half of a gap.

    Standing still obeys them all, so they never give way. The last `fixed` rows avoid nobody, and get none.
    """
    a, b = pairs
    gaps = np.abs(places[b] - places[a]) - radii[a] - radii[b]
    nearest = first_few(a, gaps, GUARDS)
    a, b = a[nearest], b[nearest]
    toward = direction_of(places[b] - places[a])
    return _by_walker(len(places) - fixed, a, GUARDS, toward * np.maximum(gaps[nearest], 0) / (2 * BRAKING), -toward)


def half_planes(
    places: Array, velocities: Array, pairs: tuple[Array, Array], radii: Array, step: float, fixed: int = 0
) -> HalfPlanes:
    """NEIGHBOURS for each walker, who takes half of the change that avoids each, or all for a `fixed` one."""
    a, b = pairs
    apart = places[b] - places[a]
    closing = velocities[a] - velocities[b]
    reach = radii[a] + radii[b]
    chosen = first_few(a, np.abs(apart - GLANCE * closing) - reach, NEIGHBOURS)  # those about to be nearest
    walkers = len(places) - fixed
    a, mutual = a[chosen], b[chosen] < walkers
    horizons = np.where(mutual, HORIZON, SHORT_HORIZON)
    change, normal = _way_out(apart[chosen], closing[chosen], reach[chosen], horizons, step)
    change *= np.where(mutual, 0.5, 1)
    return _by_walker(walkers, a, NEIGHBOURS, velocities[a] + change, normal)


def _way_out(apart: Array, closing: Array, radius: Array, horizons: Array, step: float) -> tuple[Array, Array]:
    """The least change that takes `closing` to the edge of the velocity obstacle, and the outward normal there.

    The velocities that collide are a cone with a round tip.
    """
    distance = np.abs(apart) + EPSILON
    horizon = np.where(distance > radius, horizons, PARTING_STEPS * step)
    from_tip = closing - apart / horizon + EPSILON
    by_tip = (distance <= radius) | (inner(from_tip, -apart) > radius * np.abs(from_tip))
    side = np.where((from_tip * apart.conj()).imag > 0, 1, -1)
    leg = apart / distance * np.exp(1j * side * np.arcsin(np.minimum(radius / distance, 1)))
    normal = np.where(by_tip, from_tip / np.abs(from_tip), 1j * side * leg)
    change = np.where(by_tip, (radius / horizon - np.abs(from_tip)) * normal, inner(closing, leg) * leg - closing)
    return change, normal


def best_velocities(wanted: Array, top_speeds: Array, points: Array, normals: Array, firm: int) -> Array:
    """The nearest to `wanted` within all half-planes. The `firm` first ones never give way."""
    found = np.zeros(len(wanted), complex)
    unsolved = np.arange(len(wanted))
    for slack in SLACKS:
        eased = points[unsolved]
        eased[:, firm:] -= normals[unsolved, firm:] * slack * top_speeds[unsolved, None]
        velocity, feasible = _linear_programme(wanted[unsolved], top_speeds[unsolved], eased, normals[unsolved])
        found[unsolved[feasible]] = velocity[feasible]
        unsolved = unsolved[~feasible]
        if not len(unsolved):
            break
    return found


def _linear_programme(wanted: Array, top_speeds: Array, points: Array, normals: Array) -> tuple[Array, Array]:
    """Adds one half-plane at a time: if the best so far breaks it, the new best is on its edge."""
    best = wanted * np.minimum(top_speeds / (np.abs(wanted) + TINY), 1)
    feasible = np.ones(len(wanted), bool)
    for n in range(points.shape[1]):
        broken = np.flatnonzero(feasible & (inner(best - points[:, n], normals[:, n]) < -EPSILON))
        point = points[broken, n]
        edge = 1j * normals[broken, n]
        # The chord that the edge cuts from the circle of top speed.
        middle = -inner(point, edge)
        discriminant = middle**2 + top_speeds[broken] ** 2 - np.abs(point) ** 2
        half_chord = np.sqrt(np.maximum(discriminant, 0))
        low, high = _span_within(point, edge, points[broken, :n], normals[broken, :n])
        low = np.maximum(low, middle - half_chord)
        high = np.minimum(high, middle + half_chord)
        feasible[broken] = (discriminant >= 0) & (low <= high)
        best[broken] = point + edge * np.minimum(np.maximum(inner(wanted[broken] - point, edge), low), high)
    return best, feasible


def _span_within(point: Array, edge: Array, points: Array, normals: Array) -> tuple[Array, Array]:
    """The least and the most t for which `point + t * edge` is in all of a walker's half-planes."""
    slopes = inner(edge[:, None], normals)
    gaps = inner(points - point[:, None], normals)
    crossings = gaps / np.where(np.abs(slopes) > EPSILON, slopes, EPSILON)
    leaves = slopes <= -EPSILON
    enters = ~leaves & (normals != 0)
    return crossings.max(axis=1, where=enters, initial=-np.inf), crossings.min(axis=1, where=leaves, initial=np.inf)
