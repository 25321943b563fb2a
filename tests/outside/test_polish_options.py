import json

from making import samples, write_bvh

SAVE = """
import bpy
from bl_ext.user_default.stridepath import api
settings = bpy.context.scene.stridepath
settings.library_armature = api.import_clips("walk.bvh").armature
settings.curve = api.create_curve([(0, 0), (9, 0)])
bpy.ops.stridepath.generate()
head = settings.library_armature.pose.bones["Head"]
head.rotation_quaternion = (0.9, 0, 0.4, 0)
head.keyframe_insert("rotation_quaternion", frame=70)
bpy.ops.wm.save_as_mainfile(filepath="shot.blend")
"""


def test_polish_and_several_locks_from_the_command_line_and_a_job_file(blender, tmp_path):
    def stridepath(*words):
        done = blender("--command", "stridepath", *words, cwd=tmp_path)
        assert done.returncode == 0, done.stdout + done.stderr

    write_bvh(tmp_path / "walk.bvh", samples()["walk"].motion)
    assert blender("--background", "--python-exit-code", 1, "--python-expr", SAVE, cwd=tmp_path).returncode == 0
    stridepath(
        "--scene", "shot.blend", "--lock", 1, 20, "--lock", 130, 160, "--cue", "at=2,wait=1", "--report", "a.json"
    )
    shots = [
        {"lock": [[1, 20], [130, 160]], "cue": "at=2,wait=1", "report": "b.json"},
        {"lock": [130, 160], "polish": False, "report": "c.json"},
    ]
    (tmp_path / "job.json").write_text(json.dumps({"scene": "shot.blend", "shots": shots}))
    stridepath("batch", "job.json")
    stridepath("gather", "job.json", "--output", "all.blend")
    for name, expected in (("a", True), ("b", True), ("c", False)):
        report = (tmp_path / f"{name}.json").read_text()
        assert ("carried over: Head" in report) == ("130 to 160 are now" in report) == expected
