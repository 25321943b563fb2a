"""Reads what there is to jump at a place on a path: a barrier, a gap, a ledge, a drop, or level ground."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from ..arrays import Array, direction_of, runs, sliding_windows, to_xy, to_xyz
from .ground import Ground
from .path import Path
from .scenery import Scenery
from .triangle_bvh import TriangleBvh

# Metres, for a body of adult size.
SURVEYED = 7.0  # before and after the cue
SPACING = 0.02
LANES = np.array([0.0, -0.15, -0.06, 0.08, 0.15])  # to the left of the path, in which the legs pass
LEVELS = np.arange(-3.0, 4.0, 0.06) + 0.013  # over the floor, at which upright faces are looked for
LEVEL_RAY = 12  # samples
DEPTH = 30.0  # to which a floor is looked for, and as high
HEADROOM = 1.3  # what is further above a surface is a ceiling, and no part of it
FOOTING = 0.5  # of even ground: any less is part of the obstacle
LEAST_EDGE = 0.1  # high, or wide
NEAR_CUE = 1.2  # within which an edge is the one that is meant
WIDEST_BARRIER = 1.0  # a block that is deeper is jumped onto
WIDEST_PIT = 3.0  # a pit that is wider is jumped into, unless the cue is over its middle


class SiteKind(Enum):
    """What is at a site, as a message calls it."""

    LEVEL = "level ground"
    BARRIER = "barrier"
    GAP = "gap"
    LEDGE = "ledge"
    DROP = "drop"


@dataclass(frozen=True, eq=False)
class JumpSite:
    """The set's profile along a path. `run` is a distance over the floor plan, in metres from the path's start."""

    run: Array
    top: Array  # of whatever is there, or NaN where there is nothing
    ceiling: Array
    first: float  # the run of the near edge. On level ground both edges are at the cue
    last: float
    footing: tuple[float, float]  # the runs between which there is even ground before and after the edges
    scale: float
    title: str = ""  # of the thing at the near edge

    def floor_at(self, run: Array | float) -> Array:
        known = np.isfinite(self.top)
        return np.asarray(np.interp(run, self.run[known], self.top[known]))

    @property
    def near(self) -> float:
        return float(self.floor_at(self.first - SPACING * self.scale))

    @property
    def far(self) -> float:
        return float(self.floor_at(self.last + SPACING * self.scale))

    @property
    def peak(self) -> float:
        between = self.top[(self.run >= self.first) & (self.run <= self.last)]
        return float(np.nanmax([self.near, self.far, *between]))

    @property
    def width(self) -> float:
        return self.last - self.first

    @property
    def kind(self) -> SiteKind:
        least = LEAST_EDGE * self.scale
        if not self.width:
            return SiteKind.LEVEL
        if self.peak > max(self.near, self.far) + least:
            return SiteKind.BARRIER
        if self.width > FOOTING * self.scale or abs(self.far - self.near) < least:
            return SiteKind.GAP
        return SiteKind.LEDGE if self.far > self.near else SiteKind.DROP

    def scale_heights(self, share: float) -> "JumpSite":
        """The site with this share of each height over the near floor."""
        return replace(self, top=self.near + (self.top - self.near) * share)

    def scale_width(self, share: float) -> "JumpSite":
        """The site with this share of the way between its edges."""
        lost = self.width * (1 - share)
        was = self.run + lost * np.clip((self.run - self.first) / (self.width * share), 0, 1)
        rows = np.minimum(np.searchsorted(self.run, was - 1e-9), len(self.run) - 1)
        footing = (self.footing[0], self.footing[1] - lost)
        return replace(self, top=self.top[rows], ceiling=self.ceiling[rows], last=self.last - lost, footing=footing)


def to_run(path: Path, distance: Array | float) -> Array:
    """Metres over the floor plan, for metres along the path."""
    return np.asarray(np.interp(distance, path.distance, path.floor_distance))


def to_distance(path: Path, run: Array | float) -> Array:
    """Metres along the path, for metres over the floor plan."""
    return np.asarray(np.interp(run, path.floor_distance, path.distance))


def survey_sites(path: Path, ground: Ground, places: Sequence[float], scale: float) -> list[JumpSite]:
    """The site at each of these rising distances along the path, for a body of this scale."""
    cues, sites = to_run(path, np.array(places)), list[JumpSite]()
    scenery = ground.obstacles or (ground.scenery and ground.scenery.freeze({}))
    for n, cue in enumerate(cues.tolist()):
        start, end = max(cue - SURVEYED * scale, 0), min(cue + SURVEYED * scale, path.floor_distance[-1])
        floor = float(ground.along(to_distance(path, start)))
        if (
            sites and start < sites[-1].last < cue - FOOTING * scale
        ):  # the floor that was traced may be one under that site
            start, floor = sites[-1].last + SPACING * scale, sites[-1].far
        run = start + SPACING * scale * np.arange(2 + int((end - start) / (SPACING * scale)))
        distance = to_distance(path, run)
        top, ceiling, titles = ground.along(distance), np.full(len(run), np.inf), [""] * len(run)
        if scenery:
            seen = _read_profile(scenery.firm(scale), to_xy(path.at(distance)), floor, scale)
            top, ceiling, titles = seen if np.isfinite(seen[0]).any() else (top, ceiling, titles)
        elif not (missing := np.interp(distance, ground.distance, ground.missing) > 0.5).all():
            top = np.where(missing, np.nan, top)
        site = _find_edges(JumpSite(run, top, ceiling, cue, cue, (-np.inf, np.inf), scale), np.delete(cues, n))
        between = np.flatnonzero((run >= site.first) & (run <= site.last) & np.isfinite(top))
        sites.append(replace(site, title=titles[between[top[between].argmax()]] if len(between) else ""))
    return sites


def _read_profile(scenery: Scenery, places: Array, floor: float, scale: float) -> tuple[Array, Array, list[str]]:
    """At each complex place of a way that begins on this floor: the top of the set, its ceiling, and whose top it is.

    The top is followed from place to place, so that it goes up a wall and over a rail, and stays under a bridge.
    """
    points = to_xyz(places)
    near = scenery.crop(points.min(axis=0) - scale, points.max(axis=0) + scale)
    rows, heights, faces = _cast_rays(TriangleBvh.of(near.faces), places, floor, scale)
    order = np.lexsort((heights, rows))
    heights, owners = heights[order], near.owners[faces[order]]
    bounds = np.searchsorted(rows[order], np.arange(len(places) + 1))
    top, ceiling, titles = np.full(len(places), np.nan), np.full(len(places), np.inf), [""] * len(places)
    for row in np.flatnonzero(np.diff(bounds)):
        own = heights[bounds[row] : bounds[row + 1]]
        is_apart = own - np.maximum(np.r_[floor, own[:-1]], floor) > HEADROOM * scale
        count = int(np.r_[is_apart, True].argmax())
        ceiling[row] = np.r_[own, np.inf][count]
        if count:
            top[row], titles[row] = own[count - 1], near.things[owners[bounds[row] + count - 1]].title
            floor = top[row] if top[row] > floor - HEADROOM * scale else max(top[row], floor - SPACING * scale)
    return top, ceiling, titles


def _cast_rays(tree: TriangleBvh, places: Array, floor: float, scale: float) -> tuple[Array, Array, Array]:
    """The row, the height and the face of each crossing, by upright rays and by level ones, which find thin sheets."""
    lanes = places[:, None] + 1j * direction_of(np.gradient(places))[:, None] * LANES * scale
    low, high = floor - DEPTH * scale, floor + DEPTH * scale
    upright = tree.find_crossings(to_xyz(lanes.ravel(), low), to_xyz(lanes.ravel(), high))
    knots, levels = np.r_[0 : len(places) - 1 : LEVEL_RAY, len(places) - 1], floor + LEVELS * scale
    grid = to_xyz(lanes[knots, :, None], levels)
    level = tree.find_crossings(grid[:-1].reshape(-1, 3), grid[1:].reshape(-1, 3))
    piece = level.segment // (len(LANES) * len(levels))
    met = np.round(knots[piece] + level.share * np.diff(knots)[piece]).astype(np.int64)
    return (
        np.r_[upright.segment // len(LANES), met],
        np.r_[low + upright.share * (high - low), levels[level.segment % len(levels)]],
        np.r_[upright.face, level.face],
    )


def _find_edges(level: JumpSite, other_cues: Array) -> JumpSite:
    """The site with the edges that its cue means. It is given as level ground, with both edges at the cue."""
    run, scale, cue = level.run, level.scale, level.first
    breaks = _find_breaks(level)
    edges = run[np.array(breaks, np.int64).reshape(-1, 2)]
    apart = np.maximum(edges[:, 0] - cue, cue - edges[:, 1])

    def are_one(n: int) -> bool:
        """Whether this break and the next are the two sides of one block or one pit."""
        (start, left), (reached, end) = breaks[n], breaks[n + 1]
        rises, falls = level.top[left] - level.top[start], level.top[reached] - level.top[end]
        length, middle = (run[reached] - run[left]) / scale, (run[reached] + run[left]) / 2
        is_shared = (np.abs(other_cues[:, None] - edges[n : n + 2].mean(axis=1)) < NEAR_CUE * scale).any()
        is_pit = rises < 0 and falls < 0 and (length < WIDEST_PIT or abs(cue - middle) < length * scale / 4)
        return not is_shared and bool(is_pit or (rises > 0 and falls > 0 and length < WIDEST_BARRIER))

    before, after = int((edges[:, 1] < cue).sum()) - 1, int((edges[:, 0] <= cue).sum())
    if before >= 0 and after == before + 1 < len(breaks) and are_one(before):
        first, last = before, after
    elif len(breaks) and apart.min() < NEAR_CUE * scale:
        first = last = int(apart.argmin())
        if first + 1 < len(breaks) and are_one(first):
            last += 1
        elif first > 0 and are_one(first - 1):
            first -= 1
    else:
        first, last = before + 1, before
    footing = np.r_[-np.inf, edges[:first, 1]][-1], np.r_[edges[last + 1 :, 0], np.inf][0]
    if last < first:
        return replace(level, footing=footing)
    return replace(level, first=float(edges[first, 0]), last=float(edges[last, 1]), footing=footing)


def _find_breaks(site: JumpSite) -> list[tuple[int, int]]:
    """The last row before each stretch that cannot be stood on, and the first after it."""
    is_steep = ~(np.abs(np.diff(site.top)) <= SPACING * site.scale)
    is_near = sliding_windows(is_steep, round(FOOTING / SPACING / 2)).any(axis=1)
    breaks = []
    for start, end in runs(is_near):
        steep = start + np.flatnonzero(is_steep[start:end])
        top = site.top[steep[0] : steep[-1] + 2]
        known = top[np.isfinite(top)]
        if (len(top) - len(known)) * SPACING > LEAST_EDGE or (len(known) and np.ptp(known) > LEAST_EDGE * site.scale):
            breaks.append((int(steep[0]), int(steep[-1]) + 1))
    return breaks
