"""Fits the ready formulas in data/formulas: python docs/make_ready_formulas.py [EFFORT]"""

import sys
from pathlib import Path

import gaot
from gaot_formulas.sources import READY

FOLDER = Path(__file__).resolve().parents[1] / "data" / "formulas"
# What every technologist knows, and would see at once if a formula broke it.
TRENDS = {
    "slump": {"Water": 1},
    "flow": {"Water": 1},
    "strength": {"Water": -1, "Cement": 1, "Age": 1},
}
# Abrams' law with efficiencies for the additions. A free search is a little more accurate, but may
# stand the aggregates in for the water, since all must fill a cubic metre.
FORMS = {"strength": "a*exp(-b*W/(C + k*S + m*F))*(1 + c*ln(t/28))"}


def main() -> None:
    settings = {"effort": float(sys.argv[1]), "n_jobs": 1} if sys.argv[1:] else {}
    for name in READY:
        how = {"form": FORMS[name]} if name in FORMS else settings
        result = gaot.fit(gaot.load_measurements(name), monotonic=TRENDS[name], **how)
        result.formula.save(FOLDER / f"{name}.json")
        print(result.formula.to_text())


if __name__ == "__main__":
    main()
