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

from ..core.errors import StridepathError
from ..core.graph.build import Settings
from ..core.library.capture import AXES
from ..core.library.labels import LABELS
from . import actions

FORMAT_VERSION = 1


def suggest_labels(_self: Any, context: bpy.types.Context, _text: str) -> list[str]:
    own = {
        label
        for library in context.scene.stridepath.libraries
        for clip in library.clips
        for label in (clip.label, *(m.label for m in clip.marks))
    }
    return [*LABELS[:-1], *sorted(own - {"", *LABELS})]


def label_property(name: str, description: str, **more: Any) -> Any:
    return StringProperty(
        name=name, description=description, search=suggest_labels, search_options={"SUGGESTION"}, **more
    )


class StridepathMark(bpy.types.PropertyGroup):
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


class StridepathClip(bpy.types.PropertyGroup):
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
    imported: FloatVectorProperty(description="The start and end that the clip was imported with", size=2)
    founder: BoolProperty(description="Whether it was there when the library last doubled in size")
    marks: CollectionProperty(type=StridepathMark)
    use_floor: BoolProperty(
        name="Set Floor", description="Say where the floor is, in place of finding it from the feet"
    )
    floor: FloatProperty(
        name="Floor", description="Height of the floor in this clip, above the armature's origin", unit="LENGTH"
    )
    path: StringProperty(name="File", description="The file that the clip came from", subtype="FILE_PATH")
    recording: StringProperty(description="The clip's name in its file")
    file_unit: FloatProperty(
        name="Unit", description="Metres to one of the file's units", default=1, min=1e-6, max=1e3, precision=4
    )
    file_up: EnumProperty(name="Up", description="The file's up axis", items=[(axis, axis, "") for axis in AXES])
    file_fps: FloatProperty(name="Rate", description="The file's frames a second", default=30, min=1, max=10_000)


class StridepathBan(bpy.types.PropertyGroup):
    from_clip: StringProperty()
    from_frame: FloatProperty()
    to_clip: StringProperty()
    to_frame: FloatProperty()


class StridepathLibrary(bpy.types.PropertyGroup):
    armature: PointerProperty(name="Armature", description="The armature that plays the clips", type=bpy.types.Object)
    clips: CollectionProperty(type=StridepathClip)
    clip_index: IntProperty(name="Clip", description="The clip whose settings are shown")
    bans: CollectionProperty(type=StridepathBan)
    threshold: FloatProperty(
        name="Transition Threshold",
        description="How unlike two moments may be and still blend. Lower is smoother; higher follows tighter curves",
        default=Settings.threshold,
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


class StridepathPart(bpy.types.PropertyGroup):
    bone: StringProperty(name="Bone", description="The bone that plays this part. Leave it empty if there is none")


class StridepathBoneMap(bpy.types.PropertyGroup):
    armature: PointerProperty(type=bpy.types.Object)
    parts: CollectionProperty(type=StridepathPart)
    arm_space: FloatProperty(
        name="Arm Space",
        description="Hold the arms further from the body, for a character broader than the actor",
        subtype="ANGLE",
        min=-0.5,
        max=1.2,
    )
    part_index: IntProperty(name="Part", description="A part of the body")


class StridepathTake(bpy.types.PropertyGroup):
    action: PointerProperty(type=bpy.types.Action)
    armature: PointerProperty(type=bpy.types.Object)
    curve: PointerProperty(type=bpy.types.Object)


def settings(scene: bpy.types.Scene | None = None) -> Any:
    """The scene's settings, checked to be in a format that this version reads."""
    found = getattr(scene or bpy.context.scene, "stridepath", None)
    if found is None:
        raise StridepathError("Stridepath is not registered. Enable the add-on, or call stridepath.register() first")
    if found.version > FORMAT_VERSION:
        raise StridepathError("This file was saved by a newer Stridepath. Update the add-on to work on it")
    return found


def writable_settings() -> Any:
    found = settings()
    found.version = FORMAT_VERSION
    return found


def library_entry(armature: bpy.types.Object) -> Any:
    """The armature's library in any scene, or None. Never hold it across a yield: an undo frees it."""
    scenes = [bpy.context.scene, *bpy.data.scenes]
    return next((entry for scene in scenes for entry in settings(scene).libraries if entry.armature == armature), None)


def bone_map_entry(armature: bpy.types.Object) -> Any:
    return next((entry for entry in settings().bone_maps if entry.armature == armature), None)


def bone_map(armature: bpy.types.Object) -> dict[str, str]:
    entry = bone_map_entry(armature)
    return {part.name: part.bone for part in entry.parts} if entry else {}


def arm_space(armature: bpy.types.Object) -> float:
    entry = bone_map_entry(armature)
    return entry.arm_space if entry else 0.0


def ensure_bone_map(armature: bpy.types.Object) -> Any:
    entry = bone_map_entry(armature) or writable_settings().bone_maps.add()
    entry.armature = armature
    return entry


def store_bone_map(armature: bpy.types.Object, parts: dict[str, str]) -> None:
    entry = ensure_bone_map(armature)
    entry.parts.clear()
    for role, bone in parts.items():
        part = entry.parts.add()
        part.name, part.bone = role, bone


def list_take(armature: bpy.types.Object, action: bpy.types.Action, curve: bpy.types.Object | None) -> None:
    """Adds a take to the character's list, as the one that is chosen."""
    found = writable_settings()
    entry = found.takes.add()
    entry.action, entry.armature, entry.curve = action, armature, curve
    found.take_index = len(found.takes) - 1


def curve_of_take(armature: bpy.types.Object, action: bpy.types.Action) -> bpy.types.Object | None:
    """The curve that a listed take follows."""
    return next(
        (entry.curve for entry in settings().takes if (entry.armature, entry.action) == (armature, action)), None
    )


def unlist_take(armature: bpy.types.Object, action: bpy.types.Action | None) -> None:
    """Takes it off the character's list. Its action goes too, unless something else uses it."""
    takes = settings().takes
    for index in reversed(range(len(takes))):
        if (takes[index].armature, takes[index].action) == (armature, action):
            takes.remove(index)
    if armature and armature.animation_data and armature.animation_data.action == action:
        actions.assign(armature, None, keep_earlier=False)
    if action and not action.users:
        bpy.data.actions.remove(action)


CLASSES = (
    StridepathMark,
    StridepathClip,
    StridepathBan,
    StridepathLibrary,
    StridepathPart,
    StridepathBoneMap,
    StridepathTake,
)
