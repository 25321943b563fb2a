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
from bl_ext.user_default.stridepath.scene.keys.actions import curves
if "again" in sys.argv:
    curve = bpy.data.objects["Path"]
    api.follow_curve(api.libraries()[0], curve, cues=api.cues_of(curve), seed=4)
for action in bpy.data.actions:
    keys = [(c.data_path, c.array_index, [tuple(k.co) for k in c.keyframe_points]) for c in curves(action)]
    print("KEYS" * ("stridepath" in action) or "OTHER", hashlib.md5(repr(keys).encode()).hexdigest(), action.name)
"""
SHOWN = """
import bpy
for name in ("one.blend", "two.blend"):
    bpy.ops.wm.open_mainfile(filepath=name)
    bpy.context.scene.frame_set(60)
    shown = (each for each in bpy.context.evaluated_depsgraph_get().object_instances if each.is_instance)
    print("SHOWN", [(each.object.name, each.matrix_world.translation[:]) for each in shown])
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
# Saves shot.blend with the sidebar filled in, and pressed.blend after Generate.
SIDEBAR = """
import bpy
from bl_ext.user_default.stridepath import api
library = api.import_clips("clips")
hero = api.import_clips("clips/walk.bvh").armature
hero.name = "Hero"
api.create_curve([(0, 0), (0, -5)], "Other")
curve = api.create_curve([(0, 0), (3, 0), (5, 1)], "Way", bezier=True)
bpy.ops.mesh.primitive_plane_add(size=40, location=(0, 0, 0.2))
settings = bpy.context.scene.stridepath
settings.library_armature, settings.target, settings.curve = library.armature, hero, curve
settings.ground = bpy.context.object
settings.engine, settings.seed, settings.frame_start = "matching", 3, 20
settings.label, settings.speed, settings.tuning.trajectory = "walk", 1.1, 30
settings.travel, settings.tolerance, settings.markers = "object", 0.01, True
settings.crowd.count, settings.crowd.full = 2, True
bpy.ops.wm.save_as_mainfile(filepath="shot.blend")
assert bpy.ops.stridepath.generate() == {"FINISHED"}
bpy.ops.wm.save_as_mainfile(filepath="pressed.blend")
"""
MODELS = """
import bpy, os
from bl_ext.user_default.stridepath import api
bpy.ops.wm.read_homefile(use_empty=True)
api.add_mannequin(api.import_clips("clips/walk.bvh").armature)
bpy.context.scene.render.fps = 24
bpy.ops.export_scene.fbx(filepath="hero.fbx", add_leaf_bones=False, bake_anim=False)
bpy.ops.export_scene.gltf(filepath=os.path.abspath("hero.gltf"), export_format="GLTF_SEPARATE", export_animations=False)
"""
# Saves a curve in set.blend, and the first time a shot.blend that links it.
LINKING = """
import bpy, os
from bl_ext.user_default.stridepath import api
bpy.data.libraries.write(os.path.abspath("set.blend"), {{api.create_curve([(0, 0), ({metres}, 0)])}})
if not {again}:
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath("shot.blend"))
    with bpy.data.libraries.load(os.path.abspath("set.blend"), link=True, relative=True) as (_, wanted):
        wanted.objects = ["Path"]
    bpy.context.scene.collection.objects.link(wanted.objects[0])
    bpy.ops.wm.save_mainfile()
"""


def write_job(folder, **job):
    (folder / "job.json").write_text(json.dumps(job))


def report(folder, name="a.json"):
    return json.loads((folder / name).read_text())


@pytest.fixture
def script(blender, here):
    def run(text):
        done = blender("-b", "--python-exit-code", 1, "--python-expr", text, cwd=here)
        assert done.returncode == 0, done.stderr

    return run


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
    command(*walk, "--cue", "kind=mark", fails="needs 'at' and 'frame'")
    command(*walk, "--cue", "kind=range,frame=9", fails="needs 'label' and 'frame_end'")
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


def test_a_scene_gives_what_its_sidebar_does_unless_told_otherwise(script, command, digests, here):
    script(SIDEBAR)
    pressed = digests("pressed.blend")
    command("--scene", "shot.blend", "-o", "same.blend")
    assert len(pressed) == 1 and digests("same.blend") == pressed

    write_job(here, scene="shot.blend", shots=[{"output": "batch.blend"}])
    command("batch", "job.json")
    assert digests("batch.blend") == pressed

    plain = ["--scene", "shot.blend", "--curve", "Way", "--library", "Mocap"]
    command(*plain, "--no-saved-settings", "-o", "plain.blend")
    off = ["--no-target", "--no-ground", "--no-speed", "--no-label", "--no-markers", "--no-saved-tuning"]
    usual = ["--engine", "matching", "--seed", 0, "--frame-start", 1, "--travel", "auto", "--tolerance", 0]
    command(*plain, *off, *usual, "-o", "off.blend")
    command(*plain, "--no-saved-settings", "--engine", "matching", "-o", "matching.blend")
    assert digests("off.blend") == digests("matching.blend") != digests("plain.blend")
    assert [name for _, name in digests("off.blend")] == ["Mocap Way"]


