"""Keypoints and depth are compared with Blender's own render of the artist's scene."""

import json
import zipfile

import bpy
import numpy as np
import pytest
from data import need
from mathutils import Matrix, Vector
from staging import animate, box, contents, empty, imported, make_rig, push_down
from stridepath import api, cli
from stridepath.core.video.keypoints import NAMES

JOINTS = NAMES[2:14]
BEADS = [(r, g, b) for r in (0, 0.2, 1) for g in (0, 1) for b in (0.2, 1)]  # a colour for each
SIZE = (200, 150)
FIRST = 9  # a frame in mid stride
WITHIN = 1.0  # pixels


@pytest.fixture(autouse=True)
def scene(files):
    scene = bpy.context.scene
    scene.render.resolution_x, scene.render.resolution_y = SIZE
    scene.render.resolution_percentage = 100
    scene.camera = camera((5.5, 0.7, 1.5))
    return scene


@pytest.fixture
def take(library):
    return walk(library, make_rig())


def walk(library, rig, **options):
    return api.follow_curve(library, api.create_curve([(0, 0), (2, 0)]), rig, **options)


def camera(place, aim=(0.5, 0, 0.8)):
    obj = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    bpy.context.scene.collection.objects.link(obj)
    obj.location = place
    obj.rotation_euler = (Vector(aim) - obj.location).to_track_quat("-Z", "Y").to_euler()
    obj.data.lens, obj.data.clip_end = 70, 10_000
    return obj


def add_beads(armature, radius=0.04):
    bones = api.bone_map(armature)
    for joint, colour in zip(JOINTS, BEADS, strict=True):
        bpy.ops.mesh.primitive_ico_sphere_add(radius=radius)
        bead = bpy.context.object
        bead.color = (*colour, 1)
        follow = bead.constraints.new("COPY_LOCATION")
        follow.target, follow.subtarget = armature, bones[joint]


def pixels(file):
    """(height, width, 4) from 0 to 1, with the top row first."""
    image = bpy.data.images.load(str(file))
    found = np.array(image.pixels[:]).reshape(image.size[1], image.size[0], 4)[::-1]
    bpy.data.images.remove(image)
    return found


