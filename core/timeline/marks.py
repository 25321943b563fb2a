"""Reaches a mark on time: by the choice of clips, then by stride or by standing, and by tempo only the rest."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..clips.frames import RATE
from ..clips.labels import RUN
from ..errors import NoPlanFound
from ..locomotion.limits import FASTEST_SPEED, LONGEST_STRIDE, SLOWEST_SPEED
from ..request.shot import Clock
from ..work import Work
from .legs import Attempt, Leg
from .resolve import ResolvedCue
from .timeline import Timeline

# Warps are shares of the moving time.
CLOSE = 0.05  # one this small is not worth another search
TEMPO_ALONE = 0.12  # and one this small is left to tempo, once other clips have been tried
FASTEST = LONGEST_STRIDE / FASTEST_SPEED  # the least that is left to tempo
STROLL = 1.5  # with no stop on the way, it goes slower up to this warp, and beyond it stands
STAND_FROM = 0.3  # and it stands after all if that leaves this much to tempo
STAND_TRIES = 3
STAND_STRETCH = 0.4  # the share by which a stand is best played faster or slower at most


class TooSoon(NoPlanFound):
    """A mark's `frame` comes before the `earliest` on which it can be reached."""

    def __init__(self, message: str, frame: int | None = None, earliest: int = 0) -> None:
        super().__init__(message)
        self.frame, self.earliest = frame, earliest


class Timed(NamedTuple):
    """A leg that reaches its mark on time."""

    timeline: Timeline | None
    strain: float = 0.0  # how far from its own tempo it plays
    would_stop: bool = False  # it has time to spare, and nowhere to stand but on the mark, which it passes


def on_time(leg: Leg, clock: Clock) -> Work[Timed]:
    """The leg's last cue is the mark."""
    mark = leg.cues[-1]
    assert mark.due is not None
    if mark.due == 0 and mark.along == 0 and not mark.stops and not mark.performs:
        return Timed(leg.start)
    return (yield from _Timing(leg, clock, mark.due).timed())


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

    def timed(self) -> Work[Timed]:
        best, would_stop = (yield from self.leg.attempt()), False
        if self.warp(best) < 1 - CLOSE:
            best = yield from self.hurrying(best)
        elif self.warp(best) > 1 + CLOSE:
            is_a_stroll = self.warp(best) < STROLL
            best = yield from self.with_time_to_spare(best)
            can_stop = len(self.leg.moves.library.stands) > 0 and not self.host() and not self.leg.cues[-1].kept
            would_stop = can_stop and not (is_a_stroll and self.strain(best) < STAND_FROM)
        timeline = best.timeline
        seconds = timeline.seconds * np.where(self.warpable(best), self.warp(best), 1)
        timeline = replace(timeline, seconds=seconds, marks=(*timeline.marks, best.arrival))
        return Timed(timeline, self.strain(best), would_stop)

    def hurrying(self, natural: Attempt) -> Work[Attempt]:
        best = yield from self.at_another_pace(natural)
        if self.warp(best) >= FASTEST:
            return best
        if not self.leg.moves.hurries:
            moves = replace(self.leg.moves, hurries=True)
            rushing = replace(self, leg=replace(self.leg, moves=moves))
            return (yield from rushing.hurrying((yield from rushing.leg.attempt())))
        fastest = yield from replace(self.leg, pace=np.inf, warp=FASTEST_SPEED).attempt()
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
        faster = 1 / max(self.warp(best), 1e-9)
        if abs(faster - 1) >= TEMPO_ALONE:
            warped = replace(leg, warp=float(np.clip(faster, SLOWEST_SPEED, FASTEST_SPEED)))
            best = min(best, (yield from warped.attempt()), key=self.strain)
        return best

    def with_a_stand(self, natural: Attempt) -> Work[Attempt]:
        """Stopping and starting take time too, so the stand's length is found by trying."""
        host, spare, tries = self.host(), -self.late(natural), []
        if not (host and len(self.leg.moves.library.stands)):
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
        shortest = max((host.waypoint.wait or 0) if host is not self.leg.cues[-1] else 0, 1 / RATE)
        seconds = attempt.timeline.seconds.copy()
        stood = seconds[attempt.slack].sum()
        seconds[attempt.slack] *= max(stood - self.late(attempt), shortest) / stood
        return attempt._replace(timeline=replace(attempt.timeline, seconds=seconds))

    def host(self) -> ResolvedCue | None:
        """Spare time is spent at the latest stop on the way, else at the start, else at the mark if that is a stop."""
        leg, mark = self.leg, self.leg.cues[-1]
        if stops := [cue for cue in (leg.left, *leg.cues[:-1]) if cue and cue.stops]:
            return stops[-1]
        if leg.start is None and leg.cues[0].along == 0 and not leg.cues[0].performs:
            return leg.cues[0]
        return mark if mark.halts else None

    def with_spare(self, host: ResolvedCue, seconds: float) -> Leg:
        leg, waiting = self.leg, replace(host, spare=seconds)
        if host is leg.left:
            return replace(leg, left=waiting)
        return replace(leg, cues=[waiting if cue is host else cue for cue in leg.cues])

    def frame(self, seconds: float) -> int:
        return self.clock.frame_start + int(np.ceil(seconds * self.clock.fps))

    def too_soon(self, best: Attempt) -> TooSoon:
        mark = self.leg.cues[-1]
        earliest = self.due + self.late(best) - (1 - FASTEST) * self.moving(best)
        message = (
            f"The {'locked range' if mark.kept else mark.waypoint} cannot be reached by frame {mark.waypoint.frame}. "
            f"The earliest frame that would work is {self.frame(earliest)}"
        )
        if mark.gait != RUN and RUN in self.leg.moves.library.gaits:
            message += ", or sooner with the label 'run'"
        return TooSoon(message, mark.waypoint.frame, self.frame(earliest))
