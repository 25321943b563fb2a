"""The requests that record.py makes. They need only the sample, and models that are trained for a few steps."""

from collections.abc import Callable, Sequence
from typing import Any

import bpy
import numpy as np
from stridepath import api
from stridepath.api import Carry, Cue, Face, HandPose, Layer, Look, Pose, Reach, Sit
from stridepath.core.learn.run import EFFORTS

EFFORTS["normal"] = 0.02  # a model need not be good to show a change

Point = Sequence[float]
Made = api.Take | list[api.Take]


class Stage:
    """The sample, a pack of three of its clips, and whatever a request adds to the scene."""

    def __init__(self) -> None:
        bpy.data.batch_remove(list(bpy.data.objects))
        bpy.context.scene.render.fps = 30
        self.library = api.load_sample(mannequin=False)
        self.lasting = {self.library.armature}
        clips = [self.library.clips[f"synthetic {name}"].action for name in ("idle", "walk", "run")]
        self.pack = api.library_from_actions(self.rig(), clips)
        self.lasting.add(self.pack.armature)

    def clear(self) -> None:
        bpy.data.batch_remove([*(set(bpy.data.objects) - self.lasting), *bpy.data.collections])
        bpy.context.scene.render.fps = 30
        bpy.context.scene.frame_set(1)
        for rig in self.lasting:
            _reset(rig)

    def rig(self, size: float = 1.0) -> bpy.types.Object:
        source = self.library.armature
        rig = bpy.data.objects.new("Rig", source.data.copy())
        rig.scale = (size,) * 3
        bpy.context.scene.collection.objects.link(rig)
        bpy.context.view_layer.update()
        return rig

    def walk(self, *cues: Any, metres: float = 8, **options: Any) -> api.Take:
        library = options.pop("library", self.library)
        return api.follow_curve(library, options.pop("curve", None) or line(metres), cues=cues, **options)


def _reset(rig: bpy.types.Object) -> None:
    rig.animation_data_clear()
    rig.matrix_basis.identity()
    for bone in rig.pose.bones:
        bone.matrix_basis.identity()


def line(metres: float) -> bpy.types.Object:
    return api.create_curve([(0, 0), (metres, 0)])


def bends() -> bpy.types.Object:
    return api.create_curve([(0, 0), (3, 1), (5, 4), (2, 6)], bezier=True)


def ring() -> bpy.types.Object:
    return api.create_curve([(3, 0), (0, 3), (-3, 0), (0, -3)], cyclic=True, bezier=True)


def box(low: Point, high: Point) -> bpy.types.Object:
    bpy.ops.mesh.primitive_cube_add(size=1, location=np.add(low, high) / 2)
    bpy.context.object.scale = np.subtract(high, low)
    return bpy.context.object


def room(*things: bpy.types.Object) -> bpy.types.Collection:
    ground = bpy.data.collections.new("Room")
    for thing in (box((-6, -6, -0.2), (14, 8, 0)), *things):
        ground.objects.link(thing)
    return ground


def stairs() -> bpy.types.Collection:
    return room(*(box((3 + 0.3 * n, -2, 0), (14, 2, 0.16 * (n + 1))) for n in range(6)))


def pillar() -> bpy.types.Collection:
    return room(box((3.8, 0.1, 0), (4.2, 0.5, 2.5)))


def errand() -> list[Any]:
    cup, table = box((2.26, -0.3, 0.9), (2.34, -0.22, 1)), box((5.1, -0.8, 0), (5.7, -0.3, 0.9))
    return [Cue(2, wait=1), Cue(5, wait=1), Carry(cup, table, along=(2, 5))]


def sit() -> Sit:
    return Sit(4, box((3.78, 0.8, 0), (4.22, 1.24, 0.45)), wait=1)


def pose(stage: Stage, clip: str, frame: int, at: float) -> Pose:
    return Pose(stage.library.clips[f"synthetic {clip}"].action, frame, at)


def locked(stage: Stage, *cues: Any) -> api.Take:
    curve = line(8)
    stage.walk(*cues, curve=curve)
    return stage.walk(*cues, curve=curve, lock=(60, 100), seed=1)


def polished(stage: Stage) -> api.Take:
    curve = bends()
    return stage.walk(curve=curve, polish=stage.walk(curve=curve), seed=1)


def at_24_fps(stage: Stage) -> api.Take:
    bpy.context.scene.render.fps = 24
    return stage.walk(Cue(4, wait=1), curve=bends())


def driven(stage: Stage, **options: Any) -> api.Take:
    driver = api.driver(options.pop("library", stage.library), **options)
    for velocity in np.repeat([(1.2, 0), (0, 3), (0, 0)], 45, axis=0):
        driver.step(velocity)
    return driver.bake()


def leader(stage: Stage) -> bpy.types.Object:
    return stage.walk(Cue(4, wait=1), output=api.Output("object")).armature


def pair(stage: Stage) -> list[bpy.types.Object]:
    return [stage.rig(), stage.rig(0.8)]


