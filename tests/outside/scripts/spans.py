"""Add a Look from the menu's operator, drag an end of its span, and move its target under Live Update."""

import bpy
import numpy as np
from bl_ext.user_default.stridepath import api
from bl_ext.user_default.stridepath.operators.watch import watcher
from bl_ext.user_default.stridepath.panels.handles import SPAN_RISE


def session(hands):
    library, settings = api.load_sample(), bpy.context.scene.stridepath
    curve = settings.curve = api.create_curve([(-4, 0), (4, 0)])
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.2, location=(5, 3, 1.6))
    ball = bpy.context.object
    yield from hands.look((0.5, 1, 0), 14)
    with hands.context():
        bpy.ops.stridepath.add_cue(kind="LOOK")
    assert api.cues_of(curve) == [api.Look(ball, along=(2, 6))]
    yield from hands.pause(0.5)
    yield from hands.drag([(x, 0, SPAN_RISE) for x in (-2, -1.5, -1)])
    assert np.allclose(api.cues_of(curve)[0].along, (3, 6), atol=0.1)
    yield from hands.press("generate")
    yield from hands.idle()

    def head_turn():
        take = api.take_of(library.armature)
        bpy.context.scene.frame_set(take.frame_start + int(np.searchsorted(take.record["distance"], 4)))
        bone = library.armature.pose.bones["Head"]
        turn = (library.armature.matrix_world @ bone.matrix @ bone.bone.matrix_local.inverted()).to_euler().z
        return turn, take.action.name

    left, first = head_turn()
    bpy.context.window_manager.stridepath_live = True
    yield from hands.until(lambda: watcher.live.keyed)
    ball.location.y = -3
    yield from hands.until(lambda: api.take_of(library.armature).action.name != first)
    assert abs(left - head_turn()[0] - 2 * np.arctan2(3, 5)) < 0.15

    bpy.context.window_manager.stridepath_live = False
    ball.select_set(False)
    with hands.context():
        for kind in ("WAIT", "LAYER", "CARRY", "HAND_POSE", "REACH"):
            bpy.ops.stridepath.add_cue(kind=kind)
    yield from hands.unfold("cues")
    for settings.cue_index in range(len(curve.stridepath_cues)):
        yield from hands.pause()
    yield from hands.shot("spans")
