"""Starts, stops and changes of gait, blended in step from cycles. Each goes straight on over the floor."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, Z, runs, smooth, smoothstep, to_xy, to_xyz, wrap
from ..body import ik
from ..body.body import Body
from ..motion.springs import GRAVITY
from .cycles import GaitCycle, blend_cadence, blend_cycles
from .frames import RATE, Frames
from .spot_steps import LIFT

# For a body of adult size.
ACCELERATION = 2.1  # m/s^2 on average through a change of speed
FIRST_STEPS = 22  # frames in which a stand grows into a gait
FIRST_TEMPO = 0.5  # the share of the gait's cadence with which they begin
TIPPING = 0.38  # the share of that which is lost again with no hurry: a body takes time to tip over its feet
HURRIED = 1.4  # the haste from which there is no time for that
SPEEDING_FROM = 8  # frames into those, from where a faster gait is mixed in
PIVOT_PACE = 0.7  # the share of its speed that a walker keeps while turning round
FASTEST_FIRST_STEPS = 2.0  # m/s
SETTLING = 14  # frames after the last step, in which the trunk comes to rest
LEAN = 0.55  # the share of the lean that would balance an acceleration, which the trunk takes
LEAN_SWING = 1.3  # swings a second of the trunk about its balance
LEAN_DAMPING = 0.4  # of what would just stop it overshooting
LEAN_LEAD = 9  # frames by which it is ahead in a start, which it brings about; in a stop it follows
HARDEST = 5.0  # m/s^2, beyond which the body leans and braces no further
KICK = 0.15  # metres, that a heel is raised by in a walk at most
BRACE = 0.012  # metres that the hips come down for each m/s^2


def change_gait(
    body: Body, first: GaitCycle, second: GaitCycle, phase: float, through: float | None = None, haste: float = 1.0
) -> tuple[Frames, float]:
    """A blend from this phase of one cycle into another, as long as the change of speed needs, and its last phase.

    Where the two go different ways, the body turns so that its travel does not: the short way round, or so that on the
    way it travels at the bearing `through`. A `haste` over 1 makes it that many times quicker than is comfortable.
    """
    seconds = abs(second.velocity - first.velocity) / (ACCELERATION * body.scale)
    count = round(max(round(seconds * RATE), (first.period + second.period) // 2) / haste)
    weight = smoothstep(np.arange(1, count + 1) / count)
    phases = phase + np.r_[0, np.cumsum(blend_cadence(first, second, weight))]
    frames = blend_cycles(first, second, weight, phases)
    before, after = np.angle(first.stride), np.angle(second.stride)
    swing = wrap(after - before) if through is None else wrap(through - before) + wrap(after - through)
    pace = (abs(first.stride) + (abs(second.stride) - abs(first.stride)) * weight) * np.diff(phases)
    length = np.maximum(np.abs(frames.step), PIVOT_PACE * pace)
    direction = np.exp(1j * (before + swing * weight))
    frames = replace(frames, step=length * direction, turn=-swing * np.diff(weight, prepend=0))
    return _lean_into_acceleration(body, frames, np.gradient(pace) * direction), float(phases[-1])


def choose_starting_cycle(body: Body, stand: Frames, cycle: GaitCycle, walk: GaitCycle | None) -> GaitCycle:
    """The cycle in which a gait is begun: the walk that goes with it, or else itself at no more than a brisk pace."""
    share = FASTEST_FIRST_STEPS * body.scale / abs(cycle.velocity)
    return walk or (cycle.scale_stride(stand, share) if share < 1 else cycle)


@dataclass(frozen=True, eq=False)
class Ramp:
    """A blend between a stand and a gait. A fast gait is reached through a `slow` one, as a run is through a walk."""

    body: Body
    stand: Frames
    slow: GaitCycle
    fast: GaitCycle
    haste: float = 1.0  # how many times quicker than is comfortable
    ease: float = 1.0  # the share of the extra time that it takes, of what a person does who is in no hurry

    def start(self, leg: float) -> tuple[Frames, float]:
        """A start from standing on this leg, or with a fraction from between the two, and its last phase."""
        grown, faster, cadence = self._make_weights()
        phases = leg / 2 + np.r_[0, np.cumsum(cadence)]
        frames = self._blend_with_stand(grown, faster, phases)
        coming = np.pad(np.gradient(frames.step), (0, LEAN_LEAD))[LEAN_LEAD:]
        return _lean_into_acceleration(self.body, frames, coming, grown), float(phases[-1])

    def stop(self, leg: float) -> tuple[Frames, float]:
        """A stop that settles on this leg, or with a fraction between the two, and the phase that it follows."""
        grown, faster, cadence = (weight[::-1] for weight in self._make_weights())
        phases = np.r_[0, np.cumsum(cadence)]
        phases += leg / 2 - phases[-1]
        frames = Frames.concatenate([self._blend_with_stand(grown, faster, phases), self.stand.hold(SETTLING)])
        grown = np.pad(grown, (0, SETTLING))
        return _lean_into_acceleration(self.body, frames, np.gradient(frames.step), grown), float(phases[0])

    def _make_weights(self) -> tuple[Array, Array, Array]:
        """Per frame: the weight of the gaits against the stand, that of the faster gait, and the share of a cycle."""
        rate = ACCELERATION * self.body.scale * self.haste / RATE
        growing = max(FIRST_STEPS / self.haste, abs(self.slow.velocity) / rate)
        speeding, since = abs(self.fast.velocity - self.slow.velocity) / rate, SPEEDING_FROM / self.haste
        ease = self.ease * float(np.interp(self.haste, (1, HURRIED), (1, 0)))
        if speeding:  # a brisk walk takes longer to reach, and the two gaits would add to the speed at once
            speeding += 2 * ease * max(growing - FIRST_STEPS, 0)  # which moves the middle of the run's part as far
        length, slowest = int(max(growing, since + speeding)) + 1, 1 - ease * TIPPING
        tempo = slowest + (1 - slowest) * smoothstep((np.arange(length / slowest) - since) / FIRST_STEPS)
        tempo = tempo[: np.searchsorted(np.cumsum(tempo), length) + 1]
        time = np.cumsum(tempo)
        grown = 1 - (1 - smoothstep(time / growing)) ** 1.5  # the first step is soon a real one
        faster = smoothstep((time - since) / max(speeding, growing - since))
        cadence = blend_cadence(self.slow, self.fast, faster) * (FIRST_TEMPO + (1 - FIRST_TEMPO) * grown)
        return grown, faster, cadence * tempo

    def _blend_with_stand(self, grown: Array, faster: Array, phases: Array) -> Frames:
        body, moving = self.body, blend_cycles(self.slow, self.fast, faster, phases)
        frames = self.stand.hold(len(grown)).blend(moving, grown)
        contacts = moving.contacts | (grown < 0.05)[:, None]
        # As the stride grows, a planted foot would be drawn along unless the body moved the other way.
        stood, walked, shown = (body.soles(each.to_motion(body)) for each in (self.stand, moving, frames))
        spread = to_xy(walked - stood)[..., 1]
        planted = (spread * contacts).sum(axis=1) / np.maximum(contacts.sum(axis=1), 1)
        step = frames.step - smooth(planted * np.gradient(grown), 2)
        step *= np.minimum(np.abs(moving.step) / np.maximum(np.abs(step), 1e-9), 1)  # but never faster than the gait
        # A mixture of bent and straight legs is longer than the mixture of their heights.
        floor = grown * walked[..., 2].min(axis=(1, 2)) + (1 - grown) * stood[..., 2].min()
        hips = frames.hips + to_xyz(0j, smooth(floor - shown[..., 2].min(axis=(1, 2)), 2))
        return replace(frames, step=step, hips=hips, contacts=contacts)


def _lean_into_acceleration(body: Body, frames: Frames, speeding: Array, grown: Array | float = 1.0) -> Frames:
    """The frames with the trunk leaning into each change of step, late and a little too far, over bending knees.

    A swing that has `grown` to only a share of the gait's is lifted for the rest, or it would be a shuffle.
    """
    if body.legs[0].paw or not body.spine:
        return frames
    acceleration = smooth(speeding * RATE**2 / body.scale, 3)
    acceleration *= HARDEST / np.maximum(np.abs(acceleration), HARDEST)
    time = np.arange(len(frames))
    fade = smoothstep(np.minimum(time, time[::-1]) / (SETTLING / 2))
    lean = _follow_with_spring(LEAN * acceleration / GRAVITY) * fade
    rotations = frames.rotations.copy()
    ik.turn_chain(body.skeleton, body.spine, to_xyz(1j * lean), rotations)
    for joint in body.neck[-1:]:  # the eyes stay level
        ik.turn_branch(body.skeleton, joint, frames.rotations[:, joint], rotations)
    hips = frames.hips - to_xyz(0j, BRACE * body.scale * np.abs(acceleration) * fade)
    before, lowered = body.pose(rotations, frames.hips), body.pose(rotations, hips)
    lifts = LIFT * body.scale * (1 - grown) * np.array([_arch_swings(down) for down in frames.contacts.T])
    ankles = before.positions[:, [leg.ankle for leg in body.legs]].swapaxes(0, 1)
    # A heel that is kicked up comes down with the hips, or its knee would fold.
    kicked = smoothstep((ankles[..., 2] - ankles[..., 2].min()) / (KICK * body.scale) - 1)
    ankles = ankles + Z * (lifts + kicked * (hips - frames.hips)[:, 2])[..., None]
    rotations = ik.solve_legs(body, lowered, [ik.FootTarget(ankle) for ankle in ankles]).rotations
    return replace(frames, rotations=rotations, hips=hips)


def _arch_swings(down: Array) -> Array:
    """0 while a foot is down, rising to 1 in the middle of each swing."""
    arch = np.zeros(len(down))
    for first, last in runs(~down):
        arch[first:last] = np.sin(np.linspace(0, np.pi, last - first + 2)[1:-1])
    return arch


def _follow_with_spring(wanted: Array) -> Array:
    """The values as a mass on a lightly damped spring follows them."""
    time, rate = np.arange(2 * RATE) / RATE, 2 * np.pi * LEAN_SWING
    response = np.exp(-LEAN_DAMPING * rate * time) * np.sin(rate * np.sqrt(1 - LEAN_DAMPING**2) * time)
    return np.convolve(wanted, response / response.sum())[: len(wanted)]
