"""Draws pose and depth frames, as (height, width, 3) bytes with the top row first."""

import struct
import zlib

import numpy as np

from ..arrays import Array
from .keypoints import WITHOUT_TOES
from .presets import Size

# As DWPose draws them, in this order. Colour n is that of limb n and of keypoint n.
# Wan Animate adds the toes' two limbs and two keypoints, which go on through the colours.
LIMBS = (
    *((1, 2), (1, 5), (2, 3), (3, 4), (5, 6), (6, 7)),
    *((1, 8), (8, 9), (9, 10), (1, 11), (11, 12), (12, 13)),
    *((1, 0), (0, 14), (14, 16), (0, 15), (15, 17)),
)
TOE_LIMBS = ((13, 18), (10, 19))
COLOURS = np.frombuffer(
    bytes.fromhex(
        "FF0000 FF5500 FFAA00 FFFF00 AAFF00 55FF00 00FF00 00FF55 00FFAA 00FFFF "
        "00AAFF 0055FF 0000FF 5500FF AA00FF FF00FF FF00AA FF0055 C8C800 646400"
    ),
    np.uint8,
).reshape(-1, 3)
LIMB_BRIGHTNESS = 0.6
HALF_WIDTH = 4  # pixels, of a limb and of a joint's disc
LARGEST_CANVAS = 1024  # pixels on the shorter side: the largest that DWPose's pictures are drawn at
WAN_ANIMATE_SIDE = 200  # pixels of the shorter side, for each of a line's half-width
WHITE = 255


def draw_pose(people: Array, size: Size) -> Array:
    """Draws skeletons from (people, keypoints, 2) pixels, which are NaN if unseen. With toes, it is Wan Animate's."""
    picture = np.zeros((size[1], size[0], 3), np.uint8)
    limbs: tuple[tuple[int, int], ...] = LIMBS
    radius = HALF_WIDTH * max(min(size) / LARGEST_CANVAS, 1)
    if people.shape[1] > WITHOUT_TOES:
        limbs += TOE_LIMBS
        radius = max(min(size) // WAN_ANIMATE_SIDE - 1, 1)

    points = people[..., 0] + 1j * people[..., 1]
    for (first, second), colour in zip(limbs, COLOURS, strict=False):
        for start, end in points[:, [first, second]]:
            if not np.isnan(end - start):
                _fill_ellipse(picture, (start + end) / 2, (end - start) / 2, radius, LIMB_BRIGHTNESS * colour)
    for places, colour in zip(points.T, COLOURS, strict=False):
        for place in places[~np.isnan(places)]:
            _fill_ellipse(picture, place, radius, radius, colour)
    return picture


def _fill_ellipse(picture: Array, centre: complex, half_axis: complex, half_width: float, colour: Array) -> None:
    half_length = abs(half_axis)
    if half_length == 0:
        return
    rows = _find_pixel_range(centre.imag, abs(half_axis.imag) + half_width, picture.shape[0])
    columns = _find_pixel_range(centre.real, abs(half_axis.real) + half_width, picture.shape[1])
    ys, xs = np.ogrid[rows, columns]
    local = (xs + 0.5 + 1j * (ys + 0.5) - centre) * half_length / half_axis
    inside = (local.real / half_length) ** 2 + (local.imag / half_width) ** 2 <= 1
    picture[rows, columns][inside] = np.round(colour)


def _find_pixel_range(middle: float, reach: float, side: int) -> slice:
    return slice(max(int(middle - reach), 0), min(int(middle + reach) + 1, side))


def draw_depth(inverse_depths: Array, furthest: float, nearest: float) -> Array:
    """Draws depth in grey, from black at the inverse depth `furthest` to white at `nearest`."""
    shares = (inverse_depths - furthest) / (nearest - furthest or 1)
    return np.round(WHITE * shares).astype(np.uint8)[..., None].repeat(3, axis=-1)


def encode_png(picture: Array) -> bytes:
    """Encodes exactly these values as a PNG file. Blender would take them through its colour management."""
    height, width, _ = picture.shape
    bits, true_colour = 8, 2
    header = struct.pack(">IIBB3x", width, height, bits, true_colour)
    rows = np.pad(picture.reshape(height, -1), ((0, 0), (1, 0)))  # each begins with its filter, which is none
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(rows.tobytes()), b"IEND")
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)
