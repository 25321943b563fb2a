"""A character flowing through a motion field, choosing each frame's action by one step of look-ahead."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, raised, wrap
from ..direct.path import Guide
from ..direct.tape import Tape, Travel
from ..graph.follow import ASTRAY, ASTRAY_ANGLE, CREEP, Stretch
from ..graph.graph import Graph
from ..library.frames import RATE, Frames
from ..library.library import landmark_points
from ..motion import quat
from ..work import Progress, Work
from .learn import Task, Values
from .states import BLEND, DRIFT, SHORTLIST, States, actions_of, bones_of, motion_of, similarity, strain_of

PUSH_HALF_LIFE = 0.12  # seconds
PUSH_LEAN = 0.9  # radians that the trunk leans for each leg's length that it is shoved
LOOK_AHEAD = 0.45  # seconds along a path at which its line is taken


@dataclass(frozen=True, eq=False)
class Field:
    graph: Graph
    states: States
    task: Task
    values: Values | None  # None: the greedy policy, which looks only at the next reward


class Flow:
    def __init__(self, field: Field, recent: Frames) -> None:
        """Any pose and velocity will do to start from: those of the last frames shown."""
        self.field, self.shown = field, recent[-1:]
        before, now = bones_of(
            field.graph, landmark_points(field.graph.library.body, recent[np.array([-min(len(recent), 2), -1])])
        )
        move = np.array([[recent.step[-1].real, recent.step[-1].imag, recent.turn[-1]]])
        self.velocity = np.einsum(
            "sk,dk->sd", motion_of(field.graph, (now - before)[None], move), field.states.velocity_axes
        )
        if len(recent) < 2 and recent.source[0] >= 0:
            self.velocity = field.states.velocity[np.abs(field.states.frames - recent.source[0]).argmin()][None]
        self.shove = 0j

    def push(self, velocity: complex) -> None:
        """An impulse, in m/s in the root's space."""
        self.shove += velocity

    def step(self, angle: float, offset: float = 0.0) -> Frames:
        """`angle` is the heading's error, and `offset` the distance to the left of the line."""
        graph, states, task = self.field.graph, self.field.states, self.field.task
        pose = np.einsum(
            "sk,dk->sd", bones_of(graph, landmark_points(graph.library.body, self.shown)), states.pose_axes
        )
        near, squares = states.nearest(pose + self.velocity)
        actions = actions_of(similarity(squares))
        strain = strain_of(actions, squares)[0]
        points, moves = (values[0] for values in states.flow(pose, near, actions))
        angles, offsets = angle + moves[:, 2], (offset + task.sideways(moves, np.array(angle))) * task.line
        if self.field.values is None:
            worth = task.reward(angles, offsets)
        else:
            shortlist = states.nearest(points.mean(axis=0)[None], min(SHORTLIST, len(states)))[0]
            after, squares = states.among(points, np.tile(shortlist, (len(points), 1)), BLEND)
            worth = self.field.values.of(task, after, similarity(squares), angles, offsets)
        chosen = int(np.argmax(worth + task.action_reward(moves, strain)))
        weights, near = actions[0, chosen], near[0]
        self.velocity = (
            (1 - DRIFT) * np.einsum("k,kd->d", weights, states.next_velocity[near])
            + DRIFT * states.next_velocity[near[0]]
        )[None]
        self.shown = self._shoved(self._moved(states.frames[near], weights, moves[chosen]))
        return self.shown

    def _moved(self, frames: Array, weights: Array, move: Array) -> Frames:
        source, shown = self.field.graph.library.frames, self.shown
        now, later = source[frames], source[frames + 1]
        turning = np.einsum("k,kjc->jc", weights, quat.to_vector(quat.change(now.rotations, later.rotations)))
        turning = (1 - DRIFT) * turning + DRIFT * quat.to_vector(quat.change(shown.rotations[0], later.rotations[0]))
        rotations = quat.multiply(quat.from_vector(turning), shown.rotations)
        hips = (
            shown.hips
            + (1 - DRIFT) * np.einsum("k,kc->c", weights, later.hips - now.hips)
            + DRIFT * (later.hips[0] - shown.hips)
        )
        contacts = np.einsum("k,kl->l", weights, later.contacts * 1.0)[None] > np.where(shown.contacts, 0.4, 0.6)
        lead = later[int(np.argmax(weights + (frames == shown.source[0]))) :][
            :1
        ]  # named as the source while it stays near
        rotations = (rotations / np.linalg.norm(rotations, axis=-1, keepdims=True)).astype("f4")
        return replace(
            lead,
            step=np.array([complex(*move[:2])]),
            turn=move[2:].astype(float),
            hips=hips,
            rotations=rotations,
            contacts=contacts,
        )

    def _shoved(self, frame: Frames) -> Frames:
        """A push moves the root for good, and throws the hips and trunk, which the field then draws back."""
        body, move = self.field.graph.library.body, self.shove / RATE
        if abs(move) < 1e-5 * body.scale:
            return frame
        self.shove *= 0.5 ** (1 / (PUSH_HALF_LIFE * RATE)) * np.exp(-1j * frame.turn[0])
        rotations, spine = (
            frame.rotations.copy(),
            body.skeleton.lineage(body.chest)[len(body.skeleton.lineage(body.top)) :],
        )
        for joint in spine:
            branch = body.skeleton.branch(joint)
            rotations[:, branch] = quat.multiply(
                quat.from_vector(raised(1j * move) * 3 * PUSH_LEAN / body.leg_length / len(spine)), rotations[:, branch]
            )
        return replace(frame, step=frame.step + move / 2, hips=frame.hips + raised(move / 2), rotations=rotations)


def cruise(field: Field, pushes: dict[int, complex], guide: Guide, tape: Tape, stretch: Stretch) -> Work[Travel]:
    """Follows the guide as a line that keeps moving.

    `pushes` are world velocities by the tape's frame, and are used up.
    """
    flow, scale = Flow(field, tape.recent), field.task.scale
    place, heading, along = tape.place, tape.heading, float(tape.along[-1])
    frames: list[Frames] = []
    alongs, bends = [], []
    while along < stretch.end:
        (point, ahead), _ = guide.look(along + np.array([0, 2 * LOOK_AHEAD * stretch.speed]))
        line = np.exp(1j * np.angle(ahead - point))
        flow.push(pushes.pop(len(tape) + len(frames), 0) * np.exp(-1j * heading) / guide.ratio)
        frame = flow.step(
            wrap(heading + field.task.bearing - np.angle(line)), ((place - point) * line.conjugate()).imag
        )
        place, heading, travel = (
            place + frame.step[0] * np.exp(1j * heading),
            heading + frame.turn[0],
            abs(frame.step[0]),
        )
        point, tangent = guide.look(np.array(along + travel))
        along += (
            travel
            + float(np.clip(((place - point) * tangent.conjugate()).real, -0.5 * travel, 0.6 * travel))
            + 0.1 * CREEP * scale / RATE
        )
        point, tangent = guide.look(np.array(along))
        askew = wrap(heading + np.angle(frame.step[0]) - np.angle(tangent))
        bent = abs(place - point) > ASTRAY * scale or abs(askew) > ASTRAY_ANGLE
        place, heading = (complex(point), heading - askew) if bent else (place, heading)
        frames.append(frame)
        alongs.append(along)
        bends.append(-askew * bent)
        if len(frames) % 20 == 0:
            yield Progress("Flowing", along / guide.length)
    return Travel(Frames.joined(frames), np.array(alongs), np.array(bends), place, heading)
