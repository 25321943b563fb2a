"""The sidebar's own settings, stored with the scene."""

from collections.abc import Callable

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ...core.engines.registry import ENGINES, FOR_CURVES
from ...core.engines.tuning import Tuning
from ...core.request.options import options_of
from .company_settings import StridepathCompany
from .lengths import in_metres
from .options import style_property, with_options
from .schema import StridepathBoneMap, StridepathLibrary, StridepathSceneTake, label_property
from .stored import library_entry

ENGINE_ITEMS = [(engine.name, engine.title, engine.description) for engine in ENGINES]
TRAVELS = (
    ("auto", "Automatic", "On the root bone of a game rig that has one, otherwise on the hips"),
    ("hips", "Hips", "The hips carry the travel, and the root stays put"),
    ("root", "Root Bone", "The top bone carries the travel, as game engines expect of root motion"),
    ("object", "Object", "The armature object itself moves"),
    ("none", "In Place", "The character walks on the spot"),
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


@in_metres
@with_options(options_of(Tuning))
class StridepathTuning(bpy.types.PropertyGroup):
    """The settings of every engine."""


@in_metres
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
    count: IntProperty(
        name="Walkers", description="How many at once if they hold, or else in all", default=20, min=1, max=5000
    )
    hold: BoolProperty(
        name="Hold for the Shot",
        description="Keep that many there on every frame of the scene's range. Otherwise they pass once",
        default=True,
    )
    standing: FloatProperty(
        name="Standing", description="The share who stand about", default=0.2, min=0, max=1, subtype="FACTOR"
    )
    groups: FloatProperty(
        name="In Groups",
        description="The share who walk or talk in twos and threes",
        default=0.3,
        min=0,
        max=1,
        subtype="FACTOR",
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
    width: FloatProperty(
        name="Width", description="Width of the way along each curve", default=3, min=0.1, unit="LENGTH"
    )
    labels: StringProperty(name="Gaits", description="A mix such as 'walk 4, run 1'. Empty is walking")
    styles: StringProperty(name="Styles", description="A mix such as 'plain 3, old 1'. Empty is plain")
    steering: EnumProperty(
        name="Steering",
        description="How walkers pass each other",
        items=[
            ("orca", "By Rule", "Reciprocal avoidance, which needs no training"),
            ("learned", "Learned", "As agents do. It is trained the first time, which takes minutes"),
        ],
    )
    variation: FloatProperty(
        name="Speed Spread",
        description="How much speeds differ between walkers",
        default=0.1,
        min=0,
        max=0.2,
        subtype="FACTOR",
    )
    over: FloatProperty(
        name="Enter Over", description="Seconds over which they enter. Zero is as closely as they can", min=0, max=3600
    )
    full: BoolProperty(
        name="Full from the Start", description="Begin with everyone on the way, in place of entering over time"
    )


class StridepathLock(bpy.types.PropertyGroup):
    """A locked range after the first, which the settings hold themselves."""

    lock_start: IntProperty(name="From", description="First locked frame", default=1)
    lock_end: IntProperty(name="To", description="Last locked frame", default=60)


@in_metres
class StridepathSettings(bpy.types.PropertyGroup):
    version: IntProperty(description="The format that these settings were stored in")
    shelf: PointerProperty(description="Held so that it is appended with the scene", type=bpy.types.Text)
    # Only format 1 filled these three.
    libraries: CollectionProperty(type=StridepathLibrary)
    bone_maps: CollectionProperty(type=StridepathBoneMap)
    takes: CollectionProperty(type=StridepathSceneTake)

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
    engine: EnumProperty(
        name="Engine", description="How the motion is put together", items=ENGINE_ITEMS, default=FOR_CURVES
    )
    label: label_property("Gait", "How to move at the start. Empty is walking, or the library's main gait")
    style: style_property("Style", "A word from the clips' names or tags, for the whole take. Empty is plain")
    speed: FloatProperty(name="Speed", description="Speed at the start. Zero is the clips' own", min=0, unit="VELOCITY")
    seed: IntProperty(name="Seed", description="The same seed gives the same take", min=0)
    frame_start: IntProperty(
        name="Start Frame", description="The frame on which the take begins", default=1, min=-1_000_000, max=1_000_000
    )
    start_standing: BoolProperty(name="Start Standing", description="Begin at rest, and set off")
    end_standing: BoolProperty(name="End Standing", description="Come to a stop at the end of the curve")
    loop: BoolProperty(
        name="Seamless Loop", description="On a cyclic curve, end in the very pose that the take begins with"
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
    polish: BoolProperty(
        name="Carry Hand Edits",
        description="Carry what you have changed in this take's keys to the next take of its curve, at the same place",
        default=True,
    )
    travel: EnumProperty(name="Travel", description="What carries the character across the floor", items=TRAVELS)
    tolerance: FloatProperty(
        name="Fewer Keys",
        description="How far a joint may stray, for smooth curves. Feet stay planted. Zero keys every frame",
        min=0,
        max=0.5,
        unit="LENGTH",
        step=0.1,
        precision=3,
    )
    markers: BoolProperty(name="Footstep Markers", description="Mark each landing and lift in the action")
    nla: BoolProperty(name="Push to NLA", description="Put the take on a new NLA track")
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
    show_tight: BoolProperty(
        name="Tight Bends", description="Mark bends that no clip in the library makes", default=True, update=_redraw
    )


CLASSES = (StridepathTuning, StridepathCrowd, StridepathCompany, StridepathLock, StridepathSettings)
