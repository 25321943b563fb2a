"""Spells out what a prompt says of order, direction, speed and stopping as ordinary cues.

What is left is a plain prompt for each clause, with only its manner, and that is the model's to make.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np

from ..arrays import to_xy
from ..clips.frames import RATE
from ..clips.labels import IDLE, LABELS
from ..clips.motion_classes import BACK, FORWARD, LEFT, RIGHT
from ..errors import StridepathError
from ..library.library import MotionLibrary
from ..library.matches import PromptMatch, match_prompt
from ..library.styles import find_class_label
from ..locomotion.stride import gait_limits
from ..request.clauses import Act, Clause, is_only_manner, read_clauses
from ..request.cues import BaseCue, ChangeGait, ChangeSpeed, GaitForFrames, PerformClip, StopAndWait
from ..request.jumps import Jump
from ..request.prompts import Prompt
from ..request.shot import Shot
from ..request.spans import Face, Style
from .drafts import make_draft, travels
from .prompts import LEADING, NEAR, change_gait, is_gait, is_on_the_floor

PAUSE = 1.5  # seconds, of a stop that is given no time
GESTURES = (2.0, 6.0)  # the shortest and the longest that a gesture then lasts
CHANGING = 1.5  # seconds that a range of frames leaves for the change from the one before
JUMP_SECONDS = 3.0  # of travel, with the run-up and the landing
JUMPS = "(?:jump|leap|hop)s?"
APART = 0.05  # metres between stops that follow each other, or they would be one
BEARINGS = {BACK: np.pi, LEFT: np.pi / 2, RIGHT: -np.pi / 2}
NAMED_PACES = {True: "fast", False: "slow"}  # styles of a library's that are taken in place of a change of speed

Along = tuple[float, float]  # from and to, in metres along the path


@dataclass(frozen=True)
class WordedMove:
    """A clause in the terms of a library and a character."""

    clause: Clause
    prompt: Prompt  # that it is part of
    words: str = ""  # that the model is given
    gait: int | None = None  # None where it stays in one place
    speed: float = 0.0  # m/s, in the world
    bearing: float = 0.0  # of the travel, in radians left of the way that the body faces
    keeps_facing: bool = False  # since no clip goes that way
    keeps_speed: bool = False  # which is then not the gait's own
    clip: str | None = None  # that is performed, since it ends in another pose
    jumps: bool = False  # half way
    lasts: float = 0.0  # seconds in one place

    def find_metres(self, library: MotionLibrary, ratio: float) -> float | None:
        """How far it travels, if that is said."""
        clause = self.clause
        if self.gait is None or clause.metres is not None:
            return clause.metres or 0.0
        if clause.steps is not None:
            return clause.steps * library.gaits[self.gait].step_length * ratio
        return None if clause.seconds is None else clause.seconds * self.speed


def steers(prompt: Prompt) -> bool:
    """Whether a prompt says more than a manner."""
    return not is_only_manner(read_clauses(prompt.text))


def spell_out(library: MotionLibrary, ratio: float, shot: Shot) -> Shot:
    """The shot with ordinary cues and plain prompts in place of those that steer. Turns are its path's to make."""
    for prompt in [cue for cue in shot.cues if isinstance(cue, Prompt) and steers(cue)]:
        moves = read_moves(library, ratio, prompt, shot.label)
        shot = replace(shot, cues=[cue for cue in shot.cues if cue is not prompt])
        if prompt.frames:
            shot = replace(
                shot, cues=[*shot.cues, *_spell_in_frames(library, ratio, moves, prompt.frames, shot.clock.fps)]
            )
        else:
            spans = _share_metres(library, ratio, moves, shot)
            shot = spell_along(library, ratio, shot, list(zip(moves, spans, strict=True)))
    return shot


def read_moves(library: MotionLibrary, ratio: float, prompt: Prompt, label: str | None = None) -> list[WordedMove]:
    """A prompt's clauses. One that names no gait keeps that of the one before, and the first has `label`."""
    moves: list[WordedMove] = []
    gait = library.find_gait(label)
    for clause in read_clauses(prompt.text):
        if moves and moves[-1].gait is not None and prompt.parts in LEADING and re.fullmatch(JUMPS, clause.manner):
            leap = Clause(Act.TRAVEL, clause.manner, metres=JUMP_SECONDS * moves[-1].speed)
            moves.append(replace(moves[-1], clause=leap, jumps=True))
            continue
        moves.append(_read_move(library, ratio, WordedMove(clause, prompt, clause.manner), gait))
        if moves[-1].gait is not None and clause.direction == FORWARD:
            gait = moves[-1].gait
    return moves


