"""Files are read back by Blender's importers, and compared with what Blender plays of the take."""

import json
import os
import re
import struct

import addon_utils
import bpy
import numpy as np
import pytest
from io_scene_fbx import parse_fbx
from staging import PARTS, box, contents, heads, imported, make_rig, rigify_human
from stridepath import api
from stridepath.core.arrays import norm
from stridepath.scene.keys import actions

BODY = ["Hips", "Head", "LeftHand", "RightHand", "LeftFoot", "RightToeBase"]
ENGINE_FILES = [".fbx", ".glb"]
CLOSE = 0.001  # metres


@pytest.fixture
def bend():
    return api.create_curve([(1, 1), (2.5, 1), (3, 2.5)], bezier=True)


@pytest.fixture
def step():
    """Short enough for the emulated versions."""
    return api.create_curve([(1, 1), (2, 1.2)])


@pytest.fixture
def centimetres():
    units = bpy.context.scene.unit_settings
    units.scale_length = 0.01
    yield
    units.scale_length = 1


def dressed(**options):
    rig = make_rig(**options)
    api.add_mannequin(rig)
    return rig


def frames_of(take):
    return np.arange(take.frame_start, take.frame_end + 1)


def read_back(file):
    """Empties the scene first, so that everything has the name that the file gives it. Returns the keyed frames."""
    kinds = ("objects", "actions", "armatures", "meshes", "materials", "images", "collections")
    bpy.data.batch_remove([block for kind in kinds for block in getattr(bpy.data, kind)])
    bpy.context.scene.unit_settings.scale_length = 1
    rig = imported(file)
    if file.suffix == ".bvh":
        rig.scale = [0.01] * 3
    ranges = np.round([action.frame_range for action in bpy.data.actions])
    return rig, np.arange(ranges.min(), ranges.max() + 1)


def assert_plays(file, body, names=BODY):
    rig, frames = read_back(file)
    assert len(frames) == len(body)
    assert norm(heads(rig, names, frames) - body).max() < CLOSE
    return rig, frames


def vertices(obj, frame):
    bpy.context.scene.frame_set(int(frame))
    shown = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([shown.matrix_world @ vertex.co for vertex in shown.data.vertices])


def gap(a, b):
    """The furthest that a vertex of either is from the other. Files may split vertices, and reorder them."""
    distances = norm(a[:, None].astype(np.float32) - b.astype(np.float32))
    return max(distances.min(axis=0).max(), distances.min(axis=1).max())


def glb_document(file):
    data = file.read_bytes()
    (length,) = struct.unpack_from("<I", data, 12)
    return json.loads(data[20 : 20 + length])


def drifting(thing, frames=(1, 100)):
    for frame, y in zip(frames, (0, 3), strict=True):
        thing.location.y = y
        thing.keyframe_insert("location", frame=frame)


def empty():
    obj = bpy.data.objects.new("Empty", None)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def push_down(rig):
    data = rig.animation_data
    track = data.nla_tracks.new()
    track.strips.new("Own", 1, data.action)
    data.action = None
    return track


def pixels_of(file):
    image = bpy.data.images.load(str(file))
    pixels = np.array(image.pixels).reshape(image.size[1], image.size[0], 4)
    bpy.data.images.remove(image)
    return pixels


def picture(take, folder, frame=20):
    return pixels_of(api.preview(take, folder / "preview.png", "side", frames=[frame], size=(96, 96)))


def wood(pixels):
    """Where the mannequin is."""
    return pixels[..., 0] > pixels[..., 2] + 0.1


@pytest.mark.parametrize("suffix", ENGINE_FILES)
@pytest.mark.parametrize("root", [False, True])
@pytest.mark.parametrize("travel", ["hips", "object", "auto"])
def test_travel_is_on_a_root_bone_on_the_ground(travel, root, suffix, library, bend, tmp_path):
    rig = make_rig(root=root, fbx_like=True, seed=1)
    rig.location, rig.rotation_euler.z = (-3, 2, 0), 2
    take = api.follow_curve(library, bend, rig, output=api.Output(travel))
    body, bones = heads(rig, BODY, frames_of(take)), {*rig.data.bones.keys(), "root"}
    back, frames = assert_plays(api.export(take, tmp_path / f"walk{suffix}"), body)
    assert set(back.data.bones.keys()) == bones
    assert [bone.name for bone in back.data.bones if not bone.parent] == ["root"]
    roots = heads(back, ["root"], frames)[:, 0]
    assert np.abs(roots[:, 2]).max() < CLOSE
    assert norm(roots[:, :2] - body[:, 0, :2]).max() < 0.1
    for frame in frames[[0, -1]]:  # it turns with the body, whose left is along X at rest
        left, right = heads(back, ["LeftUpLeg", "RightUpLeg"], [frame])[0]
        across = (back.matrix_world @ back.pose.bones["root"].matrix).col[0].xyz.normalized()
        assert np.dot(across, left - right) > 0.95 * norm(left - right)
    assert norm(np.array(back.matrix_world.translation)) < CLOSE


def test_the_root_climbs_with_the_ground(library, tmp_path):
    take = api.follow_curve(library, api.create_curve([(0, 0, 1), (4, 0, 1.6)]), make_rig())
    back, frames = read_back(api.export(take, tmp_path / "walk.glb"))
    roots = heads(back, ["root"], frames)[:, 0]
    assert np.abs(roots[:, 2] - (1 + 0.15 * roots[:, 0])).max() < 0.02


