"""Plays a clip on part of the body, over the travel."""

import numpy as np

from ...arrays import Array, Y, ease_around, interpolate, norm, smooth, smoothstep
from ...body import ik
from ...body.anatomy import SIDES
from ...body.body import Body
from ...body.hands import find_hands
from ...clips.frames import RATE
from ...clips.labels import IDLE
from ...errors import StridepathError
from ...motion import quat
from ...request.acting import Layer
from ...request.cues import PerformClip
from ...request.spans import EASE_SECONDS
from ..feet.foot import pitch_and_yaw
from ..performance import Performance
from .carried import carries_in_order
from .fingers import relax_fingers

ENDS_AS_IT_BEGAN = 0.12  # metres, for an adult, within which a clip's hands and head must return for it to loop
GESTURE = 1.5  # times as far as the other, that a hand moves in a clip whose gesture it makes
SEAM_SECONDS = 0.4  # over which a loop's end is led into its start
SETTLE_SECONDS = 0.3  # in which a clip that is held comes to rest
POSTURE_SECONDS = 0.3  # of smoothing, that leaves the lean of a walk without its swing


def play_layers(performance: Performance) -> Performance:
    for cue in performance.in_turn(performance.cues_of(Layer)):
        performance = performance.with_rotations(_play_layer(performance, cue))
    return performance


def hand_over_gestures(performance: Performance) -> Performance:
    """Where a performed clip gestures with an arm that carries, has the free arm make the gesture in mirror image."""
    body, motion, cues = performance.body, performance.motion, performance.cues_of(PerformClip)
    held = carries_in_order(performance.played) if cues and find_hands(body) else []
    for cue in cues if held else ():
        clip = performance.library.clip(cue.clip)
        playing = (performance.source >= clip.start) & (performance.source < clip.stop)
        is_full = {side: np.zeros(len(motion), bool) for side in SIDES}
        for carry, rows in held:
            for side in carry.sides(body):
                is_full[side][rows] = True
        for full, free in (SIDES, SIDES[::-1]):
            span = playing & is_full[full] & ~is_full[free]
            if not span.any():
                continue
            travel = norm(np.ptp(body.locate_on_chest(motion.rotations[span]), axis=0))  # across each joint's places
            if travel[body.arm(full).end] > GESTURE * travel[body.arm(free).end]:
                weight = ease_around(span, EASE_SECONDS * performance.fps) * performance.freedom
                own = performance.motion.rotations
                performance = performance.with_rotations(_blend(body, own, _mirror_arm(body, own, free), weight))
    return performance


def _mirror_arm(body: Body, rotations: Array, side: str) -> Array:
    """The rotations with this arm posed, on the chest, as the mirror image of the other."""
    joints, chest = body.arm_joints(side), rotations[:, body.chest, None]
    mirrored = rotations.copy()
    other = quat.multiply(quat.inverse(chest), rotations[:, body.mirror_joints[joints]])
    mirrored[:, joints] = quat.multiply(chest, quat.mirror(other))
    return mirrored


def weigh_arm_layers(performance: Performance, side: str) -> Array:
    """Per frame: how much of that arm the layers have."""
    layers = [cue for cue in performance.cues_of(Layer) if cue.parts in ("upper", "arms", f"arm.{side}")]
    return np.max([np.zeros(len(performance.motion)), *(performance.weights(cue) * cue.weight for cue in layers)], 0)


def _play_layer(performance: Performance, cue: Layer) -> Array:
    """The take's rotations with one Layer played over them."""
    body, rotations = performance.body, performance.motion.rotations.copy()
    clip, loops = _retarget_clip(performance, cue)
    limbs = _list_limb_joints(body, cue)
    weight = performance.weights(cue) * cue.weight
    rows = np.flatnonzero(weight)
    if not len(rows):
        return rotations
    never_ends = performance.loop_frames and weight.all()
    first, last = body.locate_on_chest(clip[[0, -1]])[:, limbs]
    ends_as_it_began = norm(last - first).max() < ENDS_AS_IT_BEGAN * body.scale
    if never_ends or cue.fill == "loop" or (cue.fill == "auto" and (loops or ends_as_it_began)):
        clip, at = _close_loop(clip), _time_loop(performance, cue, len(clip) - 1)
    else:
        at = _time_once_through(performance, cue, len(clip) - 1)
    own, played = rotations[rows], quat.sample(clip, at[rows])
    wanted = own.copy()
    _add_trunk(performance, cue.parts, clip, played, wanted)
    to_chest = quat.delta(played[:, body.chest], wanted[:, body.chest])
    arms = [joint for joint in limbs if joint not in _list_head_joints(body)]
    wanted[:, arms] = quat.multiply(to_chest[:, None], played[:, arms])
    rotations[rows] = _blend(body, own, wanted, weight[rows])
    return rotations


