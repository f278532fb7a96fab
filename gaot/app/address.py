"""Where one launch of the app listens, and the key without which it answers nothing."""

import errno
import secrets
import socket
import threading
import webbrowser
from dataclasses import dataclass
from typing import Self

from gaot_formulas.errors import GaotError, spell

HOST = "127.0.0.1"


@dataclass(frozen=True)
class Address:
    """The key starts every path. A cookie would also be sent to the computer's other ports."""

    listener: socket.socket
    key: str

    @classmethod
    def take(cls, port: int | None) -> Self:
        """It listens at once, so that a browser can start while the server still loads."""
        try:
            return cls(socket.create_server((HOST, port or 0)), secrets.token_urlsafe(24))
        except (OSError, OverflowError) as error:
            reason = _reason(error) if isinstance(error, OSError) else "no such port"
            advice = f"Leave out {spell('port')} to get a free one."
            raise GaotError(f"Cannot use port {port}: {reason}. {advice}", "port") from None

    @property
    def host(self) -> str:
        return f"{HOST}:{self.listener.getsockname()[1]}".removesuffix(":80")

    @property
    def url(self) -> str:
        return f"http://{self.host}/{self.key}/"

    def open_in_browser(self) -> None:
        threading.Thread(target=webbrowser.open, args=[self.url], daemon=True).start()


def _reason(error: OSError) -> str:
    """The error's own words, since `os.strerror` does not know the codes of Windows' sockets."""
    if error.errno == errno.EADDRINUSE:
        return "it is in use"
    return (error.strerror or str(error)).partition(" (while attempting")[0].rstrip(".")
