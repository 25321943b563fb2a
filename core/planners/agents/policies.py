"""The two networks that steer."""

from ...learn.ppo import Policy
from . import senses

HINTS = 5  # that the critic is given
WIDTHS = (96, 64)
GOING = Policy("going", senses.INPUTS, senses.ACTIONS, HINTS, WIDTHS)
CHASING = Policy("chasing", senses.INPUTS + senses.RIVAL_INPUTS, senses.ACTIONS, HINTS, WIDTHS)  # and fleeing
