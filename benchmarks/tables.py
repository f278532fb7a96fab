"""Reading a table and `gaot predict`, against plain pandas on the same clean CSV.

Each job runs in a process of its own, so that its peak memory is its own. Reading is timed inside
the process; predicting is the whole command, against a script that reads and writes the file.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from gaot import Formula, load_dataset
from gaot_formulas import Band
from gaot_formulas.expression import Symbol
from gaot_formulas.names.input_columns import name_columns
from protocol import print_table

TIMED = "import time; {}; start = time.{}(); {}; print(time.{}() - start)"
READERS = {
    "pandas": ("import pandas", "pandas.read_csv('table.csv')"),
    "gaot": ("from gaot import read_table", "read_table('table.csv')"),
}
WRITERS = {
    "pandas": ["-c", "import pandas; pandas.read_csv('table.csv').to_csv('out.csv', index=False)"],
    "gaot": ["-m", "gaot", "predict", "formula.json", "table.csv", "--out=out.csv", "--overwrite"],
}


def write_inputs(folder: Path, rows: int) -> None:
    """Random mixes over the ranges of the slump table, and a formula with an error band."""
    X, y = load_dataset("slump")
    table = X.assign(Slump=y)
    values = np.random.default_rng(0).uniform(table.min(), table.max(), (rows, table.shape[1]))
    np.savetxt(folder / "table.csv", values, "%.2f", ",", header=",".join(table), comments="")
    inputs, output = name_columns(X, y, X.shape[1])
    C, S, F, W, SP, CA, FA = (Symbol(variable.symbol) for variable in inputs)
    result = 40 * W / (C + S + F) + 0.2 * SP - 4 * CA / FA
    Formula(tuple(inputs), output, result, band=Band(0.9, 8.0)).save(folder / "formula.json")


def run(arguments: list[str], folder: Path, cpu: bool) -> tuple[float, float, str]:
    """Seconds, peak megabytes and output."""
    start = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *arguments], cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:
        output = process.stdout.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(output)
    seconds = usage.ru_utime + usage.ru_stime if cpu else time.perf_counter() - start
    return seconds, usage.ru_maxrss / 1024, output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="100,000 rows, once")
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    parser.add_argument("--write", nargs=2, metavar=("FOLDER", "ROWS"), help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.write:
        write_inputs(Path(options.write[0]), int(options.write[1]))
        return
    clock, repeats = "process_time" if options.cpu else "perf_counter", 1 if options.quick else 3
    results = []
    for rows in (100_000,) if options.quick else (100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            # A child starts with its parent's peak memory, so the parent must stay small.
            run([str(Path(__file__).resolve()), "--write", name, str(rows)], folder, False)
            reading, predicting = [], []
            for (setup, call), command in zip(READERS.values(), WRITERS.values(), strict=True):
                script = ["-c", TIMED.format(setup, clock, call, clock)]
                runs = [run(script, folder, options.cpu) for _ in range(repeats)]
                reading.append(min((float(output), memory) for _, memory, output in runs))
                predicting.append(
                    min(run(command, folder, options.cpu)[:2] for _ in range(repeats))
                )
        for job, (theirs, ours) in (("read_table", reading), ("gaot predict", predicting)):
            ratio = ours[0] / theirs[0]
            results.append([job, f"{rows:,}", theirs[0], ours[0], ratio, theirs[1], ours[1]])
    print_table(["Job", "Rows", "pandas, s", "gaot, s", "Ratio", "pandas, MB", "gaot, MB"], results)


if __name__ == "__main__":
    main()
