import bpy
import numpy as np
import pytest
from data import accad_walks
from making import BODY, samples, walk_loop
from staging import (
    PARTS,
    assert_follows,
    contents,
    heads,
    hips,
    imported,
    joints,
    keys_of,
    limb_directions,
    make_rig,
    rigify_human,
)
from stridepath import api
from stridepath.core.arrays import norm
from stridepath.core.body.retarget import make_retargeter
from stridepath.scene.keys import actions, keyframes
from stridepath.scene.library import building
from stridepath.scene.rig import keys


def rest_of(armature):
    return [
        (b.name, b.parent and b.parent.name, tuple(map(tuple, b.matrix_local))) for b in armature.data.bones
    ], tuple(map(tuple, armature.matrix_basis))


def test_an_fbx_style_rig_follows_in_world_space_and_is_not_altered(library, curve):
    rig = make_rig("mixamorig:", fbx_like=True)
    rig.location, rig.rotation_euler.z = (-3, 2, 0), 2
    rest = rest_of(rig)
    assert_follows(api.follow_curve(library, curve, rig), curve)
    assert rest_of(rig) == rest and set(rig.keys()) <= {"stridepath"}


def test_an_a_pose_with_random_rolls_takes_the_same_directions_with_no_twist(library, curve):
    def skin(take):
        """Where each bone carries the direction that points forward at rest."""
        heads(take.armature, [], [40])
        return np.array(
            [(bone.matrix @ bone.bone.matrix_local.inverted()).col[1][:3] for bone in take.armature.pose.bones]
        )

    plain, odd = (
        api.follow_curve(library, curve, make_rig()),
        api.follow_curve(library, curve, make_rig(a_pose=0.8, seed=1)),
    )
    assert np.abs(limb_directions(joints(plain)) - limb_directions(joints(odd))).max() < 0.01
    assert np.abs(skin(plain) - skin(odd)).max() < 0.01


def test_strides_match_the_characters_size(library, curve):
    takes = [api.follow_curve(library, curve, make_rig(size=metres / 1.78)) for metres in (1.1, 2.1)]
    for take in takes:
        assert_follows(take, curve)
    assert takes[0].report.frames / takes[1].report.frames == pytest.approx(2.1 / 1.1, rel=0.12)


@pytest.mark.parametrize("name", ["mannequiny-0.3.0.glb", "AnimationLibrary_Godot_Standard.gltf", "Knight.glb"])
def test_skinned_characters_stand_upright_with_their_soles_on_the_floor(name, characters, curve):
    rig = imported(characters / name)
    earlier = rig.animation_data.action
    take = api.follow_curve(api.import_clips(accad_walks()), curve, rig)
    body, lowest = joints(take), []
    for frame in range(10, 70, 4):
        bpy.context.scene.frame_set(frame)
        skins = [o.evaluated_get(bpy.context.evaluated_depsgraph_get()) for o in rig.children if o.vertex_groups]
        lowest.append(min((skin.matrix_world @ vertex.co).z for skin in skins for vertex in skin.data.vertices))
    trunk = (body[:, 8:10] - body[:, :2]).mean(axis=1)
    assert np.abs(lowest).max() < 0.02 and (trunk[:, 2] / norm(trunk)).min() > 0.97 and earlier.users


@pytest.mark.parametrize("clip", ["Walking_A", "Walking_B"])
def test_a_hand_keyed_loop_whose_heels_dig_into_the_floor_is_planted(clip, characters, curve):
    knight = imported(characters / "Knight.glb")
    library = api.library_from_actions(knight, [action for action in bpy.data.actions if action.name.startswith(clip)])
    take, skin = api.follow_curve(library, curve), []
    balls = joints(take)[:, 6:8]
    is_down = balls[..., 2] < np.percentile(balls[..., 2], 20) + 0.002
    stays_down = is_down[1:] & is_down[:-1]
    assert stays_down.any(axis=1).mean() > 1 / 3
    assert 100 * 30 * norm(np.diff(balls[..., :2], axis=0))[stays_down].max() < 0.5

    # The boots roll on their heels and toes, which no joint shows.
    for frame in range(10, 100):
        bpy.context.scene.frame_set(frame)
        legs = [o.evaluated_get(bpy.context.evaluated_depsgraph_get()) for o in knight.children if "Leg" in o.name]
        skin.append([leg.matrix_world @ vertex.co for leg in legs for vertex in leg.data.vertices])
    skin = np.array(skin)
    touches = (skin[1:, :, 2] < 0.005) & (skin[:-1, :, 2] < 0.005)  # a toe that has risen further is leaving
    stillest = np.where(touches, 100 * 30 * norm(np.diff(skin[..., :2], axis=0)), np.inf).min(axis=1)
    stillest, lowest = stillest[np.isfinite(stillest)], skin[..., 2].min(axis=1)
    assert len(stillest) > len(skin) / 2 and stillest.mean() < 1 and stillest.max() < 5
    assert lowest.min() > -0.005 and lowest.max() < 0.03


