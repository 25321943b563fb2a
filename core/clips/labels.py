"""Says what each frame is, from the motion, with the clip's name as a second opinion."""

import re

import numpy as np

from ..arrays import Array, norm, rate_of, runs, smooth, stretches, unit, windows
from ..body import names, stance
from ..body.anatomy import pair
from ..body.body import Body
from .frames import RATE, Frames

LABELS = ("idle", "walk", "run", "backward", "sideways", "crouch", "jump", "other", "banned")
IDLE, WALK, RUN, BACKWARD, SIDEWAYS, CROUCH, JUMP, OTHER, BANNED = range(len(LABELS))
MAX_LABELS = 62  # a set of labels is the bits of one integer

STANDING = 0.17  # m/s
SHORTEST = 0.75  # seconds; a way of moving that lasts less is part of the one around it
_NOT_PLAIN = (
    r"\b(box(es)?|carry\w*|crawl\w*|lie|lying|skip(ping)?|pick(up)?|lift\w*|danc\w+|swim\w*|climb\w*|push\w*"
    r"|sit(ting)?)\b"
)
_RUNS = r"\b(run(ning|s)?|jog(ging)?|sprint(ing)?|trot|gallop)\b"
_WALKS = r"\bwalk(ing|s)?\b"


def label_bits(*labels: int) -> int:
    """A set of labels as one integer."""
    return sum(1 << int(label) for label in set(labels))


def bit_of(labels: Array) -> Array:
    """Each of `labels` as a set of its own."""
    return np.left_shift(1, labels, dtype=np.int64)


def has_label(labels: Array, bits: int) -> Array:
    """Whether each of `labels` is in a set."""
    return bit_of(labels) & bits != 0


def find_labels(body: Body, frames: Frames, name: str) -> Array:
    title = " ".join(names.words(name.replace("|", " ").replace(":", " ")))
    if re.search(_NOT_PLAIN, title):
        return np.full(len(frames), OTHER)
    pose = body.pose(frames.rotations, frames.hips).positions
    speed = np.abs(frames.step) * RATE / body.scale
    bearing = np.abs(np.angle(smooth(frames.step, 0.15 * RATE)))
    labels = np.select(
        [bearing > np.radians(125), bearing > np.radians(55)], [BACKWARD, SIDEWAYS], _gait(frames, speed, title)
    )
    standing = speed < STANDING
    labels[standing] = IDLE
    height = smooth(frames.hips[:, 2], 0.15 * RATE) / body.hip_height
    labels[height < 0.78] = CROUCH
    _absorb_short(labels)
    if not body.legs[0].paw:
        trunk = unit(stance.middle(pose, body.roles, "upper_arm") - body.hips(pose))[:, 2]
        hands = pose[:, pair(body.roles, "hand")]
        busy = smooth(norm(rate_of(hands, RATE)).max(axis=1), 0.3 * RATE) > 0.8 * body.scale
        reaching = hands[..., 2].max(axis=1) > stance.middle(pose, body.roles, "upper_arm")[:, 2]
        labels[(labels == IDLE) & (busy | reaching | (trunk < np.cos(np.radians(25))))] = OTHER
        labels[(labels == WALK) & (trunk < np.cos(np.radians(35)))] = OTHER
        labels[(labels == CROUCH) & (trunk < np.cos(np.radians(80)))] = OTHER
    labels[height < 0.3] = OTHER
    labels[_jumping(body, frames, speed, labels)] = JUMP
    return labels


def _gait(frames: Frames, speed: Array, title: str) -> Array:
    runs_by_name, walks_by_name = bool(re.search(_RUNS, title)), bool(re.search(_WALKS, title))
    if runs_by_name != walks_by_name:
        return np.full(len(frames), RUN if runs_by_name else WALK)
    # A walking foot is down more than half of the time, a running one less.
    duty = smooth(frames.contacts.mean(axis=1), 0.3 * RATE)
    return np.where((speed > 2.4) | ((speed > 1.5) & (duty < 0.48)), RUN, WALK)


def _absorb_short(labels: Array) -> None:
    """Gives each brief stretch the label of its longer moving neighbour, the briefest first."""
    settled: set[int] = set()
    while True:
        spans = stretches(labels)
        brief = [n for n, (a, b) in enumerate(spans) if b - a < SHORTEST * RATE and a not in settled]
        if not brief:
            return
        n = min(brief, key=lambda n: spans[n][1] - spans[n][0])
        first, last = spans[n]
        around = [spans[m] for m in (n - 1, n + 1) if 0 <= m < len(spans)]
        moving = [span for span in around if labels[span[0]] != IDLE]
        at_an_end = labels[first] in (IDLE, RUN) and len(around) < 2  # the clip was cut there
        if not around or at_an_end or (not moving and labels[first] in (WALK, RUN)):
            settled.add(first)
        else:
            labels[first:last] = labels[max(moving or around, key=lambda span: span[1] - span[0])[0]]


def _jumping(body: Body, frames: Frames, speed: Array, labels: Array) -> Array:
    """Flights that are too long or too high for running, with the take-off and landing."""
    jumping = np.zeros(len(frames), bool)
    flights = [(a, b) for a, b in runs(~frames.contacts.any(axis=1)) if a > 0 and b < len(frames)]
    usual = np.median([b - a for a, b in flights]) if len(flights) > 3 else 0
    for first, last in flights:
        rise = frames.hips[first:last, 2].max() - body.hip_height
        long = last - first > max((0.4 if speed[first] > 1.5 else 0.2) * RATE, 1.5 * usual)
        high = rise > 0.12 * body.scale and last - first > 1.3 * usual
        hop = last - first > 2 and (labels[max(0, first - RATE // 2) : last + RATE // 2] == WALK).all()
        if body.legs[0].paw:  # a gallop is one flight after another
            jumping[first:last] = rise > 0.5 * body.scale
        else:
            jumping[first:last] = high or ((long or hop) and rise > -0.02 * body.scale)
    return windows(jumping, round(0.4 * RATE)).any(axis=1)
