"""gaot design"""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gaot.cli.table_options import assignments

if TYPE_CHECKING:
    from gaot.design import Design


def _many(flag: str, metavar: str, text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=text)


def command(
    formulas: Annotated[
        list[Path],
        typer.Argument(metavar="FORMULA...", help="Result folders, or formula.json files."),
    ],
    goals: Annotated[
        list[str], _many("--goal", "TEXT", 'Such as "Slump=18..22" or "fc>=40". Repeatable.')
    ],
    cost: Annotated[
        list[str] | None, _many("--cost", "C=0.11,...", "The price of a unit of each ingredient.")
    ] = None,
    co2: Annotated[list[str] | None, _many("--co2", "C=0.9,...", "The same for CO2.")] = None,
    minimise: Annotated[
        str | None, _many("--minimise", "WHAT", "cost or co2, where both are given.")
    ] = None,
    fixed: Annotated[
        list[str] | None, _many("--fix", "t=28,...", "Hold an input at a value.")
    ] = None,
    limits: Annotated[
        list[str] | None,
        _many("--limit", "TEXT", 'Such as "C=250..400" or "W/(C+S+F)<=0.5". Repeatable.'),
    ] = None,
    at_band_edge: Annotated[
        bool, typer.Option("--band-edge", help="The whole error band must meet each goal.")
    ] = False,
    near: Annotated[
        str | None, _many("--near", "TABLE", "Also stay near the mixes in this table.")
    ] = None,
    anywhere: Annotated[
        bool, typer.Option("--anywhere", help="Allow mixes unlike any that was measured.")
    ] = False,
    count: Annotated[int, _many("--count", "N", "The number of mixes.")] = 3,
    exact: Annotated[bool, typer.Option("--exact", help="Do not round the amounts.")] = False,
    out: Annotated[Path | None, _many("--out", "FILE", "Write the mixes as .csv or .xlsx.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace FILE.")] = False,
) -> None:
    """Find the cheapest mixes that meet goals for one or more formulas.

    Put quotes around each goal and limit, or the shell takes > for a file.
    """
    from gaot.design import GoalsNotMet, design_mix
    from gaot.tables.reading import read_table
    from gaot.tables.writing import writable_suffix, write_table
    from gaot_formulas import Formula, GaotError, progress

    if near and anywhere:
        raise GaotError("Give --near or --anywhere, not both.")
    if out and near and out.exists() and Path(near).exists() and out.samefile(near):
        raise GaotError(f"{out} is the table that is being read; give --out another name.")
    if out and writable_suffix(out) and out.exists() and not overwrite:
        raise GaotError(f"{out} exists already. Give another name, or add --overwrite.")
    try:
        with progress.showing(True):
            design = design_mix(
                [Formula.load(path) for path in formulas],
                goals,
                cost=_pairs(cost),
                co2=_pairs(co2),
                minimise=minimise,
                fixed=_pairs(fixed),
                limits=limits or (),
                at_band_edge=at_band_edge,
                near=read_table(near) if near else "anywhere" if anywhere else None,
                count=count,
                rounded=not exact,
            )
    except GoalsNotMet as failure:
        if failure.nearest:
            _print(failure.nearest, ["Nearest"])
        raise
    _print(design, [f"Mix {number}" for number in design.mixes.index])
    if out:
        write_table(design.with_units(), out, design.result_count)
        typer.echo(f"Wrote {out}")


def _pairs(texts: list[str] | None) -> dict[str, str]:
    """From "C=0.11,W=0". A comma parts two pairs only where a name and = follow it."""
    parts = (re.split(r",(?=[^,=]*[^\d\s,=][^,=]*=)", text) for text in texts or ())
    return assignments([pair for pairs in parts for pair in pairs])


def _print(design: "Design", headings: list[str]) -> None:
    from gaot_formulas.exports.legend import one_line

    rows, table = [["", *headings]], design.with_units()
    amounts = table.shape[1] - design.result_count
    for k, (name, values) in enumerate(table.items()):
        # Amounts are shown in full, because they are what was checked.
        style = ".12g" if k < amounts else ".4g"
        texts = (v if isinstance(v, str) else f"{float(format(v, style)):.12g}" for v in values)
        rows.append([one_line(text) for text in (str(name), *texts)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for k, (label, *cells) in enumerate(rows):
        numbers = (cell.rjust(width + 3) for cell, width in zip(cells, widths[1:], strict=True))
        gap = "\n" * (k == amounts + 1)
        typer.echo(gap + label.ljust(widths[0]) + "".join(numbers))
    for note in design.notes:
        typer.echo(one_line(note))
