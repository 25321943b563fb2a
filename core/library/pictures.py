"""What pictures of a library share. They are (SIZE, SIZE, 3) colours from 0 to 1, the bottom row first."""

import numpy as np

from ..arrays import Array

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
BACKGROUND = 0.12
GRID = 0.25
SIZE = 256  # pixels along a side
TURN_RANGE = 180  # degrees a second, to either side


def pick_label_colours(labels: Array) -> Array:
    return LABEL_COLOURS[np.minimum(labels, len(LABEL_COLOURS) - 1)]


def draw_dots(picture: Array, x: Array, y: Array, colours: Array, radius: int) -> None:
    for dx, dy in np.ndindex(2 * radius + 2, 2 * radius + 2):
        rows = np.clip((y * SIZE).astype(np.int64) + dy - radius, 0, SIZE - 1)
        columns = np.clip((x * SIZE).astype(np.int64) + dx - radius, 0, SIZE - 1)
        picture[rows, columns] = colours
