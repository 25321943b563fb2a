"""What an engine must provide. Everything is at the library's size and rate."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from ..arrays import Array
from ..clips.frames import Frames
from ..library.gaits import GaitStats
from ..library.library import MotionLibrary
from ..motion.skeleton import Motion
from ..path.ground import GroundProfile
from ..work import Work
from .goals import Goal
from .segment import History, Segment

S = TypeVar("S")
T = TypeVar("T")


@dataclass(frozen=True)
class ControlInput:
    """What a driver wants on this frame, in the root's space."""

    velocity: complex  # m/s
    gait: int
    turn: float = 0.0  # how far from the present heading the body is to face
    push: complex = 0j  # an impulse in m/s, for a controller that `can_be_pushed`
    ground: GroundProfile | None = None  # None where it is level


class Controller(ABC):
    """A character that is steered a frame at a time."""

    can_be_pushed = False
    readings: Mapping[str, float] = {}  # figures that explain the last frame to the artist

    @abstractmethod
    def step(self, control: ControlInput) -> Frames:
        """Makes the next frame."""


class Model(ABC):
    """An engine made ready for one library. One that can only step derives from `stepping.SteppingModel`."""

    makes_own_moves = False  # starts, stops and changes of gait that the clips lack; or else they are made for it
    shortcomings: Mapping[int, str] = {}  # for each gait that it leaves to the graph, a note that says why

    def for_gaits(self, *gaits: int) -> "Model":
        """Returns the model that is to make a move in these gaits: this one, unless it has a shortcoming in any."""
        return self

    def widen_gait(self, gait: GaitStats) -> GaitStats:
        """Returns a gait with the speeds and turns that the model has in it. One that plays clips has only theirs."""
        return gait

    def with_seed(self, seed: int) -> "Model":
        """Returns the model with its controllers drawing from this seed. Goals bring their own."""
        return self

    def with_settings(self, settings: Any) -> "Model":
        """Returns a trained model with other settings. It is quick, and leaves this one as it was."""
        return self

    @abstractmethod
    def generate(self, history: History | None, goal: Goal) -> Work[Segment]:
        """Makes frames that lead on from `history` to meet the goal. The same arguments give the same frames.

        With no history the goal is to travel, and the segment has an `opening`.
        """

    @abstractmethod
    def controller(self, history: Frames, gaits: Sequence[int]) -> Work[Controller]:
        """Makes a controller that leads on from these frames, and will be asked to stand and for these gaits."""


class WanderingModel(Model):
    """A model that makes its own way with no goal. Its engine `wanders`."""

    @abstractmethod
    def wander(self, gait: int, seconds: float, radius: float) -> Work[Frames]:
        """Travels at random, by the model's seed, keeping to about `radius` metres of where it starts."""


class InpaintedMotion(NamedTuple):
    motion: Motion
    contacts: Array


class TextCondition(NamedTuple):
    """The words that are to be followed on each frame, and the frames that are known already."""

    frames: Frames
    known: Array
    words: Sequence[Sequence[str]]
    drafted: Array  # from 0 to 1: how far a frame's pose, though not known, is a draft to keep near
    parts: str | None = None  # that are to be made. The rest of the body is given throughout


class GenerativeModel(Model):
    """A model that can also make motion between poses, and from words."""

    name: str
    library: MotionLibrary

    @abstractmethod
    def inpaint(self, motion: Motion, known: Array, given: Array, rng: np.random.Generator) -> Work[InpaintedMotion]:
        """Fills the gaps of a motion, which is on the library's body, at its rate, and over a floor at zero.

        The first and last frames are known. Of those that are not, only the `given` ones of PIECES are read.
        """

    @abstractmethod
    def generate_from_text(self, wording: TextCondition, rng: np.random.Generator) -> Work[Frames]:
        """Returns the condition's frames on the same track, with those that are not known posed as their words say."""


class Store:
    """Keeps what is slow to work out for a library. This one keeps nothing; the add-on's is on disk."""

    def get_or_make(self, key: tuple[object, ...], classes: tuple[type, ...], make: Callable[[], Work[T]]) -> Work[T]:
        """Returns what `make` gives, or gave before under this key: only arrays, tuples and these dataclasses."""
        return make()


@dataclass(frozen=True)
class NoSettings:
    pass


@dataclass(frozen=True)
class Engine(Generic[S]):
    name: str
    title: str
    description: str
    Settings: type[S]  # a frozen dataclass of options, from which properties, panel rows and job keys are made
    prepare: Callable[[MotionLibrary, S, Store], Work[Model]]
    takes_pushes: bool = False
    wanders: bool = False
