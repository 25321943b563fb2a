"""A script's text and its beats."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from making import library_from, samples, stooped
from stridepath.core.errors import StridepathError
from stridepath.core.planners.script.beats import OPENING, Beat, BeatKind, list_cast, seed_beats
from stridepath.core.planners.script.grammar import TIMED, Vocabulary, read_script
from stridepath.core.planners.script.writing import write_script
from stridepath.core.request.acting import Look
from stridepath.core.request.cues import StopAndFace

CAST = ["Anna", "Ben", "Old Tom", "guard.001"]
THINGS = ["Cup", "Far Chair", "Door to Hall", "Table", "Path", "Walk", "Mr. Coat #2", "Gate 5 s", "side_table"]


@pytest.fixture(scope="module")
def read():
    motions = {name: samples()[name].motion for name in ("idle", "walk", "run", "wave")}
    library = library_from(motions | {"walk old": stooped(motions["walk"], 24)})
    vocabulary = Vocabulary(CAST, CAST + THINGS, lambda _: library, lambda name: SimpleNamespace(name=name))
    return lambda text: read_script(text, vocabulary)


def anna(kind, *targets, **more):
    return Beat(BeatKind(kind), ("Anna",), *targets, **more)


@pytest.mark.parametrize(
    ("sentence", "beat"),
    [
        ("Anna is sitting on the far chair", anna("is sitting", "Far Chair")),
        ("anna walks to Door to Hall.", anna("goes", "Door to Hall", gait="walk")),
        ("Anna runs quickly along Path by frame 300", anna("goes", gait="run", pace=1.2, curve="Path", frame=300)),
        ("Anna walks old to Ben slowly", anna("goes", "Ben", gait="walk", style="old", pace=0.75)),
        ("Anna walks back to the side table", anna("goes", "side_table", gait="walk")),
        ("Anna goes to Gate 5 s", anna("goes", "Gate 5 s", gait="walk")),
        ("Anna picks the cup up with her left hand!", anna("picks up", "Cup", hand="L")),
        ("Anna gives Old Tom the cup", anna("gives", "Cup", "Old Tom")),
        ("Anna puts \u201cMr. Coat #2\u201d down on Table  # at last", anna("puts", "Mr. Coat #2", "Table")),
        (
            "12) Meanwhile, Anna talks to guard.001 for 2,5 seconds",
            anna("talks", "guard.001", seconds=2.5, meanwhile=True),
        ),
        ("Anna and Ben shake hands", anna("shakes hands", "Ben")),
        ('Anna performs "WAVE"', anna("performs", clips=("wave",))),
        ("Anna waits half a minute", anna("waits", seconds=30)),
        ("Anna, Ben and Old Tom walk to Walk", Beat(BeatKind.GOES, ("Anna", "Ben", "Old Tom"), "Walk", gait="walk")),
    ],
)
def test_a_sentence_is_read_however_it_is_typed(read, sentence, beat):
    assert read(sentence) == [beat]


def test_pronouns_stand_for_who_and_what_came_last(read):
    beats = read("\ufeffBen waits 1 s.\r\n\r\nAnna takes the cup, then walks to Table. She gives it to him\nThey talk")
    assert beats[1:] == [
        anna("picks up", "Cup"),
        anna("goes", "Table", gait="walk"),
        anna("gives", "Cup", "Ben"),
        anna("talks", "Ben"),
    ]
    assert [beat.line for beat in beats] == [1, 3, 3, 3, 4] and list_cast(beats) == ["Ben", "Anna"]


@pytest.mark.parametrize(
    ("sentence", "hint"),
    [
        ("Anna picks up Cupp.", "Did you mean 'Cup'"),
        ("Anna sits on the chair", "Did you mean 'Far Chair'"),
        ("Anna juggles.", "'juggles' is nothing that a script can say"),
        ("Ana waits 1 s", "Did you mean 'Anna'"),
        ("Anna walks drunkenly to Cup", "no gait or style 'drunkenly'"),
        ("Anna talks to Cup", "'Cup' is no character"),
        ("Anna follows Anna", "cannot be the one"),
        ("Anna waits", "how long"),
        ("Anna walks along Pth", "Did you mean 'Path'"),
        ("Anna performs Wafe", "no clip 'Wafe'"),
        ("Anna is at Cup", "Put it before"),
        ("Anna waits 31 minutes", "30 minutes"),
        ("Anna waits 1 s [kind=lok]", "unknown kind"),
    ],
)
def test_what_cannot_be_read_is_refused_by_its_line_with_the_nearest(read, sentence, hint):
    with pytest.raises(StridepathError, match=f"^Line 3: .*{hint}"):
        read(f"Anna waits 1 s.\n\n{sentence}")


def test_a_script_past_the_limit_is_refused_without_being_read_through(read):
    with pytest.raises(StridepathError, match="the limit is 1,000"):
        read("Anna stands up.\n" * 1001 + "nonsense")


def random_beat(rng):
    def pick(*choices):
        return choices[rng.integers(len(choices))]

    kind = pick(*(kind for kind in BeatKind if kind not in OPENING))
    *who, partner = map(str, rng.permutation(CAST)[: pick(2, 2, 4)])
    cues = (Look(SimpleNamespace(name="Cup"), along=(1.0, 2.5)), StopAndFace(2.0, np.pi / 2, wait=0.5))
    beat = Beat(kind, tuple(who), pick(*THINGS), gait=pick("walk", "run"), style=pick("", "old 0.5, plain 0.5"))
    beat = replace(beat, pace=pick(1, 0.75, 1.13), curve=pick("", "Path"), hand=pick("", "L"), frame=pick(None, -3, 90))
    beat = replace(
        beat, meanwhile=pick(True, False), cues=cues[: pick(0, 0, 2)], seconds=2.5 if kind in TIMED else None
    )
    return replace(
        beat,
        **{
            "stands up": {"target": ""},
            "waits": {"target": ""},
            "puts": {"other": pick("", *THINGS)},
            "gives": {"other": partner},
            "follows": {"target": partner},
            "shakes hands": {"target": partner},
            "talks": {"target": partner, "sound": pick("", "line 1.wav")},
            "performs": pick({"target": "", "clips": ("wave",)}, {"target": partner, "clips": ("wave", "idle")}),
        }.get(kind.value, {}),
    )


@pytest.mark.parametrize("seed", range(10))
def test_beats_come_back_whole_from_their_text(read, seed):
    rng = np.random.default_rng(seed)
    beats = [random_beat(rng) for _ in range(30)]
    assert read(write_script(beats)) == beats


def test_a_beat_keeps_its_seed_when_it_is_retimed_or_others_come(read):
    first = seed_beats(read("Anna waits 1 s. Anna opens Cup. Anna opens Cup"), 7)
    second = seed_beats(read("Ben stands up. Anna waits 3 s. Anna opens Cup by frame 200. Anna opens Cup"), 7)
    assert second[1:] == first and len(set(first)) == 3
