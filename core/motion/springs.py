"""Critically damped springs: for smoothing input, and for hiding a jump between frames."""

import numpy as np

from ..arrays import Array

GRAVITY = 9.81  # m/s^2
STEERING = 0.35  # seconds: the half-life of the springs on a driver's input


def _damping(half_life: float) -> float:
    return 2 * np.log(2) / half_life


def spring(offset: Array, velocity: Array, half_life: float, seconds: Array | float) -> tuple[Array, Array]:
    """Advances a spring by `seconds`, and returns its offset from rest and its velocity."""
    damping = _damping(half_life)
    pull = velocity + offset * damping
    decay = np.exp(-damping * seconds)
    return (offset + pull * seconds) * decay, (velocity - pull * damping * seconds) * decay


def spring_travel(offset: complex, half_life: float, seconds: Array) -> Array:
    """The integral of `spring`'s offset, from a standstill."""
    damping = _damping(half_life)
    return offset * (2 - (2 + damping * seconds) * np.exp(-damping * seconds)) / damping


def predict_trajectory(velocity: complex, wanted: complex, turn: float, times: Array) -> tuple[Array, Array]:
    """The root's future places and facings in its own space, as its velocity and heading spring towards the input."""
    places = wanted * times + spring_travel(velocity - wanted, STEERING, times)
    left_to_turn, _ = spring(np.asarray(turn), np.zeros(()), STEERING, times)
    return places, np.exp(1j * (turn - left_to_turn))
