"""Fills the gaps between known frames, a window at a time, on the library's body and at its rate."""

import numpy as np

from ...arrays import Array, to_xy, to_xyz
from ...learn.products import product
from ...motion import quat
from ...motion.skeleton import Motion
from ...work import Progress, Work
from ..generative import Filled
from .code import Poses, Track
from .routes import route_through
from .trained import Trained
from .windows import CONTEXT, LONGEST, PATCH, Windows, guessed_track

FOLLOWING = 6  # known frames after a gap that its window takes in
STRIDE = 28  # frames that are kept of a window with no known end
LAST_GAP = 36  # frames of a long gap that are left for the window that sees its end


def filled(trained: Trained, motion: Motion, known: Array, given: Array, rng: np.random.Generator) -> Work[Filled]:
    body, known = trained.library.body, known.copy()
    motion = Motion(motion.positions.copy(), motion.rotations.copy())
    contacts = np.zeros((len(known), len(body.legs)), bool)
    is_made = np.zeros(len(known), bool)
    route = None
    while not known.all():
        gap = int(known.argmin())
        first = max(gap - CONTEXT, 0)
        end = gap + int(known[gap:].argmax())
        if end < first + LONGEST:
            last = _last_frame(known, first)
            kept, path, route = last + 1, None, None
        else:
            last, kept = first + LONGEST - 1, min(gap + STRIDE, end - LAST_GAP)
            route = route or route_through(trained.library, motion, known | given[0], gap, end)
            path = Track(*(values[first : last + 1] for values in route))
        span = slice(first, last + 1)
        made = _window(trained, motion[span], known[span], given, path, rng)
        rows = np.flatnonzero(~is_made[first:kept])
        contacts[first + rows] = made.contacts[rows]
        rows = rows[~known[first + rows]]
        motion.positions[first + rows] = made.motion.positions[rows]
        motion.rotations[first + rows] = made.motion.rotations[rows]
        known[first:kept] = is_made[first:kept] = True
        yield Progress("Making in-betweens", kept / len(known))
    return Filled(motion, contacts)


def _last_frame(known: Array, first: int) -> int:
    """Of a window that takes in as many whole gaps as fit."""
    within = known[first : first + LONGEST]
    last_end = np.flatnonzero(within[1:] & ~within[:-1])[-1] + 1
    return first + int(np.flatnonzero(within[: last_end + FOLLOWING])[-1])


def _window(
    trained: Trained, motion: Motion, known: Array, given: Array, path: Track | None, rng: np.random.Generator
) -> Filled:
    body, spare = trained.library.body, -len(known) % PATCH
    placed = np.flatnonzero(known | given[0])
    # Frames that are not to be read repeat the last that is, so that they have no say in which way the body turns.
    rows = placed[np.searchsorted(placed, np.arange(len(known) + spare), "right") - 1]
    poses = Poses(*(values[None] for values in Poses.of(body, motion[rows])))
    track = (
        Track(*(values[None] for values in path))
        if path
        else guessed_track(poses, (rows == np.arange(len(rows)))[None])
    )
    wordless = np.zeros((1, len(rows) // PATCH, len(trained.vocabulary)), bool)
    codes, padded = trained.code.encoded(poses, track), np.pad(known, (0, spare))
    windows = Windows(codes, padded[None], given[None], track, np.array([path is not None]), wordless)
    predicted = trained.denoiser.sampled(trained.weights, windows, rng)
    root = Track(track.places[0], track.headings[0])
    lost = product(windows.spreading[0], trained.code.lost(Poses(*(values[0] for values in poses)), root))
    rotations, hips = trained.code.decoded(predicted.codes[0], lost)
    hips = to_xyz(root.places + to_xy(hips) * np.exp(1j * root.headings), hips[:, 2])
    return Filled(body.pose(quat.turned(rotations, root.headings[:, None]), hips), predicted.contacts[0] > 0.5)
