"""Show where a set can be walked, click a way through it, and take up the offer for a curve through a wall."""

import bpy
import numpy as np
from bl_ext.user_default.stridepath import api
from bl_ext.user_default.stridepath.operators.sets import walkable
from bl_ext.user_default.stridepath.operators.state import showing
from bl_ext.user_default.stridepath.scene.sets.curves import read_path

BLOCKS = {
    "Floor": ((-2, -3, -0.2), (8, 4, 0)),
    "Wall": ((3, -3, 0), (3.15, 1.5, 2.2)),
    "Table": ((0.5, 1, 0), (1.5, 2, 0.45)),
    "Step": ((5.5, 1.5, 0), (8, 4, 0.17)),
}


def session(hands):
    settings, ground = bpy.context.scene.stridepath, bpy.data.collections.new("Set")
    api.load_sample()
    for name, (low, high) in BLOCKS.items():
        bpy.ops.mesh.primitive_cube_add(size=1, location=np.add(low, high) / 2, scale=np.subtract(high, low))
        bpy.context.object.name = name
        ground.objects.link(bpy.context.object)
    settings.ground_collection, bpy.context.window_manager.stridepath_walkable = ground, True
    yield from hands.look((4, 0.5, 0), 14, tilt=0.6)
    yield from hands.until(lambda: walkable.patches is not None)
    with hands.context():
        bpy.ops.stridepath.go_there("INVOKE_DEFAULT")
    for point, keys in (((6.5, 2.5, 0.17), {"shift": True}), ((6, -2, 0), {})):
        yield from hands.move(hands.pixel(point))
        yield from hands.tap("LEFTMOUSE", **keys)
    yield from hands.idle()
    line = read_path(settings.curve)[0].points
    assert (
        np.allclose(line[[0, -1]], [(0, 0, 0), (6, -2, 0)], atol=0.06)
        and np.abs(line[:, :2] - (6.5, 2.5)).max(axis=1).min() < 0.1
    )
    yield from hands.shot("sets-route")

    drawn = settings.curve = api.create_curve([(1, -2), (6, -2)])
    showing.problem = ""
    bpy.context.window_manager.stridepath_live = True
    yield from hands.until(lambda: "'Wall'" in showing.problem)
    bpy.context.window_manager.stridepath_live = False
    yield from hands.shot("sets-refused")
    with hands.context():
        bpy.ops.stridepath.find_the_way("INVOKE_DEFAULT")
    yield from hands.idle()
    assert settings.curve != drawn and read_path(settings.curve)[0].points[:, 1].max() > 1.8

    before = walkable.patches
    bpy.data.objects["Table"].location.x += 4
    yield from hands.until(lambda: walkable.patches is not before)
