import json

import bpy
import numpy as np
import pytest
from building import block, distance_to, house, plane
from staging import animate, box, contents, staged
from stridepath import api
from stridepath.cli import jobs, requests
from stridepath.cli.names import pointer
from stridepath.scene.sets.curves import read_path
from stridepath.scene.sets.ground import load_scenery

TABLE = (2, 0), (3, 1.4)


def test_a_route_is_walked_up_open_treads_in_one_mesh_whose_normals_are_flipped(library):
    things = {**house(open_treads=True), "Roof": block((-2, -4, 4.6), (14, 4, 4.8))}
    ground = staged({"House": np.concatenate(list(things.values()))[:, ::-1]})
    curve = api.find_route((0, 0, 0), (13, 2, 2.04), ground)
    assert len(curve.data.splines[0].bezier_points) <= 11
    take = api.follow_curve(library, curve, ground=ground)
    assert take.track[-1] == pytest.approx([13, 2, 2.04], abs=0.02) and np.abs(np.diff(take.track[:, 2])).max() < 0.2
    assert not any("steered" in remark for remark in take.report.remarks())


def test_the_set_is_read_with_its_modifiers_and_instances_and_kept_until_it_changes():
    ground, kit = staged({"Floor": plane((-2, -4), (14, 4))}), staged({"Crate": block((0, 0, 0), (1, 3, 1))})
    wall, cutter = box((5, -4, 0), (5.2, 4, 2.6)), box((4, 1, -0.1), (6, 2, 2.1))
    wall.modifiers.new("Door", "BOOLEAN").object, cutter.display_type = cutter, "WIRE"
    crates = bpy.data.objects.new("Crates", None)
    crates.instance_type, crates.instance_collection, crates.location = "COLLECTION", kit, (7, 0, 0)
    for obj in (wall, cutter, crates):
        ground.objects.link(obj)
    line = read_path(api.find_route((0, 0), (10, 1.5), ground))[0].points
    assert (
        np.interp(5.1, *line.T[:2]) == pytest.approx(1.5, abs=0.08) and distance_to(line, (7, 0), (8, 3)).min() > 0.35
    )
    before = load_scenery(ground)
    assert load_scenery(ground) is before
    kit.objects[0].data.vertices[0].co.x -= 1
    kit.objects[0].data.update()
    assert load_scenery(ground) is not before


def test_a_set_can_be_read_while_a_mesh_with_a_modifier_is_edited():
    floor = bpy.context.view_layer.objects.active = box((-2, -2, -1), (6, 2, 0))
    floor.modifiers.new("Finer", "SUBSURF").subdivision_type = "SIMPLE"
    bpy.ops.object.mode_set(mode="EDIT")
    try:
        assert read_path(api.find_route((0, 0, 0), (4, 0, 0), floor))[0].length == pytest.approx(4, abs=0.01)
    finally:
        bpy.ops.object.mode_set(mode="OBJECT")


def test_a_route_is_in_metres_in_any_unit():
    units = bpy.context.scene.unit_settings
    units.scale_length = 0.01
    try:
        line = read_path(api.find_route((0, 0, 0), (8, 1, 0), staged(house(), 0.01), via=(0, -3)))[0].points
    finally:
        units.scale_length = 1
    assert line[-1] == pytest.approx([8, 1, 0], abs=1e-3) and line[:, 1].min() < -2.95
    assert distance_to(line, *TABLE).min() > 0.35


def test_a_graze_is_steered_and_a_wall_is_refused_with_an_offer_that_keeps_the_cues(library):
    settings = bpy.context.scene.stridepath
    ground = settings.ground_collection = staged(house())
    take = api.follow_curve(library, api.create_curve([(0, 0.2), (4.4, 0.2)]), ground=ground)
    assert distance_to(take.track, *TABLE).min() > 0.25 and "round 'Table'" in " ".join(take.report.remarks())
    curve = settings.curve = api.create_curve([(3, -2.5), (7, -2.5)])
    api.store_cues(curve, [api.Cue(3.5, wait=1)])
    before = contents()
    with pytest.raises(api.StridepathError, match=r"'Wall'.*Find the Way"):
        api.follow_curve(library, curve, ground=ground)
    assert contents() == before
    bpy.ops.stridepath.find_the_way()
    (cue,), path = api.cues_of(settings.curve), read_path(settings.curve)[0]
    assert path.at(cue.at) == pytest.approx([6.5, -2.5, 0], abs=0.05) and path.points[:, 1].max() > 1.3


