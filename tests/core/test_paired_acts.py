"""Handshakes, hand-overs, talk and paired clips, each on two plain shots."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import numpy as np
import pytest
from handling import degrees_between, hailing, palms, walks
from making import BODY, library_from, performer, samples
from stridepath.core.arrays import X, Z, norm, runs, smooth, to_xy, to_xyz
from stridepath.core.body.body import make_body
from stridepath.core.check.evidence import Evidence
from stridepath.core.check.judge import judge
from stridepath.core.errors import StridepathError
from stridepath.core.motion import quat
from stridepath.core.path.ground import make_level_ground
from stridepath.core.path.path import make_path
from stridepath.core.planners.script.beats import Beat, BeatKind
from stridepath.core.planners.script.pairs import Partner, plan_act
from stridepath.core.pose.acting.carried import PlayedTake, track_props
from stridepath.core.pose.acting.passing import join_tracks
from stridepath.core.request.acting import Carry, Layer
from stridepath.core.request.aims import Point
from stridepath.core.request.cues import BeOnFrame, StopAndFace
from stridepath.core.request.holds import Shape
from stridepath.core.request.shot import Clock, Shot
from stridepath.core.request.speech import Accent, Speech, hear_speech, invent_speech
from stridepath.core.take.solve import solve
from stridepath.core.work import run

WAY_IN = 1.5  # metres
BEGINS = 3.0  # seconds
SHAKE, GIVE = Beat(BeatKind.SHAKES_HANDS, ("A",), "B"), Beat(BeatKind.GIVES, ("A",), "thing", "B")
GIVE_BACK, TALK = Beat(BeatKind.GIVES, ("B",), "thing", "A"), Beat(BeatKind.TALKS, ("A",), "B", seconds=5)
THINGS = {
    "cup": (0.04, 0.04, 0.05),
    "book": (0.08, 0.02, 0.11),
    "box": (0.18, 0.13, 0.1),
    "case": (0.22, 0.06, 0.17),
    "plank": (0.6, 0.08, 0.02),
}


@dataclass(frozen=True)
class Thing:
    name: str


@cache
def body_of_size(size):
    return (
        BODY
        if size == 1
        else make_body(BODY.skeleton.translate(np.zeros(3), size), BODY.roles, quat.identity(len(BODY.skeleton)))
    )


def holding(kind, hand="R", name="thing"):
    half = THINGS[kind]
    lattice = np.array([spot for spot in product(np.linspace(-1, 1, 5), repeat=3) if 1 in np.abs(spot)])
    shape = Shape(half, None if kind == "cup" else 0.0, tuple(map(tuple, (lattice * half).tolist())))
    return Carry(Thing(name), hand=hand, aim=Point((-2, 0, 1)), shape=shape, radius=min(half[:2]), height=half[2])


def cast(sizes=(1, 1), holds=((), ()), library=None):
    return [
        Partner(name, performer(library or walks(), target=body_of_size(size)), np.zeros(3), holds=tuple(own))
        for name, size, own in zip("AB", sizes, holds, strict=True)
    ]


def perform(beats, partners, fps=30, speech=None):
    """The takes of two who walk up to each other and play these beats, and the row on which each beat begins."""
    act = plan_act(beats[0], *partners)
    stands, cues, starts = act.arrange(1 + 2j, 0.7), ([], []), [round(BEGINS * fps)]
    partners = [
        replace(p, feet=to_xyz(s.place), facing=s.facing, at=WAY_IN) for p, s in zip(partners, stands, strict=True)
    ]
    for beat in beats:
        order = [0, 1] if beat.who == ("A",) else [1, 0]
        act = plan_act(beat, *(partners[n] for n in order), 1, speech)
        for n, part in zip(order, act.direct(*(partners[n] for n in order), Clock(starts[-1], fps)), strict=True):
            cues[n].extend(part.cues)
            partners[n] = replace(partners[n], holds=part.holds)
        starts.append(starts[-1] + round(act.seconds * fps))
    takes = []
    for partner, stand, own in zip(partners, stands, cues, strict=True):
        line = [stand.place - WAY_IN * np.exp(1j * stand.facing), stand.place]
        line += [stand.end, stand.end + 1.5] * act.moves_them
        wait = 0 if act.moves_them else (starts[-1] - starts[0]) / fps + 1
        own = [StopAndFace(WAY_IN, stand.facing, wait=wait), BeOnFrame(WAY_IN, starts[0]), *own, *partner.holds]
        shot = Shot(make_path(to_xyz(np.array(line))), make_level_ground(0), Clock(0, fps), own)
        result = run(solve(partner.performer, shot))
        takes.append(
            PlayedTake(partner.body, result.motion, np.arange(len(result.motion)), result.distance, result.cues)
        )
    return takes, starts


def faults_with(take, motion):
    """The kinds of fault that the check finds if a take's cues are to be met by this motion."""
    level = np.zeros(len(motion))
    rows = level.astype(np.int64), take.distance, level
    return {
        each.kind
        for each in judge(Evidence(walks(), take.body, motion, 0, 30, make_level_ground(0), *rows, take.cues)).faults
    }


