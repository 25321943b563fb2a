"""What is carried stays carried through kept frames, and edits to its keys are never lost."""

import bpy
import numpy as np
import pytest
from building import block
from staging import box, cup_at, heads, imported, make_rig, places, staged, table_at
from stridepath import api
from stridepath.core.arrays import norm
from stridepath.scene.edits import fingerprints
from stridepath.scene.keys import actions
from stridepath.scene.props import carry_keys, carry_strips, shapes
from stridepath.scene.store import stored


def line(start, end):
    return api.create_curve([(start, 0), (end, 0)])


def errand(cup, table, first, last):
    return [api.Cue(first, wait=1), api.Cue(last, wait=1), api.Carry(cup, table, along=(first, last))]


def lift_keys(take, cup, rows):
    action = carry_strips.find_carries(take.action)[cup]
    for point in actions.curves(action).find("delta_location", index=2).keyframe_points[rows]:
        point.co.y += 0.1
    action.update_tag()
    return action


@pytest.fixture
def rig():
    return make_rig()


@pytest.mark.versions
def test_carrying_on_keeps_an_edited_carry_and_picks_up_where_it_ended(library, rig):
    cup = cup_at(1)
    first = api.follow_curve(library, line(0, 3), rig, cues=errand(cup, table_at(3), 1, 3))
    lift_keys(first, cup, slice(30, 40))
    frames = range(1, first.frame_end + 1, 3)
    before = places(cup, frames)
    api.follow_curve(library, line(0, 3), rig)  # so that the first is not playing
    cues = [api.Cue(0, wait=2), api.Cue(2, wait=1), api.Carry(cup, table_at(5), along=(0, 2))]
    take = api.follow_curve(library, line(3, 5), rig, cues=cues, after=first.action)
    assert np.abs(places(cup, frames) - before).max() < 1e-4
    onward = places(cup, range(first.frame_end, take.frame_end + 1))
    assert norm(np.diff(onward, axis=0)).max() < 0.08 and onward[-1, 0] > 5.1


@pytest.mark.parametrize("how", ["after", "lock"])
def test_what_kept_frames_hold_stays_in_hand(how, library, rig):
    cup, curve = cup_at(1), line(0, 5)
    first = api.follow_curve(library, curve, rig, cues=[api.Cue(1, wait=1), api.Carry(cup, along=(1, 1))])
    last = first.frame_end - 40 * (how == "lock")
    before = places(cup, range(1, last, 5))
    if how == "after":
        take = api.follow_curve(library, line(5, 8), rig, after=first.action)
    else:
        take = api.follow_curve(library, curve, rig, lock=(1, last))
    assert np.abs(places(cup, range(1, last, 5)) - before).max() < 1e-4
    frames = range(last - 2, take.frame_end, 4)
    assert np.ptp(norm(places(cup, frames) - heads(rig, ["RightHand"], frames)[:, 0])) < 0.002


def test_a_carry_with_no_record_of_its_keys_is_kept_as_it_plays(library, rig):
    cup = cup_at(1)
    first = api.follow_curve(library, line(0, 3), rig, cues=errand(cup, table_at(3), 1, 3))
    carry = lift_keys(first, cup, slice(30, 40))
    del carry[carry_keys.AS_MADE], carry[carry_keys.GRIPS]
    frames = range(1, first.frame_end + 1, 3)
    before = places(cup, frames)
    api.follow_curve(library, line(3, 5), rig, after=first.action)
    assert np.abs(places(cup, frames) - before).max() < 1e-4


def test_a_span_keeps_its_place_on_a_curve_that_is_walked_to(library, rig):
    cup = cup_at(4)
    home, first = places(cup, [1]), api.follow_curve(library, line(0, 2), rig)
    take = api.follow_curve(library, line(3, 6), rig, cues=errand(cup, table_at(6), 1, 3), after=first.action)
    assert np.abs(places(cup, [1, first.frame_end]) - home).max() < 1e-5
    assert places(cup, [take.frame_end])[0, 0] > 6.1


def test_a_thing_is_picked_up_again_where_locked_frames_left_it(library, rig):
    cup, curve = cup_at(1), line(0, 6)
    stops = [api.Cue(1, wait=1), api.Cue(3, frame=200, wait=6), api.Cue(5, wait=1)]
    cues = [*stops, api.Carry(cup, table_at(3), frames=(45, 215)), api.Carry(cup, frames=(330, 331))]
    api.follow_curve(library, curve, rig, cues=cues)
    api.follow_curve(library, curve, rig, cues=cues, lock=(1, 260))
    assert np.ptp(places(cup, [220, 329, 330]), axis=0).max() < 0.005


