"""The hand goals of Carries: a thing is picked up, held before the body or at its side, and put down."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from ...arrays import Array, X, Z, ease_around, envelope, smoothstep, to_xy, to_xyz, wrap
from ...body.hands import Hand, find_hands
from ...errors import StridepathError
from ...motion import quat
from ...path.penetration import measure_set_penetration
from ...request.acting import Carry, Transfer
from ...request.aims import FINGER_ROOM, Aim, Surface
from ...request.holds import ON_EDGE, ONE_HANDED
from ..goals import ARM_SECONDS, TRUNK_SECONDS, HandGoal
from ..performance import Performance
from .carried import carries_in_order
from .layer import weigh_arm_layers
from .reach import AT_A_PINCH, close_on_arrival, explain_full_hands, let_go, steady_shoulder

LIFT_SECONDS = 0.9  # from where a thing stood to where it is carried
LINGERING = 2.0  # times that, for which it is kept above a high top
STEADYING = 0.15  # seconds over which the shoulder is smoothed
RAISING = 0.3  # seconds over which a lift over furniture is smoothed
DODGING = 0.15  # and a move out of the way of a knee
LOOKS_A_SECOND = 10  # at the set
# Shares of the arm's length.
CARRIED_AT = np.array([0.58, 0.06, -0.5])  # the wrist from the shoulder: ahead, outward and up
HANGING_AT = np.array([0.05, 0.12, -0.92])  # likewise, for a thing at the side
OVER_SURFACE = 0.9  # from where a thing stood, within which it may still be over the same top
LIFT = 0.12  # by which a thing clears the surface that it leaves
SWING = 0.4  # by which one that is carried at the side goes wide on its way there
OFF_KNEES = np.linspace(0, 0.36, 13)  # by which it is held further out, and as much higher
# Metres, for a body of adult size.
BELLY = 0.16  # ahead of the shoulders
THIGH = 0.11  # its radius
KNEE = 0.08
LAP_HEIGHT = 0.12  # over the thighs' bones, with room for a hand that rests there
LAP_ROOM = 0.12  # between the belly and a thing on the lap
OVER_FLOOR = 0.03
OVER_FURNITURE = np.arange(0.05, 0.56, 0.05)  # the lifts that are tried

EARLY = 0.7  # the share of its way to the lap by which a thing is high and far enough to pass the thigh
TOE_IN = np.radians(15)
INWARD = np.radians(40)  # from pointing at a thing: the middle of the turns that a lone hand takes it with
WITH_TRUNK = np.array([0.4, 0.4, 1.0])  # the share of its shoulder's move that a carried thing makes


def make_carry_goals(performance: Performance) -> list[HandGoal]:
    """A goal for each hand of each Carry. Those of second hands come first, so that any other goal has its way."""
    carries = carries_in_order(performance.played)
    _check_hands_are_free(performance, carries)
    goals: list[HandGoal] = []
    put_down: dict[object, Array] = {}
    turned: dict[object, float] = {}  # the yaw that each thing has been given since it was measured
    radii = {cue.target: cue.radius for cue, _ in carries if cue.landing}
    for cue, rows in carries:
        if performance.loop_frames and (cue.along or cue.frames or cue.landing):
            raise StridepathError(f"In a seamless loop, the {cue} cannot pick up or put down. Give it the whole take")
        stands_at = put_down.pop(cue.target, None)
        for thing, middle in put_down.items():
            if isinstance(cue.landing, Surface) and thing in radii:
                cue = replace(cue, landing=cue.landing.clear_of(middle, cue.radius + radii[thing] + FINGER_ROOM))
        load = _Load(performance, cue, rows, stands_at, turned.get(cue.target, 0.0))
        turned[cue.target] = load.yaw[rows.stop - 1] - (load.hold.square_on or 0)
        goals += map(load.goal_of, load.hands)
        if not cue.given:
            put_down[cue.target] = load.middles[rows.stop - 1]
    return sorted(goals, key=lambda goal: goal.cue is not None and goal.hand.side == goal.cue.hand)


def _check_hands_are_free(performance: Performance, carries: list[tuple[Carry, slice]]) -> None:
    for (held, rows), (cue, later) in combinations(carries, 2):
        if later.start < rows.stop and not (cue.taken and held.given and cue.target == held.target):
            if cue.target == held.target or cue.hand == held.hand:
                raise explain_full_hands(performance, later.start, held, cue)
            if (wider := max(held, cue, key=lambda each: each.radius)).radius > AT_A_PINCH * performance.body.scale:
                raise explain_full_hands(performance, later.start, held, cue, wider)


class _Load:
    """One Carry's thing, on its way through the take. Arrays have a row for each frame.

    It is held on `rows`, and begins in hand if they begin with the take.
    Earlier Carries may have left it at `stands_at`, with a `turn`.
    """

    def __init__(self, performance: Performance, cue: Carry, rows: slice, stands_at: Array | None, turn: float) -> None:
        self.performance, self.cue, self.rows, self.stands_at = performance, cue, rows, stands_at
        ends = (rows.start, cue.taken), (rows.stop - 1, cue.given)
        self.transfers = {row: each for row, each in ends if each and _mark_transfer(performance, each)[row]}
        body, fps, sides = performance.hand(cue).body, performance.fps, cue.sides(performance.body)
        self.hands, self.hold = [find_hands(body)[side] for side in sides], cue.hold(body)
        called = [cue.called_away(side, performance.cues, performance.frame, performance.distance) for side in sides]
        away = np.array([ease_around(each, ARM_SECONDS * fps) for each in called])
        self.away = dict(zip(sides, away, strict=True))  # how far other cues have called each hand away
        # (hands, frames): how much of the thing each bears. It shifts towards a hand that is left alone with it.
        self.shares = 1 / len(away) + away.mean(axis=0) - away
        self.shoulder = self._mean_of_hands([steady_shoulder(performance, hand, STEADYING) for hand in self.hands])
        self.carried_middles, carried_yaw = self._bring_to_lap(*self._place_on_body())
        self.ends = self._find_ends()
        self.gone = {end: self._time_lift(end) for end in self.ends}
        self.lifted = smoothstep(np.min([np.ones(len(self.shoulder)), *self.gone.values()], axis=0))
        self.yaw = self._turn_to_ends(carried_yaw, turn)
        self.carried_middles += self._measure_move_off_knees()
        self.carried_middles[:, 2] += self._measure_lift_over_set()
        self.middles = self._trace(np.zeros_like(self.shoulder))  # before the trunk has bent

    def goal_of(self, hand: Hand) -> HandGoal:
        performance, cue, fps = self.performance, self.cue, self.performance.fps
        row = np.arange(len(performance.motion))
        held, at_end = (row >= self.rows.start) & (row < self.rows.stop), np.zeros(len(row), bool)
        for end in self.ends:
            at_end |= self._mark_end(end)
        carries = cue.carriers(performance.body, performance.cues, performance.frame, performance.distance) == hand.side
        near, turns = ease_around(held, ARM_SECONDS * fps), self._turn_hand(hand, self.yaw, self.lifted)
        exact = at_end & (carries | (self.away[hand.side] < 1))
        others_away = next((away for side, away in self.away.items() if side != hand.side), np.ones(len(row)))
        weight = near * (1 - self._taken_by_gesture(hand, exact, others_away))
        is_shared = len(self.hands) > 1
        return HandGoal(
            cue,
            hand,
            self.middles,
            self.middles - quat.rotate(turns, cue.grasp(hand)),
            turns,
            exact=exact,
            full=held & carries & (others_away > 0),
            weight=weight,
            trunk_weight=ease_around(exact, TRUNK_SECONDS * fps),
            closed=weight if is_shared else close_on_arrival(near),
            pose=self.hold.finger_pose(performance.body.scale),
            follow_trunk=self._follow_trunk,
        )

    def _taken_by_gesture(self, hand: Hand, exact: Array, others_away: Array) -> Array:
        """How far a layer, or a key pose of the arm alone, has this hand. That may raise a cup to the lips."""
        performance, body = self.performance, self.performance.body
        posed = performance.key_pose_share(hand.arm.middle) - performance.key_pose_share(body.top)
        gesture = np.maximum(weigh_arm_layers(performance, hand.side), posed)
        for end in (end for end in self.ends if exact[end]):
            gesture = gesture * smoothstep(self.gone[end])
        return gesture * self.away[hand.side] * (1 - others_away) if len(self.hands) > 1 else gesture

    def _mean_of_hands(self, points: list[Array]) -> Array:
        return np.einsum("hr,hrk->rk", self.shares, points)

    def _follow_trunk(self, moved: Array) -> Array:
        return self._trace(self._mean_of_hands([moved[:, hand.arm.top] for hand in self.hands])) - self.middles

    def _turn_hand(self, hand: Hand, yaw: Array, lifted: Array | float) -> Array:
        """The wrist's rotations. A thing that is carried on edge rolls over as it is lifted."""
        roll = -hand.outward * np.pi / 2 * (self.hold.kind == ON_EDGE) * lifted * np.ones(len(yaw))
        return quat.rotate_about_z(quat.multiply(quat.about(X, roll), self.hold.hand_turn(hand)), yaw)

    def _place_on_body(self) -> tuple[Array, Array]:
        """Where the thing's middle is while it is just carried, clear of the trunk and legs, and its yaw then."""
        hand, hold, body, facing = self.hands[0], self.hold, self.performance.body, self.performance.facing
        outward = np.einsum("h,hr->r", [hand.outward for hand in self.hands], self.shares)  # 1 for the left hand alone
        turn = -outward * TOE_IN * (not hold.is_at_side)
        grasps = [quat.rotate(self._turn_hand(hand, turn, 1), hold.grasp(hand)) for hand in self.hands]
        wrist = (HANGING_AT if hold.is_at_side else CARRIED_AT) * hand.arm_length
        offset = to_xyz(wrist[0] + 1j * wrist[1] * outward, wrist[2]) + self._mean_of_hands(grasps)
        ahead, aside = measure_trunk(hand)
        if hold.is_at_side:
            least = aside + hold.carried_half[1]
            offset[:, 1] = outward * np.maximum(outward * offset[:, 1], least)
        else:
            offset[:, 0] = np.maximum(offset[:, 0], hold.half[0] + ahead)
            offset[:, 1] += outward * max(self.cue.radius - ONE_HANDED * body.scale / 2, 0)  # clear of the other hand
        return self.shoulder + to_xyz(to_xy(offset) * np.exp(1j * facing), offset[:, 2]), facing + turn

    def _bring_to_lap(self, middles: Array, yaw: Array) -> tuple[Array, Array]:
        """The carried place and yaw for one who sits: on the thighs, and across them if it hung at the side."""
        performance, hand, hold = self.performance, self.hands[0], self.hold
        is_seated = np.broadcast_to(performance.seated, len(yaw)) > 0
        if not is_seated.any():
            return middles, yaw
        body, share = performance.body, ease_around(is_seated, 2 * ARM_SECONDS * performance.fps)
        _, half_width, half_height = hold.carried_half
        knees = performance.motion.positions[:, [leg.knee for leg in body.legs], 2].max(axis=1)
        thighs = np.maximum(knees, performance.hips[is_seated, 2].min()) + LAP_HEIGHT * body.scale
        if hold.is_at_side:
            forward = np.exp(1j * performance.facing)
            own = to_xy(middles - self.shoulder) / forward
            ahead = measure_trunk(hand)[0] + half_width + LAP_ROOM * body.scale - own.real
            across = -body.skeleton.rest[hand.arm.top, 1] - own.imag
            middles = middles + to_xyz(forward * (ahead * smoothstep(share / EARLY) + 1j * across * share**2))
            yaw = yaw - hand.outward * np.pi / 2 * share
        lift = np.maximum(thighs + half_height - middles[:, 2], 0)
        return middles + Z * (lift * smoothstep(share / EARLY) * (half_height < hand.arm_length))[:, None], yaw

    def _measure_move_off_knees(self) -> Array:
        """Per frame: the move, up and ahead, that holds the thing clear of a knee which rises to it, as in a jump."""
        performance, body = self.performance, self.performance.body
        way = to_xyz(np.exp(1j * performance.facing), 1.0) * self.hands[0].arm_length
        knees = performance.motion.positions[:, [leg.knee for leg in body.legs]] - self.carried_middles[:, None]
        room = np.add(self.hold.carried_half, KNEE * body.scale)
        needed, rows = np.zeros(len(way)), np.flatnonzero((self.lifted == 1) & (performance.seated == 0))
        for share in OFF_KNEES if not self.hold.is_at_side else ():
            apart = quat.rotate(quat.about(Z, -self.yaw[rows])[:, None], knees[rows] - share * way[rows, None])
            needed[rows], rows = share, rows[(np.abs(apart) < room).all(axis=2).any(axis=1)]
        return way * envelope(needed, DODGING * performance.fps)[:, None]

    def _measure_lift_over_set(self) -> Array:
        """Per frame: the metres by which the thing is raised to clear what it passes over. No lift clears a wall."""
        performance, scale = self.performance, self.performance.body.scale
        needed, scenery = np.zeros(len(self.yaw)), performance.ground.scenery
        rows = np.arange(len(needed))[self.rows][:: max(round(performance.fps / LOOKS_A_SECOND), 1)]
        edges = self.hold.list_edges(self.hold.carried_half, OVER_FLOOR * scale)
        edges = quat.rotate(quat.about(Z, self.yaw)[:, None, None], edges) + self.carried_middles[:, None, None]
        for lift in np.r_[0, OVER_FURNITURE] * scale if scenery else ():
            starts, ends = np.moveaxis(edges[rows] + lift * Z, 2, 0)
            is_in = measure_set_penetration(scenery, starts, ends, performance.frame[rows], scale).depth.any(axis=1)
            needed[rows[~is_in]], rows = lift, rows[is_in]
        return envelope(needed * (self.lifted == 1), RAISING * performance.fps)

    def _find_ends(self) -> dict[int, Array]:
        """The rows on which the thing is picked up and put down, with where its middle is on each."""
        performance, cue, first, last = self.performance, self.cue, self.rows.start, self.rows.stop - 1

        def nearest(aim: Aim, row: int) -> Array:
            return aim.at(performance.frame[[row]], self.carried_middles[[row]])[0]

        assert cue.aim
        ends = {}
        if first > 0:
            ends[first] = nearest(cue.aim, first) if self.stands_at is None else self.stands_at
        if cue.landing and (last + 1 < len(performance.motion) or performance.last_pose is None):
            ends[last] = nearest(_clear_of_lap(performance, cue.landing, cue.radius, last), last) + cue.height * Z
        return ends | {row: np.array(transfer.place) for row, transfer in self.transfers.items()}

    def _mark_end(self, end: int) -> Array:
        """Per row: whether the thing is at this one of its `ends`. It stays there while another hand has it too."""
        if end in self.transfers:
            return _mark_transfer(self.performance, self.transfers[end])
        return np.arange(len(self.performance.motion)) == end

    def _time_lift(self, end: int) -> Array:
        """How far the thing has left one of its `ends`, in the times that lifting takes."""
        first, last, row = self.rows.start, self.rows.stop - 1, np.arange(len(self.performance.motion))
        there, still = row[self._mark_end(end)], sum(self._mark_end(each).sum() - 1 for each in self.ends)
        lift = min(LIFT_SECONDS * self.performance.fps, max((last - first - still) / len(self.ends), 1))
        return np.maximum(row - there[-1] if end == first else there[0] - row, 0) / lift

    def _turn_to_ends(self, carried_yaw: Array, turn: float) -> Array:
        """The hands' yaw. They point at the thing's place as it is picked up or put down, or lie flat on its sides."""
        yaw, square_on = carried_yaw.copy(), self.hold.square_on
        inward = -sum(hand.outward for hand in self.hands)  # 0 for both
        for end, place in self.ends.items():
            toward = float(np.angle(to_xy(place - self.shoulder[end])))
            if self.hold.is_at_side:  # it lies across the way to it
                toward += inward * np.pi / 2
            if square_on is not None and end == self.rows.start:
                toward += inward * INWARD * (-1 if self.hold.is_at_side else 1)
                toward += wrap(2 * (square_on + turn - toward)) / 2
            toward = self.transfers[end].yaw if end in self.transfers else toward
            toward = wrap(toward - yaw[end]) + yaw[end]
            yaw += (toward - yaw) * (1 - smoothstep(self.gone[end]))
        return yaw

    def _trace(self, sunk: Array) -> Array:
        """Where the thing's middle is, once the trunk has moved the shoulder by `sunk`."""
        length, row = self.hands[0].arm_length, np.arange(len(sunk))
        middles = self.carried_middles + sunk * WITH_TRUNK
        over_floor = self.hold.carried_half[2] + OVER_FLOOR * self.performance.body.scale
        middles[:, 2] = np.maximum(middles[:, 2], self.performance.floor + over_floor)
        for end, place in self.ends.items():
            gone = self.gone[end]
            places = let_go(np.tile(place, (len(row), 1)), self.shoulder, self._mark_end(end), self.performance.fps)
            if end in self.transfers:  # there is no top to clear
                middles += (places - middles) * (1 - smoothstep(gone))[:, None]
                continue
            middles += (places - middles) * (1 - smoothstep(gone))[:, None] + Z * (LIFT * length * _hop(gone))[:, None]
            if self.hold.is_at_side:  # it swings round the knees
                outward = np.exp(1j * (self.yaw + self.hands[0].outward * np.pi / 2))
                middles += to_xyz(outward * SWING * length * np.sin(np.pi * smoothstep(gone)) ** 2)
            over = 1 - smoothstep(np.abs(to_xy(middles - place)) / (OVER_SURFACE * length) - 1)
            # It is not drawn down through the top that it stood on, unless the body stoops away from that.
            lowest = np.minimum(place[2], self.shoulder[:, 2] + 2 * sunk[:, 2])
            middles[:, 2] += np.maximum(lowest - middles[:, 2], 0) * over * (1 - smoothstep(gone / LINGERING - 1))
        return middles


