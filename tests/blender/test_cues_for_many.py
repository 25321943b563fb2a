"""Cues that several planned characters take, and those whom they keep clear of meanwhile."""

from itertools import combinations

import bpy
import numpy as np
import pytest
from staging import animate, box, contents, make_rig, places
from steering import shrink
from stridepath import api, cli
from stridepath.api.routes import perform_routes
from stridepath.core.arrays import norm, to_xy
from stridepath.core.request.route import Route


@pytest.fixture
def library():
    return api.load_sample(mannequin=False)


def line(metres):
    return api.create_curve([(0, 0), (metres, 0)], "Way")


def least_gap(takes):
    """Metres over the floor between the hips of any two, on the frames that they share."""
    gaps = [np.inf]
    for one, other in combinations(takes, 2):
        frames = np.arange(max(one.frame_start, other.frame_start), min(one.frame_end, other.frame_end) + 1)
        gaps += np.abs(to_xy(one.track[frames - one.frame_start] - other.track[frames - other.frame_start])).tolist()
    return min(gaps)


def seconds_standing(take, x):
    speeds = np.abs(np.gradient(to_xy(take.track))) * 30
    return ((speeds < 0.2) & (np.abs(take.track[:, 0] - x) < 0.3)).sum() / 30


def test_followers_stop_at_one_place_in_turn_and_look_at_each_other(library):
    leader, pair = api.follow_curve(library, line(9)), [make_rig(), make_rig()]
    takes = api.follow_leader(
        library, leader.armature, pair, cues=[api.Cue(3, wait=1), api.Look(pair[0], along=(4, 5))]
    )
    assert min(seconds_standing(take, 3) for take in takes) >= 1 and least_gap([leader, *takes]) > 0.6


def test_a_crowd_takes_its_curves_cues_when_told_to_and_a_walker_keeps_them(library):
    way = line(7)
    api.store_cues(way, [api.Cue(3, wait=1, facing=1.5)])
    assert seconds_standing(api.crowd(library, way, 1)[0], 3) == 0
    takes = api.crowd(library, way, 4, curve_cues=True, heroes=[])
    assert min(seconds_standing(take, 3) for take in takes) >= 1 and least_gap(takes) > 0.5
    assert seconds_standing(api.redo_walker(library, takes[1].armature), 3) >= 1


def test_a_seat_is_for_one_at_a_time_and_is_sat_on_again_by_a_walker_who_is_redone(library):
    cues = [api.Sit(4, box((3.78, 1.6, 0), (4.22, 2.04, 0.45)), wait=1)]
    takes = api.crowd(library, line(8), 3, 1, over=6, cues=cues)
    sitters = [take for take in takes if take.track[:, 1].max() > 1.6]
    assert sitters and least_gap(takes) > 0.5
    assert all("walks past" in " ".join(take.report.notes) for take in takes if take not in sitters)
    assert api.redo_walker(library, sitters[0].armature).track[:, 1].max() > 1.6


def test_a_held_crowd_with_a_clip_ends_on_its_last_frame(library):
    cues = [api.Cue(3, clip="synthetic wave")]
    takes = api.crowd(library, line(7), 4, 4, hold=(1, 200), standing=0.25, groups=0, cues=cues)
    assert max(take.frame_end for take in takes) == 200 and least_gap(takes) > 0.5
    assert any("wave" in run.clip for take in takes for run in take.report.sources)


def test_a_couple_take_a_seat_each_and_keep_facing_each_other(library):
    pair = [make_rig(), make_rig()]
    seats = [box((2.78, y, 0), (3.22, y + 0.44, 0.45)) for y in (1.2, -1.64)]
    takes = api.together(
        library, line(9), pair, cues=[*(api.Sit(3, seat) for seat in seats), api.Face(pair[0], along=(6, 8))]
    )
    assert takes[0].track[:, 1].max() > 1.2 and takes[1].track[:, 1].min() < -1.2 and least_gap(takes) > 0.55


def test_a_company_waits_as_briefly_as_it_is_told(library):
    pair, way = [make_rig(), make_rig()], line(6)
    short, long = (api.together(library, way, pair, cues=[api.Cue(3, wait=wait)])[0] for wait in (0.2, 1.2))
    assert long.frame_end - short.frame_end == pytest.approx(30, abs=3)
    alone = api.follow_curve(library, way, cues=[api.Cue(3, wait=0.2)])
    assert 0.2 <= seconds_standing(short, 3) < seconds_standing(alone, 3) + 0.2


