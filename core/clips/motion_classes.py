"""Sorts a library's frames into motion classes, by gait, direction of travel and style. Each class has a label."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array, constant_runs, norm
from ..body.body import Body
from ..body.speeds import STANDING_SPEED
from ..work import Progress, Work
from . import labels, titles
from .clip import Clip
from .frames import RATE, Frames
from .labels import BACKWARD, CROUCH, IDLE, LABELS, MAX_LABELS, OTHER, RUN, SIDEWAYS, WALK
from .non_locomotion import TRAVELLING, find_non_locomotion
from .titles import ClipTitle, Words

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

    @property
    def is_plain_gait(self) -> bool:
        return self.travels and not self.style

    def mirror(self) -> "MotionClass":
        return self._replace(direction={LEFT: RIGHT, RIGHT: LEFT}.get(self.direction, self.direction))


BUILT_IN = tuple(MotionClass("walk", name) if name in (BACK, LEFT) else MotionClass(name) for name in LABELS)
CROUCH_BACKWARD = MotionClass(LABELS[CROUCH], BACK)  # only made clips have it


class AnnotatedClip(NamedTuple):
    """A clip, with its frames labelled by motion and marks alone."""

    clip: Clip
    marked: Array  # per frame: whether the artist gave the label, which then owes nothing to the name
    tags: Words


@dataclass(frozen=True, eq=False)
class _Stretch:
    """The frames of a clip that are of one plain class, and the words that may give them a style."""

    clip: Clip
    rows: slice
    motion_class: MotionClass
    certain: Words  # words that are a style
    doubtful: Words = frozenset()  # and that are one if the motion bears it out

    def __len__(self) -> int:
        return self.rows.stop - self.rows.start


def sort_into_classes(
    body: Body, annotated: Sequence[AnnotatedClip], own_labels: Sequence[str], mirror: bool
) -> Work[tuple[list[Clip], tuple[MotionClass, ...]]]:
    """The clips with new labels, and what each label means. The built-in and the artist's own keep their numbers."""
    first = (*BUILT_IN, *map(MotionClass, own_labels))
    annotated = yield from _reject_non_locomotion(body, annotated)
    wanted = _assign_styles(body, (yield from _find_stretches(body, annotated, first)))
    yield Progress("Sorting clips", 0.6)
    classes = _number_classes(first, wanted, mirror)
    if BUILT_IN[CROUCH] in wanted.values() and len(classes) < MAX_LABELS:
        classes = (*classes, CROUCH_BACKWARD)
    for stretch, motion_class in wanted.items():
        stretch.clip.frames.label[stretch.rows] = classes.index(motion_class) if motion_class in classes else OTHER
    return [each.clip for each in annotated], classes


def mirror_labels(classes: Sequence[MotionClass]) -> Array:
    """For each label, the label of its mirror image."""
    return np.array([classes.index(each.mirror()) if each.mirror() in classes else OTHER for each in classes])


def _reject_non_locomotion(body: Body, annotated: Sequence[AnnotatedClip]) -> Work[list[AnnotatedClip]]:
    """Copies of the clips in which what only passes for a walk or a stand is "other", unless someone has named it."""
    named = [ClipTitle.of(each.clip.name) for each in annotated]
    in_all = frozenset.intersection(*(title.other_words for title in named))
    nameless = [
        not (clip.loops or clip.description or title.has_any(titles.GAITS) or title.other_words - in_all)
        for (clip, _, _), title in zip(annotated, named, strict=True)
    ]
    rejected = yield from find_non_locomotion(body, [each.clip.frames for each in annotated], nameless)
    return [
        AnnotatedClip(clip.relabel(np.where(is_rejected & ~marked, OTHER, clip.frames.label)), marked, tags)
        for (clip, marked, tags), is_rejected in zip(annotated, rejected, strict=True)
    ]