def test_the_fox_walks_on_planted_paws(characters):
    fox = imported(characters / "Fox.glb")
    fox.scale = [0.01] * 3
    take = api.follow_curve(
        api.library_from_actions(fox, bpy.data.actions), api.create_curve([(0, 0), (3, 1), (4, 4)], bezier=True)
    )
    paws = heads(fox, ["b_LeftFoot02_018", "b_RightFoot02_022"], range(1, take.frame_end))
    assert set(take.footprints[:, 1]) == {0, 1, 2, 3} and take.report.foot_slide_cm_s < 1
    assert (norm(np.diff(paws[..., :2], axis=0)) * 30 < 0.005).mean(axis=0).min() > 0.2
    with pytest.raises(api.StridepathError, match="4 legs cannot be given to a body on 2"):
        api.follow_curve(api.libraries()[0], api.create_curve([(0, 0), (3, 0)]), make_rig())


def test_rigify_gets_keys_on_its_controls_for_ik_and_fk_and_serves_as_a_source(library, curve):
    rig = rigify_human()
    deforming, bodies = {part: f"DEF-{part}" for part in PARTS}, []
    for ik_fk, pole, travel in ((0, False, "auto"), (1, False, "auto"), (0, True, "root")):
        for limb in ("thigh_parent.L", "thigh_parent.R", "upper_arm_parent.L", "upper_arm_parent.R"):
            rig.pose.bones[limb]["IK_FK"], rig.pose.bones[limb]["pole_vector"] = float(ik_fk), pole
        take = api.follow_curve(library, curve, rig, output=api.Output(travel))
        assert not any(path.split('"')[1].startswith(("DEF", "ORG", "MCH")) for path, _ in keys_of(take.action))
        bodies.append(assert_follows(take, curve, deforming))
    assert max(np.abs(body - bodies[1]).max() for body in bodies) < 0.03
    line = api.create_curve([(0, 0), (5, 0)])
    assert_follows(api.follow_curve(api.library_from_actions(rig, [take.action]), line, make_rig()), line)


def test_a_home_made_ik_rig_has_its_targets_keyed(library, curve):
    rig = make_rig(root=True)
    bpy.ops.object.mode_set(mode="EDIT")
    for side in ("Left", "Right"):
        bones = rig.data.edit_bones
        bones[f"{side}UpLeg"].tail.y = bones[f"{side}Leg"].head.y = -0.03
        foot, goal = bones[f"{side}Foot"], bones.new(f"{side} goal")
        goal.head, goal.tail, goal.roll, goal.parent, goal.use_deform = (
            foot.head,
            foot.tail,
            foot.roll,
            bones["root"],
            False,
        )
    bpy.ops.object.mode_set(mode="OBJECT")
    for side in ("Left", "Right"):
        for bone, kind in (("Leg", "IK"), ("Foot", "COPY_ROTATION")):
            constraint = rig.pose.bones[side + bone].constraints.new(kind)
            constraint.target, constraint.subtarget = rig, f"{side} goal"
        rig.pose.bones[f"{side}Leg"].constraints[0].chain_count = 2
    assert_follows(api.follow_curve(library, curve, rig), curve)


def test_a_rig_whose_constraints_overrule_its_keys_is_refused(library, curve):
    rig = make_rig()
    rig.pose.bones["RightFoot"].constraints.new("COPY_LOCATION").target = curve
    with pytest.raises(api.StridepathError, match="keep the right foot from following"):
        api.follow_curve(library, curve, rig)


