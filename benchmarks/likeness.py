"""How often a new row of the same table, with every input in range, is flagged as unlike."""

import argparse

import numpy as np

from gaot_formulas import Variable
from gaot_formulas.region import Region
from protocol import TABLE_FILES, load_table, print_table

SIZES = (15, 30, 60, 250)


def flagged(X, size, seeds):
    """In percent, pooled over random choices of the tested rows."""
    inputs, flags = [Variable(f"x{k}", f"x{k}") for k in range(X.shape[1])], []
    for seed in range(seeds):
        tested, new = np.split(np.random.default_rng(seed).permutation(X), [size])
        new = new[((new >= tested.min(axis=0)) & (new <= tested.max(axis=0))).all(axis=1)]
        rule = Region.of(tested, inputs).likeness()
        flags += list(rule.unlike({v.symbol: x for v, x in zip(inputs, new.T, strict=True)}))
    return 100 * float(np.mean(flags))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", help="the folder of tables")
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    seeds = 2 if options.quick else 100
    tables = {n: load_table(n, options.tables)[0].to_numpy(float) for n in ("slump", *TABLE_FILES)}
    print_table(
        ["Table", *(f"{size} tested, %" for size in SIZES)],
        (
            (name, *(flagged(X, size, seeds) if size < len(X) else "" for size in SIZES))
            for name, X in tables.items()
        ),
    )


if __name__ == "__main__":
    main()