def _find_stretches(body: Body, clips: Sequence[AnnotatedClip], classes: Sequence[MotionClass]) -> Work[list[_Stretch]]:
    named = titles.read_titles([each.clip.name for each in clips])
    in_all = frozenset.intersection(*(title.other_words for title in named))
    names_neutral, names_gaits, names_jogs = (
        any(title.has_any(words) for title in named) for words in (titles.NEUTRAL, titles.GAITS, titles.JOGS)
    )
    found, standing = [], STANDING_SPEED * body.scale
    for n, ((clip, marked, tags), title) in enumerate(zip(clips, named, strict=True)):
        yield Progress("Sorting clips", 0.5 * n / len(clips))
        words = frozenset() if tags & titles.NEUTRAL else title.other_words - in_all
        if clip.loops and names_jogs and title.has_any(titles.RUNS) and not title.has_any(titles.JOGS) and not words:
            words = frozenset({"fast"})
        # A loop is named with care, and so is a library that says which of its clips are normal.
        is_sure = clip.loops or names_neutral or (names_gaits and not title.has_any(titles.GAITS))
        certain = words if is_sure else words & titles.STYLES
        for first, last in constant_runs(np.where(marked, -1 - clip.frames.label, clip.frames.label)):
            rows, label = slice(first, last), clip.frames.label[first]
            motion_class = classes[label]
            if label in (BACKWARD, SIDEWAYS):
                motion_class = _classify_direction(body, clip.frames[rows], title)
            if motion_class.gait in UNSTYLED:
                continue
            if label in (IDLE, WALK) and not marked[first] and clip.loops and title.has_any(titles.CROUCHES):
                label, motion_class = CROUCH, BUILT_IN[CROUCH]  # however shallow
            if marked[first]:
                found.append(_Stretch(clip, rows, motion_class, tags - titles.NEUTRAL))
            elif label == CROUCH and clip.loops and np.abs(clip.frames.step[rows]).mean() * RATE < standing:
                found.append(_Stretch(clip, rows, BUILT_IN[IDLE], certain | tags | {CROUCHED}))
            else:
                found.append(_Stretch(clip, rows, motion_class, (certain | tags) - titles.NEUTRAL, words - certain))
    return found


def _classify_direction(body: Body, frames: Frames, title: ClipTitle) -> MotionClass:
    gait = LABELS[RUN if labels.is_running(body, frames, title).mean() > 0.5 else WALK]
    if frames.label[0] == BACKWARD:
        return MotionClass(gait, BACK)
    bearing = labels.measure_bearing_from_chest(body, frames, frames.to_motion(body).positions)
    return MotionClass(gait, LEFT if np.sin(bearing).mean() > 0 else RIGHT)


def _assign_styles(body: Body, found: Sequence[_Stretch]) -> dict[_Stretch, MotionClass]:
    """Each stretch's class with its style. Where a gait has no plain clips, its most neutral ones become those."""
    by_class: dict[MotionClass, dict[Words, list[_Stretch]]] = defaultdict(lambda: defaultdict(list))
    for stretch in found:
        either_side = min(stretch.motion_class, stretch.motion_class.mirror())
        by_class[either_side][stretch.certain | stretch.doubtful].append(stretch)
    styled, uses = {}, Counter(word for stretch in found for word in stretch.certain | stretch.doubtful)
    for groups in by_class.values():
        # Unless it is known for a style, what most of the frames share is plain, whatever a few others are called.
        unstyled = [sum(map(len, group)) for group in groups.values() if not all(each.certain for each in group)]
        enough = [words for words, group in groups.items() if sum(map(len, group)) >= FEW * max(unstyled, default=0)]
        neutral = min(enough, key=lambda words: _rank_neutrality(body, words, groups[words], uses))
        stands_in = not neutral or _can_serve_as_plain(body, groups[neutral])
        for words, group in groups.items():
            is_unlike = any(stretch.doubtful for stretch in group) and (
                _measure_posture_distance(body, _sample_frames(group), _sample_frames(groups[neutral])) > OTHER_POSTURE
            )
            for stretch in group:
                style = words if is_unlike or not stands_in else stretch.certain
                if stands_in:
                    style = frozenset() if words == neutral else (style - neutral or style)
                styled[stretch] = stretch.motion_class._replace(style=tuple(sorted(style)))
    return styled


