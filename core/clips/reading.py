"""Turns capture files into upright, life-size motion at the library's rate."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..arrays import Array, norm
from ..body import stance
from ..body.anatomy import Roles, find_roles
from ..body.body import Body, make_body
from ..body.posture import pick_standing_frames, straighten_posture
from ..errors import StridepathError
from ..motion import bvh
from ..motion.skeleton import Motion, Skeleton, sum_offsets
from ..work import Progress, Work, as_stage
from . import capture
from .capture import CaptureFormat
from .frames import RATE
from .titles import STYLES, ClipTitle

STANCE_FRAMES = 4000  # of all an actor's files, spread evenly
FRAMES_PER_SLICE = 500
SAME_OFFSET = 1e-4  # of the motion's extent: a joint that is nearer than this to its header's offset keeps that


@dataclass(frozen=True, eq=False)
class Capture:
    """One clip as it was read. `motion` is in metres at RATE, its rotations measured from the stance."""

    name: str
    body: Body
    motion: Motion
    actor: str = ""  # the same for all clips on one skeleton
    path: str = ""
    format: CaptureFormat = CaptureFormat()


@dataclass(frozen=True, eq=False)
class RawClip:
    """Motion at RATE in a file's own units and axes, its rotations measured from the rest pose."""

    name: str
    path: Path
    skeleton: Skeleton
    motion: Motion
    fps: float
    up: str | None = None  # a key of AXES, where the reader can tell
    true_rest: bool = False  # its rest pose is known to stand rightly, so the motion need not show how


# Reads a file at a given rate, or at its own, and adds what is worth knowing to the list of messages.
Reader = Callable[[Path, float | None, list[str]], Work[list[RawClip]]]


def read_files(
    paths: Sequence[Path],
    read: Reader,
    given: CaptureFormat,
    stances: Mapping[str, Array],
    bone_map: Mapping[str, str] | None = None,
) -> Work[tuple[list[Capture], list[str]]]:
    """The clips that could be read, and a message for each thing worth knowing, bad files included.

    `stances` holds the stance of each actor met before, so that later files match earlier ones.
    """
    actors: dict[str, list[RawClip]] = defaultdict(list)
    messages: list[str] = []
    for n, path in enumerate(sorted(paths)):  # so that the order in which they are given changes nothing
        try:
            for file in (yield from as_stage(read(path, given.fps, messages), "Reading clips", n / len(paths))):
                actors[_digest_skeleton(file.skeleton)].append(file)
        except StridepathError as error:
            messages.append(str(error))
    captures = []
    for actor, files in actors.items():
        try:
            captures += yield from _read_actor(actor, files, given, stances.get(actor), bone_map, messages)
        except StridepathError as error:
            others = f" ({len(files) - 1} more files have this skeleton)" if len(files) > 1 else ""
            messages.append(f"{error}{others}")
    order = {str(path): n for n, path in enumerate(paths)}
    return sorted(captures, key=lambda clip: order[clip.path]), messages


