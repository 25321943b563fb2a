"""Makes a body for a root whose track is settled, a window at a time, each leading on from the last."""

from dataclasses import dataclass, field, replace

import numpy as np

from ...arrays import Array, runs
from ...body.parts import find_pieces_outside
from ...clips.cycles import RECENT
from ...clips.frames import WINDOW, Frames
from ...work import Progress, Work
from . import cycles
from .pose_code import ReferenceTrack, WorldPoses
from .trained import TrainedDenoiser
from .windows import CONTEXT, LONGEST, PATCH, MaskedWindows

LENGTH = 48  # frames in a window with no known end
STRIDE = 24  # of which these many are kept, after those that lead in
VARIETY = 1.4  # times the noise that it was trained with, or a long walk would settle into one cycle
LAST_GAP = 30  # frames that are left for the window that sees known ones ahead


@dataclass(frozen=True, eq=False)
class PathCondition:
    """What the denoiser is told about each frame of a track."""

    frames: Frames  # the root's steps and turns, the labels, and the poses that are known
    known: Array
    word_mask: Array  # (frames, words)
    given: Array = field(default_factory=lambda: find_pieces_outside(None))  # the pieces that are known throughout
    drafted: Array | None = None  # from 0 to 1: how far each frame's pose is a draft
    guidance: float = 1.0


def generate_along_track(
    trained: TrainedDenoiser, condition: PathCondition, rng: np.random.Generator, count: int | None = None
) -> Work[Frames]:
    """Makes the first `count` frames, or all. Later ones only show where the track goes. Known frames are kept."""
    count = len(condition.known) if count is None else count
    frames = condition.frames[np.arange(len(condition.known))]  # a copy, which is filled in
    for start, end in runs(~condition.known[:count]):
        meets = end < len(frames) and bool(condition.known[end])
        gap = start
        while gap < end:
            first = max(gap - CONTEXT, 0)
            if meets and end + PATCH <= first + LONGEST:
                last, kept = min(end + PATCH, len(frames)), end
            else:
                last, kept = first + LENGTH, min(gap + STRIDE, end - LAST_GAP if meets else end)
            rows = np.arange(first, last + (first - last) % PATCH)
            inside = np.minimum(rows, len(frames) - 1)
            known = (rows < gap) | (condition.known[inside] & (rows < min(last, len(frames))) & (kept == end))
            drafted = None if condition.drafted is None else condition.drafted[inside]
            said = condition.word_mask[inside]
            part = replace(condition, frames=frames[inside], known=known, word_mask=said, drafted=drafted)
            made = generate_window(trained, part, rng)
            own = made[gap - first : kept - first]
            if gap == start and gap:  # what the code lost of the known frames at each seam is eased in
                own = own.inertialize_from(frames[gap - 1 : gap], made[gap - first - 1 : gap - first], WINDOW)
            if meets and kept == end:
                own = own.inertialize_into(frames[end : end + 1], made[end - first : end - first + 1], WINDOW)
            for name in ("hips", "rotations", "contacts", "source"):
                getattr(frames, name)[gap:kept] = getattr(own, name)
            gap = kept
            yield Progress("Denoising", gap / count)
    return frames[:count]


def generate_window(trained: TrainedDenoiser, condition: PathCondition, rng: np.random.Generator) -> Frames:
    """Makes one window, of a whole number of patches. Known frames come back as near as the code can tell them."""
    made = _sample(trained, condition, rng)
    gap, label = int(condition.known.argmin()), int(condition.frames.label[-1])
    has_draft = condition.drafted is not None and condition.drafted.any()
    is_free = not (has_draft or condition.given.any() or condition.known[gap:].any())
    says_only_label = (condition.word_mask == trained.label_masks[label]).all(axis=1)
    near = cycles.weigh_cycle(trained, condition.frames, label) * says_only_label
    near[: max(gap - RECENT, 0)] = 0
    if not (is_free and near.any()):
        return made
    cycle = cycles.play_cycle_in_step(trained, label, made, near)
    drafted = Frames.concatenate([condition.frames[:gap], cycle[gap:]])
    made = _sample(trained, replace(condition, frames=drafted, drafted=near), rng)
    return replace(made, contacts=np.where(near[:, None] > 0.5, cycle.contacts, made.contacts))


def _sample(trained: TrainedDenoiser, condition: PathCondition, rng: np.random.Generator) -> Frames:
    body, frames = trained.library.body, condition.frames
    poses, still = WorldPoses.of(body, body.pose(frames.rotations, frames.hips)), np.zeros(len(frames))
    codes = trained.code.encode(poses, ReferenceTrack(still, still))
    track = ReferenceTrack(*(values[None] for values in frames.track()))
    said = condition.word_mask[None, PATCH // 2 :: PATCH]
    windows = MaskedWindows(codes[None], condition.known[None], condition.given[None], track, np.ones(1, bool), said)
    drafted = None if condition.drafted is None else condition.drafted[None]
    predicted = trained.denoiser.sample(trained.weights, windows, rng, VARIETY, condition.guidance, drafted)
    rotations, hips = trained.code.decode(predicted.codes[0])
    contacts, source = predicted.contacts[0] > 0.5, np.full(len(frames), -1, np.int64)
    return replace(frames, hips=hips, rotations=rotations.astype("f4"), contacts=contacts, source=source)
