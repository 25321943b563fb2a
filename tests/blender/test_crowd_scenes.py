import bpy
import numpy as np
import pytest
from staging import ball_slide, box, contents, heads, hips, joints, keys_of, make_rig
from stridepath import api


def streets():
    return [api.create_curve(ends) for ends in ([(0, 0), (10, 0)], [(10, 0), (0, 0)])]


def test_a_crowd_is_ordinary_objects_that_keep_apart_on_the_ground(library):
    rigs, floor = [make_rig(), make_rig(size=0.8)], box((-3, -3, 0), (13, 3, 0.4))
    mesh = api.add_mannequin(rigs[0]).data
    takes = api.crowd(library, streets(), 12, width=3, targets=rigs, ground=floor)
    (collection,) = {take.armature.users_collection for take in takes}
    assert (
        len(collection[0].objects) == 24
        and mesh.users == 7
        and {take.armature.data for take in takes} == {rig.data for rig in rigs}
    )
    places = np.full((12, max(take.frame_end for take in takes) + 1), np.nan, complex)
    for row, take in zip(places, takes, strict=True):
        row[take.frame_start : take.frame_end + 1] = take.track[:, :2] @ [1, 1j]
    a, b = np.triu_indices(12, 1)
    assert np.nanmin(np.abs(places[a] - places[b])) > 0.45

    late = max(takes, key=lambda take: take.frame_start)
    body = joints(late)
    assert np.abs(hips(body) - late.track[:, :2] @ [1, 1j]).max() < 1e-3
    assert ball_slide(body) < 0.5 and body[:, 6:8, 2].min() == pytest.approx(0.425, abs=0.01)
    for frame, hidden in (
        (late.frame_start - 1, True),
        (late.frame_start, False),
        (late.frame_end, False),
        (late.frame_end + 1, True),
    ):
        bpy.context.scene.frame_set(frame)
        assert [obj.hide_render for obj in (late.armature, *late.armature.children)] == [hidden] * 2


def test_one_walker_is_edited_and_made_again_alone(library):
    first, second = api.crowd(library, streets(), 2)
    untouched, route = keys_of(second.action), api.route_curve(first.armature)
    route.data.splines[0].points[-1].co = (9, 4, 0, 1)
    again = api.redo_walker(library, first.armature, route)
    assert abs(hips(joints(again))[-1] - (9 + 4j)) < 0.05 and again.frame_end == first.frame_end
    assert keys_of(second.armature.animation_data.action) == untouched and first.action.users


def test_a_mix_of_gaits_fills_areas_from_the_first_frame():
    library = api.load_sample()
    areas = api.Areas(box((0, -3, 0), (2, 3, 0.01)), box((18, -3, 0), (20, 3, 0.01)), [box((9, -1, 0), (11, 1, 2))])
    takes = api.crowd(library, [areas], 8, labels={"walk": 3, "run": 1}, full=True, frame_start=5)
    assert {take.frame_start for take in takes} == {5}
    assert sum(np.median(take.record["label"]) == 2 for take in takes) == 2
    assert min(np.abs(take.track[:, :2] - [10, 0]).max(axis=1).min() for take in takes) > 1.2


def test_a_crowd_that_cannot_fit_changes_nothing(library):
    curves = streets()
    before = contents()
    with pytest.raises(api.StridepathError, match=r"200 walkers do not fit.* \d+ would"):
        api.crowd(library, curves, 200, full=True)
    assert contents() == before


def test_an_animated_object_and_a_file_become_walkers(library, tmp_path):
    proxy = box((-0.2, -0.2, 0), (0.2, 0.2, 1.8))
    for frame, x in ((10, 0), (130, 4), (190, 4), (310, 8)):
        proxy.location.x = x
        proxy.keyframe_insert("location", frame=frame)
    (take,) = api.follow_routes(library, proxy)
    wanted = [bpy.context.scene.frame_set(frame) or proxy.location.x for frame in range(10, 311)]
    body = joints(take)
    assert take.frame_start == 10 and np.abs(hips(body) - wanted).mean() < 0.1 and body[:, 6:8, 2].min() < 0.04
    assert np.ptp(body[135:165, 6:8], axis=0).max() < 0.002

    (tmp_path / "routes.csv").write_text('agent,time,x,y\n"=a/b ""x""",1,0,0\n"=a/b ""x""",5,0,5\n')
    (take,) = api.follow_routes(library, tmp_path / "routes.csv", frame_start=101)
    assert (
        take.armature.name == '=a/b "x"'
        and np.abs(heads(take.armature, ["Hips"], [191])[0, 0, :2] - [0, 2.5]).max() < 0.1
    )


