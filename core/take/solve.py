"""The one solver: from a Shot to its finished motion, whether it came from a curve or from a planner.

The cues become waypoints, the director makes a timeline of them around any kept frames, and that is finished and
checked. Where the shot has a Schedule, that sets the waits, the strides and the time at which each frame plays.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..arrays import Array, runs, to_xy
from ..clips.frames import RATE, WINDOW
from ..engines.contract import GenerativeModel
from ..errors import StridepathError
from ..generate.prompts import Prompting
from ..path.ground import Ground
from ..path.guide import Guide
from ..pose.feet.treads import measure_steps
from ..pose.result import Result
from ..pose.retakes import UnsoundTake, best_take
from ..request.acting import Carry, Reach
from ..request.cues import BaseCue, waypoints_of
from ..request.shot import Clock, Effort, Kept, Shot
from ..request.waypoints import Waypoint, in_order
from ..timeline.mixing import apply_mixes
from ..timeline.timeline import Timeline
from ..work import Work
from .directing import NewMotion, Parts, ShotDirector, find_ending, prepare_director
from .jumps import keep_flight_times, note_made_jumps
from .kept import make_kept_result
from .performer import Performer
from .pose_gaps import generate_through_poses
from .poses import align_steps
from .reaching import TOES, list_stop_aims, solve_with_time_to_act, solve_within_reach

SHORTEST_GAP = 3  # samples of missing ground that are worth a note
MOST_NOTES = 5


class Rehearsal(NamedTuple):
    """How a shot goes. Its arrays have a row for each scene frame."""

    label: Array
    distance: Array  # metres along the path
    waypoints: list[Waypoint]  # in order, with those that spans need
    guide: Guide
    notes: list[str]


def solve(performer: Performer, shot: Shot) -> Work[Result]:
    """The checked take of a shot, which begins on `shot.frame_start`. It is made again while the check finds fault."""

    def make(seed: int) -> Work[Result]:
        return (yield from solve_once(performer, replace(shot, seed=seed))).check()

    try:
        return (yield from best_take(make, shot.seed))
    except UnsoundTake as error:
        if shot.schedule is None:
            raise
        raise UnsoundTake(f"On {shot.path.name}: {error}") from None


class UncheckedTake(NamedTuple):
    """A take that has not been checked yet."""

    performer: Performer
    shot: Shot  # with its seats and poses worked out
    result: Result

    def check(self) -> Result:
        """The take with the check's verdict. A draft is never handed over, and is left as it is."""
        performer, shot, result = self
        if shot.effort is Effort.DRAFT:
            return result
        finisher = replace(performer.finisher(shot.ground, Clock(shot.frame_start, shot.clock.fps)), cues=shot.cues)
        if shot.schedule is None:
            return finisher.check(result, shot)
        seconds = shot.clock.seconds(shot.frame_start) + np.arange(len(result.motion)) / shot.clock.fps
        due = np.interp(seconds, shot.schedule.times, shot.schedule.places)
        is_excused = shot.schedule.is_excused(result.distance)
        return finisher.check(result, schedule=np.where(is_excused, to_xy(shot.path.at(result.distance)), due))


def solve_once(performer: Performer, shot: Shot) -> Work[UncheckedTake]:
    """One unchecked take. Stops move to what the hands must reach, unless a planner has placed them for a schedule."""
    if shot.schedule:
        return (yield from _make_take(performer, shot))
    shot = yield from locate_frame_spans(performer, shot)
    return (yield from solve_within_reach(performer.body, shot, partial(_make_take, performer)))


def locate_frame_spans(performer: Performer, shot: Shot, steered: Shot | None = None) -> Work[Shot]:
    """Tells each Reach and Carry with a span of frames where it begins and ends, so that stops can be fitted to it.

    That takes a rehearsal of the shot, or of the `steered` one that stands in for it.
    """
    stops = [each.at for each in waypoints_of(shot.cues) if each.stops]
    if not (stops and any(isinstance(cue, Reach | Carry) and cue.frames and not cue.ends for cue in shot.cues)):
        return shot
    distance = (yield from rehearse(performer, steered or shot)).distance

    def locate(frame: int) -> float:
        metres = float(distance[np.clip(frame - shot.frame_start, 0, len(distance) - 1)])
        stop = min(stops, key=lambda at: abs(at - metres))
        return stop if abs(stop - metres) < TOES * performer.size else metres

    def tell(cue: BaseCue) -> BaseCue:
        if not (isinstance(cue, Reach | Carry) and cue.frames):
            return cue
        first, last = cue.frames
        is_played = last >= shot.frame_start and first < shot.frame_start + len(distance)
        return replace(cue, rehearsed=(locate(first), locate(last))) if is_played else cue

    return replace(shot, cues=[tell(cue) for cue in shot.cues])


