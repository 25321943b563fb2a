"""One typical cycle of a gait, closed into a loop, which can be played at any phase and blended in step."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from ..arrays import CLEARLY_LESS, TINY, Array, constant_runs, direction_of, interpolate, neighbours, runs
from ..motion import quat
from .frames import RATE, Frames

SHORTEST = 8  # frames in a cycle
LONGEST = 4 * RATE
ENOUGH_CLIPS = 30  # the steadiest, in which to look
RECENT = 4  # frames from which a phase is told
SEAM_FRAMES = 4  # by which a foot's timing may differ between a cycle's end and its beginning
TURN_WEIGHT = 10.0  # a cycle's unsteadiness counts each radian a frame as this share off its speed
SEAM_WEIGHT = 2.0  # and likewise each radian between its joints' first and last poses
SURGE_WEIGHT = 1.5  # and each share by which its speed changes
PACE_WEIGHT = 2.2  # and each share by which it is off the gait's usual velocity, at which made moves must meet it
PERIOD_WEIGHT = 1.5  # and each share by which its period is not the gait's
POSTURE_WEIGHT = 2.0  # and each radian between its joints' mean rotations and the gait's
CANDIDATES = 80  # the steadiest cycles, among which the most typical is chosen
STEADY = 0.5  # the unsteadiness of a cycle that is just steady
EVEN = 1.0  # and of one that is still a stride of its gait, and no stumble
WEIGHT_FALLOFF = 0.25  # each such step of it leaves a cycle about a third of its say in what is typical


@dataclass(frozen=True, eq=False)
class GaitCycle:
    """One looping stride. Phase 0 is the middle of the left foot's stance, and 0.5 that of the right foot's."""

    frames: Frames  # the first follows the last

    @property
    def period(self) -> int:
        return len(self.frames)

    @cached_property
    def stride(self) -> complex:
        """The root's move over the whole cycle."""
        return complex(self.frames.step.sum())

    @property
    def velocity(self) -> complex:
        return self.stride * RATE / self.period

    @cached_property
    def _margins(self) -> Array:
        """(frames, legs): the share of the cycle to each foot's nearest landing or lift; negative while it is up."""
        contacts, frames = self.frames.contacts, np.arange(self.period)
        apart = np.abs(frames[:, None] - frames)
        apart = np.minimum(apart, self.period - apart)
        differs = contacts[:, None] != contacts
        nearest = np.where(differs, apart[..., None], self.period).min(axis=1) - 0.5
        return np.where(contacts, nearest, -nearest) / self.period

    @cached_property
    def _stance_middles(self) -> Array:
        """The fractional frames at phases 0, 0.5 and 1."""
        circle = np.exp(2j * np.pi * np.arange(self.period) / self.period)
        left, right = (np.angle(circle[down].sum()) / (2 * np.pi) for down in self.frames.contacts.T[:2])
        return (left + np.array([0, np.clip((right - left) % 1, 0.25, 0.75), 1])) * self.period

    def _find_frame(self, phase: Array) -> Array:
        return np.interp(phase % 1, [0, 0.5, 1], self._stance_middles) % self.period

    def sample_contact_margins(self, phase: Array) -> Array:
        """(phases, legs) shares of the cycle to each foot's nearest landing or lift, above zero while it is down."""
        return interpolate(np.r_[self._margins, self._margins[:1]], self._find_frame(phase))

    def play(self, phase: float, count: int) -> Frames:
        """The `count` frames that follow this phase, going straight on."""
        return blend_cycles(self, self, np.zeros(count), phase + np.arange(count + 1) / self.period)

    def find_phase(self, recent: Frames, joints: Sequence[int]) -> float:
        """The phase of the last of these frames, judged by how these joints have moved."""
        recent, phases = recent[-RECENT:], np.arange(2 * self.period) / (2 * self.period)
        apart = np.zeros(len(phases))
        for age in range(len(recent)):
            own = self.poses(phases - age / self.period).rotations[:, joints]
            apart += (quat.angle(own, recent.rotations[-1 - age, joints]) ** 2).sum(axis=1)
        return float(phases[apart.argmin()])

    def scale_stride(self, stand: Frames, share: float) -> "GaitCycle":
        """The cycle with this share of its stride and swing about a stand, at the same cadence."""
        own = self.frames
        scaled = stand.remove_root_motion().hold(self.period).blend(own, np.full(self.period, share))
        return GaitCycle(replace(scaled, contacts=own.contacts, label=own.label, source=own.source))

    def scale_tempo(self, share: float) -> "GaitCycle":
        """The cycle at this share of its cadence, to the nearest frame."""
        count = round(self.period / share)
        return GaitCycle(blend_cycles(self, self, np.zeros(count), np.arange(count + 1) / count))

    def reverse(self) -> "GaitCycle":
        """The cycle played backward."""
        return GaitCycle(replace(self.frames[::-1], step=-self.frames.step[::-1]))

    def poses(self, phase: Array) -> Frames:
        """The poses at these phases, with no travel."""
        low, high, share = neighbours(self._find_frame(phase), self.period + 1)
        return self.frames[low % self.period].blend(self.frames[high % self.period], share).remove_root_motion()


