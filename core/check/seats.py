"""Measures what a Sit promises: the seat is sat on squarely, for long enough, and on the frames that are asked."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Z, norm, to_xyz
from ..path.triangle_bvh import TriangleBvh
from ..request.seats import Seating, Sit
from .acting import SEAT_SLACK
from .evidence import Evidence, Fault

# Metres, for a body of adult size.
BUTTOCK = np.linspace(-0.1, 0.1, 9)  # ahead of a hip joint
UNDER_HIP = 0.25
TOUCHING = 0.04  # from their place, within which the hips have come down on a seat

OFF_THE_FRAME = 0.25  # seconds


def _list_new_sits(take: Evidence) -> Iterator[tuple[Sit, Seating]]:
    """The sits that were made for this take. One that it opens with may lead on from kept frames."""
    for cue in take.cues_of(Sit):
        if cue.seating:
            is_new = take.is_new[take.at(cue.seating.stop)]
            if is_new.all() or (cue.starts_seated and is_new[-1]):
                yield cue, cue.seating


def find_missed_seats(take: Evidence) -> Iterator[Fault]:
    """Finds a seat that is sat on too briefly, or only half."""
    for cue, seating in _list_new_sits(take):
        is_seated = take.is_on(seating)
        seconds = is_seated.sum() / take.fps
        if seconds < cue.wait - SEAT_SLACK and cue.rise_frame is None:
            cause = f"the character sits on {cue.seat_name!r} for {seconds:.1f} s, and not {cue.wait:g}"
            yield take.fault(take.at(seating.stop).argmax(), "sit", cause, gross=not seconds)
        elif seconds and _overhangs(take, cue, seating, row := int(np.median(np.flatnonzero(is_seated)))):
            yield take.fault(row, "sit", f"the character sits half off {cue.seat_name!r}")


def find_mistimed_seats(take: Evidence) -> Iterator[Fault]:
    """Finds a take that does not start or end seated as it is to, or that sits down or rises off its frame."""
    for cue, seating in _list_new_sits(take):
        for is_asked, row, verb in ((cue.starts_seated, take.is_new.argmax(), "start"), (cue.ends_seated, -1, "end")):
            if is_asked and not take.is_on(seating)[row]:
                yield take.fault(row % len(take), "sit", f"the take does not {verb} on {cue.seat_name!r}")
        is_down = norm(take.hips - seating.perches[0].hips) < TOUCHING * take.body.scale
        rows = np.flatnonzero(is_down & take.at(seating.stop))
        for frame, end, verb in ((cue.frame, 0, "sits down"), (cue.rise_frame, -1, "rises")):
            if frame is not None and len(rows) and abs(take.frame[rows[end]] - frame) > OFF_THE_FRAME * take.fps:
                yield take.fault(rows[end], "sit", f"the character {verb} now, and not on frame {frame}")


def _overhangs(take: Evidence, cue: Sit, seating: Seating, row: int) -> bool:
    """Whether a hip has none of the seat under it, nor just before or behind it."""
    assert cue.faces is not None
    hips = take.motion.positions[row, [leg.hip for leg in take.body.legs]] - to_xyz(seating.shift)
    tops = (hips[:, None] + to_xyz(np.exp(1j * take.heading[row]) * BUTTOCK * take.body.scale)).reshape(-1, 3)
    borne = TriangleBvh.of(cue.faces).find_crossings(tops, tops - Z * UNDER_HIP * take.body.scale).segment
    return len(set((borne // len(BUTTOCK)).tolist())) < len(hips)
