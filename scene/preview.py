"""Renders takes with a following camera, in a scene of its own so that the artist's settings stay as they are."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import bpy
import numpy as np
from mathutils import Vector

from ..core.arrays import Array, between, plan, raised, smooth
from ..core.errors import StridepathError
from ..core.work import Progress, Work
from . import building
from .armature import create_mannequin, material
from .rig import deformed_meshes
from .scratch import exists, quietly, scene_fps, scratch_scene
from .takes import FOOT_COLOURS, Take, print_corners

# The camera's bearing from the way of travel, and its angle above the floor, in degrees.
VIEWS = {"follow": (-55, 16), "side": (-90, 2), "front": (0, 4), "above": (-120, 40)}
SHEET_COLUMNS = 4
LENS = 50


def render(takes: Sequence[Take], path: Path, frames: Sequence[int], view: str, size: tuple[int, int]) -> Work[None]:
    """An MP4 of the frames, or for any other suffix one picture of them all."""
    extras: list[bpy.types.ID] = []
    materials, meshes, images = set(bpy.data.materials), set(bpy.data.meshes), set(bpy.data.images)
    with tempfile.TemporaryDirectory() as folder, scratch_scene() as scene:
        try:
            scale = yield from _stage(scene, takes, size, extras)
            extras += [*set(bpy.data.materials) - materials, *set(bpy.data.meshes) - meshes]
            eyes, aims = _camera_path(
                takes, np.array(frames), view, scale, size[0] / size[1], path.suffix.lower() == ".mp4"
            )
            files = [Path(folder) / f"{n:06}.png" for n in range(len(frames))]
            for n, (frame, eye, aim) in enumerate(zip(frames, eyes, aims, strict=True)):
                scene.camera.location, scene.camera.rotation_euler = (
                    eye,
                    Vector(aim - eye).to_track_quat("-Z", "Y").to_euler(),
                )
                scene.frame_set(frame)
                scene.render.filepath = str(files[n])
                with quietly(), bpy.context.temp_override(scene=scene):
                    bpy.ops.render.render(write_still=True, scene=scene.name)
                yield Progress("Rendering", n / len(frames))
            (_encode if path.suffix.lower() == ".mp4" else _tile)(files, path, size)
        finally:
            extras += [image for image in set(bpy.data.images) - images if image.type == "RENDER_RESULT"]
            bpy.data.batch_remove([block for block in extras if exists(block)])


def _plain_settings(scene: bpy.types.Scene, size: tuple[int, int]) -> None:
    scene.render.engine, scene.view_settings.view_transform = "BLENDER_WORKBENCH", "Standard"
    (scene.render.resolution_x, scene.render.resolution_y), scene.render.resolution_percentage = size, 100


def _stage(
    scene: bpy.types.Scene, takes: Sequence[Take], size: tuple[int, int], extras: list[bpy.types.ID]
) -> Work[float]:
    """Fills the scene, listing what it creates in `extras`. Returns the characters' size."""
    _plain_settings(scene, size)
    scene.display.render_aa, scene.display.light_direction = "5", (0.35, -0.35, 0.85)
    shading = scene.display.shading
    shading.show_shadows, shading.shadow_intensity, shading.color_type = True, 0.3, "TEXTURE"
    scene.view_settings.exposure = 1.1  # Workbench's studio light is dim
    extras.append(world := bpy.data.worlds.new("Stridepath preview"))
    scene.world, world.color = world, (0.33, 0.37, 0.42)
    shown = {
        obj for obj in bpy.context.scene.objects if obj.type == "MESH" and obj.visible_get() and not obj.hide_render
    }
    scale, added = 0.0, []
    for take in takes:
        rig = yield from building.rig_of(take.armature)
        meshes = deformed_meshes(take.armature)
        heights = [
            (mesh.matrix_world @ Vector(corner)).z
            for mesh in meshes
            if not mesh.hide_render
            for corner in mesh.bound_box
        ]
        scale = max(scale, rig.body.scale, np.ptp(heights or [0]) / 1.85, np.ptp(rig.body.skeleton.rest[:, 0]) / 2)
        shown |= {take.armature, *meshes}
        added += [] if meshes else [create_mannequin(take.armature, rig)]
    tracks = [take.track for take in takes]
    added.append(_floor(np.concatenate(tracks), scale))
    added += [_footprints(takes[0])] if len(takes) == 1 and len(takes[0].footprints) else []
    extras.append(camera := bpy.data.cameras.new("Stridepath preview"))
    camera.lens, camera.clip_start, camera.clip_end = LENS, 0.1 * scale, 2000 * scale
    added.append(bpy.data.objects.new("Stridepath preview", camera))
    extras += added
    for obj in (*shown, *added):
        scene.collection.objects.link(obj)
    scene.camera = added[-1]
    return scale


def _mesh(vertices: Array, quads: Array, colours: Sequence[tuple[float, ...]], which: Array) -> bpy.types.Object:
    mesh = bpy.data.meshes.new("Stridepath preview")
    mesh.from_pydata(vertices.tolist(), [], quads.tolist())
    for colour in colours:
        mesh.materials.append(material(f"Stridepath preview {colour}", colour))
    mesh.polygons.foreach_set("material_index", which.astype("i4"))
    obj = bpy.data.objects.new("Stridepath preview", mesh)
    obj.display.show_shadows = False
    return obj