def _mark_transfer(performance: Performance, transfer: Transfer) -> Array:
    return (performance.frame >= transfer.frames[0]) & (performance.frame <= transfer.frames[1])


def measure_trunk(hand: Hand) -> tuple[float, float]:
    """Metres by which the trunk and the thighs stand out from this hand's shoulder: ahead, and outward."""
    body, rest = hand.body, hand.body.skeleton.rest
    shoulder = rest[hand.arm.top]
    ahead, aside = shoulder[0] + BELLY * body.scale, abs(rest[body.legs[0].hip, 1]) + THIGH * body.scale
    for solid in body.flesh.solids if body.flesh else ():
        if solid.joint in (body.pelvis, *body.spine):
            ahead, aside = np.maximum([ahead, aside], rest[solid.joint, :2] + solid.box[:2])
    return ahead - shoulder[0], aside - abs(shoulder[1])


def _clear_of_lap(performance: Performance, landing: Aim, radius: float, row: int) -> Aim:
    """Takes from a surface the part that the character is sitting on."""
    body, joints = performance.body, performance.motion.positions[row]
    if not isinstance(landing, Surface) or not np.broadcast_to(performance.seated, len(performance.motion))[row]:
        return landing
    lap = np.concatenate([np.linspace(joints[leg.hip], joints[leg.knee], 5) for leg in body.legs])
    return landing.beside(lap, radius + THIGH * body.scale + FINGER_ROOM)


def _hop(share: Array) -> Array:
    """Rises early to 1, and is back at 0 when `share` is 1."""
    return smoothstep(share / 0.35) * (1 - smoothstep((share - 0.35) / 0.65))
