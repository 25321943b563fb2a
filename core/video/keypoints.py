"""OpenPose's keypoints: where they are on a body, and where a camera sees them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..arrays import TINY, Array, dot, unit
from ..body.anatomy import ARM, LEG
from ..body.body import Body
from ..body.parts import find_eyes
from .presets import Size

NAMES = (
    "nose",
    "neck",
    *(f"{part}.{side}" for parts in (ARM, LEG) for side in "RL" for part in parts),
    "eye.R",
    "eye.L",
    "ear.R",
    "ear.L",
    "toe.L",
    "toe.R",
)
WITHOUT_TOES = 18  # keypoints
NECK = NAMES.index("neck")
SHOULDERS = [NAMES.index("upper_arm.R"), NAMES.index("upper_arm.L")]

# Each point's place in the box around the head, from -1 to 1, and the degrees to the left that the skin faces there.
FACE = {
    "nose": ((1.0, 0.0, -0.15), 0),
    "eye.R": ((0.8, -0.4, 0.1), -30),
    "eye.L": ((0.8, 0.4, 0.1), 30),
    "ear.R": ((-0.1, -1.0, -0.05), -60),
    "ear.L": ((-0.1, 1.0, -0.05), 60),
}
ADULT_HEAD = np.array([[-0.075, -0.075, -0.03], [0.12, 0.075, 0.2]])  # metres from its joint: the box's corners
FEWEST_HEAD_VERTICES = 8
STRAY_PERCENT = 2  # of a head's vertices, on each side, such as a horn's or a hat brim's
TURNED_AWAY = np.cos(np.radians(107))  # between the skin and the way to the camera, beyond which a point is hidden


class KeypointAnchor(NamedTuple):
    """How a keypoint rides on a joint. Vectors are in the stance."""

    joint: int
    offset: Array = np.zeros(3)
    normal: Array = np.zeros(3)  # of the skin; zero for a point that is seen from every side


class Keypoints(NamedTuple):
    """One character's keypoints in the world."""

    points: Array  # (frames, NAMES, 3); NaN for what the body lacks, and while it is hidden
    normals: Array  # (frames, NAMES, 3)


class CameraViews(NamedTuple):
    """The camera on each frame."""

    matrices: Array  # (frames, 4, 4): from the world to clip space
    eyes: Array  # (frames, 4): homogeneous, so that an orthographic camera's is the direction towards it


def find_anchors(body: Body, head_skin: Array) -> dict[str, KeypointAnchor]:
    """Anchors a biped's keypoints, by name. `head_skin` is the head's (n, 3) vertices from its joint, in stance."""
    anchors = {name: KeypointAnchor(body.roles[name]) for name in NAMES if name in body.roles}
    for leg in body.legs:
        anchors.setdefault(leg.name.replace("foot", "toe"), KeypointAnchor(leg.ankle, leg.ball))
    if not body.has_arms:
        anchors["neck"] = KeypointAnchor(body.neck[0] if body.neck else body.chest)
    if "head" in body.roles:
        anchors |= _find_face_anchors(body, head_skin)
    return anchors


def _find_face_anchors(body: Body, skin: Array) -> Iterator[tuple[str, KeypointAnchor]]:
    head, rest = body.roles["head"], body.skeleton.rest
    low, high = ADULT_HEAD * body.scale
    if len(skin) >= FEWEST_HEAD_VERTICES:
        low, high = np.percentile(skin, [STRAY_PERCENT, 100 - STRAY_PERCENT], axis=0)
    eyeballs = dict(zip(("eye.L", "eye.R"), find_eyes(body), strict=False))
    for name, (place, degrees) in FACE.items():
        offset = (low + high) / 2 + np.array(place) * (high - low) / 2
        if name in eyeballs:
            offset = rest[eyeballs[name]] - rest[head]
        bearing = np.radians(degrees)
        yield name, KeypointAnchor(head, offset, np.array([np.cos(bearing), np.sin(bearing), 0]))


def project(keypoints: Keypoints, views: CameraViews, size: Size) -> Array:
    """Projects keypoints to (frames, NAMES, 2) pixels from the top left corner, or NaN where they are not seen."""
    points = keypoints.points.copy()
    between_shoulders = points[:, SHOULDERS].mean(axis=1)
    points[:, NECK] = np.where(np.isnan(between_shoulders), points[:, NECK], between_shoulders)

    clip = np.einsum("fij,fpj->fpi", views.matrices[..., :3], points) + views.matrices[:, None, :, 3]
    in_view = (np.abs(clip[..., :3]) < clip[..., 3:]).all(axis=-1)
    to_camera = unit(views.eyes[:, None, :3] - points * views.eyes[:, None, 3:])
    seen = in_view & (dot(unit(keypoints.normals), to_camera) > TURNED_AWAY)

    across = clip[..., :2] / np.maximum(clip[..., 3:], TINY)
    pixels = (1 + across * [1, -1]) / 2 * size
    return np.where(seen[..., None], pixels, np.nan)


def to_openpose(people: Array, size: Size) -> dict[str, Any]:
    """One frame of OpenPose's JSON, from (people, keypoints, 2) pixels. Whoever is not seen at all is left out."""
    listed = []
    for number, pixels in enumerate(people):
        seen = ~np.isnan(pixels[:, 0])
        if seen.any():
            triples = np.c_[np.nan_to_num(pixels).round(2), seen]
            listed.append({"person_id": [number], "pose_keypoints_2d": triples.ravel().tolist()})
    return {"people": listed, "canvas_width": size[0], "canvas_height": size[1]}
