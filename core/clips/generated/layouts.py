"""Tells from its keys and shapes which generator's layout a file has, and reads each clip in it."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Array, norm
from ...errors import StridepathError
from ...motion import quat
from ...motion.bvh import MAX_VALUE
from ...motion.skeleton import Motion
from ..capture import AXES
from . import humanml, templates
from .array_file import ONLY, ArrayFile, make_pickle_error
from .placement import find_travel_unit, find_up, put_on_floor
from .resampling import Resampler
from .rotations import fix_side_swaps, solve_rotations
from .templates import SkeletonTemplate

POSITION_KEYS = ("posed_joints", "motion", "joints", "positions", "joint_positions", "keypoints3d")
POSE_KEYS = ("pose_world", "poses", "pose", "smpl_poses", "fullpose")
ROOT_KEYS = ("root_orient", "global_orient")
BODY_KEYS = ("pose_body", "body_pose")
HAND_KEYS = (("pose_hand",), ("left_hand_pose", "right_hand_pose"))
TRAVEL_KEYS = ("trans", "transl", "translation", "smpl_trans")
WORLD_TRAVEL_KEY = "trans_world"  # WHAM's, which goes with `pose_world`. Its `pose` and `trans` are the camera's view
SCALE_KEY = "smpl_scaling"  # AIST++'s units of travel to a metre

KIMODO_FPS = 30
HUMANML_FPS = 20
KIT_FPS = 12.5
AIST_FPS = 60
SMPL_FPS = 30  # HY-Motion's, and most video's
# By the number of joints. Every kind of SMPL begins with the same 22.
FIGURES = {21: templates.KIT, 30: templates.SOMA_30, 77: templates.SOMA_77}
FIGURES |= dict.fromkeys((22, 24, 45, 52, 55, 73, 127), templates.SMPL)
ROBOT_JOINTS = 34
VECTOR_COLUMNS = (263, 251)
BODY_JOINTS = 22
HAND_JOINTS = 30  # which come last
SMPL_JOINTS = (22, 24, 52, 55)

LIMB_PARTS = ("Leg", "Foot", "ForeArm", "Hand")  # the joints at the ends of the long bones
STRETCH = 0.15  # the share by which such a bone may usually be off its usual length
PROPORTION = 1.6  # times longer or shorter, beside the others, than the figure's
JOINT_ORDER_ADVICE = "Save positions in SMPL's order of joints, or export BVH"
RAW_OUTPUT_ADVICE = "If it is a network's raw output, multiply it by Std.npy and add Mean.npy"
RIGID = 0.01  # of a thigh: the most that a joint may stray from where its parent's rotation puts it


class DecodedClip(NamedTuple):
    """One clip at the library's rate, in the file's own units and axes."""

    figure: SkeletonTemplate
    motion: Motion
    up: str
    notes: tuple[str, ...] = ()


class FileLayout(NamedTuple):
    """All that a file's headers say. Nothing large is read before `load`."""

    clips: int
    frames: int
    fps: float  # if the file gives none
    load: Callable[[], list[Array]]  # each array is (clips, frames, ...)
    decode: Callable[[str, list[Array], Resampler], DecodedClip]  # from a name and one clip's good rows of those arrays
    fps_is_guess: bool = False
    lacks_travel: bool = False
    zero_is_a_pose: bool = False  # or else a frame of zeros is padding


def find_layout(file: ArrayFile) -> FileLayout:
    key = file.find(ONLY, *POSITION_KEYS) if len(file.headers) > 1 else file.find(*file.headers)
    layout = _match_kimodo(file) or _match_smpl(file)
    if layout is None and key is not None:
        layout = _match_positions(file, key) or _match_feature_vectors(file, key)
    if layout is None:
        raise _make_layout_error(file)
    return layout


def holds_no_motion(file: ArrayFile) -> bool:
    """Whether a file is plainly one of those that lie beside motion: a mean, a deviation or a body's shape."""
    if "betas" in file.headers:
        return not file.headers.keys() & {*POSITION_KEYS, *POSE_KEYS, *BODY_KEYS, *TRAVEL_KEYS}
    return all(len(header.shape) < 2 and not header.dtype.hasobject for header in file.headers.values())


