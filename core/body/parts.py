"""The pieces that a body is divided into, the parts of it that can be asked for, and its fingers and eyes."""

import numpy as np

from ..arrays import Array
from . import names
from .anatomy import SIDES
from .body import Body

PIECES = ("hips", "spine", "head", "arm.L", "arm.R", "leg.L", "leg.R")
PARTS = {  # that can be made alone
    "upper": ("spine", "head", "arm.L", "arm.R"),
    "arms": ("arm.L", "arm.R"),
    "arm.L": ("arm.L",),
    "arm.R": ("arm.R",),
    "head": ("head",),
    "legs": ("leg.L", "leg.R"),
}

_NOT_EYEBALL = "lid|brow|lash|bag|socket|corner|target|aim|look|track|control|ctrl|master|light|shine|end$|tip$|nub$"


def find_pieces_outside(parts: str | None) -> Array:
    """For each of PIECES: whether it lies outside the named part. None names the whole body."""
    return ~np.isin(PIECES, PIECES if parts is None else PARTS[parts])


def assign_pieces(body: Body) -> Array:
    """For each joint, an index into PIECES."""
    skeleton = body.skeleton
    pieces = np.zeros(len(skeleton), np.int64)
    tops = {"spine": body.spine[:1], "head": body.neck[:1]}
    for side in "LR":
        tops[f"arm.{side}"] = skeleton.chain_from(body.chest, body.roles.get(f"hand.{side}", -1))[:1]
        tops[f"leg.{side}"] = [body.roles[f"thigh.{side}"]]
    for piece, joints in tops.items():
        for joint in joints:
            pieces[skeleton.subtree(joint)] = PIECES.index(piece)
    return pieces


def list_finger_joints(body: Body) -> list[int]:
    hands = [] if body.legs[0].paw else [body.roles[role] for role in ("hand.L", "hand.R") if role in body.roles]
    return [joint for hand in hands for joint in body.skeleton.subtree(hand)[1:]]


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
