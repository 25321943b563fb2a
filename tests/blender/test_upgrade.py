"""files/format_1.blend was saved by version 0.1.0 in Blender 4.3, and holds only its synthetic sample."""

from contextlib import contextmanager

import bpy
import numpy as np
import pytest
import stridepath
from saving import FORMAT_1, brought_scene, overridden, second_scene, show, take_names
from staging import assert_follows, joints, make_rig
from stridepath import api
from stridepath.scene.store import stored

CLIPS = ["synthetic idle", "synthetic walk", "synthetic walk veer 30", "synthetic run", "synthetic walk turn 90"]


@contextmanager
def add_on_disabled():
    stridepath.unregister()
    try:
        yield
    finally:
        stridepath.register()


def assert_library_is_whole():
    (library,) = api.libraries()
    idle, walk, veer, run, turn = library.clips
    assert library.clips.keys() == CLIPS == [clip.action.name for clip in library.clips]
    assert (walk.start, walk.end, tuple(walk.imported)) == (5, 117, (1, 120))
    assert (idle.use_floor, idle.floor, run.label, veer.enabled) == (True, pytest.approx(0.002), "run", False)
    marks = [(mark.kind, mark.start, mark.end) for clip in (idle, veer, turn) for mark in clip.marks]
    assert marks == [("DOWN", 1, 20), ("LABEL", 10, 40), ("BAN", 1, 4)]
    assert (idle.marks[0].foot, veer.marks[0].label) == ("foot.R", "mine")
    (ban,) = library.settings.bans
    assert (ban.from_clip, ban.from_frame, ban.to_clip, ban.to_frame) == (walk.name, 20, turn.name, 30)
    assert library.settings.threshold == pytest.approx(0.07)
    hero = bpy.context.scene.objects["Hero"]
    assert stored.bone_map(hero) == {"head": "Head", "thigh.L": "LeftUpLeg", "toe.R": "RightToeBase"}
    assert stored.arm_space(hero) == pytest.approx(0.3)
    return library


def assert_whole():
    library, hero = assert_library_is_whole(), bpy.context.scene.objects["Hero"]
    assert take_names(hero) == ["Take 1", "Take 2"] and hero.stridepath.take_index == 1
    assert api.take_of(hero).action.name == "Take 2"
    assert stored.curve_of_take(hero, bpy.data.actions["Take 1"]).name == "Short"
    return library


def assert_generates(library, target):
    curve = api.create_curve([(0, 0), (2, 0)])
    assert_follows(api.follow_curve(library, curve, target), curve)


@pytest.mark.versions
def test_a_format_1_file_opens_whole_and_outlives_its_scene(files):
    files.open(FORMAT_1)
    settings, objects = bpy.context.scene.stridepath, bpy.data.objects
    assert (settings.version, settings.curve, settings.target) == (2, objects["Path"], objects["Hero"])
    assert (settings.seed, settings.end_standing, settings.markers) == (7, True, True)
    assert (settings.speed, settings.tuning.trajectory, settings.crowd.count) == (pytest.approx(1.2), 2, 5)
    assert bpy.data.actions["Take 1"].users == 2, "the character's list and a fake user, and no longer the scene"
    bpy.data.scenes.remove(second_scene())
    files.reopen()
    assert_whole()
    assert api.cues_of(bpy.data.objects["Path"]) == [
        api.Cue(1, speed=pytest.approx(1.1)),
        api.Cue(2.5, frame=68),
        api.Cue(5.5, wait=1),
        api.Cue(8, facing=bpy.data.objects["Statue"], wait=1),
        api.Cue(10, facing=1, wait=0.5),
        api.Cue(13, clip="synthetic idle"),
        api.Cue(16, label="run"),
        api.Cue(label="idle", frames=(160, 170)),
    ]


def test_a_format_1_file_generates_its_shot_and_redoes_its_walker(files):
    files.open(FORMAT_1)
    (walker,) = (obj for obj in bpy.data.objects if obj.type == "ARMATURE" and obj.name.startswith("Walker"))
    before = joints(api.take_of(walker))[[0, -1], :2].mean(axis=1)
    after = joints(api.redo_walker(api.libraries()[0], walker))[[0, -1], :2].mean(axis=1)
    assert np.abs(after - before).max() < 0.1
    bpy.ops.stridepath.generate()
    hero = bpy.data.objects["Hero"]
    hips = joints(api.take_of(hero))[:, :2, :2].mean(axis=1)
    assert np.abs(hips[[67, -1]] - [(3.5, 2), (21, 2)]).max() < 0.03 and len(take_names(hero)) == 3