def _read_move(library: MotionLibrary, ratio: float, move: WordedMove, gait: int) -> WordedMove:
    clause = move.clause
    if clause.act in (Act.STOP, Act.TURN):
        return replace(move, lasts=PAUSE * (clause.act is Act.STOP) if clause.seconds is None else clause.seconds)
    found = match_prompt(library, move.words, move.prompt.meanings_of(move.words)) if move.words else None
    if move.prompt.parts not in LEADING:
        return replace(move, gait=gait, speed=library.gaits[gait].speed * ratio)
    if found is None or is_gait(library, found):
        return _read_gait(library, ratio, move, found.label if found else gait)
    if is_on_the_floor(library, found) or make_draft(library, found, 1).plays_once:
        clip = library.clips[library.clip_of[found.frames[0]]]
        return replace(move, words="", clip=clip.name, lasts=len(clip.frames) / RATE)
    if travels(library, found):
        return _with_speed(library, ratio, replace(move, gait=gait), abs(found.step) * RATE * clause.pace)
    return replace(move, lasts=clause.seconds or _time_gesture(found))


def _time_gesture(found: PromptMatch) -> float:
    return float(np.clip(len(found.frames) / RATE + 1, *GESTURES))


def _read_gait(library: MotionLibrary, ratio: float, move: WordedMove, gait: int) -> WordedMove:
    """The move in its gait, direction and speed. A fast or slow style of the library's is better than a warp."""
    clause, named = move.clause, library.motion_classes[gait]
    wanted = named if clause.direction == FORWARD else named._replace(direction=clause.direction)
    own = gait if wanted == named else find_class_label(library, wanted)
    if own is None:
        own, wanted, move = gait, named, replace(move, keeps_facing=True)
    paced = wanted._replace(style=tuple(sorted({*wanted.style, NAMED_PACES[clause.pace > 1]})))
    pace = clause.pace
    if pace != 1 and (styled := find_class_label(library, paced)) and library.motion_classes[styled] == paced:
        own, pace = styled, 1.0
    move = replace(move, words=move.words if own == gait else "", gait=own, speed=library.gaits[own].speed * ratio)
    move = replace(move, bearing=BEARINGS[clause.direction] if move.keeps_facing else library.gaits[own].bearing)
    if clause.speed is not None:  # one that the gait cannot do is refused, with the nearest that it can
        return replace(move, speed=clause.speed, keeps_speed=True)
    return move if pace == 1 else _with_speed(library, ratio, move, pace * library.gaits[own].speed)


def _with_speed(library: MotionLibrary, ratio: float, move: WordedMove, speed: float) -> WordedMove:
    """The move at the nearest that its gait has to this speed, which is at the library's size."""
    assert move.gait is not None
    speed = float(np.clip(speed, *gait_limits(library, move.gait).speed_range))
    return replace(move, speed=speed * ratio, keeps_speed=True)


def _share_metres(library: MotionLibrary, ratio: float, moves: Sequence[WordedMove], shot: Shot) -> list[Along]:
    """Each move's span along the path. Those whose length is not said take the same time over what is left."""
    prompt, length = moves[0].prompt, shot.path.length
    first, last = np.clip(prompt.along or (0, length), 0, length).tolist()
    lengths = [move.find_metres(library, ratio) for move in moves]
    for n in range(len(moves) - 1):
        lengths[n] = APART if moves[n].gait is None and moves[n + 1].gait is None else lengths[n]
    left = last - first - sum(metres or 0 for metres in lengths)
    speeds = sum(move.speed for move, metres in zip(moves, lengths, strict=True) if metres is None)
    if left < (NEAR if speeds else -NEAR):
        raise StridepathError(
            f"The prompt {prompt.text!r} needs over {last - first - left:.1f} m, and has {last - first:.1f} m"
        )
    if not prompt.along and all(move.gait is None for move in moves):  # so it is done where the way ends
        first += left
    lengths = [left * move.speed / speeds if each is None else each for move, each in zip(moves, lengths, strict=True)]
    return list(pairwise(accumulate(lengths, initial=first)))  # type: ignore[arg-type]


