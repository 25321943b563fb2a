"""A record of what a take was asked for, by which a later request knows where along the curve it asks for the same."""

import json
import zlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import bpy
import numpy as np

from ...core.arrays import Array, norm, within_spans
from ...core.keys.time_mapping import EditedCurve
from ...core.request.acting import Look
from ...core.request.cues import BaseCue, PlacedCue
from ...core.request.jumps import list_jump_rooms
from ...core.request.options import is_number, options_of
from ...core.request.shot import Shot
from ...core.request.spans import SpanCue
from ...core.take.locks import Span, find_rows_within
from ...scene.keys.layers import RECORD
from ...scene.scratch import exists
from ...scene.sets import targets

EVERYWHERE = (-np.inf, np.inf)
SAME_PLACE = 0.03  # metres, for a body of adult size


class Asked(NamedTuple):
    """One thing that a request asks for."""

    start: float  # metres along the curve
    end: float
    digest: int  # of all that it says but its place


def describe_cue(cue: BaseCue) -> Asked:
    span = (cue.at, cue.at) if isinstance(cue, PlacedCue) else (isinstance(cue, SpanCue) and cue.along) or EVERYWHERE
    names = [option.name for option in options_of(type(cue)) if option.name not in ("at", "along")]
    return Asked(float(span[0]), float(span[1]), _digest([cue.kind, *(getattr(cue, name) for name in names)]))


def describe_shot(shot: Shot) -> tuple[Asked, ...]:
    """All that a shot asks for. Glances are left out, since a planner scatters them anew with each seed."""
    cues = [cue for cue in shot.cues if not (isinstance(cue, Look) and cue.is_glance)]
    return (Asked(*EVERYWHERE, _digest([shot.label, shot.speed])), *map(describe_cue, cues))


def read_asked(take: bpy.types.Action, curve: EditedCurve) -> list[Asked] | None:
    """What a take was asked for, on the curve as it is now. None if it has no such record."""
    if "cue_spans" not in take[RECORD]:
        return None
    entries = json.loads(take[RECORD]["cue_spans"])
    return [Asked(float(curve.metres(start)), float(curve.metres(end)), digest) for start, end, digest in entries]


def is_among(asked: Asked, others: Sequence[Asked], size: float) -> bool:
    return any(
        other.digest == asked.digest and np.allclose(other[:2], asked[:2], rtol=0, atol=SAME_PLACE * size)
        for other in others
    )


def find_changed_rows(take: bpy.types.Action, curve: EditedCurve, shot: Shot) -> Array:
    """Whether, on each of a take's frames, its cues, its curve or its ground are no longer what they were."""
    asked = describe_shot(shot)
    size, old = curve.size, np.array(take[RECORD]["distance"])
    distance, before = curve.metres(old), read_asked(take, curve)
    if before is None:
        return np.ones(len(old), bool)
    spans: list[Span] = [
        each[:2]
        for some, others in ((asked, before), (before, asked))
        for each in some
        if not is_among(each, others, size)
    ]
    points, along = curve.line[:, :3], curve.metres(curve.line[:, 3])
    spans += [(at, at) for at in along[norm(curve.path.at(along) - points) > SAME_PLACE * size]]
    spans += [
        (at, at) for at, end in ((along[0], 0), (along[-1], curve.path.length)) if abs(at - end) > SAME_PLACE * size
    ]
    floor = np.array(take[RECORD]["track"])[2::3]
    is_moved = np.abs(shot.ground.along(distance) - floor) > SAME_PLACE * size
    is_flown = within_spans(distance, list_jump_rooms(shot.cues, size))  # where a take's floor is not the ground's
    return find_rows_within(distance, spans, size) | (is_moved & ~is_flown)


def _digest(values: Sequence[object]) -> int:
    return zlib.crc32(repr(_make_plain(values)).encode())


def _make_plain(value: object) -> object:
    """The value as numbers and text, the same after the sidebar's properties have held it."""
    if isinstance(value, bpy.types.ID):
        if not exists(value):
            return None
        return _make_plain([value.name, targets.state_of(value)]) if isinstance(value, bpy.types.Object) else value.name
    if isinstance(value, Mapping):
        return _make_plain(sorted(value.items()))
    if isinstance(value, list | tuple):
        return [_make_plain(each) for each in value]
    return round(float(value), 3) + 0.0 if is_number(value) else value