def test_a_linked_rig_bakes_through_an_override(library, curve, tmp_path):
    rig = make_rig()
    bpy.data.libraries.write(str(tmp_path / "rig.blend"), {rig})
    bpy.data.batch_remove([rig, rig.data])
    with bpy.data.libraries.load(str(tmp_path / "rig.blend"), link=True) as (_, wanted):
        wanted.objects = ["Rig"]
    (linked,) = wanted.objects
    bpy.context.scene.collection.objects.link(linked)
    with pytest.raises(api.StridepathError, match="library override"):
        api.follow_curve(library, curve, linked)
    override = linked.override_hierarchy_create(bpy.context.scene, bpy.context.view_layer, do_fully_editable=True)
    assert_follows(api.follow_curve(library, curve, override), curve)
    assert override.data.library or override.data.override_library


def test_rotation_modes_are_kept_with_no_flips_between_frames(library):
    rig, modes = make_rig(seed=2), ("ZXY", "QUATERNION", "XYZ", "AXIS_ANGLE")
    for n, bone in enumerate(rig.pose.bones):
        bone.rotation_mode = modes[n % 4]
    rig.pose.bones[0].keyframe_insert("location", frame=1)
    earlier, t = rig.animation_data.action, np.linspace(0, 2 * np.pi, 80)
    take = api.follow_curve(library, api.create_curve(np.c_[3 * np.sin(t), 1.5 * np.sin(2 * t)]), rig)
    halves = joints(take, step=0.5)
    assert norm(halves[1::2] - (halves[:-1:2] + halves[2::2]) / 2).max() < 0.012
    assert [bone.rotation_mode for bone in rig.pose.bones] == [
        modes[n % 4] for n in range(len(rig.pose.bones))
    ] and earlier.use_fake_user
    again = api.follow_curve(api.library_from_actions(rig, [take.action]), line := api.create_curve([(0, 0), (4, 0)]))
    assert_follows(again, line)


@pytest.mark.parametrize("travel", ["hips", "root", "object", "none"])
def test_travel_goes_where_it_is_asked(travel, library, curve):
    rig = make_rig(root=True, fbx_like=True)
    take = api.follow_curve(library, curve, rig, output=api.Output(travel))
    moves = {
        path
        for (path, _), points in keys_of(take.action).items()
        if path.endswith("location") and np.ptp(points, axis=0)[1] * (0.01 if "bones" in path else 1) > 1
    }
    assert (
        moves
        == {
            "hips": {'pose.bones["Hips"].location'},
            "root": {'pose.bones["root"].location'},
            "object": {"location"},
            "none": set(),
        }[travel]
    )
    if travel == "none":
        assert np.abs(hips(joints(take))).max() < 0.1
    else:
        assert_follows(take, curve)
        assert_follows(api.follow_curve(library, curve, rig, seed=1), curve)


def test_fewer_keys_stay_within_the_tolerance_with_feet_planted(library, curve):
    full = api.follow_curve(library, curve)
    every = joints(full)
    thin = api.follow_curve(library, curve, output=api.Output(tolerance=0.02))
    assert norm(assert_follows(thin, curve) - every).max() <= 0.02
    assert sum(map(len, keys_of(thin.action).values())) < 0.7 * sum(map(len, keys_of(full.action).values()))


@pytest.mark.parametrize("suffix", [".fbx", pytest.param(".glb", marks=pytest.mark.versions), ".gltf", ".bvh"])
def test_exports_read_back_with_the_same_bones_and_distance(suffix, library, curve, tmp_path):
    rig = make_rig(root=True)
    api.add_mannequin(rig)
    take = api.follow_curve(library, curve, rig)
    ends, before = heads(rig, ["root", "Hips", "LeftHand"], [take.frame_start, take.frame_end]), contents()
    file = api.export(take, tmp_path / f"walk #1{suffix}")
    assert contents() == before and list(tmp_path.iterdir()) == [file]
    back = imported(file)
    assert set(back.data.bones.keys()) == set(rig.data.bones.keys())
    again = heads(back, ["root", "Hips", "LeftHand"], back.animation_data.action.frame_range) * (
        0.01 if suffix == ".bvh" else 1
    )
    assert np.abs(again - ends).max() < 0.002 and np.abs(again[:, 0, :2] - again[:, 1, :2]).max() < 0.1


