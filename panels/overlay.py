"""Draws the walkable floor, the take's track and footprints, the cues, unnatural frames, and Live Update's sketch."""

import blf
import bpy
import gpu
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from gpu_extras.batch import batch_for_shader

from ..api import Take
from ..core.arrays import Array, Z
from ..core.library.naturalness import UNNATURAL_COLOUR, Naturalness
from ..core.library.pictures import pick_label_colours
from ..operators import choices
from ..operators.inspector import shown_check
from ..operators.sets import walkable
from ..operators.state import captions, showing
from ..scene.keys.takes import FOOT_COLOURS, print_corners
from ..scene.units import metres_per_unit
from .handles import CUE_COLOUR, SPAN_COLOUR, list_handles, list_spans
from .path import caption

WORST_ERROR = 0.2  # metres, drawn full red
TEXT_SIZE, LINE_HEIGHT = 13, 15  # pixels
TIGHT_COLOUR = (1, 0.15, 0.1, 1)
WALKABLE_COLOUR = (0.1, 0.75, 0.45, 0.4)
TRIANGLES = [0, 1, 2, 0, 2, 3]  # of a quad


def _make_vertices(metres: Array) -> Array:
    return np.ascontiguousarray(metres.reshape(-1, 3) / metres_per_unit(), "f4")


def _draw_lines(segments: Array, colours: Array | tuple[float, ...], width: float) -> None:
    """(n, 2, 3) segments in metres, with one RGBA colour or one for each."""
    shader = gpu.shader.from_builtin("POLYLINE_FLAT_COLOR")
    shader.bind()
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    shader.uniform_float("lineWidth", width * bpy.context.preferences.system.ui_scale)
    each = np.repeat(np.broadcast_to(colours, (len(segments), 4)), 2, axis=0)
    batch_for_shader(shader, "LINES", {"pos": _make_vertices(segments), "color": each.astype("f4")}).draw(shader)


def _make_segments(points: Array) -> Array:
    return np.stack([points[:-1], points[1:]], axis=1)


def _draw_footprints(rows: Array) -> None:
    shader, corners = gpu.shader.from_builtin("FLAT_COLOR"), print_corners(rows)[:, TRIANGLES]
    colours = np.repeat(np.array(FOOT_COLOURS)[rows[:, 1].astype(np.int64) % 2], 6, axis=0)
    batch_for_shader(shader, "TRIS", {"pos": _make_vertices(corners), "color": colours.astype("f4")}).draw(shader)


def _draw_walkable(patches: Array) -> None:
    shader = gpu.shader.from_builtin("UNIFORM_COLOR")
    shader.bind()
    shader.uniform_float("color", WALKABLE_COLOUR)
    if walkable.batch is None:
        walkable.batch = batch_for_shader(shader, "TRIS", {"pos": _make_vertices(patches[:, TRIANGLES])})
    walkable.batch.draw(shader)


def _draw_take(take: Take, settings: bpy.types.PropertyGroup) -> None:
    record = take.record
    track = take.track
    size = np.ptp(track, axis=0).max() / max(take.report.duration_s, 1) + 1e-3
    if settings.colour != "NONE" and len(track) > 1:
        error = np.clip(np.array(record["error"])[1:, None] / WORST_ERROR, 0, 1)
        colours = (
            pick_label_colours(np.maximum(record["label"], 0))[1:]
            if settings.colour == "LABEL"
            else np.minimum(2 * np.c_[error, 1 - error, 0 * error], 0.9)
        )
        _draw_lines(_make_segments(track + 0.005 * size * Z), np.c_[colours, np.ones(len(colours))], 3)
    if settings.show_footprints and len(record["footprints"]):
        _draw_footprints(take.footprints)
    frames = [source.frame_start - take.frame_start for source in take.report.sources[1:]]
    if settings.show_transitions and frames:
        _draw_lines(np.stack([track[frames], track[frames] + 0.4 * size * Z], axis=1), (1, 1, 1, 1), 2)


def _draw_spans(context: bpy.types.Context) -> None:
    """Draws each span as a band over its stretch of the curve, with a line to its target."""
    for span in list_spans(context):
        colour = (*SPAN_COLOUR, 0.9 if span.number == context.scene.stridepath.cue_index else 0.45)
        _draw_lines(_make_segments(span.line), colour, 5)
        if len(span.ties):
            _draw_lines(span.ties, colour, 1.5)


