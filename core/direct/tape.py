"""A performance as it is put together: frames, where on the guide they belong, and what must be exact."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, smoothstep, spread, wrap
from ..graph.graph import Graph
from ..graph.search import Route
from ..library.frames import RATE, WINDOW, Frames


class Pin(NamedTuple):
    """On this frame the root, or the hips themselves, must be exactly here."""

    frame: int
    place: complex  # on the path, at the library's size
    heading: float | None = None
    hips: bool = False


class Travel(NamedTuple):
    """What an engine gives for a stretch of path."""

    frames: Frames
    along: Array
    bend: Array  # the turn forced on each frame to keep it near the path
    place: complex  # where it ends, on the guide
    heading: float


@dataclass(frozen=True, eq=False)
class Tape:
    """Never empty: its first frame is where the performance starts, and takes no time."""

    frames: Frames
    along: Array
    bend: Array
    seconds: Array  # that each frame takes to play
    rigid: Array  # frames whose time no mark may change
    place: complex  # of the last frame, as the searches see it
    heading: float
    node: int | None  # of the last frame, if it is on the graph
    pins: tuple[Pin, ...]
    fresh: tuple[Pin, ...]  # where the searches were set down exactly on the guide: at the start and at each stop
    marks: tuple[int, ...] = ()  # frames whose time is exact
    past: Frames | None = None  # motion that leads up to the first frame, and includes it

    def __len__(self) -> int:
        return len(self.frames)

    @staticmethod
    def starting(first: Frames, along: float, place: complex, heading: float, node: int | None, pin: Pin) -> "Tape":
        first = replace(first, step=np.zeros(1, complex), turn=np.zeros(1))
        zero = np.zeros(1)
        return Tape(first, zero + along, zero, zero, zero == 0, place, heading, node, (pin,), (Pin(0, place, heading),))

    @property
    def recent(self) -> Frames:
        return (
            self.frames
            if self.past is None
            else Frames.joined([self.past, self.frames[1:WINDOW]])
            if len(self) < WINDOW
            else self.frames
        )[-WINDOW:]

    def travelled(self, travel: Travel, node: int | None, pace: float = 1.0, rigid: bool = False) -> "Tape":
        count = len(travel.frames)
        return replace(
            self,
            frames=Frames.joined([self.frames, travel.frames]),
            along=np.r_[self.along, travel.along],
            bend=np.r_[self.bend, travel.bend],
            seconds=np.r_[self.seconds, np.full(count, 1 / (RATE * pace))],
            rigid=np.r_[self.rigid, np.full(count, rigid)],
            place=travel.place,
            heading=travel.heading,
            node=node,
        )

    def stayed(
        self, frames: Frames, node: int | None, bend: float = 0.0, pace: float = 1.0, rigid: bool = False
    ) -> "Tape":
        """With frames that get no further along, turned by `bend` more than they turn themselves."""
        frames, count = replace(frames, step=frames.step * 0), len(frames)
        turning = np.abs(frames.turn) + 1e-9
        bends = bend * turning / turning.sum()
        travel = Travel(
            frames, np.full(count, self.along[-1]), bends, self.place, self.heading + frames.turn.sum() + bend
        )
        return self.travelled(travel, node, pace, rigid)

    def pinned(
        self, place: complex, heading: float | None = None, hips: bool = False, frame: int | None = None
    ) -> "Tape":
        return replace(self, pins=(*self.pins, Pin(len(self) - 1 if frame is None else frame, place, heading, hips)))

    def landed(self, along: float, place: complex, since: int, reach: float) -> "Tape":
        """With the frames after `since` stretched over the last `reach` of the way, to end exactly at `along`."""
        stretched = self.along.copy()
        reach = max(min(reach, stretched[-1] - stretched[since]), 1e-9)
        stretched[since + 1 :] += (along - stretched[-1]) * smoothstep(
            1 + (stretched[since + 1 :] - stretched[-1]) / reach
        )
        return replace(self, along=stretched, place=place, fresh=(*self.fresh, Pin(len(self) - 1, place, self.heading)))

    def cut(self, count: int) -> "Tape":
        arrays = {name: getattr(self, name)[:count] for name in ("frames", "along", "bend", "seconds", "rigid")}
        return replace(self, node=None, **arrays)


def played(graph: Graph, route: Route) -> Travel:
    """A route's frames, with its progress and its bends shared out among them."""
    states, lengths = route.states, graph.edges.plays.length[route.edges]
    frames = graph.edges.plays[route.edges].frames(graph.library)
    travel = np.r_[0, np.cumsum(np.abs(frames.step) + 1e-9)]
    along = np.interp(travel[1:], travel[np.r_[0, np.cumsum(lengths)]], states.along)
    bends = wrap(np.diff(states.heading) - graph.edges.turn[route.edges])
    edge, _ = spread(lengths, lengths)
    return Travel(frames, along, (bends / lengths)[edge], complex(states.place[-1]), float(states.heading[-1]))
