"""Optimal reciprocal collision avoidance (van den Berg, Guy, Lin and Manocha 2011), for all walkers at once.

Places and velocities are complex. A half-plane is a point on its edge and the unit normal into it.
"""

import numpy as np

from ..arrays import Array, rank_within, spread

HORIZON = 2.5  # seconds over which collisions are avoided
NEIGHBOURS = 8
GUARDS = 5
BRAKING = 0.12  # seconds
SLACKS = (0, 0.08, 0.25, 0.7, 10)  # shares of top speed by which half-planes give way when they cannot all hold


def inner(a: Array, b: Array) -> Array:
    return (a * b.conj()).real


def close_pairs(places: Array, reach: float) -> tuple[Array, Array]:
    """All ordered pairs within `reach`, found on a grid so that the time is linear in the walkers."""
    cells = (places.real // reach).astype(int) * 2**24 + (places.imag // reach).astype(int)
    order = np.argsort(cells, kind="stable")
    columns = (cells[:, None] + np.array([-1, 0, 1]) * 2**24).ravel()
    first, last = np.searchsorted(cells[order], columns - 1), np.searchsorted(cells[order], columns + 2)
    column, members = spread(first, last - first)
    a, b = column // 3, order[members]
    near = (a != b) & (np.abs(places[a] - places[b]) < reach)
    return a[near], b[near]


def _first_few(a: Array, order_by: Array, count: int) -> Array:
    order = np.lexsort((order_by, a))
    return order[rank_within(a[order]) < count]


def _table(walkers: int, a: Array, count: int, *values: Array) -> Array:
    """Each of `values` as a row for each walker, padded with zeros. `a` is sorted."""
    rows = np.zeros((len(values), walkers, count), complex)
    rows[:, a, rank_within(a)] = values
    return rows


def guards(places: Array, pairs: tuple[Array, Array], radii: Array) -> Array:
    """Half-planes that let nobody close more than their half of a gap.

    Standing still obeys them all, so they never give way.
    """
    a, b = pairs
    order = _first_few(a, np.abs(places[b] - places[a]), GUARDS)
    a, b = a[order], b[order]
    toward = np.exp(1j * np.angle(places[b] - places[a]))
    gap = np.maximum(np.abs(places[b] - places[a]) - radii[a] - radii[b], 0)
    return _table(len(places), a, GUARDS, toward * gap / (2 * BRAKING), -toward)


def half_planes(places: Array, velocities: Array, pairs: tuple[Array, Array], radii: Array, step: float) -> Array:
    """(walkers, NEIGHBOURS) points and normals. A zero normal is no constraint."""
    a, b = pairs
    apart, closing = places[b] - places[a], velocities[a] - velocities[b]
    order = _first_few(a, np.abs(apart - 0.6 * closing), NEIGHBOURS)  # those about to be nearest matter most
    a, apart, closing, radius = a[order], apart[order], closing[order], (radii[a] + radii[b])[order]
    distance = np.abs(apart) + 1e-9
    horizon = np.where(distance > radius, HORIZON, 4 * step)
    # The velocities that collide are a cone with a round tip. Find the nearest way out of it.
    from_tip = closing - apart / horizon + 1e-9
    by_tip = (distance <= radius) | (inner(from_tip, -apart) > radius * np.abs(from_tip))
    side = np.where((from_tip * apart.conj()).imag > 0, 1, -1)
    leg = apart / distance * np.exp(1j * side * np.arcsin(np.minimum(radius / distance, 1)))
    normal = np.where(by_tip, from_tip / np.abs(from_tip), 1j * side * leg)
    change = np.where(by_tip, (radius / horizon - np.abs(from_tip)) * normal, inner(closing, leg) * leg - closing)
    return _table(len(places), a, NEIGHBOURS, velocities[a] + change / 2, normal)


def best_velocities(wanted: Array, top_speeds: Array, points: Array, normals: Array, firm: int) -> Array:
    """The nearest to `wanted` within all half-planes. The `firm` first ones never give way."""
    found, open_ = np.zeros(len(wanted), complex), np.arange(len(wanted))
    for slack in SLACKS:
        eased = points[open_] - normals[open_] * slack * top_speeds[open_, None] * (np.arange(points.shape[1]) >= firm)
        velocity, feasible = _linear_programme(wanted[open_], top_speeds[open_], eased, normals[open_])
        found[open_[feasible]], open_ = velocity[feasible], open_[~feasible]
        if not len(open_):
            break
    return found


def _linear_programme(wanted: Array, top: Array, points: Array, normals: Array) -> tuple[Array, Array]:
    """Adds one half-plane at a time: if the best so far breaks it, the new best is on its edge."""
    best, feasible = wanted * np.minimum(top / (np.abs(wanted) + 1e-12), 1), np.ones(len(wanted), bool)
    for n in range(points.shape[1]):
        who = np.flatnonzero(feasible & (inner(best - points[:, n], normals[:, n]) < -1e-9))
        point, edge = points[who, n], 1j * normals[who, n]
        room = inner(point, edge) ** 2 + top[who] ** 2 - np.abs(point) ** 2
        low, high = (-inner(point, edge) + sign * np.sqrt(np.maximum(room, 0)) for sign in (-1, 1))
        slopes, gaps = inner(edge[:, None], normals[who, :n]), inner(points[who, :n] - point[:, None], normals[who, :n])
        limits = gaps / np.where(np.abs(slopes) > 1e-9, slopes, 1e-9)
        low = np.maximum(
            low,
            np.where(slopes > -1e-9, np.where(normals[who, :n] != 0, limits, -np.inf), -np.inf).max(
                axis=1, initial=-np.inf
            ),
        )
        high = np.minimum(high, np.where(slopes <= -1e-9, limits, np.inf).min(axis=1, initial=np.inf))
        feasible[who] = (room >= 0) & (low <= high)
        best[who] = point + edge * np.minimum(np.maximum(inner(wanted[who] - point, edge), low), high)
    return best, feasible
