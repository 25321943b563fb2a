"""Keeps through a gap what the poses at its two ends share, where the model's guess strays from it.

The model falls back on what its clips mostly do, which is to stand and walk with the arms down. Each piece of the
body has some leeway about the plain way from pose to pose. A guess within that stays, and one far beyond is dropped.
"""

from functools import cached_property

import numpy as np

from ..arrays import Array, X, Z, norm, runs, smoothstep, to_xy, unit
from ..body import ik, single_pose, stance
from ..body.body import WALKING_HEIGHT, Body
from ..body.parts import PIECES, assign_pieces
from ..clips.frames import RATE
from ..engines.contract import GenerativeModel, InpaintedMotion
from ..motion import quat
from ..motion.skeleton import Motion
from ..pose.feet.edits import DRAGGED_BETWEEN_POSES
from ..pose.lying import KNEELING
from ..work import Work
from .rising import lean_over_feet

# Metres, for a body of adult size.
SAME_POSE = 0.03  # by which a joint may differ between the two ends of a hold
LEEWAY = 0.04  # of a piece that both poses have alike and at rest
HEIGHT_LEEWAY = 0.02  # likewise of the hips
DIP = 0.08  # by which steps may take the hips under the lower pose
LEVER = 0.4  # at which a turn of the pelvis, the chest or the head is measured
OVER_FEET = 0.3  # from the hips to between the ankles, seen from above, within which the feet bear the body
IN_PLACE = 0.8  # that a body goes without getting up
STRIDE = 0.25  # from one ankle forward to the other
SAME_ARM = (0.15, 0.22)  # two arms are surely alike up to the first, and surely unlike from the second

RUN = 2.0  # m/s, likewise
# From straight down. An arm is surely free with both bones within the first, and surely posed with one past the second.
HANGING = np.radians([30, 45])
SWINGING = np.radians([68, 82])  # in mid-stride

CROUCHED = 0.72  # of the hips' height in the stance
BORNE = 0.85  # the least share of a walk's frames that have a foot down
UNLIKENESS = 0.5  # the share of the poses' difference that is added to the leeway
# Seconds. Each is multiplied by a speed, and added to the leeway.
MOMENTUM = 0.5  # the piece's own, beside the gap
BOB = 0.05  # the body's, for the hips
SWAY = 0.12  # for the trunk and the head
SWING = 1.0  # and for a limb that swings

SHARPNESS = 4  # the power by which a guess loses its say beyond the leeway
RESTING = 6  # frames at each end of a hold
CARRY = 4  # frames for which a held pose goes on as it was going
WAY_POINTS = 12  # along the plain way, from the nearest of which a guess is measured


def fill_and_hold(
    model: GenerativeModel, poses: Motion, known: Array, given: Array, rng: np.random.Generator
) -> Work[InpaintedMotion]:
    """Fills the frames that are not `known`, but for the `given` pieces, and holds what each gap's poses share."""
    guess = yield from model.inpaint(*_rest_in_holds(model.library.body, poses, known, given), given, rng)
    motion, contacts = guess.motion, guess.contacts.copy()
    for first, last in runs(~known):
        span = slice(first - 1, last + 1)
        before = first - 2 if first > 1 and known[first - 2] else first - 1
        after = last + 1 if known[last + 1 : last + 2].any() else last
        own = InpaintedMotion(guess.motion[span], guess.contacts[span])
        body, beside = model.library.body, poses[np.array([before, after])]
        gap = _Gap(body, own, beside, given)
        if gap.lacks_steps and not given.any():
            gap = _Gap(body, (yield from _walk_upright(model, own.motion, given, rng)), beside, given)
        held = gap.hold_poses()
        if not given.any():
            held = held._replace(motion=lean_over_feet(body, held.motion))
        motion = motion.with_rows(slice(first, last), held.motion[1:-1])
        contacts[span] = held.contacts
    return InpaintedMotion(motion, contacts)


