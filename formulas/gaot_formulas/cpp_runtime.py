"""Microsoft's C++ runtime, which numba's wheel needs and a plain Windows lacks."""

import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

_LIBRARY = "msvcp140.dll"


def load_cpp_runtime() -> None:
    """The computer's own, or else the copy in scikit-learn's wheel. Once loaded, numba finds it."""
    if sys.platform == "win32":
        import ctypes

        # Importing scikit-learn would load its copy too, but takes too long for `gaot --help`.
        folders = getattr(find_spec("sklearn"), "submodule_search_locations", None) or []
        for library in (_LIBRARY, *(str(Path(folder, ".libs", _LIBRARY)) for folder in folders)):
            with suppress(OSError):
                ctypes.WinDLL(library)
                return
