"""Blender's own add-ons that read and write FBX and glTF. An extension may use them, but not switch them on."""

from pathlib import Path

import bpy

from ..core.errors import StridepathError

_GLTF = ("gltf", "glTF 2.0 format")
ADD_ONS = {".fbx": ("fbx", "FBX format"), ".glb": _GLTF, ".gltf": _GLTF}  # each one's operator and title


def check_add_on(file: Path) -> None:
    """Refuses a file whose format needs an add-on that is switched off."""
    if file.suffix.lower() not in ADD_ONS:
        return
    operator, title = ADD_ONS[file.suffix.lower()]
    if operator not in dir(bpy.ops.export_scene):
        raise StridepathError(f"{file.name} needs Blender's add-on {title!r}. Tick it in Preferences, under Add-ons")
