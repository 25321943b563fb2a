"""Reads the order, direction, speed and stopping out of plain English. The words that are left give the manner.

It knows nothing of a library, so "walk old for 3 s, then turn around" reads the same for every one.
"""

import math
import re
from dataclasses import dataclass, replace
from enum import Enum, auto

from ..clips.motion_classes import BACK, FORWARD, LEFT, RIGHT

GOING = "go|goes|going|went|come|comes|coming|head|heads|move|moves|moving|step|steps|stepping|continues?"
GAITS = (
    r"walk(?:s|ed|ing)?|run(?:s|ning)?|ran|jog(?:s|ged|ging)?|sprint(?:s|ed|ing)?|march(?:es|ed|ing)?"
    r"|sneak(?:s|ed|ing)?|creep(?:s|ing)?|stroll(?:s|ed|ing)?|limp(?:s|ed|ing)?|trot(?:s|ting)?|gallop(?:s|ing)?"
)
SIDESTEP = r"side ?step(?:s|ped|ping)?|straf(?:e|es|ed|ing)|sideways"
RETREAT = r"back(?:s|ed|ing)? (?:up|away|off)|retreat(?:s|ed|ing)?"
RETURN = r"return(?:s|ed|ing)?"
FASTER = r"speed(?:s|ing)? up|faster|quicker"
SLOWER = r"slow(?:s|ing)? down|slower"
FAST = r"fast|quick(?:ly)?|brisk(?:ly)?|hurr(?:y|ies|ying|iedly)"
SLOW = r"slow(?:ly)?"
TRAVELS = rf"(?:{GOING})(?! to a)|{GAITS}|{SIDESTEP}|{RETREAT}|{RETURN}|{FASTER}|{SLOWER}|hurr(?:y|ies)"
TURNS = r"turn(?:s|ed|ing)?|(?:spin(?:s|ning)?|pivots?|veer(?:s|ed|ing)?)(?= (?:to the )?(?:left|right|a?round))"
HALTS = r"stop(?:s|ped|ping)?|halt(?:s|ed|ing)?"
STANDS = r"wait(?:s|ed|ing)?|paus(?:e|es|ed|ing)|stand(?:s|ing)?(?! up)"
WAYS = r"left|right|back(?:wards?)?|forwards?|ahead|straight|away|a?round|circles?|(?:counter ?|anti ?)?clockwise"
STEERING = f"{GOING}|{SIDESTEP}|{RETREAT}|{RETURN}|{FASTER}|{SLOWER}|{FAST}|{SLOW}|{TURNS}|{WAYS}|very|slightly|sharply"
INTERRUPTS = r"(?:sit|lie|lay|jump|leap|hop|fall|die|kneel|roll|bow|pick|stand)s?"  # nobody does these while walking
EMPTY = (
    "a|an|the|he|she|it|they|someone|person|character|for|to|at|in|on|of|by|and|first|again|now|still|there|here|"
    r"start(?:s|ed|ing)?|begins?|keeps?|takes?|makes?|does|is"
)
COUNTED = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
NUMBERS = {**{word: n + 1 for n, word in enumerate(COUNTED)}, "a few": 3, "several": 4, "half a": 0.5, "a": 1}
UNITS = {  # each with the field that it sets, and its size in that field's unit
    "m/s|met(?:re|er)s? (?:a|per) second": ("speed", 1),
    "km/h|kph": ("speed", 1 / 3.6),
    "mph": ("speed", 0.44704),
    "s|secs?|seconds?": ("seconds", 1),
    "mins?|minutes?": ("seconds", 60),
    "m|met(?:re|er)s?": ("metres", 1),
    "ft|feet": ("metres", 0.3048),
    "steps?|paces?": ("steps", 1),
    "deg|degrees?": ("turn", math.pi / 180),
}
SLOW_PACE, FAST_PACE, VERY = 0.75, 1.2, 1.7  # shares of a gait's usual speed, and the power that "very" raises them to
QUARTER, HALF, WHOLE = math.pi / 2, math.pi, math.tau
CORNER = math.radians(100)  # the sharpest turn that is made without stopping


class Act(Enum):
    TRAVEL = auto()
    TURN = auto()  # on the spot
    STOP = auto()
    OTHER = auto()  # that only a library can make sense of


@dataclass(frozen=True)
class Clause:
    """One thing that is done. A turn comes before any travel, and is in radians to the left. None is unsaid."""

    act: Act
    manner: str = ""
    meanwhile: str = ""  # what the upper body does
    direction: str = FORWARD  # of travel, from the way that the body faces
    turn: float = 0.0
    circles: int = 0  # 1 to the left, and -1 to the right
    pace: float = 1.0
    speed: float | None = None
    seconds: float | None = None
    metres: float | None = None
    steps: float | None = None
    halts: bool = False  # a stop that is arrived at, and not only stood in

    @property
    def is_only_manner(self) -> bool:
        return self.act in (Act.TRAVEL, Act.OTHER) and self == Clause(self.act, self.manner) and bool(self.manner)


