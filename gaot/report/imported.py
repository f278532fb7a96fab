"""An imported network in words and files."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path

from gaot.report.diagrams import draw_network
from gaot.report.findings import Findings, findings_on
from gaot.report.folders import whole_folder
from gaot.report.joint import fill_joint
from gaot.report.results import fill_folder
from gaot.report.summaries import suspect_lines, wrapped
from gaot.report.tables import error_table, headline, quantity
from gaot.studies.imported import ROUNDING_SHARE, Imported
from gaot.studies.sample import Sample
from gaot_formulas import Formula
from gaot_formulas.exports import legend
from gaot_formulas.learning.measures import error_measures
from gaot_formulas.names.naming import listing
from netexport.network import Network

_MOST_DRAWN_WEIGHTS = 2000


def imported_findings(result: Imported) -> Findings:
    network, sample = result.network, result.sample
    procedure = ["The weights are exact: nothing was fitted or rounded."]
    if result.is_rounded:
        procedure = [
            f"The weights were rounded. Across the valid ranges that moves the result by about "
            f"{ROUNDING_SHARE:.1%} of its standard deviation, or less."
        ]
    if sample and "warning" not in network.about:
        procedure.append("If the network was trained on these rows, it will do worse on new ones.")
    is_small = sum(layer.weights.size for layer in network.layers) <= _MOST_DRAWN_WEIGHTS
    return replace(
        findings_on(result.formula, sample) if sample else Findings(),
        warnings=list(_warnings(network, result.formula, sample)),
        procedure=procedure,
        drawings={"network": partial(draw_network, network)} if is_small else {},
    )


def imported_lines(result: Imported, width: int) -> Iterator[str]:
    """For the terminal. Equations with every digit are long, and are left to the files."""
    formula, findings = result.formula, imported_findings(result)
    if result.sample:
        yield from (*findings.reading, "", *suspect_lines(result.sample, width))
    sizes = formula.about.get("network", "")
    title = f"{legend.titled(formula.output)}: {formula.about['method']} {sizes}"
    yield from (legend.one_line(title, 200), "")
    yield from (f"  {line}" for line in legend.table_lines(formula, {}))
    if errors := error_table(formula, findings):
        yield from ("", *wrapped([headline(formula, findings)], width), "")
        yield from (f"  {line}" for line in errors.lines())
    yield from ("", *wrapped(findings.procedure, width))
    yield from wrapped(findings.warnings, width, "Warning: ")


def save(results: Sequence[Imported], folder: str | PathLike[str], overwrite: bool) -> list[Path]:
    """Writes each output's files, into a folder of its own if there are several; lists those."""
    # Numbered, as symbols that differ only in case would be one folder on Windows.
    names = [f"{k}-{result.formula.output.symbol}" for k, result in enumerate(results, start=1)]
    parts = [(result.formula, imported_findings(result)) for result in results]
    with whole_folder(folder, overwrite, "import") as scratch:
        if parts[1:]:
            fill_joint(scratch, dict(zip(names, parts, strict=True)))
        else:
            fill_folder(scratch, *parts[0])
    return [Path(folder, name) for name in (names if parts[1:] else [""])]


def _warnings(network: Network, formula: Formula, sample: Sample | None) -> Iterator[str]:
    if is_known_bad := "warning" in network.about:
        yield network.about["warning"]
    elif not network.input_scaling:
        yield (
            "The file holds no scaling of the inputs. If they were scaled for training, this "
            "formula needs them scaled in the same way."
        )
    if sample is None:
        return
    X, y = sample.used_table
    error, spread = error_measures(y, formula.predict(X))["rmse"], y.std(ddof=0)
    if error >= spread > 0:
        hint = " Check the order of the inputs, their units and the scaling."
        mean = quantity(spread, formula.output.unit)
        yield f"It does no better than guessing the mean ({mean}).{hint * (not is_known_bad)}"
    shares = {name: rows.mean() for name, rows in formula.outside_range(X).items()}
    if strays := [f"{name} ({share:.0%})" for name, share in shares.items() if share > 0.25]:
        yield f"Many rows lie outside the network's range of {listing(strays)}."
