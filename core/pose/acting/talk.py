"""The goals of a talk: a speaker's hands and head beat time with the accents, and a listener nods."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ...arrays import Array, X, Y, Z, ease_around, look_up, smooth, smoothstep, to_xy, to_xyz
from ...body.hands import Hand, find_hands
from ...motion import quat
from ...request.acting import HandPose, Layer
from ...request.paired import SpokenCue, Talk
from ...request.speech import Accent, Speech
from ..goals import ARM_SECONDS, HandGoal
from ..performance import Performance
from .carried import carries_in_order
from .carry import BELLY, measure_trunk
from .layer import weigh_arm_layers
from .reach import steady_shoulder


class _GestureShape(NamedTuple):
    """How a hand is held through a phrase. Vectors are ahead, outward and up, as shares of the arm's length."""

    wrist: tuple[float, float, float]  # from the shoulder
    stroke: tuple[float, float, float]  # that it makes on an accent
    roll: float  # degrees by which the palm is turned up from facing inward
    splay: float  # degrees by which the fingers point outward


SHAPES = (
    _GestureShape((0.58, 0.04, -0.48), (0.06, 0.0, -0.14), 12, -5),  # marks a point with the edge of the hand
    _GestureShape((0.58, 0.16, -0.54), (0.1, 0.06, -0.1), 62, 18),  # offers it on the palm
    _GestureShape((0.46, 0.32, -0.48), (0.03, 0.14, -0.08), 52, 36),  # spreads it out
    _GestureShape((0.54, 0.0, -0.33), (0.11, 0.03, -0.11), 25, -15),  # holds it up before the chest
)
# The hands that a phrase may be made with, by those of the phrase before.
NEXT_LEADS = {"": ("R", "RL"), "R": ("RL", "RL", "L"), "RL": ("R", "R", "L", "RL"), "L": ("R", "RL")}
SECOND_HAND = 0.65  # the size of its strokes, beside the first's
OVER_CLIP = 0.5  # likewise, of those that are added to a clip's own gestures
WANDER = 0.06  # of the arm's length, by which a hand moves on from one accent to the next
SEATED_LIFT = 0.08  # likewise, by which it is higher for one who sits
OVER_REST = 0.2  # likewise, that it is at least over the lap or the table that it rests on
FLICK = np.radians(16)  # of the wrist, in a stroke
RAISED_FINGERS = np.radians(12)
OPENED = 0.75  # how far the fingers open from how they hang
# Seconds.
WIND_UP, WINDING = 0.2, 0.1  # by which that comes before an accent, and the width of it
STRIKING, RECOIL = 0.07, 0.16  # the widths of a stroke, before its accent and after
LAG = 0.045  # of the wrist behind the arm, and of the second hand behind the first
RESHAPING = 0.16  # of smoothing
HELD = 0.3  # after a phrase's last accent
BETWEEN_NODS = 1.3  # at least
NOD_WIDTH = 0.1
SECOND_NOD = 0.42
TILTING = 0.4

WIND_UP_SHARE = 0.6
BEAT_NOD = np.radians(4)
NOD = np.radians(10)
TILT = np.radians(4)
SURE = 0.8  # the strength of an accent from which a listener may nod at it


def make_gesture_goals(performance: Performance, rests: Sequence[HandGoal]) -> list[HandGoal]:
    """A soft goal for each hand of each Talk. `rests` are the goals of hands that lie on a lap or a table."""
    goals = []
    for cue in performance.in_turn(performance.cues_of(Talk)):
        for hand in find_hands(performance.body).values():
            rest = next((goal for goal in rests if goal.hand.side == hand.side), None)
            goal = (_add_strokes if cue.has_clip else _make_gestures)(performance, cue, hand, rest)
            goals += [goal] * bool(goal.weight.any())
    return goals


