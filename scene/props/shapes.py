"""What a hand needs to know of an object's shape: whether it is a rail, how thick it is, and where its top is."""

from collections.abc import Iterable
from itertools import product

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

from ...core.arrays import Array, Z, dot, norm, principal_axes, to_xy, to_xyz
from ...core.errors import StridepathError
from ...core.keys.reduce import select_linear_keys
from ...core.motion import matrices, quat
from ...core.request.aims import FINGER_ROOM, Rail, Surface
from ...core.request.holds import Shape
from .. import object_state
from ..meshes import read_points, read_triangle_corners
from ..sets.curves import read_path
from ..units import into_metres

SOLID = ("MESH", "CURVE", "SURFACE", "META", "FONT")
# Metres.
SHORTEST_RAIL = 1.0
THICKEST_RAIL = 0.15
RAIL_TOLERANCE = 0.003
HEADROOM = 0.25  # metres over a shelf that things are put on
THINNEST = 0.001
FROM_EDGE = 0.06  # of a table, beside the radius of what is put on it
FLAT = 0.03  # a mat or a tray is no higher, and things can be put on it
TOP_SAMPLES = 24  # each way
ACROSS = np.exp(1j * np.radians(np.arange(0, 180, 3)))  # the directions in which a thing's width is measured
ROUND = 1.1  # times its least width, that a round thing's greatest is at most
SMALL = 0.14  # metres: a thing that is no wider is taken from any side, and a handle or a spout does not count
LATTICE = np.array([spot for spot in product(np.linspace(-1, 1, 9), repeat=3) if 1 in np.abs(spot)])  # over a box


def _read_mesh(obj: bpy.types.Object, frame: int) -> tuple[Array, list[tuple[int, ...]]]:
    """An object's vertices in the world, in metres, and its triangles. An empty has none."""
    if obj.type not in SOLID:
        return np.zeros((0, 3)), []
    with object_state.use_stand_in(obj) as (copy, scene):
        shown = object_state.evaluate_at(copy, scene, frame)
        mesh = shown.to_mesh()
        points = matrices.apply(into_metres(shown.matrix_world), read_points(mesh))
        return points, read_triangle_corners(mesh).tolist()


def find_rail(obj: bpy.types.Object, frame: int) -> Rail | None:
    """The top of a curve, or of a long thin mesh."""
    points = _read_mesh(obj, frame)[0]
    if obj.type == "CURVE":
        line = read_path(obj, frame)[0].points
        radius = norm(points - line[len(line) // 2]).min() if len(points) else 0.0
        line = line[select_linear_keys(line, RAIL_TOLERANCE)]
        return _make_rail(line, min(radius, THICKEST_RAIL / 2))
    if len(points) < 2:
        return None
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    (axis,) = principal_axes(points - points.mean(axis=0), 1)
    along = dot(points - middle, axis)
    radius = norm(points - middle - along[:, None] * axis).max()
    if np.ptp(along) < SHORTEST_RAIL or radius > THICKEST_RAIL / 2:
        return None
    return _make_rail(middle + np.outer([along.min(), along.max()], axis), radius)


def _make_rail(line: Array, radius: float) -> Rail:
    return Rail(tuple(map(tuple, (line + to_xyz(0j, radius)).tolist())))


def measure_prop(thing: bpy.types.Object, frame: int) -> tuple[Array, Shape]:
    """A thing's middle in its own space, and its shape, with its children."""
    points, triangles = np.zeros((0, 3)), []
    for own, corners in (_read_mesh(obj, frame) for obj in (thing, *thing.children_recursive)):
        triangles += (np.array(corners, np.int64) + len(points)).tolist()
        points = np.r_[points, own]
    if not len(points):
        return np.zeros(3), Shape.round(0.0, 0.0)
    widths = np.ptp((to_xy(points)[:, None] * ACROSS).imag, axis=0)  # so that it is no wider for being turned
    yaw = -float(np.angle(ACROSS[widths.argmin()]))
    points = quat.rotate(quat.about(Z, -yaw), points)
    middle, half = (points.min(axis=0) + points.max(axis=0)) / 2, np.ptp(points, axis=0) / 2
    tree = BVHTree.FromPolygons((points - middle).tolist(), triangles)
    surface = tuple(tuple(tree.find_nearest(spot)[0] or spot) for spot in (LATTICE * half).tolist())
    is_round = widths.max() <= max(ROUND * widths.min(), SMALL)
    to_own = np.linalg.inv(object_state.read_world_matrix(thing, frame))
    shape = Shape(tuple(half.tolist()), None if is_round else yaw, surface)
    return matrices.apply(to_own, quat.rotate(quat.about(Z, yaw), middle)), shape


def find_top(table: bpy.types.Object, frame: int, radius: float) -> Surface | None:
    """The places on an object where a thing of this radius can stand. None for an object with no faces."""
    points, triangles = _read_mesh(table, frame)
    if not triangles:
        return None
    tree, low, high = BVHTree.FromPolygons(points.tolist(), triangles), points.min(axis=0), points.max(axis=0)

    def shelves(place: complex) -> list[float]:
        """The heights of its top there, and of each shelf under that which has room above it."""
        found: list[float] = []
        ceiling, is_open = high[2] + 1, True
        while (hit := tree.ray_cast((place.real, place.imag, ceiling - THINNEST), (0, 0, -1)))[0]:
            height, faces_up = hit[0].z, hit[1].z > 0
            if not found or (is_open and faces_up and ceiling - height > HEADROOM and height > low[2] + THINNEST):
                found.append(height)
            ceiling, is_open = height, not faces_up
        return found

    def is_level(place: complex, height: float, margin: float) -> bool:
        around = (shelves(place + margin * way) for way in (1, 1j, -1, -1j))
        return all(any(abs(other - height) < margin / 8 for other in heights) for heights in around)

    x, y = (np.linspace(low[axis], high[axis], 2 * TOP_SAMPLES + 1) for axis in range(2))
    places = [(place, height) for place in (x[:, None] + 1j * y).ravel() for height in shelves(place)]
    for margin in (radius + FROM_EDGE, radius / 2):  # a saucer has no room to spare
        if level := [(place.real, place.imag, height) for place, height in places if is_level(place, height, margin)]:
            return Surface(tuple(map(tuple, np.array(level).tolist())))
    raise StridepathError(f"{table.name!r} has no level top to put anything down on. Choose another, or an empty")


def find_free_part(top: Surface, radius: float, boxes: Iterable[Array]) -> Surface:
    """Where a thing of this radius is clear of those boxes that stand on the top. Each is its corners in the world."""
    places = np.array(top.points)
    for corners in boxes:
        low, high = corners.min(axis=0), corners.max(axis=0)
        middle, reach = (low + high) / 2, (high - low)[:2] / 2 + radius + FINGER_ROOM
        heights = places[(np.abs(places - middle)[:, :2] < reach).all(axis=1), 2]
        if ((np.abs(low[2] - heights) < FLAT) & (high[2] > heights + FLAT)).any():
            top = top.clear_of(middle, reach)
    return top
