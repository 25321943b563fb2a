import io
import pickle
import zipfile

import generating as make
import numpy as np
import pytest
from generating import in_file, limbs, read, saved
from making import BODY, samples
from making import read as read_bvh
from roughing import jittered
from stridepath.core.arrays import X, Y, Z, dot, norm, to_xy
from stridepath.core.body.retarget import make_retargeter
from stridepath.core.clips.generated import array_file
from stridepath.core.clips.generated.reader import is_sidecar_file
from stridepath.core.motion import quat

WALK = samples()["walk turn 90"].motion[:121]
JOINTS = in_file(WALK, fps=20).positions
KIT_JOINTS = 1000 * in_file(WALK, make.KIT, 12.5).positions
AMASS = make.smpl(WALK, fps=120, z_up=True) | {"mocap_framerate": 120.0, "gender": "male", "betas": np.zeros(16)}
SMPL = make.smpl(WALK, 24)
SMPLX = make.smpl(WALK, 55, 60, z_up=True)
AIST = make.smpl(WALK, 24, 60)
LAYOUTS = {
    "kimodo 30": make.kimodo(WALK),
    "kimodo 77": make.kimodo(WALK, make.SOMA_77),
    "kimodo 22": make.kimodo(WALK, make.SMPL),
    "kimodo batch of one": {key: value[None] for key, value in make.kimodo(WALK).items()},
    "kimodo positions": {"posed_joints": in_file(WALK, make.SOMA_77).positions},
    "kimodo edited": make.kimodo(WALK) | {"global_rot_mats": np.tile(np.eye(3), (121, 30, 1, 1))},
    "amass": AMASS,
    "amass with objects": AMASS | {"markers_meta": np.array({"a": 1}), "labels": np.array([None, "x"])},
    "amass y up": make.smpl(WALK) | {"mocap_framerate": 30},
    "smpl-x": SMPLX | {"mocap_frame_rate": np.array([60])},
    "smpl-x in parts": {"root_orient": SMPLX["poses"][:, :3], "pose_body": SMPLX["poses"][:, 3:66]}
    | {"trans": SMPLX["trans"], "mocap_frame_rate": 60.0},
    "hy-motion": make.smpl(WALK) | {"Rh": SMPL["poses"][:, :3], "betas": np.zeros((1, 16))},
    "video": {
        "global_orient": SMPL["poses"][:, :3],
        "body_pose": SMPL["poses"][:, 3:],
        "transl": SMPL["trans"],
        "fps": 30,
    },
    "wham": {"pose": SMPL["poses"][::-1], "trans": SMPL["trans"] * [1, -1, -1], "fps": 30}
    | {"pose_world": SMPL["poses"], "trans_world": SMPL["trans"]},
    "aist++": {"smpl_poses": AIST["poses"], "smpl_trans": 93 * AIST["trans"], "smpl_scaling": [93.0]},
    "matrices": SMPL | {"poses": quat.to_matrix(quat.from_vector(SMPL["poses"].reshape(-1, 24, 3))), "fps": 30},
    "momask": JOINTS.astype("f4"),
    "half precision": JOINTS.astype("f2"),
    "big-endian": JOINTS.astype(">f8"),
    "fortran order": np.asfortranarray(JOINTS),
    "z up in cm": 100 * quat.rotate(quat.about(X, np.pi / 2), JOINTS),
    "camera's axes": JOINTS * [1, -1, -1] + [0, 1, 4],
    "mdm": JOINTS.transpose(1, 2, 0)[None],
    "mdm, one sample": JOINTS.transpose(1, 2, 0),
    "unnamed in an archive": {"arr_0": JOINTS},
    "humanml3d": make.vectors(JOINTS),
    "humanml3d, absolute root": make.vectors(JOINTS, absolute=True),
    "humanml3d as mdm holds it": make.vectors(JOINTS).T[None, :, None],
    "kit": make.vectors(KIT_JOINTS, (11, 16)),
    "kit joints": KIT_JOINTS,
}


def degrees_between(a, b):
    return np.degrees(np.arccos(np.clip(dot(a, b), -1, 1)))


