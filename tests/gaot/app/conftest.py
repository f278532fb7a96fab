import pytest

from running_app import running_app


@pytest.fixture(scope="session")
def app(tmp_path_factory):
    with running_app(tmp_path_factory.mktemp("app") / "home") as started:
        yield started
