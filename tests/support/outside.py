"""Things outside the project that some tests need. Users skip without them; CI must not."""

import os
import shutil
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[3] / "shared"


def missing(reason):
    if os.environ.get("GAOT_NO_SKIPS"):
        pytest.fail(reason)
    pytest.skip(reason)


def program(name):
    return shutil.which(name) or missing(f"needs the program {name} on PATH")


def shared_file(relative):
    path = SHARED / relative
    return path if path.exists() else missing(f"needs other people's data at ../shared/{relative}")
