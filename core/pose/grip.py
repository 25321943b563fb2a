"""The pass that keeps a body's changes of velocity within what its feet can push for.

Blends and stride warps change the velocity abruptly, and as much in the air as on the ground. A real body can only push
along the floor by a share of the weight that it has on it, which is its grip. So it tips over its feet before it sets
off, comes up over them after its last step, and at a run turns and brakes while a foot is down.
"""

import numpy as np

from ..arrays import (
    TINY,
    Array,
    derivative,
    distance_to_mask,
    ease_around,
    envelope,
    look_up,
    runs,
    smooth,
    smoothstep,
    to_xy,
    to_xyz,
)
from ..body import ik
from ..body.centre import CARRIED_BY_HIPS, find_centre_of_mass
from ..body.speeds import UNDER_WAY
from ..clips.labels import BANNED, JUMP, OTHER
from ..motion import quat
from ..motion.springs import GRAVITY
from .lean import STRIDE_SMOOTHING, share_out_lean
from .performance import Performance

# Accelerations are shares of gravity.
EASY_GRIP = 0.17  # that people use to start, stop and turn with no hurry
STEADY = 0.035  # travel with less, through a whole stride, is left as the clips have it
WEIGHTLESS = 0.85  # a body that falls as fast as this has no foot to push with
HEADROOM = 1.25  # times a lasting acceleration that is always allowed, since only a slower way could lessen that
# Seconds.
FORCE_SMOOTHING = 0.025
REACTION = 0.28  # a push is spread over about this long on either side, as a body falls about its ankles
TIP_SECONDS = 0.45
SETTLED = (0.2, 0.55)  # into a stand, between which the body comes to be left as it is
SHORTEST_STAND = 0.25
LEAN_SMOOTHING = 0.12
LIFT_SMOOTHING = 0.08
RETURN_SECONDS = 0.6  # in which the body is back where it was, for steady travel or a mark
# Metres, for a body of adult size.
TIP = 0.035  # that it goes before a foot lifts to set off, and after the last one lands in a stop
FURTHEST = 0.09  # that the centre of mass is moved
UNSEEN = 0.001

LAST_THIRD = 0.6  # the share of a tip that is in the third of its time next to the step
ITERATIONS = 40


def keep_grip(performance: Performance) -> Performance:
    """Moves the body over its feet by as little as brings its starts, stops and turns within a person's grip."""
    body, fps = performance.body, performance.fps
    if body.legs[0].paw:
        return performance
    centre = smooth(find_centre_of_mass(body, performance.motion.positions), FORCE_SMOOTHING * fps, keep_slope=True)
    shift = _tip_out_of_stands(performance, to_xy(centre)) / body.scale
    centre, is_performed = centre / body.scale + to_xyz(shift), _find_performed_frames(performance)
    stood = distance_to_mask(~performance.contacts.all(axis=1)) / fps
    stirs = smoothstep(np.interp(stood, SETTLED, (1, 0)))
    for first, last in runs(stirs > 0):  # one at a time, so that the length of a wait changes nothing beside it
        if last - first > 2:
            shift[first:last] += _ease_manoeuvres(centre[first:last], is_performed[first:last], fps)
    shift *= stirs * FURTHEST * np.tanh(np.abs(shift) / FURTHEST) / (np.abs(shift) + TINY)
    exact, rows = _find_exact_frames(performance), np.arange(len(shift))
    shift -= look_up(rows, rows[exact], shift[exact]) * ease_around(exact, RETURN_SECONDS * fps)
    return _shift_weight(performance, shift * body.scale) if np.abs(shift).max() > UNSEEN else performance


def _ease_manoeuvres(centre: Array, is_performed: Array, fps: float) -> Array:
    """The complex shifts that keep a (frames, 3) centre of mass within its grip, wherever its travel is not steady."""
    acceleration = np.pad(np.diff(centre, 2, axis=0), ((1, 1), (0, 0)), "edge") * fps**2 / GRAVITY
    push, load = to_xy(acceleration), np.maximum(1 + acceleration[:, 2] / WEIGHTLESS, 0)
    velocity = smooth(derivative(to_xy(centre), fps), STRIDE_SMOOTHING * fps)
    lasting = envelope(np.abs(derivative(velocity, fps)) / GRAVITY, STRIDE_SMOOTHING / 2 * fps)
    manoeuvres = (lasting > STEADY) | (np.abs(velocity) < UNDER_WAY)
    allowed = np.where(is_performed, np.inf, load * np.maximum(EASY_GRIP, HEADROOM * lasting))
    if not (manoeuvres & (np.abs(push) > allowed)).any():
        return np.zeros(len(push), complex)
    return spread_pushes(push, allowed, fps) * ease_around(manoeuvres, RETURN_SECONDS * fps)


