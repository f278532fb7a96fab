"""gaot export"""

from pathlib import Path
from typing import Annotated, Any

import typer

from gaot.cli.common import FORMULA_HELP
from gaot.tables.options import ReadOptions
from gaot_formulas.errors import GaotError, spell


def command(
    sources: Annotated[
        list[Path],
        typer.Argument(metavar="FORMULA...", help=f"{FORMULA_HELP} Several may be given."),
    ],
    options: ReadOptions,
    to: str,
    out: Path | None,
    overwrite: bool,
    **given: Any,
) -> None:
    """Write formulas for a spreadsheet, a program or a document.

    Text is printed unless you give --out. A workbook or Word file goes beside FORMULA.
    Several results go into one file, with one set of inputs.
    """
    from gaot.methods.choices import export_keywords, exports_taking
    from gaot.report.folders import check_file
    from gaot_formulas.exports import TARGETS, find_target
    from gaot_formulas.sources import formula_files, load_formulas

    kind = find_target(to)
    for name in given:
        if kind not in (takers := exports_taking(name)):
            raise GaotError(f"{spell(name)} is for --to {' or '.join(takers)}, not {kind}.", name)
    given = export_keywords(given)
    data, target = given.get("data"), given.get("target")
    if not data and (target or options != ReadOptions()):
        raise GaotError("The options for reading a table need --data TABLE.")
    files = [file for source in sources for file in formula_files(source)]
    formulas, export = load_formulas(files), TARGETS[kind]
    is_named = out is not None
    if not export.is_text:
        out = out or _beside(sources, export.suffix)
    if out:
        check_file(out, overwrite, [*files, data], is_named)
        if not export.is_text and out.suffix.lower() != export.suffix:
            raise GaotError(f"The name of this file must end in {export.suffix}.")

    if out and kind == "matlab":
        # MATLAB calls a function by the name of its file.
        given.setdefault("name", out.stem)
    if data:
        from gaot.verify.measurements import read_validations

        validations, lines = read_validations(formulas, data, target, options)
        typer.echo("\n".join(lines))
        given = {"validation": validations}
    if out:
        export.write_several(formulas, out, **given)
        typer.echo(f"Wrote {out}")
    else:
        # As bytes, so that a file made by redirection is UTF-8 on Windows too.
        typer.echo(export.render_several(formulas, **given).rstrip("\n").encode())
    if kind == "excel":
        from gaot_formulas.exports.spreadsheet.pasted import instructions_for_several

        typer.echo("\n" + "\n".join(instructions_for_several(formulas, **given)), err=True)


def _beside(sources: list[Path], suffix: str) -> Path:
    """Ready formulas, and those from several places, go to the current folder."""
    from gaot_formulas.sources import is_ready

    source = sources[0]
    if sources[1:]:
        return Path(f"formulas{suffix}")
    if is_ready(source) or not source.is_dir():
        return source.with_suffix(suffix)
    return source / f"formula{suffix}"
