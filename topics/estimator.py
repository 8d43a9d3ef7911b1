"""Labeled LDA as a scikit-learn estimator."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from factorloom.archive import StrPath, read_archive, write_archive
from topics.corpus import Label, as_label_lists
from topics.model import TopicModel, TopicPosterior
from topics.training import train

_FORMAT, _VERSION = "topics.LabeledLDA", 1


class LabeledLDA(TransformerMixin, BaseEstimator):
    """A topic for each label, learnt by collapsed Gibbs sampling (Ramage et al. 2009).

    >>> counts = [[2, 1, 0], [0, 1, 1]]  # oil, price, wheat
    >>> lda = LabeledLDA().fit(counts, [["crude"], ["grain"]])
    >>> lda.predict([[0, 0, 2]]).tolist()
    ['grain']

    Parameters
    ----------
    alpha, beta : Dirichlet priors on a document's topics and on a topic's words.
    n_iter : Sweeps in training, whose second half is averaged; the most sweeps in inference.
    background : A label that every document has. It takes up common words and is never predicted.
    random_state : Seed of the sampler. Inference draws no random numbers.
    n_jobs : Threads in inference, -1 for one a core. Results don't depend on it.
    verbose : Whether to show a progress bar while fitting.

    Attributes
    ----------
    classes_ : (n_topics,) The labels, sorted, then the background. Every result is in this order.
    components_ : (n_topics, n_words) p(word | topic).
    log_likelihood_ : log p(words, topics) by sweep: the first, every tenth and the last.
    posterior_ : The `TopicPosterior` of the training documents under their labels. Not saved.
    model_ : The `TopicModel`.
    vocabulary_ : The word of each column, or None.
    """

    def __init__(
        self,
        *,
        alpha: float = 0.1,
        beta: float = 0.01,
        n_iter: int = 100,
        background: Label | None = None,
        random_state: Any = 0,
        n_jobs: int | None = -1,
        verbose: bool = False,
    ) -> None:
        self.alpha = alpha
        self.beta = beta
        self.n_iter = n_iter
        self.background = background
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any, vocabulary: Sequence[str] | None = None) -> Self:
        """Learn from counts of shape (n_documents, n_words) and each document's labels.

        A document with no label has the background alone or, if there is none, any topic.
        """
        seed = self.random_state
        if isinstance(seed, np.random.RandomState):
            seed = seed.randint(2**31)
        training = train(
            X,
            y,
            alpha=self.alpha,
            beta=self.beta,
            n_iter=self.n_iter,
            background=self.background,
            random_state=seed,
            progress=self.verbose,
        )
        self.vocabulary_ = _as_words(vocabulary, training.model)
        self.model_, self.posterior_, self.log_likelihood_ = training
        return self

    @property
    def classes_(self) -> NDArray[Any]:
        labels = self._fitted().labels
        mixed = len(set(map(type, labels))) > 1
        return np.array(labels, dtype=object if mixed else None)

    @property
    def components_(self) -> NDArray[np.float64]:
        return self._fitted().word_distributions()

    @property
    def n_features_in_(self) -> int:
        return self._fitted().word_counts.shape[1]

    def transform(self, X: Any) -> NDArray[np.float64]:
        """Return each document's topic proportions; shape (n_documents, n_topics)."""
        n_threads = effective_n_jobs(self.n_jobs)
        return self._fitted().proportions(X, n_iter=self.n_iter, n_threads=n_threads)

    def posterior(self, X: Any, y: Any = None) -> TopicPosterior:
        """Return the topics of documents and of their tokens, among the labels `y` if given."""
        n_threads = effective_n_jobs(self.n_jobs)
        return self._fitted().posterior(X, y, n_iter=self.n_iter, n_threads=n_threads)

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each document's top label, the background apart; shape (n_documents,)."""
        proportions = self.transform(X)
        if self.model_.background is not None:
            proportions = proportions[:, :-1]
        return self.classes_[proportions.argmax(axis=1)]

    def score(self, X: Any, y: Any) -> float:
        """Return the share of documents whose top label is among their labels."""
        predicted = self.predict(X)
        label_lists = as_label_lists(y, len(predicted))
        return float(np.mean([top in row for top, row in zip(predicted, label_lists, strict=True)]))

    def top_words(
        self, n: int = 10, vocabulary: Sequence[str] | None = None
    ) -> dict[Label, list[tuple[Any, float]]]:
        """Return each label's n likeliest words (columns, with no vocabulary) and their p."""
        model = self._fitted()
        words = _as_words(vocabulary, model) or self.vocabulary_ or range(self.n_features_in_)
        top = {}
        for label, row in zip(model.labels, self.components_, strict=True):
            top[label] = [(words[w], float(row[w])) for w in np.argsort(-row, kind="stable")[:n]]
        return top

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        """Return the labels as the names of `transform`'s columns."""
        return np.array([str(label) for label in self.classes_], dtype=object)

    def save(self, path: StrPath) -> None:
        """Write the model as one file of arrays and JSON."""
        model, arrays = self._fitted().to_arrays()
        settings = {name: np.asarray(value).item() for name, value in self.get_params().items()}
        if not isinstance(self.random_state, Integral):
            settings["random_state"] = None
        header = {
            "model": model,
            "settings": settings,
            "vocabulary": self.vocabulary_,
            "log_likelihood": list(self.log_likelihood_.items()),
        }
        write_archive(path, _FORMAT, _VERSION, header, arrays)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read a file written by `save`."""
        header, arrays = read_archive(path, _FORMAT, _VERSION)
        lda = cls(**header["settings"])
        lda.model_ = TopicModel.from_arrays(header["model"], arrays)
        lda.vocabulary_ = header["vocabulary"]
        lda.log_likelihood_ = dict(header["log_likelihood"])
        return lda

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = tags.target_tags.required = True
        return tags

    def _fitted(self) -> TopicModel:
        check_is_fitted(self)
        return self.model_


def _as_words(vocabulary: Any, model: TopicModel) -> list[str] | None:
    if vocabulary is None:
        return None
    if isinstance(vocabulary, dict):  # CountVectorizer's vocabulary_ maps words to columns.
        vocabulary = sorted(vocabulary, key=vocabulary.__getitem__)
    n_words = model.word_counts.shape[1]
    if len(vocabulary) != n_words:
        raise ValueError(f"vocabulary has {len(vocabulary)} words, but counts has {n_words}.")
    return [str(word) for word in vocabulary]
