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
SAME_TIME = STEP / 100
PATCH = 0.5  # the side of a patch of floor, as a share of the least radius


class Journey(NamedTuple):
    """One walker's planned way, and the pace that it would like. Each array has a row for each STEP of the plan."""

    start: int  # the STEP of the plan on which it appears
    points: Array
    radius: float  # metres that it keeps to itself
    arrivals: Array  # seconds after it appears at which it would get to each point, if nobody held it up
    departures: Array  # and leave it
    unbroken: Sequence[tuple[int, int]] = ()  # the first and last row of each stretch in which it cannot wait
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
    playback = _Playback(journeys, heroes, never_early)
    while not playback.is_over.all():
        playback.step()
        yield Progress("Timing the cues", float(playback.is_over.mean()))
    rows = [_rows_at(journey, np.array(log)) for journey, log in zip(journeys, playback.logs, strict=True)]
    return list(zip(playback.starts.tolist(), rows, strict=True))


class _Playback:
    """Everyone's progress. Each walker has a clock of its own, which stops while it is held up."""

    def __init__(self, journeys: Sequence[Journey], heroes: Heroes, never_early: bool) -> None:
        self.journeys, self.heroes, self.never_early = journeys, heroes, never_early
        self.precedences = [each[::-1] for each in _find_precedences(journeys)]  # the next one last
        self.crossings = [_find_crossings(journey, heroes) for journey in journeys]
        self.unbroken = [list(journey.unbroken) for journey in journeys]
        self.starts = np.array([journey.start for journey in journeys], np.int64)
        self.clocks = np.full(len(journeys), -STEP)
        self.reached = np.full(len(journeys), -1, np.int64)  # the row of each
        self.is_over = np.zeros(len(journeys), bool)
        self.logs: list[list[float]] = [[] for _ in journeys]  # each one's clock on each STEP since it appeared
        self.opening = self.tick = int(self.starts.min())

    def step(self) -> None:
        """Moves everyone on who may. If all wait for each other, the earliest gives up going on without a break."""
        before, present = self.clocks.copy(), np.flatnonzero((self.starts <= self.tick) & ~self.is_over).tolist()
        for n in present:
            journey, row = self.journeys[n], self._furthest_row(n)
            if row >= 0:
                self.clocks[n] = max(min(self.clocks[n] + STEP, journey.departures[row]), self.clocks[n])
                self.reached[n] = np.searchsorted(journey.arrivals, self.clocks[n] + SAME_TIME) - 1
            if self.reached[n] >= 0:
                self.logs[n].append(self.clocks[n])
            if self.clocks[n] >= journey.departures[-1] - SAME_TIME:
                self.is_over[n], self.starts[n] = True, self.tick + 1 - len(self.logs[n])
        is_stuck = (self.clocks == before).all() and self.tick >= self.starts.max()
        if is_stuck and self.tick * STEP > self.heroes.seconds and present:
            n = min(present, key=lambda n: self.starts[n] + self.reached[n])
            self.unbroken[n] = [stretch for stretch in self.unbroken[n] if stretch[0] > self.reached[n] + 1]
        self.tick += 1

    def _furthest_row(self, n: int) -> int:
        """The last row that a walker may get to now. It is -1 while the walker may not appear."""
        journey, waits, reached = self.journeys[n], self.precedences[n], self.reached[n]
        if journey.after is not None and not self.is_over[journey.after]:
            return -1
        while waits and self.reached[waits[-1].other] >= waits[-1].other_row:
            waits.pop()
        passed = reached if journey.start > self.opening else max(reached, 0)  # the first cannot wait to appear
        barred = waits[-1].row if waits else len(journey.points)
        for first, last in self.crossings[n]:
            if passed < first < barred and _would_meet(journey, first, last, self.clocks[n], self.heroes, self.tick):
                barred = first
        for first, last in reversed(self.unbroken[n]):
            if passed < first < barred <= last:
                barred = first
        return min(barred - 1, self.tick - journey.start) if self.never_early else barred - 1


def _rows_at(journey: Journey, clock: Array) -> Array:
    """Where along its rows a walker is at these times on its own clock."""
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
    held = rows[before]
    for n, journey in enumerate(journeys):  # nobody knows just where a walker is in an unbroken stretch
        for first, last in journey.unbroken:
            held[(other == n) & (held >= first) & (held < last)] = last
    left = np.minimum(held + 1, rows[after] + starts[walker] - starts[other] - 1)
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
    return np.ravel_multi_index((x, y, z), (2**26, 2**26, 2**10), mode="wrap"), rows


def _find_crossings(journey: Journey, heroes: Heroes) -> list[tuple[int, int]]:
    """The first row and the row after the last of each stretch that some hero comes near at some time."""
    trodden = heroes.trodden(np.inf)
    apart = np.abs(to_xy(journey.points)[:, None] - trodden.places)
    return runs((apart < journey.radius + trodden.girths).any(axis=1))


def _would_meet(journey: Journey, first: int, last: int, clock: float, heroes: Heroes, tick: int) -> bool:
    """Whether a walker who went on now would meet a hero in these rows, and may hope that it passes first."""
    ahead = np.arange(0, journey.departures[last - 1] - clock + STEP, STEP)
    rows = np.round(_rows_at(journey, clock + ahead)).astype(np.int64)
    points, seen = heroes.at(tick * STEP + ahead)
    apart = np.abs(to_xy(points - journey.points[rows]))
    is_met = (apart < journey.radius + heroes.girths[:, None]) & seen & (rows >= first)
    return tick * STEP < heroes.seconds and bool(is_met.any())
