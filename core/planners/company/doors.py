"""A company at a door. It goes through in file: the first opens, the last closes, and the others wait for them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ...request.cues import BaseCue, StopAndWait
from ...request.doors import DoorCue
from ...request.route import move_cue
from ...request.shot import Shot
from ...take.doors import share_door_cues
from ..reservations import reserve
from .formation import Room
from .members import Member, naming

# Metres, for a body of adult size.
IN_FILE = 2.0  # before and after a door
ELBOW_ROOM = 0.25  # by which the others wait further from the one who swings it


class DoorDuty(NamedTuple):
    """What one member does at doors. Metres are those of the first, as all of a company's are."""

    member: int
    cues: list[BaseCue]
    stops: list[StopAndWait]  # that the company makes for those

    def list_cues(self, member: int) -> Sequence[BaseCue]:
        return self.cues if member == self.member else self.stops


def share_doors(members: Sequence[Member], shot: Shot, backs: Array) -> tuple[list[DoorDuty], list[Room]]:
    """The duties for a shot's aimed door cues, and the room for them. `backs` are metres behind the first."""
    duties, last, lead = [], len(members) - 1, IN_FILE * members[0].performer.size
    for n in sorted({0, last}):
        performer, back = members[n].performer, float(backs[n])
        if cues := share_door_cues(shot.path, shot.cues, performer.size, n == 0, n == last):
            with naming(members[n].name):
                reservations = reserve(performer, replace(shot, cues=cues))[1]
            aside = ELBOW_ROOM * performer.size * (1 if n else -1)
            places = np.clip([each.first + back + aside for each in reservations], 0, shot.path.length).tolist()
            stops = [StopAndWait(at, each.seconds or 0) for at, each in zip(places, reservations, strict=True)]
            duties.append(DoorDuty(n, [move_cue(cue, back.__add__) for cue in cues], stops))
    doors = [cue for cue in shot.cues if isinstance(cue, DoorCue)]
    return duties, [Room(cue.at - lead, cue.at + backs[-1] + lead, in_file=True) for cue in doors]
