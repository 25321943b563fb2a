"""The rhythm of a turn to speak: heard in a sound's loudness, or made up from a seed."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array, runs, sliding_windows, smooth

# Seconds.
SYLLABLE = 0.05  # of smoothing, which leaves one peak for each
SHORTEST_PAUSE = 0.3
SILENCE = 1.5
SHORTEST_PHRASE = 0.12
BETWEEN_ACCENTS = 0.45  # at least
PHRASE, PAUSE, STRESS = (1.4, 2.8), (0.35, 0.7), (0.5, 0.85)  # the ranges of made speech

VOICED = 0.12  # of the way from the background's loudness to the voice's
STRESSED = 0.45  # likewise
LOUD = 95  # the percentile that counts as the voice's loudness
QUIET = 5
LOUDEST_BACKGROUND = 0.25  # as a share of the voice's


class Accent(NamedTuple):
    second: float
    strength: float  # from 0 to 1


@dataclass(frozen=True)
class Speech:
    """Times are seconds from its beginning."""

    seconds: float
    phrases: tuple[tuple[float, float], ...]  # when the voice is heard
    accents: tuple[Accent, ...]

    def list_turns(self) -> list[tuple[float, float]]:
        """The stretches in which it goes on with no long silence."""
        turns: list[tuple[float, float]] = []
        for first, last in self.phrases:
            goes_on = turns and first - turns[-1][1] < SILENCE
            turns.append((turns.pop()[0] if goes_on else first, last))
        return turns

    def cut_to(self, seconds: float) -> "Speech":
        """The same speech in this length of time: cut short, or followed by silence."""
        phrases = tuple((first, min(last, seconds)) for first, last in self.phrases if first < seconds)
        return Speech(seconds, phrases, tuple(accent for accent in self.accents if accent.second < seconds))


class SpokenLine(NamedTuple):
    speech: Speech
    frame_start: int  # of its sound strip


def hear_speech(loudness: Array, rate: float) -> Speech:
    """Finds the phrases and the stressed syllables in a sound's envelope, which has `rate` samples a second."""
    seconds, level = len(loudness) / rate, smooth(loudness, SYLLABLE * rate)
    if not level.max() > 0:
        return Speech(seconds, (), ())
    loud = np.percentile(level[level > VOICED * level.max()], LOUD)
    quiet = min(np.percentile(level, QUIET), LOUDEST_BACKGROUND * loud)
    level = (level - quiet) / (loud - quiet)
    is_voiced = level > VOICED
    for first, last in runs(~is_voiced):
        is_voiced[first:last] = first > 0 and last < len(level) and last - first < SHORTEST_PAUSE * rate
    phrases = [(first / rate, last / rate) for first, last in runs(is_voiced) if last - first > SHORTEST_PHRASE * rate]
    peaks = np.flatnonzero((level >= sliding_windows(level, 1).max(axis=-1)) & (level > STRESSED))
    is_free, accents = np.ones(len(level), bool), []
    for peak in peaks[np.argsort(-level[peaks], kind="stable")].tolist():
        if is_free[peak]:
            accents.append(Accent(peak / rate, float(min(level[peak], 1))))
            is_free[max(peak - round(BETWEEN_ACCENTS * rate), 0) : peak + round(BETWEEN_ACCENTS * rate)] = False
    return Speech(seconds, tuple(phrases), tuple(sorted(accents)))


def invent_speech(seconds: float, seed: int) -> Speech:
    """Phrases and accents at the pace of a conversation. A longer speech begins as a shorter one does."""
    rng, phrases, accents, start = np.random.default_rng([seed, 0]), [], [], 0.0
    while start < seconds:
        end = start + rng.uniform(*PHRASE)
        second = start + rng.uniform(*STRESS) / 2
        while second < end:
            accents.append(Accent(second, rng.uniform(STRESSED, 1)))
            second += rng.uniform(*STRESS)
        phrases.append((start, end))
        start = end + rng.uniform(*PAUSE)
    return Speech(start, tuple(phrases), tuple(accents)).cut_to(seconds)
