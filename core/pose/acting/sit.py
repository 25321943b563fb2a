"""The pass that sits the character down, in the time for which it was directed to stand before a seat.

It steps back to the seat, sits down, sits, stands up, and steps forward into the stand that the take goes on from.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...arrays import Array, Z, envelope, norm, runs, smooth, smoothstep, to_xy, to_xyz
from ...body import ik
from ...body.body import Body, Leg
from ...body.seated import Sitter
from ...clips.frames import RATE
from ...motion import quat
from ...motion.skeleton import Motion
from ...path.ground import foothold
from ...request.cues import BaseCue
from ...request.seats import Seating, Sit
from ...request.waypoints import SAME_PLACE
from ..performance import Performance
from . import sit_moves
from .sit_limbs import FootPose, drawn_up, hanging_foot, with_feet, with_hands_on_thighs
from .sit_moves import Move

# Seconds.
SWINGS = ((0.04, 0.4), (0.4, 0.88))  # of the two steps to the seat
STEPPING = 0.8  # after which the body begins to go down
LEAVING_THE_STAND = 0.9
BLEND = 0.5  # between a move and the sit
SMOOTHING = 0.1
# Metres, for a body of adult size.
LIFT = 0.04  # of a stepping foot
SWAY = 0.02  # of the hips, over the other
OVER_ANKLES = 0.04  # that standing hips are ahead of them
STILL = 0.05  # a second, of a standing foot

FEET_APART = 1.25  # times the hips' width, for a slim body
TOES_OUT = np.radians(7)
EASY_REACH = 0.99  # of a leg's length
# Shares of the way back between which each foot comes off the floor to hang: in a hop, and in turn for a lower seat.
FEET_HOP = ((0.12, 0.6), (0.12, 0.6))
FEET_HITCH = ((0.05, 0.55), (0.35, 0.9))
ON_THE_SEAT = 0.97  # of the way back
HANDS_LAND = 0.6  # the share of the way back by which the hands are on the thighs


def sit(performance: Performance) -> Performance:
    for cue in performance.cues_of(Sit):
        if cue.seating and (frames := _stand_for(performance, cue.seating)):
            performance = _Sit(performance, cue.seating, frames).played()
    return performance


def at_seats(cues: Sequence[BaseCue], distance: Array) -> Array:
    """Whether each of these distances along the path is where a seat is taken."""
    stops = [cue.seating.stop for cue in cues if isinstance(cue, Sit) and cue.seating]
    return (np.abs(distance[:, None] - np.array(stops)) < SAME_PLACE).any(axis=1)


def seconds_for(moves: Sequence[Move], wait: float) -> float:
    """Of standing, that a sit with these moves down and up takes the place of."""
    seated = sum(move.seconds_seated for move in moves)
    return sum(STEPPING + move.seconds for move in moves) + max(wait - seated, 0)


def _stand_for(performance: Performance, seating: Seating) -> slice | None:
    """The frames at the seat between the turn to it and the turn from it. None if these frames do not have them."""
    body, motion, fps = performance.body, performance.motion, performance.fps
    stays = runs(np.abs(performance.distance - seating.stop) < SAME_PLACE)  # a loop comes with part of its next lap
    there = np.arange(*max(stays, key=lambda stay: stay[1] - stay[0], default=(0, 0)))
    count = int(seating.seconds * fps)
    if len(there) < count:
        return None
    soles = body.soles(motion[there])
    moves = np.r_[0, norm(np.diff(soles, axis=0)).max(axis=(1, 2))]
    moved = np.cumsum(moves)
    first = int(np.argmin(moved[count - 1 :] - moved[: len(moved) - count + 1]))
    stirs = np.flatnonzero(moves * fps > STILL * body.scale)
    start = stirs[stirs <= first].max(initial=0)
    stop = stirs[stirs >= first + count].min(initial=len(there))
    return slice(int(there[start]), int(there[stop - 1]) + 1)


@dataclass(frozen=True, eq=False)
class _Sit:
    """It works in the seat's space: facing +X, from the floor under the seated hips."""

    performance: Performance
    seating: Seating
    frames: slice

    @property
    def body(self) -> Body:
        return self.performance.body

    @cached_property
    def origin(self) -> Array:
        return np.r_[self.seating.hips[:2], self.seating.feet[2]]

    @cached_property
    def turn(self) -> Array:
        """From the seat's space to the world."""
        return quat.about(Z, self.seating.facing)

    def own(self, point: Array) -> Array:
        return quat.rotate(quat.inverse(self.turn), point - self.origin)

    @cached_property
    def stand(self) -> Motion:
        return self.performance.motion[self.frames].moved(-self.origin).transformed(quat.inverse(self.turn))

    @cached_property
    def time(self) -> Array:
        return np.arange(len(self.stand)) / self.performance.fps

    @cached_property
    def is_going_down(self) -> Array:
        down, up = self.moves
        return self.time < (down.seconds + self.time[-1] - up.seconds) / 2

    @cached_property
    def from_stand(self) -> Array:
        """Seconds since the stand before, or until the stand after. The way out mirrors the way in."""
        return np.where(self.is_going_down, self.time, self.time[::-1])

    @cached_property
    def weight(self) -> Array:
        """Of the sit's pose beside the stand's."""
        return smoothstep(self.from_stand / LEAVING_THE_STAND)

    @cached_property
    def drop(self) -> float:
        """Metres by which the hips come down."""
        return float(self.body.hip_height - self.own(self.seating.hips)[2])

    @cached_property
    def moves(self) -> list[Move]:
        library, retargeter, seating = self.performance.library, self.performance.retargeter, self.seating
        stand = self.stand.rotations[0]
        return sit_moves.moves_down_and_up(library, retargeter, seating.clips, stand, self.drop, seating.hangs)

    def idle(self, seconds: Array) -> Array:
        performance, frames = self.performance, self.seating.clips.idle
        if frames is None:
            return sit_moves.made_idle(self.body, self.stand.rotations[0], seconds)
        return sit_moves.captured_idle(performance.retargeter, performance.library.frames[frames], seconds)

    @cached_property
    def whole(self) -> Move:
        """Down, sitting and up, on each frame."""
        down, up = self.moves
        since, until = self.time - STEPPING, self.time[::-1] - STEPPING
        going, rising = down.at(since), up.at(until)
        rotations = self.idle(since - down.seconds)
        for move, past_its_end in ((going, since - down.seconds), (rising, until - up.seconds)):
            rotations = quat.slerp(move.rotations, rotations, smoothstep(past_its_end / BLEND + 0.3)[:, None])
        rotations = quat.slerp(self.stand.rotations, self.clear_of_the_back(rotations), self.weight[:, None])
        back, lowered = np.minimum(going.back, rising.back), np.minimum(going.down, rising.down)
        return Move(rotations, back, lowered, going.bounce + rising.bounce)

    def clear_of_the_back(self, rotations: Array) -> Array:
        body = self.body
        trunk = body.skeleton.rest[body.arm("L").top, 2] - body.hip_height
        furthest = -np.arcsin(np.clip((self.seating.back - Sitter.of(body).girth) / trunk, 0, 1))
        excess = np.maximum(furthest - sit_moves.lean_of(body, rotations), 0)
        return sit_moves.leaned(body, rotations, envelope(excess, SMOOTHING * self.performance.fps))

    def at_the_seat(self, leg: Leg) -> FootPose:
        """Flat on the ground."""
        body = self.body
        aside = body.skeleton.rest[leg.hip, 1]
        yaw = np.sign(aside) * TOES_OUT
        aside += np.sign(aside) * min((FEET_APART - 1) * abs(aside), SWAY * body.scale)
        under_ball = np.r_[leg.ball[:2], leg.tip[2]]
        flat = quat.about(Z, yaw)
        ball = self.own(self.seating.feet) + to_xyz(1j * aside + to_xy(quat.rotate(flat, under_ball)))
        in_world = self.origin + quat.rotate(self.turn, ball)
        hold = foothold(self.performance.ground, leg, in_world, self.seating.facing + yaw, body.scale, may_move=False)
        rotation = quat.multiply(quat.inverse(self.turn), quat.multiply(hold.tilt, quat.multiply(self.turn, flat)))
        return FootPose(self.own(hold.point) - quat.rotate(rotation, under_ball), rotation, rotation)

    def steps(self) -> tuple[list[FootPose], Array]:
        """The feet on the ground, and (legs, frames) how far through its step each is. The shorter step is first."""
        body, ends = self.body, self.stand[np.where(self.is_going_down, 0, -1)]
        standing = [FootPose.of(leg, ends) for leg in body.legs]
        placed = [self.at_the_seat(leg) for leg in body.legs]
        lengths = np.array([norm(start.ankle - end.ankle) for start, end in zip(standing, placed, strict=True)])
        start, end = np.moveaxis(np.array(SWINGS)[lengths.argsort(axis=0)], -1, 0)
        swings = np.clip((self.from_stand - start) / (end - start), 0, 1)
        feet = []
        for stood, wanted, swing in zip(standing, placed, swings, strict=True):
            foot = stood.toward(wanted, smoothstep(swing * 1.1 - 0.05))  # it is off the floor before it moves
            feet.append(foot._replace(ankle=foot.ankle + Z * (LIFT * body.scale * np.sin(np.pi * swing) ** 2)[:, None]))
        return feet, swings

    def hips(self, swings: Array) -> Array:
        body, whole, seated = self.body, self.whole, self.own(self.seating.hips)
        standing = body.hips(self.stand.positions)
        ready = self.own(self.seating.feet) + to_xyz(OVER_ANKLES * body.scale, standing[:, 2].mean())
        lifted = np.sin(np.pi * swings) ** 2
        sway = SWAY * body.scale * smooth(lifted[1] - lifted[0], SMOOTHING * self.performance.fps) * self.weight
        hips = standing + (ready - standing) * self.weight[:, None] + to_xyz(1j * sway)
        return hips + (seated - ready) * np.c_[whole.back, whole.back, whole.down] + Z * whole.bounce[:, None]

    def within_reach(self, motion: Motion, feet: list[FootPose]) -> Motion:
        """With the hips lowered where a leg would overreach before they leave for the seat."""
        reach = ik.measure_reach(self.body, self.stand, EASY_REACH)
        drops = ik.measure_drops(self.body, motion, [ik.FootTarget(foot.ankle) for foot in feet], reach)
        if self.seating.hangs:
            drops *= (self.whole.back == 0)[:, None]
        weight = smoothstep(self.from_stand / (2 * SMOOTHING))
        return ik.lower_pelvis(motion, drops, SMOOTHING * self.performance.fps, weight, drops.max(axis=1))

    def hanging(self) -> Array:
        """(legs, frames): how far each foot is from the floor to where it hangs."""
        first, last = np.array(FEET_HOP if self.drop < 0 else FEET_HITCH).T
        share = smoothstep((self.whole.back[:, None] - first) / (last - first)) * self.seating.hangs
        return smooth(share, SMOOTHING / 2 * self.performance.fps).T

    def off_the_floor(self, motion: Motion, leg: Leg, foot: FootPose, share: Array) -> FootPose:
        sitter, hip = Sitter.of(self.body), motion.positions[:, leg.hip]
        foot = foot.toward(hanging_foot(sitter, hip), share)
        if self.drop >= 0:
            return foot
        return drawn_up(sitter, hip, foot, smoothstep(self.whole.back / FEET_HOP[0][0]))

    def played(self) -> Performance:
        performance, body, whole = self.performance, self.body, self.whole
        feet, swings = self.steps()
        motion = self.within_reach(body.pose(whole.rotations, self.hips(swings)), feet)
        hanging = self.hanging()
        feet = [self.off_the_floor(motion, *each) for each in zip(body.legs, feet, hanging, strict=True)]
        motion = with_feet(body, motion, feet, self.stand, self.weight)
        resting = smooth(smoothstep(whole.back / HANDS_LAND), SMOOTHING * performance.fps)
        motion = with_hands_on_thighs(body, motion, resting).transformed(self.turn).moved(self.origin)

        contacts = performance.contacts.copy()
        contacts[self.frames] = ((swings % 1 == 0) & (hanging == 0)).T
        source = performance.source.copy()
        source[self.frames] = self.sources()
        motion = Motion.joined(
            [performance.motion[: self.frames.start], motion, performance.motion[self.frames.stop :]]
        )
        seated = np.zeros(len(motion)) + performance.seated
        seated[self.frames] = np.clip(whole.back, 0, 1)
        return replace(performance, motion=motion, contacts=contacts, source=source, seated=seated, notes=self.notes())

    def sources(self) -> Array:
        """The library's frame for each of these, or -1 where it is made. The steps are still the stand's."""
        clips = self.seating.clips
        down, up = (STEPPING + move.seconds for move in self.moves)
        source = np.full(len(self.time), -1, np.int64)
        if clips.idle is not None:
            source = clips.idle[sit_moves.to_and_fro(len(clips.idle), self.time - down).astype(np.int64)]
        for frames, direction, seconds in ((clips.down, 1, down), (clips.up, -1, up)):
            from_stand = self.time[::direction]
            played = np.round((from_stand - STEPPING) * RATE).astype(np.int64)
            move = -1 if frames is None else frames[::direction][np.clip(played, 0, len(frames) - 1)]
            source = np.where(from_stand <= seconds, move, source)
        return np.where(self.from_stand < STEPPING, self.performance.source[self.frames], source)

    def notes(self) -> tuple[str, ...]:
        """The performance's, and one of what had to be made."""
        names = ("sitting down", "sitting", "standing up")
        made = [name for name, clip in zip(names, self.seating.clips, strict=True) if clip is None]
        notes = (*self.performance.notes, *self.seating.notes)
        if not made:
            return notes
        frame = self.performance.frame[self.frames.start]
        note = f"No clip fitted the seat at frame {frame}, so this was made: {', '.join(made)}"
        return (*notes, note)
