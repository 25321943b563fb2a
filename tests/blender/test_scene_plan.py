"""Whatever a curve's take can keep, carry or lead on from, every character's can, since one plan makes them all."""

import json
import struct
from dataclasses import replace

import bpy
import numpy as np
import pytest
from mathutils import Quaternion
from staging import box, contents, empty, hips, joints, keys_of, make_rig, places
from staging import heads as bone_heads
from steering import shrink
from stridepath import api, cli
from stridepath.api.scene_plan import perform_shots
from stridepath.api.takes import Request
from stridepath.core.arrays import norm
from stridepath.core.path.ground import make_level_ground
from stridepath.core.path.path import make_path
from stridepath.core.request.cues import BeOnFrame
from stridepath.core.request.shot import Clock, Shot
from stridepath.operators.live import LiveUpdate, Signature
from stridepath.scene.keys import actions
from stridepath.scene.settings import TakeSettings

LOCK = (35, 55)
NOD = np.radians(40)
LARGEST_MOVE = 0.18  # metres in a frame, of any joint of someone who walks


def line(*points):
    return api.create_curve(points)


@pytest.fixture
def pair():
    return [make_rig(), make_rig(size=0.9)]


class Entries:
    """For each entry point, a call that gives the first of the pair a take, or makes that take again."""

    def __init__(self, library, pair):
        self.library, self.pair, self.curve, self.walker = library, pair, line((0, 0), (5, 0)), None

    def together(self, **options):
        return api.together(self.library, self.curve, self.pair, **options)[0]

    def meet(self, **options):
        return api.meet(self.library, self.curve, self.pair, at=3.8, wait=0.5, **options)[0]

    def follow_leader(self, **options):
        if api.take_of(self.pair[1]) is None:
            api.follow_curve(self.library, self.curve, self.pair[1])
        return api.follow_leader(self.library, self.pair[1], self.pair[:1], **options)[0]

    def redo_walker(self, **options):
        if self.walker is None:
            self.walker = api.crowd(self.library, self.curve, 1)[0].armature
        return api.redo_walker(self.library, self.walker, **options)

    def simulate(self, **options):
        agent = api.Agent((0, 0), (4, 0), character=self.pair[0])
        return api.simulate(self.library, [agent], seconds=4, **options)[0]


@pytest.fixture(params=["together", "meet", "follow_leader", "redo_walker", "simulate"])
def make(request, library, pair, monkeypatch):
    shrink(monkeypatch)
    return getattr(Entries(library, pair), request.param)


def nod(take, frames):
    bone, posed = take.armature.pose.bones["Head"], []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        posed.append(bone.matrix_basis @ Quaternion((1, 0, 0), NOD).to_matrix().to_4x4())
    for frame, matrix in zip(frames, posed, strict=True):
        bone.matrix_basis = matrix
        bone.keyframe_insert(
            "rotation_quaternion" if bone.rotation_mode == "QUATERNION" else "rotation_euler", frame=frame
        )


def head_turns(take, frames):
    turns = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        turns.append(take.armature.pose.bones["Head"].matrix_basis.to_quaternion())
    return turns


def moving_keys(action, first=-np.inf, last=np.inf):
    return {key: points for key, points in keys_of(action, first, last).items() if len(points) > 2}


def largest_move(armature, first, last):
    names = [
        bone for part, bone in api.bone_map(armature).items() if part.startswith(("foot", "hand", "thigh", "head"))
    ]
    return norm(np.diff(bone_heads(armature, names, range(first, last + 1)), axis=0)).max()


def test_locked_frames_stay_as_they_are_and_the_rest_is_made_again(make):
    first = make(seed=0)
    nod(first, range(40, 50))
    locked, everything = moving_keys(first.action, *LOCK), moving_keys(first.action)
    again = make(seed=5, lock=LOCK)
    assert again.action != first.action and again.frame_start == first.frame_start
    assert moving_keys(again.action, *LOCK) == locked and moving_keys(again.action) != everything
    assert largest_move(again.armature, again.frame_start, again.frame_end) < LARGEST_MOVE