def test_a_take_in_place_has_a_still_root(library, bend, tmp_path):
    take = api.follow_curve(library, bend, make_rig(), output=api.Output("none"))
    body = heads(take.armature, BODY, frames_of(take))
    back, frames = assert_plays(api.export(take, tmp_path / "walk.fbx"), body)
    assert np.abs(heads(back, ["root"], frames)).max() < 1e-5


def test_without_root_motion_the_rig_keeps_its_bones(library, bend, tmp_path):
    take = api.follow_curve(library, bend, make_rig())
    body, bones = heads(take.armature, BODY, frames_of(take)), set(take.armature.data.bones.keys())
    back, _ = assert_plays(api.export(take, tmp_path / "walk.fbx", root_motion=False), body)
    assert set(back.data.bones.keys()) == bones


def with_second_top_bone(rig):
    bpy.ops.object.mode_set(mode="EDIT")
    bone = rig.data.edit_bones.new("ik_foot_root")
    bone.tail.y = 0.3
    bone.use_deform = False
    bpy.ops.object.mode_set(mode="OBJECT")
    return rig


def test_a_second_top_bone_goes_along_with_the_root(library, bend, tmp_path):
    take = api.follow_curve(library, bend, with_second_top_bone(make_rig()))
    back, frames = read_back(api.export(take, tmp_path / "walk.fbx"))
    assert back.data.bones["ik_foot_root"].parent.name == "root"
    assert np.ptp(heads(back, ["root", "ik_foot_root"], frames), axis=1).max() < CLOSE


@pytest.mark.parametrize("tops", [1, 2])
def test_a_bvh_has_one_root_with_no_offset(tops, library, bend, tmp_path):
    rig = with_second_top_bone(make_rig()) if tops == 2 else make_rig()
    take = api.follow_curve(library, bend, rig, output=api.Output("object"))
    file = api.export(take, tmp_path / "walk.bvh")
    text = file.read_text()
    assert re.findall(r"ROOT (\S+)", text) == ["root" if tops == 2 else "Hips"]
    assert re.search(r"OFFSET (.*)", text)[1].split() == ["0.0000"] * 3
    assert_plays(file, heads(rig, BODY, frames_of(take)))


@pytest.mark.versions
@pytest.mark.parametrize("suffix", ENGINE_FILES)
def test_a_take_in_the_nla_on_negative_frames_is_whole_with_its_skin_and_prop(suffix, library, step, tmp_path):
    rig = dressed(fbx_like=True)
    (skin,) = rig.children
    prop = box((0.6, -0.3, 1.3), (0.7, 0.3, 1.5))
    bpy.context.view_layer.update()
    placed = prop.matrix_world.copy()
    prop.parent, prop.parent_type, prop.parent_bone = rig, "BONE", "LeftHand"
    prop.matrix_world = placed
    take = api.follow_curve(library, step, rig, frame_start=-10, output=api.Output(nla=True))
    body = heads(rig, BODY, frames_of(take))
    shapes = {obj.name: vertices(obj, 5) for obj in (skin, prop)}
    back, frames = assert_plays(api.export(take, tmp_path / f"walk{suffix}"), body)
    assert back.name == {".fbx": "Armature", ".glb": "Rig"}[suffix]
    assert bpy.data.objects["Cube"].parent_bone == "LeftHand"
    for name, shape in shapes.items():
        assert gap(vertices(bpy.data.objects[name], frames[15]), shape) < CLOSE


@pytest.mark.parametrize("suffix", [*ENGINE_FILES, ".bvh"])
def test_a_take_that_is_not_playing_is_written_whatever_the_playhead(suffix, library, bend, step, tmp_path):
    rig = make_rig(fingers=True)
    take = api.follow_curve(library, bend, rig)
    names = [*BODY, "LeftHandIndex3"]
    body = heads(rig, names, frames_of(take))
    api.follow_curve(library, step, rig, output=api.Output("object", nla=True))
    finger = rig.pose.bones["LeftHandIndex1"]
    drifting(finger)
    rig.animation_data.action_blend_type, rig.animation_data.action_influence = "ADD", 0.5
    rig.animation_data.nla_tracks[-1].is_solo = suffix == ".bvh"
    bpy.context.scene.frame_set(17)
    assert_plays(api.export(take, tmp_path / f"walk{suffix}"), body, names)


@pytest.mark.parametrize("suffix", [".fbx", ".bvh"])
def test_parents_constraints_and_the_artists_strips_count_as_blender_plays_them(suffix, library, bend, tmp_path):
    rig = make_rig(fingers=True)
    rig.pose.bones["LeftHandIndex1"].rotation_quaternion = (0.8, 0.6, 0, 0)
    rig.pose.bones["LeftHandIndex1"].keyframe_insert("rotation_quaternion", frame=50)
    rig.pose.bones["LeftHandIndex1"].rotation_quaternion = (1, 0, 0, 0)
    rig.pose.bones["LeftHandIndex1"].keyframe_insert("rotation_quaternion", frame=1)
    push_down(rig)
    take = api.follow_curve(library, bend, rig)
    rig.parent = empty()
    drifting(rig.parent)
    rig.pose.bones["Neck"].constraints.new("DAMPED_TRACK").target = rig.parent
    names = [*BODY, "LeftHandIndex3"]
    body = heads(rig, names, frames_of(take))
    assert_plays(api.export(take, tmp_path / f"walk{suffix}"), body, names)


