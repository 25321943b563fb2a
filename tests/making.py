"""Libraries, paths and measures for tests of the core."""

from dataclasses import replace
from functools import cache

import numpy as np
from stridepath.core.arrays import Y, Z, norm, to_xy
from stridepath.core.body.retarget import make_retargeter
from stridepath.core.clips.capture import CaptureFormat, find_usable_range
from stridepath.core.clips.clip import prepare_clip
from stridepath.core.clips.corpus import assemble_corpus
from stridepath.core.clips.labels import WALK
from stridepath.core.clips.reading import read_bvh, read_files
from stridepath.core.engines.contract import Store
from stridepath.core.engines.registry import find_engine
from stridepath.core.library.library import MotionLibrary
from stridepath.core.motion import bvh, quat
from stridepath.core.path.ground import make_level_ground
from stridepath.core.path.path import make_path
from stridepath.core.request.shorthand import checked_cues
from stridepath.core.request.shot import Clock, Shot
from stridepath.core.sample.clips import make_sample_clips
from stridepath.core.sample.figure import make_sample_body
from stridepath.core.take.performer import Performer
from stridepath.core.take.scheduling import shot_of_route
from stridepath.core.take.solve import solve
from stridepath.core.timeline.driver import start_steering
from stridepath.core.transitions.build import LOOSE, GraphSettings, build_graph, find_warnings
from stridepath.core.transitions.minima import index_minima, make_corpus_clouds
from stridepath.core.work import run

BODY = make_sample_body()
SMOOTH = {
    "slalom": lambda t: 20 * t + 2j * np.sin(4 * np.pi * t),
    "circle": lambda t: 2.5 * np.exp(1.9j * np.pi * t),
    "eight": lambda t: 5 * np.sin(1.9 * np.pi * t) + 2.5j * np.sin(3.8 * np.pi * t),
}


def points(line):
    line = np.asarray(SMOOTH[line](np.linspace(0, 1, 500)) if isinstance(line, str) else line, complex)
    return np.c_[line.real, line.imag]


@cache
def samples():
    return {sample.name.removeprefix("synthetic "): sample for sample in make_sample_clips(BODY)}


def walk_loop(in_place=True):
    """One exact cycle of the sample walk, its last frame the same as its first."""
    motion = samples()["walk"].motion
    hips = BODY.hips(motion.positions)
    cycle = motion.at(np.linspace(20, 20 + 30 / 0.99, 31))
    rotations, places = cycle.rotations.copy(), BODY.hips(cycle.positions) - hips[20] * [1, 0, 0]
    rotations[-1], places[-1, 1:] = rotations[0], places[0, 1:]
    places[:, 0] -= np.linspace(0, places[-1, 0], 31) * in_place
    return BODY.pose(rotations, places)


def library_from(motions, body=BODY, marks=None, settings=GraphSettings()):
    clips = [(prepare_clip(body, name, motion), (marks or {}).get(name, ())) for name, motion in motions.items()]
    corpus = run(assemble_corpus(body, clips, settings.mirror))
    clouds = run(make_corpus_clouds(corpus))
    minima = run(index_minima(corpus, clouds, LOOSE * settings.threshold)).minima
    graph = run(build_graph(corpus, clouds, minima, settings))
    return MotionLibrary.of(graph, tuple(run(find_warnings(graph))))


@cache
def sample_library(*names):
    return library_from({name: samples()[name].motion for name in names or samples()})


def _bent(motion, axis, degrees):
    rotations, upper = motion.rotations.copy(), BODY.skeleton.subtree(BODY.spine[0])
    rotations[:, upper] = quat.multiply(quat.about(axis, np.radians(degrees)), rotations[:, upper])
    return BODY.pose(rotations, BODY.hips(motion.positions))


def stooped(motion, degrees):
    return _bent(motion, Y, degrees)


def twisted(motion, degrees):
    return _bent(motion, Z, degrees)


@cache
def pack():
    """As a game has them: an idle, and gaits that only go straight on."""
    walk = walk_loop()
    motions = {"Idle": samples()["idle"].motion, "Walk": walk, "Run": samples()["run"].motion}
    return library_from(motions | {"Walk_Old": stooped(walk, 24), "Walk_Proud": stooped(walk, -10)})


def read(*files, **given):
    return run(read_files(files, read_bvh, CaptureFormat(**given), {}))


@cache
def real_library(*files, numbered=False):
    captures, _ = read(*files)
    body = captures[0].body
    motions = [
        make_retargeter(c.body, body)(c.motion[slice(*find_usable_range(c.motion, c.body.roles))]) for c in captures
    ]
    names = [str(n) if numbered else capture.name for n, capture in enumerate(captures)]
    return library_from(dict(zip(names, motions, strict=True)), body)


@cache
def model_of(library, name):
    engine = find_engine(name)
    return run(engine.prepare(library, engine.Settings(), Store()))


def performer(library, engine="graph", target=None, model=None):
    return Performer(
        library, engine, model or model_of(library, engine), make_retargeter(library.body, target or library.body)
    )


def follow(library, line, target=None, ground=None, closed=False, fps=30, engine="graph", model=None, cues=(), **shot):
    path = make_path(points(line), closed=closed)
    request = Shot(
        path, ground(path) if ground else make_level_ground(0), Clock(1, fps), checked_cues(cues, path), **shot
    )
    return run(solve(performer(library, engine, target, model), request))


def follow_timed(library, route, fps=30, engine="graph", seed=0, model=None):
    walker = performer(library, engine, model=model)
    shot = shot_of_route(walker, route, lambda _: make_level_ground(0), Clock(1, fps), seed)
    return run(solve(walker, shot)), shot.frame_start


def driver(library, engine, gaits=(WALK,), model=None):
    return run(start_steering(library, model or model_of(library, engine), gaits, 0j, 0.0))


def track(result, body=BODY):
    return to_xy(body.hips(result.motion.positions))


def speeds(result, body=BODY, fps=30):
    return np.abs(np.gradient(track(result, body))) * fps


def clips_of(result):
    return {source.clip for source in result.report.sources}


def slide(body, motion, fps=30):
    """In cm/s: the 90th percentile, over frames with a sole on the floor, of the stillest such sole.

    Uses no contacts.
    """
    soles = body.soles(motion).reshape(len(motion), -1, 3)
    down = np.maximum(soles[1:, :, 2], soles[:-1, :, 2]) < 0.004 * body.scale
    stillest = np.where(down, np.abs(np.diff(to_xy(soles), axis=0)), np.inf).min(axis=1)
    assert np.isfinite(stillest).mean() > 0.2, "the feet hardly touch the floor"
    return 100 * fps * np.percentile(stillest[np.isfinite(stillest)], 90)


def peak_acceleration(motion, fps=30):
    return norm(np.diff(motion.positions, 2, axis=0)).max() * fps**2


def write_bvh(path, motion, fps=30, skeleton=BODY.skeleton):
    """Y up and in centimetres."""
    path.write_text(
        bvh.write(skeleton, motion.at(np.arange((len(motion) - 1) * fps / 30 + 1e-6) * 30 / fps), fps), encoding="utf-8"
    )
    return path


def random_rotations(rng, *shape):
    values = rng.normal(size=(*shape, 4))
    return values / norm(values)[..., None]


def reshaped(skeleton, motion, rest):
    """The same motion on a skeleton whose rest pose is `skeleton` under the world rotations `rest`."""
    return skeleton.with_rest_pose(rest), replace(motion, rotations=quat.multiply(motion.rotations, quat.inverse(rest)))
