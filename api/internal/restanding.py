"""Lets a later import show better how an actor stands, so that it hardly matters which files came first."""

from collections.abc import Sequence
from pathlib import Path

import bpy
import numpy as np

from ...core.body.body import Body
from ...core.clips.capture import CaptureFormat
from ...core.clips.reading import Capture, read_files
from ...core.motion import quat
from ...core.work import Work, run
from ...scene.library import building, clips, stance_revision
from ...scene.library.clip_files import read_clip_file
from ...scene.rig.armature import FRONT, refit_mannequins
from ...scene.store import stored

MOST_FILES = 24  # that are read again, evenly chosen
UNSEEN = np.radians(4)  # a stance this near the first is not worth studying every clip again
SETTLED = 200  # clips, after which a few more tell nothing new


def refit_body(armature: bpy.types.Object, captures: Sequence[Capture]) -> Work[Body | None]:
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
    chosen = [paths[n] for n in np.unique(np.linspace(0, len(paths) - 1, MOST_FILES).round().astype(np.int64))]
    form = CaptureFormat(unit=captures[0].format.unit)
    again, _ = yield from read_files(chosen, read_clip_file, form, {}, stored.bone_map(armature))
    return next((capture.body for capture in again if capture.actor in actors), None)


def restand(armature: bpy.types.Object, better: Body) -> None:
    before = run(building.load_rig(armature))
    (first,) = clips.load_known_actors(armature).values()
    turns = stance_revision.conjugate_turns(FRONT, quat.delta(np.array(first), better.stance))
    shows = quat.angle(quat.IDENTITY, turns).max() > UNSEEN
    stance_revision.revise(armature, dict(zip(better.skeleton.names, turns, strict=True)) if shows else {})
    refit_mannequins(armature, before, run(building.load_rig(armature)))
