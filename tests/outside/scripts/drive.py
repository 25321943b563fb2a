"""Driving by keys and by the mouse: Esc leaves no trace, and Enter keeps the performance."""

import bpy
import numpy as np
from bl_ext.user_default.stridepath import api
from bl_ext.user_default.stridepath.operators.state import showing


def session(hands):
    armature = api.load_sample().armature
    bpy.context.scene.stridepath.engine = "matching"
    yield from hands.unfold("free")
    yield from hands.scroll_down()
    yield from hands.look((0, 0, 0), 12, turn=np.pi / 2)  # so that away from the viewer is -X

    def hips():
        return np.array(armature.pose.bones["Hips"].head[:2])

    def traces():
        pose = [tuple(map(tuple, bone.matrix_basis)) for bone in armature.pose.bones]
        return (
            pose,
            sorted(bpy.data.actions.keys()),
            armature.animation_data.action,
            tuple(hands.region("WINDOW").data.view_location),
        )

    def start():
        yield from hands.press("drive")
        yield from hands.until(lambda: showing.line is not None)

    def driven():
        return float(showing.progress.stage.split()[1])

    def drive_on(seconds):
        """Of the character's own time, which a busy machine slows."""
        end = driven() + seconds
        yield from hands.until(lambda: driven() >= end)

    before = traces()
    yield from start()
    yield from hands.event("W", "PRESS")
    yield from hands.until(lambda: hips()[0] < -1.5)
    yield from hands.tap("ESC")
    yield from hands.idle()
    assert traces() == before

    yield from start()
    yield from hands.event("UP_ARROW", "PRESS")
    yield from hands.until(lambda: hips()[0] < -2)
    yield from hands.event("UP_ARROW", "RELEASE")
    yield from hands.event("D", "PRESS")
    yield from hands.shot("drive", 0.6)
    yield from hands.event("LEFT_SHIFT", "PRESS", shift=True)
    yield from hands.until(lambda: hips()[1] > 8)
    yield from hands.event("LEFT_SHIFT", "RELEASE")
    yield from hands.event("D", "RELEASE")
    yield from drive_on(2.5)
    goal = hips() + [2.5, 0]
    yield from hands.move(hands.pixel(goal))
    yield from hands.event("LEFTMOUSE", "PRESS")
    yield from hands.until(lambda: np.linalg.norm(hips() - goal) < 1.2)
    yield from hands.event("LEFTMOUSE", "RELEASE")
    yield from drive_on(3)
    stopped = hips()
    yield from hands.tap("RET")
    yield from hands.idle()

    take = api.take_of(armature)
    track = take.track[:, :2]
    speed = np.linalg.norm(np.diff(track, axis=0), axis=1) * bpy.context.scene.render.fps
    assert np.linalg.norm(track[-1] - stopped) < 0.15
    assert speed.max() > 2.3 and speed[-5:].max() < 0.15
    assert take.report.foot_slide_cm_s < 0.5
