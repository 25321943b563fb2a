"""The diffusion engine with scarce gaits, key poses, seats, locked frames and stairs."""

import denoising
import numpy as np
import pytest
from making import BODY, follow, samples, slide
from stridepath.core.arrays import norm
from stridepath.core.engines.diffusion import cycles
from stridepath.core.motion import quat
from stridepath.core.path.ground import survey_ground
from stridepath.core.request.poses import KeyPose, Pose
from stridepath.core.request.prompts import Prompt
from stridepath.core.request.seats import Sit
from stridepath.core.request.shot import Kept
from stridepath.core.take import pose_gaps

pytestmark = pytest.mark.lengthy


def take(metres, **shot):
    return follow(denoising.library(), [0, metres], engine="diffusion", model=denoising.model(), **shot)


def test_a_gait_with_little_capture_keeps_near_its_clip(monkeypatch):
    library, joints = denoising.library(), [joint for leg in BODY.legs for joint in (leg.hip, leg.knee)]
    clip = library.frames.rotations[library.frames.label == library.labels.index("old walk")][:, joints]

    def stray(outnumbered):
        monkeypatch.setattr(cycles, "OUTNUMBERED", outnumbered)
        made = take(4, cues=[Prompt("old walk")]).motion.rotations[30::3, joints]
        return quat.angle(made[:, None], clip).mean(axis=2).min(axis=1).mean()

    assert stray((1, 2)) < 0.8 * stray((-2, -1))


def test_it_makes_the_way_through_a_pose_that_its_clips_have(monkeypatch):
    library = denoising.library()
    pose = samples()["idle"].motion[:1].translate(np.array([0, 0, 0.1]))
    key_pose = KeyPose(pose, np.ones(len(library.body.skeleton), bool), 0.0)
    cues = [Pose(None, 1, 2.5, 65, key_pose=key_pose)]
    made = take(5, cues=cues).motion.positions
    monkeypatch.setattr(pose_gaps, "IN_A_STRIDE", 0)
    assert np.abs(take(5, cues=cues).motion.positions - made)[45:85].max() > 0.02
    struck = made[64]
    assert np.allclose(norm(struck[:, None] - struck), norm(pose.positions[0, :, None] - pose.positions[0]), atol=1e-5)


def test_it_sits_down():
    top = np.array([[1.75, 1, 0.45], [2.25, 1, 0.45], [2.25, 1.45, 0.45], [1.75, 1.45, 0.45]])
    result = take(4, cues=[Sit(2, "Seat", 1, faces=top[[(0, 1, 2), (0, 2, 3)], :])])
    assert 0.5 < BODY.hips(result.motion.positions)[:, 2].min() < 0.62 and slide(BODY, result.motion) < 2


def test_it_leads_into_locked_frames_and_up_stairs():
    walk = follow(denoising.library(), [0, 6])
    lock = Kept(walk.motion[50:70], 51, tuple(walk.distance[[50, 69]]))

    def treads(points):
        return 0.16 * np.clip((points[..., 0] - 4) // 0.3, 0, 4)

    result = take(6, locks=[lock], ground=lambda path: survey_ground(path, treads, 1))
    assert np.array_equal(result.motion.positions[50:70], lock.motion.positions)
    moves, usual = (norm(np.diff(each.motion.positions, axis=0)) for each in (result, walk))
    assert moves[[48, 49, 69, 70]].max() < usual.max()
    soles = BODY.soles(result.motion)[result.contacts]
    clearance = (soles[..., 2] - treads(soles)).min(axis=1)
    assert np.percentile(np.abs(clearance), 95) < 0.01 and soles[..., 2].max() > 0.6
