"""Sitting at tables, with the chair keyed; takes that start or end seated; and sits on given frames."""

import bpy
import numpy as np
import pytest
from building import block, plane
from staging import PARTS, animate, contents, heads, imported, joints, keys_of, make_rig, places, staged
from stridepath import api

EDGE, TOP, SEAT = 2.0, 0.74, 0.45  # the table lies before y = EDGE, and the chairs face it


def posts(xs, ys, height):
    return [block((x, y, 0), (x + 0.04, y + 0.04, height)) for x in xs for y in ys]


def chair(x, gap):
    boards = block((-0.22, 0, 0.41), (0.22, 0.44, SEAT)), block((-0.22, 0.4, SEAT), (0.22, 0.44, 0.9))
    return np.concatenate([*boards, *posts((-0.22, 0.18), (0, 0.4), 0.41)]) + [x, EDGE + gap, 0]


def dining_room(gap, **more):
    table = np.concatenate([block((1, 1.1, TOP - 0.04), (3.2, EDGE, TOP)), *posts((1, 3.16), (1.1, EDGE - 0.04), TOP)])
    room = staged({"Floor": plane((-3, -3), (9, 8)), "Table": table, "Chair": chair(2, gap), **more})
    return room, room.objects["Chair"]


def line(*points):
    return api.create_curve(list(points or [(0, 3.8), (4, 3.8)]))


def frames_of(take):
    return list(range(take.frame_start, take.frame_end + 1))


def part(body, name):
    """(frames, 2, 3): the left one and the right."""
    return body[:, [PARTS.index(f"{name}.{side}") for side in "LR"]]


def pelvis(body):
    return part(body, "thigh").mean(axis=1)


def is_seated(body):
    return pelvis(body)[:, 2] < SEAT + 0.11


def assert_at_table(pose):
    (knees,), (hands,) = (part(pose[None], name) for name in ("shin", "hand"))
    assert (knees[:, 1] < EDGE - 0.03).all() and (knees[:, 2] < TOP - 0.1).all()
    assert (hands[:, 1] < EDGE).all() and hands[:, 2] == pytest.approx(TOP + 0.04, abs=0.02)


def middle_of_sit(body):
    return int(np.median(np.flatnonzero(is_seated(body))))


@pytest.mark.parametrize(("gap", "has_neighbours"), [(-0.2, False), (0.1, True)])
def test_a_chair_is_pulled_out_by_hand_drawn_in_and_put_back(gap, has_neighbours, library):
    room, seat = dining_room(gap, **{f"Other{x}": chair(x, gap) for x in (1.38, 2.62) if has_neighbours})
    take = api.follow_curve(library, line(), ground=room, cues=[api.Sit(2, seat)])
    body, slid = joints(take), places(seat, frames_of(take))[:, 1]
    assert_at_table(body[middle_of_sit(body)])
    assert gap + slid.max() > 0.4 and np.abs(slid[[0, -1]]).max() < 1e-5 and tuple(seat.location) == (0, 0, 0)
    moving = np.abs(np.gradient(slid)) > 0.002
    rail = np.c_[np.full(len(slid), 2), EDGE + gap + 0.42 + slid, np.full(len(slid), 0.9)]
    nearest = np.linalg.norm(part(body, "hand") - rail[:, None], axis=2).min(axis=1)
    standing = pelvis(body)[:, 2] > 0.7
    assert (moving & standing).sum() > 20 and nearest[moving & standing].max() < 0.3
    assert np.ptp((pelvis(body)[:, 1] - slid)[moving & ~standing]) < 0.03


def test_one_with_short_legs_and_a_belly_keeps_clear_of_a_tucked_in_chair_and_of_itself(characters):
    library, knight = api.import_clips(characters / "Knight.glb"), imported(characters / "Knight.glb")
    knight.scale = [0.8] * 3
    room, seat = dining_room(-0.2)
    take = api.follow_curve(library, line((0.5, 3.8), (3.5, 3.8)), knight, ground=room, cues=[api.Sit(1.5, seat, 2)])
    assert take.report.faults == [] and places(seat, frames_of(take)[::10])[:, 1].max() > 0.6


def test_an_armchair_is_drawn_in_by_its_arms(library):
    arms = [block((x, 0, 0.63), (x + 0.05, 0.44, 0.67)) + np.array([2, EDGE + 0.1, 0]) for x in (-0.29, 0.24)]
    room, seat = dining_room(0.1, Chair=np.concatenate([chair(2, 0.1), *arms]))
    take = api.follow_curve(library, line(), ground=room, cues=[api.Sit(2, seat, 1)])
    body, slid = joints(take), places(seat, frames_of(take))[:, 1]
    hands = part(body, "hand")[(np.abs(np.gradient(slid)) > 0.002) & is_seated(body)]
    assert hands[..., 2].min() > 0.6 and np.median(hands[..., 2]) == pytest.approx(0.71, abs=0.02)
    assert np.median(np.abs(hands[..., 0] - 2)) == pytest.approx(0.265, abs=0.03)


