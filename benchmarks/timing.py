"""What the sections share."""

import resource
import sys
import time
from pathlib import Path

import bpy
import numpy as np
from stridepath import api
from stridepath.core.motion import bvh
from stridepath.core.sample.figure import make_sample_body

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))
from random_walks import make_random_walks

FOLDER, SCRATCH = Path(sys.argv[1]), Path(sys.argv[2])
MORE = sorted(Path(sys.argv[3]).glob("*.bvh")) if sys.argv[3] else []
PACK = sys.argv[4]
FPS = 30
slices = {}


def show(what, figure, goal=""):
    print(f"| {what} | {figure if isinstance(figure, str) else f'{figure:.3g}'} | {goal} |", flush=True)


def clear():
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.actions, *bpy.data.collections])
    bpy.context.scene.render.fps = FPS


def timed(call):
    """In processor seconds, which other programs on the machine do not add to."""
    began = time.process_time()
    result = call()
    return time.process_time() - began, result


def sliced(work):
    """Like `timed` for a job's generator, noting the longest wait for each stage's progress."""
    last = [time.process_time()]

    def watch(progress):
        now = time.process_time()
        slices[progress.stage], last[0] = max(slices.get(progress.stage, 0), now - last[0]), now

    seconds, result = timed(lambda: api.run(work, watch))
    watch(api.Progress("the last step", 1))
    return seconds, result


def show_slices():
    stage = max(slices, key=slices.get)
    show("Longest slice, ms", f"{1000 * slices[stage]:.0f} ({stage.lower()})", "about 100")
    print("  ", {stage: round(1000 * seconds) for stage, seconds in slices.items() if seconds > 0.1}, file=sys.stderr)


def fill(library, curve, tries=3, **options):
    """The median of several seeds: seconds and take."""
    runs = [sliced(api.follow_curve.work(library, curve, seed=seed, **options)) for seed in range(tries)]
    return sorted(runs, key=lambda run: run[0])[tries // 2]


def wave(metres):
    """A slalom of this length."""
    x = np.arange(0, metres, 0.05)
    y = 2 * np.sin(2 * np.pi * x / 10)
    within = np.cumsum(np.hypot(0.05, np.gradient(y))) <= metres
    return api.create_curve(np.c_[x, y][within])


def synthetic_files(count, seconds=5.4):
    body, files = make_sample_body(), []
    for clip in make_random_walks(body, count, seconds, np.random.default_rng(0)):
        files.append(SCRATCH / f"{clip.name}.bvh")
        files[-1].write_text(bvh.write(body.skeleton, clip.motion, FPS))
    return files


def minutes(library):
    return sum((clip.end - clip.start) / clip.fps for clip in library.clips if clip.enabled) / 60


def peak_gb():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)


clear()
