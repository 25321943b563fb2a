import bpy
import numpy as np
import pytest
from mathutils import Quaternion
from staging import PARTS, animate, box, contents, heads, joints, keys_of, make_rig, rigify_human, slide_seen
from stridepath import api
from stridepath.api.takes import Request
from stridepath.core.arrays import norm
from stridepath.operators.live import LiveUpdate, Signature
from stridepath.scene.keys import actions
from stridepath.scene.keys.rotation_modes import to_quaternions
from stridepath.scene.sets.curves import read_path

NOD = np.radians(40)


def line(*xs):
    return api.create_curve([(x, 0) for x in xs])


def frames_between(take, start, end):
    """Those on which the hips are between these two values of x."""
    x = take.track[:, 0]
    return (take.frame_start + np.flatnonzero((x > start) & (x < end))).tolist()


def standing(take):
    return take.frame_start + np.flatnonzero(np.diff(take.record["distance"]) < 1e-4)


def turn_by_hand(rig, name, frames, angle=NOD):
    bone, posed = rig.pose.bones[name], []
    for frame in frames:
        bpy.context.scene.frame_set(int(frame))
        posed.append(bone.matrix_basis @ Quaternion((0, 1, 0), angle).to_matrix().to_4x4())
    for frame, matrix in zip(frames, posed, strict=True):
        bone.matrix_basis = matrix
        bone.keyframe_insert(
            "rotation_quaternion" if bone.rotation_mode == "QUATERNION" else "rotation_euler", frame=int(frame)
        )


def rotations(take, name):
    """Straight from the action's curves, which is much quicker than playing it."""
    mode, frames = take.armature.pose.bones[name].rotation_mode, np.arange(take.frame_start, take.frame_end + 1)
    curves = curves_of(take, f'pose.bones["{name}"].rotation_{"quaternion" if mode == "QUATERNION" else "euler"}')
    curves.sort(key=lambda curve: curve.array_index)
    return to_quaternions(np.array([[curve.evaluate(frame) for curve in curves] for frame in frames.tolist()]), mode)


def retaken(library, curve, earlier, name="Head", **options):
    """The polished take, and on each frame how far a bone is turned from where it is without the polish."""
    plain = rotations(api.follow_curve(library, curve, earlier.armature, **options), name)
    take = api.follow_curve(library, curve, earlier.armature, polish=earlier, **options)
    return take, 2 * np.arccos(np.minimum(np.abs((rotations(take, name) * plain).sum(axis=1)), 1))


def assert_turned(take, turned, start, end, within=0.01):
    x = take.track[:, 0]
    assert np.abs(turned[(x > start + 0.15) & (x < end - 0.15)] - NOD).max() < within
    assert turned[(x < start - 0.3) | (x > end + 0.3)].max() < within


def curves_of(take, path):
    return [curve for curve in actions.curves(take.action) if curve.data_path == path]


@pytest.mark.parametrize(("mode", "tolerance"), [("QUATERNION", 0), ("ZXY", 0), ("QUATERNION", 0.005)])
def test_an_edit_stays_at_its_place_when_the_curve_grows_at_both_ends_and_gets_a_wait(mode, tolerance, library):
    rig, output = make_rig(root=True, seed=2), api.Output(tolerance=tolerance)
    for bone in rig.pose.bones:
        bone.rotation_mode = mode
    first = api.follow_curve(library, line(0, 5), rig, output=output)
    turn_by_hand(rig, "Head", frames_between(first, 2, 3))
    keys = keys_of(first.action)
    take, turned = retaken(library, line(-2, 7), first, cues=[api.Cue(3, wait=1)], seed=1, output=output)
    if tolerance:  # new keys reach as far as their neighbours
        assert np.abs(turned[np.abs(take.track[:, 0] - 2.5) < 0.35] - NOD).max() < 0.06 and turned[-40:].max() < 0.06
    else:
        assert_turned(take, turned, 2, 3)
    assert keys_of(first.action) == keys
    assert any("carried over: Head from" in note for note in take.report.notes)


