"""A small classifier with several softmax heads: one hidden layer over dense features, beside
a linear one over sparse features."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Floats = NDArray[np.float32]

HIDDEN = 256
BATCH = 256
DROPOUT = 0.25
DENSE_STEP = 3e-3
SPARSE_STEPS = (0.15, 0.03)  # alone, and beside dense features, which learn more slowly
DECAY = 0.1


class Network(NamedTuple):
    """logits = relu(dense @ hidden + hidden_bias) @ output + sparse @ linear + bias."""

    hidden: Floats  # (n_dense, n_hidden)
    hidden_bias: Floats  # (n_hidden,)
    output: Floats  # (n_hidden, n_outputs), the heads laid end to end
    bias: Floats  # (n_outputs,)
    linear: Floats  # (n_sparse, n_outputs)

    def __call__(self, dense: NDArray[np.float16], sparse: csr_array) -> Floats:
        return self.logits(self.activations(dense.astype(np.float32)), sparse)

    def activations(self, dense: Floats) -> Floats:
        return np.maximum(dense @ self.hidden + self.hidden_bias, 0)

    def logits(self, activations: Floats, sparse: csr_array) -> Floats:
        return activations @ self.output + sparse @ self.linear + self.bias


class Samples(NamedTuple):
    dense: NDArray[np.float16]  # (n, n_dense)
    sparse: csr_array  # (n, n_sparse)
    labels: NDArray[np.int64]  # (n, n_heads); -1 where a head has nothing to learn


def head_probabilities(logits: Floats, sizes: Sequence[int]) -> list[Floats]:
    heads = np.split(logits, np.cumsum(sizes)[:-1], axis=1)
    heads = [np.exp(head - head.max(axis=1, keepdims=True)) for head in heads]
    return [head / head.sum(axis=1, keepdims=True) for head in heads]


def average(networks: Sequence[Network]) -> Network:
    """Return one wider network whose logits are the mean of theirs."""
    hidden, hidden_bias, output, bias, linear = zip(*networks, strict=True)
    return Network(
        np.hstack(hidden),
        np.hstack(hidden_bias),
        np.vstack(output) / np.float32(len(networks)),
        np.mean(bias, axis=0),
        np.mean(linear, axis=0),
    )


def fit_network(
    samples: Samples,
    sizes: Sequence[int],
    epochs: Sequence[NDArray[np.int64]],
    rng: np.random.Generator,
) -> Network:
    """Minimise cross-entropy, visiting the given rows of `samples` in each epoch.

    Dense weights follow AdamW with a step that falls to zero, and sparse ones AdaGrad.
    """
    n_dense, n_outputs = samples.dense.shape[1], sum(sizes)
    n_hidden = HIDDEN if n_dense else 0
    network = Network(
        rng.standard_normal((n_dense, n_hidden), np.float32) / max(n_dense, 1) ** 0.5,
        np.zeros(n_hidden, np.float32),
        np.zeros((n_hidden, n_outputs), np.float32),
        np.zeros(n_outputs, np.float32),
        np.zeros((samples.sparse.shape[1], n_outputs), np.float32),
    )
    means = [np.zeros_like(weights) for weights in network[:-1]]
    squares = [np.zeros_like(weights) for weights in network]
    # Drawing a mask costs more than the step itself, so steps take slices of one large mask.
    kept = rng.random((16 * BATCH, n_dense + n_hidden)) > DROPOUT
    masks = (kept / (1 - DROPOUT)).astype(np.float32)
    batches = [rows[k : k + BATCH] for rows in epochs for k in range(0, len(rows), BATCH)]
    for t, rows in enumerate(batches, 1):
        mask = masks[rng.integers(15 * BATCH) :][: len(rows)]
        sparse = samples.sparse[rows]
        batch = Samples(samples.dense[rows], sparse, samples.labels[rows])
        *dense_gradients, errors = gradients(network, batch, sizes, mask)

        step = DENSE_STEP * (1 - t / (len(batches) + 1))
        unbiased = step * (1 - 0.99**t) ** 0.5 / (1 - 0.9**t)
        for weights, gradient, mean, square in zip(
            network, dense_gradients, means, squares, strict=False
        ):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            weights -= step * DECAY * weights + unbiased * mean / (np.sqrt(square) + 1e-6)

        fired, columns = np.unique(sparse.indices, return_inverse=True)
        compact = csr_array((sparse.data, columns, sparse.indptr), (len(rows), len(fired)))
        gradient = compact.T @ errors
        squares[-1][fired] = total = squares[-1][fired] + gradient * gradient
        network.linear[fired] -= SPARSE_STEPS[n_dense > 0] * gradient / np.sqrt(total + 0.1)
    return network


def gradients(network: Network, batch: Samples, sizes: Sequence[int], mask: Floats) -> list[Floats]:
    """Return the loss's gradient in the four dense weights, and then in the logits."""
    n_dense = batch.dense.shape[1]
    dense = batch.dense * mask[:, :n_dense]
    activations = network.activations(dense) * mask[:, n_dense:]
    heads = head_probabilities(network.logits(activations, batch.sparse), sizes)
    for head, labels in zip(heads, batch.labels.T, strict=True):
        head[np.arange(len(head)), labels] -= 1
        head[labels < 0] = 0
    errors = np.hstack(heads)
    inner = (errors @ network.output.T) * (activations > 0) * mask[:, n_dense:]
    return [dense.T @ inner, inner.sum(axis=0), activations.T @ errors, errors.sum(axis=0), errors]
