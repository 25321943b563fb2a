import numpy as np
import pytest
from data import cmu_walks
from making import follow, real_library, sample_library
from stridepath.core.arrays import Z, norm, runs, unit
from stridepath.core.body.stance import middle
from stridepath.core.motion import quat
from stridepath.core.path.ground import survey
from stridepath.core.request.shorthand import Cue


def stairs(rise, tread, steps=8):
    return lambda points: rise * np.clip(np.floor((points[..., 0] - 3) / tread) + 1, 0, steps)


GROUNDS = {
    "up": stairs(0.17, 0.3),
    "down": stairs(-0.17, 0.3),
    "shallow": stairs(0.12, 0.42),
    "steep": stairs(0.19, 0.27),
    "kerb": stairs(0.14, 1, 1),
    "ramp": lambda points: 0.25 * np.clip(points[..., 0] - 3, 0, 3),
    "camber": lambda points: 0.15 * points[..., 1],
    "bumps": lambda points: 0.12 * np.sin(1.5 * points[..., 0]) * np.cos(points[..., 1]),
}


def sole_points(body, motion):
    """(frames, legs, 9, 3), from the heel to the toe tip."""
    soles = []
    for leg in body.legs:
        heel = motion.positions[:, leg.ankle] + quat.rotate(motion.rotations[:, leg.ankle], leg.heel)
        ball, tip = (
            motion.positions[:, leg.toe] + quat.rotate(motion.rotations[:, leg.toe], v)
            for v in (-leg.ball_height * Z, leg.tip - leg.ball)
        )
        soles.append(np.concatenate([np.linspace(heel, ball, 6, axis=1), np.linspace(ball, tip, 3, axis=1)], axis=1))
    return np.stack(soles, axis=1)


@pytest.mark.parametrize("make", [sample_library, lambda: real_library(*cmu_walks())])
@pytest.mark.parametrize("name", GROUNDS)
def test_soles_lie_on_the_ground_and_no_heel_or_toe_goes_into_it(name, make):
    library, height = make(), GROUNDS[name]
    body = library.body
    for seed in range(2):
        result = follow(library, [0, 9], ground=lambda path: survey(path, height, 1), seed=seed)
        soles = sole_points(body, result.motion)
        gaps = soles[..., 2] - height(soles)
        assert gaps.min() > -0.01
        for leg, contact in enumerate(result.contacts.T):
            assert all(np.abs(gaps[a:b, leg, 4:]).max(axis=1).min() < 0.012 for a, b in runs(contact)[1:-1])
        hips = body.hips(result.motion.positions)
        assert unit(middle(result.motion.positions, body.roles, "upper_arm") - hips)[:, 2].min() > np.cos(
            np.radians(15)
        )
        assert norm(np.diff(hips, 2, axis=0)).max() * 900 < 20 and result.report.foot_slide_cm_s < 0.5


def test_strides_shorten_to_the_treads():
    result = follow(sample_library(), [0, 12], ground=lambda path: survey(path, stairs(0.17, 0.3, 16), 1))
    soles = sole_points(sample_library().body, result.motion)
    heights = [
        soles[(a + b) // 2, leg, 5, 2] for leg, contact in enumerate(result.contacts.T) for a, b in runs(contact)
    ]
    assert len(set(np.round(np.array(heights) / 0.17))) >= 15


def test_a_stop_on_the_stairs_stands_on_treads():
    height = GROUNDS["up"]
    result = follow(sample_library(), [0, 9], ground=lambda path: survey(path, height, 1), cues=[Cue(4.35, wait=1)])
    soles = sole_points(sample_library().body, result.motion)
    assert (soles[..., 2] - height(soles)).min() > -0.01