def _tip_out_of_stands(performance: Performance, centre: Array) -> Array:
    """The complex shifts with which the `centre` of mass falls into each first step, and settles after each last.

    Only what is lacking is added, so a captured start or stop keeps its own.
    """
    scale, fps, count = performance.body.scale, performance.fps, len(centre)
    tips, reach = np.zeros(count, complex), round(TIP_SECONDS * fps)
    for first, last in runs(performance.contacts.all(axis=1)):
        if last - first < SHORTEST_STAND * fps:
            continue
        for edge, outward in ((first, -1), (last - 1, 1)):
            within, beyond = np.clip(edge + outward * np.array([-round(reach / 3), 2 * reach]), 0, count - 1)
            way = centre[beyond] - centre[edge]
            if abs(way) < UNDER_WAY * scale * 2 * TIP_SECONDS:
                continue
            ahead = way / abs(way)
            lack = TIP * scale - ((centre[edge] - centre[within]) * ahead.conj()).real / LAST_THIRD
            # A bell that is steepest on the edge, and that the next steps take back at half the rate.
            past_peak = 2 * outward * (np.arange(count) - edge) / reach - 1
            bell = np.exp((1 - np.minimum(past_peak, 0) ** 2 - np.maximum(past_peak / 2, 0) ** 2) / 2)
            tips += ahead * np.clip(lack, 0, TIP * scale) * bell
    return tips


def spread_pushes(push: Array, allowed: Array, fps: float) -> Array:
    """The small shifts of a mass, in complex metres, with which its `push` is little more than `allowed` on any frame.

    They minimise |shift|^2 / REACTION^4 + |excess acceleration|^2, by projections with Nesterov's momentum. Each
    step is a linear filter, which is applied to the spectrum.
    """
    count = len(push)
    size = 2 ** int(np.ceil(np.log2(count + 10 * REACTION * fps)))  # so that the two ends do not meet
    push, allowed = np.pad(push, (0, size - count)), np.pad(allowed, (0, size - count), constant_values=np.inf)
    response = -((2 * fps * np.sin(np.pi * np.fft.fftfreq(size))) ** 2)  # of a second difference
    gain = response / (response**2 + REACTION**-4)
    added = ahead = np.zeros(size, complex)
    for n in range(ITERATIONS):
        whole = push + ahead
        spectrum = gain * np.fft.fft(whole * np.minimum(allowed / (np.abs(whole) + TINY), 1) - push)
        added, before = np.fft.ifft(response * spectrum), added
        ahead = added + n / (n + 3) * (added - before)
    return GRAVITY * np.fft.ifft(spectrum)[:count]


def _find_performed_frames(performance: Performance) -> Array:
    """Per frame: whether it is of a clip that is no gait, such as a dodge. That may be as violent as it likes."""
    source = performance.source
    return (source >= 0) & np.isin(performance.library.frames.label[source], (JUMP, OTHER, BANNED))


def _find_exact_frames(performance: Performance) -> Array:
    """Per frame: whether the hips must stay where they are, as on a timed mark and at either end."""
    due = [waypoint.frame for cue in performance.cues for waypoint in cue.waypoints() if waypoint.frame is not None]
    exact = np.isin(performance.frame, due)
    exact[[0, -1]] = True
    return exact


def _shift_weight(performance: Performance, shift: Array) -> Performance:
    """Moves the centre of mass by these complex metres. The body tips from its ankles, and planted feet stay."""
    body, motion = performance.body, performance.motion
    rows = np.flatnonzero(np.abs(shift) > UNSEEN / 10 * body.scale)
    before, hips = motion[rows], performance.hips[rows]
    tip = to_xyz(1j * smooth(shift, LEAN_SMOOTHING * performance.fps)[rows] / body.hip_height)
    rotations = quat.multiply(quat.from_vector(tip[:, None] * share_out_lean(body)[:, None]), before.rotations)
    tipped = body.pose(rotations, hips)
    moved = to_xy(find_centre_of_mass(body, tipped.positions) - find_centre_of_mass(body, before.positions))
    slide = to_xyz((shift[rows] - moved) / CARRIED_BY_HIPS)
    lifted = 1 - envelope(performance.contacts * 1.0, LIFT_SMOOTHING * performance.fps)[rows]
    feet = [
        ik.FootTarget(before.positions[:, leg.ankle] + slide * lifted[:, [n]], before.rotations[:, leg.ankle])
        for n, leg in enumerate(body.legs)
    ]
    return performance.with_rows(rows, ik.solve_legs(body, tipped.translate(slide), feet))
