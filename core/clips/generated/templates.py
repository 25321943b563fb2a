"""The generators' skeletons: which joint of a file is which, and a T-pose of our own for each.

Y is up, Z forward and X left. The poses are those of a plain adult, to the centimetre, and come from no body model.
All figures share Mixamo's names, whatever their own are.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...arrays import Array, Y, Z, norm, unit
from ...motion.skeleton import Skeleton, sum_offsets

SIDES = ("Left", "Right")
CENTIMETRE = 0.01
# Beyond the last joint of a chain, as shares of the thigh's length.
HEAD_LENGTH = 0.45
HAND_LENGTH = 0.4
END_LENGTH = 0.06
TOE_LENGTH = 0.15


class _JointRow(NamedTuple):
    """A joint, or a left one and its twin."""

    name: str
    parent: str
    offset: tuple[float, float, float]  # centimetres from the parent
    columns: tuple[int, ...]  # in the file: one, or the left and the right


@dataclass(frozen=True, eq=False)
class SkeletonTemplate:
    names: tuple[str, ...]
    parents: tuple[int, ...]
    offsets: Array  # (joints, 3) metres
    columns: list[int]  # where each joint is among a file's

    def joint(self, name: str) -> int:
        return self.names.index(name)

    def pair(self, part: str) -> list[int]:
        return [self.joint(side + part) for side in SIDES]

    @property
    def twins(self) -> list[int]:
        swapped = [name.replace(*(SIDES if name.startswith("Left") else SIDES[::-1])) for name in self.names]
        return [self.joint(name) for name in swapped]

    def make_skeleton(self) -> Skeleton:
        """The template's skeleton, with the hips at the origin."""
        rest = sum_offsets(self.parents, self.offsets)
        tips = np.array([self._find_tip(joint, rest) for joint in range(len(rest))])
        return Skeleton(self.names, self.parents, rest, tips)

    def _find_tip(self, joint: int, rest: Array) -> Array:
        name, along = self.names[joint], unit(self.offsets[joint])
        thigh = norm(self.offsets[self.joint("LeftLeg")])
        if name.endswith("Hand"):
            return rest[joint] + HAND_LENGTH * thigh * along
        if joint in self.parents:
            return rest[self.parents.index(joint)]
        if name == "Head":
            return rest[joint] + HEAD_LENGTH * thigh * Y
        return rest[joint] + thigh * (TOE_LENGTH * Z if name.endswith("ToeBase") else END_LENGTH * along)


def _make_template(rows: Sequence[_JointRow]) -> SkeletonTemplate:
    names: list[str] = []
    parents, offsets, columns = [], [], []
    for name, parent, (x, y, z), places in rows:
        for side, sign, column in zip(SIDES if len(places) == 2 else [""], (1, -1), places, strict=False):
            above = parent if parent in names else side + parent
            parents.append(names.index(above) if parent else -1)
            names.append(side + name)
            offsets.append((sign * x, y, z))
            columns.append(column)
    return SkeletonTemplate(tuple(names), tuple(parents), CENTIMETRE * np.array(offsets), columns)


def _make_finger(name: str, parent: str, knuckle: tuple[float, float, float], left: int, right: int) -> list[_JointRow]:
    bone = (2, 0, 2) if name == "Thumb" else (3, 0, 0)
    return _make_chain(parent, (left, right), **{f"Hand{name}1": knuckle, f"Hand{name}2": bone, f"Hand{name}3": bone})


def _make_finger_with_palm(name: str, across: float, left: int, right: int) -> list[_JointRow]:
    palm = _JointRow(f"Hand{name}Metacarpal", "Hand", (3, 0, across / 2), (left, right))
    return [palm, *_make_finger(name, palm.name, (6, 0, across / 2), left + 1, right + 1)]


def _make_chain(parent: str, starts: tuple[int, int], **offsets: tuple[float, float, float]) -> list[_JointRow]:
    """Joints that follow each other in the file, from a left and a right start."""
    rows = []
    for n, (name, offset) in enumerate(offsets.items()):
        rows.append(_JointRow(name, parent, offset, (starts[0] + n, starts[1] + n)))
        parent = name
    return rows


