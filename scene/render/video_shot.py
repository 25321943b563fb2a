"""A shot for a control video: takes and cameras as the scene plays them, on doubles."""

from collections.abc import Sequence
from dataclasses import dataclass

import bpy
import numpy as np

from ...core.bulk import batches
from ...core.errors import StridepathError
from ...core.motion import matrices
from ...core.video.keypoints import CameraViews
from ...core.video.presets import Size
from ...core.work import Progress, Work
from ..doubles import Copies, copy_follower, list_leaders, make_double
from ..drivers import keep_evaluated
from ..keys.takes import Take
from ..rig.outfit import Outfit
from ..scratch import discard_new_data, evaluate_scene, exists, use_scratch_scene

FRAMES_PER_SLICE = 30


@dataclass(frozen=True, eq=False)
class VideoShot:
    actors: list[tuple[Take, Outfit]]
    times: list[float]  # the scene's frame for each picture
    cameras: list[bpy.types.Object]  # likewise
    size: Size
    pixel_aspect: float  # a pixel's width over its height


def check_camera(scene: bpy.types.Scene) -> None:
    if scene.camera is None and not _find_camera_cuts(scene):
        raise StridepathError("A control video is seen from the scene's camera, and the scene has none. Add one")


def choose_cameras(scene: bpy.types.Scene, times: Sequence[float]) -> list[bpy.types.Object]:
    """The camera at each time, as Blender chooses it: that of the last marker so far, and before any the first's."""
    check_camera(scene)
    cuts = _find_camera_cuts(scene) or {0: scene.camera}
    first = min(cuts)
    cameras = [cuts[max((frame for frame in cuts if frame <= int(time)), default=first)] for time in times]
    for camera in dict.fromkeys(cameras):
        if camera.type != "CAMERA" or camera.data.type not in ("PERSP", "ORTHO"):
            raise StridepathError(f"{camera.name!r} is not a perspective or orthographic camera. Choose one that is")
    return cameras


def _find_camera_cuts(scene: bpy.types.Scene) -> dict[int, bpy.types.Object]:
    markers = [marker for marker in scene.timeline_markers if marker.camera and not marker.camera.hide_render]
    return {marker.frame: marker.camera for marker in reversed(markers)}


def add_cameras(scene: bpy.types.Scene, shot: VideoShot, doubles: dict[Outfit, Outfit]) -> Copies:
    """Copies of the shot's cameras, which follow the doubles wherever the originals follow the characters."""
    replaced: Copies = {}
    for outfit, double in doubles.items():
        replaced |= zip(outfit.parts, double.parts, strict=True)
    copies = {camera: copy_follower(camera, replaced) for camera in _require_cameras(shot)}
    for copy in copies.values():
        keep_evaluated(copy)
        scene.collection.objects.link(copy)
    return copies


def _require_cameras(shot: VideoShot) -> list[bpy.types.Object]:
    if not all(exists(camera) for camera in shot.cameras):
        raise StridepathError("The camera was deleted while it was being read. Try again")
    return list(dict.fromkeys(shot.cameras))


def read_views(shot: VideoShot) -> Work[CameraViews]:
    leaders = {leader for camera in _require_cameras(shot) for leader in list_leaders(camera)}
    followed = [(take, outfit) for take, outfit in shot.actors if leaders.intersection(outfit.parts)]
    views = []
    for batch in batches(len(shot.times), FRAMES_PER_SLICE):
        with discard_new_data(), use_scratch_scene() as scene:
            copies = add_cameras(scene, shot, {outfit: make_double(take, outfit) for take, outfit in followed})
            for time, camera in zip(shot.times[batch], shot.cameras[batch], strict=True):
                views.append(_read_view(copies[camera], evaluate_scene(scene, time), shot))
        yield Progress("Following the camera", batch.start / len(shot.times))
    return CameraViews(*map(np.array, zip(*views, strict=True)))


def _read_view(camera: bpy.types.Object, graph: bpy.types.Depsgraph, shot: VideoShot) -> CameraViews:
    """The camera's projection and eye on one frame."""
    shown = camera.evaluated_get(graph)
    world = np.array(shown.matrix_world.normalized(), np.float64)  # a render ignores the camera's scale
    projection = shown.calc_matrix_camera(graph, x=shot.size[0], y=shot.size[1], scale_x=shot.pixel_aspect)
    eye = world[:, 2] if shown.data.type == "ORTHO" else world[:, 3]
    return CameraViews(np.array(projection) @ matrices.inverse(world), eye)
