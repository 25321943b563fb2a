"""Adding cues to a curve, and sliding them along it."""

from dataclasses import replace

import bpy
import numpy as np
from bpy.props import EnumProperty, FloatProperty, IntProperty

from ..core.arrays import Array, Z, norm, to_xy, to_xyz
from ..core.path.path import Path
from ..core.request.acting import AimedCue, Carry, HandCue, HandPose, Layer, Look, Reach
from ..core.request.cues import BaseCue, BeOnFrame, PerformClip, PlacedCue, StopAndWait
from ..core.request.doors import DoorCue
from ..core.request.poses import Pose
from ..core.request.registry import cue_type
from ..core.request.seats import Sit
from ..scene import object_state
from ..scene.sets import poses
from ..scene.sets.curves import read_path
from ..scene.store import cues, records, stored
from ..scene.store.records import Record
from . import choices
from .path import in_window, main_region
from .running import Button
from .state import redraw

SLIDE_PLACES = 2000  # along a curve, among which a dragged cue chooses
OTHER_PASS = 30  # pixels that the whole length of the curve counts for
SNAP = 10  # pixels within which the end of a span goes onto a cue, so that it takes in that cue's wait
# Metres from the curve: ahead, to the left and up.
FIRST_POINT = {Look: (3.0, 2.0, 1.6), Reach: (0.35, -0.25, 1.05)}
ARMS_LENGTH = 0.6  # metres
ENDS = [(end, end.title(), "") for end in ("AT", "FIRST", "LAST")]


def span_metres(context: bpy.types.Context, cue: Record, path: Path) -> tuple[float, float] | None:
    """Where a span is on the curve. One of frames has no place until there is a take."""
    if not any(cue.frames):
        first, last = np.clip(cues.along_of(cue, path) or (0, path.length), 0, path.length)
    elif take := choices.take(context):
        distance = np.array(take.record["distance"])
        first, last = np.interp(cue.frames, take.frame_start + np.arange(len(distance)), distance)
    else:
        return None
    return float(first), float(last)


def _make_first_cue(context: bpy.types.Context, kind: type[BaseCue], path: Path) -> BaseCue:
    """A new cue in the widest gap between the others, with the selected object as its target."""
    listed, cue = choices.curve(context).stridepath_cues, kind()
    places = np.sort([0, path.length, *(cues.distance_of(each, path) for each in listed if cues.is_placed(each))])
    widest = np.diff(places).argmax()
    start, end = places[widest : widest + 2].tolist()
    if isinstance(cue, PlacedCue):
        cue = replace(cue, at=(start + end) / 2)
    if isinstance(cue, AimedCue | HandCue | Layer | HandPose):
        cue = replace(cue, along=(start + (end - start) / 4, end - (end - start) / 4))
    waits = [cues.distance_of(each, path) for each in listed if each.kind == StopAndWait.kind]
    clip, selected = getattr(choices.clip(context), "name", ""), _find_selected_target(context)
    match cue:
        case BeOnFrame():  # one that a walk could make
            return replace(cue, frame=context.scene.stridepath.frame_start + round(cue.at * context.scene.render.fps))
        case PerformClip():
            return replace(cue, clip=clip)
        case Layer():
            return replace(cue, clip_name=clip)
        case Look():
            return replace(cue, target=selected or _find_point_beside(path, (start + end) / 2, FIRST_POINT[Look]))
        case Reach():
            at = _find_metres_before(path, selected, waits[-1] if waits else (start + end) / 2)
            at = next((wait for wait in waits if abs(wait - at) < ARMS_LENGTH), at)
            point = _find_point_beside(path, at, FIRST_POINT[Reach])
            return replace(cue, target=selected or point, along=(at, at + cues.SAME_PLACE))
        case Carry():
            return replace(cue, target=selected, along=(_find_metres_before(path, selected, start), path.length))
        case DoorCue():
            return replace(cue, door=selected, at=path.nearest(_read_place(selected)) if selected else cue.at)
        case Sit():
            return replace(cue, seat=selected, at=path.nearest(_read_place(selected)) if selected else cue.at)
    return cue


def _find_selected_target(context: bpy.types.Context) -> bpy.types.Object | None:
    """The active object, unless it is the curve or part of the character."""
    obj, character = context.active_object, choices.character(context)
    if obj is None or not obj.select_get() or obj == choices.curve(context):
        return None
    return None if character and character in (obj, obj.parent, obj.find_armature()) else obj


def _read_place(obj: bpy.types.Object) -> Array:
    return object_state.read_world_matrix(obj, None)[:3, 3]


def _find_metres_before(path: Path, obj: bpy.types.Object | None, otherwise: float) -> float:
    """Metres along the curve at which the object is just ahead."""
    return max(path.nearest(_read_place(obj)) - ARMS_LENGTH / 2, cues.SAME_PLACE) if obj else otherwise


def _find_point_beside(path: Path, at: float, offset: tuple[float, float, float]) -> tuple[float, ...]:
    way = np.exp(1j * np.angle(to_xy(path.at(at + 0.1) - path.at(at - 0.1))))
    return tuple((path.at(at) + to_xyz(way * complex(*offset[:2]), offset[2])).tolist())


