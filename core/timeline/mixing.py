"""Gives frames whatever they lack of a mix of styles.

The clips of its largest share play, and are blended in step with a cycle of each other share. A stand, or a gait that
has no clips in a style, is given that style's posture. A clip that a cue asks for keeps its own gestures.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Array, ease_around, norm, runs, smooth, smoothstep
from ..body import ik
from ..body.body import Body
from ..clips.cycles import GaitCycle
from ..clips.frames import RATE, Frames
from ..clips.labels import IDLE
from ..clips.titles import Words
from ..engines.segment import NO_ENGINE
from ..library.library import MotionLibrary
from ..library.styles import Mix, choose_label, measure_style_posture, pick_main_style, sample_posture_frames
from ..locomotion.procedural import cycle_of, stepping_joints
from ..motion import quat
from .timeline import Timeline

Shares = dict[Words, Array]  # of each style, on each frame

CHANGE_SMOOTHING = 0.17  # seconds; about as gradual as a start, a stop or a change of style is
HELD = 0.25  # metres from its plain place, for a body of adult size, at which a hand is held and not swung
LETTING_GO = 0.5  # seconds before a gesture, in which held arms are given over to it
STEADYING = 0.85  # the share of the gait's lean and twist that the chest loses, when both are
FADING_IN = (0.15, 0.75)  # shares of a gait's speed, between which a stand's posture gives way to the blend
PHASE_REACH = 2  # frames on either side that tell a frame's phase
PHASE_SMOOTHING = 1.5  # frames
SHORTEST_STEP = 0.2  # as a share of the clips' own


def measure_mix_pace(library: MotionLibrary, label: int, mix: Mix) -> tuple[float, float]:
    """The mix's stride and tempo, as shares of the label's. Its speed lies between those of its styles."""
    own, plain = library.cycle(label), _cycle_in(library, label, frozenset())
    if not (own and plain) or not _is_blend(mix):
        return 1.0, 1.0
    cycles = [plain, *(_cycle_in(library, label, style) or plain for style in mix)]
    shares = np.array([1 - sum(mix.values()), *mix.values()])
    length = (shares * [abs(cycle.stride) for cycle in cycles]).sum()
    speed = (shares * [abs(cycle.velocity) for cycle in cycles]).sum()
    stride = float(length / abs(own.stride))
    return stride, float(speed / abs(own.velocity)) / stride


def measure_styled_speed(library: MotionLibrary, gait: int, mix: Mix) -> float:
    """The m/s of a gait in a mix of styles, at the library's size."""
    if not mix:
        return library.gaits[gait].speed
    label = choose_label(library, gait, pick_main_style(mix), None)
    stride, tempo = measure_mix_pace(library, label, mix)
    return library.gaits[label].speed * stride * tempo


def _is_blend(mix: Mix) -> bool:
    """Whether any style of the mix has less than a whole share."""
    return any(share < 1 for share in mix.values())


def apply_mixes(
    library: MotionLibrary, timeline: Timeline, weighted: Sequence[tuple[Mix, Array]], asked: Sequence[str]
) -> Timeline:
    """The timeline in these mixes, each with a weight for each frame. A later one has its way over an earlier.

    `asked` names the clips that cues perform or wait in.
    """
    if not weighted:
        return timeline
    wanted = {style: np.zeros(len(timeline)) for mix, _ in weighted for style in mix}
    for mix, weight in weighted:
        wanted = {style: shares + weight * (mix.get(style, 0) - shares) for style, shares in wanted.items()}
    lacking = {style: _measure_lack(library, timeline.frames, style, shares) for style, shares in wanted.items()}
    if any(_is_blend(mix) for mix, _ in weighted):
        timeline, lacking = _blend_cycles(library, timeline, lacking)
    frames, clips = timeline.frames, [library.clip_of[library.clip(name).start] for name in asked]
    is_asked = (frames.source >= 0) & np.isin(library.clip_of[frames.source], clips)
    is_asked &= (timeline.played.engine == NO_ENGINE) | (frames.step == 0)
    rotations = _add_postures(library, frames.rotations, lacking, is_asked)
    return timeline.with_frames(replace(frames, rotations=rotations))


def _measure_lack(library: MotionLibrary, frames: Frames, style: Words, shares: Array) -> Array:
    """The part of these shares of a style that each frame lacks by its clip. It is negative where it has too much."""
    is_stand = (frames.label == IDLE) & (frames.source >= 0)
    labels = np.where(is_stand, library.frames.label[frames.source], frames.label)
    has = np.array([style <= set(manner.style) for manner in library.motion_classes])[labels]
    return shares - smooth(has.astype(float), CHANGE_SMOOTHING * RATE)


