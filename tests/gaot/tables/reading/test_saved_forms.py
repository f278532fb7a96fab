"""The slump table, saved in every way that a lab saves it, reads as the clean file does."""

import csv
import io
import subprocess
from importlib.resources import files

import numpy as np
import openpyxl
import pytest

from gaot import TableOptions, load_dataset, load_measurements, read_table
from gaot.methods.regression import PolynomialRegressor
from outside import program

HEADER, *BODY = csv.reader((files("gaot_data") / "slump.csv").read_text("utf-8").splitlines())
NAMES = [name.split(" (")[0] for name in HEADER]
UNITS = [name.split(" (")[1][:-1] for name in HEADER]
NUMBERS = np.array(BODY, dtype=float)
CLEAN = [HEADER, *BODY]
GROUPS = ["Binder", "", "", "Liquids", "", "Aggregates", "", "Results", "", ""]


def text(rows, delimiter=",", end="\n", **options):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter, lineterminator=end, **options).writerows(rows)
    return buffer.getvalue()


def spelled(thousands, decimal):
    marks = str.maketrans({",": thousands, ".": decimal})
    return [HEADER, *([f"{value:,g}".translate(marks) for value in row] for row in NUMBERS)]


def statistic(function, digits=2):
    return [f"{value:.{digits}f}" for value in function(NUMBERS, axis=0)]


def with_ids(rows, *foot):
    return [["Mix", *rows[0]], *([f"M{k}", *row] for k, row in enumerate(rows[1:])), *foot]


def beside(rows, scratch):
    return [[*row, "", *scratch.get(k, ["", ""])] for k, row in enumerate(rows)]


