"""Sitting down, sitting and standing up, from clips or made, in a form that fits any seat.

Poses face +X. Only the trunk, head and arms are taken from them, since the legs follow from the seat.
"""

from dataclasses import dataclass

import numpy as np

from ...arrays import TINY, Array, X, Y, Z, interpolate, smooth, smoothstep, to_xy
from ...body import ik
from ...body.body import Body
from ...body.retarget import Retargeter
from ...clips.corpus import Corpus
from ...clips.frames import RATE, Frames
from ...library.sitting import SittingFrames
from ...motion import quat
from ..lean import find_trunk_line

MADE_SECONDS = 1.5
CLIMB_SMOOTHING = 0.05  # of a move's length, since hanging legs follow the hips' every jerk
ARRIVED = 0.97  # the share of their way from which the hips count as on the seat
# The trunk's lean that brings the weight over the feet, for hips that come down by these shares of a leg.
DROPS = (0.0, 0.3, 0.5, 0.8)
LEANS = np.radians([12, 28, 40, 50])
OWN_LEAN = (0.85, 1.2)  # times that, within which a clip keeps its own
PELVIS_SHARE = 0.8  # of a lean; the spine bends by the rest and a little more
CHEST_SHARE = 1.1
HEAD_SHARE = 0.3
SLOUCH = np.radians([-9, 7])  # of the pelvis and the chest, when seated
# Of a leg's length.
CROUCH = 0.1  # before a hop
HOP = 0.08  # above the seat
HITCH = 0.03
SETTLE = 0.008  # into the seat, as it takes the weight


@dataclass(frozen=True, eq=False)
class Move:
    """A move from a stand to a sit, at the library's rate. Standing up is one of these played backward."""

    rotations: Array
    back: Array  # the share of its way that the hips have gone over the floor
    down: Array  # and in height
    bounce: Array  # metres above that

    @property
    def seconds(self) -> float:
        return (len(self.back) - 1) / RATE

    @property
    def seconds_seated(self) -> float:
        """The seconds at the move's end in which only the trunk still moves."""
        return max(int((np.minimum(self.back, self.down) > ARRIVED).sum()) - 1, 0) / RATE

    def seconds_to(self, share: float) -> float:
        """The seconds into the move at which the hips have gone this share of their way, back or down."""
        return int(np.argmax(np.maximum(self.back, self.down) >= share)) / RATE

    def at(self, seconds: Array) -> "Move":
        """The move at these times. It is held before its start and after its end."""
        frames = seconds * RATE
        back, down, bounce = (interpolate(row, frames) for row in (self.back, self.down, self.bounce))
        return Move(quat.sample(self.rotations, frames), back, down, bounce)


def measure_lean(body: Body, rotations: Array) -> Array:
    """Radians that the trunk is forward of how it stands."""
    line, upright = (find_trunk_line(body, each) for each in (rotations, quat.identity(len(body.skeleton))))
    return np.arcsin(line[..., 0]) - np.arcsin(upright[0])


def _bend_trunk(
    body: Body, rotations: Array, axis: Array, pelvis: Array | float, chest: Array, head: Array | float
) -> Array:
    """Turns the pelvis, the chest and the head by so much in the world. The joints between them share it."""
    rotations = rotations.copy()
    for joints, angle in (([body.top], pelvis), (body.spine, chest - pelvis), (body.neck, head - chest)):
        ik.turn_chain(body.skeleton, joints, np.outer(angle, axis), rotations)
    return rotations


def lean_forward(body: Body, rotations: Array, angle: Array) -> Array:
    """Leans the trunk forward by so many radians on each frame."""
    return _bend_trunk(body, rotations, Y, PELVIS_SHARE * angle, CHEST_SHARE * angle, HEAD_SHARE * angle)


def find_needed_lean(body: Body, drop: float) -> float:
    return float(np.interp(drop / body.leg_length, DROPS, LEANS))


def _measure_progress(values: Array) -> Array:
    """The share of their way that values have gone: never going back, and at rest at both ends."""
    share = np.maximum.accumulate(np.clip((values - values[0]) / (values[-1] - values[0] + TINY), 0, 1))
    share = smooth(np.pad(share, 3, "edge"), 1)[3:-3]
    return (share - share[0]) / max(share[-1] - share[0], TINY)


def _rise_of_hop(back: Array) -> Array:
    """The hips are at the seat's height before they are over it."""
    return smoothstep(back / 0.5)


