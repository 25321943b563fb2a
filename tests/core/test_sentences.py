"""The sentence model. sentences.json is the reference library's output, from tools/sentence_reference.py."""

import json
import math
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from stridepath.core.errors import StridepathError
from stridepath.core.library.words import split_prompt_words
from stridepath.core.sentences.folder import CONFIG, FILES, VOCABULARY, WEIGHTS, read_model
from stridepath.core.sentences.meaning import match_words
from stridepath.core.sentences.model import gelu
from stridepath.core.sentences.wordpiece import UNKNOWN, tokenize
from stridepath.core.work import run

REFERENCE = json.loads(Path(__file__).with_name("sentences.json").read_text())
KNOWN = ["walk", "run", "idle", "old", "sad", "happy", "proud", "bow", "bye", "quick", "zombie", "sit"]
model_in = cache(read_model)


def test_it_gives_the_reference_librarys_pieces_and_vectors_whatever_is_read_with_them(sentence_folder):
    model = read_model(sentence_folder)
    texts = [row["text"] for row in REFERENCE]
    assert [model.token_ids(text) for text in texts] == [row["pieces"] for row in REFERENCE]
    assert np.abs(run(model.embed(texts)) - [row["meaning"] for row in REFERENCE]).max() < 1e-5


@pytest.mark.parametrize(
    ("prompt", "words"),
    [
        ("an elderly man shuffles", {"old"}),
        ("a joyful jog", {"happy", "run"}),
        ("the undead take a seat", {"zombie", "sit"}),
        ("slowly", set()),
        ("he crawls", set()),
        ("the price of bananas", set()),
    ],
)
def test_words_match_by_meaning_but_not_their_opposites_or_other_moves(prompt, words, sentence_folder):
    assert set(run(match_words(model_in(sentence_folder), prompt, split_prompt_words(prompt), KNOWN)).values()) == words


def test_gelu_is_the_exact_one():
    values = np.random.default_rng(0).normal(0, 4, 500).astype(np.float32)
    exact = [value * (1 + math.erf(value / math.sqrt(2))) / 2 for value in values.tolist()]
    assert gelu(values).dtype == np.float32 and np.abs(gelu(values) - exact).max() < 3e-6


@pytest.mark.parametrize("seed", range(20))
def test_pieces_spell_their_words_or_are_unknown(seed):
    rng = np.random.default_rng(seed)
    vocabulary = dict.fromkeys(["a", "b", "ab", "##a", "##b", "##ba"], 0)
    word = "".join(rng.choice(list("aAbBá"), rng.integers(1, 12)))
    assert "".join(tokenize(word, vocabulary)).replace("##", "") == word.lower().replace("á", "a")
    assert tokenize(f"{word}z", vocabulary) == [UNKNOWN]


@pytest.mark.parametrize(
    ("name", "changed"),
    [
        (CONFIG, lambda data: data[:50]),
        (CONFIG, lambda data: data.replace(b'"bert"', b'"mpnet"')),
        (CONFIG, lambda _: b"[]"),
        (VOCABULARY, lambda data: data[:9000]),
        (WEIGHTS, lambda data: data[:1_000_000]),
        (WEIGHTS, lambda _: b"version https://git-lfs.github.com/spec/v1\n"),
    ],
)
def test_a_file_that_is_cut_short_or_of_another_kind_is_named(name, changed, sentence_folder, tmp_path):
    for each in FILES[: FILES.index(name)]:
        (tmp_path / each).write_bytes((sentence_folder / each).read_bytes())
    for each in FILES[FILES.index(name) :]:
        (tmp_path / each).write_bytes(changed((sentence_folder / each).read_bytes()) if each == name else b"")
    with pytest.raises(StridepathError, match=f"{name} cannot be used"):
        read_model(tmp_path)
