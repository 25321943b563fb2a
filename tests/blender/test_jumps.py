"""Jumps over a set in held crowds and beside locked frames, and routes that take them."""

import json

import bpy
import numpy as np
import pytest
from staging import box, make_rig
from stridepath import api
from stridepath.api.wayfinding import find_way_round
from stridepath.cli import jobs, requests
from stridepath.cli.names import pointer
from stridepath.core.work import run
from stridepath.scene.sets.curves import read_path

HEIGHT = 0.4


def fenced(at=5):
    return [box((-6, -4, -1), (24, 4, 0)), box((at - 0.05, -4, 0), (at + 0.05, 4, HEIGHT))]


def line(metres):
    return api.create_curve([(0, 0), (metres, 0)])


def assert_clears(take, at=5):
    """Both ankles are over the fence as they pass it."""
    rig, names, ankles = take.armature, api.bone_map(take.armature), []
    for row in np.flatnonzero(np.abs(take.track[:, 0] - at) < 1.2).tolist():
        bpy.context.scene.frame_set(take.frame_start + row)
        ankles.append([rig.matrix_world @ rig.pose.bones[names[f"foot.{side}"]].head for side in "LR"])
    for ankle in np.swapaxes(ankles, 0, 1):
        assert ankle[0, 0] < at < ankle[-1, 0]
        assert ankle[np.abs(ankle[:, 0] - at).argmin(), 2] > HEIGHT


def test_a_held_crowd_is_neither_found_nor_left_in_the_fence(library):
    takes = api.crowd(library, line(16), 4, 3, hold=(1, 90), standing=0, ground=fenced(8), cues=[api.Jump(8)])
    assert all(abs(take.track[[0, -1], 0] - 8).min() > 1 for take in takes)


def test_a_locked_jump_is_kept_and_the_next_is_made(library):
    rig, curve, ground = make_rig(), line(14), [*fenced(4), fenced(10)[1]]
    asked = {"cues": [api.Jump(4), api.Jump(10)], "ground": ground}
    first = api.follow_curve(library, curve, rig, **asked)
    frame = int(np.argmax(first.track[:, 0] > 6.5))
    before = first.track[:frame].copy()
    again = api.follow_curve(library, curve, rig, seed=1, lock=(1, frame), **asked)
    assert np.allclose(again.track[:frame], before, atol=0.01)
    assert_clears(again, 10)


@pytest.mark.parametrize("past", [-0.9, 0, 0.6])
def test_a_lock_may_end_in_a_jump(library, past):
    rig, curve, asked = make_rig(), line(9), {"cues": [api.Jump(5)], "ground": fenced()}
    frame = int(np.argmax(api.follow_curve(library, curve, rig, **asked).track[:, 0] > 5 + past))
    assert_clears(api.follow_curve(library, curve, rig, seed=1, lock=(1, frame), **asked))


def test_a_route_jumps_only_when_asked_to(library):
    ground = fenced()
    with pytest.raises(api.StridepathError, match="no way"):
        api.find_route((0, 0, 0), (9, 2, 0), ground)
    curve = api.find_route((0, 0, 0), (9, 2, 0), ground, jumps=True)
    assert [type(cue) for cue in api.cues_of(curve)] == [api.Jump]
    assert_clears(api.follow_curve(library, curve, make_rig(), ground=ground, cues=api.cues_of(curve)))
    assert [type(cue) for cue in api.cues_of(run(find_way_round(curve, ground, None, 1)))] == [api.Jump]


def test_a_new_jump_among_locked_frames_is_refused(library):
    rig, curve = make_rig(), line(9)
    api.follow_curve(library, curve, rig)
    with pytest.raises(api.StridepathError, match="jump at 3 m lies in the locked frames"):
        api.follow_curve(library, curve, rig, cues=[api.Jump(3)], lock=(1, 150))


def test_a_job_may_ask_for_a_way_with_jumps_or_for_a_jump(library, tmp_path):
    ground = bpy.data.collections.new("Set")
    for obj in fenced():
        ground.objects.link(obj)
    shots = [{"start": [0, 0], "goal": [9, 0], "jumps": True}, {"points": [[0, 0], [9, 0]], "cue": "kind=jump,at=5"}]
    (tmp_path / "job.json").write_text(json.dumps({"ground": "Set", "shots": shots}))
    job, armature = jobs.read(tmp_path / "job.json"), {"library": pointer(library.armature)}
    for n in range(2):
        request = requests.walk(job.options(n) | armature)
        (cue,) = request._cues_on(read_path(request.curve)[0])
        assert isinstance(cue, api.Jump) and abs(cue.at - 5) < 0.2


def test_go_there_jumps_when_its_box_is_ticked(library):
    settings, ground = bpy.context.scene.stridepath, bpy.data.collections.new("Set")
    for obj in fenced():
        ground.objects.link(obj)
    settings.ground_collection, settings.route_jumps = ground, True
    bpy.context.scene.cursor.location = (9, 0, 0)
    assert bpy.ops.stridepath.go_there() == {"FINISHED"}
    assert [type(cue) for cue in api.cues_of(settings.curve)] == [api.Jump]
