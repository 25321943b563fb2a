"""Legs where a stride meets something that it must: a kick, or locked frames."""

import numpy as np
import pytest
from making import BODY, follow, sample_library, samples
from stridepath.core.arrays import Y, dot, norm, runs, unit
from stridepath.core.body import ik
from stridepath.core.motion import quat
from stridepath.core.request.poses import KeyPose, Pose
from stridepath.core.request.shot import Kept


def kick(at):
    stand, leg = samples()["idle"].motion[:1], BODY.legs[1]
    rotations = stand.rotations.copy()
    for joint in (leg.hip, leg.knee):
        ik.turn_branch(BODY.skeleton, joint, quat.about(Y, np.radians([-85])), rotations)
    pose = BODY.pose(rotations, BODY.hips(stand.positions))
    return Pose(None, 1, at, key_pose=KeyPose(pose, np.ones(len(BODY.skeleton), bool), 0.0))


@pytest.mark.faults("skid")  # the pose stands, and the run does not
@pytest.mark.parametrize(("gait", "at"), [("run", 4), ("run", 4.7), ("walk", 4)])
def test_a_kick_takes_one_swing_and_straightens_the_knee_gradually(gait, at):
    result, leg = follow(sample_library(), [0, 8], label=gait, cues=[kick(at)]), BODY.legs[1]
    hip, knee, ankle = (result.motion.positions[:, joint] for joint in (leg.hip, leg.knee, leg.ankle))
    row = ankle[:, 2].argmax()
    bend = np.degrees(np.arccos(np.minimum(dot(unit(knee - hip), unit(ankle - knee)), 1)))
    assert bend[row - 1 : row + 2].max() < 15 and norm(np.diff(knee, 2, axis=0)).max() < 0.2
    landings = sorted((first, n) for n, contact in enumerate(result.contacts.T) for first, _ in runs(contact) if first)
    assert np.diff([n for _, n in landings]).all()  # left and right in turn


@pytest.mark.parametrize("first", [37, 39])
def test_no_foot_sinks_beside_a_locked_range_of_a_run(first):
    run = follow(sample_library(), [0, 9], label="run", speed=3.8)
    lock = Kept(run.motion[first : first + 12], first + 9, tuple(run.distance[[first, first + 11]]))
    result = follow(sample_library(), [0, 9], label="run", locks=[lock], seed=1)
    assert BODY.soles(result.motion)[..., 2].min() > -0.006
