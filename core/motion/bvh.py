"""Reading and writing the Biovision hierarchy format, in the file's own units and axes."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NoReturn

import numpy as np

from ..arrays import Array, X, interpolate, norm
from ..errors import StridepathError
from ..work import Progress, Work
from . import quat
from .skeleton import Motion, Skeleton, sum_offsets

MAX_BYTES = 256 * 2**20
MAX_JOINTS = 1000
MAX_DEPTH = 100
MAX_FRAMES = 1_000_000
MAX_SECONDS = 3600
MAX_VALUE = 1e9
MIN_FRAME_TIME = 1e-4  # seconds
MAX_FRAME_TIME = 1
RATE_TOLERANCE = 0.0005  # the share by which a rate may miss a whole number and still mean it
MAX_NAME_BYTES = 58  # Blender keeps 63, and a repeated name needs room for its number
CHANNELS = ("xposition", "yposition", "zposition", "xrotation", "yrotation", "zrotation")
FIRST_ROTATION = CHANNELS.index("xrotation")
NUMBERS_PER_SLICE = 100_000
TO_Y_UP = quat.about(X, -np.pi / 2)
CENTIMETRES = 100  # to a metre
SLIDING = 0.01  # centimetres: a joint that strays further from its offset is written with position channels


@dataclass(frozen=True, eq=False)
class Bvh:
    skeleton: Skeleton
    channels: list[list[int]]  # per joint, indices into CHANNELS
    values: Array  # (frames, all channels)
    fps: float
    notes: tuple[str, ...]

    def motion(self, frames: Array) -> Motion:
        """The motion at the given frames, which may be fractional."""
        around = np.r_[np.floor(frames), np.ceil(frames)]
        needed = np.unique(np.clip(around, 0, len(self.values) - 1)).astype(np.int64)
        offsets, rotations = self._local_poses(needed)
        at = np.interp(frames, needed, np.arange(len(needed)))
        return self.skeleton.forward(interpolate(offsets, at), quat.sample(rotations, at))

    def _local_poses(self, rows: Array) -> tuple[Array, Array]:
        """Each joint's (rows, joints, ...) offset and rotation in its parent's space."""
        columns = iter(self.values[rows].T)
        offsets = np.tile(self.skeleton.offsets, (len(rows), 1, 1))
        angles = np.zeros((3, len(rows), len(self.skeleton)))
        axes = np.zeros((3, len(self.skeleton), 3))
        for joint, channels in enumerate(self.channels):
            turn = 0
            for channel in channels:
                if channel < FIRST_ROTATION:  # a position channel replaces the offset, as in Blender's importer
                    offsets[:, joint, channel] = next(columns)
                else:
                    angles[turn, :, joint] = np.radians(next(columns))
                    axes[turn, joint, channel - FIRST_ROTATION] = 1
                    turn += 1
        first, second, third = (quat.about(axis, angle) for axis, angle in zip(axes, angles, strict=True))
        return offsets, quat.multiply(quat.multiply(first, second), third)


@dataclass
class _BvhJoint:
    name: str
    parent: int
    offset: list[float] = field(default_factory=lambda: [0.0, 0.0, 0.0])
    channels: list[int] = field(default_factory=list)
    end: list[float] | None = None


class _Tokenizer:
    """Hands out the header's words, and knows the line that each came from."""

    def __init__(self, name: str, lines: list[str]) -> None:
        self.name = name
        self.lines = lines
        self.line = 0
        self.pending: list[str] = []

    def fail(self, problem: str) -> NoReturn:
        raise StridepathError(f"{self.name}, line {max(self.line, 1)}: {problem}")

    def next(self, wanted: str) -> str:
        while not self.pending:
            if self.line == len(self.lines):
                self.fail(f"the file ends where {wanted} should be. Export it again")
            self.pending = self.lines[self.line].replace("{", " { ").replace("}", " } ").split()[::-1]
            self.line += 1
        return self.pending.pop()

    def expect(self, *keywords: str) -> None:
        for keyword in keywords:
            word, colon, rest = self.next(keyword).partition(":")
            if word.lower() != keyword.lower():
                self.fail(f"expected {keyword}, found {word[:20]!r}. Is this a BVH file?")
            if rest:
                self.pending.append(rest)
            elif not colon and self.pending[-1:] == [":"]:
                self.pending.pop()

    def number(self, wanted: str) -> float:
        word = self.next(wanted)
        if not _is_number(word):
            self.fail(f"expected {wanted}, found {word[:20]!r}")
        return float(word)

    def title(self) -> str:
        """Reads a name: the rest of the line, up to a brace."""
        parts = []
        while self.pending and self.pending[-1] != "{":
            parts.append(self.pending.pop())
        return " ".join(parts)


def read(path: Path) -> Work[Bvh]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise StridepathError(f"{path.name} is larger than {MAX_BYTES // 2**20} MB. Split it into shorter clips")
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise StridepathError(f"{path.name} cannot be read: {error.strerror}") from None
    return (yield from parse(text, path.name))


