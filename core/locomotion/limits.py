"""How far the speed, stride and tempo of a gait may be warped from those of its clips."""

from dataclasses import dataclass

import numpy as np

from ..clips.frames import RATE
from ..clips.labels import LABELS, RUN
from ..library.gaits import GaitStats
from ..library.library import MotionLibrary

# As shares of the clips' own.
SLOWEST_SPEED, FASTEST_SPEED = 0.5, 1.5
SHORTEST_STRIDE, LONGEST_STRIDE = 0.3, FASTEST_SPEED**0.5
SLOWEST_TEMPO = SLOWEST_SPEED**0.5  # for a moment
SLOWEST_STEADY_TEMPO = 0.8  # kept up, any slower reads as slow motion
QUICKEST_TEMPO = 1.8  # of a run whose strides are cut short
# For a body of adult size.
LONGEST_STEP = 0.82  # metres, beyond which a walk sinks into a lunge
HARDEST_BOUNCE = 20.0  # m/s^2 of the hips, that a quicker tempo may bring about
QUICK_STEP = 0.28  # seconds, of a run whose strides are cut short


@dataclass(frozen=True)
class GaitLimits:
    """The limits of one gait, at the library's size. Strides and tempos are shares of the clips' own."""

    gait: GaitStats  # what an engine gives with no warp
    runs: bool
    longest_stride: float
    quick_tempo: float  # when its strides are cut shortest; 1 for a walk

    @property
    def speed_range(self) -> tuple[float, float]:
        """The slowest and the fastest that it may be warped to, in m/s."""
        return SLOWEST_SPEED * self.gait.slow, FASTEST_SPEED * self.gait.fast

    @property
    def tempo_range(self) -> tuple[float, float]:
        """The slowest and the quickest tempo with which it covers its range of speeds."""
        return SLOWEST_TEMPO, FASTEST_SPEED / self.longest_stride

    def nearest_unwarped(self, speed: float) -> float:
        """The speed nearest to this one that an engine can be asked for, in m/s."""
        return float(np.clip(speed, self.gait.slow, self.gait.fast))


def gait_limits(library: MotionLibrary, label: int, gait: GaitStats | None = None) -> GaitLimits:
    """The limits of a lasting label. `gait` is given for an engine that has more speeds than the clips."""
    own = library.gaits[label]
    if not is_a_run(library, label):
        return GaitLimits(gait or own, False, _longest_walking_stride(library, label), 1.0)
    quick_step = QUICK_STEP * np.sqrt(library.body.scale)  # a pendulum's time goes with the root of its length
    quick_tempo = float(np.clip(own.step_length / own.speed / quick_step, 1, QUICKEST_TEMPO))
    return GaitLimits(gait or own, True, LONGEST_STRIDE, quick_tempo)


def is_a_run(library: MotionLibrary, label: int) -> bool:
    """Whether the label is a run, in any style and direction."""
    return library.motion_classes[label].gait == LABELS[RUN]


def _longest_walking_stride(library: MotionLibrary, label: int) -> float:
    """The stride at which a walk would lunge, or a longer one if tempo alone would make its hips bounce too hard."""
    cycle, scale = library.cycle(label), library.body.scale
    if not cycle or library.body.legs[0].paw:
        return float(LONGEST_STRIDE)
    bounce = np.abs(np.diff(cycle.frames.hips[:, 2], 2)).max() * RATE**2
    without_lunging = LONGEST_STEP * scale / library.gaits[label].step_length
    without_jolting = FASTEST_SPEED * np.sqrt(bounce / (HARDEST_BOUNCE * scale))
    return float(np.clip(max(without_lunging, without_jolting), 1, LONGEST_STRIDE))
