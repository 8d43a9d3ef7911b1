"""Diagnose with a Bayesian network: a horn that works shifts the blame to the bulb."""

from pathlib import Path

import factorgraph as fg

g = fg.read(Path(__file__).with_name("bicycle.bif"))
for evidence in ({"lamp": "dark"}, {"lamp": "dark", "horn": "loud"}):
    post = g.infer(evidence)
    story = {cause: post.assignment(cause, names=True) for cause in ("battery", "bulb")}
    print(f"{evidence}: P(blown) = {post.marginals('bulb')[1]:.2f}; the likeliest story is {story}")
