"""Gives frames whatever they lack of a style's posture: in a stand, in a gait that has no such clips, in a mix."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..arrays import Array, smooth
from ..clips.frames import RATE, Frames
from ..clips.labels import IDLE
from ..clips.titles import Words
from ..library.library import MotionLibrary
from ..library.styles import measure_style_posture
from ..motion import quat
from .held_arms import hold_arms

CHANGE_SMOOTHING = 0.17  # seconds; about as gradual as a start, a stop or a change of style is


def apply_styles(library: MotionLibrary, frames: Frames, wanted: Mapping[Words, Array]) -> Frames:
    """Gives the frames the posture of each style, by its `wanted` share on each frame."""
    lacking = {style: measure_lacking_shares(library, frames, style, shares) for style, shares in wanted.items()}
    return replace(frames, rotations=add_postures(library, frames.rotations, lacking))


def add_postures(library: MotionLibrary, rotations: Array, lacking: Mapping[Words, Array]) -> Array:
    """Adds this share of each style's posture on each frame."""
    offsets = np.zeros((*rotations.shape[:2], 3))
    for style, shares in lacking.items():
        offsets += shares[:, None, None] * measure_style_posture(library, style)
    rotations = quat.multiply(quat.from_vector(offsets), rotations)
    for style, shares in lacking.items():
        rotations = hold_arms(library, rotations, style, shares)
    return rotations.astype("f4")


def measure_lacking_shares(library: MotionLibrary, frames: Frames, style: Words, shares: Array) -> Array:
    """The part of these shares of a style that each frame lacks by its clip. It is negative where it has too much."""
    is_stand = (frames.label == IDLE) & (frames.source >= 0)
    labels = np.where(is_stand, library.frames.label[frames.source], frames.label)
    has = np.array([style <= set(manner.style) for manner in library.motion_classes])[labels]
    return shares - smooth(has.astype(float), CHANGE_SMOOTHING * RATE)