def refusal(file, **given):
    captures, messages = read(file, **given)
    assert not captures
    (message,) = messages
    assert file.name in message
    return message


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_back_the_motion_that_was_saved(layout, tmp_path):
    (capture,), messages = read(saved(tmp_path / "clip", LAYOUTS[layout], np.savez_compressed))
    assert messages == []
    assert 0 <= len(WALK) - len(capture.motion) <= 3
    played, wanted = make_retargeter(capture.body, BODY)(capture.motion), WALK[: len(capture.motion)]
    is_own_figure = isinstance(LAYOUTS[layout], dict) and LAYOUTS[layout].keys() & {"trans", "transl", "smpl_trans"}
    assert degrees_between(limbs(BODY, played), limbs(BODY, wanted)).mean() < (7 if is_own_figure else 1)
    hips, wanted_hips = capture.body.hips(capture.motion.positions), BODY.hips(wanted.positions)
    assert np.abs(to_xy(hips - hips[0])) == pytest.approx(np.abs(to_xy(wanted_hips - wanted_hips[0])), abs=0.03)
    assert np.ptp(hips[:, 2]) == pytest.approx(np.ptp(wanted_hips[:, 2]), abs=0.01)
    if "camera" not in layout:
        assert abs(np.percentile(capture.body.soles(capture.motion)[..., 2], 20)) < 0.03


def test_files_with_different_up_axes_import_together(tmp_path):
    files = [saved(tmp_path / name, LAYOUTS[name]) for name in ("amass", "hy-motion")]
    assert [capture.format.up for capture in read(*files)[0]] == ["Z", "Y"]


@pytest.mark.parametrize("heading", [0, np.pi / 2, np.pi, -np.pi / 2])
def test_someone_lying_down_is_not_stood_up(heading, tmp_path):
    idle = samples()["idle"].motion[:30]
    lying = idle.translate(-Z).transform(quat.rotate_about_z(quat.about(Y, np.pi / 2), heading)).translate(0.12 * Z)
    (capture,), _ = read(saved(tmp_path / "lying", make.smpl(lying, z_up=True) | {"mocap_framerate": 30}))
    assert capture.format.up == "Z"


def test_a_rate_that_had_to_be_guessed_is_told_and_can_be_given(tmp_path):
    file = saved(tmp_path / "clip", SMPL)
    assert read(file)[1] == ["clip.npz gives no frame rate, so 30 fps was taken"]
    (capture,), messages = read(file, fps=60)
    assert (len(capture.motion), messages) == (61, [])


@pytest.mark.parametrize("rate", ["60", b"60.0", " 60 FPS", "60,0", "60000/1000", ["60"], [60] * 121])
@pytest.mark.parametrize("key", ["fps", "FPS", "mocap_framerate"])
def test_a_rate_is_read_however_it_was_saved(key, rate, tmp_path):
    (capture,), messages = read(saved(tmp_path / "clip", SMPL | {key: rate}))
    assert (len(capture.motion), messages) == (61, [])


@pytest.mark.parametrize("rate", ["fast", "", "30/0", "-30", [30, 60], []])
def test_a_rate_that_is_none_is_refused_unless_one_is_given(rate, tmp_path):
    file = saved(tmp_path / "clip", SMPL | {"fps": rate})
    assert "true frame rate" in refusal(file)
    assert len(read(file, fps=60)[0][0].motion) == 61


def test_a_pickled_rate_is_not_passed_over_in_silence(tmp_path):
    _, (message,) = read(saved(tmp_path / "clip", {"joints": JOINTS, "fps": np.array(60, object)}))
    assert "`fps`" in message and "not read" in message


def hips_in(folder, content):
    (capture,), messages = read(saved(folder / "clip", content))
    return capture.body.hips(capture.motion.positions), messages


@pytest.mark.parametrize("clip", ["walk", "run", "walk turn 90", "idle"])
@pytest.mark.parametrize("metres", [0.01, 0.001, 0.0254])
def test_travel_in_another_unit_goes_as_it_does_in_metres(clip, metres, tmp_path):
    content = make.smpl(samples()[clip].motion[:90]) | {"fps": 30}
    wanted, messages = hips_in(tmp_path, content)
    hips, (note,) = hips_in(tmp_path, content | {"trans": content["trans"] / metres})
    assert norm(hips - wanted).max() < 1e-3
    assert not messages and f"units of {metres} m" in note


