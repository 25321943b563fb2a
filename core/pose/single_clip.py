"""Finishes one clip by itself, as it was performed. It follows no path, and need not walk."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, Z, to_xyz
from ..body.retarget import Retargeter
from ..clips.corpus import Corpus
from ..clips.frames import RATE
from ..path.ground import Ground, make_level_ground
from ..request.shot import Clock
from ..work import Work
from .passes import Origin
from .pipeline import Finisher
from .report import find_sources
from .result import Result
from .retakes import refuse_gross

MAKER = "clip"  # in place of an engine's name
CLIMBS = "The clip climbs, so its feet are held at its own heights, and not on the ground"
CYCLES = 3


def finish_single_clip(
    corpus: Corpus, count: int, retargeter: Retargeter, ground: Ground, clock: Clock, origin: Array, heading: float
) -> Work[Result]:
    """Finishes the first `count` frames of the corpus's first clip, from `origin` and facing `heading`."""
    clip = corpus.clips[0]
    if clip.climbs:
        ground, first = make_level_ground(float(origin[2])), corpus.frames[:1]
        soles = corpus.body.soles(corpus.body.pose(first.rotations, first.hips))
        origin = origin - Z * soles[..., 2].min() * retargeter.ratio  # it sets out from the floor, up or down
    kind = Origin.CLIMBING_CLIP if clip.climbs else Origin.CLIP
    finisher = Finisher(corpus, retargeter, ground, clock, MAKER, origin=kind)
    repeats = np.flatnonzero(np.diff(clip.origin) < 0) + 1
    if len(repeats) >= CYCLES:
        result = yield from _finish_middle_cycle(finisher, int(repeats[0]), origin, heading)
    else:
        result = yield from finisher.freely(corpus.frames[:count], origin, heading)
    if clip.climbs:  # its floor is not known
        faults = [fault for fault in result.report.faults if fault.kind != "sunk"]
        result = replace(result, report=replace(result.report, faults=faults)).noting([CLIMBS])
    return refuse_gross(result)


def _finish_middle_cycle(finisher: Finisher, period: int, origin: Array, heading: float) -> Work[Result]:
    """A loop is planted between two more of itself, so that it ends in the pose in which it begins."""
    corpus, clock, retargeter = finisher.library, finisher.clock, finisher.retargeter
    frames = corpus.frames[: CYCLES * period + 1]
    places, headings = frames[1 : period + 1].track()
    heading -= headings[-1]
    origin = origin - to_xyz(places[-1] * np.exp(1j * heading) * retargeter.ratio)
    length = max(round(period * clock.fps / RATE), 1)
    result = (yield from finisher.freely(frames, origin, heading)).trim(slice(length, 2 * length + 1), clock.fps)
    sources = find_sources(corpus, result.source[:-1], clock.frame_start, clock.fps)
    report = replace(result.report, sources=sources)
    return finisher.check(replace(result, distance=result.distance - result.distance[0], report=report))
