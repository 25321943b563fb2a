"""Checks that a performed or layered clip shows in the take, by angles that mean the same on any body."""

from collections.abc import Iterator

import numpy as np

from ..request.acting import Carry, HandCue, Layer
from ..request.cues import PerformClip
from .evidence import Evidence, Fault
from .stick_figure import StickFigure, has_free_arms

# Degrees by which the take may lie outside what the clip has.
ELBOW_OFF = 35
TRUNK_OFF = 25
SHORTEST_LAYER = 1.5  # seconds, that show one


def find_unplayed_clips(take: Evidence) -> Iterator[Fault]:
    """Faults for performed clips whose bend of the trunk and knees the take nowhere comes near."""
    if not (take.cues_of(PerformClip) and has_free_arms(take.body) and has_free_arms(take.library.body)):
        return
    figure = StickFigure.of_take(take, np.arange(len(take)))
    for cue in take.cues_of(PerformClip):
        clip = _make_clip_figure(take, cue.clip)
        short = max(clip.tilt.max() - figure.tilt.max(), (clip.knee_bend.max() - figure.knee_bend.max()) / 2)
        if short > TRUNK_OFF:
            yield take.fault(take.at(cue.at).argmax(), "clip", f"the clip {cue.clip!r} does not show")


def find_unplayed_layers(take: Evidence) -> Iterator[Fault]:
    """Faults for layers at full weight that the elbows do not show, where no other cue has a say in the arms."""
    layers = take.cues_of(Layer)
    if not (layers and has_free_arms(take.body) and has_free_arms(take.library.body)):
        return
    is_free = take.is_new & ~(take.is_posed | take.is_prompted | take.find_frames_under(HandCue, seconds=1.5))
    for cue in layers:
        holds = is_free & take.covered_by(cue) & (cue.weight == 1) & (not take.cues_of(Carry))
        holds &= ~take.near(take.covered_by(*(other for other in layers if other is not cue)), 1)
        if holds.sum() < SHORTEST_LAYER * take.fps:
            continue
        rows = np.flatnonzero(holds)
        own, clip = StickFigure.of_take(take, rows), _make_clip_figure(take, cue.clip_name)
        sides = [n for n, side in enumerate("LR") if cue.parts in ("upper", "arms", f"arm.{side}")]
        bends = clip.elbow_bend[:, ::-1] if cue.mirror else clip.elbow_bend
        held = np.median(own.elbow_bend, axis=0)
        if (np.abs(held - held.clip(bends.min(axis=0), bends.max(axis=0)))[sides] > ELBOW_OFF).any():
            yield take.fault(rows[0], "layer", f"an elbow is not held as it is in the clip {cue.clip_name!r}")


def _make_clip_figure(take: Evidence, name: str) -> StickFigure:
    frames = take.library.clip(name)
    return StickFigure.of_library(take.library, np.arange(frames.start, frames.stop))
