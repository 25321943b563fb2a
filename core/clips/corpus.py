"""All clips as one flat, unchanging run of frames."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .. import bulk
from ..arrays import Array, to_xy
from ..body.body import Body
from ..errors import StridepathError
from ..work import Progress, Work
from .clip import Clip
from .explanations import explain_labels
from .frames import RATE, WINDOW, Frames
from .labels import IDLE, LABELS, MAX_LABELS
from .mirroring import mirror_clips
from .motion_classes import FORWARD, AnnotatedClip, MotionClass, sort_into_classes
from .synthesis import synthesize_clips
from .titles import split_style_words

MAX_MINUTES = 180
STEADY, STARTING, STOPPING, CHANGING = range(4)


class ClipMark(NamedTuple):
    """The artist's word on a range of a clip's captured frames: a label, a style, or with `leg` a contact."""

    start: float
    stop: float
    label: str = ""
    leg: int | None = None
    down: bool = True
    tags: str = ""  # words of style, which hold for the whole clip
    description: str = ""  # likewise, for prompts


@dataclass(frozen=True, eq=False)
class Corpus:
    body: Body
    frames: Frames
    clips: tuple[Clip, ...]
    motion_classes: tuple[MotionClass, ...]  # what each label means
    points: Array  # (frames, landmarks, 3) in the root's space

    def __len__(self) -> int:
        return len(self.frames)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """Each label's name."""
        return tuple(motion_class.name for motion_class in self.motion_classes)

    @cached_property
    def bounds(self) -> Array:
        """Clip n is frames bounds[n] to bounds[n + 1]."""
        return np.cumsum([0, *(len(clip.frames) for clip in self.clips)])

    @cached_property
    def clip_of(self) -> Array:
        return np.repeat(np.arange(len(self.clips)), np.diff(self.bounds))

    @cached_property
    def frames_left(self) -> Array:
        """For each frame, how many more frames its clip has."""
        return self.bounds[self.clip_of + 1] - np.arange(len(self)) - 1

    @cached_property
    def frames_before(self) -> Array:
        """For each frame, how many frames of its clip precede it."""
        return np.arange(len(self)) - self.bounds[self.clip_of]

    @cached_property
    def can_open_window(self) -> Array:
        """Whether a transition's window can start on each frame: it fits, and has a frame before it."""
        return (self.frames_left >= WINDOW - 1) & (self.frames_before > 0)

    @cached_property
    def has_two_before(self) -> Array:
        """Whether each frame has two before it in its clip, as a jump to it needs."""
        return self.frames_before > 1

    @cached_property
    def synthesized(self) -> Array:
        return np.array([clip.synthesized for clip in self.clips])[self.clip_of]

    @cached_property
    def ramp(self) -> Array:
        """Per frame: whether a synthesized clip is STARTING, STOPPING or CHANGING gait there, or else STEADY."""
        ramp = np.full(len(self), STEADY, np.int8)
        for clip, start in zip(self.clips, self.bounds, strict=False):
            label = clip.frames.label
            kind = STARTING if label[0] == IDLE else STOPPING if label[-1] == IDLE else CHANGING
            ramp[start + clip.ramp[0] : start + clip.ramp[1]] = kind
        return ramp

    @cached_property
    def action_frame(self) -> Array:
        """Where each frame is in its clip's action."""
        return np.concatenate([clip.first_frame + clip.origin * clip.frame_step for clip in self.clips])

    @cached_property
    def track(self) -> tuple[Array, Array]:
        """Root places and headings. Only their differences within a clip mean anything."""
        places, headings = zip(*(clip.frames.track() for clip in self.clips), strict=True)
        return np.concatenate(places), np.concatenate(headings)

    @cached_property
    def speed(self) -> Array:
        return np.abs(self.frames.step) * RATE

    @cached_property
    def still(self) -> Array:
        """Whether each frame stands on all feet, neither moving nor turning."""
        frames = self.frames
        steady = (np.abs(frames.turn) < 0.004) & (self.speed < 0.08 * self.body.scale)
        return steady & (frames.label == IDLE) & frames.contacts.all(axis=1)

    @cached_property
    def limb_speed(self) -> Array:
        """Per frame: how fast the limbs move about the root, in m/s."""
        moves = np.abs(np.diff(to_xy(self.points), axis=0, append=0)).mean(axis=1) * RATE
        return np.where(self.frames_left > 0, moves, np.roll(moves, 1))

    @cached_property
    def spans(self) -> list[slice]:
        """Each clip's frames."""
        return [slice(start, end) for start, end in pairwise(self.bounds.tolist())]

    @cached_property
    def spans_by_name(self) -> dict[tuple[str, bool], slice]:
        """Each clip's frames, by its name and whether it is mirrored."""
        return {(clip.name, clip.mirrored): span for clip, span in zip(self.clips, self.spans, strict=True)}

    @cached_property
    def label_changes(self) -> Array:
        """Per frame: how often the label has changed up to it."""
        return np.cumsum(np.diff(self.frames.label, prepend=self.frames.label[:1]) != 0)

    @cached_property
    def captured_labels(self) -> list[int]:
        return np.flatnonzero(np.bincount(self.frames.label[~self.synthesized])).tolist()

    def label(self, name: str) -> int:
        """A plain label's index by its name. A direction alone means a walk that way, or else any gait that way."""
        name = clean_label(name)
        present = [label for label in self.captured_labels if not self.motion_classes[label].style]
        if name == "idle":
            return IDLE
        named = [label for label in present if self.labels[label] == name != "banned"]
        that_way = [label for label in present if self.motion_classes[label].direction.split()[0] == name != FORWARD]
        if not named + that_way:
            known = ", ".join(self.labels[label] for label in present)
            explanation = explain_labels(self.body, self.clips, self.motion_classes, name)
            raise StridepathError(f"No frame has the label {name!r}. The library has: {known}. {explanation}")
        return (named + that_way)[0]

    def clip(self, name: str) -> slice:
        for clip, span in zip(self.clips, self.spans, strict=True):
            if isinstance(name, str) and clip.name == name and clip.is_original:
                return span
        raise StridepathError(f"The library has no clip named {name!r} that is switched on")


