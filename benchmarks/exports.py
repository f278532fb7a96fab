"""Time to export an 8-10-10-1 network to every target, and how a workbook's cost grows with rows.

The yardstick for code is sympy's own printer on the same steps, and for the workbook it is
XlsxWriter writing as many plain numbers.
"""

import argparse
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import sympy
import xlsxwriter

from gaot_formulas.exports import TARGETS, Validation
from gaot_formulas.symbolic import to_sympy
from netexport import Network
from netexport.network import Layer

SYMPY_PRINTERS = {
    "text": sympy.sstr,
    "python": sympy.pycode,
    "matlab": sympy.octave_code,
    "c": sympy.ccode,
    "javascript": sympy.jscode,
    "latex": sympy.latex,
    "mathml": lambda expression: sympy.mathml(expression, printer="presentation"),
}


def network_formula():
    random = np.random.default_rng(0)
    shapes = ((10, 8, "tansig"), (10, 10, "tansig"), (1, 10, "linear"))
    layers = (Layer(random.normal(size=(n, m)), random.normal(size=n), f) for n, m, f in shapes)
    return Network(tuple(layers)).to_formula()


def best_time(work, repeats):
    times = []
    for _ in range(repeats):
        sympy.core.cache.clear_cache()
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def time_targets(formula, repeats):
    expressions = [*(step.value for step in formula.steps), formula.result]
    print("| Target | Time, ms | Size, kB | sympy's printer, ms |\n|---|---|---|---|")
    for name, target in TARGETS.items():
        for options in (
            [{"form": f} for f in ("steps", "let", "lambda")] if name == "excel" else [{}]
        ):
            size = len(target.render(formula, **options))
            ours = best_time(lambda t=target, o=options: t.render(formula, **o), repeats)
            peer = ""
            if printer := SYMPY_PRINTERS.get(name):
                seconds = best_time(
                    lambda p=printer: [p(to_sympy(e)) for e in expressions], repeats
                )
                peer = f"{1000 * seconds:.0f}"
            label = " ".join([name, *options.values()])
            print(f"| {label} | {1000 * ours:.0f} | {size / 1000:.0f} | {peer} |")


def write_numbers(path, table):
    with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        for row, values in enumerate(table.tolist()):
            sheet.write_row(row, 0, values)


def time_workbook(formula, rows, path, repeats):
    random = np.random.default_rng(1)
    X = random.uniform(-1, 1, (rows, len(formula.inputs)))
    validation = Validation(X, formula.predict(X) + random.normal(size=rows), X[:, 0] > 0.6)
    table = random.random((rows, len(formula.inputs) + len(formula.steps) + 5))
    peer = best_time(lambda: write_numbers(path, table), repeats)
    ours = best_time(lambda: formula.to_workbook(path, validation), repeats)
    tracemalloc.start()
    formula.to_workbook(path, validation)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    size = path.stat().st_size
    print(f"| {rows:,} | {ours:.2f} | {peak / 1e6:.1f} | {size / 1e6:.1f} | {peer:.2f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one repeat, and a tenth of the rows")
    quick = parser.parse_args().quick
    formula = network_formula()
    time_targets(formula, 1 if quick else 5)
    print("\n| Rows | Workbook, s | Peak allocation, MB | File, MB | As plain numbers, s |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for rows in (100, 1000) if quick else (1000, 10_000):
            time_workbook(formula, rows, Path(folder, "formula.xlsx"), 1 if quick else 3)


if __name__ == "__main__":
    main()
