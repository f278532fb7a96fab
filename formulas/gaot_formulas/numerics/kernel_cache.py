"""Compiled kernels on disk. What cannot be read is compiled again; what cannot be kept is not."""

import hashlib
import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

from gaot_formulas.files import whole_file

_DIGEST_BYTES = hashlib.sha256().digest_size


class _CheckedFiles:
    """In place of numba's index and data files, which it trusts: damaged machine code crashes."""

    def __init__(self, stem: Path, version: str) -> None:
        self._stem, self._version = stem, version

    def _path(self, key: Any) -> Path:
        name = hashlib.sha256(repr((key, self._version, numba.__version__)).encode()).hexdigest()
        return Path(f"{self._stem}.{name[:16]}.nbc")

    def load(self, key: Any) -> Any:
        content = self._path(key).read_bytes()
        if hashlib.sha256(content[_DIGEST_BYTES:]).digest() != content[:_DIGEST_BYTES]:
            return None
        saved_key, data = pickle.loads(content[_DIGEST_BYTES:])
        return data if saved_key == key else None

    def save(self, key: Any, data: Any) -> None:
        content = dumps((key, data))
        with whole_file(self._path(key)) as scratch:
            scratch.write_bytes(hashlib.sha256(content).digest() + content)


class KernelCache(FunctionCache):
    """`version` changes with the source of the function and of those that it calls."""

    def __init__(self, function: Any, version: str) -> None:
        super().__init__(function)
        self._cache_file: Any = _CheckedFiles(
            Path(self.cache_path, self._impl.filename_base), version
        )

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with suppress(Exception):
            return super().load_overload(sig, target_context)
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError, ValueError):
            super().save_overload(sig, data)
