"""The library as a motion field: states, their similarity, and where each action leads."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...arrays import GOLDEN_SHARE, Array, concatenate_rows, dot, principal_axes
from ...body.body import Body
from ...errors import NoPlanFound
from ...library.library import MotionLibrary
from ...work import Progress, Work

K = 15  # neighbours, and so actions
DRIFT = 0.1  # the share of the way back to the nearest state that each frame takes
DIMENSIONS = 24  # of the search space
AXES_SAMPLE = 3000  # states from which its axes are found
MAX_STATES = 16_000
SHORTLIST = 96  # neighbours of the next frame, among which a successor's are sought
BLEND = 8  # of a successor's neighbours, the weightiest are kept for learning
LEAD = 9.0  # frames ahead at which a pose's "next value" is taken, so that its direction of change counts
STEP_WEIGHT = 10.0  # of a metre of the root's move in a frame, beside a metre's difference in a bone
TURN_WEIGHT = 3.0  # and of a radian of its turn
LEAST_SQUARE = 1e-7  # added to squared distances, so that a state's weight at its own point is finite
DISTANCES_PER_SLICE = 700_000


@dataclass(frozen=True, eq=False)
class MotionStates:
    """A field's states. Each one's point in the search space is a part from its pose plus a part from its velocity."""

    frames: Array  # each state's library frame; the two after it are in its clip
    pose_axes: Array  # (DIMENSIONS, bone coordinates)
    velocity_axes: Array  # (DIMENSIONS, bone coordinates + 3)
    pose: Array  # (states, DIMENSIONS)
    next_pose: Array
    velocity: Array
    next_velocity: Array
    move: Array  # (states, 3): the root's step and turn

    def __len__(self) -> int:
        return len(self.frames)

    @cached_property
    def points(self) -> Array:
        return self.pose + self.velocity

    @cached_property
    def squares(self) -> Array:
        return dot(self.points, self.points)

    def nearest(self, points: Array, count: int = K) -> tuple[Array, Array]:
        """The nearest states to (n, DIMENSIONS) points, the nearest first, and their squared distances."""
        apart = self.squares - 2 * np.einsum("qk,sk->qs", points, self.points)
        found = np.argpartition(apart, count - 1, axis=1)[:, :count]
        return self.among(points, found, count)

    def among(self, points: Array, shortlist: Array, count: int) -> tuple[Array, Array]:
        """The nearest `count` states to each point within its own shortlist, and their squared distances."""
        offsets = self.points[shortlist] - points[:, None]
        apart = dot(offsets, offsets)
        order = np.argsort(apart, axis=1, kind="stable")[:, :count]
        return np.take_along_axis(shortlist, order, axis=1), np.take_along_axis(apart, order, axis=1)

    def flow(self, pose: Array, near: Array, actions: Array) -> tuple[Array, Array]:
        """Takes (n, K, K) actions from n poses with their neighbours. Returns the successors' points and moves."""
        nearest = near[:, 0]

        def blend(values: Array, toward: Array) -> Array:
            return correct_drift(np.einsum("nak,nkd->nad", actions, values), toward[:, None])

        next_pose = pose[:, None] + blend(self.next_pose[near] - self.pose[near], self.next_pose[nearest] - pose)
        next_velocity = blend(self.next_velocity[near], self.next_velocity[nearest])
        return next_pose + next_velocity, blend(self.move[near], self.move[nearest])


def correct_drift(blend: Array, nearest: Array) -> Array:
    """Corrects a blended change a little towards the nearest state's."""
    return (1 - DRIFT) * blend + DRIFT * nearest


def project(coordinates: Array, axes: Array) -> Array:
    """Projects (n, k) coordinates to (n, DIMENSIONS) parts of points in the search space."""
    return np.einsum("sk,dk->sd", coordinates, axes)


def weigh_neighbours(squares: Array) -> Array:
    """Weights in proportion to 1 / distance^2, summing to 1 along the last axis."""
    weights = 1 / (squares + LEAST_SQUARE)
    return weights / weights.sum(axis=-1, keepdims=True)


def make_actions(weights: Array) -> Array:
    """Action a sets weight a to 1 and renormalises: (..., K) to (..., K, K)."""
    actions = np.where(np.eye(weights.shape[-1], dtype=bool), 1, weights[..., None, :]).astype("f4")
    return actions / actions.sum(axis=-1, keepdims=True)


def measure_strain(actions: Array, squares: Array) -> Array:
    """How far each action draws on unlike states. Left unpriced, the controller turns by contorting the body."""
    return np.einsum("nak,nk->na", actions, squares)


