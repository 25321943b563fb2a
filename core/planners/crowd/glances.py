"""Companions talk: one looks at another, who mostly looks back."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import to_xy
from ...request.acting import Look
from ...request.shot import Clock
from ...request.spans import Face
from ...take.glances import glance_at
from .trails import PlannedRoute

ANSWER = 0.4  # seconds after which a look is returned
FURTHEST_ROUND = np.radians(115)  # from the way ahead, that a walker looks
EARSHOT = 2.5  # metres between two adults' bodies
CHECKS = 4  # moments of a look at which that is so


class TurnTaking(NamedTuple):
    """Ranges are in seconds."""

    look: tuple[float, float]
    pause: tuple[float, float]
    answered: float  # the share of looks that each of the others returns


WALKING = TurnTaking(look=(0.9, 1.7), pause=(1.8, 4.5), answered=0.6)
STANDING = TurnTaking(look=(2.5, 5.0), pause=(1.2, 2.2), answered=0.9)


def with_glances(routes: Sequence[PlannedRoute], zero: Clock, rng: np.random.Generator) -> list[PlannedRoute]:
    """The routes with their looks at companions and their turns to talk. `zero` starts at their time zero."""
    parties: dict[tuple[int, int], list[int]] = {}
    for n, route in enumerate(routes):
        parties.setdefault(route.person.party, []).append(n)
    looks: list[list[Look]] = [[] for _ in routes]
    talks: list[list[tuple[float, float]]] = [[] for _ in routes]
    for members in parties.values():
        for looker, target, first, last, speaks in _looks(routes, members, rng) if len(members) > 1 else ():
            if _can_see(routes[looker], routes[target], first, last) and not _faces(routes[looker], first, last, zero):
                looks[looker].append(glance_at(target, (zero.frame_at(first), zero.frame_at(last))))
            if speaks and not routes[looker].person.walker.speed:
                talks[looker].append((first, last))
    return [replace(route, cues=(*looks[n], *route.cues), talks=tuple(talks[n])) for n, route in enumerate(routes)]


def _looks(
    routes: Sequence[PlannedRoute], members: list[int], rng: np.random.Generator
) -> Iterator[tuple[int, int, float, float, bool]]:
    """Who looks at whom, from when to when, and whether it speaks. They do in turn, and the others look back."""
    talk = WALKING if routes[members[0]].person.walker.speed else STANDING
    end = min(routes[n].times[-1] for n in members)
    first = max(routes[n].times[0] for n in members) + rng.uniform(0, talk.pause[0])
    turn = int(rng.integers(len(members)))
    while first + ANSWER < end:
        last = float(min(first + rng.uniform(*talk.look), end))
        speaker = members[turn % len(members)]
        listeners = [n for n in members if n != speaker]
        yield speaker, int(rng.choice(listeners)), float(first), last, True
        for listener in listeners:
            if rng.random() < talk.answered:
                yield listener, speaker, float(first + ANSWER), float(min(last + ANSWER, end)), False
        first = last + ANSWER + rng.uniform(*talk.pause)
        turn += 1


def _faces(route: PlannedRoute, first: float, last: float, zero: Clock) -> bool:
    """Whether a cue has the walker keep facing something at any time between these."""
    times = np.linspace(first, last, CHECKS)
    frames, distance = zero.frame_start + times * zero.fps, np.interp(times, route.times, route.distance)
    return any(isinstance(cue, Face) and cue.covers(frames, distance).any() for cue in route.cues)


def _can_see(looker: PlannedRoute, target: PlannedRoute, first: float, last: float) -> bool:
    """Nobody talks to one who has fallen behind, or gone on ahead."""
    walker = looker.person.walker
    if not walker.speed:
        return True
    times = np.linspace(first, last, CHECKS)
    own = to_xy(looker.at(times))
    toward = to_xy(target.at(times)) - own
    within = EARSHOT * walker.scale + walker.girth + target.person.walker.girth
    return bool(
        np.abs(toward).max() < within and np.abs(np.angle(toward * (own[-1] - own[0]).conj())).max() < FURTHEST_ROUND
    )
