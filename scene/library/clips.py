"""Puts clips into a library: as actions on its armature, and as entries in its list."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...core.body.retarget import make_retargeter
from ...core.clips.capture import find_usable_range
from ...core.clips.frames import RATE
from ...core.clips.generated import reader as generated
from ...core.clips.reading import Capture
from ...core.errors import StridepathError
from ...core.motion import quat
from ...core.motion.bvh import MAX_SECONDS
from ...core.motion.skeleton import Motion
from ...core.work import Progress, Work, as_stage
from ..keys import actions, keyframes
from ..rig import keys, rest_pose
from ..rig.armature import FRONT
from ..rig.rig import Rig
from ..scratch import scene_fps
from ..store import records, stored
from . import playback
from .stance_revision import conjugate_turns


class ClipEntry(NamedTuple):
    """A clip that is ready to be listed."""

    name: str
    action: bpy.types.Action
    start: float
    end: float
    capture: Capture | None = None


def load_known_actors(armature: bpy.types.Object | None) -> dict[str, Any]:
    entry = stored.library_entry(armature) if armature else None
    return json.loads(entry.actors) if entry else {}


def key_captures(
    armature: bpy.types.Object,
    rig: Rig,
    own_actor: str,
    captures: Sequence[Capture],
    made: list[bpy.types.Action],
    messages: list[str],
) -> Work[list[ClipEntry]]:
    """An action for each capture. `own_actor` is the one whose skeleton the armature was made from."""
    entries, step = [], scene_fps() / RATE
    mappings = {}
    for n, capture in enumerate(captures):
        body = capture.body
        try:
            first, last = find_usable_frames(capture)
            same_names = set(rig.bones.skeleton.names) <= set(body.skeleton.names)
            same_size = np.isclose(body.leg_length * rig.place.scale, rig.body.leg_length, rtol=1e-3)
            if capture.actor == own_actor and same_names and same_size:
                order = [body.skeleton.names.index(name) for name in rig.bones.skeleton.names]
                turns = quat.multiply(capture.motion.rotations[:, order], quat.inverse(FRONT))
                positions = rig.place.to_world(capture.motion.positions[:, order])
                motion, driven = Motion(positions, conjugate_turns(rig.place.rotation, turns)), None
            else:
                if body not in mappings:
                    mappings[body] = make_retargeter(body, rig.body)
                motion = keys.place_root(rig, mappings[body](capture.motion).translate(rig.place.origin), "hips")
                driven = mappings[body].driven
        except StridepathError as error:
            messages.append(f"{error}" if capture.name in str(error) else f"{capture.name}: {error}")
            continue
        made.append(actions.new_action(capture.name))
        poses = keys.solve_poses(armature, rig, motion, driven)
        channels = keyframes.pose_channels(armature, rig, poses, 1 + np.arange(len(motion)) * step, whole=False)
        yield from as_stage(actions.write(made[-1], channels), "Making actions", n / len(captures))
        entries.append(ClipEntry(capture.name, made[-1], 1 + first * step, 1 + (last - 1) * step, capture))
        yield Progress("Making actions", n / len(captures))
    return entries


def find_usable_frames(capture: Capture) -> tuple[int, int]:
    """A capture's range less calibration poses. A generator makes none, so its outstretched arms are motion."""
    if Path(capture.path).suffix.lower() in generated.SUFFIXES:
        return 0, len(capture.motion)
    return _require_usable_range(capture.name, capture.motion, capture.body.roles)


def _require_usable_range(name: str, motion: Motion, roles: Mapping[str, int]) -> tuple[int, int]:
    first, last = find_usable_range(motion, dict(roles))
    if last - first < 2:
        raise StridepathError(f"{name} holds only a T-pose or a single pose, not motion. Use a longer clip")
    return first, last


def sample_frames(name: str, start: float, end: float, fps: float) -> Any:
    """The action's frames that make a clip: at the library's rate, and on both ends exactly."""
    steps = round((end - start) * RATE / fps)
    if steps < 1:
        raise StridepathError(f"The clip {name!r} is no more than a single pose. Lengthen it, or switch it off")
    if steps > MAX_SECONDS * RATE:
        raise StridepathError(f"The clip {name!r} is longer than {MAX_SECONDS // 60} minutes. Trim it")
    return np.linspace(start, end, steps + 1)


def inspect_actions(
    armature: bpy.types.Object, rig: Rig, chosen: Sequence[bpy.types.Action], messages: list[str]
) -> Work[list[ClipEntry]]:
    """Entries for actions that the armature has already, trimmed of any T-pose."""
    entries = []
    for n, action in enumerate(chosen):
        try:
            if not playback.animates(action, armature):
                raise StridepathError(f"The action {action.name!r} has no keys on the bones of {armature.name!r}")
            frames = sample_frames(action.name, action.frame_range[0], action.frame_range[1], scene_fps())
            playing = playback.play(armature, rig.bones, action, frames)
            motion = yield from as_stage(playing, "Reading actions", n / len(chosen))
            first, last = _require_usable_range(action.name, motion, rig.body.roles)
            entries.append(ClipEntry(action.name, action, frames[first], frames[last - 1]))
        except StridepathError as error:
            messages.append(str(error))
    return entries


def add_entries(armature: bpy.types.Object, entries: Sequence[ClipEntry], actors: Mapping[str, Any]) -> None:
    library = stored.writable_library(armature)
    stored.writable_settings().library_armature = armature
    library.actors = json.dumps(actors)
    for entry in entries:
        fill_entry(records.add(library.clips, records.free_name(library.clips, entry.name)), entry)
    if 2 * sum(clip.founder for clip in library.clips) <= len(library.clips):
        for clip in library.clips:
            clip.founder = True
    rest_pose.remember(armature, library)


def fill_entry(clip: Any, entry: ClipEntry) -> None:
    clip.action, clip.start, clip.end, clip.fps = entry.action, entry.start, entry.end, scene_fps()
    records.keep(entry.action)
    clip.imported = entry.start, entry.end
    if entry.capture and entry.capture.path:
        form = entry.capture.format
        clip.path, clip.recording = entry.capture.path, entry.capture.name
        clip.file_unit, clip.file_up, clip.file_fps = form.unit, form.up, form.fps
