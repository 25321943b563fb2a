"""Where a preview's camera is, and what it looks at. Lengths are in metres."""

from collections.abc import Sequence

import bpy
import numpy as np

from ...core.arrays import Array, Z, interpolate, smooth, to_xy, to_xyz
from ...core.body import stance
from ..export.file_skeleton import LANDMARK_ROLES
from ..export.recording import Recording
from ..scratch import scene_fps
from ..units import metres_per_unit
from .preview_render import NAME

# Degrees from the way of travel, and above the floor.
VIEWS = {"follow": (-55, 16), "side": (-90, 2), "front": (0, 4), "above": (-120, 40)}
NEAREST = 0.1  # metres from the camera at which an adult's preview begins to show things
FURTHEST = 2000  # metres, likewise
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
CROWD_RISE = np.radians(28)  # any lower, and walkers hide each other


def add_camera(scene: bpy.types.Scene, scale: float) -> None:
    camera = bpy.data.cameras.new(NAME)
    camera.lens = LENS
    camera.sensor_width = SENSOR
    camera.clip_start = NEAREST * scale / metres_per_unit()
    camera.clip_end = FURTHEST * scale / metres_per_unit()
    scene.camera = bpy.data.objects.new(NAME, camera)
    scene.collection.objects.link(scene.camera)


def plan_camera(
    recordings: Sequence[Recording], frames: Sequence[int], view: str, scale: float, aspect: float, is_movie: bool
) -> tuple[Array, Array]:
    """The (frames, 3) eyes and aims of a camera that is close on one walker, or still over all of a crowd's ground.

    `scale` is the largest character's size beside an adult's, and `aspect` the picture's width over its height.
    """
    (bearing, rise), track, fps = np.radians(VIEWS[view]), recordings[0].ground, scene_fps()
    if len(recordings) > 1:
        covered = np.concatenate([recording.ground for recording in recordings])
        ground = np.tile((covered.min(axis=0) + covered.max(axis=0)) / 2, (len(frames), 1))
        course = np.full(len(frames), np.angle(to_xy(track[-1] - track[0])))
        width = max(CROWD_SHARE * np.ptp(covered, axis=0).max(), SMALLEST_CROWD * scale)
        rise = max(rise, CROWD_RISE)
    else:
        rows = np.array(frames, np.int64) - recordings[0].take.frame_start
        headings = stance.measure_headings(recordings[0].samples.landmarks, LANDMARK_ROLES)
        seconds = MOVIE_TURN_SMOOTHING if is_movie else SHEET_TURN_SMOOTHING
        ground = interpolate(smooth(track, AIM_SMOOTHING * fps, keep_slope=True), rows)
        course = interpolate(smooth(_measure_course(to_xy(track), headings, scale), seconds * fps), rows)
        width = ONE_WALKER * scale * max(aspect, 1)
    aims = ground + AIM_HEIGHT * scale * Z
    towards_eye = to_xyz(np.exp(1j * (course + bearing)) * np.cos(rise), np.sin(rise))
    return aims + width * LENS / SENSOR * towards_eye, aims


def _measure_course(places: Array, headings: Array, scale: float) -> Array:
    """The way of travel on each frame, from stride to stride. With no travel, the way that the body first faces."""
    strides = [0]
    for frame, place in enumerate(places):
        if abs(place - places[strides[-1]]) > STRIDE * scale:
            strides.append(frame)
    if len(strides) == 1:
        return np.full(len(places), headings[0])
    return np.interp(np.arange(len(places)), strides, np.unwrap(np.angle(np.gradient(places[strides]))))
