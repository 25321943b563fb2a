"""The passes that pose the fingers."""

from ...arrays import Array, ease_around
from ...body.body import Body
from ...body.hands import find_hands
from ...request.acting import HandPose
from ..performance import Performance

RELAX_FRAMES = 8  # beside a clip that has no fingers, through which one that has them takes over


def relax_fingers(body: Body, rotations: Array) -> Array:
    """Curls the fingers of each hand that the clips leave flat and splayed, as a resting hand's are."""
    for hand in find_hands(body).values():
        flat = hand.is_flat(rotations)
        if flat.any():
            rotations = rotations.copy()
            hand.blend_fingers("relaxed", ease_around(flat, RELAX_FRAMES), rotations)
    return rotations


def pose_hands(performance: Performance) -> Performance:
    for cue in performance.in_turn(performance.cues_of(HandPose)):
        hand, rotations = performance.hand(cue), performance.motion.rotations.copy()
        hand.blend_fingers(cue.pose, performance.weights(cue), rotations)
        performance = performance.with_rotations(rotations)
    return performance
