"""What a Schedule adds to the solving of a shot: a wait for each stand, strides for its speeds, and its times."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, constant_runs, norm, runs, smooth, to_xy, wrap
from ..clips.frames import RATE
from ..engines.goals import FACING_SLACK
from ..engines.segment import History, Segment
from ..library.joins import find_part_to_perform
from ..locomotion.procedural import advance_of
from ..locomotion.stride import gait_limits, strides_for_speeds
from ..path.guide import Guide
from ..path.path import Path
from ..path.stairs import StrideScales, find_stride_scales
from ..request.cues import PerformClip
from ..request.jumps import list_jump_plans
from ..request.schedule import RAMP, Schedule
from ..request.shot import Kept, Shot
from ..request.waypoints import SAME_PLACE, Waypoint, in_order
from ..timeline.moves import Moves, is_at_rest
from ..timeline.resolve import ResolvedCue
from ..timeline.scheduled import playing_times
from ..timeline.timeline import Timeline
from ..timeline.waits import play_idle
from ..work import Work
from .performer import Performer

# Seconds.
STOP_OR_START = 0.5  # of a stand, that go on each
SHORTEST_WAIT = 0.2
SHORTEST_TURN = 0.6
STRIDE_SMOOTHING = 0.4
OUT_OF_STEP = 3  # at most, that someone who only stands has stood before the take begins

TURN_RATE = np.radians(150)  # a second, beyond the shortest turn


class ClipSpan(NamedTuple):
    """The room and the time that a Perform Clip takes."""

    first: float  # metres along the path
    last: float
    seconds: float
    from_rest: bool  # whether the character stops for it


def measure_clip(performer: Performer, cue: PerformClip, label: str | None) -> ClipSpan:
    """What the cue takes of a character who arrives in this gait."""
    library = performer.library
    frames, point = find_part_to_perform(library, cue.clip, library.find_gait(label))
    advance = advance_of(frames) * performer.ratio
    first = float(cue.at - advance[point])
    return ClipSpan(first, first + float(advance[-1]), len(frames) / RATE, is_at_rest(library, frames[:1]))


def turn_seconds(angle: float) -> float:
    """Roughly how long a turn on the spot through this angle takes."""
    return 0.0 if angle < FACING_SLACK else SHORTEST_TURN + angle / TURN_RATE


def seconds_to_face(path: Path, around: Array, facing: float) -> float:
    """The time to turn to a facing, and back to the way on. `around` has distances before, at and after the stop."""
    ways = np.diff(to_xy(path.at(around)))
    return sum(turn_seconds(abs(wrap(np.angle(way) - facing))) for way in ways if way)


def find_detours(path: Path, detoured: Path) -> list[tuple[float, float]]:
    """The first and last distance of each stretch in which `detoured` leaves the path, whose distances it shares."""
    distance = detoured.distance
    is_off = norm(detoured.points - path.at(distance)) > SAME_PLACE / 10
    return [(distance[max(first - 1, 0)], distance[min(last, len(distance) - 1)]) for first, last in runs(is_off)]


def find_excused_spans(performer: Performer, shot: Shot, planned: Path) -> list[tuple[float, float]]:
    """The first and last distance of each clip and jump, and of wherever the shot's path has left the `planned` one."""
    spans = [] if shot.path is planned else find_detours(planned, shot.path)
    spans += [measure_clip(performer, cue, shot.label)[:2] for cue in shot.cues if isinstance(cue, PerformClip)]
    spans += [(plan.begin, plan.end) for plan in list_jump_plans(shot.cues)]
    return [(first - RAMP * performer.size, last + RAMP * performer.size) for first, last in spans]


def plan_waits(performer: Performer, shot: Shot, asked: Sequence[Waypoint]) -> list[Waypoint]:
    """The waits that fill the schedule's stands, with what the `asked` waypoints leave of them.

    Time to spare on the way to a seat is spent sitting, and time to spare for a clip is spent before it.
    """
    schedule, waits = shot.schedule, []
    assert schedule
    for first, last in runs(schedule.stands & ~schedule.excused):
        at = float(schedule.distance[first])
        facings = [each.facing for each in asked if each.facing is not None and abs(each.at - at) < SAME_PLACE]
        wait = _measure_rest(schedule, first, last)
        around = schedule.distance[[max(first - RATE, 0), first, min(last + RATE, len(schedule.times)) - 1]]
        wait -= seconds_to_face(shot.path, around, facings[-1]) if facings else 0
        waits.append(Waypoint(at, wait=max(wait, SHORTEST_WAIT)))
    for cue in shot.cues:
        if isinstance(cue, PerformClip) and (clip := measure_clip(performer, cue, shot.label)).from_rest:
            apart = np.abs(schedule.distance - np.clip(schedule.distance, clip.first, clip.last))
            beside = apart < RAMP * schedule.size
            stood = sum(_measure_rest(schedule, *rows) for rows in runs(schedule.stands & beside))
            waits.append(Waypoint(cue.at, wait=max(stood - clip.seconds, SHORTEST_WAIT)))
    return waits