@pytest.mark.parametrize(
    "how", ["hidden", "excluded", "rest position", "tweak mode", "edit mode", "pose mode", "mesh in edit mode"]
)
def test_a_character_is_written_and_shown_in_any_state(how, library, step, tmp_path):
    rig = dressed()
    (skin,) = rig.children
    take = api.follow_curve(library, step, rig)
    body, shape, name = heads(rig, BODY, frames_of(take)), vertices(skin, 20), skin.name
    seen = picture(take, tmp_path)
    if how == "hidden":
        for obj in (rig, skin):
            obj.hide_viewport = obj.hide_render = True
    elif how == "excluded":
        collection = bpy.data.collections.new("Cast")
        bpy.context.scene.collection.children.link(collection)
        for obj in (rig, skin):
            obj.users_collection[0].objects.unlink(obj)
            collection.objects.link(obj)
        bpy.context.view_layer.layer_collection.children["Cast"].exclude = True
    elif how == "rest position":
        rig.data.pose_position = "REST"
    elif how == "tweak mode":
        track = push_down(rig)
        rig.animation_data.nla_tracks.active = track
        track.select = track.strips[0].select = True
        rig.animation_data.use_tweak_mode = True
        assert rig.animation_data.action == take.action
    else:
        bpy.context.view_layer.objects.active = skin if how.startswith("mesh") else rig
        bpy.ops.object.mode_set(mode="POSE" if how == "pose mode" else "EDIT")
    before = state()
    file = api.export(take, tmp_path / "walk.fbx")
    assert np.abs(picture(take, tmp_path) - seen).max() < 0.02
    assert state() == before
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    _, frames = assert_plays(file, body)
    assert not any(obj.hide_viewport for obj in bpy.data.objects)
    assert gap(vertices(bpy.data.objects[name], frames[19]), shape) < CLOSE


@pytest.mark.versions
def test_an_overridden_character_is_written_under_its_own_name(library, step, tmp_path):
    collection = bpy.data.collections.new("Hero")
    rig = dressed()
    for obj in (rig, *rig.children):
        collection.objects.link(obj)
    bpy.data.libraries.write(str(tmp_path / "hero.blend"), {collection})
    bpy.data.batch_remove([collection, *rig.children, rig, rig.data])
    with bpy.data.libraries.load(str(tmp_path / "hero.blend"), link=True) as (_, wanted):
        wanted.collections = ["Hero"]
    scene, layer = bpy.context.scene, bpy.context.view_layer
    scene.collection.children.link(wanted.collections[0])
    layer.update()
    override = wanted.collections[0].override_hierarchy_create(scene, layer, do_fully_editable=True)
    rig, skin = sorted(override.objects, key=lambda obj: obj.type)
    take = api.follow_curve(library, step, rig)
    body, shape, before = heads(rig, BODY, frames_of(take)), vertices(skin, 20), state()
    file = api.export(take, tmp_path / "walk.fbx", root_motion=False)
    assert state() == before
    back, frames = assert_plays(file, body)
    assert back.name == "Rig"
    assert gap(vertices(back.children[0], frames[19]), shape) < CLOSE


def test_a_linked_character_is_written_with_the_take_that_it_came_with(library, step, tmp_path):
    take = api.follow_curve(library, step, dressed())
    rig, (skin,) = take.armature, take.armature.children
    body, shape, names = heads(rig, BODY, frames_of(take)), vertices(skin, 20), [rig.name, skin.name]
    bpy.data.libraries.write(str(tmp_path / "hero.blend"), {rig, skin})
    bpy.data.batch_remove([rig, skin])
    with bpy.data.libraries.load(str(tmp_path / "hero.blend"), link=True) as (_, wanted):
        wanted.objects = list(names)
    for obj in wanted.objects:
        bpy.context.scene.collection.objects.link(obj)
    before = state()
    file = api.export(api.take_of(wanted.objects[0]), tmp_path / "walk.glb")
    assert state() == before
    _, frames = assert_plays(file, body)
    assert gap(vertices(bpy.data.objects[names[1]], frames[19]), shape) < CLOSE


def test_rigify_is_written_as_one_tree_of_deform_bones(library, bend, tmp_path):
    rig = rigify_human()
    skin = api.add_mannequin(rig)
    take = api.follow_curve(library, bend, rig)
    names = [f"DEF-{part}" for part in PARTS]
    deforming = {bone.name for bone in rig.data.bones if bone.use_deform}
    body, bent = heads(rig, names, frames_of(take)), vertices(skin, 30)
    name = skin.name
    for file in [api.export(take, tmp_path / f"walk{suffix}") for suffix in (*ENGINE_FILES, ".bvh")]:
        back, frames = assert_plays(file, body, names)
        assert set(back.data.bones.keys()) == deforming | {"root"}
        parents = {bone.name: bone.parent and bone.parent.name for bone in back.data.bones}
        assert [name for name in parents if parents[name] == "root"] == ["DEF-spine"]
        assert parents["DEF-thigh.L"] == "DEF-spine"
        assert parents["DEF-shoulder.R"] == "DEF-spine.003"
        assert parents["DEF-upper_arm.R"] == "DEF-shoulder.R"
        assert parents["DEF-f_index.01.L"] == "DEF-palm.01.L"
        if file.suffix != ".bvh":
            shape = vertices(bpy.data.objects[name], frames[29])
            assert gap(shape, bent) < 0.03  # no engine has bendy bones, such as the chest's under a turned neck
            assert abs(shape[:, 2].min() - bent[:, 2].min()) < CLOSE


