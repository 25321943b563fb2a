"""Says what each frame is, from the motion, with the clip's name as a second opinion."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, constant_runs, derivative, norm, runs, sliding_windows, smooth, unit
from ..body import stance
from ..body.anatomy import joint_pair
from ..body.body import Body
from ..body.speeds import STANDING_SPEED
from . import titles
from .cycles import find_whole_cycles, has_even_stride
from .frames import RATE, Frames
from .titles import ClipTitle

LABELS = ("idle", "walk", "run", "backward", "sideways", "crouch", "jump", "other", "banned")
IDLE, WALK, RUN, BACKWARD, SIDEWAYS, CROUCH, JUMP, OTHER, BANNED = range(len(LABELS))
# The reasons for which a frame is OTHER. Each label before that is its own reason.
GESTURES, BENDS, LIES, NAMED, GLIDES, SWAYS, RECOVERS = range(OTHER, OTHER + 7)
MAX_LABELS = 62  # a set of labels is the bits of one integer

SHORTEST = 0.75  # seconds; a way of moving that lasts less is part of the one around it
# Angles between the travel and the way that the body faces.
BACK = np.radians(125)
ASIDE = np.radians(55)
ASIDE_FROM_CHEST = np.radians(35)  # since a strafing loop may turn only the chest
ASIDE_IN_A_CAPTURE = np.radians(45)  # where a limp or a drag turns it too
ASIDE_BY_NAME = np.radians(15)
MOSTLY = 0.5  # the share of its travel that a clip must strafe, to be a strafe
CHEST_SMOOTHING = 0.5  # seconds; takes out the chest's swing, and its lead into a turn

# What overrules a name. Lengths and speeds are for a body of adult size.
PLAINLY = 0.9  # the share of a clip that must show it
WALKING_DUTY = 0.5  # of the time that each foot is down, at least
RUNNING_DUTY = 0.48  # and at most
FASTEST_WALK = 2.4  # m/s
FASTEST_PLAIN_WALK = 1.9
FREE_HAND = 0.15  # metres above the hips, under which a hand swings
CARRIES = frozenset({"with", "carry", "carrying", "push", "pushing"})

# The furthest that the trunk leans.
STANDING_LEAN = np.radians(25)
WALKING_LEAN = np.radians(35)
CROUCHING_LEAN = np.radians(80)
LURCH = np.radians(20)  # beyond its usual lean, in a walk that stoops
STOOP_SECONDS = 2  # of walking, from which that is told

LEAST_LIFT = 0.025  # metres that both feet leave the floor by, in a jump; with less they only skate

SWAYING = 0.35  # m/s, under which a body that takes no whole stride only shifts its weight
EVEN_PACE = 1.5  # times its slowest speed, that a walk too short for a whole stride may reach


def pack_labels(*labels: int) -> int:
    """A set of labels as one integer."""
    return sum(1 << int(label) for label in set(labels))


def to_label_bits(labels: Array) -> Array:
    """Each label as a bit set of its own."""
    return np.left_shift(1, labels, dtype=np.int64)


def has_label(labels: Array, bits: int) -> Array:
    """Whether each label is in a bit set."""
    return to_label_bits(labels) & bits != 0


def find_labels(body: Body, frames: Frames, name: str, loops: bool = False) -> Array:
    return np.minimum(find_label_reasons(body, frames, name, loops), OTHER)


def find_label_reasons(body: Body, frames: Frames, name: str, loops: bool = False) -> Array:
    """The reason for each frame's label: the label itself, or why it is OTHER."""
    title = ClipTitle.of(name)
    may_be_gait = title.has_any(titles.WALKS) and not title.has_any(CARRIES)
    if title.is_no_gait and not may_be_gait:
        return np.full(len(frames), NAMED)
    pose = frames.to_motion(body).positions
    reasons = _label_by_travel(body, frames, pose, title, loops)
    height = smooth(frames.hips[:, 2], 0.15 * RATE) / body.hip_height
    reasons[height < 0.78] = CROUCH
    _absorb_short_segments(reasons)
    if not body.legs[0].paw:
        _reject_postures(body, pose, title, reasons)
    is_fast = np.abs(frames.step) * RATE > FASTEST_WALK * body.scale
    reasons[(reasons == CROUCH) & is_fast & ~frames.contacts[:, :2].any(axis=0).all()] = GLIDES
    reasons[height < 0.3] = LIES
    reasons[_find_jumps(body, frames, reasons)] = JUMP
    if not (loops or body.legs[0].paw or title.has_any(titles.WALKS | titles.STRAFES | titles.CROUCHES)):
        _reject_false_walks(body, frames, reasons)
    if title.is_no_gait and not _is_only_walking(body, pose, reasons):
        reasons[:] = NAMED
    return reasons