def _fit_captured_move(retargeter: Retargeter, frames: Frames, direction: int, drop: float, hangs: bool) -> Move:
    """Fits a clip to hips that come down by `drop` metres. `direction` is -1 for frames that stand up."""
    body = retargeter.target
    hips = retargeter.hips(frames.to_world(*frames.track())[1])[::direction]
    rotations = retargeter.rotations(frames.rotations)[::direction]
    back = _measure_progress(np.abs(to_xy(hips - hips[-1])))
    height = hips[:, 2]
    if hangs:
        back = _measure_progress(smooth(back, CLIMB_SMOOTHING * len(back)))
        down = _rise_of_hop(back)
        bounce = height - height[0] - (height[-1] - height[0]) * down
        return Move(rotations, back, down, bounce - np.minimum(bounce, 0) * down)

    lean, time = measure_lean(body, rotations), np.linspace(0, 1, len(hips))
    bow = np.maximum(lean - np.interp(time, [0, 1], lean[[0, -1]]), 0) + np.radians(3) * np.sin(np.pi * time) ** 2
    bow = smooth(bow, 2, keep_slope=True)
    peak = lean[bow.argmax()]
    least, most = find_needed_lean(body, drop) * np.array(OWN_LEAN)
    wanted = np.clip(peak, least, most)
    rotations = lean_forward(body, rotations, (wanted - peak) * bow / bow.max())
    return Move(rotations, back, _measure_progress(height), np.zeros(len(hips)))


def _square_trunk(body: Body, stand: Array, count: int) -> Array:
    """Repeats a (joints, 4) pose so many times, with its trunk and head as in the stance."""
    rotations = stand[None].copy()
    for joint in (body.top, *body.spine, *body.neck):
        ik.turn_branch(body.skeleton, joint, quat.identity(1), rotations)
    return np.repeat(rotations, count, axis=0)


def _slouch(body: Body, rotations: Array, share: Array) -> Array:
    pelvis, chest = SLOUCH
    return _bend_trunk(body, rotations, Y, pelvis * share, chest * share, 0)


def time_way_down(time: Array) -> tuple[Array, Array, Array]:
    """At these shares of a sit's time, the shares of the hips' way back and of their way down, and of the lean."""
    bow = smoothstep(time / 0.54) * (1 - smoothstep((time - 0.54) / 0.46))
    return smoothstep((time - 0.1) / 0.64), smoothstep((time - 0.06) / 0.64), bow


def _make_move(body: Body, stand: Array, drop: float, hangs: bool) -> Move:
    """Makes a way down in which the trunk goes forward as the hips go back, to keep the weight over the feet."""
    time = np.linspace(0, 1, 1 + round(MADE_SECONDS * RATE))

    def rise(start: float, end: float) -> Array:
        return smoothstep((time - start) / (end - start))

    def pulse(start: float, peak: float, end: float) -> Array:
        return rise(start, peak) * (1 - rise(peak, end))

    if hangs and drop < 0:  # it hops up
        back = rise(0.32, 0.75)
        down = _rise_of_hop(back)
        bounce = HOP * pulse(0.35, 0.54, 0.75) - CROUCH * pulse(0, 0.26, 0.46)
        lean = LEANS[0] * pulse(0, 0.3, 1)
    elif hangs:  # it hitches itself back
        back = rise(0.05, 0.95)
        down = _rise_of_hop(back)
        bounce = HITCH * pulse(0.2, 0.55, 0.95)
        lean = LEANS[0] * pulse(0, 0.5, 1)
    else:
        back, down, bow = time_way_down(time)
        bounce = -SETTLE * pulse(0.62, 0.76, 1)
        lean = find_needed_lean(body, drop) * bow
    rotations = _slouch(body, lean_forward(body, _square_trunk(body, stand, len(time)), lean), rise(0.6, 1))
    return Move(rotations, back, down, bounce * body.leg_length)


def moves_down_and_up(
    library: Corpus, retargeter: Retargeter, clips: SittingFrames, stand: Array, drop: float, hangs: bool
) -> list[Move]:
    """The moves to sit down and to stand up. What has no clip is made from the (joints, 4) pose `stand`."""
    return [
        _make_move(retargeter.target, stand, drop, hangs)
        if frames is None
        else _fit_captured_move(retargeter, library.frames[frames], direction, drop, hangs)
        for frames, direction in ((clips.down, 1), (clips.up, -1))
    ]


def play_captured_idle(retargeter: Retargeter, frames: Frames, seconds: Array) -> Array:
    """Rotations at these times. A steady list to one side is taken out, since the hand that propped it up is too."""
    body, rotations = retargeter.target, retargeter.rotations(frames.rotations)
    joints = [body.top, body.chest, body.head]
    for axis in (X, Z):
        usual = quat.twist(quat.mean(rotations[:, joints]), axis)
        rotations = _bend_trunk(body, rotations, axis, *-usual)
    return quat.sample(rotations, to_and_fro(len(frames), seconds))


def to_and_fro(count: int, seconds: Array) -> Array:
    """The fractional frame of a stretch that is played forward, then backward, and so on."""
    last = count - 1
    return last - np.abs(np.maximum(seconds, 0) * RATE % (2 * last) - last)


def make_seated_pose(body: Body, stand: Array, count: int) -> Array:
    """The rotations of a made sit, so many times over. `idle.py` adds its breaths and glances."""
    return _slouch(body, _square_trunk(body, stand, count), np.ones(count))
