"""From a stored library to one that engines can use, redoing only what has changed."""

import hashlib
from dataclasses import dataclass, replace
from itertools import cycle
from typing import NamedTuple

import bpy
import numpy as np

from ...core.clips.clip import Clip, prepare_clip
from ...core.clips.corpus import ClipMark, Corpus, assemble_corpus, share_frames
from ...core.clips.frames import RATE, Frames
from ...core.clips.motion_classes import MotionClass
from ...core.errors import StridepathError
from ...core.library.library import MotionLibrary
from ...core.transitions.build import LOOSE, GraphSettings, build_graph, find_warnings
from ...core.transitions.distance import PointClouds
from ...core.transitions.edges import EdgePlayback, Edges
from ...core.transitions.forest import ProjectionForest, ProjectionTree
from ...core.transitions.graph import MotionGraph
from ...core.transitions.minima import Minima, MinimaIndex, extend_minima, index_minima, make_corpus_clouds
from ...core.work import Progress, Work, as_stage
from ..keys import actions
from ..rig import rest_pose
from ..rig.rig import Rig, read_rig
from ..store import stored
from ..store.records import Record
from . import cache, playback
from .clips import sample_frames

LARGE = 20_000  # frames, mirrored ones included: a smaller library is searched afresh in about a second
HUGE = 100_000  # frames likewise, which take about 200 MB
MOSTLY = 0.8  # the share of the clips that must be unchanged founders, for their transitions to be reused
FEET = ("foot.L", "foot.R", "hand.L", "hand.R")
_STORED = (Clip, Frames, Edges, EdgePlayback)


class _ListedClip(NamedTuple):
    """A clip's settings as plain values, which are safe to hold while the artist works on."""

    name: str
    start: float
    end: float
    fps: float
    floor: float | None
    marks: tuple[ClipMark, ...]
    action: bpy.types.Action


_KeyedClips = dict[str, _ListedClip]  # by a key that changes when their frames do


@dataclass(frozen=True, eq=False)
class LoadedLibrary:
    library: MotionLibrary
    rig: Rig
    key: str


def _read_clip(clip: Record) -> _ListedClip:
    if clip.action is None:
        raise StridepathError(
            f"The action of the clip {clip.name!r} has been deleted. Remove the clip, or import it again"
        )
    for name in ("start", "end", "fps", "floor"):
        if not np.isfinite(getattr(clip, name)):
            raise StridepathError(f"The `{name}` of the clip {clip.name!r} is not a number. Set it again")

    def to_clip_frame(value: float) -> float:
        return (value - clip.start) * RATE / clip.fps

    marks = [ClipMark(-1, float("inf"), clip.label)] if clip.label.strip() else []
    for mark in clip.marks:
        span = to_clip_frame(mark.start) - 0.5, to_clip_frame(mark.end) + 0.5
        if mark.kind in ("DOWN", "UP"):
            marks.append(ClipMark(*span, leg=FEET.index(mark.foot), down=mark.kind == "DOWN"))
        else:
            marks.append(ClipMark(*span, "banned" if mark.kind == "BAN" else mark.label))
    if clip.tags.strip() or clip.description.strip():
        marks.append(ClipMark(0, 0, tags=clip.tags, description=clip.description))
    marks.sort(key=lambda mark: mark.label == "banned")
    floor = clip.floor if clip.use_floor else None
    return _ListedClip(clip.name, clip.start, clip.end, clip.fps, floor, tuple(marks), clip.action)


def _sort_clips(entry: Record) -> list[Record]:
    """The library's clips, in an order that owes nothing to that in which they were added."""
    return sorted(entry.clips, key=lambda clip: (clip.path, clip.name))


def _list_enabled_clips(armature: bpy.types.Object) -> list[_ListedClip]:
    clips = [clip for clip in _sort_clips(stored.require_library(armature)) if clip.enabled]
    if not clips:
        raise StridepathError(
            f"The library on {armature.name!r} has no clips switched on. Import some, or load the sample"
        )
    if not np.isfinite(stored.require_library(armature).threshold):
        raise StridepathError(f"The `threshold` of the library on {armature.name!r} is not a number. Set it again")
    return [_read_clip(clip) for clip in clips]


def _hash_action(action: bpy.types.Action, armature: bpy.types.Object, afresh: bool) -> int:
    key = ("fingerprint", action.session_uid)
    known = None if afresh else cache.memory.get(key)
    return cache.memory.put(key, actions.fingerprint(action, armature)) if known is None else known


def were_clips_edited(armature: bpy.types.Object, names: set[str]) -> Work[bool]:
    """Whether any of the named clips has had its keys changed since it was last read."""
    changed = False
    for clip in _list_enabled_clips(armature):
        if clip.name in names:
            changed |= _hash_action(clip.action, armature, False) != _hash_action(clip.action, armature, True)
            yield Progress("Checking clips", 0)
    return changed


