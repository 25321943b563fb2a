"""The pass that makes the steps at a door, in the time for which the character was directed to wait there.

It takes over the last steps of the walk there and the first of the walk on, as a sit does.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from ...arrays import wrap
from ...body import ik
from ...motion import quat
from ...request.doors import DoorCue, DoorPlan
from ...request.seats import Stance
from ..performance import Performance
from .approach import SMOOTHING, StanceApproach, face_headings, find_free_rows, find_wait, join_feet, ramp
from .footwork import FootPlace, Footwork, StanceSteps, step_through
from .sit_feet import bend_knees_over_toes

# Seconds.
TAKING_HOLD = 0.25  # from the last step up to a door to the first with it
FINISHING = 0.4  # from the last step with it to the first away
PASSING = 0.75
SHORTEST_FOOTWORK = 1.4
LETTING_GO = 1.0  # with which a take ends at a door

TEMPOS = (0.3, 1.15)  # times their own length, that the steps may take
SLACK = np.radians(20)  # by which the facing may be missed as the hand takes hold
AS_IT_STANDS = 0.12  # metres, for a body of adult size, within which feet that go no further are at a stance


def write_way_in(
    footwork: Footwork, plans: Sequence[DoorPlan], feet: Sequence[FootPlace], stop: complex, due: Sequence[int]
) -> StanceSteps:
    """The steps through each plan's stances, for one whose legs that are `due` have yet to step up to the `stop`."""
    stances = [each for plan in plans for each in zip(plan.stances, _list_pauses(plan), strict=True)]
    passed = [(stance._replace(slack=SLACK), pause) for stance, pause in stances[:-1]]
    return step_through(footwork, [*passed, stances[-1]], feet, stop, due)


def _list_pauses(plan: DoorPlan) -> list[float]:
    """The seconds for which the feet stay in each stance. A leaf that is pushed shut must first pass the body."""
    pauses = [0.0] * (len(plan.stances) - 1) + [FINISHING]
    pauses[0] = TAKING_HOLD + PASSING * (plan.face > 0 and plan.angles[1] < plan.angles[0])
    return pauses


def write_way_out(
    footwork: Footwork, stance: Stance, feet: Sequence[FootPlace], stop: complex, due: Sequence[int]
) -> StanceSteps:
    """The steps from the last stance into the walk on, backward in time."""
    return step_through(footwork, [(stance, 0.0)], feet, stop, due)


def estimate_footwork(
    footwork: Footwork, plans: Sequence[DoorPlan], stop: complex, before: complex | None, after: complex | None
) -> float:
    """The seconds of a stop's steps. `before` and `after` are a stride along the walks beside it, if it has those.

    Which foot comes first is not known yet, so it is the mean for both.
    """
    last, seconds = plans[-1].stances[-1], 0.0
    for first in (0, 1):
        for side, beside in ((-1, before), (1, after)):
            if beside is None:
                continue
            heading = float(np.angle(side * (beside - stop)))
            feet = [
                footwork.place(leg, stop + (beside - stop) * (0.6 + 0.7 * (leg == first)), heading) for leg in (0, 1)
            ]
            start = feet, stop, [first, 1 - first]
            way = write_way_in(footwork, plans, *start) if side < 0 else write_way_out(footwork, last, *start)
            seconds += way.seconds / 2
    return max(seconds, SHORTEST_FOOTWORK) + LETTING_GO * (after is None)


def step_to_doors(performance: Performance) -> Performance:
    """Replaces the wait at each door that takes footwork with those steps."""
    plans = [cue.plan for cue in performance.cues_of(DoorCue) if cue.plan and cue.plan.has_footwork]
    for stop, own in groupby(plans, lambda plan: plan.stop):
        if wait := find_wait(performance, stop):
            performance = _replace_wait(performance, list(own), *wait)
    return performance


def _replace_wait(performance: Performance, plans: Sequence[DoorPlan], first: int, end: int) -> Performance:
    body, fps = performance.body, performance.fps
    rows = np.arange(*find_free_rows(performance, first, end))
    ways = (
        StanceApproach(performance, rows, first - rows[0]),
        StanceApproach(performance, rows[::-1], rows[-1] + 1 - end),
    )
    scripts = _write_ways(ways, plans)
    room = (len(rows) - 1 - ways[0].origin - ways[1].origin) / fps
    tempo = float(np.clip(room / (scripts[0].seconds + scripts[1].seconds), *TEMPOS))
    (on, on_feet), (off, off_feet) = (
        way.step(way.time_swings(script.walked, script.steps, tempo), np.zeros(0, complex))
        for way, script in zip(ways, scripts, strict=True)
    )
    count = np.arange(len(rows))
    middle = round(len(rows) - 1 - ways[1].origin - scripts[1].seconds * tempo * fps)
    share = ramp(count, ways[0].origin, len(rows) - 1 - ways[1].origin)  # of the second walk's standing pose
    hips = on.hips + (off.hips[::-1] - off.hips[-1]) + (off.hips[-1] - on.hips[-1]) * share[:, None]
    heading = on.heading + (off.heading[::-1] - off.heading[-1]) + wrap(off.heading[-1] - on.heading[-1]) * share
    weight = np.minimum(on.weight, off.weight[::-1])
    rotations = quat.slerp(ways[0].walking, ways[1].walking[::-1], share[:, None])
    feet = [join_feet(one[:middle], other[::-1][middle:]) for one, other in zip(on_feet, off_feet, strict=True)]

    motion = face_headings(body, rotations, hips, heading, weight, fps)
    reach = ik.measure_reach(body, performance.motion[rows])
    drops = ik.measure_drops(body, motion, [foot.as_target() for foot in feet], reach)
    motion = ik.lower_pelvis(motion, drops, SMOOTHING * fps, weight, drops.max(axis=1))
    motion = bend_knees_over_toes(body, motion, feet, weight)
    own = slice(ways[0].first, len(rows) - ways[1].first)
    contacts, waiting = performance.contacts.copy(), np.array(performance.waiting)
    contacts[rows[own]] = np.r_[on.contacts[:middle], off.contacts[::-1][middle:]][own]
    waiting[first:end] = False
    return replace(performance.with_rows(rows[own], motion[own]), contacts=contacts, waiting=waiting)


def _write_ways(ways: Sequence[StanceApproach], plans: Sequence[DoorPlan]) -> tuple[StanceSteps, StanceSteps]:
    """The way in and the way out. Where the take ends at the door, the way in ends on the feet that it ends on."""
    footwork, last = ways[0].footwork, plans[-1].stances[-1]
    way_in, (feet, stop, due) = write_way_in(footwork, plans, *ways[0].read_start()), ways[1].read_start()
    is_there = abs(stop - last.place) < AS_IT_STANDS * footwork.scale
    if due or not (is_there and abs(wrap(ways[1].heading - last.facing)) < SLACK):
        return way_in, write_way_out(footwork, last, feet, stop, due)
    landings = [*way_in.walked, *(step.foot for step in way_in.steps)]
    for leg, n in {foot.leg: n for n, foot in enumerate(landings)}.items():
        landings[n] = feet[leg]._replace(facing=landings[n].facing + wrap(feet[leg].facing - landings[n].facing))
    count = len(way_in.walked)
    steps = [step._replace(foot=foot) for step, foot in zip(way_in.steps, landings[count:], strict=True)]
    return way_in._replace(walked=landings[:count], steps=steps), StanceSteps([], [], [], 0.0, ())
