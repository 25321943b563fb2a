"""Finds the way through a set, as an ordinary curve."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeAlias

import bpy
import numpy as np

from ..core.arrays import Array, running_length
from ..core.body.clearance import BodyBuild
from ..core.errors import StridepathError
from ..core.navigation.bezier_fit import BezierKnots, fit_bezier
from ..core.navigation.doors import DOOR_COST, IN_THE_WAY, Door, bars_way
from ..core.navigation.jump_links import find_way_with_jumps
from ..core.navigation.wayfinding import find_way
from ..core.path.path import Path, make_path
from ..core.path.scenery import Scenery
from ..core.request import values
from ..core.request.cues import BaseCue
from ..core.request.doors import OpenDoor
from ..core.request.jumps import Jump
from ..core.request.options import is_number
from ..core.request.route import move_cue
from ..core.request.spans import SpanCue
from ..core.work import Progress, Work
from ..scene import object_state
from ..scene.library import building
from ..scene.scratch import exists, require
from ..scene.sets.curves import create_curve, read_path
from ..scene.sets.doors import find_doors
from ..scene.sets.ground import Meshes, list_objects, make_mesh_probe, read_obstacles, read_solid_scenery
from ..scene.store.cues import read_cues
from ..scene.units import metres_per_unit
from .job import Job
from .takes import store_cues

Place: TypeAlias = Sequence[float] | bpy.types.Object
MOST_VIA = 200
FURTHEST = 1e8  # metres from the origin
TOLERANCE = 0.035  # metres that the curve may stray from the way that was found, for a body of adult size
RESOLUTION = 32  # points of each of its segments, which are long


@Job
def find_route(
    start: Place,
    goal: Place,
    ground: Meshes,
    via: Sequence[Place] = (),
    *,
    target: bpy.types.Object | None = None,
    frame: int | None = None,
    name: str = "Route",
    jumps: bool = False,
    doors: bool = True,
) -> Work[bpy.types.Object]:
    """A Bezier curve from `start` to `goal` by way of `via`, for the body of `target`, or else for an adult.

    With `jumps` it may go over, across, up and down what can be jumped, and has a Jump cue for each.
    With `doors` it may go through shut doors, and has a cue to open each.
    """
    jumps, doors = values.check_switch(jumps, "jumps"), values.check_switch(doors, "doors")
    values.check_text(name, "name")
    frame = None if frame is None else values.check_frame(frame, "frame")
    between = values.as_list(via)
    between = [between] if between and all(map(is_number, between)) else between
    if len(between) > MOST_VIA:
        raise StridepathError(f"A route can go by way of {MOST_VIA} places at most, not {len(between):,}")
    list_objects(ground, "ground")
    bpy.context.view_layer.update()  # a script may have just moved something
    named = [("start", start), *(("via", place) for place in between), ("goal", goal)]
    stops = np.array([_read_point(place, role, frame) for role, place in named])
    build = yield from measure_build(target)
    if target is None:
        scenery = yield from read_solid_scenery(ground, frame)
    else:
        scenery = yield from read_obstacles(ground, target, bpy.context.scene.frame_current if frame is None else frame)
    yield Progress("Reading the set", 1)
    start_frame = bpy.context.scene.frame_current if frame is None else frame
    shut = (
        [
            door
            for door in find_doors(list_objects(ground, "ground"), start_frame, target)
            if bars_way(door, door.ajar) and max(door.swings) > IN_THE_WAY
        ]
        if doors
        else []
    )
    line, edges, opened = yield from _find_way_by_doors(scenery, build, stops, jumps, shut)
    curve = _make_curve(fit_bezier(line, TOLERANCE * build.scale), name)
    if not (jumps or opened):
        return curve
    path, places = read_path(curve, start_frame)[0], [0.0]
    for edge in edges:
        places.append(path.nearest(edge, places[-1]))
    cues: list[BaseCue] = [Jump(at) for at in places[1:]]
    cues += [OpenDoor(at, bpy.data.objects[door.name]) for door in opened for at in door.find_crossings(path)[:1]]
    store_cues(curve, cues)
    return curve


def _find_way_by_doors(
    scenery: Scenery, build: BodyBuild, stops: Array, jumps: bool, shut: Sequence[Door]
) -> Work[tuple[Array, Sequence[Array], list[Door]]]:
    """A line, the edges that it jumps, and those of the `shut` doors that it opens, where that saves a long way."""

    def find(passed: Sequence[Door]) -> Work[tuple[Array, Sequence[Array]]]:
        cleared = scenery.without({part for door in passed for part in door.parts})
        if jumps:
            line, edges = yield from find_way_with_jumps(cleared, build, stops)
            return line, list(edges)
        return (yield from find_way(cleared, build, stops)), ()

    line, edges = yield from find(shut)
    opened = [door for door in shut if door.find_crossings(make_path(line))]
    if len(opened) < len(shut):  # the others are in its way again
        line, edges = yield from find(opened)
    if opened:
        with suppress(StridepathError):
            around, others = yield from find([])
            if running_length(around)[-1] < running_length(line)[-1] + DOOR_COST * build.reach * len(opened):
                return around, others, []
    return line, edges, opened


def measure_build(target: bpy.types.Object | None) -> Work[BodyBuild]:
    if target is None:
        return BodyBuild.adult()
    rig = yield from building.load_rig(require(target, "ARMATURE", "character"))
    return BodyBuild.of(rig.body)


def find_way_round(
    curve: bpy.types.Object, ground: Meshes, target: bpy.types.Object | None, frame: int
) -> Work[bpy.types.Object]:
    """A route between the ends of a curve that is blocked, by way of its stops, with its cues.

    If the curve has jumps, the route may take any that it finds.
    """
    path = read_path(curve, frame)[0]
    cues = read_cues(curve, path)
    jumps = any(isinstance(cue, Jump) for cue in cues)  # the new way has its own
    cues = [cue for cue in cues if not isinstance(cue, Jump)]
    stops = {each.at for cue in cues for each in cue.waypoints() if each.stops or each.clip}
    if path.closed:
        stops |= {path.length / 3, 2 * path.length / 3}
    points = path.at([0, *sorted(at for at in stops if 0 < at < path.length), path.length])
    floor = make_mesh_probe(ground, (yield from measure_build(target)).scale, points, frame)(points)
    points[:, 2] = np.where(np.isnan(floor), points[:, 2], floor)
    name = f"{require(curve, 'CURVE', 'path').name} Route"
    route = yield from find_route.work(
        points[0], points[-1], ground, list(points[1:-1]), target=target, frame=frame, name=name, jumps=jumps
    )
    if path.closed:
        _close(route.data.splines[0])
    new = read_path(route, frame)[0]
    opened = [cue.door for cue in cues if isinstance(cue, OpenDoor)]
    found = [cue for cue in read_cues(route, new) if not (isinstance(cue, OpenDoor) and cue.door in opened)]
    store_cues(route, [*(_move_cue(cue, path, new) for cue in cues), *found])
    return route


def _close(spline: bpy.types.Spline) -> None:
    """Closes a curve whose last point is on its first."""
    spline.use_cyclic_u = True
    first, last = spline.bezier_points[0], spline.bezier_points[-1]
    first.handle_left_type = first.handle_right_type = last.handle_left_type = last.handle_right_type = "FREE"
    first.handle_left = last.handle_right = first.co


def _move_cue(cue: BaseCue, old: Path, new: Path) -> BaseCue:
    moved = move_cue(cue, lambda at: new.nearest(old.at(at), at * new.length / old.length))
    if isinstance(moved, SpanCue) and moved.along:  # the new way may pass its ends in the other order
        return replace(moved, along=(min(moved.along), max(moved.along)))
    return moved


def _read_point(place: object, role: str, frame: int | None) -> Array:
    """A place as a point in metres. Its height is NaN if none was given."""
    if isinstance(place, bpy.types.Object):
        if not exists(place):
            raise StridepathError(f"The object given as `{role}` has been deleted")
        return object_state.read_world_matrix(place, frame)[:3, 3]
    members = values.as_list(place)
    if len(members) not in (2, 3) or not all(is_number(member) and abs(member) < FURTHEST for member in members):
        raise StridepathError(f"`{role}` must be an object, or two or three finite numbers in metres, not {place!r}")
    return np.array([*members, np.nan][:3], float)


def _make_curve(knots: BezierKnots, name: str) -> bpy.types.Object:
    curve = create_curve(knots.points, name, bezier=True)
    curve.show_in_front = True  # or the floor that it lies on would hide it
    spline, origin = curve.data.splines[0], np.array(curve.location)
    spline.resolution_u = curve.data.resolution_u = RESOLUTION
    lefts, rights = (handles / metres_per_unit() - origin for handles in (knots.lefts, knots.rights))
    for point, left, right, is_corner in zip(spline.bezier_points, lefts, rights, knots.is_corner, strict=True):
        point.handle_left_type = point.handle_right_type = "FREE"
        point.handle_left, point.handle_right = left, right
        if not is_corner:
            point.handle_left_type = point.handle_right_type = "ALIGNED"
    return curve
