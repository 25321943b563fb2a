"""Figures that say how a gait is done, by which a network's strides are compared with its clips'."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array, norm
from ..body.anatomy import joint_pair
from ..body.body import Body
from ..clips.frames import RATE, Frames

# By how much each figure may differ without its showing: the larger of an amount and a share of itself.
TOLERANCES = {
    "lean": (np.radians(6), 0.0),
    "height": (0.05, 0.0),
    "swing": (0.02, 0.25),
    "lift": (0.03, 0.3),
    "cadence": (0.0, 0.2),
    "flight": (0.12, 0.4),
    "duty": (0.12, 0.4),
}
POSTURE = ("lean", "swing", "lift")


class StrideFigures(NamedTuple):
    """The figures of one stride. Lengths are in metres, for a body of adult size."""

    lean: float  # radians by which the trunk is tipped forward
    height: float  # of the hips
    swing: float  # the RMS distance of the hands from their mean places, about the hips
    lift: float  # from an ankle's lowest to its highest
    cadence: float  # strides a second
    flight: float  # the share of the time with no foot down
    duty: float  # the least share of the time that any one foot is down
    jerk: float  # m/s^3: the mean of the limbs' joints


def measure_stride(body: Body, stride: Frames) -> StrideFigures:
    """Measures one whole cycle of a gait."""
    positions = stride.to_motion(body).positions / body.scale
    hips = body.hips(positions)
    trunk = (body.shoulders(positions) - hips).mean(axis=0)
    hands = positions[:, joint_pair(body.roles, "hand")] - hips[:, None]
    ankles = positions[:, [leg.ankle for leg in body.legs], 2]
    return StrideFigures(
        lean=float(np.arctan2(trunk[0], trunk[2])),
        height=float(hips[:, 2].mean()),
        swing=float(np.sqrt(hands.var(axis=0).sum() / max(hands.shape[1], 1))),
        lift=float(np.ptp(ankles, axis=0).mean()),
        cadence=RATE / len(stride),
        flight=float(1 - stride.contacts.any(axis=1).mean()),
        duty=float(stride.contacts.mean(axis=0).min()),
        jerk=float(norm(np.diff(positions[:, body.landmarks], 3, axis=0)).mean() * RATE**3),
    )


def measure_strides(body: Body, strides: Sequence[Frames]) -> Array:
    """The (strides, figures) table of these whole cycles."""
    return np.array([measure_stride(body, stride) for stride in strides]).reshape(-1, len(StrideFigures._fields))


def find_median_figures(table: Array) -> StrideFigures:
    return StrideFigures(*np.median(table, axis=0).tolist())


def measure_unlikeness(own: StrideFigures, other: StrideFigures) -> float:
    """How far two strides differ in the figure of their posture that differs most. Over 1, it shows."""
    return max(abs(getattr(own, name) - getattr(other, name)) / find_tolerance(name, other) for name in POSTURE)


def find_tolerance(name: str, figures: StrideFigures) -> float:
    """The most by which the named figure can differ from its value in these without its showing."""
    least, share = TOLERANCES[name]
    return max(least, share * float(getattr(figures, name)))
