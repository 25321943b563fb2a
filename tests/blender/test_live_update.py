"""Live Update replaces its own takes, and never the artist's work."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from staging import assert_plays, every_head, keys_of, make_rig
from stridepath import api
from stridepath.api.takes import Request
from stridepath.operators.live import LiveUpdate, Signature
from stridepath.scene.keys import actions
from stridepath.scene.sets.curves import read_path
from stridepath.scene.settings import CurveSettings, TakeSettings


class Editing:
    def __init__(self, library, nla=False):
        self.rig, self.live = make_rig(root=True), LiveUpdate()
        self.request = Request(library, api.create_curve([(0, 0), (3, 0), (6, 0), (8, 0)]), self.rig)
        api.follow_curve(library, self.request.curve, self.rig, output=api.Output(nla=nla))
        self.move_end(0)

    def moving_end(self, y):
        self.request.curve.data.splines[0].points[3].co.y = y
        character = api.run(self.request.character())
        path = read_path(self.request.curve)[0]
        return self.live.update(self.request, character, Signature("", path.points.tobytes(), ""))

    def move_end(self, y):
        api.run(self.moving_end(y))
        return api.take_of(self.rig)

    def raise_arm(self, action):
        path = actions.bone_path(api.bone_map(self.rig)["upper_arm.L"], "rotation_quaternion")
        for point in actions.curves(action).find(path, index=1).keyframe_points[10:40]:
            point.co.y += 0.3
        action.update_tag()


@pytest.mark.parametrize("nla", [False, pytest.param(True, marks=pytest.mark.versions)])
def test_hand_edits_to_a_live_take_play_on_and_its_action_stays(nla, library):
    editing = Editing(library, nla)
    edited = editing.move_end(1).action
    editing.raise_arm(edited)
    edited.pose_markers.new("sit down").frame = 20
    keys, before, count = keys_of(edited), every_head(editing.rig, range(1, 50)), len(bpy.data.actions)
    for y in (2, -1, 2, 0, 1):
        take = editing.move_end(y)
        assert np.abs(every_head(editing.rig, range(1, 50)) - before).max() < 1e-5
        assert "sit down" in take.action.pose_markers and abs(take.track[-1, 1] - y) < 0.02
        assert keys_of(edited) == keys and len(bpy.data.actions) <= count + 1
        assert_plays(take)
    assert take.action == edited and len(bpy.data.actions) == count


def test_an_edit_that_is_undone_and_redone_is_answered_again(library):
    editing = Editing(library)
    for y, travelled in ((1, ""), (0, "undo"), (1, "redo"), (0, "undo"), (2, "")):
        editing.live.travelled = travelled
        assert abs(editing.move_end(y).track[-1, 1] - y) < 0.02


def test_switching_on_answers_an_earlier_edit_and_leaves_a_take_that_is_up_to_date(library):
    editing = Editing(library)
    chosen = api.follow_curve(library, editing.request.curve, editing.rig, seed=3)
    editing.live = LiveUpdate()
    assert editing.move_end(0) == chosen
    editing.live = LiveUpdate()
    moved = editing.move_end(1)
    assert abs(moved.track[-1, 1] - 1) < 0.02 and chosen.action.users
    editing.live, editing.request = (
        LiveUpdate(),
        replace(editing.request, along=CurveSettings(cues=[api.Cue(4, wait=2)])),
    )
    assert editing.move_end(1).frame_end > moved.frame_end + 50


def test_locked_frames_stay_while_the_rest_follows_the_curve(library):
    editing = Editing(library)
    editing.move_end(1)
    before, count = every_head(editing.rig, range(1, 131)), len(bpy.data.actions)
    editing.request = replace(editing.request, settings=TakeSettings(lock=[(1, 130)]))
    for y in (2, 1, -1):
        assert abs(editing.move_end(y).track[-1, 1] - y) < 0.02 and len(bpy.data.actions) == count
        assert np.abs(every_head(editing.rig, range(1, 131)) - before).max() < 1e-5


def test_a_live_take_with_only_a_new_marker_stays(library):
    editing = Editing(library)
    marked = editing.move_end(1).action
    marked.pose_markers.new("mine")
    editing.move_end(2)
    assert marked in [take.action for take in editing.rig.stridepath.takes]


def test_an_edit_made_while_the_next_take_is_solved_is_kept(library):
    editing = Editing(library)
    edited = editing.move_end(1).action
    work = editing.moving_end(2)
    next(work)
    editing.raise_arm(edited)
    before = every_head(editing.rig, range(1, 50))
    api.run(work)
    assert edited.users and np.abs(every_head(editing.rig, range(1, 50)) - before).max() < 1e-5


def test_untouched_live_takes_replace_each_other_and_come_back_the_same(library):
    editing = Editing(library)
    first, count = api.take_of(editing.rig), len(bpy.data.actions)
    track = editing.move_end(1).track
    editing.move_end(2)
    assert np.array_equal(editing.move_end(1).track, track) and len(bpy.data.actions) == count + 1
    assert editing.move_end(0) == first and len(bpy.data.actions) == count
