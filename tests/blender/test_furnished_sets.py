"""Takes among furniture and things that move."""

import bpy
import numpy as np
import pytest
from building import block, distance_to, plane
from staging import animate, empty, joints, make_rig, staged
from stridepath import api
from stridepath.core.path.penetration import measure_set_penetration
from stridepath.scene.sets.ground import load_scenery

FLOOR = {"Floor": plane((-5, -5), (9, 7))}
DOORWAY = FLOOR | {
    "Wall": np.r_[block((-0.06, -5, 0), (0.06, -0.45, 2.4)), block((-0.06, 0.45, 0), (0.06, 7, 2.4))],
    "Door": block((-0.02, -0.44, 0), (0.02, 0.44, 2)),
}
SHUT, OPEN, AWAY = (0, 0, 0), (0, 1, 0), (0, 3, 0)
SOFA = np.r_[block((2, 2.2, 0), (4, 3, 0.45)), block((2, 2.9, 0), (4, 3, 0.9))]
CHAIR = np.r_[block((-0.22, -0.22, 0), (0.22, 0.22, 0.45)), block((-0.22, 0.16, 0), (0.22, 0.22, 0.9))]


@pytest.fixture(autouse=True)
def no_furniture():
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.name == "Cube"])


def table(low, high, top):
    legs = [
        block((x, y, 0), (x + 0.04, y + 0.04, top)) for x in (low[0], high[0] - 0.04) for y in (low[1], high[1] - 0.04)
    ]
    return np.concatenate([block((*low, top - 0.04), (*high, top)), *legs])


def walk(library, ground, **options):
    return api.follow_curve(library, api.create_curve([(-3, 0), (2, 0)]), ground=ground, **options)


def legs_of(take):
    """Both hips, then both knees, then both ankles."""
    return joints(take)[:, :6]


def assert_clear(take, things, highest_ankle=0.35):
    """Neither leg is in any of them on any frame, nor lifted as if onto one."""
    legs = legs_of(take)
    frames = take.frame_start + np.arange(len(legs))
    assert measure_set_penetration(load_scenery(things, 1), legs[:, :4], legs[:, 2:], frames, 1).depth.max() < 0.02
    assert legs[:, 4:, 2].max() < highest_ankle


def waits(take):
    return any("to wait for" in remark for remark in take.report.remarks())


@pytest.mark.parametrize(
    "keys, is_awaited",
    [
        ({5: SHUT, 20: OPEN}, False),
        ({110: OPEN, 120: SHUT}, False),
        ({110: SHUT, 125: OPEN}, True),
        ({5: OPEN, 15: SHUT, 110: SHUT, 120: OPEN, 200: OPEN, 210: SHUT}, True),
    ],
)
def test_a_door_is_passed_while_it_is_open(library, keys, is_awaited):
    ground = staged(DOORWAY)
    animate(ground.objects["Door"], "location", keys)
    take = walk(library, ground)
    assert_clear(take, ground)
    assert waits(take) == is_awaited and take.track[-1, 0] > 1.9


def test_a_door_that_swings_towards_the_character_is_awaited_outside_its_sweep(library):
    ground, hinge = staged(DOORWAY), empty("Hinge", location=(0, 0.44, 0))
    ground.objects["Door"].parent, ground.objects["Door"].location = hinge, (0, -0.44, 0)
    animate(hinge, "rotation_euler", {60: (0, 0, 0), 120: (0, 0, -np.pi / 2)})
    take = walk(library, ground)
    assert_clear(take, ground)
    assert waits(take) and take.track[:100, 0].max() < -0.9


@pytest.mark.parametrize("keys", [{5: OPEN, 20: SHUT}, {1: SHUT}])
def test_a_door_that_is_shut_for_good_is_refused(library, keys):
    ground = staged(DOORWAY)
    animate(ground.objects["Door"], "location", keys)
    with pytest.raises(api.StridepathError, match="'Door' is in the way"):
        walk(library, ground)


@pytest.mark.parametrize("top", [0.15, 0.5])
@pytest.mark.parametrize("arrives", [False, True])
def test_a_crate_counts_only_if_it_is_there_when_it_is_reached(library, top, arrives):
    ground = staged(FLOOR | {"Crate": block((-0.4, -0.4, 0), (0.4, 0.4, top))})
    animate(ground.objects["Crate"], "location", {5: AWAY, 20: SHUT} if arrives else {5: SHUT, 20: AWAY})
    take = walk(library, ground)
    assert_clear(take, ground, 0.5 if arrives else 0.35)
    assert (np.abs(take.track[:, 1]).max() > 0.5) == (arrives and top > 0.3)
    assert (take.track[:, 2].max() > 0.05) == (arrives and top < 0.3)


