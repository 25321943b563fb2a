"""Driving a character a frame at a time, as in a game."""

import time
from collections.abc import Sequence
from dataclasses import replace

import bpy
import numpy as np

from ..core.arrays import Array, interpolate, to_xy, to_xyz
from ..core.body.idling import LIVELINESS
from ..core.clips.frames import RATE, Frames
from ..core.clips.labels import RUN, WALK
from ..core.engines.registry import FOR_DRIVING, find_engine
from ..core.engines.segment import Readings
from ..core.engines.tuning import Tuning
from ..core.errors import StridepathError, public
from ..core.motion.skeleton import Motion
from ..core.motion.springs import predict_trajectory
from ..core.pose.feet.live import LivePlanter
from ..core.pose.feet.live_strides import LiveStrides
from ..core.pose.pipeline import Finisher
from ..core.request import values
from ..core.request.limits import check_take_length
from ..core.request.shot import Clock
from ..core.timeline.driver import Steering, start_steering
from ..core.timeline.walls import Walls
from ..core.work import Work, run
from ..scene.keys.takes import Take
from ..scene.rig.keys import Output
from ..scene.sets.ground import Meshes
from ..scene.settings import TakeSettings
from .internal.character import Character, load_character
from .internal.joining import read_last_pose
from .job import Job
from .library import Library

AHEAD = np.linspace(0, 1.2, 13)  # seconds at which the wanted trajectory is given


class Driver:
    """Starts standing where the character is. Nothing in the scene changes until `bake`."""

    def __init__(
        self, character: Character, steering: Steering, finisher: Finisher, walls: Walls | None, origin: Array
    ) -> None:
        self.character, self.steering, self.finisher, self.walls = character, steering, finisher, walls
        self.engine, self.fps = find_engine(finisher.engine), finisher.clock.fps
        self.ratio = character.retargeter.ratio
        self.origin, height = origin, float(origin[2])
        self.planter = LivePlanter(character.retargeter.target, finisher.ground, height, self.fps)
        self.strides = LiveStrides(character.library, character.retargeter, finisher.ground, steering.places[0], height)
        self.steps = 0
        self.wanted = 0j

    @property
    def speeds(self) -> list[float]:
        """The usual speed of each gait that it can be driven in, slowest first."""
        return sorted(self.character.library.gaits[gait].speed * self.ratio for gait in self.steering.gaits)

    @property
    def position(self) -> tuple[float, float]:
        place = self.strides.places[-1] * self.ratio
        return place.real, place.imag

    @property
    def readings(self) -> dict[str, float]:
        """The figures by which the engine explains the frame now playing, if it gives any."""
        return dict(self.steering.readings[-1])

    @property
    def costs(self) -> dict[str, float]:
        """Motion matching's readings: the cost of the frame now playing, term by term."""
        if not self.readings:
            raise StridepathError(f"Only motion matching has match costs, and this engine is {self.engine.name!r}")
        return self.readings

    @property
    def takes_push(self) -> bool:
        return self.steering.controller.can_be_pushed

    @public
    def step(self, velocity: Sequence[float]) -> None:
        """Advances one scene frame, towards this (x, y) velocity in the world, as far as the set has room."""
        check_take_length((self.steps + 1) / self.fps, self.finisher.clock.frame_start, self.fps)
        self.wanted = asked = values.check_velocity(velocity)
        self.steps += 1
        while len(self.steering.frames) - 1 < self._own_frame() - 1e-9:
            if self.walls:
                run(self.walls.move_to(complex(*self.position)))
                self.wanted = self.walls.deflect(asked, self.steering.speed() * self.ratio)
            limit = self._speed_limit if self.walls else None
            self.steering.step(self.wanted / self.ratio, self.strides.shares[-1], self.strides.profile, limit)
            frame = self.steering.frames[-1]
            self.strides.step(replace(frame, step=frame.step * self.steering.strides[-1]), self.steering.headings[-2])

    @public
    def push(self, velocity: Sequence[float]) -> None:
        """Shoves the moving character by this (x, y) velocity, if the engine takes pushes."""
        if not self.engine.takes_pushes:
            raise StridepathError(f"Only the motion field can take a push, and this engine is {self.engine.name!r}")
        if not self.takes_push:
            raise StridepathError("A push needs the character to be under way")
        self.steering.push(values.check_velocity(velocity) / self.ratio)

    def pose(self) -> Motion:
        """This frame on the character, with its feet planted. Ask once for every step."""
        steering, retargeter = self.steering, self.character.retargeter
        recent = Frames.concatenate(steering.frames[-2:])
        at = np.array([self._own_frame() - (len(steering.frames) - len(recent))])
        frame = recent[:1].blend(recent[-1:], at)
        place, heading = (interpolate(np.array(track[-2:]), at) for track in (self.strides.places, steering.headings))
        rotations, hips = frame.to_world(place, heading)
        motion = retargeter.target.pose(retargeter.rotations(rotations), retargeter.hips(hips))
        return self.planter.plant(
            motion, frame.contacts[0], self.strides.travel, self.strides.shares[-1] * steering.strides[-1]
        )

    def trajectory(self) -> Array:
        """Where the character is asked to go over the next second, as (n, 3) points."""
        steering = self.steering
        facing = np.exp(1j * steering.headings[-1])
        places, _ = predict_trajectory(steering.frames[-1].step[0] * RATE, self.wanted / self.ratio / facing, 0, AHEAD)
        return to_xyz(
            (self.strides.places[-1] + places * facing * self.strides.shares[-1]) * self.ratio, self.planter.floor
        )

    @Job
    def bake(self, frame_start: int | None = None, output: Output = Output()) -> Work[Take]:
        """Keeps everything driven so far as an action. By default it starts on the frame that the driver was given."""
        if not self.steps:
            raise StridepathError("Nothing has been driven yet. Take a step first")
        values.check_instance(output, "output", Output, "an api.Output")
        first = self.finisher.clock.frame_start if frame_start is None else values.check_frame(frame_start)
        character, steering = replace(self.character, began=time.perf_counter()), self.steering
        finisher = replace(self.finisher, clock=Clock(first, self.fps), cues=character.holding(first))
        if first == self.finisher.clock.frame_start:  # where it was found standing
            finisher = replace(finisher, first_pose=(yield from read_last_pose(character, first)))
        result = yield from finisher.freely(
            Frames.concatenate(steering.frames),
            self.origin,
            steering.headings[0],
            Readings.of(steering.readings),
            np.array(self.strides.shares) * steering.strides,
        )
        result = result.trim(slice(self.steps + 1), self.fps)
        return (yield from character.key(result, "drive", first, output))

    def _speed_limit(self, way: complex, speed: float) -> float:
        """The highest speed that the walls allow in this direction, at the library's size."""
        assert self.walls
        return self.walls.speed_limit(way, speed * self.ratio) / self.ratio

    def _own_frame(self) -> float:
        """The present moment, in frames at the library's rate."""
        return self.steps * RATE / self.fps


