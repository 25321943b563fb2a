"""Every kind of cue, at every entry point. Each is measured on the keyed take of the first character.

That character goes along +X from about the origin to 9 m. Cues that do not compete share a request, to keep this quick.
"""

from collections.abc import Callable
from typing import NamedTuple

import bpy
import numpy as np
import pytest
from building import block
from making import BODY, samples, stooped, write_bvh
from mathutils import Matrix
from staging import animate, box, empty, make_rig, places, staged
from steering import shrink
from stridepath import api
from stridepath.core.arrays import Z, norm, to_xy, wrap
from stridepath.core.body import ik
from stridepath.core.learn.run import EFFORTS
from stridepath.core.request import cues
from stridepath.core.request.registry import CUE_TYPES

STEP = 3  # frames between those that are looked at
SIGHT, SHELF = (4, 3, 1.6), (6.2, 0.8, 1.0)


def line(metres):
    return api.create_curve([(0, 0), (metres, 0)])


def mover(metres):
    obj = empty()
    animate(obj, "location", {frame: (0.04 * (frame - 1), 0, 0) for frame in range(1, round(metres / 0.04) + 2, 5)})
    return obj


def simulate(library, rig, **asked):
    """The takes are long enough for the stops, if there are any."""
    agent = api.Agent((0, 0), (9, 0), character=rig, cues=[api.Cue(0, wait=0.6)])
    return api.simulate(library, [agent], seconds=26 if len(asked["cues"]) > 1 else 9, **asked)


ENTRY_POINTS = {
    "follow_curve": lambda library, rig, **asked: [api.follow_curve(library, line(9), rig, **asked)],
    "together": lambda library, rig, **asked: api.together(library, line(9), [rig, make_rig()], glances=False, **asked),
    "meet": lambda library, rig, **asked: api.meet(library, line(21), [rig, make_rig()], at=10, wait=0, **asked),
    "follow_leader": lambda library, rig, **asked: api.follow_leader(library, mover(10.2), [rig], **asked),
    "crowd": lambda library, rig, **asked: api.crowd(library, line(9), 1, 1, targets=[rig], **asked),
    "follow_routes": lambda library, rig, **asked: api.follow_routes(library, mover(9), [rig], **asked),
    "simulate": simulate,
}


class Seen:
    """A take as Blender plays it, on every few frames."""

    def __init__(self, take):
        self.take, self.frames = take, np.arange(take.frame_start, take.frame_end + 1, STEP)
        self.names, rig, poses = api.bone_map(take.armature) | {"tip": "RightHandIndex4"}, take.armature, []
        for frame in self.frames.tolist():
            bpy.context.scene.frame_set(frame)
            poses.append([rig.matrix_world @ rig.pose.bones[name].matrix for name in self.names.values()])
        self.poses = dict(zip(self.names, np.array(poses).swapaxes(0, 1), strict=True))
        self.hips = (self.at("thigh.L") + self.at("thigh.R")) / 2
        self.speed = np.abs(np.gradient(to_xy(self.hips))) * 30 / STEP

    def at(self, part):
        return self.poses[part][:, :3, 3]

    def within(self, first, last):
        rows = (self.hips[:, 0] > first) & (self.hips[:, 0] < last)
        assert rows.any()
        return rows

    def stands_at(self, metres):
        return self.within(metres - 0.3, metres + 0.3) & (self.speed < 0.2)

    def facing(self, part):
        return np.angle(to_xy(self.at(f"{part}.L") - self.at(f"{part}.R")) * -1j)

    def gaze(self):
        rest = np.array(self.take.armature.data.bones[self.names["head"]].matrix_local)[:3, :3]
        return np.angle(to_xy(self.poses["head"][:, :3, :3] @ rest.T @ [0, -1, 0]))

    def plays(self, word):
        runs = [run for run in self.take.report.sources if word in run.clip]
        return np.array([any(run.frame_start <= frame <= run.frame_end for run in runs) for frame in self.frames])

    def raised(self):
        """Where a hand is over its shoulder."""
        return np.any([self.at(f"hand.{side}")[:, 2] > self.at(f"upper_arm.{side}")[:, 2] for side in "LR"], axis=0)

    def stoop(self, first, last):
        return (self.at("head") - self.hips)[self.within(first, last), 0].mean()


def degrees_off(angles, seen, point, rows):
    return np.degrees(np.median(np.abs(wrap(angles - np.angle(to_xy(point - seen.hips))))[rows]))


def chair_at_a_table():
    """It has its back to the curve, and is so near its table that it must be pulled out."""
    seat, back = block((2.78, 1.2, 0), (3.22, 1.64, 0.45)), block((2.78, 1.16, 0), (3.22, 1.2, 0.9))
    return staged({"Chair": np.r_[seat, back], "Table": block((2.4, 1.74, 0.7), (3.6, 2.5, 0.74))}).objects["Chair"]


def parcel():
    return box((3.1, 0.7, 0.9), (3.18, 0.78, 0.98))


