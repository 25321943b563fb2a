"""How a thing of any shape is held: in which hands, and where on it the palms are.

A hold has its own axes, from the thing's middle: +X is the way that its carrier faces, and +Z is up as it stood.
"""

from functools import lru_cache
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from ..arrays import Array, X, Y, Z, norm, to_xy, to_xyz, wrap
from ..body.hands import Hand
from ..motion import quat
from .aims import Place

# A hold is before the body in one hand or in both, or else at the side: by its top, or by its flat and turned on edge.
ONE_HAND, BOTH_HANDS, HANGING, ON_EDGE = "one hand", "both hands", "hanging", "on edge"
# Metres, for a body of adult size. All are halves of the thing's sizes.
ONE_HANDED = 0.09  # the width of the widest thing that one hand carries by choice
FISTFUL = 0.07  # the length of what the fingers close round, and the most of a thing that is behind a lone palm
ONE_HANDED_LENGTH = 0.16
ARMFUL = 0.4  # the width of the widest thing that is taken by its ends by choice
FOREARM_DEEP = 0.16  # the most of a thing that is between two palms and the body
OVER_PALMS = 0.3  # and the most that is above them, so that a short body does not bow into it
CASE_WIDTHS, CASE_HEIGHTS = (0.04, 0.13), (0.15, 0.38)
FLAT = 0.06  # the height of a long thing that is taken by its flat

CASE_LENGTH = 1.5  # times its width, at least
PITCH = np.radians(-15)  # of a hand before the body
STEEP = 1.0  # the slope of a hand that a thing hangs from, which must do for lifting it off a table too
ROUND_HANDLE = 0.4  # of a hand's size, from the palm down to the top of what hangs from it


class Shape(NamedTuple):
    """A thing as it stands, in the axes of the upright box round it. That is longest along X."""

    half: Place  # of the box's sizes
    yaw: float | None  # of the box. None for a thing that is as good to take from any side
    surface: tuple[Place, ...]  # points all over the thing, from the box's middle

    @staticmethod
    def round(radius: float, height: float) -> "Shape":
        return Shape((radius, radius, height), None, ((0, radius, 0), (0, -radius, 0)))


class PropHold(NamedTuple):
    kind: str
    half: Place  # of the thing's sizes
    left: Place  # where that hand touches it
    right: Place
    square_on: float | None  # the yaw of these axes as the thing stands, unless any will do

    @property
    def is_at_side(self) -> bool:
        return self.kind in (HANGING, ON_EDGE)

    @property
    def best_approach(self) -> float | None:
        """The yaw from which it is best picked up, or the opposite one. None if a wrist can make up for any."""
        if self.square_on is None or self.kind == ONE_HAND:
            return None
        return self.square_on + self.is_at_side * np.pi / 2

    @property
    def carried_half(self) -> Place:
        """Half of the thing's length, width and height as it is carried, which may be on edge."""
        length, width, height = self.half
        return (length, height, width) if self.kind == ON_EDGE else self.half

    def list_edges(self, half: Place, margin: float) -> Array:
        """The (12, 2, 3) edges of a box of these half sizes, grown by a margin. A round thing has one inside."""
        corners = np.array(list(product((-1, 1), repeat=3)))
        edges = np.array([(a, b) for a, b in combinations(corners, 2) if (a != b).sum() == 1])
        inside = 1 if self.square_on is not None else np.sqrt([0.5, 0.5, 1])
        return edges * np.maximum(np.multiply(half, inside) + margin, 0)

    def hand_turn(self, hand: Hand) -> Array:
        """The wrist's rotation in the hold's axes."""
        inward = -hand.outward * Y
        if self.is_at_side:
            return hand.facing(-inward - STEEP * Z * (self.kind == HANGING), inward - Z)
        return quat.multiply(quat.about(Y, -PITCH), hand.facing(X, inward))

    def grasp(self, hand: Hand) -> Array:
        """The offset from the wrist to the thing's middle, in the stance."""
        palm = np.array(self.left if hand.side == "L" else self.right)
        palm = palm + Z * ROUND_HANDLE * hand.size * (self.kind == HANGING)
        return hand.palm - quat.rotate(quat.inverse(self.hand_turn(hand)), palm)

    def finger_pose(self, scale: float) -> str:
        """Fingers close round what is slim, and lie along any other thing."""
        if self.kind == HANGING or self._is_fistful(scale):
            return "grip"
        return "open" if self.kind == ONE_HAND else "flat"

    def _is_fistful(self, scale: float) -> bool:
        if self.kind == ON_EDGE:
            return self.half[1] < FISTFUL * scale / 2
        return self.kind == ONE_HAND and (self.square_on is None or abs(self.left[0] + self.right[0]) < FISTFUL * scale)


@lru_cache(maxsize=64)
def choose_hold(shape: Shape, approach: float, scale: float) -> PropHold:
    """The hold that a body of this size takes on a thing that it comes to with this yaw."""
    half, surface = np.array(shape.half), np.array(shape.surface)
    kind, is_crosswise = _choose_kind(shape, approach, scale)
    square_on = None
    if shape.yaw is not None:
        square_on = approach + float(wrap(2 * (shape.yaw + is_crosswise * np.pi / 2 - approach))) / 2
        surface = to_xyz(to_xy(surface) * np.exp(1j * (shape.yaw - square_on)), surface[:, 2])
        half = half[[1, 0, 2]] if is_crosswise else half
    if kind in (HANGING, ON_EDGE):
        left = right = _find_nearest(surface, half * Z)
    else:
        behind = FOREARM_DEEP if kind == BOTH_HANDS else FISTFUL / 2
        back = max(half[0] - behind * scale, 0) * (square_on is not None)
        up = max(half[2] - OVER_PALMS * scale, 0) * (kind == BOTH_HANDS)
        left, right = (_find_nearest(surface, side * half * Y - back * X + up * Z) for side in (1, -1))
    return PropHold(kind, tuple(half.tolist()), tuple(left.tolist()), tuple(right.tolist()), square_on)


def _choose_kind(shape: Shape, approach: float, scale: float) -> tuple[str, bool]:
    """The kind of hold, and whether the thing's length then lies across the body."""
    half, surface = np.array(shape.half), np.array(shape.surface)
    # It is measured where a hand would go, so that a broom is as slim as its stick.
    spans = [_find_nearest(surface, half * way) - _find_nearest(surface, -half * way) for way in (X, Y)]
    length, width, height = np.array([spans[0][0] / 2, spans[1][1] / 2, half[2]]) / scale
    if width <= ONE_HANDED and length <= ONE_HANDED_LENGTH:
        return ONE_HAND, False
    if shape.yaw is None:
        return BOTH_HANDS, False
    is_slim, is_long = width <= CASE_WIDTHS[1] and height <= CASE_HEIGHTS[1], length > ARMFUL
    if is_long and is_slim:
        return ON_EDGE if height <= FLAT else HANGING, False
    if is_slim and width >= CASE_WIDTHS[0] and height >= CASE_HEIGHTS[0] and length >= CASE_LENGTH * width:
        return HANGING, False
    is_broadside = abs(wrap(2 * (shape.yaw - approach))) > np.pi / 2
    return BOTH_HANDS, width <= ONE_HANDED or (is_broadside and not is_long)


def _find_nearest(points: Array, place: Array) -> Array:
    return points[norm(points - place).argmin()]
