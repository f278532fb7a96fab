"""`gaot compare slump` on one core and on two."""

import argparse
import time

import gaot
from protocol import print_table


def timed_comparison(jobs: int, **options: object) -> tuple[float, list[float]]:
    """Seconds, with the start of the workers, and every score."""
    X, y = gaot.load_dataset("slump")
    start = time.perf_counter()
    scores = gaot.compare(X, y, n_jobs=jobs, cache=False, **options).scores
    return time.perf_counter() - start, scores["test_rmse"].tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="few splits and a short search")
    options = {"splits": 4, "effort": 0.2} if parser.parse_args().quick else {}
    timed_comparison(1, splits=2, effort=0.01)  # Compiles or loads the kernels.
    (one, scores), (two, again) = (timed_comparison(jobs, **options) for jobs in (1, 2))
    print_table(
        ["compare slump", "One core, s", "Two cores, s", "Speed-up", "Same scores"],
        [[f"{len(scores)} fits", one, two, one / two, "yes" if scores == again else "no"]],
    )


if __name__ == "__main__":
    main()