def test_an_untouched_take_has_nothing_to_carry_and_its_record_is_small(library, curve):
    for output in (api.Output("object", 0.01), api.Output()):
        first = api.follow_curve(library, curve, output=output)
        second = api.follow_curve(library, curve, polish=first, output=output)
        assert keys_of(second.action) == keys_of(first.action) and second.report.notes == first.report.notes
    key_bytes = 72 * sum(map(len, keys_of(first.action).values()))
    assert len(first.record["baseline_data"]) + len(first.record["baseline"]) < 0.05 * key_bytes


def test_one_changed_key_is_as_sharp_after_many_takes_a_shorter_curve_and_reopening(library, files):
    take = api.follow_curve(library, line(0, 5))
    turn_by_hand(take.armature, "Head", frames_between(take, 4, 5)[:1])
    for seed, end in enumerate((6, 3, 5.5, 7)):
        take = api.follow_curve(library, line(0, end), seed=seed, speed=1.1 + 0.07 * seed, polish=take)
        assert any("no place" in note for note in take.report.notes) == (end == 3)
    name = take.armature.name
    files.reopen()
    rig = bpy.data.objects[name]
    take, turned = retaken(api.Library(rig), line(0, 6), api.take_of(rig))
    assert turned.max() == pytest.approx(NOD, abs=0.01) and (turned > 0.2).sum() == 1
    assert take.track[turned.argmax(), 0] == pytest.approx(4, abs=0.1)


@pytest.mark.parametrize(("at", "seconds"), [(2, 4), (3.5, 2), (2, 1)])
def test_an_edit_made_during_a_wait_stays_in_that_wait(at, seconds, library):
    first = api.follow_curve(library, line(0, 5), cues=[api.Cue(2, wait=2)])
    turn_by_hand(first.armature, "Head", standing(first)[20:40])
    turn_by_hand(first.armature, "LeftArm", frames_between(first, 2.6, 3.2))
    cues = [api.Cue(at, wait=seconds)]
    take, turned = retaken(library, line(0, 5), first, cues=cues, start_standing=True)
    frames = take.frame_start + np.flatnonzero(turned > NOD / 2)
    assert np.isin(frames, standing(take)).all() and np.abs(take.track[frames - 1, 0] - at).max() < 0.1
    assert len(frames) == pytest.approx(20 if seconds > 1 else 11, abs=2)
    assert_turned(*retaken(library, line(0, 5), first, "LeftArm", cues=cues), 2.6, 3.2)
    assert retaken(library, line(0, 5), first)[1].max() < 0.01


def test_deleted_keys_leave_the_new_take_as_smooth_there(library):
    first = api.follow_curve(library, line(0, 6))
    gone = frames_between(first, 2, 4)
    for curve in curves_of(first, 'pose.bones["LeftArm"].rotation_quaternion'):
        for key in reversed([key for key in curve.keyframe_points if key.co.x in gone]):
            curve.keyframe_points.remove(key)
    take = api.follow_curve(library, line(-0.4, 6), seed=1, polish=first)
    wobble = norm(np.diff(rotations(take, "LeftArm"), 2, axis=0))
    assert wobble[np.array(frames_between(take, 2.4, 3.6)) - 2].max() < 0.1 * np.median(wobble[:30])


