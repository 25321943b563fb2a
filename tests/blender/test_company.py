"""Characters in each other's company."""

import json

import bpy
import numpy as np
import pytest
from staging import animate, box, contents, empty, hips, joints, keys_of, make_rig
from stridepath import api, cli
from stridepath.api.internal.walkers import CastRoutes, load_characters
from stridepath.core.arrays import to_xy
from stridepath.core.request.cues import StopAndFace
from stridepath.core.request.route import Route
from stridepath.core.take.glances import glance_at
from stridepath.core.work import run
from stridepath.scene.crowd.walkers import read_walk
from stridepath.scene.settings import TakeSettings


def walkers_on(library, routes):
    characters = run(load_characters(library, None, api.Output())) * len(routes)
    return run(run(CastRoutes(routes, characters, TakeSettings(), None).plan("Walkers")).commit())


def test_a_walker_is_made_again_with_its_cues(library):
    times, line = np.array([0.0, 3.0]), np.array([[0.0, 0, 0], [3.5, 0, 0]])
    cues = StopAndFace(0, 1.0), api.Style({"neutral": 1}, frames=(31, 91)), glance_at(1, (16, 31))
    routes = [Route("Ann", times, line, cues=cues), Route("Bob", times, line + (1, 1, 0))]
    ann, _ = walkers_on(library, routes)
    *others, glance = read_walk(
        api.redo_walker(library, ann.armature, api.route_curve(ann.armature)).armature
    ).route.cues
    assert (*others, glance.frames) == (*cues[:2], (16, 31))
    assert np.abs(glance.aim.at(np.array([1]), None) - (1, 1, 1.6)).max() < 0.12


def test_a_route_that_an_earlier_release_stored_is_read_as_cues(library):
    route = Route("Ann", np.array([0.0, 3, 6]), np.array([[0.0, 0, 0], [3.5, 0, 0], [3.5, 0, 0]]))
    (ann,) = walkers_on(library, [route])
    record, fps = ann.action["stridepath_route"], bpy.context.scene.render.fps
    del record["cues"]
    assert read_walk(ann.armature).route.cues == ()
    gazes = [[[[0, 1, 1, 1.6], [2, 3, 1, 1.6]], 0, 1], [[5, -5, 1], 2, 3]]
    styles = [[{"neutral": 1}, -np.inf, np.inf]]
    record["conduct"] = json.dumps({"facings": [[1.0, 5.9, np.inf]], "styles": styles, "gazes": gazes})
    facing, style, moving, still = read_walk(api.redo_walker(library, ann.armature).armature).route.cues
    assert (facing, style) == (StopAndFace(3.5, 1.0, wait=0), api.Style({"neutral": 1}))
    assert moving.aim.at(np.array([1 + fps]), None)[0] == pytest.approx((2, 1, 1.6))
    assert (still.frames, still.aim.place) == ((1 + 2 * fps, 1 + 3 * fps), (5, -5, 1))


@pytest.fixture
def couple():
    ann, bob = make_rig(), make_rig(size=0.75)
    ann.name, bob.name = "Ann", "Bob"
    return ann, bob


def line(metres):
    return api.create_curve([(0, 0), (metres, 0)], "Way")


def test_a_couple_pass_a_door_in_file_and_keep_their_actions(library, couple):
    animate(couple[0].pose.bones[1], "location", {1: (0, 0, 0), 9: (0, 0.01, 0)})
    earlier = couple[0].animation_data.action
    room = [box((-2, -4, -1), (15, 4, 0)), box((6, 0.45, 0), (6.2, 4, 3)), box((6, -4, 0), (6.2, -0.45, 3))]
    takes = api.together(library, line(13.5), couple, ground=room)
    ann, bob = (hips(joints(take, step=3)) for take in takes)
    assert [take.armature for take in takes] == list(couple) and earlier.users
    assert np.abs((ann - bob)[[0, -1]] - 0.8j).max() < 0.1 and np.abs(ann - bob).min() > 0.6
    assert max(np.abs(own[np.abs(own.real - 6.1) < 0.3].imag).max() for own in (ann, bob)) < 0.1


def test_a_shield_widens_the_gap_on_its_own_side(library, couple):
    ann, bob = couple
    shield = box((-0.7, -0.05, -0.05), (-0.5, 0.05, 0.05))  # on her right, since she is built facing -Y
    bpy.context.view_layer.update()
    world, shield.parent, shield.parent_type = shield.matrix_world.copy(), ann, "BONE"
    shield.parent_bone, shield.matrix_world = ann.data.bones[0].name, world
    takes = [api.together(library, line(2), order) for order in ((ann, bob), (bob, ann))]
    wide, usual = (np.abs(to_xy(left.track - right.track)).mean() for left, right in takes)
    assert wide > 0.9 and usual == pytest.approx(0.8, abs=0.03) and "too wide" in takes[0][0].report.notes[-1]


