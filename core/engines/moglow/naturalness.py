"""Tells how unlikely each frame of some motion is, given the frames before it, beside those of the library."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...arrays import Array, concatenate_rows, dot, norm, sliding_windows, smooth, to_xyz
from ...body.body import Body
from ...clips.frames import RATE, ROOT_SMOOTHING, Frames, motion_to_frames
from ...learn.poses import split_pose
from ...motion.skeleton import Motion
from ...work import Progress, Work
from .examples import LEAD, sample_captured_motion
from .network import STATE, PoseHistory
from .rollout import TrainedFlow

FEWEST_FRAMES = LEAD + 1
FRAMES_PER_SLICE = 150
SAMPLED_FRAMES = 6000  # of the library's, from which the limits are set
HIGH = 98  # a percentile of those, which a few glitches among them do not move
SURPRISE_MARGIN = 1.4  # nats for each component, beyond that percentile
JOLT_MARGIN = 3.0  # times that percentile
LEAST_JOLT = 0.09  # in the code's metres, which is a hand's flick by about 20 degrees
SEAM = -0.8  # two quaternions whose product is less are of opposite signs, and within 75 degrees of each other
FLOOR_REACH = RATE // 2  # frames on either side, whose lowest soles show where the floor is
FLOOR_PERCENTILE = 25


class AnomalySignals(NamedTuple):
    """What marks a frame as unnatural, with a row for each frame."""

    surprise: Array  # minus the log likelihood of its pose's code
    jolt: Array  # the acceleration of what the code leaves out, such as a hand's twist, which the flow never sees


@dataclass(frozen=True, eq=False)
class NaturalnessScorer:
    trained: TrainedFlow
    usual_surprise: float
    most_surprise: float
    most_jolt: float

    @staticmethod
    def of(trained: TrainedFlow) -> Work["NaturalnessScorer"]:
        library, parts = trained.library, []
        for frames in sample_captured_motion(library, (), SAMPLED_FRAMES) or [library.frames]:
            parts.append((yield from measure_anomalies(trained, frames)))
        surprise, jolt = concatenate_rows(parts)
        most_surprise = float(np.percentile(surprise, HIGH)) + SURPRISE_MARGIN
        most_jolt = max(JOLT_MARGIN * float(np.percentile(jolt, HIGH)), LEAST_JOLT)
        return NaturalnessScorer(trained, float(np.median(surprise)), most_surprise, most_jolt)

    def scores(self, motion: Motion) -> Work[Array]:
        """Scores each frame: about 0 if usual, and over 1 if unnatural. `motion` is on the library's body, at RATE."""
        surprise, jolt = yield from measure_anomalies(self.trained, _put_on_floor(self.trained.library.body, motion))
        unlikeliness = (surprise - self.usual_surprise) / (self.most_surprise - self.usual_surprise)
        return np.maximum(unlikeliness, jolt / self.most_jolt)


def measure_anomalies(trained: TrainedFlow, frames: Frames) -> Work[AnomalySignals]:
    """Measures each frame. One that has no past, or a sign flip in it, is given the figures of those about it."""
    code, network = trained.code, trained.network
    poses = code.poses(frames)
    codes = code.encode(poses)
    state, surprises = np.zeros((1, STATE), np.float32), []
    for first in range(0, len(codes) - LEAD, FRAMES_PER_SLICE):
        some = codes[first : first + LEAD + FRAMES_PER_SLICE, None]
        past = PoseHistory.of(some[:-1], np.ones((len(some) - 1, 1, 1), bool), 0.0)
        no_trajectory = np.zeros((len(some) - LEAD, 1, len(network.trajectory_scales)), np.float32)
        expected = network.predict(trained.weights, no_trajectory, past, state)
        surprises.append(network.surprise(trained.weights, some[LEAD:], expected)[:, 0])
        state = expected.states[-1]
        yield Progress("Judging frames", first / len(codes))
    jolts = norm(np.diff((poses - code.decode(codes)) * code.levers, 2, axis=0))
    rows = np.flatnonzero(~_follows_sign_flip(poses)[LEAD:])
    if not len(rows):
        rows = np.arange(len(jolts))
    every = np.arange(len(poses)) - LEAD
    return AnomalySignals(*(np.interp(every, rows, each[rows]) for each in (np.concatenate(surprises), jolts)))


def _follows_sign_flip(poses: Array) -> Array:
    """Whether each frame's past has a quaternion that changes sign, as in a roll, half a turn from its usual one."""
    _, rotations = split_pose(poses)
    seams = np.r_[False, (dot(rotations[1:], rotations[:-1]) < SEAM).any(axis=1)]
    return np.convolve(seams, np.ones(LEAD + 1))[: len(seams)] > 0


def _put_on_floor(body: Body, motion: Motion) -> Frames:
    lowest = body.soles(motion)[..., 2].min(axis=(1, 2))
    usual = np.percentile(sliding_windows(lowest, FLOOR_REACH), FLOOR_PERCENTILE, axis=-1)
    floor = smooth(usual, ROOT_SMOOTHING * RATE)
    return motion_to_frames(body, motion.translate(to_xyz(0j, -floor)), np.zeros((len(motion), len(body.legs)), bool))
