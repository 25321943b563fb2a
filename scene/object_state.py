"""How an object is on a given frame, wherever the playhead is and whether or not the object is shown."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple, TypeVar

import bpy
import numpy as np
from mathutils import Matrix

from ..core.arrays import Array
from ..core.bulk import batches
from ..core.errors import StridepathError
from ..core.work import Progress, Work
from .drivers import keep_evaluated, list_drivers
from .keys import layers
from .keys.actions import Key
from .scratch import evaluate_scene, exists, use_scratch_scene
from .units import into_metres, metres_per_unit

T = TypeVar("T")

FRAMES_PER_SLICE = 40
ROTATIONS = ("rotation_euler", "rotation_quaternion", "rotation_axis_angle")
DELTAS = ("delta_location", "delta_rotation_euler", "delta_rotation_quaternion", "delta_scale")
TRANSFORM = ("location", *ROTATIONS, "scale", *DELTAS)


class ObjectState(NamedTuple):
    world: Array  # 4 x 4, from the object's space to metres
    basis: Array  # 4 x 4: its own transform, deltas included
    values: Mapping[Key, float]  # of its animated channels


def is_pose(path: str) -> bool:
    """Whether a data path is that of a bone's own location, rotation or scale."""
    return path.startswith("pose.bones[") and path.rpartition('"].')[2] in TRANSFORM


def list_transform_drivers(obj: bpy.types.Object) -> list[bpy.types.FCurve]:
    return [driver for driver in list_drivers(obj) if driver.data_path in TRANSFORM and not driver.mute]


def is_carried(obj: bpy.types.Object) -> bool:
    """Whether anything but its own keys may move the object."""
    return _is_steered(obj) or (obj.parent is not None and may_move(obj.parent))


def is_only_limited(obj: bpy.types.Object) -> bool:
    """Whether nothing but Limit Rotation constraints and its own keys have a say in where the object is."""
    is_led = list_transform_drivers(obj) or _rides(obj) or (obj.parent and may_move(obj.parent))
    return not is_led and all(each.type == "LIMIT_ROTATION" for each in obj.constraints)


def _rides(obj: bpy.types.Object) -> bool:
    return bool(obj.parent and (obj.parent_type != "OBJECT" or obj.parent.type == "CURVE"))


def _is_steered(obj: bpy.types.Object) -> bool:
    """Whether a constraint, a driver, or its parent's bone, vertex or path has a say in where the object is."""
    return bool(obj.constraints or list_transform_drivers(obj) or _rides(obj))


def may_move(obj: bpy.types.Object) -> bool:
    return is_carried(obj) or any(path in TRANSFORM for path, _ in layers.list_channels(layers.playing(obj)))


def is_animated(obj: bpy.types.Object) -> bool:
    """Whether the object may move, not counting keys that only hold it in one place."""
    if _is_steered(obj) or (obj.parent and is_animated(obj.parent)):
        return True
    playing = layers.playing(obj)
    curves = [curve for layer in playing for (path, _), curve in layer.curves.items() if path in TRANSFORM]
    is_held = all(layer.is_active for layer in playing) and not any(map(_varies, curves))
    return bool(curves) and not is_held


def _varies(curve: bpy.types.FCurve) -> bool:
    values = {point.y for key in curve.keyframe_points for point in (key.co, key.handle_left, key.handle_right)}
    return len(values) != 1 or len(curve.modifiers) > 0


def read_world_matrix(obj: bpy.types.Object, frame: int | None) -> Array:
    """The 4 x 4 matrix from an object's space to metres on a frame. With no frame, as the viewport has it."""
    if not may_move(obj):
        return into_metres(_compose_world_matrix(obj))
    if frame is None:
        return into_metres(obj.matrix_world)
    return sample_world_matrices([obj], np.array([frame]))[0, 0]


def sample_world_matrices(objects: Sequence[bpy.types.Object], frames: Array) -> Array:
    """(objects, frames, 4, 4): from each object's space to metres, on each frame."""
    copies, worlds = [_copy_unhidden(obj) for obj in objects], np.zeros((len(objects), len(frames), 4, 4))
    with use_scratch_scene(*copies) as scene:
        for n, frame in enumerate(frames.tolist()):
            graph = evaluate_scene(scene, frame)
            worlds[:, n] = [into_metres(copy.evaluated_get(graph).matrix_world) for copy in copies]
    return worlds


def _compose_world_matrix(obj: bpy.types.Object) -> Array:
    """A still object's world matrix. Blender's own is stale on one that is disabled, or has just been moved."""
    basis = np.array(obj.matrix_basis, np.float64)
    if obj.parent is None:
        return basis
    return _compose_world_matrix(obj.parent) @ np.array(obj.matrix_parent_inverse) @ basis


