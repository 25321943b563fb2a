"""Finding unnatural frames, with a flow that has had a second of training."""

import bpy
import pytest
from stridepath import api
from stridepath.core.engines.moglow import engine
from stridepath.operators import pictures
from stridepath.operators.inspector import shown_check
from stridepath.operators.state import showing
from stridepath.scene.keys import actions


@pytest.fixture(autouse=True)
def brief_training(monkeypatch):
    monkeypatch.setattr(engine.MoGlowTrainer, "stages", {engine.STAGE: 25})
    yield
    showing.reset()


def spoil(armature, action, frame):
    """Flings a thigh out on one frame."""
    path = actions.bone_path(api.bone_map(armature)["thigh.L"], "rotation")
    curve = next(c for c in actions.curves(action, armature) if c.data_path.startswith(path) and c.array_index == 1)
    curve.keyframe_points.insert(frame, curve.evaluate(frame) + 1.2)
    curve.update()


def assert_only_at(found, frame):
    (only,) = found.unnatural
    assert frame - 1 <= only.start <= frame < only.end <= frame + 4 and only.score > 1


def test_a_glitch_is_found_in_a_clip_and_in_a_take_and_shown_in_the_inspector(library, curve):
    assert api.naturalness(library, "walk").unnatural == []
    assert library.trained("moglow")
    bpy.context.scene.render.fps = 24
    take = api.follow_curve(library, curve, frame_start=101)
    assert api.naturalness(library, take).unnatural == []

    spoil(take.armature, take.action, 150)
    bpy.context.scene.stridepath.library_armature = library.armature
    bpy.ops.stridepath.inspect()
    bpy.context.window_manager.stridepath_inspector.page = "GLITCHES"
    bpy.ops.stridepath.check_take()
    assert_only_at(shown_check(bpy.context).naturalness, 150)
    assert pictures.inspected.icon or bpy.app.background
    api.follow_curve(library, curve, seed=1)
    assert shown_check(bpy.context) is None

    spoil(library.armature, library.clips["walk"].action, 40)
    bpy.context.scene.stridepath.library_armature.stridepath.library.clip_index = library.clips.find("walk")
    bpy.ops.stridepath.check_clip()
    assert_only_at(shown_check(bpy.context).naturalness, 40)


def test_mistakes_are_refused_before_any_training(library, curve):
    gone = api.follow_curve(library, curve)
    bpy.data.actions.remove(gone.action)
    library.clips["walk"].end = library.clips["walk"].start + 1
    for subject, words in (("wakl", "Did you mean"), (3, "a take or the name"), (gone, "deleted"), ("walk", "short")):
        with pytest.raises(api.StridepathError, match=words):
            api.naturalness(library, subject)
    assert library.trained("moglow") is None