def load_rig(armature: bpy.types.Object, frame: int | None = None) -> Work[Rig]:
    """Any armature's rig. Where its rest pose is no guide, its first clip or its action shows how it stands."""
    entry, data = stored.library_entry(armature), armature.animation_data
    if entry and any(bone and bone not in armature.data.bones for bone in stored.bone_map(armature).values()):
        rest_pose.check(armature, entry)  # its advice mends the clips as well as the bone map
    examples = [clip.action for clip in _sort_clips(entry) if clip.action] if entry else []
    return (yield from read_rig(armature, stored.bone_map(armature), (examples or [data and data.action])[0], frame))


def load_rig_if_body(obj: bpy.types.Object, frame: int | None = None) -> Work[Rig | None]:
    """An armature's rig, or None for what is no body, such as a mesh or the rig of a door or a camera."""
    try:
        return (yield from load_rig(obj, frame)) if obj.type == "ARMATURE" else None
    except StridepathError:
        return None


def build_library(armature: bpy.types.Object, afresh: bool = True) -> Work[LoadedLibrary]:
    """An armature's library, from the cache if it can be. Without `afresh`, actions read before count as unedited."""
    clips, entry = _list_enabled_clips(armature), stored.require_library(armature)
    rest_pose.check(armature, entry)
    bans = tuple((ban.from_clip, ban.from_frame, ban.to_clip, ban.to_frame) for ban in entry.bans)
    settings, rig = GraphSettings(entry.threshold, entry.mirror, bans), (yield from load_rig(armature))
    keyed = yield from _key_clips(armature, rig, clips, afresh)
    key = cache.digest(list(keyed), [clip.marks for clip in clips], settings)
    library = cache.memory.get(("library", key)) or (yield from _load(key, rig))
    if library is None:
        last = find_last_built(armature)
        earlier = (last, last.graph.clouds) if last else None
        corpus, clouds = yield from _assemble(armature, rig, keyed, settings.mirror, earlier)
        minima = yield from _find_minima(armature, rig, keyed, corpus, clouds, settings)
        graph = yield from build_graph(corpus, clouds, minima, settings)
        library = MotionLibrary.of(graph, tuple((yield from find_warnings(graph))))
        yield from _save(key, library)
    _make_latest(armature, key)
    return LoadedLibrary(cache.memory.put(("library", key), library), rig, key)


def load_clip(armature: bpy.types.Object, name: str) -> Work[tuple[Rig, Clip, tuple[ClipMark, ...]]]:
    """One clip as it now is, switched on or not, with no transitions found."""
    entry = stored.require_library(armature)
    rest_pose.check(armature, entry)
    listed = _read_clip(entry.clips[name])
    rig = yield from load_rig(armature)
    (key,) = yield from _key_clips(armature, rig, [listed], afresh=True)
    return rig, (yield from _prepare(armature, rig, listed, key)), listed.marks


def find_last_built(armature: bpy.types.Object) -> MotionLibrary | None:
    """The armature's latest library, if it is still in memory. It may be out of date, so it is only for showing."""
    return cache.memory.get(("library", cache.memory.get(("latest", armature.session_uid))))


def _make_latest(armature: bpy.types.Object, key: str) -> None:
    """Notes an armature's latest library, and drops a huge one before it, or a few trims would hold gigabytes."""
    latest = ("latest", armature.session_uid)
    replaced = find_last_built(armature)
    if replaced and len(replaced) > HUGE and cache.memory.get(latest) != key:
        cache.memory.drop(("library", cache.memory.get(latest)))
    cache.memory.put(latest, key)


def _key_clips(armature: bpy.types.Object, rig: Rig, clips: list[_ListedClip], afresh: bool) -> Work[_KeyedClips]:
    keyed = {}
    for n, clip in enumerate(clips):
        timing = clip.name, clip.start, clip.end, clip.fps, clip.floor
        keyed[cache.digest(rig.shape, timing, _hash_action(clip.action, armature, afresh))] = clip
        yield Progress("Checking clips", n / len(clips))
    return keyed


def _assemble(
    armature: bpy.types.Object, rig: Rig, keyed: _KeyedClips, mirror: bool, earlier: tuple[Corpus, PointClouds] | None
) -> Work[tuple[Corpus, PointClouds]]:
    prepared = []
    for n, (key, listed) in enumerate(keyed.items()):
        clip = yield from as_stage(_prepare(armature, rig, listed, key), "Studying clips", n / len(keyed))
        prepared.append((clip, listed.marks))
        yield Progress("Studying clips", n / len(keyed))
    corpus = yield from assemble_corpus(rig.body, prepared, mirror, earlier[0] if earlier else None)
    return corpus, (yield from make_corpus_clouds(corpus, earlier))


