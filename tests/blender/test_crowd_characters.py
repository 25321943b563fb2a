"""What a crowd takes from its characters and its heroes: their meshes, and the room that their props need."""

import bpy
import numpy as np
import pytest
from staging import animate, box, make_rig
from stridepath import api
from stridepath.api.internal.walkers import load_characters
from stridepath.core.arrays import to_xy
from stridepath.core.work import run
from stridepath.operators.crowds import STRIDEPATH_OT_make_crowd
from stridepath.operators.state import showing


def lane(*ends):
    return api.create_curve([(x, 0) for x in ends or (0, 6)])


def put_on(armature, low, high):
    """On its hips. It is built facing -Y."""
    prop = box(low, high)
    bpy.context.view_layer.update()
    world, prop.parent, prop.parent_type = prop.matrix_world.copy(), armature, "BONE"
    prop.parent_bone, prop.matrix_world = armature.data.bones[0].name, world
    return prop


def lancer():
    rig = make_rig()
    return rig, put_on(rig, (-0.45, -0.9, 0.9), (-0.4, 0, 1))


@pytest.mark.parametrize("switch", ["hide_render", "hide_viewport"])
def test_a_character_that_is_hidden_as_a_whole_is_copied_as_it_looks(library, switch):
    rig, lance = lancer()
    for obj in (rig, lance):
        setattr(obj, switch, True)
    (take,) = api.crowd(library, lane(0, 3), 1, targets=rig)
    bpy.context.scene.frame_set(take.frame_start + 1)
    (mesh,) = take.armature.children
    assert mesh.data == lance.data and not getattr(mesh, switch) and getattr(lance, switch)


def test_only_the_props_that_are_seen_are_copied_and_measured(library):
    rig, lance = lancer()
    put_on(rig, (0, 0, 1), (3, 0.1, 1.1)).hide_render = True
    (character,) = run(load_characters(library, rig, api.Output()))
    clearance = run(character.measure_worn_clearance([character.library.find_gait(None)]))
    assert clearance.reach == pytest.approx(1, abs=0.1) and 0.45 < clearance.build.radius < 0.65
    (take,) = api.crowd(library, lane(0, 3), 1, targets=rig)
    assert [mesh.data for mesh in take.armature.children] == [lance.data]


def test_a_prop_that_is_skinned_to_a_hand_is_measured(library):
    rig = make_rig()
    hand = rig.data.bones[api.bone_map(rig)["hand.L"]]
    staff = box(np.add(hand.head_local, (0, -1.2, 0)), np.add(hand.head_local, 0.03))
    staff.vertex_groups.new(name=hand.name).add(range(8), 1, "REPLACE")
    staff.modifiers.new("Armature", "ARMATURE").object = rig
    (character,) = run(load_characters(library, rig, api.Output()))
    assert run(character.measure_worn_clearance([character.library.find_gait(None)])).reach > 1


def test_walkers_keep_their_props_apart_unless_there_is_room_for_bodies_alone(library):
    rig, _ = lancer()
    one, other = api.crowd(library, [lane(0, 7), lane(7, 0)], 2, width=5, targets=rig)
    count = min(len(one.track), len(other.track))
    assert one.frame_start == other.frame_start and np.abs(to_xy(one.track[:count] - other.track[:count])).min() > 1.9
    assert not any("props may touch" in note for note in one.report.notes)
    tight = api.crowd(library, lane(), 4, width=1, targets=rig, hold=(1, 10), standing=0, groups=0)
    assert any("props may touch" in note for note in tight[0].report.notes)


def test_a_character_who_plays_a_clip_of_its_own_library_is_avoided_where_there_is_room(library):
    hero = make_rig()
    put_on(hero, (-0.1, -0.1, 0.9), (0.1, 0.1, 1))
    arm = hero.pose.bones[api.bone_map(hero)["upper_arm.L"]]
    arm.rotation_mode = "XYZ"
    animate(arm, "rotation_euler", {1: (1, 0, 0), 30: (0, 0, 1), 60: (1, 0, 0)})
    api.library_from_actions(hero, [hero.animation_data.action])
    (take,) = api.crowd(library, lane(-3, 3), 1, width=2.5)
    assert np.abs(to_xy(take.track)).min() > 0.6 and not any("no room" in note for note in take.report.notes)
    take = api.crowd(library, lane(-3, 3), 1, width=0.5, hold=(1, 450))[0]
    assert any(f"no room to keep clear of {hero.name!r}" in note for note in take.report.notes)


def test_make_crowd_keeps_its_refusal_for_its_own_panel(library):
    bpy.context.scene.stridepath.curve = lane(0, 2)
    with pytest.raises(RuntimeError, match="do not fit"):
        bpy.ops.stridepath.make_crowd()
    assert "do not fit" in showing.problem and STRIDEPATH_OT_make_crowd.problem == showing.problem
