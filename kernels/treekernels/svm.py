"""A support vector classifier on tree kernels, as a scikit-learn estimator."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from factorloom.archive import StrPath, read_archive, write_archive
from factorloom.threads import thread_map
from treekernels.brackets import write_tree
from treekernels.fragments import Floats
from treekernels.kernel import MAX_MEMORY, Kernel, Kind, Sample, check_size
from treekernels.machine import Machine

_FORMAT, _VERSION = "treekernels.TreeSVC", 1


class TreeSVC(ClassifierMixin, BaseEstimator):
    """Classifies trees, or (tree, vector) pairs; with over two classes, each against the rest.

    Parameters
    ----------
    kind, decay, mu, normalize, degree, tree_weight : The kernel, as in `gram`.
    C : The cost of a margin error.
    class_weight : None, "balanced", or a dict from class to a factor on C.
    max_memory : Bytes that the training set's kernel matrix may take.
    n_jobs : Threads, -1 for one a core. Results don't depend on it.

    Attributes
    ----------
    classes_ : The labels, sorted.
    support_ : The positions of the support trees in the training set.
    machine_ : The `Machine`, which holds those trees and no others.
    """

    def __init__(
        self,
        kind: Kind = "sst",
        C: float = 1.0,
        *,
        decay: float = 0.4,
        mu: float = 0.4,
        normalize: bool = True,
        degree: int = 2,
        tree_weight: float = 1.0,
        class_weight: Any = None,
        max_memory: float = MAX_MEMORY,
        n_jobs: int | None = -1,
    ) -> None:
        self.kind = kind
        self.C = C
        self.decay = decay
        self.mu = mu
        self.normalize = normalize
        self.degree = degree
        self.tree_weight = tree_weight
        self.class_weight = class_weight
        self.max_memory = max_memory
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        y = np.asarray(y)
        check_classification_targets(y)
        if y.ndim != 1 or len(X) != len(y):
            raise ValueError(f"There are {len(X)} trees, but the labels have shape {y.shape}.")
        check_size(f"The kernel matrix of {len(y):,} trees", len(y) ** 2, self.max_memory)
        classes = np.unique(y)
        if len(classes) < 2:
            raise ValueError(f"Training needs at least two classes, and has {len(classes)}.")
        kernel = Kernel(
            self.kind, self.decay, self.mu, self.normalize, self.degree, self.tree_weight
        )
        sample, threads = Sample(X, kernel), effective_n_jobs(self.n_jobs)
        matrix = sample.gram(threads=threads)
        if not np.isfinite(matrix.diagonal()).all():
            raise ValueError("A tree has too many fragments to count. Use normalize=True.")
        weights = compute_sample_weight(self.class_weight, y)
        weights = weights if sample_weight is None else weights * np.asarray(sample_weight)

        def separate(label: Any) -> tuple[Any, float]:
            with config_context(assume_finite=True):
                # libsvm numbers its support vectors wrongly if it drops weights of zero.
                svc = SVC(C=self.C, kernel="precomputed").fit(
                    matrix, y == label, np.maximum(weights, 1e-12)
                )
            return np.bincount(svc.support_, svc.dual_coef_[0], len(y)), svc.intercept_[0]

        with thread_map(threads) as run:
            columns, intercepts = zip(
                *run(separate, [*classes[int(len(classes) == 2) :]]), strict=True
            )
        coefficients = np.column_stack(columns)
        self.classes_, self.support_ = classes, np.flatnonzero(coefficients.any(axis=1))
        trees = [sample.trees[k] for k in self.support_]
        self.machine_ = Machine(
            kernel,
            [str(tree) if isinstance(tree, str) else write_tree(tree) for tree in trees],
            None if sample.vectors is None else sample.vectors[self.support_],
            coefficients[self.support_],
            np.array(intercepts),
        )
        return self

    def decision_function(self, X: Iterable[Any]) -> Floats:
        """Return a value for each tree and class; for two classes, only that of the second."""
        check_is_fitted(self)
        values = self.machine_(X, effective_n_jobs(self.n_jobs))
        return values[:, 0] if len(self.classes_) == 2 else values

    def predict(self, X: Iterable[Any]) -> NDArray[Any]:
        values = self.decision_function(X)
        return self.classes_[
            (values > 0).astype(int) if values.ndim == 1 else values.argmax(axis=1)
        ]

    def save(self, path: StrPath) -> None:
        """Write the model as one file of arrays and JSON."""
        check_is_fitted(self)
        machine, arrays = self.machine_.to_arrays()
        settings = self.get_params()
        if isinstance(self.class_weight, dict):  # JSON would turn its keys into strings.
            settings["class_weight"] = list(self.class_weight.items())
        header = {"machine": machine, "settings": settings, "classes": self.classes_.tolist()}
        write_archive(path, _FORMAT, _VERSION, header, arrays | {"support": self.support_})

    @classmethod
    def load(cls, path: StrPath) -> Self:
        header, arrays = read_archive(path, _FORMAT, _VERSION)
        svc = cls(**header["settings"])
        if isinstance(svc.class_weight, list):
            svc.class_weight = dict(svc.class_weight)
        svc.classes_, svc.support_ = np.array(header["classes"]), arrays["support"]
        svc.machine_ = Machine.from_arrays(header["machine"], arrays)
        return svc
