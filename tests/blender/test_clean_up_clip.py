import json

import bpy
import generating as make
import numpy as np
import pytest
from making import BODY, samples, walk_loop, write_bvh
from roughing import as_from_video
from staging import assert_plays, box, contents, hips, imported, joints, keys_of, make_rig, slide_seen
from stridepath import api, cli
from stridepath.core.arrays import norm, to_xy

WALK = samples()["walk turn 90"].motion[:100]


@pytest.fixture
def shaky(tmp_path):
    return make.saved(tmp_path / "shaky", make.kimodo(as_from_video(BODY, WALK, np.random.default_rng(1))))


def added(before):
    return sorted(set(contents()) - set(before))


@pytest.mark.parametrize("fps", [24, 30])
def test_a_file_plays_from_where_the_character_stands_and_adds_only_its_take(shaky, fps):
    bpy.context.scene.render.fps = fps
    rig = make_rig(size=0.7, a_pose=0.7, seed=1)
    rig.location = 2, 1, 0.5
    before = contents()
    take = api.clean_up_clip(shaky, rig, frame_start=10)
    assert added(before) == [("Action", "Rig shaky")]
    assert (take.frame_start, take.frame_end) == (10, 10 + int(99 * fps / 30))
    body = assert_plays(take)
    assert slide_seen(body, fps) < 0.5
    assert abs(hips(body)[0] - (2 + 1j)) < 0.05
    assert body[:, 6:8, 2].min() == pytest.approx(0.5 + 0.7 * 0.025, abs=0.01)


def test_a_librarys_clip_keeps_its_trim_and_its_action(library):
    clip = library.clips["walk turn 90"]
    clip.start, clip.end, clip.enabled = 11, 70, False
    keys = keys_of(clip.action)
    take = api.clean_up_clip(library, clip="walk turn 90")
    assert [(s.clip, s.clip_start, s.clip_end) for s in take.report.sources] == [("walk turn 90", 11, 70)]
    assert slide_seen(assert_plays(take)) < 0.5
    assert keys_of(clip.action) == keys


def test_a_loop_is_played_once_on_the_ground_that_is_given(tmp_path):
    floor, rig = box((-5, -5, -1), (5, 5, 0.2)), make_rig()
    body = joints(api.clean_up_clip(write_bvh(tmp_path / "loop.bvh", walk_loop()), rig, ground=floor))
    assert len(body) == 31
    assert body[:, 6:8, 2].min() == pytest.approx(0.225, abs=0.01)
    poses = body - body[:, :1]
    assert norm(poses[-1] - poses[0]).max() < 0.001
    assert abs(hips(body)[0]) < 0.05


def test_a_generated_clip_that_begins_with_its_arms_out_is_played_whole(tmp_path):
    raised = WALK.rotations.copy()
    for side in "LR":
        raised[:20, BODY.skeleton.subtree(BODY.roles[f"upper_arm.{side}"])] = raised[:20, BODY.chest, None]
    file = make.saved(tmp_path / "dance", make.kimodo(BODY.pose(raised, BODY.hips(WALK.positions))))
    assert api.clean_up_clip(file, make_rig()).report.frames == len(WALK)


def test_a_clip_of_a_batch_is_chosen_by_name(tmp_path):
    file, rig = make.saved(tmp_path / "batch", np.stack([make.in_file(WALK, fps=20).positions] * 2)), make_rig()
    with pytest.raises(api.StridepathError, match=r"has 2 clips\. Name one of 'batch 1', 'batch 2'"):
        api.clean_up_clip(file, rig)
    assert api.clean_up_clip(file, rig, "batch 2").action.name == "Rig batch 2"


def test_mistakes_and_cancelling_change_nothing(shaky, library, tmp_path):
    rig = make_rig()
    before = contents()
    for arguments, options, words in (
        ((shaky,), {}, "needs a character"),
        ((tmp_path / "absent.npz", rig), {}, "does not exist"),
        ((7, rig), {}, "named by a path"),
        (("", rig), {}, "No file"),
        ((shaky, "Rig"), {}, "character"),
        ((shaky, rig), {"fps": -1}, "frame rate"),
        ((library, rig, "wlak"), {}, "Did you mean 'walk'"),
        ((library, rig, "walk"), {"up": "Z"}, "are for a file"),
    ):
        with pytest.raises(api.StridepathError, match=words):
            api.clean_up_clip(*arguments, **options)
    work = api.clean_up_clip.work(shaky, rig)
    next(progress for progress in work if progress.stage == "Posing")
    work.close()
    assert contents() == before


def test_the_button_takes_a_file_or_the_chosen_clip(shaky, folder):
    assert not bpy.ops.stridepath.clean_up_clip.poll()
    rig = bpy.context.scene.stridepath.target = make_rig()
    assert bpy.ops.stridepath.clean_up_clip(filepath=str(shaky)) == {"FINISHED"}
    assert api.take_of(rig).action.name == "Rig shaky"
    library = api.import_clips(folder)
    library.settings.clip_index = library.clips.find("walk veer 30")
    assert bpy.ops.stridepath.clean_up_clip() == {"FINISHED"}
    assert api.take_of(rig).action.name == "Rig walk veer 30"


def test_the_command_adds_only_the_take_to_a_scene(shaky, files, tmp_path):
    make_rig()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    before, report = contents(), tmp_path / "report.json"
    words = ["clean", "--quiet", "--clips", str(shaky), "--report", str(report)]
    assert cli.main([*words, "--scene", str(tmp_path / "shot.blend"), "--target", "Rig"]) == 0
    assert added(before) == [("Action", "Rig shaky")]
    assert cli.main([*words, "--clip-fps", "60", "-o", str(tmp_path / "clean.bvh")]) == 0
    assert json.loads(report.read_text())["frames"] == 50
    assert "Frames: 50" in (tmp_path / "clean.bvh").read_text()


@pytest.mark.parametrize("name", ["kimodo_01_single_text_prompt", "kimodo_08_stylized_text"])
def test_generated_motion_plays_on_the_knight_with_planted_feet(name, mocap, characters):
    """Wherever the generator itself says that the ball of a foot is down, it stands still on the floor."""
    file, knight = mocap / f"generated/{name}.npz", imported(characters / "Knight.glb")
    body = assert_plays(api.clean_up_clip(file, knight))
    contacts = np.load(file)["foot_contacts"][:, 1::2]
    assert len(body) == len(contacts)
    speeds = 100 * 30 * np.abs(np.diff(to_xy(body[:, 6:8]), axis=0))
    down = contacts[1:] & contacts[:-1]
    assert down.sum() > 50
    assert np.percentile(speeds[down], 90) < 0.5
    assert np.ptp(body[1:, 6:8, 2][down]) < 0.01


def test_the_knight_lies_on_the_floor_and_not_in_it(mocap, characters):
    knight = imported(characters / "Knight.glb")
    take = api.clean_up_clip(mocap / "accad_male1/Male1_A8_CrouchToLie.bvh", knight)
    bpy.context.scene.frame_set(take.frame_end)
    body = bpy.data.objects["Knight_Body"].evaluated_get(bpy.context.evaluated_depsgraph_get())
    assert abs(min((body.matrix_world @ vertex.co).z for vertex in body.data.vertices)) < 0.06