def _rank_neutrality(body: Body, words: Words, group: list[_Stretch], uses: Counter[str]) -> tuple[object, ...]:
    """A sort key for a group of stretches, by which the most neutral comes first."""
    is_brief = sum(map(len, group)) < RATE
    if not words:
        return (is_brief, False)
    usual = USUAL_SPEEDS.get(group[0].motion_class.gait, 0) * body.scale
    is_unusual = bool(usual) and not usual / UNUSUAL < _measure_speed(group) < usual * UNUSUAL
    is_unfit, known = not _can_serve_as_plain(body, group), len(words & titles.STYLES)
    lopsided = 0  # as a guard is, and someone who only stands is not
    if group[0].motion_class == BUILT_IN[IDLE]:
        frames = _sample_frames(group)
        lopsided = round(_measure_posture_distance(body, frames, frames.mirror(body)) / SAME_SYMMETRY)
    rarity = -min(uses[word] for word in words)  # so that one set of clips is plain in every gait
    return is_brief, True, is_unfit, known, is_unusual, len(words), lopsided, rarity, sorted(words)


def _measure_speed(group: list[_Stretch]) -> float:
    return float(np.abs(np.concatenate([each.clip.frames.step[each.rows] for each in group])).mean() * RATE)


def _can_serve_as_plain(body: Body, group: list[_Stretch]) -> bool:
    """Whether a group may stand in for plain clips. The standing in a bow is no idle, nor a stagger a way back."""
    motion_class = group[0].motion_class
    named = {word for stretch in group for word in ClipTitle.of(stretch.clip.name).words}
    certain = {word for stretch in group for word in stretch.certain}
    is_slight = sum(map(len, group)) < RATE or _measure_speed(group) < TRAVELLING * body.scale
    if motion_class.direction != FORWARD and is_slight and not named & (titles.WALKS | titles.STRAFES):
        return False
    if named & titles.GAITS:
        return motion_class != BUILT_IN[IDLE] or CROUCHED not in certain
    if certain & titles.STYLES:
        return False
    if motion_class != BUILT_IN[IDLE] or not certain:
        return True
    return any(each.clip.loops and (each.clip.frames.label == IDLE).all() for each in group)


def _sample_frames(group: list[_Stretch]) -> Frames:
    longest = sorted(group, key=len, reverse=True)[:POSTURE_SAMPLES]
    return Frames.concatenate([each.clip.frames[each.rows][:: 1 + len(each) // POSTURE_SAMPLES] for each in longest])


def _measure_posture_distance(body: Body, first: Frames, second: Frames) -> float:
    """Metres RMS between the mean poses of two sets of frames, for a body of adult size."""
    one, other = (each.to_motion(body).positions.mean(axis=0) for each in (first, second))
    return float(np.sqrt(np.mean(norm(one - other)[body.landmarks] ** 2)) / body.scale)


def _number_classes(
    first: Sequence[MotionClass], wanted: dict[_Stretch, MotionClass], mirror: bool
) -> tuple[MotionClass, ...]:
    """The classes in label order, as many as there are labels for: the plain, then those that travel, longest first."""
    frames: Counter[MotionClass] = Counter()
    for stretch, motion_class in wanted.items():
        for each in {motion_class, motion_class.mirror()} if mirror else {motion_class}:
            frames[each] += len(stretch)
    more = [each for each, count in frames.items() if each not in first and (count >= RATE or not each.style)]
    more.sort(key=lambda each: (bool(each.style), not each.travels, -frames[each], each))
    return (*first, *sorted(more[: MAX_LABELS - len(first)]))
