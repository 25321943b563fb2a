"""Sitting on the scene's own objects, as Blender plays it."""

import bpy
import numpy as np
import pytest
from staging import box, contents, empty, hips, imported, joints, make_rig, rigify_human
from stridepath import api


@pytest.fixture
def line():
    return api.create_curve([(0, 0), (6, 0)])


def chair():
    """An empty with a seat and a back as children, which faces -Y at (3, 1.5). Modifiers give the seat its height."""
    seat, back = box((-0.5, -0.5, 0), (0.5, 0.5, 0.5)), box((-0.5, 0.5, 0), (0.5, 0.6, 2))
    stack = seat.modifiers.new("Stack", "ARRAY")
    stack.count, stack.relative_offset_displace = 2, (0, 0, 1)
    seat.parent = back.parent = empty("Chair", location=(3, 1.5, 0), scale=(0.45, 0.45, 0.45))
    return seat.parent


def seated(take, place, top):
    """The joints on the frames on which the hips are on a seat."""
    body = joints(take, step=3)
    above = body[:, :2, 2].mean(axis=1) - top
    return body[(np.abs(hips(body) - place) < 0.2) & (above > 0.05) & (above < 0.13)]


@pytest.mark.parametrize("make", [lambda: make_rig(fbx_like=True, seed=1), rigify_human], ids=["plain", "rigify"])
def test_it_sits_on_a_turned_chair_of_scaled_parts(library, line, make):
    seat = chair()
    seat.rotation_euler.z = np.pi / 2
    take = api.follow_curve(library, line, target=make(), cues=[api.Sit(3, seat, wait=2)])
    body = seated(take, 3 + 1.5j, 0.45)
    assert len(body) >= 20
    knees = body[:, 2:4].mean(axis=1) - body[:, :2].mean(axis=1)
    assert np.abs(np.arctan2(knees[:, 1], knees[:, 0])).max() < 0.1
    assert np.ptp(body[:, 4:8], axis=0).max() < 0.003


def test_a_stored_sit_comes_back_and_plays(library, line):
    cue = api.Sit(3, chair(), wait=1.5)
    api.store_cues(line, [cue])
    assert api.cues_of(line) == [cue]
    assert len(seated(api.follow_curve(library, line, cues=api.cues_of(line)), 3 + 1.5j, 0.45)) >= 15


def test_what_is_no_seat_is_refused_and_changes_nothing(library, line):
    deleted, bare = chair(), empty()
    bpy.data.objects.remove(deleted)
    before = contents()
    for seat, message in ((None, "nothing to sit on"), ("Chair", "no object"), (deleted, "deleted"), (bare, "faces")):
        with pytest.raises(api.StridepathError, match=message):
            api.follow_curve(library, line, cues=[api.Sit(3, seat)])
    assert contents() == before


def test_four_legs_are_refused(characters, line):
    fox = imported(characters / "Fox.glb")
    fox.scale = [0.01] * 3
    library = api.library_from_actions(fox, list(bpy.data.actions))
    with pytest.raises(api.StridepathError, match="two legs"):
        api.follow_curve(library, line, cues=[api.Sit(3, chair())])
