"""When each part of the body leaves its travel for a key pose, and when it goes back. All is in rows of a take."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...arrays import TINY, Array, runs, smoothstep
from ...motion.springs import GRAVITY
from ..feet.footsteps import Footstep, mark_contact

MISSES = (0.0, 0.15, 1.0)  # metres between a joint and its place in the pose, for a body of adult size
OUT_OF_STANCE = 0.08  # likewise, from which a foot's place in the pose would spoil a stand
# Seconds.
EASES = (0.3, 0.5, 0.8)  # that the body takes over each
SWINGS = (0.05, 0.2, 0.45)  # and that a foot in the air does
NEARLY_DOWN = 0.07  # from a plant, within which a foot that the pose has down is taken to be in it
NEAR = 1.2  # between two poses, within which the body goes straight from one to the other
STEP = 0.35  # that a foot takes, where the travel has no step for it
LONG_STAND = 1.2  # before a pose or after it, for which a foot is not left in the pose's place
SPRING = 0.35  # in which the knees give before a leap and after it

HURRIED = 0.6  # of the time that a foot in the air would take, which it makes do with between two steps


def choose_ease(miss: float, in_the_air: bool = False) -> float:
    return float(np.interp(miss, MISSES, SWINGS if in_the_air else EASES))


class Span(NamedTuple):
    """A foot leaves the travel after `start`, is in a pose's place from `first` to `last`, and is back on `end`."""

    start: int
    first: int
    last: int
    end: int


class Flight(NamedTuple):
    leaves: int  # the last row with a foot down
    lands: int


