import bpy
import pytest
from making import samples, write_bvh
from saving import Files
from stridepath import api


@pytest.fixture(autouse=True)
def empty_scene():
    if bpy.context.object and bpy.context.object.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    kinds = (
        "objects",
        "actions",
        "armatures",
        "meshes",
        "curves",
        "collections",
        "materials",
        "images",
        "texts",
        "libraries",
    )
    bpy.data.batch_remove([block for kind in kinds for block in getattr(bpy.data, kind)])
    scene = bpy.context.scene
    scene.property_unset("stridepath")
    scene.property_unset("stridepath_script")
    scene.unit_settings.scale_length = 1
    scene.render.fps, scene.render.fps_base, scene.frame_start, scene.frame_end, scene.frame_current = 30, 1, 1, 250, 1


@pytest.fixture
def files(tmp_path):
    """For a test that saves and opens files, or changes the scenes or their units."""
    yield Files(tmp_path)
    Files.start_afresh()


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """A few of the sample's clips as BVH files."""
    folder = tmp_path_factory.mktemp("clips")
    for name in ("walk", "walk veer 30", "walk veer 130", "walk turn 90"):
        write_bvh(folder / f"{name}.bvh", samples()[name].motion)
    return folder


@pytest.fixture
def library(folder):
    return api.import_clips(folder)


@pytest.fixture
def curve():
    return api.create_curve([(1, 1), (4, 1), (6, 3), (6, 5)], bezier=True)
