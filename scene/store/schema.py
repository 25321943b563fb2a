"""What a .blend holds of the artist's decisions about libraries, bone maps and takes."""

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ...core.clips.capture import AXES
from ...core.clips.labels import LABELS
from ...core.sentences.folder import RECOMMENDED
from ...core.transitions.build import GraphSettings
from ..keys import layers
from ..props import carry_strips
from .lengths import in_metres
from .path_property import path_property
from .records import Record, overridable

ARM_SPACE = (-0.5, 1.2)  # radians: the least and the most


def suggest_labels(_self: Any, _context: bpy.types.Context, _text: str) -> list[str]:
    from .stored import libraries_in_scene  # which is built on this module

    own = set()
    for library in libraries_in_scene().values():
        for clip in library.clips:
            own |= {clip.label, *(mark.label for mark in clip.marks)}
    return [*LABELS[:-1], *sorted(own - {"", *LABELS})]


def _choose_part(part: Record, _context: bpy.types.Context) -> None:
    part.chosen = True


def _play_take(stored: Record, _context: bpy.types.Context) -> None:
    armature = stored.id_data
    if not 0 <= stored.take_index < len(stored.takes):
        return
    action = stored.takes[stored.take_index].action
    data = armature.animation_data or armature.animation_data_create()
    if action is None or action == data.action or data.use_tweak_mode:
        return
    layers.bring_forward(armature, action)
    carry_strips.follow_takes(armature)


def label_property(name: str, description: str, **more: Any) -> Any:
    return StringProperty(
        name=name, description=description, search=suggest_labels, search_options={"SUGGESTION"}, **more
    )


@overridable
class StridepathMark(Record):
    start: FloatProperty(
        name="Start", description="First frame of the range, in the clip's action", precision=0, step=100
    )
    end: FloatProperty(name="End", description="Last frame of the range, in the clip's action", precision=0, step=100)
    kind: EnumProperty(
        name="Kind",
        description="What holds through the range",
        items=[
            ("LABEL", "Label", "Give these frames a label"),
            ("BAN", "Never Use", "Keep these frames out of every take"),
            ("DOWN", "Foot Down", "This foot is planted, whatever was detected"),
            ("UP", "Foot Up", "This foot is off the floor, whatever was detected"),
        ],
    )
    label: label_property("Label", "One of the usual labels, or any word of your own")
    foot: EnumProperty(
        name="Foot",
        description="Which foot",
        items=[
            ("foot.L", "Left", ""),
            ("foot.R", "Right", ""),
            ("hand.L", "Left Front", ""),
            ("hand.R", "Right Front", ""),
        ],
    )


@overridable
@in_metres
class StridepathClip(Record):
    action: PointerProperty(name="Action", description="The clip's keys", type=bpy.types.Action)
    enabled: BoolProperty(name="Use", description="Let takes use this clip", default=True)
    start: FloatProperty(
        name="Start", description="First frame to use. It starts after any T-pose", precision=0, step=100
    )
    end: FloatProperty(name="End", description="Last frame to use", precision=0, step=100)
    fps: FloatProperty(
        name="Action Rate", description="Frames of the action to a second of motion", default=30, min=1, max=10_000
    )
    label: label_property("Label", "Label the whole clip. Leave it empty to have each frame labelled from its motion")
    tags: StringProperty(name="Style Tags", description="Words of style, beside those in its name. 'plain' means none")
    description: StringProperty(
        name="Description", description="What happens in it, in the words that prompts will use"
    )
    imported: FloatVectorProperty(description="The start and end that the clip was imported with", size=2)
    founder: BoolProperty(description="Whether it was there when the library last doubled in size")
    marks: CollectionProperty(type=StridepathMark)
    use_floor: BoolProperty(
        name="Set Floor", description="Say where the floor is, in place of finding it from the feet"
    )
    floor: FloatProperty(
        name="Floor", description="Height of the floor in this clip, above the armature's origin", unit="LENGTH"
    )
    path: path_property(name="File", description="The file that the clip came from")
    recording: StringProperty(description="The clip's name in its file")
    file_unit: FloatProperty(
        name="Unit", description="Metres to one of the file's units", default=1, min=1e-6, max=1e3, precision=4
    )
    file_up: EnumProperty(name="Up", description="The file's up axis", items=[(axis, axis, "") for axis in AXES])
    file_fps: FloatProperty(name="Rate", description="The file's frames a second", default=30, min=1, max=10_000)