def _make_layout_error(file: ArrayFile) -> StridepathError:
    pickled = {key for key, header in file.headers.items() if header.dtype.hasobject}
    if pickled and (len(pickled) == len(file.headers) or pickled & {*POSITION_KEYS, *POSE_KEYS, *BODY_KEYS}):
        return make_pickle_error(file.path)
    if "posed_joints" in file.headers and file.shape("posed_joints")[-2:] == (ROBOT_JOINTS, 3):
        return StridepathError(f"{file.path.name} is motion for a robot. Use one of Kimodo's SOMA or SMPL-X models")
    held = [f"{key[:30] or 'an array'} {header.shape}" for key, header in file.headers.items()]
    return StridepathError(
        f"{file.path.name} holds {', '.join(held[:4]) or 'no arrays'}{' and more' if held[4:] else ''}, which is no "
        "known layout of motion. Export BVH, SMPL's `poses` and `trans` as .npz, or joint positions as (frames, 22, 3)"
    )


def _match_kimodo(file: ArrayFile) -> FileLayout | None:
    """The layout of joint positions with their world rotations, if the file has it."""
    if not (file.find("posed_joints") and file.find("global_rot_mats")):
        return None
    shape = file.shape("posed_joints")
    if len(shape) not in (3, 4) or shape[-1] != 3 or shape[-2] not in FIGURES:
        return None
    if file.shape("global_rot_mats") != (*shape, 3):
        return None
    *batch, frames, joints, _ = shape
    figure = templates.SOMA_WITH_FINGERS if FIGURES[joints] is templates.SOMA_77 else FIGURES[joints]

    def load() -> list[Array]:
        positions = file.read("posed_joints").reshape(-1, frames, joints, 3)
        matrices = file.read("global_rot_mats").reshape(-1, frames, joints, 3, 3)
        return [positions[:, :, figure.columns], matrices[:, :, figure.columns]]

    def decode(name: str, arrays: list[Array], resampler: Resampler) -> DecodedClip:
        positions, matrices = arrays
        _check_human(name, figure, positions)
        rotations = quat.from_matrix(matrices)
        offsets = figure.make_skeleton().local_offsets(Motion(positions, rotations))[:, 1:]
        fitted = replace(figure, offsets=np.vstack([np.zeros(3), np.median(offsets, axis=0)]))
        stray = np.median(norm(offsets - fitted.offsets[1:]), axis=0).max()
        if stray > RIGID * norm(fitted.offsets[figure.joint("LeftLeg")]):  # the positions have been edited
            body = FIGURES[joints]
            return _decode_from_positions(body, resampler.resample_points(positions[:, : len(body.names)]))
        rotations = resampler.resample_rotations(rotations)
        posed = fitted.make_skeleton().positions(rotations) + resampler.resample_points(positions[:, :1])
        return DecodedClip(fitted, Motion(posed, rotations), find_up(fitted, posed, "Y"))

    return FileLayout(math.prod(batch), frames, KIMODO_FPS, load, decode)


