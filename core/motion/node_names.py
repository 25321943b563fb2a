"""Gives each node of an FBX or glTF file a name of its own. Engines bind an animation to nodes by their names."""

import re
from collections.abc import Sequence
from itertools import count

from .bvh import MAX_NAME_BYTES

SHORTEST_NAMESPACE = 3  # bytes


class NodeNames:
    """The names that have been given out in one file."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def claim(self, name: str) -> str:
        """Returns the name itself if it is free, or else with a number after it."""
        endings = (f"_{number}" if number > 1 else "" for number in count(1))
        candidates = (_truncate(name, MAX_NAME_BYTES - len(ending)) + ending if ending else name for ending in endings)
        free = next(candidate for candidate in candidates if _comparison_key(candidate) not in self._taken)
        self._taken.add(_comparison_key(free))
        return free

    def claim_skeleton(self, bones: Sequence[str], character: str) -> tuple[str, ...]:
        """Returns the bones' own names if all are free, or else with the character's as a namespace: `Ann:Hips`."""
        if self._taken.isdisjoint(map(_comparison_key, bones)):
            return tuple(map(self.claim, bones))
        return tuple(self.claim(_add_namespace(bone, character)) for bone in bones)


def _add_namespace(bone: str, character: str) -> str:
    """Prefixes a bone's name with its character's, whose start is cut to fit, since copies differ at the end."""
    room = max(MAX_NAME_BYTES - len(bone.encode()) - 1, SHORTEST_NAMESPACE)
    namespace = character.encode()[-room:].decode(errors="ignore")
    return _truncate(f"{namespace}:{bone}", MAX_NAME_BYTES)


def _truncate(name: str, size: int) -> str:
    return name.encode()[:size].decode(errors="ignore")


def _comparison_key(name: str) -> str:
    """A name as importers compare it: Unreal ignores case, and three.js drops some punctuation and replaces spaces."""
    return re.sub(r"[\[\].:/]", "", re.sub(r"\s", "_", name)).lower()