def test_deform_bones_that_only_copy_controls_get_the_controls_hierarchy(library, step, tmp_path):
    rig = make_rig(root=True)
    take = api.follow_curve(library, step, rig)
    wanted = {f"D-{bone.name}": f"D-{bone.parent.name}" for bone in rig.data.bones["Hips"].children_recursive}
    controls = [bone.name for bone in rig.data.bones if bone.parent]
    bpy.ops.object.mode_set(mode="EDIT")
    bones = rig.data.edit_bones
    for name in controls:
        copy = bones.new(f"D-{name}")
        copy.head, copy.tail, copy.roll, copy.parent = (
            bones[name].head,
            bones[name].tail,
            bones[name].roll,
            bones["root"],
        )
        bones[name].use_deform = False
    bpy.ops.object.mode_set(mode="OBJECT")
    for name in controls:
        constraint = rig.pose.bones[f"D-{name}"].constraints.new("COPY_TRANSFORMS")
        constraint.target, constraint.subtarget = rig, name
    api.set_bone_map(rig, {"head": "Head"} | MAPPED)
    names = [f"D-{name}" for name in BODY]
    body = heads(rig, names, frames_of(take))
    back, _ = assert_plays(api.export(take, tmp_path / "walk.glb"), body, names)
    assert {bone.name: bone.parent.name for bone in back.data.bones if bone.parent} == wanted | {"D-Hips": "root"}


MAPPED = {
    f"{part}.{side[0]}": side + bone
    for side in ("Left", "Right")
    for part, bone in zip(
        ("thigh", "shin", "foot", "toe", "shoulder", "upper_arm", "forearm", "hand"),
        ("UpLeg", "Leg", "Foot", "ToeBase", "Shoulder", "Arm", "ForeArm", "Hand"),
        strict=True,
    )
}


@pytest.mark.parametrize("suffix", ENGINE_FILES)
def test_the_knight_keeps_its_texture_and_the_weapons_that_render(suffix, characters, library, step, tmp_path):
    rig = imported(characters / "Knight.glb")
    bpy.data.objects["2H_Sword"].hide_render = True
    take = api.follow_curve(library, step, rig, output=api.Output("hips"))
    shapes = {name: vertices(bpy.data.objects[name], 12) for name in ("1H_Sword", "Knight_Helmet", "Knight_LegLeft")}
    texture = np.array(bpy.data.images["knight_texture"].pixels[:4096])
    back, frames = read_back(api.export(take, tmp_path / f"walk{suffix}"))
    assert np.abs(heads(back, ["root"], frames)[..., 2]).max() < CLOSE  # though its ankles are high for its legs
    assert "2H_Sword" not in bpy.data.objects
    assert bpy.data.objects["1H_Sword"].parent_bone == "handslot.r"
    for name, shape in shapes.items():
        assert gap(vertices(bpy.data.objects[name], frames[11]), shape) < CLOSE
    assert np.array_equal(bpy.data.images["knight_texture"].pixels[:4096], texture)


@pytest.mark.parametrize("suffix", [pytest.param(".fbx", marks=pytest.mark.versions), ".glb", ".gltf"])
def test_packed_painted_and_saved_textures_are_inside_the_file(suffix, library, step, tmp_path):
    rig = make_rig()
    colours = {"packed": (1, 0, 0, 1), "packed too": (0, 1, 0, 1), "painted": (0, 0, 1, 1), "saved": (1, 1, 0, 1)}
    for kind, colour in colours.items():
        image = bpy.data.images.new(kind, 4, 4)
        image.pixels = colour * 16
        if kind.startswith("packed"):
            image.pack()
        elif kind == "saved":
            image.filepath_raw = str(tmp_path / "saved.png")
            image.save()
        material = bpy.data.materials.new(kind)
        material.use_nodes = True
        tree = material.node_tree
        node, tint = tree.nodes.new("ShaderNodeTexImage"), tree.nodes.new("ShaderNodeGamma")
        node.image = image
        tree.links.new(node.outputs["Color"], tint.inputs["Color"])
        tree.links.new(tint.outputs["Color"], tree.nodes["Principled BSDF"].inputs["Base Color"])
        prop = box((0, 0, 0), (0.1, 0.1, 0.1))
        prop.parent = rig
        prop.data.materials.append(material)
    take = api.follow_curve(library, step, rig)
    before = state()
    file = api.export(take, tmp_path / f"walk{suffix}")
    assert state() == before
    (tmp_path / "saved.png").unlink()
    assert list(tmp_path.iterdir()) == [file]
    read_back(file)
    for kind, colour in colours.items():
        node = next(node for node in bpy.data.materials[kind].node_tree.nodes if node.type == "TEX_IMAGE")
        assert node.image.pixels[:4] == pytest.approx(colour, abs=0.01)


