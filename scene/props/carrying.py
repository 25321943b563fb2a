"""Keys for the things that a take carries."""

from collections.abc import Container, Sequence
from typing import NamedTuple

import bpy
import numpy as np

from ...core.arrays import Array, norm
from ...core.errors import StridepathError
from ...core.keys.time_mapping import CREEP
from ...core.motion import quat
from ...core.pose.acting.carried import (
    PlayedTake,
    PropGrip,
    PropTrack,
    carries_in_order,
    locate_in_hand,
    time_carries_by_hands,
    track_props,
)
from ...core.pose.acting.passing import join_tracks
from ...core.request.prop_moves import combine_moves
from ...core.work import Work, collect
from .. import object_state
from ..edits import splice
from ..keys import actions, handover, layers
from ..keys.actions import index_heard
from ..keys.keying import Keying
from ..library import playback
from ..scratch import exists, scene_fps
from ..units import into_metres
from . import carry_keys, carry_strips
from .carry_keys import Deltas, PropEdits
from .kept_carries import KeptCarry, find_kept_carries, held_before, take_before

PropActions = dict[bpy.types.Object, bpy.types.Action]  # by the thing that each moves
MISSED = 0.04  # metres, for an adult, by which a hand may be off what it picks up


class PropTracks(NamedTuple):
    """What one take does with things. A thing is `shared` if another take of the same plan has it too."""

    own: dict[bpy.types.Object, PropTrack]
    shared: dict[bpy.types.Object, Deltas]
    spells: dict[bpy.types.Object, list[int]]
    cast: list[tuple[bpy.types.Object, int]]  # of the plan, each with the frame from which its takes are replaced


def read_prop_tracks(takes: Sequence[tuple[Keying, bpy.types.Action]]) -> Work[list[PropTracks]]:
    """Where each take's things are as it plays, hand edits and all. A thing goes on from where any of them left it."""
    found, cast = [], [(keying.armature, keying.frame_start - keying.rewound) for keying, _ in takes]
    for keying, take in takes:
        own = yield from _read_from_hands(keying, take)
        found.append(PropTracks({each.thing: each for each in own}, {}, {}, cast))
    for thing in dict.fromkeys(thing for tracks in found for thing in tracks.own if exists(thing)):
        holders = [(keying, tracks) for (keying, _), tracks in zip(takes, found, strict=True) if thing in tracks.own]
        if len(holders) > 1:
            holders.sort(key=lambda holder: holder[1].own[thing].grips[0].first)
            (opener, opening), starts = holders[0], [keying.frame_start for keying, _ in holders]
            rest = _measure_rest(opening.own[thing], opener, None, cast)
            joined = join_tracks([tracks.own[thing] for _, tracks in holders], starts, scene_fps())
            for (keying, tracks), (track, spells) in zip(holders, joined, strict=True):
                tracks.shared[thing], tracks.spells[thing] = _find_deltas(track, keying, rest), spells
    moves = [
        (tracks, move) for (keying, _), tracks in zip(takes, found, strict=True) for move in keying.result.prop_moves
    ]
    for tracks, move in moves:  # of a thing that others move too, each move takes over as it begins
        thing = bpy.context.scene.objects.get(move.name)
        if thing and any(other is not tracks and theirs.name == move.name for other, theirs in moves):
            tracks.spells.setdefault(thing, []).append(move.first)
    return found


def write_prop_actions(
    keying: Keying, tracks: PropTracks, made: list[bpy.types.ID]
) -> Work[tuple[PropActions, list[str]]]:
    """Keys each carried thing on its track, and adds each action to `made`. Also returns notes for the report."""
    things = dict(tracks.own)
    things |= _track_moved_things(keying, things)
    kept = find_kept_carries(keying.kept, keying.result.cues, keying.frame_start) if keying.kept else {}
    source, found, edited = _find_edited_take(keying), {}, []
    earlier = carry_strips.find_carries(source) if source else {}
    for thing in dict.fromkeys([*kept, *things]):
        if not exists(thing):
            raise StridepathError("The object to carry has been deleted")
        made.append(action := actions.new_action(f"{thing.name} carried by {keying.armature.name}", thing))
        if thing in kept:
            yield from _write_kept(action, thing, kept[thing], things.get(thing), keying)
        else:
            edits = carry_keys.find_edits(earlier[thing], thing) if thing in earlier else None
            edits = None if edits is None or edits.is_retimed else edits
            deltas = tracks.shared.get(thing)
            deltas = deltas or _find_deltas(
                things[thing], keying, _measure_rest(things[thing], keying, None, tracks.cast)
            )
            yield from _write_new(action, things[thing], deltas, edits, keying)
            if thing in tracks.spells:
                action[carry_strips.SPELLS] = tracks.spells[thing]
            edited += [thing] if edits else []
        found[thing] = action
    notes = [f"Hand edits carried over: the keys of {thing.name!r}" for thing in edited]
    whole = [thing for thing, carry in kept.items() if not _is_edited_later(thing, carry)]
    return found, notes + _note_edits_left(keying, source, [*whole, *edited])


