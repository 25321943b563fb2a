"""Lays out the clip that a prompt describes, for the denoiser to keep near. By words alone a gesture comes out faint.

A move that ends much as it began repeats. Any other plays once, and then goes on into its loop or holds its end.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Z, norm, smoothstep
from ..body.speeds import STANDING_SPEED
from ..clips.frames import RATE, WINDOW, Frames, choose_blend_length
from ..library.library import MotionLibrary
from ..library.matches import CLOSING, Description, PromptMatch, describe_clips, is_subset_of_words
from ..motion.springs import GRAVITY

GESTURE_LEAD = 20  # frames of a clip before and after a gesture, in which it begins and ends
JOIN = WINDOW  # frames between other motion and a move that plays once
SETTLED = 3  # and at rest after those, or the way there would overshoot
# For a body of adult size.
SAME_POSE = 0.15  # metres RMS
OTHER_LEVEL = 0.25  # metres between two heights of the hips, as between standing and sitting
NOWHERE = 0.3  # metres of travel
AT_REST = 0.35  # m/s, of the limbs on average
TAKE_OFF_SPEEDS = (2.0, 3.0)  # m/s upward: the least that makes a leap, and the most that is given one


class Draft(NamedTuple):
    frames: Frames
    plays_once: bool

    def add_lead_in(self) -> "Draft":
        """Fits the draft to follow other motion. What plays once waits in its opening pose for the body to come."""
        if not self.plays_once:
            return self
        waiting = self.frames.hold(JOIN + SETTLED).remove_root_motion()
        return Draft(Frames.concatenate([waiting, self.frames])[: len(self.frames)], True)


def travels(library: MotionLibrary, found: PromptMatch) -> bool:
    """Whether the matched motion goes somewhere. A lunge or a take-off is quick, but does not."""
    step = abs(found.step) / library.body.scale
    gets_somewhere = library.motion_classes[found.label].travels or step * len(found.frames) > NOWHERE
    return step * RATE > STANDING_SPEED and gets_somewhere


def make_draft(library: MotionLibrary, found: PromptMatch, count: int, keeps_going: bool = False) -> Draft:
    """Lays the match out over `count` frames. `keeps_going` has it repeat however it ends, as along a curve."""
    number = library.clip_of[found.frames[0]]
    span, lead = library.spans[number], 0 if travels(library, found) else GESTURE_LEAD
    first, end = max(found.frames[0] - lead, span.start), min(found.frames[-1] + 1 + lead, span.stop)
    once = library.frames[first:end]
    if keeps_going or library.clips[number].loops or not _is_one_way(library, once, travels(library, found)):
        return Draft(_repeat(library, once, count), False)
    sequels = [each for each in describe_clips(library) if _is_sequel(library, each, found)]
    landing = next((each for each in sequels if not set(each.words).isdisjoint(CLOSING)), None)
    if landing and _takes_off(library, once):
        once = _make_leap(library, once, _find_clip_frames(library, landing))
    clips = [_find_clip_frames(library, each) for each in sequels]
    loops = [frames for frames in clips if _comes_round(library, frames)]
    held = once[-1:].remove_root_motion()
    following = next((loop for loop in loops if _measure_distance(library, held, loop[:1]) < SAME_POSE), held)
    return Draft(_append_eased(library, once, _repeat(library, following, count))[:count], True)


def _find_clip_frames(library: MotionLibrary, description: Description) -> Frames:
    return library.clips[library.clip_of[description.frames[0]]].frames


def _measure_distance(library: MotionLibrary, one: Frames, other: Frames) -> float:
    """Metres RMS between two poses, for a body of adult size."""
    body = library.body
    ours, theirs = (body.pose(each.rotations, each.hips).positions[0, body.landmarks] for each in (one, other))
    return float(np.sqrt(np.mean(norm(ours - theirs) ** 2)) / body.scale)


def _comes_round(library: MotionLibrary, frames: Frames) -> bool:
    return _measure_distance(library, frames[:1], frames[-1:]) < SAME_POSE


def _is_one_way(library: MotionLibrary, frames: Frames, is_travel: bool) -> bool:
    """Whether a move plays once. A crawl, or a dance cut off in full swing, ends in another pose but repeats."""
    if _comes_round(library, frames):
        return False
    if abs(frames.hips[-1, 2] - frames.hips[0, 2]) > OTHER_LEVEL * library.body.scale:
        return True
    return not is_travel and _measure_distance(library, frames[-2:-1], frames[-1:]) * RATE < AT_REST


def _is_sequel(library: MotionLibrary, description: Description, found: PromptMatch) -> bool:
    """Whether the description is of another clip of the same move, on the same side."""
    ours, theirs = (library.clips[library.clip_of[each[0]]] for each in (found.frames, description.frames))
    words = [word for word in description.words if word not in CLOSING]
    return theirs is not ours and theirs.mirrored == ours.mirrored and is_subset_of_words(words, found.words)


def _append_eased(library: MotionLibrary, frames: Frames, following: Frames) -> Frames:
    length = choose_blend_length(_measure_distance(library, frames[-1:], following[:1]))
    return Frames.concatenate([frames, following.inertialize_from(frames[-1:], following[:1], length)])


def _repeat(library: MotionLibrary, once: Frames, count: int) -> Frames:
    again = _append_eased(library, once, once)[len(once) :]
    closing = _measure_distance(library, once[:1], once[-1:])
    if len(once) > 1 and closing < _measure_distance(library, once[:1], once[1:2]):
        again = again[1:]  # a loop's last pose is its first
    return Frames.concatenate([once] + [again] * (count // len(again)))[:count]


def _takes_off(library: MotionLibrary, frames: Frames) -> bool:
    rising = np.diff(frames.hips[:, 2]).max() * RATE
    return bool(not frames.contacts[-1].any() and rising > TAKE_OFF_SPEEDS[0] * np.sqrt(library.body.scale))


def _make_leap(library: MotionLibrary, start: Frames, landing: Frames) -> Frames:
    """Joins a take-off and a landing with a flight, which a game's clips leave to the game."""
    body, rising = library.body, np.diff(start.hips[:, 2]) * RATE
    speed = min(rising.max(), TAKE_OFF_SPEEDS[1] * np.sqrt(body.scale))
    leaves = np.flatnonzero(rising >= speed)[-1] + 1
    height, lands = start.hips[leaves, 2], body.hip_height
    fall = np.sqrt(max(speed**2 + 2 * GRAVITY * (height - lands), 0))
    count = max(round((speed + fall) / GRAVITY * RATE), WINDOW)

    stand = landing[-1:].remove_root_motion()
    rows = np.arange(1, count + 1)
    flight = start[np.minimum(leaves + rows, len(start) - 1)].remove_root_motion()
    flight = flight.blend(stand.hold(count), smoothstep(2 * rows / count - 1))
    seconds, whole = rows / RATE, count / RATE
    heights = height + (lands - height) * seconds / whole + GRAVITY / 2 * seconds * (whole - seconds)
    hips = flight.hips + np.outer(heights - flight.hips[:, 2], Z)
    flight = replace(flight, hips=hips, contacts=np.zeros_like(flight.contacts))

    # The knees take up the fall, and a take-off that begins in a crouch is given the way down to it.
    depth = max(lands - landing.hips[0, 2], 0)
    giving = _blend_poses(flight[-1:], landing[:1], max(round(2 * depth / max(fall, speed) * RATE), 1), ease_in=False)
    crouching = _blend_poses(stand, start[:1], WINDOW, ease_in=True)
    push = replace(start[: leaves + 1].remove_root_motion(), contacts=np.ones_like(start.contacts[: leaves + 1]))
    return Frames.concatenate([crouching, push, flight, giving, landing])


def _blend_poses(one: Frames, other: Frames, count: int, ease_in: bool) -> Frames:
    """The frames from one pose to the other, on planted feet. They come to rest at the end."""
    times = np.arange(1, count + 1) / (count + 1)
    share = smoothstep(times) if ease_in else 1 - (1 - times) ** 2
    frames = one.hold(count).blend(other.hold(count), share).remove_root_motion()
    return replace(frames, contacts=np.ones_like(frames.contacts))