@pytest.mark.parametrize("hand", "LR")
@pytest.mark.parametrize("is_blocked", [False, True], ids=["open", "blocked"])
def test_a_chair_is_pulled_out_with_no_arm_across_the_one_that_carries(hand, is_blocked, library):
    x = 2.35 if hand == "L" else 1.55
    room, seat = dining_room(-0.2, **({"Screen": block((x, 2.05, 0), (x + 0.1, 2.9, 1))} if is_blocked else {}))
    cup = staged({"Cup": block((0, 3.3, 0.9), (0.07, 3.37, 1.0))}).objects["Cup"]
    take = api.follow_curve(library, line(), ground=room, cues=[api.Carry(cup, hand=hand), api.Sit(2, seat, 1)])
    body, slid = joints(take), places(seat, frames_of(take))[:, 1]
    pulling = body[(np.abs(np.gradient(slid)) > 0.002) & ~is_seated(body)]
    left, right = np.linspace(part(pulling, "forearm"), part(pulling, "hand"), 8).transpose(2, 0, 1, 3)
    assert len(pulling) > 20 and np.linalg.norm(left[:, None] - right, axis=-1).min() > 0.12


def test_one_whose_feet_hang_draws_the_seat_in_by_the_table(library):
    stool = np.concatenate([block((-0.18, 0, 0.71), (0.18, 0.36, 0.75)), *posts((-0.18, 0.14), (0, 0.32), 0.71)])
    bar = block((1, 1.4, 1.02), (3, EDGE, 1.06))
    room = staged({"Floor": plane((-3, -3), (9, 8)), "Bar": bar, "Stool": stool + np.array([2, EDGE - 0.2, 0])})
    take = api.follow_curve(library, line(), ground=room, cues=[api.Sit(2, room.objects["Stool"], 1)])
    body, slid = joints(take), places(room.objects["Stool"], frames_of(take))[:, 1]
    hands = part(body, "hand")[(np.abs(np.gradient(slid)) > 0.002) & (part(body, "foot")[..., 2].min(axis=1) > 0.3)]
    assert len(hands) > 20 and hands[..., 2].min() > 1.06 and np.median(hands[..., 1]) < EDGE


def test_a_new_take_supersedes_the_chairs_keys_and_spares_the_artists_own(library):
    (room, seat), curve = dining_room(0.1), line()
    animate(seat, "location", {-20: (1, 0, 0), -10: (0.1, 0, 0)})
    own = seat.animation_data.action
    keys = keys_of(own)
    for wait in (3, 1):
        take = api.follow_curve(library, curve, ground=room, cues=[api.Sit(2, seat, wait)])
    body, track = joints(take), places(seat, [-20, *frames_of(take), take.frame_end + 100])
    assert_at_table(body[middle_of_sit(body)])
    assert track[0] == pytest.approx([1, 0, 0]) and np.abs(track[1:, 0] - 0.1).max() < 1e-5 and track[:, 1].max() > 0.3
    assert np.abs(track[-30:, 1]).max() < 1e-5
    take = api.follow_curve(library, curve, ground=room)
    assert np.abs(places(seat, frames_of(take)[::10]) - [0.1, 0, 0]).max() < 1e-5
    assert seat.animation_data.action == own and keys_of(own) == keys


def test_a_chair_that_may_not_be_moved_is_entered_from_the_side(library):
    room, seat = dining_room(0.1)
    body = joints(api.follow_curve(library, line(), ground=room, cues=[api.Sit(2, seat, pull="never")]))
    assert_at_table(body[middle_of_sit(body)])
    first = is_seated(body).argmax()
    assert abs(part(body, "shin")[first, :, 0].mean() - 2) > 0.3 and seat.animation_data is None


def test_a_bench_with_no_back_is_sat_on_facing_its_table(library):
    room, seat = dining_room(0, Bench=block((1.3, EDGE + 0.1, 0), (2.7, EDGE + 0.45, SEAT)))
    bpy.data.objects.remove(seat)
    body = joints(api.follow_curve(library, line(), ground=room, cues=[api.Sit(1.5, room.objects["Bench"])]))
    assert_at_table(body[middle_of_sit(body)])


def test_a_tucked_in_chair_that_cannot_come_out_is_refused(library):
    room, seat = dining_room(-0.2, Wall=block((1.5, 2.4, 0), (2.5, 2.5, 2)))
    curve, before = line(), contents()
    for pull, why in (("never", "may not be moved"), ("if needed", "no room to pull")):
        with pytest.raises(api.StridepathError, match=why):
            api.follow_curve(library, curve, ground=room, cues=[api.Sit(2, seat, pull=pull)])
    assert contents() == before


def test_a_chair_with_room_before_it_is_drawn_in_only_when_asked(library):
    (room, seat), curve = dining_room(0.55), line()
    api.follow_curve(library, curve, ground=room, cues=[api.Sit(2, seat, 1)])
    assert seat.animation_data is None
    body = joints(api.follow_curve(library, curve, ground=room, cues=[api.Sit(2, seat, pull="always")]))
    assert_at_table(body[middle_of_sit(body)])


