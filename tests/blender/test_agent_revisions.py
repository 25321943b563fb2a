"""Trying again: simulating a second time, and editing one agent's route."""

import bpy
import numpy as np
import pytest
from staging import box, contents, empty, hips, joints, make_rig
from steering import shrink
from stridepath import api, cli
from stridepath.api.agents import list_outcomes
from stridepath.scene.crowd import copies, walkers
from stridepath.scene.keys import actions


@pytest.fixture(autouse=True)
def little_training(monkeypatch):
    shrink(monkeypatch)
    bpy.context.scene.property_unset("stridepath_agents")


def test_simulating_again_keeps_one_copy_and_the_work_done_on_it(library):
    scene = bpy.context.scene
    scene.stridepath.library_armature = library.armature
    bpy.ops.object.select_all(action="DESELECT")
    bpy.ops.stridepath.add_agent()
    settings = scene.stridepath_agents
    settings.seconds, settings.agents[0].goal.location = 3, (0, -1.5, 0)
    name = copies.name_of(settings.agents[0])
    bpy.ops.stridepath.simulate()
    copy, hat = bpy.data.objects[name], empty()
    hat.parent = copy
    counts = len(bpy.data.objects), len(bpy.data.actions), len(bpy.data.collections)

    settings.agents[0].start.location.x = 0.5
    scene.stridepath.frame_start = 5
    bpy.ops.stridepath.simulate()
    assert (len(bpy.data.objects), len(bpy.data.actions), len(bpy.data.collections)) == counts
    take = api.take_of(copy)
    assert take.frame_start == 5 and abs(hips(joints(take))[0] - 0.5) < 0.1 and not settings.failures
    bpy.ops.stridepath.fit_range_to_agents()
    assert (scene.frame_start, scene.frame_end) == (5, take.frame_end)

    next(iter(actions.curves(take.action, copy))).keyframe_points[0].co.y += 0.1
    bpy.ops.stridepath.simulate()
    assert take.action.use_fake_user and "Hand edits carried over: Hips" in settings.failures

    scene.stridepath.target = make_rig()
    bpy.ops.stridepath.simulate()
    assert bpy.data.objects[name].data == scene.stridepath.target.data
    assert all(home.hide_render for obj in (copy, hat) for home in obj.users_collection)


def test_an_edited_route_is_followed_but_not_into_an_obstacle(library):
    bpy.context.scene.stridepath.library_armature = library.armature
    rig, block = make_rig(), box((1, 1, 0), (2, 2, 2))
    api.simulate(library, [api.Agent(rig, (3, 0))], block, 4)
    planned = walkers.read_walk(rig).route.points
    bpy.context.view_layer.objects.active = rig
    bpy.ops.stridepath.edit_route()
    (curve,) = bpy.context.selected_objects
    assert curve.type == "CURVE" and bpy.context.view_layer.objects.active == curve
    bpy.ops.stridepath.redo_walker()
    assert np.array_equal(walkers.read_walk(rig).route.points, planned)

    curve.location.y = 1.5
    before = contents()
    with pytest.raises(api.StridepathError, match=f"would touch '{block.name}' on frame"):
        api.redo_walker(library, rig)
    assert contents() == before
    curve.location.y = -1
    assert abs(api.redo_walker(library, rig).track[-1, 1] + 1) < 0.15

    (take,) = api.simulate(library, [api.Agent(rig, (2, -1))], block, 4)
    assert abs(hips(joints(take))[0] + 1j) < 0.1  # where it was seen, and not at its origin
    assert "edited route" in list_outcomes([take])[0]
    curve.location.y = 1.5
    assert abs(api.redo_walker(library, rig).track[-1, 1] + 1) < 0.15  # that curve was of the earlier route


def test_a_chase_is_run_by_default_and_the_command_says_how_it_ends():
    library = api.load_sample()
    for label, gaits in ((None, [True, True]), ("run", [True, False])):
        takes = api.simulate(library, [api.Agent((0, 0), chase=1, label=label), api.Agent((3, 0), flee=0)], seconds=5)
        assert ["run" in walkers.read_walk(take.armature).route.labels for take in takes] == gaits
        assert ("gets to" if label else "no faster than") in cli.results.summarise(takes)
