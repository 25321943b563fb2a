"""Where outside motion, such as a performed clip, a locked range or another engine's, can meet the library's."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..clips.corpus import find_landmark_points
from ..clips.frames import WINDOW, Frames
from ..clips.labels import IDLE, pack_labels
from ..clips.motion_classes import MotionClass
from ..transitions import prune
from ..transitions.distance import PointClouds, distance_table, distances, make_clouds
from ..transitions.edges import SPACING
from .library import MotionLibrary
from .styles import find_class_label

CHOICES = 40  # nodes
NEARLY_AS_GOOD = 1.5  # times the best distance, and SLACK more
SLACK = 0.02  # metres RMS
COMPARED = 1500  # windows of a gait that a performed clip is held against
LEAD_PER_FRAME = 0.000226  # metres RMS of mismatch that playing one frame less of a clip is worth


class JoinCosts(NamedTuple):
    """Per node: the distance to the outside motion, inf if it is no choice, and the frame where they meet."""

    distance: Array
    frame: Array


def make_pose_clouds(library: MotionLibrary, frames: Frames, starts: Array) -> PointClouds:
    return make_clouds(find_landmark_points(library.body, frames), *frames.track(), starts, library.body.scale)


def find_meeting_nodes(library: MotionLibrary, gait: int) -> Array:
    """Per node: whether outside motion may meet this gait there."""
    graph = library.graph
    leads_to_gait = np.isfinite(graph.metres_to(graph.core(gait), pack_labels(gait, IDLE)))
    return np.isin(graph.label, [gait, IDLE]) & (graph.connectivity <= prune.LINK) & leads_to_gait


def find_entries(library: MotionLibrary, before: Frames, usable: Array) -> JoinCosts:
    """Where motion that ends with `before` can enter the library. Each frame stands for the last of `before`."""
    window = before[np.maximum(np.arange(-WINDOW, 0) + len(before), 0)]
    return _find_closest_windows(library, window, usable, -np.arange(SPACING), WINDOW - 1)


def find_exits(library: MotionLibrary, after: Frames, usable: Array) -> JoinCosts:
    """Where the library can lead into motion that begins with `after`. Each frame stands for the first of `after`."""
    window = after[np.minimum(np.arange(WINDOW), len(after) - 1)]
    return _find_closest_windows(library, window, usable, np.arange(1, SPACING + 1), 0)


def _find_closest_windows(
    library: MotionLibrary, window: Frames, usable: Array, offsets: Array, place_in_window: int
) -> JoinCosts:
    graph, nodes = library.graph, np.flatnonzero(usable)
    starts = np.clip(graph.nodes[nodes, None] + offsets - place_in_window, 0, len(library) - 1)
    fits = library.can_open_window[starts] & (library.clip_of[starts] == library.clip_of[graph.nodes[nodes], None])
    cloud = make_pose_clouds(library, window, np.zeros(1, np.int64))
    apart = np.where(fits, distances(graph.clouds, cloud)[starts], np.inf)
    distance = np.full(len(graph.nodes), np.inf)
    distance[nodes] = apart.min(axis=1)
    frame = graph.nodes.copy()
    frame[nodes] += offsets[apart.argmin(axis=1)]
    last_choice = np.sort(distance)[min(CHOICES, len(distance) - 1)]
    worst = min(last_choice, NEARLY_AS_GOOD * distance.min() + SLACK)
    return JoinCosts(np.where(distance <= worst, distance, np.inf), frame)


def find_gait_entry(library: MotionLibrary, before: Frames, gait: int) -> tuple[int, float]:
    """The frame in or before a gait that is most like the last of `before`, and how far from it in metres RMS."""
    distance, frame = find_entries(library, before, find_meeting_nodes(library, gait))
    return int(frame[distance.argmin()]), float(distance.min())


def find_gait_exits(library: MotionLibrary, after: Frames, gait: int) -> tuple[Array, Array]:
    """The frames in or after a gait that are most like the first of `after`, and how far from it in metres RMS."""
    ways = find_exits(library, after, find_meeting_nodes(library, gait))
    found = np.isfinite(ways.distance)
    return ways.frame[found], ways.distance[found]


def find_nearest_stand(library: MotionLibrary, before: Frames) -> tuple[int, float]:
    """The one of `library.stands` that is most like the end of `before`, and how far from it in metres RMS."""
    distance = find_entries(library, before, library.graph.can_idle).distance
    return int(library.graph.nodes[distance.argmin()]), float(distance.min())


def find_part_to_perform(library: MotionLibrary, name: str, gait: int) -> tuple[Frames, int]:
    """The part of a clip to perform, and the frame in it that is its point: where it is least like the gait.

    It begins and ends where the clip is most like the gait or standing, as near its point as is nearly as good.
    The gait counts in its plain form, or the middle of a bow would pass for an old man's walk.
    """
    plain = find_class_label(library, MotionClass(library.motion_classes[gait].gait))
    gait = gait if plain is None else plain
    graph, clip = library.graph, library.frames[library.clip(name)]
    if len(clip) < 3 * WINDOW:
        return clip, len(clip) // 2
    starts = np.arange(0, len(clip) - WINDOW + 1, 2)
    usual = find_meeting_nodes(library, gait) & (graph.connectivity == prune.CORE)
    known = graph.nodes[usual & library.can_open_window[graph.nodes]]
    known = known[:: 1 + len(known) // COMPARED]
    strangeness = distance_table(make_pose_clouds(library, clip, starts), graph.clouds[known]).min(axis=1)
    if strangeness.max() < NEARLY_AS_GOOD * graph.threshold:  # the gait holds it all, so no part is more to the point
        return clip, len(clip) // 2
    peak = int(strangeness.argmax())
    cost = strangeness + LEAD_PER_FRAME * np.abs(starts - starts[peak])
    first = starts[cost[: peak + 1].argmin()]
    last = starts[peak + cost[peak:].argmin()] + WINDOW
    return clip[first:last], int(starts[peak] + WINDOW // 2 - first)