def _rest_in_holds(body: Body, poses: Motion, known: Array, given: Array) -> tuple[Motion, Array]:
    """The poses and which are known, with the first and last frames of each hold known to be still.

    A hold is a gap with the same pose at both ends. Its lone poses would not tell the model to slow down for it.
    """
    rests, known = np.arange(len(known)), known.copy()
    for first, last in [] if given.any() else runs(~known):
        is_alone = not (known[max(first - 2, 0) : first - 1].any() and known[last + 1 : last + 2].any())
        if is_alone and norm(poses.positions[last] - poses.positions[first - 1]).max() < SAME_POSE * body.scale:
            resting = min(RESTING, (last - first) // 2)
            rests[first : first + resting], rests[last - resting : last] = first - 1, last
    return poses[rests], known | (rests != np.arange(len(known)))


def _walk_upright(model: GenerativeModel, gap: Motion, given: Array, rng: np.random.Generator) -> Work[InpaintedMotion]:
    """A model that never saw a crouch has no steps for one. So it walks between upright poses, and is lowered."""
    body = model.library.body
    first, last = WALKING_HEIGHT * body.hip_height - body.hips(gap.positions)[[0, -1], 2]
    rise, frames = np.linspace(first, last, len(gap)), np.arange(len(gap))
    walked = yield from model.inpaint(_raise_hips(body, gap, rise), np.isin(frames, frames[[0, -1]]), given, rng)
    return InpaintedMotion(_raise_hips(body, walked.motion, -rise), walked.contacts)


class _Gap:
    """A model's guess between two poses: on the library's body, at its rate, and over a floor at zero."""

    def __init__(self, body: Body, guess: InpaintedMotion, beside: Motion, given: Array) -> None:
        """`guess` goes from one kept pose to the next, with both. `given` says which of PIECES are not to be made.

        `beside` has the frame before the first and the one after the last, or those poses again if these are unknown.
        """
        self.body, self.guess, self.given = body, guess, given
        self._ends = ends = guess.motion[np.array([0, -1])]
        self._plain_local, self._plain = _ease_between(body, ends, beside, len(guess.motion))
        self._all = guess.motion, self._plain, beside
        self._heights = [body.hips(each.positions)[:, None, 2:] for each in self._all]
        self._down = np.array([single_pose.find_feet_down(body, ends[n : n + 1]) for n in range(2)])  # (2, legs)
        self._on_feet = _is_on_feet(body, ends.positions)

        places = to_xy(body.hips(guess.motion.positions))
        moves = np.abs(np.diff(places))
        self._travel = float(moves.sum() if given[0] else abs(places[-1] - places[0]))  # given hips may go and return
        before, after = to_xy(body.soles(ends)[:, :, 1])
        steps = self._down.any(axis=0) & (np.abs(after - before) > DRAGGED_BETWEEN_POSES * body.scale)
        self._stays = self._travel < IN_PLACE * body.scale and not (steps.any() and self._on_feet.any())  # with no step
        if self._stays or not moves.any():
            self._pace = self._travel * RATE / len(moves)  # m/s of the hips while under way
        else:
            self._pace = float(RATE * np.average(moves, weights=moves))

    def hold_poses(self) -> InpaintedMotion:
        body, guess = self.body, self.guess.motion
        holds, contacts = self._weigh_upper_holds(), self.guess.contacts
        if self._stays:
            legs = assign_pieces(body)[[leg.knee for leg in body.legs]]  # of which an animal has four
            holds[0] = holds[legs] = lower = self._weigh_lower_hold()
            if lower > 0.5:
                contacts = np.tile(self._down.all(axis=0), (len(guess), 1))
        holds[self.given] = 0
        local = quat.slerp(_to_local(body, guess.rotations), self._plain_local, holds[assign_pieces(body)])
        hips = body.hips(guess.positions)
        motion = _pose_from_local(body, local, hips + holds[0] * (body.hips(self._plain.positions) - hips))
        gets_up = self._travel > IN_PLACE * body.scale and not self._on_feet.all()
        if not (self._stays or gets_up or self.given[0]):
            motion = self._hold_pelvis(motion)
        return InpaintedMotion(motion, contacts)

    @property
    def lacks_steps(self) -> bool:
        """Whether the poses are crouches some steps apart, and the guess hovers from one to the other."""
        body = self.body
        is_low = (body.hips(self._ends.positions)[:, 2] < CROUCHED * body.hip_height).all()
        hovers = self.guess.contacts.any(axis=1).mean() < BORNE
        return bool(is_low and hovers and self._on_feet.all() and not self._stays)

    def _weigh_upper_holds(self) -> Array:
        """For each of PIECES, from 0 where the guess stays to 1 where it is dropped."""
        body, holds = self.body, np.zeros(len(PIECES))
        sway = LEEWAY * body.scale + SWAY * self._pace
        chests = [_find_axes(body, each, body.chest, body.top) for each in self._all]
        holds[PIECES.index("spine")] = self._weigh_hold(chests, sway)
        if body.neck:
            heads = [_find_axes(body, each, body.neck[-1], body.chest) for each in self._all]
            holds[PIECES.index("head")] = self._weigh_hold(heads, sway)
        for side in "LR" if body.has_arms and not body.legs[0].paw else "":
            arms = [_find_arm_points(body, each, side) for each in self._all]
            swing = SWING * self._pace * self._weigh_arm_swing(side)
            holds[PIECES.index(f"arm.{side}")] = self._weigh_hold(arms, LEEWAY * body.scale + swing)
        return holds

    def _weigh_lower_hold(self) -> float:
        """From 0 to 1: how far the guess is dropped, for hips and legs that take no step."""
        body = self.body
        joints = [joint for leg in body.legs for joint in (leg.hip, leg.knee, leg.ankle)]
        leeway = LEEWAY * body.scale + SWING * self._pace
        legs = self._weigh_hold([each.positions[:, joints] for each in self._all], leeway)
        return max(legs, self._weigh_hold(self._heights, HEIGHT_LEEWAY * body.scale + BOB * self._pace))

    def _hold_pelvis(self, motion: Motion) -> Motion:
        """The guess's steps, under hips that stay as low and as tilted as both poses have them."""
        body, (guessed, plain, beside) = self.body, self._heights
        risen = [np.maximum(guessed, plain), plain, beside]
        low = self._weigh_hold(risen, HEIGHT_LEEWAY * body.scale + BOB * self._pace)
        drop = low * (guessed - plain)[:, 0, 0] - (1 - low) * self._sag
        ups = [quat.rotate(quat.inverse(each.rotations[:, body.top, None]), Z) for each in self._all]
        hold = self._weigh_hold([LEVER * body.scale * up for up in ups], LEEWAY * body.scale + SWAY * self._pace)
        tilt = quat.swing(quat.rotate(motion.rotations[:, body.top], ups[1][:, 0]), Z)
        tilt = quat.from_vector(hold * quat.to_vector(tilt))
        lowered = body.hips(motion.positions) - Z * drop[:, None]
        carried = body.pose(quat.multiply(tilt[:, None], motion.rotations), lowered)
        # Planting would lift the hips along with any foot that the guess has in the floor.
        sunk = np.maximum(-body.soles(motion)[..., 2].min(axis=2), 0)
        return _put_on_feet_of(body, carried, motion, low * sunk)

    @property
    def _sag(self) -> Array:
        """How much lower the guess has the hips than steps need. Legs that stride cannot keep them at full height."""
        guessed, plain, beside = (each[:, 0, 0] for each in self._heights)
        ends, dips = plain[[0, -1]], np.maximum(plain[[0, -1]].min() - guessed, 0)
        leeway = DIP * self.body.scale + BOB * self._pace + MOMENTUM * RATE * np.abs(beside - ends).max()
        return dips * (1 - leeway / max(dips.max(), leeway))

    def _weigh_hold(self, points: list[Array], leeway: float) -> float:
        """From 0 to 1: how far a piece's guess is dropped, by one (frames, points, n) measure of each of `_all`."""
        guessed, plain, beside = points
        ends = plain[[0, -1]]
        leeway += UNLIKENESS * norm(ends[1] - ends[0]).max() + MOMENTUM * RATE * norm(beside - ends).max()
        way = plain[np.linspace(0, len(plain) - 1, WAY_POINTS).round().astype(np.int64)]
        strayed = norm(guessed[:, None] - way).max(axis=2).min(axis=1).max()
        return float(1 - 1 / (1 + (strayed / leeway) ** SHARPNESS))

    def _weigh_arm_swing(self, side: str) -> float:
        """From 0 to 1: how surely an arm is free to swing. It is if either pose has it low, or the two differ."""
        body, arm = self.body, self.body.arm(side)
        bones = unit(np.diff(self._ends.positions[:, [arm.top, arm.middle, arm.end]], axis=1))
        lifts = np.arccos(np.clip(-bones[..., 2], -1, 1))  # (poses, bones)
        if self._strides and self._pace > RUN * body.scale:
            lifts = lifts[:, :1]  # a runner's forearm may point anywhere
        hangs = np.interp(lifts.max(axis=1).min(), SWINGING if self._strides else HANGING, (1, 0))
        ends = _find_arm_points(body, self._ends, side)
        if (ends[:, 1, 2] > 0).all():  # two raised arms share that, however they differ
            return float(hangs)
        return float(max(hangs, np.interp(norm(ends[1] - ends[0]).max() / body.scale, SAME_ARM, (0, 1))))

    @cached_property
    def _strides(self) -> bool:
        """Whether either pose has a foot up, or well ahead of the other."""
        body, positions = self.body, self._ends.positions
        left, right = (to_xy(positions[:, leg.ankle]) for leg in body.legs)
        ahead = ((left - right) * np.exp(-1j * stance.measure_headings(positions, body.roles))).real
        return bool(not self._down.all() or np.abs(ahead).max() > STRIDE * body.scale)


def _ease_between(body: Body, ends: Motion, beside: Motion, count: int) -> tuple[Array, Motion]:
    """Eases each joint from one pose to the other, carrying on the move beside each. Its local rotations come first."""
    since = np.arange(count)
    share = smoothstep(since / since[-1])
    carried = -since * np.exp(-since / CARRY) * (1 - share)
    shares = np.c_[share, carried, carried[::-1]]
    own, outer = (_to_local(body, poses.rotations) for poses in (ends, beside))
    turns = np.tensordot(shares[:, 1:], quat.to_vector(quat.delta(own, outer)), 1)
    local = quat.multiply(quat.from_vector(turns), quat.slerp(own[:1], own[1:], shares[:, :1]))
    own, outer = (body.hips(poses.positions) for poses in (ends, beside))
    return local, _pose_from_local(body, local, own[0] + shares @ np.r_[np.diff(own, axis=0), outer - own])


def _is_on_feet(body: Body, positions: Array) -> Array:
    """For each pose: that it does not sit, kneel or lie."""
    if body.legs[0].paw:
        return np.ones(len(positions), bool)
    feet = positions[:, [leg.ankle for leg in body.legs]].mean(axis=1)
    knees = positions[:, [leg.knee for leg in body.legs], 2].min(axis=1)
    is_over_feet = np.abs(to_xy(body.hips(positions) - feet)) < OVER_FEET * body.scale
    return is_over_feet & (knees > KNEELING * body.scale)


def _find_axes(body: Body, motion: Motion, joint: int, base: int) -> Array:
    """(frames, 2, 3): ahead of a joint and above it, as seen from another."""
    turn = quat.relative(motion.rotations[:, base], motion.rotations[:, joint])
    return quat.rotate(turn[:, None], LEVER * body.scale * np.array([X, Z]))


def _find_arm_points(body: Body, motion: Motion, side: str) -> Array:
    """(frames, 2, 3): the elbow and the wrist from the shoulder, as seen from the chest."""
    arm = body.arm(side)
    reach = motion.positions[:, [arm.middle, arm.end]] - motion.positions[:, arm.top, None]
    return quat.rotate(quat.inverse(motion.rotations[:, body.chest, None]), reach)


def _to_local(body: Body, rotations: Array) -> Array:
    """Each rotation in its parent's space, but the top joint's and those above it in the world."""
    local, below = rotations.copy(), body.skeleton.subtree(body.top)[1:]
    local[:, below] = quat.relative(rotations[:, np.take(body.skeleton.parents, below)], rotations[:, below])
    return local


def _pose_from_local(body: Body, local: Array, hips: Array) -> Motion:
    rotations = local.copy()
    for joint in body.skeleton.subtree(body.top)[1:]:
        rotations[:, joint] = quat.multiply(rotations[:, body.skeleton.parents[joint]], local[:, joint])
    return body.pose(rotations, hips)


def _put_on_feet_of(body: Body, trunk: Motion, feet: Motion, lifts: Array) -> Motion:
    """One motion, with its legs bent to the feet of another. Those are higher by the (frames, legs) `lifts`."""
    grafted = ik.graft_legs(body, trunk.rotations, body.hips(trunk.positions), feet)
    ankles = feet.positions[:, [leg.ankle for leg in body.legs]] + Z * lifts[..., None]
    return ik.solve_legs(body, grafted, [ik.FootTarget(ankle) for ankle in ankles.swapaxes(0, 1)])


def _raise_hips(body: Body, motion: Motion, rise: Array) -> Motion:
    """The motion, with the hips this much higher on each frame, over the same feet."""
    return _put_on_feet_of(body, motion.translate(Z * rise[:, None]), motion, np.zeros((len(motion), len(body.legs))))
