"""Every option, once, for the command line and for job files."""

from dataclasses import dataclass
from typing import Any, Literal

from ..core.engines.learned import LearnedEngine
from ..core.engines.registry import ENGINES
from ..core.errors import StridepathError
from ..core.learn.run import EFFORTS
from ..core.planners.agents.crowds import STEERINGS
from ..core.planners.agents.training import STEERING
from ..core.request.options import Holds, options_of
from ..core.request.registry import CUE_TYPES
from ..core.video.presets import PRESETS
from ..scene.render.preview import VIEWS
from ..scene.rig.keys import TRAVELS
from ..scene.store.company_settings import FORMATIONS

Options = dict[str, Any]  # by name, with _ for -. None stands for --no-NAME


@dataclass(frozen=True)
class Option:
    help: str = ""
    kind: type = str  # of each value; bool makes a switch, which --no-NAME turns off
    metavar: str | tuple[str, ...] | None = None
    choices: tuple[str, ...] | None = None
    count: int | Literal["+"] | None = None  # of the values that follow it, if not one
    repeated: bool = False

    @property
    def is_list(self) -> bool:
        return self.repeated or self.count is not None


def _tuning() -> dict[str, Option]:
    """An option for each setting of each engine."""
    kinds = {Holds.WHOLE: int, Holds.SWITCH: bool, Holds.TEXT: str, Holds.LABEL: str, Holds.CLIP: str}

    def users(settings: type) -> str:
        return " or ".join(engine.name for engine in ENGINES if engine.Settings is settings)

    return {
        setting.name: Option(
            f"engine {users(engine.Settings)}: {setting.description[0].lower()}{setting.description[1:]}",
            kinds.get(setting.holds, float),
            count="+" if setting.holds is Holds.NUMBERS else None,
        )
        for engine in ENGINES
        for setting in options_of(engine.Settings)
    }


def _cue_help() -> str:
    kinds = (f"{kind.kind.lower()} ({', '.join(option.name for option in options_of(kind))})" for kind in CUE_TYPES)
    return (
        "keys: at, label, speed, frame, wait, facing (degrees or an object), clip, frames=A:B; "
        f"or kind= one of these, with its keys: {', '.join(kinds)}"
    )


