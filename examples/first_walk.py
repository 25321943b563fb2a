"""The main job: clips in, a curve, a keyframed walk out. Leaves first_walk.blend and first_walk.png.

With the add-on installed:  blender --background --python examples/first_walk.py -- [FOLDER [CLIPS ...]]
Without it:                 python3 tools/run.py examples/first_walk.py [FOLDER [CLIPS ...]]
"""

import sys
from pathlib import Path

import bpy
from bl_ext.user_default.stridepath import api

words = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else sys.argv[1:] * (sys.argv[0].endswith(".py"))
folder, clips = Path(words[0] if words else "out"), words[1:]
folder.mkdir(parents=True, exist_ok=True)
bpy.data.batch_remove(list(bpy.data.objects))

library = api.import_clips(clips) if clips else api.load_sample(mannequin=False)
api.add_mannequin(library.armature)
curve = api.create_curve([(0, 0), (3, 0.3), (5, 2.5), (3.5, 5), (0.5, 5.5)], bezier=True)
take = api.follow_curve(library, curve, start_standing=True, end_standing=True)
print(take.report)

bpy.context.scene.frame_end = take.frame_end
print("Wrote", api.export(take, folder / "first_walk.blend"))
print("Wrote", api.preview(take, folder / "first_walk.png"))