def _find_minima(
    armature: bpy.types.Object,
    rig: Rig,
    keyed: _KeyedClips,
    corpus: Corpus,
    clouds: PointClouds,
    settings: GraphSettings,
) -> Work[Minima]:
    """Candidate transitions: those of the founding clips as imported, which are kept, and those of what differs.

    Which clips are founders is stored in the file, so the result does not depend on what happens to be cached.
    """
    limit, entry = LOOSE * settings.threshold, stored.require_library(armature)
    as_imported = [
        _ListedClip(clip.name, clip.imported[0], clip.imported[1], clip.fps, None, (), clip.action)
        for clip in _sort_clips(entry)
        if clip.founder and clip.action
    ]
    founders = yield from _key_clips(armature, rig, as_imported, False)
    unchanged = founders.keys() & keyed.keys()
    if len(corpus) < LARGE or len(unchanged) < MOSTLY * max(len(founders), len(keyed)):
        return (yield from index_minima(corpus, clouds, limit)).minima
    key = cache.digest(list(founders), limit, settings.mirror)
    known = yield from cache.load("minima", key, (MinimaIndex, Minima, ProjectionForest, ProjectionTree))
    if known is None:
        if list(founders) == list(keyed) and not any(clip.marks for clip in keyed.values()):
            first, first_clouds = corpus, clouds
        else:
            first, first_clouds = yield from _assemble(armature, rig, founders, settings.mirror, (corpus, clouds))
        known = (yield from index_minima(first, first_clouds, limit)), _make_clip_keys(first, founders), first.bounds
        yield from cache.save("minima", key, known)
    surveyed, clip_keys, bounds = known
    starts = dict(zip(_make_clip_keys(corpus, keyed), corpus.bounds, strict=False))
    moved = [
        starts[clip] + np.arange(length) if clip in starts else np.full(length, -1, np.int64)
        for clip, length in zip(clip_keys, np.diff(bounds), strict=True)
    ]
    return (yield from extend_minima(corpus, clouds, limit, surveyed, np.concatenate(moved)))


def _make_clip_keys(corpus: Corpus, keyed: _KeyedClips) -> list[str]:
    """For every clip of the corpus, mirrored and synthesized too, a key that changes when its motion does."""
    captured = [clip for clip in corpus.clips if not clip.synthesized]
    keys = [f"{key} {clip.mirrored}" for clip, key in zip(captured, cycle(keyed))]
    for n, span in enumerate(corpus.spans[len(captured) :]):
        motion = corpus.points[span], corpus.frames.step[span], corpus.frames.turn[span]
        keys.append(f"{n} {hashlib.sha256(b''.join(part.tobytes() for part in motion)).hexdigest()}")
    return keys


def _save(key: str, library: MotionLibrary) -> Work[None]:
    graph = library.graph
    bare_clips = [replace(clip, frames=None) for clip in library.clips]  # type: ignore[arg-type]
    of_corpus = library.frames, bare_clips, library.motion_classes, library.points
    of_graph = graph.nodes, graph.edges, graph.connectivity, graph.threshold
    yield from cache.save("library", key, (of_corpus, of_graph, library.warnings))
    cache.trim()


def _load(key: str, rig: Rig) -> Work[MotionLibrary | None]:
    parts = yield from cache.load("library", key, _STORED)
    if parts is None:
        return None
    (frames, bare_clips, classes, points), of_graph, warnings = parts
    motion_classes = tuple(MotionClass(*each) for each in classes)
    corpus = Corpus(rig.body, frames, share_frames(frames, bare_clips), motion_classes, points)
    clouds = yield from make_corpus_clouds(corpus)
    return MotionLibrary.of(MotionGraph(corpus, clouds, *of_graph), warnings)


def _prepare(armature: bpy.types.Object, rig: Rig, listed: _ListedClip, key: str) -> Work[Clip]:
    clip = cache.memory.get(("clip", key)) or (yield from cache.load("clip", key, _STORED))
    if clip is None:
        rest_pose.check_keys(armature, stored.require_library(armature), listed.name, listed.action)
        frames = sample_frames(listed.name, listed.start, listed.end, listed.fps)
        played = yield from playback.play(armature, rig.bones, listed.action, frames)
        motion = rig.body.from_rest(played).translate(-rig.place.origin)
        clip = prepare_clip(rig.body, listed.name, motion, listed.floor)
        clip = replace(clip, first_frame=listed.start, frame_step=float(frames[1] - frames[0]))
        yield from cache.save("clip", key, clip)
    return cache.memory.put(("clip", key), clip)
