"""Looking into a library."""

from ..core.engines.graph import free
from ..core.library.inspection import Inspection, Transition
from ..core.request.values import check_instance
from ..core.work import Work
from ..scene.keys.takes import Take
from ..scene.rig.keys import Output
from .free import key_clips
from .internal.character import character_for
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
    character = yield from character_for(library, None)
    return (yield from key_clips(character, frames, "transition", None, 1, Output()))
