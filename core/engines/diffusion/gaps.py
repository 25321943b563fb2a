"""Fills the gaps between known frames, a window at a time, on the library's body and at its rate."""

import numpy as np

from ...arrays import Array, to_xy, to_xyz
from ...learn.products import product
from ...motion import quat
from ...motion.skeleton import Motion
from ...work import Progress, Work
from ..contract import InpaintedMotion
from .pose_code import ReferenceTrack, WorldPoses
from .routes import plan_gap_track
from .trained import TrainedDenoiser
from .windows import CONTEXT, LONGEST, PATCH, MaskedWindows, guess_track

FOLLOWING = 6  # known frames after a gap that its window takes in
STRIDE = 28  # frames that are kept of a window with no known end
LAST_GAP = 36  # frames of a long gap that are left for the window that sees its end


def inpaint(
    trained: TrainedDenoiser, motion: Motion, known: Array, given: Array, rng: np.random.Generator
) -> Work[InpaintedMotion]:
    body, known = trained.library.body, known.copy()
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
            route = route or plan_gap_track(trained.library, motion, known | given[0], gap, end)
            path = ReferenceTrack(*(values[first : last + 1] for values in route))
        span = slice(first, last + 1)
        made = _inpaint_window(trained, motion[span], known[span], given, path, rng)
        rows = np.flatnonzero(~is_made[first:kept])
        contacts[first + rows] = made.contacts[rows]
        rows = rows[~known[first + rows]]
        motion = motion.with_rows(first + rows, made.motion[rows])
        known[first:kept] = is_made[first:kept] = True
        yield Progress("Making in-betweens", kept / len(known))
    return InpaintedMotion(motion, contacts)


def _last_frame(known: Array, first: int) -> int:
    """The last frame of a window that begins on `first`, and takes in as many whole gaps as fit."""
    within = known[first : first + LONGEST]
    last_end = np.flatnonzero(within[1:] & ~within[:-1])[-1] + 1
    return first + int(np.flatnonzero(within[: last_end + FOLLOWING])[-1])


def _inpaint_window(
    trained: TrainedDenoiser,
    motion: Motion,
    known: Array,
    given: Array,
    path: ReferenceTrack | None,
    rng: np.random.Generator,
) -> InpaintedMotion:
    body, spare = trained.library.body, -len(known) % PATCH
    placed = np.flatnonzero(known | given[0])
    # Frames that are not to be read repeat the last that is, so that they have no say in which way the body turns.
    rows = placed[np.searchsorted(placed, np.arange(len(known) + spare), "right") - 1]
    poses = WorldPoses(*(values[None] for values in WorldPoses.of(body, motion[rows])))
    if path:
        track = ReferenceTrack(*(values[None] for values in path))
    else:
        track = guess_track(poses, (rows == np.arange(len(rows)))[None])
    wordless = np.zeros((1, len(rows) // PATCH, len(trained.vocabulary)), bool)
    codes, padded = trained.code.encode(poses, track), np.pad(known, (0, spare))
    windows = MaskedWindows(codes, padded[None], given[None], track, np.array([path is not None]), wordless)
    predicted = trained.denoiser.sample(trained.weights, windows, rng)
    root = ReferenceTrack(track.places[0], track.headings[0])
    lost = product(windows.interpolation[0], trained.code.residual(WorldPoses(*(values[0] for values in poses)), root))
    rotations, hips = trained.code.decode(predicted.codes[0], lost)
    hips = to_xyz(root.places + to_xy(hips) * np.exp(1j * root.headings), hips[:, 2])
    made = body.pose(quat.rotate_about_z(rotations, root.headings[:, None]), hips)
    return InpaintedMotion(made, predicted.contacts[0] > 0.5)