def test_a_stand_whose_feet_show_no_unit_is_known_by_its_height(tmp_path):
    sway = 0.02 * np.sin(np.arange(91) / 10)[:, None] * [1, 0, 0] + [0, 1.1, 0]
    stand = {"poses": SMPL["poses"][[0] * 91], "fps": 30}
    for per_metre in (1, 100, 1000):
        hips, _ = hips_in(tmp_path, stand | {"trans": per_metre * sway})
        assert norm(np.ptp(hips, axis=0)) == pytest.approx(0.04, abs=0.002)


def test_a_walk_on_a_high_floor_stays_in_metres(tmp_path):
    assert not hips_in(tmp_path, SMPL | {"trans": SMPL["trans"] + [0, 90, 0], "fps": 30})[1]


def test_a_glide_and_a_trackers_jitter_stay_in_metres_and_a_glide_in_no_known_unit_is_refused(tmp_path):
    glide = {"poses": SMPL["poses"][[0] * 91], "trans": np.linspace(0, 15, 91)[:, None] * [0, 0, 1], "fps": 30}
    hips, messages = hips_in(tmp_path, glide)
    assert norm(hips[-1] - hips[0]) == pytest.approx(15, abs=0.01) and not messages
    assert "in metres" in refusal(saved(tmp_path / "clip", glide | {"trans": 100 * glide["trans"]}))
    jitter = np.random.default_rng(0).normal(0, 0.2, SMPL["trans"].shape) * [0, 0, 1]
    assert not any("units" in each for each in hips_in(tmp_path, SMPL | {"trans": SMPL["trans"] + jitter})[1])


@pytest.mark.parametrize("absolute", [False, True])
@pytest.mark.parametrize("speed", [0, 0.3, 3])
def test_vectors_of_a_glide_go_as_far_as_it_does(speed, absolute, tmp_path):
    joints = JOINTS[0] + np.linspace(0, 3 * speed, 61)[:, None, None] * [0, 0, 1]
    vectors = make.vectors(joints, absolute=absolute)
    vectors[:, 193:259] = np.diff(joints, axis=0).reshape(60, -1)
    hips, _ = hips_in(tmp_path, vectors)
    assert norm(hips[-1] - hips[0]) == pytest.approx(2.95 * speed, rel=0.01, abs=1e-3)


def test_fingers_come_in_only_if_they_move(tmp_path):
    poses = SMPLX["poses"].reshape(-1, 55, 3).copy()
    poses[:, 25, 2] = -1  # the left index finger's first joint curls
    (flat, curled), _ = read(saved(tmp_path / "a", SMPLX), saved(tmp_path / "b", SMPLX | {"poses": poses}))
    assert "index1.L" not in flat.body.roles
    roles, rotations = curled.body.roles, curled.motion.rotations[0]
    bends = [quat.angle(rotations[roles[f"hand.{side}"]], rotations[roles[f"index1.{side}"]]) for side in "LR"]
    assert bends == pytest.approx([1, 0], abs=0.01)


def test_a_batch_is_a_clip_each_and_a_bad_one_costs_only_itself(tmp_path):
    batch = np.stack([JOINTS, JOINTS * np.nan, JOINTS]).transpose(0, 2, 3, 1)
    captures, messages = read(saved(tmp_path / "results", {"motion": batch, "lengths": [81, 81, 41]}))
    assert [(capture.name, len(capture.motion)) for capture in captures] == [("results 1", 121), ("results 3", 61)]
    assert messages == ["Clip 2 of results.npz holds no usable numbers. Make it again"]


def test_short_gaps_are_bridged_and_long_ones_refused(tmp_path):
    holed = JOINTS.copy()
    holed[30:32, 7], holed[50, 3, 1], holed[-2:] = np.nan, np.inf, 0
    (whole, mended), messages = read(saved(tmp_path / "whole", JOINTS), saved(tmp_path / "holed", holed))
    assert "5 of 81 frames" in messages[0]
    assert norm(mended.motion.positions - whole.motion.positions[:118]).max() < 0.06
    holed[30:45] = np.nan
    assert "frames 30 to 44" in refusal(saved(tmp_path / "holed", holed))


