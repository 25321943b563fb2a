"""Cues as they are stored on a curve."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import bpy
import numpy as np
from bpy.props import BoolProperty, EnumProperty, FloatProperty, PointerProperty

from ...core.errors import StridepathError
from ...core.path.path import Path
from ...core.request.cues import BaseCue, PlacedCue, StopAndFace
from ...core.request.options import Holds, Option, options_of
from ...core.request.poses import Pose
from ...core.request.registry import CUE_TYPES, cue_type
from ...core.request.spans import SpanCue
from ..sets import poses
from ..sets.curves import read_path
from . import cue_places, cue_targets, records, stored
from .cue_places import distance_of, put
from .lengths import in_metres
from .options import make_property, read_values, store, with_properties
from .records import Record, overridable

KINDS = [(kind.kind, kind.title, kind.description, kind.icon, number) for number, kind in enumerate(CUE_TYPES)]
# Kinds share the property of an option that has the same name, and the first to have it describes it.
OPTIONS: dict[str, Option] = {option.name: option for kind in CUE_TYPES[::-1] for option in options_of(kind)}
SAME_PLACE = 1e-3  # metres
PLACES = 4  # decimals of a metre to which a cue's place is read


def _set_at(cue: Record, metres: float) -> None:
    if metres != cue.distance:  # opening a file sets an override's properties again, when no curve can be read
        with suppress(StridepathError):  # an empty curve has no places
            put(cue, read_path(cue.id_data)[0], metres)


def _face_direction(cue: Record, _context: bpy.types.Context) -> None:
    cue.faces_place = cue.facing_object is not None


def _anchor_span(cue: Record, _context: bpy.types.Context) -> None:
    moved = [(end, metres) for end, metres in zip(span_ends(cue), cue.along, strict=True) if end.distance != metres]
    with suppress(StridepathError):
        for end, metres in moved:
            put(end, read_path(cue.id_data)[0], metres)


@overridable
@with_properties(cue_places.properties())
class StridepathSpanEnd(Record):
    """Keeps one end of a span where it is in the world when the curve is edited."""


@overridable
@in_metres
@with_properties(*map(cue_targets.properties_for, OPTIONS.values()))
@with_properties(cue_places.properties())
class StridepathCue(Record):
    kind: EnumProperty(name="Kind", description="What happens here", items=KINDS)
    at: FloatProperty(
        name="At",
        description="Distance along the curve",
        unit="LENGTH",
        min=0,
        get=lambda cue: cue.distance,
        set=_set_at,
    )
    facing: make_property(OPTIONS["facing"], _face_direction)
    along: make_property(OPTIONS["along"], _anchor_span)
    span_start: PointerProperty(type=StridepathSpanEnd)
    span_end: PointerProperty(type=StridepathSpanEnd)
    timed: BoolProperty(name="On a Frame", description="Be here on a given frame, and not whenever the travel arrives")
    rise_timed: BoolProperty(
        name="Rise on a Frame", description="Leave the seat on a given frame, and not after the wait"
    )
    enabled: BoolProperty(name="Use", description="Follow this cue", default=True)


def add(curve: bpy.types.Object, cue: BaseCue, path: Path) -> Record:
    cue = _with_action(cue)
    stored.stamp(curve)
    record = records.add(curve.stridepath_cues)
    record.kind = cue.kind
    if isinstance(cue, SpanCue) and cue.along:
        for end, metres in zip(span_ends(record), cue.along, strict=True):
            put(end, path, metres)
    for option in options_of(type(cue)):
        value = getattr(cue, option.name)
        if option.holds is Holds.OBJECT and isinstance(value, tuple):
            cue_targets.store_point(record, option.name, value)
        elif option.name != "at":
            store(record, option, value)
    put(record, path, cue.at if isinstance(cue, PlacedCue) else 0)
    return record


def _with_action(cue: BaseCue) -> BaseCue:
    """The cue with its action in place of that action's name."""
    return replace(cue, action=poses.find_action(cue)) if isinstance(cue, Pose) and cue.action is not None else cue


