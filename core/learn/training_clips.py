"""What controllers learn from: stretches of the clips, and drills of the moves that they may lack, most of them warped.

So much is drawn, and no more, however large the library is.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, nearest_index, norm, runs, smooth, to_xyz, unit
from ..body.anatomy import joint_pair
from ..body.speeds import STANDING_SPEED
from ..clips.corpus import find_landmark_points
from ..clips.cycles import GaitCycle, blend_cycles, find_steady_strides
from ..clips.frames import RATE, ROOT_SMOOTHING, Frames, motion_to_frames
from ..clips.labels import IDLE, RUN, WALK
from ..clips.mirroring import measure_arm_posture
from ..clips.motion_classes import FORWARD
from ..clips.ramps import Ramp, change_gait, choose_starting_cycle
from ..clips.spot_steps import step_on_the_spot
from ..library.library import MotionLibrary
from ..transitions.build import FAST, FAST_LOOSE
from ..work import Progress, Work
from .augmentation import TrainingClip, lock_feet, warp_clip
from .strides import measure_stride
from .usual_cycles import find_usual_cycle

SHORTEST = round(1.2 * RATE)  # frames in a piece
LONGEST = 8 * RATE
HOLD = round(1.3 * RATE)  # frames of standing at each end of a drill
CRUISE = 2 * RATE  # frames of even travel, where clips lack it: more than a network sees of the track at once
# The shares of pieces that are so.
TURNS_ON_THE_SPOT = 0.12
CLIMBS = 0.1
DRILLS = 0.3
WARPED = 0.75
CORNERED = 0.5
SLOPING = 0.35
CHANGING = 0.6  # of drills, that change gait on the way
FEWEST_FRAMES = 60  # that a gait is weighted as having
FRAMES_POWER = 0.4
FORWARD_WEIGHT = 2.5
PLAIN_WEIGHT = 2.0
ODD_POSTURE = (0.08, 0.2)  # metres that a joint is from its mean place, between which a posture becomes odd
ODD_SWING = np.log([1.5, 2.2])  # ratios of two arm swings, likewise
LEAST_SWING = 0.02  # metres that are added to both, since arms that hardly swing are all alike
HASTES = (0.6, 1.2)
OUT_OF_STEP = 0.3  # steps by which a stop may come early or late
EITHER_WAY = np.radians(150)  # between two directions of travel, from where a body may turn either way round
TURN_ANGLES = np.radians([15, 180])
CLIMBING_SPEED = 0.25  # m/s forward, for a body of adult size
UPRIGHT = np.cos(np.radians(35))  # a trunk tilted further is scrambling


def learnable_gaits(library: MotionLibrary) -> list[int]:
    return [label for label in library.gaits if library.motion_classes[label].travels and library.travels(label)]


def list_drilled_clips(library: MotionLibrary) -> Work[set[str]]:
    """Names the clips that the drills' cycles are cut from. Held out, they would not be unseen."""
    names = set()
    for gait in learnable_gaits(library):
        if cycle := find_usual_cycle(library, gait):
            names.add(library.clips[library.clip_of[cycle.frames.source[0]]].name)
        yield Progress("Making examples", 0)
    return names


def can_learn_slopes(library: MotionLibrary) -> bool:
    """A four-legged back is pitched to the slope afterwards."""
    return not library.body.legs[0].paw


def label_idle_by_speed(gaits: Array, steps: Array, scale: float) -> Array:
    """Returns these labels, but with idle wherever the root hardly moves."""
    return np.where(np.abs(steps) * RATE < STANDING_SPEED * scale, IDLE, gaits)


def find_captured_stretches(library: MotionLibrary, gaits: Sequence[int], names: Collection[str]) -> list[TrainingClip]:
    """Cuts the travel out of these clips and their mirror images. A moment of another gait counts as the nearest."""
    usable = np.array([manner.travels or label == IDLE for label, manner in enumerate(library.motion_classes)])
    stretches = []
    for clip in library.clips:
        if clip.name in names and not clip.synthesized:
            for first, last in runs(usable[clip.frames.label]):
                frames = clip.frames[first:last]
                known = np.flatnonzero(np.isin(frames.label, gaits))
                if len(frames) >= SHORTEST and len(known):
                    nearest = nearest_index(np.interp(np.arange(len(frames)), known, np.arange(len(known))), len(known))
                    label = label_idle_by_speed(frames.label[known[nearest]], frames.step, library.body.scale)
                    stretches.append(TrainingClip.on_level_floor(replace(frames, label=label), float(clip.mirrored)))
    originals = {label for piece in stretches if not piece.atypicality for label in np.unique(piece.frames.label)}
    # A gait that is only had by mirroring, as a step to the other side may be, is not odd for that.
    return [
        piece if originals.issuperset(piece.frames.label) else TrainingClip.on_level_floor(piece.frames)
        for piece in stretches
    ]


