"""Libraries of 100 and of 1,000 files."""

import numpy as np
from stridepath import api
from stridepath.core.transitions.distance import distance_table
from stridepath.core.transitions.minima import may_join
from stridepath.scene.library import cache
from timing import MORE, clear, fill, minutes, peak_gb, show, show_slices, sliced, synthetic_files, wave

# The further capture is spread evenly among the synthetic walks, so that any tenth is a fair sample.
files = synthetic_files(1000 - len(MORE), 5.4 if not MORE else 4.35)
for n, file in enumerate(MORE):
    files.insert(n * 1000 // len(MORE) + n % 10, file)
figures = []
for chosen in (files[::10], files):
    clear()
    cache.memory.kinds.clear()
    for file in cache.folder("cache").glob("*"):
        file.unlink()
    importing, library = sliced(api.import_clips.work(chosen))
    building, built = sliced(library.built())
    corners = api.create_curve([(0, 0), (5, 0), (5, 5), (0, 5), (0, 1)])
    errors = [api.follow_curve(library, corners, seed=seed).report.path_error_before_cm for seed in range(15)]
    figures.append((minutes(library), importing + building, fill(library, wave(30), 5)[0], np.median(errors)))
small, large = figures
show("Minutes in the small and the large library", f"{small[0]:.0f} and {large[0]:.0f}")
show("Import and build, large / small", large[1] / small[1], "15 at most")
show("Import and build of the large, s", large[1])
show("Fill, large / small", large[2] / small[2], "2 at most")
show("Corner error before fitting in cm, small and large", f"{small[3]:.1f} and {large[3]:.1f}", "no worse")
show("Peak memory, GB", peak_gb(), "under 4")

graph, held = built.library.graph, []
plays, every = graph.edges.plays, np.arange(len(graph.corpus))
found = np.full(len(every) + 1, np.inf)
np.minimum.at(found, plays.leave[plays.jumps], graph.edges.distance[plays.jumps])
for frame in np.random.default_rng(0).choice(
    np.flatnonzero(graph.corpus.can_open_window & ~graph.corpus.synthesized), 200
):
    best = distance_table(graph.clouds[frame : frame + 1], graph.clouds)[
        0, may_join(graph.corpus, frame + 0 * every, every)
    ].min()
    held += [found[frame] <= 1.1 * best + 1e-3] * bool(best < graph.threshold)
show("Frames whose best transition is within 10% of the exhaustive best, %", 100 * np.mean(held), "95 or more")

del built, graph, plays
cache.memory.kinds.clear()
show("Loading after a reopen / building", sliced(library.built())[0] / building)
library.clips[0].start += 5
show("Building after one trim / building", sliced(library.built())[0] / building, "0.1 at most")
show_slices()
