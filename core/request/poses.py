"""The cue to pass through a pose."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ..arrays import Array
from ..errors import public_class
from ..motion.skeleton import Motion
from .cues import LAST_FRAME, PlacedCue
from .options import Holds, option
from .waypoints import Waypoint


@dataclass(frozen=True, eq=False)
class KeyPose:
    """A pose of the character, wherever in the world it was made. Two are equal if read from the same keys."""

    motion: Motion  # one frame
    posed: Array  # per joint. The others go on as the travel has them
    floor: float  # the height of what it was posed on
    is_on_steps: bool = False  # whether it was posed with its feet on two heights of the ground

    def __eq__(self, other: object) -> bool:
        return isinstance(other, KeyPose) and hash(self) == hash(other)

    def __hash__(self) -> int:
        return hash((self.motion.positions.tobytes(), self.motion.rotations.tobytes(), self.posed.tobytes()))


class Pause(NamedTuple):
    """The stand in which a pose is struck, with any others at its place. In seconds."""

    frame: int | None  # on which it begins
    length: float
    delay: float  # from its beginning to this pose
    hold: float


@public_class
@dataclass(frozen=True, init=False)
class Pose(PlacedCue):
    kind = "POSE"
    title = "Pose"
    description = "Pass through a pose here, or stop and strike it"
    icon = "POSE_HLT"

    action: object = option(None, Holds.ACTION, "Action", "The action that has the pose: the character's, or a clip")
    action_frame: float = option(1.0, Holds.NUMBER, "Its Frame", "The action's frame", -LAST_FRAME, LAST_FRAME)
    frame: int | None = option(None, Holds.FRAME_OR_NONE, "Frame", "The scene frame", -LAST_FRAME, LAST_FRAME)
    # The scene reads the key pose, and the solver works out the rest.
    key_pose: KeyPose | None = field(default=None, repr=False)
    pause: Pause | None = field(default=None, compare=False, repr=False)
    place: complex | None = field(default=None, compare=False, repr=False)  # of its hips, on the floor
    struck: tuple[int, int] | None = field(default=None, compare=False, repr=False)  # its first and last scene frame

    def __init__(
        self,
        action: object = None,
        action_frame: float = 1.0,
        at: float = 0.0,
        frame: int | None = None,
        *,
        key_pose: KeyPose | None = None,
        pause: Pause | None = None,
        place: complex | None = None,
        struck: tuple[int, int] | None = None,
    ) -> None:
        """Written out, since a dataclass would put `at` first."""
        vars(self).update(action=action, action_frame=action_frame, at=at, frame=frame)
        vars(self).update(key_pose=key_pose, pause=pause, place=place, struck=struck)

    def __str__(self) -> str:
        return f"pose {super().__str__()}"

    def caption(self) -> str:
        name = str(getattr(self.action, "name", self.action) or "pose")
        return name if self.frame is None else f"{name}, frame {self.frame}"

    def waypoints(self) -> list[Waypoint]:
        if self.pause:
            return [Waypoint(self.at, frame=self.pause.frame, wait=self.pause.length)]
        return [] if self.frame is None else [Waypoint(self.at, frame=int(self.frame))]
