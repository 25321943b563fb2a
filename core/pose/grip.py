"""The pass that keeps a body's changes of velocity within what its feet can push for.

Blends and stride warps change the velocity abruptly, and as much in the air as on the ground. A real body can only push
along the floor by a share of the weight that it has on it, which is its grip. So it tips over its feet before it sets
off, comes up over them after its last step, and at a run turns and brakes while a foot is down.
"""

from collections.abc import Callable

import numpy as np

from ..arrays import (
    TINY,
    Array,
    derivative,
    distance_to_mask,
    ease_around,
    envelope,
    look_up,
    norm,
    runs,
    smooth,
    smoothstep,
    to_xy,
    to_xyz,
    unit,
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
    shift = to_xyz(_tip_out_of_stands(performance, to_xy(centre)) / body.scale)
    centre, is_performed = centre / body.scale + shift, _find_performed_frames(performance)
    stood = distance_to_mask(~performance.contacts.all(axis=1)) / fps
    stirs = smoothstep(np.interp(stood, SETTLED, (1, 0)))
    for first, last in runs(stirs > 0):  # one at a time, so that the length of a wait changes nothing beside it
        if last - first > 2:
            shift[first:last] += _ease_manoeuvres(centre[first:last], is_performed[first:last], fps)
    shift = unit(shift) * (stirs * FURTHEST * np.tanh(norm(shift) / FURTHEST))[:, None]
    exact, rows = _find_exact_frames(performance), np.arange(len(shift))
    shift -= look_up(rows, rows[exact], shift[exact]) * ease_around(exact, RETURN_SECONDS * fps)[:, None]
    return _shift_weight(performance, shift * body.scale) if np.abs(shift).max() > UNSEEN else performance


def _ease_manoeuvres(centre: Array, is_performed: Array, fps: float) -> Array:
    """The shifts that keep a (frames, 3) centre of mass within its grip, wherever its travel is not steady.

    A run that is quickened for a bend would fall faster than things do, so its bounce is lessened first.
    """
    velocity = smooth(derivative(to_xy(centre), fps), STRIDE_SMOOTHING * fps)
    lasting = envelope(np.abs(derivative(velocity, fps)) / GRAVITY, STRIDE_SMOOTHING / 2 * fps)
    manoeuvres = (lasting > STEADY) | (np.abs(velocity) < UNDER_WAY)
    if not manoeuvres.any():
        return np.zeros_like(centre)
    least = np.where(is_performed, -np.inf, -1)
    rise = spread_excess(centre[:, 2], lambda upward: np.minimum(upward.real - least, 0), fps).real
    load = np.maximum(1 + _measure_acceleration(centre[:, 2] + rise, fps) / WEIGHTLESS, 0)
    allowed = np.where(is_performed, np.inf, load * np.maximum(EASY_GRIP, HEADROOM * lasting))
    shift = spread_excess(to_xy(centre), lambda push: push * np.maximum(1 - allowed / (np.abs(push) + TINY), 0), fps)
    return to_xyz(shift, rise) * ease_around(manoeuvres, RETURN_SECONDS * fps)[:, None]


def _measure_acceleration(track: Array, fps: float) -> Array:
    """As a share of gravity. There is none on the first frame or the last."""
    return np.pad(np.diff(track, 2), 1) * fps**2 / GRAVITY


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


def spread_excess(track: Array, find_excess: Callable[[Array], Array], fps: float) -> Array:
    """The small shifts of a complex track that leave little excess in its acceleration, and leave its ends alone.

    They minimise |shift|^2 / REACTION^4 + |excess|^2, by projections with Nesterov's momentum. Each step is a linear
    filter, which is applied to the spectrum of the track continued upside down.
    """
    count, own = len(track), _measure_acceleration(track, fps)
    added = ahead = np.zeros(count, complex)
    if not find_excess(own).any():
        return added
    response = -((2 * fps * np.sin(np.pi * np.fft.fftfreq(2 * count - 2))) ** 2)  # of a second difference
    gain = response / (response**2 + REACTION**-4)
    for n in range(ITERATIONS):
        wanted = ahead - find_excess(own + ahead)
        spectrum = gain * np.fft.fft(np.concatenate([wanted, -wanted[-2:0:-1]]))
        added, before = np.fft.ifft(response * spectrum)[:count], added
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
    """Moves the centre of mass by (frames, 3) metres. The body tips from its ankles, and planted feet stay."""
    body, motion = performance.body, performance.motion
    rows = np.flatnonzero(norm(shift) > UNSEEN / 10 * body.scale)
    before, hips = motion[rows], performance.hips[rows]
    tip = to_xyz(1j * smooth(to_xy(shift), LEAN_SMOOTHING * performance.fps)[rows] / body.hip_height)
    rotations = quat.multiply(quat.from_vector(tip[:, None] * share_out_lean(body)[:, None]), before.rotations)
    tipped = body.pose(rotations, hips)
    moved = find_centre_of_mass(body, tipped.positions) - find_centre_of_mass(body, before.positions)
    slide = (shift[rows] - moved * [1, 1, 0]) / CARRIED_BY_HIPS
    lifted = 1 - envelope(performance.contacts * 1.0, LIFT_SMOOTHING * performance.fps)[rows]
    feet = [
        ik.FootTarget(before.positions[:, leg.ankle] + slide * lifted[:, [n]], before.rotations[:, leg.ankle])
        for n, leg in enumerate(body.legs)
    ]
    return performance.with_rows(rows, ik.solve_legs(body, tipped.translate(slide), feet))
