import bpy
import numpy as np
import pytest
from staging import box, contents, hips, joints, make_rig
from stridepath import api
from stridepath.cli import saved


def lane(length=6):
    return api.create_curve([(0, 0), (length, 0)])


def places_of(takes, last):
    places = np.full((len(takes), last + 1), np.nan, complex)
    for row, take in zip(places, takes, strict=True):
        row[take.frame_start : take.frame_end + 1] = take.track[:, :2] @ [1, 1j]
    return places


def test_a_crowd_holds_on_the_frames_asked_for_with_a_pair_who_talk(library):
    bpy.context.scene.render.fps = 24
    takes = api.crowd(library, lane(), 5, width=5, hold=(101, 190), standing=0.4, groups=0.8)
    places = places_of(takes, 190)
    counts = (~np.isnan(places)).sum(axis=0)
    assert not counts[:101].any() and (counts[101:] == 5).mean() > 0.9 and len(takes) > 5
    pair = [take for take, row in zip(takes, places, strict=True) if abs(row[190] - row[101]) < 0.15]
    one, other = (joints(take) for take in pair)
    toes = (one[0, 6:8] - one[0, 4:6]).sum(axis=0)[:2] @ [1, 1j]
    assert abs(np.angle((hips(other)[0] - hips(one)[0]) / toes)) < 0.4


def test_an_animated_character_is_avoided_unless_the_heroes_are_named(library):
    ada = api.follow_curve(library, api.create_curve([(7, 0), (3, 0)]), target=make_rig())
    track, way = ada.track[:, :2] @ [1, 1j], lane()

    def nearest(**options):
        places = places_of(api.crowd(library, way, 2, **options), 400)[:, 1:]
        return np.nanmin(np.abs(places - track[np.minimum(np.arange(400), len(track) - 1)]))

    assert nearest(width=2) > max(0.55, nearest(width=2, heroes=[]) + 0.1)
    (take,) = api.crowd(library, way, 1, width=0.5)
    assert any(ada.armature.name in note for note in take.report.notes)
    with pytest.raises(api.StridepathError, match=f"No walker can keep clear of '{ada.armature.name}'"):
        api.crowd(library, lane(), 1, width=0.5, heroes=ada.armature)


def test_any_object_can_be_named_as_a_hero(library):
    cart = box((2.6, -0.4, 0), (3.4, 0.4, 1))
    (take,) = api.crowd(library, lane(), 1, width=3, heroes=cart)
    assert np.abs(take.track[:, :2] @ [1, 1j] - 3).min() > 0.8


def test_the_sidebar_holds_for_the_scenes_frames_and_the_command_line_then_does_too(library):
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end = 11, 40
    scene.stridepath.curve, scene.stridepath.crowd.count = lane(), 2
    assert "hold" not in saved.read("crowd")
    bpy.ops.stridepath.make_crowd()
    takes = [api.take_of(obj) for obj in bpy.data.collections["Crowd"].objects if obj.type == "ARMATURE"]
    assert [(take.frame_start, take.frame_end) for take in takes] == [(11, 40)] * 2
    assert saved.read("crowd")["hold"] == (11, 40)


def test_a_held_crowd_goes_through_the_door_of_its_ground_and_nobody_stands_in_it(library):
    ground = [box((-2, -4, -0.2), (12, 4, 0)), box((4.9, -4, 0), (5.1, -0.6, 2.5)), box((4.9, 0.6, 0), (5.1, 4, 2.5))]
    areas = api.Areas(box((0, -2, 0), (1, 2, 0.01)), box((9, -2, 0), (10, 2, 0.01)))
    for way in (lane(10), areas):
        takes = api.crowd(library, way, 4, width=5, hold=(1, 120), standing=0.25, ground=ground, heroes=[])
        places = places_of(takes, 120)
        at_the_wall = np.abs(places.real - 5) < 0.3
        assert (
            at_the_wall.any() and np.abs(places.imag[at_the_wall]).max() < 0.4 and at_the_wall.mean(axis=1).max() < 0.5
        )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"hold": 250}, "`hold` must be a first and a last frame"),
        ({"hold": (1, 2.5)}, "`hold` must be a whole number"),
        ({"hold": (50, 10)}, "from frame 50 to 10"),
        ({"hold": (1, 500_000)}, "an hour at most"),
        ({"hold": (1, 80_000), "count": 20}, "walkers in all, and the limit is 5,000"),
        ({"hold": (1, 50), "count": 90}, r"90 walkers do not fit at once.* \d+ would"),
        ({"hold": (1, 50), "over": 3}, "`hold` or `over`"),
        ({"standing": 20}, "`standing` must be a number from 0 to 1"),
        ({"groups": float("nan")}, "`groups` must be"),
        ({"standing": 1}, "Everyone stands"),
        ({"styles": {"tipsy": 1}}, "No clip has the style 'tipsy'"),
        ({"styles": {"old": -1}}, "The mix of styles"),
        ({"heroes": "Ada"}, "A hero must be an object or a collection, not 'Ada'"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(library, options, words):
    curve = lane()
    before = contents()
    with pytest.raises(api.StridepathError, match=words):
        api.crowd(library, curve, **{"count": 3} | options)
    assert contents() == before


def test_a_crowd_keeps_clear_of_one_that_crosses_its_way(library):
    first = places_of(api.crowd(library, api.create_curve([(0, 0), (8, 0)]), 2, width=1.5), 300)
    across = api.create_curve([(4, -4), (4, 4)])

    def nearest(**options):
        second = places_of(api.crowd(library, across, 2, width=3, **options), 300)
        return np.nanmin(np.abs(first[:, None] - second))

    assert nearest(heroes=[]) < 0.5 and nearest() > 0.5
