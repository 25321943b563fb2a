"""The one judge of every finished take."""

from typing import NamedTuple

from . import acting, balance, collisions, doors, feet, gaits, joints, jumps, paired, seats, travel
from .evidence import Evidence, Fault


class Verdict(NamedTuple):
    foot_slide: float  # m/s
    faults: list[Fault]  # in the order of their frames


def judge(take: Evidence) -> Verdict:
    if torn := list(joints.find_tears(take)):
        return Verdict(0.0, torn)
    soles = feet.read_soles(take.body, take.motion, take.ground, take.floor)
    plants = feet.find_plants(soles, take.body.scale, take.fps, take.is_new)
    slide = feet.measure_slide(plants, take.fps)
    faults = [*feet.find_skids(take, plants, slide), *feet.find_sinking(take, soles), *feet.find_floating(take, soles)]
    for measure in (
        joints.find_excesses,
        gaits.find_gait_departures,
        balance.find_imbalances,
        collisions.find_collisions,
        collisions.find_arms_in_trunk,
        collisions.find_things_in_body,
        travel.find_straying,
        jumps.find_failed_jumps,
        acting.find_missed_targets,
        acting.find_jumping_props,
        acting.find_unheld_props,
        acting.find_lost_gazes,
        acting.find_lost_facings,
        doors.find_failed_doors,
        seats.find_missed_seats,
        seats.find_mistimed_seats,
        acting.find_missed_poses,
        acting.find_unplayed_clips,
        acting.find_unplayed_idles,
        balance.find_seatless_idles,
        acting.find_unplayed_layers,
        paired.find_failed_handshakes,
        paired.find_dropped_things,
        paired.find_lifeless_talks,
        paired.find_strayed_roles,
    ):
        faults += measure(take)
    if take.shot:
        for directed in (
            travel.find_broken_stops,
            travel.find_wrong_paces,
            travel.find_unasked_stands,
            travel.find_unasked_turns,
        ):
            faults += directed(take, take.shot)
    return Verdict(slide.speed, sorted(faults))
