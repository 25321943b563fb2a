"""The core and the API are in metres. Blender's coordinates are in the scene's own unit."""

import bpy


def metres_per_unit(scene: bpy.types.Scene | None = None) -> float:
    """With no unit system, Blender itself ignores the unit scale."""
    units = (scene or bpy.context.scene).unit_settings
    return 1.0 if units.system == "NONE" else float(f"{units.scale_length:.7g}")
