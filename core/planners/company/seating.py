"""Who of a company takes which seat. Seats that lie together are taken together, from a single file."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from ...arrays import Array, norm, to_xy
from ...body.clearance import Clearance
from ...errors import StridepathError
from ...request.seats import Sit
from ...request.shot import Shot
from ...request.waypoints import SAME_PLACE
from ...take.seats import plan_seats
from .members import Member

TOGETHER = 1.0  # metres beyond the length of the file, for bodies of adult size, within which seats lie together


class Sitting(NamedTuple):
    """One member's Sit, which is placed by the first."""

    member: int
    cue: Sit
    behind: float = 0.0  # metres behind the first, from where it goes to the seat

    def as_own(self) -> Sit:
        """The cue at the member's own place on the path."""
        return replace(self.cue, at=self.cue.at - self.behind)


def share_seats(members: Sequence[Member], shot: Shot, backs: Array, in_file: bool) -> Iterator[Sitting]:
    """As many sit at once as have room. `backs` has the metres by which each is behind the first in single file.

    A seat for one is taken by the first of a file, or else by the one on its side.
    """
    waiting = sorted((cue for cue in shot.cues if isinstance(cue, Sit)), key=lambda cue: cue.at)
    while waiting:
        first = waiting[0]
        is_left, furthest = _is_on_left(first, shot), first.at + backs[-1] + TOGETHER * members[0].performer.size
        near = [cue for cue in waiting if cue.at < furthest and (in_file or _is_on_left(cue, shot) == is_left)]
        tries = (_seat_in_file(near[:count], backs[:count]) for count in range(len(members), 1, -1))
        alone = [Sitting(0 if in_file or is_left else len(members) - 1, first)]
        sittings = next((tried for tried in tries if _have_room(members, shot, tried)), alone)
        yield from sittings
        waiting = [cue for cue in waiting if not any(cue is taken for taken in near[: len(sittings)])]


def _is_on_left(cue: Sit, shot: Shot) -> bool:
    assert cue.faces is not None
    behind, here, ahead = to_xy(shot.path.at(cue.at + np.array([-SAME_PLACE, 0, SAME_PLACE])))
    return bool(np.angle((to_xy(cue.faces).mean() - here) / (ahead - behind)) >= 0)


def _seat_in_file(cues: Sequence[Sit], backs: Array) -> list[Sitting]:
    """The file stops with its middle at these cues, and its first takes the furthest seat."""
    at = float(np.mean([cue.at for cue in cues]) + backs[-1] / 2)
    order = np.linspace(len(cues) - 1, 0, len(backs)).round().astype(np.int64)
    return [Sitting(n, replace(cues[order[n]], at=at), float(back)) for n, back in enumerate(backs)]


def _have_room(members: Sequence[Member], shot: Shot, sittings: Sequence[Sitting]) -> bool:
    """Whether each gets a place clear of the others', in the order of the file, so that no two cross."""
    if not all(0 <= each.as_own().at <= shot.path.length for each in sittings):
        return False
    places = find_places_apart(members, [replace(shot, cues=[each.as_own()]) for each in sittings])
    along = [shot.path.nearest(hips, sittings[0].cue.at) for hips in places]
    return bool(places) and all(ahead > behind for ahead, behind in pairwise(along))


def find_places_apart(members: Sequence[Member], shots: Sequence[Shot]) -> list[Array]:
    """Where the hips of each come to for the one Sit of its shot. There are none unless all have room to sit."""
    places = []
    for member, shot in zip(members, shots, strict=False):
        try:
            (seated,) = plan_seats(member.performer, shot).cues
        except StridepathError:
            return []
        assert isinstance(seated, Sit) and seated.seating
        places.append((seated.seating.hips, Clearance(member.performer.body).girth))
    is_apart = all(norm(one - other) > a + b for (one, a), (other, b) in combinations(places, 2))
    return [hips for hips, _ in places if is_apart]