@pytest.mark.parametrize("carries_on", [False, True], ids=["next take", "after"])
def test_a_take_goes_on_from_one_that_ends_at_a_table(carries_on, library):
    (room, seat), rig = dining_room(-0.2), make_rig()
    first = api.follow_curve(library, line(), rig, ground=room, cues=[api.Sit(2, seat, ends_seated=True)])
    assert_at_table(joints(first)[-1])
    how = {"after": first.action} if carries_on else {"frame_start": first.frame_end + 1}
    second = api.follow_curve(library, line((2, 3), (2, 5.5)), rig, ground=room, **how)
    seam = range(first.frame_end - 5, first.frame_end + 6)
    names = [api.bone_map(rig)[name] for name in PARTS]
    assert np.abs(np.diff(heads(rig, names, seam), axis=0)).max() < 0.03
    assert np.abs(np.diff(places(seat, seam), axis=0)).max() < 0.005 and places(seat, seam)[0, 1] > 0.1
    assert np.abs(second.track[-1, :2] - (2, 5.5)).max() < 0.05 and places(seat, frames_of(second))[:, 1].max() > 0.55


def test_a_take_may_stay_seated_throughout_and_the_next_rise_on_a_frame(library):
    room, rig = staged({"Chair": chair(2, 0)}), make_rig()
    seat, stay = room.objects["Chair"], {"starts_seated": True, "ends_seated": True}
    first = api.follow_curve(library, line((2, 1.5), (3, 1.5)), rig, cues=[api.Sit(0, seat, 6, **stay)])
    assert is_seated(joints(first)).all() and 180 <= first.frame_end < 200
    cues = [api.Sit(0, seat, rise_frame=260)]
    second = api.follow_curve(library, line((2, 1.5), (5, 1)), rig, cues=cues, frame_start=first.frame_end + 1)
    seated = is_seated(joints(second))
    assert seated[0] and abs(second.frame_start + seated.argmin() - 260) <= 4


@pytest.mark.parametrize("fps", [24, 60])
def test_it_sits_down_and_rises_on_given_frames(fps, library):
    bpy.context.scene.render.fps = fps
    seat, curve = staged({"Chair": chair(2, 0)}).objects["Chair"], line((0, 1), (5, 1))
    take = api.follow_curve(library, curve, cues=[api.Sit(2, seat, frame=5 * fps, rise_frame=9 * fps)])
    down = take.frame_start + np.flatnonzero(is_seated(joints(take)))[[0, -1]]
    heights = pelvis(joints(take))[:, 2]
    assert heights[5 * fps - take.frame_start] - heights.min() < 0.01  # the last few centimetres are slow
    assert 4.8 < down[0] / fps < 5 and down[1] / fps == pytest.approx(9, abs=0.12)
    with pytest.raises(api.StridepathError, match="cannot sit down on 'Chair' by frame 20"):
        api.follow_curve(library, curve, cues=[api.Sit(2, seat, frame=20)])


def test_the_options_of_a_sit_are_stored_and_checked(library):
    seat, curve = staged({"Chair": chair(2, 0)}).objects["Chair"], line((0, 1), (5, 1))
    cues = [api.Sit(0, seat, starts_seated=True, rise_frame=0), api.Sit(3, seat, 1, "never", False, True, 300)]
    api.store_cues(curve, cues)
    assert api.cues_of(curve) == cues
    for wrong, message in (
        ([api.Sit(2, seat, starts_seated=True, frame=50)], "cannot sit down on a frame"),
        ([api.Sit(2, seat, frame=90, rise_frame=80)], "before it has sat down"),
        ([api.Sit(2, seat, ends_seated=True), api.Cue(4, wait=1)], "cannot come after it"),
    ):
        with pytest.raises(api.StridepathError, match=message):
            api.follow_curve(library, curve, cues=wrong)


def test_a_locked_sit_keeps_the_chairs_keys(library):
    (room, seat), curve = dining_room(0.1), line((0, 3.8), (7, 3.8))
    first = api.follow_curve(library, curve, ground=room, cues=[api.Sit(2, seat, 1)])
    frames, middle = frames_of(first)[::5], middle_of_sit(joints(first))
    before = places(seat, frames)
    api.follow_curve(library, curve, ground=room, cues=[api.Sit(2, seat, 1)], lock=(middle, middle + 5), seed=3)
    assert np.abs(places(seat, frames) - before).max() < 1e-4


def test_an_export_has_the_chair_where_it_is_on_each_frame(library, tmp_path):
    (room, seat), curve = dining_room(-0.2), line()
    take = api.follow_curve(library, curve, ground=room, cues=[api.Sit(2, seat, 1)])
    frames = frames_of(take)[::20]
    slid = places(seat, frames)
    api.follow_curve(library, curve, ground=room)
    file = api.export(take, tmp_path / "sit.glb")
    bpy.data.batch_remove(list(bpy.data.objects))
    bpy.ops.import_scene.gltf(filepath=str(file))
    back = places(bpy.data.objects["Chair"], [frame - take.frame_start for frame in frames])
    assert slid[:, 1].max() > 0.5 and np.abs(back - slid).max() < 2e-3