def _label_by_travel(body: Body, frames: Frames, pose: Array, title: ClipTitle, loops: bool) -> Array:
    """Each frame's label up to SIDEWAYS, from its travel alone."""
    standing = np.abs(frames.step) * RATE / body.scale < STANDING_SPEED
    bearing = np.abs(np.angle(smooth(frames.step, 0.15 * RATE)))
    aside = ASIDE_FROM_CHEST if loops else ASIDE_IN_A_CAPTURE
    from_chest = np.abs(measure_bearing_from_chest(body, frames, pose))
    strafes = from_chest > (ASIDE_BY_NAME if title.is_strafe else aside)
    if np.mean(strafes[~standing].tolist() or 0) < MOSTLY:  # a moment of it is part of a turn
        strafes[:] = False
    gaits = np.where(is_running(body, frames, title), RUN, WALK)
    backs = bearing > BACK
    if loops and title.is_strafe and not title.has_any(titles.BEHIND):  # in a bladed stance, one strafe backs along
        backs &= from_chest > np.pi - ASIDE_BY_NAME
    return np.select([standing, backs, (bearing > ASIDE) | strafes], [IDLE, BACKWARD, SIDEWAYS], gaits)


def _reject_postures(body: Body, pose: Array, title: ClipTitle, reasons: Array) -> None:
    """Relabels the postures of a body on two legs that are no way of standing or getting about."""
    if not body.has_arms:  # such a creature may well carry its trunk level
        return
    shoulders = stance.midpoint(pose, body.roles, "upper_arm")
    lean = np.arccos(np.clip(unit(shoulders - body.hips(pose))[:, 2], -1, 1))
    hands = pose[:, joint_pair(body.roles, "hand")]
    busy = smooth(norm(derivative(hands, RATE)).max(axis=1), 0.3 * RATE) > 0.8 * body.scale
    is_styled_idle = "idle" in title.words and title.has_any(titles.STYLES)  # which may aim, or keep a guard up
    reaching = (hands[..., 2].max(axis=1) > shoulders[:, 2]) & (not is_styled_idle)
    walking = lean[reasons == WALK]
    stoop = np.median(walking) + LURCH if len(walking) > STOOP_SECONDS * RATE else 0
    for label, most in ((IDLE, STANDING_LEAN), (WALK, max(WALKING_LEAN, stoop)), (CROUCH, CROUCHING_LEAN)):
        reasons[(reasons == label) & (lean > most)] = BENDS
    reasons[(reasons == IDLE) & (busy | reaching)] = GESTURES
    # A pause between gestures, with a hand still up, is no stand.
    if (reasons == GESTURES).mean() > 1 - PLAINLY:
        is_up = hands[..., 2].max(axis=1) > body.hips(pose)[:, 2] + FREE_HAND * body.scale
        reasons[(reasons == IDLE) & is_up] = GESTURES


def _reject_false_walks(body: Body, frames: Frames, reasons: Array) -> None:
    """Relabels what only passes through a walking pace: a sway, the ends of a run, and the steps around a stunt.

    Steps between a stand and a run are that run's start or stop.
    """
    found, speed = reasons.copy(), np.abs(frames.step) * RATE / body.scale
    runs_or_jumps = np.isin(found, (RUN, JUMP)).any()
    for first, last in constant_runs(found):
        if (gait := int(found[first])) not in (WALK, BACKWARD, SIDEWAYS, CROUCH):
            continue
        own = replace(frames[first:last], label=found[first:last])
        around = {int(found[frame]) for frame in (first - 1, last) if 0 <= frame < len(found)}
        slowest, fastest = speed[first:last].min(), speed[first:last].max()
        if fastest < SWAYING:
            if gait != CROUCH and not find_whole_cycles(own, gait):
                reasons[first:last] = SWAYS
        elif gait in (WALK, CROUCH) and runs_or_jumps and not has_even_stride(own, gait):
            leads_into_run = around == {RUN} and fastest < EVEN_PACE * slowest
            if gait == WALK and around == {IDLE, RUN}:
                reasons[first:last] = RUN
            elif around - {IDLE} and not (gait == WALK and leads_into_run):
                reasons[first:last] = RECOVERS


