"""Tables and troublesome estimators for the tests of fit and compare. Workers import this too."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin

import gaot
from gaot_formulas import progress


def made_table(rows=80, noise=0.1, seed=0):
    """y = 2a − 3b + 20, with an idle input c."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.uniform(1, 5, (rows, 3)).round(3), columns=["a", "b", "c"])
    return X, (2 * X["a"] - 3 * X["b"] + 20 + noise * random.normal(size=rows)).rename("y")


class Average(RegressorMixin, BaseEstimator):
    """Predicts the mean, and adds a file to `log` for each fit.

    Where the first training row is `bad_row` it does its `mischief`: "raise", "exit" its process,
    "exit once", or "interrupt".
    """

    def __init__(self, log=None, mischief=None, bad_row=None):
        self.log = log
        self.mischief = mischief
        self.bad_row = bad_row

    def fit(self, X, y):
        if self.mischief and self.bad_row in (None, int(X.index[0])):
            self._misbehave()
        if self.log:
            (Path(self.log) / f"fit-{os.getpid()}-{os.urandom(6).hex()}").touch()
        self.mean_ = float(np.mean(y))
        return self

    def _misbehave(self):
        if self.mischief == "raise":
            raise RuntimeError("no luck")
        if self.mischief == "interrupt":
            if (Path(self.log) / "calm").exists():
                return
            raise KeyboardInterrupt
        if self.mischief == "exit once":
            if (Path(self.log) / "died").exists():
                return
            (Path(self.log) / "died").write_text(str(os.getpid()))
        os._exit(1)

    def predict(self, X):
        return np.full(len(X), self.mean_)


def fits_in(log):
    return len(list(Path(log).glob("fit-*")))


def rolling_splits(rows, count):
    """Split k trains on rows from k on, so that `bad_row` can pick it out."""
    return [(np.arange(k, rows - 20), np.arange(rows - 20, rows)) for k in range(count)]


class StopsWhenTold(progress.Watcher):
    """Sets the event `reached` at a stage, and stops the work once the event `stop` is set."""

    def __init__(self, stage, reached, stop):
        self.stage, self.reached, self.stop = stage, reached, stop

    def advance(self, fraction, stage, detail):
        if stage == self.stage:
            self.reached.set()

    def should_stop(self):
        return self.stop.is_set()


def fit_until_told(watcher, connection):
    with progress.watching(watcher):
        connection.send(gaot.fit(*gaot.load_dataset("slump"), effort=1e5, n_jobs=2))
