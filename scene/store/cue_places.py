"""Where a stored cue is. It moves with the curve's object, and stays in the world when the points are edited."""

import bpy
import numpy as np
from bpy.props import FloatProperty, FloatVectorProperty

from ...core.arrays import Array, dot, norm
from ...core.motion import matrices
from ...core.path.path import Path
from ..units import into_metres
from .records import Record

NEARLY_AS_CLOSE = 0.3  # metres: a pass of the curve this much further off than the nearest may still be the cue's own
COST_OF_SLIDING = 0.1  # metres off the curve that are as bad as a metre along it
HEADING_REACH = 1e-3  # metres either side of a cue, between which its heading is taken
ROUNDING = 1e-5  # of a coordinate's size: well above what single precision loses in applying a transform


def properties() -> dict[str, object]:
    """The properties of a record that has a place on its curve."""
    return {
        "place": FloatVectorProperty(description="Where the cue is, in the curve's own space"),
        "heading": FloatVectorProperty(description="The way that the curve ran there, in its own space"),
        "share": FloatProperty(description="How much of the curve came before it"),
        "seen_basis": FloatVectorProperty(description="The curve object's transform when it was last seen", size=16),
        "seen_points": FloatVectorProperty(description="Three of the curve's points when it was last seen", size=9),
        "distance": FloatProperty(description="Metres along the curve when it was last read"),
    }


def put(cue: Record, path: Path, metres: float) -> None:
    distance = min(max(metres, 0), path.length)
    to_curve = _inverse(into_metres(cue.id_data.matrix_world))
    heading = path.at(min(distance + HEADING_REACH, path.length)) - path.at(max(distance - HEADING_REACH, 0))
    cue.distance = distance
    cue.share = distance / path.length
    cue.place = matrices.apply(to_curve, path.at(distance))
    cue.heading = to_curve[:3, :3] @ heading
    _remember_shape(cue)


def distance_of(cue: Record, path: Path) -> float:
    """Metres along the path. Where it passes the cue's place more than once, on the pass that the cue was put on."""
    to_world = into_metres(cue.id_data.matrix_world) @ _find_applied_transform(cue)
    along, apart, moves = _find_passes(path, matrices.apply(to_world, np.array(cue.place)))
    likely = apart <= apart.min() + NEARLY_AS_CLOSE
    same_way = likely & (dot(moves, to_world[:3, :3] @ np.array(cue.heading)) >= 0)
    if same_way.any():
        likely = same_way
    slide = np.abs(along - cue.distance)
    if cue.is_property_set("share"):  # scaling a curve changes distances, but not shares
        slide = np.minimum(slide, np.abs(along - cue.share * path.length))
    cost = np.where(likely, apart + COST_OF_SLIDING * slide, np.inf)
    return float(along[cost.argmin()])


def note_shape(cue: Record) -> None:
    """Takes in any transform that has been applied. Writes only on a change, since writing is itself a change."""
    basis, points = _read_shape(cue.id_data)
    if np.array_equal(basis.ravel(), cue.seen_basis) and np.array_equal(points.ravel(), cue.seen_points):
        return
    if not (np.isfinite(basis).all() and np.isfinite(points).all()):
        return
    applied = _find_applied_transform(cue)
    cue.place = matrices.apply(applied, np.array(cue.place))
    cue.heading = applied[:3, :3] @ np.array(cue.heading)
    _remember_shape(cue)


def _find_passes(path: Path, point: Array) -> tuple[Array, Array, Array]:
    """For each place where the path comes closest to `point`: metres along, metres apart, and the way that it runs."""
    starts, moves = path.points[:-1], np.diff(path.points, axis=0)
    shares = dot(point - starts, moves) / dot(moves, moves)
    was_approaching = shares >= 0
    was_approaching[0] = True
    leaves_next = np.r_[shares[1:] < 0, True]
    closest = was_approaching & ((shares <= 1) | leaves_next)
    shares = np.clip(shares, 0, 1)
    along = path.distance[:-1] + shares * np.diff(path.distance)
    apart = norm(starts + shares[:, None] * moves - point)
    return along[closest], apart[closest], moves[closest]


def _find_applied_transform(cue: Record) -> Array:
    """(4, 4): what Apply Transform or Set Origin has done to the curve's own space since it was last seen.

    Both change the object's transform and its points together, so that the points stay where they were.
    """
    basis, points = _read_shape(cue.id_data)
    seen_basis = np.reshape(cue.seen_basis, (4, 4))
    seen_points = np.reshape(cue.seen_points, (3, 3))
    if not seen_basis.any() or np.array_equal(points, seen_points):
        return np.eye(4)
    now, before = matrices.apply(basis, points), matrices.apply(seen_basis, seen_points)
    if not np.allclose(now, before, rtol=0, atol=ROUNDING * np.abs(before).max()):
        return np.eye(4)
    return _inverse(basis) @ seen_basis


def _read_shape(curve: bpy.types.Object) -> tuple[Array, Array]:
    """The object's own transform, and the first, middle and last of its points."""
    basis = np.array(curve.matrix_basis, np.float64)
    for spline in curve.data.splines:
        points = spline.bezier_points or spline.points
        if len(points) > 1:
            return basis, np.array([points[index].co[:3] for index in (0, len(points) // 2, -1)])
    return basis, np.zeros((3, 3))


def _remember_shape(cue: Record) -> None:
    basis, points = _read_shape(cue.id_data)
    cue.seen_basis = basis.ravel()
    cue.seen_points = points.ravel()


def _inverse(matrix: Array) -> Array:
    """The inverse of a (4, 4) transform, even of one that flattens a curve by a scale of zero."""
    inverse = np.eye(4)
    inverse[:3, :3] = np.linalg.pinv(matrix[:3, :3])
    inverse[:3, 3] = -inverse[:3, :3] @ matrix[:3, 3]
    return inverse
