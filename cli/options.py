"""The options of the command line and of job files. Those of declared settings are made from their declarations."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from ..core.engines.learned import LearnedEngine
from ..core.engines.registry import ENGINES
from ..core.learn.run import EFFORTS
from ..core.planners.agents.training import STEERING
from ..core.request.options import Holds, options_of
from ..core.request.registry import CUE_TYPES
from ..core.video.presets import PRESETS
from ..scene.render.preview_camera import VIEWS
from ..scene.rig.keys import Output
from ..scene.settings import FORMATIONS, CrowdSettings, CurveSettings, SimulationSettings, TakeSettings

Options = dict[str, Any]  # by name, with _ for -. None stands for --no-NAME
TYPES = {Holds.WHOLE: int, Holds.SWITCH: bool} | dict.fromkeys(
    (Holds.TEXT, Holds.CHOICE, Holds.LABEL, Holds.CLIP, Holds.STYLE, Holds.SHARES), str
)


@dataclass(frozen=True)
class Flag:
    """One option as it is typed."""

    help: str = ""
    kind: type = str  # of each value; bool makes a switch, which --no-NAME turns off
    metavar: str | tuple[str, ...] | None = None
    choices: tuple[str, ...] | None = None
    count: int | Literal["+"] | None = None  # of the values that follow it, if not one
    repeated: bool = False
    without: str = ""  # what --no-NAME gives, for one that a scene may have saved and for which no value means "none"

    @property
    def is_list(self) -> bool:
        return self.repeated or self.count is not None


def flags_of(*kinds: type) -> dict[str, Flag]:
    """A flag for each option of these dataclasses."""
    flags = {}
    for setting in (setting for kind in kinds for setting in options_of(kind)):
        told = setting.help or setting.description[0].lower() + setting.description[1:]
        flag = Flag(told, TYPES.get(setting.holds, float), setting.metavar, setting.choices or None)
        if setting.holds is Holds.FRAME_SPAN:
            flag = replace(flag, kind=int, metavar=("FIRST", "LAST"), count=2)
        if setting.holds is Holds.NUMBERS:
            flag = replace(flag, count="+")
        flags[setting.name] = replace(flag, without=setting.without)
    return flags


def _make_tuning_flags() -> dict[str, Flag]:
    """A flag for each setting of each engine, whose help names the engines that use it."""
    flags = {}
    for engine in ENGINES:
        users = " or ".join(other.name for other in ENGINES if other.Settings is engine.Settings)
        for name, flag in flags_of(engine.Settings).items():
            flags[name] = replace(flag, help=f"engine {users}: {flag.help}")
    return flags


def _describe_cue_keys() -> str:
    kinds = (f"{kind.kind.lower()} ({', '.join(option.name for option in options_of(kind))})" for kind in CUE_TYPES)
    return (
        "keys: at, label, speed, frame, wait, idle, facing (degrees or an object), clip, frames=A:B; "
        f"or kind= one of these, with its keys: {', '.join(kinds)}"
    )


STAGE = {
    "scene": Flag("open this first, and use its objects and the sidebar's settings", metavar="FILE.blend"),
    "saved_settings": Flag("use the sidebar's settings as saved in --scene (default: yes)", bool),
    "clips": Flag("BVH, FBX, glTF, NPZ or NPY files or folders to import", metavar="PATH", count="+"),
    "sample": Flag("use the synthetic sample library", bool),
    "library": Flag("which of the scene's libraries to use", metavar="ARMATURE"),
    "unit": Flag("metres to one unit of the clips (default: worked out)", float),
    "up": Flag("the clips' up axis, such as Y or Z (default: worked out)"),
    "clip_fps": Flag("the clips' true frame rate (default: worked out)", float),
    "threshold": Flag("the transition threshold in metres", float),
    "sentence_model": Flag("match prompts by meaning, with the model in this folder", metavar="FOLDER"),
    "mark": Flag(
        "label a clip or a range of it; the label 'banned' keeps it out",
        metavar="CLIP:LABEL[:START:END]",
        repeated=True,
    ),
    "fps": Flag("the output's frame rate (default: the scene's, or 30)", float),
    "character": Flag("an FBX or glTF character to import and animate", metavar="FILE"),
    "bone_map": Flag("a bone map preset for the character", metavar="FILE.json"),
    "mannequin": Flag("put a simple body on a character that has none", bool),
}
TAKE = flags_of(TakeSettings)
COMMON = {
    "target": Flag(
        "the scene's armature to animate; several for a company or a crowd",
        metavar="ARMATURE",
        count="+",
        without="animate the library's own armature",
    ),
    "ground": Flag(
        "the scene's mesh or collection to walk on", metavar="NAME", without="walk at the height of the path"
    ),
    "frame_start": TAKE["frame_start"],
    **flags_of(Output),
}
FILES = {
    "output": Flag("write a .blend, .bvh, .fbx, .glb or .gltf; may be repeated", metavar="FILE", repeated=True),
    "root_motion": Flag("in FBX and glTF, put the travel on a root bone, added if need be (default: yes)", bool),
    "report": Flag("write the report", metavar="FILE.json"),
    "preview": Flag("render an .mp4, or a .png contact sheet", metavar="FILE"),
    "view": Flag("the preview's camera", choices=tuple(VIEWS)),
    "pose_video": Flag("draw OpenPose from the scene's camera, as an .mp4 or a .zip of frames", metavar="FILE"),
    "keypoints": Flag("write OpenPose's keypoints", metavar="FILE.json"),
    "depth_video": Flag("render depth from the scene's camera, as an .mp4 or a .zip of frames", metavar="FILE"),
    "video_preset": Flag("the control video's rate, size and number of frames", choices=tuple(PRESETS)),
    "video_frames": Flag("the scene's frames that it shows (default: the take's)", int, ("FIRST", "LAST"), count=2),
    "video_size": Flag("its pixels, in place of the preset's", int, ("WIDTH", "HEIGHT"), count=2),
    "video_fps": Flag("its rate, in place of the preset's", float),
    "swap_colours": Flag("exchange red and blue in the pose, as VACE's annotator does", bool),
    "scenery": Flag("depth shows all that the scene renders, not only the characters (default: yes)", bool),
}
SEED = {"seed": TAKE["seed"]}
TUNING = _make_tuning_flags()
EFFORT = {"effort": Flag("how long any training takes (default: as saved, or normal)", choices=tuple(EFFORTS))}
ENGINE = {
    **SEED,
    "engine": TAKE["engine"],
    "liveliness": TAKE["liveliness"],
    "saved_tuning": Flag("use the engines' tuning as saved in --scene (default: yes)", bool),
    **TUNING,
    **EFFORT,
}
TRAIN = EFFORT | {
    "engine": Flag(
        "the engines to train, or the agents' steering (default: the engine chosen in --scene)",
        choices=(*(engine.name for engine in ENGINES if isinstance(engine, LearnedEngine)), STEERING.name),
        count="+",
    ),
    "afresh": Flag("forget any stored model first", bool),
    "output": Flag("the .blend to write, with the library and its models", metavar="FILE.blend"),
}
AGAIN = {  # for characters that have a take already
    "lock": Flag("keep these frames of its action; may be repeated", int, ("FIRST", "LAST"), count=2, repeated=True),
    "polish": TAKE["polish"],
}
WALK = ENGINE | {
    "curve": Flag("the scene's curve, with its stored cues", metavar="NAME"),
    "points": Flag("the path as points, in place of a curve", metavar="'X,Y X,Y ...'"),
    "goal": Flag("find the way through the --ground to this point or object, in place of a curve", metavar="X,Y,Z"),
    "start": Flag("where that way begins (default: at the character)", metavar="X,Y,Z"),
    "via": Flag("a point or object on that way; may be repeated", metavar="X,Y,Z", repeated=True),
    "jumps": Flag("let that way go over, across, up and down what can be jumped", bool),
    "bezier": Flag("curve smoothly through the points", bool),
    "cyclic": Flag("close the points into a ring", bool),
    **flags_of(CurveSettings),
    "cue": Flag(_describe_cue_keys(), metavar="at=6,wait=2", repeated=True),
    "keep": Flag("keep all of the character's present action and carry on from it, or keep nothing", bool),
    **AGAIN,
    "after": Flag("carry on from the end of this action", metavar="ACTION"),
    "push": Flag("shove the character (engine field)", metavar="FRAME:VX,VY", repeated=True),
}
JOIN = {
    "first": Flag("the clip to begin with", metavar="CLIP"),
    "second": Flag("the clip to end with", metavar="CLIP"),
}
CLEAN = {"clip": Flag("which clip, if there are several", metavar="CLIP")}
WANDERERS = tuple(engine.name for engine in ENGINES if engine.wanders)
WANDER = SEED | {
    "engine": replace(TAKE["engine"], choices=WANDERERS),
    "variety": TUNING["variety"],
    "liveliness": TAKE["liveliness"],
    **EFFORT,
    "seconds": Flag("how long", float),
    "label": replace(WALK["label"], help="the gait"),
    "radius": Flag("about how many metres to stray", float),
}
MANY = ENGINE | {
    "background": Flag("one object that plays through instancing, in place of armatures", bool),
    "cue": WALK["cue"],
}
CROWD = MANY | {
    "curve": Flag("the scene's curve; may be repeated", metavar="NAME", repeated=True),
    "points": Flag("a path as points; may be repeated", metavar="'X,Y X,Y ...'", repeated=True),
    "areas": Flag("two of the scene's meshes; may be repeated", metavar="START:GOAL", repeated=True),
    "obstacles": Flag(
        "the scene's mesh or collection to walk around, between areas", metavar="NAME", without="walk around nothing"
    ),
    **flags_of(CrowdSettings),
    "heroes": Flag(
        "objects or collections to keep clear of (default: the animated characters)",
        metavar="NAME",
        count="+",
        without="keep clear of no character",
    ),
}
ROUTES = MANY | {
    "file": Flag("a table of agent, time, x and y, or the output of SUMO, JuPedSim or Vadere"),
    "objects": Flag("the scene's animated objects", metavar="NAME", count="+"),
    "origin": Flag("the file's place that goes to the scene's origin", float, ("X", "Y"), count=2),
}
TOGETHER = {
    **ENGINE,
    "formation": Flag("how the --target characters keep company", choices=tuple(FORMATIONS)),
    **flags_of(*FORMATIONS.values()),
    "leader": Flag("follow this animated character or object of the scene", metavar="NAME"),
    "own_clips": Flag("a character that has a library of its own moves with that", bool),
    **{
        name: WALK[name]
        for name in ("curve", "points", "bezier", "cyclic", *flags_of(CurveSettings), "cue")
        if name != "loop"
    },
    **AGAIN,
}
SIMULATE = ENGINE | {
    "agent": Flag(
        "keys: start and goal (X:Y or an object), chase and flee (an agent's number, from 0), label; may be repeated",
        metavar="start=0:0,goal=8:3",
        repeated=True,
    ),
    "obstacles": replace(CROWD["obstacles"], help="the scene's mesh or collection to keep clear of"),
    "cue": WALK["cue"],
    **flags_of(SimulationSettings),
    **AGAIN,
}
SCRIPT = ENGINE | {
    "script": Flag("the script, as a text file", metavar="FILE.txt"),
    "text": Flag("or one of the scene's texts (default: the sidebar's)", metavar="NAME"),
    "own_clips": TOGETHER["own_clips"],
    **AGAIN,
}

# Other ways to say the same thing. To give one sets aside all that came from the scene or the top of a job file.
RIVALS = (
    ("library", "clips", "sample"),
    ("target", "character"),
    ("curve", "points", "goal", "areas"),
    ("keep", "lock", "after"),
    ("file", "objects"),
    ("script", "text"),
    ("hold", "full"),
    ("hold", "over"),
)


def overlay(base: Options, given: Options) -> Options:
    """`given`, with `base` for whatever it leaves unsaid."""
    said = set(given)
    if given.get("sample") is False:  # that chooses no library
        said.remove("sample")
    replaced = {name for rivals in RIVALS if said.intersection(rivals) for name in rivals}
    return {name: value for name, value in base.items() if name not in replaced} | given


def pick(options: Options, *names: str) -> Options:
    """The options among `names` that have a value."""
    return {name: options[name] for name in names if options.get(name) is not None}
