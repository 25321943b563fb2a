"""Takes that follow each other, and are changed, moved, locked and made again in order."""

import numpy as np
import pytest
from staging import box, heads, make_rig, places
from stridepath import api
from stridepath.core.arrays import norm

CORNERS = [(0, 0), (4, 0), (10, 0), (14, 2)]
PARTS = ("thigh.L", "thigh.R", "foot.L", "foot.R")


def play(rig, first, last):
    bones = api.bone_map(rig)
    return heads(rig, [bones[part] for part in PARTS], range(first, last + 1))


def assert_never_jumps(rig, last):
    swerves = norm(np.diff(play(rig, 1, last + 60), 2, axis=0)).max(axis=1)
    assert not (np.flatnonzero(swerves > 0.15) + 2).tolist()


class Sequence:
    """One character or a couple, along curves that each begin where the last ends."""

    def __init__(self, library, characters, curves):
        self.library, self.rigs = library, [make_rig() for _ in range(characters)]
        self.curves = [api.create_curve(CORNERS[n : n + 2]) for n in range(curves)]
        self.takes = {}

    def make(self, n, wait=0, pause=0, **options):
        start = 1 + pause + (self.takes[n - 1][0].frame_end if n else 0)
        options |= {"frame_start": start, "cues": [api.Cue(2, wait=wait)] if wait else []}
        if len(self.rigs) == 1:
            self.takes[n] = [api.follow_curve(self.library, self.curves[n], self.rigs[0], **options)]
        else:
            self.takes[n] = api.together(self.library, self.curves[n], self.rigs, **options)
        assert all(take.frame_start == start for take in self.takes[n])
        return self.takes[n][0]


@pytest.mark.parametrize(("characters", "waits"), [(1, (1, 5)), (1, (4, 1)), (2, (1, 14))])
def test_locked_frames_move_with_a_take_whose_forerunner_has_changed(characters, waits, library):
    sequence = Sequence(library, characters, 2)
    sequence.make(0, waits[0], end_standing=True)
    old = sequence.make(1)
    first = old.frame_start + 80
    locked = [play(rig, first, first + 25) for rig in sequence.rigs]
    sequence.make(0, waits[1], end_standing=True)
    sequence.make(1, lock=(first, first + 25))
    for take, was in zip(sequence.takes[1], locked, strict=True):
        assert take.moved(first) - take.frame_start == pytest.approx(80, abs=10 * (characters - 1))
        assert play(take.armature, take.moved(first), take.moved(first + 25)) == pytest.approx(was, abs=1e-4)
        assert_never_jumps(take.armature, take.frame_end)


@pytest.mark.parametrize("characters", [1, 2])
def test_a_take_that_is_started_later_within_its_old_frames_leaves_none_of_them(characters, library):
    sequence = Sequence(library, characters, 1)
    sequence.make(0)
    take = sequence.make(0, pause=50, start_standing=True)
    assert np.ptp(play(take.armature, 1, 50), axis=0).max() < 1e-5
    assert_never_jumps(take.armature, take.frame_end)


def test_a_take_that_is_moved_finds_its_cup_where_its_last_go_did(library):
    rig, curve, cup = make_rig(), api.create_curve(CORNERS[:2]), box((1.3, -0.35, 0.9), (1.4, -0.25, 1))
    cues = [api.Cue(1, wait=1.5), api.Carry(cup, along=(1, 4))]
    take = api.follow_curve(library, curve, rig, cues=cues)
    way = places(cup, range(1, take.frame_end))
    for start, lock in ((150, None), (20, (150, 280))):
        api.follow_curve(library, curve, rig, cues=cues, frame_start=start, lock=lock)
        assert places(cup, start + np.arange(len(way))) == pytest.approx(way, abs=0.1)


@pytest.mark.faults("jump")
def test_the_check_finds_a_jump_from_the_take_before(library):
    sequence = Sequence(library, 1, 3)
    sequence.takes[1] = [sequence.make(0)]
    take = sequence.make(2)
    assert [(fault.frame, fault.kind) for fault in take.report.faults] == [(take.frame_start, "jump")]


def test_a_jump_into_a_take_that_is_not_made_again_yet_is_remarked_on(library):
    sequence = Sequence(library, 1, 2)
    sequence.make(0, 1.5)
    later = sequence.make(1).action.name
    assert not any("jumps" in note for note in sequence.make(0, 1.5).report.notes)
    remarks = [note for note in sequence.make(0, 3).report.notes if "jumps" in note]
    assert [later in note for note in remarks] == [True]


@pytest.mark.parametrize("seed", [3, 4, 14, 24])
def test_takes_that_are_changed_and_made_again_in_order_never_jump(seed, library):
    random = np.random.default_rng(seed)
    count = int(random.integers(2, 4))
    sequence = Sequence(library, 1 + (seed % 3 == 2), count)
    stands, waits = (random.random(count) < 0.6).tolist(), [0] * count
    for changed in (0, *random.integers(count, size=2).tolist()):
        for n in range(changed, count):
            lock = None
            if n == changed:
                waits[n] = int(random.choice([0, 1, 3, 9]))
            elif n in sequence.takes and random.random() < 0.7:
                old = sequence.takes[n][0]
                first = max(int(random.integers(old.frame_start - 20, old.frame_end - 20)), old.frame_start)
                lock = first, first + 20
            pause = int(random.choice([0, 0, 20])) if n == 0 or stands[n - 1] else 0
            options = {"start_standing": n == 0, "end_standing": stands[n], "seed": int(random.integers(3))}
            take = sequence.make(n, waits[n], pause, lock=lock, **options)
        for rig in sequence.rigs:
            assert_never_jumps(rig, take.frame_end)
