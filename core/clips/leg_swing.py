"""Finds a hand-keyed walk's contacts from the swing of its legs, where its feet's speeds and heights say too little.

Such legs swing like pendulums: a standing foot is never still for long, and the other may hardly lift. But whichever
is going back beside the other bears the body, from one full stride to the next.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, constant_runs, smooth, to_xy, to_xyz
from ..body import stance
from ..body.body import Body
from ..body.speeds import STANDING_SPEED
from ..motion.skeleton import Motion
from .cleanup import LEAST_SLIP, LOOP_SLIP, TREAD
from .contacts import ARC, RUNNING, SLOW_SWING, STIFF_LIFT, find_upright_frames
from .frames import RATE

CLEAR_LIFT = 0.01  # metres by which a foot is higher going one way, for that to be its swing, on an adult
LEAD_SMOOTHING = 0.7  # frames
FULL_SWING = 0.7  # of the longest, that every one is in a walk
WAVER = 0.15  # of that, under which a move is no step
FAIR_SHARE = 0.4  # of the time, that each foot bears a walker
BUSY = 0.7  # of their mean speed, that a walker's legs have half of the time; in a lunge they mostly wait
EASED_BUSY = 0.35  # likewise where each step mirrors the last, as in a walk that eases from pose to pose
MIRRORED = 0.1  # of a full swing, within which they do


class SwingContacts(NamedTuple):
    motion: Motion  # at the pace at which each foot lifts from where it landed
    contacts: Array


def is_always_supported(contacts: Array) -> bool:
    """Whether some foot stays down from each frame to the next, as in a walk."""
    return bool((contacts[1:] & contacts[:-1]).any(axis=1).all())


def travels_against(body: Body, motion: Motion, other: Motion) -> bool:
    """Whether two motions travel opposite ways."""
    one, another = (np.diff(to_xy(body.hips(each.positions[[0, -1]])))[0] for each in (motion, other))
    return bool((one * another.conjugate()).real < 0)


def contacts_from_leg_swing(body: Body, loop: Motion, bearing: float = 0.0) -> SwingContacts | None:
    """The contacts and pace of a loop of whole cycles, with its own travel if any. None unless it walks on two legs.

    Where nothing else shows which way it goes, it is taken to go at `bearing` from the way that it faces.
    """
    if body.legs[0].paw or not find_upright_frames(body, loop).all():
        return None
    soles, hips = body.soles(loop), body.hips(loop.positions)
    feet, heights = to_xy(soles.mean(axis=2)), soles[..., 2].min(axis=2)
    pace = np.diff(to_xy(hips)).mean()
    travels = abs(pace) * RATE > LEAST_SLIP * body.scale
    likely = pace if travels else np.exp(1j * (stance.measure_headings(loop.positions, body.roles) + bearing)).mean()
    lead = _measure_left_lead(feet[:, 0] - feet[:, 1], heights[:, 0] - heights[:, 1], likely, body.scale)
    if min(lead.max(), -lead.min()) < TREAD * body.scale:
        return None
    gain = np.diff(lead)
    on_left = _find_left_stance(np.tile(gain, 3), np.ptp(lead))[len(gain) : -len(gain)]
    if not _is_regular(lead, on_left):
        return None
    held = np.c_[on_left, ~on_left]
    contacts = np.r_[held, held[:1]] | np.r_[held[-1:], held]
    slip = np.diff(feet, axis=0)[held].mean()
    speed = abs(pace - slip) * RATE
    if speed < STANDING_SPEED * body.scale or np.ptp(heights.min(axis=1)) > STIFF_LIFT * body.scale:
        return None
    is_slow = np.median([last - first for first, last in constant_runs(on_left)[1:-1]]) > SLOW_SWING * RATE
    if not is_slow and _has_flight_phase(body, hips[:, 2], contacts.all(axis=1), speed):
        return None
    if travels and abs(slip) < LOOP_SLIP * abs(pace):
        return SwingContacts(loop, contacts)
    return SwingContacts(loop.translate(to_xyz(-slip * np.arange(len(loop)))), contacts)


def _measure_left_lead(apart: Array, above: Array, likely: complex, scale: float) -> Array:
    """How far the left foot is ahead of the right. Ahead is where the higher foot goes, or else the `likely` way."""
    axis = np.exp(0.5j * np.angle((np.diff(apart) ** 2).sum()))
    lead = (apart / axis).real
    gain = np.diff(lead)
    lift = (gain * (above[1:] + above[:-1]) / 2).sum()
    is_clear = abs(lift) > CLEAR_LIFT * scale * np.abs(gain).sum()
    return lead * np.sign(lift if is_clear else (likely / axis).real)


def _find_left_stance(gain: Array, full_swing: float) -> Array:
    """Per frame: whether the left foot is going back. The little that an early bend of the knee does is ignored."""
    on_left = smooth(gain, LEAD_SMOOTHING) < 0
    for first, last in constant_runs(on_left)[1:]:
        if abs(gain[first:last].sum()) < WAVER * full_swing:
            on_left[first:last] = on_left[first - 1]
    return on_left


def _is_regular(lead: Array, on_left: Array) -> bool:
    """Whether one full swing follows another, on each foot alike, with no wait between."""
    whole, speeds = constant_runs(on_left)[1:-1], np.abs(np.diff(lead))
    are_full = min((abs(lead[last] - lead[first]) for first, last in whole), default=0) > FULL_SWING * np.ptp(lead)
    if not (are_full and FAIR_SHARE < on_left.mean() < 1 - FAIR_SHARE):
        return False
    step = round(np.mean([last - first for first, last in whole]))
    are_mirrored = np.abs(lead[step:] + lead[:-step]).mean() < MIRRORED * np.ptp(lead)
    return bool(np.median(speeds) > (EASED_BUSY if are_mirrored else BUSY) * speeds.mean())


def _has_flight_phase(body: Body, hips: Array, at_full_stride: Array, speed: float) -> bool:
    """Whether the hips are high at full stride, as a runner's are. With level hips, the speed tells."""
    arc = (hips[at_full_stride].mean() - hips.mean()) / body.scale
    is_fast = speed > RUNNING * body.scale
    return bool(arc > (-ARC if is_fast else ARC))