STAGE = {
    "scene": Option("open this first, and use its objects and the sidebar's settings", metavar="FILE.blend"),
    "saved_settings": Option("use the sidebar's settings as saved in --scene (default: yes)", bool),
    "clips": Option("BVH, FBX, glTF, NPZ or NPY files or folders to import", metavar="PATH", count="+"),
    "sample": Option("use the synthetic sample library", bool),
    "library": Option("which of the scene's libraries to use", metavar="ARMATURE"),
    "unit": Option("metres to one unit of the clips (default: worked out)", float),
    "up": Option("the clips' up axis, such as Y or Z (default: worked out)"),
    "clip_fps": Option("the clips' true frame rate (default: worked out)", float),
    "threshold": Option("the transition threshold in metres", float),
    "sentence_model": Option("match prompts by meaning, with the model in this folder", metavar="FOLDER"),
    "mark": Option(
        "label a clip or a range of it; the label 'banned' keeps it out",
        metavar="CLIP:LABEL[:START:END]",
        repeated=True,
    ),
    "fps": Option("the output's frame rate (default: the scene's, or 30)", float),
    "character": Option("an FBX or glTF character to import and animate", metavar="FILE"),
    "bone_map": Option("a bone map preset for the character", metavar="FILE.json"),
    "mannequin": Option("put a simple body on a character that has none", bool),
}
COMMON = {
    "target": Option(
        "the scene's armature to animate; several for a company or a crowd", metavar="ARMATURE", count="+"
    ),
    "ground": Option("the scene's mesh or collection to walk on", metavar="NAME"),
    "frame_start": Option("the frame on which it begins", int),
    "travel": Option("what carries the character across the floor", choices=TRAVELS),
    "tolerance": Option("metres that a joint may stray, for smooth curves with few keys", float),
    "markers": Option("mark footsteps in the action", bool),
    "nla": Option("push the action to the NLA", bool),
}
FILES = {
    "output": Option("write a .blend, .bvh, .fbx, .glb or .gltf; may be repeated", metavar="FILE", repeated=True),
    "root_motion": Option("in FBX and glTF, put the travel on a root bone, added if need be (default: yes)", bool),
    "report": Option("write the report", metavar="FILE.json"),
    "preview": Option("render an .mp4, or a .png contact sheet", metavar="FILE"),
    "view": Option("the preview's camera", choices=tuple(VIEWS)),
    "pose_video": Option("draw OpenPose from the scene's camera, as an .mp4 or a .zip of frames", metavar="FILE"),
    "keypoints": Option("write OpenPose's keypoints", metavar="FILE.json"),
    "depth_video": Option("render depth from the scene's camera, as an .mp4 or a .zip of frames", metavar="FILE"),
    "video_preset": Option("the control video's rate, size and number of frames", choices=tuple(PRESETS)),
    "video_frames": Option("the scene's frames that it shows (default: the take's)", int, ("FIRST", "LAST"), count=2),
    "video_size": Option("its pixels, in place of the preset's", int, ("WIDTH", "HEIGHT"), count=2),
    "video_fps": Option("its rate, in place of the preset's", float),
    "swap_colours": Option("exchange red and blue in the pose, as VACE's annotator does", bool),
    "scenery": Option("depth shows all that the scene renders, not only the characters (default: yes)", bool),
}
SEED = {"seed": Option("another seed gives other steps", int)}
TUNING = _tuning()
EFFORT = {"effort": Option("how long any training takes (default: as saved, or normal)", choices=tuple(EFFORTS))}
ENGINE = {
    **SEED,
    "engine": Option("how the motion is put together", choices=tuple(engine.name for engine in ENGINES)),
    "saved_tuning": Option("use the engines' tuning as saved in --scene (default: yes)", bool),
    **TUNING,
    **EFFORT,
}
TRAIN = EFFORT | {
    "engine": Option(
        "the engines to train, or the agents' steering (default: the engine chosen in --scene)",
        choices=(*(engine.name for engine in ENGINES if isinstance(engine, LearnedEngine)), STEERING.name),
        count="+",
    ),
    "afresh": Option("forget any stored model first", bool),
    "output": Option("the .blend to write, with the library and its models", metavar="FILE.blend"),
}
WALK = ENGINE | {
    "curve": Option("the scene's curve, with its stored cues", metavar="NAME"),
    "points": Option("the path as points, in place of a curve", metavar="'X,Y X,Y ...'"),
    "goal": Option("find the way through the --ground to this point or object, in place of a curve", metavar="X,Y,Z"),
    "start": Option("where that way begins (default: at the character)", metavar="X,Y,Z"),
    "via": Option("a point or object on that way; may be repeated", metavar="X,Y,Z", repeated=True),
    "bezier": Option("curve smoothly through the points", bool),
    "cyclic": Option("close the points into a ring", bool),
    "label": Option("the gait to start in"),
    "style": Option("a word from the clips' names or tags, or a mix such as 'old 0.5, sad 0.5'"),
    "speed": Option("metres a second", float),
    "cue": Option(_cue_help(), metavar="at=6,wait=2", repeated=True),
    "start_standing": Option("begin at rest", bool),
    "end_standing": Option("stop at the end", bool),
    "loop": Option("make a seamless loop of a cyclic curve", bool),
    "keep": Option("keep all of the character's present action and carry on from it, or keep nothing", bool),
    "lock": Option("keep these frames of its action; may be repeated", int, ("FIRST", "LAST"), count=2, repeated=True),
    "polish": Option("carry the hand edits of the character's present take of this curve", bool),
    "after": Option("carry on from the end of this action", metavar="ACTION"),
    "push": Option("shove the character (engine field)", metavar="FRAME:VX,VY", repeated=True),
}
JOIN = {
    "first": Option("the clip to begin with", metavar="CLIP"),
    "second": Option("the clip to end with", metavar="CLIP"),
}
CLEAN = {"clip": Option("which clip, if there are several", metavar="CLIP")}
WANDERERS = tuple(engine.name for engine in ENGINES if engine.wanders)
WANDER = SEED | {
    "engine": Option("how the motion is put together", choices=WANDERERS),
    "variety": TUNING["variety"],
    **EFFORT,
    "seconds": Option("how long", float),
    "label": Option("the gait"),
    "radius": Option("about how many metres to stray", float),
}
MANY = ENGINE | {"background": Option("one object that plays through instancing, in place of armatures", bool)}
CROWD = MANY | {
    "curve": Option("the scene's curve; may be repeated", metavar="NAME", repeated=True),
    "points": Option("a path as points; may be repeated", metavar="'X,Y X,Y ...'", repeated=True),
    "areas": Option("two of the scene's meshes; may be repeated", metavar="START:GOAL", repeated=True),
    "obstacles": Option("the scene's mesh or collection to walk around, between areas", metavar="NAME"),
    "count": Option("how many walkers in all, or at once with --hold", int),
    "hold": Option("keep the count steady over these frames", int, ("FIRST", "LAST"), count=2),
    "standing": Option("the share who stand about (default: 0.2 with --hold, or 0)", float),
    "groups": Option("the share in twos and threes (default: 0.3 with --hold, or 0)", float),
    "heroes": Option(
        "objects or collections to keep clear of (default: the animated characters)", metavar="NAME", count="+"
    ),
    "width": Option("metres across the way along each curve", float),
    "labels": Option("the mix of gaits", metavar="'walk 4, run 1'"),
    "styles": Option("the mix of styles", metavar="'plain 3, old 1'"),
    "steering": Option("how walkers pass each other; learned is the agents' policy", choices=STEERINGS),
    "speed_spread": Option("the share by which a walker's speed may differ from the usual", float),
    "full": Option("everyone is on the way from the first frame", bool),
    "over": Option("seconds over which they enter", float),
}
ROUTES = MANY | {
    "file": Option("a table of agent, time, x and y, or the output of SUMO, JuPedSim or Vadere"),
    "objects": Option("the scene's animated objects", metavar="NAME", count="+"),
    "origin": Option("the file's place that goes to the scene's origin", float, ("X", "Y"), count=2),
}
TOGETHER = {
    **ENGINE,
    "formation": Option("how the --target characters keep company", choices=tuple(name for name, _, _ in FORMATIONS)),
    "gap": Option("metres from one's hips to the next's", float),
    "glances": Option("abreast, look at each other now and then (default: yes)", bool),
    "at": Option("metres along the curve at which to meet", float),
    "frame": Option("the frame on which to meet", int),
    "wait": Option("seconds to stand face to face", float),
    "leader": Option("follow this animated character or object of the scene", metavar="NAME"),
    "frames": Option("follow it through these only", int, ("FIRST", "LAST"), count=2),
    "own_clips": Option("a character that has a library of its own moves with that", bool),
    **{name: WALK[name] for name in ("curve", "points", "bezier", "cyclic", "label", "style", "speed", "cue")},
    **{name: WALK[name] for name in ("start_standing", "end_standing")},
}
SIMULATE = ENGINE | {
    "agent": Option(
        "keys: start and goal (X:Y or an object), chase and flee (an agent's number, from 0), label; may be repeated",
        metavar="start=0:0,goal=8:3",
        repeated=True,
    ),
    "obstacles": Option("the scene's mesh or collection to keep clear of", metavar="NAME"),
    "seconds": Option("how long every take is (default: 20)", float),
}

