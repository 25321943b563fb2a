"""Where a crowd may walk: a corridor along a curve, or open floor between two areas."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Array, direction_of, sliding_windows, smooth, to_xy, to_xyz, within_spans
from ...body.clearance import BodyBuild
from ...navigation.mapping import map_near
from ...navigation.stations import trace_spots
from ...navigation.steering import SteeringLimits, steer_path
from ...path.guide import Guide, make_guide
from ...path.path import Path
from ...path.projection import slide_along
from ...path.scenery import Scenery
from ...work import Work
from .flow import KEEP_OFF, LAST_STRETCH, FlowSample, Way

# Metres, for a body of adult size.
MARGIN = 0.2  # between the hips and a corridor's edge
REACH = 0.5  # the most that a walker's place along a corridor changes at a look
LEAST_HALF_WIDTH = 0.01
PASSING = 1.0  # beside a curve that is steered, even if that is outside the corridor
WIDEST_CHECKED = 30.0  # to each side of a curve, in which obstacles narrow its corridor
WIDEST_DETOUR = 8.0  # likewise, within which it is led round what stands on its curve
FUNNEL = 0.35  # metres that a side comes in for each metre towards a narrow place
FUNNELLING = 1.5  # times the turn that would just bring a walker within the sides ahead
FUNNEL_ROUNDING = 4  # of the guide's samples

# Shares of a corridor's half width, to the left, between which walkers are placed.
WHOLE_WIDTH = (-0.95, 0.95)
RIGHT_SIDE = (-0.95, -0.2)
ONCOMING = -0.7  # the cosine between two directions, below which they run against each other
ONCOMING_CHECKS = np.array([0.25, 0.5, 0.75])  # shares of a corridor's length
MAX_SAMPLES = 200  # along each of the others


@dataclass(frozen=True, eq=False)
class Corridor:
    guide: Guide
    half_width: float  # for the hips
    scale: float
    floor: Array  # its height at each of the guide's samples
    two_way: bool = False  # others come the other way, so those already under way are on its right
    sides: Array | None = None  # for each of the guide's samples, the half width to the left and right, where it varies

    def spots(self, rng: np.random.Generator, count: int, anywhere: bool) -> tuple[Array, Array]:
        furthest = max(self.guide.length - LAST_STRETCH * self.scale, 0) if anywhere else 0
        along = rng.random(count) * furthest
        rightmost, leftmost = RIGHT_SIDE if anywhere and self.two_way else WHOLE_WIDTH
        across = rng.uniform(rightmost, leftmost, count)
        points, tangents = self.guide.sample_tangents(along)
        left, right = self._sides(along).T
        return points + 1j * tangents * across * np.where(across > 0, left, right), self.guide.length - along

    def _sides(self, along: Array) -> Array:
        return np.full((len(along), 2), self.half_width) if self.sides is None else self.guide.sample(self.sides, along)

    def sample_flow(self, places: Array, left: Array) -> FlowSample:
        along = self.guide.length - left
        for _ in range(2):
            along = slide_along(self.guide, places, along, -REACH * self.scale, REACH * self.scale)
        points, tangents = self.guide.sample_tangents(along)
        offset = ((places - points) * tangents.conj()).imag
        ahead = self.guide.sample_tangents(along + self.scale)[0]
        sides, sides_ahead = self._sides(along), self._sides(along + self.scale)
        inward = 1j * tangents[:, None] * [-1, 1]
        if self.sides is not None:  # one who is heading for a jamb makes for the opening
            overhang = np.maximum(offset[:, None] * [1, -1] - sides_ahead, 0) * (sides_ahead < self.half_width)
            ahead = ahead + FUNNELLING * (overhang * inward).sum(axis=1)
            narrowing = np.maximum(sides - self._sides(along + REACH * self.scale), 0) / (REACH * self.scale)
            inward = direction_of(inward - narrowing * tangents[:, None])
        return FlowSample(
            direction=direction_of(ahead - points),
            room=sides - offset[:, None] * [1, -1],
            away=inward,
            left=self.guide.length - along,
            height=self.guide.sample(self.floor, along),
        )


def corridor(path: Path, width: float, scale: float) -> Corridor:
    guide = make_guide(path, scale)
    return Corridor(
        guide, max(width / 2 - MARGIN * scale, LEAST_HALF_WIDTH * scale), scale, path.at(guide.distance)[:, 2]
    )


def corridor_through(
    scenery: Scenery, build: BodyBuild, path: Path, width: float, jumped: Sequence[tuple[float, float]] = ()
) -> Work[Corridor]:
    """A corridor that is steered round what its curve grazes, and narrows where the set leaves it less room.

    What is in the `jumped` spans of the curve is in nobody's way.
    """
    half_width = min(width / 2 - MARGIN * build.scale, WIDEST_DETOUR * build.scale)
    clear, _ = yield from steer_path(scenery, build, path, SteeringLimits(spared=jumped, half_width=half_width))
    way = corridor(clear, width, build.scale)
    guide, margin = way.guide, build.radius + KEEP_OFF * build.scale
    most = min(way.half_width, WIDEST_CHECKED * build.scale) + margin
    rows = np.arange(0, len(guide.points), max(1, int(build.cell / guide.spacing)))
    is_jumped = within_spans(guide.distance[rows], jumped)
    for body in (build, build.allow_high_steps()):  # the second for a way over a ledge or a bank
        points = to_xyz(guide.points, way.floor)[rows]
        walkmap = yield from map_near(scenery, body.lead_along_curve(), points, most)
        _, points[:, 2], _ = trace_spots(walkmap, points, is_jumped, points[0, 2])
        if ((walkmap.spots_at(points) >= 0) | is_jumped).all():
            break
    free = np.array(
        [walkmap.measure_leeway(points, side * guide.tangents[rows], most - margin, margin) for side in (1j, -1j)]
    ).T
    if walkmap.build.strains:  # the map keeps no margin before and after a ledge that stands beside the curve
        free = np.array([sliding_windows(side, round(margin / build.cell)).min(axis=1) for side in free.T]).T
    free[is_jumped] = most - margin
    every = np.arange(len(guide.points))
    floor = np.interp(every, rows, points[:, 2])
    if clear is path and (free >= most - margin).all():
        return replace(way, floor=floor)
    sides = np.where(free >= most - margin, way.half_width, free)
    # A detour takes nobody out of the way that was drawn, unless that leaves no room to pass.
    shift = (to_xy(clear.at(guide.distance) - path.at(guide.distance)) * guide.tangents.conj()).imag[rows]
    sides = np.minimum(sides, np.maximum(way.half_width - shift[:, None] * [1, -1], PASSING * build.scale))
    slope = FUNNEL * guide.spacing * rows[:, None]
    after = np.minimum.accumulate(sides - slope) + slope
    before = np.minimum.accumulate((sides + slope)[::-1])[::-1] - slope
    sides = np.array([np.interp(every, rows, side) for side in np.minimum(before, after).T]).T
    sides = np.clip(np.minimum(smooth(sides, FUNNEL_ROUNDING), sides), LEAST_HALF_WIDTH * build.scale, None)
    return replace(way, floor=floor, sides=sides)


def with_oncoming(ways: Sequence[Way]) -> list[Way]:
    """The ways, each corridor knowing whether another runs against it."""
    samples = [_samples(way) for way in ways if isinstance(way, Corridor)]
    if not samples:
        return list(ways)
    points, tangents = map(np.concatenate, zip(*samples, strict=True))

    def has_oncoming(way: Corridor) -> bool:
        point, tangent = way.guide.sample_tangents(ONCOMING_CHECKS[:, None] * way.guide.length)
        near = np.abs(points - point) < way.half_width + way.scale
        against = (tangents * tangent.conj()).real < ONCOMING
        return bool((near & against).any())

    return [replace(way, two_way=has_oncoming(way)) if isinstance(way, Corridor) else way for way in ways]


def _samples(way: Corridor) -> tuple[Array, Array]:
    """Points and tangents, about a metre apart."""
    count = 2 + min(int(way.guide.length / way.scale), MAX_SAMPLES)
    return way.guide.sample_tangents(np.linspace(0, way.guide.length, count))
