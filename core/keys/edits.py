"""Hand edits, as differences from what was generated, which can be laid over other motion.

An edit keeps the samples that it was found with, so that it is no more blurred in the tenth take than in the second.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, look_up, norm, runs, smooth, smoothstep, unit
from ..motion import quat
from ..pose.performance import EASE_SECONDS
from .time_mapping import DistanceTrack

SAME_EDIT = 0.5  # seconds between changes that are carried as one
REDRAWN_SMOOTHING = 0.04  # seconds


class EditTarget(NamedTuple):
    """The property of one bone that an edit changes. The object itself is the bone with no name."""

    bone: str
    kind: str  # "location", "rotation" or "scale"


class HandEdit(NamedTuple):
    part: EditTarget
    trail: DistanceTrack
    change: Array  # for each of the trail's rows: a turn about the bone's own axes, or what is added
    redrawn: Array | None  # (rows, 5): where keys were deleted, the rotation that is left and how much it counts
    lasts: bool  # it covered all of its take, and so covers all of a longer one

    def sizes(self) -> Array:
        return norm(self.change[:, 1:] if self.part.kind == "rotation" else self.change)

    def snap_peak(self, frames: Array) -> Array:
        """Shifts the frames of its rows, so that its largest change falls on a whole frame and is not missed."""
        peak = frames[self.sizes().argmax()]
        return frames if self.lasts else frames + np.round(peak) - peak

    def reach(self, frames: Array, count: int) -> Array:
        """The frames of a take that it changes, if its rows fall on `frames`."""
        every = np.arange(count)
        return every if self.lasts else every[(every > frames[0] + 1e-3) & (every < frames[-1] - 1e-3)]


def difference(kind: str, generated: Array, played: Array) -> Array:
    return quat.relative(generated, played) if kind == "rotation" else played - generated


def apply_change(kind: str, values: Array, change: Array) -> Array:
    return quat.multiply(values, unit(change)) if kind == "rotation" else values + change


def scale_change(kind: str, change: Array, share: Array) -> Array:
    """Scales one change by each share, giving (len(share), n) changes."""
    return quat.slerp(quat.IDENTITY, change, share) if kind == "rotation" else change * share[:, None]


def find_edits(
    part: EditTarget, generated: Array, played: Array, differs: Array, bare: Array, trail: DistanceTrack, fps: float
) -> list[HandEdit]:
    """Splits what differs between generated and played values into edits. `bare` frames have lost their keys."""
    count, ease = len(generated), max(round(EASE_SECONDS * fps), 1)
    change = difference(part.kind, generated, played)
    change[~differs] = quat.IDENTITY if part.kind == "rotation" else 0
    redrawn = None
    if part.kind == "rotation":
        change = quat.unroll(change)
        redrawn = np.c_[quat.unroll(played), smooth(bare * 1.0, REDRAWN_SMOOTHING * fps) * differs]
    together = differs.copy()
    for first, last in runs(~differs):
        together[first:last] = last - first < SAME_EDIT * fps and first > 0 and last < count
    edits = []
    for first, last in runs(together):
        lasts = first == 0 and last == count
        before, after = (0, 0) if lasts else (1 if first > 0 else ease, 1 if last < count else ease)
        rows = np.clip(np.arange(first - before, last + after), 0, count - 1)
        fade_in, fade_out = (smoothstep(np.arange(length) / ease) for length in (before, after))
        share = np.r_[fade_in, np.ones(last - first), fade_out[::-1]]
        own = None
        if redrawn is not None and bare[first:last].any():
            own = np.c_[redrawn[rows, :4], redrawn[rows, 4] * share].astype(np.float32)
        eased = scale_change(part.kind, change[rows], share).astype(np.float32)
        edits.append(HandEdit(part, trail.part(first - before, last + after - 1), eased, own, lasts))
    return edits


def apply_edit(edit: HandEdit, frames: Array, values: Array, may_replace: bool) -> Array:
    """Returns a take's values with the edit applied, its rows falling on `frames`.

    Adding the difference that deleted keys made would give new motion the old one's wobble as well as its own. So with
    `may_replace`, the animator's curve stands in for the new motion there.
    """
    values, reach = values.copy(), edit.reach(frames, len(values))
    values[reach] = apply_change(edit.part.kind, values[reach], look_up(reach, frames, edit.change))
    if may_replace and edit.redrawn is not None:
        redrawn = look_up(reach, frames, edit.redrawn)
        values[reach] = quat.slerp(values[reach], unit(redrawn[:, :4]), redrawn[:, 4])
    return values


def ease_to_value(kind: str, values: Array, frame: int, side: int, kept: Array, fps: float) -> Array:
    """Eases the values on one `side` of a frame so that they equal `kept` on that frame."""
    away = (np.arange(len(values)) - frame) * side
    share = (1 - smoothstep(away / (EASE_SECONDS * fps))) * (away >= 0)
    return apply_change(kind, values, scale_change(kind, difference(kind, values[frame], kept), share))
