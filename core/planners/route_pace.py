"""The pace at which one walker would like to go along its planned route, with its stops, gaits, speeds and marks."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, interpolate
from ..body.speeds import STANDING_SPEED
from ..clips.labels import IDLE
from ..errors import StridepathError
from ..request.cues import ChangeGait, ChangeSpeed, GaitForFrames, PlacedCue
from ..request.poses import Pose
from ..request.route import Route, carry_cue
from ..request.shot import Clock
from ..request.waypoints import SAME_PLACE
from ..take.course import NOWHERE
from ..take.punctuality import find_excused_spans
from .cued_walker import REACHED, CuedWalker
from .reservations import Reservation
from .right_of_way import STEP, Journey

PERSONAL_SPACE = 0.15  # metres, for an adult, beyond its girth, that a walker who is held up keeps
STOPPING = 4.3  # times the width of the smoothing on a change of pace, which a stop takes beyond its wait
ON_TIME = 0.25  # seconds

CATCHING_UP = 1.15  # times its planned speed, for one who keeps up with its plan
SKIPPED_STAND = 0.2  # the share of a planned stand that it then makes, if it is late


class RoutePace:
    """The pace at which one walker would like to go along its route. Its arrays have a row for each STEP of that."""

    def __init__(self, walker: CuedWalker, zero: Clock, easing: float, keeps_up: bool) -> None:
        assert walker.shot
        route = walker.route
        self.walker, self.path, self.zero, self.stopping = walker, walker.shot.path, zero, STOPPING * easing
        self.times = np.linspace(route.times[0], route.times[-1], max(round(np.ptp(route.times) / STEP), 1) + 1)
        self.distance = np.interp(self.times, route.times, route.distance)
        for stop in walker.reservations:  # each stop gets a row just there
            if stop.stops and 0 < (row := self._row(stop.first)) < len(self.times) - 1:
                around = slice(row - 1, row + 2)
                self.times[row] = np.interp(stop.first, self.distance[around], self.times[around])
        self.distance = np.interp(self.times, route.times, route.distance)
        self.labels = np.array(route.labels_at(self.times) or [""] * len(self.times), object)
        self.planned = np.diff(self.times, prepend=self.times[0])
        self.seconds = self.planned.copy()  # that it takes to get to each row
        self.waits = np.zeros(len(self.times))  # and that it stays there
        if keeps_up:
            is_still = np.diff(self.distance, prepend=0) < STANDING_SPEED * self.planned
            self.seconds *= np.where(is_still, SKIPPED_STAND, 1 / CATCHING_UP)
        for cue in sorted((cue for cue in walker.shot.cues if isinstance(cue, ChangeGait | ChangeSpeed)), key=_in_turn):
            onward = slice(self._row(cue.at), None)
            if isinstance(cue, ChangeGait):
                self._go(onward, cue.label)
            else:
                self._keep_speed(onward, cue.speed)
        for reservation in walker.reservations:
            self._take_time(reservation)
        timed: list[GaitForFrames | Reservation] = [
            *(cue for cue in walker.shot.cues if isinstance(cue, GaitForFrames)),
            *walker.reservations,
        ]
        settled = 0  # the row up to which the times are
        for each in sorted((each for each in timed if each.frame is not None), key=lambda each: each.frame or 0):
            row = self._go_for_frames(each) if isinstance(each, GaitForFrames) else self._meet_mark(each, settled)
            settled = max(settled, row)

    @property
    def arrivals(self) -> Array:
        """The time at which it would get to each row, from the routes' time zero."""
        return self.times[0] + np.cumsum(self.seconds + self.waits) - self.waits

    def journey(self) -> Journey:
        walker, arrivals = self.walker, self.arrivals - self.times[0]
        radius = walker.width + PERSONAL_SPACE * walker.performer.size
        assert walker.shot and walker.way
        stretches = find_excused_spans(walker.performer, replace(walker.shot, path=walker.way), self.path)
        lead = REACHED * walker.performer.size  # so that a stand before one is clear of it
        unbroken = sorted((self._row(first - lead), self._row(last + lead)) for first, last in stretches)
        start, points = round(self.times[0] / STEP), walker.points_at(self.times)
        return Journey(start, points, radius, arrivals, arrivals + self.waits, unbroken)

    def retime(self, delay: float, rows: Array) -> float:
        """Changes the walker's route to appear so much later, and then to be at these rows on each STEP.

        Returns the time until which it has anything to do but stand.
        """
        walker, old = self.walker, self.walker.route
        rows = np.clip(np.maximum.accumulate(rows), 0, len(self.times) - 1)
        times = self.times[0] + delay + STEP * np.arange(len(rows))
        labels = tuple(self.labels[np.round(rows).astype(np.int64)].tolist())
        covered = interpolate(self.distance, rows)
        route = replace(old, times=times, points=self.path.at(covered), labels=labels if any(labels) else ())
        cues = old.cues
        for mark in walker.reservations:
            passed = times[min(np.searchsorted(covered, mark.first - REACHED), len(times) - 1)]
            if mark.frame is not None and passed > self.zero.seconds(mark.frame) + ON_TIME:
                walker.notes.append(f"{old.name!r} is held up, and is late for frame {mark.frame}")
                cues = tuple(replace(cue, frame=None) if isinstance(cue, Pose) else cue for cue in cues)
        walker.route = replace(route, cues=tuple(carry_cue(cue, covered, route.distance) for cue in cues))
        busy = max(np.searchsorted(self.distance, self.distance[-1] - NOWHERE), *np.flatnonzero(self.waits), 0)
        return float(times[np.searchsorted(rows, busy + 0.5) - 1])

    def _row(self, metres: float) -> int:
        """The first of the rows that are nearest to this distance."""
        return int(np.round(np.abs(self.distance - metres) / SAME_PLACE).argmin())

    def _go(self, rows: slice, label: str) -> None:
        """Has these rows walked in a gait, at its own speed."""
        performer = self.walker.performer
        gait = performer.library.find_gait(label)
        if not performer.library.travels(gait):
            raise StridepathError(f"The {label!r} clips do not travel. To stand, use a cue with a wait")
        self.labels[rows] = performer.library.labels[gait]
        self._keep_speed(rows, performer.library.gaits[gait].speed * performer.ratio)

    def _keep_speed(self, rows: slice, speed: float) -> None:
        """Has the walker cruise at this speed in these rows. It still slows wherever its plan does."""
        self.seconds[rows] = self.planned[rows] * cruising_speed(self.walker.route) / speed

    def _take_time(self, reservation: Reservation) -> None:
        first, last = self._row(reservation.first), self._row(reservation.last)
        if reservation.seconds is not None and first == last:
            self.waits[first] += reservation.seconds + self.stopping
        elif reservation.seconds is not None:
            self.seconds[first + 1 : last + 1] = reservation.seconds / (last - first)

    def _go_for_frames(self, cue: GaitForFrames) -> int:
        """Has a gait hold through the cue's frames, and half a stop's time either side. Returns the last row of it."""
        begins = self.zero.seconds(cue.frame) - self.stopping / 2
        ends = self.zero.seconds(cue.frame_end) + self.stopping / 2
        if ends < self.times[0] or begins > self.arrivals[-1]:
            return 0
        first = max(int(np.searchsorted(self.arrivals, begins)) - 1, 0)
        if self.walker.performer.library.find_gait(cue.label) == IDLE:
            self.waits[first] = max(self.waits[first], ends - self.arrivals[first])
            return first
        labels, seconds = self.labels.copy(), self.seconds.copy()
        self._go(slice(first, None), cue.label)
        last = int(np.searchsorted(self.arrivals, ends))
        self.labels[last:], self.seconds[last:] = labels[last:], seconds[last:]
        return last

    def _meet_mark(self, mark: Reservation, since: int) -> int:
        """Has the way from a row to a timed mark walked as much faster or slower as it takes. Returns its row."""
        row = self._row((mark.first + mark.last) / 2)
        spare = self.zero.seconds(mark.frame or 0) - mark.stops * self.stopping / 2 - self.arrivals[row]
        leg = self.seconds[since + 1 : row + 1]
        if spare > 0 and not len(leg):
            self.waits[row] += spare
        elif leg.sum() > -spare:
            leg *= 1 + spare / leg.sum()
        elif spare < -self.stopping / 2 - ON_TIME:
            raise StridepathError(f"{self.walker.route.name!r} cannot be at {mark.first:.1f} m by frame {mark.frame}")
        return row


def _in_turn(cue: PlacedCue) -> tuple[float, bool]:
    """Sorts changes by place. A speed has its way over the gait's own."""
    return cue.at, isinstance(cue, ChangeSpeed)


def cruising_speed(route: Route) -> float:
    """The speed, in m/s, that the route has for most of its way: the median by distance."""
    steps = np.diff(route.distance)
    speeds = steps / np.diff(route.times)
    order = np.argsort(speeds)
    return float(speeds[order][np.searchsorted(np.cumsum(steps[order]), steps.sum() / 2)])
