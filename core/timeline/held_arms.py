"""Arms that a style holds, as round a pistol, stay held in a gait that it has no clips for."""

import numpy as np

from ..arrays import Array, norm
from ..body import ik
from ..body.body import Body
from ..clips.titles import Words
from ..library.library import MotionLibrary
from ..library.styles import sample_posture_frames
from ..motion import quat

HELD = 0.25  # metres from its plain place, for a body of adult size, at which a hand is held and not swung
STEADYING = 0.85  # the share of the gait's lean and twist that the chest loses, when both are


def hold_arms(library: MotionLibrary, rotations: Array, style: Words, shares: Array) -> Array:
    """Poses the arms that a style holds. `shares` is how much of the style each frame lacks by its clip."""
    body, weight = library.body, np.clip(shares, 0, 1)
    if body.legs[0].paw or not body.has_arms or not weight.any():
        return rotations
    plain, styled = (quat.mean(frames.rotations) for frames in sample_posture_frames(library, style))
    apart = norm(body.locate_on_chest(styled) - body.locate_on_chest(plain))
    arms = [body.arm_joints(side) for side in "LR" if apart[body.arm(side).end] > HELD * body.scale]
    rotations = rotations.copy()
    if len(arms) == 2:
        _steady_trunk(body, rotations, styled, STEADYING * weight)
    held = quat.multiply(quat.delta(styled[body.chest], rotations[:, body.chest])[:, None], styled)
    for arm in arms:
        rotations[:, arm] = quat.slerp(rotations[:, arm], held[:, arm], weight[:, None])
    return rotations


def _steady_trunk(body: Body, rotations: Array, styled: Array, weight: Array) -> None:
    """Each joint up the spine has more of the style's own rotation, so that an aim does not swing with the hips."""
    own = rotations.copy()
    shares = [*np.linspace(0, 1, len(body.spine) + 1)[1:], *np.ones(len(body.neck))]
    for joint, share in zip([*body.spine, *body.neck], shares, strict=True):
        ik.turn_branch(body.skeleton, joint, quat.slerp(own[:, joint], styled[joint], share * weight), rotations)
