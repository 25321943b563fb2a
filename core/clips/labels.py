"""Says what each frame is, from the motion, with the clip's name as a second opinion."""

import numpy as np

from ..arrays import Array, norm, rate_of, runs, smooth, stretches, unit, windows
from ..body import stance
from ..body.anatomy import pair
from ..body.body import Body
from . import titles
from .frames import RATE, Frames
from .titles import Title

LABELS = ("idle", "walk", "run", "backward", "sideways", "crouch", "jump", "other", "banned")
IDLE, WALK, RUN, BACKWARD, SIDEWAYS, CROUCH, JUMP, OTHER, BANNED = range(len(LABELS))
MAX_LABELS = 62  # a set of labels is the bits of one integer

STANDING = 0.17  # m/s
SHORTEST = 0.75  # seconds; a way of moving that lasts less is part of the one around it
# Angles between the travel and the way that the body faces.
BACK = np.radians(125)
ASIDE = np.radians(55)
ASIDE_FROM_CHEST = np.radians(35)  # since a strafe may turn only the chest
ASIDE_BY_NAME = np.radians(15)
MOSTLY = 0.5  # the share of its travel that a clip must strafe, to be a strafe
CHEST_SMOOTHING = 0.5  # seconds; takes out the chest's swing, and its lead into a turn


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
    title = Title.of(name)
    if title.is_no_gait:
        return np.full(len(frames), OTHER)
    pose = body.pose(frames.rotations, frames.hips).positions
    speed = np.abs(frames.step) * RATE / body.scale
    bearing = np.abs(np.angle(smooth(frames.step, 0.15 * RATE)))
    from_chest = np.abs(bearing_from_chest(body, frames, pose))
    strafes = from_chest > (ASIDE_BY_NAME if title.is_strafe else ASIDE_FROM_CHEST)
    if np.mean(strafes[speed >= STANDING].tolist() or 0) < MOSTLY:  # a moment of it is part of a turn
        strafes[:] = False
    gaits = np.where(is_running(body, frames, title), RUN, WALK)
    labels = np.select([bearing > BACK, (bearing > ASIDE) | strafes], [BACKWARD, SIDEWAYS], gaits)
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


def bearing_from_chest(body: Body, frames: Frames, pose: Array) -> Array:
    """The direction of travel, from the way that the chest faces. `pose` is the frames' joints."""
    facing = smooth(stance.chest_facing(pose, body.roles), CHEST_SMOOTHING * RATE)
    return np.angle(smooth(frames.step, CHEST_SMOOTHING * RATE) * facing.conj())


def is_running(body: Body, frames: Frames, title: Title) -> Array:
    if title.says(titles.RUNS) != title.says(titles.WALKS):
        return np.full(len(frames), title.says(titles.RUNS))
    # A walking foot is down more than half of the time, a running one less.
    speed, duty = np.abs(frames.step) * RATE / body.scale, smooth(frames.contacts.mean(axis=1), 0.3 * RATE)
    # A hand-keyed walk may touch down as briefly, but its hips rise over the standing foot, where a run's sink.
    height, down = frames.hips[:, 2], frames.contacts.any(axis=1)
    vaults = smooth((height - smooth(height, 0.3 * RATE)) * (down - smooth(down.astype(float), 0.3 * RATE)), RATE) > 0
    return (speed > 2.4) | ((speed > 1.5) & (duty < 0.48) & (~vaults | body.legs[0].paw))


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
