"""Takes the trembling out of a clip from video or a generator, and leaves its impacts sharp.

Every half second of each joint's motion is split into cosines. Jitter is in all of them, weakly and all the time, so
each is scaled by how far it stands above that. An impact stands far above it, and is kept. This is the sliding DCT
shrinkage of image denoising: a threshold gives a first estimate, and that gives the gains of a Wiener filter.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import TINY, Array, dot, unit
from ..body.body import Body
from ..motion import quat
from ..motion.skeleton import Motion
from .frames import RATE

SPAN = 16  # frames
# Hz. A body hardly moves as quickly as the first, and noise that was made at 20 frames a second still does.
NOISE_BAND = (7.5, 10.5)
MOTION_BAND = (2.5, 5.5)
QUIET_PERCENTILE = 20  # of the spans, so that those with an impact do not count
QUIET_SHARE = 0.55  # of its mean energy, that noise has at that percentile
LEAST_JITTER = 0.0016  # metres along each axis, on the usual joint of a body of adult size,
OWN_SHARE = 0.07  # beyond this share of its motion, which a sprint has in the noise's band too
MARGIN = 8.0  # times the noise's energy, under which a cosine is dropped
LONE_MARGIN = 20.0  # likewise along one axis, where noise varies more and its quiet spans are quieter

_TIMES = (np.arange(SPAN) + 0.5) / SPAN
_FREQUENCIES = np.arange(SPAN) * RATE / (2 * SPAN)
_COSINES = unit(np.cos(np.pi * np.arange(SPAN)[:, None] * _TIMES))
_TAPER = np.sin(np.pi * _TIMES) ** 2
_PARABOLAS = np.linalg.qr(np.vander(_TIMES, 3))[0].T


def remove_jitter(body: Body, motion: Motion) -> Motion:
    """The motion denoised. A clip that does not tremble throughout is returned as it is."""
    if len(motion) < SPAN or _measure_jitter(motion.positions[:, body.landmarks]) < LEAST_JITTER * body.scale:
        return motion
    rotations = quat.unroll(motion.rotations)
    steady = np.stack([_denoise(joint) for joint in rotations.swapaxes(0, 1)], axis=1)
    hips = body.hips(motion.positions)
    height = _denoise(hips[:, 2:], LONE_MARGIN)  # by itself, so that a landing need only stand above its own noise
    return body.pose(unit(steady), np.c_[_denoise(hips)[:, :2], height])


def _measure_jitter(points: Array) -> float:
    """The deviation of the usual point's noise, along each axis."""
    deviations = []
    for point in points.swapaxes(0, 1):
        _, rest = _detrend(point)
        noise, own = (np.sqrt(_measure_noise_energy(rest, band)) for band in (NOISE_BAND, MOTION_BAND))
        deviations.append(noise - OWN_SHARE * own)
    return float(np.median(deviations) / np.sqrt(3))


def _detrend(values: Array) -> tuple[Array, Array]:
    """Each span of (frames, n) values as a parabola and the rest, or travel would have a share in every cosine."""
    spans = sliding_window_view(values, SPAN, axis=0).swapaxes(1, 2)
    trend = _reconstruct(_project_onto(spans, _PARABOLAS), _PARABOLAS)
    return trend, spans - trend


def _project_onto(spans: Array, curves: Array) -> Array:
    return np.einsum("stn,ct->scn", spans, curves)


def _reconstruct(weights: Array, curves: Array) -> Array:
    return np.einsum("scn,ct->stn", weights, curves)


def _measure_noise_energy(rest: Array, band: tuple[float, float]) -> float:
    """The energy in each cosine of the band, if the quiet spans hold only noise. Tapering keeps slower motion out."""
    cosines = _COSINES[(band[0] <= _FREQUENCIES) & (band[1] >= _FREQUENCIES)]
    weights = _project_onto(rest, unit(cosines * _TAPER))
    return float(np.percentile(dot(weights, weights).mean(axis=1), QUIET_PERCENTILE)) / QUIET_SHARE


def _denoise(values: Array, margin: float = MARGIN) -> Array:
    trend, rest = _detrend(values)
    noise = _measure_noise_energy(rest, NOISE_BAND) + TINY**2
    weights = _project_onto(rest, _COSINES)

    def apply_gains(gains: Array) -> Array:
        return _overlap_add(trend + _reconstruct(weights * gains[..., None], _COSINES))

    first = apply_gains(1 - (margin * noise / np.maximum(dot(weights, weights), margin * noise)) ** 2)
    estimate = _project_onto(_detrend(first)[1], _COSINES)
    energy = dot(estimate, estimate)
    return apply_gains(energy / (energy + noise))


def _overlap_add(spans: Array) -> Array:
    """Each frame from all the spans that hold it, and most from those that have it in their middle."""
    count = len(spans)
    total = np.zeros((count + SPAN - 1, spans.shape[2]))
    for offset, weight in enumerate(_TAPER):
        total[offset : offset + count] += weight * spans[:, offset]
    return total / np.convolve(np.ones(count), _TAPER)[:, None]
