"""Population metaheuristics that minimise any function over a box.

A new optimiser is one module with a `run` generator, and one line in `OPTIMISERS`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from netexport.optimisers.table import OPTIMISERS, Optimiser

if TYPE_CHECKING:
    from netexport.optimisers.driver import Result, minimise

__all__ = ["OPTIMISERS", "Optimiser", "Result", "minimise"]


def __getattr__(name: str) -> Any:
    """The driver is loaded on first use, so that a help text can list the names without numpy."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.driver"), name)
