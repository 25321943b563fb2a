"""Sorts a library's frames by gait, direction of travel and style. Each such manner gets a label of its own."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, norm, stretches
from ..body.body import Body
from ..work import Progress, Work
from . import titles
from .business import TRAVELLING, find_business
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
    STANDING,
    WALK,
    bearing_from_chest,
    is_running,
)
from .titles import Title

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


class Manner(NamedTuple):
    gait: str  # "idle", "walk", "run", "crouch", "jump", "other", "banned", or a label of the artist's
    direction: str = FORWARD
    style: tuple[str, ...] = ()  # in order; none is plain

    @property
    def name(self) -> str:
        if self.direction == FORWARD:
            return " ".join([*self.style, self.gait])
        return " ".join([*self.style, self.direction if self.gait == "walk" else f"{self.gait} {self.direction}"])

    @property
    def plain(self) -> "Manner":
        return self._replace(style=())

    @property
    def travels(self) -> bool:
        return self.gait not in ("idle", *UNSTYLED)

    def mirrored(self) -> "Manner":
        return self._replace(direction={LEFT: RIGHT, RIGHT: LEFT}.get(self.direction, self.direction))


BUILT_IN = tuple(Manner("walk", name) if name in (BACK, LEFT) else Manner(name) for name in LABELS)
CROUCH_BACKWARD = Manner(LABELS[CROUCH], BACK)  # only made clips have it


class Known(NamedTuple):
    """A clip, with its frames labelled by motion and marks alone."""

    clip: Clip
    marked: Array  # per frame: whether the artist gave the label, which then owes nothing to the name
    tags: frozenset[str]


class _Stretch(NamedTuple):
    clip: int
    frames: slice
    manner: Manner  # plain
    certain: frozenset[str]  # words that are a style
    doubtful: frozenset[str]  # and that are one if the motion bears it out

    @property
    def length(self) -> int:
        return self.frames.stop - self.frames.start


def sort_into_manners(
    body: Body, known: Sequence[Known], own_labels: Sequence[str], mirror: bool
) -> Work[tuple[list[Clip], tuple[Manner, ...]]]:
    """The clips with new labels, and what each label means. The built-in and the artist's own keep their numbers."""
    first = (*BUILT_IN, *map(Manner, own_labels))
    known = yield from _set_aside_business(body, known)
    found = yield from _stretches(body, known, first)
    styles = _styles(body, [each.clip for each in known], found)
    yield Progress("Sorting clips", 0.6)
    wanted = [stretch.manner._replace(style=tuple(sorted(style))) for stretch, style in zip(found, styles, strict=True)]
    manners = _numbered(first, wanted, [stretch.length for stretch in found], mirror)
    if BUILT_IN[CROUCH] in wanted and len(manners) < MAX_LABELS:
        manners = (*manners, CROUCH_BACKWARD)
    labels = [each.clip.frames.label.copy() for each in known]
    for stretch, manner in zip(found, wanted, strict=True):
        labels[stretch.clip][stretch.frames] = manners.index(manner) if manner in manners else OTHER
    clips = [
        replace(each.clip, frames=replace(each.clip.frames, label=label))
        for each, label in zip(known, labels, strict=True)
    ]
    return clips, manners


def mirror_labels(manners: Sequence[Manner]) -> Array:
    """For each label, that of its mirror image."""
    return np.array([manners.index(each.mirrored()) if each.mirrored() in manners else OTHER for each in manners])


def _set_aside_business(body: Body, known: Sequence[Known]) -> Work[list[Known]]:
    """Labels as "other" what only passes for a walk or a stand, in clips of which nobody has said what they are."""
    named = [Title.of(each.clip.name) for each in known]
    in_all = frozenset.intersection(*(title.other_words for title in named))
    nameless = [
        not (clip.loops or clip.description or title.says(titles.GAITS) or title.other_words - in_all)
        for (clip, _, _), title in zip(known, named, strict=True)
    ]
    business = yield from find_business(body, [each.clip.frames for each in known], nameless)
    relabelled = []
    for (clip, marked, tags), is_business in zip(known, business, strict=True):
        frames = replace(clip.frames, label=np.where(is_business & ~marked, OTHER, clip.frames.label))
        relabelled.append(Known(replace(clip, frames=frames), marked, tags))
    return relabelled


