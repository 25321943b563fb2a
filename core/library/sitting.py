"""Finds sitting down, sitting and standing up among the clips, by their motion."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Z, derivative, norm, runs, smooth, unit
from ..body.anatomy import joint_pair
from ..clips.frames import RATE
from ..clips.labels import BANNED
from ..clips.titles import ClipTitle
from ..motion import quat
from .library import MotionLibrary

SEAT_WORDS = frozenset(["sit", "sits", "sitting", "sat", "seat", "seated", "chair", "stool", "bench", "sofa"])
# Sines of angles.
THIGH_RAISED = 0.7  # forward from straight down, at which it may be on a seat
TRUNK_UPRIGHT = 0.5
TRUNK_STANDING = 0.22
# Of a leg's length.
OFF_BALANCE = 0.2  # from the body's weight forward to the ankles, so that something else must bear it
OFF_THE_FLOOR = 0.15  # of both ankles
ABOVE_ANKLES = 0.25  # of the hips; any lower sit on the floor
STANDING_SAG = 0.1  # of the hips, at most
SAME_POSE = 0.08
STILL = 0.15  # a second, of the hips and shoulders
WEIGHT_ON_HIPS = 0.65  # the share of the way from the shoulders to the hips at which the body's weight is
# Seconds.
SHORTEST_SIT = 0.7
IDLE_LENGTHS = (1.2, 2.5, 5.0)
LONGEST_MOVE = 3.0
SHORTEST_MOVE = 0.3
LEAD_IN = 0.2  # of standing, before a move
# What the faults of a stretch cost, beside a seat that is a leg's length too high or too low.
UNNAMED = 0.1
PER_RADIAN = 0.15  # that it turns
PER_UNREST = 2.0  # in legs a second
PER_LEAN = 0.5  # its sine


class SittingFrames(NamedTuple):
    """The library's frames for sitting down, sitting and standing up, in order of play. None for what it lacks."""

    down: Array | None
    idle: Array | None
    up: Array | None


def find_sitting(library: MotionLibrary, height: float, hangs: bool) -> SittingFrames:
    """The frames that best suit hips `height` leg lengths above the floor, with the feet on it or hanging."""
    studied = (_SitAnalysis(library, number) for number, clip in enumerate(library.clips) if clip.is_original)
    clips = [clip for clip in studied if clip.is_seated.any()]
    poses = [clip.pose(frame) for clip in clips for first, last in clip.sits for frame in (first, last - 1)]

    def pick_move(direction: int) -> Array | None:
        moves = [(clip, move) for clip in clips for move in clip.find_moves(direction, poses)]
        moves = [(clip, move) for clip, move in moves if clip.hangs[move[-1]] == hangs]
        if not moves:
            return None
        clip, move = min(moves, key=lambda each: each[0].score_move(each[1], height))
        return clip.first + move[::direction]

    idles = [(clip, idle) for clip in clips for idle in clip.find_idles()]
    idle = None
    if idles:
        clip, frames = min(idles, key=lambda each: each[0].score_idle(each[1]))
        idle = clip.first + frames
    return SittingFrames(pick_move(1), idle, pick_move(-1))


