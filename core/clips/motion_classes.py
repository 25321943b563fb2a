"""Sorts a library's frames into motion classes, by gait, direction of travel and style. Each class has a label."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, constant_runs, norm
from ..body.body import Body
from ..body.speeds import STANDING_SPEED
from ..work import Progress, Work
from . import titles
from .clip import Clip
from .frames import RATE, Frames
from .labels import (
    BACKWARD,
    CROUCH,
    IDLE,
    LABELS,
    MAX_LABELS,
    OTHER,
    RUN,
    SIDEWAYS,
    WALK,
    is_running,
    measure_bearing_from_chest,
)
from .non_locomotion import TRAVELLING, find_non_locomotion
from .titles import ClipTitle

FORWARD, BACK, LEFT, RIGHT = "forward", "backward", "sideways", "sideways right"
CROUCHED = "crouch"  # sets such an idle apart as a style does, but is asked for as a gait
UNSTYLED = ("jump", "other", "banned")
# For a body of adult size.
USUAL_SPEEDS = {"walk": 1.4, "run": 3.2}  # m/s
UNUSUAL = 1.6  # times faster or slower than that, from where a clip is no everyday one
OTHER_POSTURE = 0.05  # metres RMS between mean poses, from where an unknown word is taken for a style
FEW = 0.2  # of the largest group's frames
SAME_SYMMETRY = 0.04  # metres RMS
POSTURE_SAMPLES = 24  # frames of a stretch


class MotionClass(NamedTuple):
    gait: str  # "idle", "walk", "run", "crouch", "jump", "other", "banned", or a label of the artist's
    direction: str = FORWARD
    style: tuple[str, ...] = ()  # in order; none is plain

    @property
    def name(self) -> str:
        if self.direction == FORWARD:
            return " ".join([*self.style, self.gait])
        return " ".join([*self.style, self.direction if self.gait == "walk" else f"{self.gait} {self.direction}"])

    @property
    def plain(self) -> "MotionClass":
        return self._replace(style=())

    @property
    def travels(self) -> bool:
        return self.gait not in ("idle", *UNSTYLED)

    def mirror(self) -> "MotionClass":
        return self._replace(direction={LEFT: RIGHT, RIGHT: LEFT}.get(self.direction, self.direction))


BUILT_IN = tuple(MotionClass("walk", name) if name in (BACK, LEFT) else MotionClass(name) for name in LABELS)
CROUCH_BACKWARD = MotionClass(LABELS[CROUCH], BACK)  # only made clips have it


class AnnotatedClip(NamedTuple):
    """A clip, with its frames labelled by motion and marks alone."""

    clip: Clip
    marked: Array  # per frame: whether the artist gave the label, which then owes nothing to the name
    tags: frozenset[str]


class _LabelledSpan(NamedTuple):
    clip: int
    frames: slice
    motion_class: MotionClass  # plain
    certain: frozenset[str]  # words that are a style
    doubtful: frozenset[str]  # and that are one if the motion bears it out

    @property
    def length(self) -> int:
        return self.frames.stop - self.frames.start


def sort_into_classes(
    body: Body, annotated: Sequence[AnnotatedClip], own_labels: Sequence[str], mirror: bool
) -> Work[tuple[list[Clip], tuple[MotionClass, ...]]]:
    """The clips with new labels, and what each label means. The built-in and the artist's own keep their numbers."""
    first = (*BUILT_IN, *map(MotionClass, own_labels))
    annotated = yield from _reject_non_locomotion(body, annotated)
    found = yield from _find_spans(body, annotated, first)
    styles = _assign_styles(body, [each.clip for each in annotated], found)
    yield Progress("Sorting clips", 0.6)
    wanted = [
        stretch.motion_class._replace(style=tuple(sorted(style))) for stretch, style in zip(found, styles, strict=True)
    ]
    classes = _number_classes(first, wanted, [stretch.length for stretch in found], mirror)
    if BUILT_IN[CROUCH] in wanted and len(classes) < MAX_LABELS:
        classes = (*classes, CROUCH_BACKWARD)
    labels = [each.clip.frames.label.copy() for each in annotated]
    for stretch, motion_class in zip(found, wanted, strict=True):
        labels[stretch.clip][stretch.frames] = classes.index(motion_class) if motion_class in classes else OTHER
    clips = [
        replace(each.clip, frames=replace(each.clip.frames, label=label))
        for each, label in zip(annotated, labels, strict=True)
    ]
    return clips, classes


def mirror_labels(classes: Sequence[MotionClass]) -> Array:
    """For each label, the label of its mirror image."""
    return np.array([classes.index(each.mirror()) if each.mirror() in classes else OTHER for each in classes])


