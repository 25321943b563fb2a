"""Finds the jumps among the clips: captured whole, or as a pack's start, loop and landing."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, runs, unit
from ..body.body import Body
from ..clips.clip import Clip
from ..clips.corpus import Corpus
from ..clips.frames import RATE, Frames
from ..clips.labels import BANNED, JUMP
from ..clips.titles import ClipTitle

JUMP_WORDS = frozenset(["jump", "jumps", "jumping", "leap", "leaping", "hop", "hurdle"])
AIR_WORDS = JUMP_WORDS | {"air", "fall", "falling", "airborne"}
START_WORDS = frozenset(["start", "begin", "takeoff", "launch", "anticipation", "enter", "up"])
LOOP_WORDS = frozenset(["loop", "idle", "air", "fall", "falling", "mid", "airborne"])
LANDING_WORDS = frozenset(["land", "lands", "landing", "end", "exit"])

# The stages of a jump. A fraction lies between two of them.
BEGIN, CROUCH, TAKEOFF, TOUCHDOWN, BOTTOM, END = range(6)

# Seconds.
FLIGHTS = (0.25, 1.2)  # the shortest and the longest that are a jump
GROUND_PHASE = 0.45  # before and after a flight, in which the crouch and the landing's bottom are
EASING = 0.35  # before the crouch, and after the bottom
TOGETHER = 0.15  # within which two feet leave or land as one
PIECE_IN_AIR = 0.25  # of a pack's start and of its loop, that are played in the air

STRAIGHTENED = 0.95  # of the most that the legs extend
UPRIGHT = 0.5  # the cosine of the trunk's lean, under which a flight is a dive or a flip
STRAIGHT_ON = np.radians(35)  # within which a jump turns, and travels from straight ahead
ON_THE_SPOT = 0.5  # m/s, for a body of adult size


@dataclass(frozen=True, eq=False)
class JumpClip:
    """The poses of one jump. If it pushes off one foot, that is the left."""

    frames: Frames
    stages: Array  # the frame of each stage
    pushes_with_both: bool
    lands_on_both: bool
    speed: float  # m/s through the air, at an adult's size

    def sample(self, stage: Array) -> Frames:
        """The poses at these fractional stages."""
        return self.frames.at(np.interp(stage, np.arange(len(self.stages)), self.stages))

    def shorten(self, pushing: float, landing: float) -> "JumpClip":
        """The jump with its crouch and its bottom at most so many seconds from its flight, so as not to be rushed."""
        stages = self.stages.astype(float)
        stages[:TAKEOFF] += max(stages[TAKEOFF] - pushing * RATE - stages[CROUCH], 0)
        stages[BOTTOM:] -= max(stages[BOTTOM] - landing * RATE - stages[TOUCHDOWN], 0)
        return replace(self, stages=stages)

    def mirror(self, body: Body) -> "JumpClip":
        return replace(self, frames=self.frames.mirror(body))


def find_jump_clips(library: Corpus) -> list[JumpClip]:
    """Every jump that the library has. A pack's pieces come first."""
    clips = [clip for clip in library.clips if clip.is_original]
    whole = [jump for clip in clips for jump in _cut_whole_jumps(library.body, clip)]
    return [*_join_pieces(library.body, [clip for clip in clips if not (clip.frames.label == BANNED).any()]), *whole]


def _cut_whole_jumps(body: Body, clip: Clip) -> Iterator[JumpClip]:
    frames, reach, near = clip.frames, round(GROUND_PHASE * RATE), round(TOGETHER * RATE)
    if clip.climbs or not (frames.label == JUMP).any():
        return
    for first, last in runs(~frames.contacts.any(axis=1)):
        is_whole = first > near and last < len(frames) - near and FLIGHTS[0] <= (last - first) / RATE <= FLIGHTS[1]
        if not (is_whole and (frames.label[first:last] == JUMP).all() and _is_plain_flight(body, frames[first:last])):
            continue
        takeoff, before = first - 1, max(first - reach, 1)
        crouch = before + frames.hips[before:takeoff, 2].argmin()
        bottom = last + 1 + frames.hips[last + 1 : last + reach, 2].argmin()
        stages = np.array([crouch - EASING * RATE, crouch, takeoff, last, bottom, bottom + EASING * RATE])
        pushing, landing = frames.contacts[first - near : first], frames.contacts[last : last + near]
        speed = float(np.abs(frames.step[first:last]).mean() * RATE / body.scale)
        lands_on_both = bool(landing.any(axis=0).all() or landing[0, pushing[-1].argmax()])
        jump = JumpClip(frames, stages.clip(0, len(frames) - 1), bool(pushing.any(axis=0).all()), lands_on_both, speed)
        yield _lead_with_right(body, jump) if jump.pushes_with_both else jump if pushing[-1, 0] else jump.mirror(body)


