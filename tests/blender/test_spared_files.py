"""No output takes the place of a file that the scene uses, or of an earlier output unless it is whole itself."""

import json
import os
import shutil
from pathlib import Path

import bpy
import pytest
from saving import brought
from staging import box
from stridepath import api, cli
from stridepath.cli import jobs


@pytest.fixture
def take(library):
    return api.follow_curve(library, api.create_curve([(0, 0), (1, 0)]))


def assert_spared(file, write):
    before = file.read_bytes()
    with pytest.raises(api.StridepathError, match="this scene uses"):
        write()
    assert file.read_bytes() == before


def test_the_open_file_and_a_linked_one_are_spared_under_any_name(files, take, tmp_path):
    props = tmp_path / "props.blend"
    bpy.data.libraries.write(str(props), {box((0, 2, 0), (1, 3, 1))})
    brought(props, "Cube", "link")
    shot = files.save("shot.blend")
    (tmp_path / "alias").symlink_to(tmp_path)
    for name in (props, "//props.blend", tmp_path / "alias" / "props.blend"):
        assert_spared(props, lambda name=name: api.export(take, name))
    assert_spared(shot, lambda: api.export(take, shot))


def test_a_clips_file_is_replaced_only_on_purpose(folder, tmp_path):
    file = Path(shutil.copy(folder / "walk.bvh", tmp_path))
    take = api.follow_curve(api.import_clips(file), api.create_curve([(0, 0), (1, 0)]))
    assert_spared(file, lambda: api.export(take, file))
    api.export(take, file, overwrite=True)
    assert f"Frames: {take.frame_end - take.frame_start + 1}\n" in file.read_text()


def test_a_picture_is_spared_once_something_uses_it(take, tmp_path):
    file = tmp_path / "sheet.png"
    image = bpy.data.images.new("Sheet", 4, 4)
    image.save(filepath=str(file))
    image = bpy.data.images.load(str(file))
    assert next(api.preview.work(take, file))
    image.use_fake_user = True
    assert_spared(file, lambda: api.preview(take, file))


def test_a_text_is_spared_by_keypoints_and_bone_maps(take, tmp_path):
    file = tmp_path / "notes.json"
    file.write_text("{}")
    bpy.data.texts.load(str(file))
    assert_spared(file, lambda: api.control_video(take, keypoints=file))
    assert_spared(file, lambda: api.save_bone_map(take.armature, file))


def test_a_command_spares_the_clips_of_its_scene(files, folder, tmp_path, capfd):
    file = Path(shutil.copy(folder / "walk.bvh", tmp_path))
    api.import_clips(file)
    assert cli.main(["--scene", str(files.save("shot.blend")), "--points", "0,0 1,0", "-o", str(file)]) == 1
    assert "walk.bvh is one of the inputs" in capfd.readouterr().err


def test_a_job_that_fails_leaves_its_earlier_outputs(files, folder, tmp_path, capfd):
    job, output = tmp_path / "job.json", tmp_path / "a.bvh"
    output.write_text("earlier")
    for mistake in ({"scene": "misspelt.blend"}, {"character": "gone.fbx"}, {"clips": "gone"}, {"points": "0,0 0,0"}):
        options = {"clips": str(folder), "points": "0,0 1,0"} | mistake
        job.write_text(json.dumps(options | {"shots": [{"output": "a.bvh"}]}))
        assert cli.main(["batch", str(job), "--quiet"]) == 1
        assert output.read_text() == "earlier"
    assert "left from an earlier run: a.bvh" in capfd.readouterr().err


def test_a_backgrounds_file_waits_for_its_report(files, folder, tmp_path, monkeypatch):
    def full_disk(*_arguments, **_options):
        raise OSError(28, "No space left on device")

    blend, report = tmp_path / "crowd.blend", tmp_path / "crowd.json"
    blend.write_text("earlier")
    monkeypatch.setattr(Path, "write_text", full_disk)
    crowd = ["crowd", "--clips", str(folder), "--points", "0,0 3,0", "--count", "1", "--background", "--quiet"]
    assert cli.main([*crowd, "-o", str(blend), "--report", str(report)]) == 1
    assert list(tmp_path.iterdir()) == [blend] and blend.read_bytes() == b"earlier"


def test_a_protected_folder_is_tried_once(take, tmp_path, monkeypatch):
    """As on Windows, where `os.access` allows what the folder then refuses, and `tempfile` goes on trying."""
    tried = []

    def denied(path, *_rest):
        tried.append(path)
        raise PermissionError(13, "Permission denied")

    with monkeypatch.context() as patch, pytest.raises(api.StridepathError, match="Permission denied"):
        patch.setattr(os, "open", denied)
        api.export(take, tmp_path / "walk.bvh")
    assert len(tried) == 1 and ".partial" in str(tried[0])


@pytest.mark.versions
def test_paths_may_be_relative_to_the_file(files, take, tmp_path):
    files.save("shot.blend")
    bpy.context.view_layer.objects.active = take.armature
    assert bpy.ops.stridepath.save_bone_map(filepath="//map.json") == {"FINISHED"}
    assert json.loads((tmp_path / "map.json").read_text())["thigh.L"] == "LeftUpLeg"
    stored = take.armature.stridepath.library
    properties = [stored.bl_rna.properties["sentence_model"], stored.clips[0].bl_rna.properties["path"]]
    for name in dir(bpy.ops.stridepath):
        properties += getattr(bpy.ops.stridepath, name).get_rna_type().properties
    paths = [each for each in properties if each.subtype in ("FILE_PATH", "DIR_PATH")]
    assert len(paths) > 8 and all(getattr(each, "is_path_supports_blend_relative", True) for each in paths)


def test_a_command_does_not_go_on_with_a_part_of_its_clips_or_of_its_set(files, folder, tmp_path, capfd):
    output, props = tmp_path / "a.bvh", tmp_path / "props.blend"
    output.write_text("earlier")
    walk = ["--points", "0,0 1,0", "-o", str(output), "--clips", str(folder)]
    assert cli.main([*walk, str(tmp_path / "runs")]) == 1
    assert "runs does not exist" in capfd.readouterr().err

    files.start_afresh()
    bpy.data.libraries.write(str(props), {box((0, 2, 0), (1, 3, 1))})
    files.start_afresh()
    ground = bpy.data.collections.new("Set")
    bpy.context.scene.collection.children.link(ground)
    for obj in (brought(props, "Cube", "link"), box((-5, -5, -1), (5, 5, 0))):
        ground.objects.link(obj)
    shot = files.save("shot.blend")
    props.unlink()
    assert cli.main([*walk, "--scene", str(shot), "--ground", "Set"]) == 1
    assert "props.blend, which cannot be found" in capfd.readouterr().err
    assert output.read_text() == "earlier"


def test_a_jobs_windows_paths_name_the_same_files_everywhere(tmp_path):
    job = tmp_path / "job.json"
    job.write_text(r'{"shots": [{"output": "out\\take.fbx"}]}')
    assert jobs.read(job).options()["output"] == [str(tmp_path / "out" / "take.fbx")]
    job.write_text(r'{"shots": [{"output": "out\take.fbx"}]}')
    with pytest.raises(api.StridepathError, match="backslash"):
        jobs.read(job)
