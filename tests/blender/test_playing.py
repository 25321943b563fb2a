"""A take plays as promised, whatever else moves its character, and leaves every other frame alone."""

import bpy
import numpy as np
import pytest
from staging import (
    PARTS,
    animate,
    assert_follows,
    assert_plays,
    contents,
    empty,
    every_head,
    heads,
    hips,
    joints,
    keys_of,
    make_rig,
    push_down,
    rigify_human,
)
from stridepath import api
from stridepath.core.arrays import norm, to_xy
from stridepath.scene.keys import actions

DRIFT = {1: (0, 0, 0), 100: (0, 3, 0)}


@pytest.fixture
def line():
    return api.create_curve([(1, 1), (3.5, 1)])


@pytest.fixture
def rig():
    return make_rig(root=True)


def sliding_parent(rig):
    rig.parent = empty()
    animate(rig.parent, "location", DRIFT)


def tumbling_parent(rig):
    rig.parent = empty()
    animate(rig.parent, "rotation_euler", {1: (0, 0, 0.5), 100: (0.7, 0.4, 7)})
    animate(rig.parent, "scale", {1: (1, 1, 1), 100: (2, 2, 2)})


def bone_parent(rig):
    horse = make_rig()
    animate(horse.pose.bones["Hips"], "location", DRIFT)
    rig.parent, rig.parent_type, rig.parent_bone = horse, "BONE", "Spine"
    bpy.context.scene.frame_set(1)
    rig.matrix_world = np.eye(4).tolist()


def constrained_parent(rig):
    rig.parent, leader = empty(), empty()
    animate(leader, "location", DRIFT)
    rig.parent.constraints.new("COPY_LOCATION").target = leader


def fading_child_of(rig):
    constraint = rig.constraints.new("CHILD_OF")
    constraint.target, constraint.set_inverse_pending = empty(), False
    animate(constraint.target, "location", DRIFT)
    animate(constraint, "influence", {1: 1, 50: 0})
    push_down(rig)


def keyed_object(rig):
    animate(rig, "rotation_euler", {1: (0, 0, 1), 100: (1, 0, 3)})
    animate(rig, "scale", {1: (1, 1, 1), 100: (2, 2, 2)})


def keyed_object_in_the_nla(rig):
    keyed_object(rig)
    animate(rig, "location", DRIFT)
    push_down(rig)


def keyed_deltas_in_the_nla(rig):
    rig.rotation_mode = "QUATERNION"
    animate(rig, "delta_location", {1: (1, 2, 0), 100: (0, 3, 1)})
    animate(rig, "delta_rotation_quaternion", {1: (0.8, 0, 0, 0.6), 100: (1, 0, 0, 0)})
    push_down(rig)


def faint_combining_slot(rig):
    animate(rig.pose.bones["root"], "location", DRIFT)
    push_down(rig)
    rig.animation_data.action_blend_type, rig.animation_data.action_influence = "COMBINE", 0.5


MOVERS = [
    sliding_parent,
    tumbling_parent,
    bone_parent,
    constrained_parent,
    fading_child_of,
    keyed_object,
    keyed_object_in_the_nla,
    keyed_deltas_in_the_nla,
    faint_combining_slot,
]


@pytest.mark.parametrize("travel", ["root", "object"])
@pytest.mark.parametrize("mover", MOVERS)
def test_a_take_is_the_same_whatever_else_moves_the_character(mover, travel, library, line, rig):
    plain = joints(api.follow_curve(library, line, make_rig(root=True)))
    mover(rig)
    bpy.context.scene.frame_set(70)
    take = api.follow_curve(library, line, rig, output=api.Output(travel))
    assert bpy.context.scene.frame_current == 70
    assert np.abs(joints(take) - plain).max() < 1e-3


def test_making_a_take_leaves_the_parent_as_the_playhead_has_it(library, line, rig):
    sliding_parent(rig)
    bpy.context.scene.frame_set(100)
    api.follow_curve(library, line, rig)
    assert rig.parent.location.y == 3