def test_every_command_reads_the_scenes_settings(script, command, here):
    script(SIDEBAR)
    (here / "routes.csv").write_text("agent,time,x,y\na,0,0,0\na,3,3,0")
    for words in (["wander", "--seconds", 1], ["join", "--first", "walk", "--second", "walk"]):
        command(*words, "--scene", "shot.blend", "--report", "a.json")
        assert (report(here)["armature"], report(here)["frame_start"]) == ("Hero", 20)
    command("routes", "--file", "routes.csv", "--scene", "shot.blend", "--report", "a.json")
    assert (report(here)["engine"], report(here)["frame_start"]) == ("matching", 20)
    command("crowd", "--scene", "shot.blend", "--report", "a.json")
    assert [take["frame_start"] for take in report(here)["takes"]] == [20, 20]
    command("crowd", "--scene", "shot.blend", "--no-full", "--count", 3, "--report", "a.json")
    starts = [take["frame_start"] for take in report(here)["takes"]]
    assert len(starts) == 3 and max(starts) > 20


def test_each_shot_keeps_what_the_scene_says_of_its_own_action(script, command, here):
    script(SIDEBAR + "settings.keep = 'AFTER'\nbpy.ops.wm.save_as_mainfile(filepath='shot.blend')")
    shots = [{"report": "a.json"}, {"report": "b.json"}, {"report": "c.json", "no_keep": True}]
    write_job(here, scene="shot.blend", points="5,0 9,0", shots=shots)
    command("batch", "job.json")
    a, b, c = (report(here, f"{name}.json")["frames"] for name in "abc")
    assert a == b > 1.8 * c
    command("gather", "job.json", "--report", "a.json")
    assert [take["frames"] for take in report(here)["takes"]] == [a, b, c]


def test_no_shot_leaks_into_the_next(script, command, here):
    script(SAVE)
    shots = [
        {"points": "5,5 5,9", "travel": "object", "nla": True, "output": "a.fbx"},
        {"travel": "none", "output": "b.bvh"},
    ]
    write_job(here, scene="shot.blend", shots=shots)
    command("batch", "job.json", "--shard", "2/2", "--parts", "alone")
    alone = (here / "b.bvh").read_bytes()
    assert "Made 2" in command("batch", "job.json")
    assert (here / "b.bvh").read_bytes() == alone


def test_a_batch_replaces_an_output_only_with_its_successor(command, here):
    def run(first, **expected):
        shots = [{"points": first, "output": "a.bvh"}, {"points": "0,0 0,3", "output": "b.bvh"}]
        write_job(here, clips="clips", shots=shots)
        return command("batch", "job.json", **expected)

    run("0,0 3,0")
    short = (here / "a.bvh").read_bytes()
    run("0,0 9,0")
    assert (here / "a.bvh").read_bytes() != short
    assert "Made 1, and found 1" in run("0,0 3,0")
    assert (here / "a.bvh").read_bytes() == short

    (here / "b.bvh").write_text("something else")
    run("0,0 0,0", fails="left from an earlier run: a.bvh")
    assert (here / "a.bvh").read_bytes() == short
    assert (here / "b.bvh").read_text().startswith("HIERARCHY")

    for clip in (here / "clips").iterdir():
        clip.write_text("damaged")
    run("0,0 3,0", fails="walk")
    write_job(here, scene="misspelt.blend", shots=[{"output": "a.bvh"}, {"output": "b.bvh"}])
    command("batch", "job.json", fails="misspelt.blend cannot be opened")
    assert (here / "a.bvh").read_bytes() == short
    assert (here / "b.bvh").read_text().startswith("HIERARCHY")


def test_a_batch_notices_the_files_behind_its_inputs(script, command, here):
    script(MODELS)
    script(LINKING.format(metres=3, again=False))
    write_job(here, scene="shot.blend", clips="clips", character="hero.gltf", shots=[{"report": "a.json"}])
    command("batch", "job.json")
    short = report(here)["frames"]
    assert "Made 0" in command("batch", "job.json")
    script(LINKING.format(metres=9, again=True))
    command("batch", "job.json")
    assert report(here)["frames"] > 2 * short
    with (here / "hero.bin").open("ab") as buffer:
        buffer.write(bytes(4))
    assert "Made 1" in command("batch", "job.json")
    command("--scene", "shot.blend", "--sample", "-o", "set.blend", fails="set.blend is one of the inputs")


@pytest.mark.parametrize(("words", "fps"), [(["--fps", 60], 60), ([], 30)])
def test_an_fbx_character_leaves_the_rate_alone(words, fps, script, command, here):
    script(MODELS)
    command("--clips", "clips", "--character", "hero.fbx", "--points", "0,0 4,0", *words, "-o", "a.bvh")
    frame_time = (here / "a.bvh").read_text().partition("Frame Time:")[2].split()[0]
    assert 1 / float(frame_time) == pytest.approx(fps, abs=0.01)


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


def test_a_background_from_shards_equals_one_run_and_plays_with_no_add_on(command, blender, here):
    (here / "job.json").write_text(
        json.dumps({"clips": "clips", "crowd": {"points": "0,0 4,0", "count": 2, "background": True}})
    )
    one = ["crowd", "--clips", "clips", "--points", "0,0 4,0", "--count", 2, "--background", "-o"]
    command(*one, "one.fbx", fails="no armatures")
    command(*one, "one.blend")
    for shard in ("2/2", "1/2"):
        command("batch", "job.json", "--shard", shard)
    command("gather", "job.json", "-o", "two.blend")
    (here / "shown.py").write_text(SHOWN)
    said = blender("-b", "--factory-startup", "-Y", "--python", "shown.py", cwd=here).stdout
    one, two = (line for line in said.splitlines() if line.startswith("SHOWN"))
    assert one == two and one.count("Still") == 2
