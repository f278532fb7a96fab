"""The estimator for a known form."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd

from gaot.methods.forms.form import Form, read_form
from gaot.methods.forms.functions import with_functions, with_stand_ins
from gaot.methods.forms.named import chosen_form
from gaot.methods.forms.starts import solutions
from gaot.methods.forms.uncertainty import standard_errors
from gaot_formulas import Formula, GaotError
from gaot_formulas.arrays import Floats
from gaot_formulas.concrete.laws import law_named
from gaot_formulas.expression import Number
from gaot_formulas.intervals import is_finite, obeys_trends
from gaot_formulas.learning.estimator import FormulaRegressor
from gaot_formulas.learning.estimator_input import as_table
from gaot_formulas.learning.training import Bounds, TrainingData
from gaot_formulas.plain import PLAIN
from gaot_formulas.refitting.label_constants import pooled
from gaot_formulas.refitting.least_squares import Objective, Problem
from gaot_formulas.rounding import round_formula
from gaot_formulas.simplifying import simplify

MAX_CONSTANTS = 40
# For constants whose shortest values would pass a bound.
_BOUNDED_DIGITS = 4
# Of a whole plain search, for a function of one argument.
_CURVE_EFFORT = 0.3


class FormRegressor(FormulaRegressor):
    """Fits the constants of `form`, such as "a/b^(W/C)" or "a*t^b/(c + t^b)".

    A short name that is no column is a constant, as is any key of `start`, which holds optional
    starting values. Numbers in the form stay as typed, so a form with no constants is only scored.
    It may name a law of concrete: abrams, bolomey, feret or reference-mix.
    K[column] is a constant for each label, and a statement such as 0 < k < 1 bounds a constant.
    f(x, y) is an unknown function, whose search `effort` lengthens.
    `constants_` has each constant's estimate, its standard error (infinite where the data cannot
    tell it from the others) and the value printed in `formula_`.
    """

    def __init__(
        self,
        form: str,
        start: Mapping[str, float] | None = None,
        loss: str = "auto",
        bounds: Bounds = None,
        monotonic: Mapping[Any, int] | None = None,
        valid_range: Mapping[Any, tuple[float, float]] | None = None,
        derived: Mapping[str, str] | None = None,
        rounding: bool = True,
        random_state: int | None = 0,
        effort: float = 1.0,
    ) -> None:
        self.form = form
        self.start = start
        self.loss = loss
        self.bounds = bounds
        self.monotonic = monotonic
        self.valid_range = valid_range
        self.derived = derived
        self.rounding = rounding
        self.random_state = random_state
        self.effort = effort

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # A fixed form cannot follow any data whatever.
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Finds `formula_`. Rows with one label in `groups` may share part of their error."""
        super().fit(X, y, sample_weight)
        form, data = self.__dict__.pop("_unfitted")
        # From the rows as given, since the learner's have repeats merged.
        measured = np.asarray(y, np.float64).ravel()
        weights = np.ones(len(measured)) * np.asarray(1 if sample_weight is None else sample_weight)
        if groups is not None and np.shape(groups) != measured.shape:
            raise GaotError(f"Give a group for each of the {len(measured):,} rows.", "groups")
        rows = weights > 0
        matrix = np.asarray(as_table(X), np.float64).reshape(len(rows), -1)[rows]
        data = replace(data, X=matrix, y=measured[rows], inputs=data.raw_inputs, derived=())
        estimates = self.constants_["estimate"].to_numpy()
        with np.errstate(all="ignore"):
            errors = standard_errors(
                form.problem(data),
                Objective(self.loss_, data.y, weights[rows]),
                estimates,
                None if groups is None else np.asarray(groups, object)[rows],
            )
        self.constants_["standard_error"] = errors
        facts = dict(zip(self.constants_.index, map(_with_error, estimates, errors), strict=True))
        self.formula_ = replace(self.formula_, about={**self.formula_.about, "constants": facts})
        return self

    @np.errstate(all="ignore")
    def _learn(self, data: TrainingData) -> Formula:
        start = self.start or {}
        if not (isinstance(start, Mapping) and all(isinstance(v, Real) for v in start.values())):
            raise GaotError('start must be a dict of numbers by name, such as {"a": 0.1}.')
        if not (law := law_named(self.form)):
            return self._fitted(self.form, start, data)
        formula = self._fitted(*chosen_form(law, data, self.loss_), data)
        return replace(formula, about={**formula.about, "method": law, "style": PLAIN})

    def _fitted(self, text: str, start: Mapping[str, float], data: TrainingData) -> Formula:
        form = replace(read_form(text, data, start), is_gentle=bool(law_named(self.form)))
        names = list(form.with_tables().constants.values())
        if len(names) > min(len(data.y), MAX_CONSTANTS):
            raise GaotError(
                f"The form has {len(names)} constants ({', '.join(names)}), which is more than "
                f"the {len(data.y)} sample{'s' * (len(data.y) > 1)} (distinct rows) or the limit "
                f"of {MAX_CONSTANTS}."
            )
        given = {symbol: start.get(name, np.nan) for symbol, name in form.constants.items()}
        form = with_stand_ins(form.having(np.nan_to_num([*given.values()], nan=1.0)), data)
        starts = [given.get(s, value) for s, value in zip(form.symbols, form.values, strict=True)]
        form = self._best(form, np.array(starts, dtype=float), data)
        estimates = form.values
        if self.rounding and form.constants and not self._is_rough:
            form = self._rounded(form, data)
        names = [form.constants[symbol] for symbol in form.symbols]
        self.constants_ = pd.DataFrame(
            {"estimate": estimates, "standard_error": np.inf, "printed": form.values},
            index=pd.Index(names, name="constant"),
        )
        self._unfitted = form, data.head(0)
        about = {
            "form": text,
            "form_constants": dict(zip(names, form.values.tolist(), strict=True)),
        }
        about |= {"functions": [*form.functions]} if form.functions else {}
        finished = form.inlined() if self._is_rough else simplify(form.inlined(), keep_shape=True)
        return replace(finished, about={"method": "form", **about})

    def _best(self, form: Form, given: Floats, data: TrainingData) -> Form:
        """The best of the local optima that is finite and true to the trends."""
        seed = abs(int(self.random_state)) if isinstance(self.random_state, Integral) else 0
        is_open = len(given) and not law_named(self.form)
        found = solutions(form, given, data, self.loss_, seed) if is_open else [given]
        has_finite, refit = False, partial(self._refitted, data=data)
        for constants in found[: 1 if form.functions else None]:
            fitted = refit(form.having(constants).with_tables())
            fitted = with_functions(fitted, data, self.loss_, self._search, refit)
            if obeys_trends((fitted := self._pooled(fitted, data)).formula):
                return fitted
            has_finite = has_finite or is_finite(fitted.formula)
        if has_finite:
            raise GaotError("The fitted form does not follow the declared trends over the ranges.")
        ranges = ", ".join(f"{v.name} {v.low:g} to {v.high:g}" for v in form.formula.used_inputs)
        raise GaotError(
            f"The form is not finite over all of its inputs' ranges ({ranges}). Look for a "
            "division by, or ln of, what can be 0, or tan of a right angle"
            + (", or give starting values." if len(given) else ".")
        )

    def _refitted(self, form: Form, data: TrainingData) -> Form:
        problem, objective = form.problem(data), Objective(self.loss_, data.y, data.weights)
        free = np.ones(len(form.symbols), dtype=bool)
        constants = problem.minimise(objective, form.values, free, 100, 1e-13)
        return form.having(problem.within_bounds(_without_dust(problem, objective, constants)))

    def _pooled(self, form: Form, data: TrainingData) -> Form:
        if not form.tables:
            return form
        problem, objective = form.problem(data), Objective(self.loss_, data.y, data.weights)
        tables = [[*map(form.symbols.index, own)] for own in form.tables.values()]
        constants = pooled(problem, objective, form.values, tables)[0]
        others = ~np.isin(np.arange(len(constants)), np.concatenate(tables))
        return form.having(problem.minimise(objective, constants, others, 20, 1e-9))

    def _rounded(self, form: Form, data: TrainingData) -> Form:
        typed = [None, *(symbol for symbol in form.steps if symbol not in form.constants)]
        # People quote these constants, so together they move by one standard error at most.
        tolerance = min(0.01, 0.5 / len(data.y))
        short = round_formula(
            form.formula, data, self.loss_, regularised=True, tolerance=tolerance, keep_steps=typed
        )
        steps = {step.symbol: step.expression for step in short.steps}
        values = [x.value if isinstance(x := steps.get(s), Number) else 0.0 for s in form.symbols]
        if (form.problem(data).within_bounds(np.array(values)) != values).any():
            values = [float(f"{value:.{_BOUNDED_DIGITS}g}") for value in form.values]
        return form.having(form.problem(data).within_bounds(np.array(values)))

    def _search(
        self, X: pd.DataFrame, y: Any, weights: Floats, is_factor: bool, **settings: Any
    ) -> Formula:
        # Its kernels are slow to load, and most forms need none.
        from gaot.evolution.regressor import FactorRegressor, GAOTRegressor

        effort, seed = self.effort * (_CURVE_EFFORT if X.shape[1] == 1 else 1), self.random_state
        model = (FactorRegressor if is_factor else GAOTRegressor)(
            style=PLAIN, effort=effort, bounds=None, random_state=seed, **settings
        )
        if self._is_rough:
            return model.rough_front(X, y, weights)[0]
        if model.set_params(rounding=self.rounding).fit(X, y, weights).interrupted_:
            self.interrupted_ = True
        return model.formula_


def _without_dust(problem: Problem, objective: Objective, constants: Floats) -> Floats:
    """With 0 for a coefficient such as 2e-18, whose term is lost in the rounding of the others."""
    terms = np.abs(problem.jacobian(constants) * constants[:, None]).max(axis=1)
    is_dust = terms <= 1e-13 * np.abs(objective.measured).max() + 1e-150
    return np.where(is_dust & problem.is_linear, 0.0, constants)


def _with_error(estimate: float, error: float) -> str:
    if error == np.inf:
        return f"{estimate:.5g} (the data do not determine it)"
    # Enough digits for the error to be seen, as in 915003000 ± 22.
    digits = (
        int(np.clip(np.log10(abs(estimate) / error) + 2, 5, 10)) if estimate and error > 0 else 5
    )
    return f"{estimate:.{digits}g} ± {error:.2g} (standard error)"