def _measure_rest(schedule: Schedule, first: int, last: int) -> float:
    """The length of the stand in these rows, less what goes on coming to rest and setting off."""
    walks_up = first > 0 and not schedule.shuffles[first - 1]
    walks_off = last < len(schedule.stands) and not schedule.shuffles[last]
    return (last - first) / RATE - STOP_OR_START * [walks_up, walks_off].count(True)


def plan_strides(performer: Performer, shot: Shot, waypoints: Sequence[Waypoint]) -> StrideScales:
    """The stride along the path that suits the schedule's speeds and the ground, in the manners of these waypoints."""
    library, schedule = performer.library, shot.schedule
    assert schedule
    labels = np.full(len(schedule.times), library.find_gait(shot.label), np.int64)
    paces = np.ones((len(labels), 2))
    for waypoint in in_order(waypoints, shot.path):
        onward = schedule.distance >= waypoint.at
        if waypoint.manner is not None:
            labels[onward], paces[onward] = waypoint.manner, waypoint.pace
        elif waypoint.label is not None:
            labels[onward] = library.find_gait(waypoint.label)
    speeds = schedule.speed / (performer.ratio * paces.prod(axis=1))
    travels = ~(schedule.stands | schedule.shuffles | schedule.excused)
    shares = np.ones(len(labels))
    for first, last in constant_runs(np.where(travels, labels, -1)):
        if travels[first]:
            label = int(labels[first])
            limits = gait_limits(library, label, performer.model.for_gaits(label).widen_gait(library.gaits[label]))
            shares[first:last] = strides_for_speeds(limits, speeds[first:last])
    shares = smooth(shares, STRIDE_SMOOTHING * RATE) * schedule.stride

    steps = np.array([library.gaits[label].step_length for label in labels.tolist()]) * paces[:, 0] * performer.ratio
    steps = np.interp(shot.ground.distance, schedule.distance, steps)
    climbing = find_stride_scales(shot.path, shot.ground, performer.body, steps)
    if climbing is None:
        return StrideScales(schedule.distance, shares)
    shares = np.minimum(shares, np.interp(schedule.distance, climbing.distance, climbing.share))
    return StrideScales(schedule.distance, shares, climbing.flights)


def fit_kept_to_schedule(shot: Shot, kept: Kept) -> Kept:
    """The kept frames as the director is to see them. It leads up to them untimed, and the schedule then times that."""
    assert shot.schedule
    first, last = (shot.schedule.stood(shot.clock.seconds(frame)) for frame in (kept.frame_start, kept.frame_end))
    first, last = (max(seconds - STOP_OR_START, SHORTEST_WAIT) if seconds else 0 for seconds in (first, last))
    return replace(kept, floats=True, stood=(first, last))


def play_on_schedule(timeline: Timeline, guide: Guide, shot: Shot, first: int, meets: Kept | None) -> Timeline:
    """The timeline with each frame played when the schedule gets that far.

    It begins on the scene frame `first`, and ends with the schedule, or exactly where the frames that it `meets` begin.
    """
    schedule = shot.schedule
    assert schedule
    if meets or first != shot.clock.frame_start:
        end = shot.clock.seconds(meets.frame_start) if meets else schedule.times[-1]
        schedule = schedule.during(shot.clock.seconds(first), end)
    if meets:  # a stop there must be over in time, and cannot be cut short
        schedule = replace(schedule, stands=np.r_[schedule.stands[:-1], False])
    played = playing_times(timeline, guide, schedule)
    if meets:
        played *= schedule.times[-1] / played[-1]
    return replace(timeline, seconds=np.diff(played, prepend=0))


def stand_still(moves: Moves, cue: ResolvedCue, seconds: float) -> Work[Timeline]:
    """A stand of this length at the cue. It begins part of the way in, so that neighbours do not sway as one."""
    library, rng = moves.library, np.random.default_rng(moves.seed)
    heading, stood = cue.waypoint.facing or 0.0, 1 + int(rng.integers(OUT_OF_STEP * RATE))
    if len(library.stands):
        history = moves.begin_standing(heading, cue.stand).history
    else:
        calmest = library.find_calmest_frame(library.find_gait(None))
        history = History(library.frames[calmest : calmest + 1], 0.0, moves.guide.point(0), heading, standing=True)
    count = max(round(seconds * RATE), 1)
    idle = yield from play_idle(moves, history, cue.stand, stood + count)
    shown = Segment.on_the_spot(str(idle.engine[-1]), history, idle.frames[stood:])
    return moves.begin(replace(history, frames=idle.frames[:stood]), heading).then(shown, seconds / count, rigid=True)