def test_hand_edits_are_carried_to_the_same_place_unless_that_is_switched_off(make):
    first = make(seed=0)
    plain = head_turns(first, [50])[0]
    nod(first, range(30, 70))
    again = make(seed=0)
    assert head_turns(again, [50])[0].rotation_difference(plain).angle == pytest.approx(NOD, abs=0.05)
    bare = make(seed=0, polish=False)
    assert head_turns(bare, [50])[0].rotation_difference(plain).angle < 0.05
    assert any(repr(first.armature.name) in note and "hand edits" in note for note in bare.report.notes)


def test_the_sidebar_locks_a_companys_and_a_walkers_frames(library, pair):
    settings, objects = bpy.context.scene.stridepath, bpy.context.view_layer.objects
    settings.library_armature, settings.curve = library.armature, line((0, 0), (5, 0))
    walker = api.crowd(library, line((0, 9), (5, 9)), 1)[0].armature
    settings.lock_start, settings.lock_end = LOCK
    for chosen, press in ((pair, bpy.ops.stridepath.walk_together), ([walker], bpy.ops.stridepath.redo_walker)):
        for obj in objects:
            obj.select_set(obj in chosen)
        objects.active, settings.keep = chosen[0], "NONE"
        press()
        earlier = [api.take_of(rig).action for rig in chosen]
        settings.keep, settings.seed = "LOCK", settings.seed + 1
        press()
        for rig, action in zip(chosen, earlier, strict=True):
            now = api.take_of(rig).action
            assert now != action and moving_keys(now, *LOCK) == moving_keys(action, *LOCK)


@pytest.mark.parametrize("lock", [(1, 30), (70, 200), (1, 200)])
def test_a_follower_keeps_locked_frames_at_either_end_even_past_its_new_last_frame(lock, library, pair):
    leader = api.follow_curve(library, line((0, 0), (5, 0)), pair[0])
    (first,) = api.follow_leader(library, pair[0], pair[1:])
    (again,) = api.follow_leader(library, pair[0], pair[1:], frames=(1, leader.frame_end - 10), lock=lock, seed=2)
    assert moving_keys(again.action, *lock) == moving_keys(first.action, *lock)
    assert again.frame_end == (first.frame_end if lock[1] == 200 else first.frame_end - 10)


def test_a_new_wait_before_a_companys_locked_frames_moves_them(library, pair):
    curve, lock = line((0, 0), (7, 0)), (100, 120)
    first = api.together(library, curve, pair)
    again = api.together(library, curve, pair, cues=[api.Cue(1.5, wait=2)], lock=lock)
    for old, new in zip(first, again, strict=True):
        shift = new.moved(lock[0]) - lock[0]
        assert 60 < shift < 120
        assert np.allclose(new.track[99 + shift : 120 + shift], old.track[99:120], atol=1e-3)


def test_a_command_and_its_shards_lock_a_company_that_leads_on_from_earlier_takes(library, pair, files, tmp_path):
    def keys():
        return [keys_of(api.take_of(bpy.data.objects[name]).action) for name in names]

    names, onward = [rig.name for rig in pair], line((2, 0), (7, 0))
    start = api.together(library, line((0, 0), (2, 0)), pair)[0].frame_end + 1
    api.together(library, onward, pair, frame_start=start)
    options = {"target": names, "curve": onward.name, "seed": 3, "gap": 0.8}
    lock = [start + 40, start + 60]
    scene, job = tmp_path / "shot.blend", tmp_path / "job.json"
    bpy.ops.wm.save_as_mainfile(filepath=str(scene), copy=True)
    before = moving_keys(api.take_of(pair[0]).action, *lock)
    takes = api.together(library, onward, pair, seed=3, lock=lock)
    assert takes[0].frame_start == start and moving_keys(takes[0].action, *lock) == before
    assert largest_move(pair[0], start - 3, start + 30) < LARGEST_MOVE

    scripted = keys()
    job.write_text(
        json.dumps({"scene": scene.name, "library": library.armature.name, "together": options | {"lock": lock}})
    )
    assert [cli.main(["batch", str(job), "--shard", shard]) for shard in ("2/2", "1/2")] == [0, 0]
    assert cli.main(["gather", str(job), "--report", str(tmp_path / "report.json")]) == 0 and keys() == scripted


