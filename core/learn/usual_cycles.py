"""The one stride of each gait that networks are drilled in, and are asked for where the gait's clips differ."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, Y
from ..body.body import Body
from ..clips.cycles import GaitCycle, find_steady_strides, find_typical_cycle
from ..clips.frames import Frames
from ..library.library import MotionLibrary
from ..motion import quat
from .resampling import SharpCycle
from .strides import (
    StrideFigures,
    find_median_figures,
    find_tolerance,
    measure_stride,
    measure_strides,
    measure_unlikeness,
)

MOST_CLIPS = 40  # of a gait, evenly chosen, from which to tell what is usual
MOST_STRIDES = 6  # of each, likewise
FEWEST_STRIDES = 4  # that can outvote the library's typical cycle
LIVELY = 0.65  # the share of strides that swing their arms less than the usual one, at most
CYCLE_VOTES = 3  # steady strides that the cycle counts as, in what the gait's lean is


def measure_steady_strides(library: MotionLibrary, gait: int) -> list[tuple[Frames, Array]]:
    """Each original clip that has steady strides of the gait, with the table of their figures."""
    clips = [clip.frames for clip in library.clips if clip.is_original and gait in clip.frames.label]
    found = [(frames, find_steady_strides(frames, gait)) for frames in clips[:: 1 + len(clips) // MOST_CLIPS]]
    return [
        (frames, measure_strides(library.body, strides[:: 1 + len(strides) // MOST_STRIDES]))
        for frames, strides in found
        if strides
    ]


def find_usual_figures(strides: Array) -> StrideFigures:
    """The figures of most of a table's strides. Of two ways that are about as common, it takes the livelier."""
    swings = StrideFigures(*strides.T).swing
    lively = StrideFigures(*strides[np.argsort(swings, kind="stable")[int(LIVELY * len(strides))]])
    return find_median_figures(strides[np.abs(swings - lively.swing) <= find_tolerance("swing", lively)])


def find_usual_cycle(library: MotionLibrary, gait: int) -> GaitCycle | None:
    """The library's typical cycle, unless that is a mirror image or is unlike most of the gait's steady strides.

    The typical cycle is above all a steady one, and a walk whose arms hang still is very steady.
    """
    body, cycle, measured = library.body, library.cycle(gait), measure_steady_strides(library, gait)
    if not measured:
        return cycle and SharpCycle(cycle.frames)
    strides = np.concatenate([table for _, table in measured])
    usual = find_usual_figures(strides)
    if (
        cycle is None
        or library.clips[library.clip_of[cycle.frames.source[0]]].mirrored
        or (len(strides) >= FEWEST_STRIDES and measure_unlikeness(measure_stride(body, cycle.frames), usual) > 1)
    ):
        apart = np.array([measure_unlikeness(find_median_figures(table), usual) for _, table in measured])
        clips = [measured[n][0] for n in np.flatnonzero(apart <= max(apart.min(), 1))]
        cycle = find_typical_cycle(clips, gait) or cycle
    return cycle and SharpCycle(_tip_trunk(body, cycle.frames, usual.lean, len(strides) / (len(strides) + CYCLE_VOTES)))


def _tip_trunk(body: Body, frames: Frames, lean: float, share: float) -> Frames:
    """Tips the trunk by this share of the way to a lean. A cycle from the end of a start still leans into that."""
    if body.legs[0].paw or not body.spine:
        return frames
    tip = quat.about(Y, share * (lean - measure_stride(body, frames).lean))
    rotations, trunk = frames.rotations.copy(), body.skeleton.subtree(body.spine[0])
    rotations[:, trunk] = quat.multiply(tip, rotations[:, trunk])
    return replace(frames, rotations=rotations)
