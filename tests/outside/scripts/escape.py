"""Esc stops long work only when nothing else has a use for it."""

import bpy
from bl_ext.user_default.stridepath.core.work import Progress
from bl_ext.user_default.stridepath.operators.running import WAITING, LongButton
from bl_ext.user_default.stridepath.operators.state import showing


class TEST_OT_endless(LongButton):
    bl_idname, bl_label = "test.endless", "Endless"

    def work(self, _context):
        while True:
            yield Progress("Working", WAITING)


def session(hands):
    bpy.utils.register_class(TEST_OT_endless)
    with hands.context():
        bpy.ops.mesh.primitive_cube_add()
        bpy.ops.test.endless("INVOKE_DEFAULT")
    yield from hands.move(hands.pixel((0, 0)))
    for key in ("G", "SPACE"):  # a move, and playback
        yield from hands.tap(key)
        yield from hands.pause()
        assert len(hands.window.modal_operators) == 2 or hands.window.screen.is_animation_playing
        yield from hands.tap("ESC")
        yield from hands.pause()
        assert showing.job and len(hands.window.modal_operators) == 1 and not hands.window.screen.is_animation_playing
    yield from hands.tap("ESC")
    yield from hands.until(lambda: not showing.job, 5)
