"""Files with a folded zero pose, swapped limbs or no travel, and a hand that meets the floor."""

import generating as make
import numpy as np
import pytest
from making import BODY, read, reshaped, samples
from stridepath.core.arrays import Z, norm
from stridepath.core.body.anatomy import joint_pair
from stridepath.core.body.retarget import make_retargeter
from stridepath.core.body.stance import find_stance
from stridepath.core.clips.clip import prepare_clip
from stridepath.core.clips.corpus import assemble_corpus
from stridepath.core.clips.generated.templates import SMPL
from stridepath.core.motion import quat
from stridepath.core.path.ground import make_level_ground
from stridepath.core.pose.single_clip import finish_single_clip
from stridepath.core.request.shot import Clock
from stridepath.core.work import run

WALK = samples()["walk turn 90"].motion[:91]


def shoulder_line(body, positions):
    left, right = joint_pair(body.roles, "upper_arm")
    return positions[..., left, :] - positions[..., right, :]


@pytest.mark.parametrize("moving", [True, False])
def test_collar_bones_that_rest_pointing_up_are_opened_out(moving):
    skeleton, rest = BODY.skeleton, quat.identity(len(BODY.skeleton))
    for collar, arm in zip(joint_pair(BODY.roles, "shoulder"), joint_pair(BODY.roles, "upper_arm"), strict=True):
        rest[skeleton.subtree(collar)] = quat.swing(skeleton.offsets[arm], Z)
    folded, motion = reshaped(skeleton, WALK, rest)
    standing = folded.with_rest_pose(find_stance(folded, BODY.roles, motion if moving else None))
    assert norm(shoulder_line(BODY, standing.rest) - shoulder_line(BODY, skeleton.rest)) < 0.02


def test_a_vicon_capture_keeps_its_shoulders_apart(mocap):
    (capture,), _ = read(mocap / "odd/vicon.bvh")
    played = make_retargeter(capture.body, BODY)(capture.motion)
    widths = norm(shoulder_line(BODY, played.positions)) / norm(shoulder_line(BODY, BODY.skeleton.rest))
    assert widths.min() > 0.8


@pytest.mark.parametrize("frames", [slice(0, 2), slice(30, 31), slice(30, 42), slice(-3, None)])
@pytest.mark.parametrize("tops", [["UpLeg"], ["Arm"], ["Shoulder"], ["UpLeg", "Shoulder"]])
def test_limbs_that_a_tracker_swapped_are_swapped_back(frames, tops, tmp_path):
    joints = make.in_file(WALK, fps=20).positions
    limbs = [joint for part in tops for top in SMPL.pair(part) for joint in SMPL.make_skeleton().subtree(top)]
    swapped = joints.copy()
    columns = np.array(SMPL.columns)
    swapped[frames, columns[limbs]] = joints[frames, columns[SMPL.twins][limbs]]
    (clean,), _ = make.read(make.saved(tmp_path / "clean", joints))
    (mended,), _ = make.read(make.saved(tmp_path / "swapped", swapped))
    assert np.allclose(mended.motion.positions, clean.motion.positions)


def test_a_file_with_no_travel_says_what_is_lost(tmp_path):
    _, messages = make.read(make.saved(tmp_path / "still", {"poses": make.smpl(WALK)["poses"], "fps": 30}))
    assert len(messages) == 1 and "no `trans`" in messages[0]


def test_a_hand_that_is_leant_on_stays_out_of_the_floor(mocap):
    (capture,), _ = read(mocap / "cmu_127/127_23.bvh")
    source, motion = capture.body, capture.motion[1:]
    corpus = run(assemble_corpus(source, [(prepare_clip(source, "", motion), ())], mirror=False))
    work = finish_single_clip(
        corpus, len(motion), make_retargeter(source, BODY), make_level_ground(0), Clock(1, 30), np.zeros(3), 0.0
    )
    played, hand = run(work).motion, BODY.roles["hand.L"]
    bone = BODY.skeleton.tips[hand] - BODY.skeleton.rest[hand]
    tips = played.positions[:, hand] + quat.rotate(played.rotations[:, hand], bone)
    assert -0.002 < tips[:, 2].min() < 0.03
