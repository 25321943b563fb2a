"""A take that would last too long is refused before it is solved, however the time adds up."""

import pytest
from staging import contents, make_rig
from stridepath import api

WAITS = [api.Cue(at, wait=3000) for at in (1, 2, 3, 4)]


def refused_before_solving(work, told="hours, and the limit is 3"):
    before = contents()
    with pytest.raises(api.StridepathError, match=told):
        api.run(work)
    assert contents() == before


@pytest.fixture(autouse=True)
def no_solving(monkeypatch):
    monkeypatch.setattr("stridepath.core.take.directing.direct", lambda *_: pytest.fail("It was being solved"))


@pytest.mark.parametrize(
    ("metres", "options"),
    [
        (5, {"cues": WAITS}),
        (9900, {"speed": 0.8}),
        (9000, {"cues": WAITS[:2]}),
        (9900, {"cues": [api.Cue(5, speed=0.8)]}),
    ],
)
def test_waits_speeds_and_length_count_together(metres, options, library):
    curve, pair = api.create_curve([(0, 0), (metres, 0)]), [make_rig(), make_rig()]
    refused_before_solving(api.follow_curve.work(library, curve, **options))
    refused_before_solving(api.together.work(library, curve, pair, **options))
    refused_before_solving(api.meet.work(library, curve, pair, **options))


def test_a_take_must_end_by_blenders_last_frame(library, curve):
    refused_before_solving(api.follow_curve.work(library, curve, cues=WAITS[:1], frame_start=999_000), "Blender's last")
