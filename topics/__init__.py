"""Labeled LDA (Ramage et al. 2009): a topic model with one topic for each label.

`LabeledLDA` is the scikit-learn estimator. `train` and `TopicModel` are what it stands on, and they
work without importing scikit-learn.
"""

from typing import TYPE_CHECKING, Any

from topics.model import TopicModel, TopicPosterior
from topics.training import Training, train

if TYPE_CHECKING:
    from topics.estimator import LabeledLDA

__all__ = ["LabeledLDA", "TopicModel", "TopicPosterior", "Training", "train"]


def __getattr__(name: str) -> Any:
    if name == "LabeledLDA":
        from topics.estimator import LabeledLDA

        return LabeledLDA
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
