"""The method that is used when none is named."""

from dataclasses import dataclass

from factorgraph.errors import TooLargeError
from factorgraph.exact.method import Exact
from factorgraph.inference import Method, Problem, Solution, Task
from factorgraph.layout import Layout

_LARGE = 2000  # variables from which BP's two passes over a forest beat finding an order


@dataclass(frozen=True)
class Auto(Method):
    """Exact inference if it fits the default memory budget, and belief propagation otherwise."""

    def solve(self, problem: Problem, task: Task, warm_start: Solution | None = None) -> Solution:
        if not problem.potentials.layout.derived(_suits_two_passes):
            try:
                return Exact().solve(problem, task)
            except TooLargeError:
                pass
        from factorgraph.bp.method import BP  # Loading its kernels would slow a first answer.

        return BP().solve(problem, task, warm_start)


def _suits_two_passes(layout: Layout) -> bool:
    plain = all(block.gate is None and block.structure is None for block in layout.blocks)
    if plain and layout.n_variables < _LARGE:
        return False
    from factorgraph.bp.wiring import forest_order

    return layout.derived(forest_order) is not None
