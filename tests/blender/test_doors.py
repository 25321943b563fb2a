"""Doors that are opened and closed by hand: on curves, on routes, in scripts, and in exported files."""

import json

import bpy
import numpy as np
import pytest
from building import block, plane
from scripting import add_character, add_mark
from staging import PARTS, animate, contents, empty, joints, keys_of, make_rig, places, staged
from stridepath import api
from stridepath.cli import jobs, requests
from stridepath.cli.names import pointer
from stridepath.core.arrays import norm, to_xy
from stridepath.scene.sets.curves import read_path

WIDTH = 0.88
HANDS = [PARTS.index("hand.L"), PARTS.index("hand.R")]


def hall(side=-1, limits=None, turned=0, **more):
    """A wall across X = 0, with a door in it that is hinged on this side of the X axis."""
    walls = block((-0.06, -4, 0), (0.06, -0.45, 2.4)), block((-0.06, 0.45, 0), (0.06, 4, 2.4))
    leaf = block((-0.02, min(-side * WIDTH, 0), 0), (0.02, max(-side * WIDTH, 0), 2.03))
    room = staged({"Floor": plane((-6, -4), (8, 4)), "Wall": np.concatenate(walls), "Door": leaf, **more})
    door = room.objects["Door"]
    door.location.y, door.rotation_euler.z = side * WIDTH / 2, np.radians(turned)
    if limits:
        limit = door.constraints.new("LIMIT_ROTATION")
        limit.use_limit_z, limit.owner_space = True, "LOCAL"
        limit.min_z, limit.max_z = np.radians(limits)
    bpy.context.view_layer.update()
    return room, door


def line(*points):
    return api.create_curve(list(points or [(-3, 0), (3, 0)]))


def matrices(obj, frames):
    found = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        found.append(np.array(obj.matrix_world))
    return np.array(found)


def degrees(door, frames):
    return np.degrees(np.angle(to_xy(matrices(door, frames)[:, :3, 0])))


def frames_of(take):
    return range(take.frame_start, take.frame_end + 1)


def assert_swung_by_hand(take, door):
    """No joint is ever in the leaf, and a hand is at it whenever it moves within 20 degrees of shut."""
    worlds, body = matrices(door, frames_of(take)), joints(take)
    local = np.einsum("fij,fpj->fpi", np.linalg.inv(worlds), np.insert(body, 3, 1, axis=-1))[..., :3]
    corners = np.array(door.bound_box)
    gaps = norm(local - np.clip(local, corners.min(axis=0), corners.max(axis=0)))
    angles = np.abs(degrees(door, frames_of(take)))
    is_handled = (np.abs(np.gradient(angles)) > 0.1) & (angles < 20)
    assert [(row, PARTS[part]) for row, part in np.argwhere(gaps == 0).tolist()] == []
    assert is_handled.any() and gaps[is_handled][:, HANDS].min(axis=1).max() < 0.15


@pytest.mark.parametrize(
    ("side", "limits", "widest"), [(-1, None, -90), (1, None, 90), (-1, (0, 80), 80), (1, (-100, 0), -90)]
)
def test_a_door_is_pushed_or_pulled_gone_through_and_closed(library, side, limits, widest):
    room, door = hall(side, limits)
    take = api.follow_curve(library, line(), ground=room, cues=[api.OpenDoor(3, door), api.CloseDoor(3, door)])
    angles = degrees(door, frames_of(take))
    assert angles[[0, -1]] == pytest.approx(0, abs=0.01) and angles[np.abs(angles).argmax()] == pytest.approx(
        widest, abs=1
    )
    assert take.track[-1, 0] == pytest.approx(3, abs=0.1)
    assert_swung_by_hand(take, door)


def test_the_set_decides_the_way_and_a_child_marks_the_handle(library):
    room, door = hall(Stop=block((0.025, 0.41, 0), (0.06, 0.45, 2.03)))
    handle = empty()
    handle.name, handle.parent, handle.location = "Handle", door, (0, 0.78, 1.2)
    take = api.follow_curve(library, line((-3, 0), (-0.6, 0)), ground=room, cues=[api.OpenDoor(2.4, door, "L")])
    angles = degrees(door, frames_of(take))
    row = int(np.argmax(angles > 2))
    assert angles[-1] == pytest.approx(90, abs=1)
    assert norm(joints(take)[row, HANDS[0]] - places(handle, [take.frame_start + row])[0]) < 0.16


