"""The stills and the timetable of a background crowd."""

import numpy as np
import pytest
from making import BODY, samples
from stridepath.core.arrays import Z, norm
from stridepath.core.errors import StridepathError
from stridepath.core.motion import quat
from stridepath.core.planners.crowd.stills import flip_book, make_sketch
from stridepath.core.planners.crowd.timetable import NOBODY, Appearance, timetable
from stridepath.core.work import run


def shown(motions, most):
    rng = np.random.default_rng(0)
    sketches = [make_sketch(BODY, motion, len(motions), rng) for motion in motions]
    book = run(flip_book(BODY, sketches, most, rng))
    errors = []
    for motion, sketch, pages in zip(motions, sketches, book.pages, strict=True):
        turned = quat.rotate(quat.about(Z, sketch.headings)[:, None], book.stills.positions[pages])
        errors.append(norm(turned + sketch.centres[:, None] - motion.positions)[:, BODY.landmarks].mean())
    return book, errors


def test_a_few_stills_show_a_walk_wherever_it_goes_and_a_rare_wave_too():
    walk = samples()["walk"].motion
    walks = [walk.transform(quat.about(Z, angle)).translate(np.array([angle, 5, 2])) for angle in range(8)]
    book, errors = shown([*walks, samples()["wave"].motion], 80)
    assert len(book.stills) <= 80 and max(errors) < 0.015
    assert book.error == pytest.approx(np.mean(errors), rel=0.5)


def test_with_a_still_for_each_frame_it_is_exact():
    book, errors = shown([samples()["walk turn 90"].motion[:30]], 80)
    assert len(book.stills) == 30 and errors[0] < 1e-6


@pytest.mark.parametrize("seed", range(10))
def test_everyone_has_a_slot_to_themselves_and_no_slot_is_spare(seed):
    rng = np.random.default_rng(seed)
    spans = np.c_[rng.integers(-20, 60, 15), rng.integers(1, 30, 15)].tolist()
    everyone = [
        Appearance(first, rng.random((length, 3)), np.zeros(length), np.full(length, n))
        for n, (first, length) in enumerate(spans)
    ]
    table = timetable(everyone)
    for n, each in enumerate(everyone):
        rows, slots = np.nonzero(table.stills == n)
        assert len(set(slots)) == 1 and rows[0] + table.first == each.first
        assert np.allclose(table.places[rows, slots], each.places)
    before, after = table.stills[:-1], table.stills[1:]
    assert ((before == after) | (before == NOBODY) | (after == NOBODY)).all()
    busiest = max(sum(first <= frame <= first + length for first, length in spans) for frame in range(-20, 90))
    assert table.stills.shape[1] == busiest


def test_a_table_that_nodes_could_not_count_through_is_refused():
    walker = Appearance(1, np.zeros((100_000, 3)), np.zeros(100_000), np.zeros(100_000, np.int64))
    with pytest.raises(StridepathError, match="several parts"):
        timetable([walker] * 200)
