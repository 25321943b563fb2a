"""A mix of styles. The clips of its largest share play, and are blended in step with a cycle of each other share."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Array, smooth, smoothstep
from ..clips.cycles import GaitCycle
from ..clips.frames import RATE, Frames
from ..clips.titles import Words
from ..library.library import MotionLibrary
from ..library.styles import Mix, choose_label, pick_main_style
from ..locomotion.procedural import cycle_of, stepping_joints
from ..motion import quat
from .posture import CHANGE_SMOOTHING, add_postures, apply_styles, measure_lacking_shares
from .timeline import Timeline

FADING_IN = (0.15, 0.75)  # shares of a gait's speed, between which a stand's posture gives way to the blend
PHASE_REACH = 2  # frames on either side that tell a frame's phase
PHASE_SMOOTHING = 1.5  # frames
SHORTEST_STEP = 0.2  # as a share of the clips' own


def measure_mix_pace(library: MotionLibrary, label: int, mix: Mix) -> tuple[float, float]:
    """The mix's stride and tempo, as shares of the label's. Its speed lies between those of its styles."""
    own, plain = library.cycle(label), _cycle_in(library, label, frozenset())
    if not (own and plain) or not is_blend(mix):
        return 1.0, 1.0
    cycles = [plain, *(_cycle_in(library, label, style) or plain for style in mix)]
    shares = np.array([1 - sum(mix.values()), *mix.values()])
    length = (shares * [abs(cycle.stride) for cycle in cycles]).sum()
    speed = (shares * [abs(cycle.velocity) for cycle in cycles]).sum()
    stride = float(length / abs(own.stride))
    return stride, float(speed / abs(own.velocity)) / stride


def is_blend(mix: Mix) -> bool:
    """Whether any style of the mix has less than a whole share."""
    return any(share < 1 for share in mix.values())


def blend_styles(library: MotionLibrary, timeline: Timeline, wanted: Mapping[Words, Array]) -> Timeline:
    """Blends each style in by its `wanted` share on each frame. The legs now make what was warped of the travel."""
    frames = timeline.frames
    offsets, hips, longer = np.zeros((*frames.rotations.shape[:2], 3)), frames.hips.copy(), np.zeros(len(frames))
    lacking = {style: measure_lacking_shares(library, frames, style, shares) for style, shares in wanted.items()}
    unblended = {style: shares.copy() for style, shares in lacking.items()}
    for label in np.unique(frames.label).tolist():
        if not library.motion_classes[label].travels or not library.cycle(label):
            continue
        own, plain = cycle_of(library, label), _cycle_in(library, label, frozenset())
        pace = smooth(np.abs(frames.step), CHANGE_SMOOTHING * RATE) * RATE / abs(own.velocity)
        playing = smooth((frames.label == label) * 1.0, CHANGE_SMOOTHING * RATE)
        playing *= smoothstep(np.interp(pace, FADING_IN, (0, 1)))
        phase = _find_phases(library, own, frames)
        for style in wanted:
            if plain and (other := _cycle_in(library, label, style)):
                share, first, second = lacking[style] * playing, plain.poses(phase), other.poses(phase)
                offsets += share[:, None, None] * quat.to_vector(quat.delta(first.rotations, second.rotations))
                hips += share[:, None] * (second.hips - first.hips)
                longer += share * (abs(other.stride) - abs(plain.stride)) / abs(own.stride)
                unblended[style] -= share
    rotations = add_postures(library, quat.multiply(quat.from_vector(offsets), frames.rotations), unblended)
    stride = np.maximum(1 + longer, SHORTEST_STEP)
    frames = replace(frames, step=frames.step * stride, hips=hips, rotations=rotations)
    return replace(timeline, played=replace(timeline.played, frames=frames), stride=timeline.stride / stride)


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


def measure_styled_speed(library: MotionLibrary, gait: int, mix: Mix) -> float:
    """The m/s of a gait in a mix of styles, at the library's size."""
    if not mix:
        return library.gaits[gait].speed
    label = choose_label(library, gait, pick_main_style(mix), None)
    stride, tempo = measure_mix_pace(library, label, mix)
    return library.gaits[label].speed * stride * tempo


def apply_mixes(library: MotionLibrary, timeline: Timeline, weighted: Sequence[tuple[Mix, Array]]) -> Timeline:
    """The timeline in these mixes, each with a weight for each frame. A later one has its way over an earlier."""
    if not weighted:
        return timeline
    wanted = {style: np.zeros(len(timeline)) for mix, _ in weighted for style in mix}
    for mix, weight in weighted:
        wanted = {style: shares + weight * (mix.get(style, 0) - shares) for style, shares in wanted.items()}
    if any(is_blend(mix) for mix, _ in weighted):
        return blend_styles(library, timeline, wanted)
    frames = apply_styles(library, timeline.frames, wanted)
    return replace(timeline, played=replace(timeline.played, frames=frames))
