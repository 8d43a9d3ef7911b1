"""Gibbs sampling in several chains, with R-hat to tell whether they agree."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from factorgraph.arrays import Floats, Ints, segment_argmax
from factorgraph.errors import ImpossibleEvidenceError
from factorgraph.gibbs import chains
from factorgraph.gibbs.field import make_field
from factorgraph.inference import Method, Problem, Solution, Task, check_count, check_threads
from factorloom.threads import thread_map

MAX_R_HAT = 1.05
_KEPT_STATES = 2**24  # of all chains' samples; past that, they are thinned
_SWEEP_BATCH = 2**22  # variable updates between chances for Ctrl-C


@dataclass(frozen=True, kw_only=True)
class Gibbs(Method):
    """Each of `n_chains` starts at random, and runs `burn_in` and then `n_samples` sweeps.

    It has converged if every variable's split R-hat is below 1.05. For MAP, the chains are
    annealed. One `random_state` gives one result, whatever the number of `threads`.
    """

    n_samples: int = 2000
    burn_in: int = 500
    n_chains: int = 8
    random_state: int | None = 0
    threads: int | None = None

    def __post_init__(self) -> None:
        check_count("n_samples", self.n_samples, 4)
        check_count("burn_in", self.burn_in, 0)
        check_count("n_chains", self.n_chains, 1)
        check_threads(self.threads)

    def solve(self, problem: Problem, task: Task, warm_start: Solution | None = None) -> Solution:
        layout = problem.potentials.layout
        if not np.logical_or.reduceat(problem.prior > -np.inf, layout.state_starts[:-1]).all():
            raise ImpossibleEvidenceError
        problem.potentials.derived(make_field)
        rngs = np.random.default_rng(self.random_state).spawn(self.n_chains)
        with thread_map(problem.threads or self.threads) as run:
            runs = run(lambda rng: self._run(problem, task, rng, None), rngs)
            if not all(runs):
                start, done = _possible_assignment(problem, runs), runs
                pairs = list(zip(done, rngs, strict=True))
                runs = run(lambda pair: pair[0] or self._run(problem, task, pair[1], start), pairs)
        return _Sampled(problem, task, runs, self.n_samples)

    def _run(self, problem: Problem, task: Task, rng: Any, start: Ints | None) -> "_Run | None":
        """Return None if burning in found no possible assignment."""
        potentials, layout = problem.potentials, problem.potentials.layout
        field = potentials.derived(make_field)
        noise = np.where(problem.prior > -np.inf, rng.random(layout.n_states), -1)
        states = segment_argmax(noise, layout.state_starts) if start is None else start.copy()
        steps = field.strides * states.repeat(np.diff(field.bounds))
        indices = field.origins + np.bincount(field.factors, steps, len(field.origins)).astype(int)

        def sweep(floors: Floats, heats: Floats, n_kept: int) -> tuple[chains.Chain, Ints]:
            chain = chains.Chain(problem.prior, states, indices, *np.zeros((2, layout.n_states)))
            kept = np.zeros((n_kept, len(states)), np.int64)
            n_batches = min(
                len(floors) * len(states) // _SWEEP_BATCH + 1, n_kept or len(floors) or 1
            )
            parts = (np.array_split(array, n_batches) for array in (floors, heats, kept))
            for own_floors, own_heats, rows in zip(*parts, strict=True):
                chains.run(field, chain, own_floors, own_heats, rng, rows)
            return chain, kept

        if start is None:  # Hard constraints begin soft, so that the chains spread out.
            floors = -np.append(
                np.geomspace(1, 50, self.burn_in // 2),
                np.geomspace(50, 1e6, self.burn_in - self.burn_in // 2),
            )
            sweep(floors, np.ones(self.burn_in), 0)
            if potentials.log_score(states) == -np.inf:
                return None
        half = self.n_samples // 2
        n_kept = int(np.clip(_KEPT_STATES // (2 * self.n_chains * len(states) + 1), 1, half))
        heats = np.geomspace(1, 0.02 if task == "map" else 1, 2 * half).reshape(2, half)
        halves, kept = zip(
            *(sweep(np.full(half, -np.inf), heat, n_kept) for heat in heats), strict=True
        )
        shares = np.array([chain.counts for chain in halves]) / half
        return _Run(
            shares, np.mean([chain.beliefs for chain in halves], axis=0) / half, np.vstack(kept)
        )


class _Run(NamedTuple):
    shares: Floats  # (2, n_states) of each half of the sweeps
    beliefs: Floats
    samples: Ints


def _possible_assignment(problem: Problem, runs: list[_Run | None]) -> Ints:
    """Return a start for the chains that found none of their own."""
    from factorgraph.auto import Auto

    for run in filter(None, runs):
        return run.samples[0]
    assignment = Auto().solve(problem, "map").assignment()
    if problem.potentials.log_score(assignment) == -np.inf:
        raise ImpossibleEvidenceError(
            "Gibbs found no assignment that the factors allow: the evidence may be impossible. "
            "A longer burn_in may find one."
        )
    return assignment


class _Sampled(Solution):
    exact = False

    def __init__(self, problem: Problem, task: Task, runs: list[_Run], n_iter: int) -> None:
        self.problem, self.n_iter, self._layout = problem, n_iter, problem.potentials.layout
        self._marginals = np.mean([run.beliefs for run in runs], axis=0)
        self._samples = np.vstack([run.samples for run in runs])
        self._ends = [
            sample for run in runs for sample in run.samples[:: -max(len(run.samples) // 16, 1)]
        ]
        self._r_hat = self._split_r_hat(np.vstack([run.shares for run in runs]), n_iter // 2)
        if task == "map":
            scores = sorted(problem.potentials.log_score(run.samples[-1]) for run in runs)
            self.converged = len(scores) > 1 and scores[-1] - scores[-2] < 1e-9
        elif self._r_hat.max(initial=1) > MAX_R_HAT:
            worst = int(self._r_hat.argmax())
            self.converged = False
            self.warning = (
                f"Gibbs did not converge: R-hat is {self._r_hat[worst]:.3g} for "
                f"{self._layout.label(worst)}. Draw more samples or, if hard constraints hold the "
                "chains in place, use fg.Exact() or fg.BP()."
            )

    def _split_r_hat(self, shares: Floats, n: int) -> Floats:
        """Gelman and Rubin's ratio for each state's indicator; a variable has its states' worst."""
        within = (shares * (1 - shares)).mean(axis=0) * n / (n - 1)
        between = shares.var(axis=0, ddof=1)
        with np.errstate(divide="ignore", invalid="ignore"):
            r_hat = np.sqrt((n - 1) / n + np.where(between > 0, between / within, 1 / n))
        unseen = (self._marginals == 0) & (self.problem.prior > -np.inf)
        if unseen.any() and not (r_hat > MAX_R_HAT).any():
            # All chains may be stuck in one place, so ask BP whether there is another.
            from factorgraph.bp.method import BP

            r_hat[
                unseen
                & (
                    BP(max_iter=50, schedule="sequential").solve(self.problem, "mar").marginals()
                    > 0.01
                )
            ] = np.inf
        return np.maximum.reduceat(r_hat, self._layout.state_starts[:-1])

    def marginals(self) -> Floats:
        return self._marginals

    def r_hat(self) -> Floats:
        return self._r_hat

    def assignment(self) -> Ints:
        return max(self._ends, key=self.problem.potentials.log_score)

    def sample(self, n: int, rng: np.random.Generator) -> Ints:
        return self._samples[rng.choice(len(self._samples), n, replace=n > len(self._samples))]

    def joint(self, variables: Ints) -> Floats:
        counts = np.zeros(self._layout.sizes[variables])
        np.add.at(counts, tuple(self._samples[:, variables].T), 1)
        return counts / counts.sum()

    def factor_marginals(self, index: int) -> Floats:
        return self._layout.count_entries(index, self._samples, np.ones(len(self._samples)))
