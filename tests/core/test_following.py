from itertools import pairwise

import numpy as np
import pytest
from data import accad_walks, cmu_walks
from making import (
    BODY,
    SMOOTH,
    clips_of,
    follow,
    library_from,
    peak_acceleration,
    points,
    real_library,
    sample_library,
    samples,
    slide,
    speeds,
    track,
    walk_loop,
)
from stridepath.core.arrays import X, Z, to_xy
from stridepath.core.clips.labels import WALK
from stridepath.core.errors import StridepathError
from stridepath.core.motion import quat
from stridepath.core.path.bends import find_tight_bends
from stridepath.core.path.path import make_path
from stridepath.core.request.shorthand import Cue
from stridepath.core.transitions.build import GraphSettings

CORNERS = [0, 5, 5 + 5j, 5j, 1j]


def off_the_line(result, line, body=BODY):
    path = make_path(points(line))
    return np.abs(track(result, body)[:, None] - to_xy(path.at(np.arange(0, path.length, 0.01)))).min(axis=1)


@pytest.mark.parametrize("files", [cmu_walks, accad_walks])
@pytest.mark.parametrize("line", SMOOTH)
def test_the_search_earns_the_smooth_curves(files, line):
    library = real_library(*files())
    results = [follow(library, line, seed=seed) for seed in range(3)]
    assert np.mean([result.report.path_error_before_cm for result in results]) <= 4
    assert np.mean([result.report.transitions_per_s for result in results]) <= 1.5
    for result in results:
        assert off_the_line(result, line, library.body).mean() * 100 == pytest.approx(
            result.report.path_error_after_cm, abs=0.2
        )
        assert result.report.path_error_after_cm < 3 and slide(library.body, result.motion) < 0.5


@pytest.mark.parametrize("files", [cmu_walks, accad_walks])
def test_corners_are_taken_with_captured_turns(files):
    library = real_library(*files())
    result = follow(library, CORNERS)
    for corner in (5, 10, 15):
        played = result.source[np.abs(result.distance - corner) < 1.2]
        assert np.degrees(library.frames.turn[played][~library.synthesized[played]].sum()) > 65
    assert result.report.path_error_before_cm < 6


def test_a_folder_with_runs_and_jumps_gives_a_walk(mocap):
    result = follow(real_library(*sorted((mocap / "cmu_16").glob("*.bvh"))), "slalom")
    assert (result.label == WALK).all()
    assert {int(name[3:]) for name in clips_of(result) if name.startswith("16_")} <= {*range(11, 35), 47, 58}


def test_the_captured_dog_walks_on_planted_paws(mocap):
    library = real_library(*sorted((mocap / "dog").glob("*.bvh")))
    result, body = follow(library, "circle"), library.body
    assert len(body.legs) == 4 and (result.contacts.mean(axis=0) > 0.3).all()
    assert result.report.foot_slide_cm_s < 0.5 and off_the_line(result, "circle", body).mean() < 0.03


@pytest.mark.parametrize("seed", range(6))
def test_any_scribble_is_followed_from_end_to_end_in_order(seed):
    rng = np.random.default_rng(seed)
    line = np.cumsum(rng.uniform(0.3, 3, 7) * np.exp(1j * np.cumsum(rng.uniform(-2.6, 2.6, 7))))
    result = follow(sample_library(), line, seed=seed, fps=(24, 30, 60)[seed % 3])
    assert np.abs(track(result)[[0, -1]] - line[[0, -1]]).max() < 0.01
    assert (np.diff(result.distance) >= 0).all() and off_the_line(result, line).max() < 0.25
    assert result.report.foot_slide_cm_s < 0.5


def test_two_laps_and_a_crossing_take_no_short_cut():
    laps = follow(sample_library(), 2 * np.exp(4j * np.pi * np.linspace(0, 1, 200)))
    assert np.unwrap(np.angle(track(laps)))[-1] == pytest.approx(4 * np.pi, abs=0.01)
    assert np.abs(np.diff(track(follow(sample_library(), "eight")))).sum() == pytest.approx(
        make_path(points("eight")).length, rel=0.03
    )


