"""In-betweens on a character: kept frames go to the library's body, and what is made comes back and is planted."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import TINY, Array, Z, interpolate, nearest_index, norm, runs, smoothstep, to_xy
from ..body import ik, stance
from ..body.body import Body
from ..body.parts import assign_pieces, find_pieces_outside, list_finger_joints
from ..body.retarget import Retargeter, make_retargeter
from ..body.single_pose import DOWN
from ..check.evidence import Evidence
from ..check.judge import Verdict, judge
from ..clips.frames import RATE
from ..clips.labels import OTHER
from ..engines.contract import GenerativeModel
from ..engines.segment import NO_ENGINE, Readings
from ..errors import StridepathError
from ..motion import quat
from ..motion.skeleton import Motion
from ..path.ground import Ground, make_level_ground
from ..pose.passes import Origin, run_passes
from ..pose.performance import Performance
from ..pose.report import Report
from ..pose.result import Result
from ..pose.retakes import refuse_gross
from ..request.shot import Clock
from ..work import Progress, Work
from .held_poses import fill_and_hold
from .leaps import make_leaps
from .stretch import match_bone_lengths

# For a body of adult size.
FLESH = 0.06  # metres between the floor and the lowest joint of a body that lies on it
STILL = 0.3  # m/s, under which the lowest sole shows where the floor is
HOP = 0.2  # metres: a pose less far above those near it is in the air, and not on a higher floor
LEVEL = 0.03  # metres between the floors at the ends of a gap that count as none
BEARING = 0.65  # m/s, under which a foot that is down bears the body
HASTE = 1.5  # m/s, under which there is time for steps
LONGEST_FLIGHT = 2.5  # metres, in a sprint
FLIGHT_BETWEEN_STANDS = (0.5, 1.5)  # metres, within which it is half of the way
LEAST_JUMP = 0.02  # metres in a frame
JUMP = 4  # times the move before or after it
NEAR_SECONDS = 2.0
FLIGHT_SECONDS = 0.5
PLANTED_SECONDS = 0.25  # between kept frames any nearer, they hold the feet, and planting would only jog them
SAME_SIZE = 0.05  # a share of the legs' length
MOST_NOTES = 3


def find_remade_joints(retargeter: Retargeter, parts: str | None) -> Array:
    """For each of the character's joints, whether an in-between makes it. Fingers are the artist's."""
    body = retargeter.target
    remade = retargeter.driven & ~np.isin(np.arange(len(body.skeleton)), list_finger_joints(body))
    for joint in reversed(body.skeleton.subtree(body.top)[1:]):  # a bone that the clips lack may carry one they have
        remade[body.skeleton.parents[joint]] |= remade[joint]
    if parts is not None:
        remade &= ~find_pieces_outside(parts)[assign_pieces(body)]
    if not remade.any():
        raise StridepathError(f"The character has no bones for {parts!r}. Choose another part")
    return remade


@dataclass(frozen=True, eq=False)
class Inbetweening:
    model: GenerativeModel
    retargeter: Retargeter
    motion: Motion  # the character's, in the world, on each frame of the scene
    kept: Array  # for each of those frames. The first and the last are
    clock: Clock
    parts: str | None = None

    def result(self, seed: int) -> Work[Result]:
        """Makes every gap. A character that its action scales is worked on at its own size."""
        body = self.retargeter.target
        size = stance.measure_leg_length(self.motion.positions[self.kept], body.roles) / body.leg_length
        if abs(size - 1) < SAME_SIZE:
            return (yield from self._make_at_size(seed, 1.0))
        unscaled = replace(self, motion=self.motion.transform(quat.IDENTITY, 1 / size))
        result = yield from unscaled._make_at_size(seed, size)
        motion = result.motion.transform(quat.IDENTITY, size)
        return replace(result, motion=motion, distance=size * result.distance, floor=size * result.floor)

    def _make_at_size(self, seed: int, size: float) -> Work[Result]:
        body, remade = self.retargeter.target, find_remade_joints(self.retargeter, self.parts)
        made, contacts = yield from self._generate(np.random.default_rng(seed))
        spans, gaps = [slice(first - 1, last + 1) for first, last in runs(~self.kept)], []
        planted = self.motion
        for span in spans:
            gaps.append(self._plant(self._meet_end_poses(made[span], span), contacts[span], span))
            planted = planted.with_rows(span, gaps[-1].motion)
            yield Progress("Planting feet", span.stop / len(self.kept))
        flying = np.zeros(len(self.kept), bool)
        if self.parts is None:
            planted, flying = make_leaps(body, planted, self.kept, self._floor, self.clock.fps)
        motion, verdicts, too_fast = self.motion, [], []
        for span, gap in zip(spans, gaps, strict=True):
            gap = replace(gap, motion=planted[span], contacts=gap.contacts & ~flying[span, None])
            verdicts.append(_judge_gap(gap))
            if self.parts in (None, "legs") and _is_gliding(gap):
                too_fast.append(_describe_glide(gap, size))
            inner = slice(span.start + 1, span.stop - 1)
            contacts[inner] = gap.contacts[1:-1]
            inside = match_bone_lengths(body, gap.motion, gap.contacts, self.motion[span], remade)[1:-1]
            motion = motion.with_rows(inner, inside)
        slides, faults = zip(*verdicts, strict=True)
        verdict = Verdict(float(np.median(slides)), [fault for some in faults for fault in some])
        result = self._as_result(motion, contacts).with_verdict(verdict)
        return refuse_gross(result).noting(too_fast[:MOST_NOTES])

    @cached_property
    def _hips(self) -> Array:
        return self.retargeter.target.hips(self.motion.positions)

    @cached_property
    def _floor(self) -> Array:
        return estimate_floor(self.retargeter.target, self.motion, self.kept | (self.parts is not None), self.clock.fps)

    @cached_property
    def _times(self) -> Array:
        """Each scene frame's time, in frames at the library's rate. Each gap begins and ends on a whole one."""
        ends = np.array([(first - 1, last) for first, last in runs(~self.kept)])
        edges = np.unique(np.r_[0, ends.ravel(), len(self.kept) - 1])
        counts = np.maximum(np.round(np.diff(edges) * RATE / self.clock.fps), 1 + ~self.kept[edges[:-1] + 1])
        return np.interp(np.arange(len(self.kept)), edges, np.r_[0, np.cumsum(counts)])

    @cached_property
    def _heeded(self) -> tuple[int, int]:
        """The first and last frame that have a say. Stepped keys jump, and what lies beyond a jump leads nowhere."""
        moves = norm(np.diff(self.motion.positions, axis=0)).mean(axis=1)
        least = LEAST_JUMP * self.retargeter.target.scale
        padded = np.pad(moves, 1)
        gaps = np.flatnonzero(~self.kept)
        before = np.flatnonzero((moves > JUMP * padded[:-2] + least)[1 : gaps[0] - 1]) + 2
        after = np.flatnonzero((moves > JUMP * padded[2:] + least)[gaps[-1] + 1 : -1]) + gaps[-1] + 1
        return int(before.max(initial=0)), int(after.min(initial=len(moves)))

    def _generate(self, rng: np.random.Generator) -> Work[tuple[Motion, Array]]:
        """The model's motion and contacts on the character and the scene's frames. It is only near the kept poses."""
        source, body = self.retargeter.source, self.retargeter.target
        first, last = self._times[list(self._heeded)]
        times = np.arange(np.ceil(first), np.floor(last) + 1)
        at = np.interp(times, self._times, np.arange(len(self.kept)))
        known = interpolate(self.kept * 1.0, at) == 1
        poses = make_retargeter(body, source)(self.motion.translate(-Z * self._floor[:, None]).at(at))
        motion, contacts = yield from fill_and_hold(self.model, poses, known, find_pieces_outside(self.parts), rng)
        made = self.retargeter(motion.at(self._times - times[0])).translate(Z * self._floor[:, None])
        return made, contacts[nearest_index(self._times - times[0], len(contacts))]

    def _meet_end_poses(self, made: Motion, span: slice) -> Motion:
        """One gap's motion, with its miss of the kept pose at each end faded across it."""
        body, own = self.retargeter.target, self.motion[span]
        share = smoothstep(np.linspace(0, 1, len(made)))[:, None]
        first, last = quat.relative(made.rotations[[0, -1]], own.rotations[[0, -1]])
        rotations = quat.multiply(made.rotations, quat.slerp(first, last, share))
        if self.parts is None:
            hips = body.hips(made.positions)
            before, after = (self._hips[span] - hips)[[0, -1]]
            return body.pose(rotations, hips + before + (after - before) * share)
        given = find_pieces_outside(self.parts)[assign_pieces(body)]
        return body.pose(np.where(given[:, None], own.rotations, rotations), self._hips[span])

    def _plant(self, motion: Motion, contacts: Array, span: slice) -> Performance:
        count, floor = len(motion), self._floor[span]
        rows = np.full(count, -1), self.clock.frame_start + np.arange(span.start, span.stop), np.zeros(count), floor
        ground = _make_ramp(to_xy(self._hips[span]), floor, self.retargeter.target.scale)
        gap = Performance(
            self.model.library, self.retargeter, motion, contacts, *rows, np.ones(count), ground, self.clock.fps
        )
        gap = replace(gap, first_pose=motion[:1], last_pose=motion[-1:])
        if count - 1 < PLANTED_SECONDS * self.clock.fps:
            return gap
        if self.parts is None:
            return run_passes(gap, Origin.GAP)
        if self.parts != "legs":
            return gap
        planted = run_passes(gap, Origin.LEGS_GAP)
        under_hips = gap.body.pose(planted.motion.rotations, self._hips[span])  # which are the artist's
        return replace(planted, motion=ik.solve_legs(gap.body, under_hips, ik.find_feet(gap.body, planted.motion)))

    def _as_result(self, motion: Motion, contacts: Array) -> Result:
        count = len(motion)
        report = Report(self.model.name, count, (count - 1) / self.clock.fps, 0, engine_share=1.0)
        places = to_xy(self.retargeter.target.hips(motion.positions))
        distance = np.cumsum(np.abs(np.diff(places, prepend=places[0])))
        label, source = np.full(count, OTHER, np.int64), np.full(count, -1, np.int64)
        makers = np.where(self.kept, NO_ENGINE, self.model.name)
        readings, error = Readings.none(count), np.zeros(count)
        return Result(motion, contacts, label, source, makers, readings, distance, error, self._floor, report)


