"""The API is in metres in any scene, and feet stay planted far from the origin."""

import bpy
import numpy as np
import pytest
from staging import PARTS, animate, assert_plays, box, empty, hips, joints, make_rig, slide_seen
from stridepath import api
from stridepath.core.arrays import to_xy
from stridepath.scene.keys import carriage
from stridepath.scene.sets.curves import create_curve_from_stroke, read_path

UTM = np.array([691_234.5, 5_336_789.25])


def shots(folder, tmp_path, unit):
    """Takes of every kind, in a scene whose unit is this many metres."""
    bpy.context.scene.unit_settings.scale_length = unit
    library, rig = api.import_clips(folder), make_rig(size=1 / unit, root=True)
    rig.location = np.array([1, 2, 0.5]) / unit
    curve, floor = api.create_curve([(0, 0), (4, 1)]), box(np.array([-9, -9, 0]) / unit, np.array([9, 9, 0.3]) / unit)
    statue, runner = empty(location=np.array([2, 3, 0]) / unit), empty()
    animate(runner, "location", {1: (0, 0, 0), 100: (3 / unit, 0, 0)})
    (tmp_path / "route.csv").write_text("agent,time,x,y\na,0,1,1\na,3,4,1\n")
    yield api.follow_curve(library, curve, speed=1.1, ground=floor, cues=[api.Cue(2, wait=1, facing=statue)])
    yield api.follow_curve(library, curve, rig, output=api.Output("object", tolerance=0.01))
    yield api.wander(library, 2, target=rig, radius=2)
    yield from api.follow_routes(library, tmp_path / "route.csv", targets=[rig])
    yield from api.follow_routes(library, runner)
    yield from api.crowd(library, [curve], 1, width=1)
    driver = api.driver(library, target=rig)
    for _ in range(40):
        driver.step((1.2, 0))
    yield driver.bake()


@pytest.mark.parametrize("unit", [0.01, 0.3048])
def test_takes_are_the_same_in_metres_whatever_the_scenes_unit(unit, folder, tmp_path):
    usual = [joints(take) for take in shots(folder, tmp_path, 1.0)]
    bpy.data.batch_remove(list(bpy.data.objects))
    for take, wanted in zip(shots(folder, tmp_path, unit), usual, strict=True):
        body = assert_plays(take, unit)
        assert body.shape == wanted.shape and np.abs(body - wanted).max() < 0.01


def test_the_sample_its_mannequin_and_a_drawn_path_are_life_size_in_centimetres():
    bpy.context.scene.unit_settings.scale_length = 0.01
    (mannequin,) = api.load_sample().armature.children
    curve = create_curve_from_stroke(np.linspace((0, 0, 0), (5, 0, 0), 20))
    bpy.context.view_layer.update()
    assert mannequin.dimensions.z == pytest.approx(178, abs=10)
    assert curve.dimensions.x == pytest.approx(500, abs=2) and read_path(curve)[0].length == pytest.approx(5, abs=0.02)


def exact_joints(take):
    """As `joints`, but with the object's transform applied in double precision."""
    names, found = api.bone_map(take.armature), []
    for frame in range(take.frame_start, take.frame_end + 1):
        bpy.context.scene.frame_set(frame)
        local = np.array([take.armature.pose.bones[names[part]].head for part in PARTS], np.float64)
        matrix = np.array(take.armature.matrix_world, np.float64)
        found.append(local @ matrix[:3, :3].T + matrix[:3, 3])
    return np.array(found)


@pytest.mark.parametrize("travel", ["root", "object"])
def test_feet_stay_planted_kilometres_from_the_character(travel, library):
    curve = api.create_curve([(7000, -5000), (7004, -4999)])
    take = api.follow_curve(library, curve, make_rig(root=True, fbx_like=True), output=api.Output(travel))
    assert slide_seen(assert_plays(take)) < 0.05


def test_a_long_walk_takes_its_object_along_without_a_jump(library, monkeypatch):
    monkeypatch.setattr(carriage, "REACH", 2.0)
    take = api.follow_curve(library, api.create_curve([(0, 0), (7, 0)]), make_rig(root=True))
    assert np.abs(np.diff(hips(joints(take, step=0.5)))).max() < 0.03 and take.armature.location.x > 5
    assert_plays(take)


@pytest.mark.parametrize("engine", ["graph", "matching"])
def test_a_curve_and_its_ground_at_map_coordinates_give_the_same_walk(engine, library):
    bodies = []
    for origin in (np.zeros(2), UTM):
        floor = box((-9, -9, 0), (9, 9, 0.3))
        floor.location.xy, floor.rotation_euler.y = origin.round(), 0.1
        curve = api.create_curve(np.array([(0.1, 0.2), (3, 1), (4, 3)]) + origin.round(), bezier=True)
        take = api.follow_curve(library, curve, engine=engine, ground=floor)
        bodies.append(exact_joints(take) - np.r_[origin.round(), 0])
    assert bodies[0].shape == bodies[1].shape and np.abs(bodies[0] - bodies[1]).max() < 2e-3


def test_routes_in_map_coordinates_are_brought_to_the_origin_together(library, tmp_path):
    rows = [f"{name},{t},{UTM[0] + x},{UTM[1] + 1.2 * t}" for name, x in (("a", 0), ("b", 3)) for t in (0, 3)]
    (tmp_path / "map.csv").write_text("\n".join(["agent,time,x,y", *rows]))
    a, b = api.follow_routes(library, tmp_path / "map.csv")
    assert abs(hips(assert_plays(a))[0] - (34.5 - 10.75j)) < 0.05 and abs(to_xy(b.track - a.track)[0] - 3) < 0.05
    assert "x = 691200, y = 5336800" in a.report.notes[-1]
    a, _ = api.follow_routes(library, tmp_path / "map.csv", origin=tuple(UTM))
    assert abs(to_xy(a.track[0])) < 0.05