@pytest.mark.parametrize("line", [[0, 0.2], [0, 0, 1, 1, 1, 2], [0, 4, 0], [0, 70]])
@pytest.mark.parametrize("stands", [False, True])
def test_odd_lengths_and_doubled_points(line, stands):
    length = np.abs(np.diff(line)).sum()
    result = follow(sample_library(), line, cues=[Cue(0, wait=0.5), Cue(length, wait=0.5)] * stands)
    assert np.abs(track(result)[[0, -1]] - [line[0], line[-1]]).max() < 0.01
    assert result.report.foot_slide_cm_s < 0.5 and (len(result.motion) < 3 or peak_acceleration(result.motion) < 90)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ([1], "no length"),
        ([1, 1], "no length"),
        ([0, 0.001], "too short"),
        ([0, 1e6], "past the limit"),
        ([0, np.nan], "finite"),
    ],
)
def test_hopeless_lines_are_refused(line, message):
    with pytest.raises(StridepathError, match=message):
        follow(sample_library(), line)


def test_a_bend_tighter_than_any_clip_is_marked_and_reported():
    library, line = sample_library("walk", "walk veer 12"), [0, 5, 5 - 5j]
    ((start, end),) = find_tight_bends(library, WALK, make_path(points(line)))
    result = follow(library, line)
    (shortfall,) = result.report.shortfalls
    assert (
        start < 5 < end
        and shortfall.start < 5 < shortfall.end
        and "walk clip that turns right by about 90" in shortfall.advice
    )
    assert off_the_line(result, line).mean() < 0.03 and not find_tight_bends(
        sample_library(), WALK, make_path(points(line))
    )


def test_walks_captured_far_apart_join_with_no_slide_or_turn():
    walk = samples()["walk"].motion

    def joining(there):
        """Neither clip holds a whole cycle and a blend, so walking on takes the one after the other."""
        return follow(library_from({"here": walk[:33], "there": there}, settings=GraphSettings(mirror=False)), [0, 30])

    near, far = joining(walk[15:48]), joining(walk[15:48].transform(quat.about(Z, np.pi / 2)).translate(5 * X))
    assert list(pairwise(source.clip for source in far.report.sources)).count(("here", "there")) >= 10
    assert far.report.path_error_before_cm == pytest.approx(near.report.path_error_before_cm, abs=0.01)
    assert np.abs(far.motion.positions - near.motion.positions).max() < 1e-4 and slide(BODY, far.motion) < 0.5


def test_arms_up_and_arms_down_walks_do_not_alternate():
    def arms_up(motion):
        rotations = motion.rotations.copy()
        for side, sign in (("L", 1), ("R", -1)):
            rotations[:, BODY.skeleton.subtree(BODY.roles[f"upper_arm.{side}"])] = quat.multiply(
                rotations[:, [BODY.chest]], quat.about(X, sign * 1.2)
            )
        return BODY.pose(rotations, BODY.hips(motion.positions))

    down = {name: samples()[name].motion for name in ("walk", "walk veer 30", "walk veer 130")}
    result = follow(library_from(down | {f"{name} up": arms_up(motion) for name, motion in down.items()}), "slalom")
    assert np.ptp(result.motion.positions[:, BODY.roles["hand.L"], 2]) < 0.25


def test_an_idle_and_a_loop_are_enough_to_leave_turn_and_stop():
    library = library_from({"idle": samples()["idle"].motion, "loop": walk_loop()})
    result = follow(library, CORNERS, cues=[Cue(0, wait=1, facing=np.pi), Cue(19, wait=1)])
    assert speeds(result)[:25].max() < 0.1 and speeds(result)[-25:].max() < 0.1 and speeds(result).max() > 1
    assert off_the_line(result, CORNERS).mean() < 0.03 and slide(BODY, result.motion) < 0.5
    assert all(
        any(f"No captured {move}" in note for note in result.report.notes)
        for move in ("walk start", "walk stop", "turn on the spot")
    )


def test_the_seed_alone_decides_the_take():
    first, again, other = (follow(sample_library(), "slalom", seed=seed) for seed in (4, 4, 5))
    assert np.array_equal(first.motion.positions, again.motion.positions)
    assert first.report.sources != other.report.sources and other.report.path_error_before_cm < 4


@pytest.mark.parametrize("cues", [[], [Cue(0, wait=1)], [Cue(6, wait=1)]])
def test_a_loop_is_seamless(cues):
    result = follow(sample_library(), 3 * np.exp(2j * np.pi * np.arange(60) / 60), closed=True, loop=True, cues=cues)
    assert np.array_equal(result.motion.positions[0], result.motion.positions[-1])
    twice = result.motion[np.arange(2 * len(result.motion)) % (len(result.motion) - 1)]
    assert (
        peak_acceleration(twice[len(result.motion) - 4 : len(result.motion) + 3])
        <= peak_acceleration(result.motion) + 1
    )
    assert slide(BODY, twice) < 0.5
