"""The moves that a performance is made of. Each takes the timeline so far and returns a longer one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..arrays import Array, norm, smoothstep, wrap
from ..body.idling import LIVELINESS
from ..body.speeds import UNDER_WAY
from ..clips.corpus import find_landmark_points
from ..clips.frames import RATE, WINDOW, Frames, choose_blend_length
from ..clips.labels import IDLE, RUN, WALK
from ..clips.spot_steps import STEP_ANGLE, step_into, step_on_the_spot
from ..engines.contract import Model
from ..engines.goals import FACING_SLACK, IntoFrames, Stop, Travel, Turn
from ..engines.segment import NO_ENGINE, History, Segment
from ..errors import NoPlanFound
from ..library import joins
from ..library.library import MotionLibrary
from ..library.stands import make_stand_pose
from ..locomotion.procedural import advance_of
from ..locomotion.speed import HARDEST_BRAKING, distance_to_reach
from ..locomotion.stride import is_a_run
from ..path.guide import Guide
from ..request.schedule import Schedule
from ..request.shot import Effort
from ..request.waypoints import FittedMove
from ..work import Work
from .chooser import RUNNERS_DAWDLE, MoveChooser, Urgency
from .stride_warp import StrideWarper, TravelPace
from .timeline import Pin, Timeline

# Lengths are for a body of adult size.
THERE = 0.05  # metres from a place, within which no step is taken to it
THERE_FOR_FRAMES = 0.15  # likewise from where other motion begins
SHUFFLE = 0.45  # metres between two stands that are stepped, not walked
AT_REST = 0.6  # of the slowest plain gait's speed: a clip that is slower at one end begins or ends on the spot
LANDING = 4.0  # metres over which a missed stop is made up
LANDING_STRETCH = 0.08  # or more of them, so that the way is stretched by no more than this share
OFF_THE_WAY = np.radians(45)  # from straight ahead, beyond which no gait leads on from a clip
PLAIN_TURN = np.radians(25)  # a start may be this far off the path's direction without a turn before it
OPENING_STANDS = 8  # the calmest, among which the seed chooses


@dataclass(frozen=True, eq=False)
class Moves:
    """The moves of one character along one guide."""

    library: MotionLibrary
    model: Model
    guide: Guide
    seed: int
    effort: Effort = Effort.FULL
    pushes: Mapping[int, complex] = field(default_factory=dict)  # by the timeline's frame, at the library's size
    schedule: Schedule | None = None
    urgency: Urgency = Urgency.NONE
    liveliness: float = LIVELINESS

    @cached_property
    def chooser(self) -> MoveChooser:
        return MoveChooser(self.library, self.model, self.schedule, self.urgency)

    @cached_property
    def warper(self) -> StrideWarper:
        return StrideWarper(self.chooser)

    def goal(self, end: float, gait: int, speed: float | None = None) -> Travel:
        """A goal to travel to `end`, by default at the gait's own speed. `travel` says from where."""
        speed = speed or self.library.gaits[gait].speed
        return Travel(self.seed, 0.0, end, self.guide, gait, speed, effort=self.effort, pushes=self.pushes)

    def heading(self, along: float, gait: int) -> float:
        """The heading with which the gait travels along the guide here."""
        return self.guide.course(along) - self.library.gaits[gait].bearing

    def is_at(self, timeline: Timeline, along: float, within: float = THERE) -> bool:
        return along - timeline.along < within * self.guide.scale

    def begin(self, history: History, heading: float | None = None) -> Timeline:
        """Begins a timeline with the hips exactly on the path's start."""
        return Timeline.begin_at(history, Pin(0, self.guide.on_path(0), heading, hips=True))

    def begin_standing(self, heading: float, stand: int) -> Timeline:
        frame = np.random.default_rng([self.seed, 0]).choice(self.library.require_stands()[:OPENING_STANDS])
        pose = self.library.frames[frame : frame + 1] if stand == IDLE else make_stand_pose(self.library, stand)
        return self.begin(History(pose.remove_root_motion(), 0.0, self.guide.point(0), heading, standing=True), heading)

    def travel(self, timeline: Timeline | None, goal: Travel, pace: TravelPace = TravelPace()) -> Work[Timeline]:
        """Travels to the goal's end, with its strides warped for its pace, its bends and any speed to be kept."""
        goal = replace(goal, start=timeline.along if timeline else 0.0)
        segment, seconds, stride = yield from self.warper.travel(timeline.history if timeline else None, goal, pace)
        if timeline is None:
            assert segment.opening
            timeline = self.begin(segment.opening)
        return timeline.then(segment, seconds, stride)

    def stop(self, timeline: Timeline | None, goal: Travel, pace: TravelPace, stand: int) -> Work[Timeline]:
        """Travels to the goal's end and comes to rest there."""
        self.library.require_stands()
        if timeline and self.is_at(timeline, goal.end) and self._is_at_rest(timeline):
            timeline = self.come_to_rest(timeline, stand)
            return self.land(timeline, goal.end).pin(self.guide.on_path(goal.end), hips=True)
        end = max(goal.end, self._nearest_stop(timeline, goal.end)) if timeline else goal.end
        timeline = yield from self.travel(timeline, replace(goal, end=end, ending=Stop(stand)), pace)
        if end - goal.end > THERE * self.guide.scale:  # it could not stop in time, and steps back
            return self.shuffle(self.land(timeline, end), goal.end, goal.gait)
        return self.land(timeline, goal.end).pin(self.guide.on_path(goal.end), hips=True)

    def _nearest_stop(self, timeline: Timeline, wanted: float) -> float:
        """Where the hardest braking ends. It must be within a step of the place that is wanted."""
        guide, speed = self.guide, abs(timeline.history.frames.step[-1]) * RATE
        nearest = timeline.along + distance_to_reach(speed, HARDEST_BRAKING * guide.scale)
        if nearest - wanted > SHUFFLE * guide.scale:
            raise NoPlanFound(
                f"The cue at {guide.metres(wanted):.1f} m is too near what happens before it to stop at. "
                f"It would work at {guide.metres(wanted) + (nearest - wanted) * guide.ratio:.1f} m"
            )
        return nearest

    def shuffle(self, timeline: Timeline, along: float, gait: int, facing: float | None = None) -> Timeline:
        """Steps to a stand that is too near to walk to, once with each foot, turning to a facing or the way on."""
        history = timeline.history
        shift = (self.guide.point(along) - history.place) * np.exp(-1j * history.heading)
        facing = self.heading(along, gait) if facing is None else facing
        angle = float(np.clip(wrap(facing - history.heading), -STEP_ANGLE, STEP_ANGLE))
        frames = step_on_the_spot(self.library.body, history.frames[-1:], shift, angle)
        covered = np.cumsum(np.abs(frames.step) + 1e-12)
        alongs = history.along + (along - history.along) * covered / covered[-1]
        segment = replace(self._lay_along(timeline, frames, alongs), standing=True)
        return self.land(timeline.then(segment), along).pin(self.guide.on_path(along), hips=True)

    def _is_at_rest(self, timeline: Timeline) -> bool:
        """Whether the timeline ends standing, or in other frames that end on the spot or going another way."""
        played, recent = timeline.played, timeline.history.frames[-3:]
        if played.standing or np.abs(recent.step).mean() * RATE <= UNDER_WAY * self.guide.scale:
            return True
        if self.library.motion_classes[recent.label[-1]].travels:
            return False
        return is_at_rest(self.library, recent) or bool(abs(np.angle(recent.step[-1])) > OFF_THE_WAY)

    def come_to_rest(self, timeline: Timeline, stand: int) -> Timeline:
        """Eases from a pose on the spot into the stand; if that is the plain one, into its nearest pose."""
        if timeline.played.standing or not len(self.library.stands) or not self._is_at_rest(timeline):
            return timeline
        history = timeline.history
        frame, mismatch = joins.find_nearest_stand(self.library, history.frames)
        pose = self.library.frames[frame : frame + 1] if stand == IDLE else make_stand_pose(self.library, stand)
        held = pose[np.zeros(choose_blend_length(mismatch), np.int64)].remove_root_motion()
        eased = held.inertialize_from(history.frames[-1:], held[:1], len(held))
        eased = step_into(self.library.body, history.frames[-1:], pose, len(held)) or eased
        return timeline.then(Segment.on_the_spot(NO_ENGINE, history, eased))

    def land(self, timeline: Timeline, along: float) -> Timeline:
        """Stretches the travel since the last fixed frame, so that the timeline ends exactly at `along`."""
        since = _find_last_fixed_frame(timeline)
        stretched, missed = timeline.played.along.copy(), along - timeline.along
        reach = max(LANDING * self.guide.scale, abs(missed) / LANDING_STRETCH)
        reach = max(min(reach, timeline.along - stretched[since]), 1e-9)
        stretched[since + 1 :] += missed * smoothstep(1 + (stretched[since + 1 :] - timeline.along) / reach)
        played = replace(timeline.played, along=stretched, place=self.guide.point(along))
        return replace(timeline, played=played).anchor()

    def cut_back(self, timeline: Timeline, frame: int) -> Timeline:
        """Cuts the timeline back to this frame, since an engine goes by the end of its way by up to a step."""
        played, kept = timeline.played, timeline.first(frame + 1)
        heading = played.heading - (played.frames.turn + played.bend)[frame + 1 :].sum()
        place = played.place + self.guide.point(kept.along) - self.guide.point(timeline.along)
        return replace(kept, played=replace(kept.played, place=place, heading=heading))

    def face(self, timeline: Timeline, heading: float, gait: int) -> Work[Timeline]:
        """Turns on the spot, briskly if the `gait` before or after is a run. A small turn is left to fitting."""
        angle = float(wrap(heading - timeline.played.heading))
        if abs(angle) < FACING_SLACK:
            bend = np.r_[timeline.played.bend[:-1], timeline.played.bend[-1] + angle]
            return replace(timeline, played=replace(timeline.played, bend=bend, heading=heading))
        chooser = replace(self.chooser, dawdle=RUNNERS_DAWDLE) if is_a_run(self.library, gait) else self.chooser
        segment = yield from chooser.generate(timeline.history, Turn(self.seed, timeline.along, angle))
        return timeline.then(segment).anchor()

    def set_off(self, timeline: Timeline | None, goal: Travel) -> Work[Timeline | None]:
        """Turns a standing character the way that the path goes on, if it has any way to go."""
        if timeline is None or not timeline.played.standing or self.is_at(timeline, goal.end):
            return timeline
        heading = self.heading(timeline.along, goal.gait)
        if abs(wrap(heading - timeline.played.heading)) <= PLAIN_TURN:
            return timeline
        turned = yield from self.face(timeline, heading, goal.gait)
        return turned.pin(self.guide.on_path(timeline.along))

    def lead_into(self, timeline: Timeline | None, goal: Travel, frames: Frames, pace: TravelPace) -> Work[Timeline]:
        """Travels to the goal's end so as to lead into `frames`."""
        if timeline is None or not self.is_at(timeline, goal.end, THERE_FOR_FRAMES):
            timeline = yield from self.travel(timeline, replace(goal, ending=IntoFrames(frames)), pace)
            return self.land(timeline, goal.end)
        return self.land(self.take_pose(timeline, frames), goal.end)

    def take_pose(self, timeline: Timeline, frames: Frames) -> Timeline:
        """Eases into the first of these frames. A wait stays whole, and the change of pose comes after it."""
        if not timeline.played.standing and len(timeline) > 1:
            return timeline.inertialize_into(frames)
        points = find_landmark_points(self.library.body, Frames.concatenate([timeline.frames[-1:], frames[:1]]))
        length = choose_blend_length(np.sqrt(np.mean(norm(points[1] - points[0]) ** 2)) / self.guide.scale)
        if steps := step_into(self.library.body, timeline.frames[-1:], frames[:1], length):
            steps = replace(steps, label=np.full(len(steps), IDLE, np.int64))
            return timeline.then(Segment.on_the_spot(NO_ENGINE, timeline.history, steps))
        settling = min(int(timeline.rigid[::-1].argmax()), WINDOW)  # frames of a stop, in which the change may begin
        if length > settling:
            held = timeline.frames[np.full(length - settling, -1)].remove_root_motion()
            timeline = timeline.then(Segment.on_the_spot(NO_ENGINE, timeline.history, held))
        return timeline.inertialize_into(frames[:1].remove_root_motion(), length)

    def play(self, timeline: Timeline, frames: Frames, backs_away: bool = False) -> Timeline:
        """Plays frames as they are. They travel on along the guide, or back along it."""
        along = np.clip(timeline.along + advance_of(frames) * (-1 if backs_away else 1), 0, self.guide.length)
        return timeline.then(self._lay_along(timeline, frames, along)).anchor()

    def play_on_track(self, timeline: Timeline, move: FittedMove) -> Timeline:
        """Plays a move from its second frame, with the root pinned to the move's own track on each."""
        assert move.track
        along = np.minimum(timeline.along + move.measure_advance(), self.guide.length)
        track = zip(move.track.places[1:] / self.guide.ratio, move.track.headings[1:], strict=True)
        pins = [Pin(len(timeline) + n, complex(place), float(heading)) for n, (place, heading) in enumerate(track)]
        played = timeline.then(self._lay_along(timeline, move.frames[1:], along), stride=move.track.stride).anchor()
        return replace(played, pins=(*played.pins, *pins))

    def _lay_along(self, timeline: Timeline, frames: Frames, along: Array) -> Segment:
        """Frames that follow the timeline unbent, at these distances along the guide."""
        place, heading = self.guide.point(along[-1]), timeline.played.heading + frames.turn.sum()
        return Segment.from_engine(NO_ENGINE, frames, along, np.zeros(len(frames)), place, heading)


def is_at_rest(library: MotionLibrary, frames: Frames) -> bool:
    """Whether these frames of a clip are on the spot, rather than under way."""
    plain = [gait.speed for label, gait in library.gaits.items() if label in (WALK, RUN)]
    return bool(np.abs(frames.step).mean() * RATE < AT_REST * min(plain, default=library.body.scale))


def _find_last_fixed_frame(timeline: Timeline) -> int:
    """The last frame whose place is settled: by a pin, an anchor, a mark or a wait."""
    settled = [pin.frame for pin in timeline.pins] + [anchor.frame for anchor in timeline.anchors]
    return min(int(max([*settled, *timeline.marks, *np.flatnonzero(timeline.rigid)])), last_frame(timeline))


def last_frame(timeline: Timeline | None) -> int:
    return 0 if timeline is None else len(timeline) - 1
