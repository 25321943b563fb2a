"""Says what clips were taken for, and why, for a refusal to quote."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Array, runs
from ..body.body import Body
from . import labels, titles
from .clip import Clip
from .cycles import find_whole_cycles
from .frames import RATE
from .labels import LABELS, find_label_reasons
from .motion_classes import CROUCHED, FORWARD, MotionClass
from .titles import ClipTitle

MOST_CLIPS = 3  # that one message tells of
MOST_LABELS = 2  # of each
MENTIONED = 0.3  # of the frames that a clip's commonest label has

_BECAUSE = {
    labels.IDLE: "it stays on the spot",
    labels.WALK: "it goes forward at a walking pace",
    labels.RUN: "it is fast, or its feet are mostly off the floor",
    labels.BACKWARD: "it moves against the way that it faces",
    labels.SIDEWAYS: "it moves across the way that it faces",
    labels.CROUCH: "its hips are low",
    labels.JUMP: "both feet leave the floor",
    labels.GESTURES: "its arms are busy while it stands",
    labels.BENDS: "it bends over",
    labels.LIES: "its hips are on the floor",
    labels.NAMED: "its name says an action",
    labels.GLIDES: "it moves low and fast, and takes no steps",
    labels.SWAYS: "it only shifts its weight",
    labels.RECOVERS: "it takes no even stride between runs or jumps",
}


def explain_labels(body: Body, clips: Sequence[Clip], classes: Sequence[MotionClass], wanted: str = "walk") -> str:
    """A sentence on each of a few clips: those with the wanted label, else named for it, else travelling, else any."""
    own = [clip for clip in clips if clip.is_original]
    asked = [label for label, motion_class in enumerate(classes) if motion_class.name == wanted]
    labelled = [clip for clip in own if np.isin(clip.frames.label, asked).any()]
    labelled.sort(key=lambda clip: -np.isin(clip.frames.label, asked).sum())
    named = [clip for clip in own if wanted in clip.name.lower()]
    travels = np.array([motion_class.travels for motion_class in classes])
    told = labelled or named or [clip for clip in own if travels[clip.frames.label].any()] or own
    sentences = [_explain_clip(body, clip, classes, asked) for clip in told[:MOST_CLIPS]]
    if len(own) > len(sentences):
        sentences.append("The clip list shows the others.")
    return " ".join(sentences)


def list_common_labels(clip: Clip) -> list[int]:
    """The labels that a fair share of a clip's frames have, the commonest first."""
    counts = np.bincount(clip.frames.label)
    return [label for label in np.argsort(-counts, kind="stable").tolist() if counts[label] >= MENTIONED * counts.max()]


def _explain_clip(body: Body, clip: Clip, classes: Sequence[MotionClass], wanted: Sequence[int]) -> str:
    common = list_common_labels(clip)
    present = [label for label in wanted if label in clip.frames.label]
    reasons = find_label_reasons(body, clip.frames, clip.name, clip.loops)
    parts = []
    for label in dict.fromkeys(common[:1] + present) if present else common[:MOST_LABELS]:
        motion_class, own = classes[label], clip.frames.label == label
        part = f"{motion_class.name}, as {_explain_label(clip, motion_class, reasons[own])}"
        if motion_class.travels and not find_whole_cycles(clip.frames, label):
            seconds = max(last - first for first, last in runs(own)) / RATE
            part += f", but with no whole stride in its {seconds:.1f} s"
        parts.append(part)
    return f"{clip.name!r} was taken for {'; and for '.join(parts)}."


def _explain_label(clip: Clip, motion_class: MotionClass, reasons: Array) -> str:
    if clip.climbs and motion_class.gait == "other":
        return "its feet stand at different heights"
    why = int(np.bincount(reasons).argmax())
    if why in (labels.BACKWARD, labels.SIDEWAYS):
        agrees = motion_class.direction != FORWARD
    else:
        agrees = LABELS[min(why, labels.OTHER)] == ("crouch" if CROUCHED in motion_class.style else motion_class.gait)
    if not agrees:
        return "it is labelled so"
    title = ClipTitle.of(clip.name)
    says_walk, says_run = title.has_any(titles.WALKS), title.has_any(titles.RUNS)
    if says_walk != says_run and why == (labels.WALK if says_walk else labels.RUN):
        return "its name says so"
    return _BECAUSE[why]
