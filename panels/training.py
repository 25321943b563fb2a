"""Training, for as long as a learned engine is chosen."""

import bpy

from ..core.errors import StridepathError
from ..core.learn.run import Run
from ..core.learn.summary import loss_picture, verdict
from ..operators import choices
from ..operators.pictures import losses
from ..operators.state import showing
from ..operators.training import learns
from ..scene import models, training
from .layout import Panel, paragraph

PICTURE_ROWS = 4


class STRIDEPATH_PT_training(Panel):
    bl_label = "Training"
    bl_parent_id = "STRIDEPATH_PT_generate"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return learns(context) and bool(choices.library_entry(context))

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, context.scene.stridepath
        if training.under_way:
            now = training.under_way[-1]
            _draw_run(layout, now.run, f"Training: {_share(now.run)}", now.time_left())
            paragraph(layout, "Esc stops it. It can be resumed")
            return
        try:
            finished, stopped = models.runs_of(settings.library_armature, settings.engine)
        except StridepathError as error:
            paragraph(layout, str(error), "ERROR")
            layout.operator("stridepath.forget_model", icon="TRASH")
            return
        _draw_buttons(layout, choices.library_entry(context), finished, stopped)
        if finished and (changed := showing.changed_since(finished)):
            paragraph(layout, f"Clips changed since: {training.some_names(changed)}", "INFO")
        if stopped and showing.changed_since(stopped):
            paragraph(layout, "It cannot be resumed, since clips have changed", "INFO")
        if stopped:
            _draw_run(layout, stopped, f"Stopped at {_share(stopped)}")
        elif finished:
            _draw_run(layout, finished, "Trained")
        if finished:
            paragraph(layout, "Takes use the last finished model" if stopped else verdict(finished))
        elif context.window_manager.stridepath_live:
            paragraph(layout, "Live Update waits until it is trained", "INFO")
        elif not stopped:
            paragraph(layout, "Not trained yet. Generate trains it first, which takes minutes")


def _draw_buttons(
    layout: bpy.types.UILayout, library: bpy.types.PropertyGroup, finished: Run | None, stopped: Run | None
) -> None:
    column = layout.column(align=True)
    column.row(align=True).prop(library, "effort", expand=True)
    row = column.row(align=True)
    resumable = stopped if stopped and not showing.changed_since(stopped) else None
    if resumable:
        row.operator("stridepath.train", text="Resume").resume = True
    if not (resumable and resumable.effort == library.effort):
        row.operator("stridepath.train")
    if finished or stopped:
        row.operator("stridepath.forget_model")


def _draw_run(layout: bpy.types.UILayout, run: Run, state: str, time_left: str = "") -> None:
    if losses.subject != (run, run.step):
        losses.show(loss_picture(run), (run, run.step))
    row = layout.row()
    row.template_icon(losses.icon, scale=PICTURE_ROWS)
    column = row.column(align=True)
    for text in (state, f"{run.effort.title()} effort", time_left):
        column.label(text=text)


def _share(run: Run) -> str:
    return f"{100 * run.step // run.steps}%"