def is_placed(cue: Record) -> bool:
    return issubclass(cue_type(cue.kind), PlacedCue)


def is_span(cue: Record) -> bool:
    return issubclass(cue_type(cue.kind), SpanCue)


def span_ends(cue: Record) -> tuple[Record, Record]:
    return cue.span_start, cue.span_end


def along_of(cue: Record, path: Path) -> tuple[float, float] | None:
    """A span's metres along the path as it is now. One that ran to the curve's end still does."""
    if not any(cue.along):
        return None
    first, last = sorted(_end_along(end, metres, path) for end, metres in zip(span_ends(cue), cue.along, strict=True))
    return first, last


def _end_along(end: Record, typed: float, path: Path) -> float:
    if end.share == 0:
        return typed
    return max(typed, path.length) if end.share == 1 else round(distance_of(end, path), PLACES)


def note_distances(curve: bpy.types.Object, path: Path) -> None:
    """Brings the figures that the panel shows up to date with the curve."""
    for cue in curve.stridepath_cues:
        distance = distance_of(cue, path)
        if abs(distance - cue.distance) > SAME_PLACE:
            cue.distance = distance
        along = along_of(cue, path)
        if along and np.abs(np.subtract(along, cue.along)).max() > SAME_PLACE:
            cue.span_start.distance, cue.span_end.distance = along
            cue.along = along


def _editable_cues(scene: bpy.types.Scene) -> Iterator[Record]:
    for obj in scene.objects:
        if obj.type == "CURVE" and obj.stridepath_cues and records.is_editable(obj) and stored.is_readable(obj):
            yield from obj.stridepath_cues


def note_shapes(scene: bpy.types.Scene) -> None:
    """Notes each curve's shape after a change, so that applying a transform can be told from editing it."""
    for cue in _editable_cues(scene):
        for placed in (cue, *span_ends(cue)) if any(cue.along) else (cue,):
            cue_places.note_shape(placed)


def note_faced_places(scene: bpy.types.Scene) -> None:
    """Notes where targets are after an evaluation, so that a cue outlives the object that it is aimed at."""
    for cue in _editable_cues(scene):
        for option in cue_targets.object_options(cue):
            obj = getattr(cue, option)
            if obj and scene.objects.get(obj.name) == obj:
                cue_targets.note_place(cue, option)


def as_typed(cue: Record) -> BaseCue:
    """A cue as it is stored, at the place where it was last read. A deleted object gives way to its place."""
    kind = cue_type(cue.kind)
    values = read_values(cue, options_of(kind))
    for option in cue_targets.object_options(cue):
        values[option] = cue_targets.point_of(cue, option) or cue_targets.live_object(cue, option)
    if values.get("frames"):
        values["along"] = None
    return kind(**values)


def _read(record: Record, path: Path) -> BaseCue:
    cue_targets.check_not_deleted(record)
    cue = as_typed(record)
    if isinstance(cue, PlacedCue):
        cue = replace(cue, at=round(distance_of(record, path), PLACES))
    if isinstance(cue, SpanCue) and cue.along:
        cue = replace(cue, along=along_of(record, path))
    if isinstance(cue, StopAndFace) and isinstance(cue.facing_object, tuple):
        x, y, _ = np.array(cue.facing_object) - path.at(cue.at)
        cue = replace(cue, facing=float(np.arctan2(y, x)), facing_object=None)
    return cue


def read_cues(curve: bpy.types.Object, path: Path) -> list[BaseCue]:
    records.check_format(curve)
    return [_read(record, path) for record in curve.stridepath_cues if record.enabled]


def write_cues(curve: bpy.types.Object, path: Path, cues: Sequence[BaseCue]) -> None:
    """Replaces the cues that are stored on a curve with these, which must have been checked."""
    cues = [_with_action(cue) for cue in cues]  # a name that is refused leaves the stored cues whole
    stored.stamp(curve)
    curve.stridepath_cues.clear()
    for linked in curve.stridepath_cues:  # an override cannot remove these
        linked.enabled = False
    for cue in cues:
        add(curve, cue, path)
