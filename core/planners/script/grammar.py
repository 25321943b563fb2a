"""Reads a script's text as beats. docs/scripts.md has the grammar, which is closed: any other sentence is refused."""

import difflib
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

from ...clips.motion_classes import FORWARD, MotionClass
from ...errors import StridepathError, suggest_spelling
from ...library.library import MotionLibrary
from ...library.matches import match_gait
from ...request.clauses import FAST, NUMBERS, SLOW, Act, Clause, read_clauses
from ...request.cue_text import FindObject, parse_cue
from ...request.cues import LAST_FRAME
from .beats import MOST_BEATS, Beat, BeatKind, check_script, naming_line

LONGEST_LINE = 2000  # characters
ARTICLES = r"(?:the|a|an|his|her|their|its)"
NUMBER = "|".join([r"\d*[.,]?\d+", *NUMBERS])
QUOTES = str.maketrans(dict.fromkeys("\u201c\u201d\u201e\u00ab\u00bb", '"'))
SET_ASIDE = r'"[^"]*"|\[[^\]]*\]'  # quoted names and cues, in which a full stop or a # is only text
MARK = "\ue000"  # about the number of a piece that has been set aside

# The sentences, after their subject. In the order in which they are tried, each with an example for messages.
T, O = "(?P<target>.+)", "(?P<other>.+)"  # noqa: E741
SENTENCES = (
    (BeatKind.IS_SITTING, f"(?:is|are) (?:sitting|seated)(?: down)? (?:on|in|at) {T}", "is sitting on Chair"),
    (BeatKind.IS_AT, f"(?:is|are)(?: standing)? (?:at|by|on) {T}", "is at Mark"),
    (BeatKind.IS_HOLDING, f"(?:is|are) (?:holding|carrying) {T}", "is holding Cup"),
    (BeatKind.FOLLOWS, f"follows? {T}", "follows Ben"),
    (
        BeatKind.JUMPS,
        f"(?:jump|leap|vault)s? (?:over|across|(?:up )?on ?to|(?:down )?(?:from|off)) {T}",
        "jumps over Fence",
    ),
    (BeatKind.SITS, f"sits?(?: down)? (?:on|in|at) {T}", "sits on Chair"),
    (BeatKind.STANDS_UP, "(?:stands?|gets?) up|rises?", "stands up"),
    (BeatKind.PICKS_UP, f"(?:picks? up|takes?|grabs?) {T}", "picks up Cup"),
    (BeatKind.PICKS_UP, f"picks? {T} up", "picks up Cup"),
    (BeatKind.PUTS, f"(?:put|place|set)s?(?: down)? {T} (?:on|onto|in|at) {O}", "puts Cup on Table"),
    (BeatKind.PUTS, f"(?:put|set)s? {T} (?:down|back) (?:on|onto|in|at) {O}", "puts Cup on Table"),
    (BeatKind.PUTS, f"(?:put|set)s? {T} down", "puts Cup down"),
    (BeatKind.PUTS, f"(?:put|set)s? down {T}", "puts Cup down"),
    (BeatKind.GIVES, f"(?:gives?|hands?|pass(?:es)?) {T} to {O}", "gives Cup to Ben"),
    (BeatKind.GIVES, f"(?:gives?|hands?|pass(?:es)?) {O} {T}", "gives Cup to Ben"),
    (BeatKind.TOUCHES, f"(?:touch|press)(?:es)? {T}", "touches Switch"),
    (BeatKind.OPENS, f"opens? {T}", "opens Door"),
    (BeatKind.CLOSES, f"(?:closes?|shuts?) {T}", "closes Door"),
    (BeatKind.SHAKES_HANDS, f"shakes? hands(?: with {T})?", "shakes hands with Ben"),
    (BeatKind.TALKS, f"(?:talk|speak)s?(?: (?:to|with) {T})?", "talks to Ben for 5 s"),
    (BeatKind.FACES, f"(?:faces?|turns? (?:to face|towards?|to)) {T}", "faces Ben"),
    (BeatKind.LOOKS, f"(?:looks? at|watch(?:es)?) {T}", "looks at Picture for 2 s"),
    (BeatKind.PERFORMS, f"performs? (?P<clip>.+) (?:with|while) {T} (?:as|performs) (?P<paired>.+)", 'performs "Wave"'),
    (BeatKind.PERFORMS, "performs? (?P<clip>.+)", 'performs "Wave"'),
    (BeatKind.WAITS, "waits?|pauses?", "waits 2 s"),
    (BeatKind.GOES, f"(?P<manner>.+) (?:to|towards?) {T}", "walks to Window"),
    (BeatKind.GOES, "(?P<manner>.+)", "runs along Path"),
)
# What any sentence may end with, in any order.
ENDINGS = {
    "frame": r"(?:by|on|at|until) frame (-?\d+)",
    "seconds": rf"(?:for )?({NUMBER}) ?(?:s|secs?|seconds?)",
    "minutes": rf"(?:for )?({NUMBER}) ?(?:mins?|minutes?)",
    "hand": rf"with (?:{ARTICLES} )?(left|right) hand",
    "gait": rf"in the gait ({MARK}\d+{MARK}|\w+)",
    "style": rf"in the style ({MARK}\d+{MARK}|\w+)",
    "sound": rf"with (?:the )?sound ({MARK}\d+{MARK}|\S+)",
    "pace": r"at (\d+(?:\.\d+)?) ?% speed",
    "adverb": rf"((?:very )?(?:{FAST}|{SLOW}))",
    "cue": rf"({MARK}\d+\]{MARK})",
}
PEOPLE = {BeatKind.FOLLOWS, BeatKind.SHAKES_HANDS, BeatKind.TALKS, BeatKind.PERFORMS}  # whose target is a character
TIMED = {BeatKind.TALKS, BeatKind.LOOKS, BeatKind.WAITS, BeatKind.FACES, BeatKind.TOUCHES, BeatKind.SITS}
TIMED |= {BeatKind.SHAKES_HANDS, BeatKind.FOLLOWS}


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """What a script may name."""

    characters: Sequence[str]
    objects: Sequence[str]  # all that the scene has, the characters too
    library_of: Callable[[str], MotionLibrary]  # by a character's name
    find_object: FindObject  # for cues


