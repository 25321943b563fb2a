import numpy as np
import pytest
from staging import PARTS, assert_plays, every_head, heads, joints, keys_of, make_rig, rigify_human, slide_seen
from stridepath import api
from stridepath.core.arrays import norm
from stridepath.scene.keys import actions


def frames_of(take):
    return range(take.frame_start, take.frame_end + 1)


def key_frames(take, bone):
    """A list for each of the bone's channels that moves."""
    found = [keys for (path, _), keys in keys_of(take.action).items() if f'"{bone}"' in path and len(keys) > 1]
    return [[frame for frame, _ in keys] for keys in found]


@pytest.mark.parametrize(
    ("mode", "travel", "tolerance"),
    [
        pytest.param("QUATERNION", "root", 0.01, marks=pytest.mark.versions),
        ("ZXY", "object", 0.005),
        ("AXIS_ANGLE", "hips", 0.05),
    ],
)
def test_curves_are_few_smooth_keys_within_the_tolerance(mode, travel, tolerance, library, curve):
    rig = make_rig(root=True, seed=1, fbx_like=True, fingers=True)
    for bone in rig.pose.bones:
        bone.rotation_mode = mode
    dense = api.follow_curve(library, curve, rig, output=api.Output(travel))
    true = every_head(rig, frames_of(dense))
    take = api.follow_curve(library, curve, rig, output=api.Output(travel, tolerance))
    assert norm(every_head(rig, frames_of(take)) - true).max() <= tolerance * 1.001
    assert slide_seen(joints(take)) < 0.3
    for bone in ("Hips", "Head", "LeftArm"):
        first, *others = key_frames(take, bone)
        assert len(first) < 0.33 * len(true) and all(frames == first for frames in others)
    arm = next(c for c in actions.curves(take.action) if "LeftArm" in c.data_path and len(c.keyframe_points) > 1)
    points = list(arm.keyframe_points)
    for before, key, after in zip(points, points[1:], points[2:], strict=False):
        assert (key.interpolation, key.handle_left_type, key.handle_right_type) == ("BEZIER", "ALIGNED", "ALIGNED")
        if (key.co.y - before.co.y) * (after.co.y - key.co.y) < 0:
            assert key.handle_left.y == key.co.y == key.handle_right.y


def test_on_rigify_a_plant_is_two_keys_and_knees_and_elbows_keep_to_the_tolerance(library):
    rig, line = rigify_human(), api.create_curve([(0, 0), (5, 0)])
    names = {part: f"DEF-{part}" for part in PARTS}
    true = joints(api.follow_curve(library, line, rig), names)
    take = api.follow_curve(library, line, rig, output=api.Output(tolerance=0.01))
    assert norm(assert_plays(take, names=names, within=0.01) - true).max() <= 0.01
    keyed = np.array(key_frames(take, "foot_ik.L")[0])
    still = norm(np.diff(heads(rig, ["foot_ik.L"], keyed)[:, 0], axis=0)) < 1e-6
    assert (np.diff(keyed)[still] > 3).sum() >= 3 and not (still[1:] & still[:-1]).any()