@dataclass(frozen=True, eq=False)
class ClipSampler:
    """Draws training clips at random from captured stretches, gait cycles and climbs."""

    library: MotionLibrary
    gaits: Sequence[int]
    stretches: list[TrainingClip]
    counts: Array  # (gaits, stretches) of frames
    cycles: dict[int, GaitCycle]
    climbs: list[TrainingClip] | None  # None where all is to be level

    def draw(self, count: int, rng: np.random.Generator) -> Work[list[TrainingClip]]:
        """Draws about `count` frames. However few, each gait has a start and a stop, and each side a turn."""
        pieces = [self._make_turn(angle) for angle in (np.pi / 2, -np.pi / 2) if len(self.library.stands)]
        for gait in self.gaits:
            pieces.append(self._make_drill(gait, gait, rng) if gait in self.cycles else self._draw_captured(gait, rng))
            yield Progress("Making examples", 0)
        while (drawn := sum(len(piece.frames) for piece in pieces)) < count:
            pieces.append(self._draw_clip(rng))
            yield Progress("Making examples", drawn / count)
        return pieces

    def _draw_clip(self, rng: np.random.Generator) -> TrainingClip:
        if rng.random() < TURNS_ON_THE_SPOT and len(self.library.stands):
            return self._make_turn(rng.choice([-1, 1]) * rng.uniform(*TURN_ANGLES))
        if rng.random() < CLIMBS and self.climbs:
            return self.climbs[rng.integers(len(self.climbs))]
        gait, other = rng.choice(self.gaits, 2, p=self._gait_shares()).tolist()
        is_captured = self.counts[self.gaits.index(gait)].any()
        if gait in self.cycles and (rng.random() < DRILLS or not is_captured):
            second = other if other in self.cycles and rng.random() < CHANGING else gait
            is_brief = (
                self.counts[self.gaits.index(second)].max(initial=0) < 2 * CRUISE
            )  # as runs are, in a small volume
            piece = self._make_drill(gait, second, rng, CRUISE if is_brief else 0)
        else:
            piece = self._draw_captured(gait, rng)
        if rng.random() > WARPED:
            return piece
        cornered = rng.random() < CORNERED and np.ptp(piece.frames.track()[1]) < np.pi / 4
        sloping = rng.random() < SLOPING and self.climbs is not None
        return warp_clip(self.library.body, piece, rng, cornered, sloping)

    def _gait_shares(self) -> Array:
        """The chance of each gait. One with many frames is likelier, though not in proportion; so is a plain one."""
        manners = [self.library.motion_classes[gait] for gait in self.gaits]
        weights = (self.counts.sum(axis=1) + FEWEST_FRAMES) ** FRAMES_POWER
        weights *= [FORWARD_WEIGHT if manner.direction == FORWARD else 1 for manner in manners]
        weights *= [1 if manner.style else PLAIN_WEIGHT for manner in manners]
        return weights / weights.sum()

    def _draw_captured(self, gait: int, rng: np.random.Generator) -> TrainingClip:
        counts = self.counts[self.gaits.index(gait)]
        frames, _, atypicality = self.stretches[rng.choice(len(counts), p=counts / counts.sum())]
        middle = rng.choice(np.flatnonzero(frames.label == gait))
        first = max(min(middle - LONGEST // 2, len(frames) - LONGEST), 0)
        frames = frames[first : first + LONGEST]
        of_posture = self._measure_atypical_posture(frames[frames.label == gait], gait)
        return TrainingClip.on_level_floor(frames, max(atypicality, of_posture))

    def _measure_atypical_posture(self, frames: Frames, gait: int) -> float:
        """How far, from 0 to 1, the posture is from that of the gait's cycle, as with hands on hips and not swinging.

        Turning and braking move the feet and lean the body, so only steady frames tell of those.
        """
        if gait not in self.cycles:
            return 0.0
        body, cycle = self.library.body, self.cycles[gait]
        apart = norm(measure_arm_posture(body, frames) - measure_arm_posture(body, cycle.frames)).max(initial=0)
        swing_apart = 0.0
        if strides := find_steady_strides(frames, gait):
            swings = [
                measure_stride(body, each).swing + LEAST_SWING for each in (strides[len(strides) // 2], cycle.frames)
            ]
            swing_apart = abs(np.log(swings[0] / swings[1]))
            own = find_landmark_points(body, Frames.concatenate(strides)).mean(axis=0)
            apart = max(apart, norm(own - find_landmark_points(body, cycle.frames).mean(axis=0)).max())
        looseness = np.clip(abs(cycle.velocity) / body.scale / FAST, 1, FAST_LOOSE)  # as fast strides differ more
        of_posture = np.interp(apart / body.scale / looseness, ODD_POSTURE, (0, 1))
        return float(max(of_posture, np.interp(swing_apart, ODD_SWING, (0, 1))))

    def _make_stand(self, count: int = 1) -> Frames:
        return self.library.frames[np.full(count, self.library.find_calmest_frame(IDLE))].remove_root_motion()

    def _make_turn(self, angle: float) -> TrainingClip:
        turn = step_on_the_spot(self.library.body, self._make_stand(), 0j, angle)
        return self._clean_up([self._make_stand(HOLD), turn, self._make_stand(HOLD)])

    def _make_drill(self, first: int, second: int, rng: np.random.Generator, cruise: int = 0) -> TrainingClip:
        """Makes a drill: from a stand into one gait, perhaps on into another, `cruise` frames of that, and a stop."""
        start, phase = self._draw_ramp(first, rng).start(int(rng.integers(2)))
        parts = [self._make_stand(HOLD), _with_label(start, first)]
        if second != first:
            change_at = rng.random()
            before, next_one = self.cycles[first], self.cycles[second]
            through = None
            if abs(np.angle(next_one.stride / before.stride)) > EITHER_WAY:
                through = np.angle(before.stride) + rng.choice([-1, 1]) * np.pi / 2
            parts.append(self._play_cycle(first, phase, change_at))
            changing, phase = change_gait(self.library.body, before, next_one, change_at, through)
            parts.append(changing)
        stop, stop_at = self._draw_ramp(second, rng).stop(rng.integers(2) + rng.uniform(-OUT_OF_STEP, OUT_OF_STEP))
        steady = self._play_cycle(second, phase, stop_at, max(cruise / self.cycles[second].period, 0.5))
        return self._clean_up([*parts, steady, _with_label(stop, second), self._make_stand(HOLD)])

    def _draw_ramp(self, gait: int, rng: np.random.Generator) -> Ramp:
        body, stand, cycle = self.library.body, self._make_stand(), self.cycles[gait]
        slow = choose_starting_cycle(body, stand, cycle, self.cycles.get(WALK) if gait == RUN else None)
        return Ramp(body, stand, slow, cycle, rng.uniform(*HASTES), ease=0.0)

    def _play_cycle(self, gait: int, phase: float, until: float, least: float = 0.5) -> Frames:
        """Plays a gait's cycle from one phase to another, for `least` cycles at least."""
        cycle, cycles = self.cycles[gait], least + (until - phase - least) % 1
        count = round(cycles * cycle.period)
        return _with_label(blend_cycles(cycle, cycle, np.zeros(count), phase + np.linspace(0, cycles, count + 1)), gait)

    def _clean_up(self, parts: list[Frames]) -> TrainingClip:
        """Joins procedural moves, locks their feet, which a cycle may let slide, and smooths the root like a clip's."""
        body = self.library.body
        frames = lock_feet(body, Frames.concatenate(parts))
        smoothed = motion_to_frames(body, body.pose(*frames.to_world(*frames.track())), frames.contacts)
        labels = label_idle_by_speed(frames.label, smoothed.step, body.scale)
        return TrainingClip.on_level_floor(replace(smoothed, label=labels))


def make_clip_sampler(
    library: MotionLibrary, gaits: Sequence[int], held_out: Collection[str], climbs: bool
) -> Work[ClipSampler]:
    """Gathers what training clips are drawn from, leaving out any gait that has neither a stretch nor a cycle."""
    names = {clip.name for clip in library.clips} - set(held_out)
    stretches = find_captured_stretches(library, gaits, names)
    counts, cycles = {}, {}
    for gait in gaits:
        yield Progress("Making examples", 0)
        counts[gait] = [np.count_nonzero(piece.frames.label == gait) for piece in stretches]
        if (cycle := find_usual_cycle(library, gait)) and len(library.stands):
            cycles[gait] = cycle
    kept = [gait for gait in gaits if gait in cycles or any(counts[gait])]
    climbed: list[TrainingClip] | None = None
    if climbs and can_learn_slopes(library):
        climbed = []
        for clip in library.clips:
            if clip.climbs and clip.name in names and WALK in kept:
                climbed += _find_climbs(library, clip.frames)
                yield Progress("Making examples", 0)
    return ClipSampler(library, kept, stretches, np.array([counts[gait] for gait in kept]), cycles, climbed)


def _find_climbs(library: MotionLibrary, frames: Frames) -> Iterator[TrainingClip]:
    """The stretches of a climbing clip that walk forward with the hands free, over the floor that the feet show."""
    body = library.body
    motion = body.pose(frames.rotations, frames.hips)
    shoulders, hands = (motion.positions[:, joint_pair(body.roles, part)] for part in ("upper_arm", "hand"))
    walks = frames.step.real * RATE > CLIMBING_SPEED * body.scale
    walks &= unit(body.shoulders(motion.positions) - frames.hips)[:, 2] > UPRIGHT
    walks &= (hands[..., 2] < shoulders[..., 2]).all(axis=1)
    soles = body.soles(motion)[..., 2].min(axis=2)
    plants = sorted(
        ((first + last - 1) / 2, np.median(soles[first:last, leg]))
        for leg, down in enumerate(frames.contacts.T)
        for first, last in runs(down)
    )
    for first, last in runs(walks):
        if last - first >= SHORTEST and plants:
            floor = np.interp(np.arange(first, last), *np.transpose(plants))
            floor = smooth(floor, ROOT_SMOOTHING * RATE, keep_slope=True)
            walk = _with_label(frames[first:last], WALK)
            yield TrainingClip(replace(walk, hips=walk.hips - to_xyz(0j, floor)), floor)


def _with_label(frames: Frames, label: int) -> Frames:
    return replace(frames, label=np.full(len(frames), label, np.int64))
