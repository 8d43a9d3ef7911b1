"""Test inference by property: random graphs, an oracle that enumerates, and assertions.

The strategies need Hypothesis, which the extra `testing` installs.
"""

from factorgraph.testing.assertions import (
    assert_gradient_correct,
    assert_map_correct,
    assert_marginals_correct,
    assert_posterior_valid,
)
from factorgraph.testing.oracle import Enumeration, log_joint
from factorgraph.testing.strategies import Model, evidence, loopy_graphs, scores, trees

__all__ = [
    "Enumeration",
    "Model",
    "assert_gradient_correct",
    "assert_map_correct",
    "assert_marginals_correct",
    "assert_posterior_valid",
    "evidence",
    "log_joint",
    "loopy_graphs",
    "scores",
    "trees",
]
