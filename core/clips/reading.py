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
from ..errors import StridepathError
from ..motion import bvh
from ..motion.skeleton import Motion, Skeleton
from ..work import Progress, Work, as_stage
from . import capture
from .capture import Format
from .frames import RATE

STANCE_FRAMES = 4000  # of all an actor's files, spread evenly


@dataclass(frozen=True, eq=False)
class Capture:
    """One clip as it was read. `motion` is in metres at RATE, its rotations measured from the stance."""

    name: str
    body: Body
    motion: Motion
    actor: str = ""  # the same for all clips on one skeleton
    path: str = ""
    format: Format = Format()


@dataclass(frozen=True, eq=False)
class Recording:
    """Motion at RATE in a file's own units and axes, its rotations measured from the rest pose."""

    name: str
    path: Path
    skeleton: Skeleton
    motion: Motion
    fps: float


# Reads a file at a given rate, or at its own, and adds what is worth knowing to the list of messages.
Reader = Callable[[Path, float | None, list[str]], Work[list[Recording]]]


def read_files(
    paths: Sequence[Path],
    read: Reader,
    given: Format,
    stances: Mapping[str, Array],
    bone_map: Mapping[str, str] | None = None,
) -> Work[tuple[list[Capture], list[str]]]:
    """The clips that could be read, and a message for each thing worth knowing, bad files included.

    `stances` holds the stance of each actor met before, so that later files match earlier ones.
    """
    actors: dict[str, list[Recording]] = defaultdict(list)
    messages: list[str] = []
    for n, path in enumerate(paths):
        try:
            for file in (yield from as_stage(read(path, given.fps, messages), "Reading clips", n / len(paths))):
                actors[_actor(file.skeleton)].append(file)
        except StridepathError as error:
            messages.append(str(error))
    captures = []
    for actor, files in actors.items():
        try:
            captures += yield from _understand(actor, files, given, stances.get(actor), bone_map, messages)
        except StridepathError as error:
            messages.append(f"{error}" + f" ({len(files) - 1} more files have this skeleton)" * (len(files) > 1))
    order = {str(path): n for n, path in enumerate(paths)}
    return sorted(captures, key=lambda clip: order[clip.path]), messages


def read_bvh(path: Path, fps: float | None, messages: list[str]) -> Work[list[Recording]]:
    data = yield from bvh.read(path)
    messages += data.notes
    fps = fps or data.fps
    if len(data.values) / fps > bvh.MAX_SECONDS:
        raise StridepathError(f"{path.name} is longer than {bvh.MAX_SECONDS // 60} minutes at {fps:g} fps")
    # Sample in step with the first real frame, so that no sample is half T-pose.
    step = fps / RATE
    first = capture.lead_in(np.abs(np.diff(data.values, axis=0)).mean(axis=1))
    frames = np.arange(first % step, len(data.values) - 1 + 1e-6, step)
    frames = np.where(frames < first, np.floor(frames), frames)
    if len(frames) < 2:
        raise StridepathError(f"{path.name} holds a single pose, not motion. Use a longer clip")
    parts = []
    for part in np.array_split(frames, 1 + len(frames) // 500):
        motion = data.motion(part)
        parts.append(Motion(motion.positions.astype("f4"), motion.rotations.astype("f4")))
        yield Progress("Reading clips", 0)
    return [Recording(path.stem, path, data.skeleton, Motion.joined(parts), fps)]


def _actor(skeleton: Skeleton) -> str:
    offsets = skeleton.offsets[np.array(skeleton.parents) >= 0]
    shape = np.round(offsets / (norm(offsets).sum() or 1), 4) + 0.0
    return hashlib.sha256(repr((skeleton.names, f"{norm(offsets).sum():.4g}")).encode() + shape.tobytes()).hexdigest()[
        :16
    ]


def _understand(
    actor: str,
    files: list[Recording],
    given: Format,
    known: Array | None,
    bone_map: Mapping[str, str] | None,
    messages: list[str],
) -> Work[list[Capture]]:
    skeleton, first = files[0].skeleton, files[0].motion
    roles = find_roles(skeleton, first.positions[len(first) // 2], bone_map, files[0].path.name)
    every = 1 + sum(len(file.motion) for file in files) // STANCE_FRAMES
    skeleton = _as_performed(skeleton, Motion.joined([file.motion[1::every] for file in files]))
    ups = [given.up] * len(files) if given.up else (yield from capture.guess_up([file.motion for file in files], roles))
    upright = {
        up: [f.motion[1::every] for f, own in zip(files, ups, strict=True) if own == up] for up in dict.fromkeys(ups)
    }
    sample = Motion.joined([Motion.joined(parts).transformed(capture.upright(up)) for up, parts in upright.items()])
    yield Progress("Standing clips up", 0)
    four_legged = stance.on_four_legs(skeleton, roles, sample)
    unit = given.unit or capture.guess_unit(stance.leg_length(skeleton.rest, roles), four_legged)
    pose = stance.find_stance(skeleton, roles, sample) if known is None else np.array(known)
    if known is None and files[0].path.suffix.lower() == ".bvh":
        pose = stance.with_level_head(skeleton, roles, pose, sample)
    body = make_body(skeleton.moved(np.zeros(3), unit), roles, pose)
    captures = []
    for file, up in zip(files, ups, strict=True):
        motion, fps = file.motion.transformed(capture.upright(up), unit), file.fps
        if (
            given.fps is None
            and file.path.suffix.lower() == ".bvh"
            and (fps := _true_fps(file, motion, roles)) != file.fps
        ):
            messages.append(
                f"{file.path.name} says {file.fps:g} fps, but its jump falls as at {fps:g} fps, which was used"
            )
            (file,) = yield from read_bvh(file.path, fps, [])
            motion = file.motion.transformed(capture.upright(up), unit)
        motion = body.from_rest(motion)
        motion = Motion(motion.positions.astype("f4"), motion.rotations.astype("f4"))
        captures.append(Capture(file.name, body, motion, actor, str(file.path), Format(unit, up, fps)))
        yield Progress("Standing clips up", len(captures) / len(files))
    return captures


def _true_fps(file: Recording, motion: Motion, roles: Roles) -> float:
    stated = file.fps
    seen = capture.guess_fps(motion, roles, RATE)
    return stated if seen == RATE else float(capture.RATES[np.abs(capture.RATES - stated * seen / RATE).argmin()])


def _as_performed(skeleton: Skeleton, motion: Motion) -> Skeleton:
    """The skeleton with the offsets that its joints really have, where position channels overrule the header."""
    offsets = np.median(skeleton.local_offsets(motion), axis=0)
    rest = skeleton.rest.copy()
    for joint, parent in enumerate(skeleton.parents):
        if parent >= 0:
            same = np.allclose(offsets[joint], skeleton.offsets[joint], atol=1e-4 * np.abs(motion.positions).max())
            rest[joint] = rest[parent] + (skeleton.offsets[joint] if same else offsets[joint])
    return replace(skeleton, rest=rest, tips=skeleton.tips + rest - skeleton.rest)