def make_nods(performance: Performance) -> Array:
    """(frames, 3) rotation vectors by which the Talks and the Listens turn the head from where it looks."""
    if not (cues := performance.cues_of(SpokenCue)):
        return np.zeros((len(performance.motion), 3))
    pitch, tilt = np.zeros((2, len(performance.motion)))
    for cue in cues:
        seconds, rng = cue.seconds(performance.frame, performance.fps), np.random.default_rng([cue.seed, 2])
        if isinstance(cue, Talk):
            pitch += BEAT_NOD * _beat(seconds, cue.speech.accents)
        else:
            pitch += NOD * sum(size * _bell(seconds - second, NOD_WIDTH) for second, size in _time_nods(cue, rng))
        for first, last in cue.speech.phrases:
            during = smoothstep((seconds - first) / TILTING / 2) * smoothstep((last - seconds) / TILTING / 2 + 1)
            tilt += TILT * np.random.default_rng([cue.seed, isinstance(cue, Talk), int(first)]).uniform(-1, 1) * during
    return to_xyz((tilt + 1j * pitch) * np.exp(1j * performance.facing))


def _time_nods(cue: SpokenCue, rng: np.random.Generator) -> list[Accent]:
    """A nod or two as each phrase ends, and now and then a small one after a strong accent."""
    nods: list[Accent] = []
    for first, last in cue.speech.phrases:
        end = min(last, cue.speech.seconds - SECOND_NOD)
        for second, strength in _list_accents(cue.speech, first, last):
            since = second - (nods[-1].second if nods else 0)
            if rng.random() < strength - SURE / 2 and min(since, end - second) > BETWEEN_NODS:
                nods.append(Accent(second + SECOND_NOD / 2, strength / 2))
        if not nods or end - nods[-1].second > BETWEEN_NODS:
            size, is_double = rng.uniform(SURE, 1), rng.random() < 0.5
            nods += [Accent(end, size), *[Accent(end + SECOND_NOD, size / 2)] * is_double]
    return nods


def _list_accents(speech: Speech, first: float, last: float) -> list[Accent]:
    return [accent for accent in speech.accents if first <= accent.second <= last]


def _bell(seconds: Array, width: Array | float) -> Array:
    return np.exp(-0.5 * np.minimum((seconds / width) ** 2, 100))


def _beat(seconds: Array, accents: Iterable[Accent]) -> Array:
    """Falls below zero as each stroke is wound up, and peaks at its accent."""
    beat = np.zeros(len(seconds))
    for second, strength in accents:
        since = seconds - second
        stroke = _bell(since, np.where(since < 0, STRIKING, RECOIL))
        beat += strength * (stroke - WIND_UP_SHARE * _bell(since + WIND_UP, WINDING))
    return beat


def _make_gestures(performance: Performance, cue: Talk, hand: Hand, rest: HandGoal | None) -> HandGoal:
    """The hand takes a shape for each phrase that it has a part in, and makes a stroke on each accent."""
    fps, length = performance.fps, hand.arm_length
    seconds, is_free = cue.seconds(performance.frame, fps), _weigh_freedom(performance, cue, hand)
    other = find_hands(performance.body).get("LR".replace(hand.side, ""))
    is_alone = other is None or _weigh_freedom(performance, cue, other)[performance.mark_span(cue)].mean() < 0.5
    is_up, times, shapes, accents = np.zeros(len(seconds), bool), [], [], []
    lead, number = "", 0
    for n, (first, last) in enumerate(cue.speech.phrases):
        rng, own = np.random.default_rng([cue.seed, 3, n]), _list_accents(cue.speech, first, last)
        lead, number = str(rng.choice(NEXT_LEADS[lead])), number + int(rng.integers(n > 0, len(SHAPES)))
        shape = SHAPES[number % len(SHAPES)]
        if not own or not (is_alone or hand.side in lead):
            continue
        is_second = lead.find(hand.side) > 0 and not is_alone
        is_up |= (seconds > own[0].second) & (seconds < own[-1].second + HELD)
        for second, strength in own:
            wrist = shape.wrist + WANDER * rng.normal(size=(2, 3))[int(is_second)].clip(-1.5, 1.5)
            times.append(second)
            shapes.append([*wrist, *shape.stroke, *np.radians([shape.roll, shape.splay])])
            accents.append(Accent(second + LAG * is_second, strength * (SECOND_HAND if is_second else 1)))
    held = smooth(look_up(seconds, np.array(times or [0]), np.array(shapes or [[0] * 8])), RESHAPING * fps)
    home, stroke, (roll, splay) = length * held[:, :3], length * held[:, 3:6], held[:, 6:].T
    home[:, 0] += max(measure_trunk(hand)[0] - BELLY * hand.body.scale, 0)
    home[:, 2] += SEATED_LIFT * length * performance.seated
    home = steady_shoulder(performance, hand, RESHAPING) + _to_world(performance, hand, home)
    if rest:
        home[:, 2] += np.maximum(rest.wrists[:, 2] + OVER_REST * length - home[:, 2], 0) * rest.weight
    wrists = home + _to_world(performance, hand, stroke) * _beat(seconds, accents)[:, None]
    pitch = RAISED_FINGERS - FLICK * _beat(seconds - LAG, accents)
    along = to_xyz(np.cos(pitch) * np.exp(1j * splay), np.sin(pitch))
    normal = to_xyz(-1j * np.cos(roll) * np.exp(1j * splay), np.sin(roll))
    turns = hand.facing(_to_world(performance, hand, along), _to_world(performance, hand, normal))
    weight = _ease_through_pauses(is_up, ARM_SECONDS * fps) * is_free
    posed = [performance.weights(each) for each in performance.cues_of(HandPose) if each.hand == hand.side]
    return _make_soft_goal(hand, wrists, turns, weight, OPENED * weight * np.prod(1 - np.array(posed), axis=0))


