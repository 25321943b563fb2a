import bpy
import numpy as np
import pytest
from figures import ANIMAL_LEG, SCHEMES, Figure, figure
from mathutils import Vector
from staging import box, heads, imported, make_rig, slide_seen
from stridepath import api
from stridepath.core.arrays import X, Y, Z, dot, norm, unit
from stridepath.core.motion import quat
from stridepath.core.motion.skeleton import Skeleton

LEGS = [f"{part}.{side}" for part in ("thigh", "shin", "foot", "toe") for side in "LR"]


def armature_of(made, rng, parents=None):
    """Facing -Y, with random rolls. `parents` hangs some bones elsewhere."""
    skeleton = made.skeleton.with_rest_pose(quat.about(Z, np.full(len(made.skeleton), -np.pi / 2)))
    armature = bpy.data.objects.new("Figure", bpy.data.armatures.new("Figure"))
    bpy.context.scene.collection.objects.link(armature)
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    bones = [armature.data.edit_bones.new(name) for name in skeleton.names]
    for bone, head, tail, parent in zip(bones, skeleton.rest, skeleton.tips, skeleton.parents, strict=True):
        bone.head, bone.tail, bone.roll = head, tail, rng.uniform(-3, 3)
        bone.parent = bones[parent] if parent >= 0 else None
    for name, parent in (parents or {}).items():
        armature.data.edit_bones[name].parent = armature.data.edit_bones[parent]
    bpy.ops.object.mode_set(mode="OBJECT")
    return armature


def seen(take, names):
    return heads(take.armature, names, range(take.frame_start, take.frame_end + 1))


def assert_walks(take, parts):
    legs = seen(take, [parts[role] for role in LEGS])
    assert norm(legs[-1, 0] - legs[0, 0]) > 2.5 and slide_seen(legs) < 0.5
    assert np.ptp(norm(legs[:, 4:6] - legs[:, 2:4]), axis=0).max() < 0.002 and legs[:, 6:, 2].min() > 0
    return legs


@pytest.fixture
def line():
    return api.create_curve([(0, 0), (2, 0), (3, 1)], bezier=True)


@pytest.mark.parametrize(("seed", "kind"), list(enumerate(SCHEMES)))
def test_every_kind_of_rig_is_mapped_and_walks(seed, kind, library, line):
    rng = np.random.default_rng(seed)
    made = figure(kind, rng, uneven=0.15, loose_feet=seed % 5 == 1)
    rig = armature_of(made, rng)
    assert made.parts.items() <= api.bone_map(rig).items()
    assert_walks(api.follow_curve(library, line, rig), made.parts)


@pytest.mark.parametrize("travel", ["root", "hips"])
def test_unreals_markers_stay_on_hands_and_feet(travel, library, line):
    rng = np.random.default_rng(0)
    rig = armature_of(figure("unreal", rng), rng)
    rig.pose.bones["ik_foot_root"].location.x = 1
    rig.data.bones["ik_hand_l"].use_deform = False
    take = api.follow_curve(library, line, rig, output=api.Output(travel))
    pairs = ["ik_foot_l", "foot_l", "ik_hand_l", "hand_l", "ik_hand_gun", "hand_r", "ik_foot_root", "root"]
    points = seen(take, pairs)
    assert norm(points[:, ::2] - points[:, 1::2]).max() < 1e-4


@pytest.mark.parametrize("constrained", [False, True])
def test_an_mmd_models_second_legs_and_ik_targets_go_with_its_legs(constrained, library, line):
    rng = np.random.default_rng(0)
    made = figure("mmd", rng)
    rig = armature_of(made, rng, {f"{side}足先EX": f"{side}足首D" for side in "左右"})
    for side in "左右" if constrained else "":
        for owner, target, count in (("ひざ", "足", 2), ("足首", "つま先", 1)):
            ik = rig.pose.bones[side + owner].constraints.new("IK")
            ik.target, ik.subtarget, ik.chain_count = rig, f"{side}{target}\uff29\uff2b", count
        for part in ("足", "ひざ", "足首"):
            copy = rig.pose.bones[f"{side}{part}D"].constraints.new("COPY_ROTATION")
            copy.target, copy.subtarget, copy.mix_mode = rig, side + part, "AFTER"
            copy.owner_space, copy.target_space = "LOCAL", "LOCAL_OWNER_ORIENT"
    assert made.parts.items() <= api.bone_map(rig).items()
    take = api.follow_curve(library, line, rig)
    assert_walks(take, made.parts)
    points = seen(take, ["左ひざ", "左ひざD", "右足首", "右足首D"])
    assert norm(points[:, ::2] - points[:, 1::2]).max() < 1e-3


