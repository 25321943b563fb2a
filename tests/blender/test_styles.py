import bpy
import numpy as np
import pytest
from staging import hips, joints
from stridepath import api
from stridepath.core.arrays import smooth, to_xy, wrap


@pytest.fixture
def library():
    library = api.load_sample(mannequin=False)
    library.tag("synthetic slow walk", "Weary")
    return library


def test_a_tag_is_a_style_that_takes_use_only_when_asked(library):
    curve = api.create_curve([(0, 0), (8, 0)])
    assert library.styles() == ["weary"] and library.taken_for()["synthetic slow walk"] == "weary walk"
    plain = api.follow_curve(library, curve, speed=0.8)
    assert "synthetic slow walk" not in {source.clip for source in plain.report.sources}
    settings = bpy.context.scene.stridepath
    settings.library_armature, settings.curve, settings.style = library.armature, curve, "weary"
    bpy.ops.stridepath.generate()
    assert {source.clip for source in api.take_of(library.armature).report.sources} == {"synthetic slow walk"}


def test_spans_are_stored_with_the_curve():
    curve, camera = api.create_curve([(0, 0), (8, 0)]), bpy.data.objects.new("Camera", None)
    bpy.context.scene.collection.objects.link(camera)
    cues = [api.Style("old", along=(1, 4)), api.Face(camera, frames=(10, 50)), api.Face((1, 2, 3)), api.Face(0.5)]
    api.store_cues(curve, [*cues, api.Style({"old": 0.5, "sad": 0.25})])
    *stored, mix = api.cues_of(curve)
    assert stored == cues and mix.shares == {"old": 0.5, "sad": 0.25}


def test_a_moving_object_is_faced_where_it_is_on_each_frame(library):
    camera = bpy.data.objects.new("Camera", None)
    bpy.context.scene.collection.objects.link(camera)
    for frame, place in ((1, (6, 3, 0)), (240, (2, 4, 0))):
        camera.location = place
        camera.keyframe_insert("location", frame=frame)
    body = joints(api.follow_curve(library, api.create_curve([(0, 0), (9, 0)]), cues=api.Face(camera)))
    places = []
    for frame in range(1, len(body) + 1):
        bpy.context.scene.frame_set(frame)
        places.append(complex(*camera.matrix_world.translation.xy))
    chest = np.angle(smooth(to_xy(body[:, 8] - body[:, 9]) * -1j, 6))
    assert np.degrees(np.percentile(np.abs(wrap(chest - np.angle(places - hips(body)))), 95)) < 15


@pytest.mark.parametrize(
    ("name", "plain"),
    [
        ("Knight.glb", {"Idle", "Walking_A", "Running_B"}),
        ("AnimationLibrary_Godot_Standard.gltf", {"Idle_Loop", "Walk_Loop", "Jog_Fwd_Loop"}),
    ],
)
def test_a_whole_pack_stands_walks_and_runs_with_its_plain_clips(name, plain, characters):
    cues = [api.Cue(0, wait=1), api.Cue(6, label="run"), api.Cue(25, wait=1, facing=np.pi)]
    take = api.follow_curve(api.import_clips(characters / name), api.create_curve([(0, 0), (25, 0)]), cues=cues)
    assert {source.clip for source in take.report.sources if not source.made} == plain


def test_a_packs_one_walk_closes_a_loop_on_any_seed(characters):
    library = api.import_clips(characters / "AnimationLibrary_Godot_Standard.gltf")
    circle = api.create_curve([(2, 0), (0, 2), (-2, 0), (0, -2)], bezier=True, cyclic=True)
    for seed in range(6):
        body = joints(api.follow_curve(library, circle, loop=True, seed=seed))
        assert np.abs(body[0] - body[-1]).max() < 1e-4
        assert np.abs(np.diff(np.r_[body[:-1], body[:3]], 2, axis=0)).max() * 900 < 90