@pytest.mark.parametrize(
    ("bone", "shift", "tolerance"),
    [("Hips", (0, 0.03, -0.08), 0), ("Hips", (0, 0.03, -0.08), 0.01), ("root", (0, 0.2, -0.05), 0)],
)
def test_feet_stay_planted_under_hips_that_were_moved(bone, shift, tolerance, library):
    rig, output = make_rig(root=True), api.Output(tolerance=tolerance)
    first = api.follow_curve(library, line(0, 6), rig)
    bump = np.sin(np.pi * np.clip((first.track[:, 0] - 1) / 4, 0, 1)) ** 2
    for curve in curves_of(first, f'pose.bones["{bone}"].location'):
        values = [curve.evaluate(1 + n) for n in range(len(bump))]
        for n in range(len(bump)):
            curve.keyframe_points.insert(1 + n, values[n] + bump[n] * shift[curve.array_index])
    plain = joints(api.follow_curve(library, line(-0.4, 6), rig, seed=1))
    body = joints(api.follow_curve(library, line(-0.4, 6), rig, seed=1, polish=first, output=output))
    assert norm(body - plain)[:, 0].max() == pytest.approx(norm(np.array(shift)), abs=0.015)
    assert slide_seen(body[40:-30]) < 0.3
    if bone == "Hips" and not tolerance:
        assert np.median(norm(body - plain)[40:-30, 4:8]) < 1e-4


