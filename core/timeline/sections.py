"""Turns cues into moves, from one timed mark to the next."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..clips.frames import WINDOW, Frames
from ..engines.goals import IntoGait, Travel
from ..engines.segment import History
from ..locomotion.stride import split_speed
from ..work import Work
from .acted_waits import find_last_landing, hasten_settling, shorten_acted_waits, swivel_to_way_on
from .moves import SHUFFLE, THERE, Moves, last_frame
from .resolve import PerformedClip, ResolvedCue
from .stride_warp import TravelPace
from .timeline import Timeline
from .waits import enter_stand, wait


class SectionTake(NamedTuple):
    """One playing of a section, before it is timed."""

    timeline: Timeline
    arrival: int = 0  # the frame on which the last cue is reached
    slack: slice = slice(0)  # the stand that takes up spare time


@dataclass(frozen=True, eq=False)
class TimedSection:
    """The cues from one timed mark to the next. A mark's own wait comes after its time, and so opens a section."""

    moves: Moves
    start: Timeline | None
    left: ResolvedCue | None  # the mark that `start` has just reached
    cues: Sequence[ResolvedCue]
    pace: float | None = None  # the share of their speed at which clips are sought, to be on time
    warp: float = 1.0  # the share of the speed that those clips give, for which strides are warped

    def attempt(self) -> Work[SectionTake]:
        """Plays the section's cues at its pace, on from the timeline that it starts with."""
        done = None if self.start is None else SectionTake(self.start)
        if done and self.left:
            done = yield from self._leave(done, self.left)
        for cue in self.cues:
            done = self._perform(done, cue, cue.performs) if cue.performs else (yield from self._reach(done, cue))
            if done and cue.due is None:
                done = yield from self._leave(done, cue)
        if done is None:  # a mark at the very start
            first = self.cues[0]
            return SectionTake(self.moves.begin_standing(self.moves.heading(0, first.next_gait), first.stand))
        if any(cue and cue.waypoint.is_acted for cue in (self.left, *self.cues)):
            return done._replace(timeline=shorten_acted_waits(done.timeline, last_frame(self.start)))
        return done

    def with_spare_time(self, host: ResolvedCue, seconds: float) -> "TimedSection":
        """The section with these seconds of standing added at one of its cues."""
        waiting = replace(host, spare=seconds)
        cues = [waiting if cue is host else cue for cue in self.cues]
        return replace(self, left=waiting if self.left is host else self.left, cues=cues)

    def _goal(self, cue: ResolvedCue) -> Travel:
        goal = self.moves.goal(cue.along, cue.gait, cue.speed)
        if self.pace is not None:
            goal = replace(goal, speed=self.moves.warper.limits(cue.gait).nearest_unwarped(goal.speed * self.pace))
        return replace(goal, facing=cue.waypoint.facing, timed=self.pace is not None or cue.speed is not None)

    def _pace(self, cue: ResolvedCue) -> TravelPace:
        """The warp for the way to a cue. Timing the mark adds an even share of tempo, so only the rest is made here."""
        stride = float(split_speed(self.moves.warper.limits(cue.gait), self.warp).stride)
        tempo = np.sqrt(self.warp) / stride
        return TravelPace(cue.speed is not None and self.pace is None, cue.pace[0] * stride, cue.pace[1] * tempo)

    def _reach(self, done: SectionTake | None, cue: ResolvedCue) -> Work[SectionTake | None]:
        """Travels to the cue. Returns None while there is nothing to do yet, at a start that is not made standing."""
        if done is None and cue.along == 0 and not cue.stops:
            return None
        timeline, slack = (done.timeline, done.slack) if done else (None, slice(0))
        if timeline is None or not cue.is_reached:
            timeline = yield from self._travel_to(timeline, cue.on_the_way_to or cue)
        if not (cue.stops or cue.kept or cue.loops or cue.enters):
            arrival = _find_nearest_frame(timeline, cue)
            if cue.due is not None and cue.along < self.moves.guide.length:
                timeline = timeline.pin(self.moves.guide.on_path(cue.along), hips=True, frame=arrival)
            return SectionTake(timeline, arrival, slack)
        done = SectionTake(timeline, len(timeline) - 1, slack)
        if cue.spare and cue.due is not None:
            done = yield from self._stand(done, cue, 0.0)
        if cue.kept or (cue.loops and not cue.stops):
            done = done._replace(timeline=self._join(done.timeline, cue))
        is_acted = cue.waypoint.is_acted and not cue.spare
        return done._replace(arrival=find_last_landing(done.timeline) if is_acted else len(done.timeline) - 1)

    def _travel_to(self, timeline: Timeline | None, cue: ResolvedCue) -> Work[Timeline]:
        goal = self._goal(cue)
        if timeline and not self.moves.is_at(timeline, goal.end):
            timeline = self.moves.come_to_rest(timeline, cue.stand)
        if cue.halts:
            timeline = yield from self._stop(timeline, cue, goal)
            return (yield from self.moves.face(timeline, cue.kept.heading, cue.gait)) if cue.kept else timeline
        if cue.enters or cue.loops:
            return (yield from self._meet(timeline, cue, goal))
        return (yield from self._pass(timeline, cue, goal))

    def _leave(self, done: SectionTake, cue: ResolvedCue) -> Work[SectionTake]:
        if cue.performs and cue.waypoint.move and cue.waypoint.move.track:  # no later mark may warp a partner's time
            return done._replace(timeline=replace(done.timeline, marks=(*done.timeline.marks, len(done.timeline) - 1)))
        if not cue.stops or cue.kept:
            return done
        return (yield from self._stand(done, cue, cue.waypoint.wait or 0))

    def _stop(self, timeline: Timeline | None, cue: ResolvedCue, goal: Travel) -> Work[Timeline]:
        if timeline is None and goal.end < THERE * goal.guide.scale:
            facing = cue.waypoint.facing
            heading = self.moves.heading(0, cue.next_gait) if facing is None else facing
            return self.moves.begin_standing(heading, cue.stand)
        is_near = timeline and timeline.played.standing and self.moves.is_at(timeline, goal.end, SHUFFLE)
        if timeline and is_near and not self.moves.is_at(timeline, goal.end):
            return self.moves.shuffle(timeline, goal.end, goal.gait, None if cue.waypoint.is_acted else goal.facing)
        timeline = yield from self.moves.set_off(timeline, goal)
        return (yield from self.moves.stop(timeline, goal, self._pace(cue), cue.stand))

    def _pass(self, timeline: Timeline | None, cue: ResolvedCue, goal: Travel) -> Work[Timeline]:
        moves, since = self.moves, last_frame(timeline)
        is_end = cue.along >= moves.guide.length
        timeline = yield from self.moves.set_off(timeline, goal)
        if cue.next_gait != cue.gait and not is_end:
            changing = replace(goal, ending=IntoGait(cue.next_gait, cue.waypoint.bearing))
            timeline = yield from moves.travel(timeline, changing, self._pace(cue))
            if timeline.along < cue.along:
                rest = replace(cue, gait=cue.next_gait, speed=None, pace=(1.0, 1.0))
                timeline = yield from moves.travel(timeline, moves.goal(cue.along, rest.gait), self._pace(rest))
        elif timeline is None or timeline.along < cue.along:
            timeline = yield from moves.travel(timeline, goal, self._pace(cue))
        arrival = _find_nearest_frame(timeline, cue)
        if is_end:
            return moves.land(timeline.first(arrival + 1), cue.along)
        if cue.begins_change and not timeline.played.standing:
            return moves.cut_back(timeline, max(arrival, since + 1))
        return timeline

    def _meet(self, timeline: Timeline | None, cue: ResolvedCue, goal: Travel) -> Work[Timeline]:
        """Travels up to frames that are under way: kept ones, a clip's, or the timeline's own beginning."""
        moves = self.moves
        timeline = yield from self.moves.set_off(timeline, goal)
        if timeline is None and not cue.enters:  # there must be a beginning to come back to
            timeline = yield from moves.travel(None, replace(goal, end=goal.end / 3))
        frames, heading = self._frames_to_enter(timeline, cue)
        end = goal.end - (abs(frames.step[0]) if cue.kept or cue.loops else 0)
        return (yield from moves.lead_into(timeline, replace(goal, end=end, facing=heading), frames, self._pace(cue)))

    def _frames_to_enter(self, timeline: Timeline | None, cue: ResolvedCue) -> tuple[Frames, float]:
        """The frames that the way to the cue leads into, and their heading."""
        if cue.enters:
            return cue.enters, cue.kept.heading if cue.kept else self.moves.heading(cue.along, cue.gait)
        assert timeline is not None
        first = replace(timeline.frames[:1], step=timeline.frames.step[1:2])
        return Frames.concatenate([first, timeline.frames[1:WINDOW]]), timeline.anchors[0].heading

    def _join(self, timeline: Timeline, cue: ResolvedCue) -> Timeline:
        """Plays the first of the kept frames, or of the timeline's own."""
        frames, heading = self._frames_to_enter(timeline, cue)
        timeline = self.moves.play(self.moves.take_pose(timeline, frames) if cue.halts else timeline, frames[:1])
        return timeline.pin(cue.kept.place, heading) if cue.kept else timeline

    def _stand(self, done: SectionTake, cue: ResolvedCue, seconds: float) -> Work[SectionTake]:
        """Faces, waits these seconds, and then spends any time that the cue has to spare."""
        moves, timeline, is_acted = self.moves, done.timeline, cue.waypoint.is_acted
        facing = timeline.anchors[0].heading if cue.loops else None if is_acted else cue.waypoint.facing
        if facing is not None:
            timeline = yield from moves.face(timeline, facing, cue.gait)
        place, seconds = moves.guide.on_path(timeline.along), seconds + cue.spare
        if seconds > 0:
            timeline = enter_stand(moves, timeline, cue.stand)
        first = len(timeline)
        timeline = yield from wait(moves, timeline.pin(place, facing, hips=True), cue.stand, seconds)
        if is_acted and seconds:
            timeline = swivel_to_way_on(moves, timeline, first, cue)
        slack = slice(first, len(timeline)) if cue.spare else done.slack
        return SectionTake(timeline.pin(place, facing, hips=True), done.arrival, slack)

    def _perform(self, done: SectionTake | None, cue: ResolvedCue, clip: PerformedClip) -> SectionTake:
        """Plays a clip, at whose beginning the timeline is unless the clip opens the take."""
        moves, frames, point = self.moves, clip.frames, clip.point
        if done is None:
            if cue.waypoint.move and not cue.waypoint.move.track:  # its first frame is on the cue
                frames = cue.waypoint.move.frames
            timeline = moves.begin(History(frames[:1], 0.0, moves.guide.point(0), moves.heading(0, cue.gait)))
            frames, point = frames[1:], max(point - 1, 0)
        else:
            timeline = done.timeline
            if timeline.played.standing:
                timeline = moves.take_pose(hasten_settling(timeline), frames)
        arrival = len(timeline) + point
        if cue.waypoint.move and cue.waypoint.move.track:
            timeline = moves.play_on_track(timeline, cue.waypoint.move)
            return SectionTake(timeline, arrival, done.slack if done else slice(0))
        timeline = moves.play(timeline, frames, backs_away=clip.end < clip.begin)
        if cue.waypoint.move:  # it is fitted to the set, so nothing after it may stretch it
            timeline = timeline.pin(moves.guide.on_path(timeline.along))
        elif clip.begin <= moves.guide.length:  # or else it has had to begin sooner
            timeline = timeline.pin(moves.guide.on_path(cue.along), frame=arrival)
        return SectionTake(timeline, arrival, done.slack if done else slice(0))


def _find_nearest_frame(timeline: Timeline, cue: ResolvedCue) -> int:
    return max(int(np.abs(timeline.played.along - cue.along).argmin()), 1) if cue.along > 0 else 0
