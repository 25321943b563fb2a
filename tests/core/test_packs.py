"""Directing and driving a library that is a handful of loops."""

import numpy as np
import pytest
from making import (
    BODY,
    clips_of,
    driver,
    follow,
    library_from,
    pack,
    peak_acceleration,
    sample_library,
    samples,
    slide,
    speeds,
    stooped,
    track,
    walk_loop,
)
from stridepath.core.arrays import smooth, wrap
from stridepath.core.body import stance
from stridepath.core.clips.labels import RUN, WALK
from stridepath.core.errors import StridepathError
from stridepath.core.request.shorthand import Cue
from stridepath.core.request.spans import Face, Style

ENGINES = ("graph", "matching")


def lean_of(motion):
    positions = motion.positions
    trunk = stance.midpoint(positions, BODY.roles, "upper_arm") - BODY.hips(positions)
    return np.degrees(np.arctan2(trunk[:, 0], trunk[:, 2]))


def lean(result):
    return lean_of(result.motion)


OLD, PROUD = (np.mean(lean_of(stooped(walk_loop(), degrees)) - lean_of(walk_loop())) for degrees in (24, -10))


def chest(result):
    return smooth(np.unwrap(np.angle(stance.find_chest_direction(result.motion.positions, BODY.roles))), 6)


@pytest.mark.parametrize("engine", ENGINES)
def test_it_starts_changes_gait_and_stops_with_no_halt_between(engine):
    cues = [Cue(0, wait=1), Cue(6, label="run"), Cue(20, label="walk"), Cue(30, wait=1)]
    result = follow(pack(), [0, 30], engine=engine, cues=cues)
    x, speed = track(result).real, smooth(speeds(result), 6)
    walking = np.median(speed[(x > 2) & (x < 4)])
    assert speed[(x > 2) & (x < 28)].min() > 0.75 * walking and speed[(x > 11) & (x < 15)].min() > 1.8 * walking
    assert np.abs(np.gradient(speed)).max() * 30 < 5 and slide(BODY, result.motion) < 0.5
    assert not {"Walk_Old", "Walk_Proud"} & clips_of(result)
    assert sum("so one was made" in note for note in result.report.notes) >= 4


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("own", ["walk start", "walk stop"])
def test_a_packs_own_start_stop_and_turn_are_used(engine, own):
    library = sample_library("idle", "walk", own, "turn on the spot 90")
    result = follow(library, [0, 9], engine=engine, cues=[Cue(0, wait=1), Cue(9, wait=1, facing=np.pi / 2)])
    made = [note.split(" fitted")[0].removeprefix("No captured ") for note in result.report.notes]
    assert set(made) - {"stand"} == {"walk start", "walk stop"} - {own}


def test_a_stop_from_a_run_leans_back_and_settles():
    result = follow(pack(), [0, 15], label="run", cues=[Cue(15, wait=2)])
    stopped = np.argmax(result.distance > 14.99)
    assert lean(result)[stopped - 20 : stopped].min() < lean(result)[-1] - 2
    assert np.ptp(lean(result)[stopped + 25 :]) < 2


