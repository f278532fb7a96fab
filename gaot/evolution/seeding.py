"""DEAP's operators draw from the `random` module's one stream. This lends it to them."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_LOCK = threading.Lock()


@contextmanager
def borrowed_random(seed: int) -> Iterator[None]:
    """Seeds the global stream for the block, and then gives the caller's state back."""
    with _LOCK:
        callers = random.getstate()
        try:
            random.seed(seed)
            yield
        finally:
            random.setstate(callers)