def clean_label(text: str) -> str:
    return " ".join(text.lower().split())


def find_landmark_points(body: Body, frames: Frames) -> Array:
    return frames.to_motion(body).positions[:, body.landmarks].astype("f4")


def assemble_corpus(
    body: Body, clips: Sequence[tuple[Clip, Sequence[ClipMark]]], mirror: bool = True, earlier: Corpus | None = None
) -> Work[Corpus]:
    """The clips, sorted, mirrored and joined by synthesized ones. Those that an `earlier` corpus has are not posed."""
    if not clips:
        raise StridepathError("The library has no clips switched on. Import some, or load the sample")
    if sum(len(clip.frames) for clip, _ in clips) > MAX_MINUTES * 60 * RATE:
        raise StridepathError(f"The library is longer than {MAX_MINUTES} minutes. Switch some clips off")
    own = {clean_label(mark.label) for _, marks in clips for mark in marks} - {"", *LABELS}
    labels = (*LABELS, *sorted(own))
    if len(labels) > MAX_LABELS:
        raise StridepathError(f"A library can have {MAX_LABELS - len(LABELS)} labels of your own, not {len(own)}")
    annotated = [_apply_marks(clip, marks, labels) for clip, marks in clips]
    yield Progress("Sorting clips", 0)
    every, motion_classes = yield from sort_into_classes(body, annotated, sorted(own), mirror)
    yield Progress("Sorting clips", 1)
    if mirror:
        every += yield from mirror_clips(body, every, motion_classes)
    every += yield from synthesize_clips(body, every, motion_classes)
    frames = yield from bulk.concatenate([clip.frames for clip in every], "Posing")
    frames = replace(frames, source=np.arange(len(frames)))
    shared = share_frames(frames, every)
    posed = (_find_clip_points(body, clip, earlier) for clip in shared)
    points = yield from bulk.concatenate_lazily(posed, len(frames), "Posing")
    return Corpus(body, frames, shared, motion_classes, points)


def _find_clip_points(body: Body, clip: Clip, earlier: Corpus | None) -> Array:
    if earlier and earlier.body is body and (span := earlier.spans_by_name.get((clip.name, clip.mirrored))):
        rotations, hips = earlier.frames.rotations[span], earlier.frames.hips[span]
        if np.array_equal(rotations, clip.frames.rotations) and np.array_equal(hips, clip.frames.hips):
            return earlier.points[span]
    return find_landmark_points(body, clip.frames)


def share_frames(frames: Frames, clips: Sequence[Clip]) -> tuple[Clip, ...]:
    """The clips, each with its frames as a view of the library's."""
    spans = pairwise(np.cumsum([0, *(len(clip.origin) for clip in clips)]))
    return tuple(replace(clip, frames=frames[first:last]) for clip, (first, last) in zip(clips, spans, strict=True))


def _apply_marks(clip: Clip, marks: Sequence[ClipMark], labels: Sequence[str]) -> AnnotatedClip:
    marked = np.zeros(len(clip.frames), bool)
    label, contacts = clip.frames.label.copy(), clip.frames.contacts.copy()
    for mark in marks:
        inside = (clip.origin >= mark.start) & (clip.origin < mark.stop)
        if mark.leg is not None:
            if mark.leg >= contacts.shape[1]:
                raise StridepathError(
                    f"The clip {clip.name!r} has a mark for a front foot, but walks on two legs. Remove the mark"
                )
            contacts[inside, mark.leg] = mark.down
        elif clean_label(mark.label):
            label[inside] = labels.index(clean_label(mark.label))
            marked |= inside
    tags = frozenset(word for mark in marks for word in split_style_words(mark.tags))
    description = " ".join(text for mark in marks for text in (mark.tags, mark.description) if text)
    frames = replace(clip.frames, label=label, contacts=contacts)
    return AnnotatedClip(replace(clip, frames=frames, description=description), marked, tags)