def test_a_disabled_character_that_was_just_moved_follows_a_disabled_curve(library, line, rig):
    for obj in (rig, line):
        obj.hide_viewport = True
        obj.location.y = 4
    take = api.follow_curve(library, line, rig)
    assert rig.hide_viewport
    rig.hide_viewport = False
    assert abs(hips(assert_plays(take))[0] - (1 + 5j)) < 0.02


def test_a_moving_curve_is_read_on_the_first_frame_of_the_take(library, line):
    animate(line, "location", DRIFT)
    bpy.context.scene.frame_set(30)
    assert np.allclose(api.follow_curve(library, line, frame_start=100).track[0], (1, 4, 0), atol=0.02)


def test_a_character_rides_its_parent_until_its_take_starts(library, line, rig):
    sliding_parent(rig)
    before = every_head(rig, [1, 30, 59])
    assert_plays(api.follow_curve(library, line, rig, frame_start=60))
    assert np.abs(every_head(rig, [1, 30, 59]) - before).max() < 1e-5


def test_a_take_in_place_rides_its_parent(library, line, rig):
    sliding_parent(rig)
    take = api.follow_curve(library, line, rig, output=api.Output("none"))
    assert abs(hips(joints(take))[-1] - 1j * rig.parent.location.y) < 0.1 < rig.parent.location.y


def test_a_mesh_beside_its_armature_under_a_moving_parent_keeps_to_the_bones(library, line, rig):
    mesh = api.add_mannequin(rig)
    del mesh.data["stridepath_mannequin"]
    sliding_parent(rig)
    mesh.parent = rig.parent
    take = api.follow_curve(library, line, rig)
    body = assert_plays(take)
    skin = mesh.evaluated_get(bpy.context.evaluated_depsgraph_get())
    middle = np.mean([skin.matrix_world @ vertex.co for vertex in skin.data.vertices], axis=0)
    assert abs(to_xy(middle) - hips(body)[-1]) < 0.15
    with pytest.raises(api.StridepathError, match="Parent the mesh"):
        api.follow_curve(library, line, rig, output=api.Output("object"))


def test_in_a_plain_scene_the_take_is_the_active_action_and_moves_with_the_object(library, line, rig):
    animate(rig, "location", {0: (0, 1, 0), 30: (0, 1, 0)})  # as importers leave it
    api.follow_curve(library, line, rig)
    take = api.follow_curve(library, line, rig, seed=1)
    before = joints(take)
    rig.location.x = 2
    assert rig.animation_data.action == take.action and not rig.animation_data.nla_tracks
    assert np.abs(joints(take) - before - (2, 0, 0)).max() < 1e-5


def follow_path(rig):
    track = api.create_curve([(0, 0), (0, 4)])
    rig.constraints.new("FOLLOW_PATH").target, track.data.use_path = track, True
    animate(track.data, "eval_time", {1: 0, 100: 100})


def drive_location(rig):
    driver = rig.driver_add("location", 1).driver
    driver.expression = "frame / 30"


def solo(rig):
    animate(rig.pose.bones["root"], "location", DRIFT)
    track = push_down(rig)
    track.name, track.is_solo = "Wave", True


def stretch_parent(rig):
    rig.parent = empty()
    rig.rotation_euler.z = 0.7
    animate(rig.parent, "scale", {1: (1, 1, 1), 50: (2, 1, 1)})


def switch_off_nla(rig):
    animate(rig.pose.bones["root"], "location", {-50: (0, 0, 0), 100: (0, 3, 0)})
    rig.animation_data.use_nla = False


@pytest.mark.parametrize(
    ("obstacle", "message"),
    [
        (follow_path, "constraint 'Follow Path'"),
        (drive_location, "driver on `location`"),
        (solo, "track 'Wave' of 'Rig' is soloed"),
        (stretch_parent, "scales it unevenly"),
        (switch_off_nla, "NLA of 'Rig' is switched off"),
        (lambda rig: setattr(rig.data, "pose_position", "REST"), "'Rig' is in Rest Position"),
    ],
)
def test_a_set_up_that_no_take_can_play_in_is_refused_by_name(obstacle, message, library, line, rig):
    obstacle(rig)
    before, played = contents(), every_head(rig, [1, 40])
    with pytest.raises(api.StridepathError, match=message):
        api.follow_curve(library, line, rig)
    assert contents() == before and np.array_equal(every_head(rig, [1, 40]), played)


