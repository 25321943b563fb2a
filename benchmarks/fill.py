"""Importing, building and filling, beside Blender's own importer and Bake Action."""

from dataclasses import replace
from unittest import mock

import bpy
import numpy as np
from stridepath import api
from stridepath.api.takes import Request
from stridepath.core.pose import pipeline
from stridepath.core.request.shot import Effort
from stridepath.scene.scratch import silence_output
from stridepath.scene.settings import TakeSettings
from timing import FOLDER, PACK, clear, fill, show, show_slices, sliced, timed, wave

with silence_output():
    theirs, _ = timed(lambda: [bpy.ops.import_anim.bvh(filepath=str(file)) for file in sorted(FOLDER.glob("*.bvh"))])
clear()
importing, library = sliced(api.import_clips.work(FOLDER))
building, _ = sliced(library.built())
show("Import and build / Blender's importer alone", (importing + building) / theirs, "under 1")

curve = wave(30)
seconds, take = fill(library, curve, 5)
show("30 m fill, times faster than it plays", take.report.duration_s / seconds, "50 or more")
bpy.context.view_layer.objects.active = take.armature
take.armature.select_set(True)
with silence_output():
    baking, _ = timed(
        lambda: bpy.ops.nla.bake(frame_start=1, frame_end=take.frame_end, only_selected=False, visual_keying=True)
    )
show("30 m fill / Blender's Bake Action", seconds / baking, "under 1")
with mock.patch.object(pipeline, "judge", wraps=pipeline.judge) as judge:
    fill(library, curve, 1)
checking = np.median([timed(lambda: pipeline.judge(*judge.call_args.args))[0] for _ in range(5)])
show("The check / 30 m fill", checking / seconds, "under 0.1")
show("300 m fill / 30 m fill", fill(library, wave(300))[0] / seconds, "12 at most")

cues = [
    api.Cue(0, wait=1),
    api.Cue(6, wait=2, facing=1.5),
    api.Cue(15, frame=700),
    api.Cue(20, label="walk"),
    api.Cue(29, wait=1),
]
directing, directed = fill(library, curve, cues=cues)
show("30 m with five cues, times faster than it plays", directed.report.duration_s / directing, "10 or more")

straight, gesture = api.create_curve([(0, 0), (30, 0)]), library.clips[0].name
cues = [
    api.Look((12, 4, 2), along=(2, 10)),
    api.Layer(gesture, parts="arms", along=(11, 18)),
    api.Reach(api.create_curve([(19, -0.35, 1), (29, -0.35, 1)]), along=(20, 28)),
]
acting, acted = fill(library, straight, 5, cues=cues)
show(
    "30 m with a look, a layer and a reach, times faster than it plays", acted.report.duration_s / acting, "50 or more"
)

with silence_output():
    bpy.ops.preferences.addon_enable(module="rigify")
    bpy.ops.object.armature_human_metarig_add()
    metarig = bpy.context.object
    bpy.ops.pose.rigify_generate()
for name, rig in (("a plain 159-bone rig", metarig), ("a generated Rigify rig", bpy.context.object)):
    show(f"Fill onto {name} / onto the library's own", fill(library, curve, 5, target=rig)[0] / seconds, "2 at most")


def sketch(curve, seed):
    request = Request(library, curve, settings=TakeSettings(seed))
    plan = request.plan((yield from request.character()))
    solver = plan.solver(plan.takes[0])
    return (yield from solver.perform(replace(solver.prepare_shot(), effort=Effort.DRAFT)))


bpy.data.batch_remove([metarig, bpy.context.object])
curve = wave(20)
show(
    "Live Update's first answer for all of 20 m, ms",
    1000 * np.median([sliced(sketch(curve, seed))[0] for seed in range(9)]),
    "100 at most",
)
if PACK:
    clear()
    seconds, take = fill(api.import_clips(PACK), wave(30), 5)
    show("30 m fill from a pack, times faster than it plays", take.report.duration_s / seconds, "100 or more")
show_slices()
