"""A network from elsewhere as formulas, checked against a table if there is one."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np

from gaot.report.findings import Findings
from gaot.report.folders import whole_folder
from gaot.report.tables import error_table, headline, quantity
from gaot.tables.options import TableOptions
from gaot.tables.reading import open_table
from gaot.tables.reading.table import Table, counted
from gaot.tables.selecting.measurements import Measurements, load_measurements
from gaot.tables.selecting.roles import why_no_input
from gaot_formulas import Formula, GaotError, Variable
from gaot_formulas.exports import Validation, legend
from gaot_formulas.learning.measures import error_measures
from gaot_formulas.learning.training import training_data
from gaot_formulas.names.input_columns import match_columns, name_columns
from gaot_formulas.names.naming import listing, matching_names, name_variables
from gaot_formulas.names.unit_names import same_unit
from netexport.importers import load_network
from netexport.network import Layer, Network, Scaling
from netexport.published import published_slump_network

# Name → whether the slump paper's equations get the usual scaling.
PUBLISHED = {"published-slump": False, "published-slump-scaled": True}
_MOST_OUTPUTS = 50
_MOST_DRAWN_WEIGHTS = 2000
_ROUNDING_POINTS = 1000
_ROUNDING_SHARE = 0.001


@dataclass(frozen=True, eq=False)
class Imported:
    """One output of a network."""

    formula: Formula
    findings: Findings

    def lines(self, width: int) -> Iterator[str]:
        """For the terminal. Equations with every digit are long, and are left to the files."""
        formula, findings = self.formula, self.findings
        yield from (*findings.reading, "") if findings.reading else ()
        sizes = formula.about.get("network", "")
        title = f"{legend.titled(formula.output)}: {formula.about['method']} {sizes}"
        yield from (legend.one_line(title, 200), "")
        yield from (f"  {line}" for line in legend.table_lines(formula, {}))
        if errors := error_table(formula, findings):
            yield from ("", headline(formula, findings), "")
            yield from (f"  {line}" for line in errors.lines())
        yield ""
        for sentence in (*findings.procedure, *(f"Warning: {text}" for text in findings.warnings)):
            yield from textwrap.wrap(legend.one_line(sentence, 4000), width)


def import_network(
    source: str,
    table: str | None,
    options: TableOptions,
    *,
    variable: str | None = None,
    fold_scaling: bool = True,
    rounding: bool = False,
) -> list[Imported]:
    """`options.inputs` and `options.target` are in the network's order.

    They choose columns of the table or, without one, just give names.
    """
    if source in PUBLISHED:
        network = published_slump_network(PUBLISHED[source])
    else:
        network = load_network(source, variable=variable)
    if len(network.outputs) > _MOST_OUTPUTS:
        raise GaotError(f"The network has {len(network.outputs)} outputs; at most {_MOST_OUTPUTS}.")
    if table is not None:
        return [
            _imported(_over_table(_one_output(network, k), data), data, fold_scaling, rounding)
            for k, data in enumerate(_measurements(network, table, options))
        ]
    if replace(options, inputs=(), target=None) != TableOptions():
        raise GaotError("Without a TABLE, only --inputs and --target apply; they give the names.")
    network = network.named(_split(options.inputs), _split([options.target or ""]))
    outputs = (_one_output(network, k) for k in range(len(network.outputs)))
    return [_imported(single, None, fold_scaling, rounding) for single in outputs]


def save(results: Sequence[Imported], folder: str | PathLike[str], overwrite: bool) -> list[Path]:
    """Writes each output's files, into a folder of its own if there are several; lists those."""
    from gaot.report.results import fill_folder

    # Numbered, as symbols that differ only in case would be one folder on Windows.
    names = [f"{k}-{result.formula.output.symbol}" for k, result in enumerate(results, start=1)]
    names = names if len(results) > 1 else [""]
    with whole_folder(folder, overwrite) as scratch:
        for name, result in zip(names, results, strict=True):
            fill_folder(scratch / name, result.formula, result.findings)
    return [Path(folder, name) for name in names]


def _split(texts: Sequence[str]) -> list[str]:
    return [name.strip() for text in texts for name in text.split(",") if name.strip()]


def _one_output(network: Network, k: int) -> Network:
    *hidden, last = network.layers
    scaling = network.output_scaling
    return replace(
        network,
        layers=(*hidden, Layer(last.weights[[k]], last.biases[[k]], last.activation)),
        output_scaling=scaling and Scaling(scaling.gain[[k]], scaling.shift[[k]]),
        outputs=(network.outputs[k],),
    )


def _are_named(variables: Sequence[Variable], letter: str) -> bool:
    return any(v.name not in (letter, f"{letter}{k}") for k, v in enumerate(variables, start=1))


def _measurements(network: Network, source: str, options: TableOptions) -> Iterator[Measurements]:
    """For each output, its column and the inputs' columns in the network's order."""
    table = open_table(source, options)
    ignored = [table.find(name) for name in _split(options.ignore)]
    usable = [
        name
        for name in table.columns
        if why_no_input(table, name) in ("", "constant")
        and not table.columns[name].is_text
        and name not in ignored
    ]
    targets = _targets(network, table, usable, options)
    inputs = options.inputs or _inputs(network, table, [n for n in usable if n not in targets])
    for target in targets:
        data = load_measurements(source, replace(options, inputs=inputs, target=target), 2)
        if data.X.shape[1] != len(network.inputs):
            raise GaotError(
                f"The network takes {counted(len(network.inputs), 'input')}, not the "
                f"{data.X.shape[1]} columns {listing(data.X.columns)}. List its inputs in their "
                "order with --inputs A,B,..."
            )
        yield data


