"""Things of any shape are held on their surface and clear of the body, and none jumps into a hand unseen."""

import bpy
import numpy as np
import pytest
from staging import box, cup_at, heads, make_rig, places
from stridepath import api
from stridepath.core.arrays import norm

# Sizes, the height that it stands at, and how many hands hold it.
THINGS = {
    "suitcase": ((0.44, 0.16, 0.6), 0, 1),
    "picture": ((0.5, 0.04, 0.4), 0.75, 2),
    "book": ((0.16, 0.04, 0.23), 0.75, 1),
    "plank": ((1.8, 0.2, 0.04), 0, 1),
    "laptop": ((0.33, 0.23, 0.02), 0.75, 2),
}


def line(start, end):
    return api.create_curve([(start, 0), (end, 0)])


def gather(*things):
    ground = bpy.data.collections.new("Set")
    bpy.context.scene.collection.children.link(ground)
    for thing in things:
        ground.objects.link(thing)
    return ground


def distances(thing, rig, parts, frame):
    """Metres from some joints to a box's surface, negative inside it."""
    joints = heads(rig, [api.bone_map(rig)[part] for part in parts], [frame])[0]
    bpy.context.scene.frame_set(frame)
    own = (joints - thing.matrix_world.translation) @ np.array(thing.matrix_world.to_quaternion().to_matrix())
    beyond = np.abs(own) - np.array(thing.scale) / 2
    return norm(np.maximum(beyond, 0)) + np.minimum(beyond.max(axis=1), 0)


@pytest.mark.parametrize("turn", [0, 1.1])
@pytest.mark.parametrize("name", THINGS)
def test_a_thing_is_held_on_its_surface_through_two_takes_and_put_down_as_it_stood(name, turn, library):
    (size, base, hands), rig = THINGS[name], make_rig()
    thing = box((0, 0, 0), size)
    thing.location, thing.rotation_euler.z = (1.2, -0.7, base + size[2] / 2), turn
    first = api.follow_curve(library, line(0, 3), rig, cues=[api.Cue(1, wait=1), api.Carry(thing, along=(1, 3))])
    cues = [api.Cue(2, wait=1), api.Carry(thing, (5.3, -0.4, base), along=(0, 2))]
    later = api.follow_curve(library, line(3, 6), rig, cues=cues, frame_start=first.frame_end + 1)
    for frame in range(first.frame_end - 10, first.frame_end + 20, 6):
        wrists = distances(thing, rig, ["hand.R", "hand.L"][:hands], frame)
        assert wrists.min() > 0.01 and wrists.max() < 0.13
        assert distances(thing, rig, ["thigh.L", "thigh.R", "shin.L", "shin.R", "head"], frame).min() > 0.07
    assert places(thing, [later.frame_end])[0] == pytest.approx((5.3, -0.4, base + size[2] / 2), abs=0.02)
    assert thing.matrix_world.to_quaternion().to_matrix()[2][2] > 0.999


@pytest.mark.parametrize(
    ("is_second", "waits", "at"), [(True, True, 2), (True, False, 2), (True, False, 3), (False, True, 2)]
)
def test_a_carry_from_the_start_picks_up_what_lies_there(is_second, waits, at, library):
    rig, cup = make_rig(), cup_at(at)
    start = api.follow_curve(library, line(0, 2), rig, end_standing=True).frame_end + 1 if is_second else 1
    cues = [api.Cue(0, wait=2), api.Carry(cup, along=(0, 3))] if waits else [api.Carry(cup)]
    take = api.follow_curve(library, line(2, 5), rig, cues=cues, frame_start=start)
    way = places(cup, range(1, take.frame_end))
    assert way[0] == pytest.approx(np.array(cup.location), abs=1e-4) and way[-1, 0] > 4.5
    assert norm(np.diff(way, axis=0)).max() < 0.08


@pytest.mark.faults("reach")
def test_a_thing_that_jumps_into_the_hand_is_reported(library):
    rig, cup = make_rig(), cup_at(-4)
    start = api.follow_curve(library, line(0, 2), rig).frame_end + 1
    take = api.follow_curve(library, line(2, 5), rig, cues=[api.Carry(cup)], frame_start=start)
    assert [(fault.frame, "jumps" in fault.cause) for fault in take.report.faults] == [(start, True)]


@pytest.mark.parametrize("sits", [True, False])
def test_a_case_keeps_clear_of_a_bench_that_is_sat_on_or_brushed_past(sits, library):
    case, bench = box((-0.22, -0.58, 0), (0.22, -0.42, 0.5)), box((1.5, -0.9 - sits, 0), (3.3, -0.3 - sits, 0.46))
    cues = [api.Carry(case), *[api.Sit(2.4, bench, wait=0.5)] * sits]
    ground = gather(box((-3, -5, -0.1), (8, 5, 0)), bench)
    take = api.follow_curve(library, api.create_curve([(0, 0), (4.5, 0)]), make_rig(), ground=ground, cues=cues)
    for frame in range(1, take.frame_end, 4):
        bpy.context.scene.frame_set(frame)
        corners = np.array([case.matrix_world @ vertex.co for vertex in case.data.vertices])
        is_over = (np.abs(corners[:, :2] - (2.4, -0.6 - sits)) < (0.88, 0.28)).all(axis=1)
        assert (corners[is_over, 2] > 0.44).all()


def test_a_parcel_far_in_from_the_edge_is_leant_to_and_a_further_one_is_to_be_taken_from_the_other_side(library):
    ground = gather(box((-3, -5, -0.1), (8, 5, 0)), box((0.5, -0.6, 0.71), (3.5, 0.4, 0.75)))

    def fetch(y):
        cues = [api.Cue(2, wait=0.3), api.Carry(box((1.85, y - 0.12, 0.75), (2.15, y + 0.12, 0.95)), along=(2, 4))]
        return api.follow_curve(library, api.create_curve([(0, 0.9), (4, 0.9)]), make_rig(), ground=ground, cues=cues)

    assert fetch(-0.2).report.faults == []
    with pytest.raises(api.StridepathError, match=r"Stand at x = \S+, y = -0\.[7-9]"):
        fetch(-0.47)
