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
from ..path.jump_sites import JumpSite, SiteKind
from .flight import FlightLimits, Flights, JumpForm
from .poses import JumpPoses, choose_flatness
from .stance import GroundPhase, measure_time_scale
from .vault import warp_vault

# M/s, for a body of adult size. They go with its time scale.
RISES = {RUN: 3.6, WALK: 2.9, IDLE: 3.4}  # at take-off, at most
FALLS = {RUN: 5.7, WALK: 4.2, IDLE: 7.0}  # and at touchdown
ADDED_SPEED = {RUN: 0.9, WALK: 1.2}  # that the last steps may add to a gait's
STANDING_SPEEDS = (0.7, 1.5, 2.7)  # the least, the usual and the most, off both feet or onto them
AT_REST = 0.6
SPEEDING_UP = 3.5  # m/s^2, for a body of any size, between a jump and what bounds it
# Shares of a gait's speed.
SLOWEST = {RUN: 0.68, WALK: 1.0}
USUAL = {RUN: 0.95, WALK: 1.5}
# Metres, for a body of adult size.
OPENING = 0.35  # of travel before a jump, at least
ON_THE_SPOT = 0.03

OFF_THE_WAY = np.radians(20)  # the bearing of a gait from which no jump is made
OUT_OF_STEP = 6.0  # what a flight costs for each share by which the steps since the last jump must be stretched
FROM_THE_STOP = 2.0  # and what it saves by needing no step from a stop
MOST_TRIED = 120  # flights of one form, for one that has room


class Bound(NamedTuple):
    """What a jump's frames must keep clear of, before or after them."""

    run: float
    speed: float | None = None  # m/s that the character must have there, which is 0 at a stop
    landed: tuple[int, float] | None = None  # the leg that an earlier jump came down on, and the run of its sole


class FittedJump(NamedTuple):
    """A jump at one site. Places are runs, in metres for the character."""

    frames: Frames
    begin: float
    takeoff: float
    touchdown: float
    end: float
    soles: tuple[float, float]  # the middles of the push and of the landing
    floors: tuple[float, float]  # under those
    gait: int | None  # that leads into it. It is IDLE from a stand, and None for whichever suits a vault
    landing_leg: int | None = None
    palms: tuple[tuple[Press, tuple[float, float], Array], ...] = ()  # each with the root's runs through it


