"""Off-mesh links: the places where a jump joins two parts of a walk map, and ways through a set that take them."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..arrays import Array, direction_of, ease_around, norm, smooth, to_xy, to_xyz
from ..body.clearance import BodyBuild
from ..path.ground import make_level_ground
from ..path.jump_sites import SiteKind, survey_sites
from ..path.path import make_path
from ..path.scenery import Scenery
from ..work import Progress, Work
from .elastic_band import resample_evenly
from .search import NavGraph
from .wayfinding import find_way, grow_search_windows, load_nav_graph, name_stops, place_stops

# Metres, for a body of adult size. The sizes are those that a jump from a stand can take, with any library.
HIGHEST = 0.63  # barrier or ledge
DEEPEST = 1.6
WIDEST_GAP = 1.5
WIDEST_BARRIER = 0.45
GAP_RISE = 0.15  # that the far side of a gap may be higher
RUN_UP = 1.5  # that is straight, before an edge and after it
FACING_FROM = 0.6  # before an edge, from where the way across it is taken
CROSSINGS = np.array([0.15, 0.4, 0.7, 1.0, 1.3, 1.65])  # past the near edge, at which the far floor is looked for
JUMP_COST = 2.5  # of walking that a jump must save
SAME_LINK = 0.8
ROUNDING = 0.3  # of the corners at each end of a link

HEADROOM = 1.4  # times the body's height, over the higher floor
MOST_SURVEYS = 40


class JumpLinks(NamedTuple):
    """A row for each link. Points are (n, 3)."""

    start: Array  # of the run-up
    edge: Array
    end: Array
    regions: Array  # (n, 2), at the start and at the end


class JumpingWay(NamedTuple):
    line: Array  # (n, 3) points
    jumps: Array  # (k, 3): the near edge of each thing that is jumped


def find_way_with_jumps(scenery: Scenery, build: BodyBuild, stops: Array) -> Work[JumpingWay]:
    """A line through (k, 3) stops as `find_way` gives it, but with a jump where that is shorter, or the only way."""
    taken = None
    for tiles, _ in grow_search_windows(scenery, build, to_xy(stops)):
        network = yield from load_nav_graph(scenery, build, tiles)
        points, spots = place_stops(network, stops, name_stops(len(stops)))
        if (taken := (yield from _choose_links(scenery, network, spots))) is not None:
            break
    if not (taken and any(taken)):
        return JumpingWay((yield from find_way(scenery, build, stops)), np.zeros((0, 3)))
    walks, edges = [[points[0]]], []
    for links, goal in zip(taken, points[1:], strict=True):
        for start, edge, end in links:
            walks[-1].append(start)
            walks.append([end])
            edges.append(edge)
        walks[-1].append(goal)
    lines = []
    for n, walk in enumerate(walks):
        if len(walk) == 2 and norm(walk[1] - walk[0]) < SAME_LINK * build.scale:  # one link leads straight to the next
            lines.append(np.array([walk[0] if n == 0 else walk[1] if n == len(edges) else np.mean(walk, axis=0)]))
        else:
            lines.append((yield from find_way(scenery, build, np.array(walk), exactly=True)))
    return JumpingWay(_join_lines(lines, build), np.array(edges))


def _join_lines(lines: list[Array], build: BodyBuild) -> Array:
    """The lines, joined straight from each to the next, with the corners there rounded."""
    line = resample_evenly(np.concatenate(lines), build.cell / 2)
    corners = np.array([point for before, after in pairwise(lines) for point in (before[-1], after[0])])
    sigma = 2 * ROUNDING * build.scale / build.cell
    near = ease_around((norm(line[:, None] - corners) < ROUNDING * build.scale).any(axis=1), 2 * sigma)
    return line + near[:, None] * (smooth(line, sigma, keep_slope=True) - line)


def _choose_links(scenery: Scenery, network: NavGraph, spots: list[int]) -> Work[list[list[Array]] | None]:
    """The start, edge and end of each link on the cheapest way from each spot to the next. None if there is no way.

    The map does not show all that is in a jump's way, so each link is surveyed once it is chosen.
    """
    links, build, taken = _find_links(network), network.walkmap.build, []
    is_open = np.ones(len(links.edge), bool)
    for first, last in pairwise(network.region[spots].tolist()):
        for _ in range(MOST_SURVEYS):
            yield Progress("Finding jumps", 0)
            rows = np.flatnonzero(is_open)
            efforts = 1 + JUMP_COST * build.scale / norm(links.end - links.start)[rows]
            chosen = network.find_links_between(first, last, links.regions[rows], links.edge[rows], efforts)
            if chosen is None:
                return None
            failed = [
                row for row in rows[chosen] if not _can_be_jumped(scenery, build, *(each[row] for each in links[:3]))
            ]
            if not failed:
                taken.append([np.array([each[row] for each in links[:3]]) for row in rows[chosen]])
                break
            for row in failed:
                is_open &= (
                    np.maximum(*(norm(each - each[row]) for each in (links.start, links.end))) > SAME_LINK * build.scale
                )
        else:
            return None
    return taken


def _find_links(network: NavGraph) -> JumpLinks:
    """Links straight across each low border, with even floor before it and, as near as there is any, after it."""
    walkmap = network.walkmap
    floors, borders, scale = walkmap.floors, walkmap.borders, walkmap.build.scale
    nearest = walkmap.nearest_border[: len(floors)]
    is_facing = np.abs(np.abs(borders.place[nearest] - floors.place) - FACING_FROM * scale) < walkmap.build.cell / 2
    spots = np.flatnonzero(
        is_facing & (network.room >= 0) & (borders.top[nearest] <= HIGHEST * scale + walkmap.build.cell)
    )
    edges, heights = borders.place[nearest[spots]], floors.height[spots]
    ways = direction_of(edges - floors.place[spots]) * scale

    def find_even_floor(begin: float, end: float) -> tuple[Array, Array]:
        """The spot at one end of a line past each edge, and whether the floor is even all along that and has room."""
        found = np.array([floors.nearest(edges + ways * past, heights) for past in np.linspace(begin, end, 8)])
        is_even = (np.abs(np.diff(floors.heights_of(found), axis=0)) < walkmap.build.stair / 2).all(axis=0)
        return found[-1], is_even & (network.room[found[2:]] >= 0).all(axis=0)

    starts, has_run_up = find_even_floor(-CROSSINGS[0], -RUN_UP)
    ends = np.full(len(spots), -1, np.int64)
    for past in CROSSINGS[::-1]:
        found, is_even = find_even_floor(past, past + RUN_UP)
        rise = (floors.heights_of(found) - heights) / scale
        ends = np.where(is_even & (rise <= HIGHEST) & (rise >= -DEEPEST), found, ends)
    rows = np.flatnonzero(has_run_up & (ends >= 0))
    start, end = (to_xyz(floors.place[each[rows]], floors.height[each[rows]]) for each in (starts, ends))
    return JumpLinks(start, to_xyz(edges[rows], heights[rows]), end, network.region[np.c_[starts[rows], ends[rows]]])


def _can_be_jumped(scenery: Scenery, build: BodyBuild, start: Array, edge: Array, end: Array) -> bool:
    path, scale = make_path([start[:2], end[:2]]), build.scale
    ground = replace(make_level_ground(float(start[2])), scenery=scenery)
    (site,) = survey_sites(path, ground, [float(norm(edge[:2] - start[:2]))], scale)
    widest = WIDEST_GAP if site.kind is SiteKind.GAP else WIDEST_BARRIER
    highest = GAP_RISE if site.kind is SiteKind.GAP else HIGHEST
    is_small = site.width <= widest * scale and site.peak - site.near <= highest * scale + build.cell / 4
    is_alone = np.isinf(site.footing).all() and abs(site.far - end[2]) < build.stair
    has_headroom = site.ceiling.min() > max(site.near, site.far) + HEADROOM * build.height
    return bool(site.width and is_small and is_alone and has_headroom)
