"""The flight of a jump: its poses, the search for the easiest parabola that clears a site, and its frames."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Z, interpolate, sliding_windows, smooth, smoothstep, unit
from ..body import ik
from ..body.body import Body
from ..body.centre import find_centre_of_mass
from ..body.outline import outline_body, outline_soles
from ..body.retarget import Retargeter
from ..clips.frames import RATE, Frames
from ..clips.labels import JUMP
from ..library.jumps import TAKEOFF
from ..motion import quat
from ..motion.skeleton import Motion
from ..motion.springs import GRAVITY
from ..path.jump_sites import JumpSite, SiteKind
from .plain import make_tuck
from .stance import GroundPhase

# For a body of adult size. Speeds and times go with its time scale.
MARGIN = 0.06  # metres by which the body clears the set
EDGE_ROOM = 0.05  # between a sole and an edge
TRAIL_HEIGHT = 0.03  # of a foot over the floor that it has just left
SHORT_OF_CUE = 0.8  # that a leap on level ground may land
TAKEOFFS = np.arange(0, 3.2, 0.06)  # metres before the near edge, at which the push is tried
NEAR_THE_DROP = 0.6  # the most of those for a jump down, which is not to sail over the floor that it leaves
FLIGHT_SECONDS = (0.38, 1.25)
EASY_RISE = 2.2  # m/s at take-off
STEPPING_OFF = 1.0  # likewise, down from a ledge
TUCK_SECONDS = 0.56  # of flight, that a full tuck needs
COAST_SECONDS = 0.06  # for which a limb goes on as it was moving on the ground

AIR_SMOOTHING = 0.03  # seconds, so that a short flight does not rush its poses
ARM_SMOOTHING = 0.045  # seconds
SAMPLES = np.linspace(0, 1, 21)  # shares of a flight, at which it is tried against the set
SUBFRAMES = 6  # at which the frames that are made are tried
TUCKS = np.array([0.0, 0.35, 0.7, 1.0])
SPEEDS = 7  # that are tried
LEG_SHARE = 0.35  # of a flight, in which a leg leaves its push or reaches for its landing
TUCK_SHARE = 0.42  # and in which the knees are drawn up
TOE_SHARE = 0.2  # and the toes straighten
TRAIL_SHARE = 0.3  # and the feet are still over the floor that they have left
FALLING = 0.15  # the share of its take-off speed with which a body comes down on a ledge, at least
# What a flight costs, beside one m/s of take-off speed more or less than is easy.
PER_TUCK = 1.0
PER_SPEED = 3.0  # as a share of the usual speed
OFF_CENTRE = 0.5  # a metre between the middle of the flight and that of the site


class FlightLimits(NamedTuple):
    """What one way of jumping can do, in m/s for the character."""

    slowest: float
    usual: float
    fastest: float
    rise: float
    fall: float


class Flights(NamedTuple):
    """Flights that clear a site, a row for each. Places are runs of the root, in metres for the character."""

    takeoff: Array
    touchdown: Array
    frames: Array
    tuck: Array
    floors: Array  # (n, 2), under the push and the landing
    cost: Array

    def pick(self, rows: Array | int) -> "Flights":
        return Flights(*(values[rows] for values in self))


@dataclass(frozen=True, eq=False)
class JumpForm:
    """One way for one character to jump: a push, a landing, and the poses between them."""

    retargeter: Retargeter
    push: GroundPhase
    landing: GroundPhase
    limits: FlightLimits

    def pose(self, flown: Array, tuck: float) -> Frames:
        """The poses at these shares of the flight, with the knees drawn up by the share `tuck` in its middle."""
        body, frames = self.push.body, self.push.poses.sample(TAKEOFF + flown)
        rotations, tucked = frames.rotations.astype(float), make_tuck(body).rotations
        drawn_up = tuck * smoothstep(np.minimum(flown, 1 - flown) / TUCK_SHARE)
        legs = [joint for leg in body.legs for joint in body.skeleton.subtree(leg.hip)]
        rotations[:, legs] = quat.slerp(rotations[:, legs], tucked[:, legs], drawn_up[:, None])
        trunk = sorted(set(body.skeleton.subtree(body.top)) - set(legs))
        lacking = max(_measure_lean(body, tucked)[0] - _measure_lean(body, rotations)[len(flown) // 2], 0)
        rotations[:, trunk] = quat.multiply(quat.about(np.eye(3)[1], lacking * drawn_up)[:, None], rotations[:, trunk])
        for phase, away in ((self.push, flown), (self.landing, 1 - flown)):
            held = 1 - smoothstep(away / LEG_SHARE)
            joints = [joint for n in phase.bearing_legs for joint in body.skeleton.subtree(body.legs[n].hip)]
            rotations[:, joints] = quat.slerp(rotations[:, joints], phase.edge.rotations[:, joints], held[:, None])
        straight = smoothstep(np.minimum(flown, 1 - flown) / TOE_SHARE)  # as planting leaves toes in the air
        for leg in body.legs:
            toes = body.skeleton.subtree(leg.ankle)[1:]
            rotations[:, toes] = quat.slerp(rotations[:, toes], rotations[:, [leg.ankle]], straight[:, None])
        return replace(frames, rotations=rotations, contacts=np.zeros_like(frames.contacts))

    @property
    def _margin(self) -> float:
        return MARGIN * self.push.pendulum**2

    def _pose_character(self, frames: Frames) -> Motion:
        return self.retargeter(frames.to_motion(self.push.body))

    @cached_property
    def _outlines(self) -> Array:
        """(tucks, samples, points, 3): the character's lowest points and its crown, from its centre of mass."""
        body = self.retargeter.target
        poses = (self._pose_character(self.pose(SAMPLES, tuck)) for tuck in TUCKS)
        return np.array(
            [outline_body(body, each) - find_centre_of_mass(body, each.positions)[:, None] for each in poses]
        )

    @cached_property
    def _centres(self) -> Array:
        """(2, 3): the character's centre of mass from its root, at take-off and at touchdown."""
        edges = Frames.concatenate([self.push.edge, self.landing.edge])
        return find_centre_of_mass(self.retargeter.target, self._pose_character(edges).positions)

    @cached_property
    def soles(self) -> Array:
        """(2, 2): where the bearing soles begin and end, in metres ahead of the root at take-off and at touchdown."""
        body, spans = self.retargeter.target, []
        for phase in (self.push, self.landing):
            balls = body.soles(self._pose_character(phase.edge))[0, phase.bearing_legs, 1, 0]
            leg = body.legs[0]
            spans.append([balls.min() + leg.heel[0] - leg.ball[0], balls.max() + leg.tip[0] - leg.ball[0]])
        return np.array(spans)

    def find_flights(self, site: JumpSite, within: tuple[float, float], also_from: float | None = None) -> Flights:
        """Every flight on a grid that is within the limits and two runs, and clears the site.

        Some take off `also_from` a run that is not on the grid.
        """
        scale, limits, (earliest, latest), room = site.scale, self.limits, within, EDGE_ROOM * site.scale
        is_level, pendulum = site.kind is SiteKind.LEVEL, self.push.pendulum
        places = site.first - (0 if is_level else self.soles[0, 1] + room) - TAKEOFFS * scale
        counts = np.unique(np.round(np.linspace(*FLIGHT_SECONDS, 28) * pendulum * RATE).clip(4).astype(np.int64))
        speeds = np.r_[limits.usual, np.linspace(limits.slowest, limits.fastest, SPEEDS)]
        grid = np.meshgrid(places if also_from is None else np.r_[places, also_from], counts, speeds)
        takeoff, count, speed = (each.ravel() for each in grid)
        seconds = count / RATE
        touchdown = takeoff + speed * seconds
        floors = np.c_[site.floor_at(takeoff + self.soles[0].mean()), site.floor_at(touchdown + self.soles[1].mean())]
        climb = np.diff(floors + self._centres[:, 2])[:, 0] / seconds
        rise, fall = climb + GRAVITY * seconds / 2, GRAVITY * seconds / 2 - climb
        fits = (rise > 0) & (rise <= limits.rise) & (fall > FALLING * rise) & (fall <= limits.fall)
        fits &= (takeoff + self.soles[0, 0] >= site.footing[0]) & (touchdown + self.soles[1, 1] <= site.footing[1])
        fits &= (takeoff >= earliest) & (touchdown <= latest)
        if site.kind is SiteKind.DROP:
            fits &= takeoff >= places[0] - NEAR_THE_DROP * scale
        if is_level:
            fits &= touchdown > site.last - SHORT_OF_CUE * scale
        else:
            fits &= (takeoff + self.soles[0, 1] <= site.first) & (touchdown + self.soles[1, 0] >= site.last + room)
        # The free leg swings low just before and after the flight, so it must be clear of the obstacle by then.
        swing = self._outlines[0, [0, -1], :-1, 0] + self._centres[:, :1]
        if site.peak > site.near + room and not is_level:
            fits &= takeoff + swing[0].max() < site.first
        if site.peak > site.far + room and not is_level:
            fits &= touchdown + swing[1].min() > site.last + room
        easy = STEPPING_OFF if site.kind is SiteKind.DROP else EASY_RISE
        cost = np.abs(rise / pendulum - easy) + PER_SPEED * np.abs(speed / limits.usual - 1)
        cost += OFF_CENTRE * np.abs(takeoff + touchdown - site.first - site.last) / (2 * scale)
        flights = Flights(takeoff, touchdown, count, np.zeros(len(cost)), floors, cost).pick(fits)
        tuck = self._find_least_tucks(site, flights)
        return flights._replace(tuck=tuck, cost=flights.cost + PER_TUCK * tuck).pick(np.isfinite(tuck))

    def _find_least_tucks(self, site: JumpSite, flights: Flights) -> Array:
        """For each flight, the least tuck with which it clears the site, or infinity."""
        ends = np.stack([np.c_[flights.takeoff, flights.touchdown], flights.floors], -1) + self._centres[:, ::2]
        centres = ends[:, :1] + np.diff(ends, axis=1) * SAMPLES[:, None]
        centres[..., 1] += GRAVITY / 2 * (flights.frames[:, None] / RATE) ** 2 * SAMPLES * (1 - SAMPLES)
        tucks, left = np.full(len(centres), np.inf), np.arange(len(centres))
        for tuck, outline in zip(TUCKS, self._outlines, strict=True):
            points = centres[left, 1:-1, None] + outline[1:-1, :, ::2]
            clears = is_clear(site, points, self._margin, self._margin / 2).all(axis=(1, 2))
            clears &= flights.frames[left] >= tuck * TUCK_SECONDS * self.push.pendulum * RATE
            tucks[left[clears]], left = tuck, left[~clears]
        return tucks

    def clears(self, site: JumpSite, flight: Flights) -> bool:
        """Whether a flight's own frames clear the site. Its limbs coast, which the search does not allow for."""
        body, frames = self.retargeter.target, self.make_frames(flight)
        first = self.push.count_frames(self.measure_velocities(flight)[1]) - 1
        motion = self._pose_character(frames[first : first + int(flight.frames) + 1])
        flown = np.linspace(0, 1, len(motion))[:, None]
        ends = np.array([[flight.takeoff, flight.floors[0]], [flight.touchdown, flight.floors[1]]])
        points = outline_body(body, motion)[..., ::2] + (ends[0] + (ends[1] - ends[0]) * flown)[:, None]
        between = interpolate(points, np.arange(1, len(points) - 2, 1 / SUBFRAMES))
        return bool(is_clear(site, between, self._margin / 2, self._margin / 8).all())

    def measure_velocities(self, flight: Flights) -> tuple[float, float, float]:
        """The speed ahead, and those upward at take-off and at touchdown, of one flight at the library's size."""
        seconds, ratio = float(flight.frames) / RATE, self.retargeter.ratio
        climb = float(np.diff(flight.floors + self._centres[:, 2])[0]) / seconds
        ahead = float(flight.touchdown - flight.takeoff) / seconds
        return ahead / ratio, (climb + GRAVITY * seconds / 2) / ratio, (climb - GRAVITY * seconds / 2) / ratio

    def _lift_trailing_feet(self, air: Motion, flown: Array, rise: float) -> Motion:
        """The flight, with the feet kept out of the floor that they have just left. `rise` is to the other floor."""
        body = self.push.body
        heights = outline_soles(body, air)[..., 2].min(axis=2)
        lacking = np.minimum(heights[0], 0) - heights - (rise * flown)[:, None]
        wanted = TRAIL_HEIGHT * body.scale * smoothstep(flown / TOE_SHARE)
        lift = np.maximum(lacking + wanted[:, None], 0) * (1 - smoothstep(flown / TRAIL_SHARE - 1))[:, None]
        feet = [
            ik.FootTarget(air.positions[:, leg.ankle] + Z * own[:, None], air.rotations[:, leg.ankle])
            for leg, own in zip(body.legs, lift.T, strict=True)
        ]
        return ik.solve_legs(body, air, feet) if lift.any() else air

    def make_frames(self, flight: Flights) -> Frames:
        """The whole of one jump on the library's body.

        Heights are over a floor that runs straight from the one that is left to the one that is landed on.
        """
        body, count = self.push.body, int(flight.frames)
        ahead, up, down = self.measure_velocities(flight)
        push, landing = self.push.make(ahead, up), self.landing.make(ahead, down)
        flown = np.arange(count + 1) / count
        air = self.pose(flown, float(flight.tuck))
        rotations = unit(smooth(quat.unroll(air.rotations), AIR_SMOOTHING * RATE, keep_slope=True))
        rotations = _coast(_coast(rotations, push.rotations[-2:])[::-1], landing.rotations[1::-1])[::-1]
        offsets = find_centre_of_mass(body, body.pose(rotations, np.zeros((count + 1, 3))).positions)
        first, last = push.hips[-1] + offsets[0], landing.hips[0] + offsets[-1]
        arc = GRAVITY / self.retargeter.ratio / 2 * (count / RATE) ** 2 * flown * (1 - flown)
        hips = first + (last - first) * flown[:, None] + Z * arc[:, None] - offsets
        rise = float(np.diff(flight.floors)[0]) / self.retargeter.ratio
        rotations = self._lift_trailing_feet(body.pose(rotations, hips), flown, rise).rotations
        step = np.full(count + 1, ahead / RATE + 0j)
        air = replace(air, step=step, turn=0 * flown, hips=hips, rotations=rotations, label=np.full(count + 1, JUMP))
        frames = Frames.concatenate([push, air[1:-1], replace(landing, step=np.r_[step[0], landing.step[1:]])])
        rotations = frames.rotations.astype("f4")
        # A clip is retimed in stages, which would show as jerks in what is free to swing.
        arms = [joint for side in "LR" * body.has_arms for joint in body.skeleton.subtree(body.arm(side).top)]
        rotations[:, arms] = unit(smooth(quat.unroll(rotations[:, arms]), ARM_SMOOTHING * RATE, keep_slope=True))
        return replace(frames, rotations=rotations)


