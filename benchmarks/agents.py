"""The agents' steering: its training, and how it does with no guard and no signposts on floors that it never saw."""

import numpy as np
from stridepath import api
from stridepath.core.planners.agents import senses
from stridepath.core.planners.agents.arenas import STEP, Chases, Errands
from stridepath.core.planners.agents.layouts import KINDS, draw_layouts
from stridepath.core.planners.agents.senses import CHASING
from stridepath.core.planners.agents.teacher import teach_velocities
from stridepath.core.planners.agents.training import STEERING, going_by, run_errands
from timing import peak_gb, show, show_slices, sliced

FLOORS = 200
CHASE_SECONDS = 30
NEAR_MISS = 0.1  # metres between two discs
UNSEEN = 2024  # a seed that training does not use


def training(run, imitated):
    """Keeps the weights as imitation leaves them."""
    for progress in STEERING.advance(None, run):
        if run.scores and not imitated:
            imitated |= {name: array.copy() for name, array in run.weights.items()}
        yield progress


class WatchedErrands(Errands):
    """Counts each agent's near misses on its way, and notes whether it ever touches a wall or anyone."""

    near_misses, touched, was_near = 0, False, False

    def move(self, wanted):
        contacts, going = super().move(wanted), wanted != 0
        is_near = contacts.gap < NEAR_MISS
        self.near_misses += going * (is_near > self.was_near).astype(np.int64)
        self.touched |= going & (contacts.hit_wall | (contacts.gap < 0))
        self.was_near = is_near
        return contacts


def errands(steer):
    watched = WatchedErrands(layouts, np.arange(FLOORS), np.random.default_rng(UNSEEN))
    watched.seconds = api.run(run_errands(watched, steer))
    return watched


def chasing_by(weights):
    return lambda arena: senses.to_velocities(arena.movers, arena.aims, CHASING.act(weights, arena.observe()))


def run_chases(chases, chase, flee):
    """The seconds for which each quarry lasts, up to CHASE_SECONDS."""
    seconds = np.full(len(chases.flees), float(CHASE_SECONDS))
    for step in range(1, round(CHASE_SECONDS / STEP)):
        going = seconds == CHASE_SECONDS
        wanted = chase(chases) if flee is chase else np.where(chases.flees, flee(chases), chase(chases))
        chases.move(wanted * going)
        seconds[going & chases.caught()] = step * STEP
    return seconds[chases.flees]


def straight_away(chases):
    return senses.to_velocities(chases.movers, chases.aims, np.zeros((len(chases.flees), senses.ACTIONS)))


run, imitated = api.run(STEERING.begin(None)), {}
seconds, _ = sliced(training(run, imitated))
show("Normal training, minutes", seconds / 60, "about 5")
show("Peak memory, GB", peak_gb(), "under 1")
show_slices()

layouts = api.run(draw_layouts(FLOORS, np.random.default_rng(UNSEEN)))
found = {
    "Trained": errands(going_by(run.weights)),
    "Imitation only": errands(going_by(imitated)),
    "ORCA with the route finder": errands(teach_velocities),
}
all_arrive = np.isfinite([errand.seconds for errand in found.values()]).all(axis=0)
show(f"Agents with a goal on {FLOORS} floors", str(len(all_arrive)))
for name, errand in found.items():
    arrives = np.isfinite(errand.seconds)
    show(f"{name}: arrive", f"{arrives.mean():.1%}", "at least 95%" if name == "Trained" else "")
    show(f"{name}: arrive, never having touched anything", f"{(arrives & ~errand.touched[errand.going]).mean():.1%}")
    show(f"{name}: mean seconds, of those who arrive by all three", errand.seconds[all_arrive].mean())
    show(f"{name}: near misses for each agent", errand.near_misses[errand.going].mean())
    shares = (
        f"{kind} {arrives[errand.floors[errand.going] % len(KINDS) == n].mean():.0%}" for n, kind in enumerate(KINDS)
    )
    show(f"{name}: arrive, by kind of floor", ", ".join(shares))

trained = chasing_by(run.weights)
evaders = {
    "trained": trained,
    "straight away, round obstacles": going_by(run.weights),
    "straight away": straight_away,
}
for name, flee in evaders.items():
    lasted = run_chases(Chases(layouts, np.arange(FLOORS), np.random.default_rng(UNSEEN)), trained, flee)
    free = (lasted == CHASE_SECONDS).mean()
    show(f"Evader, {name}: mean seconds", f"{lasted.mean():.1f} ({free:.0%} still free at {CHASE_SECONDS})")
