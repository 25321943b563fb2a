"""Where each of a company walks along a path: abreast where there is room, and in single file where there is none.

They close up and move over before they give up walking abreast. They string out before they fall in behind
each other, and step out again before they catch up.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from ...arrays import (
    TINY,
    Array,
    direction_of,
    ease_around,
    envelope,
    look_up,
    norm,
    runs,
    sliding_windows,
    smooth,
    smoothstep,
    to_xy,
    to_xyz,
    wrap,
)
from ...body.clearance import Bulk
from ...errors import StridepathError
from ...path.path import Path

# For (n, 3) points and complex directions: the (n, 2) free metres to the left and the right, up to so many.
Widths = Callable[[Array, Array, float], Array]

# The usual gaps, in metres between hips.
ABREAST = 0.8
FACE_TO_FACE = 1.0
BEHIND = 1.2

# Metres, for a body of adult size.
SPACING = 0.1
ELBOW_ROOM = 0.04  # between two bodies, and between one and a wall
INNER_TURN = 0.35  # the radius that the rounding of a corner leaves to the one on its inside
FORESIGHT = 0.4  # before and after a place with less room, for which that holds; and the smoothing of the change
SHORTEST_MERGE = 1.5  # in which one steps in behind another
SHORTEST_WAY = 0.5  # that a single file must be able to go
OFF_THE_STAIRS = 0.4  # past the last riser, from where steps are full again
WORTH_FORMING = 2.0  # of walking abreast between two narrow places

STEEP = 0.35  # the grade of stairs
MERGE_RUN = 4.0  # metres onward for each metre sideways
STRINGING_RUN = 3.0  # metres that the first walks for each that the last drops back
ROUNDING_STEP = 0.35  # of the radius wanted: the smoothing that is repeated where a corner is still too sharp
ROUNDING_STEPS = 10
DEEPEST_CUT = 0.65  # of a corner, as a share of the radius that it is rounded to
TIGHTEST = 0.8  # the share of a bend's radius by which one may be inside it
BUMP = 0.7  # of the sum of two radii, nearer than which more than arms would touch


def least_abreast(left: Bulk, right: Bulk) -> float:
    return left.right + right.left + ELBOW_ROOM * (left.size + right.size) / 2


def least_apart(one: Bulk, other: Bulk) -> float:
    return one.radius + other.radius + ELBOW_ROOM * (one.size + other.size) / 2


def least_in_file(ahead: Bulk, behind: Bulk) -> float:
    """So that no one treads on a heel."""
    return max(ahead.back + behind.front + (ahead.step + behind.step) / 2, least_apart(ahead, behind))


def measure_file(bulks: Sequence[Bulk], gap: float) -> Array:
    """The metres by which each is behind the first, in single file."""
    return np.r_[0, np.cumsum([max(least_in_file(*pair), gap) for pair in pairwise(bulks)])]


class Room(NamedTuple):
    """What a cue needs of the formation, from one distance along the path to another."""

    first: float
    last: float
    in_file: bool = False
    apart: float = 0.0  # metres from hips to hips


@dataclass(frozen=True, eq=False)
class Formation:
    distance: Array  # metres along the path, evenly spaced
    lanes: Array  # (members, distances, 3): where each passes
    backs: Array  # metres by which each is behind the first, in single file
    strung: Array  # the share of that which holds, when the first is at each distance
    held_back: Array  # metres by which the others keep further back then
    queue: Path | None = None  # back from the start, for a file that begins before all are on the path

    @property
    def head_start(self) -> float:
        """Where the first is while the last is at the path's start."""
        return float(np.interp(0, self.along(self.distance)[-1], self.distance))

    def along(self, lead: Array) -> Array:
        """(members, n) metres along the path, when the first is at these."""
        along = lead - self.backs[:, None] * np.interp(lead, self.distance, self.strung)
        along[1:] -= np.interp(lead, self.distance, self.held_back)
        return along

    def points(self, lead: Array) -> Array:
        """Where the members are while the first is at these distances, as (members, n, 3) points."""
        along = self.along(lead)
        points = np.array([look_up(own, self.distance, lane) for lane, own in zip(self.lanes, along, strict=True)])
        return points + (self.queue.at(-along) - self.queue.points[0]) if self.queue else points

    def lead_along(self, lane: Array) -> "Formation":
        """The formation with another lane for the first. Where that has it further back, a file keeps its gaps."""
        old = to_xy(self.lanes[0])
        ahead = ((to_xy(lane) - old) * np.exp(-1j * np.angle(np.gradient(old)))).real
        return replace(self, lanes=np.r_[lane[None], self.lanes[1:]], held_back=np.maximum(-ahead, 0) * self.strung)


