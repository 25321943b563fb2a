from dataclasses import replace

import numpy as np
import pytest
from data import accad_walks, cmu_walks
from making import BODY, library_from, real_library, sample_library, samples
from random_walks import make_random_walks
from stridepath.core.arrays import to_xy
from stridepath.core.clips.corpus import ClipMark
from stridepath.core.clips.frames import WINDOW
from stridepath.core.clips.labels import IDLE, RUN, WALK
from stridepath.core.engines.graph.costs import GraphCosts
from stridepath.core.engines.graph.search import (
    SearchBudget,
    SearchRules,
    SearchStates,
    receding_horizon_search,
    search,
)
from stridepath.core.library.inspection import Inspection
from stridepath.core.transitions import forest, prune
from stridepath.core.transitions.build import GraphSettings
from stridepath.core.transitions.distance import SAMPLES, best_shift, best_turn, distance_table, distances, make_clouds
from stridepath.core.transitions.minima import extend_minima, index_minima, make_corpus_clouds, may_join
from stridepath.core.work import run


@pytest.mark.parametrize("seed", range(8))
def test_the_closed_form_equals_a_numerical_minimiser(seed):
    rng = np.random.default_rng(seed)
    points, places, headings = rng.normal(size=(20, 6, 3)), to_xy(rng.normal(size=(20, 3))), rng.uniform(-4, 4, 20)
    clouds = make_clouds(points, places, headings, np.array([0, 10]), 1)
    (a, az), (b, bz) = (
        ((to_xy(points) * np.exp(1j * headings)[:, None] + places[:, None])[n + SAMPLES], points[n + SAMPLES, :, 2])
        for n in (0, 10)
    )

    def rms(turn, x, y):
        return np.sqrt(np.mean(np.abs(b * np.exp(1j * turn) + x + 1j * y - a) ** 2 + (az - bz) ** 2))

    best, step = min(([turn, 0, 0] for turn in range(7)), key=lambda v: rms(*v)), 1.0
    while step > 1e-6:
        tried = min((best + step * move for move in np.r_[np.eye(3), -np.eye(3)]), key=lambda v: rms(*v))
        best, step = (tried, step) if rms(*tried) < rms(*best) else (best, step / 2)
    (turn,) = best_turn(clouds[:1], clouds[1:])
    shift = best_shift(clouds, 0, 1, turn)
    assert distances(clouds[:1], clouds[1:])[0] == pytest.approx(rms(*best), abs=1e-4)
    assert rms(turn, shift.real, shift.imag) == pytest.approx(rms(*best), abs=1e-4)
    assert distance_table(clouds, clouds)[0, 1] == pytest.approx(rms(*best), abs=1e-4)


def dense_library():
    return library_from({clip.name: clip.motion for clip in make_random_walks(BODY, 30, 5, np.random.default_rng(0))})


@pytest.mark.parametrize(
    "make", [dense_library, lambda: real_library(*cmu_walks()), lambda: real_library(*accad_walks())]
)
def test_the_index_finds_nearly_the_best_transition_of_nearly_every_frame(make):
    library = make()
    minima = run(index_minima(library, library.graph.clouds, library.graph.threshold)).minima
    assert share_found(library, minima, library.can_open_window & ~library.synthesized) >= 0.95


@pytest.mark.parametrize(
    "make", [dense_library, lambda: real_library(*cmu_walks()), lambda: real_library(*accad_walks())]
)
def test_clips_that_are_added_to_a_survey_find_nearly_their_best_transitions_too(make):
    library = make()
    limit = library.graph.threshold
    count = sum(not clip.synthesized for clip in library.clips) * 4 // 5
    end = library.bounds[count]
    earlier = replace(library, clips=library.clips[:count], frames=library.frames[:end], points=library.points[:end])
    known = run(index_minima(earlier, run(make_corpus_clouds(earlier)), limit))
    moved = np.where(earlier.clip_of == 1, -1, np.arange(end))
    minima = run(extend_minima(library, library.graph.clouds, limit, known, moved))
    fresh = (library.clip_of == 1) | (library.clip_of >= count)
    assert share_found(library, minima, library.can_open_window & ~library.synthesized & fresh) >= 0.95


def share_found(library, minima, asked):
    """Of the `asked` frames that have a transition: those whose best is nearly the best of all."""
    graph, limit, every = library.graph, library.graph.threshold, np.arange(len(library))
    found = np.full(len(library), np.inf)
    np.minimum.at(found, np.r_[minima.first, minima.second], np.tile(minima.distance, 2))
    held = []
    for frame in np.random.default_rng(0).choice(np.flatnonzero(asked), 400):
        lowest = distance_table(graph.clouds[frame : frame + 1], graph.clouds)[
            0, may_join(library, frame + 0 * every, every)
        ].min()
        held += [found[frame] <= 1.1 * lowest + 1e-3] * bool(lowest < limit)
    assert len(held) > 100
    return np.mean(held)


