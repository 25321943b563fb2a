"""Directs a Shot: from its cues to timelines, with its kept frames between them. Nothing is finished here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Array, concatenate_rows, interpolate, nearest_index
from ..clips.frames import RATE
from ..clips.labels import IDLE
from ..engines.segment import History
from ..errors import StridepathError
from ..path.guide import Guide, make_guide
from ..path.stairs import StrideScales, find_stride_scales
from ..pose.feet.short_stride_run import quicken_short_stride_run
from ..request.cues import waypoints_of
from ..request.schedule import Schedule
from ..request.shot import Clock, Kept, Shot
from ..request.spans import SpanCue
from ..request.waypoints import Waypoint, in_order
from ..timeline.chooser import Urgency
from ..timeline.director import direct
from ..timeline.moves import Moves
from ..timeline.ranges import Outline, RangePlacer
from ..timeline.resolve import ResolvedCue, resolve
from ..timeline.timeline import Timeline
from ..timeline.waits import end_waits_on_frames
from ..work import Work
from .doors import plan_doors
from .jumps import keep_full_strides, plan_jumps
from .kept import read_edge
from .manners import MannerPlan
from .performer import Performer
from .poses import PAST_KEPT, plan_poses
from .punctuality import (
    find_excused_spans,
    fit_kept_to_schedule,
    plan_strides,
    plan_waits,
    play_on_schedule,
    stand_still,
)
from .reaching import list_stop_aims
from .seat_timing import explain_late_seats, is_seated_at_end, is_seated_at_start
from .seats import plan_seats

AT_STOP = 1e-3  # metres past a stop from where it has been left
TIMINGS = 2  # tries that show where the take is on the frames that a span or a moving target depends on


class NewMotion(NamedTuple):
    """New motion. It begins on the last of the kept frames that it leaves, and ends on the first that it meets."""

    timeline: Timeline
    clock: Clock
    leaves: Kept | None = None
    meets: Kept | None = None

    @property
    def own(self) -> slice:
        """The frames of the new motion that are not kept ones."""
        return slice(1 if self.leaves else 0, -1 if self.meets else None)


Parts = list[NewMotion | Kept]  # in the order in which they play


def find_ending(parts: Parts) -> Timeline | None:
    """The new motion after the last kept frames. With none kept, that is all of it."""
    return parts[-1].timeline if isinstance(parts[-1], NewMotion) else None


def prepare_director(performer: Performer, shot: Shot) -> "Work[ShotDirector]":
    """The director of the shot, with its doors, seats, poses, jumps, manners and strides worked out."""
    placed = plan_jumps(performer, plan_seats(performer, plan_doors(performer, plan_poses(performer, shot))))
    if shot.schedule:
        schedule = shot.schedule.excuse(find_excused_spans(performer, placed, shot.path))
        return _prepare_scheduled(performer, placed, schedule)
    library = performer.library
    step = library.gaits[library.find_gait(shot.label)].step_length * performer.ratio
    plan = MannerPlan(library, performer.ratio, placed)
    director = ShotDirector(performer, placed, waypoints_of(placed.cues), plan).with_steps(step)
    director.resolve(director.asked, shot.clock)  # whatever can be refused without a search is refused at once
    for _ in range(TIMINGS if plan.depends_on_timing else 0):
        director.plan = replace(plan, timing=director.outline((yield from director.direct_all())).distance)
    return director


def _prepare_scheduled(performer: Performer, shot: Shot, schedule: Schedule) -> "ShotDirector":
    """The director for a schedule, which has met any timed marks already, and says when each place is reached."""
    locks = [fit_kept_to_schedule(shot, lock) for lock in shot.locks]
    shot = replace(shot, schedule=schedule, kept=shot.kept and fit_kept_to_schedule(shot, shot.kept), locks=locks)
    cued = waypoints_of(shot.cues)
    asked = [replace(each, frame=None) for each in cued] + plan_waits(performer, shot, cued)
    seconds = np.arange(shot.clock.seconds(shot.frame_start), schedule.times[-1], 1 / shot.clock.fps)
    plan = MannerPlan(performer.library, performer.ratio, shot, np.interp(seconds, schedule.times, schedule.distance))
    return ShotDirector(performer, shot, asked, plan, plan_strides(performer, shot, plan.place(asked)))


@dataclass(eq=False)
class ShotDirector:
    """Has the director make each stretch of new motion that a shot needs."""

    performer: Performer
    shot: Shot
    asked: list[Waypoint]  # by its cues and its schedule
    plan: MannerPlan
    strides: StrideScales | None = None  # as the ground and any schedule have them

    @cached_property
    def guide(self) -> Guide:
        strides = keep_full_strides(self.strides, self.shot.cues, self.performer.size)
        guide = make_guide(self.shot.path, self.performer.library.body.scale, self.performer.ratio, strides)
        return replace(guide, ground=self.shot.ground)

    @cached_property
    def moves(self) -> Moves:
        performer, shot = self.performer, self.shot
        pushes = {self.timeline_frame(frame): push / performer.ratio for frame, push in shot.pushes.items()}
        moves = Moves(performer.library, performer.model, self.guide, shot.seed, shot.effort, pushes, shot.schedule)
        on_frames = [cue for cue in shot.cues if isinstance(cue, SpanCue) and cue.frames]
        is_due = shot.is_brisk or any(any(list_stop_aims(shot, cue)) for cue in on_frames)
        return replace(moves, urgency=Urgency.PROMPT if is_due else Urgency.NONE, liveliness=performer.liveliness)

    def with_steps(self, steps: Array | float) -> "ShotDirector":
        """The director with the strides that stairs and slopes leave to steps so long, overall or at each sample."""
        shot = self.shot
        return replace(self, strides=find_stride_scales(shot.path, shot.ground, self.performer.body, steps))

    def clock_after(self, kept: Kept | None) -> Clock:
        return Clock(kept.frame_end, self.shot.clock.fps) if kept else self.shot.clock

    def timeline_frame(self, scene_frame: int) -> int:
        return round(self.shot.clock.seconds(scene_frame) * RATE)

    def resolve(self, waypoints: Sequence[Waypoint], clock: Clock) -> list[ResolvedCue]:
        shot = self.shot
        return resolve(
            self.performer.library, self.guide, in_order(waypoints, shot.path), shot.label, shot.speed, clock
        )

    def place_spans(self) -> Work[list[Waypoint]]:
        """The waypoints that are asked for, with those that ranges of frames, styles and facings need."""
        plan = self.plan

        def outline(some: Sequence[Waypoint], until: float) -> Work[Outline]:
            return self.outline((yield from self.direct(plan.place(some), until)))

        return plan.place((yield from RangePlacer(plan.library, plan.ratio, self.shot, outline).place(self.asked)))

    def direct_all(self) -> Work[Parts]:
        with explain_late_seats(self.shot):
            return (yield from self.direct((yield from self.place_spans())))

    def direct(self, waypoints: Sequence[Waypoint], until: float = np.inf) -> Work[Parts]:
        """The kept frames and the new motion between them, as far as `until` metres at least."""
        last, shift = self.shot.kept, 0
        parts: Parts = [last] if last else []
        for lock in self.shot.locks:
            stretch = yield from self.lead_into(lock, last, shift, waypoints)
            assert stretch.meets
            last, shift = stretch.meets, stretch.meets.frame_start - lock.frame_start
            parts += [stretch, last]
        cues, edge = self.cues_after(last, waypoints)
        if cues:
            timeline = yield from self.direct_ending(cues, last, edge, until)
            parts.append(NewMotion(timeline, self.clock_after(last), last))
        return parts

    def direct_ending(
        self, cues: Sequence[ResolvedCue], kept: Kept | None, edge: History | None, until: float
    ) -> Work[Timeline]:
        """The new motion after the last kept frames, whose end is `edge`. With none kept, that is the whole take."""
        shot, clock = self.shot, self.clock_after(kept)
        if shot.schedule and shot.schedule.is_still and not kept:
            return (yield from stand_still(self.moves, cues[0], shot.schedule.times[-1]))
        timeline = yield from direct(self.moves, _close_loop(cues) if shot.loop else cues, clock, edge, until)
        if shot.schedule:
            return play_on_schedule(timeline, self.guide, shot, clock.frame_start, None)
        last_push = max(map(self.timeline_frame, shot.pushes), default=0)
        timeline = quicken_short_stride_run(self.performer.library, timeline, self.guide, last_push)
        return end_waits_on_frames(timeline, clock.fps)

    def cues_after(self, kept: Kept | None, waypoints: Sequence[Waypoint]) -> tuple[list[ResolvedCue], History | None]:
        """The cues that are still to come after these kept frames, and the motion to lead on from."""
        cues = self.resolve(waypoints, self.clock_after(kept))
        if kept is None or is_seated_at_start(self.shot, kept):
            return cues, None
        if is_seated_at_end(self.shot, kept):
            return [], None
        edge = read_edge(self.performer, self.shot, kept, self.guide, cues, at_end=True)
        stands_at_start = kept.distance[1] == 0 and edge.frames.label[-1] == IDLE  # so all of a wait there is to come
        waiting = self.wait_at(cues, edge) if kept.stood[1] or stands_at_start else None
        later = [cue for cue in cues if cue is not waiting and self.is_still_to_come(cue, kept, edge)]
        if waiting and ((left := (waiting.waypoint.wait or 0) - kept.stood[1]) > 0 or later):
            return [_shorten_wait(waiting, edge, max(left, 0)), *later], edge  # time to spare is spent there too
        return later, edge

    def is_still_to_come(self, cue: ResolvedCue, kept: Kept, edge: History) -> bool:
        """Whether a cue lies after kept frames. At their very end, so does an unmade stop or a mark not yet due."""
        ahead = (cue.along - edge.along) / self.guide.scale
        if abs(ahead) > PAST_KEPT:
            return ahead > 0
        is_unmade = (cue.stops or cue.waypoint.performs) and cue.waypoint.at >= kept.distance[1] - AT_STOP
        return is_unmade if cue.due is None else cue.due > 0

    def wait_at(self, cues: Sequence[ResolvedCue], edge: History) -> ResolvedCue | None:
        """The wait, if any, in the middle of which kept frames begin or end."""
        near = [cue for cue in cues if abs(cue.along - edge.along) <= PAST_KEPT * self.guide.scale]
        return next((cue for cue in near if cue.stops and not cue.waypoint.performs), None)

    def lead_into(self, lock: Kept, last: Kept | None, shift: int, waypoints: Sequence[Waypoint]) -> Work[NewMotion]:
        """The way to a locked range, which moves by the `shift` of the one before unless a timed mark lies between."""
        clock = self.clock_after(last)
        *_, end = everything = self.resolve(waypoints, clock)
        edge = read_edge(self.performer, self.shot, lock, self.guide, everything, at_end=False)
        cues, left = self.cues_after(last, waypoints)
        earlier = [cue for cue in cues if cue.along < edge.along or cue.along == 0]
        frame = lock.frame_start + (shift if all(cue.due is None for cue in earlier) else 0)
        if lock.stood[0] and (waiting := self.wait_at(cues, edge)):
            earlier = [cue for cue in earlier if cue.along < waiting.along]
            turned = replace(waiting, waypoint=replace(waiting.waypoint, facing=edge.heading))
            earlier.append(_shorten_wait(turned, edge, lock.stood[0] if lock.floats else 0))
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
        return NewMotion(timeline, clock, last, replace(lock, frame_start=reached))

    def outline(self, parts: Parts) -> Outline:
        """The label and the distance on each scene frame of these parts."""
        outlines = []
        for part in parts:
            if isinstance(part, Kept):
                count = len(part.motion)
                outlines.append(Outline(np.full(count, -1, np.int64), np.linspace(*part.distance, count)))
            else:
                timeline, guide = part.timeline, self.guide
                at = timeline.on_scene_frames(self.shot.clock.fps)[part.own]
                distance = guide.sample(guide.distance, interpolate(timeline.played.along, at))
                outlines.append(Outline(timeline.frames.label[nearest_index(at, len(timeline))], distance))
        return concatenate_rows(outlines)

    def check_pushes(self, parts: Parts) -> None:
        for frame in sorted(self.shot.pushes):
            at, timeline = self.timeline_frame(frame), find_ending(parts)
            if not (timeline and 0 < at < len(timeline) and timeline.played.engine[at] == self.performer.engine):
                raise StridepathError(f"The push on frame {frame} comes when the character is not under way. Move it")


def _shorten_wait(cue: ResolvedCue, edge: History, seconds: float) -> ResolvedCue:
    """The part of a cue's wait that lies outside the kept frames."""
    return replace(cue, waypoint=replace(cue.waypoint, wait=seconds), along=edge.along, due=None)


def _close_loop(cues: Sequence[ResolvedCue]) -> list[ResolvedCue]:
    """The cues of a take whose end leads into its own beginning."""
    first, *middle, last = cues
    if first.stops or last.stops:  # both ends are one place
        first = replace(first, waypoint=replace(first.waypoint, wait=first.waypoint.wait or 0))
        last = replace(last, waypoint=replace(last.waypoint, wait=last.waypoint.wait or 0))
    return [first, *middle, replace(last, loops=True)]
