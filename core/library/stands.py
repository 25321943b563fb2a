"""How a gait or a style stands: in its own idle, or else in a stand that is made in its posture.

A stand is named by a label: that of the idle, that of the gait which it is made from, or `IDLE` for the plain one.
A clip that a cue has chosen is named by its number, counted on from the last label.
Whichever it is, its frames are labelled `IDLE`, and their `source` tells which stand they are.
"""

from dataclasses import replace

import numpy as np

from ..arrays import Z, norm, runs, smooth, space_evenly
from ..body import ik
from ..body.speeds import UNDER_WAY
from ..clips.corpus import Corpus
from ..clips.frames import RATE, WINDOW, Frames
from ..clips.labels import CROUCH, IDLE, LABELS, MAX_LABELS, RUN, WALK
from ..clips.motion_classes import CROUCH_BACKWARD, CROUCHED
from ..clips.stands import add_breathing
from ..clips.titles import ClipTitle, Words, find_studio_codes
from ..errors import StridepathError
from ..motion import quat
from .library import MotionLibrary
from .styles import find_posture_label, measure_posture_offsets, sample_label_frames

SUNK = 0.06  # metres under the plain gait's hips, for a body of adult size, from where a style stands on bent legs
STRAYS = 0.3  # metres, likewise, that a loop may travel and still be waited in
SAME_POSTURE = 0.2  # and by which its hips may rise and fall
SAME_HEIGHT = 0.03  # from one height, within which they stay in the part of any other clip that is waited in
LYING = 0.3  # of their standing height, under which the hips are on the floor
SHORTEST_FIDGET = 2.5 * RATE  # frames
FIDGETS = ("look", "glanc", "sway", "shift", "weight", "breath", "fidget", "wait")  # how the words begin that name one


def choose_stand(library: MotionLibrary, gait: int, style: Words = frozenset()) -> int:
    """The stand that goes with travel in this label, and in a style that it may have no clips for."""
    if library.motion_classes[gait] == CROUCH_BACKWARD:
        gait = CROUCH
    motion_class = library.motion_classes[gait]
    is_upright = motion_class.gait in (LABELS[WALK], LABELS[RUN])
    style = style.union(motion_class.style)
    if not motion_class.travels or (is_upright and not style) or not len(library.stands):
        return IDLE
    wanted = style if is_upright else style.union(motion_class.gait.split())
    if (idle := _find_own_idle(library, gait, wanted)) is not None:
        return idle
    if not is_upright and (gait, IDLE) not in library.captured_changes:
        return gait
    model = gait if motion_class.style or not is_upright else find_posture_label(library, style)
    return model if _measure_hip_drop(library, model) > SUNK * library.body.scale else IDLE


def choose_clip_stand(library: MotionLibrary, name: str) -> int:
    """The stand that is this clip. Raises if it cannot be waited in."""
    number = int(library.clip_of[library.clip(name).start])
    _find_part_to_wait_in(library, number)
    return MAX_LABELS + number


def is_chosen(stand: int) -> bool:
    """Whether the stand is a clip that a cue has chosen."""
    return stand >= MAX_LABELS


def is_in_stand(library: MotionLibrary, frames: Frames, stand: int) -> bool:
    """Whether the last of these frames is in this stand."""
    if not is_chosen(stand):
        return identify_stand(library, frames) == stand
    return bool(frames.source[-1] >= 0 and library.clip_of[frames.source[-1]] == stand - MAX_LABELS)


def find_fidgets(library: Corpus) -> list[int]:
    """The numbers of the clips that only stand about, sway or look round, and so may vary a plain wait."""
    classes = library.motion_classes
    is_plain = np.array(
        [each.gait == LABELS[IDLE] and all(word.startswith(FIDGETS) for word in each.style) for each in classes]
    )
    fits = is_plain[library.frames.label] & library.frames.contacts.all(axis=1) & ~library.synthesized
    lengths = np.diff(library.bounds)
    is_whole = np.add.reduceat(fits, library.bounds[:-1], dtype=np.int64) == lengths
    return np.flatnonzero(is_whole & (lengths >= SHORTEST_FIDGET)).tolist()


def stay_on_the_spot(frames: Frames) -> Frames:
    """The same motion about a root that stays in the middle of its track, so that the hips keep all their sway."""
    places, headings = frames.track()
    heading = headings.mean()
    rotations, hips = frames.to_world((places - places.mean()) * np.exp(-1j * heading), headings - heading)
    return replace(frames.remove_root_motion(), hips=hips, rotations=rotations.astype("f4"))


def identify_stand(library: MotionLibrary, frames: Frames) -> int:
    """The stand that the last of these frames is in. `IDLE` too if it is in none."""
    source = frames.source[-1]
    return int(library.frames.label[source]) if frames.label[-1] == IDLE and source >= 0 else IDLE


def make_stand_pose(library: MotionLibrary, stand: int) -> Frames:
    """The one frame that stops end in."""
    if stand != IDLE:
        pose = make_stand_loop(library, stand)[:1]
        return replace(pose, contacts=np.ones_like(pose.contacts))
    frame = library.find_calmest_frame(IDLE)
    return library.frames[frame : frame + 1]


def make_stand_loop(library: MotionLibrary, stand: int) -> Frames:
    """The looping frames of any stand but the plain one, which engines play."""
    frames = _cut_idle_loop(library, stand) if is_captured(library, stand) else _synthesize_loop(library, stand)
    return replace(frames.remove_root_motion(), label=np.full(len(frames), IDLE, np.int64))


