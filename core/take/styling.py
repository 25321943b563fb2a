"""What a mix of styles makes of a gait: the clips that play, their pace, and the poses."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..library.library import MotionLibrary
from ..library.styles import Mix, choose_label, pick_main_style
from ..timeline.mixing import blend_styles, is_blend, measure_mix_pace
from ..timeline.posture import apply_styles
from ..timeline.timeline import Timeline


def measure_styled_speed(library: MotionLibrary, gait: int, mix: Mix) -> float:
    """The m/s of a gait in a mix of styles, at the library's size."""
    if not mix:
        return library.gaits[gait].speed
    label = choose_label(library, gait, pick_main_style(mix), None)
    stride, tempo = measure_mix_pace(library, label, mix)
    return library.gaits[label].speed * stride * tempo


def in_styles(library: MotionLibrary, timeline: Timeline, weighted: Sequence[tuple[Mix, Array]]) -> Timeline:
    """Each mix has a weight for each frame, and a later one has its way over an earlier."""
    if not weighted:
        return timeline
    wanted = {style: np.zeros(len(timeline)) for mix, _ in weighted for style in mix}
    for mix, weight in weighted:
        wanted = {style: shares + weight * (mix.get(style, 0) - shares) for style, shares in wanted.items()}
    if any(is_blend(mix) for mix, _ in weighted):
        return blend_styles(library, timeline, wanted)
    frames = apply_styles(library, timeline.frames, wanted)
    return replace(timeline, played=replace(timeline.played, frames=frames))
