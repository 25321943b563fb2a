"""Takes that pass through key poses."""

import numpy as np
import pytest
from making import BODY, follow, peak_acceleration, sample_library, samples, slide, speeds, stooped
from stridepath.core.arrays import Z, norm, runs, to_xy
from stridepath.core.body import ik, stance
from stridepath.core.check.balance import measure_overhang
from stridepath.core.errors import StridepathError
from stridepath.core.motion import quat
from stridepath.core.path.ground import survey_ground
from stridepath.core.request.poses import KeyPose, Pose
from stridepath.core.request.shorthand import Cue
from stridepath.core.request.shot import Kept


def stride(frame):
    return stooped(samples()["walk"].motion[frame : frame + 1], 20)


def stand(rise=0.0):
    """Lower, it crouches, and higher it is in the air."""
    standing = samples()["idle"].motion[:1]
    moved, rotations = standing.translate(Z * rise), standing.rotations.copy()
    for leg in BODY.legs if rise < 0 else ():
        ik.bend_limb(BODY.skeleton, BODY.limb(leg), moved, standing.positions[:, leg.ankle], np.zeros(1), rotations)
    return BODY.pose(rotations, BODY.hips(moved.positions))


def cue(pose, at, frame=None):
    elsewhere = pose.transform(quat.about(Z, 2.0)).translate(np.array([5.0, -3, 0]))
    return Pose(None, 1, at, frame, key_pose=KeyPose(elsewhere, np.ones(len(BODY.skeleton), bool), 0.0))


def take(*cues, line=(0, 8), **shot):
    return follow(sample_library(), line, cues=cues, **shot)


