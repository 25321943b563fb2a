"""The cheapest way over a map: first from region to region, and then spot by spot through those."""

import heapq
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array, running_length, to_xy
from ..work import Progress, Work
from .rasterizing import STAGE
from .walkmap import WalkMap, label_components

REGION = 8  # cells along the side of a block, whose joined spots are a region
CLEARANCE_COST = 1.5  # the share by which a step right beside an obstacle costs more
CLIMBING = 2.0  # metres on the level that a metre up or down costs
HEURISTIC_WEIGHT = 1.6  # by which the way left is overrated within the regions, since it is straightened afterwards
OFF_CENTRE = 0.75  # cells: a body may pass through a spot's cell, and not fit at its centre
LEEWAY = 0.97  # the share of its radius that a body needs
ROWS_PER_SLICE = 200_000


class _SearchGraph(NamedTuple):
    """A directed graph, kept as lists since they are read one member at a time."""

    place: list[complex]
    height: list[float]
    first: list[int]  # edge of each node, and then their number
    target: list[int]
    effort: list[float]  # of a metre along each edge

    @staticmethod
    def from_edges(place: Array, height: Array, source: Array, target: Array, effort: Array) -> "_SearchGraph":
        """The graph of edges that are sorted by `source`."""
        first = np.searchsorted(source, np.arange(len(place) + 1))
        return _SearchGraph(*(values.tolist() for values in (place, height, first, target, effort)))

    def find_cheapest(self, start: int, goal: int, estimates: Array) -> list[int]:
        """The way's nodes by A*, or none. Two edges cost what the line between their ends does, so none zigzags."""
        place, height, first, target, effort = self
        cost, parent, done, left = {start: 0.0}, {start: start}, set(), estimates.tolist()
        queue = [(0.0, start, 1.0)]
        while queue and goal not in done:
            _, node, last_effort = heapq.heappop(queue)
            if node in done:
                continue
            done.add(node)
            before = parent[node]
            climbed = cost[before] + CLIMBING * abs(height[node] - height[before])
            for edge in range(first[node], first[node + 1]):
                if (other := target[edge]) in done:
                    continue
                offer = climbed + CLIMBING * abs(height[other] - height[node])
                offer += abs(place[other] - place[before]) * (effort[edge] + last_effort) / 2
                if offer < cost.get(other, math.inf):
                    cost[other], parent[other] = offer, node
                    heapq.heappush(queue, (offer + left[other], other, effort[edge]))
        way = [goal] if goal in done else []
        while way and way[-1] != start:
            way.append(parent[way[-1]])
        return way[::-1]


@dataclass(frozen=True, eq=False)
class NavGraph:
    """A walk map prepared for search in two levels. Its arrays have a row for each spot of the map."""

    walkmap: WalkMap
    room: Array  # metres of clearance beyond what the body needs
    effort: Array  # of a metre there; infinite where the body does not fit
    region: Array
    middles: Array  # complex, of each region
    regions: _SearchGraph

    def find_links_between(self, first: int, last: int, ends: Array, places: Array, efforts: Array) -> Array | None:
        """The off-mesh links, in order, on the cheapest way between two regions. None if there is no way.

        Each leads between the two regions in its row of `ends`, by way of a point, at an effort for each metre.
        """
        own, count = self.regions, len(self.middles)
        nodes = count + np.arange(len(ends), dtype=np.int64)
        source = np.r_[np.repeat(np.arange(count), np.diff(own.first)), ends[:, 0], nodes]
        target, effort = np.r_[np.array(own.target, np.int64), nodes, ends[:, 1]], np.r_[own.effort, efforts, efforts]
        place, order = np.r_[self.middles, to_xy(places)], np.argsort(source, kind="stable")
        graph = _SearchGraph.from_edges(
            place, np.r_[own.height, places[:, 2]], source[order], target[order], effort[order]
        )
        chain = np.array(graph.find_cheapest(first, last, np.abs(place - place[last])), np.int64)
        return chain[chain >= count] - count if len(chain) else None

    def find_spots_between(self, start: int, goal: int) -> Array:
        """The spots along the cheapest way. Empty if there is no way."""
        first, last = self.region[[start, goal]].tolist()
        chain = self.regions.find_cheapest(first, last, np.abs(self.middles - self.middles[last]))
        if not chain:
            return np.zeros(0, np.int64)
        ranks = np.full(len(self.middles), -1, np.int64)
        ranks[chain] = np.arange(len(chain))
        spots = np.flatnonzero((ranks >= 0)[self.region])
        place_in_chain = ranks[self.region[spots]]
        floors, links = self.walkmap.floors, self.walkmap.links[spots]
        targets = np.minimum(np.searchsorted(spots, links), len(spots) - 1)
        source, side = np.nonzero(spots[targets] == links)
        target = targets[source, side]
        places = floors.place[spots]
        graph = _SearchGraph.from_edges(places, floors.height[spots], source, target, self.effort[spots[target]])

        # Each spot makes for the middle of the next region, and the last for the goal.
        marks = np.r_[self.middles[chain[1:]], floors.place[goal]]
        beyond = running_length(marks[::-1])[::-1]
        estimates = np.abs(marks[place_in_chain] - places) + beyond[place_in_chain]
        start, goal = np.searchsorted(spots, [start, goal]).tolist()
        return spots[graph.find_cheapest(start, goal, HEURISTIC_WEIGHT * estimates)]


