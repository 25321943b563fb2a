"""Cues as they are stored on a curve. Each remembers its place, so it stays there when the curve is edited."""

from collections.abc import Sequence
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
from mathutils import Vector

from ..core.direct.cues import Cue, check
from ..core.direct.path import Path
from ..core.errors import StridepathError
from .curves import read_path
from .stored import label_property, writable_settings

KINDS = (
    ("LABEL", "Change Gait", "Walk, run or move in another way from here on", "ARMATURE_DATA", 0),
    ("SPEED", "Change Speed", "Keep this speed from here on", "FF", 1),
    ("MARK", "Be Here on Frame", "Reach this place on a given frame", "TIME", 2),
    ("WAIT", "Stop and Wait", "Come to a stop here and stand for a while", "PAUSE", 3),
    ("FACE", "Stop and Face", "Stop here and turn to a direction or an object", "ORIENTATION_NORMAL", 4),
    ("CLIP", "Perform Clip", "Play one of the library's clips here", "ACTION", 5),
    ("RANGE", "Gait for Frames", "Move in this way through a range of frames, wherever that is", "PREVIEW_RANGE", 6),
)


def _set_at(cue: Any, metres: float) -> None:
    with suppress(StridepathError):  # an empty curve has no places
        put(cue, read_path(cue.id_data)[0], metres)


def suggest_clips(_self: Any, context: bpy.types.Context, _text: str) -> list[str]:
    return [clip.name for library in context.scene.stridepath.libraries for clip in library.clips if clip.enabled]


class StridepathCue(bpy.types.PropertyGroup):
    kind: EnumProperty(name="Kind", description="What happens here", items=KINDS)
    place: FloatVectorProperty(description="Where the cue is, in the curve's own space")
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
    facing: FloatProperty(name="Facing", description="Direction, counter-clockwise from the X axis", subtype="ANGLE")
    facing_object: PointerProperty(
        name="Look At", description="Face this object, in place of a direction", type=bpy.types.Object
    )
    clip: StringProperty(name="Clip", description="The clip to perform", search=suggest_clips)
    enabled: BoolProperty(name="Use", description="Follow this cue", default=True)


def put(cue: Any, path: Path, metres: float) -> None:
    cue.distance = min(max(metres, 0), path.length)
    cue.place = cue.id_data.matrix_world.inverted_safe() @ Vector(path.at(cue.distance))


def distance_of(cue: Any, path: Path) -> float:
    return path.nearest(np.array(cue.id_data.matrix_world @ Vector(cue.place)), cue.distance)


def read_cues(curve: bpy.types.Object, path: Path) -> list[Cue]:
    def as_cue(cue: Any) -> Cue:
        if cue.kind == "RANGE":
            return Cue(label=cue.label, frames=(cue.frame, cue.frame_end))
        asked = {
            "LABEL": {"label": cue.label},
            "SPEED": {"speed": cue.speed},
            "MARK": {"frame": cue.frame},
            "WAIT": {"wait": cue.wait},
            "FACE": {"facing": cue.facing_object or cue.facing, "wait": cue.wait},
            "CLIP": {"clip": cue.clip},
        }
        return Cue(round(distance_of(cue, path), 4), **asked[cue.kind])

    return [as_cue(cue) for cue in curve.stridepath_cues if cue.enabled]


def write_cues(curve: bpy.types.Object, path: Path, cues: Sequence[Cue]) -> None:
    for cue in cues:
        check(aimed(cue, path), path)
    writable_settings()
    curve.stridepath_cues.clear()
    for cue in cues:
        facing = {"facing_object" if isinstance(cue.facing, bpy.types.Object) else "facing": cue.facing}
        rows = (
            [("RANGE", {"label": cue.label, "frame": cue.frames[0], "frame_end": cue.frames[1]})]
            if cue.frames
            else [
                ("LABEL", {"label": cue.label}),
                ("SPEED", {"speed": cue.speed}),
                ("MARK", {"frame": None if cue.frame is None else int(cue.frame)}),
                ("WAIT", {"wait": cue.wait}) if cue.facing is None else ("FACE", facing | {"wait": cue.wait or 0}),
                ("CLIP", {"clip": cue.clip}),
            ]
        )
        for kind, values in rows:
            if None not in values.values():
                entry = curve.stridepath_cues.add()
                for name, value in {"kind": kind, **values}.items():
                    setattr(entry, name, value)
                put(entry, path, cue.at or 0)


def aimed(cue: Cue, path: Path) -> Cue:
    """With an object to face turned into the direction of it."""
    if not isinstance(cue, Cue):
        raise StridepathError(f"Each cue must be an api.Cue, not {cue!r}")
    if not isinstance(cue.facing, bpy.types.Object):
        return cue
    check(Cue(cue.at), path)
    x, y, _ = np.array(cue.facing.matrix_world.translation) - path.at(cue.at)
    if np.hypot(x, y) < 1e-3:
        raise StridepathError(
            f"The {cue} is to face {cue.facing.name!r}, which is right above or below it. Move one of them"
        )
    return replace(cue, facing=float(np.arctan2(y, x)))
