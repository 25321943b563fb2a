"""Finds the frames of a clip or a take that the engine MoGlow holds to be unlikely."""

from typing import NamedTuple

import bpy
import numpy as np

from ..core.arrays import Array
from ..core.body.body import Body
from ..core.body.retarget import make_retargeter
from ..core.clips.frames import RATE
from ..core.engines.moglow.engine import MOGLOW
from ..core.engines.moglow.model import FlowModel
from ..core.engines.moglow.naturalness import FEWEST_FRAMES, NaturalnessScorer
from ..core.engines.tuning import Tuning
from ..core.errors import StridepathError
from ..core.library.naturalness import Naturalness
from ..core.work import Work
from ..scene.keys.takes import Take
from ..scene.library import building, engines, playback
from ..scene.library.clips import sample_frames
from ..scene.scratch import exists, require, scene_fps
from .job import Job
from .library import Library, check_library


class _Subject(NamedTuple):
    name: str
    armature: bpy.types.Object
    action: bpy.types.Action
    frames: Array  # of the action, at the library's rate
    delay: int = 0


@Job
def naturalness(library: Library, subject: str | Take) -> Work[Naturalness]:
    """Scores every frame of a take, or of the library's clip of this name, as it is now keyed.

    The engine "moglow" is trained first, if it has not been.
    """
    check_library(library)
    name, armature, action, frames, delay = (
        _of_take(subject) if isinstance(subject, Take) else _of_clip(library, subject)
    )
    if len(frames) < FEWEST_FRAMES:
        raise StridepathError(f"{name!r} is too short to judge: it needs {FEWEST_FRAMES} frames at {RATE} a second")
    rig = yield from building.load_rig(armature)
    motion = rig.body.from_rest((yield from playback.play(armature, rig.bones, action, frames)))
    built = yield from library.built()
    to_library = make_retargeter(rig.body, built.library.body)
    model, _ = yield from engines.prepare_model(library.armature, built, MOGLOW, Tuning())
    assert isinstance(model, FlowModel)
    judge = yield from NaturalnessScorer.of(model.trained)
    scores = yield from judge.scores(to_library(motion))
    bones = motion.positions[:, list_limb_bones(rig.body)].astype(np.float32)
    return Naturalness(name, frames + delay, scores, bones, rig.body.hips(motion.positions))


def _of_take(take: Take) -> _Subject:
    require(take.armature, "ARMATURE", "take's character")
    if not exists(take.action):
        raise StridepathError("The take's action has been deleted")
    steps = int((take.frame_end - take.frame_start) * RATE / scene_fps())
    frames = take.frame_start - take.delay + np.arange(steps + 1) * scene_fps() / RATE
    return _Subject(take.action.name, take.armature, take.action, frames, take.delay)


def _of_clip(library: Library, name: object) -> _Subject:
    if not isinstance(name, str):
        raise StridepathError(f"`subject` must be a take or the name of a clip, not {name!r}")
    clip = library._clip(name)
    if not clip.action:
        raise StridepathError(f"The action of the clip {name!r} has been deleted")
    return _Subject(name, library.armature, clip.action, sample_frames(name, clip.start, clip.end, clip.fps))


def list_limb_bones(body: Body) -> Array:
    """(bones, 2): each joint on the way from the top of the body to a landmark, and its parent."""
    skeleton, depth = body.skeleton, len(body.skeleton.chain_to(body.top))
    joints = sorted({joint for end in body.landmarks for joint in skeleton.chain_to(end)[depth:]})
    return np.array([(joint, skeleton.parents[joint]) for joint in joints], np.int64)
