"""What frames are compared by: the feet, the hips, and where the root is about to go."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Array, Rows, dot, to_xy, to_xyz
from ...clips.frames import RATE
from ...clips.labels import has_label
from ...errors import StridepathError
from ...library.library import MotionLibrary
from ...request.options import Holds, check_options, option
from ...transitions import prune
from ...work import Progress, Work

TERMS = ("foot_position", "foot_velocity", "hip_velocity", "trajectory", "facing", "phase")
FUTURE_TERMS = ("trajectory", "facing")  # the rest are of the pose
# The least spread that each term is scaled by, for a body of adult size. A library that never turns would otherwise
# make the least turn count for everything.
LEAST_SPREADS = (0.05, 0.2, 0.2, 0.2, 0.2, 0.2)
SYNTHESIZED_BIAS = 0.5  # added to the cost of such a frame
WIND_UP_BIAS = 5.0  # and of one that leads into a crouch or a jump
END_MARGIN = 8  # frames before a dead end that are never jumped to
MOST_LOOK_AHEADS = 8


def _weight(default: float, title: str, description: str) -> float:
    return option(default, Holds.NUMBER, title, f"How much a match must {description}", 0, 1000)


@dataclass(frozen=True)
class FeatureWeights:
    """How much each group of features counts, once it has been scaled by its own spread."""

    foot_position: float = _weight(0.75, "Foot Places", "agree on where the feet are")
    foot_velocity: float = _weight(1.0, "Foot Speeds", "agree on how the feet move")
    hip_velocity: float = _weight(1.0, "Hip Speed", "agree on how the hips move")
    trajectory: float = _weight(1.5, "Path Ahead", "go where you want. Higher responds sooner")
    facing: float = _weight(1.5, "Facing Ahead", "face the way you want")
    look_ahead: tuple[float, ...] = option(
        (1 / 3, 2 / 3, 1.0), Holds.NUMBERS, "Look Ahead", "Seconds ahead at which the path is compared", 0.03, 3
    )
    phase: float = _weight(0.0, "Phase", "agree on the rhythm of the whole body. Above zero, that is learned first")

    def __post_init__(self) -> None:
        check_options(self, "Motion matching")
        if not any(getattr(self, term) for term in TERMS):
            raise StridepathError("Motion matching's weights must not all be zero")
        if len(self.look_ahead) > MOST_LOOK_AHEADS:
            raise StridepathError(f"Motion matching can have {MOST_LOOK_AHEADS} look-ahead times at most")


@dataclass(frozen=True, eq=False)
class MatchCandidates(Rows):
    """The frames that may be jumped to."""

    frames: Array
    rows: Array
    base: Array  # each row's squared length, and its bias

    def costs(self, queries: Array) -> Array:
        """The (queries, frames) cost of each candidate as an answer to each query."""
        return self.base + dot(queries, queries)[:, None] - 2 * np.einsum("qk,fk->qf", queries, self.rows)


class FeatureDatabase:
    def __init__(self, library: MotionLibrary, weights: FeatureWeights, times: Array, groups: list[Array]) -> None:
        """`groups` has the (frames, columns) features of each of TERMS. The phase is one only where it has a weight."""
        self.library, self.times, self.names = library, times, TERMS[: len(groups)]
        self.of_pose = np.array([name not in FUTURE_TERMS for name in self.names])  # for each term
        self.term = np.repeat(np.arange(len(groups)), [group.shape[1] for group in groups])  # of each column
        usual = np.isin(library.frames.label, list(library.gaits))
        least = (np.array(LEAST_SPREADS) * [*[library.body.scale] * 4, 1, 1])[: len(groups)]
        spreads = np.maximum([np.sqrt(group[usual].var(axis=0).mean()) for group in groups], least)
        raw = np.concatenate(groups, axis=1)
        self.mean = raw[usual].mean(axis=0)
        self.scale = (np.array([getattr(weights, name) for name in self.names]) / spreads)[self.term]
        self.rows = ((raw - self.mean) * self.scale).astype("f4")  # normalised and weighted
        self._choices: dict[int, MatchCandidates] = {}

    def queries(self, frames: Array, places: Array, facings: Array) -> Array:
        """The poses of `frames` with a wanted future: (n, times) complex places and directions in the root's space."""
        future = ~self.of_pose[self.term]
        rows = self.rows[frames]
        rows[:, future] = (np.c_[places, facings].astype("c8").view("f4") - self.mean[future]) * self.scale[future]
        return rows

    def cost(self, frames: Array, queries: Array) -> Array:
        apart = self.rows[frames] - queries
        return dot(apart, apart) + self.bias(frames)

    def bias(self, frames: Array) -> Array:
        return SYNTHESIZED_BIAS * self.library.synthesized[frames] + WIND_UP_BIAS * self.library.winds_up[frames]

    def terms(self, frames: Array, queries: Array) -> Array:
        """The (n, terms) cost of each frame as an answer to its query, term by term."""
        first_columns = np.searchsorted(self.term, np.arange(len(self.names)))
        return np.add.reduceat((self.rows[frames] - queries) ** 2, first_columns, axis=1)

    def choices(self, labels: int) -> MatchCandidates:
        """The frames that play on for a while within these labels, given as bits."""
        if labels not in self._choices:
            library = self.library
            ahead = np.arange(len(library))
            fits = (library.connectivity != prune.CUT_OFF) & library.has_two_before
            for _ in range(END_MARGIN):
                fits &= has_label(library.frames.label[ahead], labels) & (library.successor[ahead] != ahead)
                ahead = library.successor[ahead]
            frames = np.flatnonzero(fits)
            rows = self.rows[frames]
            self._choices[labels] = MatchCandidates(frames, rows, (dot(rows, rows) + self.bias(frames)).astype("f4"))
        return self._choices[labels]