def _track_moved_things(keying: Keying, carried: Container[bpy.types.Object]) -> dict[bpy.types.Object, PropTrack]:
    """The track of each thing of the set that the take moves over the floor, as it does a chair or a door."""
    tracks, frames = {}, keying.frames
    for name in dict.fromkeys(move.name for move in keying.result.prop_moves):
        moves = [move for move in keying.result.prop_moves if move.name == name]
        thing = bpy.context.scene.objects.get(name)
        if thing is None:
            raise StridepathError(f"{name!r}, which the take moves, has been renamed or deleted")
        if thing in carried:
            raise StridepathError(f"One take cannot both carry {name!r} and move it over the floor. Make two takes")
        matrices = combine_moves(moves, frames)
        if keying.kept and moves[0].yaws[0] and thing in carry_strips.find_carries(keying.kept.action):
            matrices = matrices @ np.linalg.inv(moves[0].matrices(np.array([moves[0].first])))  # kept frames did that
        first, last = np.clip([moves[0].first - frames[0], moves[-1].last - frames[0]], 0, len(frames) - 1).tolist()
        turns = quat.from_matrix(matrices[:, :3, :3])
        tracks[thing] = PropTrack(thing, np.zeros(3), matrices[:, :3, 3], turns, first, last, [])
    return tracks


def _is_edited_later(thing: bpy.types.Object, kept: KeptCarry) -> bool:
    """Whether a thing's keys after the kept frames have edits of their own."""
    edits = carry_keys.find_edits(kept.action, thing)
    if edits is None:
        return False
    later = np.c_[edits.change.locations, edits.change.rotations][edits.change.frames >= kept.until]
    return bool((np.abs(later - later[:1]) > carry_keys.SAME).any())


def _read_from_hands(keying: Keying, take: bpy.types.Action) -> Work[list[PropTrack]]:
    rig, result, frames = keying.rig, keying.result, keying.frames
    played = PlayedTake(rig.body, result.motion, frames, result.distance, result.cues)
    played = time_carries_by_hands(played) if keying.kept else played
    things = track_props(played)
    if not things:
        return []
    for carried in things:
        _check_is_met(carried, frames, rig.body.scale)
    motion = yield from playback.play(keying.armature, rig.bones, take, frames.astype(float), riding=True)
    played = played._replace(motion=rig.body.from_rest(motion))
    return (yield from collect(_keep_earlier_grip(carried, played, keying) for carried in track_props(played)))


def _keep_earlier_grip(carried: PropTrack, played: PlayedTake, keying: Keying) -> Work[PropTrack]:
    """Has a thing that the take before left in hand sit in it as it did there, wherever the hand now begins."""
    armature, rig, start = keying.armature, keying.rig, keying.frame_start
    cue = next(cue for cue, _ in carries_in_order(played) if cue.target == carried.thing)
    grip = held_before(armature, start).get(carried.thing) if cue.not_before == start else None
    if grip is None:
        return carried
    frame = np.array([min(start, grip.last)], np.float64)
    motion = yield from playback.play(armature, rig.bones, take_before(armature, start), frame, riding=True)
    (home,), (then,) = locate_in_hand(played._replace(motion=rig.body.from_rest(motion)), cue, slice(1))
    _, (now,) = locate_in_hand(played, cue, slice(1))
    return carried._replace(home=home, turns=quat.multiply(carried.turns, quat.delta(then, now)))


def _check_is_met(carried: PropTrack, frames: Array, size: float) -> None:
    """Refuses a pick-up in kept frames whose hand is no longer at the thing."""
    apart = norm(carried.middles[carried.first] - carried.home)
    if carried.first and apart > MISSED * size:
        raise StridepathError(
            f"On frame {frames[carried.first]}, which is locked, the hand is {100 * apart:.0f} cm from "
            f"{carried.thing.name!r}. Move that back, or unlock the frames that pick it up"
        )


def _find_edited_take(keying: Keying) -> bpy.types.Action | None:
    """The take whose hand edits the new one gets."""
    if keying.heritage and keying.heritage.carried:
        return keying.heritage.carried.action
    return keying.kept.action if keying.kept else None


def _note_edits_left(keying: Keying, source: bpy.types.Action | None, spared: list[bpy.types.Object]) -> list[str]:
    take = source or handover.find_displaced_take(keying.armature, int(keying.frames[0]), int(keying.frames[-1]))
    return [
        f"The edited keys of {thing.name!r} were not carried over. They stay with the take {take.name!r}"
        for thing, action in (carry_strips.find_carries(take).items() if take else ())
        if take and thing not in spared and carry_keys.find_edits(action, thing)
    ]


def _write_new(
    action: bpy.types.Action, carried: PropTrack, made: Deltas, edits: PropEdits | None, keying: Keying
) -> Work[None]:
    thing, played = carried.thing, made
    if edits:
        frames = _map_edit_frames(edits, made, carried.grips, keying)
        played = carry_keys.apply_edits(made, edits.change, frames)
        for key in edits.added:
            copy = splice.copy_curve(index_heard(edits.action, thing)[key], action)
            splice.move_keys(copy, edits.change.frames, frames)
    yield from carry_keys.write(action, thing, made, played, carried.grips)