def test_a_crowd_and_an_agent_keep_clear_of_a_cart_in_the_set(library, monkeypatch):
    shrink(monkeypatch)
    floor, cart = box((-3, -6, -1), (12, 6, 0)), box((-0.4, -0.3, 0), (0.4, 0.3, 1))
    animate(cart, "location", {1: (5, -4, 0.5), 110: (5, 0, 0.5), 160: (5, 0, 0.5), 250: (5, 4, 0.5)})
    takes = api.crowd(library, line(9), 2, 4, ground=[floor, cart])
    takes += api.simulate(library, [api.Agent((0, 0), (9, 0))], [cart], seconds=11, ground=floor)
    for take in takes:
        theirs = places(cart, range(take.frame_start, take.frame_end + 1, 3))
        assert norm((take.track[::3] - theirs)[:, :2]).min() > 0.7 and take.track[-1, 0] > 8.5


def test_an_agent_goes_round_a_character_who_comes_towards_it(library, monkeypatch):
    shrink(monkeypatch)
    hero = api.follow_curve(library, api.create_curve([(8, 0), (-2, 0)]), make_rig())
    (agent,) = api.simulate(library, [api.Agent((0, 0), (9, 0))], seconds=10)
    assert least_gap([hero, agent]) > 0.55 and agent.track[-1, 0] > 8.5


def test_agents_takes_keep_their_length_and_say_whom_the_cues_make_late(library, monkeypatch):
    shrink(monkeypatch)
    agents = [
        api.Agent((0, 0), (4, 0), cues=[api.Cue(2, wait=4)]),
        api.Agent((0, 3), (30, 3), cues=[api.Cue(1, speed=1.7)]),
    ]
    late, hasty = api.simulate(library, agents, seconds=6)
    assert late.frame_end == hasty.frame_end == 181 and "cues use up the time" in " ".join(late.report.notes)


def plan_ring(armatures, radius=2.5, speed=1.2):
    """A whole planner: everyone goes half way round a ring, evenly spaced."""
    times = np.linspace(0, np.pi * radius / speed, 60)
    for n, armature in enumerate(armatures):
        angles = times * speed / radius + 2 * np.pi * n / len(armatures)
        yield armature, Route(armature.name, times, radius * np.c_[np.cos(angles), np.sin(angles), 0 * angles])


def test_a_planner_needs_only_to_give_routes_and_its_characters_then_take_cues(library):
    plain, waiting = (
        perform_routes(library, plan_ring([make_rig(), make_rig()]), "Ring", cues)
        for cues in ([], [api.Cue(4, wait=1)])
    )
    assert all(np.abs(norm(take.track[:, :2]) - 2.5).max() < 0.1 for take in (*plain, *waiting))
    assert plain[0].frame_end == 197 and 227 < waiting[0].frame_end < 290


def test_a_planner_can_give_cues_to_one_route(library):
    (rig, route), other = plan_ring([make_rig(), make_rig()])
    waiting, plain = perform_routes(library, [(rig, route.with_cues(api.Cue(1, wait=1))), other], "Ring")
    assert plain.frame_end < 205 and 227 < waiting.frame_end < 290
    with pytest.raises(api.StridepathError, match="route"):
        perform_routes(library, [(rig, route.with_cues(api.Look((0, 0, 1), along=(50, 60))))], "Ring")


def test_the_command_line_gives_a_crowd_cues(tmp_path):
    words = ["crowd", "--sample", "--points", "0,0 5,0", "--count", "1", "-o", str(tmp_path / "crowd.blend")]
    assert cli.main([*words, "--cue", "at=2,wait=6"]) == 0
    assert max(action.frame_range[1] for action in bpy.data.actions if "stridepath_route" in action) > 280


def test_cues_that_cannot_be_taken_are_named_and_change_nothing(library):
    way, cup = line(5), box((2, 0.5, 0.9), (2.1, 0.6, 1))
    before = contents()
    for options, message in (
        ({"cues": [api.Cue(9, wait=1)]}, "off the longest way"),
        ({"cues": ["wait"]}, "must be an api.Cue"),
        ({"cues": [api.Cue(2, label="idle")]}, "do not travel"),
        ({"cues": [api.Cue(2, frame=-50)]}, "cannot be at 2.0 m by frame -50"),
        ({"cues": [api.Carry(cup)], "background": True}, "moves no props"),
    ):
        with pytest.raises(api.StridepathError, match=message):
            api.crowd(library, way, 1, **options)
    assert contents() == before