def _stretches(body: Body, known: Sequence[Known], manners: Sequence[Manner]) -> Work[list[_Stretch]]:
    named = titles.read_titles([each.clip.name for each in known])
    in_all = frozenset.intersection(*(title.other_words for title in named))
    names_neutral, names_gaits, names_jogs = (
        any(title.says(words) for title in named) for words in (titles.NEUTRAL, titles.GAITS, titles.JOGS)
    )
    found = []
    for n, ((clip, marked, tags), title) in enumerate(zip(known, named, strict=True)):
        yield Progress("Sorting clips", 0.5 * n / len(known))
        words = frozenset() if tags & titles.NEUTRAL else title.other_words - in_all
        if clip.loops and names_jogs and title.says(titles.RUNS) and not title.says(titles.JOGS) and not words:
            words = frozenset({"fast"})
        # A loop is named with care, and so is a library that says which of its clips are normal.
        is_sure = clip.loops or names_neutral or (names_gaits and not title.says(titles.GAITS))
        certain = words if is_sure else words & titles.STYLES
        for first, last in stretches(np.where(marked, -1 - clip.frames.label, clip.frames.label)):
            span, label = slice(first, last), clip.frames.label[first]
            manner = _directed(body, clip, span, title) if label in (BACKWARD, SIDEWAYS) else manners[label]
            if manner.gait in UNSTYLED:
                continue
            if label in (IDLE, WALK) and not marked[first] and clip.loops and title.says(titles.CROUCHES):
                label, manner = CROUCH, BUILT_IN[CROUCH]  # however shallow
            if label == CROUCH and not marked[first] and clip.loops and _stays(body, clip, span):
                found.append(_Stretch(n, span, BUILT_IN[IDLE], certain | tags | {CROUCHED}, frozenset()))
            elif marked[first]:
                found.append(_Stretch(n, span, manner, tags - titles.NEUTRAL, frozenset()))
            else:
                found.append(_Stretch(n, span, manner, (certain | tags) - titles.NEUTRAL, words - certain))
    return found


def _stays(body: Body, clip: Clip, span: slice) -> bool:
    return bool(np.abs(clip.frames.step[span]).mean() * RATE < STANDING * body.scale)


def _directed(body: Body, clip: Clip, span: slice, title: Title) -> Manner:
    frames = clip.frames[span]
    gait = LABELS[RUN if is_running(body, frames, title).mean() > 0.5 else WALK]
    if frames.label[0] == BACKWARD:
        return Manner(gait, BACK)
    bearing = bearing_from_chest(body, frames, body.pose(frames.rotations, frames.hips).positions)
    return Manner(gait, LEFT if np.sin(bearing).mean() > 0 else RIGHT)


def _styles(body: Body, clips: Sequence[Clip], found: Sequence[_Stretch]) -> list[frozenset[str]]:
    """Of each stretch. Where a gait has no plain clips, its most neutral ones become those."""
    by_manner: dict[Manner, dict[frozenset[str], list[_Stretch]]] = defaultdict(lambda: defaultdict(list))
    for stretch in found:
        by_manner[min(stretch.manner, stretch.manner.mirrored())][stretch.certain | stretch.doubtful].append(stretch)
    styles, uses = {}, Counter(word for stretch in found for word in stretch.certain | stretch.doubtful)
    for groups in by_manner.values():
        # Unless it is known for a style, what most of the frames share is plain, whatever a few others are called.
        lengths = {words: sum(stretch.length for stretch in group) for words, group in groups.items()}
        unstyled = [lengths[words] for words, group in groups.items() if not all(each.certain for each in group)]
        enough = [words for words in groups if lengths[words] >= FEW * max(unstyled, default=0)]
        neutral = min(enough, key=lambda words: _oddness(body, clips, words, groups[words], uses))
        stands_in = not neutral or _can_stand_in(body, clips, groups[neutral])
        for words, group in groups.items():
            is_unlike = any(stretch.doubtful for stretch in group) and (
                _apart(body, _samples(clips, group), _samples(clips, groups[neutral])) > OTHER_POSTURE
            )
            for stretch in group:
                style = words if is_unlike or not stands_in else stretch.certain
                if stands_in:
                    style = frozenset() if words == neutral else (style - neutral or style)
                styles[stretch.clip, stretch.frames.start] = style
    return [styles[stretch.clip, stretch.frames.start] for stretch in found]


