"""Says what clips were taken for, and why, for a refusal to quote."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Array, runs
from ..body.body import Body
from . import titles
from .clip import Clip
from .cycles import whole_cycles
from .frames import RATE
from .labels import LABEL_FOR, LABELS, Why, find_grounds
from .manners import CROUCHED, FORWARD, Manner
from .titles import Title

MOST_CLIPS = 3  # that one message tells of
MOST_LABELS = 2  # of each
MENTIONED = 0.3  # of the frames that a clip's commonest label has

_BECAUSE = {
    Why.STANDS: "it stays on the spot",
    Why.WALKS: "it goes forward at a walking pace",
    Why.RUNS: "it is fast, or its feet are mostly off the floor",
    Why.BACKS: "it moves against the way that it faces",
    Why.SIDLES: "it moves across the way that it faces",
    Why.CROUCHES: "its hips are low",
    Why.FLIES: "both feet leave the floor",
    Why.GESTURES: "its arms are busy while it stands",
    Why.BENDS: "it bends over",
    Why.LIES: "its hips are on the floor",
    Why.NAMED: "its name says an action",
    Why.GLIDES: "it moves low and fast, and takes no steps",
    Why.SWAYS: "it only shifts its weight",
    Why.RECOVERS: "it takes no even stride between runs or jumps",
}


def account(body: Body, clips: Sequence[Clip], manners: Sequence[Manner], wanted: str = "walk") -> str:
    """A sentence for each of a few clips: those with the wanted label, or else those named for it, or else those
    that travel, or else any.
    """
    own = [clip for clip in clips if not (clip.mirrored or clip.synthesized)]
    labels = [label for label, manner in enumerate(manners) if manner.name == wanted]
    labelled = [clip for clip in own if np.isin(clip.frames.label, labels).any()]
    labelled.sort(key=lambda clip: -np.isin(clip.frames.label, labels).sum())
    named = [clip for clip in own if wanted in clip.name.lower()]
    travels = np.array([manner.travels for manner in manners])
    told = labelled or named or [clip for clip in own if travels[clip.frames.label].any()] or own
    sentences = [_sentence(body, clip, manners, labels) for clip in told[:MOST_CLIPS]]
    if len(own) > len(sentences):
        sentences.append("The clip list shows the others.")
    return " ".join(sentences)


def _sentence(body: Body, clip: Clip, manners: Sequence[Manner], wanted: Sequence[int]) -> str:
    counts = np.bincount(clip.frames.label)
    common = [label for label in np.argsort(-counts, kind="stable") if counts[label] >= MENTIONED * counts.max()]
    present = [label for label in wanted if label in clip.frames.label]
    grounds = find_grounds(body, clip.frames, clip.name, clip.loops)
    parts = []
    for label in dict.fromkeys(common[:1] + present) if present else common[:MOST_LABELS]:
        manner, own = manners[label], clip.frames.label == label
        part = f"{manner.name}, as {_because(clip, manner, grounds[own])}"
        if manner.travels and not whole_cycles(clip.frames, label):
            seconds = max(last - first for first, last in runs(own)) / RATE
            part += f", but with no whole stride in its {seconds:.1f} s"
        parts.append(part)
    return f"{clip.name!r} was taken for {'; and for '.join(parts)}."


def _because(clip: Clip, manner: Manner, grounds: Array) -> str:
    if clip.climbs and manner.gait == "other":
        return "its feet stand at different heights"
    why = Why(int(np.bincount(grounds).argmax()))
    if why in (Why.BACKS, Why.SIDLES):
        agrees = manner.direction != FORWARD
    else:
        agrees = LABELS[LABEL_FOR[why]] == ("crouch" if CROUCHED in manner.style else manner.gait)
    if not agrees:
        return "it is labelled so"
    title = Title.of(clip.name)
    says_walk, says_run = title.says(titles.WALKS), title.says(titles.RUNS)
    if says_walk != says_run and why == (Why.WALKS if says_walk else Why.RUNS):
        return "its name says so"
    return _BECAUSE[why]
