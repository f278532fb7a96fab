"""How every kernel is compiled and cached."""

import gc
import hashlib
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import is_jitted
from platformdirs import user_cache_path

from gaot_formulas import progress
from gaot_formulas.numerics.inner_functions import InnerCompiler
from gaot_formulas.numerics.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Not "nnan" or "ninf": kernels rely on seeing NaN and infinity.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": _FAST_MATH, "no_cfunc_wrapper": True}
_INNER_OPTIONS = _OPTIONS | {"no_cpython_wrapper": True, "pipeline_class": InnerCompiler}
_kernel_modules: set[str] = set()


def kernel(function: Function) -> Function:
    """Compiles a function that Python calls, and caches it on disk where a folder is writable."""
    compiled = numba.njit(**_OPTIONS)(function)
    _kernel_modules.add(function.__module__)
    root = Path(os.environ.get("GAOT_CACHE_DIR") or user_cache_path("gaot"))
    # numba reads this setting once, as the cache is made.
    previous = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(root / "kernels" / _fingerprint(function.__module__))
    try:
        compiled._cache = KernelCache(function, _fingerprint(function.__module__))
    except RuntimeError:
        pass  # Nowhere to write: compile in each process.
    finally:
        numba.config.CACHE_DIR = previous
    return cast(Function, compiled)


def subkernel(function: Function) -> Function:
    """Compiles a function that only kernels call; without a Python wrapper it compiles faster.

    Calling it from Python crashes, so a test wraps it in a jitted function of its own.
    """
    return cast(Function, numba.njit(**_INNER_OPTIONS)(function))


def lean(function: Function) -> Function:
    """A subkernel that allocates nothing, and so need not count references to arrays."""
    return cast(Function, numba.njit(_nrt=False, **_INNER_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """A function that is pasted into its callers, which may then pass it other kernels."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


@cache
def _fingerprint(module_name: str) -> str:
    """A hash of a module and of those whose kernels it imports; numba watches one file only."""
    module = sys.modules[module_name]
    digest = hashlib.sha256(Path(str(module.__file__)).read_bytes() + Path(__file__).read_bytes())
    imported = {value.__module__ for value in vars(module).values() if is_jitted(value)}
    for name in sorted(imported - {module_name}):
        digest.update(_fingerprint(name).encode())
    return digest.hexdigest()[:16]


class _Compiling(event.Listener):
    """Says once why the first run is slow, and rests the garbage collector, which slows it more."""

    _announced = False
    _paused_for: Any = None

    def on_start(self, started: Any) -> None:
        dispatcher = started.data["dispatcher"]
        if dispatcher.py_func.__module__ not in _kernel_modules:
            return
        if not self._announced:
            self._announced = True
            progress.announce("Compiling for this computer; later runs skip this.")
        if gc.isenabled():
            self._paused_for = dispatcher
            gc.disable()

    def on_end(self, ended: Any) -> None:
        if ended.data["dispatcher"] is self._paused_for:
            self._paused_for = None
            gc.enable()


event.register("numba:compile", _Compiling())