def test_mirrored_positions_still_bend_their_knees_forward(tmp_path):
    (capture,), _ = read(saved(tmp_path / "swapped", JOINTS[..., [0, 2, 1]]))
    body, motion = capture.body, capture.motion
    travel = np.gradient(body.hips(motion.positions), axis=0)
    assert (dot(quat.rotate(motion.rotations[:, body.pelvis], X), travel) > 0).all()


def twist_errors(body, motion, folder):
    """In degrees, for thighs, shins and upper arms, and the largest turn of any joint from one frame to the next."""
    true = make_retargeter(body, BODY)(motion)
    (capture,), _ = read(saved(folder / "positions", in_file(true).positions), fps=30)
    found = make_retargeter(capture.body, BODY)(capture.motion).transform(quat.about(Z, np.pi / 2))
    joints = [BODY.roles[f"{part}.{side}"] for part in ("thigh", "shin", "upper_arm") for side in "LR"]
    errors = np.degrees(quat.angle(found.rotations, true.rotations))[:, joints]
    turns = [np.degrees(quat.angle(each.rotations[1:], each.rotations[:-1])).max() for each in (found, true)]
    return errors, turns


@pytest.mark.parametrize("seed", range(5))
def test_straight_and_overstretched_limbs_never_flip(seed, tmp_path):
    """Limbs swing anywhere in their range while they bend, straighten and go a little past straight."""
    rng, time = np.random.default_rng(seed), np.arange(150) / 30
    rotations = quat.identity(len(time), len(BODY.skeleton))

    def wave(low, high):
        return np.radians(low + (high - low) * (1 + np.sin(rng.uniform(1, 3) * time + rng.uniform(0, 7))) / 2)

    for side, sign in (("L", 1), ("R", -1)):
        arm = quat.multiply(quat.about(X, sign * wave(-85, 80)), quat.about(Z, -sign * wave(-20, 70)))
        arm = quat.multiply(quat.swing(sign * Y, quat.rotate(arm, sign * Y)), quat.about(Y, wave(-10, 30)))
        leg = quat.multiply(quat.about(X, sign * wave(0, 30)), quat.about(Y, wave(-100, 20)))
        for top, middle, swing, hinge in (("upper_arm", "forearm", arm, -sign * Z), ("thigh", "shin", leg, Y)):
            bent = quat.multiply(swing, quat.about(hinge, np.maximum(wave(-90, 120), np.radians(-10))))
            rotations[:, BODY.skeleton.subtree(BODY.roles[f"{top}.{side}"])] = swing[:, None]
            rotations[:, BODY.skeleton.subtree(BODY.roles[f"{middle}.{side}"])] = bent[:, None]
    motion = jittered(BODY, BODY.pose(rotations, np.tile(Z, (len(time), 1))), rng, 0.3, 0)
    errors, (turn, true_turn) = twist_errors(BODY, motion, tmp_path)
    assert np.median(errors) < 5 and errors.max() < 75
    assert turn < true_turn + 15


@pytest.mark.parametrize("name", ["kimodo_01_single_text_prompt", "kimodo_08_stylized_text"])
def test_twists_from_positions_are_near_the_generators_own(name, mocap, tmp_path):
    (capture,), _ = read(mocap / f"generated/{name}.npz")
    errors, (turn, true_turn) = twist_errors(capture.body, capture.motion, tmp_path)
    assert errors.mean() < 6
    assert turn < true_turn + 10


def test_twists_from_positions_are_near_a_captures_own(mocap, tmp_path):
    (capture,), _ = read_bvh(mocap / "cmu_16/16_17.bvh")
    errors, (turn, true_turn) = twist_errors(capture.body, capture.motion[1:], tmp_path)
    assert errors.mean() < 6
    assert turn < true_turn + 10


