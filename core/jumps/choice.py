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
from .slots import OPENING, Bound, Slot, cut_frames
from .stance import GroundPhase, measure_time_scale
from .steps import GaitChange, join_steps
from .vault import warp_vault

# M/s, for a body of adult size. They go with its time scale.
RISES = {RUN: 3.6, WALK: 2.9, IDLE: 3.7}  # at take-off, at most
FALLS = {RUN: 5.7, WALK: 4.2, IDLE: 6.2}  # and at touchdown
ADDED_SPEED = {RUN: 0.9, WALK: 1.2}  # that the last steps may add to a gait's
STANDING_SPEEDS = (0.7, 1.5, 2.7)  # the least, the usual and the most, off both feet or onto them
DROPPING = 2.25  # the most onto both feet from a height, where the legs have the fall to stop as well
AT_REST = 0.6
SLOWEST_JOG = 2.0  # or with its size, if that is less
# Shares of a gait's speed.
SLOWEST = {RUN: 0.68, WALK: 1.0}
PACES = (0.75, 1.25)  # between which a jump takes up a speed that is asked for
USUAL = {RUN: 0.95, WALK: 1.5}
JOGS = 0.78 ** np.arange(1, 7)  # to which a run's strides are cut, for a jump with less room or less need of speed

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


class _Gait(NamedTuple):
    """A gait, with the shares of its own cadence and stride that it has. IDLE stands for both feet."""

    label: int
    tempo: float = 1.0
    stride: float = 1.0


BOTH_FEET = _Gait(IDLE)


