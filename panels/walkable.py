"""Draws where the character can walk."""

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ..core.arrays import Array
from ..operators.sets import walkable
from ..scene.units import metres_per_unit

COLOUR = (0.1, 0.75, 0.45, 0.4)


class _Batch:
    """The patches as they are drawn, made again only when they change, since a building has many."""

    def __init__(self) -> None:
        self.patches: Array | None = None
        self.batch: gpu.types.GPUBatch | None = None

    def of(self, patches: Array, shader: gpu.types.GPUShader) -> gpu.types.GPUBatch:
        if patches is not self.patches:
            corners = patches[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3) / metres_per_unit()
            self.patches, self.batch = patches, batch_for_shader(shader, "TRIS", {"pos": corners.astype(np.float32)})
        return self.batch


_batch = _Batch()


def draw() -> None:
    context, patches = bpy.context, walkable.patches
    is_shown = context.space_data.overlay.show_overlays and context.window_manager.stridepath_walkable
    if not is_shown or patches is None or not len(patches):
        return
    shader = gpu.shader.from_builtin("UNIFORM_COLOR")
    shader.bind()
    shader.uniform_float("color", COLOUR)
    gpu.state.blend_set("ALPHA")
    gpu.state.depth_test_set("LESS_EQUAL")
    _batch.of(patches, shader).draw(shader)
    gpu.state.depth_test_set("NONE")
    gpu.state.blend_set("NONE")
