"""Training, for as long as a learned engine is chosen."""

from typing import NamedTuple

import bpy

from ..api.library import describe_run
from ..core.errors import StridepathError
from ..core.learn.run import TrainingRun
from ..core.learn.summary import draw_loss
from ..core.planners.agents.training import STEERING
from ..operators import choices
from ..operators.pictures import Picture, losses, steering_losses
from ..operators.state import showing
from ..operators.training import learns
from ..scene.library import models, training
from ..scene.store.records import Record
from .layout import Panel, paragraph

PICTURE_ROWS = 4


class Widgets(NamedTuple):
    train: str  # an operator's name
    forget: str
    user: str  # the label of the button that needs the model
    losses: Picture


ENGINE_WIDGETS = Widgets("stridepath.train", "stridepath.forget_model", "Generate", losses)
STEERING_WIDGETS = Widgets("stridepath.train_steering", "stridepath.forget_steering", "Simulate", steering_losses)


class STRIDEPATH_PT_training(Panel):
    bl_label = "Training"
    bl_parent_id = "STRIDEPATH_PT_generate"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return learns(context) and bool(choices.library_entry(context))

    def draw(self, context: bpy.types.Context) -> None:
        draw_training(self.layout, context, context.scene.stridepath.engine)


def draw_training(layout: bpy.types.UILayout, context: bpy.types.Context, name: str) -> None:
    """Draws the training of the engine of this name, or of the agents' steering."""
    widgets = STEERING_WIDGETS if name == STEERING.name else ENGINE_WIDGETS
    if training.under_way and (training.under_way[-1].run.engine == STEERING.name) == (name == STEERING.name):
        now = training.under_way[-1]
        _draw_run(layout, widgets.losses, now.run, f"Training: {_format_progress(now.run)}", now.describe_time_left())
        paragraph(layout, "Esc stops it. It can be resumed")
        return
    try:
        finished, stopped = runs = models.load_runs(context.scene.stridepath.library_armature, name)
    except StridepathError as error:
        paragraph(layout, str(error), "ERROR")
        layout.operator(widgets.forget, icon="TRASH")
        return
    _draw_buttons(layout, widgets, choices.library_entry(context), runs)
    if finished and (changed := showing.changed_clips.get(finished)):
        paragraph(layout, f"Clips changed since: {training.abbreviate_names(changed)}", "INFO")
    if stopped and showing.changed_clips.get(stopped):
        paragraph(layout, "It cannot be resumed, since clips have changed", "INFO")
    if stopped:
        _draw_run(layout, widgets.losses, stopped, f"Stopped at {_format_progress(stopped)}")
    elif finished:
        _draw_run(layout, widgets.losses, finished, "Trained")
    if finished:
        paragraph(layout, "Takes use the last finished model" if stopped else describe_run(finished))
    elif context.window_manager.stridepath_live and widgets is ENGINE_WIDGETS:
        paragraph(layout, "Live Update waits until it is trained", "INFO")
    elif not stopped:
        paragraph(layout, f"Not trained yet. {widgets.user} trains it first, which takes minutes")


def _draw_buttons(layout: bpy.types.UILayout, widgets: Widgets, library: Record, runs: models.EngineRuns) -> None:
    (finished, stopped), column = runs, layout.column(align=True)
    column.row(align=True).prop(library, "effort", expand=True)
    row = column.row(align=True)
    resumable = stopped if stopped and not showing.changed_clips.get(stopped) else None
    if resumable:
        row.operator(widgets.train, text="Resume").resume = True
    if not (resumable and resumable.effort == library.effort):
        row.operator(widgets.train)
    if finished or stopped:
        row.operator(widgets.forget)


def _draw_run(layout: bpy.types.UILayout, picture: Picture, run: TrainingRun, state: str, time_left: str = "") -> None:
    if picture.subject != (run, run.step):
        picture.show(draw_loss(run), (run, run.step))
    row = layout.row()
    row.template_icon(picture.icon, scale=PICTURE_ROWS)
    column = row.column(align=True)
    for text in (state, f"{run.effort.title()} effort", time_left):
        column.label(text=text)


def _format_progress(run: TrainingRun) -> str:
    return f"{100 * run.step // run.steps}%"
