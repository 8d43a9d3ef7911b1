"""Decode a low-density parity-check code (Gallager 1962) sent over a Gaussian channel."""

import numpy as np

import factorgraph as fg

rng, n_bits, sigma = np.random.default_rng(0), 6000, 0.8
checks = np.concatenate([rng.permutation(n_bits).reshape(-1, 6) for _ in range(3)])

# Any word will do, if each check is told the parity that it must have.
sent = rng.integers(2, size=n_bits)
parities = sent[checks].sum(axis=1) % 2
received = 2 * sent - 1 + rng.normal(0, sigma, n_bits)

g = fg.FactorGraph()
bit = g.variables("bit", 2, shape=n_bits)
g.add(bit, np.outer(received, [-1, 1]) / sigma**2)
for parity in (0, 1):
    table = np.where(np.indices([2] * 6).sum(axis=0) % 2 == parity, 0, -np.inf)
    g.add([bit[column] for column in checks[parities == parity].T], table)
decoded = g.infer(method=fg.BP()).decode(bit)

print(f"Wrong bits: {np.sum((received > 0) != sent)} received, {np.sum(decoded != sent)} decoded")