class _JumpGaits(NamedTuple):
    """The gaits in which a jump is come to, pushed off, landed and left."""

    comes: _Gait
    push: _Gait
    landing: _Gait
    leaves: _Gait
    easing: float = 1.0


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
    _forms: dict[tuple[_Gait, _Gait, float, int, SiteKind], JumpForm] = field(default_factory=dict)
    _bases: dict[_Gait, GaitCycle | Frames] = field(default_factory=dict)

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
        return next(self.list_fits(site, approach, after, before), None)

    def list_fits(self, site: JumpSite, approach: JumpApproach, after: Bound, before: Bound) -> Iterator[FittedJump]:
        """Each such jump, in the order of choice."""
        if vault := self._fit_vault(site, approach.gait, after, before):
            yield vault
        for way in self._list_ways(approach, site):
            has_clips = BOTH_FEET not in way or len(self.library.stands)
            if has_clips and (jump := self._fit_flight(site, way, approach.gait, after, before)):
                yield jump

    def run_out(self, jump: FittedJump, last: float) -> FittedJump:
        """The jump with the steps from its landing back to the gait, cut where the take ends at the run `last`."""
        frames, end, ratio = jump.frames, jump.end, self.retargeter.ratio
        if end.phase is None or not end.run_out:
            return jump
        if strides := end.run_out.strides:
            frames = join_steps(frames, end.run_out.make(end.phase, strides))
        frames, _, run = cut_frames(frames, jump.begin, ratio, (-np.inf, last))
        return jump._replace(frames=frames, end=Bound(run, end.gait))

    def _list_ways(self, approach: JumpApproach, site: JumpSite) -> Iterator[_JumpGaits]:
        """The ways to jump, in the order of choice: with no break in the stride if that can be."""
        library, asked = self.library, approach.gait
        is_gait = library.motion_classes[asked].gait in (LABELS[WALK], LABELS[RUN])
        if is_gait and abs(library.gaits[asked].bearing) < OFF_THE_WAY and library.cycle(asked):
            speed = self._measure_speed(_Gait(asked))
            own = _Gait(asked, float(np.clip((approach.speed or speed) / speed, *PACES)))
            yield from self._list_running_ways(own) if is_a_run(library, asked) else self._list_walking_ways(own, site)
        yield _JumpGaits(BOTH_FEET, BOTH_FEET, BOTH_FEET, BOTH_FEET)

    def _list_running_ways(self, run: _Gait) -> Iterator[_JumpGaits]:
        """With ever less room, a runner shortens its strides, walks after or before, or lands on both feet."""
        jogs, walks = self._list_jogs(run), self._list_plain(WALK)
        slowest = [run, *jogs][-1]
        yield _JumpGaits(run, run, run, run)
        yield from (_JumpGaits(run, each, each, run, BRIEF) for each in (run, *jogs))
        for walk in walks:
            yield from (
                _JumpGaits(comes, slowest, slowest, leaves, BRIEF) for comes, leaves in ((run, walk), (walk, run))
            )
        yield from (_JumpGaits(run, each, BOTH_FEET, BOTH_FEET) for each in (*jogs[::-1], run))
        for walk in walks:
            yield from self._list_ways_from_walk(walk, [slowest])

    def _list_walking_ways(self, walk: _Gait, site: JumpSite) -> Iterator[_JumpGaits]:
        runs = [] if site.kind in (SiteKind.DROP, SiteKind.LEVEL) else self._list_plain(RUN)
        return self._list_ways_from_walk(walk, [each for run in runs for each in (*self._list_jogs(run)[::-1], run)])

    def _list_ways_from_walk(self, walk: _Gait, runs: list[_Gait]) -> Iterator[_JumpGaits]:
        """A walker keeps its stride, takes the first of these runs that will do, or lands on both feet."""
        if choose_flatness(self.retargeter.target) < CLUMSY or not len(self.library.stands):
            yield from (_JumpGaits(walk, walk, walk, walk, easing) for easing in (1.0, BRIEF))
        yield from (_JumpGaits(walk, run, run, walk, BRIEF) for run in runs)
        yield from (_JumpGaits(walk, each, BOTH_FEET, BOTH_FEET) for each in (walk, *runs))

    def _list_plain(self, label: int) -> list[_Gait]:
        """The plain walk or run, if the library has a cycle of it."""
        return [_Gait(label)] if label in self.library.gaits and self.library.cycle(label) else []

    def _list_jogs(self, run: _Gait) -> list[_Gait]:
        """The run with ever shorter strides."""
        least = SLOWEST_JOG * min(measure_time_scale(self.scale), self.scale) / self._measure_speed(run)
        return [run._replace(stride=share) for share in JOGS.tolist() if share >= least and len(self.library.stands)]

    def _make_form(self, way: _JumpGaits, leg: int, kind: SiteKind) -> JumpForm:
        _, push, landing, _, easing = way
        if (key := (push, landing, easing, leg, kind)) not in self._forms:
            library, pendulum = self.library, measure_time_scale(self.scale)
            limits = self._find_limits(push, landing, kind)
            speed = limits.usual / self.scale
            poses = JumpPoses.choose(library.body, self.clips, push == BOTH_FEET, landing == BOTH_FEET, speed, leg)
            poses = replace(poses, flatness=choose_flatness(self.retargeter.target))
            base = self._find_base(push)
            if kind is SiteKind.DROP:
                poses = replace(poses, calm=base if isinstance(base, Frames) else base.poses(np.array([leg / 2])))
            is_high = kind in (SiteKind.BARRIER, SiteKind.LEDGE)
            off = GroundPhase(library.body, poses, base, leg, False, pendulum, is_high, easing)
            onto = replace(off, base=self._find_base(landing), leg=1 - leg, lands=True, is_steep=kind is SiteKind.LEDGE)
            self._forms[key] = JumpForm(self.retargeter, off, onto, limits)
        return self._forms[key]

    def _find_base(self, gait: _Gait) -> GaitCycle | Frames:
        if gait not in self._bases:
            cycle = None if gait == BOTH_FEET else self.library.cycle(gait.label)
            if cycle and gait.stride != 1:
                cycle = cycle.scale_stride(make_stand_pose(self.library, IDLE), gait.stride)
            if cycle and gait.tempo != 1:
                cycle = cycle.scale_tempo(gait.tempo)
            self._bases[gait] = cycle or make_stand_pose(self.library, IDLE).remove_root_motion()
        return self._bases[gait]

    def _make_change(self, first: _Gait, second: _Gait) -> GaitChange | None:
        """The steps between two gaits. None for both feet."""
        one, other = self._find_base(first), self._find_base(second)
        if isinstance(one, GaitCycle) and isinstance(other, GaitCycle):
            return GaitChange(one, other, self.library.body.scale)
        return None

    def _measure_speed(self, gait: _Gait) -> float:
        base = self._find_base(gait)
        return abs(base.velocity) * self.retargeter.ratio if isinstance(base, GaitCycle) else 0.0

    def _find_limits(self, push: _Gait, landing: _Gait, kind: SiteKind) -> FlightLimits:
        pendulum, classes = measure_time_scale(self.scale), self.library.motion_classes
        pushing, falling = (
            IDLE if gait == BOTH_FEET else LABELS.index(classes[gait.label].gait) for gait in (push, landing)
        )
        speeds = np.array(STANDING_SPEEDS) * pendulum
        if push != BOTH_FEET:
            own = self._measure_speed(push)
            fastest = own / min(push.tempo, 1) + ADDED_SPEED[pushing] * pendulum
            speeds = np.array(
                [SLOWEST[pushing] * own / max(push.tempo, 1), min(USUAL[pushing] * own, fastest), fastest]
            )
        if landing == BOTH_FEET:
            speeds[1:] = np.minimum(speeds[1:], (DROPPING if kind is SiteKind.DROP else STANDING_SPEEDS[-1]) * pendulum)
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

    def _find_earliest(self, after: Bound, gait: int) -> float:
        """The run at which the character can first be in this gait."""
        running_out = after.run_out.length * self.retargeter.ratio if after.run_out else 0.0
        return after.run + running_out + self._measure_change(after.gait, gait)

    def _fit_flight(
        self, site: JumpSite, way: _JumpGaits, asked: int, after: Bound, before: Bound
    ) -> FittedJump | None:
        limits, ratio = self._find_limits(way.push, way.landing, site.kind), self.retargeter.ratio
        if limits.slowest > limits.fastest:
            return None
        run_up, run_out = self._make_change(way.comes, way.push), self._make_change(way.landing, way.leaves)
        clear, leaving = (
            self._find_earliest(after, way.comes.label),
            self._measure_change(way.leaves.label, before.gait),
        )
        if follows := bool(run_up and after.run_out):
            assert run_up
            clear += CLOSE[bool(way.comes.label == asked)] * abs(run_up.first.stride) * ratio
        if run_out and not (before.is_end or before.is_jump):
            leaving += run_out.length * ratio
        if run_out and before.is_jump and way.easing == 1:  # an unhurried landing leaves the next jump a step to spare
            leaving += abs(run_out.first.stride) / 2 * ratio
        after = after if follows else after._replace(run=clear, phase=None)
        slot = Slot(after, before._replace(run=before.run - leaving), self.scale, clear, run_up)
        forms = [self._make_form(way, leg, site.kind) for leg in ((0, 1) if follows else (0,))]
        found = [each for form in forms if (each := slot.place(form, site))]
        if not found:
            return None
        form, flight, frames, begin, end, phase = min(found, key=lambda each: float(each.flight.cost))
        takeoff, touchdown = float(flight.takeoff), float(flight.touchdown)
        soles = takeoff + form.soles[0].mean(), touchdown + form.soles[1].mean()
        floors, landed = (
            (float(flight.floors[0]), float(flight.floors[1])),
            Bound(end, way.leaves.label, phase, run_out),
        )
        return FittedJump(frames, begin, takeoff, touchdown, landed, soles, floors, way.comes.label)

    def _guess_gait(self, speed: float) -> int:
        """The plain gait that is nearest to this speed of the character's, or IDLE."""
        gaits = [gait for gait in (WALK, RUN) if gait in self.library.gaits and speed > AT_REST * self.scale]
        return min(gaits, key=lambda gait: abs(self._measure_speed(_Gait(gait)) - speed), default=IDLE)

    def _fit_vault(self, site: JumpSite, gait: int, after: Bound, before: Bound) -> FittedJump | None:
        found = []
        for clip in self.vaults if site.kind in (SiteKind.BARRIER, SiteKind.LEDGE) else ():
            if not (vault := warp_vault(self.retargeter, clip, site)):
                continue
            opens, closes = map(self._guess_gait, np.diff(vault.root)[[0, -1]] * RATE)
            begin, takeoff, touchdown, end = vault.root[[0, vault.takeoff, vault.touchdown, -1]].tolist()
            earliest = max(self._find_earliest(after, opens), after.run + OPENING * self.scale * (opens != IDLE))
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
