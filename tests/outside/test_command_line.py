import json
import os
import shutil
import subprocess
import sys

import pytest
from data import ROOT
from making import samples, write_bvh

# Prints a digest of every take's keys, after making one more from what the file stores if asked to.
DIGEST = """
import bpy, hashlib, sys
from bl_ext.user_default.stridepath import api
from bl_ext.user_default.stridepath.scene.actions import curves
if "again" in sys.argv:
    curve = bpy.data.objects["Path"]
    api.follow_curve(api.libraries()[0], curve, cues=api.cues_of(curve), seed=4)
for action in bpy.data.actions:
    keys = [(c.data_path, c.array_index, [tuple(k.co) for k in c.keyframe_points]) for c in curves(action)]
    print("KEYS" * ("stridepath" in action) or "OTHER", hashlib.md5(repr(keys).encode()).hexdigest(), action.name)
"""
SAVE = """
import bpy
from bl_ext.user_default.stridepath import api
library = api.import_clips("clips")
library.ban("walk", 1, 20)
library.armature.pose.bones[0].keyframe_insert("location", frame=1)
hand_made = library.armature.animation_data.action = library.armature.animation_data.action.copy()
hand_made.name = "By hand"
curve = api.create_curve([(0, 0), (4, 0), (6, 3)], bezier=True)
api.store_cues(curve, [api.Cue(3, wait=1)])
api.follow_curve(library, curve, cues=api.cues_of(curve), seed=4)
bpy.ops.wm.save_as_mainfile(filepath="shot.blend")
"""


@pytest.fixture
def here(tmp_path):
    (tmp_path / "clips").mkdir()
    for name in ("walk", "walk veer 30", "walk turn 90"):
        write_bvh(tmp_path / "clips" / f"{name}.bvh", samples()[name].motion)
    return tmp_path


@pytest.fixture
def command(blender, here):
    def run(*words, fails=None):
        done = blender("--command", "stridepath", *words, cwd=here)
        assert done.returncode == bool(fails) and "Traceback" not in done.stderr, done.stderr
        if fails:
            (line,) = [line for line in done.stderr.splitlines() if line.startswith("stridepath: ")]
            assert fails in line
        return done.stdout

    return run


@pytest.fixture
def digests(blender, here):
    def run(file, *words, kind="KEYS", **environment):
        said = blender("-b", here / file, "--python-exit-code", 1, "--python-expr", DIGEST, "--", *words, **environment)
        assert said.returncode == 0, said.stderr
        return [line.split(maxsplit=2)[1:] for line in said.stdout.splitlines() if line.startswith(kind)]

    return run


def test_clips_and_points_in_and_every_kind_of_file_out(command, here):
    assert "crowd" in command("--help") and "--points" in command("walk", "--help")
    outputs = ["a.blend", "a.bvh", "a.fbx", "a.glb"]
    asked = [word for name in outputs for word in ("-o", name)]
    said = command(
        "--clips",
        "clips",
        "--points",
        "-1,0 4, 0; 6,3",
        "--cue",
        "at=3,wait=1,facing=90",
        *asked,
        "--report",
        "a.json",
        "--preview",
        "a.png",
    )
    report = json.loads((here / "a.json").read_text())
    assert "Foot slide" in said and report["foot_slide_cm_s"] < 0.5 and report["sources"][0]["clip"].startswith("walk")
    assert sorted(file.name for file in here.iterdir()) == sorted([*outputs, "a.json", "a.png", "clips"])
    command("wander", "--scene", "a.blend", "--seconds", 2, "--report", "b.json")
    assert json.loads((here / "b.json").read_text())["frames"] == 61
    assert "frames" in command("join", "--scene", "a.blend", "--first", "walk", "--second", "walk turn 90")


def test_a_failure_is_one_line_and_writes_nothing(command, here):
    walk, before = ["--clips", "clips", "--points", "0,0 9,0"], (here / "clips/walk.bvh").read_bytes()
    command(*walk, "-o", "clips/../clips/walk.bvh", fails="walk.bvh is one of the inputs")
    command(*walk, "--cue", "at=8,frame=20", "-o", "a.blend", fails="earliest frame")
    command(*walk, "--cue", "at=8,wiat=2", fails="unknown key 'wiat'")
    command(*walk, "-o", "nowhere/a.fbx", fails="folder does not exist")
    command(*walk, "--sped", "2", fails="--sped")
    command("--scene", "absent.blend", fails="absent.blend cannot be opened")
    command("crowd", *walk, "--count", 2, "-o", "a.blend", "-o", "a.bvh", fails="one character")
    assert [file.name for file in here.iterdir()] == ["clips"] and (here / "clips/walk.bvh").read_bytes() == before


