"""Stridepath for scripts. The sidebar and the command line go through the same calls. See docs/api.md."""

from ..core.engines.tuning import Tuning
from ..core.errors import StridepathError
from ..core.library.inspection import Inspection, Transition
from ..core.library.naturalness import Naturalness
from ..core.pose.report import Report
from ..core.request.acting import Carry, HandPose, Layer, Look, Reach
from ..core.request.poses import Pose
from ..core.request.prompts import Prompt
from ..core.request.seats import Sit
from ..core.request.shorthand import Cue
from ..core.request.spans import Face, Style
from ..core.work import Progress
from ..scene.crowd.background import Background
from ..scene.keys.takes import Take
from ..scene.rig.keys import Output
from ..scene.sets.curves import create_curve
from .agents import simulate
from .background import to_background
from .cleaning import clean_up_clip
from .company import follow_leader, meet, together
from .crowds import crowd
from .drive import Driver, driver
from .files import export, preview
from .free import from_words, join_clips, wander
from .importing import add_mannequin, import_clips, library_from_actions, load_sample, reload_clip
from .inbetweens import inbetween
from .inspect import inspect, preview_transition
from .internal.agent_plans import Agent
from .internal.crowd_plans import Areas
from .job import run
from .library import Library, libraries
from .naturalness import naturalness
from .rigs import bone_map, load_bone_map, save_bone_map, set_arm_space, set_bone_map
from .routes import follow_routes, redo_walker, route_curve
from .takes import cues_of, follow_curve, store_cues, take_of
from .training import Trained
from .video import control_video
from .wayfinding import find_route

__all__ = [
    "Agent",
    "Areas",
    "Background",
    "Carry",
    "Cue",
    "Driver",
    "Face",
    "HandPose",
    "Inspection",
    "Layer",
    "Library",
    "Look",
    "Naturalness",
    "Output",
    "Pose",
    "Progress",
    "Prompt",
    "Reach",
    "Report",
    "Sit",
    "StridepathError",
    "Style",
    "Take",
    "Trained",
    "Transition",
    "Tuning",
    "add_mannequin",
    "bone_map",
    "clean_up_clip",
    "control_video",
    "create_curve",
    "crowd",
    "cues_of",
    "driver",
    "export",
    "find_route",
    "follow_curve",
    "follow_leader",
    "follow_routes",
    "from_words",
    "import_clips",
    "inbetween",
    "inspect",
    "join_clips",
    "libraries",
    "library_from_actions",
    "load_bone_map",
    "load_sample",
    "meet",
    "naturalness",
    "preview",
    "preview_transition",
    "redo_walker",
    "reload_clip",
    "route_curve",
    "run",
    "save_bone_map",
    "set_arm_space",
    "set_bone_map",
    "simulate",
    "store_cues",
    "take_of",
    "to_background",
    "together",
    "wander",
]
