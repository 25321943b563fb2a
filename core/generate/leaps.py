"""Gives weight to the in-betweens around poses in the air: a push, a free fall through them, and a landing.

The model knows neither gravity nor how long a leg is. A landing is a push played backward, so one side is described.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ..arrays import Array, Y, Z, norm, runs, smoothstep, to_xy, to_xyz
from ..body import ik
from ..body.body import Body
from ..body.centre import find_centre_of_mass
from ..motion import quat
from ..motion.skeleton import Motion
from ..motion.springs import GRAVITY
from ..pose.flight import trace_fall

# For a body of adult size.
ALOFT = 0.12  # metres under the lowest sole, from which a pose is in the air
DOWN = 0.035  # and under which a foot is on the floor
PLANTED = 0.03  # metres that a foot strays while it stays in one place
WITHIN_A_LEAP = 1.3  # metres from a pose on the floor to one in the air, that need no step
LONGEST_FLIGHT = 1.0  # seconds from the first pose in the air to the last. Anything longer flies, or hangs
LONGEST_PUSH = 0.5  # seconds, with the dip that gathers it
IMPOSSIBLE = 1e3  # m/s^2, that a push counts for when no flight through the pose comes near the floor in time
BOW = 2.5  # radians by which the trunk leans for each metre that a push dips
OFF_THE_TOP = 4.0  # what each m/s upward through a lone pose counts for beside that, since artists key the top
RISES = np.linspace(-3.5, 3.5, 29)  # m/s upward through a lone pose in the air, that are tried
SPEEDS = np.linspace(0.6, 3.5, 16)  # and ahead, as shares of the mean speed from the floor to the floor

EXTENDED = 0.985  # of a leg's length, as it leaves the floor
HEEL_RISE = np.radians(35)  # by then
HEEL_SHARE = 0.3  # of a push, in which the heel rises
PUSH_SPAN = 2.5  # times the time that the push would take at its final speed. Over 3, it would dip first


def make_leaps(body: Body, motion: Motion, kept: Array, floor: Array, fps: float) -> tuple[Motion, Array]:
    """The motion with a leap through each run of kept poses in the air, and the frames on which it flies."""
    rows, flying = np.flatnonzero(kept), np.zeros(len(kept), bool)
    if body.legs[0].paw:
        return motion, flying
    heights = body.soles(motion[rows])[..., 2].min(axis=(1, 2)) - floor[rows]
    for first, last in runs(heights > ALOFT * body.scale):
        if first > 0 and last < len(rows) and rows[last - 1] - rows[first] <= LONGEST_FLIGHT * fps:
            span = slice(rows[first - 1], rows[last] + 1)
            floors = floor[span][[0, -1]]
            leap, flying[span] = _make_leap(body, motion[span], rows[first:last] - span.start, floors, fps)
            motion = motion.with_rows(span, leap)
    return motion, flying


def _make_leap(body: Body, motion: Motion, aloft: Array, floors: Array, fps: float) -> tuple[Motion, Array]:
    """`motion` runs from a pose on one of the `floors` to a pose on the other, through those on the frames `aloft`."""
    centres, flying = find_centre_of_mass(body, motion.positions), np.zeros(len(motion), bool)
    sides = [np.arange(aloft[0] + 1), np.arange(len(motion) - 1, aloft[-1] - 1, -1)]
    push, landing = (_LeapSide(body, motion[rows], floor, fps) for rows, floor in zip(sides, floors, strict=True))
    falls = [trace_fall(centres[first : last + 1], fps) for first, last in pairwise(aloft)]
    if falls:
        half_step = Z * GRAVITY / fps / 2
        leaving = ((falls[0][1] - falls[0][0]) * fps + half_step)[None]
        arriving = ((falls[-1][-1] - falls[-1][-2]) * fps - half_step)[None]
    else:
        first, last = push.footing[0], len(motion) - 1 - landing.footing[0]
        mean = to_xy(centres[last] - centres[first]) * fps / (last - first)
        leaving = arriving = to_xyz(np.repeat(mean * SPEEDS, len(RISES)), np.tile(RISES, len(SPEEDS)) * body.scale**0.5)
    efforts = np.array([[push.weigh(up), landing.weigh(-down)] for up, down in zip(leaving, arriving, strict=True)])
    best = int(np.argmin(norm(efforts) + OFF_THE_TOP * np.abs(leaving[:, 2])))
    for rows, side, velocity, effort in zip(
        sides, (push, landing), (leaving[best], -arriving[best]), efforts[best], strict=True
    ):
        if effort < IMPOSSIBLE:
            made, takeoff = side.make(velocity)
            motion, flying[rows[takeoff + 1 :]] = motion.with_rows(rows, made), True
    for (first, last), fall in zip(pairwise(aloft), falls, strict=True):
        span = slice(first, last + 1)
        motion, flying[span] = motion.with_rows(span, motion[span].translate(fall - centres[span])), True
    return motion, flying


@dataclass(frozen=True, eq=False)
class _LeapSide:
    """The frames from a kept pose on the floor to the nearest one in the air, as the model has them."""

    body: Body
    motion: Motion
    floor: float
    fps: float

    @cached_property
    def centres(self) -> Array:
        return find_centre_of_mass(self.body, self.motion.positions)

    @cached_property
    def _is_down(self) -> Array:
        """(frames, legs). The first pose is on the floor, if only by its lowest foot."""
        heights = self.body.soles(self.motion)[..., 2].min(axis=2)
        return heights < max(self.floor, heights[0].min()) + DOWN * self.body.scale

    @cached_property
    def footing(self) -> tuple[int, Array]:
        """The frame from which the feet that push are in their places, and which legs those are.

        They are the first pose's, unless that is so far off that the model's steps must lead up to the leap.
        """
        if abs(to_xy(self.centres[-1] - self.centres[0])) < WITHIN_A_LEAP * self.body.scale:
            return 0, self._is_down[0]
        last = int(np.flatnonzero(self._is_down[:-1].any(axis=1))[-1])
        balls, legs = to_xy(self.body.soles(self.motion)[:, :, 1]), self._is_down[last]
        is_away = (np.abs(balls - balls[last]) > PLANTED * self.body.scale) | ~self._is_down
        return int(np.flatnonzero(is_away[:last, legs].any(axis=1)).max(initial=-1)) + 1, legs

    def _place_feet(self, heel_rise: Array) -> list[ik.FootTarget | None]:
        """Targets for the feet that push, which roll over their balls by these angles."""
        since, legs = self.footing
        feet: list[ik.FootTarget | None] = []
        for leg, pushes in zip(self.body.legs, legs, strict=True):
            rotation, ankle = self.motion.rotations[since, leg.ankle], self.motion.positions[since, leg.ankle]
            rolled = quat.multiply(rotation, quat.about(Y, heel_rise))
            toe = None if leg.toe is None else self.motion.rotations[since, leg.toe]
            ankles = ankle + quat.rotate(rotation, leg.ball) - quat.rotate(rolled, leg.ball)
            feet.append(ik.FootTarget(ankles, rolled, toe) if pushes else None)
        return feet

    @cached_property
    def _reach(self) -> tuple[Array, Array]:
        """For each leg that pushes, the middle and the radius of the ball within which the centre of mass stays."""
        body, (since, legs) = self.body, self.footing
        feet = self._place_feet(np.array([HEEL_RISE]))
        lengths = EXTENDED * ik.measure_legs(body, self.motion[:1])[1][0, legs]
        late = self.motion[np.array([(since + 3 * len(self.motion) - 3) // 4])]
        ankles = np.array([foot.ankle[0] for foot in feet if foot])
        line = body.hips(late.positions)[0] - ankles.mean(axis=0)
        extended = ik.solve_legs(body, late.translate(line * (lengths.mean() / norm(line) - 1)), feet)
        hips = extended.positions[0, [leg.hip for leg in body.legs]][legs]
        return ankles + find_centre_of_mass(body, extended.positions) - hips, lengths

    def _trace(self, velocity: Array) -> tuple[Array, int, int] | None:
        """The centre of mass on each frame, for this velocity through the last; and the push's first frame and last."""
        seconds = (np.arange(len(self.motion)) + 1 - len(self.motion))[:, None] / self.fps
        centres = self.centres[-1] + velocity * seconds - Z * GRAVITY / 2 * seconds**2
        middles, radii = self._reach
        is_within = (norm(centres[:-1, None] - middles) <= radii).all(axis=1)
        since, takeoff = self.footing[0], int(np.flatnonzero(is_within).max(initial=0))
        speed = velocity - Z * GRAVITY * seconds[takeoff]
        if takeoff < since + 2:
            return None
        rise, longest = centres[takeoff, 2] - self.centres[since, 2], LONGEST_PUSH * self.body.scale**0.5
        is_gathered = rise > speed[2] ** 2 / (2 * GRAVITY) > 0
        lasts = max(PUSH_SPAN * rise / max(speed[2], 1e-6), 2 / self.fps) if is_gathered else longest
        first = max(since, takeoff - round(min(lasts, longest) * self.fps))
        stands = since == 0 and self._is_down[0].all()  # and so is held until the push
        before = np.broadcast_to(self.centres[0], centres.shape) if stands else self.centres
        moving = np.gradient(before, axis=0)[first] * (takeoff - first)
        share = np.linspace(0, 1, takeoff - first + 1)[:, None]
        pushed = before[first] + (centres[takeoff] - before[first]) * smoothstep(share)
        pushed += share * (1 - share) * (moving * (1 - share) - speed * (takeoff - first) / self.fps * share)
        return np.r_[before[:first], pushed, centres[takeoff + 1 :]], first, takeoff

    def weigh(self, velocity: Array) -> float:
        """The hardest that the floor must push, in m/s^2, for a flight through the last frame at this velocity."""
        if len(self.motion) < 4 or (traced := self._trace(velocity)) is None:
            return IMPOSSIBLE
        forces = np.diff(traced[0], 2, axis=0) * self.fps**2 + Z * GRAVITY
        return float((np.maximum(forces[:, 2], -3 * forces[:, 2]) + 2 * np.abs(to_xy(forces))).max())

    def make(self, velocity: Array) -> tuple[Motion, int]:
        """The frames with a push and a flight, and the last frame on the floor."""
        body, motion, (since, legs), traced = self.body, self.motion, self.footing, self._trace(velocity)
        assert traced
        centres, first, takeoff = traced
        rows, pushing = np.arange(len(motion)), slice(since, takeoff + 1)
        heel = smoothstep(1 + (rows[pushing] - takeoff) / max(HEEL_SHARE * (takeoff - first), 2))
        feet, pushed = self._place_feet(HEEL_RISE * heel), motion[pushing]
        dip = np.maximum(centres[[first, takeoff], 2].min() - centres[pushing, 2], 0) * (rows[pushing] > first)
        rotations, aside = pushed.rotations.copy(), quat.rotate(pushed.rotations[:, body.top], Y)
        ik.turn_chain(body.skeleton, [body.top], aside * (BOW * dip / body.scale)[:, None], rotations)
        pushed = ik.graft_legs(body, rotations, centres[pushing], pushed)
        for _ in range(3):  # bending the legs moves the centre
            pushed = pushed.translate(centres[pushing] - find_centre_of_mass(body, pushed.positions))
            pushed = ik.solve_legs(body, pushed, feet)
        flying = slice(takeoff + 1, None)
        drawn_up = np.sin(np.pi / 2 * (rows[flying] - takeoff) / (rows[-1] - takeoff))[:, None] ** 1.5
        folding = quat.slerp(pushed.rotations[-1:], motion.rotations[-1:], drawn_up)
        flown = ik.graft_legs(body, motion.rotations[flying], centres[flying], Motion(centres[flying], folding), legs)
        flown = flown.translate(centres[flying] - find_centre_of_mass(body, flown.positions))
        made = Motion.concatenate([motion[:since], pushed, flown])
        return made.with_rows(rows[[0, -1]], motion[rows[[0, -1]]]), takeoff
