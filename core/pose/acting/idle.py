"""The pass that keeps a character alive wherever it stands or sits still.

It comes before layers, key poses and goals, which so have their way, and it holds back whatever would work against one.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...arrays import Array, X, Z, ease_around, envelope, runs, smoothstep, to_xy, wrap
from ...body.idling import COMING, GOING, LIVELINESS, IdleMotion, IdleShares, move_over_feet
from ...body.speeds import RUNNING_PACE, WALKING_PACE
from ...clips.frames import RATE
from ...clips.labels import IDLE
from ...library.stands import find_fidgets, stay_on_the_spot
from ...motion import quat
from ...motion.skeleton import Motion
from ...request.acting import Carry, HandCue, Layer, Look
from ...request.paired import Listen, Talk
from ...request.poses import Pose
from ...request.prompts import Prompt
from ...request.seats import at_seats
from ..goals import TRUNK_SECONDS
from ..performance import Performance
from .sit import ON_THE_SEAT

# Seconds.
SHORTEST_REST = 0.7
YIELDING = 1.0  # in which idle motion gives way to a cue
OUT_OF_STEP = 20.0  # at most, for which someone who only stands has stood before the take
EFFORT = 4.0  # before a rest, whose speed tells how hard the character breathes
BETWEEN_FIDGETS = (2.5, 7.0)
FIDGET_LENGTHS = (3.0, 8.0)
FIDGET_EASING = 1.1
# Between these, an idle clip's own moves take the place of made ones. Metres are for a body of adult size.
OWN_SHIFT = (0.02, 0.04)
OWN_GLANCE = np.radians([10, 20])
# The most that a fidget may do. One that does more is played smaller.
WIDEST_FIDGET = 0.055
FURTHEST_FIDGET = np.radians(55)


class _Rest(NamedTuple):
    """A stretch in which the character stands or sits still."""

    rows: slice
    is_seated: bool


def keep_alive(performance: Performance) -> Performance:
    """Adds the library's fidgets, and then breaths, shifts of weight and glances, to each rest."""
    rests = list(_find_rests(performance)) if performance.liveliness else []
    if not rests:
        return performance
    allowed, source = _yield_to_cues(performance), performance.source.copy()
    positions, rotations = performance.motion.positions.copy(), performance.motion.rotations.copy()
    for rest in rests:
        motion, source[rest.rows] = _enliven(performance, rest, IdleShares(*(each[rest.rows] for each in allowed)))
        positions[rest.rows], rotations[rest.rows] = motion.positions, motion.rotations
    return replace(performance, motion=Motion(positions, rotations), source=source)


def _find_rests(performance: Performance) -> Iterator[_Rest]:
    """Each wait and each sit. One across the seam of a loop is two, so that both ends of the lap are in one pose."""
    nowhere = np.zeros(len(performance.motion), bool)
    seated = nowhere | (performance.seated >= ON_THE_SEAT)
    standing = (nowhere | performance.waiting) & ~at_seats(performance.cues, performance.distance)
    for is_seated, mask in ((False, standing & (performance.seated == 0)), (True, seated)):
        for first, last in runs(mask):
            seams = first + 1 + np.flatnonzero(np.diff(performance.frame[first:last]) < 0)
            for start, stop in pairwise([first, *seams.tolist(), last]):
                if stop - start > SHORTEST_REST * performance.fps:
                    yield _Rest(slice(start, stop), is_seated)


def _yield_to_cues(performance: Performance) -> list[Array]:
    """The shares of idle motion that the cues leave on each frame, in the order of `IdleShares`."""
    body, count, fps = performance.body, len(performance.motion), performance.fps
    breath, shift, glance, arms = busy = np.zeros((4, count), bool)
    for cue in performance.cues:
        if isinstance(cue, HandCue | Prompt):
            busy[1:] |= performance.mark_span(cue)
        elif isinstance(cue, Carry):  # only while it picks the thing up or puts it down
            changes = np.diff(performance.mark_span(cue), prepend=performance.mark_span(cue)[0])
            busy[1:] |= ease_around(changes, TRUNK_SECONDS * fps) > 0
        elif isinstance(cue, Look | Listen):
            glance |= performance.mark_span(cue)
        elif isinstance(cue, Layer | Talk):
            arms |= performance.mark_span(cue)
            glance |= performance.mark_span(cue)
        elif isinstance(cue, Pose) and cue.struck and cue.key_pose:
            held = (performance.frame >= cue.struck[0]) & (performance.frame <= cue.struck[1])
            breath |= held & (cue.struck[0] == cue.struck[1])
            shift |= held & cue.key_pose.posed[body.top]
            glance |= held & cue.key_pose.posed[[body.chest, body.head]].any()
            arms |= held
    return [1 - ease_around(each, YIELDING * fps) for each in busy]


