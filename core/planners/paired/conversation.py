"""One talks to another, who looks and nods."""

from dataclasses import dataclass

import numpy as np

from ...arrays import to_xyz, wrap
from ...request.cues import BaseCue
from ...request.paired import Listen
from ...request.shot import Clock
from ...request.speech import Speech
from ...take.talking import make_talk_cues
from .act import PairedAct, Part, Partner, measure_least_gap

USUAL_TALK = 4.0  # seconds
# Metres, for a body of adult size.
ROOM = 0.65  # beyond the least between two
EARSHOT = 3.0
SEATED_LOOK = np.radians(100)  # from the way that a seat faces, within which one talks from it
# A speaker looks away while finding the next words: at the beginning of some phrases.
AWAY_CHANCE = 0.45
AWAY_SECONDS = 0.3
SHORTEST_PHRASE = 1.5  # seconds
AWAY = np.radians([17, 7])  # aside, and down


@dataclass(frozen=True, eq=False)
class TalkAct(PairedAct):
    speech: Speech
    seed: int

    def can_stay(self, first: Partner, second: Partner) -> bool:
        pairs = (first, second), (second, first)
        is_behind = any(one.is_seated and abs(wrap(one.bearing_of(to) - one.facing)) > SEATED_LOOK for one, to in pairs)
        gap, is_seated = abs(second.place - first.place), first.is_seated and second.is_seated
        return not is_behind and (is_seated or gap >= measure_least_gap(first, second)) and gap <= self.farthest

    def direct(self, first: Partner, second: Partner, clock: Clock) -> tuple[Part, Part]:
        whole = clock.frame_start, clock.frame_at(self.seconds)
        full = [side for carry in first.holds for side in carry.sides(first.body)]
        speaking = make_talk_cues(first.performer, self.speech, clock, self.seed, first.is_seated, full)
        speaking += first.look_at(second, whole)
        rng, across = np.random.default_rng([self.seed, 1]), second.place - first.place
        for start, end in self.speech.phrases[1:]:
            is_away, side = rng.random() < AWAY_CHANCE, rng.choice([-1, 1])
            if is_away and end - start > SHORTEST_PHRASE:
                aside = to_xyz(1j * side * across * np.tan(AWAY[0]), -abs(across) * np.tan(AWAY[1]))
                speaking += first.look_at(second, (clock.frame_at(start), clock.frame_at(start + AWAY_SECONDS)), aside)
        listening: list[BaseCue] = [Listen(self.speech, self.seed, frames=whole), *second.look_at(first, whole)]
        return Part(speaking, first.holds), Part(listening, second.holds)


def plan_talk(first: Partner, second: Partner, speech: Speech, seed: int) -> TalkAct:
    size = max(first.body.scale, second.body.scale)
    gap = measure_least_gap(first, second) + ROOM * size
    return TalkAct(speech.seconds, gap, gap + (EARSHOT - ROOM) * size, speech, seed)
