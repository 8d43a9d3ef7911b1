"""Build, train and query discrete factor graphs."""

import lazy_loader

# The public names are listed in __init__.pyi. Each is imported on first use, as Numba loads slowly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
