"""Chooses how a character takes a site: by a vault, in its stride, with a run-up, or from both feet."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..body.retarget import Retargeter
from ..clips.cycles import GaitCycle
from ..clips.frames import RATE, Frames
from ..clips.labels import IDLE, LABELS, RUN, WALK
from ..library.jumps import JumpClip, find_jump_clips
from ..library.library import MotionLibrary
from ..library.stands import make_stand_pose
from ..library.vaults import Press, VaultClip, find_vault_clips
from ..locomotion.room import GaitSpan
from ..locomotion.stride import is_a_run
from ..path.jump_sites import JumpSite, SiteKind
from .flight import FlightLimits, JumpForm
from .poses import JumpPoses, choose_flatness
from .slots import OPENING, Bound, Slot
from .stance import GroundPhase, measure_time_scale
from .vault import warp_vault

# M/s, for a body of adult size. They go with its time scale.
RISES = {RUN: 3.6, WALK: 2.9, IDLE: 3.4}  # at take-off, at most
FALLS = {RUN: 5.7, WALK: 4.2, IDLE: 6.2}  # and at touchdown
ADDED_SPEED = {RUN: 0.9, WALK: 1.2}  # that the last steps may add to a gait's
STANDING_SPEEDS = (0.7, 1.5, 2.7)  # the least, the usual and the most, off both feet or onto them
AT_REST = 0.6
# Shares of a gait's speed.
SLOWEST = {RUN: 0.68, WALK: 1.0}
PACES = (0.75, 1.25)  # between which a jump takes up a speed that is asked for
USUAL = {RUN: 0.95, WALK: 1.5}

OFF_THE_WAY = np.radians(20)  # the bearing of a gait from which no jump is made
CLOSE = (1.5, 3.0)  # strides between two jumps that are not left to an engine: in another gait, and in the one asked
CLUMSY = 0.5  # the flatness of feet that are too long to swing through under a walk's low landing
OTHER_GAIT = 0.3  # metres of warp that a vault from the gait in hand is worth
NEARLY = 0.85  # the share of a gait's speed that there must be room to reach, or to stop from
BRIEF = 0.55  # the share of their usual time in which a push and a landing leave the gait and rejoin it, if cramped


class JumpApproach(NamedTuple):
    """How a character is asked to come to a jump."""

    gait: int
    speed: float | None = None  # m/s, if that is not the gait's own


class _JumpGaits(NamedTuple):
    """The gait of a push and that of a landing. IDLE stands for both feet."""

    push: int
    landing: int
    easing: float = 1.0
    pace: float = 1.0  # the share of the gait's speed at which it is come to and left


class FittedJump(NamedTuple):
    """A jump at one site. Places are runs, in metres for the character."""

    frames: Frames
    begin: float
    takeoff: float
    touchdown: float
    end: Bound
    soles: tuple[float, float]  # the middles of the push and of the landing
    floors: tuple[float, float]  # under those
    gait: int  # that leads into it, which is IDLE from a stand
    palms: tuple[tuple[Press, tuple[float, float], Array], ...] = ()  # each with the root's runs through it


@dataclass(frozen=True, eq=False)
class Jumper:
    """What one character can do with one library."""

    library: MotionLibrary
    retargeter: Retargeter
    _forms: dict[tuple[_JumpGaits, int, SiteKind], JumpForm] = field(default_factory=dict)

    @cached_property
    def clips(self) -> list[JumpClip]:
        return find_jump_clips(self.library)

    @cached_property
    def vaults(self) -> list[VaultClip]:
        return find_vault_clips(self.library)

    @property
    def scale(self) -> float:
        return self.retargeter.target.scale

    def fit(self, site: JumpSite, approach: JumpApproach, after: Bound, before: Bound) -> FittedJump | None:
        """The jump for one who comes in this way, between two bounds. None if the body cannot do it there."""
        if vault := self._fit_vault(site, approach.gait, after, before):
            return vault
        for way in self._list_ways(approach, site):
            if jump := self._fit_flight(site, way, approach.gait, after, before):
                return jump
        return None

    def _list_ways(self, approach: JumpApproach, site: JumpSite) -> Iterator[_JumpGaits]:
        """The ways to jump, in the order of choice."""
        library, asked = self.library, approach.gait
        own = [asked] if library.motion_classes[asked].gait in (LABELS[WALK], LABELS[RUN]) else []
        others = [WALK] if is_a_run(library, asked) else [] if site.kind in (SiteKind.DROP, SiteKind.LEVEL) else [RUN]
        is_ahead = bool(own and abs(library.gaits[asked].bearing) < OFF_THE_WAY)
        for gait in (gait for gait in (own + others) * is_ahead if gait in library.gaits and library.cycle(gait)):
            speed = approach.speed if gait == asked else None
            pace = 1.0 if speed is None else float(np.clip(speed / self._measure_speed(gait), *PACES))
            if is_a_run(library, gait) or choose_flatness(self.retargeter.target) < CLUMSY or not len(library.stands):
                yield from (_JumpGaits(gait, gait, 1.0, pace), _JumpGaits(gait, gait, BRIEF, pace))
            if len(library.stands):
                yield _JumpGaits(gait, IDLE, 1.0, pace)
        if len(library.stands):
            yield _JumpGaits(IDLE, IDLE)

    def _make_form(self, way: _JumpGaits, leg: int, kind: SiteKind) -> JumpForm:
        if (key := (way, leg, kind)) not in self._forms:
            push, landing, easing, pace = way
            library, pendulum = self.library, measure_time_scale(self.scale)
            limits = self._find_limits(push, landing, pace)
            speed = limits.usual / self.scale
            poses = JumpPoses.choose(library.body, self.clips, push == IDLE, landing == IDLE, speed, leg)
            poses = replace(poses, flatness=choose_flatness(self.retargeter.target))
            base = self._find_base(push)
            if kind is SiteKind.DROP:
                poses = replace(poses, calm=base if isinstance(base, Frames) else base.poses(np.array([leg / 2])))
            is_high = kind in (SiteKind.BARRIER, SiteKind.LEDGE)
            off = GroundPhase(library.body, poses, base, leg, False, pendulum, is_high, easing, pace)
            onto = replace(off, base=self._find_base(landing), leg=1 - leg, lands=True, is_steep=kind is SiteKind.LEDGE)
            self._forms[key] = JumpForm(self.retargeter, off, onto, limits)
        return self._forms[key]

    def _find_base(self, gait: int) -> GaitCycle | Frames:
        cycle = None if gait == IDLE else self.library.cycle(gait)
        return cycle or make_stand_pose(self.library, IDLE).remove_root_motion()

    def _measure_speed(self, gait: int) -> float:
        base = self._find_base(gait)
        return abs(base.velocity) * self.retargeter.ratio if isinstance(base, GaitCycle) else 0.0

    def _find_limits(self, push: int, landing: int, pace: float) -> FlightLimits:
        pendulum, classes = measure_time_scale(self.scale), self.library.motion_classes
        pushing, falling = (gait if gait == IDLE else LABELS.index(classes[gait].gait) for gait in (push, landing))
        speeds = standing = np.array(STANDING_SPEEDS) * pendulum
        if push != IDLE:
            own = self._measure_speed(push)
            fastest = own * max(pace, 1) + ADDED_SPEED[pushing] * pendulum
            speeds = np.array(
                [SLOWEST[pushing] * own * min(pace, 1), min(USUAL[pushing] * own * pace, fastest), fastest]
            )
        if landing == IDLE:
            speeds[1:] = np.minimum(speeds[1:], standing[-1])
        slowest, usual, fastest = speeds.tolist()
        return FlightLimits(slowest, usual, fastest, RISES[pushing] * pendulum, FALLS[falling] * pendulum)

    def _measure_change(self, first: int | None, second: int | None) -> float:
        """The metres in which the character goes from one gait to another. IDLE is a stop, and None is any."""
        if first is None or second is None or first == second:
            return 0.0
        if second == IDLE:
            return GaitSpan(self.library, first, first, None).leaving(NEARLY) * self.retargeter.ratio
        return (
            GaitSpan(self.library, None if first == IDLE else first, second, second).entering(NEARLY)
            * self.retargeter.ratio
        )

    def _fit_flight(
        self, site: JumpSite, way: _JumpGaits, asked: int, after: Bound, before: Bound
    ) -> FittedJump | None:
        after = after._replace(run=after.run + self._measure_change(after.gait, way.push))
        before = before._replace(run=before.run - self._measure_change(way.landing, before.gait))
        follows = after.phase is not None and after.gait == way.push
        forms = [self._make_form(way, leg, site.kind) for leg in ((0, 1) if follows else (0,))]
        slot = Slot(after if follows else after._replace(phase=None), before, self.scale, CLOSE[way.push == asked])
        found = [each for form in forms if (each := slot.place(form, site))]
        if not found:
            return None
        form, flight, frames, begin, end, phase = min(found, key=lambda each: float(each.flight.cost))
        takeoff, touchdown = float(flight.takeoff), float(flight.touchdown)
        soles = takeoff + form.soles[0].mean(), touchdown + form.soles[1].mean()
        floors = float(flight.floors[0]), float(flight.floors[1])
        return FittedJump(frames, begin, takeoff, touchdown, Bound(end, way.landing, phase), soles, floors, way.push)

    def _guess_gait(self, speed: float) -> int:
        """The plain gait that is nearest to this speed of the character's, or IDLE."""
        gaits = [gait for gait in (WALK, RUN) if gait in self.library.gaits and speed > AT_REST * self.scale]
        return min(gaits, key=lambda gait: abs(self._measure_speed(gait) - speed), default=IDLE)

    def _fit_vault(self, site: JumpSite, gait: int, after: Bound, before: Bound) -> FittedJump | None:
        found = []
        for clip in self.vaults if site.kind in (SiteKind.BARRIER, SiteKind.LEDGE) else ():
            if not (vault := warp_vault(self.retargeter, clip, site)):
                continue
            opens, closes = map(self._guess_gait, np.diff(vault.root)[[0, -1]] * RATE)
            begin, takeoff, touchdown, end = vault.root[[0, vault.takeoff, vault.touchdown, -1]].tolist()
            earliest = after.run + max(self._measure_change(after.gait, opens), OPENING * self.scale * (opens != IDLE))
            if begin >= max(earliest, site.footing[0]) and end <= before.run - self._measure_change(
                closes, before.gait
            ):
                palms = tuple((each, (vault.root[each.first], vault.root[each.last]), at) for each, at in vault.palms)
                soles = min(takeoff, site.first), max(touchdown, site.last)
                jump = FittedJump(
                    vault.frames, begin, takeoff, touchdown, Bound(end, closes), soles, vault.floors, opens, palms
                )
                found.append((vault.warp + OTHER_GAIT * (opens != gait), jump))
        return min(found, key=lambda each: each[0])[1] if found else None
