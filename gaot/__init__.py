"""Turns a table of measurements into a formula that an engineer can read, check and paste."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gaot_formulas import Formula as Formula
    from gaot_formulas import GaotError as GaotError

# Loaded on first use, so that the command line starts without numpy.
_MODULE_OF = {
    "Formula": "gaot_formulas",
    "GaotError": "gaot_formulas",
    "__version__": "gaot_formulas.version",
}
__all__ = [name for name in _MODULE_OF if not name.startswith("_")]


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'gaot' has no attribute {name!r}")
    return getattr(import_module(_MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return list(_MODULE_OF)
