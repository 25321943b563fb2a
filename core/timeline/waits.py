"""Waits, each of which plays an idle and ends in the pose that it began in. So nothing after one depends on its length.

Breaths, shifts of weight and glances are added on the character, by `pose/acting/idle.py`.
"""

from dataclasses import replace

import numpy as np

from ..arrays import runs, smoothstep
from ..body import ik
from ..body.body import Body
from ..clips.frames import RATE, Frames
from ..clips.labels import IDLE
from ..clips.spot_steps import step_into
from ..engines.goals import Stand
from ..engines.segment import MADE, NO_ENGINE, History, Segment
from ..library.stands import continue_loop, is_captured, is_chosen, is_in_stand, make_stand_loop, make_stand_pose
from ..work import Work
from .moves import Moves
from .timeline import Timeline

CHANGING = 24  # frames from one stand to another
RETURNING = 1.0  # seconds at the end of a wait, in which the idle comes back to the first pose
SPARE = 0.5  # seconds more that an engine is asked for, since it stands only about as long as it is told
TEMPOS = (0.88, 1.12)  # between which an idle is played, so that those who stop together do not stay in step


def enter_stand(moves: Moves, timeline: Timeline, stand: int) -> Timeline:
    """Changes into this stand if the timeline ends in another, with a step of each foot that is out of place."""
    library = moves.library
    if not len(library.stands) or is_in_stand(library, timeline.frames, stand):
        return timeline
    before, pose = (each.remove_root_motion() for each in (timeline.frames[-1:], make_stand_pose(library, stand)))
    eased = before.hold(CHANGING).blend(pose.hold(CHANGING), smoothstep(np.arange(1, CHANGING + 1) / CHANGING))
    frames = step_into(library.body, before, pose, CHANGING) or eased
    return timeline.then(Segment.on_the_spot(NO_ENGINE, timeline.history, frames))


def wait(moves: Moves, timeline: Timeline, stand: int, seconds: float) -> Work[Timeline]:
    """Waits in this stand, which the timeline ends in."""
    if seconds <= 0:
        return timeline
    history, count = timeline.history, max(round(seconds * RATE), 1)
    idle = yield from play_idle(moves, history, stand, count)
    left = smoothstep(np.arange(count)[::-1] / min(RETURNING * RATE, count))
    first = history.frames[-1:].remove_root_motion()
    frames = first.hold(count).blend(idle.frames, left)
    contacts = np.where(left[:, None] > 0.5, frames.contacts, first.contacts | bool(len(moves.library.stands)))
    frames = replace(frames, contacts=contacts, source=np.where(left > 0, idle.frames.source, first.source))
    return timeline.then(replace(idle, frames=frames), seconds / count, rigid=True)


def play_idle(moves: Moves, history: History, stand: int, count: int) -> Work[Segment]:
    """So many frames of a stand's idle, which lead on from the history. Less liveliness shows less of it."""
    library, first = moves.library, history.frames[-1:].remove_root_motion()
    goal = Stand(moves.seed, history.along, 0.0)
    played = np.arange(count) * (1.0 if is_chosen(stand) else goal.rng().uniform(*TEMPOS))
    if stand == IDLE:
        segment = yield from moves.model.generate(history, replace(goal, seconds=played[-1] / RATE + SPARE))
        frames, maker = _keep_feet(library.body, segment.frames.at(played), first), str(segment.engine[-1])
    else:
        frames = continue_loop(make_stand_loop(library, stand), first, count + 1 + int(played[-1])).at(played)
        maker = NO_ENGINE if is_captured(library, stand) else f"{MADE}{library.labels[stand]} stand"
    if moves.liveliness < 1:
        frames = replace(first.hold(count).blend(frames, np.full(count, moves.liveliness)), source=frames.source)
    return Segment.on_the_spot(maker, history, frames.remove_root_motion())


def _keep_feet(body: Body, frames: Frames, first: Frames) -> Frames:
    """The frames on the feet of the one frame `first`. The hips get back the sway that went with the root's track."""
    ankles = [leg.ankle for leg in body.legs]
    motion, stood = frames.to_motion(body), first.to_motion(body)
    motion = motion.translate((stood.positions[:, ankles] - motion.positions[:, ankles]).mean(axis=1) * [1, 1, 0])
    stood = stood[np.zeros(len(frames), np.int64)]
    feet = [ik.FootTarget(stood.positions[:, ankle], stood.rotations[:, ankle]) for ankle in ankles]
    motion = ik.lower_pelvis(motion, ik.measure_drops(body, motion, feet, ik.measure_reach(body, stood)))
    rotations = ik.solve_legs(body, motion, feet).rotations.astype("f4")
    return replace(frames, hips=body.hips(motion.positions), rotations=rotations)


def end_waits_on_frames(timeline: Timeline, fps: float) -> Timeline:
    """Has each wait after the last timed mark end on a whole scene frame, and the take too.

    What follows a wait is then sampled at the same moments, however long the wait is.
    """
    since = max(timeline.marks, default=0) + 1
    spans = [slice(since + first, since + last) for first, last in runs(timeline.rigid[since:])]
    if not spans:
        return timeline
    if spans[-1].stop < len(timeline):
        spans.append(slice(spans[-1].stop, len(timeline)))
    seconds = timeline.seconds.copy()
    for span in spans:
        begins, ends = seconds[: span.start].sum() * fps, seconds[: span.stop].sum() * fps
        whole = max(round(ends), np.ceil(begins + 0.5))
        seconds[span] *= (whole - begins) / (ends - begins)
    return replace(timeline, seconds=seconds)
