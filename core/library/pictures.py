"""Pictures of a library, as (SIZE, SIZE, 3) colours from 0 to 1, the bottom row first."""

import numpy as np

from ..arrays import Array
from ..clips.frames import RATE, WINDOW
from ..transitions import prune
from ..transitions.distance import distance_table
from .library import MotionLibrary

LABEL_COLOURS = np.array(
    [
        (0.6, 0.6, 0.6),  # idle
        (0.3, 0.8, 0.35),  # walk
        (1, 0.5, 0.15),  # run
        (0.3, 0.5, 1),  # backward
        (0.2, 0.85, 0.85),  # sideways
        (0.7, 0.5, 0.3),  # crouch
        (1, 0.9, 0.2),  # jump
        (0.75, 0.4, 0.9),  # other
        (0.5, 0.1, 0.1),  # banned
        (1, 0.5, 0.7),  # the artist's own
    ]
)
CONNECTIVITY_COLOURS = np.array([(0.3, 0.8, 0.35), (0.3, 0.6, 1), (0.9, 0.85, 0.3), (1, 0.5, 0.15), (0.9, 0.2, 0.2)])
TRANSITION_COLOUR = np.array([0.1, 0.8, 0.2])
CHOSEN_COLOUR = np.array([1, 0.3, 0.1])
BACKGROUND = 0.12
GRID = 0.25
SIZE = 256  # pixels along a side
TURN_RANGE = 180  # degrees a second, to either side
BAR_SHARE = 0.75  # of a clip's rows; the rest is a gap


def pick_label_colours(labels: Array) -> Array:
    return LABEL_COLOURS[np.minimum(labels, len(LABEL_COLOURS) - 1)]


def draw_coverage(library: MotionLibrary, top_speed: float) -> Array:
    """A dot for each usable frame, in its label's colour: left turns to the left, and speed upward."""
    used = np.flatnonzero((library.connectivity <= prune.LINK) & ~library.synthesized)
    picture = np.full((SIZE, SIZE, 3), BACKGROUND)
    picture[:, :: SIZE // 4] = picture[:: SIZE // 4] = GRID
    x = 0.5 - np.degrees(library.frames.turn[used]) * RATE / (2 * TURN_RANGE)
    y = library.speed[used] / top_speed
    _draw_dots(picture, x, y, pick_label_colours(library.frames.label[used]), 0)
    return picture


def draw_pruning(library: MotionLibrary) -> Array:
    """A bar for each clip, the first on top, in the colours of its frames' connectivity."""
    clips = np.flatnonzero([not (clip.synthesized or clip.mirrored) for clip in library.clips])
    rows = (np.arange(SIZE)[::-1] + 0.5) * len(clips) / SIZE
    clip = clips[rows.astype(np.int64)]
    lengths = np.diff(library.bounds)[clip]
    frames = (np.arange(SIZE) * np.percentile(lengths, 95) / SIZE).astype(np.int64)
    no_room_for_gaps = len(clips) > SIZE / 3
    in_bar = (rows % 1 < BAR_SHARE) | no_room_for_gaps
    inside = (frames < lengths[:, None]) & in_bar[:, None]
    connectivity = library.connectivity[np.minimum(library.bounds[clip, None] + frames, len(library) - 1)]
    return np.where(inside[..., None], CONNECTIVITY_COLOURS[connectivity], BACKGROUND)


def draw_distances(library: MotionLibrary, from_clip: str, to_clip: str, edges: list[int], chosen: list[int]) -> Array:
    """Pose distances, with `from_clip` rightward and `to_clip` upward. Light is alike, and dots mark these edges."""
    graph = library.graph
    left, entered = library.clip(from_clip), library.clip(to_clip)
    width, height = (max(span.stop - span.start - WINDOW + 1, 1) for span in (left, entered))
    across = left.start + np.arange(SIZE) * width // SIZE
    up = entered.start + np.arange(SIZE) * height // SIZE
    likeness = np.exp(-distance_table(graph.clouds[up], graph.clouds[across]) / (2 * graph.threshold))
    picture = np.repeat(likeness[..., None], 3, axis=2)
    for marked, colour, radius in ((edges, TRANSITION_COLOUR, 2), (chosen, CHOSEN_COLOUR, 4)):
        plays = graph.edges.plays[np.array(marked, np.int64)]
        x = (plays.leave - left.start + 0.5) / width
        y = (plays.enter - entered.start + 0.5) / height
        _draw_dots(picture, x, y, colour, radius)
    return picture


def _draw_dots(picture: Array, x: Array, y: Array, colours: Array, radius: int) -> None:
    for dx, dy in np.ndindex(2 * radius + 2, 2 * radius + 2):
        rows = np.clip((y * SIZE).astype(np.int64) + dy - radius, 0, SIZE - 1)
        columns = np.clip((x * SIZE).astype(np.int64) + dx - radius, 0, SIZE - 1)
        picture[rows, columns] = colours