@overridable
class StridepathBan(Record):
    from_clip: StringProperty()
    from_frame: FloatProperty()
    to_clip: StringProperty()
    to_frame: FloatProperty()


@overridable
class StridepathModel(Record):
    """A run of a learned engine, finished or stopped. models.py says how it is named and kept."""

    data: StringProperty(description="The run's bytes in base 64, which begin with their own format's version")
    digest: StringProperty(description="Of those bytes, so that they need not be read to see if they have changed")
    armature: PointerProperty(description="Whose it is, where it is on a shelf", type=bpy.types.Object)


@overridable
@in_metres
class StridepathLibrary(Record):
    in_use: BoolProperty(description="Whether the object that holds this has a library at all")
    armature: PointerProperty(description="Whose it is, where it is on a shelf", type=bpy.types.Object)
    clips: CollectionProperty(type=StridepathClip)
    clip_index: IntProperty(name="Clip", description="The clip whose settings are shown", options={"LIBRARY_EDITABLE"})
    bans: CollectionProperty(type=StridepathBan)
    threshold: FloatProperty(
        name="Transition Threshold",
        description="How unlike two moments may be and still blend. Lower is smoother; higher follows tighter curves",
        default=GraphSettings.threshold,
        min=0.001,
        max=0.2,
        unit="LENGTH",
        precision=3,
        step=0.5,
    )
    mirror: BoolProperty(
        name="Mirror Clips",
        description="Also use every clip with left and right swapped. Turn off for a limp",
        default=True,
    )
    actors: StringProperty(description="JSON: each imported skeleton's stance, the armature's own first", default="{}")
    rest_pose: StringProperty(description="JSON: the bones as they were when the clips were listed")
    models: CollectionProperty(type=StridepathModel)
    effort: EnumProperty(
        name="Effort",
        description="How long a learned engine trains",
        items=[
            ("quick", "Quick", "A quarter of the usual time, for a first look"),
            ("normal", "Normal", "A few minutes"),
            ("thorough", "Thorough", "Four times as long, for the final takes"),
        ],
        default="normal",
        options={"LIBRARY_EDITABLE"},
    )
    sentence_model: path_property(
        name="Sentence Model",
        description=f"A folder with {RECOMMENDED}, so that prompts match by meaning. Without one they match by words",
        subtype="DIR_PATH",
    )


@overridable
class StridepathPart(Record):
    bone: StringProperty(
        name="Bone", description="The bone that plays this part. Leave it empty if there is none", update=_choose_part
    )
    chosen: BoolProperty(description="Off where an override has dropped a part, which it cannot remove", default=True)


@overridable
class StridepathBoneMap(Record):
    in_use: BoolProperty(description="Whether the object that holds this has a bone map at all")
    armature: PointerProperty(description="Whose it is, where it is on a shelf", type=bpy.types.Object)
    parts: CollectionProperty(type=StridepathPart)
    arm_space: FloatProperty(
        name="Arm Space",
        description="Hold the arms further from the body by this angle. At zero, the skinned mesh says how far",
        subtype="ANGLE",
        min=ARM_SPACE[0],
        max=ARM_SPACE[1],
    )
    part_index: IntProperty(name="Part", description="A part of the body")


@overridable
class StridepathTake(Record):
    action: PointerProperty(type=bpy.types.Action)
    curve_name: StringProperty(description="A name, so that appending a character does not bring all its curves along")


@overridable
class StridepathObject(Record):
    """All that is stored with an armature. A curve uses only `version`."""

    version: IntProperty(description="The format that this object's records were stored in")
    library: PointerProperty(type=StridepathLibrary)
    bone_map: PointerProperty(type=StridepathBoneMap)
    takes: CollectionProperty(type=StridepathTake)
    take_index: IntProperty(name="Take", description="The take that is playing", update=_play_take)


class StridepathShelf(bpy.types.PropertyGroup):
    """The records of linked armatures, which cannot hold their own."""

    libraries: CollectionProperty(type=StridepathLibrary)
    bone_maps: CollectionProperty(type=StridepathBoneMap)
    models: CollectionProperty(type=StridepathModel)


class StridepathSceneTake(bpy.types.PropertyGroup):
    """A take as format 1 listed it."""

    action: PointerProperty(type=bpy.types.Action)
    armature: PointerProperty(type=bpy.types.Object)
    curve: PointerProperty(type=bpy.types.Object)
