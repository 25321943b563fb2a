"""Which objects go with a character, and which objects a scene shows, whatever frame it is on."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import bpy

from ..drivers import list_drivers
from ..keys import layers

CARRYING_CONSTRAINTS = ("ARMATURE", "CHILD_OF", "COPY_LOCATION", "COPY_TRANSFORMS")
CARRIED_TYPES = ("CURVE", "EMPTY", "LATTICE", "MESH")


@dataclass(frozen=True, eq=False)
class Outfit:
    armature: bpy.types.Object
    meshes: list[bpy.types.Object]  # those that are seen: skins, and props that the character carries
    helpers: list[bpy.types.Object]  # whatever else moves with it, such as a lattice or a prop's empty parent

    @property
    def parts(self) -> list[bpy.types.Object]:
        return [self.armature, *self.meshes, *self.helpers]


def find_outfits(armatures: Sequence[bpy.types.Object]) -> list[Outfit]:
    """The objects that go with each armature. Each scene is gone through once, however large the crowd."""
    present = set(bpy.context.scene.objects)
    homes = [bpy.context.scene if armature in present else armature.users_scene[0] for armature in armatures]
    carried = {scene: _group_by_carrier(scene) for scene in set(homes)}
    rendered = {scene: collect_rendered(scene.view_layers[0].layer_collection) for scene in set(homes)}
    return [
        _make_outfit(armature, carried[scene], rendered[scene])
        for armature, scene in zip(armatures, homes, strict=True)
    ]


def find_visible_meshes() -> set[bpy.types.Object]:
    """The meshes that both the viewport and a render show, on some frame."""
    shown = collect_rendered(bpy.context.view_layer.layer_collection, in_viewport_too=True)
    return {
        obj
        for obj in shown
        if obj.type == "MESH"
        and not obj.hide_get()
        and not is_always_hidden(obj, "hide_viewport")
        and not is_always_hidden(obj, "hide_render")
    }


def find_rendered_objects() -> set[bpy.types.Object]:
    """The objects of any kind that a render's camera may see."""
    return {obj for obj in collect_rendered(bpy.context.view_layer.layer_collection) if obj.visible_camera}


def is_always_hidden(obj: bpy.types.Object, switch: str) -> bool:
    """Whether the switch is on, and has neither keys nor a driver."""
    if not getattr(obj, switch):
        return False
    return not list_drivers(obj, switch) and (switch, 0) not in layers.list_channels(layers.playing(obj))


def list_skinning_armatures(obj: bpy.types.Object) -> list[bpy.types.Object]:
    found = [modifier.object for modifier in obj.modifiers if modifier.type == "ARMATURE" and modifier.object]
    if obj.parent and obj.parent_type == "ARMATURE":
        found.append(obj.parent)
    return found


def _make_outfit(
    armature: bpy.types.Object,
    carried: dict[bpy.types.Object, list[bpy.types.Object]],
    rendered: set[bpy.types.Object],
) -> Outfit:
    members = [armature]
    for member in members:
        for obj in carried.get(member, ()):
            skinned_by = list_skinning_armatures(obj)
            if obj not in members and (armature in skinned_by or not skinned_by):
                members.append(obj)
    followers = sorted(members[1:], key=lambda obj: obj.name)
    bone_shapes = {bone.custom_shape for bone in armature.pose.bones}
    meshes = [obj for obj in followers if obj.type == "MESH" and obj not in bone_shapes]
    switched_on = [obj for obj in meshes if not is_always_hidden(obj, "hide_render")]
    # A character that is hidden as a whole has still been asked for.
    seen = [obj for obj in switched_on if obj in rendered] or switched_on or meshes
    return Outfit(armature, seen, [obj for obj in followers if obj not in seen and obj not in bone_shapes])


def _group_by_carrier(scene: bpy.types.Scene) -> dict[bpy.types.Object, list[bpy.types.Object]]:
    found = defaultdict(list)
    for obj in scene.objects:
        if obj.type in CARRIED_TYPES:
            constraints = [each for each in obj.constraints if each.enabled and each.type in CARRYING_CONSTRAINTS]
            targets = [link.target for each in constraints for link in getattr(each, "targets", [each])]
            for carrier in (obj.parent, *list_skinning_armatures(obj), *targets):
                found[carrier].append(obj)
    return found


def collect_rendered(layer: bpy.types.LayerCollection, in_viewport_too: bool = False) -> set[bpy.types.Object]:
    """A collection's objects, but for those in collections that are left out of the render."""
    if layer.collection.hide_render:
        return set()
    if in_viewport_too and (layer.hide_viewport or layer.collection.hide_viewport):
        return set()
    found = set() if layer.exclude else set(layer.collection.objects)
    for child in layer.children:
        found |= collect_rendered(child, in_viewport_too)
    return found