def _add_strokes(performance: Performance, cue: Talk, hand: Hand, rest: HandGoal | None) -> HandGoal:
    """The hand goes as a talking clip has it, with a small stroke on each accent for as far as it is raised."""
    seconds, motion = cue.seconds(performance.frame, performance.fps), performance.motion
    wrists, elbows = motion.positions[:, hand.wrist], motion.positions[:, hand.arm.middle]
    raised = smoothstep(1 + 2.5 * (wrists - elbows)[:, 2] / hand.arm_length)
    stroke = _to_world(performance, hand, np.tile(SHAPES[0].stroke, (len(motion), 1))) * hand.arm_length
    wrists = wrists + stroke * (OVER_CLIP * raised * _beat(seconds, cue.speech.accents))[:, None]
    flick = OVER_CLIP * FLICK * _beat(seconds - LAG, cue.speech.accents)
    turns = quat.multiply(
        quat.about(to_xyz(1j * np.exp(1j * performance.facing)), flick), motion.rotations[:, hand.wrist]
    )
    weight = performance.weights(cue) * weigh_arm_layers(performance, hand.side)
    weight *= _weigh_freedom(performance, cue, hand)
    if rest and weight.any():  # the clip knows of no table
        lowest = (wrists - rest.wrists)[weight == weight.max(), 2].min()
        wrists = wrists - Z * (min(lowest, 0) * performance.seated * np.ones(len(motion)))[:, None]
    return _make_soft_goal(hand, wrists, turns, weight, 0 * weight)


def _ease_through_pauses(is_up: Array, reach: float) -> Array:
    """Eases in and out of these frames. In a short pause the hand only sinks a little, and turns round smoothly."""
    return smooth(ease_around(is_up, reach), reach / 8)


def _weigh_freedom(performance: Performance, cue: Talk, hand: Hand) -> Array:
    """Per frame: how far the hand is left to a Talk by what it carries, by key poses and by the artist's layers."""
    is_busy = np.zeros(len(performance.motion), bool)
    for carry, rows in carries_in_order(performance.played):
        is_busy[rows] |= hand.side in carry.sides(performance.body)
    for layer in () if cue.has_clip else performance.cues_of(Layer):
        is_busy |= performance.mark_span(layer) & (layer.parts in ("upper", "arms", f"arm.{hand.side}"))
    unposed = 1 - performance.key_pose_share(hand.arm.middle)
    return (1 - ease_around(is_busy, ARM_SECONDS * performance.fps)) * unposed


def _to_world(performance: Performance, hand: Hand, vectors: Array) -> Array:
    """Turns (frames, 3) vectors that are ahead, outward and up for this hand into the world's axes."""
    return to_xyz(to_xy(vectors * (X + hand.outward * Y)) * np.exp(1j * performance.facing)) + vectors * Z


def _make_soft_goal(hand: Hand, wrists: Array, turns: Array, weight: Array, opened: Array) -> HandGoal:
    never = np.zeros(len(weight), bool)
    return HandGoal(None, hand, wrists, wrists, turns, never, never, weight, 0 * weight, opened, "open")