def _floor(track: Array, scale: float) -> bpy.types.Object:
    """A chequered floor, against which any slide would show."""
    tile = max(scale, np.ptp(track[:, :2], axis=0).max() / 150)
    xs, ys = (np.arange(track[:, n].min() // tile - 25, track[:, n].max() // tile + 26) * tile for n in (0, 1))
    i, j = np.mgrid[: len(xs) - 1, : len(ys) - 1].reshape(2, -1)
    corner = i * len(ys) + j
    vertices = raised((xs[:, None] + 1j * ys).ravel(), track[:, 2].min() - 0.003 * scale)
    return _mesh(
        vertices,
        np.c_[corner, corner + len(ys), corner + len(ys) + 1, corner + 1],
        [(0.78, 0.88, 1, 1), (0.64, 0.73, 0.86, 1)],
        (i + j) % 2,
    )


def _footprints(take: Take) -> bpy.types.Object:
    rows = take.footprints
    return _mesh(
        print_corners(rows).reshape(-1, 3), np.arange(4 * len(rows)).reshape(-1, 4), FOOT_COLOURS, rows[:, 1] % 2
    )


def _camera_path(
    takes: Sequence[Take], frames: Array, view: str, scale: float, aspect: float, moving: bool
) -> tuple[Array, Array]:
    """Where the camera is and what it looks at: one walker closely, or all of a crowd's ground."""
    bearing, rise = np.radians(VIEWS[view])
    tracks = [take.track for take in takes]
    if len(takes) == 1:
        at, track = frames - takes[0].frame_start, tracks[0]
        aims = between(smooth(track, 0.4 * scene_fps(), keep_slope=True), at)
        course = between(smooth(_course(plan(track), scale), (2 if moving else 0.1) * scene_fps()), at)
        extent = 2.2 * scale * max(aspect, 1)
    else:
        every = np.concatenate(tracks)
        aims = np.tile((every.min(axis=0) + every.max(axis=0)) / 2, (len(frames), 1))
        course = np.full(len(frames), np.angle(plan(tracks[0][-1] - tracks[0][0])))
        extent, rise = max(0.9 * np.ptp(every, axis=0).max(), 6 * scale), max(rise, np.radians(28))
    aims = aims + [0, 0, 0.85 * scale]
    return aims + extent * LENS / 36 * raised(np.exp(1j * (course + bearing)) * np.cos(rise), np.sin(rise)), aims


def _course(places: Array, scale: float) -> Array:
    """The way of travel on each frame, from stride to stride, so that swaying on the spot does not change it."""
    marks = [0]
    for frame, place in enumerate(places):
        marks += [frame] * bool(abs(place - places[marks[-1]]) > 0.7 * scale)
    if len(marks) == 1:
        return np.zeros(len(places))
    return np.interp(np.arange(len(places)), marks, np.unwrap(np.angle(np.gradient(places[marks]))))


def _tile(files: list[Path], path: Path, size: tuple[int, int]) -> None:
    (width, height), columns = size, min(SHEET_COLUMNS, len(files))
    sheet = np.ones((-(-len(files) // columns), height, columns, width, 4), "f4")
    for n, file in enumerate(files):
        image, pixels = bpy.data.images.load(str(file)), np.empty(height * width * 4, "f4")
        image.pixels.foreach_get(pixels)
        bpy.data.images.remove(image)
        sheet[-1 - n // columns, :, n % columns] = pixels.reshape(height, width, 4)
    save_image(sheet.reshape(-1, columns * width, 4), path)


def save_image(pixels: Array, path: Path) -> None:
    """(rows, columns, 4), the bottom row first."""
    image = bpy.data.images.new("Stridepath preview", pixels.shape[1], pixels.shape[0])
    try:
        image.pixels.foreach_set(pixels.astype("f4").ravel())
        image.file_format = "PNG"
        image.save(filepath=str(path))
    finally:
        bpy.data.images.remove(image)


def _encode(files: list[Path], path: Path, size: tuple[int, int]) -> None:
    if not bpy.app.build_options.codec_ffmpeg:
        raise StridepathError("This Blender was built without video support. Ask for a .png contact sheet")
    with scratch_scene() as scene:
        _plain_settings(scene, size)
        editor = scene.sequence_editor_create()
        strip = (editor.strips if bpy.app.version >= (4, 4) else editor.sequences).new_image(
            "Frames", str(files[0]), 1, 1
        )
        for file in files[1:]:
            strip.elements.append(file.name)
        scene.frame_start, scene.frame_end = 1, len(files)
        if bpy.app.version >= (5, 0):
            scene.render.image_settings.media_type = "VIDEO"
        scene.render.image_settings.file_format, scene.render.ffmpeg.format, scene.render.ffmpeg.codec = (
            "FFMPEG",
            "MPEG4",
            "H264",
        )
        # Rendered beside the frames, since Blender would read a # in the artist's file name as a frame number.
        scene.render.filepath = str(files[0].with_name("preview.mp4"))
        with quietly(), bpy.context.temp_override(scene=scene):
            bpy.ops.render.render(animation=True, scene=scene.name)
        path.write_bytes(files[0].with_name("preview.mp4").read_bytes())
