"""Puts back what Blender drops when a window shows another scene for a moment."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy

from . import object_state
from .keys import layers
from .scratch import list_all_ids


@contextmanager
def preserve_interface_state() -> Iterator[None]:
    """Restores unkeyed poses and camera views. Its body must not yield, or the artist's changes would be undone too.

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
