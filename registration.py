"""Tells Blender about everything, and takes it all back."""

import pkgutil
from importlib import import_module

import bpy
from bpy.app import handlers
from bpy.props import BoolProperty, CollectionProperty, PointerProperty

from . import cli, operators
from .operators import inspector, pictures, sets, video, watch
from .operators.state import showing
from .panels import agents as agent_panels
from .panels import clips, handles, more, overlay, path, takes
from .panels import scripts as script_panels
from .panels import training as training_panels
from .scene.library import cache, models, training
from .scene.scratch import renew_context
from .scene.store import agents, cues, schema, scripts, settings, upgrade

_OPERATORS = [import_module(f".{each.name}", operators.__name__) for each in pkgutil.iter_modules(operators.__path__)]
_PANELS = (
    clips,
    path,
    takes,
    training_panels,
    script_panels,
    more,
    agent_panels,
    handles,
)  # in the order that the sidebar has them
CLASSES = [
    value
    for module in (schema, cues, settings, agents, scripts, *_OPERATORS, *_PANELS)
    for name, value in vars(module).items()
    if name.startswith(("Stridepath", "STRIDEPATH_")) and value.__module__ == module.__name__
]
_LIVE_HELP = "While you move the curve or a cue, show the walk following it, and key it when you let go"
_WALKABLE_HELP = "Show where the character can walk in the ground: its floors, ramps, stairs and doorways"
_PROPERTIES = (
    (bpy.types.Scene, "stridepath", PointerProperty(type=settings.StridepathSettings)),
    (bpy.types.Scene, "stridepath_video", PointerProperty(type=video.StridepathVideo)),
    (bpy.types.Scene, "stridepath_agents", PointerProperty(type=agents.StridepathAgents)),
    (bpy.types.Scene, "stridepath_script", PointerProperty(type=scripts.StridepathScript)),
    (bpy.types.Text, "stridepath", PointerProperty(type=schema.StridepathShelf)),
    (bpy.types.Object, "stridepath", PointerProperty(type=schema.StridepathObject, override={"LIBRARY_OVERRIDABLE"})),
    (
        bpy.types.Object,
        "stridepath_cues",
        CollectionProperty(type=cues.StridepathCue, override={"LIBRARY_OVERRIDABLE", "USE_INSERTION"}),
    ),
    (bpy.types.WindowManager, "stridepath_inspector", PointerProperty(type=inspector.StridepathInspector)),
    (
        bpy.types.WindowManager,
        "stridepath_live",
        BoolProperty(name="Live Update", description=_LIVE_HELP, update=lambda _self, _context: watch.wake()),
    ),
    (
        bpy.types.WindowManager,
        "stridepath_walkable",
        BoolProperty(name="Show Walkable", description=_WALKABLE_HELP, update=lambda _self, _context: sets.wake()),
    ),
)
_handles: list[object] = []


def _before_undo(*_: object) -> None:
    """An undo frees what running work holds, so the work is dropped first."""
    if showing.job:
        showing.job.close()
        showing.job = None
    watch.watcher.drop()
    models.before_undo()


def _after_undo(*_: object) -> None:
    models.after_undo()
    watch.watcher.live.travelled = "undo"


def _after_redo(*_: object) -> None:
    models.after_undo()
    watch.watcher.live.travelled = "redo"


def _before_save(*_: object) -> None:
    training.before_save()


def _before_load(*_: object) -> None:
    showing.reset()
    watch.sleep()
    sets.sleep()
    pictures.inspected.clear()
    pictures.losses.clear()
    pictures.steering_losses.clear()
    models.before_load()
    cache.memory.kinds.clear()


def _after_load(*_: object) -> None:
    """The context may still name a scene of the file that has just been freed."""
    renew_context()


def _after_change(*_: object) -> None:
    watch.wake()
    sets.wake()


def _take_in_file(*_: object) -> None:
    upgrade.upgrade_file()
    for scene in bpy.data.scenes:
        cues.note_shapes(scene)


def _upgrade(*_: object) -> None:
    """Appending a scene or an undo can bring format 1 in at any time."""
    upgrade.upgrade_file()


def _after_evaluation(scene: bpy.types.Scene, _depsgraph: bpy.types.Depsgraph) -> None:
    if scene == bpy.context.scene:
        cues.note_shapes(scene)
        cues.note_faced_places(scene)


_HANDLERS = (
    ("undo_pre", _before_undo),
    ("redo_pre", _before_undo),
    ("undo_post", _after_undo),
    ("redo_post", _after_redo),
    ("save_pre", _before_save),
    ("load_pre", _before_load),
    ("load_post", _after_load),
    ("load_post", _take_in_file),
    ("save_pre", _take_in_file),
    ("depsgraph_update_post", _upgrade),
    ("frame_change_post", _upgrade),  # the only one that a switch of scenes calls
    ("depsgraph_update_post", _after_evaluation),
    *((event, _after_change) for event in ("depsgraph_update_post", "undo_post", "redo_post", "load_post")),
)


def register() -> None:
    for cls in CLASSES:
        bpy.utils.register_class(cls)
    for owner, name, definition in _PROPERTIES:
        setattr(owner, name, definition)
    for event, handler in _HANDLERS:
        getattr(handlers, event).append(handlers.persistent(handler))
    add = bpy.types.SpaceView3D.draw_handler_add
    _handles[:] = (
        bpy.utils.register_cli_command("stridepath", cli.main),
        add(overlay.draw_scene, (), "WINDOW", "POST_VIEW"),
        add(overlay.draw_text, (), "WINDOW", "POST_PIXEL"),
    )
    if hasattr(bpy.data, "scenes"):
        _take_in_file()
    else:  # Blender hides the open file from an add-on that it is enabling
        bpy.app.timers.register(_take_in_file)


def unregister() -> None:
    _before_load()
    if bpy.app.timers.is_registered(_take_in_file):
        bpy.app.timers.unregister(_take_in_file)
    bpy.utils.unregister_cli_command(_handles.pop(0))
    while _handles:
        bpy.types.SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")
    for event, handler in _HANDLERS:
        getattr(handlers, event).remove(handler)
    for owner, name, _ in _PROPERTIES:
        delattr(owner, name)
    for cls in reversed(CLASSES):
        bpy.utils.unregister_class(cls)
