"""Compares joints' angles, heights, speeds and accelerations with what the library's own clips reach."""

from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from ..arrays import Array, dot, norm, runs, sliding_windows
from ..body import stance
from ..body.anatomy import ARM, joint_pair
from ..request.acting import Layer
from ..request.seats import Sit
from .evidence import Evidence, Fault
from .jumps import measure_jumped_lift
from .stick_figure import StickFigure, has_free_arms, has_long_feet, sample_rows

TORN = 0.25  # the share of its length by which a limb may differ from the rig's
ADULT_ARM = 0.6  # metres
FLAILING = 10  # blemishes
FLAILING_SECONDS = 3.0
BLEND_SECONDS = 0.5  # for which a clip still shows in the one that follows
RELIEF_SECONDS = 0.7  # before and after a frame, in which the floor's rise is that of a step


def _measure_knee_bend(figure: StickFigure) -> Array:
    return figure.knee_bend.max(axis=1)


def _measure_acceleration(points: Array, rate: float) -> Array:
    """The greatest acceleration among (samples, points, 3), on each sample."""
    return np.pad(norm(np.diff(points, 2, axis=0)).max(axis=1) * rate**2, 1)[: len(points)]


def _measure_hips_jolt(figure: StickFigure) -> Array:
    return _measure_acceleration(figure.hips[:, None], figure.rate)


def _measure_legs_jolt(figure: StickFigure) -> Array:
    joints = np.concatenate([figure.of_legs("knee"), figure.of_legs("ankle")], axis=1)
    return _measure_acceleration(joints - figure.hips[:, None], figure.rate)


def _measure_arms_jolt(figure: StickFigure) -> Array:
    if not has_free_arms(figure.body):
        return np.zeros(len(figure.hips))
    joints = np.concatenate([figure.both("forearm"), figure.both("hand")], axis=1)
    arm = stance.measure_leg_length(figure.body.skeleton.rest, figure.body.roles, ARM) / figure.body.scale
    return _measure_acceleration(joints - figure.hips[:, None], figure.rate) * min(ADULT_ARM / arm, 1)


def _measure_spin(figure: StickFigure) -> Array:
    """Degrees a second of the quickest bone. A limb can flip about its own line with no joint moving."""
    roles = figure.body.roles
    bones = [joint for part in ("thigh", "shin", "upper_arm", "forearm", "hand") for joint in joint_pair(roles, part)]
    rotations = figure.rotations[:, figure.columns(bones + [joint for role, joint in roles.items() if role == "head"])]
    cosine = np.minimum(np.abs(dot(rotations[1:], rotations[:-1])).min(axis=1), 1)
    return np.r_[0, np.degrees(2 * np.arccos(cosine)) * figure.rate]


class _JointMeasure(NamedTuple):
    """A quantity whose limit is `usual` or the clips' most times `margin`, whichever is more, at an adult's size."""

    kind: str
    cause: str
    of: Callable[[StickFigure], Array]
    usual: float  # that any body may reach
    margin: float
    gross: float  # times the limit


FOOT_LIFT = _JointMeasure("kick", "a foot swings {:.0f} cm off the floor", attrgetter("foot_lift"), 40, 1.3, 1.7)
HIPS_JOLT = _JointMeasure("pop", "the hips jolt at {:.0f} m/s²", _measure_hips_jolt, 55, 2, 5)
MEASURES = (
    FOOT_LIFT,
    _JointMeasure("fold", "a knee folds to {:.0f} degrees", _measure_knee_bend, 160, 1.05, np.inf),
    HIPS_JOLT,
    _JointMeasure("pop", "a leg jerks at {:.0f} m/s²", _measure_legs_jolt, 250, 2, 5),
    _JointMeasure("pop", "an arm jerks at {:.0f} m/s²", _measure_arms_jolt, 120, 2, 5),
    _JointMeasure("flip", "a bone spins at {:.0f} degrees a second", _measure_spin, 1800, 1.5, np.inf),
)


def find_tears(take: Evidence) -> Iterator[Fault]:
    """The fault of a body that has come apart, on which nothing else can be measured."""
    body = take.body
    limbs = [body.limb(leg) for leg in body.legs] + [body.arm(side) for side in "LR" if has_free_arms(body)]
    chains = np.array([(limb.top, limb.middle, limb.end) for limb in limbs])
    lengths, own = (
        norm(np.diff(positions[..., chains, :], axis=-2)).sum(axis=-1)
        for positions in (take.motion.positions, body.skeleton.rest)
    )
    is_whole = (np.abs(lengths / own - 1) < TORN).all(axis=1) | ~take.is_new
    is_whole &= np.isfinite(take.motion.positions).all(axis=(1, 2))
    if not is_whole.all():
        yield take.fault(is_whole.argmin(), "torn", "the body comes apart", gross=True)


