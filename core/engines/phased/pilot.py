"""Runs a trained network on its own output, a frame at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...arrays import Array, dot, smoothstep, wrap
from ...clips.frames import RATE, Frames
from ...clips.labels import IDLE
from ...clips.stands import breathing
from ...errors import StridepathError
from ...learn.poses import FootPoints, hips_and_rotations
from ...library.library import Library
from ..plans import is_a_run
from .predictor import FED_BACK, Examples, Prediction, Predictor
from .resting import idle_changes
from .running import TrailingFeet
from .wishes import Wishes

# Speeds are in m/s, for a body of adult size.
EASING = 1 - smoothstep(np.arange(1, 16) / 15)  # what is left, on each frame, of the gap to the frames before
MOVING_POSE_WEIGHT = 4.0  # beside the wishes', in telling the phase
STANDING_POSE_WEIGHT = 0.1
PLANTED = 0.4  # a contact above this counts
DRAGGED = 0.4  # unless the foot slips by this much, and this share of the speed: held, it would snap free
DRAGGED_SHARE = 0.55
FOOT_GRIP = 0.9  # the share of a planted foot's slip that the root takes up
MOST_GRIP = 0.25
STILL_FOOT = 0.03  # feet that slip by less than this hold the root equally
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
class Trained:
    """A network, ready for one library."""

    name: str  # of its engine
    library: Library
    predictor: Predictor
    weights: Mapping[str, Array]
    labels: Sequence[int]  # the library's, in the network's order; -1 for any that it no longer has
    examples: Examples  # by which the phase of other motion is told

    def check_knows(self, gait: int) -> None:
        if gait not in self.labels:
            raise StridepathError(
                f"The engine {self.name!r} has not learned {self.library.labels[gait]!r}. It learns the ways of "
                "travelling that the clips have when it is trained. Train it again, or use another engine"
            )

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
    def runs(self) -> Array:
        """The places among its labels of the runs on two legs."""
        on_two_legs = not self.library.body.legs[0].paw
        return np.flatnonzero([on_two_legs and label >= 0 and is_a_run(self.library, label) for label in self.labels])

    @cached_property
    def foot_points(self) -> FootPoints:
        return FootPoints(self.library.body)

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


class Made(NamedTuple):
    """One frame."""

    step: complex
    turn: float
    hips: Array
    rotations: Array
    contacts: Array


def as_frames(made: Sequence[Made], labels: Array) -> Frames:
    step, turn, hips, rotations, contacts = (np.array(column) for column in zip(*made, strict=True))
    return Frames(step, turn, hips.astype(float), rotations.astype("f4"), contacts, labels, np.full(len(made), -1))


class Pilot:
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
        self.gap = poses[-1] - code.decoded(self.code)[0]
        self.feet = trained.foot_points(*hips_and_rotations(poses[-1]))
        self.trailing = TrailingFeet(len(self.feet))
        self.idling = 0  # frames into its fade
        self.count = 0

    def set_off(self, wishes: Wishes) -> None:
        """Takes the phase in which such a move begins. A body at rest looks the same in any."""
        example = self.trained.most_alike(wishes, self.code, STANDING_POSE_WEIGHT)[:1] - SET_OFF_DELAY
        self.angles = self.trained.examples.angles[example]

    def step(self, wishes: Wishes) -> Made:
        trained, scale = self.trained, self.trained.library.body.scale
        prediction = self._predict(wishes)
        stirring = wishes.stirring()
        pose = trained.predictor.code.decoded(self.code)[0]
        pose += (1 - stirring) * trained.breaths[self.count % len(trained.breaths)]
        self.idling = max(self.idling - 1, 0) if stirring > AT_REST else min(self.idling + 1, IDLING_FRAMES)
        if self.idling:
            pose += smoothstep(np.array(self.idling / IDLING_FRAMES)) * trained.idle[self.count % len(trained.idle)]
        if self.count < len(EASING):
            pose += EASING[self.count] * self.gap
        self.count += 1
        hips, rotations = hips_and_rotations(pose)

        forward, leftward, turn = ((wishes.next_moves() + stirring * prediction.move)[0] / RATE).tolist()
        step = complex(forward, leftward) * scale
        contacts = np.maximum(prediction.contacts[0], 1 - stirring)
        feet = trained.foot_points(hips, rotations)
        slips = (step + feet * np.exp(1j * turn) - self.feet) * RATE / scale
        self.feet = feet
        grip = stirring * _grip(slips, contacts)
        velocity = complex(forward, leftward) * RATE
        self._keep_pace(grip, velocity)
        is_held = np.abs(slips - grip).min(axis=1) < DRAGGED + DRAGGED_SHARE * abs(velocity)
        down = contacts > PLANTED
        self.trailing.note(float(wishes.gaits[0, trained.runs].sum()), velocity, feet, slips - grip, down)
        return Made(step - grip * scale / RATE, turn, hips, rotations, down & is_held & ~self.trailing.are_let_go)

    def _keep_pace(self, grip: complex, velocity: complex) -> None:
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


def _grip(slips: Array, contacts: Array) -> complex:
    """The velocity to take from the root so that the stillest planted point stays. `slips` is (legs, 2) complex."""
    planted = np.minimum(np.maximum(2 * contacts - 0.5, 0), 1)
    holds = planted[:, None] / (np.abs(slips) ** 2 + STILL_FOOT**2)
    slip = complex((slips * holds).sum() / (holds.sum() + 1e-9))
    return FOOT_GRIP * float(planted.max()) * slip * MOST_GRIP / max(abs(slip), MOST_GRIP)
