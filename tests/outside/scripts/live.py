"""Live Update: drag the end of the curve, see the sketch follow, let go, and undo."""

import bpy
import numpy as np
from bl_ext.user_default.stridepath import api
from bl_ext.user_default.stridepath.operators.state import showing


def session(hands):
    library, settings = api.load_sample(), bpy.context.scene.stridepath
    curve = settings.curve = api.create_curve([(-5, -1), (-2, -1), (1, -1), (3.5, 0.5), (4, 4)], bezier=True)
    yield from hands.look((0.5, 1, 0), 16, tilt=0.8)
    yield from hands.press("generate")
    yield from hands.idle()

    def track():
        return api.take_of(api.libraries()[0].armature).track

    first, actions = track(), len(bpy.data.actions)
    bpy.context.view_layer.objects.active = curve
    curve.select_set(True)
    for n, point in enumerate(curve.data.splines[0].bezier_points):
        point.select_control_point = point.select_left_handle = point.select_right_handle = n == 4
    with hands.context():
        bpy.ops.object.mode_set("EXEC_DEFAULT", True, mode="EDIT")
    bpy.context.window_manager.stridepath_live = True
    yield from hands.pause(1)
    assert len(bpy.data.actions) == actions, "turning it on changes nothing"

    def grab(start, end, name):
        yield from hands.move(hands.pixel(start))
        yield from hands.tap("G")
        yield from hands.tap("Z", shift=True)
        for n, point in enumerate(np.linspace(start, end, 7)[1:]):
            sketch = showing.sketch
            yield from hands.move(hands.pixel(point))
            yield from hands.until(lambda sketch=sketch: showing.sketch and showing.sketch is not sketch)
            yield from hands.shot(f"live-{name}{n}")
        yield from hands.pause(0.8)
        assert np.linalg.norm(showing.sketch.footprints[:, 5:7] - end, axis=1).min() < 0.6

    def release(end):
        yield from hands.tap("LEFTMOUSE")
        yield from hands.until(lambda: np.linalg.norm(track()[-1, :2] - end) < 0.1 and not showing.sketch)

    yield from grab((4, 4), (0, 4.5), "a")
    assert np.array_equal(track(), first), "no keys are written while the hand is down"
    yield from release((0, 4.5))
    second = track()
    assert np.abs(second[:40] - first[:40]).max() < 1e-4, "the part before the edit stays still"
    assert api.take_of(library.armature).report.foot_slide_cm_s < 0.5
    yield from hands.shot("live-b")

    yield from grab((0, 4.5), (6, 3), "c")
    yield from release((6, 3))
    assert len(bpy.data.actions) == actions + 1, "each live take replaces the last"
    for earlier in (second, first):
        yield from hands.tap("Z", ctrl=True)
        yield from hands.until(lambda earlier=earlier: np.array_equal(track(), earlier), 10)
    yield from hands.tap("Z", ctrl=True, shift=True)
    yield from hands.until(lambda: np.array_equal(track(), second), 20)