def read_script(text: str, vocabulary: Vocabulary) -> list[Beat]:
    """A beat for each sentence. One that cannot be read is refused by its line."""
    reader, beats = _Reader(vocabulary), []
    for number, line in enumerate(text.removeprefix("\ufeff").splitlines(), 1):
        with naming_line(number):
            beats += [replace(reader.read(sentence), line=number) for sentence in reader.split(line)]
        if len(beats) > MOST_BEATS:
            break
    check_script(beats)
    return beats


def _fold(name: str) -> str:
    return " ".join(name.replace("_", " ").casefold().split())


@dataclass(eq=False)
class _Reader:
    """Reads sentences in order, and remembers whom and what "she" and "it" stand for."""

    vocabulary: Vocabulary
    asides: list[str] = field(default_factory=list)
    subject: tuple[str, ...] = ()  # of the last sentence
    named: list[str] = field(default_factory=list)  # characters, the latest last
    thing: str = ""  # that was last handled

    def split(self, line: str) -> list[str]:
        """A line's sentences, without numbering or comment, and with quoted names and cues set aside."""
        if len(line) > LONGEST_LINE:
            raise StridepathError(f"It has over {LONGEST_LINE:,} characters. Put each sentence on a line of its own")
        line = re.sub(SET_ASIDE, self._set_aside, line.translate(QUOTES).replace(MARK, "")).partition("#")[0]
        line = re.sub(r"^\s*(?:\d+\s*[.):]|\d+\s|[-*\u2022])\s*", "", " ".join(line.split()))
        sentences = re.split(r"[.!;]+(?: |$)|,? (?:and )?(?=then\b)|, (?=meanwhile\b)", line, flags=re.IGNORECASE)
        return [sentence.strip(" ,") for sentence in sentences if sentence.strip(" ,")]

    def _set_aside(self, found: re.Match[str]) -> str:
        self.asides.append(found[0][1:-1])
        return f" {MARK}{len(self.asides) - 1}{']' * found[0].endswith(']')}{MARK}"

    def _restore(self, text: str) -> str:
        return re.sub(rf"{MARK}(\d+)\]?{MARK}", lambda found: self.asides[int(found[1])], text).strip()

    def read(self, sentence: str) -> Beat:
        opening = re.match(r"(?:(?:and|then|next|finally|(meanwhile|at the same time)),? )*", sentence, re.IGNORECASE)
        assert opening
        who, rest = self._read_subject(sentence[opening.end() :], may_be_unsaid=bool(opening[0]))
        beat = self._read_predicate(Beat(BeatKind.WAITS, who, meanwhile=bool(opening[1])), rest)
        beat = _complete(beat)
        self.subject = who
        self.named += [name for name in (beat.target, beat.other, *who) if name in self.vocabulary.characters]
        if beat.target and beat.target not in self.vocabulary.characters and beat.kind is not BeatKind.SITS:
            is_holding = beat.kind is BeatKind.GOES and self.thing
            self.thing = self.thing if is_holding else beat.target
        return beat

    def _read_subject(self, sentence: str, may_be_unsaid: bool) -> tuple[tuple[str, ...], str]:
        words = sentence.split()
        if self.subject and words and words[0].lower() in ("he", "she", "they"):
            if words[0].lower() == "they" and len(self.subject) == 1:
                return tuple(dict.fromkeys(reversed(self.named)))[:2], " ".join(words[1:])
            if words[0].lower() != "they" and len(self.subject) > 1:
                raise StridepathError(f"{words[0]!r} could be {' or '.join(self.subject)}. Write the name")
            return self.subject, " ".join(words[1:])
        for count in range(len(words), 0, -1):
            said = " ".join(words[:count])
            for names in ([said], re.split(r",? and |, ", said, flags=re.IGNORECASE)):
                if all(found := [self._look_up(name, self.vocabulary.characters) for name in names]):
                    return tuple(dict.fromkeys(map(str, found))), " ".join(words[count:])
        if may_be_unsaid and self.subject and words[:1] and words[0].islower():
            return self.subject, sentence
        first = self._restore(words[0]) if words else ""
        raise StridepathError(
            f"A sentence begins with who acts, and no character is named {first!r}"
            + (suggest_spelling(first.title(), self.vocabulary.characters) or _list_some(self.vocabulary.characters))
        )

    def _read_predicate(self, beat: Beat, said: str) -> Beat:
        """Tries each sentence on each way of taking the endings off, since a name may look like one."""
        refusals = []
        for ended, rest in reversed(list(self._take_endings(beat, said))):
            for kind, pattern, _ in SENTENCES:
                for slots in _match_every_way(pattern, rest):
                    try:
                        return self._fill(replace(ended, kind=kind), slots)
                    except _NotThisSentence:
                        continue
                    except StridepathError as refusal:
                        refusals.append(refusal)
        if refusals:
            raise refusals[0]
        said, examples = self._restore(said), {example.split()[0]: example for *_, example in reversed(SENTENCES)}
        nearest = difflib.get_close_matches((said.lower().split() or [""])[0], examples, 1, 0)[0]
        raise StridepathError(
            f"{said!r} is nothing that a script can say. The nearest is '{beat.who[0]} {examples[nearest]}.' "
            "To play a clip, write 'performs' and its name"
        )

    def _take_endings(self, beat: Beat, said: str) -> Iterator[tuple[Beat, str]]:
        """The beat and what is left of the sentence, with none of its endings taken off, then one, and so on."""
        yield beat, said
        for name, pattern in ENDINGS.items():
            if found := re.fullmatch(rf"(.+?),? {pattern}", said, re.IGNORECASE):
                yield from self._take_endings(self._end(beat, name, self._restore(found[2])), found[1])
                return
        found = re.fullmatch(r"(.+?),? (?:along|via) (.+)", said, re.IGNORECASE)
        if found and not beat.curve:
            curve = self._look_up(found[2], self.vocabulary.objects)
            if curve or not self._look_up(said.rpartition(" to ")[2], self.vocabulary.objects):
                yield from self._take_endings(replace(beat, curve=curve or self._find(found[2])), found[1])

    def _end(self, beat: Beat, name: str, value: str) -> Beat:
        match name:
            case "frame":
                if abs(int(value)) > LAST_FRAME:
                    raise StridepathError(f"Frame {value} is past the limit of {LAST_FRAME:,}")
                return replace(beat, frame=int(value))
            case "seconds" | "minutes":
                number = NUMBERS.get(value.lower()) or float(value.replace(",", "."))
                return replace(beat, seconds=float(number) * (60 if name == "minutes" else 1))
            case "hand":
                return replace(beat, hand=value[0].upper())
            case "pace":
                return replace(beat, pace=float(value) / 100)
            case "adverb":
                return replace(beat, pace=read_clauses(f"go {value}")[0].pace)
            case "cue":
                return replace(beat, cues=(parse_cue(value, self._find_for_cue), *beat.cues))  # type: ignore[arg-type]
            case "gait":
                library = self.vocabulary.library_of(beat.who[0])
                return _with_class(beat, library.motion_classes[library.find_gait(value)])
            case "style":
                return replace(beat, style=value)
        return replace(beat, sound=value)

    def _fill(self, beat: Beat, slots: dict[str, str]) -> Beat:
        if manner := slots.get("manner"):
            if not (slots.get("target") or beat.curve):
                raise _NotThisSentence
            beat = self._read_manner(beat, manner)
        if target := slots.get("target"):
            beat = replace(beat, target=self._find(target, beat.who, is_character=beat.kind in PEOPLE))
        if other := slots.get("other"):
            beat = replace(beat, other=self._find(other, beat.who, is_character=beat.kind is BeatKind.GIVES))
        performers = {"clip": beat.who[0], "paired": beat.target}
        clips = [self._find_clip(slots[slot], who) for slot, who in performers.items() if slot in slots]
        return replace(beat, clips=tuple(clips))

    def _read_manner(self, beat: Beat, manner: str) -> Beat:
        """The beat with the gait, style and pace that some words give, as a prompt's do."""
        library = self.vocabulary.library_of(beat.who[0])
        clause, *later = read_clauses(re.sub(r"\b(?:back|over|up|down|across)$", "", manner, flags=re.IGNORECASE))
        gaits = [label for label in library.gaits if library.motion_classes[label].travels and library.travels(label)]
        found = match_gait(library, gaits, clause.manner) if clause.manner else None
        if later or (clause.act is not Act.TRAVEL and not found):
            raise _NotThisSentence
        if clause.manner and (found is None or found.unknown):
            words = " ".join(found.unknown) if found else clause.manner
            known = [library.labels[label] for label in gaits]
            raise StridepathError(f"{beat.who[0]}'s clips have no gait or style {words!r}{_list_some(known)}")
        if clause != Clause(clause.act, clause.manner, direction=clause.direction, pace=clause.pace):
            raise StridepathError(f"{manner!r} says more than how to move. The way to the place is worked out")
        named = library.motion_classes[found.label if found else library.find_gait(beat.gait or None)]
        named = named if clause.direction == FORWARD else named._replace(direction=clause.direction)
        library.find_gait(named.plain.name)
        return _with_class(replace(beat, pace=beat.pace * clause.pace), named)

    def _look_up(self, said: str, names: Sequence[str]) -> str | None:
        """The name that is meant, whatever its case or article. It raises for one that could be either of two."""
        said = self._restore(said)
        bare = re.sub(rf"^{ARTICLES} ", "", said, flags=re.IGNORECASE)
        for each in (said, bare):
            if each in names:
                return each
            alike = [name for name in names if _fold(name) == _fold(each)]
            if len(alike) > 1:
                raise StridepathError(
                    f"{each!r} could be {' or '.join(map(repr, alike))}. Write it just as it is named"
                )
            if alike:
                return alike[0]
        return None

    def _find(self, said: str, who: Sequence[str] = (), is_character: bool = False) -> str:
        names = self.vocabulary.characters if is_character else self.vocabulary.objects
        if name := self._look_up(said, names):
            return name
        others = [name for name in self.named if name not in who]
        if said.lower() == "it" and self.thing and not is_character:
            return self.thing
        if said.lower() in ("him", "her") and others:
            return others[-1]
        if thing := self._look_up(said, self.vocabulary.objects):
            raise StridepathError(f"{thing!r} is no character{_list_some(names)}")
        bare, folded = (
            re.sub(rf"^{ARTICLES} ", "", self._restore(said), flags=re.IGNORECASE),
            {_fold(n): n for n in names},
        )
        close = difflib.get_close_matches(_fold(bare), folded, 1) or [
            name for name in folded if _fold(bare) in name.split()
        ]
        hint = f". Did you mean {folded[close[0]]!r}?" if close else ""
        raise StridepathError(f"The scene has no {'character' if is_character else 'object'} named {bare!r}{hint}")

    def _find_for_cue(self, said: str) -> object:
        return self.vocabulary.find_object(self._find(said))

    def _find_clip(self, said: str, who: str) -> str:
        names = list(dict.fromkeys(clip.name for clip in self.vocabulary.library_of(who).clips if not clip.synthesized))
        if name := self._look_up(said.strip("'"), names):
            return name
        said = self._restore(said).strip("'")
        within = [name for name in names if _fold(said) in _fold(name)]
        if len(within) == 1:
            return within[0]
        raise StridepathError(
            f"{who} has no clip {said!r}{_list_some(within) if within else suggest_spelling(said, names)}"
        )