LAYOUTS = {
    "clean": CLEAN,
    "title": [["Slump tests, spring series"], [], *CLEAN],
    "title touching the header": [["Slump tests"], *CLEAN],
    "details": [["Operator", "J. Smith"], ["Temperature", "21"], ["Job", "4471"], [], *CLEAN],
    "instrument's heading": [*([f"Setting {k}", str(k)] for k in range(90)), *CLEAN],
    "numbers above": [[str(k) for k in range(1, 11)], *CLEAN],
    "groups": [GROUPS, *CLEAN],
    "units row": [NAMES, UNITS, *BODY],
    "numbered columns": [HEADER, [str(k) for k in range(1, 11)], *BODY],
    "units in brackets": [NAMES, [f"[{unit}]" for unit in UNITS], *BODY],
    "title, groups and units": [["Trial mixes"], [], GROUPS, NAMES, UNITS, *BODY],
    "names merged down": [
        [*HEADER[:5], "Aggregate", "", *HEADER[7:]],
        [*[""] * 5, *HEADER[5:7], "", "", ""],
        *BODY,
    ],
    "most names under groups": [
        [HEADER[0], "Additions", "", *GROUPS[3:]],
        ["", *HEADER[1:]],
        *BODY,
    ],
    "empty rows": [HEADER, [], *BODY[:9], [""] * 10, [], *BODY[9:], [""] * 10],
    "empty columns": [["", *row[:3], "", *row[3:7], "", "", *row[7:], ""] for row in CLEAN],
    "section titles": [HEADER, ["Series A"], *BODY[:50], ["Series B"], *BODY[50:]],
    "header again": [*CLEAN[:60], HEADER, *CLEAN[60:]],
    "footnote": [*CLEAN, [], ["* measured after 10 minutes"]],
    "total": with_ids(CLEAN, ["Total", *statistic(np.sum)]),
    "total among numbers": [*CLEAN, ["Total", *statistic(np.sum)[1:]]],
    "mean on top": [["Mix", *HEADER], ["Mean", *statistic(np.mean)], *with_ids(CLEAN)[1:]],
    "bare total": [*CLEAN, statistic(np.sum)],
    "bare statistics": [*CLEAN, [], statistic(np.mean, 1), statistic(np.std), statistic(np.max)],
    "labelled statistics": with_ids(
        CLEAN, ["Average", *statistic(np.mean)], ["Std. dev.", *statistic(np.std)], ["Done by me"]
    ),
    "scratch": beside(CLEAN, {0: ["mean", "18.05"], 1: ["sd", "8.75"], 5: ["check", "?"]}),
    "scratch with names": beside(CLEAN, {0: ["Figure", "Value"], 1: ["mean", "18.05"]}),
    "scratch on every row": beside(CLEAN, {k: [f"{k * 0.37:g}", "2"] for k in range(1, 104)}),
    "scratch touching": [[*HEADER, ""], *([*row, f"{len(row[0])}.5"] for row in BODY)],
    "repeated names": [[*HEADER, "Note", "Note"], *([*row, "fine", "ok"] for row in BODY)],
    "row numbers, dates and constants": [
        ["", "Date", "Temperature", *HEADER],
        *([str(k), f"{k % 28 + 1}.03.2024", "20", *row] for k, row in enumerate(BODY)),
    ],
    "mostly empty column": [[*HEADER, "Air"], [*BODY[0], "2"], [*BODY[1], "3"], *BODY[2:]],
    "units in cells": [NAMES, *([f"{c} {u}" for c, u in zip(r, UNITS, strict=True)] for r in BODY)],
}
TEXTS = {
    "semicolons": text(CLEAN, ";").encode(),
    "tabs": text(CLEAN, "\t").encode(),
    "bars": text(CLEAN, "|").encode(),
    "spaces, quoted names": text(CLEAN, " ").encode(),
    "aligned": "\n".join("".join(f"{cell:>24}" for cell in row) for row in CLEAN).encode(),
    "aligned, decimal commas": text(spelled("", ","), " ").encode(),
    "lined up with tabs": (
        "\t".join(HEADER) + "\n" + text(BODY, "\t").replace("\t", "\t\t")
    ).encode(),
    "spaces and a total": text([*CLEAN, ["Total", *statistic(np.sum)], ["end"]], " ").encode(),
    "spaces after commas": "\n".join(", ".join(row) for row in CLEAN).encode(),
    "all quoted": text(CLEAN, quoting=csv.QUOTE_ALL).encode(),
    "sep line": ("sep=;\n" + text(CLEAN, ";")).encode(),
    "decimal commas": text(spelled("", ","), ";").encode(),
    "quoted decimal commas": text(spelled("", ",")).encode(),
    "1,040.5": text(spelled(",", ".")).encode(),
    "1.040,5": text(spelled(".", ","), ";").encode(),
    "1.040,5 with tabs": text(spelled(".", ","), "\t").encode(),
    "1 040,5": text(spelled("\u202f", ","), ";").encode(),
    "1'040.5": text(spelled("'", "."), ";").encode(),
    "byte-order mark": text(CLEAN).encode("utf-8-sig"),
    "UTF-16": text(CLEAN, "\t", "\r\n").encode("utf-16"),
    "Windows-1252": text(CLEAN, ";", "\r\n").encode("cp1252"),
    "old Mac line ends": text(CLEAN, end="\r").encode(),
    "names on two lines": text([[name.replace(" (", "\n(") for name in HEADER], *BODY]).encode(),
}


def save_workbook(path, rows):
    def typed(cell):
        try:
            return float(cell)
        except ValueError:
            return cell or None

    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append([typed(cell) for cell in row])
    workbook.save(path)
    return path


def assert_is_slump(path, **options):
    """Equal numbers, symbols and units are all that a method sees, so its formula is the same."""
    data = load_measurements(path, TableOptions(target="slump", **options))
    X, y = load_dataset("slump")
    np.testing.assert_array_equal(data.X, X)
    np.testing.assert_array_equal(data.y, y)
    for key in ("symbols", "units"):
        assert list(data.X.attrs[key].values()) == list(X.attrs[key].values())


@pytest.mark.parametrize("form", LAYOUTS)
def test_layout_in_a_text_file(form, tmp_path):
    width = max(map(len, LAYOUTS[form]))
    for rows in (LAYOUTS[form], [[*row, *[""] * (width - len(row))] for row in LAYOUTS[form]]):
        (tmp_path / "mixes.csv").write_text(text(rows), "utf-8")
        assert_is_slump(tmp_path / "mixes.csv")


