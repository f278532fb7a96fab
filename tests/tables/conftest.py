import pytest


@pytest.fixture
def saved(tmp_path):
    """Saves a text as a file and gives its path."""

    def save(text, name="table.csv"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return save