@pytest.mark.versions
def test_the_frames_before_a_take_play_as_they_did(library, line, rig):
    rig.location.x = -2
    rig.pose.bones["Head"].rotation_quaternion = (0.8, 0.6, 0, 0)
    rig.pose.bones["Spine"].rotation_quaternion = (0.8, 0, 0.6, 0)
    animate(rig.pose.bones["root"], "location", {1: (0, 0, 0), 20: (0, 1, 0)})
    mine = rig.animation_data.action
    for fcurve in actions.curves(mine):
        fcurve.modifiers.new("CYCLES")
    rig.animation_data.action_blend_type = "COMBINE"
    frames, keys = [1, 10, 35, 49], keys_of(mine)
    before = every_head(rig, frames)
    take = api.follow_curve(library, line, rig, frame_start=50, output=api.Output("object"))
    assert np.abs(every_head(rig, frames) - before).max() < 1e-5
    assert keys_of(mine) == keys and rig.animation_data.action_blend_type == "COMBINE"
    assert api.take_of(rig) == take
    assert_plays(take)


@pytest.mark.parametrize("nla", [False, True])
def test_takes_at_other_times_all_play_in_whatever_order_they_were_made(nla, library, line, rig):
    takes = [
        api.follow_curve(library, line, rig, frame_start=start, seed=start, output=api.Output(travel, nla=nla))
        for start, travel in ((100, "object"), (200, "hips"), (1, "root"))
    ]
    for take in takes:
        assert_plays(take)
    assert np.array_equal(*every_head(rig, [takes[2].frame_end, 99]))


@pytest.mark.versions
def test_earlier_actions_play_as_before_after_a_take_with_object_travel(library, line, rig):
    rig.location.x = -2
    animate(rig.pose.bones["root"], "location", DRIFT)
    mine, before = rig.animation_data.action, heads(rig, ["root"], [1, 50])
    first = api.follow_curve(library, line, rig)
    api.follow_curve(library, line, rig, output=api.Output("object"))
    bpy.context.scene.frame_set(40)
    rig.animation_data.action = first.action
    assert_plays(first)
    rig.animation_data.action = mine
    assert np.abs(heads(rig, ["root"], [1, 50]) - before).max() < 1e-5


def test_a_take_in_the_nla_is_found_locked_carried_on_chosen_and_removed(library, line, rig):
    animate(rig.pose.bones["root"], "location", DRIFT)
    first = api.follow_curve(library, line, rig, frame_start=150)
    body = joints(first)
    locked = api.follow_curve(library, line, rig, seed=1, lock=(150, 175))
    assert np.abs(assert_plays(locked)[:26] - body[:26]).max() < 1e-4
    longer = api.follow_curve(library, api.create_curve([(3.5, 1), (6, 1)]), rig, after=api.take_of(rig).action)
    assert longer.frame_start == 150 and abs(hips(assert_plays(longer))[-1] - (6 + 1j)) < 0.02
    rig.stridepath.take_index = 0
    assert api.take_of(rig) == first and np.array_equal(joints(first), body)
    bpy.context.scene.stridepath.target = rig
    bpy.ops.stridepath.remove_take()
    assert api.take_of(rig).action == locked.action
    assert heads(rig, ["root"], [100])[0, 0, 1] == pytest.approx(3)


def test_bones_that_only_the_replaced_action_keyed_do_not_depend_on_the_playhead(library, line):
    shown = []
    for playhead in (1, 80):
        rig = make_rig(fingers=True)
        animate(rig.pose.bones["LeftHandIndex1"], "rotation_quaternion", {1: (1, 0, 0, 0), 100: (0.8, 0.6, 0, 0)})
        bpy.context.scene.frame_set(playhead)
        api.follow_curve(library, line, rig)
        shown.append(every_head(rig, [30]))
    assert np.array_equal(*shown)


