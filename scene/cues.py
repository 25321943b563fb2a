"""Cues as they are stored on a curve."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ..core.direct.cues import Cue, check
from ..core.direct.path import Path
from ..core.errors import StridepathError
from . import cue_places, records, stored
from .cue_places import distance_of, put
from .curves import read_path
from .lengths import in_metres
from .records import Record, overridable
from .schema import label_property
from .units import metres_per_unit

KINDS = (
    ("LABEL", "Change Gait", "Walk, run or move in another way from here on", "ARMATURE_DATA", 0),
    ("SPEED", "Change Speed", "Keep this speed from here on", "FF", 1),
    ("MARK", "Be Here on Frame", "Reach this place on a given frame", "TIME", 2),
    ("WAIT", "Stop and Wait", "Come to a stop here and stand for a while", "PAUSE", 3),
    ("FACE", "Stop and Face", "Stop here and turn to a direction or an object", "ORIENTATION_NORMAL", 4),
    ("CLIP", "Perform Clip", "Play one of the library's clips here", "ACTION", 5),
    ("RANGE", "Gait for Frames", "Move in this way through a range of frames, wherever that is", "PREVIEW_RANGE", 6),
)
ABOVE = 1e-3  # metres on the floor, within which a thing is in no direction at all


def _set_at(cue: Record, metres: float) -> None:
    if metres != cue.distance:  # opening a file sets an override's properties again, when no curve can be read
        with suppress(StridepathError):  # an empty curve has no places
            put(cue, read_path(cue.id_data)[0], metres)


def _choose_facing(cue: Record, _context: bpy.types.Context) -> None:
    cue.faces_place = cue.facing_object is not None
    if cue.facing_object:
        cue.faced_place = cue.facing_object.matrix_world.translation


def suggest_clips(_self: Any, _context: bpy.types.Context, _text: str) -> list[str]:
    return [clip.name for library in stored.libraries_in_scene().values() for clip in library.clips if clip.enabled]


@overridable
@in_metres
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
    label: label_property("Gait", "The way of moving", default="run")
    speed: FloatProperty(name="Speed", description="Speed from here on", default=1.2, min=0.01, unit="VELOCITY")
    frame: IntProperty(name="Frame", description="The scene frame", default=100)
    frame_end: IntProperty(name="Until", description="The last frame of the range", default=150)
    wait: FloatProperty(name="Wait", description="Seconds to stand", default=1, min=0, max=3600, unit="TIME_ABSOLUTE")
    facing: FloatProperty(
        name="Facing",
        description="Direction, counter-clockwise from the X axis",
        subtype="ANGLE",
        update=_choose_facing,
    )
    facing_object: PointerProperty(
        name="Look At",
        description="Face this object, in place of a direction",
        type=bpy.types.Object,
        update=_choose_facing,
    )
    faced_place: FloatVectorProperty(description="Where the object to face was last seen, in the world")
    faces_place: BoolProperty(description="Whether there has been an object to face")
    clip: StringProperty(name="Clip", description="The clip to perform", search=suggest_clips)
    enabled: BoolProperty(name="Use", description="Follow this cue", default=True)


def add(curve: bpy.types.Object) -> Record:
    stored.stamp(curve)
    return records.add(curve.stridepath_cues)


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


def _facing(cue: Record, path: Path) -> bpy.types.Object | float:
    if faced := faced_object(cue):
        return faced
    if cue.faces_place:
        place = np.array(cue.faced_place)
    elif cue.facing_object:  # format 1 kept no place
        place = np.array(cue.facing_object.location)
    else:
        return cue.facing
    x, y, _ = place * metres_per_unit() - path.at(distance_of(cue, path))
    return float(np.arctan2(y, x))


def _as_cue(cue: Record, path: Path) -> Cue:
    if cue.kind == "RANGE":
        return Cue(label=cue.label, frames=(cue.frame, cue.frame_end))
    at = round(distance_of(cue, path), 4)
    if cue.kind == "FACE":
        return Cue(at, facing=_facing(cue, path), wait=cue.wait)
    field = {"LABEL": "label", "SPEED": "speed", "MARK": "frame", "WAIT": "wait", "CLIP": "clip"}[cue.kind]
    return Cue(at, **{field: getattr(cue, field)})


def read_cues(curve: bpy.types.Object, path: Path) -> list[Cue]:
    records.check_format(curve)
    return [_as_cue(cue, path) for cue in curve.stridepath_cues if cue.enabled]


def _rows(cue: Cue) -> Iterator[dict[str, object]]:
    """The properties of a stored cue for each thing that `cue` asks."""
    if cue.frames:
        yield {"kind": "RANGE", "label": cue.label, "frame": int(cue.frames[0]), "frame_end": int(cue.frames[1])}
        return
    if cue.label is not None:
        yield {"kind": "LABEL", "label": cue.label}
    if cue.speed is not None:
        yield {"kind": "SPEED", "speed": cue.speed}
    if cue.frame is not None:
        yield {"kind": "MARK", "frame": int(cue.frame)}
    if isinstance(cue.facing, bpy.types.Object):
        yield {"kind": "FACE", "facing_object": cue.facing, "wait": cue.wait or 0}
    elif cue.facing is not None:
        yield {"kind": "FACE", "facing": cue.facing, "wait": cue.wait or 0}
    elif cue.wait is not None:
        yield {"kind": "WAIT", "wait": cue.wait}
    if cue.clip is not None:
        yield {"kind": "CLIP", "clip": cue.clip}


def write_cues(curve: bpy.types.Object, path: Path, cues: Sequence[Cue]) -> None:
    for cue in cues:
        check(aimed(cue, path), path)
    stored.stamp(curve)
    curve.stridepath_cues.clear()
    for linked in curve.stridepath_cues:  # an override cannot remove these
        linked.enabled = False
    for cue in cues:
        for row in _rows(cue):
            entry = add(curve)
            for name, value in row.items():
                setattr(entry, name, value)
            put(entry, path, cue.at or 0)


def aimed(cue: Cue, path: Path) -> Cue:
    """With an object to face turned into the direction of it."""
    if not isinstance(cue, Cue):
        raise StridepathError(f"Each cue must be an api.Cue, not {cue!r}")
    if not isinstance(cue.facing, bpy.types.Object):
        return cue
    check(Cue(cue.at), path)
    x, y, _ = np.array(cue.facing.matrix_world.translation) * metres_per_unit() - path.at(cue.at)
    if np.hypot(x, y) < ABOVE:
        raise StridepathError(
            f"The {cue} is to face {cue.facing.name!r}, which is right above or below it. Move one of them"
        )
    return replace(cue, facing=float(np.arctan2(y, x)))