def read_bvh(path: Path, fps: float | None, messages: list[str]) -> Work[list[RawClip]]:
    data = yield from bvh.read(path)
    messages += data.notes
    fps = fps or data.fps
    if len(data.values) / fps > bvh.MAX_SECONDS:
        raise StridepathError(f"{path.name} is longer than {bvh.MAX_SECONDS // 60} minutes at {fps:g} fps")
    # Sample in step with the first real frame, so that no sample is half T-pose.
    step = fps / RATE
    first = capture.count_frozen_frames(np.abs(np.diff(data.values, axis=0)).mean(axis=1))
    frames = np.arange(first % step, len(data.values) - 1 + 1e-6, step)
    frames = np.where(frames < first, np.floor(frames), frames)
    if len(frames) < 2:
        raise StridepathError(f"{path.name} holds a single pose, not motion. Use a longer clip")
    parts = []
    for part in np.array_split(frames, 1 + len(frames) // FRAMES_PER_SLICE):
        parts.append(to_single_precision(data.motion(part)))
        yield Progress("Reading clips", 0)
    return [RawClip(path.stem, path, data.skeleton, Motion.concatenate(parts), fps)]


def to_single_precision(motion: Motion) -> Motion:
    return Motion(motion.positions.astype("f4"), motion.rotations.astype("f4"))


def _digest_skeleton(skeleton: Skeleton) -> str:
    """A digest of the skeleton's names, size and proportions.

    The joints down to its first fork only place the body, and some files give them the offsets of their first frame.
    """
    fork = next((joint for joint, children in enumerate(skeleton.children) if len(children) > 1), 0)
    offsets = skeleton.offsets.copy()
    offsets[skeleton.chain_to(fork)] = 0
    offsets = offsets[np.array(skeleton.parents) >= 0]
    size = norm(offsets).sum()
    proportions = np.round(offsets / (size or 1), 4) + 0.0  # which turns -0.0 into 0.0
    described = repr((skeleton.names, f"{size:.4g}")).encode() + proportions.tobytes()
    return hashlib.sha256(described).hexdigest()[:16]


def _read_actor(
    actor: str,
    files: list[RawClip],
    given: CaptureFormat,
    known_stance: Array | None,
    bone_map: Mapping[str, str] | None,
    messages: list[str],
) -> Work[list[Capture]]:
    """The captures of one actor's files, which share a body and a unit."""
    first = files[0]
    roles = find_roles(first.skeleton, first.motion.positions[len(first.motion) // 2], bone_map, first.path.name)
    every = 1 + sum(len(file.motion) for file in files) // STANCE_FRAMES
    samples = [file.motion[1::every] for file in files]
    skeleton = _apply_true_offsets(first.skeleton, Motion.concatenate(samples))
    ups = [up for file in files if (up := given.up or file.up)]
    if len(ups) < len(files):
        ups = yield from capture.guess_up([file.motion for file in files], roles)
    yield Progress("Standing clips up", 0)
    samples = [sample.transform(capture.make_up_rotation(up)) for sample, up in zip(samples, ups, strict=True)]
    four_legged = stance.is_on_four_legs(skeleton, roles, Motion.concatenate(samples))
    unit = given.unit or capture.guess_unit(stance.measure_leg_length(skeleton.rest, roles), four_legged)
    pose = _find_actor_stance(files, skeleton, roles, samples) if known_stance is None else np.array(known_stance)
    body = make_body(skeleton.translate(np.zeros(3), unit), roles, pose)
    captures = []
    for file, up in zip(files, ups, strict=True):
        captures.append((yield from _make_capture(file, body, actor, CaptureFormat(unit, up, given.fps), messages)))
        yield Progress("Standing clips up", len(captures) / len(files))
    return captures


def _find_actor_stance(files: list[RawClip], skeleton: Skeleton, roles: Roles, samples: list[Motion]) -> Array:
    """One actor's (joints, 4) stance. `samples` has some frames of each file, upright."""
    if files[0].true_rest:
        return stance.find_stance(skeleton, roles)
    sample = Motion.concatenate(samples)
    if stance.is_on_four_legs(skeleton, roles, sample):
        return stance.find_stance(skeleton, roles, sample)
    standing = pick_standing_frames(skeleton, roles, sample)
    pose = stance.find_stance(skeleton, roles, standing)
    if standing is None or (not _is_bvh(files[0]) and stance.rests_on_two_legs(skeleton, roles)):
        return pose
    plain = [each for each, file in zip(samples, files, strict=True) if not ClipTitle.of(file.name).has_any(STYLES)]
    if 0 < len(plain) < len(files):
        standing = pick_standing_frames(skeleton, roles, Motion.concatenate(plain)) or standing
    return straighten_posture(skeleton, roles, pose, standing)


def _is_bvh(file: RawClip) -> bool:
    return file.path.suffix.lower() == ".bvh"


def _make_capture(file: RawClip, body: Body, actor: str, known: CaptureFormat, messages: list[str]) -> Work[Capture]:
    """One file upright and in metres, by the unit and up axis in `known`. With no rate there, the file's is checked."""
    assert known.unit and known.up
    upright = capture.make_up_rotation(known.up)
    motion = file.motion.transform(upright, known.unit)
    fps = capture.guess_fps(motion, body.roles, file.fps) if known.fps is None and _is_bvh(file) else file.fps
    if fps != file.fps:
        messages.append(f"{file.path.name} says {file.fps:g} fps, but its jump falls as at {fps:g} fps, which was used")
        (file,) = yield from read_bvh(file.path, fps, [])
        motion = file.motion.transform(upright, known.unit)
    motion = to_single_precision(body.from_rest(motion))
    return Capture(file.name, body, motion, actor, str(file.path), replace(known, fps=fps))


def _apply_true_offsets(skeleton: Skeleton, motion: Motion) -> Skeleton:
    """The skeleton with the offsets that its joints really have, where position channels overrule the header."""
    offsets = np.median(skeleton.local_offsets(motion), axis=0)
    tolerance = SAME_OFFSET * np.abs(motion.positions).max()
    is_kept = np.isclose(offsets, skeleton.offsets, atol=tolerance).all(axis=1) | (np.array(skeleton.parents) < 0)
    rest = sum_offsets(skeleton.parents, np.where(is_kept[:, None], skeleton.offsets, offsets))
    return replace(skeleton, rest=rest, tips=skeleton.tips + rest - skeleton.rest)
