"""Writes beats as the text that reads back as them."""

import re
from collections.abc import Iterable

from ...request.clauses import FAST_PACE, SLOW_PACE
from ...request.cue_text import format_cue
from .beats import Beat, BeatKind

PREDICATES = {
    BeatKind.IS_SITTING: "is sitting on {target}",
    BeatKind.IS_AT: "is at {target}",
    BeatKind.IS_HOLDING: "is holding {target}",
    BeatKind.FOLLOWS: "follows {target}",
    BeatKind.JUMPS: "jumps over {target}",
    BeatKind.SITS: "sits on {target}",
    BeatKind.STANDS_UP: "stands up",
    BeatKind.PICKS_UP: "picks up {target}",
    BeatKind.PUTS: "puts {target} on {other}",
    BeatKind.GIVES: "gives {target} to {other}",
    BeatKind.TOUCHES: "touches {target}",
    BeatKind.OPENS: "opens {target}",
    BeatKind.CLOSES: "closes {target}",
    BeatKind.SHAKES_HANDS: "shakes hands with {target}",
    BeatKind.TALKS: "talks to {target}",
    BeatKind.FACES: "faces {target}",
    BeatKind.LOOKS: "looks at {target}",
    BeatKind.WAITS: "waits",
}
VERBS = {"walk": "walks", "run": "runs"}
PLURALS = {"is": "are", "goes": "go", "touches": "touch"}
ADVERBS = {1.0: "", SLOW_PACE: "slowly", FAST_PACE: "quickly"}
HANDS = {"L": "left", "R": "right"}
PLAIN_NAME = re.compile(r"[A-Z]\w*(?:\.\d+)?(?: [A-Z]\w*)*")  # that no sentence takes for words of its own


def write_script(beats: Iterable[Beat]) -> str:
    return "".join(f"{write_sentence(beat)}\n" for beat in beats)


def write_sentence(beat: Beat) -> str:
    verb, _, rest = _write_predicate(beat).partition(" ")
    verb = verb if len(beat.who) == 1 else PLURALS.get(verb, verb.removesuffix("s"))
    *others, last = map(_write_name, beat.who)
    subject = f"{', '.join(others)} and {last}" if others else last
    return " ".join(filter(None, ["Meanwhile" * beat.meanwhile, subject, verb, rest, *_write_endings(beat)])) + "."


def _write_predicate(beat: Beat) -> str:
    target, other = _write_name(beat.target), _write_name(beat.other)
    if beat.kind is BeatKind.GOES:
        return VERBS.get(beat.gait, "goes") + f" to {target}" * bool(beat.target)
    if beat.kind is BeatKind.PERFORMS:
        return f'performs "{beat.clips[0]}"' + f' with {target} as "{beat.clips[-1]}"' * bool(beat.target)
    if beat.kind is BeatKind.PUTS and not beat.other:
        return f"puts {target} down"
    return PREDICATES[beat.kind].format(target=target, other=other)


def _write_endings(beat: Beat) -> list[str]:
    is_said = beat.kind is BeatKind.GOES and beat.gait in VERBS
    return [
        f"along {_write_name(beat.curve)}" * bool(beat.curve),
        ADVERBS.get(beat.pace, f"at {100 * beat.pace:.12g}% speed"),
        f'in the gait "{beat.gait}"' * bool(beat.gait and not is_said),
        f'in the style "{beat.style}"' * bool(beat.style),
        f"with the {HANDS.get(beat.hand)} hand" * bool(beat.hand),
        f'with the sound "{beat.sound}"' * bool(beat.sound),
        "" if beat.seconds is None else f"for {beat.seconds:.12g} s",
        "" if beat.frame is None else f"by frame {beat.frame}",
        *(f"[{format_cue(cue)}]" for cue in beat.cues),
    ]


def _write_name(name: str) -> str:
    return name if PLAIN_NAME.fullmatch(name) else f'"{name}"'
