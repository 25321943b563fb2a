"""The one judge of every finished take."""

from typing import NamedTuple

from . import acting, balance, feet, gaits, joints, played_clips, solids, travel
from .evidence import Evidence, Fault


class Verdict(NamedTuple):
    foot_slide: float  # m/s
    faults: list[Fault]  # in the order of their frames


def judge(take: Evidence) -> Verdict:
    if torn := list(joints.tears(take)):
        return Verdict(0.0, torn)
    soles = feet.read_soles(take.body, take.motion, take.ground, take.floor)
    plants = feet.find_plants(soles, take.body.scale, take.fps, take.is_new)
    slide = feet.measure_slide(plants, take.fps)
    faults = [*feet.skids(take, plants, slide), *feet.sinks(take, soles), *feet.floats(take, soles)]
    for measure in (
        joints.excesses,
        gaits.departures,
        balance.find_imbalances,
        solids.collisions,
        travel.strays,
        acting.missed_targets,
        acting.lost_gazes,
        acting.lost_facings,
        acting.missed_seats,
        acting.missed_poses,
        played_clips.unplayed_clips,
        played_clips.unplayed_layers,
    ):
        faults += measure(take)
    if take.shot:
        for directed in (travel.broken_stops, travel.wrong_paces, travel.idles, travel.faces_away):
            faults += directed(take, take.shot)
    return Verdict(slide.speed, sorted(faults))
