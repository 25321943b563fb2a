"""Plays routes at new paces, and with stops, so that nobody runs into anybody.

Routes that were clear of each other stay so, at any pace, if everyone passes each patch of floor in the order that was
planned. So a walker only waits for whoever was there before it. Nobody waits for ever, since the one who is furthest
behind its plan has nobody to wait for. This is the temporal plan graph of multi-agent path finding, on a grid.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array, runs, to_xy
from ..work import Progress, Work
from .crowd.people import STOREY, Heroes

STEP = 0.1  # seconds, between the samples of a journey
PATCH = 0.5  # the side of a patch of floor, as a share of the least radius


class Journey(NamedTuple):
    """One walker's planned way, and the pace that it would like. Each array has a row for each STEP of the plan."""

    start: int  # the STEP of the plan on which it appears
    points: Array
    radius: float  # metres that it keeps to itself
    arrivals: Array  # seconds after it appears at which it would get to each point, if nobody held it up
    departures: Array  # and leave it
    after: int | None = None  # the journey that must be over before this one begins


class _Precedence(NamedTuple):
    """A walker may get to its `row` only once the `other` has got to `other_row`."""

    row: int
    other: int
    other_row: int


def play_in_order(
    journeys: Sequence[Journey], heroes: Heroes, never_early: bool = False
) -> Work[list[tuple[int, Array]]]:
    """For each journey, the STEP on which it appears, and on each from then on its row, which may be fractional.

    The `heroes` give way to nobody, and are waited for. If `never_early`, nobody gets anywhere sooner than planned.
    """
    waits = [each[::-1] for each in _find_precedences(journeys)]  # the next one last
    crossings = [_find_crossings(journey, heroes)[::-1] for journey in journeys]
    clocks, reached = np.full(len(journeys), -STEP), np.full(len(journeys), -1, np.int64)
    logs: list[list[float]] = [[] for _ in journeys]
    starts = np.array([journey.start for journey in journeys], np.int64)
    is_over, tick = np.zeros(len(journeys), bool), int(starts.min())

    def furthest_row(n: int) -> int:
        """The last row that this walker may get to now."""
        journey, own, ahead = journeys[n], waits[n], crossings[n]
        if journey.after is not None and not is_over[journey.after]:
            return -1
        while own and reached[own[-1].other] >= own[-1].other_row:
            own.pop()
        while ahead and ahead[-1][0] <= reached[n]:
            ahead.pop()
        rows = [len(journey.points) - 1, *(wait.row - 1 for wait in own[-1:])]
        if (
            ahead
            and ahead[-1][0] <= reached[n] + 2
            and _would_meet(journey, *ahead[-1], clocks[n], heroes, tick * STEP)
        ):
            rows.append(ahead[-1][0] - 1)
        return min(rows + [tick - journey.start] * never_early)

    while not is_over.all():
        for n in np.flatnonzero((starts <= tick) & ~is_over).tolist():
            journey, row = journeys[n], furthest_row(n)
            if row >= 0:
                clocks[n] = max(min(clocks[n] + STEP, journey.departures[row]), clocks[n])
                reached[n] = np.searchsorted(journey.arrivals, clocks[n] + STEP / 100) - 1
            if reached[n] >= 0:
                logs[n].append(clocks[n])
            if clocks[n] >= journey.departures[-1] - STEP / 100:
                is_over[n], starts[n] = True, tick + 1 - len(logs[n])
        tick += 1
        yield Progress("Timing the cues", float(is_over.mean()))
    return [
        (int(start), _rows_at(each, np.array(log))) for start, each, log in zip(starts, journeys, logs, strict=True)
    ]


def _rows_at(journey: Journey, clock: Array) -> Array:
    """Where along its rows a walker is at these times on its own clock, which stops while it is held up."""
    times = np.c_[journey.arrivals, journey.departures].ravel()
    return np.interp(clock, times, np.arange(len(times)) // 2)


def _find_precedences(journeys: Sequence[Journey]) -> list[list[_Precedence]]:
    """For each walker, in the order of its rows: whoever was on a patch just before it must have left that patch.

    Where the plan has two on one patch at once, neither may get more than a STEP ahead of the other.
    """
    side = PATCH * min(journey.radius for journey in journeys)
    visits = [_visit_patches(journey, side) for journey in journeys]
    patches, rows = map(np.concatenate, zip(*visits, strict=True))
    walkers = np.repeat(np.arange(len(journeys), dtype=np.int64), [len(own) for own, _ in visits])
    starts = np.array([journey.start for journey in journeys], np.int64)
    lengths = np.array([len(journey.points) for journey in journeys], np.int64)
    order = np.lexsort((starts[walkers] + rows, patches))
    before, after = order[:-1], order[1:]
    is_handed_over = (patches[before] == patches[after]) & (walkers[before] != walkers[after])
    before, after = before[is_handed_over], after[is_handed_over]
    other, walker = walkers[before], walkers[after]
    left = np.minimum(rows[before] + 1, rows[after] + starts[walker] - starts[other] - 1)
    precedences: list[list[_Precedence]] = [[] for _ in journeys]
    for n, *wait in np.unique(np.c_[walker, rows[after], other, np.minimum(left, lengths[other] - 1)], axis=0).tolist():
        precedences[n].append(_Precedence(*wait))
    return precedences


def _visit_patches(journey: Journey, side: float) -> tuple[Array, Array]:
    """A number for each patch that the walker covers on any row, and that row."""
    reach = np.arange(-np.ceil(journey.radius / side), np.ceil(journey.radius / side) + 1)
    places = to_xy(journey.points)[:, None] / side
    patches = np.round(places) + (reach[:, None] + 1j * reach).ravel()
    rows, which = np.nonzero(np.abs(patches - places) * side <= journey.radius)
    storeys = np.round(journey.points[rows, 2] / (2 * STOREY))
    x, y, z = (values.astype(np.int64) for values in (patches[rows, which].real, patches[rows, which].imag, storeys))
    return (x << 36) + (y << 10) + z, rows


def _find_crossings(journey: Journey, heroes: Heroes) -> list[tuple[int, int]]:
    """The first row and the row after the last of each stretch that some hero comes near at some time."""
    trodden = heroes.trodden(np.inf)
    apart = np.abs(to_xy(journey.points)[:, None] - trodden.places)
    return runs((apart < journey.radius + trodden.girths).any(axis=1))


def _would_meet(journey: Journey, first: int, last: int, clock: float, heroes: Heroes, now: float) -> bool:
    """Whether a walker who went on now would meet a hero in these rows, and may hope that it passes first."""
    ahead = np.arange(0, journey.departures[last - 1] - clock + STEP, STEP)
    rows = np.round(_rows_at(journey, clock + ahead)).astype(np.int64)
    points, seen = heroes.at(now + ahead)
    apart = np.abs(to_xy(points - journey.points[rows]))
    is_met = (apart < journey.radius + heroes.girths[:, None]) & seen & (rows >= first)
    return now < heroes.seconds and bool(is_met.any())
