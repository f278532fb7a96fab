"""Sizes and times of `simplify` on the formulas that real fits hand to it.

    python benchmarks/simplifying.py CORPUS --tables FOLDER

The first run fills the folder CORPUS. Later runs reuse it, so that two versions of gaot, chosen by
PYTHONPATH, are compared on the same formulas.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from gaot_formulas import Formula, simplifying
from protocol import load_table, print_table

TABLES = ("slump", "strength", "airfoil", "yacht", "punching")
KINDS = ("trees", "paper", "network", "quadratic")


def collect(corpus: Path, tables: str) -> None:
    """Saves each formula that a fit simplifies, and the one that it ends with."""
    seen: list[Formula] = []
    simplify = simplifying.simplify

    def recording(formula: Formula, *args: object, **options: object) -> Formula:
        seen.append(formula)
        return simplify(formula, *args, **options)

    # Before the learners are imported, since they bind the name.
    simplifying.simplify = recording
    from gaot import GAOTRegressor
    from gaot.methods.regression import PolynomialRegressor
    from netexport import NetRegressor

    corpus.mkdir(parents=True)
    for name in TABLES:
        models = (
            GAOTRegressor(effort=0.1, max_size=60),
            GAOTRegressor(mode="paper", effort=0.1),
            NetRegressor(3, trainer="lm"),
            PolynomialRegressor(2),
        )
        for kind, model in zip(KINDS, models, strict=True):
            seen.clear()
            model.fit(*load_table(name, tables))
            getattr(model, "front_", None)
            for number, formula in enumerate(dict.fromkeys(seen or [model.formula_])):
                formula.save(corpus / f"{kind}-{name}-{number:03}.json")


def measure(corpus: Path) -> None:
    simplifying.simplify(Formula.parse("x^2 + 2*x*y + y^2"))  # Imports are not timed.
    rows = []
    for kind in KINDS:
        formulas = [Formula.load(path) for path in sorted(corpus.glob(f"{kind}-*.json"))]
        sizes, times = [], []
        for formula in formulas:
            start = time.process_time()
            sizes.append(simplifying.simplify(formula).size)
            times.append(1000 * (time.process_time() - start))
        raw = np.mean([formula.size for formula in formulas])
        rows.append((kind, len(formulas), raw, np.mean(sizes), np.mean(times), max(times)))
    print_table(("Kind", "Formulas", "Mean size", "Simplified", "Mean ms", "Most ms"), rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--tables", default=".", help="The folder of benchmark tables.")
    arguments = parser.parse_args()
    if not arguments.corpus.exists():
        collect(arguments.corpus, arguments.tables)
    measure(arguments.corpus)
