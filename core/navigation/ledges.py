"""Which high steps a body takes: none onto furniture, and along a curve only the ledges that it is meant to climb."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..arrays import Array, to_xy, to_xyz
from ..body.clearance import STEEP_STAIR, BodyBuild
from ..work import Work
from .stations import Stations, trace_spots
from .walkmap import WalkableSpots, WalkMap, label_components

# Metres, for a body of adult size.
SMALLEST_FLOOR = 2.3  # along the side of a square
NARROWEST_FLOOR = 0.8
HIGHEST_FURNITURE = 1.2  # what climbs higher, step by step, is a stair or a slope
ALONG_LEDGE = 1.5  # from where a curve crosses it, within which it may be climbed
STAY = 3.5  # along the curve, well in from the edges: a top that it is on for so long is a stage
SHORTEST_STAY = 2.5  # with no way round. It is longer than a bed
FOOTING = 0.4  # from an edge, within which the curve only grazes a top
BESIDE = 1.4  # the furthest that an edge is looked for
WIDEST_TABLE = 2.0
RIM = 0.03  # by which a basin's rim stands over what is in it, at least
RIM_WIDTH = 0.8

CENTRED = 0.6  # the least distance to one edge, as a share of that to the other


def unlink_furniture(floors: WalkableSpots, links: Array, build: BodyBuild) -> Work[Array]:
    """The links, less the high steps onto and over small things that stand on one floor, and lead to no other."""
    rise = np.abs(floors.height[links] - floors.height[:, None])
    is_high = (links >= 0) & (rise > STEEP_STAIR * build.stair)
    if not is_high.any():
        return links
    easy = np.where(is_high, -1, links)
    patch = yield from label_components(easy)
    area = np.bincount(patch, minlength=len(patch)) * build.cell**2
    outline = np.bincount(patch, (easy < 0).sum(axis=1), len(patch)) * build.cell
    is_narrow = 2 * area < NARROWEST_FLOOR * build.reach * outline
    is_small = ((area < (SMALLEST_FLOOR * build.reach) ** 2) | is_narrow)[patch]

    # A small patch that is only ever stepped up from is a floor too, as that of a passage is.
    here, side = np.nonzero(is_high)
    there = links[here, side]
    is_small &= np.isin(patch, patch[here[floors.height[here] > floors.height[there]]])
    thing = yield from label_components(np.where(is_small[:, None] & is_small[links], links, -1))
    onto = is_small[here] & ~is_small[there]
    lowest, highest, top = (np.full(len(patch), value) for value in (np.inf, -np.inf, -np.inf))
    np.minimum.at(lowest, thing[here[onto]], floors.height[there[onto]])
    np.maximum.at(highest, thing[here[onto]], floors.height[there[onto]])
    np.maximum.at(top, thing[here], floors.height[here])
    joins_floors = highest - lowest > build.stair
    is_furniture = is_small & (~joins_floors & (top - lowest < HIGHEST_FURNITURE * build.reach))[thing]
    return np.where(is_high & (is_furniture[:, None] | is_furniture[links]), -1, links)


def unlink_other_ledges(floors: WalkableSpots, links: Array, build: BodyBuild, ledges: Array) -> Array:
    """The links, less the high steps that are not at one of these (n, 3) points on the upper side of a ledge."""
    rise = np.abs(floors.height[links] - floors.height[:, None])
    here, side = np.nonzero((links >= 0) & (rise > STEEP_STAIR * build.stair))
    there = links[here, side]
    places, tops = (floors.place[here] + floors.place[there]) / 2, np.maximum(floors.height[here], floors.height[there])
    is_kept = np.zeros(len(here), bool)
    for ledge in ledges:
        is_kept |= (np.abs(places - to_xy(ledge)) < ALONG_LEDGE * build.reach) & (np.abs(tops - ledge[2]) < build.stair)
    links = links.copy()
    links[here[~is_kept], side[~is_kept]] = -1
    return links


class Ledges(NamedTuple):
    """Places on the upper side of the ledges that a curve crosses, as (n, 3) points."""

    meant: Array  # that it stays on, stops on, or does not come back from
    bearable: Array  # those, and the ones that are taken where there is no way round
    is_passing: Array  # for each station, whether it is over something that it is not meant to be on


def find_ledges(walkmap: WalkMap, plain: WalkMap, stations: Stations, floor: float) -> Ledges:
    """The ledges under a curve. `walkmap` is for a body that takes all it can, and `plain` for one that takes none."""
    build = walkmap.build
    heights = trace_spots(walkmap, stations.points, stations.is_spared, floor)[1]
    rises = np.diff(heights)
    edges = np.flatnonzero(np.abs(rises) > STEEP_STAIR * build.stair)
    is_meant, is_bearable = np.ones((2, len(rises)), bool)
    is_passing = np.zeros(len(heights), bool)
    for onto, off in _pair_edges(heights, edges):
        over = slice(onto + 1, off + 1)
        nearer, further = np.sort(_measure_margins(walkmap, stations[over], heights[over], np.sign(rises[onto]))).T
        has_footing = nearer >= FOOTING * build.reach
        stay = (has_footing & (nearer >= CENTRED * further)).sum() * build.cell
        is_basin = rises[onto] > 0 and _has_rim(heights[over], build)
        if (stay > STAY * build.reach and not is_basin) or (stations.is_stop[over] & has_footing).any():
            continue
        is_meant[[onto, off]], is_passing[over] = False, True
        is_broad = has_footing.sum() * build.cell > SHORTEST_STAY * build.reach and not is_basin
        is_bearable[[onto, off]] = is_broad or rises[onto] <= build.high_step
    for first, last in pairwise([0, *(edges + 1), len(heights)]):
        sides = [edge for edge in (first - 1, last - 1) if 0 <= edge < len(rises)]
        if sides and all(_is_table(walkmap, plain, stations, heights, slice(first, last), edge) for edge in sides):
            is_meant[sides], is_bearable[sides], is_passing[first:last] = False, False, True
    tops = to_xyz(to_xy(stations.points[edges]), np.maximum(heights[edges], heights[edges + 1]))
    return Ledges(tops[is_meant[edges]], tops[is_bearable[edges]], is_passing)


def _has_rim(heights: Array, build: BodyBuild) -> bool:
    """Whether the heights across a top rise at both ends, as those across a basin or a planter do."""
    width = round(RIM_WIDTH * build.reach / build.cell)
    return bool(min(heights[:width].max(), heights[-width:].max()) > np.median(heights) + RIM * build.scale)


def _is_table(walkmap: WalkMap, plain: WalkMap, stations: Stations, heights: Array, top: slice, edge: int) -> bool:
    """Whether a top is narrow, has room under it at this edge, and has the curve drawn under it and not on it."""
    build, borders = walkmap.build, plain.borders
    upper, lower = (edge + 1, edge) if edge < top.start else (edge, edge + 1)
    rise, drawn = heights[upper] - heights[lower], stations.points[:, 2]
    if rise <= build.high_step or drawn[top].max() - drawn.min() > rise / 2:
        return False
    is_beside = np.abs(borders.place - to_xy(stations.points[lower])) < RIM_WIDTH * build.reach
    is_beside &= (borders.top > 0) & (np.abs(plain.floors.heights_of(borders.spot) - heights[lower]) < build.stair)
    if not is_beside.any() or np.median(borders.under[is_beside]) < build.stair:
        return False
    widths = _measure_margins(walkmap, stations[top], heights[top], 1).sum(axis=1)
    return bool(np.median(widths) < WIDEST_TABLE * build.reach)


def _pair_edges(heights: Array, edges: Array) -> list[tuple[int, int]]:
    """The edges at which the curve goes onto a top and comes off it again, and then those of each hollow."""
    visits = []
    for level in (heights, -heights):
        free = edges.tolist()
        for onto in edges[level[edges + 1] > level[edges]][::-1].tolist():  # the innermost first
            halfway = (level[onto] + level[onto + 1]) / 2
            off = next((edge for edge in free if edge > onto and level[edge] > halfway > level[edge + 1]), None)
            if off is not None:
                visits.append((onto, off))
        edges = np.setdiff1d(edges, np.array(visits, np.int64))
    return visits


def _measure_margins(walkmap: WalkMap, stations: Stations, heights: Array, sign: float) -> Array:
    """(n, 2): metres to the edge on each side, at which a top drops, or with a negative `sign` a hollow rises."""
    build, floors = walkmap.build, walkmap.floors
    offsets = np.arange(1, round(BESIDE * build.reach / build.cell) + 1) * build.cell
    places = to_xy(stations.points)[:, None, None] + stations.lefts[:, None, None] * np.array([offsets, -offsets])
    own = np.broadcast_to(heights[:, None, None], places.shape).ravel()
    drops = sign * (own - floors.heights_of(floors.nearest(places.ravel(), own)))
    is_off = (drops > STEEP_STAIR * build.stair).reshape(places.shape)
    return np.where(is_off, offsets - build.cell, offsets[-1]).min(axis=2)
