"""Convolution kernels on trees, and a support vector classifier that uses them."""

import lazy_loader

# The public names are listed in __init__.pyi. Only TreeSVC imports scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