def find_typical_cycle(clips: Sequence[Frames], gait: int) -> GaitCycle | None:
    """The cycle of a gait that is steady, straight and most like its other steady cycles, from landing to landing.

    The usual speed alone does not tell it, since a start or a stop passes through that too.
    """
    steps = np.concatenate([frames.step[frames.label == gait] for frames in clips])
    usual = np.median(np.abs(steps)) * direction_of(direction_of(steps).mean())
    cycles = _find_candidate_cycles(clips, gait, usual)
    if not cycles:
        return None
    unsteady = np.array([_measure_unsteadiness(cycle) for cycle in cycles])
    off_pace = np.array([np.abs(cycle.step[:-1] - usual).mean() for cycle in cycles]) / (abs(usual) + TINY)
    atypical = _measure_atypicality(cycles, np.exp((unsteady.min() - unsteady) / WEIGHT_FALLOFF))
    scores = unsteady + PACE_WEIGHT * off_pace + atypical
    found = cycles[int(np.argmax(CLEARLY_LESS * scores <= scores.min()))]
    closed = found[:-1].inertialize_into(found[:1], found[-1:], len(found) - 1)
    return GaitCycle(replace(closed, step=found.step[1:], contacts=_close_contacts(found.contacts)))


def _close_contacts(contacts: Array) -> Array:
    """Looping contacts from a cycle with one frame more, in which no foot lifts or lands twice at the seam."""
    closed = contacts[:-1].copy()
    for leg in np.flatnonzero(contacts[-1] != contacts[0]):
        first, last = constant_runs(contacts[:, leg])[-1]
        if last - first <= SEAM_FRAMES:
            closed[first:, leg] = contacts[0, leg]
    return closed


def find_steady_strides(frames: Frames, gait: int) -> list[Frames]:
    """The whole cycles that go straight on at an even speed, and end as they began."""
    cycles = [frames[first : last + 1] for first, last in find_whole_cycles(frames, gait)]
    return [cycle[:-1] for cycle in cycles if _measure_unsteadiness(cycle) < STEADY]


def has_even_stride(frames: Frames, gait: int) -> bool:
    """Whether some whole cycle roughly keeps its speed and ends as it began, however it turns."""
    cycles = (frames[first : last + 1] for first, last in find_whole_cycles(frames, gait))
    return any(_measure_unsteadiness(replace(cycle, turn=np.zeros(len(cycle)))) < EVEN for cycle in cycles)


