"""The one solver: from a Shot to its finished motion, whether it came from a curve or from a planner.

The cues become waypoints, the director makes a timeline of them around any kept frames, and that is finished and
checked. Where the shot has a Schedule, that sets the waits, the strides and the time at which each frame plays.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ..arrays import Array, between, nearest_index, runs, to_xy
from ..clips.frames import RATE, WINDOW
from ..clips.labels import IDLE
from ..engines.generative import GenerativeModel
from ..engines.segment import History
from ..errors import StridepathError
from ..generate.prompts import Prompting
from ..library.styles import Mix
from ..path.ground import Ground
from ..path.guide import Guide, make_guide
from ..path.stairs import Strides, strides
from ..pose.feet.scurry import quickened
from ..pose.feet.treads import steps_taken
from ..pose.result import Result
from ..pose.retakes import UnsoundTake, best_take
from ..request.shot import Clock, Effort, Kept, Shot
from ..request.spans import Style
from ..request.waypoints import Waypoint, in_order
from ..timeline.director import direct
from ..timeline.moves import Moves
from ..timeline.ranges import Outline, RangePlacer
from ..timeline.resolve import ResolvedCue, resolve
from ..timeline.timeline import Timeline
from ..work import Work
from .kept import as_result, edge_of
from .manners import MannerPlan
from .performer import Performer
from .pose_gaps import led_through_poses
from .poses import struck, with_poses
from .punctuality import excuse_cues, kept_on_schedule, play_on_schedule, scheduled_strides, waits_for_stands
from .reaching import aims_at_stops, with_time_to_act, within_reach
from .seats import with_seats
from .standing import stand_still
from .styling import in_styles
from .timing import Punctual

PAST_KEPT = 0.1  # metres beyond kept frames from which cues count, for a body of adult size
AT_STOP = 1e-3  # metres past a stop from where it has been left
SHORTEST_GAP = 3  # samples of missing ground that are worth a note
TIMINGS = 2  # tries that show where the take is on the frames that a span or a moving target depends on
MOST_NOTES = 5


class Rehearsal(NamedTuple):
    """How a shot goes. Its arrays have a row for each scene frame."""

    label: Array
    distance: Array  # metres along the path
    waypoints: list[Waypoint]  # in order, with those that spans need
    guide: Guide
    notes: list[str]


class _Stretch(NamedTuple):
    """New motion. It begins on the last of the kept frames that it leaves, and ends on the first that it meets."""

    timeline: Timeline
    clock: Clock
    leaves: Kept | None = None
    meets: Kept | None = None

    @property
    def own(self) -> slice:
        """Its frames that are not kept ones."""
        return slice(1 if self.leaves else 0, -1 if self.meets else None)


_Parts = list[_Stretch | Kept]  # in the order in which they play


def _ending(parts: _Parts) -> Timeline | None:
    """The new motion after the last kept frames. With none kept, that is all of it."""
    return parts[-1].timeline if isinstance(parts[-1], _Stretch) else None


def solve(performer: Performer, shot: Shot) -> Work[Result]:
    """The checked take of a shot, which begins on `shot.frame_start`. It is made again while the check finds fault."""

    def make(seed: int) -> Work[Result]:
        return (yield from solve_once(performer, replace(shot, seed=seed))).checked()

    try:
        return (yield from best_take(make, shot.seed))
    except UnsoundTake as error:
        if shot.schedule is None:
            raise
        raise UnsoundTake(f"On {shot.path.name}: {error}") from None


class Attempt(NamedTuple):
    """A take that has not been checked yet."""

    performer: Performer
    shot: Shot  # with its seats and poses worked out
    result: Result

    def checked(self) -> Result:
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


def solve_once(performer: Performer, shot: Shot) -> Work[Attempt]:
    """One unchecked take. Stops move to what the hands must reach, unless a planner has placed them for a schedule."""
    if shot.schedule:
        return _attempt(performer, shot)
    return within_reach(performer.retargeter.target, shot, partial(_attempt, performer))


def _attempt(performer: Performer, shot: Shot) -> Work[Attempt]:
    prompting = Prompting.of(performer.library, shot.cues)
    if prompting.prompts and not isinstance(performer.model, GenerativeModel) and shot.effort is not Effort.DRAFT:
        raise StridepathError(f"The engine {performer.engine!r} takes no prompts. Choose the engine 'diffusion'")
    solver, plan, waypoints = yield from _prepared(performer, shot if shot.schedule else prompting.steered(shot))
    shot = solver.shot
    parts = yield from solver.planned(waypoints, plan)
    ending = None if shot.schedule else _ending(parts)
    if ending and (steps := steps_taken(performer.library.body, ending, solver.guide)):
        solver = replace(solver, strides=_climbing_strides(performer, shot, np.interp(shot.ground.distance, *steps)))
        parts = yield from solver.planned(waypoints, plan)
    solver.check_pushes(parts)
    result = yield from solver.finished(parts, plan.mixes, prompting)
    notes = _unmet_notes(parts) + prompting.notes() + plan.notes(waypoints) + _ground_notes(shot.ground)
    return Attempt(performer, shot, result.noting(notes))


def stepped_up(performer: Performer, shot: Shot) -> Work[Shot]:
    """With the steps up to things, and the turns to them, that solving it would add. A rehearsal knows of none."""

    def tried(nearer: Shot) -> Work[Shot]:
        yield from _attempt(performer, nearer)
        return replace(nearer, cues=[*shot.cues, *nearer.cues[len(shot.cues) :]])  # whose stands are not lengthened

    if not any(any(aims_at_stops(shot, cue)) for cue in shot.cues):
        return shot
    return (yield from within_reach(performer.retargeter.target, shot, tried))


def rehearse(performer: Performer, shot: Shot) -> Work[Rehearsal]:
    """Directs the shot, and finishes nothing."""
    return with_time_to_act(performer.retargeter.target, shot, partial(_rehearsal, performer))


def _rehearsal(performer: Performer, shot: Shot) -> Work[Rehearsal]:
    solver, plan, waypoints = yield from _prepared(performer, Prompting.of(performer.library, shot.cues).steered(shot))
    placed = in_order((yield from solver.with_spans(waypoints, plan)), solver.shot.path)
    parts = yield from solver.directed(placed)
    return Rehearsal(*solver.outline_of_parts(parts), placed, solver.guide, _unmet_notes(parts))


def _unmet_notes(parts: _Parts) -> list[str]:
    return [note for part in parts if isinstance(part, _Stretch) for note in part.timeline.notes]


def _prepared(performer: Performer, shot: Shot) -> "Work[tuple[_Solver, MannerPlan, list[Waypoint]]]":
    """The solver of the shot with its seats and poses worked out, its manners, and what its cues ask for."""
    library, path = performer.library, shot.path
    shot = with_seats(performer, with_poses(performer, shot))
    waypoints = [waypoint for cue in shot.cues for waypoint in cue.waypoints()]
    if schedule := shot.schedule:
        kept, locks = (
            shot.kept and kept_on_schedule(shot, shot.kept),
            [kept_on_schedule(shot, each) for each in shot.locks],
        )
        shot = excuse_cues(performer, replace(shot, kept=kept, locks=locks), path)
        waypoints = [replace(each, frame=None) for each in waypoints] + waits_for_stands(performer, shot, waypoints)
        seconds = np.arange(shot.clock.seconds(shot.frame_start), schedule.times[-1], 1 / shot.clock.fps)
        plan = MannerPlan(library, performer.ratio, shot, np.interp(seconds, schedule.times, schedule.distance))
        return _Solver(performer, shot, scheduled_strides(performer, shot, plan.placed(waypoints))), plan, waypoints

    step = library.gaits[library.find_gait(shot.label)].step_length * performer.ratio
    solver = _Solver(performer, shot, _climbing_strides(performer, shot, step))
    plan = MannerPlan(library, performer.ratio, shot)
    solver.resolved(waypoints, shot.clock)  # whatever can be refused without a search is refused at once
    for _ in range(TIMINGS if plan.depends_on_timing else 0):
        outline = yield from solver.outline((yield from solver.with_spans(waypoints, plan)), np.inf)
        plan = replace(plan, timing=outline.distance)
    return solver, plan, waypoints


def _climbing_strides(performer: Performer, shot: Shot, steps: Array | float) -> Strides | None:
    """The strides that stairs and slopes leave to steps of this length, which may be given at each ground sample."""
    return strides(shot.path, shot.ground, performer.retargeter.target, steps)


def _ground_notes(ground: Ground) -> list[str]:
    gaps = [(first, last) for first, last in runs(ground.missing) if last - first >= SHORTEST_GAP]
    return [
        f"No ground was found from {ground.distance[first]:.1f} to {ground.distance[last - 1]:.1f} m, "
        "so the curve's own rise was used"
        for first, last in gaps[:MOST_NOTES]
    ]


@dataclass(frozen=True, eq=False)
class _Solver:
    performer: Performer
    shot: Shot
    strides: Strides | None  # as the ground and any schedule have them

    @cached_property
    def guide(self) -> Guide:
        guide = make_guide(self.shot.path, self.performer.library.body.scale, self.performer.ratio, self.strides)
        return replace(guide, ground=self.shot.ground)

    @cached_property
    def moves(self) -> Moves:
        performer, shot = self.performer, self.shot
        pushes = {self.own_frame(frame): push / performer.ratio for frame, push in shot.pushes.items()}
        if shot.schedule:
            model = Punctual(performer, shot.schedule)
            return Moves(performer.library, model, self.guide, shot.seed, shot.effort, slows_for_bends=False)
        return Moves(performer.library, performer.supplied, self.guide, shot.seed, shot.effort, pushes)

    def clock_after(self, kept: Kept | None) -> Clock:
        return Clock(kept.frame_end, self.shot.clock.fps) if kept else self.shot.clock

    def own_frame(self, scene_frame: int) -> int:
        return round(self.shot.clock.seconds(scene_frame) * RATE)

    def resolved(self, waypoints: Sequence[Waypoint], clock: Clock) -> list[ResolvedCue]:
        shot = self.shot
        return resolve(
            self.performer.library, self.guide, in_order(waypoints, shot.path), shot.label, shot.speed, clock
        )

    def planned(self, waypoints: list[Waypoint], plan: MannerPlan) -> Work[_Parts]:
        return (yield from self.directed((yield from self.with_spans(waypoints, plan))))

    def with_spans(self, waypoints: list[Waypoint], plan: MannerPlan) -> Work[list[Waypoint]]:
        """With those that ranges of frames, styles and facings need."""

        def outline(some: Sequence[Waypoint], until: float) -> Work[Outline]:
            return self.outline(plan.placed(some), until)

        placed = yield from RangePlacer(plan.library, plan.ratio, self.shot, outline).placed(waypoints)
        return plan.placed(placed)

    def directed(self, waypoints: Sequence[Waypoint], until: float = np.inf) -> Work[_Parts]:
        """As far as `until` metres at least."""
        last, shift = self.shot.kept, 0
        parts: _Parts = [last] if last else []
        for lock in self.shot.locks:
            stretch = yield from self.led_into(lock, last, shift, waypoints)
            assert stretch.meets
            last, shift = stretch.meets, stretch.meets.frame_start - lock.frame_start
            parts += [stretch, last]
        cues, edge = self.cues_after(last, waypoints)
        if cues:
            timeline = yield from self.direct_ending(cues, last, edge, until)
            parts.append(_Stretch(timeline, self.clock_after(last), last))
        return parts

    def direct_ending(
        self, cues: Sequence[ResolvedCue], kept: Kept | None, edge: History | None, until: float
    ) -> Work[Timeline]:
        """The new motion after the last kept frames, whose end is `edge`. With none kept, that is the whole take."""
        shot, clock = self.shot, self.clock_after(kept)
        if shot.schedule and shot.schedule.is_still and not kept:
            return (yield from stand_still(self.performer, self.moves, cues[0], shot.schedule.times[-1]))
        timeline = yield from direct(self.moves, _looping(cues) if shot.loop else cues, clock, edge, until)
        if shot.schedule:
            return play_on_schedule(timeline, self.guide, shot, clock.frame_start, None)
        last_push = max(map(self.own_frame, shot.pushes), default=0)
        return quickened(self.performer.library, timeline, self.guide, last_push)

    def cues_after(self, kept: Kept | None, waypoints: Sequence[Waypoint]) -> tuple[list[ResolvedCue], History | None]:
        """Those that are still to come, and the motion to lead on from."""
        cues = self.resolved(waypoints, self.clock_after(kept))
        if kept is None:
            return cues, None
        edge = edge_of(self.performer, self.shot, kept, self.guide, cues, at_end=True)
        stands_at_start = kept.distance[1] == 0 and edge.frames.label[-1] == IDLE  # so all of a wait there is to come
        waiting = self.wait_at(cues, edge) if kept.stood[1] or stands_at_start else None
        later = [cue for cue in cues if cue is not waiting and self.is_still_to_come(cue, kept, edge)]
        if waiting and ((left := (waiting.waypoint.wait or 0) - kept.stood[1]) > 0 or later):
            return [_waiting(waiting, edge, max(left, 0)), *later], edge  # time to spare is spent there too
        return later, edge

    def is_still_to_come(self, cue: ResolvedCue, kept: Kept, edge: History) -> bool:
        """Right at the end of kept frames, that is a stop that they have not made or a mark that they are early for."""
        ahead = (cue.along - edge.along) / self.guide.scale
        if abs(ahead) > PAST_KEPT:
            return ahead > 0
        is_unmade = (cue.stops or cue.waypoint.clip is not None) and cue.waypoint.at >= kept.distance[1] - AT_STOP
        return is_unmade if cue.due is None else cue.due > 0

    def wait_at(self, cues: Sequence[ResolvedCue], edge: History) -> ResolvedCue | None:
        """The one in the middle of which kept frames begin or end."""
        near = [cue for cue in cues if abs(cue.along - edge.along) <= PAST_KEPT * self.guide.scale]
        return next((cue for cue in near if cue.stops and not cue.waypoint.clip), None)

    def led_into(self, lock: Kept, last: Kept | None, shift: int, waypoints: Sequence[Waypoint]) -> Work[_Stretch]:
        """The way to a locked range, which moves by the `shift` of the one before unless a timed mark lies between."""
        clock = self.clock_after(last)
        *_, end = everything = self.resolved(waypoints, clock)
        edge = edge_of(self.performer, self.shot, lock, self.guide, everything, at_end=False)
        cues, left = self.cues_after(last, waypoints)
        earlier = [cue for cue in cues if cue.along < edge.along or cue.along == 0]
        frame = lock.frame_start + (shift if all(cue.due is None for cue in earlier) else 0)
        if lock.stood[0] and (waiting := self.wait_at(cues, edge)):
            earlier = [cue for cue in earlier if cue.along < waiting.along]
            turned = replace(waiting, waypoint=replace(waiting.waypoint, facing=edge.heading))
            earlier.append(_waiting(turned, edge, lock.stood[0] if lock.floats else 0))
        mark = replace(
            next((cue for cue in everything if cue.along >= edge.along and cue.along > 0), end),
            waypoint=Waypoint(self.guide.metres(edge.along), frame=frame),
            along=edge.along,
            due=None if lock.floats else clock.seconds(frame),
            kept=edge,
            enters=edge.frames,
        )
        timeline = yield from direct(self.moves, [*earlier, mark], clock, left)
        if self.shot.schedule:
            timeline = play_on_schedule(timeline, self.guide, self.shot, clock.frame_start, lock)
        reached = clock.frame_start + len(timeline.on_scene_frames(clock.fps)) - 1
        return _Stretch(timeline, clock, last, replace(lock, frame_start=reached))

    def outline(self, waypoints: Sequence[Waypoint], until: float) -> Work[Outline]:
        return self.outline_of_parts((yield from self.directed(waypoints, until)))

    def outline_of_parts(self, parts: _Parts) -> Outline:
        outlines = []
        for part in parts:
            if isinstance(part, Kept):
                count = len(part.motion)
                outlines.append(Outline(np.full(count, -1, np.int64), np.linspace(*part.distance, count)))
            else:
                outlines.append(self.outline_of(part.timeline, part.own))
        return Outline(*map(np.concatenate, zip(*outlines, strict=True)))

    def outline_of(self, timeline: Timeline, frames: slice) -> Outline:
        at = timeline.on_scene_frames(self.shot.clock.fps)[frames]
        distance = self.guide.sample(self.guide.distance, between(timeline.played.along, at))
        return Outline(timeline.frames.label[nearest_index(at, len(timeline))], distance)

    def check_pushes(self, parts: _Parts) -> None:
        for frame in sorted(self.shot.pushes):
            at, timeline = self.own_frame(frame), _ending(parts)
            if not (timeline and 0 < at < len(timeline) and timeline.played.engine[at] == self.performer.engine):
                raise StridepathError(f"The push on frame {frame} comes when the character is not under way. Move it")

    def styled(self, timeline: Timeline, clock: Clock, mixes: Sequence[tuple[Style, Mix]]) -> Timeline:
        frame, distance = self.whereabouts(timeline, clock)
        weighted = [(mix, cue.weights(frame, distance, RATE)) for cue, mix in mixes]
        return in_styles(self.performer.library, timeline, weighted)

    def prompted(self, timeline: Timeline, clock: Clock, prompting: Prompting) -> Work[Timeline]:
        model, played = self.performer.model, timeline.played
        if not (prompting.prompts and isinstance(model, GenerativeModel)):
            return timeline
        spans = [prompt.covers(*self.whereabouts(timeline, clock)) for prompt, _ in prompting.matched]
        own = played.engine == model.name
        own[0] = len(timeline.past) == 1  # or else it leads on from something
        if self.shot.loop:  # its two ends must meet
            own[:WINDOW] = own[-WINDOW:] = False
        frames = yield from prompting.on_path(model, timeline.frames, own, spans, self.shot.seed)
        return replace(timeline, played=replace(played, frames=frames))

    def whereabouts(self, timeline: Timeline, clock: Clock) -> tuple[Array, Array]:
        """The scene frame of each of its frames, and the metres along the path."""
        frame = clock.frame_start + np.cumsum(timeline.seconds) * clock.fps
        return frame, self.guide.sample(self.guide.distance, timeline.played.along)

    def finished(self, parts: _Parts, mixes: Sequence[tuple[Style, Mix]], prompting: Prompting) -> Work[Result]:
        shot, results = self.shot, []
        for part in parts:
            if isinstance(part, Kept):
                results.append(as_result(self.performer, shot, part))
                continue
            timeline = yield from self.prompted(self.styled(part.timeline, part.clock, mixes), part.clock, prompting)
            kept = part.leaves is not None, part.meets is not None
            timeline, cues = struck(self.performer, shot, timeline, self.guide, part.clock, kept)
            timeline = yield from led_through_poses(self.performer, timeline, cues, part.clock, shot.seed)
            finisher = replace(
                self.performer.finisher(shot.ground, part.clock),
                cues=cues,
                first_pose=part.leaves.motion[-1:] if part.leaves else None,
                last_pose=part.meets.motion[:1] if part.meets else None,
            )
            frames = (
                shot.clock.frame_at(shot.schedule.times[-1]) - part.clock.frame_start + 1 if shot.schedule else None
            )
            result = yield from finisher.on_path(timeline, self.guide, shot.loop, frames)
            results.append(result[part.own])
        return Result.joined(results, shot.clock.fps) if shot.kept or shot.locks else results[0]


def _waiting(cue: ResolvedCue, edge: History, seconds: float) -> ResolvedCue:
    """The part of a cue's wait that lies outside the kept frames."""
    return replace(cue, waypoint=replace(cue.waypoint, wait=seconds), along=edge.along, due=None)


def _looping(cues: Sequence[ResolvedCue]) -> list[ResolvedCue]:
    first, *middle, last = cues
    if first.stops or last.stops:  # both ends are one place
        first = replace(first, waypoint=replace(first.waypoint, wait=first.waypoint.wait or 0))
        last = replace(last, waypoint=replace(last.waypoint, wait=last.waypoint.wait or 0))
    return [first, *middle, replace(last, loops=True)]