@pytest.mark.parametrize("seed", range(6))
def test_stops_are_met_however_they_lie(seed):
    rng = np.random.default_rng(seed)
    places = np.cumsum(np.r_[0, rng.choice([0.4, 0.7, 0.9, 1.3, 2, 3.5], 4)])
    cues = [Cue(float(at), wait=0.3) for at in places]
    label, engine = ("walk", "run")[seed % 2], ENGINES[seed // 3]
    result = follow(pack(), [0, places[-1]], label=label, engine=engine, cues=cues)
    standing = track(result).real[speeds(result) < 0.05]
    assert np.abs(standing - places[:, None]).min(axis=1).max() < 0.05
    hips = BODY.hips(result.motion.positions)[:, 2]
    assert hips.min() > 0.85 * hips[0] and peak_acceleration(result.motion) < 200


@pytest.mark.parametrize("engine", ENGINES)
def test_a_late_mark_just_after_another_is_met(engine):
    result = follow(pack(), [0, 9], engine=engine, cues=[Cue(5, frame=130), Cue(5.3, frame=280)])
    assert np.abs(track(result)[[129, 279]] - [5, 5.3]).max() < 0.02 and speeds(result).max() < 2.5


@pytest.mark.parametrize("engine", ENGINES)
def test_styles_hold_through_their_spans_and_change_without_a_halt(engine):
    result = follow(pack(), [0, 16], engine=engine, cues=[Style("old", along=(0, 6)), Style("proud", along=(8, 12))])
    x, plain = track(result).real, np.median(lean(follow(pack(), [0, 5])))
    for first, last, degrees in ((0, 6, OLD), (8, 12, PROUD), (14.5, 16, 0)):
        assert np.abs(lean(result)[(x > first) & (x < last)] - plain - degrees).max() < 4
    assert smooth(speeds(result), 6)[10:-10].min() > 0.8


def test_a_style_for_frames_is_whole_on_those_frames():
    result = follow(pack(), [0, 16], cues=[Cue(2, wait=2), Style("old", frames=(200, 280))])
    offset = lean(result) - np.median(lean(result)[:30])
    assert offset[199:280].min() > OLD - 4 and np.abs(offset[330:]).max() < 4


def test_a_stand_a_run_and_a_mix_keep_the_styles_posture():
    def leans(*styles):
        result = follow(pack(), [0, 20], cues=[Cue(4, wait=2), Cue(8, label="run"), *styles])
        x = track(result).real
        return np.array([np.median(lean(result)[at]) for at in (x < 2, speeds(result) < 0.03, x > 14)])

    plain = leans()
    assert leans(Style("old")) - plain == pytest.approx([OLD] * 3, abs=2)
    assert leans(Style({"old": 0.5, "proud": 0.5})) - plain == pytest.approx([(OLD + PROUD) / 2] * 3, abs=2)
    assert leans(Style("old 25%")) - plain == pytest.approx([OLD / 4] * 3, abs=2)


@pytest.mark.parametrize(
    ("cue", "message"),
    [
        (Style("drunk"), "has: old, proud"),
        (Style({"old": -1}), "shares of zero or more"),
        (Style("old", along=(5, 2)), "in that order"),
        (Style("old", along=(50, 60)), "is off"),
        (Style("old", along=(1, 2), frames=(1, 2)), "both"),
        (Face((1, "a")), "two or three numbers"),
    ],
)
def test_mistaken_spans_are_refused(cue, message):
    with pytest.raises(StridepathError, match=message):
        follow(pack(), [0, 8], cues=[cue])


@pytest.mark.parametrize("side", [3j, -3j])
def test_a_place_is_faced_all_the_way_past_it(side):
    place = 5 + side
    result = follow(pack(), [0, 10], cues=[Face(places=lambda frames: np.full(len(frames), place))])
    off = np.degrees(np.abs(wrap(chest(result) - np.angle(place - track(result)))))
    assert np.percentile(off, 95) < 15 and np.abs(track(result).imag).max() < 0.1
    assert slide(BODY, result.motion) < 0.5 and smooth(speeds(result), 6)[10:-10].min() > 0.6


def test_a_direction_is_faced_only_in_its_span():
    result = follow(pack(), [0, 12], cues=[Face(1.0, along=(4, 7))])
    x = track(result).real
    assert np.abs(chest(result)[(x > 4.3) & (x < 6.7)] - 1).max() < 0.12
    assert np.abs(chest(result)[(x < 2) | (x > 9)]).max() < 0.12


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(("speed", "heading"), [(0.7, 0), (1.0, 2.5), (1.7, -1.5), (3.6, 3.1)])
def test_driving_goes_the_wanted_way_at_the_wanted_speed(engine, speed, heading):
    driven, wanted = driver(pack(), engine, (WALK, RUN)), speed * np.exp(1j * heading)
    for velocity in [wanted] * 240 + [0j] * 120:
        driven.step(velocity)
    assert abs((driven.places[240] - driven.places[150]) / 3 / wanted - 1) < 0.08
    assert abs(driven.places[-1] - driven.places[-20]) < 0.02


@pytest.mark.parametrize("engine", ENGINES)
def test_a_driven_runner_sets_off_and_brakes_at_once(engine):
    driven = driver(pack(), engine, (WALK, RUN))
    for velocity in [3j] * 150 + [0j] * 75:
        driven.step(velocity)
    speed = np.abs(np.diff(driven.places)) * 30
    assert speed[25] > 0.8 and speed[150:].max() < 1.1 * speed[130:150].mean() and speed[-5:].max() < 0.05


def test_a_loop_comes_back_in_the_style_and_gait_that_it_set_out_in():
    ring = 5 * np.exp(2j * np.pi * np.linspace(0, 1, 200))
    result = follow(pack(), ring, closed=True, loop=True, cues=[Style("old", along=(0, 4)), Cue(12, label="run")])
    speed = smooth(speeds(result), 4)
    assert speed.min() > 0.8 and speed.max() > 2.5 and abs(speed[-6] - speed[5]) < 0.2


def test_a_run_that_must_walk_to_face_its_target_says_so():
    result = follow(pack(), [0, 8], label="run", cues=[Cue(0, wait=0.5), Face(np.pi)])
    assert any("so the character walks" in note for note in result.report.notes)
    assert np.abs(wrap(chest(result) - np.pi)).max() < 0.2 and result.report.duration_s < 9


@pytest.mark.parametrize(("first", "second"), [("run", "walk"), ("walk", "run")])
def test_a_change_just_before_a_stop_is_made_at_the_stop(first, second):
    result = follow(pack(), [0, 22], label=first, cues=[Cue(10, label=second), Cue(10.4, wait=1)])
    x, speed = track(result).real, smooth(speeds(result), 5)
    assert np.abs(x[speed < 0.03] - 10.4).max() < 0.05
    assert (np.median(speed[x > 17]) > 2) == (second == "run")


@pytest.mark.parametrize("share", [0.25, 0.5, 0.75])
def test_a_mix_has_a_speed_and_a_stride_between_its_styles(share):
    library = library_from({"Walk": samples()["fast walk"].motion, "Walk_Old": samples()["slow walk"].motion})

    def pace(share):
        result = follow(library, [0, 14], cues=[Style({"old": share})])
        swing = result.motion.positions[:, BODY.legs[0].ankle, 0] - track(result).real
        assert slide(BODY, result.motion) < 0.5
        return np.array([14 / result.report.duration_s, swing.std()])

    assert pace(share) == pytest.approx(share * pace(1) + (1 - share) * pace(0), rel=0.06)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_gait_for_frames_holds_little_longer_than_those(engine):
    result = follow(pack(), [0, 25], engine=engine, cues=[Cue(label="run", frames=(150, 210))])
    first, *_, last = 1 + np.flatnonzero(result.label == RUN)
    assert 135 <= first <= 150 and 210 <= last <= 225
