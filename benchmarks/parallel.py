"""`gaot compare slump` on one core and on two, and `gaot fit slump` on its first and later runs."""

import argparse
import os
import subprocess
import sys
import tempfile
import time

import gaot
from protocol import print_table


def timed_comparison(jobs: int, **options: object) -> tuple[float, list[float]]:
    """Seconds, with the start of the workers, and every score."""
    X, y = gaot.load_dataset("slump")
    start = time.perf_counter()
    scores = gaot.compare(X, y, n_jobs=jobs, cache=False, **options).scores
    return time.perf_counter() - start, scores["test_rmse"].tolist()


def timed_command(folder: str, arguments: list[str]) -> float:
    """The whole command, from a new process to the last file."""
    command = [sys.executable, "-m", "gaot", "fit", "slump", "--jobs", "2", *arguments]
    environment = os.environ | {"GAOT_CACHE_DIR": folder}
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="few splits and a short search")
    parser.add_argument("--only", choices=["compare", "fit"])
    arguments = parser.parse_args()

    if arguments.only != "fit":
        options = {"splits": 4, "effort": 0.2} if arguments.quick else {}
        timed_comparison(1, splits=2, effort=0.01)  # Compiles or loads the kernels.
        (one, scores), (two, again) = (timed_comparison(jobs, **options) for jobs in (1, 2))
        print_table(
            ["compare slump", "One core, s", "Two cores, s", "Speed-up", "Same scores"],
            [[f"{len(scores)} fits", one, two, one / two, "yes" if scores == again else "no"]],
        )
    if arguments.only != "compare":
        with tempfile.TemporaryDirectory() as folder:
            extra = ["--effort", "0.2"] if arguments.quick else []
            first, later = (timed_command(folder, extra) for _ in range(2))
        print_table(
            ["Two cores", "First run, with compilation, s", "Later runs, s"],
            [["gaot fit slump", first, later]],
        )


if __name__ == "__main__":
    main()