class STRIDEPATH_OT_add_cue(Button):
    """Say what happens at a place on the curve, or along a stretch of it. Drag its handles in the viewport"""

    bl_idname, bl_label = "stridepath.add_cue", "Add Cue"
    needs = (choices.has_curve, choices.can_edit_cues)

    kind: EnumProperty(name="Kind", items=cues.KINDS)

    def act(self, context: bpy.types.Context) -> None:
        curve, settings = choices.curve(context), stored.writable_settings()
        path = read_path(curve)[0]
        cues.add(curve, _make_first_cue(context, cue_type(self.kind), path), path)
        settings.cue_index = len(curve.stridepath_cues) - 1


class STRIDEPATH_OT_remove_cue(Button):
    """Remove this cue"""

    bl_idname, bl_label = "stridepath.remove_cue", "Remove Cue"
    needs = (
        choices.has_curve,
        lambda context: None if choices.curve(context).stridepath_cues else "The curve has no cues",
    )

    def act(self, context: bpy.types.Context) -> None:
        settings, listed = context.scene.stridepath, choices.curve(context).stridepath_cues
        records.remove(listed, min(settings.cue_index, len(listed) - 1), "cue")
        settings.cue_index = max(min(settings.cue_index, len(listed) - 1), 0)


def chosen_cue(context: bpy.types.Context) -> Record:
    listed = choices.curve(context).stridepath_cues
    return listed[min(context.scene.stridepath.cue_index, len(listed) - 1)]


def _has_pose_cue(context: bpy.types.Context) -> str | None:
    is_chosen = choices.curve(context).stridepath_cues and chosen_cue(context).kind == Pose.kind
    return None if is_chosen else "Choose a Pose cue"


class STRIDEPATH_OT_use_present_pose(Button):
    """Keep the pose that the character has now, keyed or not, in a new action for this cue"""

    bl_idname, bl_label = "stridepath.use_present_pose", "Use Present Pose"
    needs = (choices.has_library, choices.has_curve, choices.can_edit_cues, _has_pose_cue)

    def act(self, context: bpy.types.Context) -> None:
        cue = chosen_cue(context)
        cue.action, cue.action_frame = poses.capture_present_pose(choices.character(context)), 1


class STRIDEPATH_OT_slide_cue(Button):
    """Slide this cue, or this end of its span, along the curve"""

    bl_idname, bl_label, bl_options = "stridepath.slide_cue", "Slide Cue", {"UNDO", "INTERNAL"}
    needs = (choices.has_curve, choices.can_edit_cues, choices.in_viewport)

    index: IntProperty()
    end: EnumProperty(items=ENDS)
    rise: FloatProperty(description="Metres over the curve at which the handle is drawn")

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        curve = choices.curve(context)
        cue, self.path = curve.stridepath_cues[self.index], read_path(curve)[0]
        self.began = cues.distance_of(cue, self.path), tuple(cue.along), tuple(cue.frames)
        self.span = span_metres(context, cue, self.path) or (0.0, 0.0)
        self.at = {"AT": self.began[0], "FIRST": self.span[0], "LAST": self.span[1]}[self.end]
        context.scene.stridepath.cue_index = self.index
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        cue = choices.curve(context).stridepath_cues[self.index]
        if event.type in ("ESC", "RIGHTMOUSE"):
            at, cue.along, cue.frames = self.began
            cues.put(cue, self.path, at)
            return {"CANCELLED"}
        if event.type == "MOUSEMOVE":
            self.at = self._under_mouse(context, event)
            if self.end == "AT":
                cues.put(cue, self.path, self.at)
            else:
                self._move_end(context, cue)
            redraw()
        return {"FINISHED"} if event.type == "LEFTMOUSE" and event.value == "RELEASE" else {"RUNNING_MODAL"}

    def _under_mouse(self, context: bpy.types.Context, event: bpy.types.Event) -> float:
        listed = choices.curve(context).stridepath_cues if self.end != "AT" else ()
        stops = [cues.distance_of(cue, self.path) for cue in listed if cue.enabled and cues.is_placed(cue)]
        distance = np.r_[stops, np.linspace(0, self.path.length, SLIDE_PLACES)]
        pixels = in_window(main_region(context), self.path.at(distance) + self.rise * Z)
        apart = norm(pixels - [event.mouse_x, event.mouse_y])
        apart[: len(stops)] -= SNAP
        # Where the curve crosses itself on screen, stay on the pass that the cue is on.
        apart += OTHER_PASS * np.abs(distance - self.at) / self.path.length
        return float(distance[apart.argmin()])

    def _move_end(self, context: bpy.types.Context, cue: Record) -> None:
        """Moves an end of a span. One that is dragged past the other becomes it. A span of frames stays one."""
        other = 1 if self.end == "FIRST" else 0
        take = choices.take(context)
        if any(self.began[2]) and take:
            frame = take.frame_start + int(np.abs(np.array(take.record["distance"]) - self.at).argmin())
            cue.frames = sorted((frame, self.began[2][other]))
        else:
            cue.along = sorted((max(self.at, cues.SAME_PLACE * (other == 0)), self.span[other]))
