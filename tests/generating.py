"""Writes motion in the layouts of generators, from their published descriptions."""

import numpy as np
from making import BODY
from stridepath.core.arrays import X, Z, unit
from stridepath.core.body import stance
from stridepath.core.clips.capture import CaptureFormat
from stridepath.core.clips.generated.reader import read_generated
from stridepath.core.clips.reading import read_files
from stridepath.core.motion import quat
from stridepath.core.motion.skeleton import Motion
from stridepath.core.work import run

TO_FILE = quat.multiply(quat.about(X, -np.pi / 2), quat.about(Z, -np.pi / 2))  # to Y up and Z forward
SMPL_PARENTS = [-1, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9, 12, 13, 14, 16, 17, 18, 19]


def both(*parts):
    return [side + part for part in parts for side in ("Left", "Right")]


def each(*parts):
    return [side + part for side in ("Left", "Right") for part in parts]


# The sample's joint that stands in for each of a file's.
SMPL = [
    *("Hips", *both("UpLeg"), "Spine", *both("Leg"), "Spine1", *both("Foot"), "Spine2", *both("ToeBase"), "Neck"),
    *(*both("Shoulder"), "Head", *both("Arm", "ForeArm", "Hand")),
]
KIT = [
    *("Hips", "Spine", "Spine1", "Neck", "Head", *each("Arm", "ForeArm", "Hand")),
    *each("UpLeg", "Leg", "Foot", "ToeBase", "ToeBase"),
]
TRUNK = ["Hips", "Spine", "Spine1", "Spine2", "Neck", "Neck", "Head"]
SOMA_30 = [
    *TRUNK,
    *["Head"] * 3,
    *each("Shoulder", "Arm", "ForeArm", *["Hand"] * 3),
    *each("UpLeg", "Leg", "Foot", "ToeBase"),
]
SOMA_77 = [
    *(*TRUNK, *["Head"] * 4, *each("Shoulder", "Arm", "ForeArm", *["Hand"] * 25)),
    *each("UpLeg", "Leg", "Foot", "ToeBase", "ToeBase"),
]


def in_file(motion, names=SMPL, fps=30):
    """The sample figure's motion with Y up, as these joints."""
    motion = motion.at(np.arange(0, len(motion) - 1 + 1e-6, 30 / fps))
    order = [BODY.skeleton.names.index(name) for name in names]
    rotations = quat.multiply(quat.multiply(TO_FILE, motion.rotations[:, order]), quat.inverse(TO_FILE))
    positions = quat.rotate(TO_FILE, motion.positions[:, order])
    for joint in range(1, len(names)):  # a joint that stands in twice goes on a little each time
        if names[joint] == names[joint - 1] != "LeftToeBase" and names[joint] != "RightToeBase":
            onward = [0.01 if "Left" in names[joint] else -0.01, 0, 0] if "Hand" in names[joint] else [0, 0.04, 0.01]
            positions[:, joint] = positions[:, joint - 1] + quat.rotate(rotations[:, joint], np.array(onward))
    return Motion(positions, rotations)


def kimodo(motion, names=SOMA_30):
    moved = in_file(motion, names)
    return {
        "posed_joints": moved.positions.astype("f4"),
        "global_rot_mats": quat.to_matrix(moved.rotations).astype("f4"),
    }


def smpl(motion, joints=52, fps=30, z_up=False):
    """`poses` and `trans`."""
    moved = in_file(motion, fps=fps)
    if z_up:
        moved = moved.transform(quat.about(X, np.pi / 2))
    local = quat.multiply(quat.inverse(moved.rotations[:, SMPL_PARENTS]), moved.rotations)
    local[:, 0] = moved.rotations[:, 0]
    poses = np.zeros((len(moved), joints, 3))
    poses[:, :22] = quat.to_vector(local)
    return {"poses": poses.reshape(len(moved), -1), "trans": moved.positions[:, 0] + [0, 0.22, -0.03]}


def vectors(positions, hips=(1, 2), absolute=False):
    """HumanML3D's or KIT's, with only the columns that place the joints filled in."""
    floor = positions[..., 0] + 1j * positions[..., 2]
    headings = np.unwrap(np.angle(floor[:, hips[0]] - floor[:, hips[1]]))
    floor = (floor - floor[0, 0]) * np.exp(-1j * headings[0])
    headings -= headings[0]
    local = (floor - floor[:, :1]) * np.exp(-1j * headings)[:, None]
    steps = floor[:-1, 0] if absolute else np.diff(floor[:, 0]) * np.exp(-1j * headings[1:])
    turns = headings[:-1] if absolute else np.diff(headings)
    joints = np.stack([local.real, positions[..., 1], local.imag], axis=-1)[:-1, 1:].reshape(len(steps), -1)
    used = np.c_[turns / 2, steps.real, steps.imag, positions[:-1, 0, 1], joints]
    return np.pad(used, [(0, 0), (0, 12 * positions.shape[1] - 1 - used.shape[1])])


def saved(path, content, save=np.savez):
    if isinstance(content, dict):
        save(path.with_suffix(".npz"), **content)
        return path.with_suffix(".npz")
    np.save(path.with_suffix(".npy"), content)
    return path.with_suffix(".npy")


def read(*files, **given):
    return run(read_files(files, read_generated, CaptureFormat(**given), {}))


def limbs(body, motion):
    """(frames, 8, 3): the directions of the long bones, as seen by a body that faces +X on its first frame."""
    parts = [("thigh", "shin"), ("shin", "foot"), ("upper_arm", "forearm"), ("forearm", "hand")]
    ends = np.array([[body.roles[f"{part}.{side}"] for part in bone] for bone in parts for side in "LR"])
    directions = unit(motion.positions[:, ends[:, 1]] - motion.positions[:, ends[:, 0]])
    return quat.rotate(quat.about(Z, -stance.measure_headings(motion.positions[0], body.roles)), directions)
