"""Gives frames whatever they lack of a style's posture: in a stand, in a gait that has no such clips, in a mix."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..arrays import Array, smooth
from ..clips.frames import RATE, Frames
from ..clips.labels import IDLE
from ..library.library import Library
from ..library.styles import Words, posture_of
from ..motion import quat
from .held_arms import with_held_arms

CHANGE_SMOOTHING = 0.17  # seconds; about as gradual as a start, a stop or a change of style is


def in_style(library: Library, frames: Frames, wanted: Mapping[Words, Array]) -> Frames:
    """`wanted` is the share of each style on each frame."""
    lacking = {style: lacking_shares(library, frames, style, shares) for style, shares in wanted.items()}
    return replace(frames, rotations=with_postures(library, frames.rotations, lacking))


def with_postures(library: Library, rotations: Array, lacking: Mapping[Words, Array]) -> Array:
    """With this share of each style's posture added on each frame."""
    offsets = np.zeros((*rotations.shape[:2], 3))
    for style, shares in lacking.items():
        offsets += shares[:, None, None] * posture_of(library, style)
    rotations = quat.multiply(quat.from_vector(offsets), rotations)
    for style, shares in lacking.items():
        rotations = with_held_arms(library, rotations, style, shares)
    return rotations.astype("f4")


def lacking_shares(library: Library, frames: Frames, style: Words, shares: Array) -> Array:
    """Of these shares of a style, what each frame does not have by its clip. Negative where it has too much."""
    is_stand = (frames.label == IDLE) & (frames.source >= 0)
    labels = np.where(is_stand, library.frames.label[frames.source], frames.label)
    has = np.array([style <= set(manner.style) for manner in library.manners])[labels]
    return shares - smooth(has.astype(float), CHANGE_SMOOTHING * RATE)