@Job
def driver(
    library: Library,
    engine: str = FOR_DRIVING,
    target: bpy.types.Object | None = None,
    label: str | None = None,
    ground: Meshes | None = None,
    *,
    tuning: Tuning = Tuning(),
    frame_start: int = 1,
    seed: int = 0,
    liveliness: float = LIVELINESS,
) -> Work[Driver]:
    """A driver that is built and trained. With no `label` it walks, and runs when asked to go fast enough.

    It starts where the character is on `frame_start`. The `seed` varies its waits, and any engine with a variety.
    """
    settings = TakeSettings(seed, engine, frame_start, ground=ground, tuning=tuning, liveliness=liveliness)
    frame_start, label = settings.frame_start, values.check_label(label)
    character = yield from load_character(library, target, afresh=True, frame=frame_start)
    origin, heading = character.start(frame_start)
    floor, start = character.surroundings(ground, frame_start, origin)
    gaits = [character.library.find_gait(label)]
    if label is None and gaits == [WALK] and RUN in character.library.gaits:
        gaits.append(RUN)
    performer = yield from character.performer(engine, tuning)
    place = complex(to_xy(origin)) / performer.ratio
    model = performer.model.with_seed(settings.seed)
    steering = yield from start_steering(
        performer.library, model, gaits, place, heading, settings.seed, settings.liveliness
    )
    walls = None
    if floor.scenery:
        walls = Walls(floor.scenery, character.retargeter.target, start)
        yield from walls.move_to(complex(to_xy(start)))
    return Driver(character, steering, performer.finisher(floor, settings.clock), walls, origin)