def _add_postures(library: MotionLibrary, own: Array, lacking: Shares, is_asked: Array) -> Array:
    """Adds this share of each style's posture to each frame's rotations, and poses the arms that it holds."""
    body, offsets, holds = library.body, np.zeros((*own.shape[:2], 3)), []
    for style, shares in lacking.items():
        plain, styled = (quat.mean(frames.rotations) for frames in sample_posture_frames(library, style))
        sides = [side for side in "LR" if _is_hand_away(body, side, styled, plain)]
        joint_shares = np.repeat(shares[:, None], own.shape[1], axis=1)
        if sides:
            arms = [joint for side in sides for joint in body.arm_joints(side)]
            is_away = np.any([_is_hand_away(body, side, own, plain) for side in sides], axis=0)
            shares = shares * (1 - _weigh_gestures(is_asked, is_away))
            joint_shares[:, arms] = shares[:, None]
            holds.append((styled, arms, len(sides) == 2, np.clip(shares, 0, 1)))
        offsets += joint_shares[..., None] * measure_style_posture(library, style)
    rotations = quat.multiply(quat.from_vector(offsets), own)
    for styled, arms, is_aimed, weight in holds:
        if is_aimed:
            _steady_trunk(body, rotations, styled, STEADYING * weight)
        held = quat.multiply(quat.delta(styled[body.chest], rotations[:, body.chest])[:, None], styled)
        rotations[:, arms] = quat.slerp(rotations[:, arms], held[:, arms], weight[:, None])
    return rotations.astype("f4")


def _is_hand_away(body: Body, side: str, rotations: Array, plain: Array) -> Array:
    """For (..., joints, 4) rotations: whether a hand is far from its place in the plain pose, as round a pistol."""
    if body.legs[0].paw or not body.has_arms:
        return np.zeros(rotations.shape[:-2], bool)
    apart = body.locate_on_chest(rotations) - body.locate_on_chest(plain)
    return norm(apart[..., body.arm(side).end, :]) > HELD * body.scale


def _weigh_gestures(is_asked: Array, is_away: Array) -> Array:
    """Per frame: 1 from the first to the last on which each clip that is asked for has a hand away, easing to 0."""
    gestures = np.zeros(len(is_asked), bool)
    for first, last in runs(is_asked):
        if len(rows := first + np.flatnonzero(is_away[first:last])):
            gestures[rows[0] : rows[-1] + 1] = True
    return ease_around(gestures, LETTING_GO * RATE)


def _steady_trunk(body: Body, rotations: Array, styled: Array, weight: Array) -> None:
    """Each joint up the spine has more of the style's own rotation, so that an aim does not swing with the hips."""
    own = rotations.copy()
    shares = [*np.linspace(0, 1, len(body.spine) + 1)[1:], *np.ones(len(body.neck))]
    for joint, share in zip([*body.spine, *body.neck], shares, strict=True):
        ik.turn_branch(body.skeleton, joint, quat.slerp(own[:, joint], styled[joint], share * weight), rotations)


def _blend_cycles(library: MotionLibrary, timeline: Timeline, lacking: Shares) -> tuple[Timeline, Shares]:
    """Blends in each style that has a cycle, and says what is still lacking. The legs now make what was warped."""
    frames = timeline.frames
    offsets, hips, longer = np.zeros((*frames.rotations.shape[:2], 3)), frames.hips.copy(), np.zeros(len(frames))
    unblended = {style: shares.copy() for style, shares in lacking.items()}
    for label in np.unique(frames.label).tolist():
        if not library.motion_classes[label].travels or not library.cycle(label):
            continue
        own, plain = cycle_of(library, label), _cycle_in(library, label, frozenset())
        pace = smooth(np.abs(frames.step), CHANGE_SMOOTHING * RATE) * RATE / abs(own.velocity)
        playing = smooth((frames.label == label) * 1.0, CHANGE_SMOOTHING * RATE)
        playing *= smoothstep(np.interp(pace, FADING_IN, (0, 1)))
        phase = _find_phases(library, own, frames)
        for style in lacking:
            if plain and (other := _cycle_in(library, label, style)):
                share, first, second = lacking[style] * playing, plain.poses(phase), other.poses(phase)
                offsets += share[:, None, None] * quat.to_vector(quat.delta(first.rotations, second.rotations))
                hips += share[:, None] * (second.hips - first.hips)
                longer += share * (abs(other.stride) - abs(plain.stride)) / abs(own.stride)
                unblended[style] -= share
    rotations = quat.multiply(quat.from_vector(offsets), frames.rotations)
    stride = np.maximum(1 + longer, SHORTEST_STEP)
    frames = replace(frames, step=frames.step * stride, hips=hips, rotations=rotations)
    return replace(timeline.with_frames(frames), stride=timeline.stride / stride), unblended


def _cycle_in(library: MotionLibrary, label: int, style: Words) -> GaitCycle | None:
    """The cycle of the label's gait and direction in a style, if there are such clips."""
    styled = choose_label(library, label, style, None)
    has = set(library.motion_classes[styled].style)
    return library.cycle(styled) if style <= has and bool(style) == bool(has) else None


def _find_phases(library: MotionLibrary, cycle: GaitCycle, frames: Frames) -> Array:
    """For each frame, the phase at which the cycle's legs swing most like its own."""
    joints, rows = stepping_joints(library), np.arange(len(frames))
    legs, phases = frames.rotations[:, joints], np.arange(2 * cycle.period) / (2 * cycle.period)
    likeness = np.zeros((len(frames), len(phases)))
    for offset in (-PHASE_REACH, 0, PHASE_REACH):
        own = cycle.poses(phases + offset / cycle.period).rotations[:, joints]
        likeness += np.abs(np.einsum("fjk,pjk->fpj", legs[np.clip(rows + offset, 0, rows[-1])], own)).sum(axis=2)
    circle = np.exp(2j * np.pi * phases[likeness.argmax(axis=1)])
    return np.angle(smooth(circle, PHASE_SMOOTHING, keep_slope=True)) / (2 * np.pi)
