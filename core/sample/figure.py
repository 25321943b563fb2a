"""The skeleton of the synthetic sample: an adult in the stance, named as most tools expect."""

from itertools import product

import numpy as np

from ..body.anatomy import find_roles
from ..body.body import Body, make_body
from ..motion import quat
from ..motion.skeleton import Skeleton

# Name, parent, position and, for the last joint of a chain, its tip. X is forward and Y is left.
_TRUNK = (
    ("Hips", "", (0, 0, 0.99)),
    ("Spine", "Hips", (-0.01, 0, 1.09)),
    ("Spine1", "Spine", (-0.005, 0, 1.21)),
    ("Spine2", "Spine1", (-0.01, 0, 1.33)),
    ("Neck", "Spine2", (-0.02, 0, 1.5)),
    ("Head", "Neck", (0, 0, 1.59)),
)
_ARM = (
    ("{}Shoulder", "Spine2", (-0.01, 0.04, 1.45)),
    ("{}Arm", "{}Shoulder", (-0.02, 0.185, 1.44)),
    ("{}ForeArm", "{}Arm", (-0.02, 0.465, 1.44)),
    ("{}Hand", "{}ForeArm", (-0.02, 0.72, 1.44)),
)
_LEG = (
    ("{}UpLeg", "Hips", (0, 0.09, 0.93)),
    ("{}Leg", "{}UpLeg", (0, 0.09, 0.5)),
    ("{}Foot", "{}Leg", (0, 0.09, 0.08)),
    ("{}ToeBase", "{}Foot", (0.135, 0.09, 0.025)),
)
_TIPS = {"Head": (0, 0, 0.19), "LeftHand": (0, 0.16, 0), "RightHand": (0, -0.16, 0)}


def make_sample_body() -> Body:
    rows: list[tuple[str, str, tuple[float, ...]]] = list(_TRUNK)
    for limb, (side, sign) in product((_ARM, _LEG), (("Left", 1), ("Right", -1))):
        rows += [(name.format(side), parent.format(side), (x, sign * y, z)) for name, parent, (x, y, z) in limb]
    names = tuple(row[0] for row in rows)
    parents = tuple(names.index(row[1]) if row[1] else -1 for row in rows)
    rest = np.array([row[2] for row in rows], float)
    tips = [
        rest[parents.index(n)] if n in parents else rest[n] + _TIPS.get(name, (0.06, 0, 0))
        for n, name in enumerate(names)
    ]
    skeleton = Skeleton(names, parents, rest, np.array(tips))
    return make_body(skeleton, find_roles(skeleton, rest), quat.identity(len(names)), floor=0)