# What --no-NAME gives, for the options that a scene may have saved and for which no value means "none".
WITHOUT = {
    "target": "animate the library's own armature",
    "ground": "walk at the height of the path",
    "label": "use the library's main gait",
    "style": "move plainly",
    "speed": "go at the clips' own speed",
    "obstacles": "walk around nothing",
    "labels": "everyone walks",
    "styles": "everyone moves plainly",
    "hold": "the crowd passes once",
    "heroes": "keep clear of no character",
}
# Other ways to say the same thing. To give one sets aside all that came from the scene or the top of a job file.
RIVALS = (
    ("library", "clips", "sample"),
    ("target", "character"),
    ("curve", "points", "goal", "areas"),
    ("keep", "lock", "after"),
    ("file", "objects"),
    ("hold", "full"),
    ("hold", "over"),
)


def overlaid(base: Options, given: Options) -> Options:
    """`given`, with `base` for whatever it leaves unsaid."""
    said = set(given)
    if given.get("sample") is False:  # that chooses no library
        said.remove("sample")
    replaced = {name for rivals in RIVALS if said.intersection(rivals) for name in rivals}
    return {name: value for name, value in base.items() if name not in replaced} | given


def some(options: Options, *names: str) -> Options:
    """Those of `names` that have a value."""
    return {name: options[name] for name in names if options.get(name) is not None}


def number(text: object, within: object) -> float:
    try:
        return float(str(text))
    except ValueError:
        raise StridepathError(f"{text!r} in {within!r} is not a number") from None
