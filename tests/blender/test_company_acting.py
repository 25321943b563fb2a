"""Looking, reaching and carrying in company."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from staging import animate, box, hips, joints, make_rig
from stridepath import api
from stridepath.api.internal.company_plans import plan_formation
from stridepath.core.work import run
from stridepath.scene.settings import AbreastSettings, CurveSettings, TakeSettings


@pytest.fixture
def couple():
    return make_rig(), make_rig(size=0.9)


def line(metres):
    return api.create_curve([(0, 0), (metres, 0)], "Way")


def parcel(x, y, z):
    thing = box((-0.04, -0.04, -0.04), (0.04, 0.04, 0.04))
    thing.location = x, y, z
    bpy.context.view_layer.update()
    return thing


def places_of(thing, take):
    places = []
    for frame in range(take.frame_start, take.frame_end + 1):
        bpy.context.scene.frame_set(frame)
        places.append(np.array(thing.matrix_world.translation))
    return np.array(places)


def check_is_moved_from_a_stand(thing, take, to):
    places, own = places_of(thing, take), hips(joints(take))
    steps = np.linalg.norm(np.diff(places, axis=0), axis=1)
    lifted = np.flatnonzero(steps > 1e-4)[0]
    sway = np.ptp(take.track[lifted - 10 : lifted + 10, :2], axis=0)
    assert steps.max() < 0.15 and sway.max() < 0.15 and abs(own[lifted] - complex(*places[0, :2])) < 0.8
    assert places[-1, :2] == pytest.approx(to, abs=0.03)


@pytest.mark.parametrize(
    ("single_file", "stop", "place"),
    [(True, 3, (3, 0.8)), (True, 3, (2.3, -0.7)), (True, 1, (1, 0.7)), (False, 2, (2, 1.2)), (False, 3, (3, -0.7))],
)
def test_the_first_steps_up_to_a_thing_while_the_other_waits_clear(library, couple, single_file, stop, place):
    thing, to = parcel(*place, 0.2), (5.5, 1, 0.3)
    cues = [api.Cue(stop, wait=1), api.Cue(5.5, wait=1), api.Carry(thing, to=to, along=(stop, 5.5))]
    takes = api.together(library, line(7), couple, single_file=single_file, cues=cues)
    first, second = (hips(joints(take)) for take in takes)
    check_is_moved_from_a_stand(thing, takes[0], to[:2])
    assert np.abs(first - second).min() > 0.6


def test_motion_that_comes_without_its_cues_picks_up_on_the_same_frame(library, couple):
    thing = parcel(2, 0.8, 0.3)
    along = CurveSettings(cues=[api.Cue(2, wait=1), api.Carry(thing, along=(2, 4))])
    plan = run(plan_formation("file", library, line(4), couple, TakeSettings(), along, AbreastSettings()))
    solved = [run(plan.solve(n)) for n in range(2)]

    def stored(n):
        return plan.restore(n, replace(solved[n].result, cues=()), None)

    direct = places_of(thing, run(plan.commit())[0])
    assert np.abs(places_of(thing, run(plan.commit(stored))[0]) - direct).max() < 0.02


def test_both_of_a_meeting_pick_up_and_put_down_and_do_so_again(library, couple):
    things, way = (parcel(1, 0.8, 0.9), parcel(8, 0.8, 0.3)), line(9)
    cues = [api.Cue(at, wait=0.5) for at in (1, 2.5, 6.5, 8)] + [api.Look(things[0], along=(0, 1))]
    cues += [
        api.Carry(things[0], to=(2.5, -0.7, 0.8), along=(1, 2.5)),
        api.Carry(things[1], to=(6.5, 0.7, 0.8), along=(6.5, 8)),
    ]
    for _ in range(2):
        takes = api.meet(library, way, couple, at=4.5, wait=0.5, cues=cues)
    check_is_moved_from_a_stand(things[0], takes[0], (2.5, -0.7))
    check_is_moved_from_a_stand(things[1], takes[1], (6.5, 0.7))


def test_a_couple_who_wait_for_a_door_still_look_reach_and_carry(library, couple):
    room = [box((-2, -4, -1), (9, 4, 0)), box((5, 0.45, 0), (5.1, 4, 3)), box((5, -4, 0), (5.1, -0.45, 3))]
    room.append(door := box((5, -0.45, 0), (5.05, 0.45, 2)))
    shut = np.array(door.location)
    animate(door, "location", {1: shut, 380: shut, 400: shut + (0, 1, 0)})
    thing = parcel(1.5, 0.9, 0.3)
    cues = [api.Cue(1.5, wait=1), api.Look(thing, along=(0, 1)), api.Carry(thing, along=(1.5, 7))]
    cues.append(api.Reach((1.6, 0.9, 0.5), hand="L", along=(1.5, 1.5)))
    takes = api.together(library, line(7), couple, ground=room, cues=cues)
    assert all(take.track[:380, 0].max() < 5 for take in takes) and places_of(thing, takes[0])[-1, 0] > 6


def test_what_is_out_of_reach_is_placed_along_the_curve(library, couple):
    cues = [api.Cue(5, wait=1), api.Reach((5, 3, 1), along=(5, 5))]
    with pytest.raises(api.StridepathError, match=r"out of reach on frame \d+, 5.0 m along"):
        api.together(library, line(7), couple, single_file=True, cues=cues)
    with pytest.raises(api.StridepathError, match=r"out of reach on frame \d+, 5.0 m along"):
        api.meet(library, line(7), couple, at=2.5, cues=cues)


def test_a_file_that_stops_for_a_thing_at_once_lines_up_clear_of_the_wall(library, couple):
    room = [box((-0.5, -4, -1), (6, 4, 0)), box((-0.6, -4, 0), (-0.45, 4, 3))]
    thing = parcel(1.2, -0.7, 0.3)
    cues = [api.Cue(1.2, wait=1), api.Carry(thing, along=(1.2, 4))]
    first, second = api.together(library, line(4), couple, ground=room, single_file=True, cues=cues)
    assert second.track[:, 0].min() > -0.25 and np.linalg.norm(first.track - second.track, axis=1).min() > 0.55
    assert places_of(thing, first)[-1, 0] > 3.5
