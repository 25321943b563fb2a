"""One of a company, and the part that it is given."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np

from ...arrays import Array
from ...body.body import Body
from ...body.skin import Skin
from ...errors import StridepathError
from ...navigation.blockers import BlockedPathError
from ...path.body_build import BodyBuild
from ...pose.result import Result
from ...pose.unreachable import OutOfReach
from ...request.shot import Shot
from ...take.clearing import kept_clear
from ...take.performer import Performer
from ...take.room import Sweep, sweep_of
from ...take.solve import solve
from ...work import Work, run
from .formation import Bulk

STRIDE_APART = 0.07  # the share by which two companions' strides differ, so that they drift in and out of step
MOST_STRIDE_SPREAD = 0.16  # between the longest and the shortest


@dataclass(frozen=True, eq=False)
class Member:
    name: str
    performer: Performer
    worn: Skin | None = None  # the outline of what it holds and wears
    squeezed_by: str = ""  # what only its bare body gets past
    _sweeps: dict[tuple[int, ...], Sweep] = field(default_factory=dict, init=False)  # by their gaits

    @property
    def build(self) -> BodyBuild:
        sweep = Sweep() if self.squeezed_by else self._sweep([None])
        return sweep.build(self.performer.body)

    def fit_to(self, shot: Shot) -> "Work[Member]":
        """Itself, or one that goes by its bare width where its props leave it no way along the path."""
        if self.worn is not None:
            try:
                yield from kept_clear(self.performer.body, shot, self.build)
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
        bare = bulk_of(self.performer.body, step * self.performer.ratio)
        hands, worn = self._sweep(labels)
        across = np.r_[hands.imag, worn.imag, bare.radius, -bare.radius]
        ahead = np.r_[worn.real, bare.front, -bare.back]
        return bare._replace(left=across.max(), right=-across.min(), front=ahead.max(), back=-ahead.min())

    def _sweep(self, labels: Sequence[str | None]) -> Sweep:
        gaits = tuple(sorted({self.gait(label) for label in labels}))
        if gaits not in self._sweeps:
            self._sweeps[gaits] = run(sweep_of(self.performer, self.worn, gaits, stands=bool(self.worn)))
        return self._sweeps[gaits]


def bulk_of(body: Body, step: float) -> Bulk:
    ahead = body.skeleton.rest[:, 0] - body.hips(body.skeleton.rest)[0]
    front = max(ahead.max(), *(ahead[leg.ankle] + leg.tip[0] for leg in body.legs))
    back = -min(ahead.min(), *(ahead[leg.ankle] + leg.heel[0] for leg in body.legs))
    radius = BodyBuild.of(body).radius
    return Bulk(body.scale, radius, radius, radius, float(front), float(back), step)


@dataclass(frozen=True, eq=False)
class RoutedPart:
    """The part of one who keeps to a timed route."""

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
    """With its path steered round what any of them would graze, and notes of that."""
    notes = []
    for member in sorted(members, key=lambda member: -member.build.radius):
        with naming(member.name):
            shot, own = yield from kept_clear(member.performer.body, shot, member.build, poses)
        notes += own
        if member.squeezed_by:
            notes.append(f"The props of {member.name!r} may go through {member.squeezed_by!r}")
    return shot, notes
