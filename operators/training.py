"""Buttons that train the chosen engine or the agents' steering, and forget what it learned."""

import bpy
from bpy.props import BoolProperty

from ..core.engines.learned import LearnedEngine
from ..core.engines.registry import find_engine
from ..core.planners.agents.training import STEERING
from ..core.work import Work
from ..scene.library import models, training
from . import choices
from .running import Button, LongButton, asks_to_stop


def learns(context: bpy.types.Context) -> bool:
    return isinstance(find_engine(context.scene.stridepath.engine), LearnedEngine)


def _has_model(context: bpy.types.Context, name: str) -> str | None:
    found = (models.digest(context.scene.stridepath.library_armature, name, finished) for finished in (True, False))
    return None if any(found) else "It has not been trained"


class _Train(LongButton):
    learner = ""  # what it trains, if not the chosen engine
    resume: BoolProperty(description="Go on with the stopped run, at its own effort", options={"SKIP_SAVE", "HIDDEN"})

    def work(self, context: bpy.types.Context) -> Work[str]:
        library, engine = choices.library(context), self.learner or context.scene.stridepath.engine
        stopped = models.load_runs(library.armature, engine).stopped
        effort = stopped.effort if self.resume and stopped else library.settings.effort
        return str((yield from library.train.work(engine, effort)))

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        """Esc keeps the run so far, and Blender counts the file as changed only if the operator finishes."""
        keeps_run = asks_to_stop(context, event) and bool(training.under_way)
        outcome = LongButton.modal(self, context, event)
        return {"FINISHED"} if keeps_run else outcome


class _Forget(Button):
    learner = ""  # whose model it removes, if not the chosen engine's

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        return context.window_manager.invoke_confirm(self, event, title="Forget the trained model?")

    def act(self, context: bpy.types.Context) -> None:
        choices.library(context).forget(self.learner or context.scene.stridepath.engine)


class STRIDEPATH_OT_train(_Train):
    """Teach the engine to move as the clips do. It can be stopped and resumed. The model is saved with the file"""

    bl_idname, bl_label = "stridepath.train", "Train"
    needs = (choices.has_library, choices.need(learns, "Choose an engine that learns first"))


class STRIDEPATH_OT_train_steering(_Train):
    """Teach agents to find their way. It can be stopped and resumed. What they learn is saved with the file"""

    bl_idname, bl_label = "stridepath.train_steering", "Train"
    needs = (choices.has_library,)
    learner = STEERING.name


class STRIDEPATH_OT_forget_model(_Forget):
    """Remove what this engine has learned from the file. Takes that were made with it stay"""

    bl_idname, bl_label = "stridepath.forget_model", "Forget"
    needs = (choices.has_library, lambda context: _has_model(context, context.scene.stridepath.engine))


class STRIDEPATH_OT_forget_steering(_Forget):
    """Remove the agents' steering from the file. Takes that were made with it stay"""

    bl_idname, bl_label = "stridepath.forget_steering", "Forget"
    needs = (choices.has_library, lambda context: _has_model(context, STEERING.name))
    learner = STEERING.name
