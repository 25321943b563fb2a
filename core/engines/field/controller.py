"""A character flowing through a motion field, choosing each frame's action by one step of look-ahead."""

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Array, to_xyz
from ...clips.corpus import find_landmark_points
from ...clips.frames import RATE, Frames
from ...library.library import MotionLibrary
from ...motion import quat
from ..contract import ControlInput, Controller
from .states import (
    BLEND,
    SHORTLIST,
    MotionStates,
    bone_vectors,
    correct_drift,
    make_actions,
    measure_strain,
    project,
    stack_moves,
    velocity_coordinates,
    weigh_neighbours,
)
from .value_iteration import ControlTask, ValueFunction

PUSH_HALF_LIFE = 0.12  # seconds
PUSH_LEAN = 2.7  # radians that the trunk leans for each leg's length that it is shoved
SPENT_PUSH = 1e-5  # metres a frame
LANDS = 0.6  # the neighbours' vote at which a foot comes down
LIFTS = 0.4  # and at which it goes up


@dataclass(frozen=True, eq=False)
class MotionField:
    library: MotionLibrary
    states: MotionStates
    task: ControlTask
    values: ValueFunction


class FieldController(Controller):
    can_be_pushed = True

    def __init__(self, field: MotionField, recent: Frames) -> None:
        """Starts from the pose and velocity of the last frames shown, whatever they are."""
        self.field = field
        self.shown = recent[-1:]
        self.velocity = self._velocity_of(recent)
        self.push_velocity = 0j

    def step(self, control: ControlInput) -> Frames:
        return self.flow(-control.turn, 0.0, control.push)

    def flow(self, angle: float, offset: float, push: complex) -> Frames:
        """Makes a frame, from the heading's error `angle`, the `offset` in metres left of the line, and a push."""
        states = self.field.states
        pose = project(self._bones(self.shown), states.pose_axes)
        near, squares = states.nearest(pose + self.velocity)
        actions = make_actions(weigh_neighbours(squares))
        (points,), (moves,) = states.flow(pose, near, actions)
        reward = self.field.task.action_reward(moves, measure_strain(actions, squares)[0])
        chosen = int(np.argmax(self._values_after(points, moves, angle, offset) + reward))

        weights = actions[0, chosen]
        near = near[0]
        blended = np.einsum("k,kd->d", weights, states.next_velocity[near])
        self.velocity = correct_drift(blended, states.next_velocity[near[0]])[None]
        self.push_velocity += push
        self.shown = self._apply_push(self._integrate(states.frames[near], weights, moves[chosen]))
        return self.shown

    def _bones(self, frames: Frames) -> Array:
        return bone_vectors(self.field.library, find_landmark_points(self.field.library.body, frames))

    def _velocity_of(self, recent: Frames) -> Array:
        states = self.field.states
        if len(recent) < 2 and recent.source[0] >= 0:
            return states.velocity[np.abs(states.frames - recent.source[0]).argmin()][None]
        bones = self._bones(recent[-2:])
        move = stack_moves(recent.step[-1:], recent.turn[-1:])
        motion = velocity_coordinates(self.field.library, bones[-1:] - bones[:1], move)
        return project(motion, states.velocity_axes)

    def _values_after(self, points: Array, moves: Array, angle: float, offset: float) -> Array:
        """The value of where each action leads."""
        states, task = self.field.states, self.field.task
        angles = angle + moves[:, 2]
        offsets = offset + task.sideways(moves, np.array(angle)) if task.line else np.zeros(len(moves))
        shortlist, _ = states.nearest(points.mean(axis=0)[None], min(SHORTLIST, len(states)))
        after, squares = states.among(points, np.tile(shortlist, (len(points), 1)), BLEND)
        return self.field.values.of(task, after, weigh_neighbours(squares), angles, offsets)

    def _integrate(self, frames: Array, weights: Array, move: Array) -> Frames:
        shown = self.shown
        now, later = self.field.library.frames[frames], self.field.library.frames[frames + 1]
        turning = correct_drift(
            np.einsum("k,kjc->jc", weights, quat.to_vector(quat.delta(now.rotations, later.rotations))),
            quat.to_vector(quat.delta(shown.rotations[0], later.rotations[0])),
        )
        shift = correct_drift(np.einsum("k,kc->c", weights, later.hips - now.hips), later.hips[0] - shown.hips)
        rotations = quat.multiply(quat.from_vector(turning), shown.rotations)
        vote = np.einsum("k,kl->l", weights, later.contacts.astype(float))
        named = int(np.argmax(np.where(frames == shown.source[0], np.inf, weights)))  # the same one while it is near
        return replace(
            later[named : named + 1],
            step=np.array([complex(*move[:2])]),
            turn=move[2:].astype(float),
            hips=shown.hips + shift,
            rotations=(rotations / np.linalg.norm(rotations, axis=-1, keepdims=True)).astype("f4"),
            contacts=vote > np.where(shown.contacts, LIFTS, LANDS),
        )

    def _apply_push(self, frame: Frames) -> Frames:
        """Moves the root for good by the push, and throws the hips and trunk, which the field then draws back."""
        body = self.field.library.body
        move = self.push_velocity / RATE
        if abs(move) < SPENT_PUSH * body.scale:
            return frame
        self.push_velocity *= 0.5 ** (1 / (PUSH_HALF_LIFE * RATE)) * np.exp(-1j * frame.turn[0])
        rotations = frame.rotations.copy()
        for joint in body.spine:
            lean = quat.from_vector(to_xyz(1j * move) * PUSH_LEAN / body.leg_length / len(body.spine))
            branch = body.skeleton.subtree(joint)
            rotations[:, branch] = quat.multiply(lean, rotations[:, branch])
        return replace(frame, step=frame.step + move / 2, hips=frame.hips + to_xyz(move / 2), rotations=rotations)
