"""Run one job with PGMax, in its own environment, and print what it took as JSON."""

import itertools
import json
import sys

import jax
import numpy as np
from pgmax import fgraph, fgroup, infer, vgroup

from benchmarks import workloads
from benchmarks.harness import best_time, peak_memory, timed


def build(workload, temperature):
    """Return a compiled-on-first-call function that gives the marginals."""
    n_variables, n_states = workload.unary.shape
    x = vgroup.NDVarArray(num_states=n_states, shape=(n_variables,))
    graph = fgraph.FactorGraph(variable_groups=x)
    variables = x[:]
    scopes = [[variables[v] for v in row] for row in workload.scope.tolist()]
    arity = workload.scope.shape[1]
    if workload.tables is None:
        group = fgroup.ORFactorGroup(scopes)
    elif arity == 2:
        group = fgroup.PairwiseFactorGroup(scopes, log_potential_matrix=workload.tables)
    else:
        configurations = np.array(list(itertools.product(range(n_states), repeat=arity)))
        group = fgroup.EnumFactorGroup(
            scopes, configurations, workload.tables.reshape(len(scopes), -1)
        )
    graph.add_factors(group)
    bp = infer.build_inferer(graph.bp_state, backend="bp")
    arrays = bp.init(evidence_updates={x: workload.unary})

    @jax.jit
    def solve(arrays):
        arrays = bp.run(arrays, num_iters=workload.n_iter, damping=0.5, temperature=temperature)
        return infer.get_marginals(bp.get_beliefs(arrays))[x]

    return lambda: np.asarray(solve(arrays))


def one_graph(name, temperature, marginals_path):
    build_time, solve = timed(lambda: build(workloads.WORKLOADS[name](), float(temperature)))
    first_time, marginals = timed(solve)
    np.save(marginals_path, marginals)
    seconds = best_time(solve, 3)
    return {"build": build_time, "compile": first_time - seconds, "solve": seconds}


def small_graphs(count, marginals_path):
    graphs = workloads.small_graphs(int(count))
    seconds, marginals = timed(lambda: [build(graph, 1.0)() for graph in graphs])
    np.save(marginals_path, np.concatenate(marginals, axis=None))
    return {"solve": seconds}


def memory(side):
    build_time, solve = timed(lambda: build(workloads.ising(int(side), n_iter=3), 1.0))
    solve()
    return {"build": build_time, "peak": peak_memory()}


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
