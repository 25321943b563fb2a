"""Draws every folded panel and overlay, and uses the inspector."""

import contextlib

import bpy
from bl_ext.user_default.stridepath import api
from bl_ext.user_default.stridepath.core.learn.run import EFFORTS
from bl_ext.user_default.stridepath.operators import pictures
from bl_ext.user_default.stridepath.operators.state import showing
from bl_ext.user_default.stridepath.operators.watch import watcher


def session(hands):
    library, settings = api.load_sample(), bpy.context.scene.stridepath
    settings.curve = api.create_curve([(-2, 0), (4, 0), (-1, 1), (-1, 4)])
    settings.label = "run"
    yield from hands.until(lambda: showing.tight)
    assert any(start < 6 < end for start, end in showing.tight), "the hairpin is marked before generating"
    settings.colour, settings.show_transitions, settings.engine, settings.label = "ERROR", True, "matching", ""
    with hands.context():
        bpy.ops.stridepath.generate()
        bpy.ops.stridepath.add_mark()
        bpy.ops.stridepath.find_bones()
    bpy.context.scene.frame_set(100)
    yield from hands.shot("overlays")

    yield from hands.unfold("inspector")
    yield from hands.press("inspect")
    yield from hands.idle()
    inspector = bpy.context.window_manager.stridepath_inspector
    inspector.first, inspector.second = "synthetic walk", "synthetic walk turn 90"
    for page in ("COVERAGE", "PRUNING", "REACH", "JOINS"):
        inspector.page = page
        yield from hands.pause()
        assert bool(pictures.inspected.icon) == (page != "REACH")
        yield from hands.shot(f"inspector-{page.lower()}")
    listed = inspector.rows.keys()
    yield from hands.press("preview_transition")
    yield from hands.idle()
    assert [source.clip for source in api.take_of(library.armature).report.sources] == [
        inspector.first,
        inspector.second,
    ]
    yield from hands.press("ban_transition")
    yield from hands.idle()
    assert listed[0] not in inspector.rows

    inspector.page = "PHASES"
    assert not pictures.inspected.icon
    EFFORTS["quick"] = 0.002
    library.train("deep_phase", "quick")
    inspector.first = "synthetic run"
    assert pictures.inspected.icon
    yield from hands.pause()
    yield from hands.shot("inspector-phases")

    inspector.page = "GLITCHES"
    library.train("moglow", "quick")
    take = api.follow_curve(library, api.create_curve([(-2, 0), (2, 0)]))
    thigh = take.armature.pose.bones[api.bone_map(take.armature)["thigh.L"]]
    thigh.rotation_quaternion = (0.7, 0.7, 0, 0)
    thigh.keyframe_insert("rotation_quaternion", frame=50)
    with hands.context():
        bpy.ops.stridepath.check_take()
    found = showing.checked.naturalness.unnatural[0]
    assert pictures.inspected.icon and 49 <= found.start <= 50 <= found.end
    yield from hands.pause()
    yield from hands.shot("inspector-glitches")

    showing.inspection = None
    settings.curve.data.splines[0].type = "NURBS"  # read through a scratch scene, which must not wake the watcher again
    yield from hands.until(lambda: showing.path and len(showing.path.points) > 4)
    yield from hands.until(lambda: not watcher.work)
    yield from hands.pause(1)
    read = showing.path
    yield from hands.pause(1)
    assert showing.path is read
    yield from hands.unfold("clip", "ground", "takes", "motion", "bone_map", "keys", "overlays", "free", "crowd")
    for page in range(3):
        yield from hands.move((hands.region("UI").x + 8, hands.region("UI").y + 200))
        yield from hands.tap("PAGE_DOWN")
        yield from hands.pause()
        yield from hands.shot(f"panels-{page}")

    # Lengths are drawn through their twins in a scene with another unit, and a changed armature gets its button.
    bpy.context.scene.unit_settings.scale_length = 0.5
    library.armature.data.bones["LeftArm"].name = "Renamed"
    with hands.context(), contextlib.suppress(RuntimeError):
        bpy.ops.stridepath.generate()
    assert "'LeftArm'" in showing.problem
    for _ in range(3):
        yield from hands.tap("PAGE_UP")
    yield from hands.pause()
    yield from hands.shot("changed-armature")
    yield from hands.press("accept_armature")
    yield from hands.tap("RET")
    yield from hands.until(lambda: not showing.problem)
    with hands.context():
        bpy.ops.stridepath.wander("INVOKE_DEFAULT")
    yield from hands.pause()
    yield from hands.shot("wander")
    yield from hands.tap("ESC")