@pytest.mark.parametrize("count", [0, 1, forest.LEAF, forest.LEAF + 1, 5000])
def test_a_tree_takes_in_any_number_of_windows_that_are_unlike_its_own(count):
    rng = np.random.default_rng(count)
    sketches = rng.normal(size=(count + 3000, forest.DIMENSIONS)).astype("f4")
    sketches[count:] += 50
    own, added = np.arange(count), np.arange(count, len(sketches))
    tree = run(forest._grow_tree(sketches, own, rng))
    assert np.array_equal(np.sort(np.concatenate(tree.leaves())), own)
    spans = tree.spans[tree.leaf_of(sketches[tree.windows])]
    assert ((own < spans[:, 0]) | (own >= spans[:, 1])).sum() <= len(tree.leaves())  # one may lie on each plane
    leaves = run(forest.find_leaves_of_added(tree, own, sketches, added, rng))
    assert np.isin(added, np.concatenate(leaves)).all() and max(map(len, leaves)) <= 2 * forest.LEAF


@pytest.mark.parametrize("seed", range(20))
def test_components_and_shortest_ways_match_brute_force(seed):
    rng = np.random.default_rng(seed)
    count = rng.integers(2, 25)
    source, target, lengths = (
        np.sort(rng.integers(count, size=count * 3 // 2)),
        rng.integers(count, size=count * 3 // 2),
        rng.random(count * 3 // 2),
    )
    apart = np.where(np.eye(count), 0, np.inf)
    np.minimum.at(apart, (source, target), lengths)
    for via in range(count):
        apart = np.minimum(apart, apart[:, via, None] + apart[via])
    component, goal = run(prune.find_components(count, source, target)), np.arange(count) == 0
    assert np.array_equal(component[:, None] == component, np.isfinite(apart + apart.T))
    assert np.allclose(prune.shortest_distances(np.where(goal, 0, np.inf), source, target, lengths), apart[:, 0])
    assert np.array_equal(prune.can_reach(goal, source, target), np.isfinite(apart[:, 0]))


@pytest.mark.parametrize("seed", range(20))
def test_the_cores_that_reach_each_other_are_those_whose_nodes_do(seed):
    rng = np.random.default_rng(seed)
    labels, source, target = rng.integers(4, size=30), rng.integers(30, size=50), rng.integers(30, size=50)
    core = run(prune.find_cores(labels, np.ones(30), source, target, 1 << labels[source] | 1 << labels[target]))
    lasting = set(labels[core].tolist())
    expected = {
        (a, b)
        for a in lasting
        for b in lasting
        if prune.can_reach(core & (labels == b), source, target)[core & (labels == a)].any()
    }
    assert run(prune.find_connected_labels(labels, core, source, target)) == expected


def test_an_edge_has_the_labels_of_the_frames_that_it_plays():
    graph = sample_library().graph
    plays, labels = graph.edges.plays, graph.corpus.frames.label
    outgoing, incoming, _ = plays.sources(np.minimum(np.arange(1, plays.length.max() + 1)[:, None], plays.length))
    assert np.array_equal(graph.edges.labels, np.bitwise_or.reduce(1 << labels[outgoing] | 1 << labels[incoming]))


def test_a_very_long_cycle_needs_no_recursion():
    nodes = np.arange(50_000)
    assert np.ptp(run(prune.find_components(len(nodes), nodes, np.roll(nodes, -1)))) == 0


@pytest.fixture
def no_work_limit(monkeypatch):
    monkeypatch.setitem(search.__globals__, "_select_beam", lambda states, due, budget: due)


def best_route(*problem):
    return run(search(*problem))


def random_problem(seed):
    """A few edges from each node, and costs that depend on the whole walk so far."""
    rng, library = np.random.default_rng(seed), sample_library("walk", "walk veer 30", "walk turn 90")
    graph, priced = library.graph, GraphCosts(library)
    open_ = graph.core(WALK)[graph.edges.target] & (rng.random(len(graph.edges)) < 0.3 + ~graph.edges.plays.jumps)
    goal, extra = to_xy(rng.normal(size=3)), rng.random(len(graph.edges))

    def extend(states, edges):
        after = priced.advance(states, edges)
        return after._replace(cost=after.cost + extra[edges] + 0.3 * np.abs(after.place - goal))

    rules = SearchRules(
        graph,
        extend,
        lambda states: np.where(states.seconds > 1.7, np.abs(states.heading), np.inf),
        lambda _, edges: open_[edges],
    )
    return graph, SearchStates.starting(rng.choice(np.flatnonzero(graph.core(WALK)), 3)), rules, rng


def exhaustive(graph, states, rules, deepest=2.8):
    best = np.inf
    while len(states.node):
        owner, edges = np.nonzero(states.node[:, None] == graph.edges.source)
        fine = rules.allowed(states.pick(owner), edges)
        states = rules.extend(states.pick(owner[fine]), edges[fine])
        best = min(best, (states.cost + rules.finish(states)).min(initial=np.inf))
        states = states.pick(states.seconds < deepest)
    return best


@pytest.mark.parametrize("seed", range(8))
def test_with_no_work_limit_the_search_equals_exhaustive_search(seed, no_work_limit):
    graph, starts, rules, rng = random_problem(seed)
    rules = replace(
        rules, allowed=lambda states, edges, allowed=rules.allowed: allowed(states, edges) & (states.seconds < 1.9)
    )
    route = best_route(starts, rules, SearchBudget(), rng)
    assert route.cost == pytest.approx(exhaustive(graph, starts, rules))
    assert np.array_equal(graph.edges.source[route.edges], route.states.node[:-1])
    assert np.array_equal(graph.edges.target[route.edges], route.states.node[1:])


def test_variety_draws_near_the_best(no_work_limit):
    _, starts, rules, rng = random_problem(1)
    best = best_route(starts, rules, SearchBudget(), rng)
    drawn = [
        best_route(starts, rules, SearchBudget(variety=2), np.random.default_rng(seed % 6)).cost for seed in range(12)
    ]
    assert drawn[:6] == drawn[6:] and len(set(drawn)) > 1 and max(drawn) <= best.cost + 2


def test_the_frames_played_end_where_the_search_said():
    graph, priced = sample_library().graph, GraphCosts(sample_library())
    lasting = graph.core(WALK)[graph.edges.target]
    turning = SearchRules(
        graph,
        lambda states, edges: (after := priced.advance(states, edges))._replace(
            cost=after.cost + np.abs(after.place - 3j)
        ),
        lambda states: np.where(states.seconds >= 15, 0, np.inf),
        lambda _, edges: lasting[edges],
    )
    route = run(
        receding_horizon_search(
            SearchStates.starting(np.flatnonzero(graph.core(WALK))[:1]),
            turning,
            SearchBudget(),
            np.random.default_rng(0),
            15,
        )
    )
    places, headings = graph.edges.plays[route.edges].frames(graph.corpus).track()
    assert graph.edges.plays.jumps[route.edges].sum() > 3
    assert abs(places[-1] - route.states.place[-1]) < 1e-6 and abs(headings[-1] - route.states.heading[-1]) < 1e-6


def test_a_transition_carries_each_halfs_contacts_and_both_labels():
    graph = sample_library().graph
    source, plays = graph.corpus.frames, graph.edges.plays
    mixed = np.flatnonzero(plays.jumps & (source.label[plays.leave % len(source)] != source.label[plays.enter]))
    for edge in mixed[:20]:
        play = plays[edge : edge + 1]
        blend = play.frames(graph.corpus)[play.leave[0] - play.start[0] - 1 :][:WINDOW]
        wanted = np.r_[play.leave[0] + np.arange(WINDOW // 2), play.enter[0] + np.arange(WINDOW // 2, WINDOW)]
        assert np.array_equal(blend.contacts, source.contacts[wanted])
        assert all(graph.edges.labels[edge] >> source.label[end[0]] & 1 for end in (play.leave, play.enter))
    assert len(mixed)


def test_the_threshold_trades_quality_for_connectivity():
    motions = {name: samples()[name].motion for name in ("slow walk", "fast walk", "walk turn 90", "walk turn 135")}
    tight, loose = (library_from(motions, settings=GraphSettings(threshold)).graph for threshold in (0.015, 0.06))
    assert tight.captured_core(WALK).sum() < loose.captured_core(WALK).sum()


def test_pruning_warns_of_a_small_component_and_of_labels_out_of_reach():
    walk = samples()["walk"].motion
    library = library_from({"walk": walk, "run": samples()["run"].motion[:34]})
    assert any("of the 'run' frames" in warning for warning in library.warnings)
    crouching = BODY.pose(samples()["run"].motion.rotations[:, ::-1], BODY.hips(walk.positions))
    library = library_from(
        {"walk": walk, "odd": crouching},
        marks={"odd": [ClipMark(0, 999, "odd"), ClipMark(0, 999, leg=0), ClipMark(0, 999, leg=1)]},
    )
    assert any("'walk' cannot reach 'odd'" in warning for warning in library.warnings)
    assert {IDLE, WALK, RUN} <= set(sample_library().gaits) and not sample_library().warnings


def test_bans_remove_a_transition_or_a_range_and_the_inspector_says_so():
    motions = {name: samples()[name].motion for name in ("walk", "walk turn 90")}
    best = Inspection(library_from(motions)).transitions("walk", "walk turn 90")[0]
    after = Inspection(
        library_from(
            motions, marks={"walk turn 90": [ClipMark(60, 80, "banned")]}, settings=GraphSettings(bans=[best[:4]])
        )
    )
    assert best[:4] not in [transition[:4] for transition in after.transitions("walk", "walk turn 90")]
    assert (60, 79, "is banned") in after.dropped("walk turn 90")
