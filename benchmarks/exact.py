"""All exact marginals of each bnlearn network, against pyAgrum and pgmpy."""

import gzip
import json
import statistics
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import factorgraph as fg
from benchmarks.harness import peer_python, print_table, reference_data, run_module, timed
from factorgraph.formats.network import Network

PEERS = {"pyagrum": ["pyagrum==3.3.1"], "pgmpy": ["pgmpy==1.1.2"]}
LIMIT = 20  # seconds for one peer on one network


def ours(graph, evidence):
    """Time a copy that has been through no inference, so that order and tree are included."""
    network, times = Network.of(graph), []
    while len(times) < 2 or (sum(times) < 0.5 and len(times) < 30):
        fresh = network.to_graph()

        def solve(fresh=fresh):
            posterior = fresh.infer(evidence, fg.Exact(max_memory=8e9))
            return {name: posterior.marginals(name) for name in fresh}

        seconds, marginals = timed(solve)
        times.append(seconds)
    return min(times), marginals


def theirs(peer, graph, evidence):
    network = Network.of(graph)
    tables = [(parents, table.tolist()) for parents, table in network.conditionals()]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "network.json")
        path.write_text(json.dumps([network.names, network.states, tables, evidence]))
        try:
            python = peer_python(peer, PEERS[peer])
            return run_module(python, "benchmarks.peers.bayesian", peer, path, timeout=LIMIT)
        except (subprocess.TimeoutExpired, subprocess.CalledProcessError):
            return None


def main(peers=tuple(PEERS)):
    folder = reference_data() / "models" / "bnlearn"
    references = json.loads(gzip.decompress((folder / "marginals.json.gz").read_bytes()))
    rows, ratios = [], []
    for name, cases in sorted(references.items()):
        graph, case = fg.read(folder / f"{name}.bif.gz"), cases[1]
        seconds, marginals = ours(graph, case["evidence"])
        error = max(
            np.abs(marginals[v] - [states[s] for s in graph[v].state_names]).max()
            for v, states in case["marginals"].items()
        )
        times = [theirs(peer, graph, case["evidence"]) for peer in peers]
        ratios += [times[0] / seconds] if times[0] else []
        shown = [f"{1e3 * t:,.2f}" if t else "over the limit" for t in (seconds, *times)]
        rows.append([name, *shown, f"{ratios[-1]:.1f}x" if times[0] else "", f"{error:.0e}"])
    print_table(["network", "ours, ms", *(f"{p}, ms" for p in peers), "to pyAgrum", "error"], rows)
    mean = statistics.geometric_mean(ratios)
    print(f"Against pyAgrum: {mean:.1f}x as a geometric mean, and {min(ratios):.1f}x at least.\n")
    return {"bnlearn marginals, pyAgrum": mean}


if __name__ == "__main__":
    main()
