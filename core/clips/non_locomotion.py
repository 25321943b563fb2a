"""Finds the steps and pauses that belong to another activity, such as a dance or a chore, in clips with no name.

A name sets such a clip apart as a style. A number does not, so its motion is held against the library's true gaits.
"""

from collections.abc import Sequence

import numpy as np

from ..arrays import Array, constant_runs, norm, runs
from ..body.anatomy import joint_pair
from ..body.body import Body
from ..work import Progress, Work
from .cycles import has_even_stride
from .frames import RATE, WINDOW, Frames
from .labels import BACKWARD, FREE_HAND, IDLE, RUN, SIDEWAYS, WALK
from .stands import build_stand

# For a body of adult size.
TRAVELLING = 0.45  # m/s
OTHER_STAND = 0.05  # metres RMS by which a pose may be further from a plain stand than the library's nearest is

STEPS = (WALK, BACKWARD, SIDEWAYS)
FEWEST_SEGMENTS = 3  # stretches of a clip, other than stands, from where it may be about something else
LEAST_TRAVEL = 1 / 3  # the share of those that is true travel, in a clip that is about getting somewhere
ENOUGH_EXAMPLES = 10  # stretches of a true gait


def find_non_locomotion(body: Body, clips: Sequence[Frames], nameless: Sequence[bool]) -> Work[list[Array]]:
    """For each clip, the frames that only pass for a walk or a stand. None do, if the library has no true gait."""
    found = [np.zeros(len(frames), bool) for frames in clips]
    if not any(nameless) or body.legs[0].paw or not body.has_arms:
        return found
    gait = yield from _collect_gait_examples(body, clips, WALK)
    gait = gait or (yield from _collect_gait_examples(body, clips, RUN))
    if not gait:
        return found
    plain = build_stand(body, Frames.concatenate(gait))
    stands = []
    for n, frames in enumerate(clips):
        yield Progress("Sorting clips", 0)
        if nameless[n]:
            found[n] = _find_stray_steps(body, frames)
        for first, last in runs(frames.label == IDLE):
            stands.append((n, slice(first, last), _measure_distance_to_stand(body, frames[first:last:WINDOW], plain)))
    nearest = min((apart for _, span, apart in stands if span.stop - span.start >= WINDOW), default=np.inf)
    for n, span, apart in stands:
        found[n][span] = nameless[n] and apart > nearest + OTHER_STAND
    return found


def _collect_gait_examples(body: Body, clips: Sequence[Frames], gait: int) -> Work[list[Frames]]:
    """Some stretches that are truly of this gait."""
    found: list[Frames] = []
    for frames in clips:
        spans = (frames[first:last] for first, last in runs(frames.label == gait))
        found += [span for span in spans if _is_true_travel(body, span)]
        if len(found) >= ENOUGH_EXAMPLES:
            break
        yield Progress("Sorting clips", 0)
    return found


def _find_stray_steps(body: Body, frames: Frames) -> Array:
    """Per frame: whether the body steps about in a clip that does many things, and little true travel.

    A true walk forward is kept even there, since any activity may begin with one.
    """
    segments = [slice(first, last) for first, last in constant_runs(frames.label) if frames.label[first] != IDLE]
    travels = np.zeros(len(frames), bool)
    if len(segments) < FEWEST_SEGMENTS:
        return travels
    for span in segments:
        travels[span] = _is_true_travel(body, frames[span])
    is_other_activity = travels[frames.label != IDLE].mean() < LEAST_TRAVEL
    return np.isin(frames.label, STEPS) & ~(travels & (frames.label == WALK)) & is_other_activity


def _is_true_travel(body: Body, frames: Frames) -> bool:
    """Whether a stretch of one label gets somewhere in even strides; and unless it runs, with its hands down."""
    label = int(frames.label[0])
    if label not in (*STEPS, RUN) or np.median(np.abs(frames.step)) * RATE < TRAVELLING * body.scale:
        return False
    some = frames[::WINDOW]
    hands = some.to_motion(body).positions[:, joint_pair(body.roles, "hand"), 2].max(axis=1)
    is_free = label == RUN or np.median(hands - some.hips[:, 2]) < FREE_HAND * body.scale
    return bool(is_free) and has_even_stride(frames, label)


def _measure_distance_to_stand(body: Body, frames: Frames, stand: Frames) -> float:
    """Metres RMS by which these poses usually differ from a stand, about the hips and for a body of adult size."""
    own, other = (body.pose(each.rotations, np.zeros_like(each.hips)).positions for each in (frames, stand))
    return float(np.median(np.sqrt(np.mean(norm(own - other)[:, body.landmarks] ** 2, axis=1))) / body.scale)
