"""Plays each gait that a model was trained on, and says how it differs from its clips."""

import numpy as np

from ..clips.cycles import find_whole_cycles
from ..clips.frames import RATE, Frames
from ..errors import NoPlanFound
from ..learn.strides import (
    TOLERANCES,
    StrideFigures,
    find_median_figures,
    find_tolerance,
    measure_stride,
    measure_strides,
)
from ..learn.training_clips import learnable_gaits
from ..learn.usual_cycles import find_usual_cycle, find_usual_figures, measure_steady_strides
from ..library.library import MotionLibrary
from ..path.guide import make_guide
from ..path.path import make_path
from ..work import Progress, Work, as_stage
from .contract import Model
from .goals import Travel

STAGE = "Comparing with the clips"
RUN_IN = RATE  # frames that are not judged, since a take opens in an example's pose
JUDGED = 4 * RATE  # frames after those, at least
STRIDES = 3  # likewise
LEAST_STRIDING = 0.5  # the share of the time that must be whole strides
# What it means for each figure to be too low and too high.
FAULTS = {
    "lean": ("leans too far back", "leans too far forward"),
    "height": ("sinks too low", "stands too tall"),
    "swing": ("swings its arms too little", "swings its arms too much"),
    "lift": ("lifts its feet too little", "lifts its feet too much"),
    "cadence": ("steps too slowly", "steps too quickly"),
    "flight": ("is in the air too little", "is in the air too much"),
    "duty": ("does not keep a foot planted", "keeps its feet down too long"),
}
NO_STRIDES = "takes no regular steps"


def audition_gaits(library: MotionLibrary, model: Model) -> Work[dict[str, list[str]]]:
    """Lists the faults of each gait that the model knows, by the gait's name. One that is like its clips has none."""
    faults, gaits = {}, learnable_gaits(library)
    for n, gait in enumerate(gaits):
        try:
            played = yield from as_stage(play_gait(library, model, gait), STAGE, n / len(gaits))
        except NoPlanFound:  # it was trained without this gait, and says so if it is asked for it
            continue
        faults[library.labels[gait]] = list_faults(library, gait, played)
        yield Progress(STAGE, (n + 1) / len(gaits))
    return faults


def play_gait(library: MotionLibrary, model: Model, gait: int) -> Work[Frames]:
    """Has a model go straight on at the gait's usual speed. Returns its own frames, before fitting and planting."""
    cycle, speed = library.cycle(gait), library.gaits[gait].speed
    seconds = (RUN_IN + max(JUDGED, STRIDES * cycle.period if cycle else 0)) / RATE
    guide = make_guide(make_path([(0, 0), (speed * seconds, 0)]), library.body.scale)
    segment = yield from model.generate(None, Travel(0, 0.0, guide.length, guide, gait, speed))
    return segment.frames[RUN_IN:]


def list_faults(library: MotionLibrary, gait: int, played: Frames) -> list[str]:
    """Says how even travel in a gait is unlike both the gait's usual cycle and most of its steady strides."""
    body, cycle = library.body, find_usual_cycle(library, gait)
    if cycle is None:  # then two stretches of one length are compared whole
        captured = library.frames[np.flatnonzero(library.typical(gait))[: len(played)]]
        return _compare(measure_stride(body, played[: len(captured)]), [measure_stride(body, captured)])
    strides = [played[first:last] for first, last in find_whole_cycles(played, gait)]
    if sum(map(len, strides)) < LEAST_STRIDING * len(played):
        return [NO_STRIDES]
    references = [measure_stride(body, cycle.frames)]
    if tables := [table for _, table in measure_steady_strides(library, gait)]:
        references.append(find_usual_figures(np.concatenate(tables)))
    return _compare(find_median_figures(measure_strides(body, strides)), references)


def _compare(own: StrideFigures, references: list[StrideFigures]) -> list[str]:
    faults = []
    for name in TOLERANCES:
        excesses = [(getattr(own, name) - getattr(each, name)) / find_tolerance(name, each) for each in references]
        if max(excesses) < -1 or min(excesses) > 1:
            faults.append(FAULTS[name][int(excesses[0] > 0)])
    return faults
