"""Several formulas over one set of inputs, for a workbook or page that shows them all."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from gaot_formulas.errors import GaotError
from gaot_formulas.expression import Symbol, substitute
from gaot_formulas.formula import Formula
from gaot_formulas.names.concrete import is_same_water, same_ingredient
from gaot_formulas.names.naming import matching_names, unused_symbol
from gaot_formulas.names.unit_names import same_unit, split_unit
from gaot_formulas.region import ABOUT_KEY
from gaot_formulas.variable import Variable


def together(formulas: Sequence[Formula]) -> list[Formula]:
    """The same formulas, in which a symbol means one thing throughout.

    Inputs of one name, or one ingredient of concrete, get the symbol and unit of the first formula
    that has them. Each formula keeps its own names and ranges.
    """
    shared: list[Variable] = []
    taken: set[str] = set()
    joined = []
    for formula in formulas:
        partners = _partners(formula, shared)
        formula = _in_their_units(formula, partners)
        symbols = {symbol: partner.symbol for symbol, partner in partners.items()}
        own = [v.symbol for v in (*formula.inputs, formula.output)] + [
            s.symbol for s in formula.steps
        ]
        for symbol in (s for s in own if s not in symbols):
            symbols[symbol] = unused_symbol(symbol, [*taken, *own]) if symbol in taken else symbol
            taken.add(symbols[symbol])
        joined.append(_renamed(formula, symbols))
        shared = shared_inputs(joined)
    return joined


def with_shared_inputs(formulas: Sequence[Formula]) -> list[Formula]:
    """The formulas `together`, each taking the inputs of all, in one order."""
    joined = together(formulas)
    shared = shared_inputs(joined)
    owns = ({v.symbol: v for v in formula.inputs} for formula in joined)
    return [
        replace(formula, inputs=tuple(own.get(v.symbol, v) for v in shared))
        for formula, own in zip(joined, owns, strict=True)
    ]


def shared_inputs(formulas: Sequence[Formula]) -> list[Variable]:
    """Each input of formulas that are `together`, once.

    Its range is the widest among the formulas that use it; a result's own may be narrower.
    """
    shared: dict[str, Variable] = {}
    for variable in (v for formula in formulas for v in formula.inputs):
        shared.setdefault(variable.symbol, variable)
    for symbol, first in shared.items():
        users = [v for f in formulas for v in f.used_inputs if v.symbol == symbol]
        if pieces := [piece for v in users for piece in v.pieces]:
            ends = [end for piece in pieces for end in piece]
            gap = users[0].gap if all(v.gap == users[0].gap for v in users) else None
            shared[symbol] = replace(first, low=min(ends), high=max(ends), gap=gap)
    return list(shared.values())


def _partners(formula: Formula, shared: Sequence[Variable]) -> dict[str, Variable]:
    """By the formula's own symbol, the earlier input that is the same quantity."""
    own = {v.name for v in formula.inputs}
    found: dict[str, Variable] = {}
    for variable in formula.inputs:
        free = [v for v in shared if v.category == variable.category and v not in found.values()]
        names = [v.name for v in free if v.name == variable.name or v.name not in own]
        stem = split_unit(variable.name)[0]
        # Case matters in a short name: d is not D.
        names = [name for name in names if len(stem) > 2 or split_unit(name)[0] == stem]
        if len(like := matching_names(variable.name, names)) == 1:
            found[variable.symbol] = next(v for v in free if v.name == like[0])
            continue
        twin = same_ingredient(variable, formula.inputs, shared)
        if twin and twin in free and twin.name not in own and _agree(variable, twin):
            found[variable.symbol] = twin
    return found


def _agree(variable: Variable, other: Variable) -> bool:
    return same_unit(variable.unit, other.unit) or is_same_water(variable, other.unit)


def _in_their_units(formula: Formula, partners: Mapping[str, Variable]) -> Formula:
    pairs = [(v, partners[v.symbol]) for v in formula.inputs if v.symbol in partners]
    units = {v.name: other.unit for v, other in pairs if not _agree(v, other)}
    try:
        return formula.convert(units) if units else formula
    except GaotError as error:
        name = formula.output.name
        raise GaotError(f"The formula for {name} takes other units. {error}") from None


def _renamed(formula: Formula, symbols: Mapping[str, str]) -> Formula:
    if all(old == new for old, new in symbols.items()):
        return formula
    meanings = {old: Symbol(new) for old, new in symbols.items()}
    about = dict(formula.about)
    if isinstance(region := about.get(ABOUT_KEY), Mapping):
        stored = [symbols.get(symbol, symbol) for symbol in region.get("symbols", ())]
        about[ABOUT_KEY] = {**region, "symbols": stored}
    return replace(
        formula,
        inputs=tuple(replace(v, symbol=symbols[v.symbol]) for v in formula.inputs),
        output=replace(formula.output, symbol=symbols[formula.output.symbol]),
        steps=tuple(
            replace(s, symbol=symbols[s.symbol], expression=substitute(s.expression, meanings))
            for s in formula.steps
        ),
        result=substitute(formula.result, meanings),
        trends={symbols.get(symbol, symbol): sign for symbol, sign in formula.trends.items()},
        about=about,
    )
