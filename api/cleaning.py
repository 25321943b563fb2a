"""Clean Up Clip: one clip on any character, with no curve and no motion graph."""

import os
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import bpy

from ..core.body.body import Body
from ..core.body.retarget import make_retargeter
from ..core.clips.capture import CaptureFormat
from ..core.clips.clip import Clip, prepare_clip
from ..core.clips.corpus import ClipMark, assemble_corpus
from ..core.clips.reading import read_files
from ..core.errors import StridepathError, suggest_spelling
from ..core.pose.single_clip import finish_single_clip
from ..core.request import values
from ..core.request.shot import Clock
from ..core.work import Work
from ..scene.keys.takes import Take
from ..scene.library import building
from ..scene.library.clip_files import read_clip_file
from ..scene.library.clips import find_usable_frames, sample_frames
from ..scene.rig.keys import Output
from ..scene.scratch import scene_fps
from ..scene.sets.ground import Meshes
from ..scene.store import stored
from .importing import check_format, find_clip_files, make_refusal
from .internal.character import Target, check_rig
from .internal.paths import file_path
from .job import Job
from .library import Library

SHOWN_NAMES = 8


class _Chosen(NamedTuple):
    body: Body
    clip: Clip
    length: int  # its own frames, before a loop was repeated
    marks: Sequence[ClipMark] = ()
    notes: Sequence[str] = ()


@Job
def clean_up_clip(
    source: str | os.PathLike[str] | Library,
    target: bpy.types.Object | None = None,
    clip: str | None = None,
    ground: Meshes | None = None,
    frame_start: int = 1,
    *,
    unit: float | None = None,
    up: str | None = None,
    fps: float | None = None,
    output: Output = Output(),
) -> Work[Take]:
    """Plays one clip from where the character stands, with its floor found, its jitter removed and its feet planted.

    `source` is a file or a library, and `clip` names one of its clips if it has several. A file needs a `target`,
    and is read as by `import_clips`, but only the take is added to the scene.
    """
    began, frame_start = time.perf_counter(), values.check_frame(frame_start)
    name = None if clip is None else values.check_text(clip, "clip")
    file_format = check_format(unit, up, fps)
    stored.settings()
    if isinstance(source, Library):
        if file_format != CaptureFormat():
            raise StridepathError(
                "`unit`, `up` and `fps` are for a file. Give them to reload_clip for a library's clip"
            )
        armature, reading = source.armature if target is None else target, _load_from_library(source, name)
    elif target is None:
        raise StridepathError("A clip from a file needs a character to play it. Give an armature as `target`")
    else:
        armature, reading = target, _read_from_file(file_path(source), name, file_format)
    rig = yield from check_rig(armature, output)
    chosen = yield from reading
    corpus = yield from assemble_corpus(chosen.body, [(chosen.clip, chosen.marks)], mirror=False)
    retargeter = make_retargeter(chosen.body, rig.body, stored.arm_space(armature))
    character = yield from Target(corpus, armature, rig, retargeter, began).at(frame_start)
    origin, heading = character.start(frame_start)
    floor, clock = character.floor(ground, frame_start, origin), Clock(frame_start, scene_fps())
    result = yield from finish_single_clip(corpus, chosen.length, character.retargeter, floor, clock, origin, heading)
    return (yield from character.key(result.noting(chosen.notes), chosen.clip.name, frame_start, output))


def _load_from_library(library: Library, name: str | None) -> Work[_Chosen]:
    name = _choose_clip(library.clips.keys(), name, "The library")
    entry = library.clips[name]
    span = entry.start, entry.end, entry.fps
    rig, clip, marks = yield from building.load_clip(library.armature, name)
    return _Chosen(rig.body, clip, len(sample_frames(name, *span)), marks)


def _read_from_file(path: str, name: str | None, file_format: CaptureFormat) -> Work[_Chosen]:
    if not path:
        raise StridepathError("No file was given to clean up")
    messages: list[str] = []
    captures, notes = yield from read_files(find_clip_files(path, messages), read_clip_file, file_format, {})
    messages += notes
    if not captures:
        raise make_refusal(messages)
    names = [capture.name for capture in captures]
    capture = captures[names.index(_choose_clip(names, name, os.path.basename(os.path.normpath(path))))]
    first, last = find_usable_frames(capture)
    clip = prepare_clip(capture.body, capture.name, capture.motion[first:last])
    return _Chosen(capture.body, replace(clip, first_frame=1 + first), last - first, notes=messages)


def _choose_clip(names: Sequence[str], name: str | None, owner: str) -> str:
    if name is None and len(names) == 1:
        return names[0]
    if name is not None and name in names:
        return name
    if not names:
        raise StridepathError(f"{owner} has no clips. Import some")
    if name is not None and (close := suggest_spelling(name, names)):
        raise StridepathError(f"{owner} has no clip named {name!r}{close}")
    listed = ", ".join(map(repr, names[:SHOWN_NAMES])) + (" and more" if names[SHOWN_NAMES:] else "")
    problem = f"has {len(names)} clips" if name is None else f"has no clip named {name!r}"
    raise StridepathError(f"{owner} {problem}. Name one of {listed} as the clip (--clip on the command line)")
