"""A background crowd: still copies of its characters, which one object shows in turn at each walker's place.

The copies share their meshes and have no animation, so Blender poses each once, and the file stays small.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import bpy
import numpy as np

from ...core.arrays import Array
from ...core.motion.skeleton import Motion
from ...core.planners.crowd.stills import Sketch, flip_book, make_sketch
from ...core.planners.crowd.timetable import Appearance, timetable
from ...core.work import Progress, Work
from .. import object_state
from ..rig import held_controls, keys
from ..rig.rig import Rig
from . import instancing, walkers

NAME = "Background"
STILLS = (120, 600)  # the fewest and the most for a character
# Blender's time for a frame grows with the square of the number of all the stills, and must stay under the armatures'.
STILLS_PER_ROOT_WALKER = 110
ALL_STILLS = 1800
VERTICES = 8_000_000  # of all of a character's stills, if that leaves it the fewest
BONES = 80_000  # likewise
OBJECTS = 1500


@dataclass(frozen=True)
class Background:
    object: bpy.types.Object
    frame_start: int
    frame_end: int  # inclusive
    walkers: int
    stills: int
    error_cm: float  # the mean by which a joint is not where its walker's own motion has it

    def __str__(self) -> str:
        return (
            f"{self.walkers} walkers in {self.stills} poses, from frame {self.frame_start} to {self.frame_end}, "
            f"{self.error_cm:.1f} cm from their own motion"
        )


@dataclass(eq=False)
class Extra:
    """A character, and the walks that copies of it take."""

    armature: bpy.types.Object
    rig: Rig
    meshes: list[bpy.types.Object]
    driven: Array  # which joints its motion moves
    firsts: list[int] = field(default_factory=list)
    sketches: list[Sketch] = field(default_factory=list)

    def add(self, motion: Motion, first: int, crowd_size: int) -> None:
        self.firsts.append(first)
        self.sketches.append(make_sketch(self.rig.body, motion, crowd_size, np.random.default_rng(len(self.firsts))))

    def most_stills(self, share: float) -> int:
        """How many stills it may have, where `share` is its part of all that the crowd can afford."""
        vertices = max(sum(len(mesh.data.vertices) for mesh in self.meshes), 1)
        limits = share, VERTICES / vertices, BONES / len(self.armature.data.bones), OBJECTS / (1 + len(self.meshes))
        return int(np.clip(min(limits), *STILLS))


def bake_background(extras: Sequence[Extra], made: list[bpy.types.ID]) -> Work[Background]:
    """Makes the background of these extras. Only its last step puts it in the scene."""
    made.append(stills := bpy.data.collections.new(f"{NAME} stills"))
    everyone = sum(len(extra.firsts) for extra in extras)
    share = min(STILLS_PER_ROOT_WALKER * np.sqrt(everyone), ALL_STILLS) / len(extras)
    appearances, error = [], 0.0
    for extra in extras:
        book = yield from flip_book(extra.rig.body, extra.sketches, extra.most_stills(share), np.random.default_rng(0))
        for first, sketch, pages in zip(extra.firsts, extra.sketches, book.pages, strict=True):
            appearances.append(Appearance(first, sketch.centres, sketch.headings, len(stills.children) + pages))
            error += book.error * len(pages)
        yield from _add_stills(extra, book.stills, stills, made)
    table = timetable(appearances)
    obj = instancing.create_crowd_object(NAME, table, stills, made)
    bpy.context.scene.collection.objects.link(obj)
    last, shown = table.first + len(table.stills) - 1, sum(len(each.stills) for each in appearances)
    return Background(obj, table.first, last, len(appearances), len(stills.children), 100 * error / shown)


def _add_stills(extra: Extra, motion: Motion, stills: bpy.types.Collection, made: list[bpy.types.ID]) -> Work[None]:
    armature, rig = extra.armature, extra.rig
    poses = keys.solve_poses(armature, rig, keys.place_root(rig, motion, "hips"), extra.driven)
    held = {
        each.key: each.values[0]
        for each in held_controls.make_held_channels(armature, rig, extra.driven, [], np.zeros(1), set())
    }
    moment = object_state.read_state_before_take(armature, posed=True)
    moment = moment._replace(world=rig.place.matrix, values={**moment.values, **held})
    for n in range(len(motion)):
        made.append(still := bpy.data.collections.new(f"Still {len(stills.children):05}"))
        stills.children.link(still)
        objects = walkers.copy_character(armature, moment, extra.meshes, still.name)
        made += objects
        keys.apply_first_pose(
            objects[0], keys.BonePoses(poses.bones, poses.joints, poses.rotations[n:], poses.locations[n:])
        )
        objects[0].hide_viewport = objects[0].hide_render = True
        for obj in objects:
            still.objects.link(obj)
            for path in walkers.HIDDEN:
                if obj.driver_remove(path):
                    setattr(obj, path, False)
        yield Progress("Posing stills", n / len(motion))


def set_aside(objects: Sequence[bpy.types.Object], name: str) -> None:
    """Moves the objects, within this scene, to a new collection that no view layer evaluates."""
    scene, aside = bpy.context.scene, bpy.data.collections.new(name)
    moving = set(objects)
    for collection in (scene.collection, *scene.collection.children_recursive):
        for obj in moving.intersection(collection.objects):
            collection.objects.unlink(obj)
    for obj in objects:
        aside.objects.link(obj)
    scene.collection.children.link(aside)
    for layer in scene.view_layers:
        layer.layer_collection.children[aside.name].exclude = True