def continue_loop(loop: Frames, pose: Frames, count: int) -> Frames:
    """Frames of a stand's loop that lead on from this one frame."""
    nearest = int(quat.angle(loop.rotations, pose.rotations).sum(axis=1).argmin())
    frames = loop[(nearest + 1 + np.arange(count)) % len(loop)]
    return frames.inertialize_from(pose, loop[nearest : nearest + 1], WINDOW)


def is_captured(library: MotionLibrary, stand: int) -> bool:
    return is_chosen(stand) or library.motion_classes[stand].gait == LABELS[IDLE]


def _find_own_idle(library: MotionLibrary, gait: int, wanted: Words) -> int | None:
    """The idle label for a gait. One with a word more suits it only if that is a code, or in the gait's names."""
    classes = library.motion_classes
    clips = np.unique(library.clip_of[library.frames.label == gait])
    allowed = wanted.union(*(ClipTitle.of(library.clips[n].name).other_words for n in clips))
    allowed = allowed.union(*(find_studio_codes(clip.name) for clip in library.clips))
    idles = {
        label: frozenset(classes[label].style)
        for label in library.gaits
        if is_captured(library, label) and (CROUCHED in classes[label].style) >= (CROUCHED in wanted)
    }
    fitting = [label for label, words in idles.items() if words & wanted and words <= allowed]
    if fitting:
        return max(fitting, key=lambda label: (len(idles[label] & wanted), -len(idles[label])))
    if any(motion_class.travels and wanted <= {motion_class.gait, *motion_class.style} for motion_class in classes):
        return None
    return min((label for label in idles if wanted <= idles[label]), key=lambda label: len(idles[label]), default=None)


def _cut_idle_loop(library: MotionLibrary, stand: int) -> Frames:
    """The stand's longest stretch, as far as where it comes nearest to its first pose again."""
    if is_chosen(stand):
        first, last = _find_part_to_wait_in(library, stand - MAX_LABELS)
    else:
        stretches = runs((library.frames.label == stand) & (library.frames_left > 0))
        first, last = max(stretches, key=lambda run: run[1] - run[0])
    middle = (first + last + 1) // 2
    apart = norm(library.points[middle : last + 1] - library.points[first]).sum(axis=1)
    frames = stay_on_the_spot(library.frames[first : middle + int(apart.argmin()) + 1])
    return frames[:-1].inertialize_into(frames[:1], frames[-1:], len(frames))


def _find_part_to_wait_in(library: MotionLibrary, number: int) -> tuple[int, int]:
    """The first and last of the library's frames to loop, of a clip. The first has as many feet down as any.

    Unless the clip is a loop in one posture, that is where it stays long and low, as between kneeling and getting up.
    """
    clip, scale = library.clips[number], library.body.scale
    frames, heights = clip.frames, clip.frames.hips[:, 2] / scale
    if clip.loops and np.ptp(heights) < SAME_POSTURE:
        places, _ = frames.track()
        parts = [np.full(len(frames), abs(places[-1] - places[0]) < STRAYS * scale)]
    else:
        stays = np.abs(smooth(frames.step, WINDOW)) * RATE < UNDER_WAY * scale
        levels = space_evenly(heights.min(), heights.max(), SAME_HEIGHT / 2)
        parts = [stays & (np.abs(heights - level) < SAME_HEIGHT) for level in levels]
    stretches = [
        (first + int(down.argmax()), last - 1)
        for part in parts
        for first, last in runs(part & (frames.hips[:, 2] > LYING * library.body.hip_height))
        if (down := frames.contacts[first : last - 1].sum(axis=1)).any()
    ]
    worth = 1 + (heights.max() - heights) / SAME_POSTURE
    first, last = max(stretches, key=lambda stretch: worth[slice(*stretch)].sum(), default=(0, 0))
    if last - first < min(WINDOW, len(frames) / 2):
        raise StridepathError(
            f"The clip {clip.name!r} does not stay in one place on its feet, so it cannot be waited in. "
            "Choose another idle, or play this one with Perform Clip"
        )
    return int(library.bounds[number]) + first, int(library.bounds[number]) + last


def _synthesize_loop(library: MotionLibrary, gait: int) -> Frames:
    """The plain stand, bent as the gait is beside the plain one, and as much lower over the same feet."""
    body, plain = library.body, make_stand_pose(library, IDLE)
    own = sample_label_frames(library, gait)
    offsets = measure_posture_offsets(library, _sample_upright_frames(library, gait), own)
    rotations = quat.multiply(quat.from_vector(offsets), plain.rotations).astype("f4")
    hips = plain.hips - Z * max(_measure_hip_drop(library, gait), 0)
    standing, lowered = plain.to_motion(body), body.pose(rotations, hips)
    rotations = ik.solve_legs(body, lowered, ik.find_feet(body, standing)).rotations
    stand = replace(plain, rotations=rotations, hips=hips, contacts=np.ones_like(plain.contacts), source=own.source[:1])
    return add_breathing(body, stand, 0)


def _measure_hip_drop(library: MotionLibrary, gait: int) -> float:
    """Metres by which a gait's hips are lower than in the upright gait."""
    upright, own = _sample_upright_frames(library, gait), sample_label_frames(library, gait)
    return float(upright.hips[:, 2].mean() - own.hips[:, 2].mean())


def _sample_upright_frames(library: MotionLibrary, gait: int) -> Frames:
    """What the gait's posture is measured from: the plain run or walk, or failing that the plain stand."""
    plain = RUN if library.motion_classes[gait].gait == LABELS[RUN] else WALK
    return sample_label_frames(library, plain) if plain in library.captured_labels else make_stand_pose(library, IDLE)
