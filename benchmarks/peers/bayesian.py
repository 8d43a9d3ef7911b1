"""Time all marginals of one Bayesian network with pyAgrum or pgmpy; building it is not counted."""

import json
import resource
import sys
import warnings
from pathlib import Path

import numpy as np

from benchmarks.harness import timed


def pyagrum(names, states, tables, evidence):
    import pyagrum as gum

    network = gum.BayesNet()
    for name, own in zip(names, states, strict=True):
        network.add(gum.LabelizedVariable(name, name, own))
    for name, (parents, table) in zip(names, tables, strict=True):
        for parent in reversed(parents):
            network.addArc(names[parent], name)
        network.cpt(name).fillWith(np.ravel(table).tolist())

    def solve():
        inference = gum.LazyPropagation(network)
        inference.setEvidence(evidence)
        inference.makeInference()
        return [inference.posterior(name) for name in names]

    def on(n_threads):
        gum.setNumberOfThreads(n_threads)
        return solve()

    return [lambda: on(1), lambda: on(2)]


def pgmpy(names, states, tables, evidence):
    warnings.simplefilter("ignore", FutureWarning)
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.inference import VariableElimination
    from pgmpy.models import DiscreteBayesianNetwork

    network = DiscreteBayesianNetwork()
    network.add_nodes_from(names)
    for v, (parents, table) in enumerate(tables):
        given, shape = [names[u] for u in parents], np.shape(table)
        network.add_edges_from([(parent, names[v]) for parent in given])
        named = {names[u]: states[u] for u in (v, *parents)}
        columns = np.reshape(table, (-1, shape[-1])).T
        network.add_cpds(TabularCPD(names[v], shape[-1], columns, given, shape[:-1], named))

    def solve():
        inference = VariableElimination(network)
        free = [name for name in names if name not in evidence]
        return [inference.query([name], evidence, show_progress=False) for name in free]

    return [solve]


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_AS, (8 * 2**30, 8 * 2**30))
    times = []
    for solve in globals()[sys.argv[1]](*json.loads(Path(sys.argv[2]).read_text())):
        own = []
        while not own or (sum(own) < 0.5 and len(own) < 30):
            own.append(timed(solve)[0])
        times += own
    print(min(times))