def _is_only_walking(body: Body, pose: Array, reasons: Array) -> bool:
    """Whether a clip shows nothing but walking and standing, with its hands free."""
    hands = pose[:, joint_pair(body.roles, "hand"), 2].max(axis=1, initial=0)
    hanging = hands < body.hips(pose)[:, 2] + FREE_HAND * body.scale
    return bool(np.isin(reasons, (IDLE, WALK)).all() and (reasons == WALK).any() and hanging.mean() > PLAINLY)


def measure_bearing_from_chest(body: Body, frames: Frames, pose: Array) -> Array:
    """The direction of travel, from the way that the chest faces. `pose` is the frames' joints."""
    facing = smooth(stance.find_chest_direction(pose, body.roles), CHEST_SMOOTHING * RATE)
    return np.angle(smooth(frames.step, CHEST_SMOOTHING * RATE) * facing.conj())


def is_running(body: Body, frames: Frames, title: ClipTitle) -> Array:
    """Per frame: whether the gait is a run. A name that says one gait decides, unless the clip is plainly the other."""
    # A walking foot is down more than half of the time, a running one less.
    speed, duty = np.abs(frames.step) * RATE / body.scale, smooth(frames.contacts.mean(axis=1), 0.3 * RATE)
    if title.has_any(titles.RUNS) and not title.has_any(titles.WALKS):
        walks = (duty > WALKING_DUTY) & frames.contacts.any(axis=1) & (speed < FASTEST_PLAIN_WALK)
        return np.full(len(frames), body.legs[0].paw or not walks.all())
    if title.has_any(titles.WALKS) and not title.has_any(titles.RUNS):
        runs_plainly = (duty < RUNNING_DUTY) & (speed > FASTEST_WALK) & ~_has_walking_bounce(frames)
        return np.full(len(frames), runs_plainly.mean() > PLAINLY and not body.legs[0].paw)
    bounces_as_run = ~_has_walking_bounce(frames) | body.legs[0].paw
    return (speed > FASTEST_WALK) | ((speed > 1.5) & (duty < RUNNING_DUTY) & bounces_as_run)


def _has_walking_bounce(frames: Frames) -> Array:
    """Per frame: whether the hips rise over the standing foot, as in a walk, however briefly its feet touch down."""
    height, down = frames.hips[:, 2], frames.contacts.any(axis=1)
    return smooth((height - smooth(height, 0.3 * RATE)) * (down - smooth(down.astype(float), 0.3 * RATE)), RATE) > 0


def _absorb_short_segments(labels: Array) -> None:
    """Gives each brief stretch the label of its longer moving neighbour, the briefest first."""
    settled: set[int] = set()
    while True:
        spans = constant_runs(labels)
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


def _find_jumps(body: Body, frames: Frames, labels: Array) -> Array:
    """Per frame: whether it is in a flight too long or too high for running, or in its take-off or landing."""
    jumping = np.zeros(len(frames), bool)
    speed = np.abs(frames.step) * RATE / body.scale
    flights = [(a, b) for a, b in runs(~frames.contacts.any(axis=1)) if a > 0 and b < len(frames)]
    usual = np.median([b - a for a, b in flights]) if len(flights) > 3 else 0
    for first, last in flights:
        rise = frames.hips[first:last, 2].max() - body.hip_height
        long = last - first > max((0.4 if speed[first] > 1.5 else 0.2) * RATE, 1.5 * usual)
        high = rise > 0.12 * body.scale and last - first > 1.3 * usual
        hop = last - first > 2 and (labels[max(0, first - RATE // 2) : last + RATE // 2] == WALK).all()
        if body.legs[0].paw:  # a gallop is one flight after another
            jumping[first:last] = rise > 0.5 * body.scale
        elif body.soles(frames[first:last].to_motion(body))[..., 2].min(axis=(1, 2)).max() > LEAST_LIFT * body.scale:
            jumping[first:last] = high or ((long or hop) and rise > -0.02 * body.scale)
    return sliding_windows(jumping, round(0.4 * RATE)).any(axis=1)
