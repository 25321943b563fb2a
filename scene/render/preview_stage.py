"""Fills a preview's scene: a light, a camera, doubles, the artist's scenery, a floor and footprints."""

from collections.abc import Sequence

import bpy
import numpy as np

from ...core.arrays import Array, to_xyz
from ...core.body.body import HUMAN_LEG
from ...core.motion import matrices
from ..doubles import make_double
from ..export.file_skeleton import read_standing_rig
from ..export.recording import Recording
from ..keys.takes import FOOT_COLOURS, Take, print_corners
from ..meshes import read_points
from ..rig.armature import create_mannequin, ensure_material
from ..rig.outfit import find_visible_meshes
from ..units import metres_per_unit
from .preview_camera import add_camera
from .preview_render import NAME

ADULT_HEIGHT = 1.85  # metres
ADULT_SPAN = 2.0  # metres: with arms out, or a four-legged body's length
FLOOR_COLOURS = [(0.78, 0.88, 1, 1), (0.64, 0.73, 0.86, 1)]
MOST_TILES = 150  # across the ground that is walked; a longer walk gets larger tiles
MARGIN_TILES = 25  # around it
FLOOR_DEPTH = 0.003  # metres under the soles, so that the artist's own ground shows on top
SKY_COLOUR = (0.33, 0.37, 0.42)
LIGHT_DIRECTION = (0.35, -0.35, 0.85)
SHADOW_DARKNESS = 0.3
EXPOSURE = 1.1  # stops; Workbench's studio light is dim


def measure_size(recording: Recording) -> float:
    """The character's size beside an adult's: by its legs, or by its height or length if those are greater."""
    samples = recording.samples
    heights = np.zeros(1)
    if recording.outfit.meshes:
        corners = np.array([_find_box_corners(mesh.data) for mesh in recording.outfit.meshes])
        at_rest = matrices.inverse(samples.carried[0]) @ samples.meshes[0]
        heights = matrices.apply(at_rest[:, None], corners)[..., 2]
    span = np.ptp(recording.rest.skeleton.rest[:, :2], axis=0).max()
    height = float(np.ptp(heights))
    return max(recording.rest.leg_length / HUMAN_LEG, height / ADULT_HEIGHT, float(span) / ADULT_SPAN)


def fill(recordings: Sequence[Recording], scale: float, scene: bpy.types.Scene) -> None:
    """Adds all that a preview shows to a scene. The caller removes what this creates."""
    _add_light(scene)
    add_camera(scene, scale)
    replaced = {obj for recording in recordings for obj in recording.outfit.parts}
    for obj in find_visible_meshes() - replaced:
        scene.collection.objects.link(obj)
    for recording in recordings:
        double = make_double(recording.take, recording.outfit, scene)
        if not double.meshes:
            add_mannequin(scene, recording.take, double.armature)
    ground = np.concatenate([recording.ground for recording in recordings])
    scene.collection.objects.link(_create_floor(ground, scale))
    if len(recordings) == 1 and recordings[0].is_on_track():
        footprints = recordings[0].take.footprints
        if len(footprints):
            scene.collection.objects.link(_create_footprints(footprints))


def _find_box_corners(mesh: bpy.types.Mesh) -> Array:
    """The (8, 3) corners of the box around a mesh's vertices."""
    points = read_points(mesh) if len(mesh.vertices) else np.zeros((1, 3), np.float32)
    sides = np.stack([points.min(axis=0), points.max(axis=0)], axis=1)
    return np.stack(np.meshgrid(*sides), axis=-1).reshape(8, 3)


def add_mannequin(scene: bpy.types.Scene, take: Take, double: bpy.types.Object) -> bpy.types.Object:
    """Gives a double that has no mesh something to be seen by."""
    mannequin = create_mannequin(double, read_standing_rig(take, double))
    scene.collection.objects.link(mannequin)
    return mannequin


def _create_floor(ground: Array, scale: float) -> bpy.types.Object:
    """A chequered floor, against which any slide would show."""
    tile = max(scale, np.ptp(ground[:, :2], axis=0).max() / MOST_TILES)
    low = ground.min(axis=0) // tile - MARGIN_TILES
    high = ground.max(axis=0) // tile + MARGIN_TILES
    xs = np.arange(low[0], high[0] + 1) * tile
    ys = np.arange(low[1], high[1] + 1) * tile
    vertices = to_xyz((xs[:, None] + 1j * ys).ravel(), ground[:, 2].min() - FLOOR_DEPTH * scale)
    columns, rows = np.indices((len(xs) - 1, len(ys) - 1), np.int64).reshape(2, -1)
    corner = columns * len(ys) + rows
    quads = np.c_[corner, corner + len(ys), corner + len(ys) + 1, corner + 1]
    return _create_quads(vertices, quads, FLOOR_COLOURS, (columns + rows) % 2)


def _create_footprints(rows: Array) -> bpy.types.Object:
    quads = np.arange(4 * len(rows), dtype=np.int64).reshape(-1, 4)
    sides = rows[:, 1] % 2
    return _create_quads(print_corners(rows).reshape(-1, 3), quads, FOOT_COLOURS, sides)


def _create_quads(
    vertices: Array, quads: Array, colours: Sequence[tuple[float, ...]], colour_of: Array
) -> bpy.types.Object:
    """An object of coloured quads, whose `vertices` are in metres."""
    mesh = bpy.data.meshes.new(NAME)
    mesh.from_pydata((vertices / metres_per_unit()).tolist(), [], quads.tolist())
    for colour in colours:
        mesh.materials.append(ensure_material(f"{NAME} {colour}", colour))
    mesh.polygons.foreach_set("material_index", colour_of.astype(np.int32))
    obj = bpy.data.objects.new(NAME, mesh)
    obj.display.show_shadows = False
    return obj


def _add_light(scene: bpy.types.Scene) -> None:
    scene.display.render_aa = "5"
    scene.display.light_direction = LIGHT_DIRECTION
    scene.display.shading.show_shadows = True
    scene.display.shading.shadow_intensity = SHADOW_DARKNESS
    scene.display.shading.color_type = "TEXTURE"
    scene.view_settings.exposure = EXPOSURE
    scene.world = bpy.data.worlds.new(NAME)
    scene.world.color = SKY_COLOUR
