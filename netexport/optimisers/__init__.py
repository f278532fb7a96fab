"""Population metaheuristics that minimise any function over a box.

A new optimiser is one module with a `run` generator, and one line in `OPTIMISERS`.
"""

from netexport.optimisers.driver import Result, minimise
from netexport.optimisers.table import OPTIMISERS, Optimiser

__all__ = ["OPTIMISERS", "Optimiser", "Result", "minimise"]