def holding(library, rig):
    """A take that ends at rest at (2, 0) with a thing in hand, and the thing."""
    thing = box((-0.04, -0.04, -0.04), (0.04, 0.04, 0.04))
    thing.location = 0.35, -0.3, 0.95
    cues = [api.Cue(0, wait=1), api.Carry(thing, along=(0, 9))]
    return api.follow_curve(library, line((0, 0), (2, 0)), rig, cues=cues, end_standing=True), thing


NEXT_TAKES = {
    "follow_curve": lambda library, pair, **at: api.follow_curve(library, line((2, 0), (2, 3)), pair[0], **at),
    "follow_curve from afar": lambda library, pair, **at: api.follow_curve(
        library, line((3, 1), (3, 4)), pair[0], **at
    ),
    "together": lambda library, pair, **at: api.together(library, line((2, 0), (2, 4)), pair, **at)[0],
    "meet": lambda library, pair, **at: api.meet(library, line((2, 0), (2, 5)), pair, wait=0.5, **at)[0],
    "simulate": lambda library, pair, **at: api.simulate(library, [api.Agent(pair[0], (4, 1))], seconds=4, **at)[0],
    "wander": lambda library, pair, **at: api.wander(library, 4, target=pair[0], **at),
    "join_clips": lambda library, pair, **at: api.join_clips(library, "walk", "walk veer 30", pair[0], **at),
}


@pytest.mark.parametrize("name", NEXT_TAKES)
def test_the_next_take_leads_on_with_no_jump_and_with_the_thing_still_in_hand(name, library, pair, monkeypatch):
    shrink(monkeypatch)
    first, thing = holding(library, pair[0])
    second = NEXT_TAKES[name](library, pair, frame_start=first.frame_end + 1)
    assert second.frame_start == first.frame_end + 1 and len(second.track) == second.report.frames
    assert [note for note in second.report.notes if "with a cut" in note] == []
    assert largest_move(pair[0], first.frame_end - 2, second.frame_start) < 0.03
    assert largest_move(pair[0], first.frame_end, second.frame_end) < LARGEST_MOVE
    frames = range(first.frame_end, second.frame_end, 10)
    hand = bone_heads(pair[0], [api.bone_map(pair[0])["hand.R"]], frames)[:, 0]
    assert norm(places(thing, frames) - hand).max() < 0.2 and norm(hand[-1] - hand[0]) > 1


@pytest.mark.parametrize("name", ["follow_curve", "together", "follow_leader"])
def test_a_take_leads_on_from_one_that_ends_under_way(name, library, pair):
    first = api.together(library, line((0, 0), (3, 0)), pair, single_file=name == "follow_leader")
    end, onward = first[0].frame_end, line((3, 0), (7, 0))
    if name == "together":
        api.together(library, onward, pair, frame_start=end + 1, start_standing=True)
    else:
        api.follow_curve(library, onward, pair[0], frame_start=end + 1, start_standing=True)
    if name == "follow_leader":
        api.follow_leader(library, pair[0], pair[1:], frames=(end + 1, end + 80))
    for rig in pair[:1] if name == "follow_curve" else pair:
        assert largest_move(rig, end - 5, end + 60) < LARGEST_MOVE
        thigh = bone_heads(rig, [api.bone_map(rig)["thigh.L"]], range(end - 5, end + 20))[:, 0]
        assert np.diff(thigh[:, 0]).min() > 0.015


def test_live_update_keeps_a_take_joined_to_the_one_before(library, pair):
    end = api.follow_curve(library, line((0, 0), (2, 0)), pair[0]).frame_end
    curve, live = line((2.6, 0.4), (5, 0), (9, 0)), LiveUpdate()
    request = Request(library, curve, pair[0], settings=TakeSettings(frame_start=end + 1))
    for point, y in ((0, 0.4), (2, 1), (0, -0.4)):
        curve.data.splines[0].points[point].co.y = y
        api.run(live.update(request, api.run(request.character()), Signature("", repr((point, y)).encode(), "")))
        take = api.take_of(pair[0])
        assert take.frame_start == end + 1 and largest_move(pair[0], end - 3, take.frame_end) < LARGEST_MOVE
    assert take.track[-1, 1] == pytest.approx(1, abs=0.03) and len(pair[0].stridepath.takes) == 2


