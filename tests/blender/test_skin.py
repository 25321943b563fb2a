import bpy
import numpy as np
import pytest
from mathutils import Vector
from mathutils.bvhtree import BVHTree
from staging import heads, imported, joints, make_rig
from stridepath import api
from stridepath.core.arrays import norm
from stridepath.core.pose import passes
from stridepath.core.pose.arms import clear_arms, clear_planted_legs

RAYS = [Vector(way) for way in ((1, 0.1, 0), (-1, 0.1, 0), (0.1, 1, 0), (0.1, -1, 0))]


def shown(mesh):
    mesh = mesh.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return [mesh.matrix_world @ vertex.co for vertex in mesh.data.vertices]


def frames_with_a_hand_inside(take):
    """Of every third frame: those on which rays from a vertex of the Knight's hands meet only back faces."""
    body, count = bpy.data.objects["Knight_Body"], 0
    faces = [face.vertices[:] for face in body.data.polygons]
    hands = {}
    for arm in (bpy.data.objects["Knight_ArmLeft"], bpy.data.objects["Knight_ArmRight"]):
        groups = {group.index for group in arm.vertex_groups if group.name.startswith(("hand.", "wrist."))}
        hands[arm] = [v.index for v in arm.data.vertices if sum(g.weight for g in v.groups if g.group in groups) > 0.5]
    for frame in range(take.frame_start, take.frame_end, 3):
        bpy.context.scene.frame_set(frame)
        tree = BVHTree.FromPolygons(shown(body), faces)
        points = np.concatenate([np.array(shown(arm))[hand] for arm, hand in hands.items()])
        normals = ([tree.ray_cast(point, ray)[1] for ray in RAYS] for point in points)
        count += any(all(n and n.dot(ray) > 0 for n, ray in zip(each, RAYS, strict=True)) for each in normals)
    return count


def lowest_skin(take):
    meshes, lowest = [each for each in take.armature.children if each.vertex_groups], []
    for frame in range(take.frame_start, take.frame_end, 2):
        bpy.context.scene.frame_set(frame)
        lowest.append(min(point.z for mesh in meshes for point in shown(mesh)))
    return np.array(lowest)


@pytest.fixture
def line():
    return api.create_curve([(0, 0), (2, 0)])


@pytest.mark.faults("collision")  # of the second take, whose arms are put inside the body
@pytest.mark.parametrize("clip", ["accad_male1/Male1_B3_Walk.bvh", "cmu_16/16_35.bvh"])
def test_the_knights_hands_stay_out_of_its_body_and_its_boots_out_of_the_floor(clip, mocap, characters, line):
    knight, library = imported(characters / "Knight.glb"), api.import_clips(mocap / clip)
    take = api.follow_curve(library, line, knight)
    assert frames_with_a_hand_inside(take) == 0 and lowest_skin(take).min() > -0.005
    assert take.report.faults == []
    cleared = joints(take)[:, 12:]

    api.set_arm_space(knight, 0.01)
    take = api.follow_curve(library, line, knight)
    assert frames_with_a_hand_inside(take) > 10 and "inside the trunk" in take.report.faults[0].cause
    jolts = [norm(np.diff(wrists, 2, axis=0)).max() for wrists in (cleared, joints(take)[:, 12:])]
    assert jolts[0] < 1.5 * jolts[1]


def test_the_knight_runs_with_a_tall_actors_kick(mocap, characters):
    knight = imported(characters / "Knight.glb")
    library = api.import_clips(mocap / "accad_male1/Male1_C03_Run.bvh")
    take = api.follow_curve(library, api.create_curve([(0, 0), (6, 0)]), knight)
    assert take.report.faults == [] and lowest_skin(take).min() > -0.005


@pytest.mark.parametrize(("name", "clip"), [("Knight.glb", "Walking_A"), ("mannequiny-0.3.0.glb", "run")])
def test_clips_that_clear_the_body_are_left_as_they_are(name, clip, characters, line, monkeypatch):
    rig = imported(characters / name)
    library = api.library_from_actions(rig, [action for action in bpy.data.actions if action.name.startswith(clip)])
    with_pass = joints(api.follow_curve(library, line))
    monkeypatch.setattr(
        passes, "PASSES", tuple(each for each in passes.PASSES if each.run not in (clear_arms, clear_planted_legs))
    )
    assert np.abs(joints(api.follow_curve(library, line)) - with_pass).max() < 1e-5


def test_a_mirrored_half_counts_whole_and_reshaping_it_is_noticed(library, line):
    rig = make_rig()
    corners = [(x, y, z) for x in (0, 0.1) for y in (-0.1, 0.1) for z in (0.6, 1.2)]
    barrel = bpy.data.objects.new("Barrel", bpy.data.meshes.new("Barrel"))
    barrel.data.from_pydata(corners, [], [])
    bpy.context.scene.collection.objects.link(barrel)
    barrel.vertex_groups.new(name="Hips").add(range(8), 1, "REPLACE")
    barrel.modifiers.new("Mirror", "MIRROR")
    barrel.modifiers.new("Armature", "ARMATURE").object = barrel.parent = rig
    assert np.abs(joints(api.follow_curve(library, line, rig))[:, 12:, 1]).max() < 0.33
    for vertex in barrel.data.vertices:
        vertex.co *= Vector((4, 4, 1))
    assert 0.36 < np.abs(joints(api.follow_curve(library, line, rig))[:, 12:, 1]).min() < 0.5


def test_the_foxs_paws_stay_on_the_floor(characters, line):
    fox = imported(characters / "Fox.glb")
    fox.scale = [0.01] * 3
    lowest = lowest_skin(api.follow_curve(api.library_from_actions(fox, bpy.data.actions), line))
    assert lowest.min() > -0.005 and np.median(lowest) < 0.005


def test_the_dogs_toe_bones_stay_above_the_floor(mocap, line):
    take = api.follow_curve(api.import_clips(mocap / "dog/dog_quad_walkrun_005.bvh"), line)
    toes = [name for name in take.armature.data.bones.keys() if "Toe" in name or name.endswith("Finger")]
    lowest = heads(take.armature, toes, range(take.frame_start, take.frame_end))[..., 2].min(axis=1)
    assert lowest.min() > -0.003 and np.percentile(lowest, 20) < 0.01
