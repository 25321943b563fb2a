"""What an engine is given to lead on from, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, wrap
from ..clips.frames import WINDOW, Frames
from ..path.guide import Guide
from .goals import Stand, Turn

NO_ENGINE = ""  # as the maker of frames that are played as they are
MADE = "+"  # likewise before the name of a move that was made for want of a clip


@dataclass(frozen=True, eq=False)
class History:
    """The last few poses, and where on the guide the last one is."""

    frames: Frames
    along: float
    place: complex
    heading: float
    standing: bool = False
    count: int = 1  # frames of the performance so far

    def after(self, segment: "Segment") -> "History":
        """The history once this segment has been played."""
        frames = Frames.concatenate([self.frames, segment.frames[-WINDOW:]])[-WINDOW:]
        along = float(segment.along[-1])
        return History(frames, along, segment.place, segment.heading, segment.standing, self.count + len(segment))

    def move_to_guide(self, old: Guide, new: Guide, along: float) -> "History":
        """Moves the history to `along` on a new guide, lying beside that as it did beside the old."""
        turn = float(new.direction(along) - old.direction(self.along))
        place = new.point(along) + (self.place - old.point(self.along)) * np.exp(1j * turn)
        return replace(self, along=along, place=place, heading=self.heading + turn)


@dataclass(frozen=True, eq=False)
class Readings:
    """Figures by which an engine explains each frame to the artist. Nothing depends on them."""

    names: tuple[str, ...]
    values: Array  # (frames, names)

    def __getitem__(self, frames: slice | Array) -> "Readings":
        return Readings(self.names, self.values[frames])

    @staticmethod
    def none(count: int) -> "Readings":
        return Readings((), np.zeros((count, 0)))

    @staticmethod
    def of(rows: Sequence[Mapping[str, float]]) -> "Readings":
        """Gathers readings from one mapping a frame. A frame that lacks a reading has zero for it."""
        names = tuple(dict.fromkeys(name for row in rows for name in row))
        return Readings(names, np.array([[row.get(name, 0.0) for name in names] for row in rows]))

    @staticmethod
    def concatenate(parts: "Sequence[Readings]") -> "Readings":
        names = tuple(dict.fromkeys(name for part in parts for name in part.names))
        tables = [np.zeros((len(part.values), len(names))) for part in parts]
        for part, table in zip(parts, tables, strict=True):
            table[:, [names.index(name) for name in part.names]] = part.values
        return Readings(names, np.concatenate(tables))


@dataclass(frozen=True, eq=False)
class Segment:
    """Frames, and how they lie on the guide."""

    frames: Frames
    along: Array
    bend: Array  # the turn forced on each frame to keep it near the guide
    engine: Array  # the name of the one that made each frame
    readings: Readings
    place: complex  # of the last frame
    heading: float
    standing: bool = False  # whether it ends in a stand
    opening: History | None = None  # where there was no history: the frame that it chose to start from

    def __len__(self) -> int:
        return len(self.frames)

    @staticmethod
    def from_engine(
        engine: str, frames: Frames, along: Array, bend: Array, place: complex, heading: float, standing: bool = False
    ) -> "Segment":
        count = len(frames)
        return Segment(frames, along, bend, np.full(count, engine), Readings.none(count), place, heading, standing)

    @staticmethod
    def on_the_spot(engine: str, history: History, frames: Frames, bend: float = 0.0) -> "Segment":
        """Frames that get no further and end standing, turned by `bend` more than they turn themselves."""
        turning = np.abs(frames.turn) + 1e-9
        along = np.full(len(frames), history.along)
        heading = history.heading + frames.turn.sum() + bend
        bends = bend * turning / turning.sum()
        return Segment.from_engine(engine, frames.remove_travel(), along, bends, history.place, heading, standing=True)

    @staticmethod
    def for_stay(engine: str, history: History, frames: Frames, goal: Turn | Stand) -> "Segment":
        """Played frames on the spot, made to turn by just the goal's angle, or not at all in a stand."""
        if isinstance(goal, Turn):
            return Segment.on_the_spot(engine, history, frames, float(wrap(goal.angle - frames.turn.sum())))
        return Segment.on_the_spot(engine, history, frames.remove_root_motion())

    @staticmethod
    def concatenate(parts: "Sequence[Segment]") -> "Segment":
        return replace(
            parts[-1],
            frames=Frames.concatenate([part.frames for part in parts]),
            along=np.concatenate([part.along for part in parts]),
            bend=np.concatenate([part.bend for part in parts]),
            engine=np.concatenate([part.engine for part in parts]),
            readings=Readings.concatenate([part.readings for part in parts]),
            opening=parts[0].opening,
        )

    def move_to_guide(self, old: Guide, new: Guide, mapped: Callable[[Array], Array] = np.asarray) -> "Segment":
        """Moves the segment to lie on a new guide as it did on the old. `mapped` takes old distances to new ones."""
        along, opening = mapped(self.along), self.opening
        last = History(self.frames, float(self.along[-1]), self.place, self.heading).move_to_guide(old, new, along[-1])
        opening = opening and opening.move_to_guide(old, new, float(mapped(np.array(opening.along))))
        return replace(self, along=along, place=last.place, heading=last.heading, opening=opening)

    def first(self, count: int) -> "Segment":
        """The segment's first `count` frames. Its place and heading stay those of the whole."""
        kept = slice(count)
        return replace(
            self,
            frames=self.frames[kept],
            along=self.along[kept],
            bend=self.bend[kept],
            engine=self.engine[kept],
            readings=self.readings[kept],
            standing=False,
        )
