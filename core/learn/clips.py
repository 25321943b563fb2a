"""Which clips a run was trained on, and which it keeps back to score itself."""

import zlib
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from ..clips.corpus import Corpus
from ..clips.motion_classes import mirror_labels

HELD_OUT_SHARE = 0.1  # of the captured frames, at most
KEPT_SHARE = 0.75  # of each label's frames, which always stay to be learned from
SAME_WITHIN = 0.005  # metres, summed over a clip: more than machines differ by, and less than an edit


def fingerprint_clips(corpus: Corpus) -> dict[str, list[float]]:
    """A few sums for each captured clip. A hash would differ between machines, which round differently."""
    label_codes = np.array([zlib.crc32(name.encode()) % 1000 for name in corpus.labels])
    twins = mirror_labels(corpus.motion_classes)
    labels = {clip.name: clip.frames.label for clip in corpus.clips if clip.is_original}
    sums: dict[str, list[float]] = {}
    for clip, start in zip(corpus.clips, corpus.bounds, strict=False):
        if not clip.synthesized:
            frames = clip.frames
            points = np.abs(corpus.points[start : start + len(frames)]).sum(axis=(0, 1), dtype=np.float64)
            travel = [np.abs(frames.step).sum(), np.abs(frames.turn).sum()]
            label = twins[labels[clip.name]] if clip.mirrored else frames.label  # whether or not the image is used
            marks = [len(frames), frames.contacts.sum(), label_codes[label].sum()]
            travel[0] += zlib.crc32(clip.description.encode()) % 1000  # zero for none
            sums[clip.name] = np.add(sums.get(clip.name, 0.0), [*points, *travel, *marks]).tolist()
    return sums


def find_changed_clips(before: Mapping[str, Sequence[float]], corpus: Corpus) -> list[str]:
    """Names the clips added, removed or edited since the fingerprints `before`. A run on no clips has none."""
    if not before:
        return []
    now = fingerprint_clips(corpus)
    shared = before.keys() & now.keys()
    same = {name for name in shared if np.allclose(before[name], now[name], rtol=1e-6, atol=SAME_WITHIN)}
    return sorted((before.keys() | now.keys()) - same)


def choose_held_out_clips(corpus: Corpus, rng: np.random.Generator, needed: Collection[str] = ()) -> list[str]:
    """Names clips to hold out, with their mirror images. It is empty if each is `needed` or has what the rest lack."""
    frames_by_label: dict[str, Counter[int]] = {}
    for clip in corpus.clips:
        if not clip.synthesized:
            frames_by_label.setdefault(clip.name, Counter()).update(clip.frames.label.tolist())
    whole = sum(frames_by_label.values(), Counter[int]())
    names: list[str] = []
    held: Counter[int] = Counter()
    for name in rng.permutation(sorted(frames_by_label)).tolist():
        more = held + frames_by_label[name]
        is_spare = all(count <= (1 - KEPT_SHARE) * whole[label] for label, count in more.items())
        if is_spare and name not in needed and more.total() <= HELD_OUT_SHARE * whole.total():
            names.append(name)
            held = more
    return sorted(names)