def is_clear(site: JumpSite, points: Array, margin: float, depth: float) -> Array:
    """Whether each (..., 2) run and height is `margin` clear of the obstacle, and at most `depth` in a floor."""
    spacing = site.run[1] - site.run[0]
    top = sliding_windows(np.nan_to_num(site.top, nan=-np.inf), round(margin / spacing)).max(axis=1)
    ceiling = sliding_windows(site.ceiling, round(2 * margin / spacing)).min(axis=1)
    is_obstacle = (site.run > site.first - margin) & (site.run < site.last + margin) & bool(site.width and margin)
    needed = top + np.where(is_obstacle, margin, -depth)
    rows = np.clip(np.round((points[..., 0] - site.run[0]) / spacing), 0, len(top) - 1).astype(np.int64)
    return (points[..., 1] >= needed[rows]) & (points[..., 1] <= ceiling[rows])


def _coast(rotations: Array, before: Array) -> Array:
    """Rotations that begin on the second of two frames, with each joint's speed between those fading into their own."""
    frames = np.arange(len(rotations))
    lacking = quat.to_vector(quat.delta(*before)) - quat.to_vector(quat.delta(*rotations[:2]))
    coast = frames * np.exp(-frames / (COAST_SECONDS * RATE)) * smoothstep(2 * frames[::-1] / frames[-1])
    return quat.multiply(quat.from_vector(lacking * coast[:, None, None]), rotations)


def _measure_lean(body: Body, rotations: Array) -> Array:
    positions = body.skeleton.positions(rotations)
    trunk = body.shoulders(positions) - body.hips(positions)
    return np.arctan2(trunk[:, 0], trunk[:, 2])
