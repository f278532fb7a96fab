"""What the user takes away: the result folder, single exports, and the command."""

import hashlib
import json
import os
import shutil
import time
from pathlib import Path
from urllib.parse import quote

from gaot.app.jobs.stored import Result, entry_of, formulas_of, results_of
from gaot.app.store import Work
from gaot.app.values import Json, keywords_of, rows_of, spelled_for, values_of
from gaot.methods.choices import export_keywords, exports_taking
from gaot.options import as_flags, command_line
from gaot.report.folders import whole_folder
from gaot.report.joint import fill_joint
from gaot.report.page import alone
from gaot.report.results import write_results
from gaot.runs.store import code_version
from gaot.targets import Fits
from gaot_formulas import Formula
from gaot_formulas.errors import spelling
from gaot_formulas.exports import TARGETS
from gaot_formulas.exports.spreadsheet.pasted import instructions_for_several
from gaot_formulas.files import write_text
from gaot_formulas.sources import formula_files

_OUT, _KEPT = "results", 4


def link(work: Work, path: Path) -> str:
    return f"files/{work.id}/{quote(path.relative_to(work.out).as_posix())}"


def new_folder(work: Work, purpose: str) -> Path:
    """The last few for that purpose stay, since other tabs may link to them."""
    work.out.mkdir(exist_ok=True)
    for old in sorted((work.out / purpose).glob("*-*"))[:-_KEPT]:
        shutil.rmtree(old, ignore_errors=True)
    (folder := work.out / purpose / f"{time.time_ns()}-{os.getpid()}").mkdir(parents=True)
    return folder


def page_link(work: Work, page: Path) -> str:
    """To a copy of a page that works without the other files of its folder."""
    write_text(copy := page.with_stem("alone"), alone(page.read_text("utf-8")))
    return link(work, copy)


def folder(work: Work) -> Json:
    """The same folder as the command writes, made once for each choice of formulas."""
    entry, results = entry_of(work), results_of(work)
    upload = [work.files.get("import"), work.texts("import")]
    choice = json.dumps([entry.number, entry.taken, upload, code_version()])
    mark = hashlib.sha256(choice.encode()).hexdigest()[:16]
    if not (path := next((done.parent for done in work.out.glob(f"{_OUT}/*/{mark}")), None)):
        path = new_folder(work, _OUT)
        # These files are handed on, to people who may have only the command.
        with spelling(as_flags):
            _write(results, path / _OUT)
        shutil.make_archive(str(path / _OUT), "zip", path / _OUT)
        (path / mark).touch()
    files = path / _OUT
    own = [file.with_name("report.html") for file in formula_files(files)] if results[1:] else []
    return {
        "Workbook": link(work, files / "formula.xlsx"),
        "Report": page_link(work, files / "report.html"),
        "Calculator": link(work, files / "calculator.html"),
        "Everything": link(work, files.with_suffix(".zip")),
        "reports": [(page.parent.name, page_link(work, page)) for page in own],
        "has_tests": any(result.fit or result.given.sample for result in results),
    }


def _write(results: list[Result], path: Path) -> None:
    fits = {result.formula.output.name: result.fit for result in results if result.fit}
    if len(fits) == len(results):
        (Fits(fits) if results[1:] else next(iter(fits.values()))).save(path)
    elif results[1:]:
        named = {f"{k}-{r.formula.output.symbol}": r for k, r in enumerate(results, 1)}
        with whole_folder(path) as scratch:
            fill_joint(scratch, {name: (r.formula, r.findings) for name, r in named.items()})
    else:
        write_results(path, results[0].formula, results[0].findings)


@spelled_for("export")
def export(work: Work, kind: str) -> Json:
    formulas, target = formulas_of(work), TARGETS[kind]
    keys = [key for key, row in rows_of("export").items() if kind in exports_taking(row.name)]
    given = keywords_of("export", {key: work.texts("export").get(key, []) for key in keys})[1]
    given = export_keywords(given)
    if kind == "excel" and given.get("form") == "lambda":
        given.pop("percent_cells", None)
    elif kind == "excel" and not given.keys() & {"cells", "table"}:
        given["cells"] = _own_cells(work, formulas)
    if kind == "matlab":  # MATLAB calls a function by the name of its file.
        given.setdefault("name", "formula")
    text = target.render_several(formulas, **given) if target.is_text else ""
    name = given["name"] if kind == "matlab" else "formula"
    path = new_folder(work, f"export-{kind}") / f"{Path(name).name}{target.suffix}"
    target.write_several(formulas, path, **given)
    lines = instructions_for_several(formulas, **given) if kind == "excel" else []
    return {"text": text, "lines": lines, "file": link(work, path)}


def _own_cells(work: Work, formulas: list[Formula]) -> dict[str, str] | None:
    cells = entry_of(work).sheet.get("cells", {})
    names = {v.category.column if v.category else v.name for f in formulas for v in f.used_inputs}
    return {name: cells[name] for name in names} if names and names <= cells.keys() else None


def commands(work: Work) -> list[str]:
    """To be run in the folder that holds the table."""
    entry = entry_of(work)
    if entry.origin == "opened" and work.kind == "network":
        files = [Path(file).name for file in (work.source, work.file("import")) if file]
        return [command_line("import", files, values_of("import", work.texts("import")))]
    if not entry.is_search:
        return entry.commands
    test = [Path(entry.request.test).name] if entry.request.test else []
    values = values_of("fit", {"test": test} | entry.in_force | {"out": [_OUT]})
    lines = [command_line("fit", [Path(entry.request.source).name], values)]
    fits = Fits({r.formula.output.name: r.fit for r in results_of(work) if r.fit})
    for target, name in fits.folders.items():
        if (fit := fits.results[target]).chosen.role != "recommended":
            place = f"{_OUT}/{name}" if len(fits.results) > 1 else _OUT
            lines.append(command_line("take", [place, fit.taken], {}))
    return lines