def read_clauses(text: str) -> list[Clause]:
    """What a text asks for, in the order in which it is to be done. There is always one clause at least."""
    clauses: list[Clause] = []
    for phrase in _split_in_order(_normalise(text)):
        clauses += _read_phrase(phrase, clauses)
    return _turn_corners(clauses) or [Clause(Act.OTHER, text)]


def is_only_manner(clauses: list[Clause]) -> bool:
    return len(clauses) == 1 and clauses[0].is_only_manner


def _normalise(text: str) -> str:
    text = re.sub(r"(?<=\d),(?=\d)", ".", text.lower()).replace("°", " degrees").replace("&", " and ")
    text = re.sub(r"\n|[;!?→]|->|\.(?!\d)", " then ", text)
    return " ".join(re.sub(r"[-_]", " ", text).replace(",", " , ").split())


def _has(pattern: str, text: str) -> bool:
    return re.search(rf"\b(?:{pattern})\b", text) is not None


def _without(pattern: str, text: str) -> str:
    return " ".join(re.sub(rf"\b(?:{pattern})\b", " ", text).split())


def _split_in_order(text: str) -> list[str]:
    phrases: list[str] = []
    for part in re.split(r"\b(?:then|after that|afterwards?|next|finally|followed by)\b", text):
        if fronted := re.fullmatch(r"\s*(after|before) ([^,]+),(.+)", part):
            part = f"{fronted[3]} {fronted[1]} {fronted[2]}"
        for piece in re.split(r"\bbefore\b", part):
            for each in reversed(re.split(r"\bafter\b(?! \d)", piece)):
                phrases += _split_at_verbs(each)
    return [phrase for phrase in phrases if _without(EMPTY, phrase.replace(",", " "))]


def _split_at_verbs(text: str) -> list[str]:
    """Splits at each comma or "and" that has a move on both sides. In "an old, tired walk" there is only one."""
    moves = f"{TRAVELS}|{TURNS}|{HALTS}|{STANDS}|{INTERRUPTS}"
    first, *others = re.split(rf"(,|\band\b|\b(?:comes? |slows? )?to a(?= (?:{HALTS})\b)|\binto a\b)", text)
    phrases = [first]
    for joint, piece in zip(others[::2], others[1::2], strict=True):
        if _has(moves, phrases[-1]) and _has(moves, piece):
            phrases.append(piece)
        else:
            phrases[-1] += f" {joint} {piece}" if joint in (",", "and") else piece
    return [" ".join(phrase.split()) for phrase in phrases]


def _take_amounts(phrase: str) -> tuple[str, dict[str, float]]:
    """The phrase without its measures, and those by the fields that they set."""
    amounts, number = {}, "|".join([r"\d*\.?\d+", *NUMBERS])
    for unit, (name, size) in UNITS.items():
        if found := re.search(rf"(?<![\w.])({number})(?:(?<=\d) ?| )(?:{unit})\b", phrase):
            amounts[name] = size * (NUMBERS.get(found[1]) or float(found[1]))
            phrase = phrase.replace(found[0], " step " if name == "steps" else " ", 1)
    return phrase, amounts


def _read_phrase(phrase: str, earlier: list[Clause]) -> list[Clause]:
    phrase, amounts = _take_amounts(phrase)
    seconds = amounts.get("seconds")
    if _has(HALTS, phrase):
        return _read_stop(phrase, seconds, earlier)
    if _has(TRAVELS, phrase) and not _has("arms?|hands?|legs?|hips?|(?:his|her|its|the) head", _main_part(phrase)):
        return [_read_travel(phrase, amounts, earlier)]
    if _has(TURNS, phrase) and not _has("head|neck|chest", phrase):
        angle = _read_turn(phrase, amounts) or HALF
        return [Clause(Act.TURN, turn=angle, seconds=seconds)]
    if _has(STANDS, phrase) and not _tidy(_without(f"{STANDS}|moment|while|bit", phrase)):
        return [Clause(Act.STOP, seconds=seconds)]
    return [Clause(Act.OTHER, _tidy(phrase), seconds=seconds)]


def _read_stop(phrase: str, seconds: float | None, earlier: list[Clause]) -> list[Clause]:
    """A stop, with any travel that it ends, as in "stop running", or what is done there, as in "stop to wave"."""
    rest = _tidy(_without(f"{HALTS}|{GOING}|{FAST}|{SLOW}|suddenly|dead|moment|while", phrase))
    stop = Clause(Act.STOP, seconds=seconds, halts=True)
    if _has(GAITS, rest):
        is_under_way = earlier and earlier[-1].act is Act.TRAVEL
        return [stop] if is_under_way else [Clause(Act.TRAVEL, rest), stop]
    return [replace(stop, seconds=None), Clause(Act.OTHER, rest, seconds=seconds)] if rest else [stop]


