"""Reaches a mark on time: by the choice of clips, then by stride or by standing, and by tempo only the rest."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..clips.frames import RATE
from ..clips.labels import RUN
from ..errors import NoPlanFound
from ..locomotion.stride import FASTEST_SPEED, LONGEST_STRIDE, SLOWEST_SPEED
from ..request.shot import Clock
from ..work import Work
from .chooser import Urgency
from .resolve import ResolvedCue
from .sections import SectionTake, TimedSection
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


class TimedArrival(NamedTuple):
    """A section that reaches its mark on time."""

    timeline: Timeline | None
    strain: float = 0.0  # how far from its own tempo it plays
    would_stop: bool = False  # it has time to spare, and nowhere to stand but on the mark


@dataclass(frozen=True, eq=False)
class MarkTimer:
    """Tries a section at other paces and with longer stands, and keeps the take that needs the least warp."""

    section: TimedSection
    clock: Clock
    due: float

    def warpable_frames(self, attempt: SectionTake) -> Array:
        """The frames that move since the mark before."""
        timeline = attempt.timeline
        frames = np.arange(len(timeline))
        return (frames > max(timeline.marks, default=0)) & (frames <= attempt.arrival) & ~timeline.rigid

    def lateness(self, attempt: SectionTake) -> float:
        """The seconds by which a take reaches the mark after it is due."""
        return float(attempt.timeline.seconds[: attempt.arrival + 1].sum() - self.due)

    def moving_seconds(self, attempt: SectionTake) -> float:
        return float(attempt.timeline.seconds[self.warpable_frames(attempt)].sum())

    def warp(self, attempt: SectionTake) -> float:
        """What a take's moving time must be multiplied by, to be on time."""
        return 1 - self.lateness(attempt) / max(self.moving_seconds(attempt), 1e-9)

    def strain(self, attempt: SectionTake) -> float:
        """How far the warp is from none, the same for twice as fast as for twice as slow."""
        return abs(np.log(max(self.warp(attempt), 1e-9)))

    def arrive(self) -> Work[TimedArrival]:
        """Plays the section so that it reaches its last cue, which is a timed mark, when that is due."""
        mark = self.section.cues[-1]
        if self.due == 0 and mark.along == 0 and not mark.stops and not mark.performs:
            return TimedArrival(self.section.start)
        best, would_stop = (yield from self.section.attempt()), False
        if self.warp(best) < 1 - CLOSE:
            best = yield from self.hurry(best)
        elif self.warp(best) > 1 + CLOSE:
            is_a_stroll = self.warp(best) < STROLL
            best = yield from self.spend_spare_time(best)
            can_stop = len(self.section.moves.library.stands) > 0 and self.find_host() in (None, mark)
            strolls = is_a_stroll and self.strain(best) < STAND_FROM and not best.slack.stop
            would_stop = can_stop and not strolls
        timeline = best.timeline
        seconds = timeline.seconds * np.where(self.warpable_frames(best), self.warp(best), 1)
        timeline = replace(timeline, seconds=seconds, marks=(*timeline.marks, best.arrival))
        return TimedArrival(timeline, self.strain(best), would_stop)

    def hurry(self, natural: SectionTake) -> Work[SectionTake]:
        """A take that is quick enough. Raises `TooSoon` if even the fastest is not."""
        best = yield from self.change_pace(natural)
        if self.warp(best) >= FASTEST:
            return best
        if self.section.moves.urgency < Urgency.RUSHED:
            moves = replace(self.section.moves, urgency=Urgency.RUSHED)
            rushing = replace(self, section=replace(self.section, moves=moves))
            return (yield from rushing.hurry((yield from rushing.section.attempt())))
        fastest = yield from replace(self.section, pace=np.inf, warp=FASTEST_SPEED).attempt()
        if self.warp(fastest) < FASTEST:
            raise self.too_soon(fastest)
        return fastest

    def spend_spare_time(self, natural: SectionTake) -> Work[SectionTake]:
        """A take that strolls or stands, whichever is less strained. Time to spare is never refused."""
        stops_anyway = any(cue and cue.stops for cue in (self.section.left, *self.section.cues[:-1]))
        ways = [self.add_stand, self.change_pace]
        if not stops_anyway and self.warp(natural) < STROLL:
            ways.reverse()
        best = natural
        for way in ways:
            best = min(best, (yield from way(natural)), key=self.strain)
            if self.strain(best) < (STAND_FROM if way == self.change_pace else TEMPO_ALONE):
                break
        return best

    def change_pace(self, natural: SectionTake) -> Work[SectionTake]:
        """Tries faster or slower clips, and then other strides if those are not enough."""
        section = replace(self.section, pace=1 / max(self.warp(natural), 1e-9))
        best = min(natural, (yield from section.attempt()), key=self.strain)
        faster = 1 / max(self.warp(best), 1e-9)
        if abs(faster - 1) >= TEMPO_ALONE:
            warped = replace(section, warp=float(np.clip(faster, SLOWEST_SPEED, FASTEST_SPEED)))
            best = min(best, (yield from warped.attempt()), key=self.strain)
        return best

    def add_stand(self, natural: SectionTake) -> Work[SectionTake]:
        """Tries standing for the time to spare. Stopping and starting take time too, so it may take a few tries."""
        host, spare, tries = self.find_host(), -self.lateness(natural), []
        if not (host and len(self.section.moves.library.stands)):
            return natural
        for _ in range(STAND_TRIES):
            tried = yield from self.section.with_spare_time(host, max(spare, 1 / RATE)).attempt()
            tries.append(self.stretch_stand(tried, host))
            stood = tried.timeline.seconds[tried.slack].sum()
            if abs(self.lateness(tried)) < STAND_STRETCH * stood and self.strain(tries[-1]) < 1e-6:
                return tries[-1]
            if spare <= 0:
                break
            spare -= self.lateness(tried)
        return min(reversed(tries), key=lambda tried: round(self.strain(tried), 6))

    def stretch_stand(self, attempt: SectionTake, host: ResolvedCue) -> SectionTake:
        """Brings a take as near to on time as its stand alone can, without cutting into a wait that was asked for."""
        shortest = max((host.waypoint.wait or 0) if host is not self.section.cues[-1] else 0, 1 / RATE)
        seconds = attempt.timeline.seconds.copy()
        stood = seconds[attempt.slack].sum()
        seconds[attempt.slack] *= max(stood - self.lateness(attempt), shortest) / stood
        return attempt._replace(timeline=replace(attempt.timeline, seconds=seconds))

    def find_host(self) -> ResolvedCue | None:
        """The cue at which spare time is spent: the latest stop, else the start, else the mark if that is a stop."""
        section, mark = self.section, self.section.cues[-1]
        if stops := [cue for cue in (section.left, *section.cues[:-1]) if cue and cue.stops]:
            return stops[-1]
        if section.start is None and section.cues[0].along == 0 and not section.cues[0].performs:
            return section.cues[0]
        return mark if mark.halts else None

    def too_soon(self, best: SectionTake) -> TooSoon:
        mark = self.section.cues[-1]
        seconds = self.due + self.lateness(best) - (1 - FASTEST) * self.moving_seconds(best)
        earliest = self.clock.frame_start + int(np.ceil(seconds * self.clock.fps))
        message = (
            f"The {'locked range' if mark.kept else mark.waypoint} cannot be reached by frame {mark.waypoint.frame}. "
            f"The earliest frame that would work is {earliest}"
        )
        if mark.gait != RUN and RUN in self.section.moves.library.gaits:
            message += ", or sooner with the label 'run'"
        return TooSoon(message, mark.waypoint.frame, earliest)