def test_clips_on_a_rig_with_loose_feet_are_read_as_they_play(library, line):
    rng = np.random.default_rng(0)
    made = figure("mixamo", rng, loose_feet=True)
    take = api.follow_curve(library, api.create_curve([(0, 0), (7, 0)]), armature_of(made, rng))
    assert_walks(api.follow_curve(api.library_from_actions(take.armature, [take.action]), line), made.parts)


def test_toes_side_by_side_all_stay_above_the_floor(library, line):
    rng = np.random.default_rng(0)
    take = api.follow_curve(library, line, armature_of(figure("makehuman", rng), rng))
    for frame in range(take.frame_start, take.frame_end):
        bpy.context.scene.frame_set(frame)
        first, other = (take.armature.pose.bones[name] for name in ("toe1-1.L", "toe3-1.L"))
        turns = [(bone.matrix @ bone.bone.matrix_local.inverted()).to_3x3() for bone in (first, other)]
        assert np.allclose(*turns, atol=1e-4) and other.tail.z > 0


@pytest.mark.parametrize("trunk", [True, False])
def test_a_figure_with_no_arms_walks_climbs_exports_and_serves_as_a_source(trunk, library, line, tmp_path):
    rng = np.random.default_rng(0)
    made = figure("motionbuilder", rng, arms=False)
    rig = armature_of(made, rng)
    if not trunk:
        bpy.ops.object.mode_set(mode="EDIT")
        for name in ("Head", "Neck", "Spine1", "Spine"):
            rig.data.edit_bones.remove(rig.data.edit_bones[name])
        bpy.ops.object.mode_set(mode="OBJECT")
    api.set_bone_map(rig, api.bone_map(rig))
    api.set_arm_space(rig, 0.2)
    api.add_mannequin(rig)
    ground = [box((-1, -2, -1), (9, 3, 0)), box((2, -2, 0), (9, 3, 0.15))]
    assert api.follow_curve(library, line, rig, ground=ground).report.foot_slide_cm_s < 0.5
    take = api.follow_curve(library, api.create_curve([(0, 0), (7, 0)]), rig, output=api.Output(tolerance=0.01))
    assert_walks(take, made.parts)
    for suffix in (".glb", ".bvh"):
        own = api.import_clips(api.export(take, tmp_path / f"walk{suffix}"))
        for engine in ("graph", "matching", "field") if suffix == ".bvh" else ("graph",):
            assert_walks(api.follow_curve(own, line, engine=engine, end_standing=True), made.parts)
    armed = make_rig()
    assert_walks(api.follow_curve(own, line, armed), api.bone_map(armed))


def test_an_animals_legs_walk_in_their_crouch(library, line):
    rng = np.random.default_rng(0)
    made = figure("biped", rng, leg=ANIMAL_LEG)
    legs = assert_walks(api.follow_curve(library, line, armature_of(made, rng)), made.parts)
    bends = np.degrees(np.arccos(dot(unit(legs[:, 2] - legs[:, 0]), unit(legs[:, 4] - legs[:, 2]))))
    assert bends.min() > 25 and bends.mean() > 60 and (legs[:, 4, 2] - legs[:, 6, 2]).min() > 0.1


@pytest.mark.parametrize("animal", ["basic_quadruped", "horse"])
def test_rigifys_animals_walk_on_planted_paws_in_ik_and_fk(animal, mocap, line):
    library = api.import_clips(mocap / "dog")
    bpy.ops.preferences.addon_enable(module="rigify")
    getattr(bpy.ops.object, f"armature_{animal}_metarig_add")()
    bpy.ops.pose.rigify_generate()
    rig, shown = bpy.context.object, []
    parts = api.bone_map(rig)
    ankles = [rig.data.bones["ORG-" + parts[role].replace("_fk", "")] for role in ("foot.L", "hand.R")]
    names = [bone.name for ankle in ankles for bone in (ankle.parent, ankle, ankle.children[0])]
    for ik_fk in (0.0, 1.0):
        for bone in rig.pose.bones:
            if "IK_FK" in bone:
                bone["IK_FK"] = ik_fk
        take = api.follow_curve(library, line, rig)
        shown.append(seen(take, names))
        speeds = 30 * norm(np.diff(shown[-1][:, [2, 5], :2], axis=0))
        assert take.report.foot_slide_cm_s < 0.5 and np.percentile(speeds, 25, axis=0).max() < 0.005
    gaps = norm(shown[0] - shown[1])
    assert gaps[:, [2, 5]].max() < 0.002 and gaps.mean() < 0.01


