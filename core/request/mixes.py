"""Shares of gaits or styles, as they are typed."""

import re
from collections.abc import Mapping


def parse_mix(text: str) -> dict[str, float]:
    """Reads shares from words such as "walk 4, run 1" or "old 50%"."""
    mix = {}
    for part in filter(str.strip, re.split("[,;]", text)):
        if found := re.fullmatch(r"(.*?)[\s:=]*(\d+(?:\.\d*)?|\.\d+)?\s*(%?)", part.strip(), re.DOTALL):
            mix[found[1]] = float(found[2] or 1) / (100 if found[2] and found[3] else 1)
    return mix


def mix_as_text(mix: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {share:f}".rstrip("0").rstrip(".") for name, share in mix.items())
