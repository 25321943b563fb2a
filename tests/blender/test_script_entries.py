"""A script from the sidebar, a file, the command line and a batch, and the beats that are saved with the scene."""

import json

import bpy
import pytest
from staging import contents, hips, joints, make_rig
from stridepath import api, cli

SCRIPT = "Anna walks to Mark slowly [kind=look, target=Mark].\nAnna waits 0.7 s.\n"


@pytest.fixture
def anna(library):
    rig = make_rig()
    rig.name = "Anna"
    for name, place in (("Mark", (2, -1, 0)), ("Corner", (-2, -1, 0))):
        bpy.context.scene.collection.objects.link(mark := bpy.data.objects.new(name, None))
        mark.location = place
    return rig


def end_of(name):
    return hips(joints(api.take_of(bpy.data.objects[name])))[-1]


def test_the_sidebar_plays_a_text_whose_beats_are_saved_and_follow_a_renaming(anna, library, tmp_path, files):
    assert not bpy.ops.stridepath.play_script.poll()
    bpy.ops.stridepath.write_script()
    script = bpy.context.scene.stridepath_script
    script.text.from_string(SCRIPT)
    bpy.ops.stridepath.play_script()
    assert api.stored_beats() == api.read_script(library, SCRIPT)
    script.index = 1
    assert bpy.context.scene.frame_current == script.beats[1].played[0] > 30

    anna.name, bpy.data.objects["Mark"].name = "Berta", "Spot"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    assert api.write_script(api.stored_beats()) == (
        "Berta walks to Spot slowly [kind=look, target=Spot].\nBerta waits for 0.7 s.\n"
    )
    bpy.ops.stridepath.play_script()
    assert abs(end_of("Berta") - (2 - 1j)) < 0.1


def test_beats_may_name_objects_and_a_file_may_be_saved_as_on_windows(anna, library, tmp_path):
    (file := tmp_path / "scene.txt").write_bytes(b"\xef\xbb\xbfAnna walks to Mark.\r\n")
    beat = api.Beat("goes", anna, bpy.data.objects["Mark"], gait="walk")
    assert api.read_script(library, file) == api.read_script(library, [beat]) == [beat]
    file.write_text("Anna walks to Mark.", encoding="utf-16")
    before = contents()
    with pytest.raises(api.StridepathError, match="UTF-8"):
        api.play_script(library, file)
    assert contents() == before


def test_a_batch_makes_again_only_the_script_that_has_changed(anna, tmp_path, files, capsys):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "set.blend"))
    for name in "ab":
        (tmp_path / f"{name}.txt").write_text("Anna walks to Mark.")
    job = {"scene": "set.blend", "scripts": [{"script": f"{name}.txt", "output": f"{name}.bvh"} for name in "ab"]}
    (tmp_path / "job.json").write_text(json.dumps(job))
    batch = ["batch", str(tmp_path / "job.json"), "--quiet"]
    assert cli.main(batch) == 0 and "Made 2" in capsys.readouterr().out

    (tmp_path / "b.txt").write_text("Anna walks to Corner.")
    assert cli.main(batch) == 0 and "Made 1, and found 1" in capsys.readouterr().out
    words = ["script", "--scene", str(tmp_path / "set.blend"), "--script", str(tmp_path / "b.txt"), "--quiet"]
    assert cli.main([*words, "-o", str(tmp_path / "alone.bvh")]) == 0 and abs(end_of("Anna") + 2 + 1j) < 0.1
    assert (tmp_path / "alone.bvh").read_text() == (tmp_path / "b.bvh").read_text() != (tmp_path / "a.bvh").read_text()

    finished = (tmp_path / "b.bvh").read_text()
    (tmp_path / "b.txt").write_text("Anna waits 1 s.\nAnna walks to Cornr.")
    assert cli.main(batch) == 1 and "Line 2" in capsys.readouterr().err
    assert (tmp_path / "b.bvh").read_text() == finished
