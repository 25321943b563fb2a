"""The script that a scene last played, as typed beats. They point to their objects, and so outlast a renaming."""

import hashlib
from collections.abc import Callable, Iterable

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    FloatProperty,
    IntProperty,
    IntVectorProperty,
    PointerProperty,
    StringProperty,
)

from ...core.errors import StridepathError
from ...core.planners.script.beats import Beat, BeatKind, naming_line
from ...core.request.cue_text import format_cue, parse_cue
from . import records, stored

WORDS = ("gait", "style", "hand", "sound")
OBJECTS = ("target", "other", "curve")
DIGITS = 6  # of a number, that Blender's single precision keeps


class StridepathNamed(bpy.types.PropertyGroup):
    """An object, and the name that it had."""

    object: PointerProperty(type=bpy.types.Object)


class StridepathBeat(bpy.types.PropertyGroup):
    """The fields of a `Beat`, and the frames that it was played on. Its name is its sentence."""

    kind: StringProperty()
    who: CollectionProperty(type=StridepathNamed)
    target: PointerProperty(type=StridepathNamed)
    other: PointerProperty(type=StridepathNamed)
    curve: PointerProperty(type=StridepathNamed)
    gait: StringProperty()
    style: StringProperty()
    hand: StringProperty()
    sound: StringProperty()
    pace: FloatProperty(default=1)
    clips: StringProperty(description="A line for each")
    cues: StringProperty(description="A line for each, as on the command line")
    aimed_at: CollectionProperty(description="The objects of its cues", type=StridepathNamed)
    seconds: FloatProperty(description="Unset where it is worked out")
    frame: IntProperty(description="Likewise")
    meanwhile: BoolProperty()
    line: IntProperty()
    played: IntVectorProperty(description="Its first frame and its last", size=2)


def _show_beat(script: bpy.types.PropertyGroup, context: bpy.types.Context) -> None:
    if 0 <= script.index < len(script.beats):
        context.scene.frame_set(script.beats[script.index].played[0])


class StridepathScript(bpy.types.PropertyGroup):
    text: PointerProperty(name="Script", description="What happens, a sentence at a time", type=bpy.types.Text)
    own_clips: BoolProperty(
        name="Own Clips", description="A character that has a library of its own, such as a dog, moves with that"
    )
    beats: CollectionProperty(type=StridepathBeat)
    digest: StringProperty(description="Of the text that the beats were read from")
    index: IntProperty(name="Beat", description="Click one to go to its first frame", update=_show_beat)


def digest_text(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def write_beats(played: Iterable[tuple[Beat, str, int, int]], text: str) -> None:
    """Stores each beat with its sentence and its first and last frame. A linked scene can keep nothing."""
    scene = stored.writable_settings().id_data
    if not records.is_editable(scene):
        return
    script = scene.stridepath_script
    script.beats.clear()
    script.digest = digest_text(text)
    for beat, sentence, first, last in played:
        record = script.beats.add()
        record.name, record.kind, record.played = sentence, beat.kind.value, (first, last)
        record.clips, record.cues = "\n".join(beat.clips), "\n".join(map(format_cue, beat.cues))
        for name in (*WORDS, "pace", "seconds", "frame", "meanwhile", "line"):
            if getattr(beat, name) is not None:
                setattr(record, name, getattr(beat, name))
        for name in beat.who:
            _point(record.who.add(), name)
        for each in OBJECTS:
            _point(getattr(record, each), getattr(beat, each))
        for value in (value for cue in beat.cues for value in vars(cue).values()):
            if isinstance(value, bpy.types.Object):
                _point(record.aimed_at.add(), value.name)


def _point(named: bpy.types.PropertyGroup, name: str) -> None:
    named.name, named.object = name, bpy.context.scene.objects.get(name)


def read_beats(find_object: Callable[[str], bpy.types.Object]) -> list[Beat]:
    """The scene's stored beats, with the names that their objects have now."""
    return [_read_beat(record, find_object) for record in stored.settings().id_data.stridepath_script.beats]


def _read_beat(record: bpy.types.PropertyGroup, find_object: Callable[[str], bpy.types.Object]) -> Beat:
    with naming_line(record.line):
        renamed = {named.name: _name_now(named) for named in record.aimed_at}
        cues = [parse_cue(line, lambda name: find_object(renamed[name])) for line in record.cues.splitlines()]
    if record.kind not in list(BeatKind):
        raise StridepathError(f"The scene's script {records.NEWER_FORMAT}")
    return Beat(
        BeatKind(record.kind),
        tuple(map(_name_now, record.who)),
        **{name: _name_now(getattr(record, name)) for name in OBJECTS},
        **{name: getattr(record, name) for name in WORDS},
        pace=round(record.pace, DIGITS),
        clips=tuple(record.clips.splitlines()),
        seconds=float(f"{record.seconds:.{DIGITS}g}") if record.is_property_set("seconds") else None,
        frame=record.frame if record.is_property_set("frame") else None,
        meanwhile=record.meanwhile,
        cues=tuple(cues),  # type: ignore[arg-type]
        line=record.line,
    )


def _name_now(named: bpy.types.PropertyGroup) -> str:
    """A name that the scene still has means what it says, as it would if the text were read again."""
    is_renamed = named.object and named.name not in bpy.context.scene.objects
    return str(named.object.name if is_renamed else named.name)
