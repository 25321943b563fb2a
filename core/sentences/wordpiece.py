"""Cuts text into the pieces that an uncased BERT knows."""

import string
import unicodedata
from collections.abc import Mapping

FIRST, LAST, UNKNOWN = "[CLS]", "[SEP]", "[UNK]"
CONTINUES = "##"  # marks a piece that is not the start of its word
LONGEST_WORD = 100  # characters
IDEOGRAPHS = ("CJK UNIFIED IDEOGRAPH", "CJK COMPATIBILITY IDEOGRAPH")
UNSEEN = ("Mn", "Cc", "Cf", "Co", "Cs")  # Unicode's categories of accents and of control characters


def tokenize(text: str, vocabulary: Mapping[str, int]) -> list[str]:
    spelt = "".join(map(_normalise_character, unicodedata.normalize("NFD", text)))
    return [piece for word in spelt.split() for piece in _split_word(word, vocabulary)]


def _normalise_character(character: str) -> str:
    """Lowers a character's case, drops accents, and puts spaces round punctuation and ideographs, which are words."""
    category = unicodedata.category(character)
    if category in UNSEEN or character == "\N{REPLACEMENT CHARACTER}":
        return " " if character in "\t\n\r" else ""
    is_punctuation = category.startswith("P") or character in string.punctuation
    is_ideograph = unicodedata.name(character, "").startswith(IDEOGRAPHS)
    return f" {character} " if is_punctuation or is_ideograph else character.lower()


def _split_word(word: str, vocabulary: Mapping[str, int]) -> list[str]:
    if len(word) > LONGEST_WORD:
        return [UNKNOWN]
    pieces: list[str] = []
    while word:
        mark = CONTINUES if pieces else ""
        length = next((n for n in range(len(word), 0, -1) if mark + word[:n] in vocabulary), 0)
        if not length:
            return [UNKNOWN]
        pieces.append(mark + word[:length])
        word = word[length:]
    return pieces
