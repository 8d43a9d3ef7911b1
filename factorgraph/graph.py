"""The factor graph: declare variables, add factors, infer."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from factorgraph.arrays import Shape
from factorgraph.errors import ConvergenceWarning, TooLargeError
from factorgraph.evidence import Evidence, allowed_states
from factorgraph.factors import Factors, make_factors
from factorgraph.grouping import group_tables
from factorgraph.inference import Method, Problem, Solution, Task
from factorgraph.layout import Layout, Potentials, find_variables
from factorgraph.posterior import Posterior
from factorgraph.variables import MAX_STATES, States, Variables, declare
from factorloom.threads import thread_map

WeightValues = Mapping[str, ArrayLike]


class FactorGraph:
    """A distribution over discrete variables: P(x) is proportional to exp(sum of factor scores).

    >>> g = FactorGraph()
    >>> x = g.variables("x", 2, shape=3)
    >>> _ = g.add((x[:-1], x[1:]), np.log([[3, 1], [1, 3]]))
    >>> g.infer(evidence={x[0]: 1}).marginals(x[1]).round(2)
    array([0.25, 0.75])
    """

    def __init__(self) -> None:
        self._variables: dict[str, Variables] = {}
        self._blocks: list[Factors] = []
        self._weight_shapes: dict[str, Shape] = {}
        self._n_variables = 0
        self._n_states = 0
        self._layout: Layout | None = None
        self._constant: Potentials | None = None  # kept between calls if there are no weights

    def __getitem__(self, name: str) -> Variables:
        return find_variables(self._variables, name)

    def __contains__(self, name: object) -> bool:
        return name in self._variables

    def __iter__(self) -> Iterator[str]:
        """Iterate over the names of the variable arrays, in the order of their declaration."""
        return iter(self._variables)

    def __repr__(self) -> str:
        return f"<FactorGraph of {self.n_variables:,} variables and {self.n_factors:,} factors>"

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_layout": None, "_constant": None}

    @property
    def n_variables(self) -> int:
        return self._n_variables

    @property
    def n_factors(self) -> int:
        return sum(map(len, self._blocks))

    def variables(
        self,
        name: str,
        states: ArrayLike | Sequence[str],
        shape: int | Sequence[int] | None = None,
    ) -> Variables:
        """Declare one variable, or an array of them.

        `states` is a count, a list of names, or one count per variable. The last makes the
        variables ragged: their scores, features, masks, costs and marginals are then flat, with
        one row per state.
        """
        declaration = declare(name, states, shape)
        if name in self._variables:
            raise ValueError(f"The graph already has a variable named {name!r}.")
        n_states = self._n_states + declaration.n_states
        if n_states > MAX_STATES:
            raise TooLargeError(
                f"With {name!r} the graph has {n_states:,} states; the limit is {MAX_STATES:,}."
            )
        declaration.first_variable, declaration.first_state = self._n_variables, self._n_states
        ids = np.arange(self._n_variables, self._n_variables + declaration.n_variables)
        self._variables[name] = Variables(declaration, ids.reshape(declaration.shape))
        self._n_variables += len(ids)
        self._n_states = n_states
        self._layout = None
        return self._variables[name]

    def add(
        self,
        scope: Variables | str | Sequence[Variables | str],
        score: Any,
        *,
        when: States | None = None,
    ) -> Factors:
        """Add one factor for each position of the scope's arrays, which are broadcast together.

        `score` holds natural logs, with one axis per member of the scope and, unless the table is
        shared, the factors' axes before those. It is an array, `Weights`, `features @ weights`, a
        sum of these, or a structured factor such as `Or()`. With `when`, a factor scores only
        while that state is taken, and is 0 otherwise.
        """
        keys = scope if isinstance(scope, tuple | list) else [scope]
        members = [find_variables(self._variables, key) for key in keys]  # type: ignore[arg-type]
        if when is not None:
            if not isinstance(when, States):
                raise TypeError(f"`when` takes states, such as x.states[..., 1], not {when!r}.")
            find_variables(self._variables, Variables(when.declaration, when.variable_ids))
        block = make_factors(members, score, when)
        if block.terms:
            self._weight_shapes = tie_weights(
                self._weight_shapes, ((t.weights.name, t.weights.shape) for t in block.terms)
            )
        self._blocks.append(block)
        self._layout = None
        return block

    def add_tables(self, scopes: Sequence[Sequence[int]], tables: Sequence[ArrayLike]) -> None:
        """Add many tables of any shapes at once, which is much faster than an `add` for each.

        A scope lists variables by number, in the order of their declaration. A table holds
        natural logs, flat or not, with the last variable changing fastest.
        """
        self._blocks += group_tables(self.layout(), scopes, tables)
        self._layout = None

    def layout(self) -> Layout:
        """Return the graph as it is now, frozen into the flat arrays that methods work on."""
        if self._layout is None:
            self._layout = Layout(self._variables, self._blocks, self._weight_shapes)
        return self._layout

    def potentials(self, weights: WeightValues | None = None) -> Potentials:
        """Return the layout with a number for every score."""
        layout = self.layout()
        if layout.weight_shapes:
            return Potentials.from_weights(layout, weights or {})
        if self._constant is None or self._constant.layout is not layout:
            self._constant = Potentials(layout, layout.constant_scores)
        return self._constant

    def infer(
        self,
        evidence: Evidence | None = None,
        method: Method | None = None,
        *,
        task: str | None = None,
        weights: WeightValues | None = None,
        warm_start: Posterior | None = None,
    ) -> Posterior:
        """Return the posterior given the evidence.

        `evidence` maps variables, or their name, to labels or to a boolean mask of allowed
        states. With no `method`, inference is exact if that fits in memory, and BP otherwise.
        `task` is "mar" for marginals and log Z, or "map" for the likeliest assignment. `weights`
        gives a value to each `Weights` of the graph. BP can begin from the messages of a
        `warm_start`, a posterior of a graph with the same structure.
        """
        method, chosen = _method_and_task(method, task)
        if warm_start is not None and not isinstance(warm_start, Posterior):
            raise TypeError(f"warm_start must be a Posterior, not {type(warm_start).__name__}.")
        problem = _problem(self.potentials(weights), evidence)
        solution = method.solve(problem, chosen, warm_start._solution if warm_start else None)
        if solution.warning:
            warnings.warn(solution.warning, ConvergenceWarning, stacklevel=2)
        return Posterior(method, chosen, solution)

    def infer_many(
        self,
        evidence_sets: Iterable[Evidence | None],
        method: Method | None = None,
        *,
        task: str | None = None,
        weights: WeightValues | None = None,
        threads: int | None = None,
    ) -> list[Posterior]:
        """Return one posterior for each set of evidence; they share the set-up and the cores."""
        if isinstance(evidence_sets, Mapping):
            raise TypeError("infer_many takes a list of evidence dicts. For one, use infer.")
        solver, chosen = _method_and_task(method, task)
        potentials = self.potentials(weights)

        def solve(numbered: tuple[int, Evidence | None]) -> Solution:
            try:
                return solver.solve(_problem(potentials, numbered[1])._replace(threads=1), chosen)
            except (ValueError, TypeError) as error:
                raise type(error)(f"Evidence set {numbered[0]}: {error}") from None

        numbered = list(enumerate(evidence_sets))
        solutions = [solve(first) for first in numbered[:1]]  # This one does the shared set-up.
        with thread_map(threads) as run:
            solutions += run(solve, numbered[1:])
        unsettled = [k for k, solution in enumerate(solutions) if solution.warning]
        if unsettled:
            warnings.warn(
                f"{len(unsettled)} of {len(solutions)} evidence sets did not converge. "
                f"Set {unsettled[0]}: {solutions[unsettled[0]].warning}",
                ConvergenceWarning,
                stacklevel=2,
            )
        return [Posterior(solver, chosen, solution) for solution in solutions]


def tie_weights(known: Mapping[str, Shape], more: Iterable[tuple[str, Shape]]) -> dict[str, Shape]:
    """Return the shapes of all the weights, once it is clear that each name has only one."""
    shapes = dict(known)
    for name, shape in more:
        if shapes.setdefault(name, shape) != shape:
            raise ValueError(
                f"The weights {name!r} have shape {shape} here and {shapes[name]} elsewhere. "
                "Weights of one name are tied, so they need one shape."
            )
    return shapes


def checked_method(method: Method | None) -> Method:
    if method is None:
        from factorgraph.auto import Auto  # It brings in Numba, which building doesn't need.

        return Auto()
    if not isinstance(method, Method):
        raise TypeError(
            f"method must be an instance such as fg.BP() or fg.Exact(), not {method!r}."
        )
    return method


def _method_and_task(method: Method | None, task: str | None) -> tuple[Method, Task]:
    method = checked_method(method)
    if task is None:
        return method, method.default_task
    if task not in ("mar", "map", "pr"):
        raise ValueError(f'task must be "mar", "map" or "pr", not {task!r}.')
    return method, "map" if task == "map" else "mar"


def _problem(potentials: Potentials, evidence: Evidence | None) -> Problem:
    allowed = None if evidence is None else allowed_states(potentials.layout, evidence)
    return Problem.given(potentials, allowed)