@pytest.mark.parametrize("kind", ["ARMATURE", "CHILD_OF"])
@pytest.mark.parametrize("output", [api.Output(), api.Output("hips", tolerance=0.005)])
def test_limbs_that_constraints_hold_walk_as_parented_ones_do(kind, output, library, line):
    made = figure("motionbuilder", np.random.default_rng(0))
    plain, rig = (armature_of(made, np.random.default_rng(0)) for _ in range(2))
    limbs = [made.parts[f"{part}.{side}"] for part in ("thigh", "upper_arm") for side in "LR"]
    bpy.ops.object.mode_set(mode="EDIT")
    for name in limbs:
        rig.data.edit_bones[name].parent = None
    bpy.ops.object.mode_set(mode="OBJECT")
    for name in limbs:
        constraint = rig.pose.bones[name].constraints.new(kind)
        link = constraint.targets.new() if kind == "ARMATURE" else constraint
        link.target, link.subtarget = rig, plain.data.bones[name].parent.name
    parts = list(made.parts.values())
    wanted, shown = (seen(api.follow_curve(library, line, each, output=output), parts) for each in (plain, rig))
    assert norm(shown - wanted).max() < 1e-3 + 2 * output.tolerance


@pytest.mark.parametrize("names", ["UpperLeg LowerLeg Foot", "UpperLeg LowerLeg FootIK", "A B C"])
@pytest.mark.parametrize("axis", [-Z, Z, Y])
def test_a_gltf_rig_with_loose_feet_walks_and_its_shins_meet_them(names, axis, library, line, tmp_path):
    """The file keeps each bone's axes but not its length. Other programs leave a shin's pointing anywhere."""
    thigh, shin, foot = names.split()
    trunk = {"Root": 0, "Body": 0.9, "Hips": 0.95, "Torso": 1.2, "Neck": 1.5, "Head": 1.6}
    bones = {name: (parent, Z * height, Z) for parent, (name, height) in zip(["", *trunk], trunk.items(), strict=False)}
    for side, way in (("L", Y), ("R", -Y)):
        bones[f"{thigh}.{side}"] = ("Body", 0.1 * way + 0.9 * Z, -Z)
        bones[f"{shin}.{side}"] = (f"{thigh}.{side}", 0.1 * way + 0.53 * Z + 0.02 * X, axis)
        bones[f"{foot}.{side}"] = ("Root", 0.1 * way + 0.03 * Z, X)
        bones[f"Pole.{side}"] = ("Root", 0.1 * way + 0.53 * Z + 0.6 * X, X)
    parents, rest, axes = zip(*bones.values(), strict=True)
    indices = tuple(list(bones).index(parent) if parent else -1 for parent in parents)
    skeleton = Skeleton(tuple(bones), indices, np.array(rest), np.array(rest) + 0.1 * np.array(axes))
    built = armature_of(Figure(skeleton, {}), np.random.default_rng(0))
    for obj in bpy.context.scene.objects:
        obj.select_set(obj == built)
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "rig.glb"), use_selection=True)
    bpy.data.objects.remove(built)
    rig = imported(tmp_path / "rig.glb")

    take = api.follow_curve(library, line, rig)
    feet = seen(take, [f"{foot}.L", f"{foot}.R"])
    assert norm(feet[-1] - feet[0]).min() > 2.5
    assert np.percentile(feet[..., 2], 20) == pytest.approx(0.03, abs=0.01)
    lower, end = (rig.pose.bones[f"{name}.L"] for name in (shin, foot))
    ankle = lower.bone.matrix_local.inverted() @ end.bone.head_local
    sole = [end.bone.matrix_local.inverted() @ Vector((0.1, y, 0)) for y in np.linspace(-0.2, 0.1, 31)]
    soles = []
    for frame in range(take.frame_start, take.frame_end):
        bpy.context.scene.frame_set(frame)
        assert (lower.matrix @ ankle - end.head).length < 1e-3
        soles.append([end.matrix @ point for point in sole])
    assert (norm(np.diff(soles, axis=0)).min(axis=1) < 5e-4).mean() > 0.45  # it rolls over its heel, and then its tip
