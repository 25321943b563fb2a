"""Drives any engine by a wanted velocity in the world, and remembers the performance."""

from dataclasses import replace
from typing import Protocol

import numpy as np

from ..arrays import Array, wrap
from ..field.flow import Field, Flow
from ..graph.graph import Graph
from ..graph.steer import Steerer
from ..library.frames import RATE, WINDOW, Frames
from ..library.labels import IDLE

STANDING = 0.15  # m/s wanted, for a body of adult size: any less means stop
TRIM = np.radians(8)  # a second: the most that the heading is turned other than by the clips
TRIM_WITHIN = np.radians(25)
NO_TURNS = np.radians(100)  # a second, for a library that has no turning clip at all


class Engine(Protocol):
    def step(self, wanted: complex, gait: int) -> Frames: ...


class FieldEngine:
    """A field for each gait. The graph starts, stops and changes gait, which no one field does."""

    def __init__(self, fields: dict[int, Field], steerer: Steerer, first: Frames) -> None:
        self.fields, self.steerer, self.recent = fields, steerer, first
        self.flow: Flow | None = None

    def step(self, wanted: complex, gait: int) -> Frames:
        field = self.fields.get(gait)
        if self.flow and self.flow.field is not field:
            self.steerer.take_over(self.recent)
            self.flow = None
        up_to_speed = (
            field and abs(self.recent.step[-1]) * RATE > 0.7 * field.task.speed and (self.recent.label == gait).all()
        )
        if self.flow is None and field and up_to_speed:
            self.flow = Flow(field, self.recent)
        frame = (
            self.flow.step(wrap(self.flow.field.task.bearing - np.angle(wanted)))
            if self.flow
            else self.steerer.step(wanted, gait)
        )
        self.recent = Frames.joined([self.recent[1 - WINDOW :], frame])
        return frame


class Driver:
    """At the library's size and rate."""

    def __init__(
        self, graph: Graph, engine: Engine, gaits: list[int], node: int, place: complex, heading: float
    ) -> None:
        self.graph, self.engine, self.gaits = graph, engine, gaits
        first = graph.library.frames[graph.nodes[[node]]]
        self.frames, self.places, self.headings = (
            [replace(first, step=first.step * 0, turn=first.turn * 0)],
            [place],
            [heading],
        )
        self.speeds: Array = np.array([graph.usual_speed(gait) for gait in gaits])
        self.turns = {gait: graph.turn_rate(gait) > 0.3 for gait in gaits}

    def step(self, velocity: complex) -> None:
        wanted = velocity * np.exp(-1j * self.headings[-1])
        stands = abs(wanted) < STANDING * self.graph.library.body.scale and self.graph.calm.any()
        gait = IDLE if stands else self.gaits[int(np.abs(self.speeds - abs(wanted)).argmin())]
        error = 0.0 if stands else float(wrap(np.angle(wanted) - self.graph.usual_bearing(gait)))
        if not stands and not self.turns[gait]:  # the clips can only go straight on
            wanted = abs(wanted) * np.exp(1j * self.graph.usual_bearing(gait))
        frame = self.engine.step(0j if stands else wanted, gait)
        if frame.label[0] == gait != IDLE:
            most = (TRIM * (abs(error) < TRIM_WITHIN) if self.turns[gait] else NO_TURNS) / RATE
            frame = replace(frame, turn=frame.turn + np.clip(0.15 * error, -most, most))
        elif self.graph.library.still[frame.source[0]]:
            frame = replace(frame, step=frame.step * 0, turn=frame.turn * 0)
        self.frames.append(frame)
        self.places.append(self.places[-1] + frame.step[0] * np.exp(1j * self.headings[-1]))
        self.headings.append(self.headings[-1] + frame.turn[0])
