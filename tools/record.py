"""Records what seeded requests give, over every entry point, so that a change can be shown to move nothing.

python3 tools/run.py tools/record.py FILE.npz [--against EARLIER.npz] [--within METRES] [--only TEXT ...]
"""

import argparse
import sys
from pathlib import Path

import bpy
import numpy as np
from recorded_requests import REQUESTS, Stage
from stridepath import api

EVERY = 3  # frames


def sample_joints(take: api.Take) -> np.ndarray:
    """(frames, bones, 3) in the world, as Blender plays them."""
    rig, rows = take.armature, []
    for frame in range(take.frame_start, take.frame_end + 1, EVERY):
        bpy.context.scene.frame_set(frame)
        rows.append([rig.matrix_world @ bone.head for bone in rig.pose.bones])
    return np.array(rows)


def record(names: list[str]) -> dict[str, np.ndarray]:
    """For each request: its takes' joints end to end, and their remarks or its refusal."""
    stage, recording = Stage(), {}
    for name in names:
        stage.clear()
        try:
            made = REQUESTS[name](stage)
        except api.StridepathError as error:
            joints, said = np.zeros(0), [f"Refused: {error}"]
        else:
            takes = made if isinstance(made, list) else [made]
            joints = np.concatenate([sample_joints(take).ravel() for take in takes])
            said = [remark for take in takes for remark in take.report.remarks()]
        recording |= {f"{name}/joints": joints, f"{name}/said": np.array(said, str)}
        print(name, *(line for line in said if line.startswith(("Refused", "Frame"))), sep="\n    ", flush=True)
    return recording


def find_differences(recording: dict[str, np.ndarray], earlier: dict[str, np.ndarray], within: float) -> list[str]:
    found = []
    for key, now in recording.items():
        was = earlier.get(key)
        if was is None:
            found.append(f"{key} was not recorded before")
        elif key.endswith("/said"):
            found += [f"{key}: {was.tolist()} is now {now.tolist()}"] * (was.tolist() != now.tolist())
        elif was.shape != now.shape:
            found.append(f"{key}: the takes have another length")
        elif (apart := np.abs(now - was).max(initial=0)) > within:
            found.append(f"{key}: moved by {apart:.2g} m")
    return found


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("file", type=Path)
parser.add_argument("--against", type=Path, help="an earlier recording, which this one must equal")
parser.add_argument("--within", type=float, default=0.0, help="metres by which a joint may differ")
parser.add_argument("--only", nargs="+", default=[""], help="the requests whose names have any of these texts")
options = parser.parse_args()
recording = record([name for name in REQUESTS if any(text in name for text in options.only)])
np.savez_compressed(options.file, **recording)
if options.against:
    differences = find_differences(recording, dict(np.load(options.against)), options.within)
    print(*differences, f"{len(differences)} differences in {len(recording) // 2} requests", sep="\n")
    sys.exit(bool(differences))
