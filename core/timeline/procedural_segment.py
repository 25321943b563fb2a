"""Meets a goal with procedural starts, stops, changes and turns. An engine makes the steady travel between them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, wrap
from ..clips.frames import RATE, WINDOW, Frames
from ..clips.labels import IDLE
from ..clips.ramps import SETTLING, Ramp, change_gait
from ..clips.spot_steps import lift_dragged_foot, step_on_the_spot
from ..engines.contract import Model
from ..engines.goals import IntoFrames, IntoGait, PassThrough, Stop, Travel, Turn
from ..engines.segment import MADE, NO_ENGINE, History, Segment
from ..library.library import MotionLibrary
from ..library.stands import identify_stand, make_stand_pose
from ..locomotion.procedural import PhasedCycle, advance_of, cycle_of, enter_midway, ramp_between, stepping_joints
from ..locomotion.room import GaitSpan
from ..locomotion.speed import EASY, distance_to_reach
from ..work import Work
from .captured import generate_captured

HASTES = (1.0, 1.4, 2.0)  # with which a stop is tried, until it fits
HASTE_SHARES = (1.0, 0.85, 1.1)  # of that, for a choice of lengths
SQUEEZE = 0.6  # the share of a hasty stop's length that there must be room for
MISS = 0.15  # metres from its place, for a body of adult size, that count in a stop as a radian between the legs
WORTH_A_SEARCH = 1.0  # cycles of steady travel; any less is played from the cycle
FITTED_WITHIN = 2.0  # cycles between a start and a stop, within which the strides are shortened to fit
SLOWER = 0.75  # the share of its speed at which a gait is tried again
SHORTEST_STRIDE = 0.3  # as a share of a walk's


class EngineParts(NamedTuple):
    """The ends of a procedural segment that are left to the engine."""

    start: bool = False
    stop: bool = False
    lead_in: bool = False  # to existing frames


def span_of(library: MotionLibrary, history: History | None, goal: Travel) -> GaitSpan:
    """The goal's gait, between the one that the history ends in and the one of its ending."""
    before: int | None = goal.gait
    if history and history.standing:
        before = None
    elif history and (label := int(history.frames.label[-1])) in library.gaits and library.travels(label):
        before = label
    return GaitSpan(library, before, goal.gait, goal.ending.gait if isinstance(goal.ending, IntoGait) else None)


def braking_distance(history: History | None, goal: Travel) -> float:
    """The metres in which the present speed is easily lost, if the goal is to stop; and otherwise none."""
    if not (history and isinstance(goal.ending, Stop)):
        return 0.0
    speed = abs(history.frames.step[-1]) * RATE
    return distance_to_reach(speed, EASY.at(speed, goal.guide.scale).braking)


def make_turn_on_the_spot(library: MotionLibrary, history: History, goal: Turn) -> Segment:
    """A turn in small steps."""
    steps = step_on_the_spot(library.body, history.frames[-1:].remove_root_motion(), 0j, goal.angle)
    return Segment.on_the_spot(f"{MADE}turn on the spot", history, steps)


