import importlib.util
import sys
from pathlib import Path

import pytest

SOURCE = """
from gaot_formulas.numerics.jit import kernel

@kernel
def twice(x):
    return 2 * x
"""


@pytest.fixture
def was_cached(tmp_path, monkeypatch):
    """Imports a kernel afresh and calls it, as a new process would."""
    monkeypatch.setenv("GAOT_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "doubling.py").write_text(SOURCE)

    def call():
        spec = importlib.util.spec_from_file_location("doubling", tmp_path / "doubling.py")
        monkeypatch.setitem(
            sys.modules, "doubling", module := importlib.util.module_from_spec(spec)
        )
        spec.loader.exec_module(module)
        assert module.twice(2.5) == 5
        return bool(module.twice.stats.cache_hits)

    return call


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content[:600] + bytes(200 * [255]) + content[800:],
    ],
)
def test_a_damaged_cache_heals(was_cached, tmp_path, damage):
    assert [was_cached(), was_cached()] == [False, True]
    for path in filter(Path.is_file, (tmp_path / "cache").rglob("*")):
        path.write_bytes(damage(path.read_bytes()))
    assert [was_cached(), was_cached()] == [False, True]


def test_a_full_disk_is_ignored(was_cached, tmp_path, monkeypatch):
    def refuse(path, content):
        path.touch()
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", refuse)
    assert [was_cached(), was_cached()] == [False, False]
    assert not any(map(Path.is_file, (tmp_path / "cache").rglob("*")))
