"""The copies of characters that a plan makes for its walkers."""

import bpy

from ...scene import object_state
from ...scene.crowd import walkers
from ...scene.object_state import ObjectState
from ...scene.rig.armature import create_mannequin
from ...scene.rig.worn import find_seen_meshes
from ...scene.scratch import exists
from .character import Character


class Copier:
    """Gathers copies in a new collection, which joins the scene last. All that it creates is added to `made`."""

    def __init__(self, name: str, made: list[bpy.types.ID]) -> None:
        self.name, self.made = name, made
        self.collection: bpy.types.Collection | None = None
        self.originals: dict[Character, tuple[ObjectState, list[bpy.types.Object]]] = {}  # the pose and meshes

    def copy(self, character: Character, name: str) -> tuple[bpy.types.Object, bool]:
        """A new armature with its meshes, and whether one just like it has been made before."""
        if self.collection is None:
            self.collection = bpy.data.collections.new(self.name)
            self.made.append(self.collection)
        is_repeat = character in self.originals
        if not is_repeat:
            pose = object_state.read_state_before_take(character.present(), posed=True)
            pose = pose._replace(world=character.rig.place.matrix)
            self.originals[character] = pose, find_meshes(character, self.made)
        objects = walkers.copy_character(character.armature, *self.originals[character], name)
        self.made += objects
        for obj in objects:
            self.collection.objects.link(obj)
        return objects[0], is_repeat

    def link_to_scene(self) -> None:
        """Shows the copies, if there are any, and removes the mannequins that they were copied from."""
        if self.collection is not None:
            meshes = [mesh for _, own in self.originals.values() for mesh in own]
            bpy.data.batch_remove([mesh for mesh in meshes if exists(mesh) and not mesh.users])
            bpy.context.scene.collection.children.link(self.collection)


def find_meshes(character: Character, made: list[bpy.types.ID]) -> list[bpy.types.Object]:
    """The character's meshes, or a new mannequin, since a crowd of bare armatures would render as nothing."""
    if meshes := find_seen_meshes(character.present()):
        return meshes
    mannequin = create_mannequin(character.armature, character.rig)
    made += [mannequin, mannequin.data]
    return [mannequin]