def rows_like(result, pose):
    shapes = [norm(motion.positions[:, :, None] - motion.positions[:, None]) for motion in (result.motion, pose)]
    return np.flatnonzero(np.abs(shapes[0] - shapes[1]).max(axis=(1, 2)) < 1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_any_moment_of_a_stride_is_reached_on_its_own_foot(seed):
    rng = np.random.default_rng(seed)
    pose, at, fps = stride(int(rng.integers(30, 60))), rng.uniform(3, 5), (30, 24)[seed % 2]
    result = take(cue(pose, at), fps=fps)
    (row,) = rows_like(result, pose)
    assert to_xy(BODY.hips(result.motion.positions[row])) == pytest.approx(at, abs=1e-6)
    assert slide(BODY, result.motion, fps) < 1 and speeds(result, fps=fps).min() > 0.7
    assert peak_acceleration(result.motion, fps) < 1.5 * peak_acceleration(samples()["walk"].motion)
    assert BODY.hips(result.motion.positions)[:, 2].min() > 0.88 * BODY.hip_height  # no lunge


def test_near_poses_and_those_at_the_ends_are_all_exact():
    poses = {0: stride(31), 4: stride(40), 4.4: stride(48), 5.1: stride(48), 8: stride(55)}
    result = take(*(cue(pose, at) for at, pose in poses.items()))
    for at, pose in poses.items():
        assert np.abs(result.distance[rows_like(result, pose)] - at).min() < 0.05
    assert slide(BODY, result.motion) < 2


@pytest.mark.parametrize("frame", [34, 41, 48, 55])
def test_a_stride_on_the_last_frame_is_reached_with_no_lunge(frame):
    result = take(cue(stride(48), 5.1), cue(stride(frame), 8))
    assert BODY.hips(result.motion.positions)[:, 2].min() > 0.88 * BODY.hip_height and slide(BODY, result.motion) < 1


def test_a_wait_holds_a_crouch_on_still_feet():
    result = take(cue(stand(-0.4), 4, 130), Cue(4, wait=1))
    assert 129 in rows_like(result, stand(-0.4))
    assert BODY.hips(result.motion.positions)[129:160, 2].max() < BODY.hip_height - 0.35
    assert np.ptp(BODY.soles(result.motion[125:165])[:, :, 1], axis=0).max() < 0.003


def test_a_jump_between_two_crouches_falls_by_gravity():
    result = take(cue(stand(-0.3), 4), cue(stand(0.3), 4), cue(stand(-0.2), 4))
    heights = BODY.hips(result.motion.positions)[:, 2]
    top = heights.argmax()
    assert heights[top] == pytest.approx(BODY.hips(stand(0.3).positions)[0, 2]) and not result.contacts[top].any()
    assert np.diff(heights[top - 4 : top + 5], 2) * 30**2 == pytest.approx(-9.81, abs=2.5)
    assert BODY.soles(result.motion)[..., 2].min() > -0.005
    assert peak_acceleration(result.motion) < 90  # no knee snaps straight


def test_on_a_slope_the_feet_are_on_the_ground():
    result = take(
        cue(stand(-0.3), 4, 150), ground=lambda path: survey_ground(path, lambda points: 0.2 * points[:, 0], 1)
    )
    soles = BODY.soles(result.motion[149:150])
    assert np.abs(soles[..., 2] - 0.2 * soles[..., 0]).max() < 0.01
    assert BODY.hips(result.motion.positions)[149, 2] == pytest.approx(0.8 + BODY.hip_height - 0.3, abs=0.05)


def flight(rise):
    return lambda points: rise * np.clip(np.floor((points[..., 0] - 3) / 0.3) + 1, 0, 8)


@pytest.mark.parametrize("rise", [0.17, -0.17])
@pytest.mark.parametrize("frame", [34, 42, 50])
def test_on_stairs_a_level_stride_shapes_the_body_and_leaves_the_steps(rise, frame):
    pose = stride(frame)
    result = take(cue(pose, 4.1), line=(0, 7), ground=lambda path: survey_ground(path, flight(rise), 1))
    upper = BODY.skeleton.subtree(BODY.spine[0])
    own, wanted = (
        norm(each.positions[:, upper, None] - each.positions[:, None, upper]) for each in (result.motion, pose)
    )
    assert np.abs(own - wanted).max(axis=(1, 2)).min() < 1e-5
    stretch, length = ik.measure_legs(BODY, result.motion)
    assert (stretch / length).min() > np.cos(np.radians(105) / 2)
    heights = BODY.soles(result.motion)[:, :, 1, 2]
    plants = sorted((a, b, leg) for leg, down in enumerate(result.contacts.T) for a, b in runs(down))
    treads = [round(heights[(a + b) // 2, leg] / rise) for a, b, leg in plants]
    assert [n for n in treads if 0 < n < 8] == list(range(1, 8))


@pytest.mark.parametrize("at", [1.6, 2.2, 3.9, 4.6])
def test_steps_that_shift_to_meet_treads_do_not_carry_a_pose_from_its_place(at):
    pose = stride(36)
    result = take(cue(pose, at), line=(0, 7), ground=lambda path: survey_ground(path, flight(0.17), 1))
    assert np.abs(BODY.hips(result.motion.positions)[:, 0] - result.distance).max() < 0.1


def test_a_pose_that_was_made_on_the_stairs_keeps_its_feet():
    def ground(path):
        return survey_ground(path, flight(0.17), 1)

    other = take(line=(0.2, 7), ground=ground, seed=1)
    row = np.flatnonzero(other.contacts.all(axis=1) & (other.distance > 3.7))[0]
    pose = other.motion[row : row + 1]
    posed = Pose(
        None, 1, BODY.hips(pose.positions)[0, 0], key_pose=KeyPose(pose, np.ones(len(BODY.skeleton), bool), 0.0)
    )
    soles = BODY.soles(take(posed, line=(0, 7), ground=ground).motion)
    assert norm(soles - BODY.soles(pose)).max(axis=(1, 2)).min() < 0.05


def test_a_pose_on_a_frame_is_held_after_the_turn_at_its_place():
    result = take(cue(stand(-0.3), 4, 220), Cue(4, wait=1, facing=np.pi / 2))
    assert 219 in rows_like(result, stand(-0.3)) and slide(BODY, result.motion) < 1
    assert stance.measure_headings(result.motion.positions[219:250], BODY.roles) == pytest.approx(np.pi / 2, abs=0.15)


def test_a_loop_closes_on_a_pose():
    circle = 2.5 * np.exp(2j * np.pi * np.linspace(0, 1, 200))
    result = take(cue(stride(40), 0), line=circle, closed=True, loop=True)
    assert rows_like(result, stride(40)).tolist() == [0, len(result.motion) - 1]
    seam = result.motion[np.arange(-30, 30) % (len(result.motion) - 1)]
    assert peak_acceleration(seam) < 1.5 * peak_acceleration(samples()["walk"].motion)


def test_poses_that_cannot_be_struck_are_refused():
    lying = stand().transform(quat.about(np.array([0, 1.0, 0]), np.pi / 2))
    with pytest.raises(StridepathError, match="down on the floor"):
        take(cue(lying, 4))
    with pytest.raises(StridepathError, match="on one frame"):
        take(cue(stand(), 4, 130), cue(stand(-0.2), 4, 130))


@pytest.mark.parametrize("pose", [stride(40), stand(-0.3)], ids=["stride", "crouch"])
def test_a_pose_where_the_take_carries_on_from_a_walk_is_struck(pose):
    walk = take(line=(-3, 0))
    result = take(cue(pose, 0), line=(0, 4), kept=Kept(walk.motion, 1, (0, 0)))
    rows = rows_like(result, pose)
    assert len(rows) and rows[0] >= len(walk.motion) and abs(BODY.hips(result.motion.positions)[rows[0], 0]) < 0.75


def lunge(ahead, raised):
    """A crouch with the left foot so far ahead, and the right one so far off the floor."""
    crouch = stand(-0.35)
    rotations = crouch.rotations.copy()
    for leg, shift in zip(BODY.legs, ([ahead, 0, 0], [0.15, 0, raised]), strict=True):
        ik.bend_limb(
            BODY.skeleton, BODY.limb(leg), crouch, crouch.positions[:, leg.ankle] + shift, np.zeros(1), rotations
        )
    return BODY.pose(rotations, BODY.hips(crouch.positions))


@pytest.mark.parametrize("raised", [0, 0.06], ids=["on both feet", "on one"])
def test_in_a_long_stand_the_feet_step_back_under_the_body_after_a_pose(raised):
    pose = lunge(0.45, raised)
    result = take(cue(pose, 2), Cue(4, frame=330), line=(0, 5))
    (row,) = rows_like(result, pose)
    later = result.motion[row + 60 : row + 61]
    assert speeds(result)[row + 60] < 0.05 and result.contacts[row + 60].all()
    assert measure_overhang(BODY, later)[0] < 0.02
    assert BODY.hips(later.positions)[0, 2] > 0.97 * BODY.hips(stand().positions)[0, 2]
    assert slide(BODY, result.motion) < 1
