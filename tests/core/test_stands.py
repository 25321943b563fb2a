"""Standing in a gait's or a style's posture, and breaking off a made move while driving."""

from dataclasses import replace
from functools import cache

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
    samples,
    slide,
    stooped,
    walk_loop,
)
from stridepath.core.arrays import Z, norm, smooth, wrap
from stridepath.core.body import ik, stance
from stridepath.core.clips.clip import prepare_clip
from stridepath.core.clips.frames import Frames
from stridepath.core.clips.labels import CROUCH, IDLE, OTHER, RUN, WALK, find_labels
from stridepath.core.path.ground import survey_ground
from stridepath.core.request.shorthand import Cue
from stridepath.core.request.spans import Face, Style

DEPTH = 0.25


def lowered(motion, metres):
    """Over the same feet."""
    hips, rotations = BODY.hips(motion.positions) - metres * Z, motion.rotations.copy()
    sunk = BODY.pose(motion.rotations, hips)
    for leg in BODY.legs:
        ankle = motion.positions[:, leg.ankle]
        ik.bend_limb(BODY.skeleton, BODY.limb(leg), sunk, ankle, np.zeros(len(motion)), rotations)
    return BODY.pose(rotations, hips)


@cache
def crouching_pack(with_idles):
    idle, walk = samples()["idle"].motion, walk_loop()
    motions = {"Idle": idle, "Walk": walk, "Crouch_Fwd": lowered(walk, DEPTH), "Walk_Sneak": lowered(walk, 0.12)}
    held = idle[np.r_[0:40, 40:-1:-1]]
    idles = {"Crouch_Idle": lowered(held, DEPTH), "Pistol_Idle": stooped(held, 10), "Bow_Sneak_Idle": stooped(held, 20)}
    return library_from(motions | (idles if with_idles else {}))


def heights(motion):
    return BODY.hips(motion.positions)[:, 2]


@pytest.mark.parametrize("engine", ["graph", "matching"])
@pytest.mark.parametrize("with_idles", [True, False])
def test_a_crouch_waits_and_turns_without_getting_up(with_idles, engine):
    cues = [Cue(0, wait=1), Cue(4, wait=4, facing=2), Cue(4.3, wait=1), Cue(8, wait=1)]
    result = follow(crouching_pack(with_idles), [0, 8], label="crouch", engine=engine, cues=cues)
    assert heights(result.motion).max() < BODY.hip_height - 0.8 * DEPTH
    assert ("Crouch_Idle" in clips_of(result)) == with_idles
    assert any("crouch stand" in note for note in result.report.notes) != with_idles
    assert slide(BODY, result.motion) < 0.5 and peak_acceleration(result.motion) < 100


def test_a_crouch_gets_up_as_it_walks_off():
    cues = [Cue(3, wait=1, label="walk"), Cue(8, wait=1)]
    result = follow(crouching_pack(True), [0, 8], label="crouch", cues=cues)
    sunk = BODY.hip_height - heights(result.motion)
    assert sunk[result.distance < 3.001].min() > 0.7 * DEPTH and sunk[result.distance > 5].max() < 0.1
    assert np.abs(np.diff(sunk)).max() < 0.04


def test_a_style_stands_in_its_own_idle_or_on_legs_as_bent_as_it_walks():
    library = crouching_pack(True)
    armed, sneaking = (follow(library, [0, 4], cues=[Style(word), Cue(4, wait=2)]) for word in ("pistol", "sneak"))
    assert clips_of(armed) == {"Walk", "Pistol_Idle"} and clips_of(sneaking) == {"Walk_Sneak"}
    assert heights(armed.motion)[-1] - heights(sneaking.motion)[-1] == pytest.approx(0.12, abs=0.02)


@pytest.mark.parametrize("rise", [0.17, -0.17])
def test_a_walk_on_bent_legs_straightens_them_on_stairs_only(rise):
    def height(points):
        return rise * np.clip(np.floor((points[..., 0] - 3) / 0.3) + 1, 0, 8)

    result = follow(
        crouching_pack(False), [0, 8], ground=lambda path: survey_ground(path, height, 1), cues=[Style("sneak")]
    )
    leg, positions = BODY.legs[0], result.motion.positions
    reach = norm(positions[:, leg.ankle] - positions[:, leg.hip]) / BODY.leg_length
    flight = np.abs(result.distance - 4.1) < 0.8
    assert reach[flight].min() > np.cos(np.radians(112 / 2)) and reach[:30].max() < 0.95


@pytest.mark.parametrize("with_idles", [True, False])
def test_a_driven_crouch_stays_down(with_idles):
    driven = driver(crouching_pack(with_idles), "matching", (CROUCH,))
    for velocity in [0j] * 20 + [1 + 0j] * 60 + [0j] * 150 + [1 + 0j] * 40:
        driven.step(velocity)
    frames = Frames.concatenate(driven.frames)
    assert frames.hips[:, 2].max() < BODY.hip_height - 0.8 * DEPTH
    assert frames.label[220] == IDLE and frames.label[-1] == CROUCH


def driven_speeds(*held):
    driven = driver(pack(), "matching", (WALK, RUN))
    for speed, count in held:
        for _ in range(count):
            driven.step(complex(speed))
    frames = Frames.concatenate(driven.frames)
    assert peak_acceleration(BODY.pose(*frames.to_world(np.array(driven.places), np.array(driven.headings)))) < 200
    return smooth(np.abs(np.diff(driven.places)) * 30, 2)


@pytest.mark.parametrize("frames", [4, 11, 18, 25])
def test_a_start_is_broken_off_when_the_key_is_let_go(frames):
    speed = driven_speeds((3, frames), (0, 60))
    assert speed.max() < speed[frames] + 0.5 and speed[frames + 30 :].max() < 0.1


@pytest.mark.parametrize("frames", [8, 16, 24])
def test_a_stop_and_a_change_of_gait_are_broken_off_likewise(frames):
    speed = driven_speeds((3, 90), (0, frames), (3, 60))[90 + frames :]
    assert speed.min() > speed[0] - 0.6 and speed[40] > 2.4
    speed = driven_speeds((1.2, 60), (3, frames), (1.2, 60))[60 + frames :]
    assert speed.max() < speed[0] + 0.4 and speed[35:].max() < 1.5


def test_a_crouch_is_played_backward_to_face_behind():
    library = library_from(
        {"Idle": samples()["idle"].motion, "Walk": walk_loop(), "Crouch": lowered(walk_loop(), 0.25)}
    )
    result = follow(library, [0, 4], label="crouch", cues=[Face(np.pi), Cue(2, wait=0.5)])
    assert np.abs(wrap(stance.measure_headings(result.motion.positions, BODY.roles) - np.pi)).max() < 0.3
    assert BODY.hips(result.motion.positions)[:, 2].max() < BODY.hip_height - 0.2 and slide(BODY, result.motion) < 0.5


def test_a_low_glide_is_no_crouch():
    crouch = prepare_clip(BODY, "Move", lowered(walk_loop(), 0.25)).frames
    glide = replace(crouch, step=np.full_like(crouch.step, 0.2), contacts=crouch.contacts & [True, False])
    assert set(find_labels(BODY, crouch, "Move")) == {CROUCH} and set(find_labels(BODY, glide, "Move")) == {OTHER}
