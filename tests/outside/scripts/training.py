"""Trains, stops, undoes, reopens and resumes in the sidebar, with an engine that needs only seconds."""

import sys
import time
from pathlib import Path

import bpy
from bl_ext.user_default.stridepath import api
from bl_ext.user_default.stridepath.core.engines import registry
from bl_ext.user_default.stridepath.core.learn import training as steps
from bl_ext.user_default.stridepath.operators import pictures
from bl_ext.user_default.stridepath.operators.state import showing
from bl_ext.user_default.stridepath.operators.watch import watcher
from bl_ext.user_default.stridepath.scene.keys import actions
from bl_ext.user_default.stridepath.scene.library import models, training
from bl_ext.user_default.stridepath.scene.settings import ENGINE_ITEMS
from bl_ext.user_default.stridepath.scene.store import settings

ENGINE = "guessing"
PACKAGE = "bl_ext.user_default."


def enlist():
    sys.modules |= {name.removeprefix(PACKAGE): module for name, module in sys.modules.items() if PACKAGE in name}
    sys.path.append(str(Path(__file__).parents[2]))
    from learning import GUESSING

    GUESSING.method.stages = dict.fromkeys(GUESSING.method.stages, 300)
    registry.ENGINES += (GUESSING,)
    items = [*ENGINE_ITEMS, (ENGINE, "Guessing", "")]
    settings.StridepathSettings.engine = bpy.props.EnumProperty(name="Engine", items=items)


def watch_panel():
    """Returns a list whose last member is the text of the panel as it was last drawn."""
    panel, drawn = bpy.types.STRIDEPATH_PT_training, [""]
    draw = panel.draw

    def noting(self, context):
        draw(self, context)
        drawn.append(" ".join(texts(self.layout.introspect())))

    panel.draw = noting
    return drawn


def texts(items):
    for item in items:
        yield from filter(None, [item.get("draw_string")])
        yield from texts(item.get("items", ()))


def runs():
    return models.load_runs(api.libraries()[0].armature, ENGINE)


def session(hands):
    def says(words):
        return hands.until(lambda: words in drawn[-1])

    def trained_beyond(step):
        return hands.until(lambda: training.under_way and training.under_way[0].run.step > step)

    def invoke(operator, **properties):
        with hands.context():
            operator("INVOKE_DEFAULT", True, **properties)
        return hands.pause()

    enlist()
    drawn = watch_panel()
    take_step = steps._take_step
    steps._take_step = lambda *arguments: (time.sleep(0.03), take_step(*arguments))
    for clip in api.load_sample(mannequin=False).clips:
        clip.enabled = clip.name in ("synthetic walk", "synthetic run")
    bpy.context.scene.stridepath.curve = api.create_curve([(0, 0), (3, 0)])
    yield from hands.pause(0.5)
    assert drawn == [""], "there is no such panel for the graph"

    bpy.context.scene.stridepath.engine, bpy.context.scene.stridepath.tuning.phase = "matching", 1
    bpy.context.window_manager.stridepath_live = True
    yield from hands.until(lambda: "Live Update waits" in showing.problem)
    bpy.context.window_manager.stridepath_live, showing.problem = False, ""

    bpy.context.scene.stridepath.engine = ENGINE
    yield from says("Not trained yet")
    yield from hands.shot("training-untrained")
    bpy.context.window_manager.stridepath_live = True
    yield from says("Live Update waits")
    yield from hands.until(lambda: showing.taken_for and not watcher.work)
    assert not any(runs()) and not training.under_way
    bpy.context.window_manager.stridepath_live = False
    with hands.context():
        bpy.ops.ed.undo_push(message="Ready")

    yield from hands.press("train")
    yield from trained_beyond(10)
    yield from says(" left")
    assert pictures.losses.icon
    yield from hands.shot("training-under-way", wait=0)
    yield from hands.tap("ESC")
    yield from says("Stopped at")
    stopped_at = runs().stopped.step
    yield from hands.move(hands.pixel((0, -2)))
    yield from hands.tap("Z", ctrl=True)
    yield from hands.pause()
    assert runs().stopped.step == stopped_at

    with hands.context():
        bpy.ops.wm.save_as_mainfile(filepath=str(hands.folder / "stopped.blend"))
        bpy.ops.wm.open_mainfile(filepath=str(hands.folder / "stopped.blend"), load_ui=False)
    drawn.append("")
    yield from says("Resume")
    yield from hands.shot("training-stopped")
    yield from invoke(bpy.ops.stridepath.train, resume=True)
    yield from trained_beyond(0)
    assert training.under_way[0].run.step >= stopped_at
    yield from trained_beyond(stopped_at)
    with hands.context():
        bpy.ops.ed.undo_push(message="While it trains")
        bpy.ops.ed.undo()
    yield from hands.idle()
    assert runs().stopped.step > stopped_at

    steps._take_step = take_step
    yield from invoke(bpy.ops.stridepath.generate)
    yield from hands.idle()
    library = api.libraries()[0]
    assert api.take_of(library.armature).report.engine == ENGINE and runs().finished and not runs().stopped
    yield from hands.move(hands.pixel((0, -2)))
    yield from hands.tap("Z", ctrl=True)
    yield from hands.pause()
    library = api.libraries()[0]
    assert not api.take_of(library.armature) and runs().finished, "undo takes back the take, and not the training"
    yield from says("Trained")
    yield from hands.shot("training-trained")

    library.clips["synthetic walk"].start += 5
    library.armature.update_tag()  # as an edit in the panel does
    yield from says("Clips changed since: synthetic walk")
    yield from hands.shot("training-changed")
    library.clips["synthetic walk"].start -= 5
    library.armature.update_tag()
    yield from hands.until(lambda: "changed" not in drawn[-1])
    action = library.clips["synthetic run"].action
    actions.assign(library.armature, action)
    rise = next(curve for curve in actions.curves(action) if curve.data_path.endswith("location"))
    rise.keyframe_points[10].co.y += 0.05
    yield from says("Clips changed since: synthetic run")

    yield from invoke(bpy.ops.stridepath.forget_model)
    yield from hands.tap("RET")
    yield from says("Not trained yet")
    assert not any(runs())
