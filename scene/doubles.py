"""A double is a temporary copy of a whole character that plays one take, so the artist's own is never touched."""

from collections.abc import Iterator
from dataclasses import dataclass

import bpy

from ..core.errors import StridepathError
from . import object_state
from .keys import actions, layers
from .keys.takes import Take
from .rig.outfit import Outfit, is_always_hidden
from .scene_time import is_playing
from .scratch import exists, require

Copies = dict[bpy.types.ID, bpy.types.ID]  # by original


@dataclass(frozen=True, eq=False)
class CharacterDouble:
    armature: bpy.types.Object
    meshes: list[bpy.types.Object]  # in the outfit's order
    helpers: list[bpy.types.Object]

    def link_to(self, scene: bpy.types.Scene) -> None:
        """Links the armature and meshes to a scene. The helpers stay out and unseen, but are evaluated as needed."""
        for obj in (self.armature, *self.meshes):
            scene.collection.objects.link(obj)


def check_present(take: Take) -> None:
    require(take.armature, "ARMATURE", "character")
    if not isinstance(take.action, bpy.types.Action) or not exists(take.action):
        raise StridepathError(f"The action of this take of {take.armature.name!r} has been deleted. Generate it again")


def make_double(take: Take, outfit: Outfit) -> CharacterDouble:
    """A copy that plays as the character does if the take is playing, or else with the take as its active action.

    The caller removes what this creates.
    """
    check_present(take)
    originals = [take.armature, *outfit.meshes, *outfit.helpers]
    if not all(exists(obj) for obj in originals):
        raise StridepathError(f"A part of {take.armature.name!r} was deleted while it was being read. Try again")
    copies: Copies = {}
    for obj in originals:
        _copy_object(obj, copies)
    for copy in copies.values():
        _repoint(copy, copies)
    armature = copies[take.armature]
    armature.data.pose_position = "POSE"
    if not is_playing(take):
        _play_alone(armature, take.action)
    for mesh in outfit.meshes:
        if is_always_hidden(mesh, "hide_render"):
            copies[mesh].hide_render = False
    return CharacterDouble(armature, [copies[obj] for obj in outfit.meshes], [copies[obj] for obj in outfit.helpers])


def list_leaders(obj: bpy.types.Object) -> list[bpy.types.Object]:
    """The object, and all whose motion it follows through parents, constraints and drivers."""
    found = [obj]
    for member in found:
        led_by = [member.parent, *(getattr(link, name) for link, name in _list_constraint_links(member))]
        led_by += [target.id for block in (member, member.data) for target in _list_driver_targets(block)]
        found += [each for each in dict.fromkeys(led_by) if isinstance(each, bpy.types.Object) and each not in found]
    return found


def copy_follower(obj: bpy.types.Object, replaced: Copies) -> bpy.types.Object:
    """A copy that follows the `replaced` objects' copies, by way of copies of whatever is between."""
    copies: Copies = {}
    for leader in list_leaders(obj):
        if leader not in replaced:
            _copy_object(leader, copies)
    every = replaced | copies
    for copy in copies.values():
        _repoint(copy, every)
    return every[obj]


def keep_evaluated(obj: bpy.types.Object) -> None:
    """Keeps an object unhidden, and so evaluated, by a driver that sums nothing and overrules any keys."""
    obj.driver_remove("hide_viewport")
    obj.hide_viewport = False
    obj.driver_add("hide_viewport").driver.type = "SUM"


def _copy_object(obj: bpy.types.Object, copies: Copies) -> None:
    copy = obj.copy()
    copy.property_unset("stridepath")  # or Blender would copy every listed action to evaluate it
    copies[obj] = copy
    keys = getattr(obj.data, "shape_keys", None)
    # Shared data would bring along Edit Mode, Rest Position, and drivers that read the original.
    if obj.data and (obj.type in ("ARMATURE", "CAMERA") or keys or getattr(obj.data, "is_editmode", False)):
        copy.data = obj.data.copy()
        copies[obj.data] = copy.data
        if keys:
            copies[keys] = copy.data.shape_keys


def _repoint(block: bpy.types.ID, copies: Copies) -> None:
    """Has a copy refer to the other copies, in place of their originals."""
    for target in _list_driver_targets(block):
        if target.id in copies:
            target.id = copies[target.id]
    if not isinstance(block, bpy.types.Object):
        return
    if block.parent in copies:
        _set_keeping(block, "parent", copies[block.parent], ("parent_type", "parent_bone", "matrix_parent_inverse"))
    for link, name in _list_constraint_links(block):
        if getattr(link, name) in copies:
            setattr(link, name, copies[getattr(link, name)])
    for modifier in block.modifiers:
        for field in modifier.bl_rna.properties:
            used = getattr(modifier, field.identifier)
            if isinstance(used, bpy.types.Object) and used in copies:
                kept = ("matrix_inverse",) if modifier.type == "HOOK" else ()
                _set_keeping(modifier, field.identifier, copies[used], kept)


def _set_keeping(owner: bpy.types.bpy_struct, name: str, target: bpy.types.ID, kept: tuple[str, ...]) -> None:
    """Sets a pointer, and puts back the properties that Blender resets when that is done."""
    before = {}
    for other in kept:
        value = getattr(owner, other)
        before[other] = value if isinstance(value, str) else value.copy()
    setattr(owner, name, target)
    for other, value in before.items():
        setattr(owner, other, value)


def _list_driver_targets(block: bpy.types.ID | None) -> Iterator[bpy.types.DriverTarget]:
    data = getattr(block, "animation_data", None)
    for curve in data.drivers if data else ():
        for variable in curve.driver.variables:
            yield from variable.targets


def _list_constraint_links(obj: bpy.types.Object) -> Iterator[tuple[bpy.types.bpy_struct, str]]:
    """Each pointer that its constraints have to an object, as its owner and its name."""
    for constraint in _list_constraints(obj):
        for link in (constraint, *getattr(constraint, "targets", ())):
            for name in ("target", "pole_target", "space_object"):
                if hasattr(link, name):
                    yield link, name


def _list_constraints(obj: bpy.types.Object) -> Iterator[bpy.types.Constraint]:
    yield from obj.constraints
    for bone in obj.pose.bones if obj.pose else ():
        yield from bone.constraints


def _play_alone(armature: bpy.types.Object, action: bpy.types.Action) -> None:
    """Makes the action the only take that plays. The artist's own strips stay, and move what it has no keys for."""
    data = armature.animation_data or armature.animation_data_create()
    data.use_tweak_mode = False
    for track in data.nla_tracks:
        if track.is_solo:
            track.is_solo = False
    for layer in layers.playing(armature):
        if layer.is_take or layer.is_active:
            layers.withdraw(armature, layer.action)
            _clear_layer_values(armature, layer)
    actions.assign(armature, action, keep_earlier=False)
    data.action_blend_type = "REPLACE"
    data.action_extrapolation = "HOLD"
    data.action_influence = 1


def _clear_layer_values(armature: bpy.types.Object, layer: layers.AnimationLayer) -> None:
    """Clears what a layer left at the playhead: bones go to rest, and anything else to how the action starts."""
    values = {}
    for key, curve in layer.curves.items():
        values[key] = actions.rest_value(key) if object_state.is_pose(key[0]) else curve.evaluate(curve.range()[0])
    object_state.write_values(armature, values)