class _SitAnalysis:
    """One clip, studied for sitting. Lengths are in leg lengths, in the root's space."""

    def __init__(self, library: MotionLibrary, number: int) -> None:
        body, span = library.body, library.spans[number]
        self.library, self.clip, self.first = library, library.clips[number], span.start
        self.name_penalty = 0.0 if ClipTitle.of(self.clip.name).has_any(SEAT_WORDS) else UNNAMED

        def find_joints(part: str) -> Array:
            columns = [body.landmarks.index(joint) for joint in joint_pair(body.roles, part)]
            return library.points[span, columns] / body.leg_length

        hips, knees, ankles, shoulders = map(find_joints, ("thigh", "shin", "foot", "upper_arm"))
        self.hips, self.shoulders = hips.mean(axis=1), shoulders.mean(axis=1)
        self.trunk, thighs = unit(self.shoulders - self.hips), unit(knees - hips)
        lowest = ankles[..., 2].min(axis=1)
        self.hangs = lowest > body.skeleton.rest[body.legs[0].ankle, 2] / body.leg_length + OFF_THE_FLOOR

        # A squat is not seated, since it is balanced on its feet.
        raised = np.hypot(thighs[..., 0], np.maximum(thighs[..., 2], 0)) * (thighs[..., 0] > 0)
        weight = self.shoulders + (self.hips - self.shoulders) * WEIGHT_ON_HIPS
        self.is_seated = (
            (raised.mean(axis=1) > THIGH_RAISED)
            & ((ankles[..., 0].min(axis=1) - weight[:, 0] > OFF_BALANCE) | self.hangs)
            & (self.trunk[:, 2] > np.sqrt(1 - TRUNK_UPRIGHT**2))
            & (self.hips[:, 2] - lowest > ABOVE_ANKLES)
            & (self.clip.frames.label != BANNED)
        )

        is_tall = self.hips[:, 2] > body.hip_height / body.leg_length - STANDING_SAG
        is_straight = (self.trunk[:, 0] < TRUNK_STANDING) & (thighs[..., 0].mean(axis=1) < TRUNK_UPRIGHT)
        self.is_standing = is_tall & is_straight & ~self.hangs

    @cached_property
    def speeds(self) -> Array:
        """(frames, 2) speeds of the hips and the shoulders in the world, in leg lengths a second."""
        _, hips = self.clip.frames.to_world(*self.clip.frames.track())
        hips = hips / self.library.body.leg_length
        return norm(derivative(smooth(np.stack([hips, hips + self.shoulders - self.hips], axis=1), 1), RATE))

    @cached_property
    def sits(self) -> list[tuple[int, int]]:
        """The ranges that are seated for long enough, or until the clip is cut."""
        count = len(self.is_seated)
        return [
            (first, last)
            for first, last in runs(self.is_seated & (self.speeds[:, 0] < STILL))
            if last - first >= SHORTEST_SIT * RATE or first == 0 or last == count
        ]

    def pose(self, frame: int) -> Array:
        return self.library.points[self.first + frame] / self.library.body.leg_length - self.hips[frame]

    def is_cut_seated(self, frame: int, poses: Sequence[Array]) -> bool:
        """Whether the clip is cut while seated on this frame. Its name, or a known sit, tells that from a leap."""
        is_known = any(norm(pose - self.pose(frame)).mean() < SAME_POSE for pose in poses)
        return bool(self.is_seated[frame]) and (is_known or not self.name_penalty)

    def find_moves(self, direction: int, poses: Sequence[Array]) -> Iterator[Array]:
        """Frames from a stand to a sit: forward in time for sitting down, and backward for standing up."""
        frames = np.arange(len(self.is_seated))[::direction]
        cut = [frames[-1:]] if self.is_cut_seated(frames[-1], poses) else []
        for sit in [np.arange(*each)[::direction] for each in self.sits] or cut:
            settled = sit[: round(SHORTEST_SIT * RATE)]
            end = settled[np.argmax(self.speeds[settled, 1] < max(STILL, self.speeds[settled, 1].min() * 1.01))]
            move = frames[: int(np.flatnonzero(frames == end)[0]) + 1][-round(LONGEST_MOVE * RATE) :]
            standing = np.flatnonzero(self.is_standing[move])
            if not len(standing) or (self.clip.frames.label[move] == BANNED).any():
                continue
            move = move[max(standing[-1] - round(LEAD_IN * RATE), 0) :]
            if len(move) > SHORTEST_MOVE * RATE and self.trunk[move, 2].min() > 0:
                yield move

    def find_idles(self) -> Iterator[Array]:
        """Runs of seated frames. Some are short, since a long take may be calm only between its gestures."""
        for first, last in self.sits:
            for length in sorted({min(last - first, round(seconds * RATE)) for seconds in IDLE_LENGTHS}):
                if length >= SHORTEST_SIT * RATE:
                    for start in range(first, last - length + 1, length // 3):
                        yield np.arange(start, start + length)

    def score_move(self, move: Array, height: float) -> float:
        turn = np.abs(self.clip.frames.turn[move]).sum()
        return float(abs(self.hips[move[-1], 2] - height) + PER_RADIAN * turn + self.name_penalty)

    def score_idle(self, idle: Array) -> float:
        """The cost of a run of seated frames, which is least for the calmest and most upright."""
        unrest = self.library.limb_speed[self.first + idle].mean() / self.library.body.leg_length
        brevity = SHORTEST_SIT * RATE / len(idle) * UNNAMED
        body = self.library.body
        crown = quat.rotate(self.clip.frames.rotations[idle, body.head], Z)
        lean = norm(self.trunk[idle, :2]).mean() + norm(crown[:, :2]).max() / 2
        return float(PER_UNREST * unrest + PER_LEAN * lean + brevity + self.name_penalty)