class ProceduralSegment:
    """Builds the travel for one goal, a move at a time. The library must have a stand, and a cycle for each gait."""

    def __init__(
        self, library: MotionLibrary, model: Model, history: History | None, goal: Travel, engine_parts: EngineParts
    ) -> None:
        self.library, self.body, self.model, self.goal = library, library.body, model, goal
        self.engine_parts = engine_parts
        self.cycle = cycle_of(library, goal.gait)
        share = _find_share_of_speed(library, history, goal)
        self.is_slowed = share < 1  # and so unlike any clip
        if self.is_slowed:
            self.cycle = self.cycle.scale_stride(make_stand_pose(library, IDLE), share)
        self.parts: list[Segment] = []
        self.opening = None
        if history is None:
            heading = goal.guide.course(goal.start) - float(np.angle(self.cycle.stride))
            first = self.cycle.play(goal.rng().random(), 1)
            history = self.opening = History(first, goal.start, goal.guide.point(goal.start), heading)
        self.now = history
        self.last_stand = goal.ending.stand if isinstance(goal.ending, Stop) else IDLE
        self.first_leg = int(goal.rng().integers(2))

    def make(self) -> Work[Segment]:
        """The travel that meets the goal, with every move procedural but for `engine_parts`."""
        ending = self.goal.ending
        if isinstance(ending, Stop):
            yield from self.stop()
        elif isinstance(ending, IntoGait):
            yield from self.change_to(ending)
        elif isinstance(ending, IntoFrames):
            yield from self.lead_into(ending.frames)
        else:
            self.set_off()
            yield from self.travel(self.goal.end)
        return replace(Segment.concatenate(self.parts), opening=self.opening)

    def set_off(self) -> None:
        """Gets into the gait, from a stand or from another gait."""
        label = int(self.now.frames.label[-1])
        if self.now.standing:
            if not self.engine_parts.start:
                self._start(self._ramp())
        elif label != self.goal.gait and self.library.motion_classes[label].travels and self.library.cycle(label):
            self._change(label, IntoGait(self.goal.gait))

    def travel(self, end: float) -> Work[None]:
        """Travels steadily to `end`, by the engine or, where that is not worth a search, by the gait's cycle."""
        cycles = (end - self.now.along) / abs(self.cycle.stride)
        is_worth_a_search = cycles > WORTH_A_SEARCH and self.goal.gait in self.library.captured_labels
        if (is_worth_a_search and not self.is_slowed) or self.now.standing:
            yield from self._search(replace(self.goal, end=max(end, self.now.along), ending=PassThrough(), facing=None))
        elif cycles > 0 or not self.parts:
            count = max(int(np.ceil(cycles * self.cycle.period)), 1)
            self._play(PhasedCycle(self.library, self.cycle, self.now.frames).play(count), NO_ENGINE)

    def lead_into(self, frames: Frames) -> Work[None]:
        """Travels to the moment nearest the goal's end that is in step with these frames."""
        cycle, stride = self.cycle, abs(self.cycle.stride)
        ahead = frames[:2]
        phase = cycle.find_phase(ahead, stepping_joints(self.library)) - len(ahead) / cycle.period
        if self.opening and self.room < FITTED_WITHIN * stride:  # the take may begin in any phase
            first = cycle.play(phase - self.room / stride - 1 / cycle.period, 1)
            self.now = self.opening = replace(self.opening, frames=first)
        elif self.now.standing:  # and set off on either leg
            ramp = self._ramp()
            starts = [ramp.start(leg) for leg in (0, 1)]
            spares = [(self.room - _length(start)) / stride - (phase - ends) for start, ends in starts]
            self.first_leg = int(np.argmin([abs(spare - round(spare)) for spare in spares]))
        self.set_off()
        if self.engine_parts.lead_in and self.room > FITTED_WITHIN * stride:
            yield from self._search(replace(self.goal, facing=None))
            return
        if self.room > FITTED_WITHIN * stride or self.now.standing:
            yield from self.travel(self.goal.end - stride)
        phased = PhasedCycle(self.library, cycle, self.now.frames)
        lead = phased.cycles_until(phase)
        count = round((lead + max(round(self.room / stride - lead), 0)) * cycle.period)
        travel = phased.play(max(count, 1))
        self._play(travel.inertialize_into(frames[:1], cycle.play(phase, 1), WINDOW), NO_ENGINE)

    def change_to(self, ending: IntoGait) -> Work[None]:
        """Travels on and changes gait, with the middle of the change at the goal's end."""
        self.set_off()
        frames, _ = change_gait(self.body, self.cycle, cycle_of(self.library, ending.gait), 0)
        yield from self.travel(self.goal.end - _length(frames[: len(frames) // 2]))
        self._change(self.goal.gait, ending)

    def stop(self) -> Work[None]:
        """Travels on and comes to a stand at the goal's end."""
        if not self.now.standing:
            if braking_distance(self.now, self.goal) <= self.room:
                self.set_off()
            yield from self._brake(self._ramp())
            return
        ramp = self._ramp() if any(self.engine_parts) else self._fit_to_short_way(self._ramp())
        if not self.engine_parts.start:
            self._start(ramp)
        if self.last_stand != identify_stand(self.library, ramp.stand):
            ramp = replace(ramp, stand=make_stand_pose(self.library, self.last_stand))
        yield from self._brake(ramp, steady=ramp.fast is self.cycle)

    @property
    def room(self) -> float:
        """The metres that are left to the goal's end."""
        return self.goal.end - self.now.along

    def _fit_to_short_way(self, ramp: Ramp) -> Ramp:
        """The ramp for a short way between two stands: no faster than there is room for, with strides that add up."""
        while ramp.fast is not ramp.slow and self._shortest_way(ramp) > self.room:
            slower = abs(ramp.fast.velocity) * SLOWER < abs(ramp.slow.velocity)
            ramp = replace(ramp, fast=ramp.slow if slower else ramp.fast.scale_stride(ramp.stand, SLOWER))
        shortest, step = self._shortest_way(ramp), abs(ramp.fast.stride) / 2
        if self.room > shortest + 2 * FITTED_WITHIN * step:
            return ramp
        length = shortest + max(np.ceil((self.room - shortest) / step), 0) * step
        share = max(self.room / length, SHORTEST_STRIDE)
        slow, fast = ramp.slow.scale_stride(ramp.stand, share), ramp.fast.scale_stride(ramp.stand, share)
        return replace(ramp, slow=slow, fast=fast)

    def _shortest_way(self, ramp: Ramp) -> float:
        (start, ends), (stop, begins) = ramp.start(self.first_leg), ramp.stop(0)
        return _length(start) + (begins - ends) % 0.5 * abs(ramp.fast.stride) + _length(stop)

    def _start(self, ramp: Ramp) -> None:
        self._play(ramp.start(self.first_leg)[0], f"{MADE}{self.library.labels[self.goal.gait]} start")

    def _change(self, first: int, ending: IntoGait) -> None:
        names, gaits = self.library.labels, (first, ending.gait)
        before, after = (self.cycle if gait == self.goal.gait else cycle_of(self.library, gait) for gait in gaits)
        frames, _ = PhasedCycle(self.library, before, self.now.frames).change_to(after, ending.through)
        self._play(frames, f"{MADE}change from {names[first]} to {names[ending.gait]}")

    def _search(self, goal: Travel) -> Work[None]:
        goal = replace(goal, start=self.now.along)
        self._add((yield from generate_captured(self.library, self.model, self.now, goal)))

    def _brake(self, ramp: Ramp, steady: bool = True) -> Work[None]:
        if steady and self.engine_parts.stop:
            yield from self._search(self.goal)
            return
        cycle, stride = ramp.fast, abs(ramp.fast.stride)
        for haste in HASTES if steady else HASTES[:1]:
            length = _length(replace(ramp, haste=haste).stop(0)[0])
            if length < self.room:
                break
        if steady and SQUEEZE * length > self.room:
            self._stop_at_once(ramp)
            return
        if steady and self.room > length + stride:
            yield from self.travel(self.goal.end - length - stride)
        # Of the stops on either leg, a little softer or harder, the one that ends nearest to the place.
        hastes = [haste * share for share in HASTE_SHARES] if steady else [haste]
        phased, choices = PhasedCycle(self.library, cycle, self.now.frames), []
        for stop, begins in (replace(ramp, haste=each).stop(leg) for each in hastes for leg in (0, 1)):
            spare = (self.room - _length(stop)) / stride
            lead = phased.cycles_until(begins)
            lead += max(round(spare - lead), 0)
            choices.append((abs(lead - spare), max(round(lead * cycle.period), 0), begins, stop))
        _, count, begins, stop = min(choices, key=lambda choice: choice[0])
        frames = phased.stop_after(count, stop, begins)
        if count:
            self._play(frames[:count], NO_ENGINE)
        self._play(frames[count:], f"{MADE}{self.library.labels[self.goal.gait]} stop", standing=True)

    def _stop_at_once(self, ramp: Ramp) -> None:
        """Joins a stop part of the way through: where it is most like the present frames, with the right way left."""

        def miss(stop: Frames) -> Array:
            lengths = np.abs(stop.step)
            return ((lengths.sum() - np.cumsum(lengths) - self.room) / (MISS * self.body.scale)) ** 2

        stops = [replace(ramp, haste=haste).stop(leg / 2)[0] for haste in HASTES for leg in range(4)]
        rest = lift_dragged_foot(self.body, enter_midway(self.library, self.now.frames, stops, SETTLING, miss))
        self._play(rest, f"{MADE}{self.library.labels[self.goal.gait]} stop", standing=True)

    def _ramp(self) -> Ramp:
        """The starts and stops of the present stand, or else of the one that the goal ends in."""
        stand = self.now.frames[-1:] if self.now.standing else make_stand_pose(self.library, self.last_stand)
        ramp = ramp_between(self.library, stand, self.goal.gait)
        return replace(ramp, slow=min(ramp.slow, self.cycle, key=lambda cycle: abs(cycle.velocity)), fast=self.cycle)

    def _play(self, frames: Frames, maker: str, standing: bool = False) -> None:
        """Adds frames that go straight on, bent along the guide."""
        guide, now = self.goal.guide, self.now
        along, course = now.along + advance_of(frames), np.angle(frames.track()[0][-1])
        furthest = self.goal.end if standing else np.inf  # a stop that is too long must not take the bend beyond
        courses = np.unwrap(guide.direction(np.minimum(np.r_[now.along, along], furthest)))
        bend = np.diff(courses)
        bend[:WINDOW] += wrap(courses[0] - now.heading - course) / len(bend[:WINDOW])
        heading = now.heading + frames.turn.sum() + bend.sum()
        segment = Segment.from_engine(maker, frames, along, bend, guide.point(along[-1]), heading)
        self._add(replace(segment, standing=standing))

    def _add(self, segment: Segment) -> None:
        self.parts.append(segment)
        self.now = self.now.after(segment)


def _find_share_of_speed(library: MotionLibrary, history: History | None, goal: Travel) -> float:
    """The share of its speed that the goal's gait has room to reach, if it is both entered and left on the way."""
    if not isinstance(goal.ending, Stop | IntoGait):
        return 1.0
    span = span_of(library, history, goal)
    if span.before == goal.gait or span.before is span.after is None:  # a start and a stop are fitted to each other
        return 1.0
    return span.share_within(goal.end - goal.start, with_lead=True)


def _length(frames: Frames) -> float:
    return float(abs(frames.track()[0][-1]))
