"""gaot design"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gaot_formulas.errors import GaotError

if TYPE_CHECKING:
    from gaot.design import Design


def command(
    formulas: Annotated[
        list[Path],
        typer.Argument(metavar="FORMULA...", help="Result folders, or formula.json files."),
    ],
    near: str | None,
    anywhere: bool,
    out: Path | None,
    overwrite: bool,
    **settings: Any,
) -> None:
    """Find the cheapest mixes that meet goals for one or more formulas.

    Put quotes around each goal and limit, or the shell takes > for a file.
    """
    from gaot.design import GoalsNotMet, design_mix
    from gaot.report.folders import check_file
    from gaot.tables.reading import read_table
    from gaot.tables.writing import writable_suffix, write_table
    from gaot_formulas import Formula

    if near and anywhere:
        raise GaotError("Give --near or --anywhere, not both.")
    if out:
        writable_suffix(out)
        check_file(out, overwrite, [near, *formulas])
    mixes = read_table(near) if near else "anywhere" if anywhere else None
    try:
        design = design_mix([Formula.load(path) for path in formulas], near=mixes, **settings)
    except GoalsNotMet as failure:
        if failure.nearest:
            _print(failure.nearest, ["Nearest"])
        raise
    _print(design, [f"Mix {number}" for number in design.mixes.index])
    if out:
        write_table(design.with_units(), out, design.result_count)
        typer.echo(f"Wrote {out}")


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
