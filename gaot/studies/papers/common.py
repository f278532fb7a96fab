"""What the papers' studies share: the request, and verdicts on pairs of methods."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gaot.runs.run import fit_model
from gaot.runs.scheduling import Workers
from gaot.studies import noise
from gaot.studies.comparison import Comparison, compare
from gaot.studies.scoring import failure_lines
from gaot.tables.selecting.measurements import Measurements
from gaot_formulas import GaotError, progress
from gaot_formulas.arrays import Floats


class Duel(NamedTuple):
    """`gaps` are a champion's RMSE less its rival's. `lead` is +1 or -1 where that is clear."""

    rival: str
    gaps: Floats
    p_value: float
    lead: int


@dataclass(frozen=True)
class Request:
    data: Measurements | None
    quick: bool
    seed: int
    workers: Workers

    def compare(self, data: Measurements, methods: Any, **options: Any) -> Comparison:
        """A study's verdicts need every run, so one that fails is an error here."""
        result = compare(
            data,
            methods=methods,
            # A paper's own rows are used as the paper used them.
            groups=None if data is self.data else "none",
            keep_suspects=data is not self.data,
            seed=self.seed,
            n_jobs=self.workers.n_jobs,
            scheduler=self.workers.scheduler,
            cache=self.workers.cache,
            **options,
        )
        result.summary = result.means  # The papers average over their runs.
        for line in failure_lines(result.scores):
            raise GaotError(f"{line} The finished runs are kept.")
        return result


def fitted(estimator: Any, comparison: Comparison) -> Any:
    """A model fitted in this process on the first split, for what an Outcome does not keep."""
    model, _ = fit_model(comparison.sample.run(estimator, *comparison.splits[0]))
    if model.interrupted_:
        raise progress.Stopped
    return model


def held_out_rmse(comparison: Comparison) -> pd.DataFrame:
    """A row for each split and a column for each method."""
    return comparison.scores.pivot(index="split", columns="method", values="test_rmse")


def duels(comparison: Comparison, champion: str, rivals: Sequence[str]) -> Iterator[Duel]:
    """Tests a paper's claim that `champion` has a lower error than each of the `rivals`."""
    errors, pairs = held_out_rmse(comparison), comparison.differences
    p_of = {frozenset(pair): p for *pair, p in pairs[["method", "against", "p_value"]].to_numpy()}
    p_values = noise.holm([p_of[frozenset((champion, rival))] for rival in rivals])
    for rival, p in zip(rivals, p_values, strict=True):
        # The test is on logarithms, so they give its direction too.
        lead = 1 if np.log(errors[champion] / errors[rival]).mean() < 0 else -1
        gaps = (errors[champion] - errors[rival]).to_numpy()
        yield Duel(rival, gaps, p, lead if p < noise.SIGNIFICANCE else 0)