def _enliven(performance: Performance, rest: _Rest, allowed: IdleShares) -> tuple[Motion, Array]:
    """The motion of one rest, and the library's frame that each of its frames shows."""
    body, rows, fps = performance.body, rest.rows, performance.fps
    still, facing = performance.motion[rows], performance.facing[rows]
    seed = [performance.seed, round(max(float(performance.distance[rows.start]), 0) * 10), rest.is_seated]
    rng, seconds = np.random.default_rng(seed), np.arange(len(still)) / fps
    fade = smoothstep(seconds / COMING) * smoothstep(seconds[::-1] / GOING)
    if performance.only_stands and performance.first_pose is None:  # the take shows a part of a longer rest
        fade = performance.freedom[rows]
        seconds = seconds + rng.uniform(0, OUT_OF_STEP)
    on_both_feet = 1 - ease_around(~performance.contacts[rows].all(axis=1), YIELDING * fps)
    breath, shift, glance, arms = (share * fade for share in allowed)
    shift, arms = (share * (not rest.is_seated) for share in (shift * on_both_feet, arms))

    motion, source = _play_fidgets(performance, rows, np.minimum.reduce([shift, glance, arms]), rng)
    places, yaws = _measure_sway(performance, still, facing)
    moved, turned = _measure_sway(performance, motion, facing)
    middle = complex(np.median(places.real), np.median(places.imag))
    shift = shift * _measure_lack(np.abs(moved - middle) / body.scale, OWN_SHIFT, fps)
    glance = glance * _measure_lack(np.abs(turned - np.median(yaws)), OWN_GLANCE, fps)
    idle = IdleMotion(body, seed, performance.liveliness, _measure_exertion(performance, rows.start))
    return idle.add_to(motion, seconds, facing, IdleShares(breath, shift, glance, arms)), source


def _measure_sway(performance: Performance, motion: Motion, facing: Array) -> tuple[Array, Array]:
    """The complex place of the hips, and the radians by which the head is turned from `facing`."""
    gaze = quat.rotate(motion.rotations[:, performance.body.head], X)
    return to_xy(performance.body.hips(motion.positions)), wrap(np.angle(to_xy(gaze)) - facing)


def _measure_lack(own: Array, between: tuple[float, float] | Array, fps: float) -> Array:
    """The share of a made move that is needed, where a clip makes one of this size itself."""
    return 1 - envelope(smoothstep((own - between[0]) / (between[1] - between[0])), YIELDING * fps / 2)


def _measure_exertion(performance: Performance, row: int) -> float:
    """From 0, for one who has walked up to this row, to 1 for one who has run."""
    hips = to_xy(performance.hips[max(row - round(EFFORT * performance.fps), 0) : row + 1])
    speed = np.abs(np.diff(hips)).mean() * performance.fps / performance.body.scale if len(hips) > 1 else 0
    return float(np.interp(speed, (WALKING_PACE, RUNNING_PACE), (0, 1)))


def _play_fidgets(
    performance: Performance, rows: slice, allowed: Array, rng: np.random.Generator
) -> tuple[Motion, Array]:
    """The motion and the sources of a rest in the plain stand, with parts of the library's other idles now and then."""
    library, fps = performance.library, performance.fps
    motion, source = performance.motion[rows], performance.source[rows].copy()
    played = source[source >= 0]
    if allowed.sum() < FIDGET_LENGTHS[0] * fps or (library.frames.label[played] != IDLE).any():
        return motion, source
    playing = {library.clips[n].name for n in np.unique(library.clip_of[played])}
    fidgets = [library.spans[n] for n in find_fidgets(library) if library.clips[n].name not in playing]
    positions, rotations, last = motion.positions.copy(), motion.rotations.copy(), 0
    while fidgets:
        clip = fidgets[rng.integers(len(fidgets))]
        first = last + round(rng.uniform(*BETWEEN_FIDGETS) * fps / max(performance.liveliness, LIVELINESS))
        length = min(rng.uniform(*FIDGET_LENGTHS), (clip.stop - clip.start - 1) / RATE)
        last, start = (
            min(first + int(length * fps), len(motion)),
            rng.uniform(0, clip.stop - clip.start - length * RATE),
        )
        if last - first < 2 * FIDGET_EASING * fps:
            break
        span, seconds = slice(first, last), np.arange(last - first) / fps
        weight = smoothstep(seconds / FIDGET_EASING) * smoothstep(seconds[::-1] / FIDGET_EASING) * allowed[span]
        at, facing = start + seconds * RATE, performance.facing[rows][span]
        part = _add_fidget(performance, motion[span], facing, clip, at, weight * min(performance.liveliness, 1))
        positions[span], rotations[span] = part.positions, part.rotations
        source[span] = np.where(weight > 0.5, clip.start + at.astype(np.int64), source[span])
    return Motion(positions, rotations), source


def _add_fidget(
    performance: Performance, motion: Motion, facing: Array, clip: slice, at: Array, weight: Array
) -> Motion:
    """Adds how far these fractional frames of a clip are from its mean pose."""
    body, retargeter = performance.body, performance.retargeter
    whole = stay_on_the_spot(performance.library.frames[clip])
    frames = whole.at(at)
    mean = retargeter.rotations(quat.mean(whole.rotations)[None])
    turns = quat.to_vector(quat.delta(mean, retargeter.rotations(frames.rotations)))
    move = (frames.hips - whole.hips.mean(axis=0)) * retargeter.ratio
    excess = max(
        np.abs(to_xy(move)).max() / (WIDEST_FIDGET * body.scale), np.abs(turns[:, body.head]).max() / FURTHEST_FIDGET, 1
    )
    ahead, weight = quat.about(Z, facing), weight[:, None] / excess
    turns = quat.rotate(ahead[:, None], turns * weight[:, None])
    turns[:, body.skeleton.chain_to(body.top)[:-1]] = 0
    return move_over_feet(body, motion, turns, quat.rotate(ahead, move * weight))