def _make_take(performer: Performer, shot: Shot) -> Work[UncheckedTake]:
    prompting = Prompting.of(performer.library, shot.cues)
    if prompting.prompts and not isinstance(performer.model, GenerativeModel) and shot.effort is not Effort.DRAFT:
        raise StridepathError(f"The engine {performer.engine!r} takes no prompts. Choose the engine 'diffusion'")
    director = yield from prepare_director(performer, shot if shot.schedule else prompting.steer_shot(shot))
    shot = director.shot
    parts = yield from director.direct_all()
    ending = None if shot.schedule else find_ending(parts)
    if ending and (steps := measure_steps(performer.library.body, ending, director.guide)):
        director = director.with_steps(np.interp(shot.ground.distance, *steps))
        parts = yield from director.direct_all()
    director.check_pushes(parts)
    result = yield from _finish(director, parts, prompting)
    notes = (
        _list_unmet_notes(parts)
        + prompting.notes()
        + note_made_jumps(shot.cues)
        + director.plan.notes(director.asked)
        + _list_ground_notes(shot.ground)
    )
    return UncheckedTake(performer, shot, result.noting(notes))


def step_up(performer: Performer, shot: Shot) -> Work[Shot]:
    """The shot with the steps up to things, and the turns to them, that solving it would add."""

    def try_out(nearer: Shot) -> Work[Shot]:
        yield from _make_take(performer, nearer)
        return replace(nearer, cues=[*shot.cues, *nearer.cues[len(shot.cues) :]])  # whose stands are not lengthened

    shot = yield from locate_frame_spans(performer, shot)
    if not any(any(list_stop_aims(shot, cue)) for cue in shot.cues):
        return shot
    return (yield from solve_within_reach(performer.body, shot, try_out))


def rehearse(performer: Performer, shot: Shot) -> Work[Rehearsal]:
    """Directs the shot, and finishes nothing."""
    return solve_with_time_to_act(performer.body, shot, partial(_direct_only, performer))


def _direct_only(performer: Performer, shot: Shot) -> Work[Rehearsal]:
    shot = Prompting.of(performer.library, shot.cues).steer_shot(shot)
    director = yield from prepare_director(performer, shot)
    placed = in_order((yield from director.place_spans()), director.shot.path)
    parts = yield from director.direct(placed)
    return Rehearsal(*director.outline(parts), placed, director.guide, _list_unmet_notes(parts))


def _list_unmet_notes(parts: Parts) -> list[str]:
    return [note for part in parts if isinstance(part, NewMotion) for note in part.timeline.notes]


def _list_ground_notes(ground: Ground) -> list[str]:
    gaps = [(first, last) for first, last in runs(ground.missing) if last - first >= SHORTEST_GAP]
    return [
        f"No ground was found from {ground.distance[first]:.1f} to {ground.distance[last - 1]:.1f} m, "
        "so the curve's own rise was used"
        for first, last in gaps[:MOST_NOTES]
    ]


def _finish(director: ShotDirector, parts: Parts, prompting: Prompting) -> Work[Result]:
    """Poses the character on each stretch of new motion, and joins those to the kept frames."""
    performer, shot, guide, results = director.performer, director.shot, director.guide, []
    for part in parts:
        if isinstance(part, Kept):
            results.append(make_kept_result(performer, shot, part))
            continue
        frame = part.clock.frame_start + np.cumsum(part.timeline.seconds) * part.clock.fps
        distance = guide.sample(guide.distance, part.timeline.played.along)
        mixes = [(mix, cue.weights(frame, distance, RATE)) for cue, mix in director.plan.mixes]
        asked = [name for each in waypoints_of(shot.cues) for name in (each.clip, each.idle) if name]
        timeline = apply_mixes(performer.library, part.timeline, mixes, asked)
        spans = [prompt.covers(frame, distance) for prompt, _ in prompting.matched]
        timeline = yield from _apply_prompts(performer, shot, timeline, prompting, spans)
        kept = part.leaves is not None, part.meets is not None
        timeline, cues = align_steps(performer, shot, timeline, guide, part.clock, kept)
        timeline = yield from generate_through_poses(performer, timeline, cues, part.clock, shot.seed)
        timeline = keep_flight_times(timeline, guide, cues)
        finisher = replace(
            performer.finisher(shot.ground, part.clock),
            cues=cues,
            seed=shot.seed,
            only_stands=bool(shot.schedule and shot.schedule.is_still),
            first_pose=part.leaves.motion[-2:] if part.leaves else None,
            last_pose=part.meets.motion[:2] if part.meets else None,
        )
        frames = shot.clock.frame_at(shot.schedule.times[-1]) - part.clock.frame_start + 1 if shot.schedule else None
        result = yield from finisher.on_path(timeline, guide, shot.loop, frames)
        results.append(result[part.own])
    return Result.concatenate(results, shot.clock.fps) if shot.all_kept else results[0]


def _apply_prompts(
    performer: Performer, shot: Shot, timeline: Timeline, prompting: Prompting, spans: Sequence[Array]
) -> Work[Timeline]:
    """The timeline with its engine's own frames made again as the prompts say. `spans` has the frames of each."""
    model, played = performer.model, timeline.played
    if not (prompting.prompts and isinstance(model, GenerativeModel)):
        return timeline
    own = played.engine == model.name
    own[0] = len(timeline.past) == 1  # or else it leads on from something
    if shot.loop:  # its two ends must meet
        own[:WINDOW] = own[-WINDOW:] = False
    frames = yield from prompting.apply_to_path(model, timeline.frames, own, spans, shot.seed)
    return replace(timeline, played=replace(played, frames=frames))
