"""Headless Chromium, driven through chromedriver's WebDriver protocol on loopback."""

import json
import os
import re
import subprocess
import urllib.request
from contextlib import contextmanager

from outside import program

_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Browser:
    def __init__(self, address):
        self.address = address

    def call(self, path, method="POST", **body):
        data = json.dumps(body).encode() if method == "POST" else None
        request = urllib.request.Request(self.address + path, data, method=method)
        with _DIRECT.open(request, timeout=120) as response:
            return json.load(response)["value"]

    def open(self, path):
        self.call("/url", url=path.as_uri())

    def evaluate(self, expression, *args):
        return self.call("/execute/sync", script=f"return {expression}", args=args)

    def elements(self, selector):
        found = self.call("/elements", using="css selector", value=selector)
        return [f"/element/{next(iter(element.values()))}" for element in found]

    def texts(self, selector):
        script = "[...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.evaluate(script, selector)

    def click(self, element):
        self.call(f"{element}/click")

    def type(self, element, text):
        self.call(f"{element}/clear")
        self.call(f"{element}/value", text=text)

    def errors(self):
        """What the console has shown since the last call, such as a blocked request."""
        return [entry["message"] for entry in self.call("/se/log", type="browser")]


@contextmanager
def chromium(profile):
    flags = [*_FLAGS, f"--user-data-dir={profile}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    wanted = {
        "goog:chromeOptions": {"binary": program("chromium"), "args": flags},
        "goog:loggingPrefs": {"browser": "WARNING"},
    }
    command = [program("chromedriver"), "--port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as driver:
        try:
            starts = (re.search(r"successfully on port (\d+)", line) for line in driver.stdout)
            browser = Browser(f"http://127.0.0.1:{next(filter(None, starts))[1]}/session")
            browser.address += (
                "/" + browser.call("", capabilities={"alwaysMatch": wanted})["sessionId"]
            )
            try:
                yield browser
            finally:
                browser.call("", "DELETE")
        finally:
            driver.terminate()