class _NotThisSentence(Exception):
    """The words fit a sentence's pattern, but are not that sentence."""


def _match_every_way(pattern: str, said: str) -> Iterator[dict[str, str]]:
    """The slots of each way in which the words fit a pattern. "Door to Hall" may be one name or two."""
    seen = []
    for lengths in product((".+", ".+?", r"\S+ \S+"), repeat=pattern.count(".+")):
        pieces = pattern.split(".+")
        varied = "".join(piece + length for piece, length in zip(pieces, (*lengths, ""), strict=True))
        if (found := re.fullmatch(varied, said, re.IGNORECASE)) and found.groupdict() not in seen:
            seen.append(found.groupdict())
            yield {slot: words for slot, words in found.groupdict().items() if words}


def _with_class(beat: Beat, named: MotionClass) -> Beat:
    return replace(beat, gait=named.plain.name, style=beat.style or " ".join(named.style))


def _complete(beat: Beat) -> Beat:
    """The beat with a partner that its subject implies, as in "Anna and Ben shake hands". It refuses what is amiss."""
    if beat.kind in (BeatKind.SHAKES_HANDS, BeatKind.TALKS) and not beat.target:
        if len(beat.who) != 2:
            raise StridepathError(f"Say with whom, as in '{beat.who[0]} {beat.kind.value} with Ben.'")
        beat = replace(beat, who=beat.who[:1], target=beat.who[1])
    if beat.target in beat.who or beat.other in beat.who:
        raise StridepathError(f"{beat.who[0]} cannot be the one who acts and the one who is acted on")
    if beat.kind is BeatKind.WAITS and beat.seconds is None and beat.frame is None:
        raise StridepathError(f"Say how long, as in '{beat.who[0]} waits 2 s.'")
    if beat.seconds is not None and beat.kind not in TIMED:
        raise StridepathError("This takes as long as it takes. To set when it is over, end it with 'by frame 300'")
    if beat.sound and beat.kind is not BeatKind.TALKS:
        raise StridepathError("Only a talk takes a sound")
    if not beat.pace > 0:
        raise StridepathError("A speed of 0% gets nowhere. To stop, write 'waits'")
    return beat


def _list_some(names: Sequence[str], most: int = 8) -> str:
    listed = ", ".join(map(repr, names[:most])) + ", and more" * (len(names) > most)
    return f". There are {listed}" if names else ""
