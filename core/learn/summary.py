"""A run as an artist sees it: its loss and its rhythms as pictures, and its score in words."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..arrays import Array
from ..clips.corpus import Corpus
from ..library.pictures import BACKGROUND, GRID, SIZE
from ..work import Work
from .periodic import CHANNELS, PeriodicAutoencoder
from .run import GAIT_FAULTS, UNTRAINED_LOSS, TrainingRun

LOSS_SIZE = 64  # pixels along a side
MARGIN = 4  # pixels above and below the curve
CURVE_COLOUR = (0.3, 0.8, 0.35)
LAST_SHARE = 0.05  # of a stage's steps, whose mean loss stands for where it ended
VERDICTS = (  # by the least share of its learning that must carry over
    (0.8, "Good", ""),
    (0.6, "Fair", ". More clips or longer training would help"),
    (0.0, "Poor", ". Add more clips of the same kinds, or train for longer"),
)
FAULTS_SHOWN = 3  # gaits

CHANNEL_COLOURS = np.array([(1, 0.5, 0.15), (0.3, 0.8, 0.35), (0.3, 0.6, 1), (0.9, 0.85, 0.3)])
MOST_FRAMES = 2 * SIZE  # of a clip, or its waves would run together
ENVELOPE_SHADE = 0.25


def split_losses(run: TrainingRun) -> list[Array]:
    """The losses of each stage, as far as it has got."""
    return np.split(np.array(run.losses), np.cumsum(list(run.stages.values()))[:-1])


def measure_generalisation(run: TrainingRun) -> float | None:
    """How far the loss fell on held-out clips, as a share of how far it fell on the others."""
    if run.score is None:
        return None
    losses = split_losses(run)[run.scored_stage]
    last = losses[-max(1, round(LAST_SHARE * len(losses))) :].mean()
    first = run.facts.get(UNTRAINED_LOSS, losses[0])
    if last >= first:
        return 0.0
    return float(np.clip((first - run.score) / (first - last), 0, 1))


def describe_score(run: TrainingRun) -> str:
    """Says in words how like its clips a finished run's gaits are, and how well it does on clips that it never saw."""
    if GAIT_FAULTS not in run.facts:
        return "No verdict yet: its gaits have not been compared with their clips. Train does that in a moment"
    gaits, share = run.facts[GAIT_FAULTS], measure_generalisation(run)
    failures = sum(map(bool, gaits.values()))
    rank, score = (failures > 0) + (2 * failures > len(gaits)), "No clip could be spared to test it on"
    if share is not None:
        share = round(share, 2)  # as it is shown
        rank = max(rank, sum(share < least for least, _, _ in VERDICTS))
        score = f"{share:.0%} of what it learned holds for clips that it never saw"
    _, word, advice = VERDICTS[rank]
    return f"{word}: {_describe_gaits(gaits)}. {score}{advice}" if gaits else f"{word}: {score}{advice}"


def _describe_gaits(gaits: Mapping[str, Sequence[str]]) -> str:
    failed = [f"in {name!r} it {describe_faults(faults)}" for name, faults in gaits.items() if faults]
    if not failed:
        return "its gait is like its clips" if len(gaits) == 1 else f"all {len(gaits)} gaits are like their clips"
    how_many = "its gait" if len(gaits) == 1 else f"{len(failed)} of its {len(gaits)} gaits"
    more = [f"and so on in {len(failed) - FAULTS_SHOWN} more"] if len(failed) > FAULTS_SHOWN else []
    return f"the graph will make {how_many}, since {'; '.join(failed[:FAULTS_SHOWN] + more)}"


def describe_faults(faults: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(faults[:-1]), faults[-1]]))


def draw_loss(run: TrainingRun) -> Array:
    """Draws the loss as a square of colours, the bottom row first. Each stage fills the height."""
    picture = np.full((LOSS_SIZE, LOSS_SIZE, 3), BACKGROUND)
    first = 0
    for steps, losses in zip(run.stages.values(), split_losses(run), strict=True):
        left = first * LOSS_SIZE // run.steps
        right = (first + len(losses)) * LOSS_SIZE // run.steps
        if first:
            picture[:, left] = GRID
        if right > left:
            _draw_curve(picture[:, left:right], losses)
        first += steps
    return picture


def _draw_curve(picture: Array, losses: Array) -> None:
    """Draws mean losses into the columns, on a logarithmic scale, or the early fall would flatten the rest."""
    parts = np.array_split(losses, min(picture.shape[1], len(losses)))
    means = np.array([part.mean() for part in parts])
    levels = np.log(means) if means.min() > 0 else means
    heights = (levels - levels.min()) / (np.ptp(levels) or 1)
    heights = np.interp(np.linspace(0, len(heights) - 1, picture.shape[1]), np.arange(len(heights)), heights)
    rows = np.round(MARGIN + heights * (LOSS_SIZE - 2 * MARGIN)).astype(np.int64)
    for column, row in enumerate(rows):
        low, high = sorted((row, rows[max(column - 1, 0)]))
        picture[low - 1 : high + 1, column] = CURVE_COLOUR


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
