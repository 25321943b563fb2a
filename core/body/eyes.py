"""Finds a body's eyes."""

from . import names
from .anatomy import SIDES
from .body import Body

_NOT_EYEBALL = "lid|brow|lash|bag|socket|corner|target|aim|look|track|control|ctrl|master|light|shine|end$|tip$|nub$"


def find_eyes(body: Body) -> list[int]:
    """The joints that turn the eyeballs: one for each side, or none."""
    if "head" not in body.roles:
        return []
    skeleton = body.skeleton
    found: dict[str, int] = {}
    for joint in skeleton.subtree(body.roles["head"])[1:]:
        name = skeleton.names[joint]
        if names.matches(name, "eye") and not names.matches(name, _NOT_EYEBALL):
            found.setdefault(names.find_side(name), joint)
    return [found[side] for side in SIDES] if set(SIDES) <= set(found) else []