def rendered(time, folder):
    scene = bpy.context.scene
    scene.render.engine, scene.render.film_transparent, scene.render.dither_intensity = "BLENDER_WORKBENCH", True, 0
    scene.display.shading.light, scene.display.shading.color_type, scene.display.render_aa = "FLAT", "OBJECT", "OFF"
    scene.render.image_settings.file_format, scene.render.image_settings.color_mode = "OPEN_EXR", "RGBA"
    scene.render.filepath = str(folder / "render.exr")
    scene.frame_set(int(time // 1), subframe=time % 1)
    bpy.ops.render.render(write_still=True)
    return pixels(folder / "render.exr")


def unzipped(file):
    with zipfile.ZipFile(file) as archive:
        return np.array([pixels(archive.extract(name, file.with_suffix("")))[..., :3] for name in archive.namelist()])


def keypoints(takes, folder, **options):
    (file,) = api.control_video(takes, keypoints=folder / "keypoints.json", **options)
    return json.loads(file.read_text())


def triples(record, person=0):
    return dict(zip(NAMES, np.reshape(record["people"][person]["pose_keypoints_2d"], (-1, 3)), strict=False))


def seen(record):
    return {name for name, triple in triples(record).items() if triple[2]}


def assert_matches_render(take, folder, first=FIRST, **options):
    """On the second of two pictures, which falls between the scene's frames."""
    files = {"keypoints": folder / "keypoints.json", "depth": folder / "depth.zip"}
    api.control_video(take, **files, **{"frames": (first, first + 4), "fps": 8.5} | options)
    record = json.loads(files["keypoints"].read_text())[1]
    assert record["scene_frame"] == pytest.approx(first + 30 / 8.5, abs=1e-3)
    if "size" in options:
        render = bpy.context.scene.render
        render.resolution_x, render.resolution_y = options["size"]
    picture = rendered(record["scene_frame"], folder)
    for joint, colour in zip(JOINTS, BEADS, strict=True):
        rows, columns = np.nonzero(np.abs(picture - (*colour, 1)).max(axis=2) < 0.05)
        x, y, confidence = triples(record)[joint]
        assert confidence == 1 and np.hypot(columns.mean() + 0.5 - x, rows.mean() + 0.5 - y) < WITHIN, joint
    covered = picture[..., 3] > 0.5
    assert ((unzipped(files["depth"])[1, ..., 0] > 0) != covered).sum() < 0.03 * covered.sum()


def animated(scene, take):
    scene.camera.parent = empty()
    animate(scene.camera.parent, "location", {1: (0, -0.8, 0), 25: (0, 0.8, 0)})
    animate(scene.camera.data, "lens", {1: 45, 25: 85})
    scene.camera.scale = (2, 3, 0.5)


def shifted(scene, take):
    scene.camera.data.shift_x, scene.camera.data.shift_y = 0.2, -0.03


def orthographic(scene, take):
    scene.camera.data.type, scene.camera.data.ortho_scale, scene.camera.data.shift_x = "ORTHO", 2.6, 0.1


def portrait(scene, take):
    scene.render.resolution_x, scene.render.resolution_y, scene.render.resolution_percentage = 240, 400, 50
    scene.camera.data.shift_x = 0.1


def fitted_upright(scene, take):
    scene.camera.data.sensor_fit, scene.camera.data.sensor_height, scene.camera.data.shift_x = "VERTICAL", 30, 0.2


def anamorphic(scene, take):
    scene.render.pixel_aspect_y, scene.camera.data.shift_x = 1.5, 0.1


def cut_by_markers(scene, take):
    for frame, obj in ((1, scene.camera), (FIRST + 3, camera((5, -1.5, 2))), (FIRST + 4, camera((-5, 0, 1)))):
        scene.timeline_markers.new("", frame=frame).camera = obj


def tracking_a_moved_strip(scene, take):
    strip = push_down(take.armature).strips[0]
    strip.frame_start_ui -= 12
    aim = empty()
    follow = aim.constraints.new("COPY_LOCATION")
    follow.target, follow.subtarget = take.armature, "Hips"
    scene.camera.constraints.new("TRACK_TO").target = aim
    scene.camera.hide_viewport, scene.camera.data.lens = True, 60


@pytest.mark.parametrize(
    "change",
    [animated, shifted, orthographic, portrait, fitted_upright, anamorphic, cut_by_markers, tracking_a_moved_strip],
)
def test_keypoints_and_depth_are_where_blender_renders_the_joints(change, scene, take, tmp_path):
    add_beads(take.armature)
    change(scene, take)
    assert_matches_render(take, tmp_path)


def test_another_aspect_is_framed_as_blender_frames_it(scene, take, tmp_path):
    add_beads(take.armature)
    shifted(scene, take)
    assert_matches_render(take, tmp_path, size=(150, 210))


def test_a_scene_in_centimetres_with_an_imported_rig(scene, library, tmp_path):
    scene.unit_settings.scale_length = 0.01
    library.armature.scale = [100] * 3
    scene.camera.location *= 100
    take = walk(library, make_rig(size=100, fbx_like=True, seed=1, a_pose=0.7), frame_start=-20)
    add_beads(take.armature, 4)
    assert_matches_render(take, tmp_path, first=-12)
    points = triples(keypoints(take, tmp_path, frames=(-12, -12))[0])
    assert points["ear.R"][0] < points["eye.R"][0] < points["eye.L"][0] < points["ear.L"][0]
    assert 8 < points["neck"][1] - points["nose"][1] < 25


def test_a_take_that_is_not_playing_is_followed_by_the_camera(scene, library, take, tmp_path):
    track = scene.camera.constraints.new("TRACK_TO")
    track.target, track.subtarget = take.armature, "Hips"
    playing = keypoints(take, tmp_path, fps=2)
    api.follow_curve(library, api.create_curve([(0, 3), (0, 5)]), take.armature)
    assert keypoints(take, tmp_path, fps=2) == playing and len(seen(playing[1])) > 14


@pytest.mark.parametrize(
    ("preset", "fps", "size", "step", "points"),
    [("wan-480", 16, (832, 480), 4, 18), ("wan-animate", 30, (1280, 720), 4, 20), ("ltx", 24, (768, 512), 8, 18)],
)
def test_a_preset_sets_the_rate_size_and_count(preset, fps, size, step, points, scene, take, tmp_path):
    records = keypoints(take, tmp_path, preset=preset)
    times = np.array([record["scene_frame"] for record in records])
    assert len(records) % step == 1 and times[-1] <= take.frame_end < times[-1] + step * 30 / fps
    assert times == pytest.approx(1 + np.arange(len(times)) * 30 / fps)
    assert (records[0]["canvas_width"], records[0]["canvas_height"]) == size and len(triples(records[0])) == points
    portrait(scene, take)
    (upright,) = keypoints(take, tmp_path, preset=preset, frames=(1, 1))
    assert (upright["canvas_height"], upright["canvas_width"]) == size


def test_what_the_camera_cannot_see_is_left_out(scene, take, tmp_path):
    def record(place, aim):
        scene.camera = camera(place, aim)
        return keypoints(take, tmp_path, frames=(FIRST, FIRST))[0]

    assert seen(record((6, 0, 1), (0, 0, 1))) == set(NAMES[:18])
    assert seen(record((-6, 0, 1), (0, 0, 1))) == set(NAMES[1:14])
    assert seen(record((0.3, 6, 1), (0.3, 0, 1))) == set(NAMES[:18]) - {"eye.R", "ear.R"}
    assert seen(record((3, 0, 0.2), (0, 0, 0.2))) == {"shin.L", "shin.R", "foot.L", "foot.R"}
    assert record((6, 0, 1), (12, 0, 1))["people"] == []


def test_the_face_fits_a_large_head(take, tmp_path):
    def ears():
        points = triples(keypoints(take, tmp_path, frames=(FIRST, FIRST))[0])
        return points["ear.L"][0] - points["ear.R"][0]

    bare = ears()
    body = api.add_mannequin(take.armature)
    assert ears() == pytest.approx(bare, rel=0.2)
    for vertex in body.data.vertices:
        if body.vertex_groups[vertex.groups[0].group].name == "Head":
            vertex.co = Matrix.Diagonal((3, 1, 1)) @ vertex.co
    assert ears() == pytest.approx(3 * bare, rel=0.2)


def test_walkers_are_absent_outside_their_takes(scene, library, tmp_path):
    takes = api.crowd(library, [api.create_curve([(0, 0), (3, 0)])], 2, over=1)
    scene.camera = camera((1.5, -12, 1), (1.5, 0, 1))
    for record in keypoints(takes, tmp_path, frames=(-3, max(take.frame_end for take in takes) + 3)):
        walking = [[n] for n, take in enumerate(takes) if take.frame_start <= record["scene_frame"] <= take.frame_end]
        assert [person["person_id"] for person in record["people"]] == walking
    first = min(take.frame_start for take in takes)
    api.control_video(takes, depth=tmp_path / "depth.zip", frames=(first - 1, first), size=(64, 48))
    before, entered = unzipped(tmp_path / "depth.zip")
    assert not before.any() and entered.any()


def test_a_body_with_no_arms_has_no_arm_points(library, tmp_path):
    rig = make_rig()
    bpy.ops.object.mode_set(mode="EDIT")
    for bone in [bone for bone in rig.data.edit_bones if any(part in bone.name for part in ("Arm", "Hand", "Shou"))]:
        rig.data.edit_bones.remove(bone)
    bpy.ops.object.mode_set(mode="OBJECT")
    (record,) = keypoints(walk(library, rig), tmp_path, frames=(FIRST, FIRST))
    assert seen(record) == set(NAMES[:18]) - set(NAMES[2:8])


def test_four_legs_are_refused_by_name_and_have_depth(tmp_path):
    fox = imported(need("characters") / "Fox.glb")
    fox.name, fox.scale = "Reynard", [0.01] * 3
    take = walk(api.library_from_actions(fox, bpy.data.actions), fox)
    with pytest.raises(api.StridepathError, match="'Reynard' is on four legs"):
        keypoints(take, tmp_path)
    assert unzipped(*api.control_video(take, depth=tmp_path / "depth.zip", frames=(1, 1), size=(32, 32))).any()


def test_depth_is_inverse_over_one_range_whatever_the_view_transform(scene, take, tmp_path):
    scene.view_settings.exposure, scene.view_settings.gamma = 2, 0.5
    scene.camera = camera((0, 10, 1), (0, 20, 1))
    box((-20, 18, -20), (20, 19, 20))
    near = box((-5, 12, -5), (0, 12.1, 5))
    box((-5, 11, -5), (5, 11.1, 5)).hide_render = True
    animate(near, "delta_location", {1: (0, 0, 0), 2: (0, 2, 0)})
    options = {"depth": tmp_path / "depth.zip", "frames": (1, 2), "size": (32, 16)}
    greys = 255 * unzipped(*api.control_video(take, **options))[:, 8, [4, 28]]
    halfway = 255 * (1 / 4 - 1 / 8) / (1 / 2 - 1 / 8)
    assert np.abs(greys - np.array([[255, 0], [halfway, 0]])[..., None]).max() < 1
    assert not unzipped(*api.control_video(take, **options, scenery=False)).any()


def test_the_movie_has_the_frames_colours_and_rate(take, tmp_path):
    options = {"preset": "wan-480", "frames": (1, 10), "size": (320, 240)}
    frames = unzipped(*api.control_video(take, tmp_path / "pose.zip", **options))
    x, y, _ = triples(keypoints(take, tmp_path, **options)[0])["shin.R"].astype(int)
    assert frames[0, y, x].tolist() == [0, 1, 1]
    swapped = unzipped(*api.control_video(take, tmp_path / "swapped.zip", swap_colours=True, **options))
    assert np.array_equal(swapped, frames[..., ::-1])
    (movie,) = api.control_video(take, tmp_path / "pose #1.mp4", **options)
    clip = bpy.data.movieclips.load(str(movie))
    assert (clip.frame_duration, clip.fps, tuple(clip.size)) == (5, 16, (320, 240))
    played = pixels(movie)[..., :3]
    assert np.abs(played[y, x] - frames[0, y, x]).max() < 0.1 and np.abs(played - frames[0]).mean() < 0.005


def test_stopping_at_any_step_leaves_the_scene_and_the_files_as_they_were(scene, take, tmp_path):
    cut_by_markers(scene, take)
    animated(scene, take)
    scene.frame_set(5)
    scene.camera.parent.location.z = take.armature.pose.bones["Hips"].location.x = 0.25  # not keyed yet
    folder = tmp_path / "out"
    folder.mkdir()
    files = [folder / name for name in ("pose.mp4", "keypoints.json", "depth.zip")]
    files[0].write_text("old")

    def state():
        settings = [getattr(scene.render, p.identifier) for p in scene.render.bl_rna.properties]
        unkeyed = scene.camera.parent.location.z, take.armature.pose.bones["Hips"].location.x
        return contents(), repr(settings), scene.frame_current_final, scene.camera, scene.camera.data.lens, unkeyed

    def work():
        return api.control_video.work(take, *files, frames=(FIRST + 3, FIRST + 3), size=(32, 32))

    before = state()
    for stage in ("Reading takes", "Drawing poses", "Rendering depth", "Drawing depth"):
        begun = work()
        next(progress for progress in begun if progress.stage == stage)
        begun.close()
        assert state() == before and list(folder.iterdir()) == files[:1] and files[0].read_text() == "old"
    assert api.run(work()) == files and state() == before and set(folder.iterdir()) == set(files)


def test_mistakes_are_refused_before_any_work(scene, take, tmp_path):
    folder = tmp_path / "out"
    folder.mkdir()

    def refused(message, takes=take, **options):
        with pytest.raises(api.StridepathError, match=message):
            next(api.control_video.work(takes, **{"pose": folder / "pose.zip"} | options))

    refused("at least one", pose=None)
    refused("must end in", pose=folder / "pose.png")
    refused("both pose and depth", depth=folder / "pose.zip")
    refused("no takes", [])
    refused("one character", [take, take])
    refused("wan-480", preset="wan")
    refused("before its first", frames=(5, 4))
    refused("a first and a last", frames=range(10))
    refused("at most 20,000", frames=(1, 100_000))
    refused("`fps`", fps=0)
    refused("`size`", size=(8, 8))
    refused("True or False", scenery="no")
    scene.render.resolution_x = 8000
    refused("8000 x 150")
    scene.camera.data.type = "PANO"
    refused("not a perspective or orthographic")
    scene.camera = None
    refused("has none")
    assert not list(folder.iterdir())


def test_the_sidebar_and_the_command_line_write_what_the_api_does(scene, library, tmp_path):
    scene.stridepath.curve = api.create_curve([(0, 0), (2, 0)])
    scene.stridepath_video.preset, scene.stridepath_video.span, scene.frame_end = "ltx", "SCENE", 12
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"), copy=True)
    bpy.ops.stridepath.generate()
    expected = keypoints(api.take_of(library.armature), tmp_path, preset="ltx", frames=(1, 12))
    bpy.ops.stridepath.pose_video(filepath=str(tmp_path / "pressed.zip"))
    assert json.loads((tmp_path / "pressed_keypoints.json").read_text()) == expected and len(expected) == 9
    scene.stridepath_video.preset, scene.frame_end = "scene", 1
    bpy.ops.stridepath.depth_video(filepath=str(tmp_path / "depth.zip"))
    assert unzipped(tmp_path / "depth.zip").max() == 1

    words = ["--keypoints", str(tmp_path / "typed.json"), "--pose-video", str(tmp_path / "typed.zip"), "--quiet"]
    assert cli.main(["--scene", str(tmp_path / "shot.blend"), "--report", str(tmp_path / "report.json"), *words]) == 0
    assert json.loads((tmp_path / "typed.json").read_text()) == expected
    assert len(zipfile.ZipFile(tmp_path / "typed.zip").namelist()) == 9
    assert cli.main(["--sample", "--points", "0,0 2,0", *words]) == 1