def door():
    """A leaf that is hinged 0.45 m to the right of the way, 5 m along."""
    leaf = bpy.data.objects.get("Door") or box((-0.02, 0, 0), (0.02, 0.9, 2.03))
    if leaf.name != "Door":
        leaf.data.transform(leaf.matrix_basis)
        leaf.name, leaf.matrix_basis = "Door", Matrix.Translation((5, -0.45, 0))
    return leaf


def swing(seen):
    """Degrees by which the door is turned on each frame."""
    turns = []
    for frame in seen.frames.tolist():
        bpy.context.scene.frame_set(frame)
        turns.append(abs(door().matrix_world.to_euler().z))
    return np.degrees(turns)


class Row(NamedTuple):
    request: str  # that it is part of
    make: Callable
    holds: Callable  # for what is seen, and the cue


TABLE = {
    cues.ChangeSpeed: Row(
        "pace",
        lambda: cues.ChangeSpeed(1, 0.8),
        lambda seen, _: abs(seen.speed[seen.within(2, 3.5)].mean() - 0.8) < 0.1,
    ),
    cues.ChangeGait: Row(
        "pace",
        lambda: cues.ChangeGait(5, "run"),
        lambda seen, _: (
            seen.plays("run")[seen.within(6, 8)].mean() > 0.7 and not seen.plays("run")[seen.within(0, 3)].any()
        ),
    ),
    cues.BeOnFrame: Row(
        "marks",
        lambda: cues.BeOnFrame(3, 130),
        lambda seen, _: abs(np.interp(130, seen.frames, seen.hips[:, 0]) - 3) < 0.2,
    ),
    cues.GaitForFrames: Row(
        "marks",
        lambda: cues.GaitForFrames("idle", 190, 220),
        lambda seen, _: seen.speed[(seen.frames > 195) & (seen.frames < 220)].max() < 0.25,
    ),
    api.Style: Row(
        "spans", lambda: api.Style("old", along=(6.5, 9)), lambda seen, _: seen.stoop(7, 8.5) > seen.stoop(0, 1.5) + 0.1
    ),
    api.Face: Row(
        "spans",
        lambda: api.Face((7, 4), along=(2.5, 4)),
        lambda seen, _: degrees_off(seen.facing("upper_arm"), seen, (7, 4, 0), seen.within(2.7, 3.8)) < 15,
    ),
    api.HandPose: Row(
        "spans",
        lambda: api.HandPose("fist", along=(5, 7)),
        lambda seen, _: (bend := norm(seen.at("tip") - seen.at("hand.R")))[seen.within(5, 7)].max() < 0.9 * bend[0],
    ),
    api.Look: Row(
        "clips",
        lambda: api.Look(SIGHT, along=(1, 3)),
        lambda seen, _: degrees_off(seen.gaze(), seen, SIGHT, seen.within(1.2, 2.8)) < 8,
    ),
    cues.PerformClip: Row(
        "clips",
        lambda: cues.PerformClip(5, "wave"),
        lambda seen, _: (seen.plays("wave") & seen.raised() & seen.stands_at(5)).any(),
    ),
    cues.StopAndWait: Row(
        "hands", lambda: cues.StopAndWait(3, 1), lambda seen, _: 1 <= seen.stands_at(3).sum() * STEP / 30 < 6
    ),
    api.Carry: Row(
        "hands",
        lambda: api.Carry(parcel(), hand="L", along=(3, 8)),
        lambda seen, cue: norm(places(cue.target, seen.frames[-1:].tolist())[0] - seen.at("hand.L")[-1]) < 0.25,
    ),
    cues.StopAndFace: Row(
        "hands",
        lambda: cues.StopAndFace(6, 1.2, wait=0.5),
        lambda seen, _: np.abs(seen.facing("thigh")[seen.stands_at(6)] - 1.2).min() < 0.15,
    ),
    api.Reach: Row(
        "hands", lambda: api.Reach(SHELF, along=(6, 6)), lambda seen, _: norm(seen.at("hand.R") - SHELF).min() < 0.15
    ),
    api.Sit: Row(
        "seats",
        lambda: api.Sit(3, chair_at_a_table(), wait=1),
        lambda seen, _: (norm(seen.hips - (3, 1.4, 0.55)) < 0.25).sum() * STEP / 30 >= 1,
    ),
    api.Pose: Row("seats", lambda: api.Pose("wave", 50, 7), lambda seen, _: seen.raised()[seen.within(6.7, 7.3)].any()),
    api.Layer: Row(
        "pace",
        lambda: api.Layer("wave", "arms", along=(1, 4)),
        lambda seen, _: seen.raised()[seen.within(1, 4)].any() and not seen.raised()[seen.within(7, 9)].any(),
    ),
    api.Jump: Row(
        "jumps",
        lambda: api.Jump(5),
        lambda seen, _: np.minimum(seen.at("foot.L"), seen.at("foot.R"))[seen.within(4.3, 5.7), 2].max() > 0.25,
    ),
    api.OpenDoor: Row("doors", lambda: api.OpenDoor(5, door()), lambda seen, _: swing(seen).max() > 85),
    api.CloseDoor: Row("doors", lambda: api.CloseDoor(5, door()), lambda seen, _: swing(seen)[-1] < 0.5),
    api.Prompt: Row(
        "words", lambda: api.Prompt("old", along=(4, 9)), lambda seen, _: seen.stoop(5.5, 8.5) > seen.stoop(0, 2) + 0.1
    ),
}


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    motions = {name: samples()[name].motion for name in ("idle", "walk", "run", "wave")}
    held = motions["idle"][np.r_[0:40, 40:-1:-1]]
    motions["crouch idle"] = ik.solve_legs(BODY, held.translate(-0.3 * Z), ik.find_feet(BODY, held))
    for name, motion in (motions | {"walk old": stooped(motions["walk"], 24)}).items():
        write_bvh(folder / f"{name}.bvh", motion)
    return folder