def test_the_way_round_a_blocked_ring_is_a_ring(library):
    settings = bpy.context.scene.stridepath
    settings.ground_collection = staged(house())
    settings.curve = api.create_curve([(4, -2), (8, -1), (4, -0.5)], cyclic=True)
    bpy.ops.stridepath.find_the_way()
    path = read_path(settings.curve)[0]
    assert path.closed and np.abs(path.points[np.abs(path.points[:, 0] - 5.07) < 0.2, 1] - 1.5).max() < 0.15


def test_a_door_that_opens_does_not_refuse_a_curve(library):
    ground = staged({**house(), "Door": block((5.05, 1.05, 0), (5.09, 1.95, 2.1))})
    animate(ground.objects["Door"], "location", {1: (0, 0, 0), 10: (0, 1, 0)})
    assert api.follow_curve(library, api.create_curve([(4, 1.5), (6.5, 1.5)]), ground=ground).track[-1, 0] > 6.4


def test_the_way_to_a_seat_in_the_ground_goes_round_the_other_furniture(library):
    table = (2.2, 1.2, 0), (3.8, 1.9, 0.4)
    ground = staged(
        {"Floor": plane((-3, -3), (9, 7)), "Sofa": block((2, 3, 0), (4, 3.7, 0.43)), "Table": block(*table)}
    )
    sit = api.Sit(3, ground.objects["Sofa"], wait=0.5)
    track = api.follow_curve(library, api.create_curve([(0, 0), (6, 0)]), ground=ground, cues=[sit]).track
    assert distance_to(track, *table).min() > 0.25 and track[:, 1].max() > 3.05


@pytest.mark.parametrize(
    "arguments, message",
    [
        ({"goal": "there"}, "`goal` must be an object, or two or three"),
        ({"start": (0, np.nan, 0)}, "`start` must be"),
        ({"via": [(1, 2, 3, 4)]}, "`via` must be"),
        ({"goal": (0, 0, 0)}, "where the start is"),
        ({"ground": []}, "no faces"),
        ({"ground": None}, "must be a mesh object or a collection"),
        ({"target": "Hero"}, "character"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(arguments, message):
    given = {"start": (0, 0, 0), "goal": (4, 0, 0), "ground": staged({"Floor": plane((-2, -2), (6, 2))})} | arguments
    before = contents()
    with pytest.raises(api.StridepathError, match=message):
        api.find_route(**given)
    assert contents() == before


def test_a_job_gives_a_goal_as_numbers_text_or_an_object(library, tmp_path):
    staged(house())
    mark = bpy.data.objects.new("Mark", None)
    mark.location = 8, 1, 0
    bpy.context.scene.collection.objects.link(mark)
    shots = [{"goal": [8, 1, 0], "via": [0, -3]}, {"goal": "8, 1", "via": ["0,-3"]}, {"goal": "Mark", "via": [[0, -3]]}]
    (tmp_path / "job.json").write_text(json.dumps({"ground": "Set", "start": [-1, 0], "shots": shots}))
    job, armature = jobs.read(tmp_path / "job.json"), {"library": pointer(library.armature)}
    first, *others = (read_path(requests.walk(job.options(n) | armature).curve)[0].points for n in range(3))
    assert first[[0, -1]] == pytest.approx(np.array([[-1, 0, 0], [8, 1, 0]]), abs=1e-3) and first[:, 1].min() < -2.95
    assert all(np.array_equal(first, other) for other in others)
