"""Crowds that play through instancing: straight from a plan, or from walkers that are in the scene."""

import json
from collections import Counter
from collections.abc import Hashable, Iterable

import bpy
import numpy as np

from ..core.errors import StridepathError
from ..core.request import values
from ..core.request.acting import Carry
from ..core.work import Progress, Work, as_stage
from ..scene.crowd import walkers
from ..scene.crowd.background import Background, Extra, bake_background, set_aside
from ..scene.keys import actions, takes
from ..scene.keys.takes import Take
from ..scene.library import building, playback
from ..scene.rig.outfit import find_outfits
from ..scene.scratch import exists, require
from ..scene.store import records
from .internal.character import Character
from .job import Job
from .scene_plan import ScenePlan, Solve, find_meshes


def commit_as_background(plan: ScenePlan, solve: Solve | None = None) -> Work[Background]:
    """Plays a plan's walkers with no armature or action for each. `solve(n)` may give motion from elsewhere."""
    if any(isinstance(cue, Carry) for planned in plan.takes for cue in planned.shot.cues):
        raise StridepathError("A background moves no props. Remove the Carry cue, or make walkers with takes")
    extras: dict[Character, Extra] = {}
    copies = Counter(planned.character for planned in plan.takes)
    with actions.undone_on_failure() as made:
        for n, planned in enumerate(plan.takes):
            character, result = planned.character, (yield from plan.as_step(n, (solve or plan.solve)(n))).result
            if character not in extras:
                meshes = find_meshes(character, made)
                extras[character] = Extra(
                    character.armature, character.rig, meshes, character.find_keyed_joints(result)
                )
            extras[character].add(result.motion, planned.frame_start, copies[character])
        baked = yield from bake_background(list(extras.values()), made)
        bpy.data.batch_remove([mesh for extra in extras.values() for mesh in extra.meshes if not mesh.users])
    return baked


@Job
def to_background(crowd: Take | bpy.types.Object | Iterable[Take | bpy.types.Object]) -> Work[Background]:
    """Plays these walkers through instancing. They are kept, in a collection that is switched off."""
    armatures = list(dict.fromkeys(each.armature if isinstance(each, Take) else each for each in values.as_list(crowd)))
    if not armatures:
        raise StridepathError("A background needs at least one of a crowd's walkers")
    walks = [_read_walker_take(armature) for armature in armatures]
    bpy.context.view_layer.update()  # a script may have just moved something
    outfits = find_outfits(armatures)
    extras: dict[Hashable, Extra] = {}
    for n, (take, outfit) in enumerate(zip(walks, outfits, strict=True)):
        progress = Progress("Reading walkers", n / len(walks))
        rig = yield from as_stage(building.load_rig(require(take.armature, "ARMATURE", "walker")), *progress)
        frames = np.arange(take.frame_start, take.frame_end + 1) - take.delay
        motion = yield from as_stage(playback.play(take.armature, rig.bones, take.action, frames), *progress)
        look = (
            rig.shape,
            frozenset((mesh.data, *(slot.material for slot in mesh.material_slots)) for mesh in outfit.meshes),
        )
        if look not in extras:
            keyed = json.loads(take.record["bones"]) if "bones" in take.record else rig.bones.skeleton.names
            joints = [control.joint for control in rig.bones.controls if control.bone in keyed]
            extras[look] = Extra(take.armature, rig, outfit.meshes, np.isin(range(len(rig.bones.skeleton)), joints))
        extras[look].add(rig.body.from_rest(motion), take.frame_start, len(walks))
    with actions.undone_on_failure() as made:
        baked = yield from bake_background(list(extras.values()), made)
    carried = [obj for outfit in outfits for obj in (*outfit.meshes, *outfit.helpers)]
    set_aside([obj for obj in dict.fromkeys(armatures + carried) if exists(obj)], f"{baked.object.name} walkers")
    return baked


def _read_walker_take(walker: bpy.types.Object) -> Take:
    records.check_editable(require(walker, "ARMATURE", "walker"))
    take = takes.read_take(walker, walkers.route_action(walker))
    assert take
    return take