def _make_soma(arms: tuple[int, int], legs: tuple[int, int]) -> list[_JointRow]:
    """Kimodo's skeleton, given where its limbs begin in the file."""
    return [
        _JointRow("Hips", "", (0, 0, 0), (0,)),
        _JointRow("Spine", "Hips", (0, 5, 0), (1,)),
        _JointRow("Spine1", "Spine", (0, 7, 0), (2,)),
        _JointRow("Spine2", "Spine1", (0, 8, -1), (3,)),
        _JointRow("Neck", "Spine2", (0, 26, -1), (4,)),
        _JointRow("Neck1", "Neck", (0, 8, 2), (5,)),
        _JointRow("Head", "Neck1", (0, 6, 2), (6,)),
        *_make_chain("Spine2", arms, Shoulder=(2, 23, 5), Arm=(15, 0, -5), ForeArm=(29, 0, 0), Hand=(27, 0, 0)),
        *_make_chain("Hips", legs, UpLeg=(10, -8, 3), Leg=(0, -43, -1), Foot=(0, -42, -3), ToeBase=(0, -5, 13)),
    ]


_SMPL = [
    _JointRow("Hips", "", (0, 0, 0), (0,)),
    _JointRow("Spine", "Hips", (0, 12, -3), (3,)),
    _JointRow("Spine1", "Spine", (0, 14, 1), (6,)),
    _JointRow("Spine2", "Spine1", (0, 6, 2), (9,)),
    _JointRow("Neck", "Spine2", (0, 21, -4), (12,)),
    _JointRow("Head", "Neck", (0, 9, 5), (15,)),
    _JointRow("Shoulder", "Spine2", (8, 12, -3), (13, 14)),
    _JointRow("Arm", "Shoulder", (10, 3, -1), (16, 17)),
    _JointRow("ForeArm", "Arm", (26, -1, -2), (18, 19)),
    _JointRow("Hand", "ForeArm", (26, 1, 0), (20, 21)),
    _JointRow("UpLeg", "Hips", (7, -9, -1), (1, 2)),
    _JointRow("Leg", "UpLeg", (4, -38, 0), (4, 5)),
    _JointRow("Foot", "Leg", (-1, -41, -4), (7, 8)),
    _JointRow("ToeBase", "Foot", (3, -6, 12), (10, 11)),
]
_SMPL_FINGERS = [
    *_make_finger("Index", "Hand", (9, 0, 2), 22, 37),
    *_make_finger("Middle", "Hand", (10, 0, 0), 25, 40),
    *_make_finger("Pinky", "Hand", (8, -1, -4), 28, 43),
    *_make_finger("Ring", "Hand", (9, 0, -2), 31, 46),
    *_make_finger("Thumb", "Hand", (3, -1, 3), 34, 49),
]
_SOMA_77 = _make_soma((11, 39), (67, 72))
_SOMA_FINGERS = [
    *_make_finger("Thumb", "Hand", (3, -1, 3), 15, 43),
    *_make_finger_with_palm("Index", 2, 19, 47),
    *_make_finger_with_palm("Middle", 0, 24, 52),
    *_make_finger_with_palm("Ring", -2, 29, 57),
    *_make_finger_with_palm("Pinky", -4, 34, 62),
]
_KIT = [
    _JointRow("Hips", "", (0, 0, 0), (0,)),
    _JointRow("Spine", "Hips", (0, 7, 0), (1,)),
    _JointRow("Spine1", "Spine", (0, 11, 0), (2,)),
    _JointRow("Neck", "Spine1", (0, 34, 0), (3,)),
    _JointRow("Head", "Neck", (0, 7, 0), (4,)),
    *_make_chain("Spine1", (5, 8), Arm=(19, 31, 0), ForeArm=(31, 0, 0), Hand=(25, 0, 0)),
    *_make_chain("Hips", (11, 16), UpLeg=(9, 0, 0), Leg=(0, -42, 0), Foot=(0, -42, 0)),
    _JointRow("ToeBase", "Foot", (0, -5, 14), (15, 20)),
]

SMPL = _make_template(_SMPL)
SMPL_WITH_FINGERS = _make_template(_SMPL + _SMPL_FINGERS)
SOMA_30 = _make_template(_make_soma((10, 16), (22, 26)))
SOMA_77 = _make_template(_SOMA_77)
SOMA_WITH_FINGERS = _make_template(_SOMA_77 + _SOMA_FINGERS)
KIT = _make_template(_KIT)