def _write_kept(
    action: bpy.types.Action, thing: bpy.types.Object, kept: KeptCarry, carried: PropTrack | None, keying: Keying
) -> Work[None]:
    """Writes a thing's kept frames as they played, edits and all, and then whatever the new frames do with it."""
    made, edits = carry_keys.read_as_made(kept.action, thing), carry_keys.find_edits(kept.action, thing)
    played = carry_keys.apply_edits(made, edits.change, edits.change.frames) if edits else made
    made, played = (_cut_kept_part(deltas, kept) for deltas in (made, played))
    grips = kept.grips
    if carried:
        new = _find_deltas(carried, keying, _measure_rest(carried, keying, kept))
        made, played = (new.join(own) if new.frames[-1] < own.first else own.join(new) for own in (made, played))
        grips = grips + carried.grips
    for key in edits.added if edits else ():
        copy = splice.copy_curve(index_heard(kept.action, thing)[key], action)
        splice.move_keys(copy, np.zeros(1), np.array([kept.shift]))
    yield from carry_keys.write(action, thing, made, played, grips)


def _cut_kept_part(deltas: Deltas, kept: KeptCarry) -> Deltas:
    last = np.clip(kept.until, deltas.first, deltas.frames[-1])
    return deltas.on(np.arange(deltas.first, last + 1))._replace(first=deltas.first + kept.shift)


def _list_grip_ends(grips: Sequence[PropGrip]) -> Array:
    """The frames on which a thing is taken or let go, in order."""
    return np.unique([frame for grip in grips for frame in (grip.first, grip.last if grip.left_at else grip.first)])


def _map_edit_frames(edits: PropEdits, made: Deltas, grips: Sequence[PropGrip], keying: Keying) -> Array:
    """For each frame of the edits: the same place along the curve, with each taking and letting go still just that."""
    old, ends = edits.change.frames, made.frames[[0, -1]]
    within = np.clip(old, *edits.span)
    new = within.astype(np.float64)
    if keying.heritage and keying.heritage.carried:
        new = np.interp(within, *keying.heritage.carried.frames) + keying.frame_start
    before, now = map(_list_grip_ends, (carry_keys.read_grips(edits.action), grips))
    before, now = (before, now) if len(before) == len(now) > 0 else (np.array(edits.span), ends)
    new += np.interp(within, before, now - np.interp(before, old, new))
    if keying.kept and carry_strips.CARRY in keying.kept.action and keying.kept.action == _find_edited_take(keying):
        for first, last, shift in keying.kept.ranges:
            new = np.where((within >= first) & (within <= last), within + shift, new)
    new = np.maximum.accumulate(np.clip(new, *ends))
    new[within == edits.span[0]], new[within == edits.span[1]] = ends
    return new + (old - within) + CREEP * np.arange(len(old))


def _measure_rest(
    carried: PropTrack, keying: Keying, kept: KeptCarry | None, cast: Sequence[tuple[bpy.types.Object, int]] = ()
) -> tuple[Array, Array, Array]:
    """A thing's world matrix as it is first taken, after any `kept` frames, and its basis and world with no deltas."""
    first = int(keying.frames[carried.first]) if keying.props_frame is None or kept else keying.props_frame
    take, frame = (keying.kept.action, min(first, kept.until)) if kept and keying.kept else (None, first)
    start = keying.frame_start - keying.rewound
    with carry_strips.before_take(carried.thing, keying.armature, start, take, cast) as (copy, scene):
        shown = object_state.evaluate_at(copy, scene, frame)
        resting = into_metres(shown.matrix_world)
        keyed = {name: tuple(getattr(shown, name)) for name in ("location", *object_state.ROTATIONS, "scale")}
        layers.clear(copy)
        for name, value in keyed.items():  # as any keys of the artist's have it then
            setattr(copy, name, value)
        carry_strips.clear_deltas(copy)
        basis, home = np.array(copy.matrix_basis, np.float64), object_state.read_world_matrix(copy, None)
    return resting, basis, home


def _find_deltas(carried: PropTrack, keying: Keying, rest: tuple[Array, Array, Array]) -> Deltas:
    """The delta transforms that keep a thing in the hand. `rest` is what `_measure_rest` gives."""
    rows, first = slice(carried.first, carried.last + 1), int(keying.frames[carried.first])
    (resting, basis, home), turns = rest, quat.to_matrix(carried.turns[rows])
    worlds = np.tile(resting, (len(turns), 1, 1))
    worlds[:, :3, :3] = turns @ resting[:3, :3]
    worlds[:, :3, 3] = carried.middles[rows] + turns @ (resting[:3, 3] - carried.home)
    bases = basis @ np.linalg.inv(home) @ worlds
    spins = quat.from_matrix(bases[:, :3, :3] @ np.linalg.inv(basis[:3, :3]))
    return Deltas(first, bases[:, :3, 3] - basis[:3, 3], spins)
