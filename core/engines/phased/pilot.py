"""Runs a phased network a frame at a time: finds its phase, and keeps that in pace with the root."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Array, dot, smoothstep, wrap
from ...clips.frames import Frames
from ...clips.labels import IDLE
from ...clips.stands import breathing
from ...learn.poses import PoseCode
from ...library.library import Library
from ..pilot import Guess, Learned, Pilot
from ..wishes import Wishes
from .predictor import FED_BACK, Examples, Prediction, Predictor
from .resting import idle_changes

# Speeds are in m/s, for a body of adult size.
MOVING_POSE_WEIGHT = 4.0  # beside the wishes', in telling the phase
STANDING_POSE_WEIGHT = 0.1
MENDING = 0.4  # the weight of where the network says that a phase belongs, beside where it has got to
HASTE_GAIN = 0.08  # each frame, of the share of its speed that the root is held back by
HASTE_LEAK = 0.02
MOST_HASTE = 0.2
UNDER_WAY = 0.6
MOST_AMPLITUDE = 1.5
AT_REST = 0.01  # stirring
IDLING_FRAMES = 12  # over which the idle comes and goes
SET_OFF_DELAY = 3  # frames by which a driven body follows its wishes


@dataclass(frozen=True, eq=False)
class Trained(Learned):
    """A network, ready for one library."""

    name: str  # of its engine
    library: Library
    predictor: Predictor
    weights: Mapping[str, Array]
    labels: Sequence[int]  # the library's, in the network's order; -1 for any that it no longer has
    examples: Examples  # by which the phase of other motion is told
    climbs: bool = False

    @property
    def code(self) -> PoseCode:
        return self.predictor.code

    def most_alike(self, wishes: Wishes, codes: Array | None = None, pose_weight: float = 0.0) -> Array:
        """Examples in order of their likeness to these wishes, and to the codes of the frames up to now."""
        rows = np.flatnonzero(self.examples.usable)
        apart = self.predictor.scaled(self.examples.wishes[rows] - wishes.rows())
        costs = dot(apart, apart) / wishes.turns.size
        for age, code in enumerate(() if codes is None else codes[::-1]):
            apart = (self.examples.codes[rows - age, :FED_BACK] - code[:FED_BACK]) / self.predictor.code.spread
            costs += pose_weight * dot(apart, apart)
        return rows[np.argsort(costs, kind="stable")]

    @cached_property
    def breaths(self) -> Array:
        """A loop of changes to a standing pose. What a network makes of a stand is its mean, which is a statue."""
        stand = self.library.frames[np.array([self.library.calmest(self.library.find_gait(None))])]
        poses = self.predictor.code.poses(breathing(self.library.body, stand, 0))
        return poses - poses[0]

    @cached_property
    def idle(self) -> Array:
        """Another, for a body that has come to rest."""
        return idle_changes(self.library, self.predictor.code)


class PhasedPilot(Pilot):
    def __init__(self, trained: Trained, recent: Frames, wishes: Wishes, rank: int = 0) -> None:
        """Leads on from these frames, in the phase of the example that is most like them and what is wished.

        With a `rank`, so many better examples are passed over.
        """
        self.trained = trained
        code, examples = trained.predictor.code, trained.examples
        poses = code.poses(recent[-3:])
        codes = code.encoded(poses)
        pose_weight = STANDING_POSE_WEIGHT if recent.label[-1] == IDLE else MOVING_POSE_WEIGHT
        before = trained.most_alike(wishes, codes, pose_weight)[rank : rank + 1] - 1
        self.code = codes[-2:-1] if len(codes) > 1 else examples.codes[before]
        self.angles, self.amplitudes = examples.angles[before], examples.amplitudes[before]
        self.haste = 0.0  # the share by which the phases run faster than the network has them
        self._predict(wishes)  # the last frame again, to see how far its own is from that
        super().__init__(trained, poses[-1], code.decoded(self.code)[0])
        self.idling = 0  # frames into its fade

    def set_off(self, wishes: Wishes) -> None:
        """Takes the phase in which such a move begins. A body at rest looks the same in any."""
        example = self.trained.most_alike(wishes, self.code, STANDING_POSE_WEIGHT)[:1] - SET_OFF_DELAY
        self.angles = self.trained.examples.angles[example]

    def _guess(self, wishes: Wishes) -> Guess:
        trained = self.trained
        prediction = self._predict(wishes)
        stirring = wishes.stirring()
        pose = trained.predictor.code.decoded(self.code)[0]
        pose += (1 - stirring) * trained.breaths[self.count % len(trained.breaths)]
        self.idling = max(self.idling - 1, 0) if stirring > AT_REST else min(self.idling + 1, IDLING_FRAMES)
        if self.idling:
            pose += smoothstep(np.array(self.idling / IDLING_FRAMES)) * trained.idle[self.count % len(trained.idle)]
        return Guess(pose, prediction.move[0], prediction.contacts[0])

    def _held_back(self, grip: complex, velocity: complex) -> None:
        """Steps quicker while the feet keep holding the root back, and slower while they push it on."""
        lag = (grip * velocity.conjugate()).real / max(abs(velocity), UNDER_WAY) ** 2
        haste = self.haste + HASTE_GAIN * lag - HASTE_LEAK * self.haste
        self.haste = min(max(haste, -MOST_HASTE), MOST_HASTE)

    def _predict(self, wishes: Wishes) -> Prediction:
        trained = self.trained
        prediction = trained.predictor(trained.weights, wishes.rows(), self.code, self.angles, self.amplitudes)
        self.code = prediction.code
        self.amplitudes = np.minimum(np.maximum(prediction.amplitudes, 0), MOST_AMPLITUDE)
        angles = self.angles + prediction.advances
        if prediction.pointers.size:  # which keep the channels in step with each other
            cosines, sines = prediction.pointers.reshape(2, -1)
            angles = np.angle(np.exp(1j * angles) + MENDING * self.amplitudes * (cosines + 1j * sines))
        self.angles = wrap(angles + self.haste * prediction.advances).astype(np.float32)
        return prediction