@pytest.mark.parametrize("suffix", ENGINE_FILES)
@pytest.mark.parametrize("modifier", [None, "MIRROR"])
def test_modifiers_are_applied_and_driven_shape_keys_play(modifier, suffix, library, bend, step, tmp_path):
    rig = make_rig()
    skin = box((0.1, -0.1, 1), (0.3, 0.1, 1.2))
    skin.parent = rig
    skin.vertex_groups.new(name="Spine").add(range(8), 1, "REPLACE")
    if modifier:
        skin.modifiers.new("Other", modifier).mirror_object = rig
    skin.modifiers.new("Armature", "ARMATURE").object = rig
    skin.shape_key_add(name="Basis")
    key = skin.shape_key_add(name="Bulge")
    for point in key.data:
        point.co *= 1.5
    driver = key.driver_add("value").driver
    driver.type = "SUM"
    variable = driver.variables.new()
    variable.type = "LOC_DIFF"
    for target, bone in zip(variable.targets, ("LeftFoot", "RightFoot"), strict=True):
        target.id, target.bone_target = rig, bone
    take = api.follow_curve(library, bend, rig)
    shapes = {frame: vertices(skin, 1 + frame) for frame in (10, 14, 18, 22)}
    api.follow_curve(library, step, rig, frame_start=200)
    _, frames = read_back(api.export(take, tmp_path / f"walk{suffix}"))
    (back,) = [obj for obj in bpy.data.objects if obj.vertex_groups]
    assert back.data.shape_keys.key_blocks.keys() == ["Basis", "Bulge"]
    for frame, shape in shapes.items():
        assert gap(vertices(back, frames[frame]), shape) < CLOSE


@pytest.mark.parametrize("suffix", ENGINE_FILES)
def test_props_held_by_an_empty_or_a_constraint_go_along(suffix, library, bend, step, tmp_path):
    rig, holder = make_rig(), empty()
    holder.parent, holder.parent_type, holder.parent_bone = rig, "BONE", "RightHand"
    drifting(holder)
    thrown, hat = box((0, 0, 0), (0.1, 0.2, 0.3)), box((-0.1, -0.1, 1.8), (0.1, 0.1, 1.9))
    thrown.parent = holder
    thrown.scale.x *= -1
    constraint = hat.constraints.new("CHILD_OF")
    constraint.target, constraint.subtarget = rig, "Head"
    bpy.context.view_layer.update()
    take = api.follow_curve(library, bend, rig)
    shapes = {obj.name: vertices(obj, 40) for obj in (thrown, hat)}
    api.follow_curve(library, step, rig)
    _, frames = read_back(api.export(take, tmp_path / f"walk{suffix}"))
    assert bpy.data.objects["Cube.001"].parent_bone == "Head"
    for name, shape in shapes.items():
        assert gap(vertices(bpy.data.objects[name], frames[39]), shape) < CLOSE


@pytest.mark.parametrize("suffix", [*ENGINE_FILES, ".bvh"])
def test_a_scene_in_centimetres_is_written_life_size(suffix, centimetres, library, tmp_path):
    rig = make_rig(size=100)
    take = api.follow_curve(library, api.create_curve([(0, 0), (2, 0)]), rig)
    body = heads(rig, BODY, frames_of(take)) / 100
    assert 1.4 < body[0, 1, 2] < 1.8
    assert_plays(api.export(take, tmp_path / f"walk{suffix}"), body)


@pytest.mark.versions
def test_gltf_runs_from_zero_at_the_scenes_true_rate(library, step, tmp_path):
    bpy.context.scene.render.fps, bpy.context.scene.render.fps_base = 24, 1.001
    take = api.follow_curve(library, step, make_rig(), frame_start=300)
    document = glb_document(api.export(take, tmp_path / "walk.glb", name="Scene"))
    (animation,) = document["animations"]
    clocks = [document["accessors"][sampler["input"]] for sampler in animation["samplers"]]
    assert animation["name"] == "Scene"
    assert {clock["min"][0] for clock in clocks} == {0}
    assert max(clock["max"][0] for clock in clocks) == pytest.approx((take.frame_end - 300) * 1.001 / 24, rel=1e-5)


def test_fbx_runs_from_zero_at_the_scenes_true_rate_and_rests_as_the_rig_does(library, step, tmp_path):
    render = bpy.context.scene.render
    render.fps, render.fps_base = 24, 1.001
    rig = make_rig()
    rest = np.array([rig.data.bones[name].head_local for name in BODY])
    rig.location, rig.rotation_euler.z = (5, 5, 0), 1
    take = api.follow_curve(library, step, rig, frame_start=300)
    body, file = heads(rig, BODY, frames_of(take)), api.export(take, tmp_path / "walk.fbx")
    render.fps, render.fps_base = 30, 1
    back, frames = read_back(file)
    # The importer puts time zero on frame 1, and counts 24 frames to a second.
    assert back.animation_data.action.frame_range[:] == pytest.approx((1, 1 + (len(body) - 1) * 1.001), abs=1e-3)
    assert render.fps / render.fps_base == pytest.approx(24 / 1.001, rel=1e-4)
    assert norm(heads(back, BODY, frames[:1]) - body[0]).max() < CLOSE
    assert norm(np.array([back.matrix_world @ back.data.bones[name].head_local for name in BODY]) - rest).max() < CLOSE


