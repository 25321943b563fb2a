"""Load Sample, Draw Path and Generate; then undo, Esc, cues and the other panels."""

import bpy
import numpy as np
from bl_ext.user_default.stridepath import api
from bl_ext.user_default.stridepath.operators.state import showing
from bl_ext.user_default.stridepath.scene.sets.curves import read_path


def contents():
    return [sorted(kind.keys()) for kind in (bpy.data.objects, bpy.data.actions, bpy.data.armatures, bpy.data.scenes)]


def session(hands):
    yield from hands.shot("empty")
    empty = contents()
    yield from hands.press("load_sample")
    yield from hands.until(lambda: bpy.data.actions)
    assert showing.job, "the interface runs while the work goes on"
    yield from hands.tap("ESC")
    yield from hands.idle()
    assert contents() == empty

    yield from hands.press("load_sample")
    yield from hands.idle()
    yield from hands.press("draw_path")
    stroke = [(x, 1.5 - 1.5 * np.cos(0.9 * (x + 2))) for x in np.linspace(-2, 5, 40)]
    yield from hands.drag(stroke)
    path = read_path(bpy.context.scene.stridepath.curve)[0]
    assert max(np.linalg.norm(path.at(path.nearest(np.r_[point, 0]))[:2] - point) for point in stroke) < 0.12
    drawn = contents()

    yield from hands.press("generate")
    yield from hands.idle()
    take = api.take_of(api.libraries()[0].armature)
    hips = take.armature.pose.bones["Hips"]
    for frame, end in ((take.frame_end, stroke[-1]), (take.frame_start, stroke[0])):
        bpy.context.scene.frame_set(frame)
        assert np.linalg.norm(np.array(hips.head[:2]) - end) < 0.08
    bpy.context.scene.frame_set(110)
    yield from hands.shot("generated")
    yield from hands.move(hands.pixel((0, -2)))
    yield from hands.tap("Z", ctrl=True)
    yield from hands.pause()
    assert contents() == drawn, "one undo takes the take back, and only the take"

    with hands.context():
        bpy.ops.stridepath.add_cue("INVOKE_DEFAULT", True, kind="WAIT")
    yield from hands.pause(0.5)
    curve = bpy.context.scene.stridepath.curve
    yield from hands.drag([tuple(path.at(metres)[:2]) for metres in np.linspace(path.length / 2, 3, 12)])
    assert abs(api.cues_of(curve)[0].at - 3) < 0.15, "the handle slides along the curve"
    api.store_cues(curve, [*api.cues_of(curve), api.Cue(7, label="run")])
    yield from hands.press("generate")
    yield from hands.idle()
    count = len(bpy.data.actions)
    yield from hands.tap("LEFTMOUSE")
    yield from hands.idle()
    assert len(bpy.data.actions) == count + 1, "the button works again with the mouse still on it"
    yield from hands.unfold("cues")
    yield from hands.shot("cues")

    # Deleting the curve, undoing and opening another file, each while a take is being made.
    for disturb in (
        lambda: bpy.data.objects.remove(bpy.context.scene.stridepath.curve),
        bpy.ops.ed.undo,
        bpy.ops.wm.read_homefile,
    ):
        bpy.context.scene.stridepath.curve = api.create_curve([(0, 0), (400, 0)])
        actions = set(bpy.data.actions.keys())
        with hands.context():
            bpy.ops.ed.undo_push(message="Long curve")
            bpy.ops.stridepath.generate("INVOKE_DEFAULT", True)
        yield from hands.pause()
        assert showing.job
        with hands.context():
            disturb()
        yield from hands.idle()
        assert set(bpy.data.actions.keys()) <= actions
        yield from hands.tap("ESC")
