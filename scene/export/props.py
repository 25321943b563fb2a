"""What takes carry, pull or swing, as objects of their own in a file, with a key on every frame."""

from collections.abc import Sequence
from typing import NamedTuple

import bpy
import numpy as np

from ...core.arrays import Array
from ...core.bulk import batches
from ...core.errors import StridepathError
from ...core.motion import matrices, quat
from ...core.motion.node_names import NodeNames
from ...core.work import Progress, Work, run
from ..doubles import copy_together
from ..drivers import keep_evaluated
from ..keys import actions, keyframes
from ..keys.layers import playing
from ..keys.takes import Take
from ..props import carry_strips
from ..rig.outfit import is_always_hidden
from ..scene_time import is_playing
from ..scratch import discard_new_data, evaluate_scene, exists, use_scratch_scene
from ..units import into_metres
from . import rest_meshes
from .baked_rig import HELD_STILL, REST_FRAME, Names
from .recording import Recording

FRAMES_PER_SLICE = 200


class MovedPart(NamedTuple):
    """A thing that a take moves, or a mesh among its children."""

    obj: bpy.types.Object
    thing: bpy.types.Object
    worlds: Array  # (frames, 4, 4): from its own space to metres, from the file's first frame to its last


def record_things(recordings: Sequence[Recording]) -> Work[list[MovedPart]]:
    """Plays what the takes move: as the scene does if they are all playing, or else as they alone move it.

    Each thing comes before its children.
    """
    takes = [recording.take for recording in recordings]
    frames = range(min(take.frame_start for take in takes), max(take.frame_end for take in takes) + 1)
    worn = {part for recording in recordings for part in recording.outfit.parts}
    moved = [thing for thing in _list_moved(takes, frames) if thing not in worn]
    things = [thing for thing in moved if not any(thing in other.children_recursive for other in moved)]
    family = {part: thing for thing in things for part in (thing, *thing.children_recursive) if part not in worn}
    shown = [part for part in family if part in things or _is_seen_mesh(part)]
    alone, worlds = None if all(map(is_playing, takes)) else [take.action for take in takes], []
    for batch in batches(len(frames), FRAMES_PER_SLICE) if shown else ():
        if not all(map(exists, family)):
            raise StridepathError("Something that a take moves was deleted while it was being read. Try again")
        with discard_new_data(), use_scratch_scene() as scene:
            copies = copy_together(list(family))
            for part in family:
                if alone:
                    carry_strips.hear_only(copies[part], *alone)
                keep_evaluated(copies[part])
                copies[part].modifiers.clear()
                scene.collection.objects.link(copies[part])
            for frame in frames[batch]:
                graph = evaluate_scene(scene, frame)
                worlds.append([into_metres(copies[part].evaluated_get(graph).matrix_world) for part in shown])
        yield Progress("Reading props", batch.start / len(frames))
    return (
        [MovedPart(part, family[part], own) for part, own in zip(shown, np.array(worlds).swapaxes(0, 1), strict=True)]
        if shown
        else []
    )


def _list_moved(takes: Sequence[Take], frames: range) -> list[bpy.types.Object]:
    """What the takes move. One that is playing stands for all that its character plays on these frames."""
    played = [take.action for take in takes]
    for take in filter(is_playing, takes):
        layers = (layer for layer in playing(take.armature) if layer.is_take)
        played += [layer.action for layer in layers if layer.first < frames[-1] and layer.last > frames[0]]
    return list(dict.fromkeys(thing for action in played for thing in carry_strips.find_carries(action)))


def _is_seen_mesh(obj: bpy.types.Object) -> bool:
    return obj.type == "MESH" and not is_always_hidden(obj, "hide_render")


def build(parts: Sequence[MovedPart], first_frame: int, units_per_metre: float, nodes: NodeNames) -> Names:
    """Adds the parts to the context's scene, which must be a scratch one. The caller removes what this creates.

    Each keeps its own origin and axes, and its scale goes into its vertices.
    """
    names: Names = {}
    built: dict[bpy.types.Object, tuple[bpy.types.Object, Array]] = {}
    for original, thing, worlds in parts:
        locations, rotations, _ = matrices.decompose(worlds)
        placed = matrices.compose(locations * units_per_metre, rotations)
        if _is_seen_mesh(original):
            obj = rest_meshes.copy_plain_mesh(original, copy_together([original])[original], first_frame)
            rest_meshes.transform(obj.data, np.linalg.inv(placed[0]) @ matrices.scaling(units_per_metre) @ worlds[0])
            names[obj.data] = original.data.name
        else:
            obj = bpy.data.objects.new("Stridepath export", None)
        bpy.context.scene.collection.objects.link(obj)
        names[obj], built[original] = nodes.claim(original.name), (obj, placed)
        if original != thing:
            obj.parent, above = built[thing]
            placed = matrices.inverse(above) @ placed
        _key_object(obj, placed, HELD_STILL * units_per_metre)
    return names


def _key_object(obj: bpy.types.Object, bases: Array, still: float) -> None:
    """Keys an object from frame zero, unless it strays by less than `still`. Before that it is as it begins."""
    locations, rotations, _ = matrices.decompose(bases)
    obj.rotation_mode, obj.location, obj.rotation_quaternion = "QUATERNION", locations[0], rotations[0]
    if np.ptp(locations, axis=0).max() < still and np.ptp(bases[:, :3, :3], axis=0).max() < HELD_STILL:
        return
    frames = np.arange(REST_FRAME, len(bases), dtype=np.int64)
    values = {"location": locations, "rotation_quaternion": quat.unroll(rotations)}
    channels = [
        channel
        for path, rows in values.items()
        for channel in keyframes.channels(path, "Object Transforms", frames, rows[np.maximum(frames, 0)])
    ]
    action = actions.new_action("Stridepath export", obj)
    run(actions.write(action, channels))
    actions.assign(obj, action, keep_earlier=False)
