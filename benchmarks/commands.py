"""How long each command takes from start to end, and Formula.predict against plain numpy."""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
import pandas as pd

from gaot import Formula
from protocol import print_table

HERE = Path(__file__).resolve().parents[1]
FIT = ["-m", "gaot", "fit", "slump"]
COMMANDS = [
    "--help",
    "predict slump-fit/formula.json C=300 S=100 F=100 W=200 SP=8 CA=900 FA=740",
    "predict slump-fit/formula.json slump",
    "export slump-fit/formula.json --to excel",
    "export slump-fit/formula.json --to latex",
    "take slump-fit linear",
    "describe slump",
    "import published-slump slump",
    "fit slump --method linear",
    "fit slump --method net",
    "fit slump --method gaot",
    "fit strength",
    "verify slump-fit/formula.json",
]
COMPILE = """
import time
from gaot import GAOTRegressor, load_dataset
from netexport import NetRegressor
start = time.perf_counter()
for model in GAOTRegressor(effort=0.001), NetRegressor(hidden=(1,)):
    model.fit(*load_dataset("slump"))
print(time.perf_counter() - start)
"""


def run(arguments: list[str], folder: str, checkout: Path = HERE) -> tuple[float, str]:
    """Kernels are kept in the folder's "cache". Bytecode is kept too, as in an installed copy."""
    settings = os.environ | {
        "PYTHONPATH": os.pathsep.join(map(str, (checkout, checkout / "formulas"))),
        "PYTHONPYCACHEPREFIX": str(Path(folder).parent / "bytecode"),
        "PYTHONDONTWRITEBYTECODE": "",
        "GAOT_CACHE_DIR": f"{folder}/cache",
    }
    Path(folder).mkdir(exist_ok=True)
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, *arguments], cwd=folder, env=settings, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    return time.perf_counter() - start, done.stdout.decode()


def time_commands(root: str, quick: bool) -> None:
    def best(arguments: list[str]) -> float:
        first = run(arguments, f"{root}/all")[0]
        return min([first, *(run(arguments, f"{root}/all")[0] for _ in range(5 * (first < 1)))])

    run(FIT, f"{root}/all")
    rows = [["`gaot fit slump`", best(FIT)]]
    rows.append(["Compilation alone", float(run(["-c", COMPILE], f"{root}/empty")[1])])
    rows.append(['`python -c "import numpy"`', best(["-c", "import numpy"])])
    for command in COMMANDS[: 3 if quick else None]:
        rows.append([f"`gaot {command}`", best(["-m", "gaot", *shlex.split(command)])])
    print_table(["Command", "Seconds"], rows)


def time_beside(root: str, other: Path) -> None:
    """The median of each, taken in turns, after a run that is only for the bytecode."""
    checkouts = {"other": other.resolve(), "this": HERE}
    for name, checkout in checkouts.items():
        run(FIT, f"{root}/{name}", checkout)
    rows = []
    for title, count, is_first in (("first run", 1, True), ("later runs", 3, False)):
        times = [
            [run(FIT, f"{root}/{name}{'-new' * is_first}", c)[0] for name, c in checkouts.items()]
            for _ in range(count)
        ]
        theirs, ours = np.median(times, axis=0)
        rows.append([f"`gaot fit slump`, {title}", theirs, ours, theirs / ours])
    print_table(["Command", "The other checkout, s", "This one, s", "Times faster"], rows)


def time_predict() -> None:
    X = pd.DataFrame(np.random.default_rng(0).uniform(1, 3, (1_000_000, 4)), columns=list("abcd"))
    a, b, c, d = (X[name].to_numpy() for name in X)
    by_hand = {
        "2*a - 3*b + 1": lambda: 2 * a - 3 * b + 1,
        "0.3*a*b/c + 2*ln(d) - 4*a^1.7 + 0.9^b": lambda: (
            0.3 * a * b / c + 2 * np.log(d) - 4 * a**1.7 + 0.9**b
        ),
        "max(0, 9*tanh(0.2*a - 0.3*b + c/7) - 4*tanh(0.5*c - 0.4*d))": lambda: np.maximum(
            0, 9 * np.tanh(0.2 * a - 0.3 * b + c / 7) - 4 * np.tanh(0.5 * c - 0.4 * d)
        ),
    }
    rows = []
    for text, function in by_hand.items():
        formula = Formula.parse(text, list(X))
        np.testing.assert_allclose(formula.predict(X), function(), atol=1e-12)
        calls = (function, lambda formula=formula: formula.predict(X))
        theirs, ours = (1000 * min(timeit.repeat(call, number=1, repeat=9)) for call in calls)
        rows.append([f"`{text}`", theirs, ours, ours / theirs])
    print_table(["A million rows", "numpy, ms", "`predict`, ms", "Ratio"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument(
        "--beside", type=Path, metavar="CHECKOUT", help="time only `gaot fit slump`, beside it"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        if options.beside:
            time_beside(root, options.beside)
        else:
            time_predict()
            time_commands(root, options.quick)


if __name__ == "__main__":
    main()
