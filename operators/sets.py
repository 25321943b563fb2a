"""Finding the way through the ground's set, and showing where it can be walked."""

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from .. import api
from ..api.wayfinding import find_way_round, measure_build
from ..core.arrays import Array, to_xy
from ..core.body.clearance import BodyBuild
from ..core.errors import StridepathError
from ..core.navigation.patches import make_walkable_patches
from ..core.path.scenery import Scenery
from ..core.work import Work, run
from ..scene import object_state
from ..scene.sets.ground import list_objects, load_scenery
from ..scene.units import metres_per_unit
from . import choices
from .live import is_dragging
from .path import NAVIGATION, begin_pointing, choose_curve, end_pointing, ray_under_mouse
from .running import LongButton, advance, describe_refusal
from .state import redraw, showing

SETTLING = 0.3  # seconds after a change in the scene, when the map is looked at again
BETWEEN_SLICES = 0.01
HINT = "Click the goal.  Shift-click places on the way, Ctrl-click another start"


def _locate_character(context: bpy.types.Context) -> Array | None:
    """The floor under the character, on the present frame."""
    if take := choices.take(context):
        return take.track[np.clip(context.scene.frame_current - take.frame_start, 0, len(take.track) - 1)]
    character = choices.character(context)
    return object_state.read_world_matrix(character, None)[:3, 3] if character else None


def _find_clicked_point(context: bpy.types.Context, event: bpy.types.Event) -> Array | None:
    """The point clicked on what is shown of the set, so that a roof can be hidden to click under it."""
    ground = choices.ground(context)
    hidden = {obj.name for obj in list_objects(ground, "ground") if not obj.visible_get()}
    eye, ray = ray_under_mouse(context, event)
    firm = load_scenery(ground).firm(1.0)  # a click on grass means the land under it
    return firm.cast_ray(np.array(eye) * metres_per_unit(), np.array(ray), hidden)


class STRIDEPATH_OT_go_there(LongButton):
    """Click a goal on the ground, or several, and get a curve that a person would take from where the character is"""

    bl_idname, bl_label = "stridepath.go_there", "Go There"
    needs = (choices.has_ground,)

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        if reason := choices.in_viewport(context):
            return self.refuse(StridepathError(reason))
        start = _locate_character(context)
        self.stops: list[Array] = [] if start is None else [start]
        outcome = begin_pointing(self, context, "CROSSHAIR", HINT)
        if not self.stops:
            showing.captions = ["Click where to start"]
        return outcome

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if hasattr(self, "job"):
            return LongButton.modal(self, context, event)
        if event.type in NAVIGATION or event.type.startswith("NUMPAD"):
            return {"PASS_THROUGH"}
        if event.type in ("ESC", "RIGHTMOUSE") or choices.has_ground(context):
            self.cancel(context)
            return {"CANCELLED"}
        if event.type == "LEFTMOUSE" and event.value == "PRESS" and self._click(context, event):
            self.cancel(context)
            outcome = self.begin(context)
            return {"RUNNING_MODAL"} if outcome == {"PASS_THROUGH"} else outcome
        return {"RUNNING_MODAL"}

    def _click(self, context: bpy.types.Context, event: bpy.types.Event) -> bool:
        """Takes in a click, and returns whether it was on the goal."""
        point = _find_clicked_point(context, event)
        showing.captions = [HINT] if point is not None else ["That is not on the ground", HINT]
        redraw()
        if point is None:
            return False
        is_start = event.ctrl or not self.stops
        self.stops = [point, *self.stops[1:]] if is_start else [*self.stops, point]
        showing.line = np.array(self.stops)
        return not (is_start or event.shift)

    def work(self, context: bpy.types.Context) -> Work[str]:
        """Finds the way. From a script, the goal is the 3D cursor."""
        cursor = np.array(context.scene.cursor.location) * metres_per_unit()
        start, *via, goal = getattr(self, "stops", None) or [_locate_character(context), cursor]
        if start is None:
            raise StridepathError("Import clips or pick a character first")
        target, jumps = choices.character(context), context.scene.stridepath.route_jumps
        return _choose_found(api.find_route.work(start, goal, choices.ground(context), via, target=target, jumps=jumps))

    def cancel(self, context: bpy.types.Context) -> None:
        end_pointing(context)
        LongButton.cancel(self, context)


class STRIDEPATH_OT_find_the_way(LongButton):
    """Make a new curve between the ends of this one, with its cues, that goes round what is in the way"""

    bl_idname, bl_label = "stridepath.find_the_way", "Find the Way"
    needs = (choices.has_ground, choices.has_curve)

    def work(self, context: bpy.types.Context) -> Work[str]:
        curve, frame = choices.curve(context), context.scene.stridepath.frame_start
        return _choose_found(find_way_round(curve, choices.ground(context), choices.character(context), frame))


def _choose_found(finding: Work[bpy.types.Object]) -> Work[str]:
    curve = yield from finding
    choose_curve(bpy.context, curve)
    return f"Made {curve.name!r}. Edit it as any curve, or press Generate"


@dataclass
class Walkable:
    """The overlay's patches, kept up to date from a timer while it is switched on."""

    patches: Array | None = None
    batch: Any = None  # of the patches, kept by the overlay since a building has many
    source: tuple[Scenery, BodyBuild, bytes] | None = None
    work: Work[Array] | None = None

    def refresh(self, context: bpy.types.Context) -> bool:
        """Does a slice of the work, and says whether there is more."""
        if self.work is None:
            self._begin(context)
        if self.work is None:
            return False
        try:
            advance(self.work)
        except StopIteration as end:
            self.patches, self.batch, self.work = end.value, None, None
            redraw()
        return True

    def _begin(self, context: bpy.types.Context) -> None:
        if not (context.window_manager.stridepath_walkable and choices.ground(context)):
            if self.patches is not None:
                redraw()
            self.clear()
            return
        scenery, build = load_scenery(choices.ground(context)), run(measure_build(choices.character(context)))
        cursor = np.array([context.scene.cursor.location]) * metres_per_unit()
        places = np.round(to_xy(showing.path.points if showing.path else cursor))
        if self.source != (scenery, build, places.tobytes()):
            self.source, self.work = (scenery, build, places.tobytes()), make_walkable_patches(scenery, build, places)

    def clear(self) -> None:
        self.patches = self.batch = self.source = self.work = None


walkable = Walkable()


def wake(*_: object) -> None:
    is_wanted = walkable.patches is not None or bpy.context.window_manager.stridepath_walkable
    if is_wanted and not bpy.app.background and not bpy.app.timers.is_registered(_tick):
        bpy.app.timers.register(_tick, first_interval=SETTLING)


def sleep() -> None:
    walkable.clear()
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)


def _tick() -> float | None:
    if showing.job or is_dragging():
        return SETTLING
    try:
        return BETWEEN_SLICES if walkable.refresh(bpy.context) else None
    except StridepathError as error:
        walkable.patches = walkable.work = None
        showing.problem = describe_refusal(error)
        redraw()
        return None
