"""python3 benchmarks/fidelity.py BVH_FILE ...: compares the engines on what they make themselves, before planting.

A frozen pose that is slid along the planned track shows which figures owe nothing to a network.
"""

import argparse
from copy import copy
from pathlib import Path

import numpy as np
from own_motion import measure_distance, measure_repeats, measure_slides, print_head, print_row, travel

# isort: split
from making import driver, model_of, real_library
from stridepath.core.clips.cycles import find_steady_strides, find_whole_cycles
from stridepath.core.clips.frames import RATE, Frames
from stridepath.core.engines.audition import play_gait
from stridepath.core.engines.learned import LearnedEngine
from stridepath.core.engines.registry import ENGINES
from stridepath.core.engines.rollout import NetworkOutput, Rollout
from stridepath.core.learn.run import EFFORTS, TrainingRun
from stridepath.core.learn.strides import find_median_figures, measure_strides
from stridepath.core.learn.summary import describe_score
from stridepath.core.learn.training_clips import learnable_gaits
from stridepath.core.work import run

TURNS = np.radians(np.cumsum([0, 90, -90, 45, -135, 135, -45, 170, -60, 120, -170, 80]))
HOLD = 4 * RATE  # frames for which each direction is asked for
ON_COURSE = np.radians(15)


class FrozenRollout(Rollout):
    def __init__(self, trained, recent):
        self.pose = trained.code.poses(recent[-1:])[0]
        super().__init__(trained, self.pose, self.pose)

    def _predict_frame(self, trajectory):
        return NetworkOutput(self.pose, np.zeros(3), np.zeros(len(self.feet)))


def freeze(model):
    frozen = copy(model)
    frozen.start_rollout = lambda recent, trajectory, rank=0: FrozenRollout(model.trained, recent)
    return frozen


def prepare(library, engine, effort, folder):
    """An engine's model, which hands no gait over. A learned one is trained, unless the folder has its run."""
    if not isinstance(engine, LearnedEngine):
        return model_of(library, engine.name)
    file = folder and folder / f"{engine.name}.{effort}.model"
    if file and file.exists():
        training = TrainingRun.from_bytes(file.read_bytes())
    else:
        training = run(engine.begin(library, effort))
        run(engine.advance(library, training))
        if file:
            file.write_bytes(training.to_bytes())
    print(f"{engine.name}: {describe_score(training)}", flush=True)
    return run(engine.method.model(library, training))


def drive(library, model, gait):
    """The mean seconds until travel stays on each new course, and the frames that were made."""
    steering, headings = driver(library, None, [gait], model), np.repeat(TURNS, HOLD)
    for heading in headings:
        steering.step(library.gaits[gait].speed * np.exp(1j * heading))
    is_off = np.abs(np.angle(np.diff(steering.places) / np.exp(1j * headings))) > ON_COURSE
    delays = [np.flatnonzero(np.r_[True, row])[-1] for row in is_off.reshape(len(TURNS), HOLD)[1:]]
    return np.mean(delays) / RATE, Frames.concatenate(steering.frames)


def compare_engines(library, models):
    body, gait = library.body, library.find_gait(None)
    print_head(
        "", "Slide, cm/s", "From the capture, cm", "Played twice", "Response, s", "Slide when driven, 80th percentile"
    )
    clips = [clip.frames for clip in library.clips if clip.is_original and (clip.frames.label == gait).mean() > 0.8]
    slides = np.concatenate([measure_slides(body, frames) for frames in clips])
    print_row("The clips", f"{np.median(slides):.1f}", "", "", "", f"{np.percentile(slides, 80):.0f}")
    for name, model in models.items():
        slalom, straight = (travel(library, model, line, gait) for line in ("slalom", [0, 50]))
        response, driven = drive(library, model, gait)
        print_row(
            name,
            f"{np.median(measure_slides(body, slalom)):.1f}",
            f"{measure_distance(library, slalom):.1f}",
            f"{measure_repeats(body, straight):.0%}",
            f"{response:.2f}",
            f"{np.percentile(measure_slides(body, driven), 80):.0f}",
        )


def compare_strides(library, models, gait):
    def show(name, strides):
        if not strides:
            return print_row(name, "No regular steps", *[""] * 5)
        own = find_median_figures(measure_strides(library.body, strides))
        lengths = f"{100 * own.swing:.1f}", f"{100 * own.lift:.0f}"
        timing = f"{120 * own.cadence:.0f}", f"{own.flight:.0%}"
        return print_row(name, f"{np.degrees(own.lean):.0f}", *lengths, *timing, f"{own.jerk:.0f}")

    titles = "Lean, degrees", "Arm swing, cm", "Foot lift, cm", "Steps a minute", "In the air", "Jerk, m/s³"
    print_head(library.labels[gait], *titles)
    clips = [clip.frames for clip in library.clips if clip.is_original]
    show("Steady strides of the clips", [stride for frames in clips for stride in find_steady_strides(frames, gait)])
    if cycle := library.cycle(gait):
        show("Their typical cycle", [cycle.frames])
    for name, model in models.items():
        played = run(play_gait(library, model, gait))
        show(name, [played[first:last] for first, last in find_whole_cycles(played, gait)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--effort", choices=EFFORTS, default="normal")
    parser.add_argument("--engines", nargs="+", choices=[engine.name for engine in ENGINES])
    parser.add_argument("--models", type=Path, help="a folder in which trained models are kept for the next time")
    options = parser.parse_args()
    library = real_library(*options.files)
    engines = [engine for engine in ENGINES if not options.engines or engine.name in options.engines]
    models = {engine.name: prepare(library, engine, options.effort, options.models) for engine in engines}
    compare_engines(library, models | ({"A frozen pose": freeze(models["pfnn"])} if "pfnn" in models else {}))
    for gait in learnable_gaits(library):
        if gait in library.captured_labels:
            compare_strides(library, models, gait)


if __name__ == "__main__":
    main()
