import bpy
import numpy as np
import pytest
from staging import assert_follows, ball_slide, box, contents, hips, joints, keys_of, make_rig
from stridepath import api
from stridepath.core.arrays import norm
from stridepath.scene.keys import actions
from stridepath.scene.sets.curves import read_path

POINTS = [(0, 0), (3, 1), (5, 4), (2, 6), (-1, 4)]


def shown(curve):
    bpy.context.view_layer.update()
    mesh = curve.evaluated_get(bpy.context.evaluated_depsgraph_get()).to_mesh()
    return np.array([curve.matrix_world @ vertex.co for vertex in mesh.vertices])


def assert_same_line(path, vertices):
    assert len(path.points) - path.closed == len(vertices)
    assert norm(path.points[:, None] - vertices).min(axis=1).max() < 1e-4


@pytest.mark.versions
@pytest.mark.parametrize("cyclic", [False, True])
@pytest.mark.parametrize("kind", ["POLY", "BEZIER", "NURBS"])
def test_the_path_is_the_centre_line_that_the_viewport_shows(kind, cyclic):
    curve = api.create_curve(POINTS, cyclic=cyclic, bezier=kind == "BEZIER")
    if kind == "NURBS":
        curve.data.splines[0].type = "NURBS"
    curve.parent = bpy.data.objects.new("Parent", None)
    bpy.context.scene.collection.objects.link(curve.parent)
    curve.parent.location, curve.parent.rotation_euler.z, curve.scale = (1, 2, 3), 0.7, (2, -1, 1)
    bare = shown(curve)
    curve.data.bevel_depth, curve.data.extrude = 0.2, 0.1
    before, (path, notes) = contents(), read_path(curve)
    assert_same_line(path, bare)
    assert path.closed == cyclic and not notes and contents() == before


def test_modifiers_that_bend_count_and_those_that_make_faces_do_not():
    curve = api.create_curve(POINTS, bezier=True)
    plain, twist = shown(curve), curve.modifiers.new("Bend", "SIMPLE_DEFORM")
    twist.deform_method, twist.deform_axis = "BEND", "Z"
    bent = shown(curve)
    curve.modifiers.new("Wall", "SCREW")
    assert_same_line(read_path(curve)[0], bent)
    assert np.abs(bent - plain).max() > 0.3


@pytest.mark.parametrize("kind", ["POLY", "NURBS"])
def test_of_several_splines_the_active_one_is_followed_and_named(kind, library):
    curve = api.create_curve([(0, 0), (4, 0)])
    other = curve.data.splines.new(kind)
    other.points.add(1)
    other.points.foreach_set("co", [0, 2, 0, 1, 0, 6, 0, 1])
    other.use_endpoint_u, other.order_u = True, 2
    for index, end, word in ((None, 4, "first"), (1, 6j, "active")):
        curve.data.splines.active = None if index is None else curve.data.splines[index]
        take = api.follow_curve(library, curve)
        assert abs(hips(joints(take))[-1] - end) < 0.02 and f"2 splines; the {word} one" in take.report.notes[0]


def test_a_curve_with_no_length_is_named(library):
    curve = api.create_curve([(0, 0), (1, 0)], "Dot")
    curve.data.splines[0].points[1].co = (0, 0, 0, 1)
    with pytest.raises(api.StridepathError, match="'Dot' has no length"):
        api.follow_curve(library, curve)
    curve.data.splines.clear()
    curve.data.splines.new("BEZIER")
    with pytest.raises(api.StridepathError, match="'Dot' has fewer than two points"):
        api.follow_curve(library, curve)


def test_two_kilometres_are_walked_to_the_end(library):
    take = api.follow_curve(library, api.create_curve([(0, 0), (2000, 0)]))
    assert np.allclose(take.track[-1], [2000, 0, 0], atol=0.01) and take.report.foot_slide_cm_s < 0.1
    assert np.abs(np.diff(take.track, 2, axis=0)).max() * 900 < 10


@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ"])
def test_locked_frames_keep_their_keys_when_the_end_is_dragged(library, mode):
    for bone in (rig := make_rig(root=True)).pose.bones:
        bone.rotation_mode = mode
    curve = api.create_curve([(0, 0), (5.5, 0), (8, 0)])
    first = api.follow_curve(library, curve, rig)
    locked = int(np.searchsorted(np.array(first.record["distance"]), 5))
    curve.data.splines[0].points[2].co = (10, 4.5, 0, 1)
    second = api.follow_curve(library, curve, rig, lock=(1, locked), seed=3)
    assert keys_of(second.action, 1, locked) == keys_of(first.action, 1, locked)
    assert_follows(second, curve)
    assert norm(np.diff(joints(second, step=0.5)[2 * locked - 20 : 2 * locked + 30], axis=0)).max() < 0.1


