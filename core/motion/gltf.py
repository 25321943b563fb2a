"""Gives a glTF file of animated nodes the skin without which an importer makes no skeleton of them."""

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
    if not contents.startswith(b"glTF"):
        return _add_skin_to_json(contents, path.parent)
    magic, version, _, length, kind = GLB_HEADER.unpack_from(contents)
    end = GLB_HEADER.size + length
    text = _add_skin_to_json(contents[GLB_HEADER.size : end], path.parent)
    if text is None:
        return None
    text += b" " * (-len(text) % 4)
    chunks = text + contents[end:]
    return GLB_HEADER.pack(magic, version, GLB_HEADER.size + len(chunks), len(text), kind) + chunks


def _add_skin_to_json(text: bytes, folder: Path) -> bytes | None:
    document = json.loads(text)
    joints = _find_animated_joints(document)
    if document.get("skins") or not joints:
        return None
    document["skins"] = [{"joints": joints}]
    for node in document["nodes"]:
        node.pop("mesh", None)
    for buffer in document.get("buffers", []):
        if not buffer.get("uri", "data:").startswith("data:"):
            data = (folder / unquote(buffer["uri"])).read_bytes()
            buffer["uri"] = "data:application/octet-stream;base64," + b64encode(data).decode()
    return json.dumps(document).encode()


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
