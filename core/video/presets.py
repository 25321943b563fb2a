"""The rates, sizes and lengths that video generators take."""

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Array

Size = tuple[int, int]  # width and height in pixels

ROUNDING = 1e-4  # frames: what Blender's single-precision rate may be out by


@dataclass(frozen=True)
class VideoPreset:
    title: str
    fps: float | None = None  # None is the scene's
    size: Size | None = None  # lying; None is the scene's
    frame_step: int = 1  # the model takes a multiple of this many frames, and one more
    has_toes: bool = False  # Wan Animate's skeleton, which has thinner lines too

    @property
    def description(self) -> str:
        if self.size is None:
            return "The scene's own rate and size"
        return f"{self.size[0]} x {self.size[1]} at {self.fps:g} fps, in {self.frame_step}n+1 frames"


PRESETS = {
    "scene": VideoPreset("Scene"),
    "wan-480": VideoPreset("Wan 480p", 16, (832, 480), 4),
    "wan-720": VideoPreset("Wan 720p", 16, (1280, 720), 4),
    "wan-animate": VideoPreset("Wan Animate", 30, (1280, 720), 4, has_toes=True),
    "ltx": VideoPreset("LTX-Video", 24, (768, 512), 8),
}


def count_pictures(span: int, scene_fps: float, fps: float, frame_step: int) -> int:
    """The most pictures that the model takes, and that end no more than `span` scene frames after the first."""
    intervals = math.floor(span * fps / scene_fps + ROUNDING)
    return intervals - intervals % frame_step + 1


def sample_times(first: int, count: int, scene_fps: float, fps: float) -> Array:
    """The scene's frame for each picture. One that is all but whole is made so, or it would miss a cut on it."""
    times = first + np.arange(count) * scene_fps / fps
    return np.where(np.abs(times - np.round(times)) < ROUNDING, np.round(times), times)
