"""The characters that are animated already, and where they go."""

from collections.abc import Collection
from typing import NamedTuple

import bpy
import numpy as np

from ...core.arrays import Array, to_xy, to_xyz
from ...core.body.anatomy import joint_pair
from ...core.body.body import Body
from ...core.body.clearance import HEIGHT, Clearance
from ...core.errors import StridepathError
from ...core.motion import matrices
from ...core.planners.crowd.people import Hero
from ...core.request.cues import MAX_SECONDS
from ...core.request.shot import Clock
from ...core.work import Work
from .. import object_state
from ..keys import actions, layers
from ..library import building
from ..rig import worn
from ..rig.outfit import collect_rendered
from ..rig.rig import Rig, find_deformed_meshes
from ..scratch import exists
from ..sets.ground import Meshes, list_objects
from ..sets.scenery import is_solid
from ..store import stored
from ..units import into_metres
from . import walkers

WAYS = "stridepath_ways"  # a custom property of a crowd's collection
RATE = 10  # looks a second
TRAVELS = 0.5  # metres that a character of adult size must cover, for its animation to be more than a pose or a loop
LOWEST_THING = 0.25  # of an adult's height
WIDEST_THING = 3.0  # metres from its middle


def list_heroes(given: Meshes) -> list[bpy.types.Object]:
    """Each hero once. A character stands for its meshes, and of a collection only armatures and meshes count."""
    found = []
    if isinstance(given, list | tuple):
        found = [obj for member in given for obj in list_heroes(member)]
    elif not isinstance(given, bpy.types.Object | bpy.types.Collection):
        raise StridepathError(f"A hero must be an object or a collection, not {given!r}")
    elif not exists(given):
        raise StridepathError("A hero has been deleted")
    elif isinstance(given, bpy.types.Collection):
        found = [obj for obj in given.all_objects if obj.type in ("ARMATURE", "MESH")]
    elif not given.users_scene:
        raise StridepathError(f"The hero {given.name!r} is not in a scene. Link it to one, or choose another")
    else:
        found = [given]
    return sorted({_find_owner(obj) for obj in found}, key=lambda obj: obj.name_full)


def _find_owner(obj: bpy.types.Object) -> bpy.types.Object:
    is_worn = obj.type == "MESH" and obj.parent and obj.parent.type == "ARMATURE"
    return obj.find_armature() or (obj.parent if is_worn else obj)


def track_heroes(objects: list[bpy.types.Object], zero: Clock, last: int | None) -> Work[list[Hero]]:
    """Where each hero is, from the frame of time zero to the `last`, or for as long as it is animated."""
    found = []
    for obj in objects:
        found.append((yield from _follow_hero(obj, (yield from building.load_rig_if_body(obj)), zero, last)))
    return found


class SceneHeroes(NamedTuple):
    """The scene's animated characters, in groups. The surest to be meant for the shot come first."""

    acting: list[Hero]
    idling: list[Hero]  # each holds a library, and shows a clip of it or stays on the spot
    parked: list[Hero]  # likewise, among the armatures that the crowd is made from


def find_heroes(
    sources: list[bpy.types.Object], zero: Clock, last: int | None, skipped: Collection[bpy.types.Object] = ()
) -> Work[SceneHeroes]:
    """The animated characters that the scene renders, but for the walkers of other crowds and the `skipped`.

    One that holds a library, or is among the crowd's `sources`, may just have been left there with some clip on it.
    If it has no mesh either, it does not count.
    """
    found = SceneHeroes([], [], [])
    libraries = stored.libraries_in_scene()
    for obj in _list_rendered_armatures():
        playing = layers.playing_actions(obj)
        if obj in skipped or _is_walker(obj) or not (playing or object_state.may_move(obj)) or not _is_rendered(obj):
            continue
        shows_a_clip = bool(playing) and stored.is_clip_of(obj, obj.animation_data.action)
        is_bare = not find_deformed_meshes(obj)
        if (shows_a_clip and is_bare) or not (rig := (yield from building.load_rig_if_body(obj))):
            continue
        hero = yield from _follow_hero(obj, rig, zero, last)
        if not hero.seen.any():
            continue
        acts = any(layers.RECORD in action for action in playing)
        if not shows_a_clip and (acts or _travels(hero) or not (obj in sources or obj in libraries)):
            found.acting.append(hero)
        elif not is_bare:
            (found.parked if obj in sources else found.idling).append(hero)
    return found


def note_ways(crowd: bpy.types.Collection, ways: list[bpy.types.Object]) -> None:
    """Remembers the curves, or the start areas, that a crowd was made on."""
    crowd[WAYS] = {str(n): way for n, way in enumerate(ways)}


