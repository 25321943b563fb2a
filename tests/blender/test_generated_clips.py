import bpy
import generating as make
import numpy as np
import pytest
from making import samples
from staging import assert_follows, assert_plays, contents, imported, slide_seen
from stridepath import api


def test_a_generators_folder_imports_whole_and_follows_a_curve(tmp_path, curve):
    walk, veer, turn = (samples()[name].motion for name in ("walk", "walk veer 30", "walk turn 90"))
    make.saved(tmp_path / "a", make.kimodo(walk, make.SOMA_77))
    make.saved(tmp_path / "b", make.smpl(veer, fps=60, z_up=True) | {"mocap_framerate": 60})
    make.saved(tmp_path / "c", make.vectors(make.in_file(turn, fps=20).positions))
    make.saved(tmp_path / "Mean", np.zeros(263))
    make.saved(tmp_path / "shape", {"betas": np.zeros(16), "gender": "male"})
    assert bpy.ops.stridepath.import_clips(directory=str(tmp_path)) == {"FINISHED"}
    (library,) = api.libraries()
    assert bpy.context.scene.stridepath.messages == ""
    assert library.taken_for() == {"a": "walk", "b": "walk", "c": "walk"}
    assert_follows(api.follow_curve(library, curve), curve)
    frames = library.clips["c"].end
    api.reload_clip(library, "c", fps=40)
    assert library.clips["c"].end == pytest.approx(frames / 2, abs=1)


def test_a_folder_of_pickles_says_what_to_export(tmp_path):
    (tmp_path / "hmr4d_results.pt").write_bytes(b"PK")
    before = contents()
    with pytest.raises(api.StridepathError, match=r"hmr4d_results\.pt is a pickle.*Export BVH"):
        api.import_clips(tmp_path)
    assert contents() == before


def test_the_generated_zombie_follows_a_curve_on_the_knight(mocap, characters):
    knight = imported(characters / "Knight.glb")
    library = api.import_clips(mocap / "generated/kimodo_08_stylized_text.npz")
    take = api.follow_curve(library, api.create_curve([(0, 0), (2, 0), (3, 1.5)], bezier=True), knight)
    assert take.report.path_error_after_cm < 2
    assert slide_seen(assert_plays(take)) < 0.5
