"""Has a take go on from one that ends seated: it starts on that seat, and rises unless a cue keeps it there."""

import json
from collections.abc import Sequence
from dataclasses import replace

import bpy
import numpy as np

from ...core.arrays import to_xy
from ...core.motion.skeleton import Motion
from ...core.request.cues import BaseCue
from ...core.request.seats import Sit
from ...core.request.waypoints import SAME_PLACE
from ...scene.keys.layers import RECORD
from ...scene.keys.takes import Take
from .character import Target

SEATS = "seats"  # in a take's record: for each frame on which it or a take that it opens with ends seated, on what


def _read_seats(action: bpy.types.Action) -> dict[int, tuple[str, str]]:
    """By frame: the seat's name, and when the cue let it be moved."""
    rows = json.loads(action[RECORD].get(SEATS, "[]")) if RECORD in action else []
    return {frame: (name, pull) for frame, name, pull in rows}


def record_seats(take: Take, cues: Sequence[BaseCue], opening: bpy.types.Action | None) -> None:
    """Stores the seat that a take ends on, with those of the take that it opens with."""
    rows = [(frame, *seat) for frame, seat in _read_seats(opening).items()] if opening else []
    rows += [(take.frame_end, cue.seat_name, cue.pull) for cue in cues if isinstance(cue, Sit) and cue.ends_seated]
    if rows:
        take.record[SEATS] = json.dumps(rows)


def starts_on_another_seat(cues: Sequence[BaseCue], before: Take) -> bool:
    """Whether the cues start a take on a seat that the take before does not end on, which makes it another shot."""
    name, _ = _read_seats(before.action).get(before.frame_end - before.delay, ("", ""))
    return any(isinstance(cue, Sit) and cue.starts_seated and cue.seat_name != name for cue in cues)


def stay_seated(
    cues: Sequence[BaseCue], action: bpy.types.Action, frame: int, motion: Motion, character: Target
) -> list[BaseCue]:
    """The cues of a take that goes on from the action's `frame`, on which this motion ends.

    If that is seated, they start on the same spot. A Sit on that seat at the curve's start says for how long.
    """
    name, pull = _read_seats(action).get(frame, ("", ""))
    seat = bpy.context.scene.objects.get(name)
    if seat is None:
        return list(cues)
    sits = [cue for cue in cues if isinstance(cue, Sit) and cue.seat == seat]
    own = next((cue for cue in sits if cue.starts_seated or (cue.at < SAME_PLACE and cue.frame is None)), None)
    body, last = character.rig.body, motion.positions[-1]
    thighs = np.mean([to_xy(last[leg.knee] - last[leg.hip]) for leg in body.legs])
    sit = replace(
        own or Sit(0.0, seat, 0.0, pull), near=complex(to_xy(body.hips(last[None]))[0]), toward=complex(thighs)
    )
    return [replace(sit, starts_seated=True), *(cue for cue in cues if cue is not own)]
