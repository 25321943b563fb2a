"""A double is a temporary copy of a whole character that plays one take, so the artist's own is never touched."""

from collections.abc import Callable, Sequence
from copy import copy as duplicate
from typing import TypeVar

import bpy

from ..core.bulk import batches
from ..core.errors import StridepathError
from ..core.work import Progress, Work
from . import object_state
from .drivers import keep_evaluated, list_constraint_links, list_driver_targets, list_drivers
from .keys import actions, layers
from .keys.takes import Take
from .rig.outfit import Outfit, is_always_hidden
from .scene_time import is_playing
from .scratch import discard_new_data, evaluate_scene, exists, require, use_scratch_scene

T = TypeVar("T")
Copies = dict[bpy.types.ID, bpy.types.ID]  # by original


def check_present(take: Take) -> None:
    require(take.armature, "ARMATURE", "character")
    if not isinstance(take.action, bpy.types.Action) or not exists(take.action):
        raise StridepathError(f"The action of this take of {take.armature.name!r} has been deleted. Generate it again")


def make_double(take: Take, outfit: Outfit, scene: bpy.types.Scene | None = None) -> Outfit:
    """A copy that plays as the character does if the take is playing, or else with the take as its active action.

    Its armature and meshes go into the `scene`. Its helpers stay out and unseen, but are evaluated as needed. The
    caller removes what this creates.
    """
    check_present(take)
    if not all(exists(obj) for obj in outfit.parts):
        raise StridepathError(f"A part of {take.armature.name!r} was deleted while it was being read. Try again")
    copies = copy_together(outfit.parts)
    armature = copies[take.armature]
    armature.data.pose_position = "POSE"
    if not is_playing(take):
        _play_alone(armature, take.action)
    for mesh in outfit.meshes:
        if is_always_hidden(mesh, "hide_render"):
            copies[mesh].hide_render = False
    double = Outfit(armature, [copies[obj] for obj in outfit.meshes], [copies[obj] for obj in outfit.helpers])
    if scene:
        for obj in (armature, *double.meshes):
            scene.collection.objects.link(obj)
    return double


def copy_together(objects: Sequence[bpy.types.Object]) -> Copies:
    """Copies that refer to each other, in place of their originals. The caller removes them."""
    copies: Copies = {}
    for obj in objects:
        _copy_object(obj, copies)
    for copy in copies.values():
        _repoint(copy, copies)
    return copies


def follow_double(
    take: Take,
    outfit: Outfit,
    frames: Sequence[float],
    per_slice: int,
    read: Callable[[Outfit, bpy.types.Depsgraph], T],
) -> Work[list[T]]:
    """Calls `read` with a double and its graph on each frame. Nothing of it is in the file between slices."""
    found = []
    for batch in batches(len(frames), per_slice):
        with discard_new_data(), use_scratch_scene() as scene:
            double = make_double(take, outfit, scene)
            for obj in (double.armature, *double.meshes):
                keep_evaluated(obj)
                for modifier in obj.modifiers:  # the vertices are not wanted, and deforming them is slow
                    modifier.show_viewport = False
            found += [read(double, evaluate_scene(scene, frame)) for frame in frames[batch]]
        yield Progress("Reading takes", batch.start / len(frames))
    return found


def list_leaders(obj: bpy.types.Object) -> list[bpy.types.Object]:
    """The object, and all whose motion it follows through parents, constraints and drivers."""
    found = [obj]
    for member in found:
        led_by = [member.parent, *(getattr(link, name) for link, name in list_constraint_links(member))]
        led_by += [target.id for block in (member, member.data) for target in list_driver_targets(list_drivers(block))]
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
    for target in list_driver_targets(list_drivers(block)):
        if target.id in copies:
            target.id = copies[target.id]
    if not isinstance(block, bpy.types.Object):
        return
    if block.parent in copies:
        _set_keeping(block, "parent", copies[block.parent], ("parent_type", "parent_bone", "matrix_parent_inverse"))
    for link, name in list_constraint_links(block):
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
    before = {other: duplicate(getattr(owner, other)) for other in kept}
    setattr(owner, name, target)
    for other, value in before.items():
        setattr(owner, other, value)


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