def _draw_unnatural(found: Naturalness) -> None:
    """The pose with which each range begins, and the way of the hips through it."""
    if found.spans:
        poses = [found.bones[span.start] for span in found.spans]
        ways = [_make_segments(found.hips[span]) for span in found.spans]
        _draw_lines(np.concatenate(poses + ways), (*UNNATURAL_COLOUR, 1), 3)


def draw_scene() -> None:
    context = bpy.context
    if not context.space_data.overlay.show_overlays:
        return
    settings = context.scene.stridepath
    gpu.state.blend_set("ALPHA")
    gpu.state.depth_test_set("LESS_EQUAL")
    if context.window_manager.stridepath_walkable and walkable.patches is not None and len(walkable.patches):
        _draw_walkable(walkable.patches)
    if showing.sketch:
        _draw_footprints(showing.sketch.footprints)
        _draw_lines(showing.sketch.ghosts, (1, 1, 1, 0.7), 2.5)
    elif showing.line is None and (take := choices.take(context)):
        _draw_take(take, settings)
    gpu.state.depth_test_set("NONE")
    if showing.path and settings.show_tight:
        for start, end in showing.tight:
            _draw_lines(_make_segments(showing.path.at(np.linspace(start, end, 24))), TIGHT_COLOUR, 6)
    _draw_spans(context)
    if checked := shown_check(context):
        _draw_unnatural(checked.naturalness)
    if showing.line is not None and len(showing.line) > 1:
        _draw_lines(_make_segments(showing.line), (*CUE_COLOUR, 1), 4)
    gpu.state.blend_set("NONE")


def _draw_caption(text: str, x: float, y: float, colour: tuple[float, ...] = (1, 1, 1)) -> None:
    blf.size(0, TEXT_SIZE * bpy.context.preferences.system.ui_scale)
    blf.color(0, *colour, 1)
    blf.enable(0, blf.SHADOW)
    blf.shadow(0, 5, 0, 0, 0, 1)
    blf.position(0, x, y, 0)
    blf.draw(0, text)
    blf.disable(0, blf.SHADOW)


def _describe_source(take: Take, frame: int) -> list[str]:
    for source in take.report.sources:
        if source.frame_start <= frame <= source.frame_end:
            at = np.interp(frame, [source.frame_start, source.frame_end], [source.clip_start, source.clip_end])
            text = f"Made: {source.clip}" if source.made else f"{source.clip}, frame {at:.0f}"
            if source.mirrored and not source.made:
                text += ", mirrored"
            return [text, *captions(take.readings(frame))]
    return []


def _draw_cue_captions(context: bpy.types.Context) -> None:
    """Draws a caption beside each cue's first handle, moved up where one would cover another."""
    scale = context.preferences.system.ui_scale
    taken: list[tuple[float, float, float]] = []  # left, right and height, in pixels
    for handle in list_handles(context):
        pixel = location_3d_to_region_2d(context.region, context.region_data, handle.place / metres_per_unit())
        if pixel is None or handle.end == "LAST":
            continue
        text, x, y = caption(handle.cue, with_span=False), pixel.x + 14 * scale, pixel.y + 8 * scale
        blf.size(0, TEXT_SIZE * scale)
        end = x + blf.dimensions(0, text)[0]
        while any(left < end and x < right and abs(y - height) < LINE_HEIGHT * scale for left, right, height in taken):
            y += LINE_HEIGHT * scale / 4
        taken.append((x, end, y))
        _draw_caption(text, x, y, CUE_COLOUR if handle.end == "AT" else SPAN_COLOUR)


def _draw_unnatural_captions(context: bpy.types.Context, found: Naturalness) -> None:
    for span, frames in zip(found.spans, found.unnatural, strict=True):
        place = found.hips[span.start] / metres_per_unit()
        if (pixel := location_3d_to_region_2d(context.region, context.region_data, place)) is not None:
            _draw_caption(str(frames), pixel.x + 14 * context.preferences.system.ui_scale, pixel.y, UNNATURAL_COLOUR)


def draw_text() -> None:
    context = bpy.context
    if not context.space_data.overlay.show_overlays:
        return
    scale, lines = context.preferences.system.ui_scale, showing.captions
    _draw_cue_captions(context)
    if checked := shown_check(context):
        _draw_unnatural_captions(context, checked.naturalness)
    if not lines and context.scene.stridepath.show_source and (take := choices.take(context)):
        lines = _describe_source(take, context.scene.frame_current)
    for n, line in enumerate(reversed(lines)):
        _draw_caption(line, 70 * scale, (20 + 18 * n) * scale)
