"""Reads and writes glTF's container, and adds the skin without which an importer makes no skeleton of nodes."""

import json
import struct
from base64 import b64encode
from pathlib import Path
from typing import Any
from urllib.parse import unquote

GLB_HEADER = struct.Struct("<4sIII4s")  # magic, version and length; then the first chunk's length and kind


def add_skin(path: Path) -> bytes | None:
    """Returns a valid file's contents, self-contained and with no meshes, with each animated tree of nodes as joints.

    None if it has a skin already, or nothing moves.
    """
    contents = path.read_bytes()
    is_binary = contents.startswith(b"glTF")
    document, chunks = unpack_glb(contents) if is_binary else (json.loads(contents), b"")
    joints = _find_animated_joints(document)
    if document.get("skins") or not joints:
        return None
    document["skins"] = [{"joints": joints}]
    for node in document["nodes"]:
        node.pop("mesh", None)
    for buffer in document.get("buffers", []):
        if not buffer.get("uri", "data:").startswith("data:"):
            buffer["uri"] = encode_uri((path.parent / unquote(buffer["uri"])).read_bytes())
    return pack_glb(document, chunks) if is_binary else json.dumps(document).encode()


def unpack_glb(contents: bytes) -> tuple[dict[str, Any], bytearray]:
    """A .glb file's document, and the chunks that follow it."""
    end = GLB_HEADER.size + GLB_HEADER.unpack_from(contents)[3]
    return json.loads(contents[GLB_HEADER.size : end]), bytearray(contents[end:])


def pack_glb(document: dict[str, Any], chunks: bytes | bytearray) -> bytes:
    text = json.dumps(document, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)  # chunks are aligned to four bytes
    return GLB_HEADER.pack(b"glTF", 2, GLB_HEADER.size + len(text) + len(chunks), len(text), b"JSON") + text + chunks


def encode_uri(data: bytes | memoryview) -> str:
    return "data:application/octet-stream;base64," + b64encode(data).decode()


def _find_animated_joints(document: dict[str, Any]) -> list[int]:
    nodes = document.get("nodes", [])
    targets = [channel["target"] for animation in document.get("animations", []) for channel in animation["channels"]]
    turning = {target.get("node") for target in targets if target["path"] == "rotation"}
    children = {child for node in nodes for child in node.get("children", [])}
    joints = []
    for root in sorted(set(range(len(nodes))) - children):
        tree = [root]
        for node in tree:
            tree.extend(nodes[node].get("children", []))
        if len(turning.intersection(tree)) > 1:  # or it is a prop or a camera
            joints += tree
    return joints
