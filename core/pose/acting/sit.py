"""The pass that sits the character down, in the time for which it was directed to stand before a seat.

It steps back to the seat, sits down, sits, stands up, and steps forward into the stand that the take goes on from.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...arrays import Array, Z, envelope, norm, runs, smooth, smoothstep, to_xyz
from ...body import ik
from ...body.seat_fit import Sitter
from ...clips.frames import RATE
from ...motion import quat
from ...motion.skeleton import Motion
from ...request.seats import Seating, Sit
from ...request.waypoints import SAME_PLACE
from ..feet.foot import FootTrack
from ..performance import Performance
from . import sit_moves
from .sit_feet import bend_knees_over_toes, hang_foot, step_to_seat, time_hanging
from .sit_moves import Move

# Seconds.
STEPPING = 0.8  # after which the body begins to go down
LEAVING_THE_STAND = 0.9
BLEND = 0.5  # between a move and the sit
SMOOTHING = 0.1
# Metres, for a body of adult size.
SWAY = 0.014  # of the hips, over the standing foot
OVER_ANKLES = 0.04  # that standing hips are ahead of them
STILL = 0.05  # a second, of a standing foot

ON_THE_SEAT = 0.97  # of the way back


def take_seats(performance: Performance) -> Performance:
    """Replaces the stand before each seat with sitting on it."""
    for cue in performance.cues_of(Sit):
        if cue.seating and (frames := _find_stand(performance, cue.seating)):
            performance = _SeatedStretch(performance, cue.seating, frames).play()
    return performance


def seconds_at_seat(moves: Sequence[Move], wait: float) -> float:
    """The seconds of standing that a sit with these moves down and up takes the place of."""
    seated = sum(move.seconds_seated for move in moves)
    return sum(STEPPING + move.seconds for move in moves) + max(wait - seated, 0)


def _find_stand(performance: Performance, seating: Seating) -> slice | None:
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


class _SeatedStretch:
    """The frames of one sit. They are made in the seat's space: facing +X, from the floor under the seated hips."""

    def __init__(self, performance: Performance, seating: Seating, frames: slice) -> None:
        self.performance, self.body, self.seating, self.frames = performance, performance.body, seating, frames
        self.origin = np.r_[seating.hips[:2], seating.feet[2]]
        self.turn = quat.about(Z, seating.facing)  # from the seat's space to the world
        self.stand = performance.motion[frames].translate(-self.origin).transform(quat.inverse(self.turn))
        self.time = np.arange(len(self.stand)) / performance.fps
        self.drop = float(self.body.hip_height - self.own(seating.hips)[2])  # metres by which the hips come down
        library, retargeter, pose = performance.library, performance.retargeter, self.stand.rotations[0]
        moves = sit_moves.moves_down_and_up(library, retargeter, seating.clips, pose, self.drop, seating.hangs)
        self.down, self.up = moves
        # Seconds since the stand before, or until the stand after. The way out mirrors the way in.
        is_going_down = self.time < (self.down.seconds + self.time[-1] - self.up.seconds) / 2
        self.from_stand = np.where(is_going_down, self.time, self.time[::-1])
        self.weight = smoothstep(self.from_stand / LEAVING_THE_STAND)  # of the sit's pose, beside the stand's
        self.whole = self.join_moves()

    def own(self, point: Array) -> Array:
        return quat.rotate(quat.inverse(self.turn), point - self.origin)

    def join_moves(self) -> Move:
        """The moves down, sitting and up, on each frame."""
        performance, down, up, idle = self.performance, self.down, self.up, self.seating.clips.idle
        since, until = self.time - STEPPING, self.time[::-1] - STEPPING
        going, rising, sat = down.at(since), up.at(until), since - down.seconds
        if idle is None:
            rotations = sit_moves.make_idle(self.body, self.stand.rotations[0], sat)
        else:
            rotations = sit_moves.play_captured_idle(performance.retargeter, performance.library.frames[idle], sat)
        for move, past_its_end in ((going, sat), (rising, until - up.seconds)):
            rotations = quat.slerp(move.rotations, rotations, smoothstep(past_its_end / BLEND + 0.3)[:, None])
        rotations = quat.slerp(self.stand.rotations, self.lean_off_backrest(rotations), self.weight[:, None])
        back, lowered = np.minimum(going.back, rising.back), np.minimum(going.down, rising.down)
        return Move(rotations, back, lowered, going.bounce + rising.bounce)

    def lean_off_backrest(self, rotations: Array) -> Array:
        body = self.body
        trunk = body.skeleton.rest[body.arm("L").top, 2] - body.hip_height
        furthest = -np.arcsin(np.clip((self.seating.back - Sitter(body).girth) / trunk, 0, 1))
        excess = np.maximum(furthest - sit_moves.measure_lean(body, rotations), 0)
        return sit_moves.lean_forward(body, rotations, envelope(excess, SMOOTHING * self.performance.fps))

    def to_seat_space(self, foot: FootTrack) -> FootTrack:
        rotation, toe = (quat.multiply(quat.inverse(self.turn), each) for each in (foot.rotation, foot.toe))
        return replace(foot, ankle=self.own(foot.ankle), rotation=rotation, toe=toe)

    def hips(self, contacts: Array) -> Array:
        body, whole, seated = self.body, self.whole, self.own(self.seating.hips)
        standing = body.hips(self.stand.positions)
        ready = self.own(self.seating.feet) + to_xyz(OVER_ANKLES * body.scale, standing[:, 2].mean())
        support = contacts[:, 0] * 1.0 - contacts[:, 1]
        sway = SWAY * body.scale * smooth(support, SMOOTHING * self.performance.fps) * self.weight
        hips = standing + (ready - standing) * self.weight[:, None] + to_xyz(1j * sway)
        return hips + (seated - ready) * np.c_[whole.back, whole.back, whole.down] + Z * whole.bounce[:, None]

    def lower_hips_to_feet(self, motion: Motion, feet: list[FootTrack]) -> Motion:
        """Lowers the hips where a leg would overreach, before they leave for the seat."""
        reach = ik.measure_reach(self.body, self.stand)
        drops = ik.measure_drops(self.body, motion, [foot.as_target() for foot in feet], reach)
        if self.seating.hangs:
            drops *= (self.whole.back == 0)[:, None]
        weight = smoothstep(self.from_stand / (2 * SMOOTHING))
        return ik.lower_pelvis(motion, drops, SMOOTHING * self.performance.fps, weight, drops.max(axis=1))

    def play(self) -> Performance:
        """The performance with these frames replaced by the sit."""
        performance, body, whole = self.performance, self.body, self.whole
        feet, down = step_to_seat(performance, self.seating, self.frames)
        feet = [self.to_seat_space(foot) for foot in feet]
        motion = self.lower_hips_to_feet(body.pose(whole.rotations, self.hips(down)), feet)
        if self.seating.hangs:
            hops = self.drop < 0
            hanging = time_hanging(whole.back, hops, performance.fps)
            feet = [hang_foot(body, motion, *each, whole.back * hops) for each in zip(feet, hanging.T, strict=True)]
            down &= hanging == 0
        motion = bend_knees_over_toes(body, motion, feet, self.stand, self.weight)
        performance = performance.with_rows(self.frames, motion.transform(self.turn).translate(self.origin))
        contacts, source = performance.contacts.copy(), performance.source.copy()
        seated = np.zeros(len(source)) + performance.seated
        contacts[self.frames], source[self.frames], seated[self.frames] = down, self.sources(), whole.back.clip(0, 1)
        return replace(performance, contacts=contacts, source=source, seated=seated, notes=self.notes())

    def sources(self) -> Array:
        """The library's frame for each of these, or -1 where it is made. The steps are still the stand's."""
        clips = self.seating.clips
        down, up = STEPPING + self.down.seconds, STEPPING + self.up.seconds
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
        """The performance's notes, and one that names the moves that had to be made."""
        names = ("sitting down", "sitting", "standing up")
        made = [name for name, clip in zip(names, self.seating.clips, strict=True) if clip is None]
        frame = self.performance.frame[self.frames.start]
        own = [f"No clip fitted the seat at frame {frame}, so this was made: {', '.join(made)}"] if made else []
        return (*self.performance.notes, *self.seating.notes, *own)
