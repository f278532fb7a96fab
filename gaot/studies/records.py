"""Gives a method's formula its error band, and the record of how it was made and tested."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from gaot.methods.candidates import Setup
from gaot.methods.given import checksum
from gaot.studies.cross_validation import OutOfFold
from gaot.studies.sample import Sample, Scored
from gaot.tables.selecting.choosing import is_switched_off
from gaot.tables.selecting.measurements import Measurements
from gaot_formulas import Formula
from gaot_formulas.arrays import Integers
from gaot_formulas.bands import with_band
from gaot_formulas.formula import SeenRows
from gaot_formulas.learning.intraclass import Anova, are_shared, effective_count, widened, worth
from gaot_formulas.learning.losses import PROPORTIONAL
from gaot_formulas.learning.splits import Split, holdout


@dataclass(eq=False, repr=False)
class Study:
    """What a fit and a comparison share: the rows, and the methods with their settings."""

    sample: Sample
    setup: Setup

    @property
    def suspects(self) -> Any:
        """A DataFrame of the rows that were set aside, indexed like X, with the `reason`."""
        return self.sample.suspects.to_frame(self.sample.data.X.index)

    def is_given(self, name: str) -> bool:
        return self.setup.methods[name].kind == "given"

    def recorded(
        self,
        formula: Formula,
        name: str,
        split: Split,
        unseen: OutOfFold | None,
        level: float = 0.9,
    ) -> Formula:
        """With its record, and a band from the `unseen` predictions or else the held-out rows."""
        sample, setup = self.sample, self.setup
        fitted, held_out = (sample.tried(formula, rows) for rows in split)
        if self.is_given(name):
            if formula.band is None and np.isfinite(fitted.predicted).any():
                formula = _banded(formula, fitted, sample.groups[split[0]], level)
            return formula
        tested = [(unseen.rows, unseen.allowed())] if unseen else []
        tested = [t for t in (*tested, (split[1], held_out)) if np.isfinite(t[1].predicted).any()]
        rows, evidence = tested[0] if tested else (split[0], fitted)
        description = setup.methods[name].title_of(formula)
        about = {**formula.about, "method": name, "description": description}
        about |= {"seed": setup.seed, "data": sample.data.name or None}
        about["checksum"] = checksum(sample.data.y)
        percentages = sample.data.X.attrs.get("percentages", ())
        optional = {
            "settings": {key: _plain(value) for key, value in setup.settings.items()},
            "zero": sample.data.X.attrs.get("zero"),
            "percent_cells": [v.name for v in formula.inputs if v.name in percentages],
            "weighted": sample.weights is not None,
            **_groups(sample, split[0], rows, evidence, setup.loss in PROPORTIONAL),
            "rows_set_aside": len(sample.suspects.rows),
        }
        about |= {key: value for key, value in optional.items() if value}
        kinds = {"held_out": held_out, "cross_validation": unseen, "fitted": fitted}
        scored = {key: rows for key, rows in kinds.items() if rows and len(rows.measured)}
        if len(aside := sample.suspects.rows):
            predicted = sample.tried(formula, aside).predicted
            scored["with_set_aside"] = sample.with_set_aside(next(iter(scored.values())), predicted)
        about |= {key: _errors(rows) for key, rows in scored.items()}
        formula = replace(formula, band=None, about=about, seen=seen_rows(sample.data))
        return _banded(formula, evidence, sample.groups[rows], level) if tested else formula


def _banded(formula: Formula, scored: Scored, groups: Integers, level: float) -> Formula:
    """The rows of a group count for less, as far as their errors are alike in size."""
    sizes = pd.Series(np.abs(scored.measured - scored.predicted)).rank(na_option="bottom")
    return with_band(formula, *scored[:2], level, len(groups) / worth(np.asarray(sizes), groups))


def seen_rows(data: Measurements) -> tuple[SeenRows, ...]:
    """Those that the user dropped are no new tests either."""
    units, dropped = data.X.attrs.get("units", {}), pd.DataFrame(data.dropped).fillna(0)
    used = SeenRows(data.X, data.y, units)
    return (used, SeenRows(dropped, dropped[data.y.name], units)) if len(dropped) else (used,)


@np.errstate(all="ignore")
def _groups(
    sample: Sample, fitted: Integers, rows: Integers, scored: Scored, is_ratio: bool
) -> dict[str, Any]:
    """How the rows were grouped, so that new tests can be; and what the `fitted` ones were worth.

    That goes by the errors of held-out `rows`: a fit takes up much of what its own groups share.
    """
    data, groups = sample.data, sample.table_groups
    if data.options and is_switched_off(data.options.group):
        return {"groups": {"columns": ["none"]}}
    errors = (scored.measured - scored.predicted) / (np.abs(scored.predicted) if is_ratio else 1)
    rows, firsts = np.unique(rows, return_index=True)
    errors, record = np.nan_to_num(errors[firsts], posinf=0, neginf=0), {}

    def described(groups: Integers) -> dict[str, Any]:
        correlation = Anova.of(errors, groups[rows]).correlation
        count = effective_count(groups[fitted], correlation)
        return {"tests": round(count), "correlation": round(correlation, 2)}

    if np.bincount(groups[fitted]).max() > 1:
        record["groups"] = {"columns": list(data.group_columns), **described(groups)}
    if data.dates is not None:
        days = widened(groups, pd.factorize(data.dates.dt.normalize())[0])
        if are_shared(errors, groups[rows], days[rows]):
            record["days"] = described(days)
    return record


def recorded_split(formula: Formula, sample: Sample) -> Split | None:
    """The fitted and held-out rows of a formula that `fit` made from this very table.

    The split is drawn again, and is believed only if it gives the error on record.
    """
    data, about = sample.data, formula.about
    try:
        record = about["held_out"]
        share = about.get("holdout", record["rows"] / len(data.y))
        split = sample.narrowed(holdout(data.X, share, sample.groups, about["seed"]))
        error = sample.tried(formula, split[1]).errors()["rmse"]
        is_same = len(split[1]) == record["rows"] and np.isclose(error, record["rmse"], 1e-9, 0)
    except (KeyError, TypeError, ValueError, ArithmeticError):
        return None
    return split if is_same and about.get("checksum") == checksum(data.y) else None


def _errors(scored: Scored) -> dict[str, Any]:
    measures = scored.errors()
    kept = {name: measures[name] for name in ("rmse", "mae", "r2") if np.isfinite(measures[name])}
    return {"rows": len(scored.measured), **kept}


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping | str | int | float) or value is None:
        return value
    return [*value] if isinstance(value, list | tuple) else str(value)
