"""Looking into a library."""

from ..core.graph.inspect import Inspection, Transition
from ..core.library.frames import RATE, Frames
from ..core.work import Work
from ..scene.keys import Output
from ..scene.takes import Take
from .cast import cast
from .free import keyed_freely
from .job import Job
from .library import Library


@Job
def inspect(library: Library) -> Work[Inspection]:
    """Coverage, transitions, pruning and reach, as figures and as pictures."""
    return Inspection((yield from library.built()).graph)


@Job
def preview_transition(library: Library, inspection: Inspection, transition: Transition) -> Work[Take]:
    """A short take on the library's armature: a second of one clip, the blend, and a second of the other."""
    graph, edge = inspection.graph, slice(transition.edge, transition.edge + 1)
    source, start, end = graph.library, graph.edges.plays.start[edge][0], graph.nodes[graph.edges.target[edge][0]]
    before = source.frames[max(start - RATE, source.bounds[source.clip_of[start]]) : start + 1]
    frames = Frames.joined(
        [before, graph.edges.plays[edge].frames(source), source.frames[end + 1 : end + 1 + min(RATE, source.left[end])]]
    )
    return (yield from keyed_freely((yield from cast(library, None)), frames, "transition", None, 1, Output()))