def parse(text: str, name: str) -> Work[Bvh]:
    tokens = _Tokenizer(name, text.splitlines())
    joints = _parse_hierarchy(tokens)
    claimed, frame_time = _parse_timing(tokens)
    values = yield from _parse_rows(tokens, sum(len(joint.channels) for joint in joints))
    if len(values) * frame_time > MAX_SECONDS:
        raise StridepathError(f"{name} is longer than {MAX_SECONDS // 60} minutes. Split it into shorter clips")
    note = f"{name} says {claimed:.0f} frames but holds {len(values)}; the rows that are there were used"
    notes = (note,) if claimed != len(values) else ()
    return Bvh(_build_skeleton(joints), [joint.channels for joint in joints], values, _frame_rate(frame_time), notes)


def _parse_timing(tokens: _Tokenizer) -> tuple[float, float]:
    """The number of frames that the header claims, and the seconds from one to the next."""
    tokens.expect("Frames")
    claimed = tokens.number("the number of frames")
    if not 0 <= claimed <= MAX_FRAMES:
        tokens.fail(f"{claimed:.0f} frames is outside the limit of {MAX_FRAMES:,}")
    tokens.expect("Frame", "Time")
    frame_time = tokens.number("the frame time")
    if not MIN_FRAME_TIME <= frame_time <= MAX_FRAME_TIME:
        tokens.fail(
            f"a frame time of {frame_time:g} s is not between {MIN_FRAME_TIME} and {MAX_FRAME_TIME}. Correct it"
        )
    return claimed, frame_time


def _frame_rate(frame_time: float) -> float:
    """Frames a second, from a frame time that the file may have rounded: 0.0333 means 30."""
    fps = 1 / frame_time
    whole = round(fps)
    if abs(fps - whole) < RATE_TOLERANCE * fps or frame_time == round(1 / whole, 4):
        return whole
    return fps


def _parse_hierarchy(tokens: _Tokenizer) -> list[_BvhJoint]:
    tokens.expect("HIERARCHY")
    joints: list[_BvhJoint] = []
    inside: list[int] = []
    while (word := tokens.next("MOTION").lower()) != "motion" or inside or not joints:
        if word in ("root", "joint"):
            if len(inside) == MAX_DEPTH or len(joints) == MAX_JOINTS:
                tokens.fail(f"the skeleton is past the limit of {MAX_JOINTS} joints, nested {MAX_DEPTH} deep")
            joints.append(_BvhJoint(tokens.title() or "Joint", inside[-1] if inside else -1))
            inside.append(len(joints) - 1)
            tokens.expect("{")
        elif not inside or word not in ("offset", "channels", "end", "}"):
            tokens.fail(f"unexpected {word[:20]!r} in the skeleton. Check that its braces match")
        elif word == "offset":
            joints[inside[-1]].offset = [tokens.number("an offset") for _ in range(3)]
        elif word == "channels":
            if inside[-1] != len(joints) - 1:
                tokens.fail("CHANNELS must come before a joint's children")
            joints[-1].channels = _parse_channels(tokens)
        elif word == "end":
            tokens.title()
            tokens.expect("{", "OFFSET")
            joints[inside[-1]].end = [tokens.number("an offset") for _ in range(3)]
            tokens.expect("}")
        else:
            inside.pop()
    return joints


def _parse_channels(tokens: _Tokenizer) -> list[int]:
    count = tokens.number("the number of channels")
    if count not in range(len(CHANNELS) + 1):
        tokens.fail(f"a joint has 0 to 6 channels, not {count:g}")
    names = [tokens.next("a channel").lower() for _ in range(int(count))]
    for name in names:
        if name not in CHANNELS or names.count(name) > 1:
            tokens.fail(f"unknown or repeated channel {name[:20]!r}")
    return [CHANNELS.index(name) for name in names]


def _is_number(word: str) -> bool:
    try:
        return abs(float(word)) <= MAX_VALUE
    except ValueError:
        return False


def _parse_rows(tokens: _Tokenizer, width: int) -> Work[Array]:
    lines = [(number, line) for number, line in enumerate(tokens.lines[tokens.line :], tokens.line + 1) if line.strip()]
    if not lines or not width:
        tokens.fail("the file holds no motion")
    if len(lines) > MAX_FRAMES:
        tokens.fail(f"{len(lines)} frames is outside the limit of {MAX_FRAMES:,}")
    blocks = []
    step = NUMBERS_PER_SLICE // width
    for first in range(0, len(lines), step):
        block = lines[first : first + step]
        try:
            values = np.loadtxt([line for _, line in block], ndmin=2, comments=None)
        except ValueError:
            values = np.empty((0, 0))
        if values.shape != (len(block), width) or not (np.abs(values) <= MAX_VALUE).all():
            _fail_at_bad_row(tokens, block, width)
        blocks.append(values)
        yield Progress(f"Reading {tokens.name}", first / len(lines))
    return np.concatenate(blocks)


def _fail_at_bad_row(tokens: _Tokenizer, block: list[tuple[int, str]], width: int) -> NoReturn:
    for number, line in block:
        tokens.line = number
        cells = line.split()
        for cell in cells:
            if not (_is_number(cell) and cell.isascii()) or "_" in cell:
                tokens.fail(f"{cell[:20]!r} is not a usable number. Repair or remove the row")
        if len(cells) != width:
            tokens.fail(f"the row has {len(cells)} values where the skeleton needs {width}. Repair or remove the row")
    tokens.fail("the rows up to here cannot be read as numbers")