def spell_along(library: MotionLibrary, ratio: float, shot: Shot, moves: Sequence[tuple[WordedMove, Along]]) -> Shot:
    """The shot with the cues of these moves, each of which comes with its span along the path."""
    cues: list[BaseCue] = []
    for move, (first, last) in moves:
        if move.clip:
            cues.append(PerformClip(first, move.clip))
        elif move.gait is None and move.lasts:
            cues.append(StopAndWait(first, move.lasts))
        elif move.jumps:
            cues.append(Jump((first + last) / 2))
        elif move.keeps_facing:
            course = np.angle(to_xy(shot.path.at(last) - shot.path.at(first)))
            cues.append(Face(float(course - move.bearing), along=(first, last)))
        cues += _spell_manner(library, move, along=(first, first if move.gait is None else last))
    travelling = [(move, span) for move, span in moves if move.gait is not None and move.prompt.parts in LEADING]
    for move, span in travelling:
        shot = change_gait(library, shot, _name_gait(library, move), span)
    if any(move.keeps_speed for move, _ in travelling):
        shot = _change_speeds(library, ratio, shot, travelling)
    return replace(shot, cues=[*shot.cues, *cues])


def _name_gait(library: MotionLibrary, move: WordedMove) -> str:
    return LABELS[IDLE] if move.gait is None else library.motion_classes[move.gait].plain.name


def _change_speeds(library: MotionLibrary, ratio: float, shot: Shot, moves: Sequence[tuple[WordedMove, Along]]) -> Shot:
    """The shot with each move's speed. After the last, a gait that goes on has the speed that it had before."""
    (_, (first, _)), (final, (_, last)) = moves[0], moves[-1]
    changes = sorted((cue for cue in shot.cues if isinstance(cue, ChangeSpeed)), key=lambda cue: cue.at)
    cues = [cue for cue in shot.cues if not (cue in changes and first - NEAR <= cue.extent[0] <= last + NEAR)]
    cues += [ChangeSpeed(begins, move.speed) for move, (begins, _) in moves]
    following = [cue.label for cue in cues if isinstance(cue, ChangeGait) and cue.at == last]
    if following == [_name_gait(library, final)]:
        usual = shot.speed or library.gaits[library.find_gait(following[0])].speed * ratio
        cues.append(ChangeSpeed(last, [usual, *(cue.speed for cue in changes if cue.at <= last + NEAR)][-1]))
    return replace(shot, cues=cues)


def _spell_in_frames(
    library: MotionLibrary, ratio: float, moves: Sequence[WordedMove], frames: tuple[int, int], fps: float
) -> list[BaseCue]:
    seconds = share_seconds(library, ratio, moves, (frames[1] + 1 - frames[0]) / fps)
    bounds = np.round(frames[0] + fps * np.cumsum([0, *seconds])).astype(np.int64).tolist()
    cues: list[BaseCue] = []
    for move, (first, end) in zip(moves, pairwise(bounds), strict=True):
        if end == first:
            continue
        if move.keeps_facing:
            raise StridepathError(
                f"No clip goes {move.clause.direction}, so the prompt {move.prompt.text!r} needs `along` for its span"
            )
        if move.prompt.parts in LEADING:
            speed = move.speed if move.keeps_speed else None
            changed = min(first + round(CHANGING * fps), end - 1) if cues else first
            cues.append(GaitForFrames(_name_gait(library, move), changed, end - 1, speed=speed))
        worded = replace(move, words=move.clause.manner) if move.clip or move.jumps else move
        cues += _spell_manner(library, worded, frames=(first, end - 1))
    return cues


def share_seconds(library: MotionLibrary, ratio: float, moves: Sequence[WordedMove], seconds: float) -> list[float]:
    """Each move's share of these seconds. Travel whose length is not said takes what is left, or else the last does."""
    metres = [move.find_metres(library, ratio) for move in moves]
    times = [
        move.lasts if move.gait is None else (each or 0) / move.speed for move, each in zip(moves, metres, strict=True)
    ]
    takers = [n for n, each in enumerate(metres) if each is None] or [len(moves) - 1]
    left = seconds - sum(times)
    if left < 0 and len(moves) > 1:
        raise StridepathError(
            f"The prompt {moves[0].prompt.text!r} needs over {sum(times):.1f} s, and has {seconds:.1f}"
        )
    return [time + left / len(takers) * (n in takers) for n, time in enumerate(times)]


def _spell_manner(
    library: MotionLibrary, move: WordedMove, along: Along | None = None, frames: tuple[int, int] | None = None
) -> list[BaseCue]:
    """The plain prompts of a move. A gait that no words are left for has its style as a cue."""
    prompt = replace(move.prompt, along=along, frames=frames)
    cues: list[BaseCue] = [replace(prompt, text=move.words)] if move.words else []
    if move.gait is not None and not move.words and (style := library.motion_classes[move.gait].style):
        cues.append(Style(" ".join(style), along=along, frames=frames))
    if move.clause.meanwhile:
        cues.append(replace(prompt, text=move.clause.meanwhile, parts="upper"))
    return cues
