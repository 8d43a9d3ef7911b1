"""Exact inference: marginals, joint distributions, log Z, MAP and samples."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from factorgraph.arrays import Floats, Ints, offsets
from factorgraph.errors import ImpossibleEvidenceError, TooLargeError
from factorgraph.exact.lowering import Tables, lower
from factorgraph.exact.passes import Domains, Junction, draw, propagate
from factorgraph.exact.planning import Tree, plan
from factorgraph.inference import Method, Problem, Solution, Task
from factorgraph.layout import SLACK, Layout

MAX_MEMORY = 2e9
_KEPT_BYTES = 2**24  # Larger messages aren't kept for a later question, but answered at once.
_KEPT_PLANS = 4
_NO_INTS, _NO_FLOATS = np.zeros(0, np.int64), np.zeros(0)


@dataclass(frozen=True, kw_only=True)
class Exact(Method):
    """A junction tree. It raises TooLargeError, before allocating, past `max_memory` bytes."""

    max_memory: float = MAX_MEMORY

    def __post_init__(self) -> None:
        if not self.max_memory > 0:
            raise ValueError(
                f"max_memory must be a positive number of bytes, not {self.max_memory}."
            )

    def solve(self, problem: Problem, task: Task, warm_start: Solution | None = None) -> Solution:
        return _Calibrated(problem, task, min(float(self.max_memory), 1e15))


def _plans(layout: Layout) -> dict[tuple[bytes, float], Tree | str]:
    return {}


def _tree(layout: Layout, sizes: Ints, budget: float) -> Tree:
    """Plan a tree. The first few outcomes are kept, as training asks again every epoch."""
    plans, key = layout.derived(_plans), (sizes.tobytes(), budget)
    try:
        outcome = plans.get(key) or plan(layout.derived(lower).tables, sizes, budget)
    except TooLargeError as error:
        outcome = str(error)
    if len(plans) < _KEPT_PLANS:
        plans[key] = outcome
    if isinstance(outcome, str):
        raise TooLargeError(outcome)
    return outcome


class _Calibrated(Solution):
    exact = True

    def __init__(self, problem: Problem, task: Task, budget: float) -> None:
        self.problem, self._budget, self._maximise = problem, budget, task == "map"
        self._layout = layout = problem.potentials.layout
        self._lowered = layout.derived(lower)
        self._scores = self._lowered.scores(problem.potentials)
        self._live, self._domains = _domains(problem, self._lowered.tables.sizes)
        self._tree = _tree(layout, self._domains.sizes, budget)
        self._beliefs: Floats | None = None
        self._best = _NO_INTS
        self._unspent = [self._collect(self._lowered.tables, self._tree, self._scores)]
        if self._maximise:
            self._best = self._draw(np.zeros((1, 0)))[0]
        elif self._tree.n_bytes > _KEPT_BYTES:
            self.marginals()

    def _collect(self, tables: Tables, tree: Tree, scores: Floats) -> Junction:
        messages, shifts = np.empty(tree.message_bounds[-1] + SLACK), np.empty(len(tree.order))
        junction = Junction(tables, self._domains, tree, scores, messages, shifts)
        self._log_z = propagate(junction, self._maximise, False, _NO_INTS, _NO_FLOATS, _NO_FLOATS)
        if self._log_z == -np.inf:
            raise ImpossibleEvidenceError
        return junction

    def _collected(self) -> Junction:
        """Return upward messages that the caller may use up."""
        try:
            return self._unspent.pop()
        except IndexError:
            return self._collect(self._lowered.tables, self._tree, self._scores)

    def _distribute(self, junction: Junction, starts: Ints, n_entries: int) -> Floats:
        marginals, live = np.zeros(n_entries), np.zeros(len(self._live))
        propagate(junction, False, True, starts, marginals, live)
        beliefs = np.zeros(self._lowered.tables.sizes.sum())
        totals = np.add.reduceat(live, self._domains.bounds[:-1])
        beliefs[self._live] = live / totals.repeat(self._domains.sizes)
        self._beliefs = beliefs[: self._layout.n_states]
        return marginals

    def log_z(self) -> float:
        return self._log_z

    def marginals(self) -> Floats:
        if self._beliefs is None:
            self._distribute(self._collected(), _NO_INTS, 0)
        assert self._beliefs is not None
        return self._beliefs

    def _by_entry(self, starts: Ints, n: int, targets: Ints) -> Floats:
        """Return n marginals, to which those of the expanded entries are added at `targets`."""
        marginals = self._distribute(self._collected(), starts, n + len(targets))
        if not len(targets):
            return marginals
        return marginals[:n] + np.bincount(targets + 1, marginals[n:], n + 1)[1:]

    def gradient(self) -> Floats:
        n = len(self.problem.potentials.scores)
        gradient = self._by_entry(self._lowered.tables.starts, n, self._lowered.places)
        return gradient + self.unary_gradient()

    @cached_property
    def _entry_marginals(self) -> Floats:
        n = self._layout.entry_starts[-1]
        return self._by_entry(self._lowered.entry_starts, n, self._lowered.entries)

    def factor_marginals(self, index: int) -> Floats:
        return self._entry_marginals[slice(*self._layout.entry_starts[index : index + 2])]

    def joint(self, variables: Ints) -> Floats:
        """Add a table of zeros over the variables, and read its marginals."""
        sizes, bounds, scopes, starts = self._lowered.tables
        if not len(variables):
            return np.ones(())
        size = sizes[variables].prod(dtype=float)
        if 16 * size > self._budget:
            raise TooLargeError(
                f"That joint distribution has {size:.3g} entries: too many to hold."
            )
        n, size = len(self._scores), int(size)
        bounds, scopes = (
            np.append(bounds, bounds[-1] + len(variables)),
            np.append(scopes, variables),
        )
        tables = Tables(sizes, bounds, scopes, np.append(starts, n))
        tree = plan(tables, self._domains.sizes, self._budget)
        junction = self._collect(tables, tree, np.append(self._scores, np.zeros(size)))
        return self._distribute(junction, tables.starts, n + size)[n:].reshape(sizes[variables])

    def _draw(self, uniforms: Floats) -> Ints:
        domains = self._domains
        chosen = np.zeros((len(uniforms), len(domains.sizes)), np.int64)
        draw(self._collected(), uniforms, self._maximise, chosen)
        return domains.states[domains.bounds[:-1] + chosen][:, : self._layout.n_variables]

    def assignment(self) -> Ints:
        return self._best

    def sample(self, n: int, rng: np.random.Generator) -> Ints:
        return self._draw(rng.random((n, len(self._domains.sizes))))


def _domains(problem: Problem, sizes: Ints) -> tuple[Ints, Domains]:
    """Return the numbers of the states that are possible on their own, and the domains."""
    starts, prior = problem.potentials.layout.state_starts, problem.prior
    if len(sizes) >= len(starts):
        starts = offsets(sizes)
        prior = np.append(prior, np.zeros(starts[-1] - len(prior)))
    live = (prior > -np.inf).nonzero()[0]
    bounds = live.searchsorted(starts)
    counts = bounds[1:] - bounds[:-1]
    if not counts.all():
        raise ImpossibleEvidenceError
    return live, Domains(counts, bounds, live - starts[:-1].repeat(counts), prior[live])
