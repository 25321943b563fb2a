"""Who of a company takes which seat. Seats that lie together are taken together."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ...arrays import Array, direction_of, norm, to_xy
from ...body.clearance import Clearance
from ...errors import StridepathError
from ...path.path import Path
from ...request.seats import Sit
from ...request.shot import Shot
from ...request.waypoints import SAME_PLACE
from ...take.detours import APART
from ...take.seats import choose_spot, plan_seats
from .members import Member, naming

TOGETHER = 1.0  # metres beyond the length of the file, for bodies of adult size, within which seats lie together
SIDE_BY_SIDE = 0.9  # metres, likewise, between the hips of two on a seat that is wide enough
FROM_THE_ENDS = 2 * APART  # metres, within which a Sit's stop would be moved, and part from the others'


class Sitting(NamedTuple):
    """One member's Sit, which is placed by the first."""

    member: int
    cue: Sit
    behind: float = 0.0  # metres behind the first, from where it goes to the seat

    def as_own(self) -> Sit:
        """The cue at the member's own place on the path."""
        return replace(self.cue, at=self.cue.at - self.behind)


def share_seats(members: Sequence[Member], shot: Shot, backs: Array, gap: float | None) -> Iterator[Sitting]:
    """As many sit at once as have room. `backs` has the metres by which each is behind the first in single file.

    `gap` is that between those who walk abreast, or None if they never do.
    """
    waiting = sorted((cue for cue in shot.cues if isinstance(cue, Sit)), key=lambda cue: cue.at)
    smallest = min(members, key=lambda each: (len(each.performer.body.legs) != 2, each.performer.size))
    while waiting:
        furthest = waiting[0].at + backs[-1] + TOGETHER * members[0].performer.size
        seats = [_Seat.of(smallest, shot, cue) for cue in waiting[: len(members)] if cue.at < furthest]
        while len(seats) < len(members):
            seats.append(max(seats, key=lambda seat: seat.width / (1 + sum(map(seat.is_same, seats)))))
        for count in range(len(members), 0, -1):
            sittings = _line_up(_spread(seats[:count], members[0].performer.size), shot.path, backs, gap)
            shots = [replace(shot, cues=[each.as_own()]) for each in sittings]
            if count == 1 or find_places_apart([members[each.member] for each in sittings], shots):
                break
        yield from sittings
        waiting = [cue for cue in waiting if not any(cue is seat.cue for seat in seats[:count])]


class _Seat(NamedTuple):
    """Where one alone would sit for a Sit, and how far the seat reaches to the sides of that."""

    cue: Sit
    place: complex
    left: complex  # the direction
    ends: tuple[float, float]  # metres that way

    @classmethod
    def of(cls, member: Member, shot: Shot, cue: Sit) -> "_Seat":
        assert cue.faces is not None
        with naming(member.name):
            spot = choose_spot(shot, cue, member.performer.body)[0]
        aside = ((to_xy(cue.faces) - spot.edge) / spot.forward).imag
        return cls(cue, spot.edge, 1j * spot.forward, (float(aside.min()), float(aside.max())))

    @property
    def width(self) -> float:
        return self.ends[1] - self.ends[0]

    def is_same(self, other: "_Seat") -> bool:
        """Whether the two are one object, sat on from one side."""
        return self.cue.parts == other.cue.parts and (self.left / other.left).real > 0


def _spread(seats: Sequence[_Seat], size: float) -> list[Sit]:
    """A cue with a place of its own for each. Those who have the same seat are side by side."""
    cues = []
    for n, seat in enumerate(seats):
        first, *others = filter(seat.is_same, seats)
        count, rank = 1 + len(others), sum(map(seat.is_same, seats[:n]))
        width = min(count * SIDE_BY_SIDE * size, first.width)
        begins = min(max(-width / 2, first.ends[0]), first.ends[1] - width)
        aside = begins + width * (rank + 0.5) / count if others else 0
        cues.append(replace(seat.cue, near=first.place + aside * first.left))
    return cues


def _line_up(cues: Sequence[Sit], path: Path, backs: Array, gap: float | None) -> list[Sitting]:
    """Gives out the places in the company's own order, so that no two cross.

    Those that lie along the path are taken from a file, which stops as near to the cues as the path's ends allow.
    Those that lie across it, or by a path too short for a file, are taken from abreast, each by the nearest.
    """
    at = float(np.clip(np.mean([cue.at for cue in cues]), FROM_THE_ENDS, path.length - FROM_THE_ENDS))
    behind, here, ahead = to_xy(path.at(at + np.array([-SAME_PLACE, 0, SAME_PLACE])))
    places = (np.array([cue.near for cue in cues]) - here) / direction_of(ahead - behind)
    if gap is None or (np.ptp(places.real) > np.ptp(places.imag) and path.length > backs[-1] + backs[1]):
        last = backs[len(cues) - 1]
        at = min(max(at + last / 2, last + FROM_THE_ENDS), path.length - FROM_THE_ENDS)
        filed = [cues[k] for k in np.argsort(-places.real)]
        spots = tuple(cue.near for cue in filed if cue.near is not None)
        filed = [replace(cue, at=at, beside=(spots[:n], spots[n + 1 :])) for n, cue in enumerate(filed)]
        return [Sitting(n, cue, float(backs[n])) for n, cue in enumerate(filed)]
    order, lanes = np.argsort(-places.imag), gap * ((len(backs) - 1) / 2 - np.arange(len(backs)))
    choices = combinations(range(len(backs)), len(cues))
    takers = min(choices, key=lambda chosen: np.square(lanes[list(chosen)] - places.imag[order]).sum())
    return [Sitting(n, replace(cues[k], at=at)) for n, k in zip(takers, order, strict=True)]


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