def _reject_non_locomotion(body: Body, annotated: Sequence[AnnotatedClip]) -> Work[list[AnnotatedClip]]:
    """Labels as "other" what only passes for a walk or a stand, in clips of which nobody has said what they are."""
    named = [ClipTitle.of(each.clip.name) for each in annotated]
    in_all = frozenset.intersection(*(title.other_words for title in named))
    nameless = [
        not (clip.loops or clip.description or title.has_any(titles.GAITS) or title.other_words - in_all)
        for (clip, _, _), title in zip(annotated, named, strict=True)
    ]
    rejected = yield from find_non_locomotion(body, [each.clip.frames for each in annotated], nameless)
    relabelled = []
    for (clip, marked, tags), is_rejected in zip(annotated, rejected, strict=True):
        frames = replace(clip.frames, label=np.where(is_rejected & ~marked, OTHER, clip.frames.label))
        relabelled.append(AnnotatedClip(replace(clip, frames=frames), marked, tags))
    return relabelled


def _find_spans(
    body: Body, annotated: Sequence[AnnotatedClip], classes: Sequence[MotionClass]
) -> Work[list[_LabelledSpan]]:
    named = titles.read_titles([each.clip.name for each in annotated])
    in_all = frozenset.intersection(*(title.other_words for title in named))
    names_neutral, names_gaits, names_jogs = (
        any(title.has_any(words) for title in named) for words in (titles.NEUTRAL, titles.GAITS, titles.JOGS)
    )
    found = []
    for n, ((clip, marked, tags), title) in enumerate(zip(annotated, named, strict=True)):
        yield Progress("Sorting clips", 0.5 * n / len(annotated))
        words = frozenset() if tags & titles.NEUTRAL else title.other_words - in_all
        if clip.loops and names_jogs and title.has_any(titles.RUNS) and not title.has_any(titles.JOGS) and not words:
            words = frozenset({"fast"})
        # A loop is named with care, and so is a library that says which of its clips are normal.
        is_sure = clip.loops or names_neutral or (names_gaits and not title.has_any(titles.GAITS))
        certain = words if is_sure else words & titles.STYLES
        for first, last in constant_runs(np.where(marked, -1 - clip.frames.label, clip.frames.label)):
            span, label = slice(first, last), clip.frames.label[first]
            motion_class = (
                _classify_direction(body, clip, span, title) if label in (BACKWARD, SIDEWAYS) else classes[label]
            )
            if motion_class.gait in UNSTYLED:
                continue
            if label in (IDLE, WALK) and not marked[first] and clip.loops and title.has_any(titles.CROUCHES):
                label, motion_class = CROUCH, BUILT_IN[CROUCH]  # however shallow
            if label == CROUCH and not marked[first] and clip.loops and _is_standing(body, clip, span):
                found.append(_LabelledSpan(n, span, BUILT_IN[IDLE], certain | tags | {CROUCHED}, frozenset()))
            elif marked[first]:
                found.append(_LabelledSpan(n, span, motion_class, tags - titles.NEUTRAL, frozenset()))
            else:
                found.append(_LabelledSpan(n, span, motion_class, (certain | tags) - titles.NEUTRAL, words - certain))
    return found


def _is_standing(body: Body, clip: Clip, span: slice) -> bool:
    return bool(np.abs(clip.frames.step[span]).mean() * RATE < STANDING_SPEED * body.scale)


def _classify_direction(body: Body, clip: Clip, span: slice, title: ClipTitle) -> MotionClass:
    frames = clip.frames[span]
    gait = LABELS[RUN if is_running(body, frames, title).mean() > 0.5 else WALK]
    if frames.label[0] == BACKWARD:
        return MotionClass(gait, BACK)
    bearing = measure_bearing_from_chest(body, frames, body.pose(frames.rotations, frames.hips).positions)
    return MotionClass(gait, LEFT if np.sin(bearing).mean() > 0 else RIGHT)


def _assign_styles(body: Body, clips: Sequence[Clip], found: Sequence[_LabelledSpan]) -> list[frozenset[str]]:
    """The style words of each span. Where a gait has no plain clips, its most neutral ones become those."""
    by_class: dict[MotionClass, dict[frozenset[str], list[_LabelledSpan]]] = defaultdict(lambda: defaultdict(list))
    for stretch in found:
        by_class[min(stretch.motion_class, stretch.motion_class.mirror())][stretch.certain | stretch.doubtful].append(
            stretch
        )
    styles, uses = {}, Counter(word for stretch in found for word in stretch.certain | stretch.doubtful)
    for groups in by_class.values():
        # Unless it is known for a style, what most of the frames share is plain, whatever a few others are called.
        lengths = {words: sum(stretch.length for stretch in group) for words, group in groups.items()}
        unstyled = [lengths[words] for words, group in groups.items() if not all(each.certain for each in group)]
        enough = [words for words in groups if lengths[words] >= FEW * max(unstyled, default=0)]
        neutral = min(enough, key=lambda words: _rank_neutrality(body, clips, words, groups[words], uses))
        stands_in = not neutral or _can_serve_as_plain(body, clips, groups[neutral])
        for words, group in groups.items():
            is_unlike = any(stretch.doubtful for stretch in group) and (
                _measure_posture_distance(body, _sample_frames(clips, group), _sample_frames(clips, groups[neutral]))
                > OTHER_POSTURE
            )
            for stretch in group:
                style = words if is_unlike or not stands_in else stretch.certain
                if stands_in:
                    style = frozenset() if words == neutral else (style - neutral or style)
                styles[stretch.clip, stretch.frames.start] = style
    return [styles[stretch.clip, stretch.frames.start] for stretch in found]