@dataclass(frozen=True, eq=False)
class Jumper:
    """What one character can do with one library."""

    library: MotionLibrary
    retargeter: Retargeter
    _forms: dict[tuple[int, int, int, SiteKind], JumpForm] = field(default_factory=dict)

    @cached_property
    def clips(self) -> list[JumpClip]:
        return find_jump_clips(self.library)

    @cached_property
    def vaults(self) -> list[VaultClip]:
        return find_vault_clips(self.library)

    @property
    def scale(self) -> float:
        return self.retargeter.target.scale

    def fit(self, site: JumpSite, gait: int, after: Bound, before: Bound) -> FittedJump | None:
        """The jump for one who comes in this gait, between two bounds. None if the body cannot do it there."""
        if vault := self._fit_vault(site, gait, after, before):
            return vault
        for push, landing in self._list_ways(gait, site):
            if jump := self._fit_flight(site, push, landing, after, before):
                return jump
        return None

    def _list_ways(self, asked: int, site: JumpSite) -> Iterator[tuple[int, int]]:
        """The gait of the push and that of the landing, in the order of choice. IDLE stands for both feet."""
        library = self.library
        is_run = library.motion_classes[asked].gait == LABELS[RUN]
        own = [asked] if library.motion_classes[asked].gait in (LABELS[WALK], LABELS[RUN]) else []
        others = [WALK] if is_run else [] if site.kind in (SiteKind.DROP, SiteKind.LEVEL) else [RUN]
        gaits = [gait for gait in own + others if gait in library.gaits and library.cycle(gait)]
        gaits = [gait for gait in gaits if abs(library.gaits[gait].bearing) < OFF_THE_WAY]
        for gait in gaits:
            yield gait, gait
            if len(library.stands):
                yield gait, IDLE
        if len(library.stands):
            yield IDLE, IDLE

    def _make_form(self, push: int, landing: int, leg: int, kind: SiteKind) -> JumpForm:
        if (key := (push, landing, leg, kind)) not in self._forms:
            library, pendulum = self.library, measure_time_scale(self.scale)
            limits = self._find_limits(push, landing)
            speed = limits.usual / self.scale
            poses = JumpPoses.choose(library.body, self.clips, push == IDLE, landing == IDLE, speed, leg)
            poses = replace(poses, flatness=choose_flatness(self.retargeter.target))
            if kind is SiteKind.DROP and len(library.stands):
                poses = replace(poses, calm=make_stand_pose(library, IDLE))
            is_high = kind in (SiteKind.BARRIER, SiteKind.LEDGE)
            off = GroundPhase(library.body, poses, self._find_base(push), leg, False, pendulum, is_high)
            onto = replace(off, base=self._find_base(landing), leg=1 - leg, lands=True, is_steep=kind is SiteKind.LEDGE)
            self._forms[key] = JumpForm(self.retargeter, off, onto, limits)
        return self._forms[key]

    def _find_base(self, gait: int) -> GaitCycle | Frames:
        cycle = None if gait == IDLE else self.library.cycle(gait)
        return cycle or make_stand_pose(self.library, IDLE).remove_root_motion()

    def _measure_speed(self, gait: int) -> float:
        base = self._find_base(gait)
        return abs(base.velocity) * self.retargeter.ratio if isinstance(base, GaitCycle) else 0.0

    def _find_limits(self, push: int, landing: int) -> FlightLimits:
        pendulum, classes = measure_time_scale(self.scale), self.library.motion_classes
        pushing, falling = (gait if gait == IDLE else LABELS.index(classes[gait].gait) for gait in (push, landing))
        speeds = standing = np.array(STANDING_SPEEDS) * pendulum
        if push != IDLE:
            own = self._measure_speed(push)
            fastest = own + ADDED_SPEED[pushing] * pendulum
            speeds = np.array([SLOWEST[pushing] * own, min(USUAL[pushing] * own, fastest), fastest])
        if landing == IDLE:
            speeds[1:] = np.minimum(speeds[1:], standing[-1])
        slowest, usual, fastest = speeds.tolist()
        return FlightLimits(slowest, usual, fastest, RISES[pushing] * pendulum, FALLS[falling] * pendulum)

    def _leave_room(self, speed: float, bound: Bound, is_first: bool) -> float:
        """The metres that frames which begin or end at this speed must keep from a bound."""
        least = OPENING * self.scale * bool(is_first and speed and not bound.landed)
        return max(least, 0.0 if bound.speed is None else abs(speed**2 - bound.speed**2) / (2 * SPEEDING_UP))

    def _fit_flight(self, site: JumpSite, push: int, landing: int, after: Bound, before: Bound) -> FittedJump | None:
        earliest = after.run + self._leave_room(self._measure_speed(push), after, True)
        latest = before.run - self._leave_room(self._measure_speed(landing), before, False)
        found: list[tuple[JumpForm, Flights, float, float]] = []
        for leg in (0, 1) if after.landed and push != IDLE else (0,):
            form = self._make_form(push, landing, leg, site.kind)
            if form.limits.slowest <= form.limits.fastest:
                flights = self._list_flights(form, site, push, after)
                found += self._find_with_room(form, site, flights, earliest, latest)
        if not found:
            return None
        form, flight, begin, end = min(found, key=lambda each: float(each[1].cost))
        takeoff, touchdown = float(flight.takeoff), float(flight.touchdown)
        soles = takeoff + form.soles[0].mean(), touchdown + form.soles[1].mean()
        lands_on = None if landing == IDLE else form.landing.leg
        frames, floors = form.make_frames(flight), (float(flight.floors[0]), float(flight.floors[1]))
        return FittedJump(frames, begin, takeoff, touchdown, end, soles, floors, push, lands_on)

    def _list_flights(self, form: JumpForm, site: JumpSite, push: int, after: Bound) -> Flights:
        """The form's flights, at costs that favour those which suit what comes before."""
        if push == IDLE:
            from_stop = after.run + form.push.measure_travel(1.0, 1.0) * self.retargeter.ratio
            flights = form.find_flights(site, from_stop if not after.speed else None)
            return flights._replace(cost=flights.cost - FROM_THE_STOP * (flights.takeoff == from_stop))
        flights = form.find_flights(site)
        if after.landed is None:
            return flights
        assert isinstance(form.push.base, GaitCycle)
        stride = abs(form.push.base.stride) * self.retargeter.ratio
        strides = (flights.takeoff + form.soles[0].mean() - after.landed[1]) / stride
        odd = (after.landed[0] != form.push.leg) / 2
        stretch = np.abs(strides - odd - np.round(strides - odd)) / np.maximum(strides, 0.5)
        return flights._replace(cost=flights.cost + OUT_OF_STEP * stretch)

    def _find_with_room(
        self, form: JumpForm, site: JumpSite, flights: Flights, earliest: float, latest: float
    ) -> Iterator[tuple[JumpForm, Flights, float, float]]:
        """The cheapest flight whose frames clear the site and lie between two runs, with where they begin and end."""
        flights, ratio = (
            flights.pick((flights.takeoff > earliest) & (flights.touchdown < latest)),
            self.retargeter.ratio,
        )
        for row in np.argsort(flights.cost, kind="stable")[:MOST_TRIED].tolist():
            flight = flights.pick(row)
            ahead, up, down = form.measure_velocities(flight)
            begin = float(flight.takeoff) - form.push.measure_travel(ahead, up) * ratio
            end = float(flight.touchdown) + form.landing.measure_travel(ahead, down) * ratio
            if begin > earliest - ON_THE_SPOT * self.scale and end <= latest and form.clears(site, flight):
                yield form, flight, max(begin, earliest), end
                return

    def _fit_vault(self, site: JumpSite, gait: int, after: Bound, before: Bound) -> FittedJump | None:
        found = []
        for clip in self.vaults if site.kind in (SiteKind.BARRIER, SiteKind.LEDGE) else ():
            if not (vault := warp_vault(self.retargeter, clip, site)):
                continue
            speeds = np.diff(vault.root)[[0, -1]] * RATE
            opens, closes = (speeds * (speeds > AT_REST * self.scale)).tolist()
            begin, end = vault.root[[0, -1]].tolist()
            has_room = begin >= max(after.run + self._leave_room(opens, after, True), site.footing[0])
            if has_room and end <= before.run - self._leave_room(closes, before, False):
                found.append((vault.warp + abs(opens - self._measure_speed(gait)) / SPEEDING_UP, bool(opens), vault))
        if not found:
            return None
        _, is_under_way, vault = min(found, key=lambda each: each[0])
        begin, takeoff, touchdown, end = vault.root[[0, vault.takeoff, vault.touchdown, -1]].tolist()
        palms = tuple((press, (vault.root[press.first], vault.root[press.last]), at) for press, at in vault.palms)
        soles, entry = (min(takeoff, site.first), max(touchdown, site.last)), None if is_under_way else IDLE
        return FittedJump(vault.frames, begin, takeoff, touchdown, end, soles, vault.floors, entry, palms=palms)
