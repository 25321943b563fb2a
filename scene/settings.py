"""What a caller can set for takes, companies and crowds.

Each setting is declared here and nowhere else. Its check, its Blender property, its command-line option and its job
key are made from the declaration. One with no title has no property.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from ..core.body.idling import LIVELINESS, MOST_LIVELINESS
from ..core.engines.registry import ENGINES, FOR_CURVES, find_engine
from ..core.engines.tuning import Tuning
from ..core.errors import StridepathError
from ..core.path.path import Path
from ..core.planners.agents.crowds import STEERINGS
from ..core.planners.company.formation import ABREAST, BEHIND, FACE_TO_FACE
from ..core.planners.company.meeting import Meeting
from ..core.request import values
from ..core.request.cues import LAST_FRAME, MAX_SECONDS, BaseCue, StopAndWait
from ..core.request.options import Holds, choice, option
from ..core.request.shorthand import Cue, checked_cues
from ..core.request.shot import Clock
from ..core.request.spans import Style
from .rig.keys import Output
from .scratch import scene_fps
from .sets.ground import Meshes, list_objects

Frames: TypeAlias = tuple[int, int]  # the first and the last
Shares: TypeAlias = Mapping[str, float] | Iterable[str] | str | None

ENGINE_ITEMS = [(engine.name, engine.title, engine.description) for engine in ENGINES]
MAX_WALKERS = 5000
MAX_SEED = 2**31 - 1
END_STAND = 0.6  # seconds, of a path that starts or ends standing
STANDING_SHARE = 0.2  # of a held crowd, by default
GROUP_SHARE = 0.3


class _Checked:
    def __post_init__(self) -> None:
        values.check_settings(self)


@dataclass(frozen=True)
class TakeSettings:
    """What all the takes of one request share."""

    seed: int = option(0, Holds.WHOLE, "Seed", "The same seed gives the same take", 0, MAX_SEED)
    engine: str = choice(
        FOR_CURVES,
        tuple(engine.name for engine in ENGINES),
        "Engine",
        "How the motion is put together",
        sidebar={"items": ENGINE_ITEMS},
    )
    frame_start: int = option(
        1, Holds.WHOLE, "Start Frame", "The frame on which the take begins", -LAST_FRAME, LAST_FRAME
    )
    polish: bool = option(
        True,
        Holds.SWITCH,
        "Carry Hand Edits",
        "Carry what you have changed in this take's keys to the next take of its curve, at the same place",
    )
    lock: Frames | Sequence[Frames] | None = None
    ground: Meshes | None = None
    output: Output = Output()
    tuning: Tuning = Tuning()
    liveliness: float = option(
        LIVELINESS,
        Holds.NUMBER,
        "Liveliness",
        "How much a character breathes, shifts its weight and glances while it waits or sits: 0 is still, 2 restless",
        0,
        MOST_LIVELINESS,
        sidebar={"subtype": "FACTOR"},
    )

    def __post_init__(self) -> None:
        find_engine(self.engine)
        values.check_settings(self, but="engine")
        values.check_instance(self.tuning, "tuning", Tuning, "an api.Tuning")
        vars(self)["lock"] = _read_ranges(self.lock)
        if self.ground is not None:
            list_objects(self.ground, "ground")

    @property
    def locked_ranges(self) -> list[Frames]:
        return _read_ranges(self.lock)

    @property
    def clock(self) -> Clock:
        return Clock(self.frame_start, scene_fps())

    def seed_of(self, n: int) -> int:
        """The seed for one of several characters."""
        return (self.seed * MAX_WALKERS + n) % MAX_SEED


def _read_ranges(lock: object) -> list[Frames]:
    """The ranges in order, from one pair of frames or from any number of them."""
    members = values.as_list(lock)
    if members and len(values.as_list(members[0])) < 2:
        members = [members]
    pairs = [
        values.check_pair(each, "lock", "a first and a last frame, such as (1, 60), or a list of those")
        for each in members
    ]
    return sorted((values.check_frame(first, "lock"), values.check_frame(last, "lock")) for first, last in pairs)


@dataclass(frozen=True)
class CurveSettings(_Checked):
    """How a character or a company goes along a curve."""

    label: str | None = option(
        None,
        Holds.LABEL,
        "Gait",
        "How to move at the start. Empty is walking, or the library's main gait",
        help="the gait to start in",
        without="use the library's main gait",
    )
    style: str | None = option(
        None,
        Holds.STYLE,
        "Style",
        "A word from the clips' names or tags, for the whole take. Empty is plain",
        help="a word from the clips' names or tags, or a mix such as 'old 0.5, sad 0.5'",
        without="move plainly",
    )
    speed: float | None = option(
        None,
        Holds.SPEED,
        "Speed",
        "Speed at the start. Zero is the clips' own",
        0,
        help="metres a second",
        without="go at the clips' own speed",
    )
    start_standing: bool = option(False, Holds.SWITCH, "Start Standing", "Begin at rest, and set off")
    end_standing: bool = option(False, Holds.SWITCH, "End Standing", "Come to a stop at the end of the curve")
    loop: bool = option(
        False, Holds.SWITCH, "Seamless Loop", "On a cyclic curve, end in the very pose that the take begins with"
    )
    cues: Sequence[Cue | BaseCue] = ()

    def cues_on(self, path: Path) -> list[BaseCue]:
        """All the cues that these settings ask for, checked. The style comes first, so the others prevail over it."""
        cues = checked_cues([*([Style(self.style)] if self.style else []), *self.cues], path)
        ends = [0] * self.start_standing + [path.length] * self.end_standing
        return cues + [StopAndWait(at, END_STAND) for at in ends]


def _gap(default: float, stored_as: str) -> float:
    description = "From one's hips to the next's. Bodies that need more room get it"
    told = "metres from one's hips to the next's"
    return option(default, Holds.METRES, "Gap", description, 1e-3, 1e3, help=told, stored_as=stored_as)


@dataclass(frozen=True)
class AbreastSettings(_Checked):
    """For a company that goes along a curve, side by side or in single file."""

    gap: float = _gap(ABREAST, "gap")
    glances: bool = option(
        True,
        Holds.SWITCH,
        "Glances",
        "Look at each other now and then",
        help="abreast, look at each other now and then (default: yes)",
    )


@dataclass(frozen=True)
class MeetingSettings(_Checked):
    gap: float = _gap(FACE_TO_FACE, "meeting_gap")
    at: float | None = option(
        None,
        Holds.METRES,
        "Meet At",
        "Distance along the curve. Zero is where their speeds put it",
        0,
        help="metres along the curve at which to meet",
    )
    frame: int | None = option(
        None,
        Holds.WHOLE,
        "On Frame",
        "When both arrive. Zero is as soon as suits both",
        -LAST_FRAME,
        LAST_FRAME,
        help="the frame on which to meet",
    )
    wait: float = option(Meeting.wait, Holds.NUMBER, "Stay", "Seconds to stand face to face", 0, MAX_SECONDS)


@dataclass(frozen=True)
class FollowingSettings(_Checked):
    gap: float = _gap(BEHIND, "following_gap")
    frames: Sequence[int] | None = option(None, Holds.FRAME_SPAN, "", "Follow it through these only")


FORMATIONS: dict[str, type] = {
    "abreast": AbreastSettings,
    "file": AbreastSettings,
    "meet": MeetingSettings,
    "follow": FollowingSettings,
}


@dataclass(frozen=True)
class CrowdSettings:
    count: int = option(
        20,
        Holds.WHOLE,
        "Walkers",
        "How many at once if they hold, or else in all",
        1,
        MAX_WALKERS,
        help="how many walkers in all, or at once with --hold",
    )
    hold: Frames | None = option(
        None, Holds.FRAME_SPAN, "", "Keep the count steady over these frames", without="the crowd passes once"
    )
    standing: float | None = option(
        None,
        Holds.SHARE,
        "Standing",
        "The share who stand about",
        0,
        1,
        help=f"the share who stand about (default: {STANDING_SHARE} with --hold, or 0)",
        sidebar={"default": STANDING_SHARE},
    )
    groups: float | None = option(
        None,
        Holds.SHARE,
        "In Groups",
        "The share who walk or talk in twos and threes",
        0,
        1,
        help=f"the share in twos and threes (default: {GROUP_SHARE} with --hold, or 0)",
        sidebar={"default": GROUP_SHARE},
    )
    width: float = option(
        2.0,
        Holds.METRES,
        "Width",
        "Width of the way along each curve",
        1e-3,
        1e6,
        help="metres across the way along each curve",
        sidebar={"default": 3, "min": 0.1},
    )
    labels: Shares = option(
        None,
        Holds.SHARES,
        "Gaits",
        "A mix such as 'walk 4, run 1'. Empty is walking",
        help="the mix of gaits",
        metavar="'walk 4, run 1'",
        without="everyone walks",
    )
    styles: Shares = option(
        None,
        Holds.SHARES,
        "Styles",
        "A mix such as 'plain 3, old 1'. Empty is plain",
        help="the mix of styles",
        metavar="'plain 3, old 1'",
        without="everyone moves plainly",
    )
    steering: str = choice(
        "orca",
        STEERINGS,
        "Steering",
        "How walkers pass each other",
        help="how walkers pass each other; learned is the agents' policy",
        sidebar={
            "items": [
                ("orca", "By Rule", "Reciprocal avoidance, which needs no training"),
                ("learned", "Learned", "As agents do. It is trained the first time, which takes minutes"),
            ]
        },
    )
    speed_spread: float = option(
        0.1,
        Holds.SHARE,
        "Speed Spread",
        "How much speeds differ between walkers",
        0,
        0.25,
        help="the share by which a walker's speed may differ from the usual",
        stored_as="variation",
        sidebar={"max": 0.2},
    )
    full: bool = option(
        False, Holds.SWITCH, "Full from the Start", "Begin with everyone on the way, in place of entering over time"
    )
    over: float = option(
        0.0, Holds.NUMBER, "Enter Over", "Seconds over which they enter. Zero is as closely as they can", 0, MAX_SECONDS
    )
    curve_cues: bool = option(
        False, Holds.SWITCH, "Take Curve's Cues", "Every walker takes the cues that are stored on its curve"
    )
    heroes: Meshes | None = None
    cues: Sequence[Cue | BaseCue] = ()

    def __post_init__(self) -> None:
        values.check_settings(self)
        if self.hold and self.over:
            raise StridepathError("A held crowd is all there from its first frame. Give `hold` or `over`, not both")


@dataclass(frozen=True)
class SimulationSettings(_Checked):
    seconds: float = option(
        20.0,
        Holds.NUMBER,
        "Seconds",
        "How long every take is",
        1,
        600,
        help="how long every take is (default: 20)",
        sidebar={"step": 100},
    )
