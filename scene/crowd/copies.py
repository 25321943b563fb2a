"""The copies that play the sidebar's agents. Each is made once, and gets a new take with every simulation."""

import re
from itertools import chain, count

import bpy

from ..rig.worn import find_seen_meshes
from ..store.records import Record

PUT_AWAY = "Earlier agents"  # a hidden collection


def copy_of(row: Record) -> bpy.types.Object | None:
    """The copy that plays an agent, unless it has been deleted or made an agent in its own right."""
    is_listed = any(other.start == row.copy for other in row.id_data.stridepath_agents.agents)
    return row.copy if row.copy and row.copy.users_scene and not is_listed else None


def name_of(row: Record) -> str:
    """The name of an agent's armature: "Start 2" gives "Agent 2", and "Door" gives "Door agent"."""
    if row.start is None:
        return "?"
    if row.start.type == "ARMATURE":
        return str(row.start.name)
    if copy := copy_of(row):
        return str(copy.name)
    numbered = re.fullmatch(r"Start( [\d.]+)", row.start.name)
    stem = f"Agent{numbered[1]}" if numbered else f"{row.start.name} agent"
    names = chain([stem], (f"{stem}.{number:03}" for number in count(1)))
    return next(name for name in names if not (bpy.data.objects.get(name) and bpy.data.objects[name].users_scene))


def likeness(character: bpy.types.Object) -> str:
    """Text that changes when a copy of the character would no longer look like it."""
    meshes = sorted(mesh.data.name for mesh in find_seen_meshes(character))
    return repr((character.data.name, meshes, [round(size, 3) for size in character.matrix_world.to_scale()]))


def put_away(copy: bpy.types.Object, scene: bpy.types.Scene) -> None:
    """Takes a copy and its children out of the shot. It is not deleted, as the artist may have worked on it."""
    shelf = scene.collection.children.get(PUT_AWAY)
    if shelf is None:
        shelf = bpy.data.collections.new(PUT_AWAY)
        shelf.hide_viewport = shelf.hide_render = True
        scene.collection.children.link(shelf)
    for obj in (copy, *copy.children_recursive):
        homes = [home for home in obj.users_collection if home != shelf]
        if obj.name not in shelf.objects:
            shelf.objects.link(obj)
        for home in homes:
            home.objects.unlink(obj)