def test_posed_and_animated_controls_that_a_take_does_not_move_are_held_at_rest(library, line):
    rig = rigify_human()
    names = {part: f"DEF-{part}" for part in PARTS}
    plain = joints(api.follow_curve(library, line, rig), names)
    rig.animation_data.action = None
    rig.pose.bones["hips"].location.x = 0.2
    rig.pose.bones["foot_tweak.L"].location.z = 0.1
    animate(rig.pose.bones["foot_heel_ik.R"], "rotation_euler", {1: (0, 0, 0), 50: (1, 0, 0)})
    push_down(rig)
    bpy.context.scene.frame_set(30)
    assert np.abs(joints(api.follow_curve(library, line, rig), names) - plain).max() < 1e-4


def test_hips_that_are_connected_to_the_root_still_travel(library, line, rig):
    bpy.ops.object.mode_set(mode="EDIT")
    bones = rig.data.edit_bones
    bones["root"].tail = bones["Hips"].head
    bones["Hips"].use_connect = True
    bpy.ops.object.mode_set(mode="OBJECT")
    for travel in ("root", "hips", "object"):
        assert_follows(api.follow_curve(library, line, rig, output=api.Output(travel)), line)


@pytest.mark.parametrize(("start", "metres"), [(1, 3), (1, 5), (23, 5)])
@pytest.mark.parametrize("tolerance", [0.05, 0])
def test_fewer_keys_leave_a_locked_range_exactly_as_it_was(start, metres, tolerance, library):
    """At 3 m the new take ends with the range, between two of the old keys."""
    first = api.follow_curve(library, api.create_curve([(0, 0), (5, 0)]), output=api.Output(tolerance=0.05))
    end = 1 + int(np.searchsorted(first.track[:, 0], 3))
    frames, curve = np.arange(start, end + 0.1, 0.5), api.create_curve([(0, 0), (metres, 0)])
    before = every_head(first.armature, frames)
    second = api.follow_curve(library, curve, seed=3, lock=(start, end), output=api.Output(tolerance=tolerance))
    assert np.abs(every_head(first.armature, frames) - before).max() < 1e-5
    assert (second.frame_end == end) == (metres == 3)
    assert_plays(second)


def test_a_lock_keeps_the_shape_of_hand_made_curves_and_may_change_the_travel(library, curve, rig):
    first = api.follow_curve(library, curve, rig, output=api.Output("hips", tolerance=0.1))
    for fcurve in actions.curves(first.action):
        for point in fcurve.keyframe_points:
            point.interpolation = "BEZIER"
        fcurve.update()
    before = every_head(rig, range(23, 62))
    second = api.follow_curve(library, curve, rig, seed=3, lock=(23, 61), output=api.Output("object"))
    assert np.abs(every_head(rig, range(23, 62)) - before).max() < 1e-4
    assert_plays(second)


@pytest.mark.versions
@pytest.mark.skipif(not actions.SLOTTED, reason="slots came with Blender 4.4")
def test_the_slot_that_is_assigned_is_the_one_that_is_read_and_found_again(library, line, rig):
    take = api.follow_curve(library, line, rig)
    action, own = take.action, rig.animation_data.action_slot
    own.name_display = "Chosen"
    decoy = action.layers[0].strips[0].channelbag(action.slots.new("OBJECT", rig.name), ensure=True)
    for bone in rig.pose.bones:
        for name, width in (("location", 3), ("rotation_quaternion", 4), ("scale", 3), ("rotation_euler", 3)):
            for index in range(width):
                decoy.fcurves.new(actions.bone_path(bone.name, name), index=index).keyframe_points.insert(-40, 1)
    before = every_head(rig, [1, 25])
    locked = api.follow_curve(library, line, rig, seed=1, lock=(1, 25))
    assert locked.frame_start == 1 and np.abs(every_head(rig, [1, 25]) - before).max() < 1e-5
    rig.animation_data.action = action
    assert rig.animation_data.action_slot == own


def facing_while_still(take):
    body = joints(take)
    still = np.flatnonzero(np.abs(np.diff(hips(body))) < 0.002)
    left, right = body[int(np.median(still)), :2]
    return np.degrees(np.angle(-1j * to_xy(left - right)))