def test_a_rigid_body_is_carried_and_then_given_back_to_physics(library, rig, files):
    cup, tables = cup_at(1), (table_at(1), table_at(3))
    for thing, kind in ((cup, "ACTIVE"), (tables[0], "PASSIVE")):
        with bpy.context.temp_override(object=thing, active_object=thing):
            bpy.ops.rigidbody.object_add(type=kind)
    for _ in range(2):
        take = api.follow_curve(library, line(0, 3), rig, cues=errand(cup, tables[1], 1, 3))
        assert places(cup, range(1, take.frame_end + 1))[-1, 0] > 3.1
    for entry in list(rig.stridepath.takes)[::-1]:
        stored.unlist_take(rig, entry.action)
    assert not cup.rigid_body.kinematic


def test_things_are_put_down_clear_of_each_other_and_of_what_stands_there(library, rig):
    cups, table = [cup_at(1), cup_at(1.1)], table_at(3)
    vase = box((3.15, -0.25, 0.9), (3.25, -0.15, 1.2))
    cues = [*errand(cups[0], table, 1, 3), api.Carry(cups[1], table, "L", along=(1, 3))]
    take = api.follow_curve(library, line(0, 3), rig, cues=cues)
    first, second, third = (places(thing, [take.frame_end])[0, :2] for thing in (*cups, vase))
    assert min(np.abs(a - b).max() for a, b in ((first, second), (first, third), (second, third))) > 0.1


def test_edits_to_a_things_keys_follow_to_later_takes(library, rig):
    cup, curve = cup_at(1), line(0, 4)
    cues = errand(cup, table_at(3), 1, 3)
    take = api.follow_curve(library, curve, rig, cues=cues)
    unedited = fingerprints.stamp(take.action, rig)
    carry = lift_keys(take, cup, slice(-20, None))
    actions.new_curve(carry, ("delta_scale", 2), None).keyframe_points.insert(80, 1.5)
    assert fingerprints.stamp(take.action, rig) != unedited  # or Live Update would delete it
    for wait in (1, 2):
        take = api.follow_curve(library, curve, rig, cues=[api.Cue(0, wait=wait), *cues], polish=take)
        assert places(cup, [take.frame_end])[0, 2] == pytest.approx(1.05, abs=0.005) and cup.delta_scale.z == 1.5
        assert f"Hand edits carried over: the keys of {cup.name!r}" in take.report.notes
    plain = api.follow_curve(library, curve, rig, cues=cues)
    assert places(cup, [plain.frame_end])[0, 2] == pytest.approx(0.95, abs=0.005) and cup.delta_scale.z == 1
    assert any(f"They stay with the take {take.action.name!r}" in note for note in plain.report.notes)


def test_a_take_on_a_track_above_silences_the_carry_beneath_it(library, rig):
    cup, table, tracks = cup_at(1), table_at(3), api.Output(nla=True)
    api.follow_curve(library, line(0, 3), rig, cues=errand(cup, table, 1, 3), output=tracks)
    home = places(cup, [1])
    api.follow_curve(library, line(0, 3), rig, cues=[api.Cue(0, wait=4), *errand(cup, table, 1, 3)], output=tracks)
    assert np.abs(places(cup, range(1, 120, 5)) - home).max() < 1e-5


@pytest.mark.parametrize(("nla", "overlaps"), [(False, False), (True, False), (False, True)])
def test_a_later_shot_still_carries_when_the_first_is_made_again(nla, overlaps, library, rig):
    cup, table, way = cup_at(1), table_at(3), line(0, 3)
    api.follow_curve(library, way, rig, cues=errand(cup, table, 1, 3))
    later = api.follow_curve(library, line(3, 6), rig, cues=errand(cup, table_at(5), 0, 2), frame_start=600)
    (before,) = places(cup, [later.frame_end])
    cues = [*errand(cup, table, 1, 3), *[api.Cue(3, frame=585)] * overlaps]
    again = api.follow_curve(library, way, rig, cues=cues, seed=1, output=api.Output(nla=nla))
    assert (again.frame_end > 600) == overlaps
    assert before[0] > 5 and np.abs(places(cup, [later.frame_end]) - before).max() < 1e-4


