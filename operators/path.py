"""Drawing a path, and finding places under the mouse."""

import bpy
import numpy as np
from bpy_extras import view3d_utils
from mathutils import Vector

from ..core.arrays import Array, Z, norm
from ..core.errors import StridepathError
from ..scene.sets.curves import create_curve_from_stroke
from ..scene.sets.ground import list_objects
from ..scene.store import stored
from ..scene.units import metres_per_unit
from . import choices
from .running import Button
from .state import redraw, showing

NAVIGATION = {"MIDDLEMOUSE", "WHEELUPMOUSE", "WHEELDOWNMOUSE", "TRACKPADPAN", "TRACKPADZOOM", "NDOF_MOTION"}
FURTHEST = 300  # metres from the eye; nearer the horizon, a pixel is too much floor


def main_region(context: bpy.types.Context) -> bpy.types.Region:
    return next(region for region in context.area.regions if region.type == "WINDOW")


def in_window(region: bpy.types.Region, points: Array) -> Array:
    """The pixels at which points in metres are seen."""
    homogeneous = np.c_[points / metres_per_unit(), np.ones(len(points))]
    seen = np.einsum("ij,nj->ni", np.array(region.data.perspective_matrix), homogeneous)
    shares = (seen[:, :2] / np.maximum(seen[:, 3:], 1e-6) + 1) / 2
    return shares * [region.width, region.height] + [region.x, region.y]


def ray_under_mouse(context: bpy.types.Context, event: bpy.types.Event) -> tuple[Vector, Vector]:
    """The origin, in the scene's units, and the direction of the ray under the mouse."""
    region = main_region(context)
    pixel = (event.mouse_x - region.x, event.mouse_y - region.y)
    eye = view3d_utils.region_2d_to_origin_3d(region, region.data, pixel)
    return eye, view3d_utils.region_2d_to_vector_3d(region, region.data, pixel)


def choose_curve(context: bpy.types.Context, curve: bpy.types.Object) -> None:
    stored.writable_settings().curve = curve
    if context.mode == "OBJECT":
        for obj in context.selected_objects:
            obj.select_set(False)
        curve.select_set(True)
        context.view_layer.objects.active = curve


def under_mouse(context: bpy.types.Context, event: bpy.types.Event, height: float = 0.0) -> Array | None:
    """The point on the chosen ground, or failing that on a level floor at `height`. Both are in metres."""
    region, unit = main_region(context), metres_per_unit()
    eye, ray = ray_under_mouse(context, event)
    hits = []
    for obj in list_objects(choices.ground(context) or (), "ground"):
        if obj.type == "MESH" and obj.visible_get():
            local = obj.matrix_world.inverted_safe()
            found, point, *_ = obj.ray_cast(local @ eye, local.to_3x3() @ ray)
            if found:
                hits.append(obj.matrix_world @ point)
    if hits:
        return np.array(min(hits, key=lambda point: (point - eye).length)) * unit
    eye = eye * unit
    reach = (height - eye.z) / ray.z if abs(ray.z) > 1e-3 else np.nan
    seen = 0 < reach < FURTHEST * max(abs(eye.z - height) / 10, 1) if region.data.is_perspective else np.isfinite(reach)
    return np.array(eye + ray * reach) * (1 - Z) + height * Z if seen else None


def begin_pointing(button: Button, context: bpy.types.Context, cursor: str, hint: str) -> set[str]:
    """Gives the mouse to a button, and tells the artist what to do with it."""
    context.window.cursor_modal_set(cursor)
    context.workspace.status_text_set(f"{hint}   (Esc to cancel)")
    showing.captions = [hint]
    context.window_manager.modal_handler_add(button)
    redraw()
    return {"RUNNING_MODAL"}


def end_pointing(context: bpy.types.Context) -> None:
    showing.line, showing.captions = None, []
    context.window.cursor_modal_restore()
    context.workspace.status_text_set(None)
    redraw()


class STRIDEPATH_OT_draw_path(Button):
    """Draw the path on the floor: press, drag and let go"""

    bl_idname, bl_label = "stridepath.draw_path", "Draw Path"
    needs = (choices.in_viewport,)

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        self.stroke: list[Array] | None = None
        return begin_pointing(self, context, "PAINT_BRUSH", "Drag on the floor to draw the path")

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if event.type in ("ESC", "RIGHTMOUSE"):
            self.cancel(context)
            return {"CANCELLED"}
        if self.stroke is None and (event.type in NAVIGATION or event.type.startswith("NUMPAD")):
            return {"PASS_THROUGH"}
        if event.type == "LEFTMOUSE" and event.value == "PRESS":
            self.stroke = []
        if self.stroke is not None and "MOUSE" in event.type:
            if (point := under_mouse(context, event)) is not None:
                self.stroke.append(point)
                showing.line = np.array(self.stroke)
                redraw()
            if event.type == "LEFTMOUSE" and event.value == "RELEASE":
                self.cancel(context)
                return self.execute(context)
        return {"RUNNING_MODAL"}

    def act(self, context: bpy.types.Context) -> None:
        stroke = np.reshape(getattr(self, "stroke", None) or [], (-1, 3))
        if norm(np.diff(stroke, axis=0)).sum() < 1e-3:
            raise StridepathError("Nothing was drawn. Look down on the floor, then press and drag across it")
        choose_curve(context, create_curve_from_stroke(stroke))

    def cancel(self, context: bpy.types.Context) -> None:
        end_pointing(context)
