"""What a network that steps is trained on, as its run records it: its gaits, held-out clips and code of poses."""

from collections.abc import Sequence
from dataclasses import fields

import numpy as np

from ..clips.frames import Frames
from ..clips.labels import IDLE
from ..errors import StridepathError
from ..learn.clips import held_out_clips
from ..learn.pieces import Sources, captured_stretches, find_sources, learnable_gaits
from ..learn.poses import PoseCode
from ..learn.run import Run
from ..learn.warps import Piece
from ..library.library import Library
from ..work import Work
from .learned import Beginning

CODE_FRAMES = 5000  # of examples from which the poses' code is found
HELD_OUT_FRAMES = 10_000  # at most


def outline(
    library: Library, rng: np.random.Generator, climbs: bool = False
) -> Work[tuple[Beginning, PoseCode, list[Piece]]]:
    """A beginning with no weights, its code, and the pieces that this was fitted to."""
    library.find_gait(None)  # which says why, if nothing travels
    held_out = held_out_clips(library, rng)
    sources = yield from _sources(library, learnable_gaits(library), held_out, climbs)
    pieces = yield from sources.drawn(CODE_FRAMES, rng)
    code = PoseCode.fitted(library.body, Frames.joined([piece.frames for piece in pieces]))
    names = [library.labels[label] for label in (IDLE, *sources.gaits)]
    tables = {field.name: getattr(code, field.name) for field in fields(code)}
    return Beginning({"labels": names, "held_out": held_out}, tables, {}), code, pieces


def code_of(run: Run) -> PoseCode:
    return PoseCode(*(run.tables[field.name] for field in fields(PoseCode)))


def labels_of(library: Library, run: Run) -> list[int]:
    """The library's number for each that the run knows by name, or -1 if it has no such gait any more."""
    numbers = {library.labels[label]: label for label in (IDLE, *learnable_gaits(library))}
    return [numbers.get(name, -1) for name in run.facts["labels"]]


def drawn_pieces(library: Library, run: Run, count: int, climbs: bool = False) -> Work[list[Piece]]:
    """About this many frames, which are the same whenever they are asked for."""
    gaits = [label for label in labels_of(library, run)[1:] if label >= 0]
    sources = yield from _sources(library, gaits, run.facts["held_out"], climbs)
    return (yield from sources.drawn(count, np.random.default_rng(run.seed)))


def unseen_pieces(library: Library, run: Run) -> list[Piece]:
    unseen = captured_stretches(library, labels_of(library, run)[1:], run.facts["held_out"])
    return unseen[:: 1 + sum(len(piece.frames) for piece in unseen) // HELD_OUT_FRAMES]


def _sources(library: Library, gaits: Sequence[int], held_out: Sequence[str], climbs: bool) -> Work[Sources]:
    sources = yield from find_sources(library, gaits, held_out, climbs)
    if not sources.gaits:
        raise StridepathError(
            "The library has no way of travelling for the engine to learn, or none that it was trained on. "
            "Add a walk of at least two full strides, and train again"
        )
    return sources
