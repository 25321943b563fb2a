"""What a pack's few loops are made to do with their arms, hips and feet."""

import numpy as np
import pytest
from making import BODY, follow, library_from, pack, samples, slide, speeds, track
from stridepath.core.arrays import Y, norm, runs
from stridepath.core.body import ik
from stridepath.core.errors import StridepathError
from stridepath.core.motion import quat
from stridepath.core.path.ground import survey_ground
from stridepath.core.request.shorthand import Cue
from stridepath.core.request.spans import Style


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
