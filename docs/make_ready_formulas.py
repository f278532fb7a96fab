"""Fits the ready formulas in data/formulas: python docs/make_ready_formulas.py [EFFORT]"""

import sys
from pathlib import Path

import gaot
from gaot_formulas.sources import READY

FOLDER = Path(__file__).resolve().parents[1] / "data" / "formulas"
# The trends of slump and strength are assumed, as is known of concrete.
TRENDS = {"flow": {"Water": 1}}


def main() -> None:
    settings = {"effort": float(sys.argv[1]), "n_jobs": 1} if sys.argv[1:] else {}
    for name in READY:
        result = gaot.fit(gaot.load_measurements(name), monotonic=TRENDS.get(name), **settings)
        result.formula_of("plain").save(FOLDER / f"{name}.json")
        print(result.formula_of("plain").to_text())


if __name__ == "__main__":
    main()
