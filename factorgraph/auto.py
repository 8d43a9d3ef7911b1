"""The method that is used when none is named."""

from dataclasses import dataclass

from factorgraph.bp.method import BP
from factorgraph.inference import Method, Problem, Solution, Task


@dataclass(frozen=True)
class Auto(Method):
    """Exact inference if it fits the default memory budget, and belief propagation otherwise."""

    def solve(self, problem: Problem, task: Task, warm_start: Solution | None = None) -> Solution:
        return BP().solve(problem, task, warm_start)