def form(
    path: Path,
    floor: Callable[[Array], Array],
    bulks: Sequence[Bulk],
    gap: float,
    widths: Widths | None,
    in_file: bool,
    reached: Sequence[tuple[float, Array]] = (),
    rooms: Sequence[Room] = (),
) -> Formation:
    """The first is on the left, and leads in single file. `floor` gives the height at distances along the path.

    `reached` has distances at which the first stops, each with a place that the others must not keep it from.
    """
    size = float(np.mean([bulk.size for bulk in bulks]))
    distance = np.linspace(0, path.length, 3 + int(path.length / (SPACING * size)))
    spacing, line, heights = distance[1], to_xy(path.at(distance)), floor(distance)
    least, backs = np.array([least_abreast(*pair) for pair in pairwise(bulks)]), measure_file(bulks, gap)
    reach = np.maximum(least, gap).sum() / 2
    middle, is_narrow = _round_corners(line, reach, size, spacing)
    onward, apart = direction_of(np.gradient(middle)), np.zeros(len(distance))
    for each in rooms:
        is_there = (distance > each.first - FORESIGHT * size) & (distance < each.last + FORESIGHT * size)
        spreading = max(SHORTEST_MERGE * size, MERGE_RUN * each.apart * len(least) / 2)
        apart = np.maximum(apart, each.apart * ease_around(is_there, spreading / spacing))
        is_narrow |= is_there & each.in_file
    closed = _offsets(np.maximum(least[:, None], apart))
    offsets = wanted = _offsets(np.maximum(least[:, None], np.maximum(apart, gap)))
    if widths and not in_file:
        margins = np.array([bulks[0].left, bulks[-1].right]) + ELBOW_ROOM * size
        room = widths(to_xyz(middle, heights), onward, 2 * wanted.max() + margins.sum()) - margins
        room = sliding_windows(room, round(FORESIGHT * size / spacing)).min(axis=-1)
        room = smooth(-envelope(-room, FORESIGHT * size / spacing), 1)
        offsets = _within(room, closed, wanted)
        is_narrow |= room.sum(axis=1) < 2 * closed[0]
    for metres, place in reached:
        row = round(metres / spacing)
        if ((to_xy(place) - middle[row]) / onward[row]).imag < offsets[0, row]:
            is_narrow |= np.abs(distance - metres) < FORESIGHT * size

    merge = max(SHORTEST_MERGE * size, MERGE_RUN * reach)
    is_narrow |= in_file
    for (_, opens), (closes, _) in pairwise(runs(is_narrow)):
        is_narrow[opens:closes] = closes - opens < (backs[-1] + 2 * merge + WORTH_FORMING * size) / spacing
    abreast = 1 - ease_around(is_narrow, merge / spacing)
    lanes = line + abreast * (middle + 1j * onward * offsets - line)
    holds_someone = is_narrow.copy()
    rows = round(OFF_THE_STAIRS * size / spacing)
    is_steep = np.ptp(sliding_windows(heights, rows), axis=1) > STEEP * 2 * rows * spacing
    is_steep = sliding_windows(is_steep, rows).any(axis=1)
    for first, last in runs(is_narrow | is_steep):  # nobody can catch up on stairs
        if len(narrow := first + np.flatnonzero(is_narrow[first:last])):
            holds_someone[narrow[0] : last + round(backs[-1] / spacing)] = True
    strung = ease_around(holds_someone, STRINGING_RUN * backs[-1] / spacing) * np.maximum(
        apart / np.diff(backs).min(), 1
    )
    if path.length - backs[-1] * strung[-1] < SHORTEST_WAY * size * strung[-1]:
        raise StridepathError(
            f"At {path.length:.1f} m, {path.name} is too short for {len(bulks)} in single file, "
            f"who take up {backs[-1]:.1f} m. Lengthen it"
        )
    return Formation(distance, to_xyz(lanes, heights), backs, strung, np.zeros(len(distance)))


