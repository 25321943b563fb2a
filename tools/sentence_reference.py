"""Writes what the reference library makes of some texts, for the tests. It needs sentence-transformers."""

import json

import hosts
from sentence_transformers import SentenceTransformer

TEXTS = (
    "an elderly man shuffles",
    "Walk_Old-002: she RUNS, happily!",
    "  naïve café\tpirouette\u200b…",
    "踊る 🕺 İstanbul ΟΔΟΣ",
    "a zombie lurches unsteadily, dragging its left foot behind it, and then collapses onto the floor",
    "",
)

model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
rows = [
    {
        "text": text,
        "pieces": model.tokenizer(text)["input_ids"],
        "meaning": [round(float(number), 6) for number in model.encode(text)],
    }
    for text in TEXTS
]
lines = ",\n".join(map(json.dumps, rows))
(hosts.ROOT / "tests/core/sentences.json").write_text(f"[\n{lines}\n]\n", encoding="utf-8")