def test_on_rigify_edits_and_controls_that_a_take_leaves_alone_are_carried(library):
    rig, names = rigify_human(), {part: f"DEF-{part}" for part in PARTS}
    first = api.follow_curve(library, line(0, 5), rig)
    turn_by_hand(rig, "head", frames_between(first, 2, 3))
    start, *_, end = frames_between(first, 1, 4)
    animate(rig.pose.bones["hips"], "location", {start: (0, 0, 0), (start + end) // 2: (0, 0, -0.1), end: (0, 0, 0)})
    lowest = first.track[(start + end) // 2 - 1, 0]
    for seed in (1, 2):
        first, turned = retaken(library, line(-seed, 5), first, "head", seed=seed)
        assert_turned(first, turned, 2, 3)
        keys = np.array(keys_of(first.action)['pose.bones["hips"].location', 2])
        assert len(keys) <= 4 and first.track[int(keys[keys[:, 1].argmin(), 0]) - 1, 0] == pytest.approx(
            lowest, abs=0.1
        )
        assert slide_seen(joints(first, names)) < 0.3


def test_a_take_of_an_earlier_version_gives_its_added_curves_and_says_what_it_cannot(library):
    first = api.follow_curve(library, line(0, 5))
    for entry in ("baseline", "baseline_data", "stops", "locked"):
        del first.record[entry]
    rig = first.armature
    for x, smile in ((1, 0.0), (3, 1.0)):
        rig["smile"] = smile
        rig.keyframe_insert('["smile"]', frame=frames_between(first, x, 9)[0])
    take = api.follow_curve(library, line(-2, 5), polish=first)
    frames = np.array(keys_of(take.action)['["smile"]', 0], int)[:, 0]
    assert take.track[frames - 1, 0] == pytest.approx([1, 3], abs=0.12)
    assert any("lock their frames" in note for note in take.report.notes)


@pytest.mark.parametrize("scale", [1, 1.3])
def test_moving_or_scaling_all_keys_in_time_is_no_edit(scale, library):
    first = api.follow_curve(library, line(0, 4))
    keys = keys_of(first.action)
    for curve in actions.curves(first.action):
        for key in curve.keyframe_points:
            key.co.x = key.co.x * scale + 12
    assert keys_of(api.follow_curve(library, line(0, 4), polish=first).action) == keys


def test_the_sidebar_carries_edits_along_the_same_curve_unless_switched_off(library):
    settings, curve = bpy.context.scene.stridepath, line(0, 4)
    settings.library_armature, settings.curve = library.armature, curve

    def carries():
        bpy.ops.stridepath.another_take()
        return any("carried over" in note for note in api.take_of(library.armature).report.notes)

    assert not carries()
    turn_by_hand(library.armature, "Head", range(30, 40))
    assert carries() and carries()
    polished = api.take_of(library.armature).action
    settings.polish = False
    assert not carries()
    settings.polish, settings.curve = True, line(0, 5)
    actions.assign(library.armature, polished)
    assert not carries()


def test_what_is_no_take_is_refused_as_polish(library, curve):
    other = api.follow_curve(library, curve, make_rig("other:"))
    gone = api.follow_curve(library, curve)
    bpy.data.actions.remove(gone.action)
    cases = ((other, "other bones"), (gone, "deleted"), ("take", "must be"), (bpy.data.actions.new("A"), "no take"))
    before = contents()
    for polish, words in cases:
        with pytest.raises(api.StridepathError, match=words):
            api.follow_curve(library, curve, polish=polish)
    assert contents() == before


def every_bone(rig, first, last):
    return heads(rig, rig.data.bones.keys(), np.arange(first, last + 0.1, 0.5))


@pytest.mark.parametrize("tolerance", [0, 0.01])
def test_locked_ranges_move_in_time_only_when_a_wait_before_them_changes(tolerance, library):
    curve, ranges, output = line(0, 12), [(1, 20), (110, 140), (220, 250)], api.Output(tolerance=tolerance)
    take = api.follow_curve(library, curve, output=output)
    before = [every_bone(take.armature, *each) for each in ranges]
    shifts = []
    for seed, waits in enumerate(({}, {2.5: 2}, {2.5: 2}, {2.5: 2, 7.5: 1}, {7.5: 1})):
        cues = [api.Cue(at, wait=seconds) for at, seconds in waits.items()]
        take = api.follow_curve(library, curve, cues=cues, seed=seed + 1, lock=ranges[::-1], output=output)
        shifts.append([take.moved(first) - first for first, _ in ranges])
        ranges = [(take.moved(first), take.moved(last)) for first, last in ranges]
        for each, poses in zip(ranges, before, strict=True):
            assert np.abs(every_bone(take.armature, *each) - poses).max() < 2e-5
        body = joints(take)
        assert norm(np.diff(body, 2, axis=0)).max() * 900 < 80 and slide_seen(body) < 0.3
        assert len(standing(take)) >= 30 * sum(waits.values())
    same, added, again, between, removed = shifts
    assert same == again == [0, 0, 0] and added[0] == 0 and 60 < added[1] == added[2] < 130
    assert between[1] == 0 and between[2] > 30 and removed[1] == removed[2] < -60


def test_a_range_locked_in_the_middle_of_a_wait_leaves_the_wait_its_length(library):
    unlocked = api.follow_curve(library, line(0, 5), cues=[api.Cue(3, wait=4)], seed=1)
    first = api.follow_curve(library, line(0, 5), cues=[api.Cue(3, wait=3)])
    lock = standing(first)[[25, 50]].tolist()
    take = api.follow_curve(library, line(0, 5), cues=[api.Cue(3, wait=4)], lock=lock, seed=1)
    assert keys_of(take.action, *lock) == keys_of(first.action, *lock)
    assert 120 <= len(standing(take)) == pytest.approx(len(standing(unlocked)), abs=10)


@pytest.mark.versions
def test_an_added_curve_keeps_its_modifiers(library):
    first = api.follow_curve(library, line(0, 2))
    first.armature["shiver"] = 0.0
    first.armature.keyframe_insert('["shiver"]', frame=1)
    noise = curves_of(first, '["shiver"]')[0].modifiers.new("NOISE")
    noise.strength, noise.use_restricted_range, noise.frame_end, noise.frame_start = 3, True, 30, 10
    (copy,) = curves_of(api.follow_curve(library, line(0, 3), polish=first), '["shiver"]')[0].modifiers
    assert (copy.type, copy.strength, copy.frame_start, copy.frame_end) == ("NOISE", 3, 10, 30)


def test_a_sit_moves_a_lock_and_keeps_the_edits_made_in_it(library):
    api.follow_curve(library, line(0, 7))
    cues = [api.Sit(2, box((1.8, 0.6, 0), (2.2, 1, 0.45)), wait=1)]
    first = api.follow_curve(library, line(0, 7), cues=cues, lock=(130, 150))
    assert first.moved(130) > 200
    seated = int(np.median(standing(first)))
    turn_by_hand(first.armature, "Head", range(seated - 3, seated + 3))
    take, turned = retaken(library, line(0, 7), first, cues=cues, start_standing=True)
    assert turned.max() == pytest.approx(NOD, abs=0.01) and take.track[turned.argmax(), 1] > 0.5


@pytest.mark.parametrize("lock", [[(30, 60), (50, 90)], [(30, 60), (65, 90)], [[30, 90], [40, 50]]])
def test_ranges_that_overlap_or_nearly_touch_are_locked_as_one(lock, library):
    first = api.follow_curve(library, line(0, 6))
    assert keys_of(api.follow_curve(library, line(0, 6), lock=lock, seed=1).action, 30, 90) == keys_of(
        first.action, 30, 90
    )


@pytest.mark.parametrize("polish", [False, True])
def test_an_edit_in_locked_frames_is_not_doubled_and_outlasts_the_lock(polish, library):
    first = api.follow_curve(library, line(0, 6))
    turn_by_hand(first.armature, "Head", frames_between(first, 2, 4))
    last = frames_between(first, 3, 4)[0]
    take = api.follow_curve(library, line(0, 6), lock=(1, last), seed=1, polish=polish and first)
    if polish:
        assert norm(np.diff(rotations(take, "Head"), axis=0))[last - 5 : last + 12].max() < 0.02
    assert_turned(*retaken(library, line(0, 6), take), 2, 4)


def test_the_sidebars_ranges_follow_their_frames(library):
    settings, curve = bpy.context.scene.stridepath, line(0, 9)
    settings.library_armature, settings.curve = library.armature, curve
    bpy.ops.stridepath.generate()
    settings.keep, settings.lock_start, settings.lock_end = "LOCK", 1, 20
    bpy.context.scene.frame_set(150)
    bpy.ops.stridepath.add_lock()
    before = every_bone(library.armature, 150, 180)
    api.store_cues(curve, [api.Cue(3, wait=1)])
    bpy.ops.stridepath.generate()
    bpy.ops.stridepath.remove_lock(index=0)
    assert settings.lock_start > 180 and not settings.more_locks
    assert np.abs(every_bone(library.armature, settings.lock_start, settings.lock_end) - before).max() < 2e-5


def test_a_take_whose_strip_was_moved_is_found_where_it_plays_and_exported_whole(library, tmp_path):
    take = api.follow_curve(library, line(0, 2), output=api.Output(nla=True))
    body, exported = joints(take), api.export(take, tmp_path / "before.bvh").read_text()
    take.armature.animation_data.nla_tracks[-1].strips[0].frame_start_ui = 41
    moved = api.take_of(take.armature)
    assert moved.frame_start == moved.report.sources[0].frame_start == 41 and np.allclose(
        joints(moved), body, atol=1e-5
    )
    assert api.export(moved, tmp_path / "after.bvh").read_text() == exported


def test_live_update_carries_edits_that_lie_beyond_the_frames_that_it_keeps(library):
    curve, live = line(0, 3, 6, 8), LiveUpdate()
    request = Request(library, curve)
    take = api.run(request.take())
    turn_by_hand(take.armature, "Head", frames_between(take, 2, 5))
    for y in (0, 1, -1, 0.5):
        curve.data.splines[0].points[3].co.y = y
        path = read_path(curve)[0]
        api.run(live.update(request, api.run(request.character()), Signature("", path.points.tobytes(), "")))
    take = api.take_of(take.armature)
    head, inside = rotations(take, "Head"), np.array(frames_between(take, 2.2, 4.8)) - 1
    assert take.track[-1, 1] == pytest.approx(0.5, abs=0.02)
    assert np.abs(2 * np.arcsin(np.abs(head[inside, 2])) - NOD).max() < 0.15
    assert norm(np.diff(head[inside], axis=0)).max() < 0.02 and np.abs(head[-30:, 2]).max() < 0.15
