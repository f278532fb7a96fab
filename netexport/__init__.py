"""Trains small networks and writes any network as closed-form equations."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from netexport.importers import load_network as load_network
    from netexport.network import Layer as Layer
    from netexport.network import Network as Network
    from netexport.network import Scaling as Scaling
    from netexport.published import published_slump_network as published_slump_network
    from netexport.regressor import NetRegressor as NetRegressor

# Loaded on first use, so that importing a network needs neither numba nor scikit-learn.
_MODULE_OF = {
    "Layer": "netexport.network",
    "Network": "netexport.network",
    "Scaling": "netexport.network",
    "NetRegressor": "netexport.regressor",
    "load_network": "netexport.importers",
    "published_slump_network": "netexport.published",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'netexport' has no attribute {name!r}")
    return getattr(import_module(_MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return list(_MODULE_OF)
