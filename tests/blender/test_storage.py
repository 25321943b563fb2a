import json

import bpy
import pytest
from saving import brought, overridden, second_scene, select_only, take_names
from staging import assert_follows, contents, make_rig
from stridepath import api
from stridepath.scene.store import lengths, stored


@pytest.fixture
def small(folder):
    return api.import_clips(folder / "walk.bvh")


def line():
    return api.create_curve([(0, 0), (2, 0)])


def furnish(library):
    """One of each kind of record."""
    library.label("walk", "mine", 10, 110)
    library.clips["walk"].start = 3
    api.set_bone_map(library.armature, {"head": "Head"})
    api.set_arm_space(library.armature, 0.25)
    api.follow_curve(library, line(), label="mine").action.name = "First"


def assert_furnished(armature):
    clip = api.Library(armature).clips["walk"]
    assert (clip.start, [(mark.label, mark.start, mark.end) for mark in clip.marks]) == (3, [("mine", 10, 110)])
    assert (stored.bone_map(armature), stored.arm_space(armature)) == ({"head": "Head"}, 0.25)
    assert take_names(armature) == ["First"]
    assert [library.armature for library in api.libraries()] == [armature]


@pytest.mark.parametrize("how", [pytest.param("append", marks=pytest.mark.versions), "link", "override"])
def test_records_come_with_their_armature(how, small, files):
    furnish(small)
    brought(files.put_away(), "Mocap", how)
    files.reopen()
    (armature,) = bpy.context.scene.objects
    assert_furnished(armature)
    curve = line()
    assert_follows(api.follow_curve(api.Library(armature), curve, make_rig(), label="mine"), curve)


def test_records_outlive_the_scene_that_they_were_made_in(small, files):
    furnish(small)
    bpy.data.scenes.remove(second_scene())
    files.reopen()
    assert_furnished(bpy.data.objects["Mocap"])


def test_actions_outlive_their_armature(small, files):
    furnish(small)
    bpy.data.objects.remove(small.armature)
    files.reopen()
    assert sorted(bpy.data.actions.keys()) == ["First", "walk"]


def test_every_edit_of_a_linked_library_is_refused(small, folder, files):
    furnish(small)
    armature = brought(files.put_away(), "Mocap", "link")
    library, before = api.Library(armature), contents()
    for edit in (
        lambda: library.label("walk", "other"),
        lambda: library.ban_transition("walk", 1, "walk", 30),
        lambda: setattr(library.clips["walk"], "start", 9),
        lambda: setattr(library.settings, "threshold", 0.1),
        lambda: api.import_clips(folder, library),
        lambda: api.reload_clip(library, "walk"),
        lambda: api.library_from_actions(armature, [bpy.data.actions["First"]]),
        lambda: api.set_bone_map(armature, {}),
        lambda: api.set_arm_space(armature, 0.5),
        library.accept_armature,
    ):
        with pytest.raises(api.StridepathError, match="'Mocap' is linked"):
            edit()
    assert contents() == before
    assert_furnished(armature)


@pytest.mark.versions
def test_edits_of_an_override_are_saved(small, folder, files):
    furnish(small)
    library = api.Library(brought(files.put_away(), "Mocap", "override"))
    library.clips["walk"].end = 115
    library.ban("walk", 3, 5)
    library.ban("walk", 6, 7)
    api.import_clips(folder / "walk veer 30.bvh", library)
    library.label("walk veer 30", "veer")
    api.set_bone_map(library.armature, {"thigh.L": "LeftUpLeg"})
    api.set_arm_space(library.armature, 0.5)
    api.follow_curve(library, line(), label="mine").action.name = "Second"
    files.reopen()

    (library,) = api.libraries()
    assert library.armature.override_library and library.clips["walk"].end == 115
    assert [mark.start for mark in library.clips["walk"].marks] == [10, 3, 6]
    assert [mark.label for mark in library.clips["walk veer 30"].marks] == ["veer"]
    assert (stored.bone_map(library.armature), stored.arm_space(library.armature)) == ({"thigh.L": "LeftUpLeg"}, 0.5)
    assert take_names(library.armature) == ["First", "Second"]


def test_an_override_removes_its_own_records_and_follows_its_source(small, folder, files):
    furnish(small)
    source = files.put_away()
    library = api.Library(brought(source, "Mocap", "override"))
    for start in (3, 6, 8):
        library.ban("walk", start, start + 1)
    api.import_clips(folder / "walk veer 30.bvh", library)
    api.follow_curve(library, line(), label="mine")
    files.reopen()
    bpy.ops.stridepath.remove_mark(index=1)
    bpy.ops.stridepath.remove_take()
    with pytest.raises(RuntimeError, match="This clip comes from the file that 'Mocap' is linked from"):
        bpy.ops.stridepath.remove_clip()
    api.libraries()[0].clips["walk veer 30"].start = 4
    shot = files.save("shot.blend")

    files.open(source)
    api.libraries()[0].clips["walk"].start = 2
    api.import_clips(folder / "walk turn 90.bvh", api.libraries()[0])
    files.save(source.name)
    files.open(shot)
    (library,) = api.libraries()
    assert {clip.name: clip.start for clip in library.clips} == {"walk": 2, "walk veer 30": 4, "walk turn 90": 1}
    assert [mark.start for mark in library.clips["walk"].marks] == [10, 6, 8]
    assert take_names(library.armature) == ["First"]