@pytest.mark.parametrize("form", LAYOUTS)
def test_layout_in_a_workbook(form, tmp_path):
    assert_is_slump(save_workbook(tmp_path / "mixes.xlsx", LAYOUTS[form]))


@pytest.mark.parametrize("form", TEXTS)
def test_spelling(form, tmp_path):
    (tmp_path / "mixes.txt").write_bytes(TEXTS[form])
    assert_is_slump(tmp_path / "mixes.txt")


@pytest.mark.parametrize("suffix", ["xls", "ods"])
def test_other_workbook_formats(suffix, tmp_path):
    source = save_workbook(tmp_path / "mixes.xlsx", LAYOUTS["title, groups and units"])
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [program("soffice"), profile, "--headless", "--convert-to", suffix, source.name]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert_is_slump(source.with_suffix(f".{suffix}"))


@pytest.mark.parametrize("delimiter", [",", ";", " "])
def test_no_header(delimiter, tmp_path):
    (tmp_path / "mixes.txt").write_text(text([row[:8] for row in BODY], delimiter))
    for target in ("x8", "8", "H"):
        data = load_measurements(tmp_path / "mixes.txt", TableOptions(target=target))
        np.testing.assert_array_equal(data.X, NUMBERS[:, :7])
        np.testing.assert_array_equal(data.y, NUMBERS[:, 7])


def test_an_untidy_workbook_gives_the_formula_of_the_clean_table(tmp_path):
    rows = [["Trial mixes"], [], GROUPS, NAMES, UNITS, *BODY[::-1], [], statistic(np.mean)]
    path = save_workbook(tmp_path / "mixes.xlsx", rows)
    data = load_measurements(path, TableOptions(target="slump"))
    clean = PolynomialRegressor().fit(*load_dataset("slump")).formula_
    assert PolynomialRegressor().fit(data.X, data.y).formula_ == clean


def test_row_of_symbols(tmp_path):
    symbols = ["c", "s", "f", "w", "sp", "g", "sand", "h", "d", "fc"]
    path = save_workbook(tmp_path / "mixes.xlsx", [NAMES, symbols, UNITS, *BODY])
    data = load_measurements(path, TableOptions(target="h"))
    assert list(data.X) == NAMES[:7]
    assert list(data.X.attrs["symbols"].values()) == symbols[:8]
    assert list(data.X.attrs["units"].values()) == UNITS[:8]


def test_named_encoding(tmp_path):
    (tmp_path / "mixes.csv").write_bytes("水泥,坍落度\n300,20\n".encode("gbk"))
    assert list(read_table(tmp_path / "mixes.csv", encoding="gbk")) == ["水泥", "坍落度"]


def test_text_called_xls_and_range_of_a_text_file(tmp_path):
    rows = [["a", "b"], ["1", "2"], [], *(["x", *row] for row in CLEAN), ["x", *["9"] * 10]]
    (tmp_path / "mixes.xls").write_text(text(rows, "\t"), "utf-8")
    assert_is_slump(tmp_path / "mixes.xls", cell_range="$b$4:$K$107")


def test_sheets(tmp_path):
    path = save_workbook(tmp_path / "mixes.xlsx", CLEAN)
    workbook = openpyxl.load_workbook(path)
    workbook.create_sheet("Cover", 0).append(["Job", 4471])
    workbook.create_sheet("Second Series").append(["a", "b"])
    workbook["Second Series"].append([1, 2])
    workbook.save(path)
    assert_is_slump(path)
    for sheet in ("second series", 3, "3"):
        assert read_table(path, sheet).to_dict("list") == {"a": [1], "b": [2]}


def test_value_merged_over_rows_belongs_to_each(tmp_path):
    rows = [["Cement", "Age"], ["300", "7"], ["", "28"], ["350", "7"], ["", "28"]]
    workbook = openpyxl.load_workbook(save_workbook(tmp_path / "ages.xlsx", rows))
    workbook.active.merge_cells("A2:A3")
    workbook.save(tmp_path / "ages.xlsx")
    np.testing.assert_array_equal(
        read_table(tmp_path / "ages.xlsx").Cement, [300, 300, 350, np.nan]
    )