def test_one_undo_takes_back_a_whole_company(library, pair, files):
    settings, names = bpy.context.scene.stridepath, [rig.name for rig in pair]
    settings.library_armature, settings.curve = library.armature, line((0, 0), (3, 0))
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in pair)
    before = contents()
    bpy.ops.ed.undo_push(message="Before")
    bpy.ops.stridepath.walk_together()
    bpy.ops.ed.undo_push(message="After")
    assert all(api.take_of(rig) for rig in pair)
    bpy.ops.ed.undo()
    assert contents() == before and not any(bpy.data.objects[name].stridepath.takes for name in names)


@pytest.mark.faults("jump")
def test_a_take_that_begins_far_away_is_a_cut(library, pair):
    first = api.follow_curve(library, line((0, 0), (2, 0)), pair[0])
    second = api.follow_curve(library, line((9, 9), (11, 9)), pair[0], frame_start=first.frame_end + 1)
    assert abs(hips(joints(second))[0] - (9 + 9j)) < 0.03


def test_two_meet_and_walk_off_together_in_one_exported_animation(library, pair, tmp_path):
    met = api.meet(library, line((0, 2), (0, -2)), pair, gap=0.8, at=2, wait=0.5)
    end = met[0].frame_end
    left = api.together(library, line((0, 0), (3, 0)), pair, frame_start=end + 1, start_standing=True)
    assert max(largest_move(rig, end - 5, end + 60) for rig in pair) < LARGEST_MOVE

    data = api.export([*met, *left], tmp_path / "shot.glb").read_bytes()
    document = json.loads(data[20 : 20 + struct.unpack("<I", data[12:16])[0]])
    (animation,) = document["animations"]
    seconds = max(document["accessors"][sampler["input"]]["max"][0] for sampler in animation["samplers"])
    assert seconds == pytest.approx((left[0].frame_end - 1) / 30, abs=0.01)

    name = api.bone_map(pair[0])["hand.L"]
    frames = range(1, left[0].frame_end + 1, 7)
    played = bone_heads(pair[0], [name], frames)
    file = tmp_path / "one.bvh"
    bpy.context.scene.stridepath.target = pair[0]
    bpy.ops.stridepath.export(filepath=str(file), kind=".bvh")
    assert api.export([left[0], met[0]], tmp_path / "both.bvh").read_text() == file.read_text()
    bpy.ops.import_anim.bvh(filepath=str(file), global_scale=0.01)
    assert norm(bone_heads(bpy.context.object, [name], frames) - played).max() < 0.01


def plan_a_ring(armatures, radius=3.0, frame=70):
    """A toy planner. Everyone walks in from a ring, and is a metre from its middle on one frame."""
    for n, armature in enumerate(armatures):
        way = np.array([np.cos(2 * np.pi * n / len(armatures)), np.sin(2 * np.pi * n / len(armatures)), 0])
        path = make_path([radius * way, way])
        cues = [BeOnFrame(path.length, frame), api.Look((0, 0, 1.5))]
        yield armature, Shot(path, make_level_ground(0), Clock(1, 30), cues, seed=n)


def test_a_toy_planners_shots_become_takes(library, pair):
    takes = perform_shots(library, plan_a_ring(pair), "Ring")
    assert [take.action.name for take in takes] == [f"{rig.name} Ring" for rig in pair]
    assert [api.take_of(rig).action for rig in pair] == [take.action for take in takes]
    assert [take.frame_end for take in takes] == [70, 70]
    assert [hips(joints(take))[-1] for take in takes] == pytest.approx([1, -1], abs=0.03)


def test_a_plan_that_is_cancelled_or_refused_leaves_nothing(library, pair):
    api.follow_curve(library, line((0, 0), (2, 0)), pair[0])
    shots, gone = list(plan_a_ring(pair)), empty()
    before, playing = contents(), actions.fingerprint(pair[0].animation_data.action, pair[0])
    work = perform_shots.work(library, shots, "Ring")
    while len(contents()) < len(before) + 2:  # until both actions are being written
        next(work)
    work.close()
    assert contents() == before

    armature, shot = shots[1]
    with pytest.raises(api.StridepathError, match="frame"):
        perform_shots(library, [shots[0], (armature, replace(shot, cues=[BeOnFrame(2, 3), api.Look(gone)]))], "Ring")
    assert contents() == before and api.take_of(pair[1]) is None
    assert actions.fingerprint(pair[0].animation_data.action, pair[0]) == playing
