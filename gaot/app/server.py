"""Runs NiceGUI behind the guard, on a socket that is listening already."""

import os
import shutil
from contextlib import suppress

import uvicorn
from fastapi import FastAPI
from nicegui import ui

from gaot.app import transfers
from gaot.app.address import Address
from gaot.app.guard import Guard
from gaot.app.pages.page import page
from gaot.app.workers import DESK, SEARCHES

_ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" '
    'rx="7" fill="#1a62a0"/><path d="M7 8c2 12 7 16 18 16" fill="none" stroke="white" '
    'stroke-width="3.5" stroke-linecap="round"/></svg>'
)


def serve(address: Address) -> None:
    """Not by `ui.run`, which listens on every interface and reloads when a file changes."""
    shutil.rmtree(transfers.incoming(), ignore_errors=True)
    # Python's trackers tidy up after workers that end at once, and need not say so.
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
    site = FastAPI(openapi_url=None)
    site.include_router(transfers.router, prefix=f"/{address.key}")
    ui.page("/", response_timeout=30)(page)
    ui.run_with(
        site,
        mount_path=f"/{address.key}",
        title="gaot",
        favicon=_ICON,
        language="en-US",
        reconnect_timeout=30,
        binding_refresh_interval=None,
        gzip_middleware_factory=None,
        tailwind=False,
        show_welcome_message=False,
    )
    config = uvicorn.Config(
        Guard(site, address.host, address.key),
        log_level="warning",
        ws="wsproto",
        interface="asgi3",
        proxy_headers=False,
        timeout_graceful_shutdown=1,
    )
    try:
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([address.listener])
    finally:
        DESK.close()
        SEARCHES.close()