def test_a_saved_file_generates_the_same_on_another_profile(blender, command, digests, here, monkeypatch):
    assert blender("-b", "--python-exit-code", 1, "--python-expr", SAVE, cwd=here).returncode == 0
    shutil.rmtree(here / "clips")
    archive = f"{os.environ['BLENDER_USER_RESOURCES']}/stridepath.zip"
    (here / "other").mkdir()
    monkeypatch.setenv("BLENDER_USER_RESOURCES", str(here / "other"))
    assert blender("--command", "extension", "install-file", "-r", "user_default", "--enable", archive).returncode == 0
    (first, _), (second, _) = digests("shot.blend", "again")
    assert first == second and "By hand" in [name for _, name in digests("shot.blend", kind="OTHER")]
    command("--scene", "shot.blend", "--seed", 4, "-o", "shot.blend", "--overwrite")
    assert [digest for digest, _ in digests("shot.blend")] == [first, first]


def test_four_shards_gathered_equal_one_run(command, digests, here):
    lanes = ["0,0 8,0", "8,0 0,0"]
    (here / "job.json").write_text(
        json.dumps({"clips": "clips", "crowd": {"points": lanes, "count": 7, "width": 3, "seed": 2}})
    )
    command(
        "crowd",
        "--clips",
        "clips",
        "--points",
        lanes[0],
        "--points",
        lanes[1],
        "--count",
        7,
        "--width",
        3,
        "--seed",
        2,
        "-o",
        "one.blend",
    )
    for shard in (3, 1, 4):
        command("batch", "job.json", "--shard", f"{shard}/4")
    command("gather", "job.json", "-o", "four.blend", fails="Part 2 is missing")
    assert "Made 2, and found 5 finished" in command("batch", "job.json")
    command("gather", "job.json", "-o", "four.blend")
    assert len(digests("one.blend")) == 7 and digests("four.blend") == digests("one.blend")


def test_a_job_of_shots_makes_only_what_is_unfinished_or_changed(command, digests, here):
    shots = [
        {"name": "../a", "points": [[0, 0], [5, 0]], "output": "a.fbx"},
        {"points": "0,0 0,6", "cues": [{"at": 3, "wait": 1}]},
    ]
    job = {"clips": ["clips"], "end_standing": "TRUE", "fps": "30", "Engine": "Graph", "shots": shots}
    (here / "job.json").write_text(json.dumps(job))
    assert "Made 2" in command("batch", "job.json") and (here / "a.fbx").exists()
    shots[1]["seed"] = 1.0
    (here / "job.json").write_text(json.dumps(job))
    assert "Made 1" in command("batch", "job.json")
    command("gather", "job.json", "-o", "all.blend")
    assert [name for _, name in digests("all.blend")] == ["Mocap ../a", "Mocap Path"]
    (here / "job.json").write_text(json.dumps(job | {"sede": 1}))
    command("batch", "job.json", fails="'sede'. Did you mean")


def test_pip_installs_the_same_api(blender, tmp_path):
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "out", "__pycache__"))
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "-q",
        "--no-deps",
        "--no-build-isolation",
        "--target",
        tmp_path / "site",
        source,
    ]
    subprocess.run(pip, check=True, capture_output=True)
    script = f"""
import sys
sys.path.append({str(tmp_path / "site")!r})
import stridepath
stridepath.register()
from stridepath import api
print("FRAMES", api.follow_curve(api.load_sample(), api.create_curve([(0, 0), (5, 0)])).frame_end)
"""
    said = blender("-b", "--factory-startup", "--python-expr", script, BLENDER_USER_RESOURCES=str(tmp_path))
    assert int(said.stdout.partition("FRAMES")[2].split()[0]) == pytest.approx(24 * 5 / 1.25, rel=0.1)
