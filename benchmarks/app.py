"""How soon the app is usable, shows a formula, and answers while it fits a large table.

It needs Chromium on PATH and the `test` extra. Kernels are compiled before anything is timed.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from playwright.sync_api import Page, sync_playwright

from protocol import print_table

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "support"))
from running_app import bring, click, running_app, visit

# The time that a user takes over the table and the goal.
CHOOSING_SECONDS = 10
# The server has answered once it has redrawn the heading. The timer shows a blocked page as well.
ROUND_TRIP = """async (step) => {
    const began = performance.now();
    const heading = document.querySelector("h1");
    [...document.querySelectorAll(".step")].find((each) => each.textContent === step).click();
    while (heading.isConnected) await new Promise((done) => setTimeout(done, 2));
    return (performance.now() - began) / 1000;
}"""


def import_seconds() -> float:
    began = time.perf_counter()
    subprocess.run([sys.executable, "-c", "import nicegui"], check=True)
    return time.perf_counter() - began


def start_seconds(page: Page, home: Path) -> float:
    """From the command until the page is drawn and connected, in a browser that is open."""
    began = time.perf_counter()
    with running_app(home) as app:
        visit(page, app.url)
        page.wait_for_selector(".drop.large")
        return time.perf_counter() - began


def first_formula_seconds(page: Page, home: Path) -> tuple[float, float]:
    """From the button to the first typeset formula, and to the finished choice."""
    with running_app(home) as app:
        visit(page, app.url)
        click(page, "Concrete slump")
        click(page, "Goal")
        page.wait_for_timeout(1000 * CHOOSING_SECONDS)
        began = time.perf_counter()
        click(page, "Find a formula")
        page.wait_for_function("document.querySelector('.equations math')")
        first = time.perf_counter() - began
        page.wait_for_selector(".verdict")
        return first, time.perf_counter() - began


def large_table(page: Page, home: Path, rows: int) -> list[tuple[str, float, str]]:
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.uniform(1, 5, (rows, 7)), columns=[*"abcdefg"])
    table["y"] = table.eval("a * b / c + d") + random.normal(0, 0.1, rows)
    table.round(4).to_csv(file := home.with_name("large.csv"), index=False)
    with running_app(home) as app:
        began = time.perf_counter()
        bring(page, app.url, file)
        page.get_by_label("Role of y").select_option("target")
        page.wait_for_selector(".plan")
        preview = time.perf_counter() - began
        click(page, "Goal")
        click(page, "Find a formula")
        page.wait_for_selector(".live")
        began, answers = time.perf_counter(), []
        while page.get_by_role("button", name="Choose", exact=True).is_disabled():
            answers += [page.evaluate(ROUND_TRIP, step) for step in ("Goal", "Search")]
            page.wait_for_timeout(500)
        fitted = time.perf_counter() - began
    return [
        (f"{rows:,} rows: from the command to the preview", preview, ""),
        (f"{rows:,} rows: the fit", fitted, ""),
        (f"Answer to a click meanwhile, median of {len(answers)}", median(answers), ""),
        ("The slowest of those", max(answers), "still responding"),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--rows", type=int, default=100_000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        home, repeats = Path(scratch, "home"), range(given.repeats)
        first_formula_seconds(page, home)
        pairs = [(import_seconds(), start_seconds(page, home)) for _ in repeats]
        bare, usable = map(median, zip(*pairs, strict=True))
        pairs = [first_formula_seconds(page, home) for _ in repeats]
        first, whole = map(median, zip(*pairs, strict=True))
        rows = [
            ("import nicegui", bare, ""),
            (f"The page is usable ({usable / bare:.1f} times that)", usable, "3 times"),
            ("Slump: from the button to the first formula", first, "2 s"),
            ("Slump: to the finished choice", whole, ""),
            *large_table(page, home, given.rows),
        ]
    print_table(["Work", "Seconds", "Target"], [(a, f"{b:.2f}", c) for a, b, c in rows])


if __name__ == "__main__":
    main()
