"""Reaches a mark on time: by the choice of clips, then by stride or by standing, and by tempo only the rest."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..clips.frames import RATE
from ..clips.labels import IDLE, RUN
from ..errors import StridepathError
from ..request.shot import Clock
from ..work import Work
from .legs import Attempt, Leg
from .resolve import ResolvedCue
from .timeline import Timeline
from .warp import FASTEST, LONGEST_STRIDE, TEMPO_ALONE, stride_for

# Warps are shares of the moving time.
CLOSE = 0.05  # one this small is not worth another search
STROLL = 1.5  # with no stop on the way, it goes slower up to this warp, and beyond it stands
STAND_FROM = 0.3  # and it stands after all if that leaves this much to tempo
STAND_TRIES = 3
STAND_STRETCH = 0.4  # the share by which a stand is best played faster or slower at most


class TooSoon(StridepathError):
    """A mark's `frame` comes before the `earliest` on which it can be reached."""

    def __init__(self, message: str, frame: int | None = None, earliest: int = 0) -> None:
        super().__init__(message)
        self.frame, self.earliest = frame, earliest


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
        """How far the warp is from none, the same for twice as fast as for twice as slow."""
        return abs(np.log(max(self.warp(attempt), 1e-9)))

    def timeline(self) -> Work[Timeline]:
        best = yield from self.leg.attempt()
        if self.warp(best) < 1 - CLOSE:
            best = yield from self.hurrying(best)
        elif self.warp(best) > 1 + CLOSE:
            best = yield from self.with_time_to_spare(best)
        timeline = best.timeline
        seconds = timeline.seconds * np.where(self.warpable(best), self.warp(best), 1)
        return replace(timeline, seconds=seconds, marks=(*timeline.marks, best.arrival))

    def hurrying(self, natural: Attempt) -> Work[Attempt]:
        best = yield from self.at_another_pace(natural)
        if self.warp(best) >= FASTEST:
            return best
        if self.leg.moves.slows_for_bends:  # there is no time to
            rushing = replace(self, leg=replace(self.leg, moves=replace(self.leg.moves, slows_for_bends=False)))
            return (yield from rushing.hurrying((yield from rushing.leg.attempt())))
        fastest = yield from replace(self.leg, pace=np.inf, stride=LONGEST_STRIDE).attempt()
        if self.warp(fastest) < FASTEST:
            raise self.too_soon(fastest)
        return fastest

    def with_time_to_spare(self, natural: Attempt) -> Work[Attempt]:
        """Never refused. Between what a stroll and a stand do well, the less strained is taken."""
        stops_anyway = any(cue and cue.stops for cue in (self.leg.left, *self.leg.cues[:-1]))
        ways = [self.with_a_stand, self.at_another_pace]
        if not stops_anyway and self.warp(natural) < STROLL:
            ways.reverse()
        best = natural
        for way in ways:
            best = min(best, (yield from way(natural)), key=self.strain)
            if self.strain(best) < (STAND_FROM if way == self.at_another_pace else TEMPO_ALONE):
                break
        return best

    def at_another_pace(self, natural: Attempt) -> Work[Attempt]:
        """With faster or slower clips, and then with other strides if those are not enough."""
        leg = replace(self.leg, pace=1 / max(self.warp(natural), 1e-9))
        best = min(natural, (yield from leg.attempt()), key=self.strain)
        stride = stride_for(1 / max(self.warp(best), 1e-9))
        if stride != 1:
            best = min(best, (yield from replace(leg, stride=stride).attempt()), key=self.strain)
        return best

    def with_a_stand(self, natural: Attempt) -> Work[Attempt]:
        """Stopping and starting take time too, so the stand's length is found by trying."""
        if not len(self.leg.moves.library.stands):
            return natural
        host, spare, tries = self.host(), -self.late(natural), []
        if host.kept and host.kept.frames.label[0] != IDLE:  # frames that are under way cannot be met from a stand
            return natural
        for _ in range(STAND_TRIES):
            tried = yield from self.with_spare(host, max(spare, 1 / RATE)).attempt()
            tries.append(self.stretching_the_stand(tried, host))
            if (
                abs(self.late(tried)) < STAND_STRETCH * tried.timeline.seconds[tried.slack].sum()
                and self.strain(tries[-1]) < 1e-6
            ):
                return tries[-1]
            if spare <= 0:
                break
            spare -= self.late(tried)
        return min(reversed(tries), key=lambda tried: round(self.strain(tried), 6))

    def stretching_the_stand(self, attempt: Attempt, host: ResolvedCue) -> Attempt:
        """As near to on time as the stand alone can make it, without cutting into a wait that was asked for."""
        waits_first = host is not self.leg.cues[-1] or host.waypoint.clip
        shortest = max((host.waypoint.wait or 0) if waits_first else 0, 1 / RATE)
        seconds = attempt.timeline.seconds.copy()
        stood = seconds[attempt.slack].sum()
        seconds[attempt.slack] *= max(stood - self.late(attempt), shortest) / stood
        return attempt._replace(timeline=replace(attempt.timeline, seconds=seconds))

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
        return TooSoon(message, mark.waypoint.frame, self.frame(earliest))