def measure_gaze(one, other, rows):
    heads = [take.motion.positions[rows, take.body.head] for take in (one, other)]
    return np.median(degrees_between(quat.rotate(one.motion.rotations[rows, one.body.head], X), heads[1] - heads[0]))


@pytest.mark.parametrize(("sizes", "hand", "fps"), [((1, 1), "R", 30), ((1.1, 0.6), "R", 24), ((0.8, 1), "L", 60)])
def test_palms_meet_and_go_up_and_down_while_eyes_meet(sizes, hand, fps):
    (first, second), _ = perform([replace(SHAKE, hand=hand)], cast(sizes), fps)
    ours, theirs = (palms(take.motion, hand, take.body) for take in (first, second))
    ((start, stop),) = runs(norm(ours - theirs) < 0.005)
    assert 1.4 < (stop - start) / fps < 1.8
    assert np.abs(np.diff(ours[start:stop, 2])).sum() > 0.25 * min(sizes)
    assert max(measure_gaze(first, second, slice(start, stop)), measure_gaze(second, first, slice(start, stop))) < 8


def test_a_thing_goes_into_the_other_hand_for_a_handshake():
    (first, second), _ = perform([SHAKE], cast(holds=([holding("cup")], [holding("book", "L", "book")])))
    (cup,), is_clasped = track_props(first), norm(palms(first.motion) - palms(second.motion)) < 0.005
    assert is_clasped.sum() > 40 and norm(cup.middles - palms(first.motion, "L"))[is_clasped].max() < 0.08
    assert np.abs(np.diff(cup.middles[75:], 2, axis=0)).max() < 0.004 and quat.rotate(cup.turns, Z)[:, 2].min() > 0.99


def test_a_thing_is_given_with_the_hand_that_is_named():
    takes, _ = perform([replace(GIVE, hand="L")], cast(holds=([holding("cup")], ())))
    assert [[grip.hand for grip in track_props(take)[0].grips] for take in takes] == [["R", "L"], ["L"]]


def test_full_hands_are_refused_with_what_to_put_down():
    both = [holding("cup", "L", "mug"), holding("book", "R", "novel")]
    with pytest.raises(StridepathError, match=r"'B' has no hand free to shake with. Put 'novel' down"):
        plan_act(SHAKE, *cast(holds=((), both)))
    with pytest.raises(StridepathError, match=r"'B' has no hand free for 'thing'. Put 'mug' down"):
        plan_act(GIVE, *cast(holds=([holding("box")], both[:1])))
    with pytest.raises(StridepathError, match="'A' is not holding 'thing'"):
        plan_act(GIVE, *cast())


@pytest.mark.parametrize(
    ("kind", "sizes", "fps"),
    [("cup", (1, 0.6), 24), ("book", (1, 1), 60), ("box", (0.85, 1), 30), ("case", (1, 1), 30), ("plank", (1, 1), 30)],
)
def test_a_thing_passes_to_and_fro_and_never_jumps(kind, sizes, fps):
    takes, starts = perform([GIVE, GIVE_BACK, GIVE], cast(sizes, ([holding(kind)], ())), fps)
    own = [track_props(take)[0] for take in takes]
    joined = join_tracks(own, [0, 0], fps)
    spells = sorted((first, n) for n, each in enumerate(joined) for first in each.spells)
    assert [n for _, n in spells] == [0, 1, 0, 1]
    rows = np.arange(starts[0], starts[-1])
    holders = (np.searchsorted([first for first, _ in spells], rows, "right") - 1) % 2
    middles, turns = (np.array([each.track[part][rows] for each in joined])[holders, rows - rows[0]] for part in (2, 3))
    assert norm(np.diff(middles, 2, axis=0)).max() * fps**2 < 8
    assert quat.angle(turns[1:], turns[:-1]).max() * fps < 4
    for first, _ in spells[1:]:
        shared = slice(first, first + round(0.35 * fps))
        assert norm(own[0].middles[shared] - own[1].middles[shared]).max() < 0.01
        hands = [[palms(take.motion[shared], side, take.body) for side in "LR"] for take in takes]
        assert min(norm(ours - theirs).min() for ours, theirs in product(*hands)) > 0.05 * min(sizes)


def test_a_speaker_strikes_on_each_accent_and_the_listener_nods():
    accents = tuple(Accent(second, 1.0) for second in (0.6, 1.4, 2.0, 5.6, 6.3))
    speech = Speech(7.0, ((0.2, 2.3), (5.2, 6.6)), accents)
    (speaker, listener), (start, end) = perform([replace(TALK, seconds=None)], cast(), speech=speech)
    assert end - start == 210
    heights = np.max([palms(speaker.motion, side)[:, 2] for side in "LR"], axis=0)
    for second, _ in accents:
        row = start + round(30 * second)
        assert heights[row - 6] - heights[row] > 0.025 or second in (0.6, 5.6)
        assert heights[row] > heights[start - 30] + 0.15
    assert heights[start + 115] < heights[start - 30] + 0.03  # in the silence
    pitch = np.degrees(np.arcsin(quat.rotate(listener.motion.rotations[:, BODY.head], X)[:, 2]))
    assert (smooth(pitch, 15) - pitch)[start + 69] > 4
    assert measure_gaze(listener, speaker, slice(start, end)) < 8