def _match_smpl(file: ArrayFile) -> FileLayout | None:
    """The layout of local rotations, as axis-angle or matrices, in one array or several, if the file has it."""
    keys = _find_smpl_keys(file)
    if not keys or not file.shape(keys[0]):
        return None
    travel = file.find(WORLD_TRAVEL_KEY) if keys == ["pose_world"] else file.find(*TRAVEL_KEYS)
    lead = file.shape(travel)[:-1] if travel else file.shape(keys[0])[:1]
    if len(lead) not in (1, 2) or (travel and file.shape(travel)[-1] != 3):
        return None
    counts = [_count_rotations(file.shape(key), lead) for key in keys]
    if 0 in counts[:2] or sum(counts[:2]) not in SMPL_JOINTS:
        return None
    if sum(counts[2:]) != HAND_JOINTS:  # hands that are given as a few principal components need the body model
        keys, counts = keys[:2], counts[:2]
    clips, frames = math.prod(lead[:-1]), lead[-1]
    is_hy_motion = "Rh" in file.headers
    is_aist = SCALE_KEY in file.headers
    usual_up = "Z" if file.headers.keys() & {"mocap_framerate", "mocap_frame_rate"} and not is_hy_motion else "Y"

    def load() -> list[Array]:
        parts = [file.read(key).reshape(clips, frames, count, -1) for key, count in zip(keys, counts, strict=True)]
        places = file.read(travel).reshape(clips, frames, 3) if travel else np.zeros((clips, frames, 3))
        return [places / _read_travel_scale(file, clips), *parts]

    def decode(name: str, arrays: list[Array], resampler: Resampler) -> DecodedClip:
        places, *parts = arrays
        local = np.concatenate([_to_quaternions(part) for part in parts], axis=1)
        figure = templates.SMPL
        if local.shape[1] >= BODY_JOINTS + HAND_JOINTS and local[:, -HAND_JOINTS:, 1:].any():
            figure = templates.SMPL_WITH_FINGERS
            local = np.concatenate([local[:, :BODY_JOINTS], local[:, -HAND_JOINTS:]], axis=1)
        local = resampler.resample_rotations(local[:, figure.columns])
        offsets = np.tile(figure.offsets, (len(local), 1, 1))
        offsets[:, 0] = 0
        on_the_spot, places = figure.make_skeleton().forward(offsets, local), resampler.resample_points(places)
        up = find_up(figure, on_the_spot.positions + places[:, None], usual_up)
        feet = on_the_spot.positions[:, figure.pair("Foot") + figure.pair("ToeBase")]
        unit = find_travel_unit(name, places, feet, AXES[up])
        motion = Motion(on_the_spot.positions + unit * places[:, None], on_the_spot.rotations)
        up = find_up(figure, motion.positions, usual_up)  # which for a lying body depends on its true height
        notes = () if unit == 1 else (f"{name}: `{travel}` is not in metres, and was read in units of {unit:g} m",)
        return DecodedClip(figure, put_on_floor(motion, AXES[up], bool(places.any())), up, notes)

    fps = AIST_FPS if is_aist else SMPL_FPS
    is_guess = not (is_hy_motion or is_aist)
    return FileLayout(clips, frames, fps, load, decode, is_guess, lacks_travel=not travel, zero_is_a_pose=True)


def _read_travel_scale(file: ArrayFile, clips: int) -> Array:
    """(clips or 1, 1, 1): how many of the travel's units make a metre, where the file says."""
    if not file.find(SCALE_KEY):
        return np.ones((1, 1, 1))
    scales = file.read(SCALE_KEY).astype(float).reshape(-1, 1, 1)
    if len(scales) not in (1, clips) or not ((scales > 1 / MAX_VALUE) & (scales < MAX_VALUE)).all():
        raise StridepathError(f"{file.path.name} must give `{SCALE_KEY}` as one positive number. Correct or remove it")
    return scales


def _find_smpl_keys(file: ArrayFile) -> list[str]:
    if poses := file.find(*POSE_KEYS):
        return [poses]
    root, body = file.find(*ROOT_KEYS), file.find(*BODY_KEYS)
    hands = next((keys for keys in HAND_KEYS if all(map(file.find, keys))), ())
    return [root, body, *hands] if root and body else []


def _count_rotations(shape: tuple[int, ...], lead: tuple[int, ...]) -> int:
    """How many rotations each frame has. 0 if the array is not rotations on those frames."""
    own = shape[len(lead) :]
    size = 9 if own[-2:] == (3, 3) else 3
    is_rotations = shape[: len(lead)] == lead and (len(own) == 1 or own[-1:] == (3,)) and math.prod(own) % size == 0
    return math.prod(own) // size if is_rotations else 0


def _to_quaternions(rotations: Array) -> Array:
    if rotations.shape[-1] == 3:
        return quat.from_vector(rotations)
    return quat.from_matrix(rotations.reshape(*rotations.shape[:-1], 3, 3))