def build_database(
    library: MotionLibrary, weights: FeatureWeights, phases: Array | None = None
) -> Work[FeatureDatabase]:
    """Builds every frame's normalised features. `phases` is (frames, channels) and complex, if those count too."""
    counts = np.maximum(np.round(np.array(weights.look_ahead) * RATE), 1)
    places, facings = yield from _future_trajectories(library, counts)
    feet, velocities = _feet_and_velocities(library)
    groups = [feet, velocities[:, :-1], velocities[:, -1], places.view(float), facings.view(float)]
    if phases is not None:
        groups.append(np.c_[phases.real, phases.imag])
    return FeatureDatabase(library, weights, counts / RATE, [group.reshape(len(library), -1) for group in groups])


def _feet_and_velocities(library: MotionLibrary) -> tuple[Array, Array]:
    """The ankles' places; and their velocities, then the hips'. A clip's last frame has those of the one before."""
    frames, body = library.frames, library.body
    ankles = [body.landmarks.index(leg.ankle) for leg in body.legs]
    points = np.concatenate([library.points[:, ankles], frames.hips[:, None]], axis=1)
    every = np.arange(len(library))
    following = np.where(library.frames_left > 0, every + 1, every)
    later = points[following]
    moved = to_xy(later) * np.exp(1j * frames.turn[following, None]) + frames.step[following, None]
    velocities = (to_xyz(moved, later[..., 2]) - points) * RATE
    return points[:, :-1], velocities[following - 1]


def _future_trajectories(library: MotionLibrary, counts: Array) -> Work[tuple[Array, Array]]:
    """The root's places and facings these many frames after each. Past a dead end, it goes straight on."""
    frames, successor = library.frames, library.successor
    places, facings = np.zeros((2, len(library), len(counts)), complex)
    spins = np.exp(1j * frames.turn)
    at = np.arange(len(library))
    place, facing = np.zeros(len(at), complex), np.ones(len(at), complex)
    for count in range(1, int(counts.max()) + 1):
        plays_on = successor[at] != at
        at = successor[at]
        place = place + frames.step[at] * facing
        facing = np.where(plays_on, facing * spins[at], facing)
        places[:, counts == count] = place[:, None]
        facings[:, counts == count] = facing[:, None]
        yield Progress("Describing frames", count / counts.max())
    return places, facings