def _judge_gap(gap: Performance) -> Verdict:
    rows = np.full(len(gap.motion), OTHER, np.int64), gap.distance, gap.floor
    return judge(
        Evidence(gap.library, gap.body, gap.motion, int(gap.frame[0]), gap.fps, gap.ground, *rows, is_authored=True)
    )


def _describe_glide(gap: Performance, size: float) -> str:
    places = size * to_xy(gap.body.hips(gap.motion.positions))
    return (
        f"The poses on frames {gap.frame[0]} and {gap.frame[-1]} are {abs(places[-1] - places[0]):.1f} m and "
        f"{(len(places) - 1) / gap.fps:.1f} s apart, which is too fast for the clips' steps, so the character glides. "
        "Give it more time, or bring the poses nearer"
    )


def estimate_floor(body: Body, motion: Motion, trusted: Array, fps: float) -> Array:
    """The floor's height on every frame, told from the trusted ones alone."""
    rows = np.flatnonzero(trusted)
    soles = body.soles(motion[rows]).reshape(len(rows), -1, 3)
    joints = motion.positions[rows][:, [body.roles[f"{part}.{side}"] for part in ("thigh", "shin") for side in "LR"]]
    lows = np.minimum(soles[..., 2].min(axis=1), joints[..., 2].min(axis=1) - FLESH * body.scale)
    speeds = norm(np.diff(soles, axis=0)).min(axis=1) * fps
    stands = np.r_[(np.diff(rows) == 1) & (speeds < STILL * body.scale), False]
    floor = lows.copy()
    for n in np.flatnonzero(~stands):
        apart = np.abs(rows - rows[n]) / fps
        if (stands & (apart < FLIGHT_SECONDS)).any():
            floor[n] = lows[np.where(stands, apart, np.inf).argmin()]
            continue
        neighbours = lows[[m for m in (n - 1, n + 1) if 0 <= m < len(rows)]]
        below = min(lows[n], neighbours.max()) if len(neighbours) == 2 else lows[n]  # above both, it is a leap
        near = np.r_[lows[apart < NEAR_SECONDS], neighbours]
        floor[n] = near[near > below - HOP * body.scale].min()
    return np.interp(np.arange(len(motion)), rows, floor)


