"""A picture of the rhythms that a run has found in a clip, in the form that `library.pictures` gives."""

import numpy as np

from ..arrays import Array
from ..clips.corpus import Corpus
from ..library.pictures import BACKGROUND, GRID, SIZE
from ..work import Work
from .periodic import CHANNELS, PeriodicAutoencoder
from .run import TrainingRun

CHANNEL_COLOURS = np.array([(1, 0.5, 0.15), (0.3, 0.8, 0.35), (0.3, 0.6, 1), (0.9, 0.85, 0.3)])
MOST_FRAMES = 2 * SIZE  # of a clip, or its waves would run together
ENVELOPE_SHADE = 0.25


def draw_phases(corpus: Corpus, run: TrainingRun, clip: str) -> Work[Array]:
    """Draws a band for each channel of the run's autoencoder. Time runs rightward, and height is amplitude."""
    found = yield from PeriodicAutoencoder.of(run).phases(run.weights, corpus.points[corpus.clip(clip)][:MOST_FRAMES])
    at = np.linspace(0, len(found) - 1, SIZE)
    heights = np.linspace(-1, 1, SIZE // CHANNELS)[:, None] * np.sqrt(CHANNELS)  # the most that one can have
    bands = []
    for channel, colour in zip(found.T, CHANNEL_COLOURS, strict=True):
        amplitude = np.interp(at, np.arange(len(channel)), np.abs(channel))
        wave = amplitude * np.sin(np.interp(at, np.arange(len(channel)), np.unwrap(np.angle(channel))))
        band = np.full((len(heights), SIZE, 3), BACKGROUND)
        band[np.abs(heights) < amplitude] += ENVELOPE_SHADE * (colour - BACKGROUND)
        band[(heights - wave) * heights < 0] = colour
        band[0] = GRID
        bands.append(band)
    return np.concatenate(bands[::-1])