@pytest.mark.parametrize("by_its_mesh", [False, True])
def test_a_cue_faces_a_characters_body_where_it_is_by_then(by_its_mesh, library, rig):
    api.follow_curve(library, api.create_curve([(-1, 3), (2, 3)]), rig, end_standing=True)
    bpy.context.scene.frame_set(1)
    cue = api.Cue(2, wait=4, facing=api.add_mannequin(rig) if by_its_mesh else rig)
    take = api.follow_curve(library, api.create_curve([(0, 0), (4, 0)]), cues=[cue])
    assert facing_while_still(take) == pytest.approx(90, abs=6)


def test_a_curve_past_the_limit_is_refused_before_the_library_is_built(library):
    far = api.create_curve([(0, 0, 0), (100_000, 0, 50)])
    for work in (api.follow_curve.work(library, far), api.crowd.work(library, [far], 1)):
        stages = []
        with pytest.raises(api.StridepathError, match="past the limit"):
            api.run(work, lambda progress, stages=stages: stages.append(progress.stage))
        assert set(stages) <= {"Studying Mocap"}


def test_walkers_are_free_of_whatever_moves_their_original(library, line, rig):
    mesh = api.add_mannequin(rig)
    tumbling_parent(rig)
    mesh.parent = rig.parent
    follow_path(rig)
    solo(rig)
    bpy.context.scene.frame_set(60)
    for take in api.crowd(library, [line], 2, targets=[rig]):
        assert take.armature.parent is None and len(take.armature.children) == 1
        assert np.median(norm(np.diff(assert_plays(take)[:, [0, 2]], axis=1))) == pytest.approx(0.42, abs=0.03)


@pytest.mark.versions
@pytest.mark.parametrize(
    ("setting", "value", "word"),
    [
        ("frame_start_ui", 21, "moved"),
        ("frame_start_ui", 300, "moved"),
        ("scale", 1.5, "scaled"),
        ("use_reverse", True, "reversed"),
        ("repeat", 2, "repeated"),
        ("frame_end_ui", 35, "trimmed"),
        ("blend_in", 30, "faded"),
    ],
)
def test_frames_of_a_strip_that_plays_them_otherwise_are_not_kept(setting, value, word, library, line, rig):
    take = api.follow_curve(library, line, rig, output=api.Output(nla=True))
    strip = rig.animation_data.nla_tracks[-1].strips[0]
    setattr(strip, setting, value)
    before, start = contents(), round(strip.frame_start)
    for keep in ({"lock": (start + 5, start + 40)}, {"after": take.action}):
        with pytest.raises(api.StridepathError, match=f"strip '{strip.name}' of 'Rig' is {word}"):
            api.follow_curve(library, line, rig, **keep)
    assert contents() == before


def talk(rig, first, last):
    """A finger stands for a jaw: the library has neither."""
    animate(rig.pose.bones["LeftHandIndex1"], "rotation_quaternion", {first: (1, 0, 0, 0), last: (0.8, 0.6, 0, 0)})
    for frame, smile in ((first, 0.0), (last, 1.0)):
        rig["smile"] = smile
        rig.keyframe_insert('["smile"]', frame=frame)


def face_of(rig):
    seen = []
    for frame in range(1, 150, 7):
        bpy.context.scene.frame_set(frame)
        seen.append([*rig.pose.bones["LeftHandIndex1"].rotation_quaternion, rig["smile"]])
    return np.array(seen)


@pytest.mark.versions
@pytest.mark.parametrize("nla", [False, True])
@pytest.mark.parametrize("in_a_take", [False, True])
@pytest.mark.parametrize("span", [(1, 50), (10, 30), (45, 140)])
def test_channels_that_a_take_does_not_key_play_on(span, in_a_take, nla, library, line):
    rig = make_rig(fingers=True)
    if in_a_take:
        api.follow_curve(library, line, rig)
    talk(rig, *span)
    mine = rig.animation_data.action
    before, keys = face_of(rig), keys_of(mine)
    for seed in (1, 2):
        take = api.follow_curve(library, line, rig, seed=seed, output=api.Output(nla=nla))
        assert np.abs(face_of(rig) - before).max() < 1e-5 and keys_of(mine) == keys
        assert api.take_of(rig) == take
        assert np.abs(assert_plays(take)[-1, 0] - heads(rig, ["LeftUpLeg"], [149])[0, 0]).max() < 1e-5


