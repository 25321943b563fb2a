"""Finds the parts of a graph in which motion can go on for ever, and the ways between them."""

import numpy as np

from ..arrays import Array, expand_ranges, stable_order
from ..clips.labels import to_label_bits
from ..work import Progress, Work

VISITS_PER_SLICE = 8000
LEAST_GAIN = 1e-9  # a way that is shorter by less is only rounded differently

# A node's connectivity.
CORE, LINK, LEAD_IN, LEAD_OUT, CUT_OFF = range(5)
CONNECTIVITY = (
    "can go on for ever",
    "joins two lasting motions",
    "only leads into lasting motion",
    "is a dead end",
    "has no transition to lasting motion",
)


def find_components(count: int, source: Array, target: Array) -> Work[Array]:
    """Each node's strongly connected component, by Tarjan's method without recursion. `source` is sorted."""
    bounds = np.searchsorted(source, np.arange(count + 1)).tolist()
    targets = target.tolist()
    can_loop = (np.bincount(source, minlength=count) > 0) & (np.bincount(target, minlength=count) > 0)
    order = np.where(can_loop, 0, -1).tolist()  # in which the nodes are first seen, from 1; or -1 to skip one
    low = [0] * count
    component = np.where(can_loop, -1, np.arange(count)).tolist()
    cursor = bounds[:-1]
    open_nodes: list[int] = []
    seen = visits = 0
    for root in np.flatnonzero(can_loop).tolist():
        path = [] if order[root] else [root]
        while path:
            node = path[-1]
            if not order[node]:
                seen += 1
                order[node] = low[node] = seen
                open_nodes.append(node)
            visits += 1  # the way back up a deep path sees no new node, and takes as long
            if visits % VISITS_PER_SLICE == 0:
                yield Progress("Pruning", seen / count)
            for edge in range(cursor[node], bounds[node + 1]):
                child = targets[edge]
                if not order[child]:
                    cursor[node] = edge  # looked at again once the child is done
                    path.append(child)
                    break
                if component[child] < 0 and low[child] < low[node]:
                    low[node] = low[child]
            else:
                path.pop()
                while low[node] == order[node] and component[node] < 0:
                    component[open_nodes.pop()] = node
    return np.array(component, np.int64)


def find_cores(labels: Array, weights: Array, source: Array, target: Array, edge_labels: Array) -> Work[Array]:
    """Whether each node is in its label's weightiest component, counting only edges of that label alone."""
    own = np.flatnonzero((edge_labels == to_label_bits(labels[source])) & (labels[source] == labels[target]))
    yield Progress("Pruning", 0)
    source, target = source[own], target[own]
    merged = yield from _merge_around_hubs(labels, source, target)
    between = np.flatnonzero(merged[source] != merged[target])
    between = between[stable_order(merged[source[between]])]
    component = (yield from find_components(len(labels), merged[source[between]], merged[target[between]]))[merged]
    yield Progress("Pruning", 1)
    cyclic = np.isin(component, component[source[component[source] == component[target]]])
    sizes = np.where(cyclic, np.bincount(component, weights, len(labels))[component], 0)
    best = [component[np.argmax(np.where(labels == label, sizes, 0))] for label in np.unique(labels[cyclic])]
    return np.isin(component, best)


def _merge_around_hubs(labels: Array, source: Array, target: Array) -> Work[Array]:
    """Per node: its label's busiest node if each reaches the other, else itself. No edge may change the label.

    That is most of a large graph, and it is far quicker than Tarjan's method, which is left with the rest.
    """
    traffic = np.bincount(source, minlength=len(labels)) * np.bincount(target, minlength=len(labels))
    hubs = np.array([np.argmax(np.where(labels == label, traffic, -1)) for label in range(labels.max() + 1)])
    nodes = np.arange(len(labels))
    is_hub = hubs[labels] == nodes
    leads_in = can_reach(is_hub, source, target)
    yield Progress("Pruning", 0)
    leads_out = can_reach(is_hub, target, source)
    yield Progress("Pruning", 0)
    return np.where(leads_in & leads_out, hubs[labels], nodes)


def shortest_distances(start: Array, source: Array, target: Array, lengths: Array) -> Array:
    """Each node's least cost of a path to any node, counting the path's length and that node's `start` value."""
    order = np.argsort(target, kind="stable")
    source, lengths = source[order], lengths[order]
    bounds = np.searchsorted(target[order], np.arange(len(start) + 1))
    best = start.astype(float)
    changed = np.flatnonzero(np.isfinite(start))
    while len(changed):
        owner, edges = expand_ranges(bounds[changed], bounds[changed + 1] - bounds[changed])
        before = best.copy()
        offers = best[changed][owner] + lengths[edges]
        better = np.flatnonzero(offers < best[source[edges]] - LEAST_GAIN)
        better = better[np.argsort(-offers[better])]  # of several offers to a node, the last written is the least
        best[source[edges[better]]] = offers[better]
        changed = np.flatnonzero(best < before)
    return best


def can_reach(goal: Array, source: Array, target: Array) -> Array:
    """Whether each node has a way to one where `goal` holds."""
    found = goal.copy()
    while True:
        pending = np.flatnonzero(~found[source])
        source, target = source[pending], target[pending]
        arrived = np.flatnonzero(found[target])
        if not len(arrived):
            return found
        found[source[arrived]] = True


def find_connected_labels(labels: Array, core: Array, source: Array, target: Array) -> Work[set[tuple[int, int]]]:
    """The pairs of labels in which the core of the first has a way to that of the second."""
    lasting, firsts = np.unique(labels[core], return_index=True)
    # Within a core every node reaches every other, so one stands for them all. That does away with most edges.
    hubs = np.flatnonzero(core)[firsts]
    merged = np.arange(len(labels))
    merged[core] = hubs[np.searchsorted(lasting, labels[core])]
    source, target = merged[source], merged[target]
    between = np.flatnonzero(source != target)
    source, target = source[between], target[between]
    pairs = set()
    for label, hub in zip(lasting.tolist(), hubs, strict=True):
        yield Progress("Joining labels", 0)
        found = can_reach(merged == hub, source, target)
        pairs |= {(start, label) for start in lasting[found[hubs]].tolist()}
    return pairs


def classify_nodes(core: Array, source: Array, target: Array) -> Array:
    leads_in, leads_out = can_reach(core, source, target), can_reach(core, target, source)
    return np.select([core, leads_in & leads_out, leads_in, leads_out], [CORE, LINK, LEAD_IN, LEAD_OUT], CUT_OFF)
