"""Reads a sentence model from the files that the Hugging Face hub keeps it in."""

import json
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..errors import StridepathError
from .model import Bert, SentenceModel
from .wordpiece import FIRST, LAST, UNKNOWN

RECOMMENDED = "sentence-transformers/all-MiniLM-L6-v2"
FILES = CONFIG, VOCABULARY, WEIGHTS = "config.json", "vocab.txt", "model.safetensors"
MOST_BYTES = 500_000_000  # of any of them
SIZES = ("vocab_size", "hidden_size", "num_hidden_layers", "num_attention_heads", "intermediate_size")
FLOATS = {"F16": "<f2", "F32": "<f4"}
DENSE_NAMES = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "mix": "attention.output.dense",
    "widen": "intermediate.dense",
    "narrow": "output.dense",
}
NORM_NAMES = {"first_norm": "attention.output.LayerNorm", "second_norm": "output.LayerNorm"}


def read_model(folder: Path) -> SentenceModel:
    advice = f"Download {RECOMMENDED} as the manual says, and pick its folder"
    for name in FILES:
        if not (folder / name).is_file():
            raise StridepathError(f"The sentence model's folder {str(folder)!r} has no {name}. {advice}")
        if (folder / name).stat().st_size > MOST_BYTES:
            raise StridepathError(f"The sentence model's {name} is over {MOST_BYTES // 10**6} MB. {advice}")
    name = CONFIG
    try:
        network = _parse_config(json.loads((folder / name).read_text("utf-8-sig")))
        name = VOCABULARY
        vocabulary = _parse_vocabulary((folder / name).read_text("utf-8-sig"), network)
        name = WEIGHTS
        weights = _rename_weights(_parse_safetensors((folder / name).read_bytes()), network)
        tried = np.array([[0, network.pieces - 1]], np.int64)
        if not np.isfinite(network(weights, tried, tried >= 0)).all():
            raise ValueError("its numbers are not finite")
    except (OSError, ValueError, LookupError, TypeError, AttributeError, ZeroDivisionError) as error:
        raise StridepathError(f"The sentence model's {name} cannot be used ({error}). {advice}") from None
    return SentenceModel(network, weights, vocabulary)


def _parse_config(config: dict) -> Bert:
    if (config["model_type"], config["hidden_act"]) != ("bert", "gelu"):
        raise ValueError(f"it is a {config['model_type']}, and not a plain BERT")
    return Bert(*(int(config[size]) for size in SIZES))


def _parse_vocabulary(text: str, network: Bert) -> dict[str, int]:
    pieces = text.rstrip("\n").split("\n")
    if len(pieces) != network.pieces or not {FIRST, LAST, UNKNOWN} <= set(pieces):
        raise ValueError(f"it is not the model's list of {network.pieces} pieces")
    return {piece: number for number, piece in enumerate(pieces)}


def _parse_safetensors(data: bytes) -> dict[str, Array]:
    """Reads the float arrays of a safetensors file: the length of a JSON header, the header, and the arrays' bytes."""
    start = 8 + int.from_bytes(data[:8], "little")
    if start > len(data):
        raise ValueError("it is not a whole safetensors file")
    tensors = {}
    for name, entry in json.loads(data[8:start]).items():
        if entry.get("dtype") in FLOATS:
            count, offset = int(np.prod(entry["shape"])), start + entry["data_offsets"][0]
            values = np.frombuffer(data, FLOATS[entry["dtype"]], count, offset)
            tensors[name] = values.reshape(entry["shape"]).astype(np.float32, copy=False)
    return tensors


def _rename_weights(tensors: dict[str, Array], network: Bert) -> dict[str, Array]:
    """Gives a BERT's tensors the names and the layout that the network's layers look for."""
    first_sentence = tensors["embeddings.token_type_embeddings.weight"][0]
    weights = {
        "pieces": tensors["embeddings.word_embeddings.weight"],
        "places": tensors["embeddings.position_embeddings.weight"] + first_sentence,
        "norm.gain": tensors["embeddings.LayerNorm.weight"],
        "norm.bias": tensors["embeddings.LayerNorm.bias"],
    }
    for layer in range(network.layers):
        for ours, theirs in (DENSE_NAMES | NORM_NAMES).items():
            weight, bias = (tensors[f"encoder.layer.{layer}.{theirs}.{kind}"] for kind in ("weight", "bias"))
            weights[f"{layer}.{ours}.{'matrix' if ours in DENSE_NAMES else 'gain'}"] = weight.T
            weights[f"{layer}.{ours}.bias"] = bias
    return weights