def _main_part(phrase: str) -> str:
    return _split_off_meanwhile(phrase)[0]


def _split_off_meanwhile(phrase: str) -> tuple[str, str]:
    """The part of a phrase that has its travel, and what is joined to that by "while" or a later "and"."""
    first, *others = re.split(r"\b(?:while|whilst)\b", phrase)
    if others:
        return (first, others[0]) if _has(TRAVELS, first) else (others[0], first)
    first, _, last = phrase.rpartition(" and ")
    is_steering = _has(f"{FAST}|{SLOW}|left|right|back(?:wards?)?", last) and not _has("arm|hand", last)
    return (first, last) if _has(TRAVELS, first) and not is_steering else (phrase, "")


def _read_travel(phrase: str, amounts: dict[str, float], earlier: list[Clause]) -> Clause:
    phrase, meanwhile = _split_off_meanwhile(phrase)
    if _has(TURNS, meanwhile):
        phrase, meanwhile = f"{phrase} {meanwhile}", ""
    before = next((each for each in reversed(earlier) if each.act is Act.TRAVEL), None)
    manner = _tidy(_without(STEERING, phrase))
    clause = Clause(Act.TRAVEL, manner or (before.manner if before else ""), _tidy(meanwhile), **amounts)  # type: ignore[arg-type]
    clause = replace(clause, pace=_read_pace(phrase, before.pace if before and clause.manner == before.manner else 1))
    has_turned = earlier and earlier[-1].act is Act.TURN
    if _has("circles?|a?round", phrase) and not _has(TURNS, phrase):
        return replace(clause, turn=0.0, circles=_read_side(phrase) or 1)
    if _has(TURNS, phrase):
        return replace(clause, turn=_read_turn(phrase, amounts) or QUARTER)
    if _has(SIDESTEP, phrase) or (_has("steps?|stepping", phrase) and _read_side(phrase)):
        return replace(clause, direction=RIGHT if _read_side(phrase) < 0 else LEFT)
    if _has(f"backwards?|{RETREAT}|step(?:s|ping)? back", phrase) or (_has("back", phrase) and not earlier):
        return replace(clause, direction=BACK)
    if _has(f"back|{RETURN}", phrase):
        return replace(clause, turn=0.0 if has_turned else HALF)
    return replace(clause, turn=_read_turn(phrase, amounts))


def _read_pace(phrase: str, before: float) -> float:
    if _has(f"{FASTER}|{SLOWER}", phrase):
        return before * (FAST_PACE if _has(FASTER, phrase) else SLOW_PACE)
    pace = FAST_PACE if _has(FAST, phrase) else SLOW_PACE if _has(SLOW, phrase) else 1.0
    return pace**VERY if _has("very", phrase) else pace


def _read_side(phrase: str) -> int:
    if _has("left|(?:counter|anti) ?clockwise", phrase):
        return 1
    return -1 if _has("right|clockwise", phrase) else 0


def _read_turn(phrase: str, amounts: dict[str, float]) -> float:
    """Radians to the left, or zero if the phrase gives neither a side nor an angle."""
    side, bare = _read_side(phrase), re.search(r"\b(?:left|right|turns?) (\d+)\b", phrase)
    if "turn" in amounts or bare:
        return (side or 1) * (math.radians(int(bare[1])) if bare else amounts["turn"])
    if _has("circle|full", phrase):
        return (side or 1) * WHOLE
    if _has("a?round|about|back|u", phrase):
        return (side or 1) * HALF
    return side * (QUARTER / 2 if _has(r"slight(?:ly)?|little|veer\w*", phrase) else QUARTER)


def _tidy(phrase: str) -> str:
    return _without(rf"{EMPTY}|\d+", phrase.replace(",", " "))


def _turn_corners(clauses: list[Clause]) -> list[Clause]:
    """Makes a corner of each easy turn that comes in mid travel: "walk, then turn left" walks on."""
    joined: list[Clause] = []
    for clause, following in zip(clauses, [*clauses[1:], None], strict=False):
        before = joined[-1] if joined else None
        is_under_way = before and before.act is Act.TRAVEL and before.direction == FORWARD
        if before and is_under_way and clause.act is Act.TURN and abs(clause.turn) <= CORNER:
            going_on = Clause(Act.TRAVEL, before.manner, before.meanwhile, pace=before.pace, speed=before.speed)
            if following and following.act is Act.TRAVEL and not following.turn:
                going_on = replace(going_on, metres=0.0)
            clause = replace(going_on, turn=clause.turn, seconds=clause.seconds)
        if before and before.metres == 0 and before.turn:
            clause = replace(clause, turn=joined.pop().turn)
        joined.append(clause)
    return joined