def bone_vectors(library: MotionLibrary, points: Array) -> Array:
    """Landmarks as the bones between them, flattened: directions weighted by length, for a body of scale 1."""
    body = library.body
    parents = [_landmark_above(body, joint) for joint in body.landmarks]
    return ((points - points[:, parents]) / body.scale).reshape(len(points), -1).astype("f4")


def _landmark_above(body: Body, joint: int) -> int:
    """The index of the nearest landmark above a joint, or 0 for a joint that hangs from none."""
    for ancestor in reversed(body.skeleton.chain_to(joint)[:-1]):
        if ancestor in body.landmarks:
            return body.landmarks.index(ancestor)
    return 0


def stack_moves(step: Array, turn: Array) -> Array:
    """The root's complex steps and its turns, as (n, 3) moves."""
    return np.stack([step.real, step.imag, turn], axis=1)


def velocity_coordinates(library: MotionLibrary, change: Array, move: Array) -> Array:
    """A velocity's coordinates, from the change in the bones and the root's (n, 3) move."""
    scale = library.body.scale
    return np.c_[change * LEAD, move * [STEP_WEIGHT / scale, STEP_WEIGHT / scale, TURN_WEIGHT]].astype("f4")


def make_states(library: MotionLibrary, label: int) -> Work[MotionStates]:
    frames = _state_frames(library, label)
    now, later, last = (bone_vectors(library, library.points[frames + n]) for n in range(3))
    move, next_move = (stack_moves(library.frames.step[frames + n], library.frames.turn[frames + n]) for n in (1, 2))
    velocity = velocity_coordinates(library, later - now, move)
    next_velocity = velocity_coordinates(library, last - later, next_move)
    yield Progress("Describing states", 0.5)
    pose_axes, velocity_axes = _fit_search_axes(now, velocity)
    return MotionStates(
        frames,
        pose_axes,
        velocity_axes,
        pose=project(now, pose_axes),
        next_pose=project(later, pose_axes),
        velocity=project(velocity, velocity_axes),
        next_velocity=project(next_velocity, velocity_axes),
        move=move.astype("f4"),
    )


def _state_frames(library: MotionLibrary, label: int) -> Array:
    frames = np.flatnonzero(library.typical(label) & (library.frames_left > 1))
    if len(frames) > MAX_STATES:  # whole clips, spread evenly, so that each can still play on
        frames = frames[library.clip_of[frames] * GOLDEN_SHARE % 1 < MAX_STATES / len(frames)][:MAX_STATES]
    if len(frames) < 2 * K:
        raise NoPlanFound(
            f"A motion field needs a second or more of lasting {library.labels[label]!r} motion. Add clips, "
            "or use another engine"
        )
    return frames


def _fit_search_axes(bones: Array, velocity: Array) -> tuple[Array, Array]:
    """Fits the axes for poses and for velocities: the principal components of [pose, later pose, root's move]."""
    width = bones.shape[1]
    now, later = slice(width), slice(width, 2 * width)
    whole = np.c_[bones, velocity]
    whole[:, later] += bones
    sample = (whole - whole.mean(axis=0))[:: 1 + len(whole) // AXES_SAMPLE]
    axes = principal_axes(sample, DIMENSIONS).astype("f4")
    return axes[:, now] + axes[:, later], np.ascontiguousarray(axes[:, width:])


class Successors(NamedTuple):
    """What each action does from each state, worked out once."""

    states: Array  # (states, actions, BLEND)
    weights: Array
    move: Array  # (states, actions, 3)
    strain: Array  # (states, actions)


def find_successors(states: MotionStates) -> Work[Successors]:
    parts = []
    for batch in np.array_split(np.arange(len(states)), 1 + len(states) ** 2 // DISTANCES_PER_SLICE):
        near, squares = states.nearest(states.points[batch])
        actions = make_actions(weigh_neighbours(squares))
        points, move = states.flow(states.pose[batch], near, actions)
        after, weights = _express_as_blends(states, points)
        parts.append(Successors(after, weights, move, measure_strain(actions, squares)))
        yield Progress("Trying actions", batch[0] / len(states))
    return concatenate_rows(parts)


def _express_as_blends(states: MotionStates, points: Array) -> tuple[Array, Array]:
    """The BLEND nearest states to each of (n, actions, DIMENSIONS) points, and their weights."""
    shortlist, _ = states.nearest(points.mean(axis=1), min(SHORTLIST, len(states)))
    apart = states.squares[shortlist][:, None] - 2 * np.einsum("nad,nsd->nas", points, states.points[shortlist])
    best = np.argpartition(apart, BLEND, axis=2)[..., :BLEND]
    squares = np.maximum(np.take_along_axis(apart, best, axis=2) + dot(points, points)[..., None], 0)
    return np.take_along_axis(shortlist[:, None], best, axis=2).astype("i4"), weigh_neighbours(squares).astype("f4")
