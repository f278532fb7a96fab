"""`gaot app` as a process of the test's own, and a newcomer's moves on its page."""

import os
import subprocess
import sys
from contextlib import contextmanager
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import urlsplit

import numpy as np

# The first search on a computer compiles its kernels.
PATIENCE = 180_000


class App(NamedTuple):
    url: str
    home: object
    process: subprocess.Popen

    @property
    def host(self):
        return urlsplit(self.url).netloc

    @property
    def root(self):
        return urlsplit(self.url).path

    def ask(self, path, headers=None, method="GET", body=None):
        """The status and the body. The path is sent just as it is given."""
        connection = HTTPConnection(self.host, timeout=PATIENCE / 1000)
        try:
            connection.request(method, path, body, headers or {})
            answer = connection.getresponse()
            return answer.status, b"" if answer.status == 101 else answer.read()
        finally:
            connection.close()


@contextmanager
def running_app(home, start=(sys.executable, "-m", "gaot"), env=os.environ):
    command = [*map(str, start), "app", "--no-browser"]
    settings = {"cwd": home.parent, "env": {**env, "GAOT_APP_DIR": str(home)}}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **settings) as process:
        try:
            yield App(process.stdout.readline().split()[-1], home, process)
        finally:
            process.terminate()


def visit(page, url):
    page.set_default_timeout(PATIENCE)
    page.goto(url)
    page.wait_for_function("window.did_handshake")


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def bring(page, url, file):
    visit(page, url)
    page.locator(".drop.large [type=file]").set_input_files(file)
    page.wait_for_url("**/?work=*")
    page.wait_for_selector(".sheet table, .verdict, .problem")


def download(page, name):
    with page.expect_download() as arriving:
        page.get_by_role("link", name=name).click()
    return arriving.value.path()


def beams(shift=0.0, seed=0):
    """A made-up table with two results."""
    random = np.random.default_rng(seed)
    span, load = random.uniform(2, 6, 40).round(2), random.uniform(5, 40, 40).round(1)
    moment = (span * load / 4 + random.normal(0, 0.5, 40) + shift).round(2)
    rows = (
        f"{a},{b},{c},{2 * a + b + c % 1:.2f}" for a, b, c in zip(span, load, moment, strict=True)
    )
    return "\n".join(["Span (m),Load (kN),Moment (kN·m),Cost", *rows])


def enter(page, settings):
    for label in settings:
        page.get_by_label(label, exact=True).wait_for(state="attached")
    page.locator("details").evaluate_all("folds => folds.forEach((fold) => (fold.open = true))")
    for label, value in settings.items():
        page.get_by_label(label, exact=True).fill(value)


def aim(page, **settings):
    """From the table of beams to its goal."""
    page.get_by_label("Role of Cost").select_option("ignore")
    click(page, "Goal")
    click(page, "Moment (kN·m)")
    page.wait_for_selector(".trend")
    enter(page, settings)


def give(page, purpose, file):
    page.locator(f"[data-purpose={purpose}] [type=file]").set_input_files(file)