def test_a_door_that_is_modelled_open_is_shut_into_its_doorway(library):
    room, door = hall(turned=-75)
    take = api.follow_curve(library, line((1.8, -3), (1.8, 3)), ground=room, cues=[api.CloseDoor(3, door)])
    assert degrees(door, [take.frame_start, take.frame_end]) == pytest.approx([-75, 0], abs=0.1)
    assert_swung_by_hand(take, door)


def test_the_artists_keys_stay_and_a_new_take_supersedes_the_swing(library):
    (room, door), curve, rig = hall(), line(), make_rig()
    animate(door, "rotation_euler", {900: (0, 0, 0), 930: (0, 0, 0.3)})
    own = keys_of(action := door.animation_data.action)
    api.follow_curve(library, curve, rig, ground=room, cues=[api.OpenDoor(3, door)])
    take = api.follow_curve(library, curve, rig, ground=room, cues=[api.OpenDoor(3, door, angle=np.radians(75))])
    assert degrees(door, [1, take.frame_end, 930]) == pytest.approx([0, -75, np.degrees(0.3) - 75], abs=0.1)
    api.follow_curve(library, line((-3, -2), (-3, 2)), rig, ground=room)
    assert degrees(door, [take.frame_end]) == pytest.approx(0, abs=0.01)
    assert door.animation_data.action == action and keys_of(action) == own


def test_locked_frames_keep_their_swing_and_the_rest_closes_the_door(library):
    (room, door), curve, rig = hall(), line((-3, 0), (4, 0), (4, 1), (1.8, 1), (1.8, 3.5)), make_rig()
    first = api.follow_curve(library, curve, rig, ground=room, cues=[api.OpenDoor(3, door)])
    last = first.frame_start + int(np.argmax(first.track[:, 0] > 2.5))
    before, cues = degrees(door, range(1, last)), [api.OpenDoor(3, door), api.CloseDoor(10, door)]
    take = api.follow_curve(library, curve, rig, ground=room, cues=cues, lock=(1, last))
    assert degrees(door, range(1, last)) == pytest.approx(before, abs=0.1)
    assert degrees(door, [take.frame_end]) == pytest.approx(0, abs=0.1)


@pytest.mark.parametrize(
    ("ask", "told"),
    [
        (lambda room, door: [], "'Door' is in the way"),
        (lambda room, door: [api.OpenDoor(3)], "has no door"),
        (lambda room, door: [api.OpenDoor(3, room.objects["Floor"])], "is no door"),
        (lambda room, door: [api.OpenDoor(3, room.objects["Wall"])], "origin on the hinge"),
        (lambda room, door: [api.OpenDoor(3, door, angle=90)], "radians"),
        (lambda room, door: [api.OpenDoor(3, door, angle=0.4)], "no room to pass"),
        (lambda room, door: [api.CloseDoor(3, door)], "Open it first"),
    ],
)
def test_what_cannot_be_done_is_refused_and_changes_nothing(library, ask, told):
    (room, door), curve, rig = hall(), line(), make_rig()
    before = contents()
    with pytest.raises(api.StridepathError, match=told):
        api.follow_curve(library, curve, rig, ground=room, cues=ask(room, door))
    assert contents() == before


def test_a_route_opens_a_shut_door_unless_there_is_a_way_beside_it(library):
    room, door = hall()
    with pytest.raises(api.StridepathError, match="'Door' is in the way"):
        api.find_route((-3, 1), (3, -1), room, doors=False)
    route = api.find_route((-3, 1), (3, -1), room)
    (cue,) = api.cues_of(route)
    assert isinstance(cue, api.OpenDoor) and cue.door == door
    room.objects["Floor"].scale.y = 2
    assert api.cues_of(api.find_route((-3, 3), (3, 3), room)) == []
    assert_swung_by_hand(api.follow_curve(library, route, ground=room, cues=[cue]), door)