def test_a_thing_is_not_a_frame_late_in_the_next_shot_once_the_first_is_made_again(library, rig):
    cup, way = cup_at(1), line(0, 3)
    cues = [api.Cue(1, wait=1), api.Carry(cup, along=(1, 3))]
    start = api.follow_curve(library, way, rig, cues=cues).frame_end + 60
    api.follow_curve(library, line(3.5, 5), rig, frame_start=start)
    before = places(cup, [start])
    api.follow_curve(library, way, rig, cues=cues, seed=1)
    assert np.abs(places(cup, [start]) - before).max() < 1e-4


def test_a_thing_goes_on_the_shelf_that_is_nearest_to_hand(library, rig):
    boards = np.concatenate([block((3.25, -0.7, z - 0.03), (3.7, -0.2, z)) for z in (0.5, 1.0, 1.4, 1.8)])
    cup, (shelves,) = cup_at(1), staged({"Shelves": boards}).objects
    take = api.follow_curve(library, line(0, 3), rig, cues=errand(cup, shelves, 1, 3))
    assert places(cup, [take.frame_end])[0, 2] == pytest.approx(1.05, abs=0.005)


def test_a_child_does_not_draw_a_thing_down_through_a_high_top(library):
    cup = box((1.16, -0.3, 0.85), (1.24, -0.22, 0.95))
    take = api.follow_curve(
        library, line(0, 3), make_rig(size=0.65), cues=[api.Cue(1, wait=1), api.Carry(cup, along=(1, 3))]
    )
    way = places(cup, range(1, take.frame_end))
    assert way[norm(way[:, :2] - way[0, :2]) < 0.25, 2].min() > 0.86 and way[-1, 2] < 0.8


def test_a_thing_is_no_wider_for_being_turned():
    parcel = box((0, 0, 0), (0.32, 0.25, 0.2))
    parcel.rotation_euler.z = 0.4
    bpy.context.view_layer.update()
    assert shapes.measure_prop(parcel, 1)[1].half[1] == pytest.approx(0.125, abs=0.005)


def test_a_child_steps_as_far_as_an_adult_to_reach_something(library):
    rig, switch = make_rig(size=0.65), (2.4, -0.95, 0.9)
    take = api.follow_curve(library, line(0, 4), rig, cues=[api.Cue(2, wait=1), api.Reach(switch, along=(2, 2))])
    assert norm(heads(rig, [api.bone_map(rig)["hand.R"]], range(1, take.frame_end))[:, 0] - switch).min() < 0.08


@pytest.mark.parametrize(("turn", "width"), [(0.2, 0.44), (1.4, 0.28)])
def test_two_hands_take_a_box_by_its_sides_and_keep_to_them_in_the_next_take(turn, width, library, rig):
    parcel = box((-0.14, -0.22, 0), (0.14, 0.22, 0.2))
    parcel.location, parcel.rotation_euler.z = (1.55, 0, 0.95), turn
    first = api.follow_curve(library, line(0, 2), rig, cues=[api.Cue(1, wait=1), api.Carry(parcel, along=(1, 2))])
    later = api.follow_curve(library, api.create_curve([(2, 0), (2, 2)]), rig, frame_start=first.frame_end + 30)
    for frame in (first.frame_end, later.frame_end):
        bpy.context.scene.frame_set(frame)
        wrists = [rig.matrix_world @ rig.pose.bones[api.bone_map(rig)[f"hand.{side}"]].head for side in "LR"]
        across = np.array([parcel.matrix_world.inverted() @ wrist for wrist in wrists])
        across = (across * parcel.scale)[:, int(width > 0.3)]
        assert np.abs(across) == pytest.approx(width / 2 + 0.02, abs=0.015) and across.prod() < 0


def test_one_with_short_legs_and_long_arms_steps_up_to_a_desk(library, characters):
    knight, desk = imported(characters / "Knight.glb"), box((0.9, 0.9, 0), (2.1, 1.5, 0.75))
    ground = bpy.data.collections.new("Set")
    for part in (desk, box((-2, -2, -0.1), (5, 3, 0))):
        ground.objects.link(part)
    cup = box((1.46, 0.99, 0.75), (1.54, 1.07, 0.85))
    cues = [api.Cue(1.5, wait=1), api.Carry(cup, along=(1.5, 3))]
    take = api.follow_curve(library, line(0, 3), knight, ground=ground, cues=cues)
    assert places(cup, [take.frame_end])[0, 0] > 2.8
