import bpy
import numpy as np
import pytest
from saving import FORMAT_1, brought, select_only
from stridepath import api
from stridepath.scene.sets.curves import read_path
from stridepath.scene.sets.targets import aim_cue
from stridepath.scene.store.lengths import shown


def distances(curve):
    return [cue.at for cue in api.cues_of(curve)]


def with_waits(curve, *metres):
    api.store_cues(curve, [api.Cue(at, wait=1) for at in metres])
    return curve


def move_point(curve, index, x, y):
    curve.data.splines[0].points[index].co = (x, y, 0, 1)


@pytest.mark.parametrize("bezier", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_cues_ride_on_the_object_through_any_moving_applying_and_setting_of_origins(seed, bezier):
    random = np.random.default_rng(seed)
    curve = with_waits(api.create_curve([(0, 0), (4, 0), (4, 3), (2, -2)], bezier=bezier), 0, 1, 3.9, 8)
    shares = np.array(distances(curve)) / read_path(curve)[0].length
    select_only(curve)
    for step in random.integers(4, size=14):
        if step == 0:
            curve.location = random.uniform(-50, 50, 3)
            curve.rotation_euler.z = random.uniform(-3, 3)
            curve.scale = [random.uniform(0.5, 2)] * 3
        elif step == 1:
            location, rotation, scale = (bool(value) for value in random.integers(2, size=3))
            bpy.ops.object.transform_apply(
                location=location, rotation=rotation or location, scale=True if location else scale
            )
        elif step == 2:
            bpy.context.scene.cursor.location = random.uniform(-5, 5, 3)
            bpy.ops.object.origin_set(type="ORIGIN_CURSOR")
        else:
            bpy.ops.object.origin_set(type="ORIGIN_GEOMETRY")
    assert distances(curve) == pytest.approx(shares * read_path(curve)[0].length, abs=2e-3)


def test_a_cue_stays_in_the_world_when_the_curve_is_edited():
    curve = with_waits(api.create_curve([(0, 0), (8, 0)]), 5)
    move_point(curve, 1, 12, 0)
    assert distances(curve) == [5]
    move_point(curve, 0, -2, 0)
    assert distances(curve) == [7]
    move_point(curve, 1, 3, 0)
    assert distances(curve) == [5]
    move_point(curve, 1, 8, 0)
    assert distances(curve) == [7]


def test_cues_keep_to_their_pass_of_a_path_that_doubles_back():
    curve = with_waits(api.create_curve([(0, 0), (4, 0), (0, 0)]), 0, 3.6, 3.99, 4, 4.01, 4.4, 8)
    assert distances(curve) == [0, 3.6, 3.99, 4, 4.01, 4.4, 8]
    with_waits(curve, 3.6, 4.4)
    move_point(curve, 0, -2, 0)
    assert distances(curve) == [5.6, 6.4]
    move_point(curve, 2, 0, 0.4)
    assert distances(curve) == pytest.approx([5.6, 6.4], abs=0.01)


def test_cues_keep_to_their_lap_when_the_curve_is_scaled():
    square = [(0, 0), (2, 0), (2, 2), (0, 2)]
    curve = with_waits(api.create_curve([*square, *square]), 1, 9)
    curve.scale = (3, 3, 3)
    assert distances(curve) == [3, 27]


def test_a_format_1_cue_stays_put_when_the_transform_is_applied(files):
    files.open(FORMAT_1)
    select_only(bpy.data.objects["Path"])
    bpy.ops.object.transform_apply()
    assert distances(bpy.data.objects["Path"])[:3] == [1, 2.5, 5.5]


@pytest.mark.parametrize("in_viewport", [False, True])
def test_a_cue_faces_where_a_deleted_object_last_was(in_viewport, files):
    curve, statue = api.create_curve([(0, 0), (8, 0)]), bpy.data.objects.new("Statue", None)
    bpy.context.scene.collection.objects.link(statue)
    statue.location = (2, -5, 0)
    api.store_cues(curve, [api.Cue(2, facing=statue)])
    statue.location = (5, 3, 0)
    select_only(statue)
    if in_viewport:
        bpy.ops.object.delete()
    else:
        bpy.data.objects.remove(statue)
    files.reopen()
    curve = bpy.data.objects["Path"]
    assert api.cues_of(curve)[0].facing == pytest.approx(np.pi / 4)
    curve.stridepath_cues[0].at = 5
    assert api.cues_of(curve)[0].facing == pytest.approx(np.pi / 2)
    curve.stridepath_cues[0].facing_object = None
    curve.stridepath_cues[0].facing = 1
    assert api.cues_of(curve)[0].facing == 1


@pytest.mark.versions
def test_an_override_can_move_add_and_replace_cues(files):
    with_waits(api.create_curve([(0, 0), (8, 0)]), 2)
    curve = brought(files.put_away(), "Path", "override")
    bpy.context.scene.stridepath.curve = curve
    curve.stridepath_cues[0].at = 3
    bpy.ops.stridepath.add_cue(kind="WAIT")
    files.reopen()
    curve = bpy.context.scene.stridepath.curve
    assert distances(curve) == [3, 5.5]
    with_waits(curve, 1, 6, 7)
    files.reopen()
    assert distances(bpy.context.scene.stridepath.curve) == [1, 6, 7]


def test_a_linked_curves_cues_are_read_but_not_changed(files):
    with_waits(api.create_curve([(0, 0), (8, 0)]), 2)
    curve = brought(files.put_away(), "Path", "link")
    with pytest.raises(api.StridepathError, match="'Path' is linked"):
        with_waits(curve, 1)
    assert distances(curve) == [2]


def test_cues_are_in_metres_in_a_scene_of_centimetres(files):
    bpy.context.scene.unit_settings.scale_length = 0.01
    curve, statue = api.create_curve([(0, 0), (8, 0)]), bpy.data.objects.new("Statue", None)
    bpy.context.scene.collection.objects.link(statue)
    statue.location = (500, 300, 0)
    api.store_cues(curve, [api.Cue(2, facing=statue)])
    (stored,) = curve.stridepath_cues
    assert getattr(stored, shown(stored, "at")) == pytest.approx(200)
    assert aim_cue(api.cues_of(curve)[0].split()[0], read_path(curve)[0], 1).facing == pytest.approx(np.pi / 4)
    move_point(curve, 0, -100, 0)
    bpy.data.objects.remove(statue)
    assert api.cues_of(curve) == [api.Cue(3, wait=0, facing=pytest.approx(np.pi / 4))]
