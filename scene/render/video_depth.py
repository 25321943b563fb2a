"""Renders a shot's depth, in a scene of its own."""

from pathlib import Path

import bpy
import numpy as np

from ...core.arrays import Array
from ...core.video.pictures import draw_depth, encode_png
from ...core.work import Progress, Work
from ..doubles import Copies, make_double
from ..drivers import drive_by
from ..rig.outfit import find_rendered_objects, is_always_hidden
from .preview_render import NAME, read_pixels, render_frame, use_render_scene
from .preview_stage import add_mannequin
from .video_shot import VideoShot, add_cameras

NOTHING_THERE = 1e9  # Blender's depth pass has 1e10 where no surface is


def render_depth(shot: VideoShot, with_scenery: bool, files: list[Path]) -> Work[None]:
    """Writes each picture, once the whole shot's range is known. Its depths wait in a file beside it until then."""
    furthest, nearest = np.inf, 0.0
    depths = [file.with_suffix(".exr") for file in files]
    with use_render_scene(shot.size, lambda scene: _fill(scene, shot, with_scenery)) as (scene, cameras):
        for n, file in enumerate(depths):
            scene.camera = cameras[shot.cameras[n]]
            render_frame(scene, shot.times[n], file)
            inverse = _read_inverse_depths(file, shot)
            furthest = min(furthest, float(inverse.min()))
            nearest = max(nearest, float(inverse.max()))
            yield Progress("Rendering depth", n / len(files))
    for n, file in enumerate(files):
        file.write_bytes(encode_png(draw_depth(_read_inverse_depths(depths[n], shot), furthest, nearest)))
        yield Progress("Drawing depth", n / len(files))


def _read_inverse_depths(file: Path, shot: VideoShot) -> Array:
    """(height, width) inverse depths, with the top row first, and 0 where nothing is."""
    depths = read_pixels(file, shot.size)[..., 0]
    return np.divide(1, depths, out=np.zeros_like(depths), where=(depths > 0) & (depths < NOTHING_THERE))


def _fill(scene: bpy.types.Scene, shot: VideoShot, with_scenery: bool) -> Copies:
    """Sets a scene up to render a shot's depth, and returns the copies of its cameras."""
    _set_depth_output(scene)
    scene.render.pixel_aspect_x = max(shot.pixel_aspect, 1)
    scene.render.pixel_aspect_y = max(1 / shot.pixel_aspect, 1)
    if with_scenery:
        for obj in find_rendered_objects() - {part for _, outfit in shot.actors for part in outfit.parts}:
            scene.collection.objects.link(obj)
    doubles = {}
    for take, outfit in shot.actors:
        double = doubles[outfit] = make_double(take, outfit, scene)
        if not double.meshes:
            mannequin = add_mannequin(scene, take, double.armature)
            if not is_always_hidden(double.armature, "hide_render"):  # so it is hidden and shown with its armature
                drive_by(mannequin, "hide_render", double.armature)
    return add_cameras(scene, shot, doubles)


def _set_depth_output(scene: bpy.types.Scene) -> None:
    """Makes the depth pass the picture, in a file of floats, to which no view transform is applied."""
    scene.display.render_aa = "OFF"
    scene.view_layers[0].use_pass_z = True
    scene.render.image_settings.file_format = "OPEN_EXR"
    scene.render.image_settings.color_depth = "32"
    scene.render.compositor_device = "CPU"
    if bpy.app.version >= (5, 0):
        tree = scene.compositing_node_group = bpy.data.node_groups.new(NAME, "CompositorNodeTree")
        tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
        output = tree.nodes.new("NodeGroupOutput")
    else:
        scene.use_nodes = True
        tree = scene.node_tree
        tree.nodes.clear()
        output = tree.nodes.new("CompositorNodeComposite")
    passes = tree.nodes.new("CompositorNodeRLayers")
    passes.scene = scene
    tree.links.new(passes.outputs["Depth"], output.inputs[0])