def _retarget_clip(performance: Performance, cue: Layer) -> tuple[Array, bool]:
    """A Layer's clip as the character's rotations about its root, once through, and whether it was made to loop."""
    library = performance.library
    clip = library.clips[library.clip_of[library.clip(cue.clip_name).start]]
    once = clip.once_through.mirror(library.body) if cue.mirror else clip.once_through
    return relax_fingers(performance.body, performance.retargeter.rotations(once.rotations)), clip.loops


def _list_head_joints(body: Body) -> list[int]:
    return body.skeleton.subtree(body.neck[0]) if body.neck else []


def _list_limb_joints(body: Body, cue: Layer) -> list[int]:
    """The joints of the arms and head that a Layer moves."""
    if body.legs[0].paw and cue.parts != "head":
        raise StridepathError(f"The {cue} is for {cue.parts!r}, but on four legs only the head is free. Choose 'head'")
    joints = _list_head_joints(body) if cue.parts in ("upper", "head") else []
    for side in SIDES:
        if cue.parts in ("upper", "arms", f"arm.{side}") and f"hand.{side}" in body.roles:
            joints = joints + body.arm_joints(side)
    if not joints:
        raise StridepathError(f"The {cue} is for {cue.parts!r}, which the character has no bones for")
    return joints


def _add_trunk(performance: Performance, parts: str, clip: Array, played: Array, rotations: Array) -> None:
    """Adds how the clip's spine and head depart from a plain stand, so that the walk's lean and swing stay.

    A stoop that the clip shares with what is under it, as when both sit or both are old, counts once.
    """
    body, library = performance.body, performance.library
    if parts not in ("upper", "head"):
        return
    calmest = np.lexsort((library.limb_speed, ~library.still, library.frames.label != IDLE))[0]
    stand = performance.retargeter.rotations(library.frames.rotations[calmest : calmest + 1])
    own = under = rotations.copy()
    if parts == "head":  # only what it does on the chest
        clip, played, under = (
            quat.multiply(quat.delta(each[:, body.chest], stand[:, body.chest])[:, None], each)
            for each in (clip, played, own)
        )
    for joint in (body.spine if parts == "upper" else []) + _list_head_joints(body):
        upright, clips, theirs = (pitch_and_yaw(each[:, joint])[0] for each in (stand, clip, under))
        stoop = np.mean(clips - upright)
        shared = np.clip(smooth(theirs, POSTURE_SECONDS * performance.fps) - upright, min(stoop, 0), max(stoop, 0))
        departure = quat.multiply(quat.inverse(stand[:, joint]), played[:, joint])
        departure = quat.multiply(quat.about(Y, -shared), departure)
        ik.turn_branch(body.skeleton, joint, quat.multiply(own[:, joint], departure), rotations)


def _blend(body: Body, own: Array, wanted: Array, weight: Array) -> Array:
    """Blends two poses. Each joint is blended in its parent's space, so that limbs move in arcs."""
    return body.from_local(quat.slerp(body.to_local(own), body.to_local(wanted), weight[:, None]))


def _close_loop(clip: Array) -> Array:
    """Leads a clip's end into its start, so that its last frame is the same as its first."""
    seam = min(SEAM_SECONDS * RATE, len(clip) - 1)
    share = smoothstep(1 - np.arange(len(clip))[::-1] / seam)
    gap = quat.to_vector(quat.delta(clip[-1], clip[0]))
    return quat.multiply(quat.from_vector(gap * share[:, None, None]), clip)


def _count_clip_frames(performance: Performance, cue: Layer) -> Array:
    """Per row: how many of the clip's frames have played since the span began."""
    first = cue.frames[0] if cue.frames else performance.frame[performance.mark_span(cue)].min()
    since = performance.frame - int(first)
    if performance.loop_frames:  # the end of the lap leads into a span at its start
        lead = round(EASE_SECONDS * performance.fps)
        since = (since + lead) % performance.loop_frames - lead
    return since * RATE / performance.fps


def _time_loop(performance: Performance, cue: Layer, period: int) -> Array:
    """Per row: the fractional frame of a clip that goes round every `period` frames."""
    at = _count_clip_frames(performance, cue)
    if performance.loop_frames:  # a whole number of times round, or the take's own seam would show
        lap = performance.loop_frames * RATE / performance.fps
        at = at * max(round(lap / period), 1) * period / lap
    return at % period


def _time_once_through(performance: Performance, cue: Layer, last: int) -> Array:
    """Per row: the fractional frame of a clip that plays once. Time slows to a stop at each end of it."""
    settle = min(SETTLE_SECONDS * RATE, last / 2)
    speed = smoothstep(np.linspace(0, last + settle, 200) / settle)
    played = np.cumsum(np.minimum(speed, speed[::-1]))
    at = (_count_clip_frames(performance, cue) + settle / 2) / (last + settle)
    return interpolate(played, at * (len(played) - 1)) * last / played[-1]
