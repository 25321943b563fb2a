"""A clip's posture reaches the character: through import, retargeting and layers."""

from dataclasses import replace

import numpy as np
import pytest
from making import BODY, follow, library_from, read, reshaped, samples, stooped, write_bvh
from stridepath.core.arrays import X, Y, Z, norm, to_xy, unit
from stridepath.core.body import stance
from stridepath.core.body.anatomy import joint_pair
from stridepath.core.body.retarget import make_retargeter
from stridepath.core.motion import quat
from stridepath.core.request.acting import Layer

WALK = samples()["walk"].motion


def lean(motion):
    """Mean degrees forward."""
    trunk = BODY.shoulders(motion.positions) - BODY.hips(motion.positions)
    ahead = to_xy(trunk) * np.exp(-1j * stance.measure_headings(motion.positions, BODY.roles))
    return np.degrees(np.arctan2(ahead.real, trunk[:, 2])).mean()


def head_pitch(motion):
    return -np.degrees(np.arcsin(quat.rotate(motion.rotations[:, BODY.roles["head"]], X)[:, 2])).mean()


def on_figure(capture):
    return make_retargeter(capture.body, BODY)(capture.motion)


@pytest.mark.parametrize("zero_pose", ["standing", "folded", "askew"])
def test_a_stoop_is_kept_alone_and_in_company(zero_pose, tmp_path):
    rest = quat.identity(len(BODY.skeleton))
    angle = {"standing": 0, "folded": np.pi / 2, "askew": 1.2}[zero_pose]
    rest[BODY.skeleton.subtree(BODY.spine[0])] = quat.about(X, angle)
    motions, files = {"walk_old": stooped(WALK, 25), "walk": WALK}, []
    for name, motion in motions.items():
        skeleton, written = reshaped(BODY.skeleton, motion, rest)
        files.append(write_bvh(tmp_path / f"{name}.bvh", written, skeleton=skeleton))
    alone, together = [read(file)[0][0] for file in files], read(*files)[0]
    for motion, *captures in zip(motions.values(), alone, together, strict=True):
        first, second = (lean(on_figure(each)) for each in captures)
        assert first == pytest.approx(lean(motion), abs=3) and second == pytest.approx(first, abs=0.5)
        if zero_pose == "standing":
            assert [head_pitch(on_figure(each)) for each in captures] == pytest.approx([head_pitch(motion)] * 2, abs=1)


@pytest.mark.parametrize("style", ["old", "sad", "proud"])
def test_a_captured_style_leans_as_in_its_file(mocap, style):
    files = [mocap / f"styles/dataset-1_walk_{word}.bvh" for word in (f"{style}_002", "normal_001")]
    (alone,), (together, normal) = read(files[0])[0], read(*files)[0]
    assert together.actor == normal.actor
    trunk = alone.body.shoulders(alone.motion.positions) - alone.body.hips(alone.motion.positions)
    ahead = to_xy(trunk) * np.exp(-1j * stance.measure_headings(alone.motion.positions, alone.body.roles))
    in_file = np.degrees(np.arctan2(ahead.real, trunk[:, 2])).mean()
    assert lean(on_figure(alone)) == pytest.approx(in_file, abs=4)
    assert lean(on_figure(together)) == pytest.approx(lean(on_figure(alone)), abs=0.1)
    assert head_pitch(on_figure(together)) == pytest.approx(head_pitch(on_figure(alone)), abs=0.5)


def test_shoulders_narrow_no_more_than_the_actors():
    collars, arms = joint_pair(BODY.roles, "shoulder"), joint_pair(BODY.roles, "upper_arm")
    rest = BODY.skeleton.rest.copy()
    rest[collars] = rest[arms] * [1, 0.15, 1] + 0.13 * X  # from the breastbone, back to the shoulders
    character = replace(BODY, skeleton=replace(BODY.skeleton, rest=rest))
    rotations = quat.identity(31, len(BODY.skeleton))
    rotations[:, collars] = quat.about(Z, np.radians(np.arange(31)[:, None] * [1, -1]))
    given = BODY.pose(rotations, np.zeros((31, 3)))
    got = make_retargeter(BODY, character)(given)
    actor, own = (norm(np.diff(each.positions[:, arms], axis=1))[:, 0] for each in (given, got))
    assert (own / own[0] > actor / actor[0] - 0.035).all()
    assert (np.diff(got.positions[:, arms[0], 0]) < 0).all()  # they still go back
    assert np.allclose(unit(quat.rotate(got.rotations[:, arms], Y)), Y)


@pytest.mark.parametrize(("walk", "clip", "both"), [(0, 20, 20), (20, 20, 20), (20, 0, 20)])
def test_a_stoop_that_a_layer_shares_with_the_walk_counts_once(walk, clip, both):
    idle = samples()["idle"].motion
    library = library_from({"idle": idle, "walk": stooped(WALK, walk), "wave": stooped(idle, clip)})
    motion = follow(library, [0, 5], cues=[Layer("wave")]).motion[30:-30]
    assert head_pitch(motion) == pytest.approx(head_pitch(stooped(WALK, both)), abs=4)
