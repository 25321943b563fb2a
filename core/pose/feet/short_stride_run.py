"""A run whose strides are cut short, by stairs or a sharp bend, takes quick, low steps. It would hop on the spot."""

from dataclasses import replace

import numpy as np

from ...arrays import Array, runs, smooth, smoothstep, unit
from ...clips.frames import RATE
from ...clips.labels import RUN
from ...library.library import MotionLibrary
from ...locomotion.stride import gait_limits, quicken_tempo
from ...motion import quat
from ...path.guide import Guide
from ...timeline.timeline import Timeline
from ..performance import Performance

SHORT_STRIDES = (0.25, 0.55)  # shares of its length: a run is wholly changed below the first, and not above the second
FLIGHT_SECONDS = 0.04  # that are left between one foot's lift and the other's landing
LONGEST_FLIGHT = 0.5  # seconds; any longer is a leap
AIRBORNE = (0.05, 0.2)  # shares of the time with no foot down, between which a walk becomes a run
STEP_SMOOTHING = 0.3  # seconds; takes out the bounce and the twist of each step
CALMING = 0.6  # the share of them that is lost


def quicken_short_stride_run(library: MotionLibrary, timeline: Timeline, guide: Guide, since: int = 0) -> Timeline:
    """Quickens a run where its strides are short. Frames up to `since`, and up to the last mark, keep their times."""
    if not guide.flights or RUN not in library.gaits:
        return timeline
    chopped = (timeline.frames.label == RUN) & ~timeline.rigid
    chopped[: max([since, *timeline.marks]) + 1] = False
    kept, seconds = guide.sample(guide.stride, timeline.played.along[chopped]), timeline.seconds.copy()
    seconds[chopped] = 1 / (RATE * quicken_tempo(gait_limits(library, RUN), kept, 1 / (RATE * seconds[chopped])))
    return replace(timeline, seconds=seconds)


def calm_short_stride_run(performance: Performance) -> Performance:
    """In a run of short strides, keeps each foot down until the other is about to land, and calms the body."""
    body, motion, fps = performance.body, performance.motion, performance.fps
    if body.legs[0].paw or performance.stride.min() >= SHORT_STRIDES[1]:
        return performance
    sigma = STEP_SMOOTHING * fps
    airborne = smooth(~performance.contacts.any(axis=1) * 1.0, sigma)
    shortness = smoothstep(np.interp(performance.stride, SHORT_STRIDES, (1, 0)))
    share = shortness * smoothstep(np.interp(airborne, AIRBORNE, (0, 1)))
    if not share.any():
        return performance
    hips = performance.hips.copy()
    hips[:, 2] += CALMING * share * (smooth(hips[:, 2], sigma) - hips[:, 2])
    steady = unit(smooth(quat.unroll(motion.rotations), sigma))
    rotations = quat.slerp(motion.rotations, steady, CALMING * share[:, None])
    contacts = _hold_contacts_longer(performance.contacts, share, fps)
    return replace(performance, motion=body.pose(rotations, hips), contacts=contacts)


def _hold_contacts_longer(contacts: Array, share: Array, fps: float) -> Array:
    """The contacts, with the foot that pushes off kept down through this share of each flight."""
    held = contacts.copy()
    for first, last in runs(~contacts.any(axis=1)):
        if first == 0 or last == len(contacts) or last - first > LONGEST_FLIGHT * fps:
            continue
        spare = max(last - first - FLIGHT_SECONDS * fps, 0)
        held[first : first + round(spare * share[first:last].min())] = contacts[first - 1] & ~contacts[last]
    return held
