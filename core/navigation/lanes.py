"""Finds a clear and smooth line among the lanes beside a curve."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, to_xy, to_xyz
from ..body.clearance import BodyBuild
from ..work import Progress, Work
from .elastic_band import HELD, solve_springs
from .stations import SLACK, TALL, CurveOnMap, Stations
from .walkmap import WalkMap

# Metres, for a body of adult size.
MOST_SHIFT = 1.4
WALL_SHIFT = 0.72  # for a thing that is tall, and cannot be passed on its other side too
EASE = 0.7  # about half of the length over which it does

SWERVES = np.arange(-4, 5)  # lanes that may be crossed from one station to the next
SWERVING = 0.3  # what a way costs for its slope squared, beside its offset squared
CROWDING = 60.0  # and for the square of the clearance that it lacks
LEFTWARD = 0.3  # and for each metre far to the left, so that crowds from both ends pass a fountain on their right
FIRMNESS = 1500.0  # with which the eased path is kept to its lanes
STAYING = 300.0  # and to a stop
WIDE_EASE = 1.5  # metres more for each by which a crowd goes beyond MOST_SHIFT
EASINGS = 20


@dataclass(frozen=True, eq=False)
class Lanes:
    """Lines beside the curve. Its grids are (stations, lanes)."""

    walkmap: WalkMap
    stations: Stations
    offsets: Array  # metres to the left
    heights: Array
    islands: Array
    is_open: Array
    lack: Array  # metres of clearance; below zero there is some to spare

    @staticmethod
    def lay_out(walkmap: WalkMap, stations: Stations, track: CurveOnMap, furthest: float) -> "Lanes":
        build = walkmap.build
        most = round(furthest / (build.cell / 2))
        offsets = np.arange(-most, most + 1) * build.cell / 2
        places = to_xy(stations.points)[:, None] + stations.lefts[:, None] * offsets
        spots = walkmap.spots_at(to_xyz(places, track.floor[:, None]).reshape(-1, 3), build.height / 2)
        borders, clearance = walkmap.find_nearest_borders(places.ravel(), spots)
        spots, borders, clearance = (each.reshape(places.shape) for each in (spots, borders, clearance))
        needs, allowed = walkmap.find_least_clearance(borders), track.allowed[:, None]
        is_open = (spots >= 0) & (clearance >= np.minimum(needs, allowed) - SLACK * build.scale)
        lack = np.minimum(needs + build.spare, allowed) - clearance
        heights = walkmap.floors.heights_of(spots)
        is_open[track.is_free], lack[track.is_free], heights[track.is_free] = offsets == 0, 0, np.nan
        return Lanes(walkmap, stations, offsets, heights, np.r_[walkmap.islands, -1][spots], is_open, lack)

    def find_cheapest(self, is_held: list[bool]) -> Work[Array]:
        """The lane at each station. With no way through, there are only as many as are reached."""
        build, lanes = self.walkmap.build, np.arange(len(self.offsets))
        costs = np.where(self.is_open, self.offsets**2 + CROWDING * np.maximum(self.lack, 0) ** 2, np.inf)
        costs += LEFTWARD * self.offsets * (self.offsets > MOST_SHIFT * build.reach + build.cell / 4)
        for row, held in zip((0, -1), is_held, strict=True):
            if held or self.stations.is_stop[row]:
                costs[row, np.abs(self.offsets) > (0 if held else build.comfort)] = np.inf
        sources = np.clip(lanes[:, None] + SWERVES, 0, len(lanes) - 1)
        swerving = SWERVING * (SWERVES / 2 * build.reach) ** 2
        total, came_from = costs[0], []
        for row in range(1, len(costs)):
            rises = np.abs(self.heights[row, :, None] - self.heights[row - 1, sources])
            is_parted = self.islands[row, :, None] != self.islands[row - 1, sources]
            is_jump = (rises > build.step) | (is_parted & np.isfinite(rises))
            offers = np.where(is_jump, np.inf, total[sources] + swerving)
            came_from.append(sources[lanes, offers.argmin(axis=1)])
            total = offers.min(axis=1) + costs[row]
            if total.min() == np.inf:
                return np.zeros(row, np.int64)
            if row % 1000 == 0:
                yield Progress("Steering", row / len(costs))
        chosen = [int(total.argmin())]
        for before in reversed(came_from):
            chosen.append(before[chosen[-1]])
        return np.array(chosen[::-1])

    def goes_through_wall(self, chosen: Array, row: int, border: int) -> bool:
        """Whether the shift at a station is more than a graze. A pillar, unlike a wall, has a way on both sides."""
        build, shift = self.walkmap.build, self.offsets[chosen[row]]
        is_tall = self.walkmap.borders.top[border] > TALL * build.scale
        near = round(build.comfort / build.cell)
        other_side = self.is_open[max(row - near, 0) : row + near + 1, self.offsets * shift < 0]
        is_far = abs(shift) - build.radius > (WALL_SHIFT - BodyBuild.adult().radius) * build.reach
        return bool(is_tall and is_far and not other_side.any(axis=1).all())

    def smooth_offsets(self, chosen: Array, is_held: list[bool]) -> Array:
        """The smoothest offsets that keep as clear as the chosen lanes do."""
        build, rows, lanes = self.walkmap.build, np.arange(len(chosen)), np.arange(len(self.offsets))
        is_shut = ~self.is_open | (self.lack > np.maximum(self.lack[rows, chosen], 0)[:, None] + 1e-9)
        least = self.offsets[np.where(is_shut & (lanes < chosen[:, None]), lanes, -1).max(axis=1) + 1]
        most = self.offsets[np.where(is_shut & (lanes > chosen[:, None]), lanes, len(lanes)).min(axis=1) - 1]
        holds = np.where(self.stations.is_stop & (least <= 0) & (most >= 0), STAYING * FIRMNESS, 1.0)
        holds[[0, -1]] = np.where(is_held, HELD * FIRMNESS, holds[[0, -1]])
        beyond = max(np.abs(self.offsets[chosen]).max() - MOST_SHIFT * build.reach, 0)
        ease = (EASE * build.reach + WIDE_EASE * beyond) / build.cell
        ties = np.full(len(rows) - 1, ease**2)
        offsets = np.zeros(len(rows))
        for limit in np.geomspace(1, FIRMNESS, EASINGS):  # ever more firmly, where it has left them
            within = np.clip(offsets, least, most)
            firmness = limit * (within != offsets)
            offsets = solve_springs(holds + firmness, ties, ease**4, firmness * within)
        return np.clip(offsets, least - build.cell / 4, most + build.cell / 4)