def _offsets(gaps: Array) -> Array:
    """The (members, n) metres to the left of the middle at which those with these gaps walk."""
    return gaps.sum(axis=0) / 2 - np.pad(np.cumsum(gaps, axis=0), [(1, 0), (0, 0)])


def _round_corners(line: Array, reach: float, size: float, spacing: float) -> tuple[Array, Array]:
    """The line with its corners rounded for one who is `reach` inside them, and where that cannot be done."""
    radius = reach + INNER_TURN * size
    sigma, rounded = ROUNDING_STEP * radius / spacing, line
    for _ in range(ROUNDING_STEPS):
        is_sharp = _curvature(rounded) * radius > 1
        if not is_sharp.any():
            break
        rounded = rounded + envelope(is_sharp * 1.0, sigma) * (smooth(rounded, sigma, keep_slope=True) - rounded)
    is_too_tight = _curvature(rounded) * reach > TIGHTEST
    return rounded, is_too_tight | (np.abs(rounded - line) > DEEPEST_CUT * radius)


def _curvature(line: Array) -> Array:
    moves = np.diff(smooth(line, 1, keep_slope=True))
    lengths = (np.abs(moves[1:]) + np.abs(moves[:-1])) / 2
    return np.pad(np.abs(wrap(np.diff(np.angle(moves)))) / np.maximum(lengths, TINY), 1, "edge")


def _within(room: Array, closed: Array, wanted: Array) -> Array:
    """(members, n) offsets that keep the outermost within the (n, 2) room to the left and the right."""
    spare = (room.sum(axis=1) / 2 - closed[0]) / np.maximum(wanted[0] - closed[0], TINY)
    offsets = closed + (wanted - closed) * np.clip(spare, 0, 1)
    over_left, over_right = np.maximum(offsets[0] - room.T, 0)
    return offsets + over_right - over_left


def fall_in(
    points: Array, starts: Array, onward: Array, within: float, size: float, pivot: slice = slice(None)
) -> Array:
    """(members, n, 3) points that begin at the complex `starts` and merge into these, `within` so many metres `onward`.

    The company wheels about the middle of its `pivot` members, so that two who change places go round each other.
    """
    places = to_xy(points)
    middle, starts = places[pivot].mean(axis=0), np.where(np.isnan(starts), places[:, 0], starts)
    around = places - middle
    wheel = np.angle(((starts - starts[pivot].mean()) * around[:, 0].conj()).sum())
    away = starts - middle[0] - around[:, 0] * np.exp(1j * wheel)
    length = max(MERGE_RUN * np.abs(starts - places[:, 0]).max(), SHORTEST_MERGE * size)
    left = 1 - smoothstep(onward / min(length, within))
    return to_xyz(middle + around * np.exp(1j * wheel * left) + away[:, None] * left, points[..., 2])


def first_bump(points: Array, bulks: Sequence[Bulk]) -> tuple[int, int, int] | None:
    """Among (members, n, 3) places, the first row on which two bodies meet, and which two they are."""
    bumps = []
    for one, other in combinations(range(len(bulks)), 2):
        rows = np.flatnonzero(norm(points[one] - points[other]) < BUMP * (bulks[one].radius + bulks[other].radius))
        bumps += [(int(row), one, other) for row in rows[:1]]
    return min(bumps, default=None)
