from dataclasses import astuple, replace

import numpy as np
import pytest
from making import BODY, samples
from stridepath.core import bulk
from stridepath.core.clips import corpus as assembly
from stridepath.core.clips.clip import prepare_clip
from stridepath.core.clips.corpus import assemble_corpus
from stridepath.core.transitions import minima, prune
from stridepath.core.transitions.edges import Links
from stridepath.core.transitions.minima import make_corpus_clouds
from stridepath.core.work import run


@pytest.fixture(scope="module")
def clips():
    return {name: prepare_clip(BODY, name, samples()[name].motion) for name in ("idle", "walk", "run")}


def assembled(clips, body=BODY, earlier=None):
    corpus = run(assemble_corpus(body, [(clip, ()) for clip in clips.values()], True, earlier[0] if earlier else None))
    return corpus, run(make_corpus_clouds(corpus, earlier))


def trimmed(clip):
    return replace(clip, frames=clip.frames[5:], origin=clip.origin[5:])


def nudged(clip, field):
    values = getattr(clip.frames, field).copy()
    values[20] += 0.01
    return replace(clip, frames=replace(clip.frames, **{field: values}))


@pytest.mark.parametrize("change", ["trim", "rotations", "hips", "step", "turn", "body"])
def test_an_earlier_corpus_changes_nothing_of_the_result(change, clips):
    body, now = BODY, dict(clips)
    if change == "body":
        body = replace(BODY, skeleton=replace(BODY.skeleton, rest=1.1 * BODY.skeleton.rest))
    else:
        now["walk"] = trimmed(clips["walk"]) if change == "trim" else nudged(clips["walk"], change)
    corpus, clouds = assembled(now, body, assembled(clips))
    fresh_corpus, fresh_clouds = assembled(now, body)
    assert np.array_equal(corpus.points, fresh_corpus.points)
    assert all(map(np.array_equal, astuple(clouds), astuple(fresh_clouds)))


def test_unchanged_clips_are_not_posed_again(clips, monkeypatch):
    earlier, posed, clouded = assembled(clips), [], []
    pose, cloud = assembly.find_landmark_points, minima.make_clouds
    monkeypatch.setattr(assembly, "find_landmark_points", lambda *given: posed.append(len(given[1])) or pose(*given))
    monkeypatch.setattr(minima, "make_clouds", lambda *given: clouded.append(len(given[0])) or cloud(*given))
    corpus, _ = assembled(clips | {"run": trimmed(clips["run"])}, earlier=earlier)
    changed = 2 * (len(clips["run"].frames) - 5)
    assert changed <= sum(posed) <= changed + corpus.synthesized.sum()
    assert changed <= sum(clouded) <= changed + corpus.synthesized.sum()


@pytest.mark.parametrize("seed", range(30))
def test_a_core_is_the_weightiest_set_of_nodes_that_all_reach_each_other(seed):
    rng, count = np.random.default_rng(seed), 24
    labels, weights = rng.integers(2, size=count), rng.uniform(1, 2, count)
    source, target = rng.integers(count, size=(2, rng.integers(10, 120)))
    reach = np.zeros((count, count), bool)
    reach[source, target] = labels[source] == labels[target]
    for node in range(count):
        reach |= reach[:, [node]] & reach[[node]]
    mutual, expected = reach & reach.T, np.zeros(count, bool)
    for label in np.unique(labels):
        own = mutual[labels == label]
        expected |= own[(own * weights).sum(axis=1).argmax()]
    core = run(prune.find_cores(labels, weights, source, target, 1 << labels[source] | 1 << labels[target]))
    assert np.array_equal(core, expected)


def test_gathering_parts_is_joining_them():
    parts = [Links(*np.random.default_rng(0).integers(9, size=(3, rows))) for rows in (3, 0, 5)]
    gathered, joined = run(bulk.concatenate_lazily(iter(parts), 8, "")), run(bulk.concatenate(parts, ""))
    assert all(map(np.array_equal, astuple(gathered), astuple(joined)))
