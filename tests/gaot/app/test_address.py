import errno

import pytest

from gaot import GaotError
from gaot.app.address import Address


@pytest.mark.parametrize(
    ("code", "words", "reason"),
    [
        (errno.EADDRINUSE, "Only one usage of each socket address is permitted", "it is in use"),
        (10050, "The network is down.", "The network is down"),
    ],
)
def test_a_refused_port_is_explained_by_a_code_of_windows_too(monkeypatch, code, words, reason):
    def refuse(*arguments):
        raise OSError(code, words)

    monkeypatch.setattr("socket.socket.bind", refuse)
    with pytest.raises(GaotError, match=rf"port 8080: {reason}\. Leave out"):
        Address.take(8080)
