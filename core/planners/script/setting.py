"""What staging asks of the scene. Objects are known by their names, and are as they are before the script plays."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from ...arrays import Array
from ...navigation.doors import Door
from ...navigation.posts import Post
from ...path.ground import Ground
from ...path.path import Path
from ...path.scenery import Scenery
from ...request.aims import Surface
from ...request.cues import BaseCue
from ...request.speech import SpokenLine


class Landmark(NamedTuple):
    name: str
    origin: Array  # (3,)
    faces: Array  # (n, 3, 3), with those of its children. An empty has none
    parts: frozenset[str]  # the names of it and of its children

    @property
    def middle(self) -> Array:
        return (self.faces.min(axis=(0, 1)) + self.faces.max(axis=(0, 1))) / 2 if len(self.faces) else self.origin


class Setting(Protocol):
    @property
    def scenery(self) -> Scenery:
        """All that is walked on and round, which is neither the cast, nor what it carries, nor the `doors`."""

    @property
    def doors(self) -> Sequence[Door]:
        """Those that the cast may swing."""

    @property
    def movement(self) -> str:
        """A text that changes with the animation of the scenery. It is empty if nothing moves by itself."""

    @property
    def bystanders(self) -> Sequence[Post]:
        """The characters who are not of the cast, and stand still."""

    def survey(self, path: Path, size: float) -> Ground:
        """The ground under a path, for a character of this size."""

    def find(self, name: str) -> object:
        """The object, as a cue holds it."""

    def locate(self, name: str) -> Landmark: ...

    def moves(self, name: str) -> bool:
        """Whether an object moves by itself."""

    def read_curve(self, name: str) -> Path: ...

    def find_top(self, name: str, radius: float) -> Surface | None:
        """Where on an object a thing of this radius can stand, clear of what stays there. None if it has no faces."""

    def aim(self, cue: BaseCue, path: Path, who: str) -> BaseCue:
        """The cue with what it needs of the scene filled in."""

    def hear(self, sound: str) -> SpokenLine:
        """What is said in a sound strip."""
