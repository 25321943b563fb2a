"""Says what is in the way."""

import numpy as np

from ..arrays import Array, norm, to_xy, to_xyz
from ..errors import StridepathError
from ..work import Work
from .search import NavGraph
from .walkmap import WalkMap, label_components

OFFER = "Move the curve, or let Find the Way draw one round it"
LOW_BEAM = 0.5  # the share of a body's height, above which a thing is too low rather than in the way
MOST_COMPARED = 2500  # borders on each side
HALVINGS = 8
BEAM_PREFERENCE = 0.6  # metres: a way that is only too low is more to the point than a thinner wall
OFF_THE_WAY = 0.002  # of two walls that are as thin, the one between the ends is named
SLIT = 0.5  # the share of its radius: a gap that is narrower is no door


class BlockedPathError(StridepathError):
    """A curve that cannot be walked, though there may be another way between its ends."""

    def __init__(self, message: str, name: str = "") -> None:
        super().__init__(message)
        self.name = name  # of what is in the way


def format_point(point: Array) -> str:
    x, y, z = np.round(point, 2) + 0.0
    return f"({x:.10g}, {y:.10g}, {z:.10g})"


def describe_obstacle(walkmap: WalkMap, border: int) -> str:
    """A clause about the thing at a border."""
    build, borders, name = walkmap.build, walkmap.borders, walkmap.title_of(border)
    under, top = borders.under[border], borders.top[border]
    at = format_point(to_xyz(borders.place[border], walkmap.floors.height[borders.spot[border]]))
    if top == 0:
        return f"{name} ends, or grows too steep, at {at}"
    if under > LOW_BEAM * build.height:
        return f"{name} leaves {under:.2f} m of headroom at {at}, and this character needs {build.height:.2f} m"
    if top < LOW_BEAM * build.height:
        return f"{name} is in the way at {at}, {top:.2f} m high, and is no step for this character"
    return f"{name} is in the way at {at}"


def describe_gap(walkmap: WalkMap, border: int, spot: int) -> str:
    """A clause about the narrow place at a spot, on one side of which is this border."""
    borders, floors = walkmap.borders, walkmap.floors
    centre = floors.place[spot]
    near = np.flatnonzero(np.abs(borders.place - centre) < walkmap.sight)
    near = near[np.abs(floors.height[borders.spot[near]] - floors.height[spot]) <= walkmap.build.step]
    behind = ((borders.place[near] - centre) * (borders.place[border] - centre).conj()).real
    ours, theirs = near[behind > 0], near[behind < 0]
    if not (len(ours) and len(theirs)):
        return describe_obstacle(walkmap, border)
    ours, theirs = (side[np.argsort(np.abs(borders.place[side] - centre))[:20]] for side in (ours, theirs))
    widths = np.abs(borders.place[ours, None] - borders.place[theirs])
    n, m = np.unravel_index(widths.argmin(), widths.shape)
    pair = np.array([ours[n], theirs[m]])
    needed = walkmap.find_least_clearance(pair).sum()
    if widths.min() >= needed:
        return describe_obstacle(walkmap, border)
    one, other = map(walkmap.title_of, pair)
    what = f"the gap in {one}" if one == other else f"the gap between {one} and {other}"
    what = what if borders.top[pair].any() else f"the way over {one}"
    at = format_point(to_xyz(borders.place[pair].mean(), floors.height[spot]))
    return f"{what} at {at} is {widths.min():.2f} m wide, and this character needs {needed:.2f} m"


def describe_separation(network: NavGraph, start: int, goal: int) -> Work[str]:
    """A clause about what lies between two spots that have no way between them."""
    walkmap, room = network.walkmap, network.room

    def find_groups(least: float) -> Work[Array]:
        """The groups that a body would have, if it needed so much more room."""
        fits = room >= least
        return label_components(np.where(fits[:, None] & fits[walkmap.links], walkmap.links, -1))

    passes, fails = (SLIT - 1) * walkmap.build.radius - walkmap.build.cell / 2, 0.0
    group = yield from find_groups(passes)
    if group[start] != group[goal]:
        return _describe_nearest_barrier(walkmap, group, start, goal)
    parted = yield from find_groups(fails)
    for _ in range(HALVINGS):
        middle = (passes + fails) / 2
        group = yield from find_groups(middle)
        if group[start] == group[goal]:
            passes = middle
        else:
            fails, parted = middle, group
    tight = np.flatnonzero((room >= passes) & (room < fails))
    places = to_xyz(walkmap.floors.place, walkmap.floors.height)
    # The narrow place is beside both halves, where the rest of these lie along the walls of one.
    apart = np.zeros(len(tight))
    for end in (start, goal):
        apart += _count_steps_from(walkmap.links, parted == parted[end], tight)
    spot = tight[np.argmin(apart + OFF_THE_WAY * norm(places[tight] - places[goal]))]
    return describe_gap(walkmap, walkmap.nearest_border[spot], spot)


def _count_steps_from(links: Array, sources: Array, tight: Array) -> Array:
    """For each of the `tight` spots, the number of steps from the `sources` by way of tight spots alone."""
    steps = np.r_[np.where(sources, 0, np.inf), np.inf]
    while ((offers := steps[links[tight]].min(axis=1) + 1) < steps[tight]).any():
        steps[tight] = np.minimum(offers, steps[tight])
    return steps[tight]


def _describe_nearest_barrier(walkmap: WalkMap, group: Array, start: int, goal: int) -> str:
    """A clause about the thing at the place where the floors of two spots come nearest."""
    borders, floors, islands = walkmap.borders, walkmap.floors, walkmap.islands
    spots = borders.spot[:-1]
    points = to_xyz(borders.place[:-1], floors.height[spots])
    ends = to_xyz(floors.place[[start, goal]], floors.height[[start, goal]])
    if islands[start] == islands[goal]:  # by a slit, so each takes the borders that are nearest to its own spots
        sides = [np.setdiff1d(walkmap.nearest_border[:-1][group == group[end]], -1) for end in (start, goal)]
    else:
        sides = [np.flatnonzero(islands[spots] == islands[end]) for end in (start, goal)]
    ours, theirs = (side[:: 1 + len(side) // MOST_COMPARED] for side in sides)
    is_beam = borders.under[ours] > LOW_BEAM * walkmap.build.height
    apart = np.array([norm(points[theirs] - point).min() for point in points[ours]])
    detour = norm(points[ours, None] - ends).sum(axis=1)
    border = ours[np.argmin(apart - BEAM_PREFERENCE * is_beam * walkmap.build.reach + OFF_THE_WAY * detour)]
    other = theirs[norm(points[theirs] - points[border]).argmin()]
    rise = points[other, 2] - points[border, 2]
    if abs(rise) > walkmap.build.height:
        return (
            f"{walkmap.title_under(goal)} is {abs(rise):.2f} m {'above' if rise > 0 else 'below'} "
            f"{walkmap.title_under(spots[border])}, with no stair or ramp that this character can take"
        )
    if borders.top[border] == 0 and borders.top[other] > 0:  # it is seen better from below
        border = other
    elif borders.top[border] == 0 and borders.top[other] == 0:
        width = abs(to_xy(points[other] - points[border]))
        return f"{describe_obstacle(walkmap, border)}, {width:.1f} m short of {walkmap.title_of(other)}"
    return describe_obstacle(walkmap, border)
