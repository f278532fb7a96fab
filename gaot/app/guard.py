"""Stands before everything that the server answers, sockets and static files included."""

import secrets
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_REFUSAL = "This is not the address of the gaot app that is running. Open the one that it printed."
# Vue compiles NiceGUI's templates in the page, which takes eval.
_POLICY = (
    "default-src 'self'; script-src 'self' 'unsafe-inline' 'unsafe-eval'; "
    "style-src 'self' 'unsafe-inline'; img-src 'self' data:; connect-src 'self' ws://{host}; "
    "form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
)


@dataclass(frozen=True)
class Guard:
    app: ASGIApp
    host: str
    key: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"] = _POLICY.format(host=self.host)
                headers["Referrer-Policy"] = "same-origin"
                headers["X-Content-Type-Options"] = "nosniff"
            await send(message)

        if scope["type"] == "lifespan" or self._admits(scope):
            await self.app(scope, receive, send_with_policy)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await PlainTextResponse(_REFUSAL, 403)(scope, receive, send)

    def _admits(self, scope: Scope) -> bool:
        headers, own = Headers(scope=scope), [f"http://{self.host}"]
        key = scope["path"].removeprefix("/").partition("/")[0]
        return (
            secrets.compare_digest(key.encode(errors="replace"), self.key.encode())
            and headers.getlist("host") == [self.host]
            and headers.getlist("origin") in ([], own)
        )
