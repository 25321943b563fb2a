"""What the policy practises on, besides the examples' paths: the tracks that a stick makes, and the ways to targets."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...arrays import wrap
from ...clips.frames import RATE
from ...clips.labels import IDLE
from ...library.library import MotionLibrary
from ...locomotion.stride import is_a_run
from ...work import Progress, Work
from ..contract import ControlInput
from ..plans import SPEED_SHARES, RootTrack
from ..springs import COURSE_LEAD, SpringTrajectory
from ..trained import TrainedNetwork
from ..trajectory_features import TrajectoryFeatures

TRACK_FRAMES = 20 * RATE
HOLDS = (0.7, 3.5)  # seconds for which a stick is held
LET_GO = 0.2  # the chance that it is then let go
WIDEST_RUNNING_TURN = np.radians(110)  # for any wider, a driven run brakes first
TARGETS = 0.3  # the share of tasks that are so
STAYING = 2.0  # seconds more that one is given, for stopping and standing
TARGET_SECONDS = (2.0, 5.0)  # of travel to a target
ARRIVING = 0.7  # seconds of travel before it, from which it asks to stop
PLAIN_WEIGHT = 4.0  # how much more often a gait with no style comes up

SteeringTask = Callable[[complex, float], ControlInput]  # from the root's place and heading


def draw_task_trajectories(
    trained: TrainedNetwork, count: int, rng: np.random.Generator
) -> Work[list[TrajectoryFeatures]]:
    """Draws the trajectories of random tasks, of about `count` frames in all."""
    library, gaits = trained.library, trained.gaits
    weights = np.array([1 if library.motion_classes[gait].style else PLAIN_WEIGHT for gait in gaits])
    found: list[TrajectoryFeatures] = []
    while len(found) * TRACK_FRAMES < count:
        track = yield from _draw_track(library, int(rng.choice(gaits, p=weights / weights.sum())), rng)
        found.append(trained.trajectory_features(track))
    return found


def _draw_track(library: MotionLibrary, gait: int, rng: np.random.Generator) -> Work[RootTrack]:
    """Draws the root's track through one random task after another."""
    stand = replace(library.frames[:1].remove_root_motion(), label=np.full(1, IDLE))
    springs = SpringTrajectory(stand, library.body.scale)
    places, headings, labels = [0j], [0.0], [IDLE]
    while len(places) < TRACK_FRAMES:
        task, seconds = _draw_task(library, gait, places[-1], headings[-1], rng)
        for _ in range(round(seconds * RATE)):
            springs.advance(task(places[-1], headings[-1]))
            step, turn = springs.steps[-1], springs.turns[-1]
            places.append(places[-1] + step * np.exp(1j * (headings[-1] + COURSE_LEAD * RATE * turn)))
            headings.append(headings[-1] + turn)
            labels.append(springs.label)
        yield Progress("Making examples", 0)
    return RootTrack(np.array(places), np.array(headings), np.zeros(len(places)), np.array(labels))


def _draw_task(
    library: MotionLibrary, gait: int, start: complex, facing: float, rng: np.random.Generator
) -> tuple[SteeringTask, float]:
    """Draws a stick to hold or a target to reach, and the seconds that the task lasts."""
    speed = library.gaits[gait].speed * rng.uniform(*SPEED_SHARES)
    widest = WIDEST_RUNNING_TURN if is_a_run(library, gait) else np.pi
    velocity = speed * np.exp(1j * (facing + library.gaits[gait].bearing + rng.triangular(-widest, 0, widest)))
    seconds = rng.uniform(*TARGET_SECONDS)
    target = start + velocity * seconds

    def steer(wanted: complex, heading: float) -> ControlInput:
        """The control that goes at this velocity in the world, for a body with this heading."""
        own = wanted * np.exp(-1j * heading)
        return ControlInput(own, gait, float(wrap(np.angle(own) - library.gaits[gait].bearing)))

    def to_target(place: complex, heading: float) -> ControlInput:
        way = target - place
        if (way / velocity).real < ARRIVING:
            return ControlInput(0j, IDLE)
        return steer(speed * way / abs(way), heading)

    if rng.random() < TARGETS:
        return to_target, seconds + STAYING
    if rng.random() < LET_GO:
        return lambda place, heading: ControlInput(0j, IDLE), rng.uniform(*HOLDS)
    return lambda place, heading: steer(velocity, heading), rng.uniform(*HOLDS)
