"""The objects of a crowd: copies of a character that share its data, and are hidden outside their takes."""

import bpy
import numpy as np

from ..core.arrays import Array
from ..core.crowd.route import Route
from ..core.errors import StridepathError
from ..core.work import Progress, Work
from . import stored
from .actions import Channel
from .scratch import evaluated, scene_fps, scratch_scene

HIDDEN = ("hide_viewport", "hide_render")
ROUTE = "stridepath_route"  # the custom property in which a walker's action keeps its route


def copy_character(armature: bpy.types.Object, meshes: list[bpy.types.Object], name: str) -> list[bpy.types.Object]:
    """The new armature, then its meshes. They are in no scene yet."""
    walker = armature.copy()
    walker.name, copies = name, [walker]
    stored.make_walker(walker, armature)
    if data := walker.animation_data:
        data.action = None
        for track in list(data.nla_tracks):
            data.nla_tracks.remove(track)
    for mesh in meshes:
        copies.append(copy := mesh.copy())
        copy.name = f"{name} {mesh.name}"
        if copy.parent == armature:
            inverse, kind, bone = copy.matrix_parent_inverse.copy(), copy.parent_type, copy.parent_bone
            copy.parent = walker
            copy.parent_type, copy.parent_bone, copy.matrix_parent_inverse = kind, bone, inverse
        for modifier in copy.modifiers:
            if modifier.type == "ARMATURE" and modifier.object == armature:
                modifier.object = walker
        for path in HIDDEN:
            if not getattr(mesh, path):
                driver = copy.driver_add(path).driver
                driver.type, (target,) = (
                    "AVERAGE",
                    (driver.variables[0] if driver.variables else driver.variables.new()).targets,
                )
                target.id, target.data_path = walker, path
    return copies


def visibility(first: int, last: int) -> list[Channel]:
    return [
        Channel(path, 0, "Visibility", np.array([first - 1, first, last, last + 1]), np.array([1, 0, 0, 1]))
        for path in HIDDEN
    ]


def store_route(action: bpy.types.Action, route: Route, frame_start: int, seed: int) -> None:
    points = np.c_[route.times, route.points].ravel().tolist()
    action[ROUTE] = {
        "name": route.name,
        "points": points,
        "labels": "\n".join(route.labels),
        "frame_start": frame_start,
        "seed": seed,
    }


def stored_route(walker: bpy.types.Object) -> tuple[Route, int, int]:
    """The route, the frame of its time zero, and its seed."""
    action = walker.animation_data and walker.animation_data.action
    if not action or ROUTE not in action:
        raise StridepathError(f"{walker.name!r} is not playing a route. Select one of a crowd's walkers")
    record = action[ROUTE]
    rows = np.array(record["points"]).reshape(-1, 4)
    labels = record["labels"].split("\n")
    return (
        Route(record["name"], rows[:, 0], rows[:, 1:], tuple(labels) * (len(labels) == len(rows))),
        record["frame_start"],
        record["seed"],
    )


def route_of_object(obj: bpy.types.Object) -> Work[Route]:
    """Where an animated object goes, with time zero on scene frame 0. A mesh's lowest point is on the floor."""
    action, scene = obj.animation_data and obj.animation_data.action, bpy.context.scene
    first, last = map(round, action.frame_range) if action else (scene.frame_start, scene.frame_end)
    if not 0 < last - first <= 3600 * scene_fps():
        raise StridepathError(
            f"{obj.name!r} is animated from frame {first} to {last}. A route needs two frames or more, "
            "and at most an hour"
        )
    numbers, points = np.arange(first, last + 1), []
    for some in np.array_split(numbers, 1 + len(numbers) // 100):
        with scratch_scene() as scratch:
            scratch.collection.objects.link(obj)
            for frame in some.tolist():
                scratch.frame_set(frame)
                points.append(_footing(evaluated(obj, scratch)))
        yield Progress(f"Following {obj.name}", len(points) / len(numbers))
    return Route(obj.name, numbers / scene_fps(), np.array(points))


def _footing(obj: bpy.types.Object) -> Array:
    matrix = np.array(obj.matrix_world)
    return np.r_[matrix[:2, 3], (np.array(obj.bound_box) @ matrix[2, :3]).min() + matrix[2, 3]]