def test_a_bridge_that_moves_later_is_floor(library):
    banks = np.r_[plane((-5, -5), (-1, 5)), plane((1, -5), (5, 5)), plane((-5, -5), (5, 5), -2)]
    ground = staged({"Banks": banks, "Bridge": block((-1, -1, -0.1), (1, 1, 0))})
    animate(ground.objects["Bridge"], "location", {300: SHUT, 320: AWAY})
    assert np.abs(walk(library, ground).track[:, 1:]).max() < 0.05


def test_a_company_waits_for_a_door(library):
    ground = staged(DOORWAY)
    animate(ground.objects["Door"], "location", {130: SHUT, 145: OPEN})
    for take in api.together(library, api.create_curve([(-4.5, 0), (4, 0)]), [make_rig(), make_rig()], ground=ground):
        assert_clear(take, ground)


def sit(library, seat, ground, line=((0, 0), (6, 0)), at=3):
    return api.follow_curve(library, api.create_curve(list(line)), ground=ground, cues=[api.Sit(at, seat, wait=0.5)])


def seated_place(take):
    pelvis = legs_of(take)[:, :2].mean(axis=1)
    return pelvis[pelvis[:, 2].argmin()]


@pytest.mark.parametrize("top, gap, is_ground", [(0.45, 0.4, True), (0.66, 0.36, True), (0.35, 0.4, False)])
def test_a_seat_behind_a_table_is_reached_along_the_gap(library, top, gap, is_ground):
    room = staged(FLOOR | {"Sofa": SOFA, "Table": table((2.3, 1), (3.7, 2.2 - gap), top)})
    take = sit(library, room.objects["Sofa"], room if is_ground else None)
    assert_clear(take, room)
    assert seated_place(take)[1] > 2.2


def test_the_way_to_one_seat_goes_round_another_with_no_ground(library):
    room = staged({"Far": CHAIR + [3, 3, 0], "Near": CHAIR + [2.7, 1.4, 0]})
    cues = [api.Sit(3, room.objects["Far"], wait=0.5), api.Sit(5.5, room.objects["Near"], wait=0.5)]
    assert_clear(api.follow_curve(library, api.create_curve([(0, 0), (8, 0)]), cues=cues), room)


def test_a_take_may_start_in_a_chair_that_is_in_the_ground(library):
    room = staged(FLOOR | {"Chair": CHAIR})
    take = sit(library, room.objects["Chair"], room, [(0, 0), (3, -1)], at=0)
    assert_clear(take, room)
    assert seated_place(take) == pytest.approx([0, -0.03, 0.54], abs=0.08)


def test_a_side_table_is_not_the_floor_of_a_chair(library):
    room = staged(FLOOR | {"Chair": CHAIR + [3, 1.5, 0], "Table": table((2.2, 0.9), (2.7, 1.8), 0.5)})
    take = sit(library, room.objects["Chair"], room, at=1.5)
    assert_clear(take, room)
    assert seated_place(take)[2] == pytest.approx(0.54, abs=0.03)


def test_a_chair_that_is_moved_is_sat_on_where_it_is_by_then(library):
    room = staged(FLOOR | {"Chair": CHAIR})
    animate(room.objects["Chair"], "location", {10: (1, 3, 0), 40: (3, 1.2, 0)})
    assert seated_place(sit(library, room.objects["Chair"], room))[:2] == pytest.approx([3, 1.17], abs=0.08)


def test_a_prop_is_kept_clear_of_a_pillar(library):
    pillar, rig = ((-0.2, 0.45, 0), (0.2, 0.85, 2.5)), make_rig()
    ground, pole = (
        staged(FLOOR | {"Pillar": block(*pillar)}),
        staged({"Pole": block((-0.6, 0, 1.3), (0.6, 0.03, 1.33))}),
    )
    assert np.abs(walk(library, ground, target=rig).track[:, 1]).max() < 0.05
    rig = make_rig()
    prop, bone = pole.objects["Pole"], rig.data.bones[api.bone_map(rig)["head"]]
    prop.parent, prop.parent_type, prop.parent_bone = rig, "BONE", bone.name
    bpy.context.view_layer.update()
    prop.matrix_world = np.eye(4)
    assert distance_to(walk(library, ground, target=rig).track, *pillar).min() > 0.6


def test_a_couple_whose_props_do_not_fit_a_door_goes_through_it(library):
    rigs = [make_rig(), make_rig()]
    wall = np.r_[block((0, -9, 0), (0.1, -0.5, 2.5)), block((0, 0.5, 0), (0.1, 9, 2.5))]
    prop = staged({"Pole": block((-0.8, 0, 1.3), (0.8, 0.03, 1.33))}).objects["Pole"]
    prop.parent, prop.parent_type, prop.parent_bone = rigs[0], "BONE", api.bone_map(rigs[0])["head"]
    bpy.context.view_layer.update()
    prop.matrix_world = np.eye(4)
    takes = api.together(library, api.create_curve([(-3, 0), (3, 0)]), rigs, ground=staged(FLOOR | {"Wall": wall}))
    assert all(take.track[-1, 0] > 1 for take in takes)
    assert any("props" in note and "'Wall'" in note for note in takes[0].report.notes)