@pytest.mark.parametrize(("prefix", "suffix"), [("mixamorig:", ".fbx"), ("", ".fbx"), ("mixamorig:", ".glb")])
def test_a_few_mixamo_downloads_give_a_good_walk(prefix, suffix, curve, tmp_path):
    for name, motion in (("Walking", walk_loop()), ("Idle", samples()["idle"].motion[:109])):
        rig = make_rig(prefix, fbx_like=True, fingers=True)
        assert len(rig.data.bones) == 65
        read, action = api.run(building.load_rig(rig)), actions.new_action("mixamo.com")
        poses = keys.solve_poses(rig, read, keys.place_root(read, make_retargeter(BODY, read.body)(motion), "hips"))
        api.run(actions.write(action, keyframes.pose_channels(rig, read, poses, 1.0 + np.arange(len(motion)))))
        actions.assign(rig, action)
        api.export(api.Take(rig, action, 1, len(motion), None), tmp_path / f"{name}{suffix}")
        bpy.data.batch_remove([rig, rig.data, action])
    scene = bpy.context.scene
    scene.render.fps, before = 25, set(contents())
    library = api.import_clips(tmp_path)
    assert {name for _, name in set(contents()) - before} == {"Mocap", "Walking", "Idle"} and (
        scene.render.fps,
        scene.frame_end,
    ) == (25, 250)
    walking = api.run(library.built()).library.clips[1]
    assert walking.loops and walking.in_place
    take = api.follow_curve(library, curve, start_standing=True, end_standing=True)
    assert np.percentile(np.abs(np.diff(hips(assert_follows(take, curve)))), 75) * 25 == pytest.approx(1.25, rel=0.1)


def test_every_odd_file_matches_blenders_own_importer(mocap):
    for file in sorted((mocap / "odd").glob("*.bvh")):
        library, theirs = api.import_clips(file), imported(file)
        clip, names = library.clips[0], library.armature.data.bones.keys()
        samples = np.arange(0, clip.end, 6)  # whole frames of every rate among these files
        ours = heads(library.armature, names, 1 + samples)
        # Samples are in step with the first frame after a T-pose, which is frame 1 or 2 of the file.
        errors = []
        for first in (1, 2):
            shown = heads(theirs, names, first + samples * clip.file_fps / 30) * clip.file_unit
            errors.append(norm(ours - (shown if clip.file_up == "Y" else shown[..., [0, 2, 1]] * [1, 1, -1])).max())
        assert min(errors) < 0.001, file.name


def test_one_library_mixes_actors_skeletons_and_rates(mocap, curve):
    library = api.import_clips([mocap / name for name in ("cmu_16", "cmu_09", "cmu_daz_walks", "accad_male1")])
    assert len(library.clips) == 148 and not library.messages
    built = api.run(library.built()).library
    for name in ("16_15", "09_12", "07_01", "Male1_B3_Walk"):
        frames = built.frames[built.clip(name)][:70]
        assert 0.7 < np.abs(frames.step).mean() * 30 < 1.7 and frames.contacts.any(axis=1).all(), name
    assert_follows(api.follow_curve(library, curve), curve)


def test_actions_from_blenders_importer_with_no_body_at_rest_retarget(mocap, curve):
    source = imported(mocap / "accad_male1/Male1_B3_Walk.bvh")
    body = assert_follows(
        api.follow_curve(api.library_from_actions(source, [source.animation_data.action]), curve, make_rig()), curve
    )
    assert limb_directions(body)[:, :6, 2].mean(axis=0).max() < -0.8


def test_the_bone_map_can_be_seen_edited_and_saved(library, curve, tmp_path):
    rig, other = make_rig(), make_rig()
    assert api.bone_map(rig)["shin.R"] == "RightLeg"
    with pytest.raises(api.StridepathError, match="'Femur' as the left thigh"):
        api.set_bone_map(rig, {"thigh.L": "Femur"})
    api.set_bone_map(rig, {"head": "Neck"})
    api.save_bone_map(rig, tmp_path / "map.json")
    api.load_bone_map(other, tmp_path / "map.json")
    assert api.bone_map(other)["head"] == "Neck"
    close = joints(api.follow_curve(library, curve, other))
    api.set_arm_space(other, 0.4)
    wide = joints(api.follow_curve(library, curve, other))
    assert norm(wide[:, 12] - wide[:, 13]).mean() > norm(close[:, 12] - close[:, 13]).mean() + 0.3
