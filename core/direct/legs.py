"""Turns cues into moves, from one timed mark to the next."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..clips.frames import WINDOW, Frames
from ..engines.goals import IntoGait, Travel
from ..engines.segment import History
from ..errors import StridepathError
from ..library import joins
from ..work import Work
from .moves import Moves, Pace, advance_of, last_frame
from .resolve import ResolvedCue
from .timeline import Timeline
from .warp import longest_stride

# Metres, for a body of adult size.
CLIP_OVERHANG = 0.5  # by which a performed clip may be too long for its place
CLIP_OPENS = 0.3  # a clip that begins nearer than this to the start opens the take


class Attempt(NamedTuple):
    timeline: Timeline
    arrival: int  # the frame on which the last cue is reached
    slack: slice  # the stand that takes up spare time


class _Performed(NamedTuple):
    frames: Frames
    point: int  # the frame that is to be on the cue
    begin: float  # along the guide


@dataclass(frozen=True, eq=False)
class Leg:
    """A mark's own wait comes after its time, and so belongs to the next leg. A clip's comes before the clip."""

    moves: Moves
    start: Timeline | None
    left: ResolvedCue | None  # the mark that `start` has just reached
    cues: Sequence[ResolvedCue]
    pace: float | None = None  # the share of their speed at which clips are sought, to be on time
    stride: float = 1.0  # and of their length that strides are to have

    def attempt(self) -> Work[Attempt]:
        if self.start is None:
            done = None
        else:
            done = Attempt(self.start, 0, slice(0))
            if self.left:
                done = yield from self._leave(done, self.left)
        for cue in self.cues:
            done = yield from (self._reach(done, cue) if cue.waypoint.clip is None else self._perform(done, cue))
            if done and cue.due is None:
                done = yield from self._leave(done, cue)
        if done is None:  # a mark at the very start
            first = self.cues[0]
            return Attempt(self.moves.begin_standing(self.moves.heading(0, first.next_gait), first.stand), 0, slice(0))
        return done

    def _goal(self, cue: ResolvedCue) -> Travel:
        goal = self.moves.goal(cue.along, cue.gait, cue.speed)
        if self.pace is not None:
            gait = self.moves.model.widened(self.moves.library.gaits[cue.gait])
            goal = replace(goal, speed=float(np.clip(goal.speed * self.pace, gait.slow, gait.fast)))
        return replace(goal, facing=cue.waypoint.facing, timed=self.pace is not None or cue.speed is not None)

    def _pace(self, cue: ResolvedCue) -> Pace:
        stride, tempo = cue.pace
        longer = min(self.stride, longest_stride(self.moves.library, cue.gait))
        return Pace(cue.speed is not None and self.pace is None, longer * stride, self.stride / longer * tempo)

    def _reach(self, done: Attempt | None, cue: ResolvedCue) -> Work[Attempt | None]:
        """None while there is nothing to do yet, at a start that is not made standing."""
        if done is None and cue.along == 0 and not cue.stops:
            return None
        timeline, goal = done.timeline if done else None, self._goal(cue)
        slack = done.slack if done else slice(0)
        if not (cue.stops or cue.kept or cue.loops):
            return Attempt(*(yield from self._pass(timeline, cue, goal)), slack)
        if cue.stops and not cue.kept:
            timeline = yield from self._stop(timeline, cue, goal)
        else:
            timeline = yield from self._meet(timeline, cue, goal)
        done = Attempt(timeline, len(timeline) - 1, slack)
        if cue.spare and cue.due is not None:
            done = yield from self._stand(done, cue, cue.spare)
        return done._replace(arrival=len(done.timeline) - 1)

    def _leave(self, done: Attempt, cue: ResolvedCue) -> Work[Attempt]:
        if not cue.stops or cue.waypoint.clip is not None:
            return done
        return (yield from self._stand(done, cue, (cue.waypoint.wait or 0) + cue.spare))

    def _set_off(self, timeline: Timeline | None, goal: Travel) -> Work[Timeline | None]:
        if timeline is None or self.moves.is_at(timeline, goal.end):
            return timeline
        return (yield from self.moves.set_off(timeline, goal.gait))

    def _stop(self, timeline: Timeline | None, cue: ResolvedCue, goal: Travel) -> Work[Timeline]:
        if timeline is None and goal.end == 0:
            facing = cue.waypoint.facing
            heading = self.moves.heading(0, cue.next_gait) if facing is None else facing
            return self.moves.begin_standing(heading, cue.stand)
        if timeline and self.moves.can_shuffle(timeline, goal.end):
            return self.moves.shuffle(timeline, goal.end, goal.gait)
        timeline = yield from self._set_off(timeline, goal)
        return (yield from self.moves.stop(timeline, goal, self._pace(cue), cue.stand))

    def _pass(self, timeline: Timeline | None, cue: ResolvedCue, goal: Travel) -> Work[tuple[Timeline, int]]:
        """Returns the frame that is nearest to the cue, too."""
        moves, since = self.moves, last_frame(timeline)
        is_end = cue.along >= moves.guide.length
        timeline = yield from self._set_off(timeline, goal)
        if cue.next_gait != cue.gait and not is_end:
            timeline = yield from moves.travel(
                timeline, replace(goal, ending=IntoGait(cue.next_gait, cue.waypoint.bearing)), self._pace(cue)
            )
            if timeline.along < cue.along:
                timeline = yield from moves.travel(
                    timeline, moves.goal(cue.along, cue.next_gait), Pace(stride=self.stride)
                )
        elif timeline is None or timeline.along < cue.along:
            timeline = yield from moves.travel(timeline, goal, self._pace(cue))
        arrival = max(int(np.abs(timeline.played.along - cue.along).argmin()), 1) if cue.along > 0 else 0
        if is_end:
            timeline = moves.land(timeline.first(arrival + 1), cue.along, min(since, arrival - 1))
        elif cue.begins_change and not timeline.played.standing:
            timeline = moves.cut_back(timeline, max(arrival, since + 1))
        elif cue.due is not None:
            timeline = timeline.pinned(moves.guide.on_path(cue.along), hips=True, frame=arrival)
        return timeline, arrival

    def _meet(self, timeline: Timeline | None, cue: ResolvedCue, goal: Travel) -> Work[Timeline]:
        """Travels into kept frames, or into the timeline's own beginning."""
        moves = self.moves
        timeline = yield from self._set_off(timeline, goal)
        if cue.kept:
            frames, heading = cue.kept.frames, cue.kept.heading
        else:
            if timeline is None:  # there must be a beginning to come back to
                timeline = yield from moves.travel(None, replace(goal, end=goal.end / 3))
            first = replace(timeline.frames[:1], step=timeline.frames.step[1:2])
            frames, heading = Frames.joined([first, timeline.frames[1:WINDOW]]), timeline.anchors[0].heading
        goal = replace(goal, end=goal.end - abs(frames.step[0]), facing=heading)
        timeline = yield from moves.lead_into(timeline, goal, frames, self._pace(cue))
        timeline = moves.play(timeline, frames[:1])
        return timeline.pinned(cue.kept.place, heading) if cue.kept else timeline

    def _stand(self, done: Attempt, cue: ResolvedCue, seconds: float) -> Work[Attempt]:
        """Faces and waits."""
        moves, timeline = self.moves, done.timeline
        facing = timeline.anchors[0].heading if cue.loops else cue.waypoint.facing
        if facing is not None:
            timeline = yield from moves.face(timeline, facing)
        place, first = moves.guide.on_path(timeline.along), len(timeline)
        timeline = yield from moves.wait(timeline.pinned(place, facing, hips=True), seconds)
        slack = slice(first, len(timeline)) if cue.spare else done.slack
        return Attempt(timeline.pinned(place, facing, hips=True), done.arrival, slack)

    def _perform(self, done: Attempt | None, cue: ResolvedCue) -> Work[Attempt]:
        moves, goal = self.moves, self._goal(cue)
        frames, point = joins.performed_part(moves.library, cue.waypoint.clip or "", cue.gait)
        clip = _Performed(frames, point, cue.along - advance_of(frames)[point])
        if cue.stops:
            stopped = yield from self._stop(done.timeline if done else None, cue, replace(goal, end=max(clip.begin, 0)))
            done = Attempt(stopped, 0, done.slack if done else slice(0))
            done = yield from self._stand(done, cue, (cue.waypoint.wait or 0) + cue.spare)
        timeline = done.timeline if done else None
        reached = timeline.along if timeline else 0
        self._check_fits(cue, clip, reached)
        if timeline is None and clip.begin < CLIP_OPENS * moves.guide.scale:
            timeline = moves.begin(History(frames[:1], 0.0, moves.guide.point(0), moves.heading(0, cue.gait)))
            frames, point = frames[1:], max(point - 1, 0)
        else:
            if timeline and not cue.stops:
                timeline = yield from moves.set_off(timeline, cue.gait)
            goal = replace(goal, end=max(clip.begin, reached), facing=moves.heading(clip.begin, cue.gait))
            timeline = yield from moves.lead_into(timeline, goal, frames, self._pace(cue))
        arrival = len(timeline) + point
        timeline = moves.play(timeline, frames).pinned(moves.guide.on_path(cue.along), frame=arrival)
        return Attempt(timeline, arrival, done.slack if done else slice(0))

    def _check_fits(self, cue: ResolvedCue, clip: _Performed, reached: float) -> None:
        guide = self.moves.guide
        too_late = clip.begin + advance_of(clip.frames)[-1] - guide.length
        too_early = reached - clip.begin
        if max(too_late, too_early) > CLIP_OVERHANG * guide.scale:
            fits = guide.metres(cue.along + (too_early if too_early > too_late else -too_late))
            raise StridepathError(
                f"The clip {cue.waypoint.clip!r} travels too far to be performed at {cue.waypoint.at:.1f} m. "
                f"It would work at {fits:.1f} m, or on a longer curve"
            )