def test_a_lock_in_the_middle_is_led_into_and_out_of(library):
    curve = api.create_curve([(0, 0), (6, 0), (12, 3)], bezier=True)
    first = api.follow_curve(library, curve, frame_start=10)
    second = api.follow_curve(library, curve, lock=(130, 190), seed=5)
    assert keys_of(second.action, 130, 190) == keys_of(first.action, 130, 190)
    assert keys_of(second.action, 10, 100) != keys_of(first.action, 10, 100) and second.frame_start == 10
    assert norm(np.diff(assert_follows(second, curve), 2, axis=0)).max() * 900 < 70
    curve.location.y = 3
    with pytest.raises(api.StridepathError, match=r"locked frames are [23]\.\d m away"):
        api.follow_curve(library, curve, lock=(130, 190))


@pytest.mark.parametrize("start", [(4, 0), (6, 2)])
@pytest.mark.parametrize("standing", [False, True])
def test_a_take_carries_on_from_an_action(library, start, standing):
    first = api.follow_curve(library, api.create_curve([(0, 0), (4, 0)]), end_standing=standing)
    second = api.follow_curve(library, api.create_curve([start, (9, 3)]), after=first.action)
    assert keys_of(second.action, 2, first.frame_end) == keys_of(first.action, 2, first.frame_end)
    body = joints(second)
    assert (
        abs(hips(body)[-1] - (9 + 3j)) < 0.02
        and ball_slide(body) < 0.5
        and norm(np.diff(body, 2, axis=0)).max() * 900 < 70
    )


def test_cues_stay_in_place_when_the_curve_is_edited(library):
    curve, lamp = api.create_curve([(0, 0), (2, 0), (9, 0)]), box((4.5, 3, 0), (5.5, 4, 1))
    api.store_cues(curve, [api.Cue(5, wait=1, facing=lamp), api.Cue(label="walk", frames=(3, 9))])
    curve.data.splines[0].points[0].co = (-3, 0, 0, 1)
    assert api.cues_of(curve) == [api.Cue(8, wait=1, facing=lamp), api.Cue(label="walk", frames=(3, 9))]
    body = joints(api.follow_curve(library, curve, cues=api.cues_of(curve)))
    across = body[:, 0] - body[:, 1]
    assert ((np.abs(hips(body) - 5) < 0.05) & (across[:, 0] < -0.98 * norm(across))).sum() >= 30


def test_the_ground_is_the_floor_near_the_curve_and_not_the_bridge_over_it(library):
    ground = bpy.data.collections.new("Ground")
    for low, high in (((-2, -2, -1), (12, 2, 0.3)), ((3, -4, 2.6), (5, 4, 2.9)), ((7, -2, 0), (12, 2, 0.45))):
        ground.objects.link(box(low, high))
    body = joints(api.follow_curve(library, api.create_curve([(0, 0), (10, 0)]), ground=ground))
    balls = body[:, 6:8].reshape(-1, 3)
    assert np.percentile(balls[balls[:, 0] < 6.5, 2], [0, 30]) == pytest.approx(0.325, abs=0.005)
    assert balls[balls[:, 0] > 7, 2].min() == pytest.approx(0.475, abs=0.005) and balls[:, 2].max() < 0.7
    with pytest.raises(api.StridepathError, match="nowhere under"):
        api.follow_curve(library, api.create_curve([(0, 9), (10, 9)]), ground=ground)


@pytest.mark.parametrize("flipped", [False, True])
def test_steps_that_stand_on_a_floor_are_climbed_whichever_way_their_normals_point(library, flipped):
    steps = [box((3 + 0.5 * n, -1, 0), (9, 1, 0.17 * (n + 1))) for n in range(6)]
    for step in steps * flipped:
        step.data.flip_normals()
    ground = [box((-2, -2, -1), (12, 2, 0)), *steps]
    balls = joints(api.follow_curve(library, api.create_curve([(0, 0), (8, 0)]), ground=ground))[:, 6:8].reshape(-1, 3)
    assert balls[balls[:, 0] > 5.6, 2].min() == pytest.approx(1.045, abs=0.005)


def test_with_no_ground_the_curves_own_height_is_walked(library):
    body = joints(api.follow_curve(library, api.create_curve([(0, 0, 2), (3, 0, 2), (7, 0, 3), (10, 0, 3)])))
    balls = body[:, 6:8].reshape(-1, 3)
    assert np.percentile(balls[:, 2] - np.interp(balls[:, 0], [3, 7], [2, 3]), [0, 30]) == pytest.approx(
        0.025, abs=0.015
    )


def test_hand_edits_in_a_locked_range_survive_with_their_handles(library, curve):
    first = api.follow_curve(library, curve)
    fcurve = next(c for c in actions.curves(first.action) if c.data_path == 'pose.bones["Head"].rotation_quaternion')
    key = fcurve.keyframe_points[20]
    key.interpolation, key.handle_right_type, key.handle_right = "BEZIER", "FREE", (21.5, 0.5)
    second = api.follow_curve(library, curve, lock=(1, 50), seed=2)
    kept = next(c for c in actions.curves(second.action) if c.data_path == fcurve.data_path).keyframe_points[20]
    assert (kept.interpolation, tuple(kept.handle_right)) == ("BEZIER", (21.5, 0.5))
