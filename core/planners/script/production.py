"""All that is known while a script is staged: its cast, its loose things, and when each beat plays."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from ...arrays import Array, Z, norm, to_xyz
from ...body.clearance import BodyBuild
from ...errors import StridepathError
from ...navigation.doors import AJAR, Door, bars_way
from ...navigation.posts import Post
from ...path.path import Path
from ...path.scenery import Scenery
from ...request.acting import Carry, name_of
from ...request.doors import DoorCue
from ...request.shot import Clock
from .actor import Actor
from .beats import Beat
from .floor import Floor
from .memory import Memory
from .setting import Setting

if TYPE_CHECKING:
    from .ways import WaySection

GIRTH = 0.9  # of its build's radius, that others keep clear of one who stands
LEAF_POSTS = np.array([0.35, 0.67, 1.0])  # shares of its width
UNDERFOOT = 0.5  # metres over a floor, within which a loose thing is in the way


@dataclass(eq=False)
class BeatSlot:
    """A beat in the scene's time."""

    beat: Beat
    seed: int
    start: int = 0
    end: int = 0
    flows_on: bool = False  # whether its subject goes on into the next beat without a stop
    spares_right_hand: bool = False  # whether what it picks up is still held at a handshake
    has_travelled: bool = False

    def names(self, name: str) -> bool:
        return name in (*self.beat.who, self.beat.target, self.beat.other)

    def find_due(self, before: int = 0) -> int | None:
        """The frame that comes so many `before` the one on which the beat is to end, if it has such a one."""
        return None if self.beat.frame is None else self.beat.frame - before

    def explain_lateness(self, earliest: int) -> StridepathError:
        return StridepathError(
            f"This cannot be over by frame {self.beat.frame}. The earliest frame that would work is {earliest}"
        )


@dataclass(eq=False)
class Thing:
    """What the script has someone carry."""

    carry: Carry  # aimed, with no span
    middle: Array  # where it stands while nobody holds it
    since: int  # the frame from which it stands there

    @property
    def foot(self) -> Array:
        return self.middle - self.carry.height * Z

    @property
    def reach(self) -> float:
        """Metres from its middle to its furthest side."""
        return max(self.carry.shape.half[:2]) if self.carry.shape else self.carry.radius


@dataclass(eq=False)
class StagedDoor:
    """A door, once all that has been staged is over."""

    leaf: Door  # as the scene finds it
    ajar: float  # radians counter-clockwise from shut
    since: int  # the frame from which it is so

    @property
    def bars_way(self) -> bool:
        return bars_way(self.leaf, self.ajar)

    @property
    def posts(self) -> list[Post]:
        """Posts along the leaf, if it stands open. A way may lead through one that does not, and opens it."""
        if self.bars_way or abs(self.ajar) <= AJAR:
            return []
        along = self.leaf.width * np.exp(1j * (self.leaf.shut + self.ajar)) * LEAF_POSTS
        return [Post(self.leaf.name, foot, float(np.ptp(self.leaf.sides))) for foot in self.leaf.hinge + to_xyz(along)]


@dataclass(eq=False)
class Production:
    setting: Setting
    clock: Clock
    memory: Memory
    still: Scenery  # what there is of the set that does not move
    context: str  # changes with that
    actors: dict[str, Actor] = field(default_factory=dict)
    things: dict[str, Thing] = field(default_factory=dict)
    doors: dict[str, StagedDoor] = field(default_factory=dict)
    leaving: set[str] = field(
        default_factory=set
    )  # who go elsewhere at this time, in a beat that is still to be staged
    making_way: set[str] = field(default_factory=set)  # who ask for way or give it, and so cannot be asked
    under_way: "list[WaySection]" = field(default_factory=list)  # of beats that flow on into the one being staged
    notes: list[str] = field(default_factory=list)
    _floors: dict[BodyBuild, Floor] = field(default_factory=dict)

    def floor_for(self, build: BodyBuild) -> Floor:
        if build not in self._floors:
            self._floors[build] = Floor(self.still, build, self.memory, self.context)
        return self._floors[build]

    def floor_of(self, actor: Actor) -> Floor:
        return self.floor_for(actor.member.build)

    def list_others(self, *actors: Actor) -> list[Actor]:
        return [other for other in self.actors.values() if other not in actors]

    def find_holder(self, name: str) -> Actor | None:
        holders = (actor for actor in self.actors.values() for each in actor.holds if name_of(each.target) == name)
        return next(holders, None)

    def list_barring_doors(self, path: Path) -> list[tuple[float, str]]:
        """In order, the metres at which a path first comes to each door that must be opened, and its name."""
        barring = [door.leaf for door in self.doors.values() if door.bars_way]
        return sorted((at, leaf.name) for leaf in barring for at in leaf.find_crossings(path)[:1])

    def make_door_cue(self, kind: type[DoorCue], name: str, at: float = 0.0) -> DoorCue:
        return self.aim_at_door(kind(at, self.setting.find(name)))

    def aim_at_door(self, cue: DoorCue) -> DoorCue:
        door = self.doors[cue.door_name]
        return replace(cue, leaf=door.leaf, left_ajar=None if door.ajar == door.leaf.ajar else door.ajar)

    def list_posts(self, actor: Actor, but: Collection[str] = ()) -> list[Post]:
        """Whoever and whatever stands in the set, once all that has been staged is over."""
        others = [other for other in self.list_others(actor) if other.name not in self.leaving]
        posts = [Post(other.name, other.place, GIRTH * other.member.build.radius) for other in others]
        for name, thing in self.things.items():
            if not self.find_holder(name) and self._is_on_floor(thing):
                posts.append(Post(name, thing.foot, thing.reach))
        posts += [post for door in self.doors.values() for post in door.posts]
        return [post for post in (*posts, *self.setting.bystanders) if post.name not in but]

    def _is_on_floor(self, thing: Thing) -> bool:
        """Going by the floor of whoever is nearest to it."""
        places = np.array([actor.place for actor in self.actors.values()])
        return bool(thing.foot[2] - places[norm(places - thing.foot).argmin(), 2] < UNDERFOOT)
