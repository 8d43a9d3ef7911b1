"""How kernels are compiled: on first use, cached on disk, and free of the GIL."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from numba import njit
from numba.core.runtime import rtsys

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
# Without reference counts a kernel can't allocate, but passes arrays to its callees for free.
_CALLEE_OPTIONS = _OPTIONS | {"no_cpython_wrapper": True, "_nrt": False}

subroutine: Callable[[Callable[..., Any]], Any] = njit(**_CALLEE_OPTIONS)
inline: Callable[[Callable[..., Any]], Any] = njit(**_CALLEE_OPTIONS, forceinline=True)

# Numba optimises a callee again in every caller. One that calls large ones is pasted in instead.
pasted: Callable[[Callable[..., Any]], Any] = njit(**_CALLEE_OPTIONS, inline="always")


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a function that Python calls. Its callees live in its own folder or in `simd`."""
    try:
        dispatcher: Any = njit(cache=True, **_OPTIONS, **options)(function)
    except RuntimeError:  # Neither the package nor the user's cache folder is writable.
        return njit(**_OPTIONS, **options)(function)
    # Numba watches only the function's own file, and would miss a change in a callee.
    dispatcher._cache._cache_file._source_stamp = _digest(Path(inspect.getfile(function)).parent)
    dispatcher._cache.load_overload = partial(_load, dispatcher._cache)
    return dispatcher


def _load(store: Any, signature: Any, context: Any) -> Any:
    """Load compiled code. Numba would first import its whole compiler, for half a second."""
    rtsys.initialize(context)
    with store._guard_against_spurious_io_errors():
        return store._load_overload(signature, context)


@cache
def _digest(folder: Path) -> str:
    paths = [Path(__file__).with_name("simd.py"), *sorted(folder.glob("*.py"))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
