"""What earlier takes did, and what they left in hand, lasts through the takes that follow."""

import bpy
import numpy as np
import pytest
from staging import box, cup_at, heads, make_rig, places, table_at
from stridepath import api
from stridepath.core.arrays import norm


def line(start, end):
    return api.create_curve([(start, 0), (end, 0)])


@pytest.fixture
def rig():
    return make_rig()


def pick_up(library, rig, thing, ground=None):
    cues = [api.Cue(1, wait=1), api.Carry(thing, along=(1, 3))]
    return api.follow_curve(library, line(0, 3), rig, cues=cues, ground=ground)


def floor():
    return box((-20, -20, -0.1), (20, 20, 0))


@pytest.mark.parametrize("gap", [0, 1.5])
@pytest.mark.parametrize("locked", ["from the start", "the putting down", "earlier frames"])
def test_a_lock_keeps_the_frames_that_were_carried_on_from(locked, gap, library, rig):
    cup, curve = cup_at(1), line(3 + gap, 12 + gap)
    first = pick_up(library, rig, cup)
    cues = [api.Cue(3, wait=1), api.Carry(cup, table_at(6 + gap), along=(0, 3))]
    take = api.follow_curve(library, curve, rig, cues=cues, after=first.action)
    way = places(cup, range(1, take.frame_end))
    down = int(np.flatnonzero(norm(np.diff(way, axis=0)) > 1e-4)[-1]) + 2
    lock = {"from the start": (1, down + 30), "the putting down": (down - 20, down + 10), "earlier frames": (5, 20)}
    frames = [*range(1, first.frame_end + 1, 4), *range(*lock[locked], 4)]
    before = places(cup, frames), heads(rig, ["RightHand"], frames)
    for seed in (1, 2):
        take = api.follow_curve(library, curve, rig, cues=cues, lock=lock[locked], seed=seed)
        assert np.abs(places(cup, frames) - before[0]).max() < 0.01
        assert np.abs(places(cup, frames[: first.frame_end // 4]) - before[0][: first.frame_end // 4]).max() < 1e-4
        assert np.abs(heads(rig, ["RightHand"], frames) - before[1]).max() < 1e-4
        assert norm(places(cup, [take.frame_end])[0] - way[-1]) < 0.1


@pytest.mark.parametrize(
    "how", ["curve", pytest.param("curve elsewhere", marks=pytest.mark.faults("jump")), "wander", "drive"]
)
def test_a_thing_in_hand_is_not_in_the_way_and_stays_in_hand(how, library, rig):
    thing = box((1.2, -0.5, 0.9), (1.45, -0.25, 1.1))
    ground = [floor(), thing]
    start = pick_up(library, rig, thing, ground).frame_end + 1
    if how == "wander":
        take = api.wander(library, 3, target=rig, ground=ground, frame_start=start)
    elif how == "drive":
        driver = api.driver(library, target=rig, ground=ground, frame_start=start)
        for _ in range(60):
            driver.step((1.2, 0))
        take = driver.bake()
    else:
        take = api.follow_curve(library, line(3 if how == "curve" else 5, 8), rig, ground=ground, frame_start=start)
    frames = range(start - 3, take.frame_end, 4)
    way = places(thing, frames)
    assert np.ptp(norm(way - heads(rig, ["RightHand"], frames)[:, 0])) < 0.002
    assert norm(way - way[0]).max() > 1 and not any("steered" in note for note in take.report.notes)


def test_a_later_take_puts_down_what_is_in_hand(library, rig):
    cup = cup_at(1)
    start = pick_up(library, rig, cup).frame_end + 1
    cues = [api.Cue(2, wait=1), api.Carry(cup, table_at(5), along=(0, 2))]
    take = api.follow_curve(library, line(3, 6), rig, cues=cues, frame_start=start)
    assert places(cup, [take.frame_end])[0, 2] == pytest.approx(0.95, abs=0.01)


def test_a_take_of_a_duplicate_leaves_the_original_its_carry(library, rig):
    cup = cup_at(1)
    last = pick_up(library, rig, cup).frame_end
    held = places(cup, [last])
    twin = rig.copy()
    bpy.context.collection.objects.link(twin)
    api.follow_curve(library, line(5, 7), twin)
    assert np.abs(places(cup, [last]) - held).max() < 1e-5 and norm(held - places(cup, [1])) > 0.5


def test_a_carry_that_is_replaced_does_not_count(library, rig):
    case = box((0, -3.2, 0), (0.4, -3, 0.4))
    ground, home = [floor(), case], places(case, [1])
    api.follow_curve(library, line(0, 3), rig, cues=[api.Carry(case)], ground=ground)
    driver = api.driver(library, target=rig, ground=ground)
    for _ in range(60):
        driver.step((1.2, 0))
    assert driver.position[0] > 1
    take = api.wander(library, 2, target=rig, ground=ground)
    assert np.abs(places(case, [1, take.frame_end]) - home).max() < 1e-5


def test_an_added_curve_that_comes_with_kept_frames_is_not_said_to_be_left_out(library, rig):
    first, curve, head = api.follow_curve(library, line(0, 2), rig), line(2, 4), rig.pose.bones["Head"]
    for frame, value in ((10, 0.0), (20, 1.0)):
        head["blink"] = value
        head.keyframe_insert('["blink"]', frame=frame)
    api.follow_curve(library, curve, rig, after=first.action)
    take = api.follow_curve(library, curve, rig, after=first.action, seed=1, polish=True)
    places(rig, [15])
    assert head["blink"] == pytest.approx(0.5) and not any("left out" in note for note in take.report.notes)


def test_a_thing_in_hand_follows_the_hand_through_a_clip_that_is_played_as_it_is(library, rig):
    cup = cup_at(1)
    start = pick_up(library, rig, cup).frame_end + 1
    take = api.clean_up_clip(library, clip=library.clips[0].name, target=rig, frame_start=start)
    frames = range(start - 3, take.frame_end, 4)
    assert np.ptp(norm(places(cup, frames) - heads(rig, ["RightHand"], frames)[:, 0])) < 0.002