def _oddness(
    body: Body, clips: Sequence[Clip], words: frozenset[str], group: Sequence[_Stretch], uses: Counter[str]
) -> tuple[object, ...]:
    """The least odd group is the most neutral."""
    usual = USUAL_SPEEDS.get(group[0].manner.gait, 0) * body.scale
    is_unusual = bool(usual) and not usual / UNUSUAL < _speed(clips, group) < usual * UNUSUAL
    is_brief = sum(stretch.length for stretch in group) < RATE
    if not words:
        return (is_brief, False)
    known = len(words & titles.STYLES)
    lopsided = 0  # as a guard is, and someone who only stands is not
    if group[0].manner == BUILT_IN[IDLE]:
        frames = _samples(clips, group)
        lopsided = round(_apart(body, frames, frames.mirrored(body)) / SAME_SYMMETRY)
    rarity = -min(uses[word] for word in words)  # so that one set of clips is plain in every gait
    return (
        is_brief,
        True,
        not _can_stand_in(body, clips, group),
        known,
        is_unusual,
        len(words),
        lopsided,
        rarity,
        sorted(words),
    )


def _speed(clips: Sequence[Clip], group: Sequence[_Stretch]) -> float:
    return float(np.abs(np.concatenate([clips[each.clip].frames.step[each.frames] for each in group])).mean() * RATE)


def _can_stand_in(body: Body, clips: Sequence[Clip], group: Sequence[_Stretch]) -> bool:
    """For plain clips. The standing in a bow is no idle, and the stagger in a hit no way to go backward."""
    manner = group[0].manner
    is_slight = sum(stretch.length for stretch in group) < RATE or _speed(clips, group) < TRAVELLING * body.scale
    is_named = any(Title.of(clips[stretch.clip].name).says(titles.WALKS | titles.STRAFES) for stretch in group)
    if manner.direction != FORWARD and is_slight and not is_named:
        return False
    own = [clips[stretch.clip] for stretch in group]
    if any(Title.of(clip.name).says(titles.GAITS) for clip in own):
        return group[0].manner != BUILT_IN[IDLE] or not any(CROUCHED in stretch.certain for stretch in group)
    if any(stretch.certain & titles.STYLES for stretch in group):
        return False
    if manner != BUILT_IN[IDLE] or not any(stretch.certain for stretch in group):
        return True
    return any(clip.loops and (clip.frames.label == IDLE).all() for clip in own)


def _samples(clips: Sequence[Clip], group: Sequence[_Stretch]) -> Frames:
    longest = sorted(group, key=lambda stretch: -stretch.length)[:POSTURE_SAMPLES]
    return Frames.joined(
        [clips[each.clip].frames[each.frames][:: 1 + each.length // POSTURE_SAMPLES] for each in longest]
    )


def _apart(body: Body, first: Frames, second: Frames) -> float:
    """Metres RMS between their mean poses, for a body of adult size."""
    one, other = (body.pose(each.rotations, each.hips).positions.mean(axis=0) for each in (first, second))
    return float(np.sqrt(np.mean(norm(one - other)[body.landmarks] ** 2)) / body.scale)


def _numbered(
    first: Sequence[Manner], wanted: Sequence[Manner], counts: Sequence[int], mirror: bool
) -> tuple[Manner, ...]:
    """As many as there are labels for: the plain, then those that travel, the longest first."""
    frames: Counter[Manner] = Counter()
    for manner, count in zip(wanted, counts, strict=True):
        for each in {manner, manner.mirrored()} if mirror else {manner}:
            frames[each] += count
    more = [manner for manner, count in frames.items() if manner not in first and (count >= RATE or not manner.style)]
    more.sort(key=lambda manner: (bool(manner.style), not manner.travels, -frames[manner], manner))
    return (*first, *sorted(more[: MAX_LABELS - len(first)]))
