"""Conditional random fields: weights that are learned from examples, and then fill any graph."""

import dataclasses
import math
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

import factorgraph
from factorgraph.arrays import Floats, Shape
from factorgraph.evidence import Evidence
from factorgraph.graph import FactorGraph, checked_method, tie_weights
from factorgraph.inference import Method, check_count
from factorgraph.learning.example import Example
from factorgraph.learning.optimizers import Objective, Rates, adagrad, lbfgs
from factorgraph.posterior import Posterior
from factorloom.archive import StrPath, read_archive, write_archive

_FORMAT, _VERSION = "Factorloom CRF", 1
_EPOCHS = {"adagrad": 20, "lbfgs": 200}
_METHODS = ("BP", "MaxProduct", "Exact", "Gibbs")


class Epoch(NamedTuple):
    loss: float  # the mean over the training examples, without the penalties
    dev_score: float | None  # higher is better; for dev examples, minus their mean loss


@dataclasses.dataclass(kw_only=True, eq=False)
class CRF:
    """Minimises the examples' mean loss + l1 |w|_1 + l2 |w|^2 / 2.

    `optimizer` is "adagrad", with a step of learning_rate / (1 + sqrt(G)) for each example in a
    seeded order, or "lbfgs". `epochs` is 20 for the first and at most 200 for the second, unless
    given. `method` does the inference, in training and in `infer`. With `progress`, each epoch
    prints a line to stderr.
    """

    l1: float = 0.0
    l2: float = 0.0
    epochs: int | None = None
    method: Method | None = None
    optimizer: Literal["adagrad", "lbfgs"] = "adagrad"
    learning_rate: float = 1.0
    random_state: int | None = 0
    progress: bool = False

    def __post_init__(self) -> None:
        self._weights: dict[str, Floats] | None = None
        self.history: list[Epoch] = []
        checked_method(self.method)
        if self.optimizer not in _EPOCHS:
            raise ValueError(f'optimizer must be "adagrad" or "lbfgs", not {self.optimizer!r}.')
        if self.epochs is not None:
            check_count("epochs", self.epochs, 1)
        for name in Rates._fields:
            if not 0 <= getattr(self, name) < math.inf:
                raise ValueError(f"{name} must be finite and not negative: {getattr(self, name)}.")

    @property
    def weights(self) -> dict[str, Floats]:
        """The learned arrays, by name."""
        if self._weights is None:
            raise ValueError("This CRF has no weights yet. Call fit, or load a saved one.")
        return self._weights

    def fit(
        self,
        examples: Iterable[Example],
        dev: Iterable[Example] | Callable[["CRF"], float] | None = None,
        *,
        initial: Mapping[str, ArrayLike] | None = None,
    ) -> Self:
        """Learn the weights, from zero or from `initial` ones.

        With `dev`, the best epoch's weights are kept. It is a list of examples, judged by their
        loss, or a function that scores this CRF, higher being better.
        """
        examples = _checked(examples)
        method, score = checked_method(self.method), _scorer(dev)
        weights = _first_weights(examples, initial or {})
        self._weights, self.history = weights, []
        best: dict[str, Floats] = {}

        def on_epoch(loss: float) -> None:
            epoch = Epoch(loss, score(self) if score else None)
            earlier = (past.dev_score or 0.0 for past in self.history)
            if epoch.dev_score is not None and epoch.dev_score > max(earlier, default=-math.inf):
                best.update({name: array.copy() for name, array in weights.items()})
            self.history.append(epoch)
            if self.progress:
                on_dev = "" if epoch.dev_score is None else f", dev {epoch.dev_score:.4f}"
                print(f"Epoch {len(self.history)}: loss {loss:.4f}{on_dev}", file=sys.stderr)

        objective, epochs = (
            Objective(examples, method, weights),
            self.epochs or _EPOCHS[self.optimizer],
        )
        rates = Rates(float(self.learning_rate), float(self.l1), float(self.l2))
        if self.optimizer == "lbfgs":
            lbfgs(objective, rates, epochs, on_epoch)
        else:
            rng = np.random.default_rng(self.random_state)
            orders = (rng.permutation(len(examples)) for _ in range(epochs))
            adagrad(objective, rates, orders, on_epoch)
        self._weights = best or weights
        return self

    def infer(
        self,
        graph: FactorGraph,
        evidence: Evidence | None = None,
        method: Method | None = None,
        *,
        task: str | None = None,
    ) -> Posterior:
        """Return the graph's posterior under the learned weights."""
        return graph.infer(evidence, method or self.method, task=task, weights=self.weights)

    def loss(self, examples: Iterable[Example]) -> float:
        """Return the examples' mean loss, without the penalties."""
        losses = [example.loss(self.weights, self.method).value for example in _checked(examples)]
        return sum(losses) / len(losses)

    def save(self, path: StrPath) -> None:
        """Write the settings and weights as one file of JSON and arrays, whole or not at all."""
        settings = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        if self.method is not None:
            if type(self.method).__name__ not in _METHODS:
                raise ValueError(f"A CRF can be saved with the methods {_METHODS} only.")
            settings["method"] = [type(self.method).__name__, vars(self.method)]
        header = {"settings": settings, "history": self.history}
        write_archive(path, _FORMAT, _VERSION, header, self.weights)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        header, weights = read_archive(path, _FORMAT, _VERSION)
        try:
            settings = header["settings"]
            if settings["method"] is not None:
                name, options = settings["method"]
                settings["method"] = getattr(factorgraph, _METHODS[_METHODS.index(name)])(**options)
            crf = cls(**settings)
            crf._weights, crf.history = weights, [Epoch(*epoch) for epoch in header["history"]]
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is damaged: its settings can't be read ({error}).") from None
        return crf


def _checked(examples: Iterable[Example]) -> list[Example]:
    examples = list(examples)
    if not examples:
        raise ValueError("There are no examples.")
    for k, example in enumerate(examples):
        if not isinstance(example, Example):
            raise TypeError(f"Example {k} is a {type(example).__name__}, not an fg.Example.")
    return examples


def _scorer(dev: Any) -> Callable[[CRF], float] | None:
    if dev is None or callable(dev):
        return dev
    examples = _checked(dev)
    return lambda crf: -crf.loss(examples)


def _first_weights(examples: list[Example], initial: Mapping[str, ArrayLike]) -> dict[str, Floats]:
    given = {name: np.array(array, np.float64, order="C") for name, array in initial.items()}
    named: Iterable[tuple[str, Shape]] = (
        item for example in examples for item in example.layout.weight_shapes.items()
    )
    shapes = tie_weights({name: array.shape for name, array in given.items()}, named)
    if not shapes:
        raise ValueError("The examples' graphs have no fg.Weights, so there is nothing to learn.")
    return {name: given.get(name, np.zeros(shape)) for name, shape in shapes.items()}
