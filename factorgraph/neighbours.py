"""Graphs to and from pgmpy and NetworkX."""

from typing import Any, Literal

import numpy as np

from factorgraph.formats.network import Network, named_variables
from factorgraph.graph import FactorGraph, WeightValues


def from_pgmpy(model: Any) -> FactorGraph:
    """Convert a discrete Bayesian network, Markov network or factor graph. Names become strings."""
    if not hasattr(model, "get_cpds") and not hasattr(model, "get_factors"):
        raise TypeError(f"Expected a discrete pgmpy model, not {type(model).__name__}.")
    factors = model.get_cpds() if hasattr(model, "get_cpds") else model.get_factors()
    states: dict[Any, list[Any]] = {}
    tables = []
    for factor in factors:
        if not hasattr(factor, "values"):
            raise TypeError(f"Only tables can be converted, not {type(factor).__name__}.")
        table = np.asarray(factor.values, float)
        for axis, variable in enumerate(factor.variables):
            own = list(factor.state_names[variable])
            if set(states.setdefault(variable, own)) != set(own):
                raise ValueError(f"Two factors give {variable!r} different states.")
            table = table.take([own.index(state) for state in states[variable]], axis)
        if not (table >= 0).all():
            raise ValueError(f"The factor on {factor.variables} has a negative entry, or NaN.")
        tables.append(table)
    nodes = [node for node in model.nodes() if not hasattr(node, "variables")]
    children = [cpd.variable for cpd in factors] if hasattr(model, "get_cpds") else states
    for node in set(nodes).difference(children):
        raise ValueError(f"The model has no table for {node!r}.")
    numbers = {node: v for v, node in enumerate(nodes)}
    scopes = [[numbers[variable] for variable in factor.variables] for factor in factors]
    names: list[list[str] | int] = [[str(state) for state in states[node]] for node in nodes]
    return Network([str(node) for node in nodes], names, scopes, tables).to_graph()


def to_pgmpy(
    graph: FactorGraph,
    kind: Literal["auto", "bayesian", "markov", "factor"] = "auto",
    *,
    weights: WeightValues | None = None,
) -> Any:
    """Return a pgmpy model: by default Bayesian if the graph is such, and otherwise Markov."""
    if kind not in ("auto", "bayesian", "markov", "factor"):
        raise ValueError(f'kind must be "auto", "bayesian", "markov" or "factor", not {kind!r}.')
    try:
        network = Network.of(graph, weights)
        if kind == "bayesian":
            return _bayesian(network)
    except ValueError as error:
        raise ValueError(f"That pgmpy model can't hold this graph: {error}") from None
    if kind == "auto":
        try:
            return _bayesian(network)
        except ValueError:
            pass
    return _undirected(network, kind == "factor")


def _state_names(network: Network, scope: list[int]) -> dict[str, list[Any]]:
    named = {network.names[v]: network.states[v] for v in scope}
    return {name: [*range(own)] if isinstance(own, int) else own for name, own in named.items()}


def _bayesian(network: Network) -> Any:
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    model = DiscreteBayesianNetwork()
    model.add_nodes_from(network.names)
    for v, (parents, table) in enumerate(network.conditionals()):
        child, given = network.names[v], [network.names[u] for u in parents]
        model.add_edges_from([(parent, child) for parent in given])
        columns, states = table.reshape(-1, table.shape[-1]).T, _state_names(network, [v, *parents])
        model.add_cpds(TabularCPD(child, len(columns), columns, given, table.shape[:-1], states))
    return model


def _undirected(network: Network, bipartite: bool) -> Any:
    from pgmpy import models
    from pgmpy.factors.discrete import DiscreteFactor

    # pgmpy takes equal factors for one, so those on the same variables are multiplied first.
    products: dict[Any, Any] = {(v,): np.ones(size) for v, size in enumerate(network.sizes)}
    for scope, table in zip(network.scopes, network.tables, strict=True):
        key = tuple(sorted(scope))
        products[key] = products.get(key, 1) * table.transpose(np.argsort(scope))
    model = models.FactorGraph() if bipartite else models.DiscreteMarkovNetwork()
    model.add_nodes_from(network.names)
    for key, table in products.items():
        states = _state_names(network, [*key])
        factor = DiscreteFactor([*states], table.shape, table, states)
        if bipartite:
            model.add_edges_from([(name, factor) for name in states])
        else:
            model.add_edges_from([(a, b) for a in states for b in states if a < b])
        model.add_factors(factor)
    return model


def to_networkx(graph: FactorGraph) -> Any:
    """Return the bipartite graph. Variables are their names; factors are numbered from 0.

    Nodes have `bipartite` and `kind` attributes, and an edge to a selector has `gate=True`.
    """
    import networkx

    layout, names = graph.layout(), named_variables(graph)[0]
    result = networkx.Graph()
    for name, size in zip(names, layout.sizes.tolist(), strict=True):
        result.add_node(name, bipartite=0, kind="variable", n_states=size)
    for block in layout.blocks:
        for k, scope in enumerate(block.scope.tolist()):
            factor = len(result) - len(names)
            result.add_node(
                factor, bipartite=1, kind="factor", form=str(block.structure or "table")
            )
            result.add_edges_from([(factor, names[v]) for v in scope], gate=False)
            if block.gate is not None:
                result.add_edge(factor, names[layout.owners(block.gate[k])], gate=True)
    return result