def test_in_a_script_a_way_opens_a_door_and_two_swing_it_in_turn(library):
    room, door = hall()
    (
        add_character("Anna", (-3, 0)),
        add_character("Ben", (3, 2), np.pi),
        add_mark("Mark", (3, -2)),
        add_mark("Yard", (-3, 2)),
    )
    text = "Anna walks to Mark.\nBen closes Door.\nBen walks to Mark.\nAnna opens Door.\nAnna walks to Yard."
    scene = api.play_script(library, text, ground=room)
    ends = [beat.frame_end for beat in scene.beats]
    assert degrees(door, [1, *ends]) == pytest.approx([0, -90, 0, 0, 90, 90], abs=1)
    assert scene.takes[0].track[-1, :2] == pytest.approx([-3, 2], abs=0.2)


@pytest.mark.parametrize("suffix", ["glb", "fbx"])
def test_one_export_has_every_character_and_all_that_they_move(library, tmp_path, suffix):
    room, door = hall(Counter=block((2.5, 2, 0), (3.5, 2.6, 0.9)))
    cup = staged({"Cup": block((-0.04, -0.04, 0), (0.04, 0.04, 0.1))}).objects["Cup"]
    knob = staged({"Knob": block((-0.07, 0.78, 0.98), (0.07, 0.84, 1.02))}).objects["Knob"]
    cup.location, knob.parent = (3, 2.1, 0.9), door
    add_character("Anna", (-2, 0)), add_character("Ben", (3, 1))
    text = "Anna opens Door.\nMeanwhile Ben picks up Cup.\nBen gives Cup to Anna."
    takes = api.play_script(library, text, ground=room).takes
    frames, hips = frames_of(takes[0])[::25], api.bone_map(takes[0].armature)["thigh.L"]

    def find_bone(rig):
        return next(bone for bone in rig.pose.bones if hips in bone.name)  # two skeletons in a file share no names

    def watch(shift):
        """A corner of each thing, and a joint of each character."""
        rows, objects = [], bpy.data.objects
        for frame in frames:
            bpy.context.scene.frame_set(frame + shift)
            things = [objects[name] for name in ("Door", "Knob", "Cup")]
            boxes = [np.array([obj.matrix_world @ point.co for point in obj.data.vertices]) for obj in things]
            heads = [objects[name].matrix_world @ find_bone(objects[name]).head for name in ("Anna", "Ben")]
            rows.append([*(box.max(axis=0) for box in boxes), *heads])
        return np.array(rows)

    played, file = watch(0), api.export(takes, tmp_path / f"scene.{suffix}")
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.actions])
    if suffix == "glb":
        bpy.ops.import_scene.gltf(filepath=str(file))
    else:
        bpy.ops.import_scene.fbx(filepath=str(file), anim_offset=0)
    assert (norm(np.ptp(played, axis=0)) > 0.3).all() and np.abs(watch(-frames[0]) - played).max() < 2e-3


def test_the_sidebar_gives_a_new_cue_the_selected_door(library):
    (_, door), curve = hall(), line()
    bpy.context.scene.stridepath.curve = curve
    door.select_set(True)
    bpy.context.view_layer.objects.active = door
    bpy.ops.stridepath.add_cue(kind="OPEN_DOOR")
    (cue,) = api.cues_of(curve)
    assert cue.door == door and cue.at == pytest.approx(3, abs=0.05) and cue.angle == pytest.approx(np.pi / 2)


def test_a_job_may_name_a_door_or_find_its_way_through_one(library, tmp_path):
    _, door = hall()
    shots = [{"start": [-3, 0], "goal": [3, 0]}, {"points": [[-3, 0], [3, 0]], "cue": "kind=open_door,at=3,door=Door"}]
    (tmp_path / "job.json").write_text(json.dumps({"ground": "Set", "shots": shots}))
    job = jobs.read(tmp_path / "job.json")
    for n in range(2):
        request = requests.walk(job.options(n) | {"library": pointer(library.armature)})
        (cue,) = request._cues_on(read_path(request.curve)[0])
        assert isinstance(cue, api.OpenDoor) and cue.door == door and cue.at == pytest.approx(3, abs=0.1)
