"""Properties that hold the path of a file or a folder."""

from typing import Any

import bpy
from bpy.props import StringProperty

# From 4.5, a property must say that it takes paths relative to the .blend. Earlier versions refuse the option.
_RELATIVE = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()


def path_property(subtype: str = "FILE_PATH", options: frozenset[str] | set[str] = frozenset(), **settings: Any) -> Any:
    """A StringProperty for a path that may begin with //."""
    return StringProperty(subtype=subtype, options=_RELATIVE | options, **settings)