@pytest.mark.parametrize(
    ("setting", "value", "names"),
    [
        ("use_inherit_rotation", False, ["LeftUpLeg"]),
        ("use_inherit_rotation", False, ["LeftArm", "RightFoot", "Head"]),
        ("use_inherit_rotation", False, ["Hips"]),
        ("use_inherit_rotation", False, None),
        ("use_local_location", False, None),
        ("inherit_scale", "NONE", None),
    ],
)
def test_a_take_is_the_same_however_bones_inherit_and_when_that_is_put_back(setting, value, names, library, line, rig):
    plain = every_head(api.follow_curve(library, line, rig).armature, range(1, 50, 4))
    usual = getattr(rig.data.bones[0], setting)
    for chosen in (value, usual):
        for name in names or rig.data.bones.keys():
            setattr(rig.data.bones[name], setting, chosen)
        api.follow_curve(library, line, rig)
        assert np.abs(every_head(rig, range(1, 50, 4)) - plain).max() < 1e-3


def test_a_constraint_that_is_pointed_elsewhere_is_followed_there(library, line, rig):
    bpy.ops.object.mode_set(mode="EDIT")
    bones = rig.data.edit_bones
    for name in ("one", "other"):
        bone, arm = bones.new(name), bones["LeftArm"]
        bone.head, bone.tail, bone.roll, bone.use_deform = arm.head, arm.tail, arm.roll, False
    bpy.ops.object.mode_set(mode="OBJECT")
    plain = joints(api.follow_curve(library, line, rig))
    constraint = rig.pose.bones["LeftArm"].constraints.new("COPY_ROTATION")
    constraint.target = rig
    for constraint.subtarget in ("one", "other"):
        assert np.abs(joints(api.follow_curve(library, line, rig)) - plain).max() < 1e-3


@pytest.mark.parametrize("on_object", [False, True])
@pytest.mark.parametrize("frame", [17, 83])
def test_a_constraint_that_acts_on_one_frame_only_is_refused(frame, on_object, library, rig):
    sliding_parent(rig)
    line = api.create_curve([(0, 0), (6, 0)])
    constraint = (rig if on_object else rig.pose.bones["Hips"]).constraints.new("COPY_LOCATION")
    constraint.target = empty(location=(0, 5, 0))
    driver = constraint.driver_add("influence").driver
    driver.expression = f"frame == {frame}"
    before = contents()
    with pytest.raises(api.StridepathError, match=r"(?i)constraint|carries"):
        api.follow_curve(library, line, rig)
    assert contents() == before
    driver.expression = "frame == 900"
    assert_plays(api.follow_curve(library, line, rig))
    assert sum(action.name.startswith("Rig home") for action in bpy.data.actions) == 1


def test_time_stretching_is_refused_by_name(library, line):
    render = bpy.context.scene.render
    render.frame_map_new = 200
    try:
        with pytest.raises(api.StridepathError, match="Time Stretching is 100 to 200"):
            api.follow_curve(library, line, cues=[api.Cue(2, frame=80)])
    finally:
        render.frame_map_new = 100


def test_a_take_in_the_middle_of_an_action_holds_its_last_pose_until_told_not_to(library, line, rig):
    animate(rig, "location", {1: (0, 0, 0), 400: (0, 9, 0)})
    before = every_head(rig, [1, 99, 300, 400])
    take = api.follow_curve(library, line, rig, frame_start=100)
    assert np.abs(every_head(rig, [1, 99]) - before[:2]).max() < 1e-5
    assert np.array_equal(*every_head(rig, [take.frame_end, 400]))
    rig.animation_data.nla_tracks[-1].strips[0].extrapolation = "NOTHING"
    assert np.abs(every_head(rig, [1, 99, 300, 400]) - before).max() < 1e-5