@cache
def talkative():
    return library_from({name: samples()[name].motion for name in ("idle", "walk")} | {"Idle_Talking_Loop": hailing()})


def test_a_talking_clip_is_played_with_the_hand_that_is_free():
    (speaker, _), (start, end) = perform([TALK], cast(holds=([holding("cup")], ()), library=talkative()))
    assert [cue.clip_name for cue in speaker.cues if isinstance(cue, Layer)] == ["Idle_Talking_Loop"]
    left, right = (np.ptp(palms(speaker.motion, side)[start:end, 2]) for side in "LR")
    assert left > 0.5 and right < 0.03


def test_the_check_finds_each_broken_promise():
    takes, starts = perform([GIVE, SHAKE, TALK], cast(holds=([holding("cup", "L")], ())))
    for take in takes:
        still = take.motion[np.minimum(take.frame, starts[0] - 5)]
        assert {"hand-over", "handshake", "talk"} <= faults_with(take, still)
        assert not faults_with(take, take.motion)


def place(motion, at, heading):
    hips = BODY.hips(motion.positions)
    turned = to_xyz(at + to_xy(hips - hips[0]) * np.exp(1j * heading), hips[:, 2])
    return BODY.pose(quat.rotate_about_z(motion.rotations, np.array(heading)), turned)


@cache
def dancers():
    """One walks in a bend round the other, who waves."""
    lead, wave = samples()["walk veer 30"].motion[:100], samples()["wave"].motion
    clips = {"lead": place(lead, 3 + 1j, 2.0), "follow": place(wave, 3.6 + 2j, -2.5), "solo": wave, "alone": wave}
    return clips, library_from({name: samples()[name].motion for name in ("idle", "walk")} | clips)


@pytest.mark.parametrize(("sizes", "fps"), [((1, 1), 30), ((1.1, 0.8), 24)])
def test_two_clips_are_played_in_their_captured_places(sizes, fps):
    clips, library = dancers()
    beat = Beat(BeatKind.PERFORMS, ("A",), "B", clips=("lead", "follow"))
    takes, (_, end) = perform([beat], cast(sizes, library=library), fps)
    count = min(len(clips["lead"]), len(clips["follow"]))
    seconds = np.arange(round(0.4 * fps), int(((count - 1) / 30 - 0.4) * fps)) / fps  # the ends are eased
    captured = [to_xy(BODY.hips(clips[name].at(count - 1 - 30 * seconds).positions)) for name in beat.clips]
    played = [to_xy(take.body.hips(take.motion.at(end - (seconds + 0.4) * fps).positions)) for take in takes]
    wanted, apart = np.mean(sizes) * (captured[1] - captured[0]), played[1] - played[0]
    assert np.abs(apart - wanted * np.exp(1j * np.angle(np.sum(apart / wanted)))).max() < 0.06


def test_hands_that_touch_in_a_pair_of_clips_touch_on_bodies_of_unlike_sizes():
    takes, (start, end) = perform([SHAKE], cast())
    clips = {name: take.motion[start - 5 : end + 15] for name, take in zip(("one", "other"), takes, strict=True)}
    library = library_from({name: samples()[name].motion for name in ("idle", "walk")} | clips)
    takes, _ = perform([Beat(BeatKind.PERFORMS, ("A",), "B", clips=tuple(clips))], cast((1.1, 0.8), library=library))
    ours, theirs = (palms(take.motion[:225], "R", take.body) for take in takes)
    assert (norm(ours - theirs) < 0.02).sum() > 40


def test_clips_that_are_no_pair_are_refused():
    with pytest.raises(StridepathError, match="not placed as a pair"):
        plan_act(Beat(BeatKind.PERFORMS, ("A",), "B", clips=("solo", "alone")), *cast(library=dancers()[1]))


@pytest.mark.parametrize("seed", range(5))
def test_stresses_are_heard_at_any_volume_over_noise(seed):
    rng = np.random.default_rng(seed)
    spoken, seconds = invent_speech(12, seed), np.arange(1200) / 100
    voice = sum(0.25 * ((seconds > first) & (seconds < last)) for first, last in spoken.phrases)
    voice = voice + sum(np.exp(-(((seconds - accent.second) / 0.08) ** 2)) for accent in spoken.accents)
    heard = hear_speech(10 ** rng.uniform(-3, 4) * (voice + rng.uniform(0, 0.1, 1200)), 100)
    assert [each.second for each in heard.accents] == pytest.approx([each.second for each in spoken.accents], abs=0.04)
    assert invent_speech(20, seed).cut_to(12) == spoken
