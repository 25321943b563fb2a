"""Cues as they are stored on a curve."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import bpy
import numpy as np
from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty

from ..core.errors import StridepathError
from ..core.path.path import Path
from ..core.request.cues import BaseCue, PlacedCue, StopAndFace
from ..core.request.options import Option, options_of
from ..core.request.registry import CUE_TYPES, cue_type
from ..core.request.spans import Face
from . import cue_places, records, stored
from .cue_places import distance_of, put
from .curves import read_path
from .lengths import in_metres
from .options import property_for, store, values_of, with_options
from .records import Record, overridable
from .units import metres_per_unit

KINDS = [(kind.kind, kind.title, kind.description, kind.icon, number) for number, kind in enumerate(CUE_TYPES)]
# Kinds share the property of an option that has the same name, and the first to have it describes it.
OPTIONS: dict[str, Option] = {option.name: option for kind in CUE_TYPES[::-1] for option in options_of(kind)}
PLACES = 4  # decimals of a metre to which a cue's place is read


def _set_at(cue: Record, metres: float) -> None:
    if metres != cue.distance:  # opening a file sets an override's properties again, when no curve can be read
        with suppress(StridepathError):  # an empty curve has no places
            put(cue, read_path(cue.id_data)[0], metres)


def _choose_facing(cue: Record, _context: bpy.types.Context) -> None:
    cue.faces_place = cue.facing_object is not None
    if cue.facing_object:
        cue.faced_place = cue.facing_object.matrix_world.translation


@overridable
@in_metres
@with_options(OPTIONS.values())
class StridepathCue(Record):
    kind: EnumProperty(name="Kind", description="What happens here", items=KINDS)
    place: FloatVectorProperty(description="Where the cue is, in the curve's own space")
    heading: FloatVectorProperty(description="The way that the curve ran there, in its own space")
    share: FloatProperty(description="How much of the curve came before it")
    seen_basis: FloatVectorProperty(description="The curve object's transform when it was last seen", size=16)
    seen_points: FloatVectorProperty(description="Three of the curve's points when it was last seen", size=9)
    distance: FloatProperty(description="Metres along the curve when it was last read")
    at: FloatProperty(
        name="At",
        description="Distance along the curve",
        unit="LENGTH",
        min=0,
        get=lambda cue: cue.distance,
        set=_set_at,
    )
    facing: property_for(OPTIONS["facing"], _choose_facing)
    facing_object: property_for(OPTIONS["facing_object"], _choose_facing)
    faced_place: FloatVectorProperty(description="Where the object to face was last seen, in the world")
    faces_place: BoolProperty(description="Whether there has been an object to face")
    enabled: BoolProperty(name="Use", description="Follow this cue", default=True)


def add(curve: bpy.types.Object, cue: BaseCue, path: Path) -> Record:
    stored.stamp(curve)
    record = records.add(curve.stridepath_cues)
    record.kind = cue.kind
    point = cue.facing_object if isinstance(cue, Face) and isinstance(cue.facing_object, tuple) else None
    for option in options_of(type(cue)):
        if option.name != "at" and not (point and option.name == "facing_object"):
            store(record, option, getattr(cue, option.name))
    if point:
        record.faces_place, record.faced_place = True, np.r_[point, 0][:3] / metres_per_unit()
    put(record, path, cue.at if isinstance(cue, PlacedCue) else 0)
    return record


def is_placed(cue: Record) -> bool:
    return issubclass(cue_type(cue.kind), PlacedCue)


def _editable_cues(scene: bpy.types.Scene) -> Iterator[Record]:
    for obj in scene.objects:
        if obj.type == "CURVE" and obj.stridepath_cues and records.is_editable(obj) and stored.is_readable(obj):
            yield from obj.stridepath_cues


def note_shapes(scene: bpy.types.Scene) -> None:
    """To be called after each change, so that applying a transform can be told from editing a curve."""
    for cue in _editable_cues(scene):
        cue_places.note_shape(cue)


def note_faced_places(scene: bpy.types.Scene) -> None:
    """To be called after each evaluation, so that a cue outlives the object that it faces."""
    for cue in _editable_cues(scene):
        faced = cue.facing_object
        if faced is None or scene.objects.get(faced.name) != faced:
            continue
        if not cue.faces_place or cue.faced_place[:] != faced.matrix_world.translation[:]:
            cue.faces_place = True
            cue.faced_place = faced.matrix_world.translation


def faced_object(cue: Record) -> bpy.types.Object | None:
    """An object deleted in the viewport lives on while a cue points to it, but is no longer evaluated."""
    faced = cue.facing_object
    return faced if faced and faced.users_scene else None


def faces_deleted_object(cue: Record) -> bool:
    return bool(cue.faces_place or cue.facing_object) and not faced_object(cue)


def as_typed(cue: Record) -> BaseCue:
    """As it is stored, at the place where it was last read."""
    kind = cue_type(cue.kind)
    return kind(**values_of(cue, options_of(kind)))


def _last_seen_facing(record: Record, cue: StopAndFace | Face, path: Path) -> BaseCue:
    """If the object to face has been deleted, the cue faces where it was."""
    if not faces_deleted_object(record):
        return cue
    place = record.faced_place if record.faces_place else record.facing_object.location  # format 1 kept no place
    point = np.array(place) * metres_per_unit()
    if isinstance(cue, Face):
        return replace(cue, facing_object=tuple(point.tolist()))
    x, y, _ = point - path.at(cue.at)
    return replace(cue, facing=float(np.arctan2(y, x)), facing_object=None)


def _read(record: Record, path: Path) -> BaseCue:
    cue = as_typed(record)
    if isinstance(cue, PlacedCue):
        cue = replace(cue, at=round(distance_of(record, path), PLACES))
    return _last_seen_facing(record, cue, path) if isinstance(cue, StopAndFace | Face) else cue


def read_cues(curve: bpy.types.Object, path: Path) -> list[BaseCue]:
    records.check_format(curve)
    return [_read(record, path) for record in curve.stridepath_cues if record.enabled]


def write_cues(curve: bpy.types.Object, path: Path, cues: Sequence[BaseCue]) -> None:
    """They must have been checked."""
    stored.stamp(curve)
    curve.stridepath_cues.clear()
    for linked in curve.stridepath_cues:  # an override cannot remove these
        linked.enabled = False
    for cue in cues:
        add(curve, cue, path)