@dataclass(frozen=True, eq=False)
class PoseTiming:
    """A pose is exact from `first` to `last`. Nothing may change up to `since`, or from `until`."""

    first: int
    last: int
    through: int  # the last row of the poses that follow closely on this one
    since: float
    until: float
    contacts: Array  # of the take
    fps: float

    @property
    def rows(self) -> Array:
        return np.arange(len(self.contacts))

    def between(self, start: float, first: float, last: float, end: float) -> Array:
        """1 from `first` to `last`, easing from nothing at `start` and to nothing at `end`."""
        start, end = max(start, self.since), min(end, self.until)
        rising = smoothstep(1 + (self.rows - first) / max(first - start, 1))
        return rising * smoothstep(1 - (self.rows - last) / max(end - last, 1))

    def ease_over(self, seconds: float) -> Array:
        ease = seconds * self.fps
        return self.between(self.first - ease, self.first, self.last, self.last + ease)

    def weigh_body(self, seconds: float) -> Array:
        """The body's weights. A pose near the last comes straight from it, and lasts through any that follow so."""
        ease = seconds * self.fps
        start = self.since if self.first - self.since < NEAR * self.fps else self.first - ease
        return self.between(start, self.first, self.through, self.through + ease)

    def find_plant(self, steps: list[Footstep]) -> Footstep | None:
        """The one of a leg's footsteps that the pose falls in, or nearly."""
        near = NEARLY_DOWN * self.fps
        return next((step for step in steps if step.land - near <= self.first <= step.lift + near), None)

    def time_swing(self, steps: list[Footstep], seconds: float, flight: Flight | None) -> Span:
        """For a foot that the pose has up: its whole swing, and these seconds on either side if that costs no step."""
        contact, least = mark_contact(steps, len(self.contacts)), seconds * self.fps
        down = np.flatnonzero(contact)
        start, end = flight or (self.first - least, self.last + least)
        start = down[down <= start].max(initial=min(int(start), 0))
        end = down[down >= end].min(initial=max(int(end) + 1, len(contact) - 1))
        if not flight and not contact[self.first : self.last + 1].any():
            start, end = np.clip([start, end], *self._find_room_to_swing(steps, HURRIED * least))
        return self._bound(start, self.first, self.last, end)

    def _find_room_to_swing(self, steps: list[Footstep], least: float) -> tuple[float, float]:
        """The rows at which a foot lifts and lands. For `least` rows on either side, it gives up to half of a plant."""
        plants = [(step.land, step.lift) for step in steps]
        before = [np.clip(self.first - least, (first + last) / 2, last) for first, last in plants if last < self.first]
        after = [np.clip(self.last + least, first, (first + last) / 2) for first, last in plants if first > self.last]
        return np.ceil(max(before, default=-np.inf)), np.floor(min(after, default=np.inf))

    def time_step(self, plant: Footstep, too_far: Array, miss: float) -> Span:
        """For a foot that the pose has down: it takes its new place in the swing before, and leaves it in the next.

        It is not left there on the rows when that is `too_far` from the body. Where the travel has no swing for it,
        the feet step in turn.
        """
        leg, first, last, contact = plant.leg, plant.land, plant.lift, self.contacts[:, plant.leg]
        if self.last > self.first:  # a held pose may outlast the plant
            last = min((end - 1 for _, end in runs(contact) if end > self.last), default=self.last)
        down, far, step = np.flatnonzero(contact), np.flatnonzero(too_far), STEP * self.fps
        start, end = down[down < first].max(initial=-len(contact)), down[down > last].min(initial=2 * len(contact))
        first = min(far[far < self.first].max(initial=first), self.first)
        last = max(far[far > self.last].min(initial=last), self.last)
        if first - self.since < step / 2 and first < self.first:
            before = min(step, (self.first - self.since) / 2)
            first = round(self.first - before * (leg % 2))
            start = first - before
        if self.until - last < step / 2 and last > self.last:
            after = min(step, (self.until - self.last) / 2)
            last = round(self.last + after * (leg % 2))
            end = last + after
        if miss > OUT_OF_STANCE:  # through a long stand it is under the body, and steps out for the pose alone
            beside = step * (0.5 + leg % 2)
            if self.first - max(first, self.since) > LONG_STAND * self.fps:
                start, first = self.first - beside - step, round(self.first - beside)
            if min(last, self.until) - self.through > LONG_STAND * self.fps:
                last, end = round(self.through + beside), self.through + beside + step
        return self._bound(start, first, last, end)

    def _bound(self, start: float, first: int, last: int, end: float) -> Span:
        """A span in whole rows, which changes nothing up to `since` or from `until`."""
        first, last = int(max(first, self.since + 1)), int(min(last, self.until - 1))
        start, end = round(max(start, self.since)), round(min(end, self.until))
        return Span(min(start, first - 1), first, last, max(end, last + 1))

    def time_flight(self, rise: float) -> Flight:
        """When a leap leaves and lands, if its top is this many metres up."""
        half = np.sqrt(2 * rise / GRAVITY) * self.fps
        borne = self.contacts.any(axis=1)
        start, end = int(self.first - half), int(self.last + half) + 1
        leaves = np.flatnonzero(borne[: max(start + 1, 0)]).max(initial=min(start, 0))
        lands = end + int(np.r_[borne[end:], True].argmax())
        return Flight(int(max(leaves, self.since + 1)), int(min(lands, self.until - 1)))

    def trace_leap(self, flight: Flight, heights: Array, top: float, upright: Array) -> Array:
        """The hips' heights, with a parabola through `top`. They leave and land at least as high as `upright`.

        The knees take up the speed at either end, or if they are bent already, they push from there.
        """
        leaping = heights.copy()
        leaping[self.first : self.last + 1] = top
        sides = ((-1, self.first, flight.leaves, self.since), (1, self.last, flight.lands, self.until))
        for way, middle, ground, bound in sides:
            row, half = int(np.clip(ground, 0, len(heights) - 1)), max(abs(ground - middle), 1)
            bent = max(upright[row] - heights[row], 0)
            drop, away = top - heights[row] - bent, way * (self.rows - middle)
            speed, room, beyond = max(2 * drop / half, TINY), abs(bound - ground), np.maximum(away - half, 0)
            push = np.clip(2 * bent / speed, 1, max(min(room, self.fps), 1))
            spring = max(min(SPRING * self.fps, room), 1)
            left = max(speed - 2 * bent / push, 0)  # of the speed, for the knees to take up
            borne = heights + bent * np.maximum(1 - beyond / push, 0) ** 2
            borne -= left * beyond * np.maximum(1 - beyond / spring, 0) ** 2
            leaping = np.where(away > 0, np.where(away < half, top - drop * (away / half) ** 2, borne), leaping)
        return leaping
