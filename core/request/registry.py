"""Every kind of cue. Files store a kind by its place here, so add new ones at the end."""

from . import acting, cues, doors, jumps, poses, prompts, seats, spans

CUE_TYPES: tuple[type[cues.BaseCue], ...] = (
    cues.ChangeGait,
    cues.ChangeSpeed,
    cues.BeOnFrame,
    cues.StopAndWait,
    cues.StopAndFace,
    cues.PerformClip,
    cues.GaitForFrames,
    spans.Style,
    spans.Face,
    acting.Look,
    acting.Layer,
    acting.Reach,
    acting.Carry,
    acting.HandPose,
    seats.Sit,
    prompts.Prompt,
    poses.Pose,
    jumps.Jump,
    doors.OpenDoor,
    doors.CloseDoor,
)


def cue_type(kind: str) -> type[cues.BaseCue]:
    return next(each for each in CUE_TYPES if each.kind == kind)