@pytest.mark.parametrize("suffix", ENGINE_FILES)
def test_a_crowd_is_separate_bodies_that_are_seen_only_while_they_walk(suffix, library, tmp_path):
    takes = api.crowd(library, [api.create_curve([(0, 0), (4, 0)])], 3, over=2, targets=[dressed()])
    first = min(take.frame_start for take in takes)
    wanted = {}
    for take in takes:
        skin = vertices(take.armature.children[0], take.frame_start + 20)
        wanted[take.armature.name] = heads(take.armature, BODY, frames_of(take)), frames_of(take) - first, skin
    bpy.context.scene.frame_set(first - 5)
    _, frames = read_back(api.export(takes, tmp_path / f"crowd{suffix}"))
    for n, (name, (body, own, skin)) in enumerate(wanted.items()):
        walker = bpy.data.objects[name]
        (mesh,) = walker.children
        assert not walker.hide_viewport and not mesh.hide_viewport
        bones = [f"{name}:{bone}" if n else bone for bone in BODY]
        assert norm(heads(walker, bones, frames[own]) - body).max() < CLOSE
        assert gap(vertices(mesh, frames[own[20]]), skin) < CLOSE
        for frame in np.delete(frames, own)[[0, -1]]:
            assert np.ptp(vertices(mesh, frame), axis=0).max() < CLOSE
        if own[0] > 0:  # between frames, it grows where it stands
            assert norm(heads(walker, bones[:1], [frames[own[0]] - 0.5]) - body[0, 0]).max() < 0.1


@pytest.mark.parametrize("layer", ["active action", "strip"])
def test_the_artists_layer_over_a_take_is_written(layer, library, step, tmp_path):
    rig = make_rig()
    take = api.follow_curve(library, step, rig, output=api.Output(nla=True))
    plain = heads(rig, BODY, frames_of(take))
    rig.pose.bones["LeftArm"].rotation_quaternion = (0.8, 0.6, 0, 0)
    rig.pose.bones["LeftArm"].keyframe_insert("rotation_quaternion", frame=1)
    if layer == "strip":
        push_down(rig).strips[0].blend_type = "COMBINE"
    body = heads(rig, BODY, frames_of(take))
    assert norm(body - plain).max() > 0.1
    assert_plays(api.export(take, tmp_path / "walk.bvh"), body)


def test_a_clip_in_place_of_a_take_is_not_written(library, step, tmp_path):
    take = api.follow_curve(library, step, output=api.Output(nla=True))
    body = heads(take.armature, BODY, frames_of(take))
    actions.assign(take.armature, library.clips[0].action)
    assert_plays(api.export(take, tmp_path / "walk.bvh"), body)


def test_strips_that_were_moved_or_slowed_keep_their_timing(library, step, tmp_path):
    takes = [api.follow_curve(library, step, make_rig(), output=api.Output(nla=True)) for _ in range(2)]
    strip = takes[1].armature.animation_data.nla_tracks[-1].strips[0]
    strip.frame_start_ui, strip.scale = 11, 2
    frames, name = np.arange(1, round(strip.frame_end) + 1), takes[1].armature.name
    body = heads(takes[1].armature, BODY, frames[10:])
    _, read = read_back(api.export(takes, tmp_path / "both.glb"))
    assert len(read) == len(frames)
    assert norm(heads(bpy.data.objects[name], [f"{name}:{bone}" for bone in BODY], read[10:]) - body).max() < CLOSE


def nodes_in(file):
    """Each node's name, and its parent's if it has one."""
    if file.suffix == ".glb":
        nodes = glb_document(file)["nodes"]
        parents = {child: node["name"] for node in nodes for child in node.get("children", ())}
        return [(node["name"], parents.get(n)) for n, node in enumerate(nodes)]
    sections = {section.id: section.elems for section in parse_fbx.parse(str(file))[0].elems}
    models = [each for each in sections[b"Objects"] if each.id == b"Model"]
    names = {model.props[0]: model.props[1].partition(b"\0")[0].decode() for model in models}
    links = [link.props[1:3] for link in sections[b"Connections"]]
    parents = {child: names[parent] for child, parent in links if parent in names}
    return [(name, parents.get(key)) for key, name in names.items()]


@pytest.mark.parametrize("name", ["Hero", "root"])
def test_unreal_takes_the_bone_with_the_travel_for_the_root(name, library, step, tmp_path):
    """It takes the top node, unless that is named Armature. The artist's own object of that name keeps it."""
    rig, other = make_rig(), empty()
    rig.name, other.name = name, "Armature"
    nodes = nodes_in(api.export(api.follow_curve(library, step, rig), tmp_path / "walk.fbx"))
    assert [node for node in nodes if node[1] in (None, "Armature")] == [("Armature", None), ("root", "Armature")]
    assert (rig.name, other.name) == (name, "Armature")


