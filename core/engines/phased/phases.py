"""Where in its cycle each frame is: by the feet's steps, or for each limb apart."""

from typing import NamedTuple

import numpy as np

from ...arrays import Array, derivative, norm, runs, sliding_windows, smooth, to_xy, wrap
from ...body.anatomy import joint_pair
from ...body.body import Body
from ...clips.frames import RATE, Frames

USUAL_ADVANCE = 2 * np.pi / RATE  # radians a frame, where nothing shows a rhythm
SHORTEST_SWING = 3  # frames
LONGEST_STEP = 1.3 * RATE  # frames from one swing to the next; any more is a stand
FAINT = 0.25  # an amplitude under which an angle means nothing
LIMBS = 4
FIT_REACH = 22  # frames on either side, to which a sinusoid is fitted
FREQUENCIES = np.geomspace(0.45, 4, 24)  # cycles a second, that are tried
DECISIVENESS = 8  # the power of its fit by which each frequency counts
RESTING = 0.2  # m/s about the root, for a body of adult size, under which a limb's phase fades out
LIMB_SMOOTHING = 0.25  # seconds


class Phases(NamedTuple):
    """The phase channels of some frames. Each field is (frames, channels)."""

    angles: Array
    amplitudes: Array  # about 1, and 0 where the channel is at rest
    advances: Array  # of the angle, to the next frame

    @staticmethod
    def of(vectors: Array) -> "Phases":
        """Splits complex phase vectors. A faint channel runs on evenly, so as to be right when it is next wanted."""
        angles, amplitudes = np.angle(vectors), np.abs(vectors)
        advances = np.full(angles.shape, USUAL_ADVANCE)
        advances[:-1] = np.maximum(wrap(np.diff(angles, axis=0)), 0)
        for channel, faint in enumerate(amplitudes.T < FAINT):
            for first, last in runs(faint):
                advances[max(first - 1, 0) : last, channel] = USUAL_ADVANCE
                if last < len(faint):
                    angles[first:last, channel] = angles[last, channel] + USUAL_ADVANCE * np.arange(first - last, 0)
        return Phases(angles, amplitudes, advances)


def extract_foot_phase(frames: Frames) -> Phases:
    """Finds one phase: 0 in the middle of the left foot's swing, and pi in the right's. It cycles on in a stand."""
    swings = sorted(
        ((first + last - 1) / 2, leg * np.pi)
        for leg, down in enumerate(frames.contacts.T[:2])
        for first, last in runs(~down)
        if last - first >= SHORTEST_SWING and first > 0 and last < len(down)
    )
    times, angles = [each[0] for each in swings] or [0.0], [swings[0][1] if swings else 0.0]
    for (before, own), (after, other) in zip(swings, swings[1:], strict=False):
        least = np.pi if own != other else 2 * np.pi
        spare = max(USUAL_ADVANCE * (after - before) - least, 0) if after - before > LONGEST_STEP else 0
        angles.append(angles[-1] + least + 2 * np.pi * round(spare / (2 * np.pi)))
    rates = np.diff(angles) / np.maximum(np.diff(times), 1) if len(times) > 1 else [USUAL_ADVANCE]
    beyond = len(frames) + 1
    times = [times[0] - beyond, *times, times[-1] + beyond]
    angles = [angles[0] - beyond * rates[0], *angles, angles[-1] + beyond * rates[-1]]
    phase = smooth(np.interp(np.arange(len(frames) + 1), times, angles), 2, keep_slope=True)[:, None]
    return Phases(wrap(phase[:-1]), np.ones((len(frames), 1)), np.diff(phase, axis=0))


def extract_local_phases(body: Body, frames: Frames) -> Phases:
    """Finds a phase for each foot, from its contacts; and on two legs one for each hand, from its swing."""
    positions = body.pose(frames.rotations, frames.hips).positions
    hands = [] if len(body.legs) == LIMBS else joint_pair(body.roles, "hand")
    ends = positions[:, [*(leg.ankle for leg in body.legs), *hands]] / body.scale
    swings = to_xy(positions[:, hands]).real + positions[:, hands, 2]  # forward and up, as a hand goes
    signals = smooth(np.c_[frames.contacts * 1.0, swings], 1)
    speeds = smooth(norm(derivative(ends, RATE)), LIMB_SMOOTHING * RATE)
    vectors = _fit_sinusoids(signals) * np.tanh((speeds / RESTING) ** 2)
    return Phases.of(np.pad(vectors, [(0, 0), (0, LIMBS - vectors.shape[1])]))  # a body may have no arms


def _fit_sinusoids(signals: Array) -> Array:
    """Fits a sinusoid to each (frames, channels) signal about each frame by least squares, and returns the phases.

    They are complex, and shorter than 1 as far as the frequencies that fit well disagree.
    """
    offsets = np.arange(-FIT_REACH, FIT_REACH + 1)
    weights = np.hanning(len(offsets) + 2)[1:-1]
    turns = 2 * np.pi * FREQUENCIES[:, None] * offsets / RATE
    waves = np.stack([np.cos(turns), -np.sin(turns)])
    waves -= np.average(waves, axis=-1, weights=weights)[..., None]
    energies = (waves**2 * weights).sum(axis=-1)[:, None, None]
    nearby = np.ascontiguousarray(sliding_windows(signals, FIT_REACH))
    parts = np.einsum("tck,wfk->wtcf", nearby, waves * weights) / energies
    explained = (parts**2 * energies).sum(axis=0)
    votes = (explained / (explained.max(axis=-1, keepdims=True) + 1e-12)) ** DECISIVENESS
    fits = (parts[0] + 1j * parts[1]) * votes
    return fits.sum(axis=-1) / (np.abs(fits).sum(axis=-1) + 1e-6)
