"""Places a jump in the room that it has along a path, with the steps that lead into it."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import TINY, Array
from ..clips.cycles import GaitCycle
from ..clips.frames import Frames
from ..clips.labels import IDLE
from ..path.jump_sites import JumpSite
from .flight import Flights, JumpForm
from .stance import GroundPhase
from .steps import GaitChange, join_steps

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
    phase: float | None = None  # at the end of an earlier jump that lands in its stride
    run_out: GaitChange | None = None  # from that landing back to the gait
    is_end: bool = False  # of the take, which may begin in a run-up or end in a recovery
    is_jump: bool = False  # a later one, which may go on from a landing with no run-out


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
    clear: float  # the run from which an engine may lead into it. Before that, it follows on from an earlier jump
    run_up: GaitChange | None  # from the gait that is come in to that of the push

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
        if not self.run_up and after.gait in (None, IDLE) and np.isfinite(after.run):
            from_stop = after.run + form.push.measure_travel(1.0, 1.0) * ratio
        # The slowest and least of jumps takes the least room.
        pushing, landing = (
            each.measure_travel(limits.slowest / ratio, 0) * ratio for each in (form.push, form.landing)
        )
        earliest = after.run + pushing * (LEAST_PLAYED if after.is_end else 1) - ON_THE_SPOT * self.scale
        latest = self.before.run - landing * (LEAST_PLAYED if self.before.is_end else 1)
        flights = form.find_flights(site, (earliest, latest), from_stop)
        cost = flights.cost - FROM_THE_STOP * (flights.takeoff == from_stop)
        if after.phase is None:
            return flights._replace(cost=cost)
        strides, missed = self._count_strides(form, flights.takeoff - pushing, pushing)
        cost += OUT_OF_STEP * np.abs(missed) / np.maximum(strides, 0.25)
        return flights._replace(cost=cost).pick(_can_fall_in(form, strides, missed, pushing))

    @cached_property
    def _changes(self) -> tuple[list[GaitChange], GaitChange]:
        """The ways from the landing before to this push: back through the gait that is asked for, and directly."""
        out, up = self.after.run_out, self.run_up
        assert out and up
        return [out, replace(up, first=out.second, second=up.first), up], replace(up, first=out.first)

    def _share_strides(self, form: JumpForm, begin: Array | float) -> Array:
        """(4, ...): the strides of each of those changes, up to a push that begins here. All are 0 with no room."""
        (out, middle, up), direct = self._changes
        room = np.asarray(begin - self.after.run) / form.retargeter.ratio
        spare = room - out.length - up.length
        goes_back = spare >= middle.length
        through = [each * goes_back for each in (out.strides, spare / middle.stride, up.strides)]
        return np.array([*through, room / direct.stride * (~goes_back & (room >= direct.length))])

    def _count_strides(self, form: JumpForm, begin: Array | float, pushing: float) -> tuple[Array, Array]:
        """The strides from the jump before to a push of these metres, and by how many they overshoot its phase."""
        assert self.after.phase is not None
        strides = self._share_strides(form, begin).sum(axis=0)
        return strides, (self.after.phase + strides - _find_phase(form.push, form, pushing) + 0.5) % 1 - 0.5

    def _follows_on(self, form: JumpForm, begin: float) -> bool:
        """Whether a push that begins here takes the steps from the jump before it itself."""
        if self.after.phase is None or not self.run_up:
            return False
        return begin - self.run_up.length * form.retargeter.ratio < self.clear

    def _find_span(self, form: JumpForm, flight: Flights) -> tuple[float, float] | None:
        """The runs at which a flight's push would begin and its landing end, if they have room."""
        after, before, ratio = self.after, self.before, form.retargeter.ratio
        ahead, up, down = form.measure_velocities(flight)
        pushing, landing = form.push.measure_travel(ahead, up) * ratio, form.landing.measure_travel(ahead, down) * ratio
        begin, end = float(flight.takeoff) - pushing, float(flight.touchdown) + landing
        has_room = end <= before.run + landing * (1 - LEAST_PLAYED) * (before.is_end and form.landing.strides)
        if not self.run_up:
            has_room &= begin > self.clear - ON_THE_SPOT * self.scale
        elif after.is_end and begin - self.run_up.length * ratio <= after.run:
            has_room &= begin > after.run - pushing * (1 - LEAST_PLAYED)
        elif self._follows_on(form, begin):
            has_room &= bool(_can_fall_in(form, *self._count_strides(form, begin, pushing), pushing))
        else:
            has_room &= begin - self.run_up.length * ratio >= self.clear + OPENING * self.scale * (after.phase is None)
        return (begin, end) if has_room else None

    def _fill(self, form: JumpForm, flight: Flights, begin: float, end: float) -> PlacedFlight:
        """The flight with its frames, led into by its run-up or from the jump before, and cut where the take begins."""
        after, ratio, frames = self.after, form.retargeter.ratio, form.make_frames(flight)
        if self._follows_on(form, begin):
            frames, begin = self._lead_on(form, flight, frames, begin), after.run
        elif self.run_up and (strides := self.run_up.strides):
            steps = self.run_up.make(_find_phase(form.push, form, float(flight.takeoff) - begin) - strides, strides)
            frames, begin = join_steps(steps, frames), begin - ratio * steps.step[1:].real.sum()
        if self.run_up and begin < after.run:
            frames, begin, end = cut_frames(frames, begin, ratio, (after.run, np.inf))
        phase = _find_phase(form.landing, form, end - float(flight.touchdown)) if form.landing.strides else None
        return PlacedFlight(form, flight, frames, max(begin, after.run), end, phase)

    def _lead_on(self, form: JumpForm, flight: Flights, frames: Frames, begin: float) -> Frames:
        """The frames of a jump, after the steps from the one before it, which are stretched to fall in with them."""
        strides, missed = map(float, self._count_strides(form, begin, float(flight.takeoff) - begin))
        shares = self._share_strides(form, begin) * (1 - missed / strides)
        (through, direct), phases = self._changes, np.cumsum(shares) - shares + self.after.phase
        changes = zip([*through, direct], phases, shares, strict=True)
        between = join_steps(*(change.make(phase, share) for change, phase, share in changes if share > TINY))
        frames = join_steps(between, frames)
        lacking = (begin - self.after.run) / form.retargeter.ratio - between.step[1:].real.sum()
        rows = slice(1, len(between) + round(STRETCHED * form.push.count_frames(form.measure_velocities(flight)[1])))
        steps = frames.step.copy()
        steps[rows] *= 1 + lacking / steps[rows].real.sum()
        return replace(frames, step=steps)


