"""What a pack's few loops are made to do with their arms, hips and feet."""

import numpy as np
import pytest
from handling import hailing
from making import BODY, follow, library_from, pack, samples, slide, speeds, track, walk_loop
from stridepath.core.arrays import Y, norm, runs
from stridepath.core.body import ik, stance
from stridepath.core.errors import StridepathError
from stridepath.core.motion import quat
from stridepath.core.path.ground import survey_ground
from stridepath.core.request.shorthand import Cue
from stridepath.core.request.spans import Face, Style


def aiming(motion, sides):
    rotations = motion.rotations.copy()
    for side in sides:
        arm = BODY.roles[f"upper_arm.{side}"]
        ik.turn_branch(BODY.skeleton, arm, quat.multiply(quat.about(Y, -np.pi / 2), rotations[:, arm]), rotations)
    return BODY.pose(rotations, BODY.hips(motion.positions))


def hand_from_chest(motion, side):
    apart = motion.positions[:, BODY.roles[f"hand.{side}"]] - motion.positions[:, BODY.chest]
    return quat.rotate(quat.inverse(motion.rotations[:, BODY.chest]), apart)


@pytest.mark.parametrize("sides", ["LR", "R"])
def test_arms_that_a_style_holds_do_not_swing_with_a_run(sides):
    idle = samples()["idle"].motion
    library = library_from({"Idle": idle, "Pistol Idle": aiming(idle, sides), "Run": samples()["run"].motion})
    motion = follow(library, [0, 6], cues=[Style("pistol")]).motion
    for side in "LR":
        hand = hand_from_chest(motion, side)
        if side in sides:
            assert norm(hand - hand_from_chest(aiming(idle, sides), side).mean(axis=0)).max() < 0.04
        else:
            assert np.ptp(hand[:, 0]) > 0.15


@pytest.mark.parametrize("sides", ["LR", "R", "L"])
def test_a_performed_gesture_has_its_way_over_the_arms_that_it_needs(sides):
    idle, hail = samples()["idle"].motion, hailing()
    library = library_from({"Idle": idle, "Pistol Idle": aiming(idle, sides), "Walk": walk_loop(), "Hail": hail})
    cues = [Style("pistol"), Cue(2, clip="Hail")]
    motion = follow(library, [0, 4], cues=cues).motion
    top = hand_from_chest(motion, "R")[:, 2].argmax()
    assert norm(hand_from_chest(motion, "R")[top] - hand_from_chest(hail, "R")[30]) < 0.08
    for side in sides:
        aimed = norm(hand_from_chest(motion, side) - hand_from_chest(aiming(idle, sides), side).mean(axis=0)) < 0.05
        assert aimed[0] and aimed[-1] and aimed[top] == (sides == "L")


def test_a_long_stride_is_hurried_by_tempo():
    library = library_from({"Walk": samples()["fast walk"].motion})
    speed = 1.45 * library.gaits[library.find_gait(None)].speed
    result = follow(library, [0, 12], speed=speed)
    assert np.median(speeds(result)) == pytest.approx(speed, rel=0.04)
    steps = sum(len(runs(down)) for down in result.contacts.T)
    assert 12 / steps < 0.9 and slide(BODY, result.motion) < 0.5


def test_a_lacking_gait_is_explained_by_the_clips_that_travel():
    library = library_from({"Idle": samples()["idle"].motion, "Run": samples()["run"].motion})
    with pytest.raises(StridepathError, match=r"idle, run\. 'Run' was taken for run"):
        library.find_gait("walk")


@pytest.mark.parametrize(("rise", "at"), [(0.17, 2.36), (-0.17, 2.25)])
def test_a_turn_on_a_flight_keeps_to_one_tread(rise, at):
    def height(points):
        return rise * np.clip(np.floor((points[..., 0] - 1.5) / 0.3) + 1, 0, 6)

    result = follow(
        pack(), [0, 4], ground=lambda path: survey_ground(path, height, 1), cues=[Cue(at, wait=0.3, facing=np.pi)]
    )
    there = np.flatnonzero(np.abs(result.distance - at) < 1e-3)[10:-10]
    soles = BODY.soles(result.motion)[there]
    assert len(there) > 80 and abs(track(result)[there[0]] - at) < 0.05
    assert set(np.round(soles[result.contacts[there]][..., 2] / rise).ravel()) == {3}
    assert norm(np.diff(soles, axis=0)).max() < 0.1


@pytest.mark.parametrize("at", [4.3, 5])
def test_a_clip_just_after_a_backward_walk_is_performed_facing_the_way_on(at):
    library = library_from({"Idle": samples()["idle"].motion, "Walk": walk_loop(), "Hail": hailing()})
    motion = follow(library, [0, 7], cues=[Face(np.pi, along=(0, 4)), Cue(at, clip="Hail")]).motion
    headings = stance.measure_headings(motion.positions, BODY.roles)
    assert abs(headings[0]) > 2.5 and abs(headings[hand_from_chest(motion, "R")[:, 2].argmax()]) < 0.5
