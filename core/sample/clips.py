"""The synthetic sample library."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Array, X, Y, Z, smooth
from ..body.body import Body
from ..clips.frames import RATE
from ..motion import quat
from ..motion.skeleton import Motion
from .gait import synthesize_gait

WALK, RUN = 1.25, 3.0  # m/s

# A wave of the right hand, for trying a layer.
WAVE_SECONDS = 0.6  # there and back
WAVES = 3
# Radians.
SHRUG = 0.14
ARM_DROP = 0.5  # from level
ARM_FORWARD = 0.55
ELBOW_BEND = 1.85
ARM_ROCK, ELBOW_SWING, WRIST_SWING = 0.05, 0.24, 0.26
ELBOW_LAG, WRIST_LAG = 0.5, 1.3  # of a wave's phase
TRUNK_TILT, HEAD_TILT = 0.04, 0.09


class SampleClip(NamedTuple):
    name: str
    motion: Motion
    contacts: Array  # the true ones


def _make_clip(
    body: Body, name: str, speeds: dict[float, float], turn: float = 0, over: tuple[float, float] = (0, 1)
) -> SampleClip:
    """Makes a clip from `speeds` in m/s by second, that turns `turn` degrees to the left `over` these seconds."""
    time = np.arange(round(max(speeds) * RATE)) / RATE
    speed = smooth(np.interp(time, list(speeds), list(speeds.values())), 3)
    turning = smooth(((time >= over[0]) & (time < over[1])) * 1.0, 4)
    turning = turning * np.radians(turn) * RATE / turning.sum()
    return SampleClip(f"synthetic {name}", *synthesize_gait(body, speed, turning))


def make_sample_clips(body: Body) -> Iterator[SampleClip]:
    """Yields the sample library's clips. Their turns go left only, since the library mirrors them."""
    idle = _make_clip(body, "idle", {0: 0, 9: 0})
    yield idle
    waving = _make_wave(body, idle.motion[:1])
    yield SampleClip("synthetic wave", waving, idle.contacts[: len(waving)])
    for gait, speed, ramp in (("walk", WALK, 1.1), ("run", RUN, 1.8)):
        yield _make_clip(body, f"{gait} start", {0: 0, 1.2: 0, 1.2 + ramp: speed, 3.4 + ramp: speed})
        yield _make_clip(body, f"{gait} stop", {0: speed, 2.2: speed, 2.2 + ramp: 0, 4.6 + ramp: 0})
        for name, share in (("slow ", 0.82), ("", 1), ("fast ", 1.2)):
            yield _make_clip(body, f"{name}{gait}", {0: speed * share, 4: speed * share})
        for angle, seconds in ((12, 1), (30, 1.5), (70, 2.5), (130, 2.5)):
            yield _make_clip(
                body, f"{gait} veer {angle}", {0: speed, 3.2 + seconds: speed}, angle, (1.6, 1.6 + seconds)
            )
    for angle, slow, seconds in ((45, 1.1, 0.5), (70, 1, 0.7), (90, 0.65, 0.75), (135, 0.5, 1.1), (180, 0.35, 1.5)):
        speeds = {0: WALK, 1.4: WALK, 2: slow, 1.8 + seconds: slow, 2.5 + seconds: WALK, 4.2 + seconds: WALK}
        yield _make_clip(body, f"walk turn {angle}", speeds, angle, (1.9, 1.9 + seconds))
    yield _make_clip(body, "run turn 90", {0: RUN, 1.2: RUN, 1.8: 2.5, 2.5: 2.5, 3.1: RUN, 4.4: RUN}, 90, (1.7, 2.6))
    yield _make_clip(body, "walk to run", {0: WALK, 2: WALK, 3.3: RUN, 5: RUN})
    yield _make_clip(body, "run to walk", {0: RUN, 1.8: RUN, 3.1: WALK, 5.2: WALK})
    for angle, seconds in ((45, 0.7), (90, 1.1), (135, 1.4), (180, 1.8)):
        yield _make_clip(body, f"turn on the spot {angle}", {0: 0, 3 + seconds: 0}, angle, (1, 1 + seconds))


def _make_wave(body: Body, stand: Motion) -> Motion:
    """Makes a looping wave, from one frame of a stand that faces +X."""
    phase = np.linspace(0, 2 * np.pi * WAVES, round(WAVES * WAVE_SECONDS * RATE) + 1)
    rotations = np.repeat(stand.rotations, len(phase), axis=0)
    body.skeleton.turn_subtree(rotations, body.spine[0], quat.about(X, -TRUNK_TILT))
    body.skeleton.turn_subtree(rotations, body.neck[-1], quat.about(X, HEAD_TILT))
    arm = body.arm("R")
    lowered = quat.about(X, ARM_DROP - ARM_ROCK * np.sin(phase))
    elbow_up = quat.multiply(lowered, quat.about(Y, -np.pi / 2))  # so that the elbow bends upward
    upper = quat.rotate_about_z(elbow_up, ARM_FORWARD)
    forearm = quat.multiply(upper, quat.about(Z, ELBOW_BEND + ELBOW_SWING * np.sin(phase - ELBOW_LAG)))
    rotations[:, body.skeleton.parents[arm.top]] = quat.about(X, -SHRUG)
    forearm = quat.multiply(forearm, quat.about(Y, ARM_FORWARD))  # the palm faces ahead
    rotations[:, arm.top], rotations[:, arm.middle] = upper, forearm
    rotations[:, arm.end] = quat.multiply(forearm, quat.about(Z, WRIST_SWING * np.sin(phase - WRIST_LAG)))
    return body.pose(rotations, np.repeat(body.hips(stand.positions), len(phase), axis=0))