@pytest.mark.parametrize("suffix", ENGINE_FILES)
def test_no_two_nodes_share_a_name_and_props_stay_on_their_own_bones(suffix, library, step, tmp_path):
    takes = []
    for name, prop_name in (("root", "Head"), ("Bob", "hips")):
        rig, prop = dressed(), box((0, 0, 0), (0.1, 0.1, 0.1))
        rig.name, prop.name = name, prop_name
        prop.parent, prop.parent_type, prop.parent_bone = rig, "BONE", "LeftHand"
        takes.append(api.follow_curve(library, step, rig))
    nodes = nodes_in(api.export(takes, tmp_path / f"both{suffix}"))
    assert len({name.lower() for name, _ in nodes}) == len(nodes)
    assert {("root", "root_2"), ("Bob:root", "Bob"), ("Head_2", "LeftHand"), ("hips_2", "Bob:LeftHand")} <= set(nodes)


def state():
    """Everything of the artist's that writing a file might disturb."""
    context = bpy.context
    found = [contents(), context.scene, context.scene.frame_current, context.mode, context.view_layer.objects.active]
    found += [context.selected_objects, context.preferences.addons.keys(), context.preferences.is_dirty]
    found += [(action.name, action.users, action.use_fake_user) for action in bpy.data.actions]
    found += [(image.filepath, bool(image.packed_file), image.is_dirty) for image in bpy.data.images]
    found += [area.spaces[0].region_3d.view_perspective for area in context.screen.areas if area.type == "VIEW_3D"]
    for obj in bpy.data.objects:
        found += [
            obj.name,
            obj.hide_viewport,
            obj.hide_render,
            obj.mode,
            np.round([obj.matrix_world, obj.matrix_basis], 5).tolist(),
        ]
        found += [np.round(bone.matrix_basis, 5).tolist() for bone in (obj.pose.bones if obj.pose else ())]
        if data := obj.animation_data:
            found += [data.action, data.action_blend_type, data.action_influence, data.use_tweak_mode]
            found += [(track.is_solo, track.mute, [strip.mute for strip in track.strips]) for track in data.nla_tracks]
    return found


@pytest.mark.parametrize("suffix", [".fbx", pytest.param(".glb", marks=pytest.mark.versions), ".bvh", ".blend", ".png"])
def test_nothing_of_the_artists_changes_whenever_the_work_is_dropped(suffix, library, step, tmp_path):
    rig, scenery = dressed(), box((3, 3, 0), (4, 4, 1))
    take = api.follow_curve(library, step, rig, output=api.Output(nla=True))
    api.follow_curve(library, step, rig, seed=1)
    rig.parent = empty()
    for obj in (rig.parent, scenery):
        drifting(obj)
    rig.animation_data.action_blend_type = "COMBINE"
    bpy.ops.object.camera_add()
    bpy.context.scene.camera = bpy.context.object
    for area in bpy.context.screen.areas:
        if area.type == "VIEW_3D":
            area.spaces[0].region_3d.view_perspective = "CAMERA"
    bpy.context.scene.frame_set(7)
    rig.parent.location.y = scenery.location.y = -2  # changes that have no keys yet
    rig.pose.bones["Head"].rotation_quaternion = (0.6, 0.8, 0, 0)
    before, file = state(), tmp_path / f"walk{suffix}"

    def work():
        if suffix == ".png":
            return api.preview.work(take, file, frames=[3, 9], size=(32, 32))
        return api.export.work(take, file)

    slices = len(list(work()))
    assert state() == before
    file.write_text("earlier")
    for count in range(1, slices + 1):
        dropped = work()
        for _ in range(count):
            next(dropped)
        dropped.close()
        assert state() == before
        assert list(tmp_path.iterdir()) == [file] and file.read_text() == "earlier"


@pytest.mark.versions
@pytest.mark.parametrize(("suffix", "add_on"), [(".fbx", "io_scene_fbx"), (".glb", "io_scene_gltf2")])
def test_an_add_on_that_is_switched_off_is_asked_for_and_left_off(suffix, add_on, library, step, tmp_path):
    take = api.follow_curve(library, step, make_rig())
    file = api.export(take, tmp_path / f"walk{suffix}")
    addon_utils.disable(add_on, default_set=True)
    try:
        with pytest.raises(api.StridepathError, match="Tick it in Preferences"):
            next(api.export.work(take, file))
        with pytest.raises(api.StridepathError, match="Tick it in Preferences"):
            api.import_clips(file)
        assert addon_utils.check(add_on) == (False, False)
    finally:
        addon_utils.enable(add_on, default_set=True)