@pytest.fixture
def library(clips, monkeypatch):
    shrink(monkeypatch)
    return api.import_clips(clips)


def unmet(library, entry, request, **options):
    """The titles of the request's cues that did not have their effect."""
    rows = {kind: row for kind, row in TABLE.items() if row.request == request}
    asked = {kind: row.make() for kind, row in rows.items()}
    assert all(type(cue) is kind for kind, cue in asked.items())
    first, *others = ENTRY_POINTS[entry](library, make_rig(fingers=True), cues=list(asked.values()), **options)
    for other in others:
        assert norm((first.track - other.track)[:, :2]).min() > 0.55
    seen = Seen(first)
    return [kind.title for kind, row in rows.items() if not row.holds(seen, asked[kind])]


def test_the_table_has_every_kind_of_cue():
    assert set(TABLE) == set(CUE_TYPES)


@pytest.mark.parametrize("entry", ENTRY_POINTS)
@pytest.mark.parametrize("cues", sorted({row.request for row in TABLE.values()} - {"words"}))
def test_each_cue_has_its_effect(library, entry, cues):
    assert unmet(library, entry, cues) == []


@pytest.mark.parametrize("entry", ENTRY_POINTS)
def test_a_wait_takes_its_idle_and_is_as_lively_as_asked(library, entry):
    def play(liveliness):
        asked = [api.Cue(2, wait=1, idle="crouch idle"), api.Cue(5, wait=7)]
        seen = Seen(ENTRY_POINTS[entry](library, make_rig(fingers=True), cues=asked, liveliness=liveliness)[0])
        waiting = np.flatnonzero(seen.stands_at(5))[12:-12]
        assert (seen.within(1.7, 2.3) & (seen.hips[:, 2] < seen.hips[waiting[0], 2] - 0.25)).sum() * STEP >= 27
        return norm(np.ptp(seen.hips[waiting], axis=0)), np.ptp(seen.gaze()[waiting])

    sway, turn = play(1)
    assert 0.03 < sway < 0.15 and (turn > np.radians(12) or entry == "meet")
    assert play(0)[0] < 0.004


@pytest.mark.parametrize("entry", ENTRY_POINTS)
@pytest.mark.faults("pop")  # the model has had only a few steps of training
def test_a_prompt_has_its_effect(library, entry, monkeypatch):
    with monkeypatch.context() as briefly:
        briefly.setitem(EFFORTS, "normal", 0.0005)
        library.train("diffusion")
    assert unmet(library, entry, "words", engine="diffusion") == []


@pytest.mark.parametrize("entry", [name for name in ENTRY_POINTS if name != "simulate"])  # agents choose their own way
def test_a_fence_is_jumped(library, entry):
    ground = [box((-6, -4, -1), (24, 4, 0)), box((4.95, -4, 0), (5.05, 4, 0.4))]
    first, *_ = ENTRY_POINTS[entry](library, make_rig(fingers=True), cues=[api.Jump(5)], ground=ground)
    seen = Seen(first)
    for ankle in (seen.at("foot.L"), seen.at("foot.R")):
        assert ankle[0, 0] < 5 < ankle[-1, 0] and ankle[np.abs(ankle[:, 0] - 5).argmin(), 2] > 0.4


@pytest.mark.parametrize("entry", [name for name in ENTRY_POINTS if name != "simulate"])
def test_a_door_in_a_wall_is_opened_and_gone_through(library, entry):
    walls = [box((4.94, -4, 0), (5.06, -0.46, 2.4)), box((4.94, 0.46, 0), (5.06, 4, 2.4))]
    ground = [box((-6, -4, -1), (24, 4, 0)), door(), *walls]
    first, *_ = ENTRY_POINTS[entry](library, make_rig(fingers=True), cues=[api.OpenDoor(5, door())], ground=ground)
    seen = Seen(first)
    assert seen.hips[-1, 0] > 7 and np.abs(seen.hips[seen.within(4.8, 5.2), 1]).max() < 0.25
    assert swing(seen)[seen.within(5, 9)].min() > 30
