"""A throwaway scene, for evaluating and importing things without touching the artist's."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

import bpy

from ..core.errors import StridepathError


def exists(block: bpy.types.ID) -> bool:
    try:
        block.as_pointer()
    except ReferenceError:
        return False
    return True


def list_all_ids() -> set[bpy.types.ID]:
    collections = (getattr(bpy.data, p.identifier) for p in bpy.data.bl_rna.properties if p.type == "COLLECTION")
    return {block for collection in collections for block in collection}


@contextmanager
def discard_new_data() -> Iterator[None]:
    """Removes every datablock that the body of the `with` creates."""
    before = list_all_ids()
    try:
        yield
    finally:
        bpy.data.batch_remove(list_all_ids() - before)


@contextmanager
def use_scratch_scene(*temporary: bpy.types.ID) -> Iterator[bpy.types.Scene]:
    """An empty scene in step with the artist's. The `temporary` objects are in it, and go with it."""
    real, scene = bpy.context.scene, bpy.data.scenes.new("Stridepath scratch")
    try:
        scene.render.fps, scene.render.fps_base = real.render.fps, real.render.fps_base
        scene.frame_current = real.frame_current
        for block in temporary:
            if isinstance(block, bpy.types.Object):
                block.hide_viewport = False
                block.property_unset("stridepath")  # or Blender would copy every listed action to evaluate it
                scene.collection.objects.link(block)
        yield scene
    finally:
        bpy.data.batch_remove([block for block in (scene, *temporary) if exists(block)])


def renew_context() -> None:
    """Leaves Blender's context with no scene as its owner.

    Reading `context.tool_settings` or `.layer_collection`, as Rigify and the importers do, makes Blender take that
    scene for the owner of all that the context gives from then on. Once the scene is freed, setting a property of
    `context.window` writes to freed memory. Reading one of them with no scene clears the owner.
    """
    with bpy.context.temp_override(scene=None):
        _ = bpy.context.tool_settings


@contextmanager
def silence_output() -> Iterator[None]:
    """Hides what Blender's importers, exporters and renderer print as they go."""
    sys.stdout.flush()
    with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere):
        console = os.dup(1)
        os.dup2(nowhere.fileno(), 1)
        try:
            yield
        finally:
            os.dup2(console, 1)
            os.close(console)


def evaluate_scene(scene: bpy.types.Scene, frame: float) -> bpy.types.Depsgraph:
    """Moves a scene to a frame and returns its graph. Unlike a view layer's update, it writes to no artist's object."""
    scene.frame_set(int(frame // 1), subframe=frame % 1)
    return scene.view_layers[0].depsgraph


def scene_fps(scene: bpy.types.Scene | None = None) -> float:
    render = (scene or bpy.context.scene).render
    return render.fps / render.fps_base


def check_unstretched() -> None:
    """Refuses a scene with Time Stretching, in which keys play on other frames than their own."""
    render = bpy.context.scene.render
    if render.frame_map_old != render.frame_map_new:
        raise StridepathError(
            f"The scene's Time Stretching is {render.frame_map_old} to {render.frame_map_new}, so a take would not "
            "play on its frames. Make Old and New equal under Output, Frame Range, while you generate"
        )


def require(obj: Any, kind: str, role: str) -> bpy.types.Object:
    """The object, checked to be of this kind and still to exist."""
    if isinstance(obj, bpy.types.ID) and not exists(obj):
        raise StridepathError(f"The {role} has been deleted")
    if not isinstance(obj, bpy.types.Object) or obj.type != kind:
        raise StridepathError(
            f"The {role} must be {'an' if kind[0] == 'A' else 'a'} {kind.lower()} object, "
            f"not {getattr(obj, 'name', obj)!r}"
        )
    if not obj.users_scene:
        raise StridepathError(f"The {role} {obj.name!r} is not in a scene. Link it to one, or choose another")
    return obj