def test_a_linked_rig_with_no_records_can_be_given_some(small, files):
    small.armature.property_unset("stridepath")
    armature = brought(files.put_away(), "Mocap", "link")
    api.library_from_actions(armature, [armature.animation_data.action]).label("walk", "mine")
    api.set_arm_space(armature, 0.25)
    bpy.data.scenes.remove(second_scene())
    files.reopen()
    (library,) = api.libraries()
    assert library.armature.library and library.clips["walk"].marks[0].label == "mine"

    override, curve = overridden(library.armature), line()
    assert_follows(api.follow_curve(api.Library(override), curve, label="mine"), curve)
    assert override.stridepath.bone_map.arm_space == 0.25


@pytest.mark.parametrize("how", ["append", "override"])
def test_walkers_get_the_bone_map_but_no_library_and_no_takes(how, small, files):
    furnish(small)
    character = brought(files.put_away(), "Mocap", how)
    names = [take.armature.name for take in api.crowd(api.Library(character), [line()], 2)]
    files.reopen()
    assert [library.armature.name for library in api.libraries()] == ["Mocap"]
    for walker in (bpy.data.objects[name] for name in names):
        assert "First" not in take_names(walker) and api.take_of(walker)
        assert (stored.bone_map(walker), stored.arm_space(walker)) == ({"head": "Head"}, 0.25)


def test_a_duplicate_has_records_of_its_own(small):
    furnish(small)
    first = bpy.data.actions["First"]
    small.armature.animation_data.action = None
    select_only(small.armature)
    bpy.ops.object.duplicate()
    copy = bpy.context.object
    assert [library.armature for library in api.libraries()] == [small.armature, copy]
    assert stored.arm_space(copy) == 0.25

    api.Library(copy).clips["walk"].start = 20
    api.follow_curve(api.Library(copy), line(), label="mine").action.name = "Second"
    stored.unlist_take(copy, first)
    assert take_names(copy) == ["Second"]
    bpy.data.objects.remove(copy)
    assert_furnished(small.armature)


def test_choosing_a_take_plays_it_and_removing_it_deletes_it(small):
    first, second = (api.follow_curve(small, line(), seed=seed).action for seed in range(2))
    small.armature.stridepath.take_index = 0
    assert small.armature.animation_data.action == first
    bpy.ops.stridepath.remove_take()
    assert small.armature.animation_data.action == second
    assert sorted(bpy.data.actions.keys()) == [second.name, "walk"]


def test_an_object_from_a_newer_version_is_refused(small, files):
    curve = line()
    small.armature.stridepath.version += 1
    curve.stridepath.version = small.armature.stridepath.version
    source = files.put_away()
    with pytest.raises(api.StridepathError, match="'Mocap' was saved by a newer Stridepath"):
        api.follow_curve(api.Library(brought(source, "Mocap", "append")), line())
    with pytest.raises(api.StridepathError, match="newer Stridepath"):
        api.cues_of(brought(source, "Path", "append"))


def test_lengths_are_stored_in_metres_and_shown_in_the_scenes_unit(small, files):
    settings = bpy.context.scene.stridepath
    assert lengths.shown(settings, "speed") == "speed"
    bpy.context.scene.unit_settings.scale_length = 0.01
    assert getattr(small.settings, lengths.shown(small.settings, "threshold")) == pytest.approx(6)
    setattr(settings, lengths.shown(settings, "speed"), 140)
    assert settings.speed == pytest.approx(1.4)


@pytest.mark.parametrize("in_another_scene", [False, True])
def test_a_preset_loads_on_an_armature_that_was_never_evaluated(in_another_scene, tmp_path, files):
    preset, original = tmp_path / "map.json", make_rig(fbx_like=True)
    preset.write_text(json.dumps({"head": "Neck"}))
    expected = api.bone_map(original) | {"head": "Neck"}
    rig = bpy.data.objects.new("New", original.data)
    rig.rotation_euler, rig.scale = original.rotation_euler, original.scale
    scene = bpy.data.scenes.new("Another") if in_another_scene else bpy.context.scene
    scene.collection.objects.link(rig)
    assert rig.pose is None
    api.load_bone_map(rig, preset)
    assert api.bone_map(rig) == expected
    preset.write_text(json.dumps({"toe.L": None}))
    with pytest.raises(api.StridepathError, match=r"None for 'toe\.L'"):
        api.load_bone_map(rig, preset)


def test_a_scratch_scene_is_not_entered_through_a_context_of_the_last_file(folder, files):
    _ = bpy.context.tool_settings  # as Rigify does; Blender then takes this scene for the owner of `context.window`
    files.start_afresh()
    api.import_clips(folder / "walk.bvh")
    owner = bpy.context.window.id_data
    assert owner is None or owner == bpy.context.scene
