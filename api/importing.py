"""Making libraries: from files, from actions, and from the sample."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import bpy
import numpy as np

from ..core.body.body import Body
from ..core.clips.capture import CaptureFormat
from ..core.clips.reading import Capture, read_files
from ..core.errors import StridepathError
from ..core.motion import quat
from ..core.request import values
from ..core.request.options import is_number
from ..core.sample.clips import make_sample_clips
from ..core.sample.figure import make_sample_body
from ..core.work import Progress, Work, run
from ..scene.keys import actions
from ..scene.library import building, clips, stance_revision
from ..scene.library.clip_files import KINDS, list_clip_files, read_clip_file
from ..scene.rig import rest_pose
from ..scene.rig.armature import FRONT, create_armature, create_mannequin, refit_mannequins
from ..scene.rig.rig import read_rig
from ..scene.scratch import exists, require
from ..scene.sets.free_place import find_free_place
from ..scene.store import records, stored
from .internal.paths import full_path
from .job import Job
from .library import Library, check_library

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
MAX_FILES = 5000
SAMPLE_ACTOR = "synthetic"
MOST_REREAD = 24  # files that are read again to refit an actor, evenly chosen
UNSEEN = np.radians(4)  # a stance this near the first is not worth studying every clip again
SETTLED = 200  # clips, after which a few more tell nothing new


def _check_can_add_clips(armature: bpy.types.Object) -> None:
    stored.bring_up_to_date(armature)
    stored.check_library_editable(armature)
    if library := stored.library_entry(armature):
        rest_pose.check(armature, library)


def find_clip_files(paths: Paths, messages: list[str]) -> list[Path]:
    files: list[Path] = []
    for given in values.as_list(paths):
        path = full_path(given)
        if path.is_dir():
            found = list_clip_files(path)
            if not found:
                messages.append(f"The folder {path} holds no {KINDS} files of motion")
            files += found
        elif path.exists():
            files.append(path)
        else:
            messages.append(f"{path} does not exist")
    if len(files) > MAX_FILES:
        raise StridepathError(f"{len(files)} files is past the limit of {MAX_FILES} in one import")
    return list(dict.fromkeys(files))


def check_format(unit: float | None, up: str | None, fps: float | None) -> CaptureFormat:
    if not (unit is None or is_number(unit)):
        raise StridepathError(f"`unit` must be a number of metres, such as 0.01 for centimetres, not {unit!r}")
    if not (fps is None or is_number(fps)):
        raise StridepathError(f"`fps` must be a number of frames a second, not {fps!r}")
    return CaptureFormat(unit, None if up is None else values.check_instance(up, "up", str, "an axis such as 'Y'"), fps)


@Job
def import_clips(
    paths: Paths,
    library: Library | None = None,
    *,
    unit: float | None = None,
    up: str | None = None,
    fps: float | None = None,
    bone_map: Mapping[str, str] | None = None,
) -> Work[Library]:
    """Reads BVH, FBX, glTF and generators' NPZ and NPY files, or folders of them, into a new library or into `library`.

    `unit` (metres to one of the file's), `up` ("Y", "Z", ...) and `fps` are worked out unless given. Files
    that cannot be read are named in the result's `messages`; it is an error only if none can.
    """
    stored.settings()
    file_format = check_format(unit, up, fps)
    messages: list[str] = []
    files, armature = find_clip_files(paths, messages), None
    if not isinstance(bone_map, Mapping | None):
        raise StridepathError('A bone map pairs parts with bone names, such as {"thigh.L": "LeftUpLeg"}')
    if library is not None:
        armature = check_library(library).armature
        known = {Path(bpy.path.abspath(clip.path)) for clip in library.clips}
        _check_can_add_clips(library.armature)
        messages += [f"{file.name} is in the library already" for file in files if file in known]
        files = [file for file in files if file not in known]
    captures, notes = yield from read_files(
        files, read_clip_file, file_format, clips.load_known_actors(armature), bone_map
    )
    messages += notes
    better = (yield from _refit_body(armature, captures)) if armature else None
    library = yield from _add_captures(captures, armature, "Mocap", messages, bone_map)
    if better:
        _revise_stance(library.armature, better)
    return library


@Job
def load_sample(mannequin: bool = True) -> Work[Library]:
    """A new library of synthetic clips: an idle, starts, stops, walks, runs and turns.

    It stands at the origin, or beside any mesh that is there.
    """
    stored.settings()
    place = find_free_place()
    body, captures = make_sample_body(), []
    for sample in make_sample_clips(body):
        captures.append(Capture(sample.name, body, sample.motion, SAMPLE_ACTOR))
        yield Progress("Making the sample", len(captures) / 30)
    library = yield from _add_captures(captures, None, "Synthetic Sample", [])
    library.armature.location = place
    if mannequin:
        add_mannequin(library.armature)
    return library


def is_sample(library: Library) -> bool:
    """Whether it is the sample, with no file imported into it."""
    return list(clips.load_known_actors(library.armature)) == [SAMPLE_ACTOR]


def make_refusal(messages: list[str]) -> StridepathError:
    more = f" (and {len(messages) - 3} more)" if len(messages) > 3 else ""
    return StridepathError("; ".join(messages[:3]) + more or "No files were given to import")


def _add_captures(
    captures: Sequence[Capture],
    armature: bpy.types.Object | None,
    name: str,
    messages: list[str],
    bone_map: Mapping[str, str] | None = None,
) -> Work[Library]:
    if not captures:
        raise make_refusal(messages)
    actors, is_new = clips.load_known_actors(armature), armature is None
    if not is_new and not actors:
        actors[""] = []  # the artist's own armature, which no file's skeleton is
    lengths: Counter[str] = Counter()
    for capture in captures:
        lengths[capture.actor] += len(capture.motion)
    longest_first = sorted(captures, key=lambda capture: (-lengths[capture.actor], capture.actor))
    for capture in longest_first:
        actors.setdefault(capture.actor, capture.body.stance.tolist())
    with actions.undone_on_failure() as made:
        if armature is None:
            armature = create_armature(longest_first[0].body, name)
            made += [armature, armature.data]
        rig = yield from (read_rig(armature, bone_map or {}) if is_new else building.load_rig(armature))
        entries = yield from clips.key_captures(armature, rig, next(iter(actors)), captures, made, messages)
        if not entries:
            raise make_refusal(messages)
        if is_new:
            bpy.context.scene.collection.objects.link(armature)
            actions.assign(armature, entries[0].action)
            if bone_map:
                stored.store_bone_map(armature, dict(bone_map))
        clips.add_entries(require(armature, "ARMATURE", "library's armature"), entries, actors)
    return Library(armature, messages)


@Job
def reload_clip(
    library: Library, clip: str, *, unit: float | None = None, up: str | None = None, fps: float | None = None
) -> Work[None]:
    """Reads a clip's file again, with its units, up axis or rate overridden. The old action stays in the file."""
    check_library(library)
    entry, armature = library._clip(clip), library.armature
    _check_can_add_clips(armature)
    if not entry.path:
        raise StridepathError(f"The clip {clip!r} did not come from a file")
    path, recording, actors = Path(bpy.path.abspath(entry.path)), entry.recording, clips.load_known_actors(armature)
    captures, messages = yield from read_files([path], read_clip_file, check_format(unit, up, fps), actors)
    with actions.undone_on_failure() as made:
        rig = yield from building.load_rig(armature)
        own = [capture for capture in captures if capture.name == recording]
        entries = yield from clips.key_captures(armature, rig, next(iter(actors)), own, made, messages)
        if not entries:
            raise StridepathError("; ".join(messages) or f"{path.name} no longer holds {recording!r}")
        entry = library._clip(clip)
        records.keep(entry.action)
        clips.fill_entry(entry, entries[0])


@Job
def library_from_actions(armature: bpy.types.Object, actions: Iterable[bpy.types.Action]) -> Work[Library]:
    """Adds actions that an armature can play to its library, at the scene's rate. No key or bone is changed."""
    require(armature, "ARMATURE", "armature")
    chosen = values.as_list(actions)
    if not chosen or not all(isinstance(action, bpy.types.Action) and exists(action) for action in chosen):
        raise StridepathError(f"A library on {armature.name!r} needs one or more actions")
    _check_can_add_clips(armature)
    bpy.context.view_layer.update()
    rig = yield from read_rig(armature, stored.bone_map(armature), chosen[0])
    entry = stored.library_entry(armature)
    messages: list[str] = []
    listed = {clip.action for clip in entry.clips} if entry else set()
    entries = yield from clips.inspect_actions(
        armature, rig, [action for action in dict.fromkeys(chosen) if action not in listed], messages
    )
    if messages and not entries:
        raise make_refusal(messages)
    clips.add_entries(require(armature, "ARMATURE", "armature"), entries, clips.load_known_actors(armature))
    return Library(armature, messages)


@Job
def add_mannequin(armature: bpy.types.Object) -> Work[bpy.types.Object]:
    """Puts a simple skinned body on any armature that can walk."""
    rig = yield from building.load_rig(require(armature, "ARMATURE", "armature"))
    mannequin = create_mannequin(armature, rig)
    for collection in armature.users_collection:
        is_linked = collection.library or collection.override_library
        (bpy.context.scene.collection if is_linked else collection).objects.link(mannequin)
    return mannequin


def _refit_body(armature: bpy.types.Object, captures: Sequence[Capture]) -> Work[Body | None]:
    """The actor as its files and these show it together.

    None unless all are BVH files of the armature's own actor: other formats have a true rest pose, and another
    actor's clips were retargeted by the stance as it was.
    """
    actors, entry = clips.load_known_actors(armature), stored.library_entry(armature)
    if not entry or len(actors) != 1 or {capture.actor for capture in captures} != set(actors):
        return None
    paths = sorted(Path(bpy.path.abspath(each.path)) for each in (*entry.clips, *captures))
    if len(entry.clips) > SETTLED or not all(path.suffix.lower() == ".bvh" and path.is_file() for path in paths):
        return None
    chosen = [paths[n] for n in np.unique(np.linspace(0, len(paths) - 1, MOST_REREAD).round().astype(np.int64))]
    form = CaptureFormat(unit=captures[0].format.unit)
    again, _ = yield from read_files(chosen, read_clip_file, form, {}, stored.bone_map(armature))
    return next((capture.body for capture in again if capture.actor in actors), None)


def _revise_stance(armature: bpy.types.Object, better: Body) -> None:
    """Lets a later import show better how an actor stands, so that it hardly matters which files came first."""
    before = run(building.load_rig(armature))
    (first,) = clips.load_known_actors(armature).values()
    turns = stance_revision.conjugate_turns(FRONT, quat.delta(np.array(first), better.stance))
    shows = quat.angle(quat.IDENTITY, turns).max() > UNSEEN
    stance_revision.revise(armature, dict(zip(better.skeleton.names, turns, strict=True)) if shows else {})
    refit_mannequins(armature, before, run(building.load_rig(armature)))
