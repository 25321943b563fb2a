"""Poses between frames that keep their fine detail. A blend of the nearest two loses a third of a walk's jerk."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, dot, unit
from ..clips.cycles import GaitCycle
from ..clips.frames import Frames

LOBES = 4  # of the Lanczos kernel, on either side


def resample_poses(frames: Frames, at: Array, loops: bool = False) -> tuple[Array, Array]:
    """The hips and rotations at fractional frames, by a Lanczos kernel. Beyond their ends, frames hold or loop."""
    rows = np.floor(at).astype(np.int64)[:, None] + np.arange(1 - LOBES, LOBES + 1)
    apart = rows - at[:, None]
    weights = np.sinc(apart) * np.sinc(apart / LOBES)
    weights /= weights.sum(axis=1, keepdims=True)
    rows = rows % len(frames) if loops else np.clip(rows, 0, len(frames) - 1)
    near = frames.rotations[rows]
    signed = np.where(dot(near, near[:, LOBES - 1 : LOBES]) < 0, -1, 1) * weights[..., None]
    rotations = unit(np.einsum("nkj,nkjq->njq", signed.astype("f4"), near))
    return np.einsum("nk,nkx->nx", weights, frames.hips[rows]), rotations.astype("f4")


def resample_sharply(frames: Frames, at: Array) -> Frames:
    """Does as `Frames.at` does, but keeps the detail."""
    hips, rotations = resample_poses(frames, at)
    return replace(frames.at(at), hips=hips, rotations=rotations)


class SharpCycle(GaitCycle):
    """A cycle that keeps its detail at any phase."""

    def poses(self, phase: Array) -> Frames:
        hips, rotations = resample_poses(self.frames, self._find_frame(phase), loops=True)
        return replace(super().poses(phase), hips=hips, rotations=rotations)
