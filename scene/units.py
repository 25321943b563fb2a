"""The core and the API are in metres. Blender's coordinates are in the scene's own unit."""

import bpy
import numpy as np
from mathutils import Matrix

from ..core.arrays import Array


def metres_per_unit() -> float:
    """The metres in one of the scene's units. With no unit system, Blender itself ignores the unit scale."""
    units = bpy.context.scene.unit_settings
    return 1.0 if units.system == "NONE" else float(f"{units.scale_length:.7g}")


def into_metres(world: Matrix | Array) -> Array:
    """A world matrix of Blender's, as one that takes the same local points to metres."""
    matrix = np.array(world, np.float64)
    matrix[..., :3, :] *= metres_per_unit()
    return matrix