def _is_plain_flight(body: Body, flight: Frames) -> bool:
    """Whether a flight is upright, and goes straight ahead or straight up."""
    positions, travel = flight.to_motion(body).positions, flight.step.mean() * RATE / body.scale
    is_ahead = abs(travel) < ON_THE_SPOT or abs(np.angle(travel)) < STRAIGHT_ON
    upright = unit(body.shoulders(positions) - body.hips(positions))[:, 2].min()
    return bool(is_ahead and abs(flight.turn.sum()) < STRAIGHT_ON and upright > UPRIGHT)


def _lead_with_right(body: Body, jump: JumpClip) -> JumpClip:
    """The jump or its mirror image, whichever has the right knee ahead in the air."""
    positions = jump.sample(np.array([(TAKEOFF + TOUCHDOWN) / 2])).to_motion(body).positions[0]
    left, right = (positions[leg.knee, 0] for leg in body.legs[:2])
    return jump.mirror(body) if left > right else jump


def _join_pieces(body: Body, clips: list[Clip]) -> Iterator[JumpClip]:
    """The jump that a pack's pieces make, which are told by their names. One that is missing is held from the next."""
    pieces: dict[frozenset[str], Frames] = {}
    for clip in sorted(clips, key=lambda clip: len(clip.name)):
        title = ClipTitle.of(clip.name)
        kind = next((words for words in (LANDING_WORDS, START_WORDS, LOOP_WORDS) if title.has_any(words)), None)
        is_piece = title.has_any(AIR_WORDS) or title.words in (("land",), ("landing",))
        if kind and is_piece and not (kind is LOOP_WORDS and not _is_plain_flight(body, clip.frames.remove_travel())):
            pieces.setdefault(kind, clip.frames.remove_root_motion())
    start, loop, landing = (pieces.get(words) for words in (START_WORDS, LOOP_WORDS, LANDING_WORDS))
    if not (start and (loop or landing)):
        return
    in_air, extension = round(PIECE_IN_AIR * RATE), _measure_extension(body, start)
    # Legs are drawn up in the air too, so the crouch is where the hips themselves are lowest.
    crouch = int(start.hips[:, 2].argmin())
    takeoff = crouch + int(np.argmax(extension[crouch:] > STRAIGHTENED * extension[crouch:].max()))
    parts = [start[: takeoff + 1 + in_air], *([loop[:in_air]] if loop else []), landing or start[: takeoff + 1][::-1]]
    bottom = int(parts[-1].hips[:, 2].argmin())
    touchdown = int(_measure_extension(body, parts[-1])[: bottom + 1].argmax())
    for n in range(1, len(parts)):
        length = min(in_air, len(parts[n]))
        parts[n] = parts[n].inertialize_from(parts[n - 1][-1:], parts[n][:1], length)
    frames = Frames.concatenate(parts)
    lands = len(frames) - len(parts[-1])
    risen = min(lands + bottom + 2 * EASING * RATE, len(frames) - 1)
    stages = np.array([max(crouch - EASING * RATE, 0), crouch, takeoff, lands + touchdown, lands + bottom, risen])
    yield _lead_with_right(body, JumpClip(frames, stages, True, True, 0.0))


def _measure_extension(body: Body, frames: Frames) -> Array:
    """How far the lowest sole is under the hips, on each frame."""
    return frames.hips[:, 2] - body.soles(frames.to_motion(body))[..., 2].min(axis=(1, 2))
