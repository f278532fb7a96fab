"""Which of a formula's numbers were fitted, and so may be fitted again. Typed ones never are."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from gaot.assessment.tested import fit_record
from gaot_formulas import Formula, GaotError
from gaot_formulas.errors import spell
from gaot_formulas.expression import Number
from gaot_formulas.names.naming import listing
from gaot_formulas.parsing import Scope, build_formula
from gaot_formulas.tape import Tape


def with_named_constants(formula: Formula, X: pd.DataFrame) -> tuple[Formula, set[str]]:
    """A fitted form as it was typed, with a step for each constant; and the symbols of the lines
    whose numbers were fitted. The result's line goes by the output's symbol."""
    for record in reversed(formula.history):
        if isinstance(fitted := record.facts.get("fitted_lines"), list):
            return formula, set(map(str, fitted))
    about = fit_record(formula)
    settings = about.get("settings")
    derived = settings.get("derived") if isinstance(settings, Mapping) else None
    derived = derived if isinstance(derived, Mapping) else {}
    if "form" in about:
        with suppress(GaotError, AttributeError, KeyError, TypeError, ValueError):
            named, symbols = _form(formula, about["form"], about["form_constants"], derived)
            if np.allclose(named.predict(X), formula.predict(X), 1e-6, 0):
                return named, symbols
    if "form" in about or "correction" in about or "method" not in about:
        functions = about.get("functions")
        return formula, {*formula.tables, *map(str, functions if type(functions) is list else ())}
    given = about.get("derived")
    given = [*derived, *map(str, given if isinstance(given, list) else ())]
    return formula, {formula.output.symbol, *(s.symbol for s in formula.steps)} - set(given)


def _form(
    formula: Formula, text: str, values: Mapping[str, float], derived: Mapping[str, str]
) -> tuple[Formula, set[str]]:
    scope = Scope(formula.inputs, reserved=[formula.output.symbol])
    for name, equation in derived.items():
        scope.define(name, scope.read_expression(equation))
    steps = {step.symbol: step.expression for step in formula.steps}
    # The constants of a table are named as K[CEM I].
    constants = {
        name.partition("[")[0]: steps[name.partition("[")[0]] if "[" in name else Number(float(x))
        for name, x in values.items()
    }
    symbols = {scope.define_constant(name, value) for name, value in constants.items()}
    result = scope.read_equations(text)[1]
    typed = build_formula(scope.inputs, formula.output, result, scope.steps)
    return replace(formula, steps=typed.steps, result=typed.result), symbols


def lines_to_refit(formula: Formula, fitted: Collection[str], names: Sequence[str]) -> set[str]:
    """Those that the user names. A typed constant with a name of its own may be among them."""
    named = {*fitted, *formula.tables}
    lines = [s.symbol for s in formula.steps if s.symbol in named or type(s.expression) is Number]
    lines += [formula.output.symbol] * (formula.output.symbol in fitted)
    lines = [line for line in lines if tape_of(formula, [line]).constants]
    if unknown := [name for name in names if name not in lines]:
        advice = "To refit a typed number, give it a name, as in K = 33; fc = K*C/W."
        advice = f"Choose from {listing(lines, 20)}." if lines else advice
        problem = f"The formula has no constant {listing(unknown)} for {spell('refit')}."
        raise GaotError(f"{problem} {advice}", "refit")
    return set(names)


def tape_of(formula: Formula, lines: Collection[str]) -> Tape:
    return Tape(formula, lambda step: (step or formula.output.symbol) in lines)
