"""Writes the context's scene as one whole glTF file."""

import json
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...core.motion.gltf import encode_uri, pack_glb, unpack_glb

UNITS_PER_METRE = 1
CHUNK_HEADER = 8  # bytes


def write(path: Path) -> None:
    """Writes the context's scene. A .gltf has its buffer inside, like a .glb."""
    render = bpy.context.scene.render
    # The exporter's clock is wrong at rates such as 23.976, so it is given a whole rate, and corrected after.
    stretch = render.fps_base
    render.fps_base = 1
    binary = path.with_suffix(".glb")
    bpy.ops.export_scene.gltf(
        filepath=str(binary),
        use_active_scene=True,
        export_current_frame=True,  # on which the objects rest
        export_animation_mode="SCENE",
        export_anim_scene_split_object=False,
    )
    document, chunk = unpack_glb(binary.read_bytes())
    buffer = memoryview(chunk)[CHUNK_HEADER:]
    _stretch_time(document, buffer, stretch)
    if path == binary:
        path.write_bytes(pack_glb(document, chunk))
    else:
        document["buffers"][0]["uri"] = encode_uri(buffer)
        path.write_text(json.dumps(document), encoding="utf-8")


def _stretch_time(document: dict[str, Any], buffer: memoryview, factor: float) -> None:
    """Multiplies the time of every key, in place."""
    clocks = {sampler["input"] for animation in document.get("animations", ()) for sampler in animation["samplers"]}
    for index in clocks:
        accessor = document["accessors"][index]
        view = document["bufferViews"][accessor["bufferView"]]
        start = view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
        times = np.frombuffer(buffer, "<f4", accessor["count"], start)
        times *= factor
        accessor["min"] = [float(times.min())]
        accessor["max"] = [float(times.max())]