@pytest.mark.parametrize("suffix", [".png", ".mp4"])
def test_a_preview_shows_the_motion_and_leaves_the_settings(suffix, library, curve, tmp_path):
    take, render = api.follow_curve(library, curve), bpy.context.scene.render
    before = contents(), render.engine, render.filepath, render.resolution_x, bpy.context.scene.frame_current
    file = api.preview(take, tmp_path / f"take #1{suffix}", "side", frames=[20, 28], size=(96, 64))
    assert (contents(), render.engine, render.filepath, render.resolution_x, bpy.context.scene.frame_current) == before
    assert list(tmp_path.iterdir()) == [file]
    if suffix == ".mp4":
        assert bpy.data.movieclips.load(str(file)).frame_duration == 2
    else:
        pixels = np.array(bpy.data.images.load(str(file)).pixels).reshape(64, 2, 96, 4)
        wood = pixels[..., 0] > pixels[..., 2] + 0.1
        assert wood[20:].sum(axis=(0, 2)).min() > 30 and (wood[:, 0] != wood[:, 1]).sum() > 15


def sloping_floor():
    floor = box((-3, -3, -0.2), (13, 3, 0))
    floor.rotation_euler.y, floor.location.z = -0.1, 0.5
    return floor


def assert_kept_its_settings(take):
    assert take.report.engine == "matching" and len(take.action.pose_markers) > 8
    assert take.armature.animation_data.action is None and len(take.armature.animation_data.nla_tracks) == 1
    assert np.abs(hips(joints(take)) - take.track[:, :2] @ [1, 1j]).max() < 1e-3 and take.armature.location.x > 9


@pytest.mark.versions
def test_a_walker_keeps_its_settings_when_it_is_appended_and_made_again(library, tmp_path):
    output = api.Output("object", markers=True, nla=True)
    (first,) = api.crowd(library, streets()[:1], 1, ground=sloping_floor(), engine="matching", output=output)
    rise, name = np.ptp(first.track[:, 2]), first.armature.name
    bpy.data.libraries.write(str(tmp_path / "walker.blend"), {first.armature})
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj != library.armature])
    with bpy.data.libraries.load(str(tmp_path / "walker.blend")) as (_, wanted):
        wanted.objects = [name]
    bpy.context.scene.collection.objects.link(wanted.objects[0])
    again = api.redo_walker(library, wanted.objects[0])
    assert_kept_its_settings(again)
    assert rise > 0.9 and np.ptp(again.track[:, 2]) == pytest.approx(rise, abs=0.02)
    level = box((-3, -3, -0.2), (13, 3, 0))
    assert np.ptp(api.redo_walker(library, again.armature, ground=level).track[:, 2]) < 1e-6


def test_a_walker_of_format_1_has_its_settings_read_from_its_keys(library):
    output = api.Output("object", markers=True, nla=True)
    (first,) = api.crowd(library, streets()[:1], 1, engine="matching", output=output)
    for name in ("engine", "output", "ground"):
        del first.action["stridepath_route"][name]
    assert_kept_its_settings(api.redo_walker(library, first.armature))


def test_the_sidebar_makes_and_redoes_walkers_with_its_settings_for_keys(library):
    settings = bpy.context.scene.stridepath
    settings.curve, settings.crowd.count, settings.engine = streets()[0], 1, "matching"
    settings.travel, settings.markers, settings.nla = "object", True, True
    settings.crowd.hold = False
    bpy.ops.stridepath.make_crowd()
    (walker,) = (obj for obj in bpy.data.collections["Crowd"].objects if obj.type == "ARMATURE")
    first = api.take_of(walker).action
    settings.travel, settings.markers, settings.nla, settings.engine = "auto", False, False, "graph"
    bpy.context.view_layer.objects.active = walker
    bpy.ops.stridepath.redo_walker()
    assert api.take_of(walker).action != first
    assert_kept_its_settings(api.take_of(walker))


def test_a_walkers_report_says_how_long_it_took(library, curve):
    assert all(take.report.compute_s > 0 for take in api.crowd(library, [curve], 2))