REQUESTS: dict[str, Callable[[Stage], Made]] = {
    **{
        f"{engine} bends": lambda s, engine=engine: s.walk(curve=bends(), engine=engine)
        for engine in ("graph", "matching", "pfnn", "vae", "moglow", "diffusion")
    },
    "field line": lambda s: s.walk(library=s.pack, engine="field"),
    "curve standing": lambda s: s.walk(start_standing=True, end_standing=True),
    "curve slow": lambda s: s.walk(speed=0.6, metres=4),
    "curve fast": lambda s: s.walk(speed=1.8),
    "curve run": lambda s: s.walk(Cue(3, label="run"), metres=14),
    "curve mark": lambda s: s.walk(Cue(5, frame=220)),
    "curve too soon": lambda s: s.walk(Cue(7, frame=10)),
    "curve turn": lambda s: s.walk(Cue(4, wait=1, facing=2.5)),
    "curve range": lambda s: s.walk(Cue(label="idle", frames=(80, 120))),
    "curve clip": lambda s: s.walk(Cue(3, clip="synthetic wave")),
    "curve loop": lambda s: s.walk(curve=ring(), loop=True),
    "curve 24 fps": at_24_fps,
    "curve child": lambda s: s.walk(curve=bends(), target=s.rig(0.6)),
    "curve few keys": lambda s: s.walk(output=api.Output("object", tolerance=0.01)),
    "pack stops": lambda s: s.walk(Cue(0, wait=1), Cue(4, wait=1, facing=-2.0), library=s.pack),
    "pack run": lambda s: s.walk(library=s.pack, curve=bends(), label="run", end_standing=True),
    "pack matching": lambda s: s.walk(Cue(2, label="run"), Cue(7, wait=1), library=s.pack, engine="matching"),
    "set stairs": lambda s: s.walk(ground=stairs()),
    "set run on stairs": lambda s: s.walk(ground=stairs(), label="run"),
    "set stop on stairs": lambda s: s.walk(Cue(3.75, wait=1), ground=stairs()),
    "set pillar": lambda s: s.walk(ground=pillar()),
    "set wall": lambda s: s.walk(ground=room(box((4, -6, 0), (4.1, 8, 2.5)))),
    "set route": lambda s: s.walk(curve=api.find_route((0, 0.3, 0), (8, 0.3, 0), ground := pillar()), ground=ground),
    "act face": lambda s: s.walk(Face((4, 3, 1.5), along=(2, 6))),
    "act look": lambda s: s.walk(Look((6, 3, 2), along=(1, 4))),
    "act layer": lambda s: s.walk(Layer("synthetic wave", parts="arm.R", along=(2, 6)), HandPose("fist")),
    "act reach": lambda s: s.walk(Cue(4, wait=2), Reach((4.4, -0.3, 1.2), along=(4, 4))),
    "act low reach": lambda s: s.walk(Cue(4, wait=3), Reach((4.4, -0.2, 0.3), along=(4, 4))),
    "act far reach": lambda s: s.walk(Cue(4, wait=1), Reach((4, 0, 4), along=(4, 4))),
    "act carry": lambda s: s.walk(*errand()),
    "act sit": lambda s: s.walk(sit()),
    "act sit and look": lambda s: s.walk(sit(), Look((4, -3, 1), along=(4, 4)), ground=room()),
    "act stride pose": lambda s: s.walk(pose(s, "walk", 40, 4)),
    "act standing pose": lambda s: s.walk(pose(s, "wave", 40, 4)),
    "again lock": locked,
    "again lock in a carry": lambda s: locked(s, *errand()),
    "again after": lambda s: s.walk(curve=api.create_curve([(8, 0), (11, 2)]), after=s.walk().action),
    "again polish": polished,
    "company together": lambda s: api.together(s.library, bends(), pair(s), cues=[Cue(4, wait=1)]),
    "company file": lambda s: api.together(s.library, line(8), pair(s), single_file=True, ground=stairs()),
    "company meet": lambda s: api.meet(s.library, line(8), pair(s)),
    "company follow": lambda s: api.follow_leader(s.library, leader(s), [s.rig()]),
    "crowd": lambda s: api.crowd(s.library, line(8), 3),
    "crowd held": lambda s: api.crowd(s.pack, line(8), 4, width=4, hold=(1, 90), standing=0.5, groups=0.5),
    "crowd redone": lambda s: api.redo_walker(s.library, api.crowd(s.library, line(6), 1)[0].armature),
    "route": lambda s: api.follow_routes(s.library, leader(s)),
    "agents": lambda s: api.simulate(s.library, [api.Agent((0, 0), (5, 0)), api.Agent((5, 1), (0, 1))], seconds=6),
    "free drive": driven,
    "free drive pack": lambda s: driven(s, library=s.pack, engine="graph", ground=pillar()),
    "free wander": lambda s: api.wander(s.library, 4),
    "free wander in a room": lambda s: api.wander(s.library, 6, ground=room(box((-6, -2.1, 0), (14, -2, 2.5)))),
    "free join": lambda s: api.join_clips(s.library, "synthetic walk", "synthetic run"),
    "free clean": lambda s: api.clean_up_clip(s.library, clip="synthetic walk turn 90"),
    "words": lambda s: api.from_words(s.library, "wave", 2),
    "words prompt": lambda s: s.walk(api.Prompt("wave", "arm.R", along=(1, 3)), engine="diffusion", metres=4),
    "inbetween": lambda s: api.inbetween(s.library, s.walk(metres=3).armature, [10, 25, 50]),
}
