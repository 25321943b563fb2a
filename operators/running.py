"""Runs an operator's work in slices, so that the interface stays alive and Esc can stop it."""

import os
import time
from collections.abc import Callable

import bpy
from bpy.props import BoolProperty

from ..core.errors import StridepathError
from ..core.work import Work, run
from ..scene.keys.takes import Take
from ..scene.store.path_property import path_property
from .state import redraw, showing

SLICE = 0.03  # seconds
PROGRESS_EVERY = 0.2  # seconds
LONG = 5.0  # seconds of work, after which it is shown less often, since drawing takes time from it
LONG_PROGRESS_EVERY = 1.0  # seconds
WAITING = -1.0  # as a share of progress: there is nothing to do until the artist does something

Outcome = str | Take | None  # something to say, or a take whose figures are said


def advance(work: Work[object]) -> None:
    """Does one slice of the work. Raises StopIteration at its end."""
    deadline = time.perf_counter() + SLICE
    while time.perf_counter() < deadline:
        showing.progress = next(work)
        if showing.progress.share == WAITING:
            return


def describe_refusal(error: Exception) -> str:
    if isinstance(error, StridepathError):
        return str(error)
    return "Stopped, because something that it was using was deleted"


def asks_to_stop(context: bpy.types.Context, event: bpy.types.Event) -> bool:
    """Whether it is an Esc that nothing else has a use for. A tool or a menu takes the press, but not the release."""
    is_playing = any(window.screen.is_animation_playing for window in context.window_manager.windows)
    is_taken = is_playing or bpy.app.is_job_running("RENDER")
    return bool(event.type == "ESC" and event.value == "PRESS" and not event.is_repeat and not is_taken)


class Button(bpy.types.Operator):
    """An operator whose `needs` each return a reason why it cannot be pressed, or nothing."""

    bl_options = {"UNDO"}
    needs: tuple[Callable[[bpy.types.Context], str | None], ...] = ()
    problem = ""  # why it was last refused

    @classmethod
    def why_not(cls, context: bpy.types.Context) -> str | None:
        if showing.job:
            return "Wait for the work in hand, or press Esc"
        return next(filter(None, (need(context) for need in cls.needs)), None)

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        if showing.job and showing.starter is cls:  # or Blender would keep it grey until the mouse left it
            return True
        if reason := cls.why_not(context):
            cls.poll_message_set(reason)
        return not reason

    def act(self, context: bpy.types.Context) -> Outcome:
        raise NotImplementedError

    def execute(self, context: bpy.types.Context) -> set[str]:
        try:
            return self.finish(self.act(context))
        except StridepathError as error:
            return self.refuse(error)

    def finish(self, outcome: Outcome) -> set[str]:
        showing.problem = ""
        if outcome:
            self.report({"INFO"}, ". ".join(outcome.report.figures()) if isinstance(outcome, Take) else outcome)
        redraw()
        return {"FINISHED"}

    def refuse(self, error: Exception) -> set[str]:
        showing.problem = type(self).problem = describe_refusal(error)
        self.report({"ERROR"}, showing.problem)
        redraw()
        return {"CANCELLED"}


class LongButton(Button):
    """Pressed, it runs in slices. Called from a script, it runs to its end."""

    def work(self, context: bpy.types.Context) -> Work[Outcome]:
        """The button's work. `context` is good only up to the first yield, and so are the settings read from it."""
        raise NotImplementedError

    def act(self, context: bpy.types.Context) -> Outcome:
        return run(self.work(context))

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        return self.execute(context)

    def execute(self, context: bpy.types.Context) -> set[str]:
        if showing.job:
            return {"CANCELLED"}
        if not self.options.is_invoke or bpy.app.background:
            return Button.execute(self, context)
        outcome = self.begin(context)
        if outcome == {"PASS_THROUGH"}:
            context.window_manager.modal_handler_add(self)
            return {"RUNNING_MODAL"}
        return outcome

    def begin(self, context: bpy.types.Context) -> set[str]:
        """Starts the work, and does its first slice."""

        def work() -> Work[Outcome]:  # so that a refusal of the arguments is raised in a slice too
            return (yield from self.work(context))

        self.job = showing.job = work()
        showing.starter = type(self)
        self.began = self.show_at = time.perf_counter()
        self.timer = context.window_manager.event_timer_add(0.005, window=context.window)
        return self.slice(context)

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if asks_to_stop(context, event) or showing.job is not self.job:  # an undo drops the job too
            self.cancel(context)
            return {"CANCELLED"}
        return self.slice(context) if event.type == "TIMER" else {"PASS_THROUGH"}

    def slice(self, context: bpy.types.Context) -> set[str]:
        try:
            advance(self.job)
        except StopIteration as end:
            self.cancel(context)
            return self.finish(end.value)
        except Exception as error:
            self.cancel(context)
            if isinstance(error, StridepathError | ReferenceError):
                return self.refuse(error)
            raise
        if (now := time.perf_counter()) > self.show_at:
            self.show_at = now + (PROGRESS_EVERY if now < self.began + LONG else LONG_PROGRESS_EVERY)
            stage, share = showing.progress
            status = f"{stage}: {share:.0%}" if share > 0 else stage
            context.workspace.status_text_set(f"{status}   (Esc to stop)")
            redraw("UI")
        return {"PASS_THROUGH"}

    def cancel(self, context: bpy.types.Context) -> None:
        if not hasattr(self, "job"):  # its dialog or file browser was closed before any work began
            return
        self.job.close()
        if showing.job is self.job:
            showing.job = None
        context.window_manager.event_timer_remove(self.timer)
        if context.workspace:
            context.workspace.status_text_set(None)
        redraw()


class FilePicker:
    """Asks for a file first."""

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}


class Dialog:
    """Asks for its properties first."""

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        return context.window_manager.invoke_props_dialog(self)


class SavesFile(FilePicker, LongButton):
    """The file's ending follows the chosen `kind`, so that the browser can warn of overwriting."""

    filepath: path_property()
    check_existing: BoolProperty(default=True, options={"HIDDEN"})
    bl_options: set[str] = set()
    usual_name = "take"

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        self.check(context)
        return FilePicker.invoke(self, context, event)

    def check(self, _context: bpy.types.Context) -> bool:
        before, self.filepath = self.filepath, os.path.splitext(self.filepath or self.usual_name)[0] + self.kind
        return before != self.filepath
