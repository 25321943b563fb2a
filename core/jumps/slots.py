"""Places a jump in the room that it has along a path, and in step with a jump just before it."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..clips.cycles import GaitCycle
from ..clips.frames import Frames
from ..clips.labels import IDLE
from ..path.jump_sites import JumpSite
from .flight import Flights, JumpForm

# Metres, for a body of adult size.
OPENING = 0.35  # of travel before a jump, unless that opens the take
ON_THE_SPOT = 0.03

LEAST_PLAYED = 0.5  # the share of a push or a landing that is played, where the take begins or ends in it
MOST_STRETCH = 0.25  # of the steps between two jumps that are close
STRETCHED = 0.7  # the share of the second's push that is stretched with them
OUT_OF_STEP = 10.0  # what a flight costs for each share by which they are stretched
FROM_THE_STOP = 2.0  # and what it saves by needing no step from a stop
MOST_ALIKE = 3  # flights of one length and tuck, and
MOST_TRIED = 30  # flights in all, whose frames may fail to clear the site


class Bound(NamedTuple):
    """What a jump's frames must keep clear of, before or after them."""

    run: float
    gait: int | None = None  # that the character has there: IDLE at a stop, and None if any will do
    phase: float | None = None  # of that gait, at the end of an earlier jump
    is_end: bool = False  # of the take, which may begin in a run-up or end in a recovery


UNBOUNDED = Bound(-np.inf), Bound(np.inf)


class PlacedFlight(NamedTuple):
    form: JumpForm
    flight: Flights
    frames: Frames
    begin: float
    end: float
    phase: float | None  # of the gait at its end


@dataclass(frozen=True)
class Slot:
    """The room for one jump. Places are runs, in metres for a character of this `scale`."""

    after: Bound
    before: Bound
    scale: float
    close: float  # strides from an earlier jump, within which this one takes the steps between them itself

    def place(self, form: JumpForm, site: JumpSite) -> PlacedFlight | None:
        """The cheapest of a form's flights that fits here and clears the site."""
        flights, failures = self._list_flights(form, site), Counter[tuple[int, float]]()
        for row in np.argsort(flights.cost, kind="stable").tolist():
            flight = flights.pick(row)
            kind = int(flight.frames), float(flight.tuck)
            if failures[kind] < MOST_ALIKE and (span := self._find_span(form, flight)):
                if form.clears(site, flight):
                    return self._fill(form, flight, *span)
                failures[kind] += 1
                if failures.total() == MOST_TRIED:
                    break
        return None

    def _list_flights(self, form: JumpForm, site: JumpSite) -> Flights:
        """The form's flights that may have room, at costs that favour those which suit what comes before."""
        after, ratio, limits = self.after, form.retargeter.ratio, form.limits
        from_stop = None
        if isinstance(form.push.base, Frames) and after.gait in (None, IDLE) and np.isfinite(after.run):
            from_stop = after.run + form.push.measure_travel(1.0, 1.0) * ratio
        # The slowest and least of jumps takes the least room.
        pushing, landing = (
            each.measure_travel(limits.slowest / ratio, 0) * ratio for each in (form.push, form.landing)
        )
        earliest = after.run + pushing * (LEAST_PLAYED if after.is_end else 1) - ON_THE_SPOT * self.scale
        latest = self.before.run - landing * (LEAST_PLAYED if self.before.is_end else 1)
        flights = form.find_flights(site, (earliest, latest), from_stop)
        cost = flights.cost - FROM_THE_STOP * (flights.takeoff == from_stop)
        if after.phase is not None:
            strides, missed = self._count_strides(form, flights.takeoff, form.push.edge_phase)
            cost += OUT_OF_STEP * np.abs(missed) / np.maximum(strides - pushing / self._measure_stride(form), 0.25)
        return flights._replace(cost=cost)

    def _measure_stride(self, form: JumpForm) -> float:
        assert isinstance(form.push.base, GaitCycle)
        return abs(form.push.base.stride) * form.retargeter.ratio

    def _count_strides(self, form: JumpForm, run: Array | float, phase: float) -> tuple[Array, Array]:
        """The strides from the jump before to this run, and by how many they overshoot this phase there."""
        assert self.after.phase is not None
        strides = np.asarray((run - self.after.run) / self._measure_stride(form))
        return strides, (self.after.phase + strides - phase + 0.5) % 1 - 0.5

    def _find_span(self, form: JumpForm, flight: Flights) -> tuple[float, float] | None:
        """The runs at which a flight's frames would begin and end, if they have room."""
        after, before, ratio = self.after, self.before, form.retargeter.ratio
        ahead, up, down = form.measure_velocities(flight)
        pushing, landing = form.push.measure_travel(ahead, up) * ratio, form.landing.measure_travel(ahead, down) * ratio
        begin, end = float(flight.takeoff) - pushing, float(flight.touchdown) + landing
        has_room = end <= before.run + landing * (1 - LEAST_PLAYED) * (before.is_end and form.landing.strides)
        if not form.push.strides:
            has_room &= begin > after.run - ON_THE_SPOT * self.scale
        elif after.is_end and begin <= after.run:
            has_room &= begin > after.run - pushing * (1 - LEAST_PLAYED)
        elif after.phase is None:
            has_room &= begin >= after.run + OPENING * self.scale
        else:
            strides, missed = self._count_strides(
                form, begin, form.push.edge_phase - pushing / self._measure_stride(form)
            )
            allowed = MOST_STRETCH * (strides + STRETCHED * pushing / self._measure_stride(form))
            has_room &= bool(min(strides, strides - missed) > 0 and (strides > self.close or abs(missed) < allowed))
        return (begin, end) if has_room else None

    def _fill(self, form: JumpForm, flight: Flights, begin: float, end: float) -> PlacedFlight:
        """The flight with its frames, cut at the ends of the take, or led into from a jump that is close before it."""
        after, ratio, frames = self.after, form.retargeter.ratio, form.make_frames(flight)
        phase = None
        if isinstance(cycle := form.landing.base, GaitCycle):
            phase = form.landing.edge_phase + (end - float(flight.touchdown)) / ratio / abs(cycle.stride)
        runs = begin + ratio * (np.cumsum(frames.step.real) - frames.step.real[0])
        if (form.push.strides and begin < after.run) or end > self.before.run:
            first, last = np.interp([after.run, self.before.run], runs, np.arange(len(runs)))
            rows = np.arange(first, last + 1e-6)
            frames, (begin, end) = frames.at(rows), np.interp(rows[[0, -1]], np.arange(len(runs)), runs).tolist()
        if isinstance(cycle := form.push.base, GaitCycle) and after.phase is not None:
            opens = form.push.edge_phase - (float(flight.takeoff) - begin) / self._measure_stride(form)
            strides, missed = map(float, self._count_strides(form, begin, opens))
            if strides <= self.close:
                count = round((strides - missed) * cycle.period)
                between = cycle.poses(np.linspace(after.phase, after.phase + strides - missed, count + 1))[:-1]
                frames = Frames.concatenate([between, frames])
                steps = np.r_[np.full(count + 1, abs(cycle.stride) / cycle.period), frames.step[count + 1 :]]
                lacking = (begin - after.run) / ratio - steps[1 : count + 1].real.sum()
                stretched = count + round(STRETCHED * form.push.count_frames(form.measure_velocities(flight)[1]))
                steps[1 : stretched + 1] += lacking / stretched
                frames, begin = replace(frames, step=steps), after.run
        return PlacedFlight(form, flight, frames, max(begin, after.run), end, phase)