def test_followers_keep_behind_a_characters_hips_or_an_object(library, couple):
    ann, bob = couple
    led = api.follow_curve(library, line(4), ann, frame_start=20)
    keys = keys_of(led.action)
    (take,) = api.follow_leader(library, ann, bob, gap=1.5)
    assert (take.frame_start, take.frame_end) == (20, led.frame_end) and keys_of(ann.animation_data.action) == keys
    assert np.abs(to_xy(led.track - take.track) - 1.5).max() < 0.15 and np.abs(take.track[:, 2]).max() < 0.03
    animate(cart := empty("Cart"), "location", {1: (0, 0, 0), 120: (0, 3, 0)})
    assert abs(to_xy(api.follow_leader(library, cart, [bob])[0].track[-1]) - 1.8j) < 0.1


def test_they_stop_to_face_each_other(library, couple):
    cues = [api.Cue(2, wait=1, facing=couple[1]), api.Look(couple[0], along=(2, 2))]
    ann, bob = (joints(take, step=take.frame_end - 1)[-1] for take in api.together(library, line(2), couple, cues=cues))
    facings = [np.angle(to_xy(body[0] - body[1]) * -1j) for body in (ann, bob)]
    assert facings == pytest.approx([-np.pi / 2, np.pi / 2], abs=0.2)


def test_mistakes_are_named_and_change_nothing(library, couple):
    (ann, bob), way, still = couple, line(6), empty("Post")
    rider = make_rig()
    rider.parent = ann
    room = [box((-2, -4, -1), (8, 4, 0)), box((3, -4, 0), (3.2, 4, 3))]
    room[1].name = "Wall"
    before = contents()
    for call, message in (
        (lambda: api.together(library, way, [ann]), "from 2 to 12 characters, not 1"),
        (lambda: api.together(library, way, [ann, ann]), "'Ann' is given twice"),
        (lambda: api.together(library, way, [ann, still]), "armature object, not 'Post'"),
        (lambda: api.together(library, way, [ann, rider]), "parented to 'Ann'"),
        (lambda: api.together([library], way, couple), "1 libraries for 2 characters"),
        (lambda: api.together(library, way, couple, gap=-1), "`gap`"),
        (lambda: api.together(library, way, couple, label="swim"), "swim"),
        (lambda: api.together(library, way, couple, cues=[api.Cue(2, clip="juggle")]), "juggle"),
        (lambda: api.together(library, way, couple, ground=room), "Wall"),
        (lambda: api.meet(library, way, couple, at=9), "off the curve 'Way'"),
        (lambda: api.meet(library, way, couple, gap=7), "no room"),
        (lambda: api.meet(library, way, couple, frame=10), "cannot get to the meeting by frame 10"),
        (lambda: api.meet(library, way, couple, at=3, cues=[api.Cue(3, facing=1.0)]), "between the two"),
        (lambda: api.follow_leader(library, ann, couple), "'Ann' cannot follow itself"),
        (lambda: api.follow_leader(library, still, bob), "'Post' goes nowhere"),
        (lambda: api.follow_leader(library, ann, bob, frames=(1, 9)), "'Ann' goes nowhere"),
    ):
        with pytest.raises(api.StridepathError, match=message):
            call()
    assert contents() == before
    work = api.together.work(library, line(1), couple, output=api.Output(tolerance=0.01))
    before = contents()
    actions = len(bpy.data.actions)
    while len(bpy.data.actions) == actions:  # until Ann's is ready, while Bob's keys are thinned
        next(work)
    work.close()
    assert contents() == before and not (ann.animation_data and ann.animation_data.action)


def test_the_sidebar_the_command_and_shards_make_the_same_meeting(library, couple, files, tmp_path):
    def keys():
        return [keys_of(bpy.data.objects[name].animation_data.action) for name in ("Ann", "Bob")]

    settings = bpy.context.scene.stridepath
    settings.library_armature, settings.curve = library.armature, line(4)
    settings.company.formation, settings.company.wait = "meet", 0.5
    for obj in bpy.context.scene.objects:
        obj.select_set(obj in couple)
    bpy.context.view_layer.objects.active = couple[1]
    scene, job = tmp_path / "shot.blend", tmp_path / "job.json"
    bpy.ops.wm.save_as_mainfile(filepath=str(scene), copy=True)
    assert bpy.ops.stridepath.walk_together() == {"FINISHED"}
    pressed = keys()
    assert api.take_of(couple[1]).track[0, 0] == pytest.approx(0, abs=0.01)
    assert cli.main(["together", "--scene", str(scene)]) == 0 and keys() == pressed
    job.write_text(json.dumps({"scene": "shot.blend", "together": {"target": ["Bob", "Ann"]}}))
    assert [cli.main(["batch", str(job), "--shard", shard]) for shard in ("2/2", "1/2")] == [0, 0]
    assert cli.main(["gather", str(job), "--report", str(tmp_path / "report.json")]) == 0 and keys() == pressed
    assert cli.main(["together", "--scene", str(scene), "--frames", "1", "9"]) == 1
