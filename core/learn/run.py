"""A training run as plain data: all that is needed to go on with it, or to use what it learned."""

import hashlib
import io
import json
import struct
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import StridepathError

EFFORTS = {"quick": 0.25, "normal": 1.0, "thorough": 4.0}  # times an engine's usual number of steps
# Facts that a run may have.
SCORED_STAGE = "scored_stage"  # its number, if it is not the last
UNTRAINED_LOSS = "untrained_loss"  # if that stage begins with an easier task than it is scored on
GAIT_FAULTS = "gait_faults"  # by the name of each gait: how it is unlike its clips, once the finished run is played
ARRAY_GROUPS = ("weights", "tables", "moments")

# A file has a header, and then an .npz without pickle.
VERSION = 1
SIGNATURE = b"Stridepath model"
HEADER = struct.Struct("<16sI32s")  # signature, version, SHA-256 of the rest


@dataclass(eq=False)
class TrainingRun:
    """A run's state, which training changes in place. It is whole between two slices of work, and can be saved."""

    engine: str
    effort: str
    seed: int
    clips: dict[str, list[float]]  # the fingerprint of each clip that it is trained on
    stages: dict[str, int]  # the title of each, in order, with its number of steps
    facts: dict[str, Any]  # the engine's own, as JSON
    tables: dict[str, Array]  # likewise its arrays that are not trained, such as the scales of features
    weights: dict[str, Array]
    moments: dict[str, Array] = field(default_factory=dict)  # the optimiser's, within a stage
    losses: list[float] = field(default_factory=list)  # one for each step so far
    scores: dict[str, float | None] = field(default_factory=dict)  # each finished stage's loss on held-out clips

    @property
    def step(self) -> int:
        return len(self.losses)

    @property
    def steps(self) -> int:
        return sum(self.stages.values())

    @property
    def finished(self) -> bool:
        return len(self.scores) == len(self.stages)

    @property
    def scored_stage(self) -> int:
        """The index of the stage that the run is judged by."""
        return int(self.facts.get(SCORED_STAGE, -1))

    @property
    def score(self) -> float | None:
        """The scored stage's loss on held-out clips. None until the run is finished, or if no clip was spare."""
        return list(self.scores.values())[self.scored_stage] if self.finished else None

    def to_bytes(self) -> bytes:
        facts = {name: value for name, value in vars(self).items() if name not in (*ARRAY_GROUPS, "losses")}
        arrays = {f"{group}/{name}": array for group in ARRAY_GROUPS for name, array in getattr(self, group).items()}
        if self.finished:  # training ends by rounding them, so this loses nothing
            arrays |= {f"weights/{name}": array.astype(np.float16) for name, array in self.weights.items()}
        arrays["losses"] = np.array(self.losses, np.float32)
        file = io.BytesIO()
        np.savez(file, facts=np.frombuffer(json.dumps(facts).encode(), np.uint8), **arrays)
        body = file.getvalue()
        return HEADER.pack(SIGNATURE, VERSION, hashlib.sha256(body).digest()) + body

    @staticmethod
    def from_bytes(data: bytes) -> "TrainingRun":
        arrays = dict(np.load(io.BytesIO(_check_header(data)), allow_pickle=False))
        facts, losses = json.loads(arrays.pop("facts").tobytes()), arrays.pop("losses").tolist()
        groups: dict[str, Any] = {group: {} for group in ARRAY_GROUPS}
        for path, array in arrays.items():
            group, name = path.split("/", 1)
            groups[group][name] = array.astype(np.float32)
        return TrainingRun(**facts, **groups, losses=losses)


def _check_header(data: bytes) -> bytes:
    """Checks a file's header, and returns what follows it."""
    signature, version, checksum = HEADER.unpack(data[: HEADER.size].ljust(HEADER.size))
    if signature == SIGNATURE and version > VERSION:
        raise StridepathError(
            f"The trained model is in format {version}, from a later Stridepath, and this one reads up to {VERSION}. "
            "Update the add-on, or train again"
        )
    body = data[HEADER.size :]
    if (signature, version, checksum) != (SIGNATURE, VERSION, hashlib.sha256(body).digest()):
        raise StridepathError("The trained model is damaged. Train again")
    return body