def _rank_neutrality(
    body: Body, clips: Sequence[Clip], words: frozenset[str], group: Sequence[_LabelledSpan], uses: Counter[str]
) -> tuple[object, ...]:
    """A sort key for a group of spans, by which the most neutral comes first."""
    usual = USUAL_SPEEDS.get(group[0].motion_class.gait, 0) * body.scale
    is_unusual = bool(usual) and not usual / UNUSUAL < _measure_speed(clips, group) < usual * UNUSUAL
    is_brief = sum(stretch.length for stretch in group) < RATE
    if not words:
        return (is_brief, False)
    known = len(words & titles.STYLES)
    lopsided = 0  # as a guard is, and someone who only stands is not
    if group[0].motion_class == BUILT_IN[IDLE]:
        frames = _sample_frames(clips, group)
        lopsided = round(_measure_posture_distance(body, frames, frames.mirror(body)) / SAME_SYMMETRY)
    rarity = -min(uses[word] for word in words)  # so that one set of clips is plain in every gait
    return (
        is_brief,
        True,
        not _can_serve_as_plain(body, clips, group),
        known,
        is_unusual,
        len(words),
        lopsided,
        rarity,
        sorted(words),
    )


def _measure_speed(clips: Sequence[Clip], group: Sequence[_LabelledSpan]) -> float:
    return float(np.abs(np.concatenate([clips[each.clip].frames.step[each.frames] for each in group])).mean() * RATE)


def _can_serve_as_plain(body: Body, clips: Sequence[Clip], group: Sequence[_LabelledSpan]) -> bool:
    """Whether a group may stand in for plain clips. The standing in a bow is no idle, nor a stagger a way back."""
    motion_class = group[0].motion_class
    is_slight = (
        sum(stretch.length for stretch in group) < RATE or _measure_speed(clips, group) < TRAVELLING * body.scale
    )
    is_named = any(ClipTitle.of(clips[stretch.clip].name).has_any(titles.WALKS | titles.STRAFES) for stretch in group)
    if motion_class.direction != FORWARD and is_slight and not is_named:
        return False
    own = [clips[stretch.clip] for stretch in group]
    if any(ClipTitle.of(clip.name).has_any(titles.GAITS) for clip in own):
        return group[0].motion_class != BUILT_IN[IDLE] or not any(CROUCHED in stretch.certain for stretch in group)
    if any(stretch.certain & titles.STYLES for stretch in group):
        return False
    if motion_class != BUILT_IN[IDLE] or not any(stretch.certain for stretch in group):
        return True
    return any(clip.loops and (clip.frames.label == IDLE).all() for clip in own)


def _sample_frames(clips: Sequence[Clip], group: Sequence[_LabelledSpan]) -> Frames:
    longest = sorted(group, key=lambda stretch: -stretch.length)[:POSTURE_SAMPLES]
    return Frames.concatenate(
        [clips[each.clip].frames[each.frames][:: 1 + each.length // POSTURE_SAMPLES] for each in longest]
    )


def _measure_posture_distance(body: Body, first: Frames, second: Frames) -> float:
    """Metres RMS between the mean poses of two sets of frames, for a body of adult size."""
    one, other = (body.pose(each.rotations, each.hips).positions.mean(axis=0) for each in (first, second))
    return float(np.sqrt(np.mean(norm(one - other)[body.landmarks] ** 2)) / body.scale)


def _number_classes(
    first: Sequence[MotionClass], wanted: Sequence[MotionClass], counts: Sequence[int], mirror: bool
) -> tuple[MotionClass, ...]:
    """The classes in label order, as many as there are labels for: the plain, then those that travel, longest first."""
    frames: Counter[MotionClass] = Counter()
    for motion_class, count in zip(wanted, counts, strict=True):
        for each in {motion_class, motion_class.mirror()} if mirror else {motion_class}:
            frames[each] += count
    more = [each for each, count in frames.items() if each not in first and (count >= RATE or not each.style)]
    more.sort(key=lambda each: (bool(each.style), not each.travels, -frames[each], each))
    return (*first, *sorted(more[: MAX_LABELS - len(first)]))