def _targets(network: Network, table: Table, usable: list[str], options: TableOptions) -> list[str]:
    count, headers = len(network.outputs), list(table.columns)
    by_name = [matching_names(v.name, headers) for v in network.outputs]
    if options.target:
        wanted = _split([options.target]) if count > 1 else [options.target]
        targets = [table.find(name) for name in wanted]
    elif all(len(found) == 1 for found in by_name):
        targets = [found[0] for found in by_name]
    elif not _are_named(network.outputs, "y") and len(usable) == len(network.inputs) + count:
        inputs = [
            found for name in _split(options.inputs) for found in matching_names(name, usable)
        ]
        targets = [name for name in usable if name not in inputs][-count:]
    else:
        targets = []
    if len(set(targets)) != count:
        raise GaotError(
            f"Say with --target which {counted(count, 'column')} the network predicts; "
            f"the table has {listing(headers)}."
        )
    return targets


def _inputs(network: Network, table: Table, candidates: list[str]) -> list[str]:
    """By name where the network has names, and otherwise in the table's order."""
    try:
        found = match_columns(
            network.inputs, list(table.columns), {v.symbol for v in network.inputs}
        )
    except GaotError as error:
        if _are_named(network.inputs, "x"):
            raise GaotError(f"{error} Or list the columns in order with --inputs.") from None
        return candidates
    return list(found.values())


def _over_table(network: Network, data: Measurements) -> Network:
    """With the table's names. The network keeps any symbols, units and ranges of its own."""
    columns, target = name_columns(data.X, data.y, data.X.shape[1])
    named = [_are_named(network.inputs, "x")] * len(columns) + [_are_named(network.outputs, "y")]
    own, theirs = (*network.inputs, *network.outputs), (*columns, target)
    symbols = {
        column.name: v.symbol for v, column, keep in zip(own, theirs, named, strict=True) if keep
    }
    for column in theirs:
        if column.symbol not in symbols.values():
            symbols.setdefault(column.name, column.symbol)
    distinct = name_variables([column.name for column in theirs], symbols)
    values = np.column_stack([data.X, data.y]).T
    variables = []
    for v, column, renamed, seen in zip(own, theirs, distinct, values, strict=True):
        if not same_unit(v.unit, column.unit):
            raise GaotError(
                f"The network has {v.name} in {v.unit}, but the table has {column.name} in "
                f"{column.unit}; convert the column."
            )
        low, high = (float(seen.min()), float(seen.max())) if v.low is None else (v.low, v.high)
        unit = column.unit or v.unit
        variables.append(replace(column, symbol=renamed.symbol, unit=unit, low=low, high=high))
    return replace(network, inputs=variables[:-1], outputs=variables[-1:])


def _imported(
    network: Network, data: Measurements | None, fold_scaling: bool, rounding: bool
) -> Imported:
    formula = network.to_formula(fold_scaling=fold_scaling)
    procedure = ["The weights are exact: nothing was fitted or rounded."]
    if rounding:
        formula = _rounded(formula)
        procedure = [
            f"The weights were rounded. Across the valid ranges that moves the result by about "
            f"{_ROUNDING_SHARE:.1%} of its standard deviation, or less."
        ]
    if data and "warning" not in network.about:
        procedure.append("If the network was trained on these rows, it will do worse on new ones.")
    is_small = sum(layer.weights.size for layer in network.layers) <= _MOST_DRAWN_WEIGHTS
    findings = Findings(
        validation=Validation(data.X, data.y) if data else None,
        warnings=list(_warnings(network, formula, data)),
        reading=data.summary if data else (),
        procedure=procedure,
        drawings={"network": network.draw} if is_small else {},
    )
    return Imported(formula, findings)


def _rounded(formula: Formula) -> Formula:
    """Close to the network itself; rounding against measurements would start to retrain it."""
    from gaot_formulas.rounding import round_formula

    if any(v.low is None for v in formula.inputs):
        raise GaotError("--round needs the inputs' ranges, which this file lacks; give a TABLE.")
    lows, highs = np.array([(v.low, v.high) for v in formula.inputs]).T
    X = np.random.default_rng(0).uniform(lows, highs, (_ROUNDING_POINTS, len(lows)))
    exact = formula.predict(X)
    # Against targets at ± gap, the squared error is gap² + change², so √2 allows a change of gap.
    gap = _ROUNDING_SHARE * exact.std()
    rows = np.r_[X, X], np.r_[exact + gap, exact - gap], np.ones(2 * len(X))
    data = training_data(*rows, formula.inputs, formula.output, bounds=None)
    data = replace(data, inputs=formula.inputs, output=formula.output)
    return round_formula(formula, data, regularised=True, tolerance=2**0.5 - 1)


def _warnings(network: Network, formula: Formula, data: Measurements | None) -> Iterator[str]:
    if is_known_bad := "warning" in network.about:
        yield network.about["warning"]
    elif not network.input_scaling:
        yield (
            "The file holds no scaling of the inputs. If they were scaled for training, this "
            "formula needs them scaled in the same way."
        )
    if data is None:
        return
    error, spread = error_measures(data.y, formula.predict(data.X))["rmse"], data.y.std(ddof=0)
    if error >= spread > 0:
        hint = " Check the order of the inputs, their units and the scaling."
        mean = quantity(spread, formula.output.unit)
        yield f"It does no better than guessing the mean ({mean}).{hint * (not is_known_bad)}"
    shares = {name: rows.mean() for name, rows in formula.outside_range(data.X).items()}
    if strays := [f"{name} ({share:.0%})" for name, share in shares.items() if share > 0.25]:
        yield f"Many rows lie outside the network's range of {listing(strays)}."
