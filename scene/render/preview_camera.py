"""Where a preview's camera is, and what it looks at. Lengths are in metres."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array, Z, interpolate, smooth, to_xy, to_xyz


class CameraAngle(NamedTuple):
    bearing: float  # degrees from the way of travel
    rise: float  # degrees above the floor


class Framing(NamedTuple):
    view: CameraAngle
    scale: float  # of the largest character, beside an adult
    aspect: float  # the picture's width over its height
    fps: float
    is_movie: bool


class CameraPath(NamedTuple):
    eyes: Array  # (frames, 3)
    aims: Array  # (frames, 3)


VIEWS = {
    "follow": CameraAngle(-55, 16),
    "side": CameraAngle(-90, 2),
    "front": CameraAngle(0, 4),
    "above": CameraAngle(-120, 40),
}
LENS = 50  # millimetres
SENSOR = 36  # millimetres, across the picture's longer side
AIM_HEIGHT = 0.85  # metres: an adult's hips
AIM_SMOOTHING = 0.4  # seconds; takes out the sway of each step
MOVIE_TURN_SMOOTHING = 2.0  # seconds; the camera swings round a corner slowly
SHEET_TURN_SMOOTHING = 0.1  # seconds; each still is seen from the bearing that was asked for
STRIDE = 0.7  # metres: any less travel than this may be swaying on the spot
ONE_WALKER = 2.2  # metres across the picture's shorter side
SMALLEST_CROWD = 6.0  # metres across the picture
CROWD_SHARE = 0.9  # of a crowd's ground that is across the picture, since it is seen at a slant
CROWD_RISE = 28  # degrees: any lower, and walkers hide each other


def follow_walker(track: Array, headings: Array, at: Array, framing: Framing) -> CameraPath:
    """A camera close on one walker. `track` is the ground under its hips on each frame, and `at` the frames shown."""
    aims = interpolate(smooth(track, AIM_SMOOTHING * framing.fps, keep_slope=True), at)
    seconds = MOVIE_TURN_SMOOTHING if framing.is_movie else SHEET_TURN_SMOOTHING
    course = interpolate(smooth(_measure_course(to_xy(track), headings, framing.scale), seconds * framing.fps), at)
    width = ONE_WALKER * framing.scale * max(framing.aspect, 1)
    return _look_at(aims, course, framing.view, width, framing.scale)


def overlook_crowd(tracks: Sequence[Array], count: int, framing: Framing) -> CameraPath:
    """A still camera over all of a crowd's ground, for `count` frames."""
    ground = np.concatenate(tracks)
    middle = (ground.min(axis=0) + ground.max(axis=0)) / 2
    course = np.angle(to_xy(tracks[0][-1] - tracks[0][0]))
    width = max(CROWD_SHARE * np.ptp(ground, axis=0).max(), SMALLEST_CROWD * framing.scale)
    view = framing.view._replace(rise=max(framing.view.rise, CROWD_RISE))
    return _look_at(np.tile(middle, (count, 1)), np.full(count, course), view, width, framing.scale)


def _look_at(ground: Array, course: Array, view: CameraAngle, width: float, scale: float) -> CameraPath:
    bearing, rise = np.radians(view)
    aims = ground + AIM_HEIGHT * scale * Z
    towards_eye = to_xyz(np.exp(1j * (course + bearing)) * np.cos(rise), np.sin(rise))
    return CameraPath(aims + width * LENS / SENSOR * towards_eye, aims)


def _measure_course(places: Array, headings: Array, scale: float) -> Array:
    """The way of travel on each frame, from stride to stride. With no travel, the way that the body first faces."""
    strides = [0]
    for frame, place in enumerate(places):
        if abs(place - places[strides[-1]]) > STRIDE * scale:
            strides.append(frame)
    if len(strides) == 1:
        return np.full(len(places), headings[0])
    return np.interp(np.arange(len(places)), strides, np.unwrap(np.angle(np.gradient(places[strides]))))
