"""Made-up laboratory logs, and a way to load them as a user's file would be."""

import numpy as np
import pandas as pd

from gaot import TableOptions, load_measurements


def load(columns, target, **options):
    text = pd.DataFrame(columns).to_csv(index=False)
    return load_measurements(text.encode(), TableOptions(target=target, **options))


def marked(values, gaps, mark="-"):
    return [mark if gap else value for value, gap in zip(values, gaps, strict=True)]


class Lab:
    """Seeded settings and readings for a table of `rows` tests."""

    def __init__(self, rows=60, seed=0):
        self.rows, self.random = rows, np.random.default_rng(seed)
        self.count = np.arange(1, rows + 1)

    def between(self, low, high, decimals=0):
        return self.random.uniform(low, high, self.rows).round(decimals)

    def among(self, *levels):
        return self.random.choice(levels, self.rows)

    def some(self, share):
        return self.random.permutation(self.rows) < share * self.rows

    def measured(self, values, scatter=0.03):
        return (values * self.random.normal(1, scatter, len(values))).round(3)