def _match_positions(file: ArrayFile, key: str) -> FileLayout | None:
    """The layout of positions, if the file has it: (frames, joints, 3), MDM's (joints, 3, frames), or a batch."""
    shape = file.shape(key)
    if len(shape) not in (3, 4):
        return None
    if shape[-1] == 3 and shape[-2] in FIGURES:
        time_axis, joints = -3, shape[-2]
    elif shape[-2] == 3 and shape[-3] in FIGURES:
        time_axis, joints = -1, shape[-3]
    else:
        return None
    figure, frames = FIGURES[joints], shape[time_axis]

    def load() -> list[Array]:
        return [np.moveaxis(file.read(key), time_axis, -3).reshape(-1, frames, joints, 3)[:, :, figure.columns]]

    def decode(name: str, arrays: list[Array], resampler: Resampler) -> DecodedClip:
        positions = fix_side_swaps(figure, arrays[0], resampler.fps)
        _check_human(name, figure, positions)
        return _decode_from_positions(figure, resampler.resample_points(positions))

    fps = KIMODO_FPS if key == "posed_joints" else {21: KIT_FPS, 22: HUMANML_FPS}.get(joints, SMPL_FPS)
    is_known = key == "posed_joints" or figure is not templates.SMPL or joints == BODY_JOINTS
    return FileLayout(math.prod(shape[:-3]), frames, fps, load, decode, fps_is_guess=not is_known)


def _match_feature_vectors(file: ArrayFile, key: str) -> FileLayout | None:
    """The layout of feature vectors, if the file has it: (frames, columns), a batch, or (clips, columns, 1, frames)."""
    shape = file.shape(key)
    if len(shape) == 4 and shape[1] in VECTOR_COLUMNS and shape[2] == 1:
        time_axis, columns = -1, shape[1]
    elif len(shape) in (2, 3) and shape[-1] in VECTOR_COLUMNS:
        time_axis, columns = -2, shape[-1]
    else:
        return None
    figure, frames = FIGURES[humanml.count_joints(columns)], shape[time_axis]
    feet = [figure.columns[joint] for joint in figure.pair("ToeBase")]

    def load() -> list[Array]:
        vectors = file.read(key)
        vectors = vectors[:, :, 0].swapaxes(1, 2) if time_axis == -1 else vectors.reshape(-1, frames, columns)
        return humanml.split_columns(vectors)

    def decode(name: str, arrays: list[Array], resampler: Resampler) -> DecodedClip:
        vectors, velocities = arrays
        joints = humanml.decode_positions(resampler.fill_gaps(vectors), resampler.fill_gaps(velocities), feet)
        positions = joints[:, figure.columns]
        _check_human(name, figure, positions, RAW_OUTPUT_ADVICE)
        return DecodedClip(*solve_rotations(figure, resampler.resample(positions), AXES["Y"]), "Y")

    fps = KIT_FPS if figure is templates.KIT else HUMANML_FPS
    return FileLayout(shape[0] if len(shape) > 2 else 1, frames, fps, load, decode)


def _decode_from_positions(figure: SkeletonTemplate, positions: Array) -> DecodedClip:
    up = find_up(figure, positions, "Y")
    return DecodedClip(*solve_rotations(figure, positions, AXES[up]), up)


def _check_human(name: str, figure: SkeletonTemplate, positions: Array, advice: str = JOINT_ORDER_ADVICE) -> None:
    """Refuses other numbers that come in the same shapes: rotations, a hand, or joints in another order."""
    ends = [joint for part in LIMB_PARTS for joint in figure.pair(part)]
    lengths = norm(positions[:, ends] - positions[:, [figure.parents[joint] for joint in ends]])
    usual = np.median(lengths, axis=0)
    sizes = usual / norm(figure.offsets[ends])
    size = np.median(sizes)
    is_rigid = (np.median(np.abs(lengths - usual), axis=0) < STRETCH * usual).all()
    if not (is_rigid and size / PROPORTION < sizes.min() and sizes.max() < size * PROPORTION):
        raise StridepathError(f"{name} does not hold a human figure: its limbs' lengths are wrong. {advice}")
