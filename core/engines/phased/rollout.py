"""Runs a phased network a frame at a time: finds its phase, and keeps that in pace with the root."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ...arrays import Array, dot, runs, smooth, smoothstep, wrap
from ...clips.frames import RATE, Frames
from ...clips.labels import IDLE
from ...clips.stands import add_breathing
from ..rollout import NetworkOutput, Rollout
from ..trained import TrainedNetwork
from ..trajectory_features import TrajectoryFeatures
from .predictor import FED_BACK, FramePrediction, PhasedExamples, Predictor

# Speeds are in m/s, for a body of adult size.
MOVING_POSE_WEIGHT = 4.0  # beside the trajectory's, in telling the phase
STANDING_POSE_WEIGHT = 0.1
PHASE_CORRECTION = 0.4  # the weight of where the network says that a phase belongs, beside where it has got to
SPEED_UP_GAIN = 0.08  # each frame, of the share of its speed that the root is held back by
SPEED_UP_LEAK = 0.02
MOST_SPEED_UP = 0.2
LEAST_LAG_SPEED = 0.6  # the least speed that a lag is taken as a share of
MOST_AMPLITUDE = 1.5
AT_REST = 0.01  # of the trajectory's activity
IDLING_FRAMES = 12  # over which the idle comes and goes
SET_OFF_DELAY = 3  # frames by which a driven body follows its trajectory
SHORTEST_IDLE = RATE // 2  # frames
IDLE_REACH = 5 * RATE  # frames on either side of the calmest
TURNING_BACK = 2  # frames over which the idle is smoothed, so that its ends do not bounce


class TrainedPredictor(TrainedNetwork):
    def __init__(self, trained: TrainedNetwork, predictor: Predictor, examples: PhasedExamples) -> None:
        """By the `examples` it tells the phase of other motion."""
        super().__init__(trained.library, trained.run, trained.climbs)
        self.predictor, self.examples = predictor, examples

    def rank_examples(
        self, trajectory: TrajectoryFeatures, codes: Array | None = None, pose_weight: float = 0.0
    ) -> Array:
        """Ranks the examples by their likeness to this trajectory, and to the codes of the frames up to now."""
        rows = np.flatnonzero(self.examples.usable)
        apart = (self.examples.trajectory[rows] - trajectory.rows()) / self.predictor.trajectory_scales
        costs = dot(apart, apart) / trajectory.turns.size
        for age, code in enumerate(() if codes is None else codes[::-1]):
            apart = (self.examples.codes[rows - age, :FED_BACK] - code[:FED_BACK]) / self.code.spread
            costs += pose_weight * dot(apart, apart)
        return rows[np.argsort(costs, kind="stable")]

    @cached_property
    def breaths(self) -> Array:
        """A loop of changes to a standing pose. What a network makes of a stand is its mean, which is a statue."""
        stand = self.library.frames[np.array([self.library.find_calmest_frame(self.library.find_gait(None))])]
        poses = self.code.poses(add_breathing(self.library.body, stand, 0))
        return poses - poses[0]

    @cached_property
    def idle(self) -> Array:
        """A loop of changes to a pose at rest: to and fro through the captured stand that the calmest frame is in."""
        library = self.library
        calmest = library.find_calmest_frame(library.find_gait(None))
        stands = runs(library.still & (library.frames_left > 0))
        first, last = next((stand for stand in stands if stand[0] <= calmest < stand[1]), (0, 0))
        if last - first < SHORTEST_IDLE or library.synthesized[calmest]:
            return np.zeros((1, len(self.code.mean)))
        first, last = max(first, calmest - IDLE_REACH), min(last, calmest + IDLE_REACH)
        frames, middle = library.frames[first:last], calmest - first
        places, headings = frames.track()
        places = (places - places[middle]) * np.exp(-1j * headings[middle])
        rotations, hips = frames.to_world(places, headings - headings[middle])
        poses = self.code.poses(replace(frames, rotations=rotations, hips=hips))
        loop = np.roll(np.r_[poses, poses[-2:0:-1]], -middle, axis=0)
        poses = smooth(np.tile(loop, (3, 1)), TURNING_BACK)[len(loop) : 2 * len(loop)]
        return poses - poses[0]


class PhasedRollout(Rollout):
    def __init__(self, trained: TrainedPredictor, recent: Frames, trajectory: TrajectoryFeatures, rank: int) -> None:
        """Leads on from these frames, in the phase of the example that is most like them and the trajectory.

        With a `rank`, so many better examples are passed over.
        """
        self.trained = trained
        code, examples = trained.code, trained.examples
        poses = code.poses(recent[-3:])
        codes = code.encode(poses)
        pose_weight = STANDING_POSE_WEIGHT if recent.label[-1] == IDLE else MOVING_POSE_WEIGHT
        before = trained.rank_examples(trajectory, codes, pose_weight)[rank : rank + 1] - 1
        self.code = codes[-2:-1] if len(codes) > 1 else examples.codes[before]
        self.angles, self.amplitudes = examples.angles[before], examples.amplitudes[before]
        self.speed_up = 0.0  # the share by which the phases run faster than the network has them
        self._predict(trajectory)  # the last frame again, to see how far its own is from that
        super().__init__(trained, poses[-1], code.decode(self.code)[0])
        self.idling = 0  # frames into its fade

    def on_start(self, trajectory: TrajectoryFeatures) -> None:
        """Takes the phase in which such a move begins. A body at rest looks the same in any."""
        example = self.trained.rank_examples(trajectory, self.code, STANDING_POSE_WEIGHT)[:1] - SET_OFF_DELAY
        self.angles = self.trained.examples.angles[example]

    def _predict_frame(self, trajectory: TrajectoryFeatures) -> NetworkOutput:
        trained = self.trained
        prediction = self._predict(trajectory)
        activity = trajectory.activity()
        pose = trained.code.decode(self.code)[0]
        pose += (1 - activity) * trained.breaths[self.count % len(trained.breaths)]
        self.idling = max(self.idling - 1, 0) if activity > AT_REST else min(self.idling + 1, IDLING_FRAMES)
        if self.idling:
            pose += smoothstep(np.array(self.idling / IDLING_FRAMES)) * trained.idle[self.count % len(trained.idle)]
        return NetworkOutput(pose, prediction.move[0], prediction.contacts[0])

    def _on_root_correction(self, correction: complex, velocity: complex) -> None:
        """Steps quicker while the feet keep holding the root back, and slower while they push it on."""
        lag = (correction * velocity.conjugate()).real / max(abs(velocity), LEAST_LAG_SPEED) ** 2
        speed_up = self.speed_up + SPEED_UP_GAIN * lag - SPEED_UP_LEAK * self.speed_up
        self.speed_up = min(max(speed_up, -MOST_SPEED_UP), MOST_SPEED_UP)

    def _predict(self, trajectory: TrajectoryFeatures) -> FramePrediction:
        trained = self.trained
        prediction = trained.predictor(trained.weights, trajectory.rows(), self.code, self.angles, self.amplitudes)
        self.code = prediction.code
        self.amplitudes = np.minimum(np.maximum(prediction.amplitudes, 0), MOST_AMPLITUDE)
        angles = self.angles + prediction.advances
        if prediction.pointers.size:  # which keep the channels in step with each other
            cosines, sines = prediction.pointers.reshape(2, -1)
            angles = np.angle(np.exp(1j * angles) + PHASE_CORRECTION * self.amplitudes * (cosines + 1j * sines))
        self.angles = wrap(angles + self.speed_up * prediction.advances).astype(np.float32)
        return prediction
