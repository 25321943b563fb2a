"""Prompts from scripts and from the sidebar. The model has hardly learned: the core's tests judge its motion."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector
from staging import contents, hips, joints, make_rig
from stridepath import api
from stridepath.core.learn.run import EFFORTS


@pytest.fixture(autouse=True)
def briefly(monkeypatch):
    monkeypatch.setitem(EFFORTS, "normal", 0.0005)


@pytest.mark.faults("pop")  # the model has had only a few steps of training
def test_a_prompt_is_stored_with_its_curve_and_followed(library, curve):
    library.describe("walk veer 30", "a stroll")
    cues = [api.Prompt("strolling", "legs", along=(1, 3)), api.Prompt("walk")]
    api.store_cues(curve, cues)
    assert [(cue.text, cue.parts) for cue in api.cues_of(curve)] == [("strolling", "legs"), ("walk", None)]
    assert api.follow_curve(library, curve, engine="diffusion", cues=cues).report.engine_share == 1


def test_words_need_no_curve(library):
    bpy.context.scene.render.fps = 24
    rig = bpy.context.scene.stridepath.target = make_rig()
    bpy.ops.stridepath.from_words(text="she walks", seconds=2)
    take = api.take_of(rig)
    assert take.report.frames == 49 and np.abs(np.diff(hips(joints(take))[[0, -1]])) > 1.5


def test_a_rest_pose_caught_in_mid_move_faces_along_an_axis_of_its_object(library):
    rig = make_rig()
    bpy.ops.object.mode_set(mode="EDIT")
    for bone in rig.data.edit_bones:
        bone.transform(Matrix.Rotation(0.3, 4, "Z"))
    next(bone for bone in rig.data.edit_bones if bone.name.endswith("LeftHand")).translate(Vector((0, -0.3, 0)))
    bpy.ops.object.mode_set(mode="OBJECT")
    rig.rotation_euler.z = 0.5
    (travel,) = np.diff(hips(joints(api.from_words(library, "walk", 2, target=rig)))[[0, -1]])
    assert np.angle(travel) == pytest.approx(0.5 - np.pi / 2, abs=0.1)


def test_a_word_that_is_new_since_training_asks_for_it_again(library):
    library.train("diffusion")
    library.describe("walk", "a stroll")
    with pytest.raises(api.StridepathError, match=r"'stroll'\. Train it again"):
        api.from_words(library, "stroll")
    library.train("diffusion")
    assert api.from_words(library, "stroll", 1).report.frames == 31


@pytest.mark.parametrize(
    ("prompts", "message"),
    [
        ("a backflip", "nearest descriptions"),
        ([], "at least one"),
        (7, "text or api.Prompt"),
        (api.Prompt("walk", along=(0, 1)), "no curve"),
    ],
)
def test_mistakes_are_refused_before_any_training(prompts, message, library):
    before = contents()
    with pytest.raises(api.StridepathError, match=message):
        api.from_words(library, prompts)
    assert contents() == before and library.trained("diffusion") is None


@pytest.mark.faults("pop", "skid", "gait")  # the model has had only a few steps of training
def test_a_sentence_model_finds_what_a_prompt_means(library, curve, sentence_folder, tmp_path):
    with pytest.raises(api.StridepathError, match="nearest descriptions"):
        api.from_words(library, "she strolls")
    library.use_sentence_model(sentence_folder)
    on_curve = api.follow_curve(library, curve, engine="diffusion", cues=[api.Prompt("she strolls")])
    for take in (on_curve, api.from_words(library, "she strolls", 1)):
        assert any("'she strolls' was taken as 'walk'" in note for note in take.report.notes)

    with pytest.raises(api.StridepathError, match=r"has no config\.json"):
        library.use_sentence_model(tmp_path)
    assert library.settings.sentence_model == str(sentence_folder)
    library.settings.sentence_model = str(tmp_path)  # as on another machine
    assert api.from_words(library, "she walks", 1).report.frames == 31
    with pytest.raises(api.StridepathError, match=r"has no config\.json"):
        api.from_words(library, "she strolls")


@pytest.mark.faults("pop", "skid", "gait")  # the model has had only a few steps of training
def test_words_steer_with_no_curve_and_along_one(library, curve):
    take = api.from_words(library, "Walk 2 m, then turn left and walk 1.5 m.", target=make_rig())
    assert np.diff(hips(joints(take))[[0, -1]]) == pytest.approx(1.5 - 2j, abs=0.15)
    assert api.from_words(library, "turn around", 3).report.frames == 91
    plain, waiting = (
        api.follow_curve(library, curve, engine="diffusion", cues=[api.Prompt(text)]).report.duration_s
        for text in ("walk", "walk, wait 3 s, then walk")
    )
    assert 3 < waiting - plain < 6


def test_the_three_plain_choices_set_the_engine_and_follow_it():
    settings = bpy.context.scene.stridepath
    assert settings.choice == {"graph"}
    settings.choice = {"graph", "vae"}  # as a click with Shift does
    assert settings.engine == "vae" and settings.choice == {"vae"}
    settings.engine = "field"
    assert settings.choice == set()
