"""Looking into a library, and finding the frames of a clip or a take that are unnatural."""

import numpy as np

from ..core.arrays import Array
from ..core.body.body import Body
from ..core.body.retarget import make_retargeter
from ..core.clips.frames import RATE
from ..core.engines.graph import free
from ..core.engines.moglow.engine import MOGLOW, FlowModel
from ..core.engines.moglow.naturalness import FEWEST_FRAMES, NaturalnessScorer
from ..core.engines.tuning import Tuning
from ..core.errors import StridepathError
from ..core.library.inspection import Inspection, Transition
from ..core.library.naturalness import Naturalness
from ..core.request.values import check_instance
from ..core.work import Work
from ..scene.keys.takes import Take
from ..scene.library import building, engines, playback
from ..scene.library.clips import sample_frames
from ..scene.rig.keys import Output
from ..scene.scratch import exists, require, scene_fps
from .free import key_clips
from .internal.character import load_character
from .job import Job
from .library import Library, check_library


@Job
def inspect(library: Library) -> Work[Inspection]:
    """Coverage, transitions, pruning and reach, as figures and as pictures."""
    built = yield from check_library(library).built()
    return Inspection(built.library)


@Job
def preview_transition(library: Library, inspection: Inspection, transition: Transition) -> Work[Take]:
    """A short take on the library's armature: a second of one clip, the blend, and a second of the other."""
    check_instance(inspection, "inspection", Inspection, "what api.inspect gives")
    check_instance(transition, "transition", Transition, "one of an inspection's transitions")
    frames = free.play_transition(inspection.library, transition.edge)
    character = yield from load_character(library, None)
    return (yield from key_clips(character, frames, "transition", None, 1, Output()))


@Job
def naturalness(library: Library, subject: str | Take) -> Work[Naturalness]:
    """Scores every frame of a take, or of the library's clip of this name, as it is now keyed.

    The engine "moglow" is trained first, if it has not been.
    """
    check_library(library)
    if isinstance(subject, Take):
        armature, action = require(subject.armature, "ARMATURE", "take's character"), subject.action
        if not exists(action):
            raise StridepathError("The take's action has been deleted")
        name, delay = action.name, subject.delay
        steps = int((subject.frame_end - subject.frame_start) * RATE / scene_fps())
        frames = subject.frame_start - delay + np.arange(steps + 1) * scene_fps() / RATE
    else:
        clip = library._clip(check_instance(subject, "subject", str, "a take or the name of a clip"))
        if not clip.action:
            raise StridepathError(f"The action of the clip {subject!r} has been deleted")
        name, armature, action, delay = subject, library.armature, clip.action, 0
        frames = sample_frames(name, clip.start, clip.end, clip.fps)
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


def list_limb_bones(body: Body) -> Array:
    """(bones, 2): each joint on the way from the top of the body to a landmark, and its parent."""
    skeleton, depth = body.skeleton, len(body.skeleton.chain_to(body.top))
    joints = sorted({joint for end in body.landmarks for joint in skeleton.chain_to(end)[depth:]})
    return np.array([(joint, skeleton.parents[joint]) for joint in joints], np.int64)
