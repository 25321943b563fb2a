"""Where the cues are in the viewport, and the handles by which they are slid along the curve."""

from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Matrix

from ..core.arrays import Array, Z
from ..operators import choices
from ..operators.cues import span_metres
from ..operators.state import showing
from ..scene.store import cue_targets
from ..scene.store.cues import distance_of, is_placed, is_span
from ..scene.store.records import Record
from ..scene.units import metres_per_unit

CUE_COLOUR = (1.0, 0.75, 0.15)
SPAN_COLOUR = (0.3, 0.85, 0.9)
SPAN_RISE = 0.12  # metres by which each span is drawn over the one before it, so that their handles stay apart
SPAN_POINTS = 48


class Handle(NamedTuple):
    number: int  # of its cue, in the list
    cue: Record
    end: str  # "AT", or of a span "FIRST" or "LAST"
    place: Array  # metres
    rise: float = 0.0  # over the curve


class SpanHandles(NamedTuple):
    number: int
    cue: Record
    line: Array  # (n, 3) metres
    rise: float
    ties: Array  # (n, 2, 3): lines to its targets


def _list_shown_cues(context: bpy.types.Context) -> list[tuple[int, Record]]:
    curve = choices.curve(context)
    return [(n, cue) for n, cue in enumerate(curve.stridepath_cues if curve else ()) if cue.enabled]


def _locate_targets(cue: Record) -> list[Array]:
    """The places of a cue's targets in metres, as the viewport has them."""
    found = []
    for option in cue_targets.object_options(cue):
        if obj := cue_targets.live_object(cue, option):
            corners = np.array(obj.bound_box)
            middle = obj.matrix_world @ Matrix.Translation(corners.mean(axis=0))
            found.append(np.array(middle.translation) * metres_per_unit())
        elif point := cue_targets.point_of(cue, option):
            found.append(np.array(point))
    return found


def list_spans(context: bpy.types.Context) -> list[SpanHandles]:
    """The spans to draw. One of frames is shown where the take is on those frames, if there is a take."""
    path = showing.path
    found: list[SpanHandles] = []
    for number, cue in _list_shown_cues(context):
        if path and is_span(cue) and (metres := span_metres(context, cue, path)):
            rise, targets = SPAN_RISE * (len(found) + 1), _locate_targets(cue)
            line = path.at(np.linspace(*metres, SPAN_POINTS)) + rise * Z
            starts = line[[0, -1]] if len(targets) == 2 else line[[SPAN_POINTS // 2]]
            found.append(SpanHandles(number, cue, line, rise, np.array(list(zip(starts, targets, strict=False)))))
    return found


def list_handles(context: bpy.types.Context) -> list[Handle]:
    path = showing.path
    found = [
        Handle(number, cue, "AT", path.at(distance_of(cue, path)))
        for number, cue in _list_shown_cues(context)
        if path and is_placed(cue)
    ]
    for span in list_spans(context):
        for end, place in (("FIRST", span.line[0]), ("LAST", span.line[-1])):
            found.append(Handle(span.number, span.cue, end, place, span.rise))
    return found


class STRIDEPATH_GGT_cues(bpy.types.GizmoGroup):
    """A handle for each cue, and for each end of a span, which slides along the curve."""

    bl_label = "Stridepath Cues"
    bl_space_type, bl_region_type = "VIEW_3D", "WINDOW"
    bl_options = {"3D", "PERSISTENT", "SHOW_MODAL_ALL"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        curve = choices.curve(context)
        return bool(curve and curve.stridepath_cues)

    def setup(self, _context: bpy.types.Context) -> None:
        """The handles come and go with the cues, in `draw_prepare`."""

    def draw_prepare(self, context: bpy.types.Context) -> None:
        wanted = list_handles(context)
        for _ in range(len(wanted) - len(self.gizmos)):
            gizmo = self.gizmos.new("GIZMO_GT_move_3d")
            gizmo.draw_options = {"FILL", "FILL_SELECT", "ALIGN_VIEW"}
            gizmo.color_highlight, gizmo.alpha_highlight = (1, 1, 1), 1
        for n, gizmo in enumerate(self.gizmos):
            gizmo.hide = n >= len(wanted)
            if gizmo.hide:
                continue
            handle = wanted[n]
            if not gizmo.is_modal:
                slide = gizmo.target_set_operator("stridepath.slide_cue")
                slide.index, slide.end, slide.rise = handle.number, handle.end, handle.rise
            gizmo.color, gizmo.scale_basis = (CUE_COLOUR, 0.12) if handle.end == "AT" else (SPAN_COLOUR, 0.09)
            gizmo.matrix_basis = Matrix.Translation(handle.place / metres_per_unit())
            gizmo.alpha = 1 if handle.number == context.scene.stridepath.cue_index else 0.6
