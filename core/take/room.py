"""Measures the room that a character takes up as it moves, with all that it wears and holds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import to_xy
from ..body.clearance import BodyBuild, Clearance
from ..body.skin import Skin
from ..clips.frames import RATE
from ..navigation.blockers import BlockedPathError
from ..path.ground import make_level_ground
from ..path.path import make_path
from ..request.cues import StopAndWait
from ..request.shot import Clock, Effort, Shot
from ..work import Work
from .clearing import keep_clear
from .performer import Performer
from .solve import solve

TRIAL_STEPS = 4  # of each gait
TRIAL_WAY = 3.0  # metres at least, for a body of adult size
TRIAL_STAND = 1.0  # seconds


def measure_clearance(
    performer: Performer, worn: Skin | None, gaits: Sequence[int], stands: bool = False
) -> Work[Clearance]:
    """Measures the room of hands and props by a few steps in each gait. If it `stands`, they end in a stand."""
    body, library = performer.body, performer.library
    hands = list(body.flesh.hands.values()) if body.flesh else []
    of_hands, of_worn = [np.zeros(0, complex)], [np.zeros(0, complex)]
    for gait in dict.fromkeys(gaits) if hands or worn else ():
        length = max(TRIAL_WAY * body.scale, TRIAL_STEPS * library.gaits[gait].step_length * performer.ratio)
        cues = [StopAndWait(length, TRIAL_STAND)] if stands and len(library.stands) else []
        shot = Shot(make_path([(0, 0), (length, 0)]), make_level_ground(0), Clock(1, RATE), cues, effort=Effort.DRAFT)
        motion = (yield from solve(performer, replace(shot, label=library.labels[gait]))).motion
        hips = to_xy(body.hips(motion.positions))[:, None]
        of_hands += [to_xy(hand.deform(motion)) - hips for hand in hands]
        of_worn += [to_xy(worn.deform(motion)) - hips] if worn else []
    return Clearance(body, np.concatenate(of_hands, axis=None), np.concatenate(of_worn, axis=None))


def choose_build(performer: Performer, shot: Shot, worn: Skin | None) -> Work[tuple[BodyBuild, list[str]]]:
    """A build as wide as what is worn, or the bare body's with a note where only that gets along the path."""
    body = performer.body
    bare = BodyBuild.of(body)
    if worn is None:
        return bare, []
    laden = (yield from measure_clearance(performer, worn, [performer.library.find_gait(shot.label)])).build
    try:
        yield from keep_clear(body, shot, laden)
    except BlockedPathError as blocked:
        width = 2 * laden.radius
        return bare, [f"With its props the character is {width:.2f} m wide, and they may go through {blocked.name!r}"]
    return laden, []
