"""How much of the way a change of speed takes up, and so how fast a gait can get on a short stretch."""

from typing import NamedTuple

import numpy as np

from ..library.library import MotionLibrary
from .speed import EASY, Accelerations, distance_to_reach

NEARER_SHARE = 0.8  # that the nearer of its two speeds has, on average through half of a change
LAST_STEP_SECONDS = 0.7  # of travel, that even a slow gait's stop takes
SHARES = np.linspace(1, 0.35, 27)  # of its speed, at which a gait is still itself
FASTER = 1.25  # times the gait beside it that a slowed one must still be


class GaitSpan(NamedTuple):
    """A gait between two cues, and the gaits before and after it. None is a stand."""

    library: MotionLibrary
    before: int | None
    gait: int
    after: int | None

    @property
    def limits(self) -> Accelerations:
        return EASY.at(self.library.gaits[self.gait].speed, self.library.body.scale)

    def lead(self, share: float = 1.0) -> float:
        """The metres from where the change into the gait begins to its middle. A start has its cue at its beginning."""
        return 0.0 if self.before is None else self._halves(self.before, share)[0]

    def needs(self, share: float = 1.0) -> float:
        """The metres between its two cues, for reaching this share of the gait's speed."""
        return self.entering(share) + self.leaving(share)

    def entering(self, share: float = 1.0) -> float:
        """The metres from its first cue to where it has that share of the gait's speed."""
        if self.before is not None:
            return self._halves(self.before, share)[1]
        return distance_to_reach(share * self.library.gaits[self.gait].speed, self.limits.speeding_up)

    def leaving(self, share: float = 1.0) -> float:
        """The metres before its last cue from where it must leave that speed."""
        if self.after is not None:
            return self._halves(self.after, share)[1]
        speed = share * self.library.gaits[self.gait].speed
        return max(LAST_STEP_SECONDS * speed, distance_to_reach(speed, self.limits.braking))

    def shares(self) -> list[float]:
        """The shares of its speed that the gait may be slowed to, from the whole down."""
        if not self.library.cycle(self.gait):
            return [1.0]
        gaits = self.library.gaits
        beside = [gaits[gait].speed for gait in (self.before, self.after) if gait not in (None, self.gait)]
        least = FASTER * max(beside, default=0) / gaits[self.gait].speed
        return [1.0, *(float(share) for share in SHARES[1:] if share >= least)]

    def share_within(self, metres: float, with_lead: bool = False) -> float:
        """The greatest share of its speed that the gait has room for in these metres, or else the least."""
        shares = self.shares()
        fitting = (share for share in shares if self.needs(share) + (self.lead(share) if with_lead else 0) <= metres)
        return next(fitting, shares[-1])

    def _halves(self, other: int, share: float) -> tuple[float, float]:
        """The metres of the other gait's half of a change between it and this gait, and of this gait's half."""
        if other == self.gait:
            return 0.0, 0.0
        first, second = self.library.gaits[other], self.library.gaits[self.gait]
        theirs, own = first.speed * np.exp(1j * first.bearing), share * second.speed * np.exp(1j * second.bearing)
        one_cycle = first.step_length / first.speed + second.step_length / second.speed
        seconds = max(abs(own - theirs) / float(self.limits.speeding_up), one_cycle)
        gained = abs(own) - abs(theirs)
        return seconds / 2 * (abs(own) - NEARER_SHARE * gained), seconds / 2 * (abs(theirs) + NEARER_SHARE * gained)