def test_a_file_that_is_open_already_is_upgraded_on_registering(files):
    with add_on_disabled():
        files.open(FORMAT_1)
    bpy.data.scenes.remove(second_scene())
    assert_whole()


def test_a_file_that_is_open_already_is_upgraded_on_enabling(files):
    bpy.ops.preferences.addon_disable(module=stridepath.__name__)
    try:
        files.open(FORMAT_1)
    finally:
        bpy.ops.preferences.addon_enable(module=stridepath.__name__)
    bpy.data.scenes.remove(second_scene())
    assert_whole()


def test_an_appended_scene_is_upgraded(files):
    bpy.context.scene.name = "Own"
    show(brought_scene(FORMAT_1, link=False))
    bpy.data.scenes.remove(second_scene())
    assert_generates(assert_whole(), bpy.data.objects["Hero"])


def test_a_linked_scene_is_read_as_it_is(files):
    for obj in brought_scene(FORMAT_1, link=True).objects:
        bpy.context.scene.collection.objects.link(obj)
    library = assert_library_is_whole()
    with pytest.raises(api.StridepathError, match="is linked"):
        library.label("synthetic walk", "other")
    hero = overridden(bpy.data.objects["Hero"])
    assert_generates(library, hero)
    files.reopen()
    assert take_names(bpy.data.objects["Hero", None])[:2] == ["Take 1", "Take 2"]
    assert bpy.data.objects["Hero", None].stridepath.bone_map.arm_space == pytest.approx(0.3)


def list_as_format_1(scene, armature, actions):
    scene.stridepath.version = 1
    library = scene.stridepath.libraries.add()
    library.armature = armature
    for action in actions:
        clip = library.clips.add()
        clip.name, clip.action, clip.start, clip.end = "walk", action, 2, 100
    bone_map = scene.stridepath.bone_maps.add()
    bone_map.armature, bone_map.arm_space = armature, 0.5


def test_several_scenes_lose_no_clip_and_the_present_one_decides(files):
    with add_on_disabled():
        files.open(FORMAT_1)
        bpy.context.scene.copy().name = "A linked copy"
    extra = bpy.data.actions["synthetic walk"].copy()
    other = bpy.data.scenes.new("Another")
    list_as_format_1(other, bpy.data.objects["Synthetic Sample"], [extra, bpy.data.actions["synthetic run"]])
    other.stridepath.bone_maps[0].armature = bpy.data.objects["Hero"]
    clips = api.libraries()[0].clips
    assert (len(clips), clips[5].action, clips[5].start, clips[5].enabled) == (6, extra, 2, False)
    clips.remove(5)
    assert_whole()


def test_the_records_of_a_linked_rig_are_upgraded(files):
    with bpy.data.libraries.load(str(FORMAT_1), link=True) as (_, wanted):
        wanted.objects, wanted.actions = ["Hero"], ["synthetic walk"]
    bpy.context.scene.collection.objects.link(wanted.objects[0])
    list_as_format_1(bpy.context.scene, wanted.objects[0], wanted.actions)
    files.reopen()
    bpy.data.scenes.remove(second_scene())
    files.reopen()
    (library,) = api.libraries()
    library.clips["walk"].end = 120
    assert library.armature.library and library.clips["walk"].start == 2 and stored.arm_space(library.armature) == 0.5
    assert_generates(library, make_rig())


def test_a_scene_of_a_newer_format_is_left_alone_and_refused(files):
    list_as_format_1(bpy.context.scene, make_rig(), [bpy.data.actions.new("Walk")])
    bpy.context.scene.stridepath.version = 3
    files.reopen()
    with pytest.raises(api.StridepathError, match="newer Stridepath"):
        api.libraries()
    assert (bpy.context.scene.stridepath.version, len(bpy.context.scene.stridepath.libraries)) == (3, 1)
