"""Reaches a mark on time: by the choice of clips, then by standing, and by warping only the rest."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..clips.frames import RATE
from ..clips.labels import RUN
from ..errors import StridepathError
from ..request.shot import Clock
from ..work import Work
from .legs import Attempt, Leg
from .resolve import ResolvedCue
from .tempo import FASTEST, SLOWEST
from .timeline import Timeline

# Warps are shares of the moving time.
CLOSE = 0.05  # one this small is not worth another search
SLOWER_CLIPS_UP_TO = 1.3  # with no stop on the way, slower clips are tried first up to this warp
STAND_FROM = 1.12  # and a stand is added from this one
FULL_PACE = 10.0  # any pace is held to what the library has
STAND_TRIES = 3
STAND_STRETCH = 0.4  # the share by which a stand may be played faster or slower
NO_STAND = 0.1  # seconds


def on_time(leg: Leg, clock: Clock) -> Work[Timeline | None]:
    """The leg's last cue is the mark."""
    mark = leg.cues[-1]
    assert mark.due is not None
    if mark.due == 0 and mark.along == 0 and not mark.stops and not mark.waypoint.clip:
        return leg.start
    return (yield from _Timing(leg, clock, mark.due).timeline())


@dataclass(frozen=True, eq=False)
class _Timing:
    leg: Leg
    clock: Clock
    due: float

    def warpable(self, attempt: Attempt) -> Array:
        """The frames that move since the mark before."""
        timeline = attempt.timeline
        frames = np.arange(len(timeline))
        return (frames > max(timeline.marks, default=0)) & (frames <= attempt.arrival) & ~timeline.rigid

    def late(self, attempt: Attempt) -> float:
        return float(attempt.timeline.seconds[: attempt.arrival + 1].sum() - self.due)

    def moving(self, attempt: Attempt) -> float:
        return float(attempt.timeline.seconds[self.warpable(attempt)].sum())

    def warp(self, attempt: Attempt) -> float:
        """What its moving time must be multiplied by."""
        return 1 - self.late(attempt) / max(self.moving(attempt), 1e-9)

    def strain(self, attempt: Attempt) -> float:
        return abs(self.warp(attempt) - 1)

    def timeline(self) -> Work[Timeline]:
        leg = self.leg
        best = natural = yield from leg.attempt()
        stops_anyway = any(cue and cue.stops for cue in (leg.left, *leg.cues[:-1]))
        if self.strain(best) > CLOSE and self.warp(best) < (1 if stops_anyway else SLOWER_CLIPS_UP_TO):
            best = yield from self.at_another_pace(natural)
        if self.warp(best) < FASTEST:
            raise self.too_soon(best)
        if self.warp(best) > (1 + CLOSE if stops_anyway else STAND_FROM):
            best = yield from self.with_a_stand(best, -self.late(natural))
        if not FASTEST <= self.warp(best) <= SLOWEST + CLOSE:
            raise StridepathError(
                f"The {leg.cues[-1].waypoint} is too late to walk to and too soon to stop on the way. "
                f"Frame {self.frame(self.due + self.late(natural))} would work"
            )
        timeline = best.timeline
        seconds = timeline.seconds * np.where(self.warpable(best), self.warp(best), 1)
        return replace(timeline, seconds=seconds, marks=(*timeline.marks, best.arrival))

    def at_another_pace(self, natural: Attempt) -> Work[Attempt]:
        best = natural
        for pace in (1 / max(self.warp(natural), 1 / FULL_PACE), FULL_PACE):
            tried = yield from replace(self.leg, pace=pace).attempt()
            best = min(best, tried, key=self.strain)
            if self.warp(best) >= FASTEST:
                break
        return best

    def with_a_stand(self, best: Attempt, spare: float) -> Work[Attempt]:
        """Stopping and starting take time too, so the stand's length is found by trying."""
        host = self.host()
        own_wait = host.waypoint.wait if host is not self.leg.cues[-1] or host.waypoint.clip else None
        for _ in range(STAND_TRIES):
            tried = yield from self.with_spare(host, max(spare, 1 / RATE)).attempt()
            late, stood = self.late(tried), tried.timeline.seconds[tried.slack].sum()
            if abs(late) < STAND_STRETCH * stood and stood - late >= (own_wait or 0):
                seconds = tried.timeline.seconds.copy()
                seconds[tried.slack] *= 1 - late / stood
                return tried._replace(timeline=replace(tried.timeline, seconds=seconds))
            best = min(best, tried, key=self.strain)
            spare -= late
            if spare <= 0 and stood < NO_STAND:
                break
        return best

    def host(self) -> ResolvedCue:
        """Spare time is spent at the latest stop on the way, else at the start, else at the mark."""
        leg = self.leg
        stops = [cue for cue in leg.cues[:-1] if cue.stops]
        if stops:
            return stops[-1]
        if leg.left and leg.left.stops and not leg.left.waypoint.clip:
            return leg.left
        return leg.cues[0] if leg.start is None else leg.cues[-1]

    def with_spare(self, host: ResolvedCue, seconds: float) -> Leg:
        leg, waiting = self.leg, replace(host, spare=seconds)
        if host is leg.left:
            return replace(leg, left=waiting)
        return replace(leg, cues=[waiting if cue is host else cue for cue in leg.cues])

    def frame(self, seconds: float) -> int:
        return self.clock.frame_start + int(np.ceil(seconds * self.clock.fps))

    def too_soon(self, best: Attempt) -> StridepathError:
        mark = self.leg.cues[-1]
        earliest = self.due + self.late(best) - (1 - FASTEST) * self.moving(best)
        message = (
            f"The {'locked range' if mark.kept else mark.waypoint} cannot be reached by frame {mark.waypoint.frame}. "
            f"The earliest frame that would work is {self.frame(earliest)}"
        )
        if mark.gait != RUN and RUN in self.leg.moves.library.gaits:
            message += ", or sooner with the label 'run'"
        return StridepathError(message)
