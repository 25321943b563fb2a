"""A curve object's centre line, as the viewport shows it."""

from collections.abc import Sequence

import bpy
import numpy as np

from ...core.arrays import Array, norm, smooth, unit
from ...core.errors import StridepathError, public
from ...core.keys.reduce import select_linear_keys
from ...core.motion import matrices
from ...core.path.path import Path, make_path
from ...core.request.options import is_switch
from .. import object_state
from ..meshes import read_array, read_points
from ..scratch import require, use_scratch_scene
from ..units import metres_per_unit

FAR = 1000.0  # metres from the origin, past which a new curve's object is put at its start to keep its points exact


def read_path(curve: bpy.types.Object, frame: int | None = None) -> tuple[Path, list[str]]:
    """The path in metres in the world, on that frame or as it is shown, and a note if there was a choice of splines."""
    require(curve, "CURVE", "path")
    name, splines = f"the curve {curve.name!r}", curve.data.splines
    usable = [n for n, spline in enumerate(splines) if len(spline.points) + len(spline.bezier_points) > 1]
    if not usable:
        raise StridepathError(f"There is nothing to walk along: {name} has fewer than two points. Draw or add some")
    active = [n for n in usable if splines[n] == splines.active]
    index = (active or usable)[0]
    notes = [
        f"{curve.name!r} has {len(splines)} splines; the {'active' if active else 'first'} one, number {index + 1}, "
        "was followed"
    ]
    spline = splines[index]
    closed = spline.use_cyclic_u
    if spline.type != "NURBS" and not curve.modifiers and not curve.data.shape_keys:
        points = _sample_spline(spline) * [1, 1, curve.data.dimensions == "3D"]
    else:
        start = np.array((spline.bezier_points or spline.points)[0].co[:3])
        points, closed = _evaluate_spline(curve, usable.index(index), frame)
        if closed:
            points = np.roll(points, -int(norm(points - start).argmin()), axis=0)
    path = make_path(matrices.apply(object_state.read_world_matrix(curve, frame), points), name, closed)
    return path, notes if len(splines) > 1 else []


def _sample_spline(spline: bpy.types.Spline) -> Array:
    """A spline's points, with no evaluation by Blender, which is quick enough to do while a point is dragged."""
    if spline.type == "POLY":
        return read_array(spline.points, "co", "f4", 4)[:, :3]
    knots, lefts, rights = (
        read_array(spline.bezier_points, name, "f4", 3) for name in ("co", "handle_left", "handle_right")
    )
    t = (np.arange(spline.resolution_u) / spline.resolution_u)[:, None, None]
    ends, arrivals = np.roll(knots, -1, axis=0), np.roll(lefts, -1, axis=0)
    segments = (1 - t) ** 3 * knots + 3 * (1 - t) ** 2 * t * rights + 3 * (1 - t) * t**2 * arrivals + t**3 * ends
    line = segments.swapaxes(0, 1).reshape(-1, 3)
    return line if spline.use_cyclic_u else line[: len(line) - spline.resolution_u + 1]


def _evaluate_spline(curve: bpy.types.Object, number: int, frame: int | None) -> tuple[Array, bool]:
    """A spline's points and whether it is closed, from a copy with no bevel and no modifiers that make faces."""
    curve.update_from_editmode()
    copy = curve.copy()
    data = copy.data = curve.data.copy()
    data.bevel_object = data.taper_object = None
    data.bevel_depth = data.extrude = data.offset = 0
    if data.dimensions == "2D":
        data.fill_mode = "NONE"
    with use_scratch_scene(copy, data) as scene:
        while True:
            mesh = object_state.evaluate_at(copy, scene, scene.frame_current if frame is None else frame).to_mesh()
            if (mesh and mesh.edges and not mesh.polygons) or not copy.modifiers:
                break
            copy.modifiers.remove(copy.modifiers[-1])
        if not mesh or not mesh.edges:
            return np.zeros((0, 3)), False
        points, edges = read_points(mesh), read_array(mesh.edges, "vertices", "i4", 2)
    chains = _chain_edges(edges.tolist())
    chain = chains[min(number, len(chains) - 1)]
    closed = chain[0] == chain[-1]
    return points[chain[: len(chain) - closed]], closed


def _chain_edges(edges: list[list[int]]) -> list[list[int]]:
    """Runs of joined vertices, in the order of their first. A ring ends with its first vertex again."""
    around: dict[int, list[int]] = {}
    for a, b in edges:
        around.setdefault(a, []).append(b)
        around.setdefault(b, []).append(a)
    chains = []
    for start in sorted(around, key=lambda vertex: (len(around[vertex]) != 1, vertex)):
        chain = [start]
        while around[chain[-1]]:
            following = min(around[chain[-1]])
            around[chain[-1]].remove(following)
            around[following].remove(chain[-1])
            chain.append(following)
        chains += [chain] * (len(chain) > 1)
    return sorted(chains)


@public
def create_curve(
    points: Sequence[Sequence[float]] | Array, name: str = "Path", cyclic: bool = False, bezier: bool = False
) -> bpy.types.Object:
    """A curve through (x, y) or (x, y, z) points in metres: straight between them, or with `bezier` smoothly."""
    if not (isinstance(name, str) and is_switch(cyclic) and is_switch(bezier)):
        raise StridepathError("A curve's name must be text, and `cyclic` and `bezier` must be True or False")
    metres = make_path(points, "the path").points
    line, origin = metres / metres_per_unit(), np.zeros(3, np.float32)
    if norm(metres[0]) > FAR:
        origin = line[0].astype(np.float32)
    line = line - origin
    data = bpy.data.curves.new(name, "CURVE")
    data.dimensions = "3D"
    spline = data.splines.new("BEZIER" if bezier else "POLY")
    spline.use_cyclic_u = bool(cyclic)
    if bezier:
        spline.bezier_points.add(len(line) - 1)
        for point, place in zip(spline.bezier_points, line, strict=True):
            point.co = place
        for point in spline.bezier_points:
            point.handle_left_type = point.handle_right_type = "AUTO"
    else:
        spline.points.add(len(line) - 1)
        spline.points.foreach_set("co", np.c_[line, np.ones(len(line))].ravel())
    curve = bpy.data.objects.new(name, data)
    curve.location = origin
    bpy.context.scene.collection.objects.link(curve)
    return curve


def create_curve_from_stroke(stroke: Array) -> bpy.types.Object:
    """A Bezier curve with few points that keeps close to a hand-drawn line in metres, less its tremor."""
    drawn = make_path(stroke, "the stroke")
    line = smooth(drawn.at(np.linspace(0, drawn.length, 400)), 3, keep_slope=True)
    keys = select_linear_keys(line, 0.02 * drawn.length)
    curve = create_curve(line[keys], bezier=True)
    reach = np.diff(keys, prepend=-keys[1], append=2 * keys[-1] - keys[-2]) * drawn.length / len(line) / 3
    line, reach = line / metres_per_unit() - np.array(curve.location), reach / metres_per_unit()
    tangents = unit(np.gradient(line, axis=0))[keys]
    for n, point in enumerate(curve.data.splines[0].bezier_points):
        point.handle_left_type = point.handle_right_type = "FREE"
        point.handle_left = line[keys[n]] - tangents[n] * reach[n]
        point.handle_right = line[keys[n]] + tangents[n] * reach[n + 1]
        point.handle_left_type = point.handle_right_type = "ALIGNED"
    return curve