def _find_candidate_cycles(clips: Sequence[Frames], gait: int, usual: complex) -> list[Frames]:
    """The whole cycles that keep nearest to going straight on by the `usual` step, each with one frame more."""

    def measure_straying(frames: Frames) -> Array:
        return TURN_WEIGHT * np.abs(frames.turn) + np.abs(frames.step - usual) / (abs(usual) + TINY)

    long_enough = [frames for frames in clips if np.count_nonzero(frames.label == gait) > SHORTEST]
    long_enough.sort(key=lambda frames: round(measure_straying(frames)[frames.label == gait].mean(), 4))
    found: list[tuple[float, Frames, slice]] = []
    for n, frames in enumerate(long_enough):
        if len(found) >= CANDIDATES and n >= ENOUGH_CLIPS:
            break
        strays = measure_straying(frames)
        for first, last in find_whole_cycles(frames, gait):
            score = strays[first:last].mean() + SURGE_WEIGHT * _measure_speed_change(frames.step[first : last + 1])
            found.append((round(score, 4), frames, slice(first, last + 1)))
    return [frames[span] for _, frames, span in sorted(found, key=lambda each: each[0])[:CANDIDATES]]


def _measure_speed_change(steps: Array) -> float:
    """The change of velocity from the first of these steps to the last, as a share of their speed."""
    return float(abs(steps[-1] - steps[0]) / (abs(steps.mean()) + TINY))


def _measure_unsteadiness(cycle: Frames) -> float:
    """A cost for how much a cycle turns, changes its speed and ends in another pose than its first."""
    seam = quat.angle(cycle.rotations[0], cycle.rotations[-1]).mean()
    turn = np.abs(cycle.turn[:-1]).mean()
    return float(TURN_WEIGHT * turn + SURGE_WEIGHT * _measure_speed_change(cycle.step) + SEAM_WEIGHT * seam)


def _measure_atypicality(cycles: Sequence[Frames], weights: Array) -> Array:
    """For each cycle: the weighted mean distance of its period and posture from the others'."""
    periods = np.log([len(cycle) - 1 for cycle in cycles])
    postures = np.array([quat.mean(cycle.rotations[:-1]) for cycle in cycles])
    apart = PERIOD_WEIGHT * np.abs(periods[:, None] - periods)
    apart += POSTURE_WEIGHT * quat.angle(postures[:, None], postures).mean(axis=-1)
    return (apart * weights).sum(axis=1) / weights.sum()


def find_whole_cycles(frames: Frames, gait: int) -> list[tuple[int, int]]:
    """The ranges in the gait between two landings of one foot, in which the other lands too, and every paw is down."""
    landings = [[first for first, _ in runs(down) if first > 0] for down in frames.contacts.T[:2]]
    return [
        (first, last)
        for own, other in (landings, landings[::-1])
        for first, last in pairwise(own)
        if SHORTEST <= last - first <= LONGEST
        and (frames.label[first : last + 1] == gait).all()
        and frames.contacts[first:last].any(axis=0).all()
        and any(first <= landing < last for landing in other)
    ]


def blend_cycles(first: GaitCycle, second: GaitCycle, weight: Array, phase: Array) -> Frames:
    """Two cycles in phase, with `weight` of the second on each frame. `phase` begins a frame before the first."""
    step = (first.stride + (second.stride - first.stride) * weight) * np.diff(phase)
    before, after = first.sample_contact_margins(phase[1:]), second.sample_contact_margins(phase[1:])
    margins = before * (1 - weight[:, None]) + after * weight[:, None]
    one, other = first.poses(phase[1:]), second.poses(phase[1:])
    turns = quat.from_vector(quat.arcs(one.rotations, other.rotations) * weight[:, None, None])
    rotations = quat.multiply(turns, one.rotations).astype("f4")
    return replace(one.blend(other, weight), step=step, rotations=rotations, contacts=margins > 0)


def blend_cadence(first: GaitCycle, second: GaitCycle, weight: Array) -> Array:
    """The share of a cycle that each frame of a blend of two cycles takes."""
    return (1 - weight) / first.period + weight / second.period