@pytest.mark.parametrize("suffix", [".bvh", ".fbx", ".blend"])
def test_the_longest_name_that_a_file_can_have_is_written(suffix, library, step, tmp_path):
    file = tmp_path / ("é" * ((os.pathconf(tmp_path, "PC_NAME_MAX") - len(suffix)) // 2) + suffix)
    assert api.export(api.follow_curve(library, step), file).stat().st_size > 1000


@pytest.mark.versions
def test_an_export_leaves_the_context_no_owner_that_opening_a_file_would_free(library, step, tmp_path):
    """With one, Blender 4.2 and 4.3 crash in the next glTF import."""
    api.export(api.follow_curve(library, step), tmp_path / "walk.fbx")
    assert bpy.context.id_data is None


def test_mistakes_are_refused_before_any_work(library, step, tmp_path):
    take, again = api.follow_curve(library, step), api.follow_curve(library, step)
    other, gone = api.follow_curve(library, step, make_rig()), api.follow_curve(library, step, make_rig())
    bpy.data.actions.remove(gone.action)
    (tmp_path / "folder.fbx").mkdir()
    fbx, png = tmp_path / "a.fbx", tmp_path / "a.png"
    mistakes = [
        (api.export, (take, tmp_path / ("x" * 300 + ".bvh")), {}, "too long"),
        (api.export, (take, tmp_path / ("x" * 300) / "a.bvh"), {}, "cannot be written"),
        (api.export, (take, tmp_path / "a\0.bvh"), {}, "character"),
        (api.export, (take, tmp_path / "folder.fbx"), {}, "is a folder"),
        (api.export, (take, tmp_path / "none" / "a.fbx"), {}, "folder does not exist"),
        (api.export, (take, tmp_path / "a.obj"), {}, "must end in"),
        (api.export, (take, None), {}, "named by a path"),
        (api.export, (gone, fbx), {}, "has been deleted"),
        (api.export, (gone, tmp_path / "a.blend"), {}, "has been deleted"),
        (api.export, (None, fbx), {}, "no takes"),
        (api.export, ([take.armature], fbx), {}, "Only takes"),
        (api.export, ([], fbx), {}, "no takes"),
        (api.export, ([take, again], fbx), {}, "one character cannot play at once"),
        (api.export, ([take, other], tmp_path / "a.bvh"), {}, "holds one character"),
        (api.export, (take, fbx, 5), {}, "must be text"),
        (api.export, (take, fbx), {"root_motion": "no"}, "True or False"),
        (api.preview, (gone, png), {}, "has been deleted"),
        (api.preview, (take, png, ["side"]), {}, "The view"),
        (api.preview, (take, png), {"frames": 5}, "list of frame numbers"),
        (api.preview, (take, png), {"frames": []}, "at least one frame"),
        (api.preview, (take, png), {"frames": [np.nan]}, "must be numbers"),
        (api.preview, (take, png), {"frames": ["1"]}, "must be numbers"),
        (api.preview, (take, png), {"frames": range(10_000)}, "too large"),
        (api.preview, (take, png), {"size": 100}, "a width and a height"),
        (api.preview, (take, png), {"size": (100, 0)}, "whole number"),
    ]
    before = state()
    for job, arguments, options, message in mistakes:
        with pytest.raises(api.StridepathError, match=message):
            next(job.work(*arguments, **options))
    assert state() == before and [file.name for file in tmp_path.iterdir()] == ["folder.fbx"]


@pytest.mark.parametrize("what", ["action", "armature"])
def test_a_take_that_is_deleted_midway_is_refused(what, library, step, tmp_path):
    take = api.follow_curve(library, step, make_rig())
    work = api.export.work(take, tmp_path / "walk.fbx")
    next(work)
    bpy.data.batch_remove([getattr(take, what)])
    with pytest.raises(api.StridepathError, match="has been deleted"):
        api.run(work)
    assert not list(tmp_path.iterdir())


def test_a_preview_shows_its_own_take_wherever_that_is_and_whatever_plays(library, bend, step, tmp_path):
    rig = dressed()
    take = api.follow_curve(library, bend, rig)
    playing = picture(take, tmp_path)
    assert wood(playing).sum() > 300
    early = api.follow_curve(library, bend, rig, frame_start=-50, output=api.Output("object", nla=True))
    api.follow_curve(library, step, rig)
    rig.animation_data.action_blend_type = "ADD"
    bpy.context.scene.frame_set(11)
    assert np.abs(picture(take, tmp_path) - playing).max() < 0.02
    assert (wood(picture(early, tmp_path, frame=-31)) != wood(playing)).sum() < 10


@pytest.mark.parametrize("moved_by", ["nothing", "its parent"])
def test_the_camera_follows_the_body_and_not_the_curve(moved_by, library, bend, tmp_path):
    take = api.follow_curve(library, bend, output=api.Output("none" if moved_by == "nothing" else "hips"))
    if moved_by == "its parent":
        take.armature.parent = empty()
        take.armature.parent.location = (20, 0, 5)
    rows, columns = np.nonzero(wood(picture(take, tmp_path, frame=45)))
    assert abs(columns.mean() - 48) < 8 and np.ptp(rows) > 60 and rows.min() > 2


def test_a_preview_of_a_scene_in_centimetres_is_that_of_one_in_metres(library, tmp_path, request):
    line = [(1, 1), (3, 1)]
    in_metres = picture(api.follow_curve(library, api.create_curve(line), make_rig()), tmp_path)
    request.getfixturevalue("centimetres")
    library.armature.scale = [100] * 3
    take = api.follow_curve(library, api.create_curve(line), make_rig(size=100))
    assert (np.abs(picture(take, tmp_path) - in_metres).max(axis=2) > 0.1).mean() < 0.01


def test_a_crowds_preview_does_not_depend_on_the_playhead(library, tmp_path):
    takes = api.crowd(library, [api.create_curve([(0, 0), (4, 0)])], 2, over=1)
    frame, pictures = max(take.frame_start for take in takes) + 20, []
    for playhead in (-20, frame):
        bpy.context.scene.frame_set(playhead)
        pictures += [picture(takes, tmp_path, frame), picture(takes[0], tmp_path, frame)]
    assert wood(pictures[0]).sum() > 40 and not wood(picture(takes, tmp_path, -20)).any()
    assert np.abs(np.array(pictures[:2]) - pictures[2:]).max() < 0.02
