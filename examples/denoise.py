"""Denoise a binary image with an Ising prior."""

import numpy as np

import factorgraph as fg

rows, columns = np.indices((120, 120)) - 60
image = (np.hypot(rows, columns) // 18 % 2).astype(int)
noisy = image ^ (np.random.default_rng(0).random(image.shape) < 0.2)

g = fg.FactorGraph()
pixel = g.variables("pixel", 2, shape=image.shape)
g.add(pixel, np.log([[0.8, 0.2], [0.2, 0.8]])[noisy])
g.add((pixel[:-1], pixel[1:]), 1.2 * np.eye(2))
g.add((pixel[:, :-1], pixel[:, 1:]), 1.2 * np.eye(2))
restored = g.infer().decode(pixel)

print(f"Wrong pixels: {np.mean(noisy != image):.1%} before, {np.mean(restored != image):.1%} after")
