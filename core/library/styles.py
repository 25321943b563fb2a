"""Choosing among a library's styles and directions, and what a style does to the posture."""

from collections.abc import Mapping

import numpy as np

from ..arrays import Array, prefer, wrap
from ..clips.explanations import list_common_labels
from ..clips.frames import Frames
from ..clips.motion_classes import BACK, CROUCHED, FORWARD, LEFT, RIGHT, MotionClass
from ..clips.titles import NEUTRAL, ClipTitle, Words, find_studio_codes, split_style_words
from ..errors import StridepathError
from ..motion import quat
from .library import MotionLibrary

Mix = Mapping[Words, float]  # shares that add up to 1 at most; the rest is plain
POSTURE_FRAMES = 600  # at most, from which a mean pose is taken
EASY_TWIST = np.radians(35)  # which the hips and spine turn by before other clips are thought of
OTHER_DIRECTION = np.radians(5)
SLOWER_GAIT = np.radians(45)  # of facing that is given up before a run is slowed to a walk


def list_style_names(library: MotionLibrary) -> list[str]:
    """The styles to offer. The codes in clips' names are left out, though they can be asked for."""
    return sorted(_collect_style_words(library).difference(*(find_studio_codes(clip.name) for clip in library.clips)))


def _collect_style_words(library: MotionLibrary) -> set[str]:
    return {word for label in library.captured_labels for word in library.motion_classes[label].style} - {CROUCHED}


def parse_style_mix(library: MotionLibrary, shares: Mapping[str, float]) -> Mix:
    """Styles' shares, checked against the library. A word in the names of clips that count as plain means plain."""
    known = _collect_style_words(library)
    named = [ClipTitle.of(clip.name).other_words for clip in library.clips if not clip.synthesized]
    plain = NEUTRAL.union(*named) - known
    total, mix = max(sum(shares.values()), 1), {}
    for text, share in shares.items():
        words = frozenset(split_style_words(text)) - plain
        if words and not (words <= known and _list_labels_with_style(library, words)):
            raise StridepathError(
                f"No clip has the style {text!r}. The library has: {', '.join(list_style_names(library)) or 'none'}. "
                "Tag a clip to give it one"
            )
        if words and share > 0:
            mix[words] = share / total
    return mix


def pick_main_style(mix: Mix) -> Words:
    """The style with the greatest share, whose clips are the ones played."""
    shares = {frozenset[str](): 1 - sum(mix.values()), **mix}
    return max(reversed(shares), key=lambda words: round(shares[words], 6))


def find_class_label(library: MotionLibrary, wanted: MotionClass) -> int | None:
    """The lasting label of that gait and direction that is nearest to the style, or else the plain one."""
    classes = library.motion_classes
    labels = [label for label in library.gaits if classes[label].plain == wanted.plain and library.travels(label)]
    styled = [label for label in labels if set(wanted.style) <= set(classes[label].style)]
    plain = [label for label in labels if not classes[label].style]
    return min(styled or plain, key=lambda label: len(classes[label].style), default=None)


def list_labels_in_any_style(library: MotionLibrary, gait: int) -> list[int]:
    """The labels that meet a request for this one: in any style, and unless it names a direction in any of those."""
    asked = library.motion_classes[gait]
    return [
        label
        for label, motion_class in enumerate(library.motion_classes)
        if motion_class.gait == asked.gait and asked.direction in (FORWARD, motion_class.direction)
    ]


def choose_label(library: MotionLibrary, gait: int, style: Words, bearing: float | None) -> int:
    """The label of `gait` in a style that travels most nearly at `bearing` from the way that its chest faces."""
    motion_class = library.motion_classes[gait]._replace(style=tuple(style))
    own = find_class_label(library, motion_class)
    choices = {gait if own is None else own: 0.0}
    if bearing is None or motion_class.gait not in ("walk", "run", "crouch"):
        return next(iter(choices))
    gaits = {"walk": SLOWER_GAIT, "run": 0.0} if motion_class.gait == "run" else {motion_class.gait: 0.0}
    for direction in (FORWARD, LEFT, RIGHT, BACK):
        for name, penalty in gaits.items():
            label = find_class_label(library, motion_class._replace(gait=name, direction=direction))
            if label is not None and library.can_change(gait, label):
                choices[label] = penalty + (0 if direction == FORWARD else OTHER_DIRECTION)

    def measure_strain(label: int) -> float:
        return max(measure_twist(library, label, bearing) - EASY_TWIST, 0) + choices[label]

    return min(choices, key=measure_strain)


def measure_twist(library: MotionLibrary, label: int, bearing: float) -> float:
    """How far a label's chest must be turned, to travel at `bearing` from the way that it faces."""
    return float(abs(wrap(library.gaits[label].chest_bearing - bearing)))


def find_posture_label(library: MotionLibrary, style: Words) -> int:
    """The label that shows best how the style carries itself."""

    def rank(label: int) -> tuple[int, ...]:
        gait, direction, words = library.motion_classes[label]
        return direction != FORWARD, gait != "walk", len(words)

    return min(_list_labels_with_style(library, style), key=rank)


def measure_style_posture(library: MotionLibrary, style: Words) -> Array:
    """(joints, 3) rotation vectors from the plain clips' mean pose to the style's, above the legs."""
    return measure_posture_offsets(library, *sample_posture_frames(library, style))


def sample_posture_frames(library: MotionLibrary, style: Words) -> tuple[Frames, Frames]:
    """Some plain frames, and those of the style's frames that are most like them."""
    classes, label = library.motion_classes, find_posture_label(library, style)
    has_plain = classes[label].plain in classes and classes.index(classes[label].plain) in library.captured_labels
    plain = classes.index(classes[label].plain) if has_plain else library.find_gait(None)
    return sample_label_frames(library, plain), sample_label_frames(library, label)


def measure_posture_offsets(library: MotionLibrary, first: Frames, second: Frames) -> Array:
    """(joints, 3) rotation vectors from the one's mean pose to the other's, above the legs."""
    offsets = quat.to_vector(quat.delta(quat.mean(first.rotations), quat.mean(second.rotations)))
    for leg in library.body.legs:
        offsets[library.body.skeleton.subtree(leg.hip)] = 0
    return offsets


def _list_labels_with_style(library: MotionLibrary, style: Words) -> list[int]:
    return [label for label in library.captured_labels if style <= set(library.motion_classes[label].style)]


def sample_label_frames(library: MotionLibrary, label: int) -> Frames:
    """Enough of the label's captured frames to tell its posture."""
    mirrored = np.array([clip.mirrored for clip in library.clips])[library.clip_of]
    frames = np.flatnonzero(prefer((library.frames.label == label) & ~library.synthesized, ~mirrored))
    return library.frames[frames[:: 1 + len(frames) // POSTURE_FRAMES]]


def summarize_labels(library: MotionLibrary) -> dict[str, str]:
    """For each clip by name, its commonest labels in words."""
    own = [clip for clip in library.clips if clip.is_original]
    return {clip.name: ", ".join(library.labels[label] for label in list_common_labels(clip)) for clip in own}
