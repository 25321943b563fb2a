"""The idle motion of a driven character, which cannot know when its rest will end."""

from dataclasses import replace

import numpy as np

from ..arrays import smoothstep
from ..body.body import Body
from ..body.idling import COMING, IdleMotion, IdleShares
from ..clips.frames import RATE, Frames

SETTLING = 0.5  # seconds at rest before any of it shows
LEAVING = 0.5  # in which it fades out once the character is to go


class DrivenIdle:
    """Adds idle motion to the frames of one drive, which it is given one by one."""

    def __init__(self, body: Body, seed: int, liveliness: float) -> None:
        self.body, self.liveliness = body, liveliness
        self.motion = IdleMotion(body, [seed], liveliness)
        self.presence = 0.0
        self.frames_at_rest = 0
        self.frames_shown = 0
        self.first: Frames | None = None  # of the present rest

    def add_to(self, frame: Frames, at_rest: bool) -> Frames:
        """The next frame, with idle motion that fades in while the body is at rest and out when it moves."""
        self.frames_at_rest = self.frames_at_rest + 1 if at_rest else 0
        change = 1 / COMING if self.frames_at_rest > SETTLING * RATE else -1 / LEAVING
        self.presence = min(max(self.presence + change / RATE, 0.0), 1.0)
        if not self.presence:
            self.first = None
            return frame
        self.first, self.frames_shown = self.first or frame, self.frames_shown + 1
        share, seconds = smoothstep(np.full(1, self.presence)), np.full(1, self.frames_shown / RATE)
        calmed = frame.blend(self.first, share * max(1 - self.liveliness, 0))
        motion = self.motion.add_to(calmed.to_motion(self.body), seconds, np.zeros(1), IdleShares(*[share] * 4))
        return replace(frame, hips=self.body.hips(motion.positions), rotations=motion.rotations.astype("f4"))
