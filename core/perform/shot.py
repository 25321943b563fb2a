"""One request to follow a path, from its cues to its finished motion."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Array, between, nearest_index, runs
from ..clips.frames import RATE
from ..direct.director import direct
from ..direct.mixing import in_mix, is_blend
from ..direct.moves import Moves
from ..direct.posture import in_style
from ..direct.ranges import Outline, RangePlacer
from ..direct.resolve import ResolvedCue, resolve
from ..direct.timeline import Timeline
from ..errors import StridepathError
from ..finish.result import Result
from ..finish.scurry import quickened
from ..finish.treads import steps_taken
from ..library.styles import Mix
from ..path.ground import Ground
from ..path.guide import Guide, make_guide
from ..path.stairs import strides
from ..request.shot import Clock, Kept, Shot
from ..request.spans import Style
from ..request.waypoints import SAME_PLACE, Waypoint, in_order
from ..work import Work
from .kept import as_result, edge_of
from .manners import MannerPlan
from .performer import Performer

PAST_KEPT = 0.1  # metres beyond kept frames from which cues count, for a body of adult size
SHORTEST_GAP = 3  # samples of missing ground that are worth a note
TIMINGS = 2  # tries that show where the take is on the frames that a span or a moving target depends on
MOST_NOTES = 5


class _Parts(NamedTuple):
    """The new motion before and after the kept frames. With none kept, all of it is after."""

    before: Timeline | None
    after: Timeline | None


def solve(performer: Performer, shot: Shot) -> Work[Result]:
    solver, plan = _Solver(performer, shot), MannerPlan(performer.library, performer.ratio, shot)
    waypoints = [waypoint for cue in shot.cues for waypoint in cue.waypoints()]
    solver.resolved(waypoints, shot.clock)  # whatever can be refused without a search is refused at once
    for _ in range(TIMINGS if plan.depends_on_timing else 0):
        outline = yield from solver.outline((yield from solver.with_spans(waypoints, plan)), np.inf)
        plan = replace(plan, timing=outline.distance)
    parts = yield from solver.planned(waypoints, plan)
    if parts.after and (steps := steps_taken(performer.library.body, parts.after, solver.guide)):
        solver = replace(solver, steps=np.interp(shot.ground.distance, *steps))
        parts = yield from solver.planned(waypoints, plan)
    solver.check_pushes(parts)
    result = yield from solver.finished(parts, plan.mixes)
    return result.noting(plan.notes(waypoints) + _ground_notes(shot.ground))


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
    steps: Array | None = None  # metres that a step covers at each of the ground's samples, once that is known

    @cached_property
    def guide(self) -> Guide:
        library, ratio, shot = self.performer.library, self.performer.ratio, self.shot
        step = library.gaits[library.find_gait(shot.label)].step_length * ratio
        shortened = strides(
            shot.path, shot.ground, self.performer.retargeter.target, step if self.steps is None else self.steps
        )
        return replace(make_guide(shot.path, library.body.scale, ratio, shortened), ground=shot.ground)

    @cached_property
    def moves(self) -> Moves:
        performer, shot = self.performer, self.shot
        pushes = {self.own_frame(frame): push / performer.ratio for frame, push in shot.pushes.items()}
        return Moves(performer.library, performer.supplied, self.guide, shot.seed, shot.effort, pushes)

    @property
    def clock_after(self) -> Clock:
        kept, clock = self.shot.kept, self.shot.clock
        return Clock(kept.frame_end, clock.fps) if kept else clock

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
        kept, clock = self.shot.kept, self.clock_after
        cues = self.resolved(waypoints, clock)
        cues = _as_far_as(_looping(cues) if self.shot.loop else cues, until)
        if kept is None:
            return _Parts(None, self.quickened((yield from direct(self.moves, cues, clock))))
        before = after = None
        if kept.led_into:
            before = yield from direct(self.moves, self.cues_before(kept, waypoints), self.shot.clock)
        edge = edge_of(self.performer, self.shot, kept, self.guide, at_end=True)
        if later := [cue for cue in cues if cue.along > edge.along + PAST_KEPT * self.guide.scale]:
            after = self.quickened((yield from direct(self.moves, later, clock, edge)))
        return _Parts(before, after)

    def quickened(self, timeline: Timeline) -> Timeline:
        last_push = max(map(self.own_frame, self.shot.pushes), default=0)
        return quickened(self.performer.library, timeline, self.guide, last_push)

    def cues_before(self, kept: Kept, waypoints: Sequence[Waypoint]) -> list[ResolvedCue]:
        """Those before the kept frames, and a mark where they begin."""
        clock = self.shot.clock
        edge = edge_of(self.performer, self.shot, kept, self.guide, at_end=False)
        cues = self.resolved(waypoints, clock)
        earlier = [cue for cue in cues if cue.along < edge.along or cue.along == 0]
        mark = Waypoint(self.guide.metres(edge.along), frame=kept.frame_start)
        due = clock.seconds(kept.frame_start)
        return [*earlier, replace(cues[len(earlier)], waypoint=mark, along=edge.along, due=due, kept=edge)]

    def outline(self, waypoints: Sequence[Waypoint], until: float) -> Work[Outline]:
        before, after = yield from self.directed(waypoints, until)
        kept, parts = self.shot.kept, []
        if before:
            parts.append(self.outline_of(before, slice(-1)))
        if kept:
            parts.append(
                Outline(np.full(len(kept.motion), -1, np.int64), np.linspace(*kept.distance, len(kept.motion)))
            )
        if after:
            parts.append(self.outline_of(after, slice(1 if kept else 0, None)))
        return Outline(*map(np.concatenate, zip(*parts, strict=True)))

    def outline_of(self, timeline: Timeline, frames: slice) -> Outline:
        at = timeline.on_scene_frames(self.shot.clock.fps)[frames]
        distance = self.guide.sample(self.guide.distance, between(timeline.played.along, at))
        return Outline(timeline.frames.label[nearest_index(at, len(timeline))], distance)

    def check_pushes(self, parts: _Parts) -> None:
        for frame in sorted(self.shot.pushes):
            at, timeline = self.own_frame(frame), parts.after
            if not (timeline and 0 < at < len(timeline) and timeline.played.engine[at] == self.performer.engine):
                raise StridepathError(f"The push on frame {frame} comes when the character is not under way. Move it")

    def styled(self, timeline: Timeline | None, clock: Clock, mixes: Sequence[tuple[Style, Mix]]) -> Timeline | None:
        if timeline is None or not mixes:
            return timeline
        frame = clock.frame_start + np.cumsum(timeline.seconds) * clock.fps
        distance = self.guide.sample(self.guide.distance, timeline.played.along)
        wanted = {style: np.zeros(len(timeline)) for _, mix in mixes for style in mix}
        for cue, mix in mixes:  # a later cue has its way over an earlier
            weight = cue.weights(frame, distance, RATE)
            wanted = {style: shares + weight * (mix.get(style, 0) - shares) for style, shares in wanted.items()}
        if any(is_blend(mix) for _, mix in mixes):
            return in_mix(self.performer.library, timeline, wanted)
        frames = in_style(self.performer.library, timeline.frames, wanted)
        return replace(timeline, played=replace(timeline.played, frames=frames))

    def finished(self, parts: _Parts, mixes: Sequence[tuple[Style, Mix]]) -> Work[Result]:
        shot, kept = self.shot, self.shot.kept
        parts = _Parts(self.styled(parts.before, shot.clock, mixes), self.styled(parts.after, self.clock_after, mixes))
        finisher = replace(self.performer.finisher(shot.ground, shot.clock), cues=shot.cues)
        if kept is None:
            assert parts.after
            return (yield from finisher.on_path(parts.after, self.guide, shot.loop))
        results = [as_result(self.performer, shot, kept)]
        if parts.before:
            lead = yield from replace(finisher, last_pose=kept.motion[:1]).on_path(parts.before, self.guide)
            results.insert(0, lead[:-1])
        if parts.after:
            finisher = replace(finisher, clock=self.clock_after, first_pose=kept.motion[-1:])
            rest = yield from finisher.on_path(parts.after, self.guide)
            results.append(rest[1:])
        return Result.joined(results, shot.clock.fps)


def _looping(cues: Sequence[ResolvedCue]) -> list[ResolvedCue]:
    first, *middle, last = cues
    if first.stops or last.stops:  # both ends are one place
        first = replace(first, waypoint=replace(first.waypoint, wait=first.waypoint.wait or 0))
        last = replace(last, waypoint=replace(last.waypoint, wait=last.waypoint.wait or 0))
    return [first, *middle, replace(last, loops=True)]


def _as_far_as(cues: list[ResolvedCue], metres: float) -> list[ResolvedCue]:
    """Those on which the take depends up to there: a later mark changes the timing of the way to it."""
    first = next((n for n, cue in enumerate(cues) if cue.waypoint.at > metres - SAME_PLACE), len(cues))
    last = next((n for n in range(first, len(cues)) if cues[n].due is not None), first)
    return cues[: last + 1]
