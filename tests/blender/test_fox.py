"""A four-legged pack whose gallop is keyed by hand."""

import bpy
import numpy as np
import pytest
from staging import box, heads, imported
from stridepath import api


@pytest.fixture
def fox(characters):
    rig = imported(characters / "Fox.glb")
    rig.scale = [0.01] * 3
    return api.library_from_actions(rig, bpy.data.actions)


def test_its_gallop_plants_every_paw_without_sinking(fox):
    take = api.follow_curve(fox, api.create_curve([(0, 0), (6, 0)]), label="run")
    hip = heads(take.armature, [api.bone_map(take.armature)["thigh.L"]], range(take.frame_start, take.frame_end))
    assert take.report.foot_slide_cm_s < 1 and hip[..., 2].min() > 0.37


def test_it_runs_up_stairs_faster_than_it_walks_them(fox):
    profile = np.c_[np.r_[-2, np.repeat(1 + 0.2 * np.arange(12), 2), 8], np.repeat(0.08 * np.arange(13), 2)]
    mesh = bpy.data.meshes.new("stairs")
    faces = [(n, n + 2, n + 3, n + 1) for n in range(0, 2 * len(profile) - 2, 2)]
    mesh.from_pydata([(x, y, z) for x, z in profile for y in (-2, 2)], [], faces)
    stairs = bpy.data.objects.new("stairs", mesh)
    bpy.context.scene.collection.objects.link(stairs)
    line = api.create_curve([(0, 0), (4, 0)])
    walk, run = (api.follow_curve(fox, line, label=gait, ground=stairs).report.duration_s for gait in ("walk", "run"))
    assert run < 0.75 * walk


def house_stairs():
    steps = [box((2 + 0.28 * n, -0.6, 0.17 * n), (7, 0.6, 0.17 * (n + 1))) for n in range(6)]
    for step in steps:
        step.name = "Step"
    return [box((-2, -2, -0.1), (7, 2, 0)), *steps]


@pytest.mark.parametrize("way", [1, -1])
def test_a_small_fox_takes_house_stairs_with_each_paw_on_every_tread(way, fox):
    fox.armature.scale = [0.007] * 3
    take = api.follow_curve(fox, api.create_curve([(0, 0, 0), (5, 0, 1.02)][::way]), ground=house_stairs())
    assert not take.report.faults
    for leg in (0, 1):
        treads = take.footprints[take.footprints[:, 1] == leg, 7] / 0.17
        assert set(np.round(treads)) == set(range(7))


@pytest.mark.parametrize(("scale", "highest"), [(0.004, "0.11"), (0.0055, "0.15")])
def test_stairs_that_are_beyond_it_are_refused_with_a_height_that_would_do(scale, highest, fox):
    fox.armature.scale = [scale] * 3
    with pytest.raises(api.StridepathError, match=f"'Step.* are 0.17 m high, and this character can take {highest} m"):
        api.follow_curve(fox, api.create_curve([(0, 0), (5, 0)]), ground=house_stairs())