def other_crowds(ways: list[bpy.types.Object], zero: Clock, last: int | None) -> Work[list[Hero]]:
    """The walkers that the scene renders, by their routes. A crowd on one of these `ways` is an earlier version."""
    found: list[Hero] = []
    bodies: dict[bpy.types.Armature, Body] = {}
    for obj in _list_rendered_armatures():
        theirs = [way for crowd in obj.users_collection for way in crowd.get(WAYS, {}).values()]
        if not _is_walker(obj) or any(way in ways for way in theirs):
            continue
        walk = walkers.read_walk(obj)
        times = walk.route.times + zero.seconds(walk.frame_start)
        end = times[-1] if last is None else min(times[-1], zero.seconds(last))
        if end < max(times[0], 0):
            continue
        if obj.data not in bodies:
            bodies[obj.data] = (yield from building.load_rig(obj)).body
        looks, body = np.arange(np.ceil(end * RATE) + 2) / RATE, bodies[obj.data]
        points, seen = walk.route.at(looks - zero.seconds(walk.frame_start)), (looks >= times[0]) & (looks <= times[-1])
        found.append(Hero(obj.name, RATE, points, seen, Clearance(body).girth, body.scale))
    return found


def bystanders(actors: list[bpy.types.Object], zero: Clock, last: int) -> Work[tuple[list[Hero], list[Hero]]]:
    """The animated characters other than the `actors`: those who are on one spot throughout, and all the rest."""
    found = (yield from find_heroes([], zero, last, actors)).acting
    standing = [hero for hero in found if hero.seen.all() and not _travels(hero)]
    return standing, [hero for hero in found if hero not in standing]


def moving_things(meshes: Meshes, zero: Clock, last: int | None) -> Work[list[Hero]]:
    """The solid things among these that travel, such as a cart. What is low or very wide may be a floor."""
    things = dict.fromkeys(obj for obj in list_objects(meshes, "set") if obj.type == "MESH" and _find_owner(obj) == obj)
    found = yield from track_heroes([obj for obj in things if object_state.may_move(obj) and is_solid(obj)], zero, last)
    return [thing for thing in found if _travels(thing) and thing.scale > LOWEST_THING and thing.girth < WIDEST_THING]


def _travels(hero: Hero) -> bool:
    places = to_xy(hero.points)
    return bool(np.abs(places - places[0]).max() > TRAVELS * hero.scale)


def _list_rendered_armatures() -> list[bpy.types.Object]:
    rendered = collect_rendered(bpy.context.view_layer.layer_collection)
    return sorted((obj for obj in rendered if obj.type == "ARMATURE"), key=lambda obj: obj.name_full)


def _is_rendered(armature: bpy.types.Object) -> bool:
    """Whether a character is rendered on any frame. It is its meshes that are seen, if it has any."""
    return any(not obj.hide_render or _comes_and_goes(obj) for obj in find_deformed_meshes(armature) or [armature])


def _is_walker(obj: bpy.types.Object) -> bool:
    """Whether it is a copy that a crowd made, which is hidden outside its route."""
    return layers.top_action(obj, walkers.ROUTE) is not None and _comes_and_goes(obj)


def _comes_and_goes(obj: bpy.types.Object) -> bool:
    return any(
        curve.data_path == "hide_render"
        for action in layers.playing_actions(obj)
        for curve in actions.curves(action, obj)
    )


def _follow_hero(obj: bpy.types.Object, rig: Rig | None, zero: Clock, last: int | None) -> Work[Hero]:
    name = obj.name
    seconds = np.clip(((_find_last_frame(obj) if last is None else last) - zero.frame_start) / zero.fps, 0, MAX_SECONDS)
    frames = zero.frame_start + np.arange(np.ceil(seconds * RATE) + 1) / RATE * zero.fps
    legs = [*joint_pair(rig.body.roles, "thigh"), *(leg.ankle for leg in rig.body.legs)] if rig else []
    pieces, comes_and_goes = worn.find_worn_meshes(obj, rig) if rig else [], _comes_and_goes(obj)

    def look(shown: bpy.types.Object) -> tuple[Array, bool]:
        own = [shown.pose.bones[rig.bones.read_from[joint]].head for joint in legs] if rig else shown.bound_box
        outline = np.r_[np.array(own), worn.pose_outlines(pieces, shown)]
        return matrices.apply(into_metres(shown.matrix_world), outline), not (comes_and_goes and shown.hide_render)

    looks = yield from object_state.follow_object(obj, "hero", frames, look)
    outlines, seen = map(np.array, zip(*looks, strict=True))
    if rig is None:
        return _make_disc_hero(name, outlines, seen)
    joints, props = np.split(outlines, [len(legs)], axis=1)
    points = to_xyz(to_xy(joints[:, :2].mean(axis=1)), joints[..., 2].min(axis=1))
    girth = np.abs(to_xy(props - points[:, None])).max(initial=Clearance(rig.body).girth)
    return Hero(name, RATE, points, seen, float(girth), rig.body.scale)


def _make_disc_hero(name: str, corners: Array, seen: Array) -> Hero:
    """The disc around its box, whose (looks, 8, 3) corners are given."""
    middles = to_xy(corners.mean(axis=1))
    girth = float(np.abs(to_xy(corners) - middles[:, None]).max())
    scale = min(float(np.ptp(corners[..., 2], axis=1).max()) / HEIGHT, 1)
    return Hero(name, RATE, to_xyz(middles, corners[..., 2].min(axis=1)), seen, girth, scale)


def _find_last_frame(obj: bpy.types.Object) -> float:
    """The frame after which nothing is likely to move it."""
    last = max((layer.last for layer in layers.playing(obj)), default=0)
    return max(last, bpy.context.scene.frame_end, _find_last_frame(obj.parent) if obj.parent else last)