def _build_skeleton(joints: list[_BvhJoint]) -> Skeleton:
    parents = tuple(joint.parent for joint in joints)
    rest = sum_offsets(parents, np.array([joint.offset for joint in joints]))
    tips = rest + [joint.end or [0, 0, 0] for joint in joints]
    skeleton = Skeleton(tuple(_unique_names(joints)), parents, rest, tips)
    for index, children in enumerate(skeleton.children):
        if apart := [child for child in children if norm(skeleton.offsets[child]) > 0]:
            tips[index] = rest[apart].mean(axis=0)
    return skeleton


def _unique_names(joints: list[_BvhJoint]) -> Iterator[str]:
    taken = set()
    for joint in joints:
        printable = "".join(filter(str.isprintable, joint.name))
        stem = printable.encode()[:MAX_NAME_BYTES].decode(errors="ignore")
        name = stem
        number = 0
        while name in taken or not name:
            number += 1
            name = f"{stem}.{number:03}"
        taken.add(name)
        yield name


def write(skeleton: Skeleton, motion: Motion, fps: float) -> str:
    """Formats motion that is Z up and in metres as BVH text, Y up and in centimetres as most readers expect.

    There is one ROOT, and its OFFSET is zero, since readers differ on whether to add it to the position channels.
    """
    if skeleton.parents.count(-1) > 1:
        skeleton, motion = _add_common_root(skeleton, motion)
    rotations = quat.multiply(quat.multiply(TO_Y_UP, motion.rotations), quat.inverse(TO_Y_UP))
    motion = Motion(_to_file_space(motion.positions), rotations)
    skeleton = replace(skeleton, rest=_to_file_space(skeleton.rest), tips=_to_file_space(skeleton.tips))
    hierarchy, columns = _format_joint(skeleton, motion, skeleton.parents.index(-1))
    rows = [_format_numbers(row) for row in np.concatenate(columns, axis=1).tolist()]
    lines = ["HIERARCHY", *hierarchy, "MOTION", f"Frames: {len(motion)}", f"Frame Time: {1 / fps:.8f}", *rows]
    return "\n".join(lines) + "\n"


def _to_file_space(points: Array) -> Array:
    return CENTIMETRES * quat.rotate(TO_Y_UP, points)


def _add_common_root(skeleton: Skeleton, motion: Motion) -> tuple[Skeleton, Motion]:
    """Parents every top joint to a new first joint that stays at the origin."""
    name = "root"
    while name in skeleton.names:
        name += "_top"
    rooted = Skeleton(
        (name, *skeleton.names),
        (-1, *(parent + 1 for parent in skeleton.parents)),
        np.vstack([np.zeros(3), skeleton.rest]),
        np.vstack([np.zeros(3), skeleton.tips]),
    )
    positions = np.concatenate([np.zeros((len(motion), 1, 3)), motion.positions], axis=1)
    rotations = np.concatenate([quat.identity(len(motion), 1), motion.rotations], axis=1)
    return rooted, Motion(positions, rotations)


def _format_joint(skeleton: Skeleton, motion: Motion, joint: int) -> tuple[list[str], list[Array]]:
    """The header's lines for a joint and all under it, and their channels as (frames, 3) blocks."""
    parent = skeleton.parents[joint]
    position = motion.positions[:, joint]
    rotation = motion.rotations[:, joint]
    offset = np.zeros(3)
    if parent >= 0:
        undo = quat.inverse(motion.rotations[:, parent])
        position = quat.rotate(undo, position - motion.positions[:, parent])
        rotation = quat.multiply(undo, rotation)
        offset = skeleton.offsets[joint]
    channels = ["Zrotation", "Xrotation", "Yrotation"]
    columns = [np.degrees(quat.to_euler(rotation, "YXZ"))[:, [2, 0, 1]]]
    if parent < 0 or np.abs(position - offset).max() > SLIDING:
        channels = ["Xposition", "Yposition", "Zposition", *channels]
        columns = [position, *columns]
    inside = [f"OFFSET {_format_numbers(offset.tolist())}", f"CHANNELS {len(channels)} {' '.join(channels)}"]
    for child in skeleton.children[joint]:
        child_lines, child_columns = _format_joint(skeleton, motion, child)
        inside += child_lines
        columns += child_columns
    if not skeleton.children[joint]:
        end = skeleton.tips[joint] - skeleton.rest[joint]
        inside += _format_block("End Site", [f"OFFSET {_format_numbers(end.tolist())}"])
    name = "_".join(skeleton.names[joint].replace("{", "(").replace("}", ")").split())
    return _format_block(f"ROOT {name}" if parent < 0 else f"JOINT {name}", inside), columns


def _format_block(title: str, lines: list[str]) -> list[str]:
    return [title, "{", *("\t" + line for line in lines), "}"]


def _format_numbers(values: list[float]) -> str:
    return " ".join(f"{value:.4f}" for value in values)
