"""Makes a body for a root whose track is settled, a window at a time, each leading on from the last."""

from dataclasses import dataclass, field, replace

import numpy as np

from ...arrays import Array, runs
from ...body.parts import pieces_outside
from ...clips.cycles import RECENT
from ...clips.frames import WINDOW, Frames
from ...work import Progress, Work
from . import cycles
from .code import Poses, Track
from .trained import Trained
from .windows import CONTEXT, LONGEST, PATCH, Windows

LENGTH = 48  # frames in a window with no known end
STRIDE = 24  # of which these many are kept, after those that lead in
VARIETY = 1.4  # times the noise that it was trained with, or a long walk would settle into one cycle
LAST_GAP = 30  # frames that are left for the window that sees known ones ahead


@dataclass(frozen=True, eq=False)
class Script:
    """What is wanted on each frame."""

    frames: Frames  # the root's steps and turns, the labels, and the poses that are known
    known: Array
    said: Array  # (frames, words)
    given: Array = field(default_factory=lambda: pieces_outside(None))  # the pieces that are known throughout
    drafted: Array | None = None  # from 0 to 1: how far each frame's pose is a draft
    guidance: float = 1.0


def performed(trained: Trained, script: Script, rng: np.random.Generator, count: int | None = None) -> Work[Frames]:
    """The first `count` frames, or all. Later ones only show where the track goes. Known frames stay as they are."""
    count = len(script.known) if count is None else count
    frames = script.frames[np.arange(len(script.known))]  # a copy, which is filled in
    for start, end in runs(~script.known[:count]):
        meets = end < len(frames) and bool(script.known[end])
        gap = start
        while gap < end:
            first = max(gap - CONTEXT, 0)
            if meets and end + PATCH <= first + LONGEST:
                last, kept = min(end + PATCH, len(frames)), end
            else:
                last, kept = first + LENGTH, min(gap + STRIDE, end - LAST_GAP if meets else end)
            rows = np.arange(first, last + (first - last) % PATCH)
            inside = np.minimum(rows, len(frames) - 1)
            known = (rows < gap) | (script.known[inside] & (rows < min(last, len(frames))) & (kept == end))
            drafted = None if script.drafted is None else script.drafted[inside]
            part = replace(script, frames=frames[inside], known=known, said=script.said[inside], drafted=drafted)
            made = window(trained, part, rng)
            _put(frames, gap, _joined_on(made, frames, first, gap, kept, meets and kept == end, gap == start))
            gap = kept
            yield Progress("Denoising", gap / count)
    return frames[:count]


def window(trained: Trained, script: Script, rng: np.random.Generator) -> Frames:
    """Of a script that is a whole number of patches. Known frames come back as near as the code can tell them."""
    made = _sampled(trained, script, rng)
    gap, label = int(script.known.argmin()), int(script.frames.label[-1])
    has_draft = script.drafted is not None and script.drafted.any()
    is_free = not (has_draft or script.given.any() or script.known[gap:].any())
    near = cycles.nearness(trained.library, script.frames, label) * (script.said == trained.label_says[label]).all(1)
    near[: max(gap - RECENT, 0)] = 0
    if not (is_free and near.any()):
        return made
    cycle = cycles.in_step(trained.library, label, made, near)
    drafted = Frames.joined([script.frames[:gap], cycle[gap:]])
    made = _sampled(trained, replace(script, frames=drafted, drafted=near), rng)
    return replace(made, contacts=np.where(near[:, None] > 0.5, cycle.contacts, made.contacts))


def _sampled(trained: Trained, script: Script, rng: np.random.Generator) -> Frames:
    body, frames = trained.library.body, script.frames
    still = np.zeros(len(frames))
    codes = trained.code.encoded(Poses.of(body, body.pose(frames.rotations, frames.hips)), Track(still, still))
    track, said = Track(*(values[None] for values in frames.track())), script.said[None, PATCH // 2 :: PATCH]
    windows = Windows(codes[None], script.known[None], script.given[None], track, np.ones(1, bool), said)
    drafted = None if script.drafted is None else script.drafted[None]
    predicted = trained.denoiser.sampled(trained.weights, windows, rng, VARIETY, script.guidance, drafted)
    rotations, hips = trained.code.decoded(predicted.codes[0])
    contacts, source = predicted.contacts[0] > 0.5, np.full(len(frames), -1, np.int64)
    return replace(frames, hips=hips, rotations=rotations.astype("f4"), contacts=contacts, source=source)


def _joined_on(made: Frames, frames: Frames, first: int, gap: int, end: int, meets: bool, leaves: bool) -> Frames:
    """Frames `gap` to `end` of a window that begins on `first`, with what the code lost of its neighbours eased in."""
    own = made[gap - first : end - first]
    if leaves and gap:
        own = own.eased_from(frames[gap - 1 : gap], made[gap - first - 1 : gap - first], WINDOW)
    if meets:
        own = own.eased_into(frames[end : end + 1], made[end - first : end - first + 1], WINDOW)
    return own


def _put(frames: Frames, first: int, poses: Frames) -> None:
    for name in ("hips", "rotations", "contacts", "source"):
        getattr(frames, name)[first : first + len(poses)] = getattr(poses, name)
