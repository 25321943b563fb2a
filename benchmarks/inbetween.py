"""In-betweens on clips that the denoiser never saw, beside interpolation and the nearest captured stretch."""

import time

import numpy as np
from stridepath import api
from stridepath.core.arrays import norm, to_xy, to_xyz
from stridepath.core.body.retarget import make_retargeter
from stridepath.core.engines.diffusion.engine import DIFFUSION
from stridepath.core.engines.diffusion.pose_code import WorldPoses
from stridepath.core.generate.inbetween import Inbetweening
from stridepath.core.motion import quat
from stridepath.core.request.shot import Clock
from stridepath.scene.library.engines import prepare_model
from timing import FOLDER, FPS, peak_gb, show, timed

BEFORE, AFTER = 10, 2  # frames that are kept on either side of a gap
EVERY = 6  # one file in so many is left out of training
SPACING = 20  # frames from one test to the next


def captured(corpus, mirrored):
    clips = [clip.frames for clip in corpus.clips if not clip.synthesized and (mirrored or not clip.mirrored)]
    return [corpus.body.pose(*frames.to_world(*frames.track())) for frames in clips]


def interpolated(body, motion, kept):
    """As Blender does between linear keys: each joint in its parent's space."""
    skeleton, rows = body.skeleton, np.flatnonzero(kept)
    at, poses = np.interp(np.arange(len(kept)), rows, np.arange(len(rows))), motion[rows]
    local = quat.multiply(quat.inverse(poses.rotations[:, list(skeleton.parents)]), poses.rotations)
    tops = np.array(skeleton.parents) < 0
    local[:, tops] = poses.rotations[:, tops]
    rotations = skeleton.forward(np.zeros_like(motion.positions), quat.sample(local, at)).rotations
    return body.pose(rotations, body.hips(poses.at(at).positions))


def stretches(body, motions, length, spacing):
    """(n, length, landmarks, 3), each as seen from the last frame before its gap."""
    found = []
    for motion in motions:
        poses, points = WorldPoses.of(body, motion), motion.positions[:, body.landmarks]
        for first in range(0, len(motion) - length + 1, spacing):
            last, own = first + BEFORE - 1, points[first : first + length]
            found.append(to_xyz(to_xy(own - poses.hips[last]) * np.exp(-1j * poses.facing[last]), own[..., 2]))
    return np.array(found, np.float32)


def nearest(known, truth, kept):
    """The stretch most like the kept frames, with what it misses each end by faded across the gap."""
    best = known[np.square(known[:, kept] - truth[kept]).sum(axis=(1, 2, 3)).argmin()]
    before, after = (truth - best)[[BEFORE - 1, -AFTER]]
    share = np.interp(np.arange(len(kept)), (BEFORE - 1, len(kept) - AFTER), (0, 1))[:, None, None]
    return best + before + (after - before) * share


def measure(model, unseen, gap):
    body, length = model.library.body, BEFORE + gap + AFTER
    kept = ~np.isin(np.arange(length), BEFORE + np.arange(gap))
    known, errors = stretches(body, captured(model.library, mirrored=True), length, 1), []
    for motion in unseen:
        for first in range(0, len(motion) - length + 1, SPACING):
            truth = motion[first : first + length]
            plain = interpolated(body, truth, kept)
            made = api.run(
                Inbetweening(model, make_retargeter(body, body), plain, kept, Clock(1, FPS)).result(0)
            ).motion
            (seen,) = stretches(body, [truth], length, 1)
            misses = [(each.positions - truth.positions)[:, body.landmarks] for each in (plain, made)]
            errors.append([norm(miss[~kept]).mean() for miss in (*misses, nearest(known, seen, kept) - seen)])
    plain, made, found = np.mean(errors, axis=0)
    goal = f"under the nearest captured stretch's {found / plain:.2f}" + (", and 0.6" if gap == 30 else "")
    show(f"Error in a {gap}-frame gap / interpolation's", made / plain, goal)


def main():
    files = sorted(FOLDER.glob("*.bvh"))
    left_out = files[2::EVERY]
    library, other = api.import_clips([file for file in files if file not in left_out]), api.import_clips(left_out)
    built, tests = (api.run(each.built()) for each in (library, other))
    began = time.process_time()
    model = api.run(prepare_model(library.armature, built, DIFFUSION, api.Tuning())).model
    show("Training the denoiser, processor seconds", time.process_time() - began, "about 300")
    show("Peak memory, GB", peak_gb(), "under 1")
    onto_library = make_retargeter(tests.library.body, built.library.body)
    unseen = [onto_library(motion) for motion in captured(tests.library, mirrored=False)]
    for gap in (5, 15, 30):
        measure(model, unseen, gap)
    take = api.follow_curve(library, api.create_curve([(0, 0), (6, 0)]))
    show("Filling a 2 s gap, s", timed(lambda: api.inbetween(library, take.armature, [30, 91]))[0], "under 1")


main()