def measure_room_and_effort(walkmap: WalkMap) -> Work[tuple[Array, Array]]:
    """Per spot: metres of clearance to spare, and the cost of a metre there, infinite where the body cannot fit."""
    floors, build = walkmap.floors, walkmap.build
    room, effort = np.empty(len(floors), np.float32), np.empty(len(floors), np.float32)
    for spots in np.array_split(np.arange(len(floors)), 1 + len(floors) // ROWS_PER_SLICE):
        places, borders = floors.place[spots], walkmap.nearest_border[spots]
        clearance = np.minimum(np.abs(walkmap.borders.place[borders] - places), walkmap.sight)
        own = clearance - LEEWAY * walkmap.find_least_clearance(borders)
        near = np.flatnonzero((own < 0) & (own > -OFF_CENTRE * build.cell))
        moved = places[near] - own[near] * walkmap.away_from(places[near], borders[near])
        others, apart = walkmap.find_nearest_borders(moved, spots[near])
        own[near[apart >= LEEWAY**2 * walkmap.find_least_clearance(others)]] = 0
        nearness = np.maximum(build.comfort - clearance, 0) / (build.comfort - build.radius)
        room[spots], effort[spots] = own, np.where(own >= 0, 1 + CLEARANCE_COST * nearness**2, np.inf)
        yield Progress(STAGE, 0.9)
    return room, effort


def build_nav_graph(walkmap: WalkMap) -> Work[NavGraph]:
    floors = walkmap.floors
    room, effort = yield from measure_room_and_effort(walkmap)
    fits = room >= 0
    blocks = floors.tiles.in_cells(floors.place) / REGION
    block = np.floor(blocks.real) + 1j * np.floor(blocks.imag)
    within, crossings = np.full_like(walkmap.links, -1), []
    for side, there in enumerate(walkmap.links.T):
        is_open, is_same = (there >= 0) & fits & fits[there], block[there] == block
        within[:, side] = np.where(is_open & is_same, there, -1)
        crossings.append(np.c_[np.flatnonzero(is_open & ~is_same), there[is_open & ~is_same]])
        yield Progress(STAGE, 0.9)
    group = yield from label_components(within)
    is_first = fits & (group == np.arange(len(group)))
    count = int(is_first.sum())
    region = np.where(fits, np.cumsum(is_first)[group] - 1, count)  # one more holds all that is left
    sizes = np.bincount(region, minlength=count + 1)
    x, y, z = (
        np.bincount(region, values, count + 1) / np.maximum(sizes, 1)
        for values in (floors.place.real, floors.place.imag, floors.height)
    )
    yield Progress(STAGE, 0.95)

    here, there = np.concatenate(crossings).T
    order = np.argsort(effort[here], kind="stable")
    pairs, easiest = np.unique((region[here] * count + region[there])[order], return_index=True)
    yield Progress(STAGE, 0.95)
    graph = _SearchGraph.from_edges(x + 1j * y, z, *np.divmod(pairs, max(count, 1)), effort[here[order[easiest]]])
    return NavGraph(walkmap, room, effort, region, x + 1j * y, graph)
