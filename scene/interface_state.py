"""Has Blender's operators work in a scratch scene, and puts back what Blender drops meanwhile."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import bpy

from . import object_state
from .keys import layers
from .scratch import list_all_ids, renew_context, use_scratch_scene


@contextmanager
def work_in_scratch_scene() -> Iterator[bpy.types.Scene]:
    """Makes operators act on an empty scene. Its body must not yield, or the artist's changes would be undone too."""
    with _preserve_interface_state(), use_scratch_scene() as scene, ExitStack() as undo:
        renew_context()
        undo.callback(renew_context)
        if window := bpy.context.window:  # importers look at it, so a context override is not enough
            undo.callback(setattr, window, "view_layer", window.view_layer)
            undo.callback(setattr, window, "scene", window.scene)
            window.scene = scene
        else:
            undo.enter_context(bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]))
        yield scene


@contextmanager
def _preserve_interface_state() -> Iterator[None]:
    """Restores unkeyed poses and camera views.

    A scene that is shown again plays its keys afresh, and a viewport leaves its camera for a scene that has none.
    """
    blocks = list(list_all_ids())
    blocks += [block.node_tree for block in blocks if getattr(block, "node_tree", None)]
    animated = [block for block in blocks if getattr(block, "animation_data", None)]
    before = {block: object_state.read_values(block, layers.list_channels(layers.playing(block))) for block in animated}
    areas = bpy.context.window.screen.areas if bpy.context.window else ()
    spaces = [space for area in areas for space in area.spaces if space.type == "VIEW_3D"]
    cameras = [(space, space.camera) for space in spaces]
    views = [view for space in spaces for view in (space.region_3d, *space.region_quadviews) if view]
    through_camera = [view for view in views if view.view_perspective == "CAMERA"]
    try:
        yield
    finally:
        for space, camera in cameras:
            space.camera = camera
        for view in through_camera:
            view.view_perspective = "CAMERA"
        bpy.context.view_layer.update()
        for block, values in before.items():
            object_state.write_values(block, values)
        bpy.context.view_layer.update()