def cut_frames(frames: Frames, begin: float, ratio: float, within: tuple[float, float]) -> tuple[Frames, float, float]:
    """The part, between two runs, of frames that travel on from `begin`, with its own first and last run."""
    runs, rows = begin + ratio * (np.cumsum(frames.step.real) - frames.step.real[0]), np.arange(len(frames))
    first, last = np.interp(within, runs, rows)
    kept = np.linspace(first, last, max(round(last - first), 1) + 1)
    begin, end = np.interp(kept[[0, -1]], rows, runs).tolist()
    return frames.at(kept), begin, end


def _can_fall_in(form: JumpForm, strides: Array, missed: Array, pushing: float) -> Array:
    """Whether these strides, with the first part of a push of these metres, can be stretched to meet it."""
    stretched = strides + STRETCHED * (form.push.edge_phase - _find_phase(form.push, form, pushing))
    return (np.minimum(strides, strides - missed) > 0) & (np.abs(missed) < MOST_STRETCH * stretched)


def _find_phase(ground: GroundPhase, form: JumpForm, metres: float) -> float:
    """The phase of the gait in a push or a landing, these metres away from the flight."""
    assert isinstance(ground.base, GaitCycle)
    return ground.edge_phase + ground.sign * metres / form.retargeter.ratio / abs(ground.base.stride)
