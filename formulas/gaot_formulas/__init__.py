"""The Formula that every method ends in, with its file format and exports."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gaot_formulas.cpp_runtime import load_cpp_runtime
from gaot_formulas.errors import GaotError
from gaot_formulas.variable import Category, Variable

if TYPE_CHECKING:
    from gaot_formulas.formula import Band, Formula, Record, Step

__all__ = ["Band", "Category", "Formula", "GaotError", "Record", "Step", "Variable"]

# Here, so that it comes before numba whichever module imports that first.
load_cpp_runtime()


def __getattr__(name: str) -> Any:
    """The rest is loaded on first use, so that a help text needs no numpy."""
    if name not in __all__:
        raise AttributeError(f"module 'gaot_formulas' has no attribute {name!r}")
    return getattr(import_module("gaot_formulas.formula"), name)


def __dir__() -> list[str]:
    return __all__