def read_state_before_take(obj: bpy.types.Object, frame: int | None = None, posed: bool = False) -> ObjectState:
    """The object as a take that starts on `frame` finds it; by default, on the scene's first frame.

    Takes that start then or later are left out, so that one take of a shot has no bearing on the next. The bones'
    own transforms are among the values only if `posed`.
    """
    frame = bpy.context.scene.frame_start if frame is None else frame
    playing = layers.playing(obj)
    wanted = [key for key in layers.list_channels(playing) if posed or not is_pose(key[0])]
    if not wanted and not is_carried(obj):
        return ObjectState(into_metres(_compose_world_matrix(obj)), np.array(obj.matrix_basis, np.float64), {})
    beneath = layers.list_channels(layer for layer in playing if not layer.is_take)
    with use_stand_in(obj) as (copy, scene):
        for layer in playing:
            if layer.is_take and layer.first >= frame and layer.curves.keys() & wanted <= beneath:
                layers.withdraw(copy, layer.action)
        shown = evaluate_at(copy, scene, frame)
        values = read_values(shown, sorted(wanted))
        return ObjectState(into_metres(shown.matrix_world), np.array(shown.matrix_basis, np.float64), values)


@contextmanager
def use_stand_in(
    obj: bpy.types.Object, moment: ObjectState | None = None
) -> Iterator[tuple[bpy.types.Object, bpy.types.Scene]]:
    """A copy that moves as the object does, in a scene of its own. It is never hidden, so it is always evaluated.

    With a `moment`, it has no keys of its own, and its channels stay as they are then.
    """
    copy = _copy_unhidden(obj)
    with use_scratch_scene(copy) as scene:
        if moment:
            layers.clear(copy)
            write_values(copy, moment.values)
        yield copy, scene


def follow_object(
    obj: bpy.types.Object,
    role: str,
    frames: Array,
    read: Callable[[bpy.types.Object], T],
    moment: ObjectState | None = None,
) -> Work[list[T]]:
    """Calls `read` with a stand-in that is evaluated on each frame. Nothing is in the file between slices."""
    name, found = obj.name, []
    for batch in batches(len(frames), FRAMES_PER_SLICE):
        if not exists(obj):
            raise StridepathError(f"The {role} {name!r} has been deleted")
        with use_stand_in(obj, moment) as (copy, scene):
            found += [read(evaluate_at(copy, scene, frame)) for frame in frames[batch].tolist()]
        yield Progress(f"Following {name}", len(found) / len(frames))
    return found


def _copy_unhidden(obj: bpy.types.Object) -> bpy.types.Object:
    copy = obj.copy()
    if ("hide_viewport", 0) in layers.list_channels(layers.playing(obj)) or list_drivers(obj, "hide_viewport"):
        keep_evaluated(copy)
    return copy


def evaluate_at(obj: bpy.types.Object, scene: bpy.types.Scene, frame: float) -> bpy.types.Object:
    """A scratch scene's object, evaluated on a frame. Updating the view layer would write to the artist's objects."""
    return obj.evaluated_get(evaluate_scene(scene, frame))


def detach(copy: bpy.types.Object) -> None:
    """Frees a copy of the parent, constraints and drivers that move the original."""
    copy.parent = None
    copy.constraints.clear()
    for driver in list_transform_drivers(copy):
        copy.animation_data.drivers.remove(driver)


def place_copy(copy: bpy.types.Object, world: Array) -> None:
    """Detaches a copy, and stands it at a world matrix in metres."""
    detach(copy)
    copy.matrix_world = Matrix(np.vstack([world[:3] / metres_per_unit(), world[3]]).tolist())


def read_values(obj: bpy.types.Object, keys: Iterable[Key]) -> dict[Key, float]:
    """The present values of channels, less those that lead nowhere or to something that is no number."""
    found = {}
    for path, index in keys:
        with suppress(ValueError, IndexError, TypeError):
            value = obj.path_resolve(path)
            found[path, index] = float(value if isinstance(value, int | float) else value[index])
    return found


def write_values(obj: bpy.types.Object, values: Mapping[Key, float]) -> None:
    for (path, index), present in read_values(obj, values).items():
        value = values[path, index]
        if value == present:
            continue
        held = obj.path_resolve(path)
        if not isinstance(held, int | float):
            held[index] = type(held[index])(value)
        elif path.endswith('"]'):  # a custom property
            owner, _, name = path[:-2].rpartition('["')
            (obj.path_resolve(owner) if owner else obj)[bpy.utils.unescape_identifier(name)] = type(held)(value)
        else:
            owner, _, name = path.rpartition(".")
            setattr(obj.path_resolve(owner) if owner else obj, name, type(held)(value))
