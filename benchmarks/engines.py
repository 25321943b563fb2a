"""The engines on the same work. A learned engine's set-up is its training, at normal effort."""

import numpy as np
from stridepath import api
from stridepath.core.engines.registry import find_engine
from stridepath.scene.library.engines import prepare_model
from timing import (
    FOLDER,
    FPS,
    MORE,
    clear,
    fill,
    minutes,
    peak_gb,
    show,
    show_slices,
    sliced,
    synthetic_files,
    timed,
    wave,
)

LEARNED = ("pfnn", "local_phase", "deep_phase", "vae", "moglow", "diffusion")
TURNS = np.radians(np.cumsum([0, 90, -90, 45, -135, 135, -45, 170, -60, 120, -170, 80]))


def drive(driver):
    """Mean seconds to settle within 15 degrees of each new direction, and the share of a frame that a step and
    its pose take.
    """
    speed, steps, track = driver.speeds[0], [], []
    for heading in np.repeat(TURNS, 4 * FPS):
        steps.append(
            timed(
                lambda heading=heading: (driver.step((speed * np.cos(heading), speed * np.sin(heading))), driver.pose())
            )[0]
        )
        track.append(complex(*driver.position))
    wrong = np.abs(np.angle(np.gradient(track) / np.exp(1j * np.repeat(TURNS, 4 * FPS)))) > np.radians(15)
    return np.mean([np.flatnonzero(np.r_[True, row])[-1] for row in wrong.reshape(len(TURNS), -1)[1:]]) / FPS, np.mean(
        steps
    ) * FPS


def arrays_in(value):
    if isinstance(value, np.ndarray):
        yield value
    elif isinstance(value, dict | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from arrays_in(part)
    elif hasattr(value, "__dict__"):
        yield from arrays_in({name: part for name, part in vars(value).items() if name != "library"})


def megabytes(value):
    return sum({id(array): array.nbytes for array in arrays_in(value)}.values()) / 2**20


def model(library, engine, tuning=api.Tuning()):
    built = api.run(library.built(afresh=False))
    return api.run(prepare_model(library.armature, built, find_engine(engine), tuning)).model


def megabytes_held(library, engine, tuning):
    """To drive, and the values to follow curves."""
    made = model(library, engine, tuning)
    if engine in LEARNED:
        return megabytes(made.trained), 0
    if engine != "field":
        return megabytes(made.tables if engine == "graph" else made.features), 0
    walk = made.library.find_gait("walk")
    return megabytes(made.steady.fields[walk, False]), megabytes(api.run(made.steady.field(walk, True)).values)


library, curve = api.import_clips(FOLDER), wave(30)
library.build()
print(
    "| Engine | Before fitting, cm | After, cm | Slide, cm/s | Times faster than it plays | Response, "
    "s | Step / frame | Set-up, s | Memory to drive, MB | Values for curves, MB |"
)
rows = [("graph", 1), ("matching", 1), ("field", 1), ("field", 4), ("field", 10), *((name, 1) for name in LEARNED)]
for engine, compression in rows:
    tuning = api.Tuning(compression=compression)
    setting_up, driver = sliced(api.driver.work(library, engine, label="walk", tuning=tuning))
    setting_up += sliced(
        api.follow_curve.work(library, api.create_curve([(0, 0), (0.3, 0)]), engine=engine, tuning=tuning)
    )[0]
    seconds, take = fill(library, curve, engine=engine, tuning=tuning)
    response, share = drive(driver)
    report = take.report
    memory, values = megabytes_held(library, engine, tuning)
    row = [
        report.path_error_after_cm,
        report.foot_slide_cm_s,
        report.duration_s / seconds,
        response,
        share,
        setting_up,
        memory,
        values,
    ]
    print(
        (f"| {engine}, every {compression}th | " if compression > 1 else f"| {engine} | ")
        + ("planned | " if engine in LEARNED else f"{report.path_error_before_cm:.2f} | ")
        + " | ".join(f"{value:.2f}" for value in row)
        + " |",
        flush=True,
    )
show("Peak memory, with all of them trained, GB", peak_gb(), "under 1")

clear()
files = synthetic_files(280)
fields_model = model(api.import_clips(files[:34]), "field")
for line, goal in ((False, "about 15"), (True, "about 90")):
    seconds, field = sliced(fields_model.steady.field(fields_model.library.find_gait(None), line))
    show(f"Learning the {'line' if line else 'direction'} task on 3 minutes, s", seconds, goal)
show("Its values for the line task, MB", megabytes(field.values))
show("Peak memory so far, GB", peak_gb(), "under 1")

clear()
library = api.import_clips(files[:30] + MORE if MORE else files)
driver = api.driver(library, "matching")
shares = [drive(driver)[1] for _ in range(12)]
show(f"Matching's step on {minutes(library):.0f} minutes / a 30 fps frame", np.mean(shares), "0.25 at most")
show("The same in the tenth minute of driving / in the first", shares[-1] / shares[0], "about 1")
show_slices()
