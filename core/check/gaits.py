"""Compares each steady stretch of a gait or style with that gait's own clips."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Array, norm, runs, sliding_windows, to_xy
from ..body.anatomy import joint_pair
from ..clips.frames import RATE
from ..clips.labels import BANNED, IDLE, JUMP, OTHER
from ..request.acting import Carry, HandCue, Layer
from ..request.spans import Face, Style
from .evidence import Evidence, Fault
from .stick_figure import StickFigure, has_free_arms, has_long_feet, sample_rows

STEADY_SECONDS = 2.0  # the least that shows a gait
SETTLING_SECONDS = 1.0  # after a change of gait
STRIDE_FRAMES = RATE  # of a clip, that are measured together
MOST_STRIDES = 40  # of one gait, that are measured
USUAL = (10, 90)  # the percentiles of its clips' strides between which a gait is true to them
LEVEL = 0.03  # metres, for an adult, by which the floor may rise in a second
FULL_STRIDE = 0.8  # of the clips' usual speed; a slower gait swings and lifts less by design


def _measure_lean(figure: StickFigure) -> Array:
    trunk = figure.trunk
    return np.degrees(np.arctan2((to_xy(trunk) * figure.ahead.conj()).real, trunk[:, 2]))


def _measure_shoulder_width(figure: StickFigure) -> Array:
    """The shoulders' width on each sample, in percent of their width in a stand."""
    body = figure.body
    standing = norm(np.subtract(*body.skeleton.rest[joint_pair(body.roles, "upper_arm")])) / body.scale
    return 100 * norm(np.diff(figure.both("upper_arm"), axis=1)[:, 0]) / standing


def _measure_arm_split(figure: StickFigure) -> Array:
    """Degrees by which the left upper arm is ahead of the right."""
    arms = figure.both("forearm") - figure.both("upper_arm")
    ahead = np.arcsin((to_xy(arms) * figure.ahead[:, None].conj()).real / norm(arms))
    return np.degrees(ahead[:, 0] - ahead[:, 1])


class _GaitTrait(NamedTuple):
    name: str
    unit: str
    of: Callable[[StickFigure], Array]  # on each sample
    summary: Callable[..., Array]  # of the samples of a stride
    margin: float
    share: float = 0.0  # of the clips' value, that widens the margin. Such a trait is less in a slower gait


LEGS = (
    _GaitTrait("knee bend", "degrees", lambda figure: figure.knee_bend.mean(axis=1), np.mean, 15),
    _GaitTrait("foot lift", "cm", lambda figure: figure.foot_lift, np.max, 4, 0.35),
)
TRUNK = (
    _GaitTrait("lean", "degrees", _measure_lean, np.mean, 9),
    _GaitTrait("shoulder width", "%", _measure_shoulder_width, np.mean, 15),
    _GaitTrait("arm swing", "degrees", _measure_arm_split, np.ptp, 8, 0.45),
)


def find_gait_departures(take: Evidence) -> Iterator[Fault]:
    library, rows = take.library, sample_rows(take)
    is_plain = _find_plain_frames(take)
    has_like_legs = take.body.crouches == library.body.crouches and not (take.body.legs[0].paw or has_long_feet(take))
    traits = [*LEGS * has_like_legs, *TRUNK * (has_free_arms(take.body) and has_free_arms(library.body))]
    for label in set(take.label[is_plain].tolist()) - {IDLE, JUMP, OTHER, BANNED}:
        is_steady = is_plain & ~take.near(take.label != label, SETTLING_SECONDS)
        spans = list(take.lasting(is_steady, STEADY_SECONDS))
        strides = _sample_strides(take, label) if spans and traits else np.empty((0, STRIDE_FRAMES), np.int64)
        if not len(strides):
            continue
        own, clips = rows[is_steady[rows]], StickFigure.of_library(library, strides.ravel())
        figure = StickFigure.of_take(take, own)
        pace = np.median(np.abs(take.velocity[own])) / take.body.scale
        pace /= np.median(library.speed[strides]) / library.body.scale
        parts = max(len(own) // STRIDE_FRAMES, 1)
        for trait in traits:
            value = np.median([trait.summary(part) for part in np.array_split(trait.of(figure), parts)])
            least, most = np.percentile(trait.summary(trait.of(clips).reshape(strides.shape), axis=1), USUAL)
            too_little = value < least * (1 - trait.share) - trait.margin and (pace > FULL_STRIDE or not trait.share)
            if too_little or value > most * (1 + trait.share) + trait.margin:
                usual = least if too_little else most
                found = f"{trait.name} is {value:.0f} {trait.unit}"
                cause = f"the {library.labels[label]}'s {found}, where its clips have {usual:.0f}"
                yield take.fault(spans[0].start, "gait", cause)


def _find_plain_frames(take: Evidence) -> Array:
    """The frames on which nothing but the gait shapes the body: on a level floor, and with no cue for it."""
    is_level = np.ptp(sliding_windows(take.floor, round(take.fps / 2)), axis=1) < LEVEL * take.body.scale
    is_cued = take.find_frames_under(Layer, HandCue, Face, seconds=1.5) | take.is_prompted | take.is_posed
    for cue in take.cues_of(Style):  # one that plays clips of its own has a label of its own
        is_own = np.array([set(cue.shares) <= set(each.style) for each in take.library.motion_classes])[take.label]
        is_own &= list(cue.shares.values()) == [1]
        is_cued |= take.near(take.covered_by(cue) & ~is_own, SETTLING_SECONDS)
    return take.is_new & is_level & ~is_cued & (not take.cues_of(Carry))


def _sample_strides(take: Evidence, label: int) -> Array:
    """(strides, STRIDE_FRAMES) frames of the library, spread over the label's captured clips."""
    library = take.library
    is_own = (library.frames.label == label) & ~library.synthesized & (library.frames_left > 0)
    starts = [start for first, last in runs(is_own) for start in range(first, last - STRIDE_FRAMES, STRIDE_FRAMES // 2)]
    chosen = np.array(starts[:: 1 + len(starts) // MOST_STRIDES], np.int64)
    return chosen[:, None] + np.arange(STRIDE_FRAMES)
