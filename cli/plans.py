"""The commands that make several takes from one plan."""

from ..api.scene_plan import ScenePlan
from ..core.work import Work
from . import company, requests
from .options import Options

COMMANDS = ("crowd", "routes", "together")


def plan_for(command: str, options: Options) -> Work[ScenePlan]:
    return company.company_plan(options) if command == "together" else requests.crowd_plan(command, options)
