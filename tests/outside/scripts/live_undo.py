"""Undoing an edit that Live Update has answered, outside edit mode."""

import bpy
from bl_ext.user_default.stridepath import api
from bl_ext.user_default.stridepath.operators.watch import watcher


def shown(curve):
    return bpy.data.objects[curve].location.y, bpy.data.objects["Synthetic Sample"].animation_data.action.name


def session(hands):
    def push():
        bpy.context.view_layer.update()
        with hands.context():
            bpy.ops.ed.undo_push(message="Step")

    library = api.load_sample(mannequin=False)
    for clip in library.clips:
        clip.enabled = clip.name == "synthetic walk"
    curve = bpy.context.scene.stridepath.curve = api.create_curve([(0, 0), (3, 0)])
    first = api.follow_curve(library, curve).action.name
    push()
    bpy.context.window_manager.stridepath_live = True
    yield from hands.until(lambda: watcher.live.keyed)
    for _ in range(2):  # as clicks do, after which the character is the same from step to step
        push()
    curve.location.y = 1
    push()
    yield from hands.until(lambda: library.armature.animation_data.action.name != first)
    yield from hands.pause(1)
    second, name = library.armature.animation_data.action.name, curve.name
    for step, y, wanted in ((bpy.ops.ed.undo, 0, first), (bpy.ops.ed.redo, 1, second)):
        with hands.context():
            step()
        playing = bpy.data.objects["Synthetic Sample"].animation_data.action
        assert playing.as_pointer() in [action.as_pointer() for action in bpy.data.actions]
        yield from hands.until(lambda y=y, wanted=wanted: shown(name) == (y, wanted), 20)