def _make_ramp(places: Array, floor: Array, scale: float) -> Ground:
    """An even slope between the floors at the two ends of a gap."""
    if abs(floor[-1] - floor[0]) < LEVEL * scale:
        return make_level_ground(float(floor[[0, -1]].mean()))
    chord = places[-1] - places[0]

    def probe(points: Array) -> Array:
        share = ((to_xy(points) - places[0]) * chord.conjugate()).real / max(abs(chord) ** 2, TINY)
        return np.interp(share, (0, 1), floor[[0, -1]])

    return replace(make_level_ground(float(floor[0])), probe=probe)


def _is_gliding(performance: Performance) -> bool:
    """Whether, for lack of time, the hips go further with no foot to bear them than in any stride."""
    body, motion = performance.body, performance.motion
    soles = body.soles(motion)
    speeds = np.abs(np.diff(to_xy(soles), axis=0)).min(axis=2) * performance.fps
    borne = (performance.contacts[1:] & (speeds < BEARING * body.scale)).any(axis=1)
    moves = np.abs(np.diff(to_xy(performance.hips)))
    if moves.mean() * performance.fps < HASTE * body.scale:
        return False
    longest = max((float(moves[first:last].sum()) for first, last in runs(~borne)), default=0.0)
    heights = soles[[0, -1], ..., 2].min(axis=2) - performance.floor[[0, -1], None]
    if (heights < DOWN * body.scale).all():
        return bool(longest > np.clip(moves.sum() / 2, *(body.scale * np.array(FLIGHT_BETWEEN_STANDS))))
    return longest > LONGEST_FLIGHT * body.scale
