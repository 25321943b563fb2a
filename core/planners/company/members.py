"""One of a company, and the part that it is given."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np

from ...arrays import Array, to_xy
from ...body.clearance import BodyBuild, Bulk, Clearance
from ...body.skin import Skin
from ...errors import StridepathError
from ...navigation.blockers import BlockedPathError
from ...pose.result import Result
from ...pose.solve import OutOfReach
from ...request.acting import Layer
from ...request.cues import BaseCue, PerformClip
from ...request.poses import Pose
from ...request.shot import Shot
from ...take.clearing import keep_clear
from ...take.performer import Performer
from ...take.room import measure_clearance
from ...take.solve import solve
from ...work import Work, run

STRIDE_APART = 0.07  # the share by which two companions' strides differ, so that they drift in and out of step
MOST_STRIDE_SPREAD = 0.16  # between the longest and the shortest
BEYOND_THE_HEAD = 0.45  # metres, for an adult, that one who leans needs beyond the head's joint


@dataclass(frozen=True, eq=False)
class Member:
    name: str
    performer: Performer
    worn: Skin | None = None  # the outline of what it holds and wears
    squeezed_by: str = ""  # what only its bare body gets past
    _clearances: dict[tuple[int, ...], Clearance] = field(default_factory=dict, init=False)  # by their gaits

    @property
    def build(self) -> BodyBuild:
        return BodyBuild.of(self.performer.body) if self.squeezed_by else self._clearance([None]).build

    def fit_to(self, shot: Shot) -> "Work[Member]":
        """Itself, or one that goes by its bare width where its props leave it no way along the path."""
        if self.worn is not None:
            try:
                yield from keep_clear(self.performer.body, shot, self.build)
            except BlockedPathError as blocked:
                return replace(self, squeezed_by=blocked.name)
        return self

    def speed(self, label: str | None) -> float:
        """The member's own speed in a gait, in m/s."""
        return self.performer.library.gaits[self.gait(label)].speed * self.performer.ratio

    def gait(self, label: str | None) -> int:
        """The member's gait of this name, or its main one if its library has none such."""
        library = self.performer.library
        try:
            return library.find_gait(label)
        except StridepathError:
            return library.find_gait(None)

    def bulk(self, labels: Sequence[str | None]) -> Bulk:
        """The room that the member takes, with its props and the longest step of these gaits."""
        step = max(self.performer.library.gaits[self.gait(label)].step_length for label in labels)
        return self._clearance(labels).measure_bulk(step * self.performer.ratio)

    def measure_lean(self, cue: BaseCue) -> float:
        """The metres from its place that the member's trunk and head take up, in what this aimed cue has it perform."""
        library, body = self.performer.library, self.performer.body
        if isinstance(cue, Pose) and cue.key_pose:
            positions = cue.key_pose.motion.positions
            heads = positions[:, body.roles.get("head", body.chest)] - body.hips(positions)
        elif isinstance(cue, PerformClip) or (isinstance(cue, Layer) and cue.parts == "upper"):
            clip = library.clip(cue.clip_name if isinstance(cue, Layer) else cue.clip)
            heads = library.points[clip, -1] * self.performer.ratio if "head" in library.body.roles else np.zeros(3)
        else:
            return 0.0
        return float(np.abs(to_xy(heads)).max() + BEYOND_THE_HEAD * body.scale)

    def _clearance(self, labels: Sequence[str | None]) -> Clearance:
        gaits = tuple(sorted({self.gait(label) for label in labels}))
        if gaits not in self._clearances:
            self._clearances[gaits] = run(measure_clearance(self.performer, self.worn, gaits, stands=bool(self.worn)))
        return self._clearances[gaits]


@dataclass(frozen=True, eq=False)
class RoutedPart:
    """The part of one who has a way of its own beside the artist's curve."""

    shot: Shot
    on_curve: Callable[[float], float] = float  # metres along the artist's curve, for those along the shot's path

    def perform(self, performer: Performer) -> Work[Result]:
        with measured_by(self.on_curve):
            return (yield from solve(performer, self.shot))


@contextmanager
def measured_by(on_curve: Callable[[float], float]) -> Iterator[None]:
    """Has a refusal say where along the artist's curve something is out of reach."""
    try:
        yield
    except OutOfReach as missed:
        raise missed.move_to(on_curve(missed.distance)) from None


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Says whom a refusal is about."""
    try:
        yield
    except StridepathError as error:
        raise about(name, error) from None


def about(name: str, error: StridepathError) -> StridepathError:
    return StridepathError(f"For {name!r}: {error}")


def largest_build(members: Sequence[Member]) -> BodyBuild:
    """A build as wide as the widest member, and as tall as the tallest."""
    builds = [member.build for member in members]
    return replace(max(builds, key=lambda each: each.radius), height=max(each.height for each in builds))


def stride_shares(members: Sequence[Member]) -> list[float]:
    """The smallest takes the shortest for its size, so that no difference in size can cancel one of these."""
    spread = min(STRIDE_APART * (len(members) - 1), MOST_STRIDE_SPREAD)
    ranks = np.argsort(np.argsort([round(member.performer.size, 3) for member in members], kind="stable"))
    return (1 + np.linspace(-spread / 2, spread / 2, len(members))[ranks]).tolist()


def clear_for_all(
    members: Sequence[Member], shot: Shot, poses: Mapping[str, Array] | None = None
) -> Work[tuple[Shot, list[str]]]:
    """The shot with its path steered round what any of them would graze, and notes of that."""
    notes = []
    for member in sorted(members, key=lambda member: -member.build.radius):
        with naming(member.name):
            shot, own = yield from keep_clear(member.performer.body, shot, member.build, poses)
        notes += own
        if member.squeezed_by:
            notes.append(f"The props of {member.name!r} may go through {member.squeezed_by!r}")
    return shot, notes
