"""The objects of a crowd: copies of a character that share its data, and are hidden outside their takes."""

import json
from dataclasses import asdict, dataclass, replace

import bpy
import numpy as np
from mathutils import Matrix

from ...core.arrays import Array
from ...core.body.idling import LIVELINESS
from ...core.engines.tuning import Tuning
from ...core.errors import StridepathError
from ...core.request.route import Route
from ...core.request.shot import Clock
from ...core.work import Work
from .. import object_state
from ..drivers import drive_by
from ..edits import revisions
from ..keys import actions, layers
from ..keys.actions import Channel
from ..object_state import ObjectState
from ..rig.keys import Output
from ..rig.rig import find_matrix_in_armature
from ..scratch import scene_fps
from ..store import stored
from ..units import into_metres
from .stored_cues import cues_as_records, read_conduct, read_cues

HIDDEN = ("hide_viewport", "hide_render")
ROUTE = "stridepath_route"  # the custom property in which a walker's action keeps its route


@dataclass(frozen=True, eq=False)
class Walk:
    """All that a walker's take was made from, apart from the library."""

    route: Route
    frame_start: int  # of the route's time zero
    seed: int
    engine: str
    output: Output
    ground: list[bpy.types.Object | bpy.types.Collection] | None  # None if the file is too old to say
    tuning: Tuning = Tuning()
    liveliness: float = LIVELINESS


def copy_character(
    armature: bpy.types.Object, moment: ObjectState, meshes: list[bpy.types.Object], name: str
) -> list[bpy.types.Object]:
    """The new armature, then its meshes: as in that moment, with nothing to move them. They are in no scene yet."""
    walker = armature.copy()
    walker.name, copies = name, [walker]
    stored.make_walker(walker, armature)
    revisions.untie_curve(walker)
    layers.clear(walker)
    object_state.write_values(walker, moment.values)
    object_state.place_copy(walker, moment.world)
    for path in HIDDEN:
        walker.driver_remove(path)
        setattr(walker, path, False)
    for mesh in meshes:
        copies.append(copy := mesh.copy())
        copy.name = f"{name} {mesh.name}"
        if copy.parent == armature:
            inverse, kind, bone = copy.matrix_parent_inverse.copy(), copy.parent_type, copy.parent_bone
            copy.parent = walker
            copy.parent_type, copy.parent_bone, copy.matrix_parent_inverse = kind, bone, inverse
        else:
            layers.clear(copy)
            object_state.detach(copy)
            copy.parent = walker
            copy.matrix_basis = Matrix(find_matrix_in_armature(mesh, armature).tolist())
        for modifier in copy.modifiers:
            if modifier.type == "ARMATURE" and modifier.object == armature:
                modifier.object = walker
        for path in HIDDEN:
            if not getattr(mesh, path) or all(getattr(each, path) for each in meshes):  # or is hidden as a whole
                setattr(copy, path, False)
                drive_by(copy, path, walker)
    return copies


def make_visibility_channels(first: int, last: int) -> list[Channel]:
    return [
        Channel(path, 0, "Visibility", np.array([first - 1, first, last, last + 1]), np.array([1, 0, 0, 1]))
        for path in HIDDEN
    ]


def is_hidden_by(action: bpy.types.Action, armature: bpy.types.Object) -> bool:
    """Whether the action hides the armature outside its frames, as a route's take hides a copy."""
    return ROUTE in action and any(curve.data_path in HIDDEN for curve in actions.curves(action, armature))


def store_walk(action: bpy.types.Action, walk: Walk) -> None:
    route = walk.route
    action[ROUTE] = {
        "name": route.name,
        "points": np.c_[route.times, route.points].ravel().tolist(),
        "labels": "\n".join(route.labels),
        "cues": cues_as_records(route.cues),
        "stride": route.stride,
        "talks": json.dumps(route.talks),
        "frame_start": walk.frame_start,
        "seed": walk.seed,
        "engine": walk.engine,
        "output": asdict(walk.output),
        "tuning": json.dumps(asdict(walk.tuning), default=float),
        "liveliness": float(walk.liveliness),
        "ground": {str(n): member for n, member in enumerate(walk.ground or ())},
    }


def route_action(walker: bpy.types.Object) -> bpy.types.Action:
    action = layers.top_action(walker, ROUTE)
    if action is None:
        raise StridepathError(f"{walker.name!r} is not playing a route. Select one of a crowd's walkers")
    return action


def read_walk(walker: bpy.types.Object) -> Walk:
    action = route_action(walker)
    record = action[ROUTE]
    rows = np.array(record["points"]).reshape(-1, 4)
    labels = tuple(record["labels"].split("\n"))
    route = Route(record["name"], rows[:, 0], rows[:, 1:], labels if len(labels) == len(rows) else ())
    if "cues" in record:
        talks = tuple(map(tuple, json.loads(record["talks"])))
        route = replace(route, cues=read_cues(record["cues"]), stride=record["stride"], talks=talks)
    elif "conduct" in record:
        route = read_conduct(route, record["conduct"], Clock(record["frame_start"], scene_fps()))
    if "output" not in record:  # format 1
        engine = json.loads(action[layers.RECORD]["report"])["engine"]
        return Walk(route, record["frame_start"], record["seed"], engine, _infer_output(action, walker), None)
    ground = [member for member in record["ground"].values() if member is not None]
    output = Output(**record["output"].to_dict())
    tuning = Tuning(**json.loads(record["tuning"]))
    return Walk(
        route,
        record["frame_start"],
        record["seed"],
        record["engine"],
        output,
        ground,
        tuning,
        record.get("liveliness", LIVELINESS),
    )


def _infer_output(action: bpy.types.Action, walker: bpy.types.Object) -> Output:
    curves = actions.curves(action, walker)
    travels = any(curve.data_path == "location" and len(curve.keyframe_points) > 1 for curve in curves)
    in_nla = walker.animation_data.action != action
    return Output("object" if travels else "auto", markers=bool(action.pose_markers), nla=in_nla)


def route_of_object(obj: bpy.types.Object) -> Work[Route]:
    """Where an animated object goes, with time zero on scene frame 0. A mesh's lowest point is on the floor."""
    if not object_state.may_move(obj):
        raise StridepathError(f"{obj.name!r} has no animation that moves it, so it gives no route. Key its location")
    scene, playing = bpy.context.scene, [layer for layer in layers.playing(obj) if not layer.is_home]
    first = round(min((layer.first for layer in playing), default=scene.frame_start))
    last = round(max((layer.last for layer in playing), default=scene.frame_end))
    if not 0 < last - first <= 3600 * scene_fps():
        raise StridepathError(
            f"{obj.name!r} is animated from frame {first} to {last}. A route needs two frames or more, "
            "and at most an hour"
        )
    numbers = np.arange(first, last + 1)
    points = yield from object_state.follow_object(obj, "object", numbers, find_footing)
    return Route(obj.name, numbers / scene_fps(), np.array(points))


def find_footing(obj: bpy.types.Object, world: Array | None = None) -> Array:
    """The point under an object's origin that is level with its lowest. `world` is a matrix in metres to put it at."""
    world = into_metres(obj.matrix_world) if world is None else world
    return np.r_[world[:2, 3], (np.array(obj.bound_box) @ world[2, :3]).min() + world[2, 3]]
