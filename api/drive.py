"""Driving a character a frame at a time, as in a game."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ..core.arrays import Array, between, plan, raised
from ..core.drive import driver as driving
from ..core.drive.live import LivePlanter
from ..core.errors import StridepathError
from ..core.graph.stay import calmest
from ..core.library.frames import RATE, Frames
from ..core.library.labels import RUN, WALK
from ..core.matching.features import TERMS
from ..core.matching.live import Matcher, wanted_future
from ..core.motion.skeleton import Motion
from ..core.work import Work, run
from ..scene import engines
from ..scene.engines import Tuning
from ..scene.keys import Output
from ..scene.takes import Take
from .cast import Cast, cast
from .job import Job
from .library import Library
from .values import first_frame, velocity_of


class Driver:
    """Starts standing where the character's object is. Nothing in the scene changes until `bake`."""

    def __init__(self, who: Cast, core: driving.Driver, name: str, ground: Any, frame_start: int) -> None:
        self.cast, self.core, self.finisher = who, core, who.finisher(ground, name, frame_start)
        self.planter = LivePlanter(
            who.onto.target, self.finisher.ground, float(who.rig.place.origin[2]), self.finisher.fps
        )
        self.steps, self.wanted = 0, 0j

    @property
    def speeds(self) -> list[float]:
        """The usual speed of each gait that it can be driven in, slowest first."""
        return sorted((self.core.speeds * self.cast.onto.ratio).tolist())

    @property
    def position(self) -> tuple[float, float]:
        place = self.core.places[-1] * self.cast.onto.ratio
        return place.real, place.imag

    @property
    def costs(self) -> dict[str, float]:
        """Motion matching only: the cost of the frame now playing, term by term."""
        if not isinstance(self.core.engine, Matcher):
            raise StridepathError(f"Only motion matching has match costs, and this engine is {self.finisher.engine!r}")
        return dict(zip(TERMS, self.core.frames[-1].costs[0].tolist(), strict=True))

    @property
    def takes_push(self) -> bool:
        return isinstance(self.core.engine, driving.FieldEngine) and self.core.engine.flow is not None

    def step(self, velocity: Sequence[float]) -> None:
        """Advances one scene frame, towards this (x, y) velocity in the world."""
        self.wanted, self.steps = velocity_of(velocity), self.steps + 1
        while len(self.core.frames) - 1 < self.steps * RATE / self.finisher.fps - 1e-9:
            self.core.step(self.wanted / self.cast.onto.ratio)

    def push(self, velocity: Sequence[float]) -> None:
        """Motion fields only: shoves the moving character by this (x, y) velocity."""
        engine = self.core.engine
        if not isinstance(engine, driving.FieldEngine):
            raise StridepathError(f"Only the motion field can take a push, and this engine is {self.finisher.engine!r}")
        if engine.flow is None:
            raise StridepathError("A push needs the character to be under way")
        engine.flow.push(velocity_of(velocity) * np.exp(-1j * self.core.headings[-1]) / self.cast.onto.ratio)

    def pose(self) -> Motion:
        """This frame on the character, with its feet planted. Ask once for every step."""
        core, onto = self.core, self.cast.onto
        recent = Frames.joined(core.frames[-2:])
        at = np.array([self.steps * RATE / self.finisher.fps - (len(core.frames) - len(recent))])
        frame = recent[:1].mixed(recent[-1:], at)
        rotations, hips = frame.world(*(between(np.array(track[-2:]), at) for track in (core.places, core.headings)))
        return self.planter.plant(onto.target.pose(onto.rotations(rotations), onto.hips(hips)), frame.contacts[0])

    def trajectory(self) -> Array:
        """Where the character is asked to go over the next second, as (n, 3) points."""
        core, ratio = self.core, self.cast.onto.ratio
        facing = np.exp(1j * core.headings[-1])
        places, _ = wanted_future(
            core.frames[-1].step[0] * RATE, self.wanted / ratio / facing, 0, np.linspace(0, 1.2, 13)
        )
        return raised((core.places[-1] + places * facing) * ratio, self.planter.floor)

    def bake(self, frame_start: int = 1, output: Output = Output()) -> Take:
        """Keeps everything driven so far as an action."""
        return run(self.baking(frame_start, output))

    def baking(self, frame_start: int = 1, output: Output = Output()) -> Work[Take]:
        if not self.steps:
            raise StridepathError("Nothing has been driven yet. Take a step first")
        who, core = replace(self.cast, began=time.perf_counter()), self.core
        start = (core.places[0] * who.onto.ratio, core.headings[0], who.rig.place.origin[2], first_frame(frame_start))
        result = yield from self.finisher.freely(Frames.joined(core.frames), *start)
        result = result[: self.steps + 1]
        count = len(result.motion)
        result = replace(
            result, report=replace(result.report, frames=count, duration_s=(count - 1) / self.finisher.fps)
        )
        return (yield from who.keyed(result, "drive", frame_start, output))


@Job
def driver(
    library: Library,
    engine: str = "matching",
    target: bpy.types.Object | None = None,
    label: str | None = None,
    ground: Any = None,
    *,
    tuning: Tuning = Tuning(),
    frame_start: int = 1,
) -> Work[Driver]:
    """A driver that is built and trained. With no `label` it walks, and runs when asked to go fast enough.

    It starts where the character's object is on `frame_start`.
    """
    engines.check(engine)
    who = yield from cast(library, target, afresh=True)
    who = yield from who.at(first_frame(frame_start))
    graph = who.built.graph
    gaits = [graph.gait(label)]
    gaits += [RUN] * (label is None and gaits == [WALK] and RUN in graph.lasting)
    node = calmest(graph, gaits[0])
    live = yield from engines.live(who.built, engine, gaits, node, tuning)
    place = complex(plan(who.rig.place.origin)) / who.onto.ratio
    return Driver(who, driving.Driver(graph, live, gaits, node, place, who.rig.heading), engine, ground, frame_start)
