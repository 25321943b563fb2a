"""Where a leader who is animated already goes, as Blender plays it."""

import bpy
import numpy as np

from ...core.arrays import Array, interpolate, sliding_windows, smooth
from ...core.body.body import Body
from ...core.body.clearance import Bulk, Clearance
from ...core.request.route import Route
from ...core.request.shot import Clock
from ...core.work import Work
from .. import object_state
from ..crowd import heroes
from ..keys import layers
from ..library import building
from ..scratch import scene_fps

STEP_SECONDS = 0.4  # on either side of any moment, within which a foot is flat on the floor
# Metres, for a body of adult size.
LEVEL = 0.12  # a floor that seems to rise by less is level
USUAL_STEP = 0.7


def find_frame_range(leader: bpy.types.Object) -> tuple[int, int]:
    """The first and last frame of a leader's actions, or of the scene if something else moves it."""
    scene, playing = bpy.context.scene, [layer for layer in layers.playing(leader) if not layer.is_home]
    if not playing or object_state.is_carried(leader):
        return scene.frame_start, scene.frame_end
    return round(min(layer.first for layer in playing)), round(max(layer.last for layer in playing))


def read_leader_route(leader: bpy.types.Object, first: int, last: int, size: float) -> Work[tuple[Route, Bulk]]:
    """A leader's route, a point a frame from time zero, and its bulk. A thing with no body counts as of this size."""
    times = np.arange(last - first + 1) / scene_fps()
    (seen,) = yield from heroes.track_heroes([leader], Clock(first, scene_fps()), last)
    points = interpolate(seen.points, times * heroes.RATE)
    rig = yield from building.load_rig_if_body(leader)
    if rig is None:
        girth = seen.girth
        disc = Bulk(size, radius=girth, left=girth, right=girth, front=girth, back=girth, step=0.0)
        return Route(leader.name, times, points), disc
    points[:, 2] = _estimate_floor(points[:, 2], rig.body)
    return Route(leader.name, times, points), Clearance(rig.body).measure_bulk(USUAL_STEP * rig.body.scale)


def _estimate_floor(ankles: Array, body: Body) -> Array:
    """The floor's height on each frame, from that of the lowest ankle."""
    reach = round(STEP_SECONDS * scene_fps())
    soles = ankles - min(body.skeleton.rest[leg.ankle, 2] for leg in body.legs)
    floor = smooth(sliding_windows(soles, reach).min(axis=1), reach / 2)
    return np.full(len(floor), np.median(floor)) if np.ptp(floor) < LEVEL * body.scale else floor