class Trap:
    """Unpickling this makes a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_a_pickle_is_never_opened_and_the_message_says_what_to_save(tmp_path):
    content = {"motion": JOINTS, "trap": Trap(tmp_path / "opened")}
    np.save(tmp_path / "results.npy", content)
    np.savez(tmp_path / "whole.npz", content)
    np.savez(tmp_path / "poses.npz", poses=content, trans=SMPL["trans"])
    for name in ("wham.pkl", "renamed.npy"):
        (tmp_path / name).write_bytes(pickle.dumps(content))
    for name in ("hmr4d_results.pt", "torch.npz"):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.writestr("archive/data.pkl", pickle.dumps(content))
    for file in list(tmp_path.iterdir()):
        assert 'results["motion"]' in refusal(file)
        assert not is_sidecar_file(file)
    assert not (tmp_path / "opened").exists()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (np.ones((40, 17, 3)), "(40, 17, 3), which is no known layout"),
        (np.zeros(263), "no known layout"),
        (np.array(["a", "b"]), "no known layout"),
        (JOINTS.astype(complex), "no known layout"),
        ({}, "no arrays"),
        (SMPL | {"trans": SMPL["trans"][:-1]}, "no known layout"),
        (SMPL | {"fps": 0}, "gives its `fps` as 0"),
        ({"posed_joints": np.ones((40, 34, 3)), "global_rot_mats": np.ones((40, 34, 3, 3))}, "robot"),
        (SMPL["poses"].reshape(-1, 24, 3), "does not hold a human figure"),
        (JOINTS[:, ::-1], "does not hold a human figure"),
        (np.ones((40, 22, 3)), "does not hold a human figure"),
        (np.random.default_rng(0).normal(size=(60, 263)), "Std.npy"),
        (JOINTS[:1], "single pose"),
        (JOINTS[:0], "single pose"),
        (np.zeros((40, 22, 3)), "no usable numbers"),
        (JOINTS * 1e300, "no usable numbers"),
    ],
)
def test_what_is_not_motion_is_named(content, words, tmp_path):
    assert words in refusal(saved(tmp_path / "odd", content))


def header_only(shape):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": shape})
    return header.getvalue()


@pytest.mark.parametrize(
    ("shape", "words"),
    [
        ((10**12, 22, 3), "longer than 60 minutes"),
        ((400, 200, 22, 3), "longer than 60 minutes"),
        ((501, 4, 22, 3), "past the limit of 500"),
        ((100_000, 127, 3), "more than 256 MB"),
        ((-5, 22, 3), "damaged"),
    ],
)
def test_limits_are_met_from_the_headers_alone(shape, words, tmp_path):
    (tmp_path / "big.npy").write_bytes(header_only(shape))
    with zipfile.ZipFile(tmp_path / "big.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("joints.npy", header_only(shape))
    assert words in refusal(tmp_path / "big.npy")
    assert words in refusal(tmp_path / "big.npz")


def test_arrays_that_are_not_needed_are_not_read(tmp_path):
    file = saved(tmp_path / "clip", AMASS)
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("vertices.npy", header_only((array_file.MAX_BYTES, 6890, 3)))
    assert len(read(file)[0]) == 1


@pytest.mark.parametrize("layout", ["momask", "hy-motion"])
def test_a_damaged_file_is_read_or_refused(layout, tmp_path):
    rng, file = np.random.default_rng(0), saved(tmp_path / "clip", LAYOUTS[layout], np.savez_compressed)
    whole = file.read_bytes()
    for length in (0, 3, 40, 200, len(whole) - 30):
        file.write_bytes(whole[:length])
        assert "damaged" in refusal(file)
    for place in [*rng.integers(0, 130, 40), *rng.integers(-250, 0, 20)]:
        damaged = bytearray(whole)
        damaged[place] = rng.integers(256)
        file.write_bytes(damaged)
        captures, messages = read(file)
        assert captures or messages
        assert all(np.isfinite(capture.motion.positions).all() for capture in captures)


def test_means_and_shapes_are_known_not_to_be_motion(tmp_path):
    assert is_sidecar_file(saved(tmp_path / "Mean", np.zeros(263)))
    assert is_sidecar_file(saved(tmp_path / "shape", {"betas": np.zeros(16), "markers_latent": np.ones((40, 3))}))
    assert not is_sidecar_file(saved(tmp_path / "walk", AMASS))
    assert not is_sidecar_file(saved(tmp_path / "unknown", np.ones((40, 17, 3))))
