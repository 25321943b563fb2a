"""The decoder and its policy, ready for one library."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Array, dot
from ...learn.poses import PoseCode
from ...library.library import Library
from ..pilot import Learned
from ..wishes import Wishes
from .autoencoder import bounded
from .policy import Chooser
from .states import Examples, State, Units

NAME = "vae"


@dataclass(frozen=True, eq=False)
class Trained(Learned):
    library: Library
    chooser: Chooser
    weights: Mapping[str, Array]
    labels: Sequence[int]
    examples: Examples  # to begin from
    name: str = NAME

    @property
    def code(self) -> PoseCode:
        return self.chooser.autoencoder.code

    @property
    def units(self) -> Units:
        return self.chooser.autoencoder.units

    @cached_property
    def wished(self) -> Array:
        return self.units.wished(self.examples.wishes, self.examples.leads)

    def most_alike(self, wishes: Wishes, pose: Array | None = None) -> Array:
        """Examples in order of their likeness to these wishes, and to this pose."""
        apart = self.wished - self.units.wished(wishes, 0.0)
        costs = dot(apart, apart)
        if pose is not None:
            apart = (self.examples.states.pose - pose) / self.units.pose
            costs += dot(apart, apart)
        return np.argsort(costs, kind="stable")

    def observations(self, state: State, wishes: Wishes, leads: Array | float) -> Array:
        wished = self.units.wished(wishes, leads)
        return self.chooser.observations(state, wished, wishes.next_moves())

    def stepped(self, state: State, manners: Array, latents: Array) -> State:
        made = self.chooser.autoencoder.decoded(self.weights, state, manners, bounded(latents))
        return self.examples.confined(made)
