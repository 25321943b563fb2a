"""Puts back what Blender drops when a window shows another scene for a moment."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy

from . import moments
from .keys import layers
from .scratch import all_ids


@contextmanager
def undisturbed() -> Iterator[None]:
    """Its body must not yield to the interface, or the artist's own changes would be taken back too."""
    with _keeping_unkeyed_changes(), _keeping_camera_views():
        yield


@contextmanager
def _keeping_unkeyed_changes() -> Iterator[None]:
    """A scene that is shown again plays its keys afresh, over any pose that the artist has yet to key."""
    blocks = list(all_ids())
    blocks += [block.node_tree for block in blocks if getattr(block, "node_tree", None)]
    animated = [block for block in blocks if getattr(block, "animation_data", None)]
    before = {block: moments.read_values(block, layers.keyed(layers.playing(block))) for block in animated}
    try:
        yield
    finally:
        bpy.context.view_layer.update()
        for block, values in before.items():
            moments.write_values(block, values)
        bpy.context.view_layer.update()


@contextmanager
def _keeping_camera_views() -> Iterator[None]:
    """A viewport stops looking through its camera when it is shown a scene that has none."""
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
