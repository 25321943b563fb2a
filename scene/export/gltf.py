"""Writes the context's scene as one whole glTF file."""

import base64
import json
import struct
from pathlib import Path
from typing import Any

import bpy
import numpy as np

UNITS_PER_METRE = 1
HEADER = struct.Struct("<4sII")  # of a .glb: its magic word, version and length
CHUNK = struct.Struct("<I4s")  # the length and kind of what follows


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
    document, buffer = _unpack(binary.read_bytes())
    _stretch_time(document, buffer, stretch)
    if path == binary:
        path.write_bytes(_pack(document, buffer))
    else:
        document["buffers"][0]["uri"] = "data:application/octet-stream;base64," + base64.b64encode(buffer).decode()
        path.write_text(json.dumps(document), encoding="utf-8")


def _unpack(data: bytes) -> tuple[dict[str, Any], bytearray]:
    length, _ = CHUNK.unpack_from(data, HEADER.size)
    start = HEADER.size + CHUNK.size
    return json.loads(data[start : start + length]), bytearray(data[start + length + CHUNK.size :])


def _pack(document: dict[str, Any], buffer: bytearray) -> bytes:
    text = json.dumps(document, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)  # chunks are aligned to four bytes
    body = CHUNK.pack(len(text), b"JSON") + text + CHUNK.pack(len(buffer), b"BIN\0") + buffer
    return HEADER.pack(b"glTF", 2, HEADER.size + len(body)) + body


def _stretch_time(document: dict[str, Any], buffer: bytearray, factor: float) -> None:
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
