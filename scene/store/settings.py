"""The sidebar's own settings, stored with the scene."""

from collections.abc import Callable

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ...core.engines.registry import PLAIN_CHOICES
from ...core.engines.tuning import Tuning
from ..rig.keys import Output
from ..settings import FORMATIONS, CrowdSettings, CurveSettings, TakeSettings
from .lengths import in_metres
from .options import with_options
from .schema import StridepathBoneMap, StridepathLibrary, StridepathSceneTake
from .stored import library_entry

FORMATION_ITEMS = (
    ("abreast", "Abreast", "Side by side along the curve, and in single file where it is narrow"),
    ("file", "Single File", "One behind another along the curve"),
    ("meet", "Meet", "From the two ends of the curve, to stop face to face"),
    ("follow", "Follow", "In the footsteps of a character or an object that is animated already"),
)
COLOURS = (
    ("LABEL", "Gait", "Colour the track by what the character is doing"),
    ("ERROR", "Error", "Colour the track by how far the clips had to be bent: green is little, red is a lot"),
    ("NONE", "Off", "Do not draw the track"),
)


def _of_type(*kinds: str) -> Callable[[bpy.types.PropertyGroup, bpy.types.Object], bool]:
    return lambda _self, obj: obj.type in kinds


def _redraw(_self: bpy.types.PropertyGroup, context: bpy.types.Context) -> None:
    for area in context.screen.areas if context.screen else ():
        area.tag_redraw()


def _get_choice(settings: bpy.types.PropertyGroup) -> int:
    """A bit for each plain choice, so that none is set while the engine is another."""
    return sum(2**n for n, each in enumerate(PLAIN_CHOICES) if each.engine.name == settings.engine)


def _set_choice(settings: bpy.types.PropertyGroup, bits: int) -> None:
    if added := bits & ~_get_choice(settings):
        settings.engine = PLAIN_CHOICES[added.bit_length() - 1].engine.name


@in_metres
@with_options(Tuning)
class StridepathTuning(bpy.types.PropertyGroup):
    """The settings of every engine."""


@in_metres
@with_options(CrowdSettings)
class StridepathCrowd(bpy.types.PropertyGroup):
    source: EnumProperty(
        name="Routes",
        description="Where the walkers go",
        items=[
            ("CURVES", "Curves", "Along the selected curves"),
            ("AREAS", "Areas", "From one area to another, around obstacles"),
        ],
    )
    start: PointerProperty(
        name="From", description="A mesh that covers where walkers enter", type=bpy.types.Object, poll=_of_type("MESH")
    )
    goal: PointerProperty(
        name="To", description="A mesh that covers where walkers leave", type=bpy.types.Object, poll=_of_type("MESH")
    )
    obstacles: PointerProperty(name="Obstacles", description="Meshes to walk around", type=bpy.types.Collection)
    characters: PointerProperty(
        name="Characters", description="Armatures to copy. Empty uses the Character above", type=bpy.types.Collection
    )
    hold: BoolProperty(
        name="Hold for the Shot",
        description="Keep that many there on every frame of the scene's range. Otherwise they pass once",
        default=True,
    )
    background: BoolProperty(
        name="Background",
        description="Make one object that plays through instancing, in place of an armature for each walker",
    )
    heroes: PointerProperty(
        name="Heroes",
        description="What everyone keeps clear of. With no collection, the scene's animated characters",
        type=bpy.types.Collection,
    )


@in_metres
@with_options(*FORMATIONS.values())
class StridepathCompany(bpy.types.PropertyGroup):
    formation: EnumProperty(name="Formation", description="How they keep company", items=FORMATION_ITEMS)
    leader: PointerProperty(name="Leader", description="The animated character or object", type=bpy.types.Object)
    own_clips: BoolProperty(
        name="Own Clips", description="A character that has a library of its own, such as a dog, moves with that"
    )


class StridepathLock(bpy.types.PropertyGroup):
    """A locked range after the first, which the settings hold themselves."""

    lock_start: IntProperty(name="From", description="First locked frame", default=1)
    lock_end: IntProperty(name="To", description="Last locked frame", default=60)


@in_metres
@with_options(TakeSettings, CurveSettings, Output)
class StridepathSettings(bpy.types.PropertyGroup):
    version: IntProperty(description="The format that these settings were stored in")
    shelf: PointerProperty(description="Held so that it is appended with the scene", type=bpy.types.Text)
    # Only format 1 filled these three.
    libraries: CollectionProperty(type=StridepathLibrary)
    bone_maps: CollectionProperty(type=StridepathBoneMap)
    takes: CollectionProperty(type=StridepathSceneTake)

    choice: EnumProperty(
        name="Motion",
        description="What matters most in the motion. It sets the engine",
        items=[(each.engine.name, each.title, each.description) for each in PLAIN_CHOICES],
        options={"ENUM_FLAG"},
        get=_get_choice,
        set=_set_choice,
    )
    cue_index: IntProperty(name="Cue", description="The cue whose settings are shown", update=_redraw)
    messages: StringProperty(description="What the last import or build had to say, a line each")

    library_armature: PointerProperty(
        name="Library",
        description="The armature whose clips are used",
        type=bpy.types.Object,
        poll=lambda _, obj: library_entry(obj) is not None,
    )
    curve: PointerProperty(
        name="Curve", description="The line to follow", type=bpy.types.Object, poll=_of_type("CURVE")
    )
    target: PointerProperty(
        name="Character",
        description="The rig to animate. Empty uses the library's own armature",
        type=bpy.types.Object,
        poll=_of_type("ARMATURE"),
    )
    ground: PointerProperty(
        name="Ground", description="A mesh to walk on. Empty uses the curve's own height", type=bpy.types.Object
    )
    ground_collection: PointerProperty(
        name="Ground Set", description="Meshes to walk on, in place of one", type=bpy.types.Collection
    )
    keep: EnumProperty(
        name="Keep",
        description="What to keep of the character's present action",
        items=[
            ("NONE", "Nothing", "Solve the whole curve afresh"),
            ("LOCK", "Locked Frames", "Keep the keys in ranges of frames exactly, and solve the rest again"),
            ("AFTER", "All, and Carry On", "Keep the whole action, and go on from its end"),
        ],
    )
    lock_start: IntProperty(name="From", description="First locked frame", default=1)
    lock_end: IntProperty(name="To", description="Last locked frame", default=60)
    more_locks: CollectionProperty(type=StridepathLock)
    tuning: PointerProperty(type=StridepathTuning)
    crowd: PointerProperty(type=StridepathCrowd)
    company: PointerProperty(type=StridepathCompany)

    colour: EnumProperty(name="Track", description="How the take's track is coloured", items=COLOURS, update=_redraw)
    show_footprints: BoolProperty(
        name="Footprints", description="Draw where each foot lands", default=True, update=_redraw
    )
    show_transitions: BoolProperty(
        name="Transitions", description="Mark where one clip gives way to another", update=_redraw
    )
    show_source: BoolProperty(
        name="Source Clip", description="Name the clip and frame under the playhead", default=True, update=_redraw
    )
    route_jumps: BoolProperty(
        name="Go There May Jump", description="Let the way go over barriers, across gaps, and up or down ledges"
    )
    show_tight: BoolProperty(
        name="Tight Bends", description="Mark bends that no clip in the library makes", default=True, update=_redraw
    )
