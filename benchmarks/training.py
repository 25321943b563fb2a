"""The phase engines' Normal training on the clips, and on ten times as many.

A run has a fixed number of steps, so its time is its set-up, which is timed whole, and so many steps, of which some are
timed. One whole run, of the slowest engine on the larger library, checks that sum.
"""

import re
import time
from dataclasses import replace

import numpy as np
from stridepath import api
from stridepath.core.engines.phased.engine import DEEP_PHASE, LOCAL_PHASE, PFNN
from stridepath.core.learn.training import train
from stridepath.core.work import ready
from timing import FOLDER, SCRATCH, clear, minutes, peak_gb, show, timed

TEMPOS = np.linspace(0.9, 1.1, 10)  # at which each file is copied, so that no two clips are the same
TIMED_STEPS = 200


def copies():
    for file in sorted(FOLDER.glob("*.bvh")):
        before, seconds, after = re.split(r"Frame Time:\s*(\S+)", file.read_text())
        for n, tempo in enumerate(TEMPOS):
            copy = SCRATCH / f"{file.stem}_{n:02}.bvh"
            copy.write_text(f"{before}Frame Time: {float(seconds) / tempo}{after}")
            yield copy


def set_up_and_steps(engine, library):
    """The seconds of each, in a whole run."""
    setting_up, run = timed(lambda: api.run(engine.begin(library)))
    stepping = 0
    for stage, steps in run.stages.items():
        began = time.process_time()
        lesson = api.run(engine.method.make_objective(library, run, stage))
        prepared = time.process_time()
        brief = replace(run, stages={stage: TIMED_STEPS}, losses=[], scores={}, moments={})
        api.run(train(brief, lambda _, lesson=lesson: ready(replace(lesson, held_out_loss=None))))
        setting_up += prepared - began
        stepping += (time.process_time() - prepared) * steps / TIMED_STEPS
    return setting_up, stepping


for files in ([FOLDER], list(copies())):
    clear()
    library = api.import_clips(files)
    built = api.run(library.built()).library
    for engine in (PFNN, LOCAL_PHASE, DEEP_PHASE):
        setting_up, stepping = set_up_and_steps(engine, built)
        show(
            f"Training {engine.name} on {minutes(library):.1f} minutes: set-up + steps, s",
            f"{setting_up:.0f} + {stepping:.0f} = {setting_up + stepping:.0f}",
            "about 180, on either",
        )
show("A whole run of deep_phase on the larger, s", timed(lambda: library.train("deep_phase"))[0], "as above")
show("Peak memory, GB", peak_gb(), "under 1")