def find_excesses(take: Evidence) -> list[Fault]:
    """Faults for joints past their limits. Blemishes that come thick and fast are gross together."""
    faults = sorted(_find_each_excess(take))
    frames = np.sort([fault.frame for fault in faults if not take.is_posed[fault.frame - take.frame_start]])
    crowded = frames[:-FLAILING][frames[FLAILING:] - frames[:-FLAILING] < FLAILING_SECONDS * take.fps]
    return faults + [Fault(int(frame), "pop", "the limbs jerk again and again", True) for frame in crowded[:1]]


def _find_each_excess(take: Evidence) -> Iterator[Fault]:
    """A fault for each run past a limit. Where a key pose shapes the body, only what would else be gross counts."""
    rows = sample_rows(take)
    figure, is_posed = StickFigure.of_take(take, rows), take.is_posed[rows]
    is_judged = sliding_windows(take.is_new[rows], 1).any(axis=1)  # the seam with kept frames counts
    for measure in MEASURES:
        values = measure.of(figure) * is_judged
        if values.max() <= measure.usual:
            continue
        allowed = _measure_allowed_lift(take)[rows] if measure is FOOT_LIFT else 0
        over = (values - allowed) / _find_limits(take, rows, measure, values - allowed > measure.usual)
        for first, last in runs(over > np.where(is_posed, measure.gross * (2 if measure is FOOT_LIFT else 1), 1)):
            worst = first + over[first:last].argmax()
            size = take.body.scale if measure.kind in ("kick", "pop") else 1
            is_gross = over[worst] > measure.gross and not is_posed[worst]
            yield take.fault(rows[worst], measure.kind, measure.cause.format(values[worst] * size), is_gross)


def _measure_allowed_lift(take: Evidence) -> Array:
    """Centimetres, for an adult, by which stairs, a high seat, a jump or its own great length lift a foot."""
    rise = np.ptp(sliding_windows(take.floor, round(RELIEF_SECONDS * take.fps)), axis=1)
    for cue in take.cues_of(Sit):
        if cue.seating and cue.seating.hangs:
            rise[take.at(cue.seating.stop)] = cue.seating.hips[2] - cue.seating.feet[2]
    rise = np.maximum(rise, measure_jumped_lift(take))
    foot = take.body.legs[0]
    return 100 * (rise + has_long_feet(take) * (foot.tip[0] - foot.heel[0]) / 2) / take.body.scale


def _find_limits(take: Evidence, rows: Array, measure: _JointMeasure, in_doubt: Array) -> Array:
    """A measure's limit on each of these rows. The library is only read for the rows that are `in_doubt`."""
    limits = np.full(len(rows), float(measure.usual))
    if measure is HIPS_JOLT:  # a small body falls no more gently than an adult, and has less leg to stop in
        limits[take.in_jump[rows]] /= min(take.body.scale, 1)
    for shown, frames in _list_source_frames(take):
        if (where := take.near(shown, BLEND_SECONDS)[rows] & in_doubt).any():
            peak = _measure_library_peak(take, np.flatnonzero(frames), measure)
            limits[where] = np.maximum(limits[where], measure.margin * peak)
    return limits


def _list_source_frames(take: Evidence) -> Iterator[tuple[Array, Array]]:
    """Masks of frames of the take, each with a mask of the library's frames that they may draw on."""
    library = take.library
    for label in np.unique(take.label[take.is_new]):
        yield take.label == label, library.frames.label == label
    for cue in take.cues_of(Layer):
        clip = library.clip_of[library.clip(cue.clip_name).start]
        yield take.near(take.covered_by(cue), 1), library.clip_of == clip
    yield take.is_prompted | take.at_seat | take.is_posed, np.ones(len(library), bool)


def _measure_library_peak(take: Evidence, frames: Array, measure: _JointMeasure) -> float:
    """A measure's greatest value on frames of the library, leaving out those at which one clip follows another."""
    if not len(frames):
        return 0.0
    steps = (np.diff(frames) == 1) & (np.diff(take.library.clip_of[frames]) == 0)
    is_inside = np.r_[False, steps] & np.r_[steps, False]
    return float(measure.of(StickFigure.of_library(take.library, frames))[is_inside].max(initial=0))
