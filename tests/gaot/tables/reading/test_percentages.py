"""A workbook's percentages, against the CSV file that LibreOffice saves of it."""

import subprocess

import openpyxl
import pandas as pd
import pytest

from gaot import read_table
from gaot_formulas.errors import Question
from outside import program

FRACTIONS = [0.019, 0.001, 0.029, 0.007, -0.011, 0, 1.15]
SHOWN = [1.9, 0.1, 2.9, 0.7, -1.1, 0, 115]


def save(path, **columns):
    """Each column is a list of values with their formats. The table starts in B3."""
    book = openpyxl.Workbook()
    book.active["A1"] = "Cover"
    sheet = book.create_sheet("Tests")
    for k, (name, cells) in enumerate(columns.items(), 2):
        sheet.cell(3, k, name)
        for row, (value, number_format) in enumerate(cells, 4):
            sheet.cell(row, k, value).number_format = number_format
    book.save(path)
    return path


def test_every_kind_of_file_gives_what_is_shown(tmp_path):
    path = save(
        tmp_path / "t.xlsx",
        plain=[(k * k, "General") for k in range(7)],
        fibre=[(v, "0.0%") for v in FRACTIONS],
        varied=list(zip(FRACTIONS, ["0.00%", "[Red]0.0 %"] * 4, strict=False)),
        literal=list(zip(SHOWN, ['0.0"%"', r"0.0\%", '0.0" %"'] * 3, strict=False)),
        equal=[(0.07, "0%")] * 5 + [(None, "0%"), ("-", "0%")],
        derived=[(f"=C{row}", "0.0%") for row in range(4, 11)],
    )
    office = [program("soffice"), f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"]
    for kind in ("xlsx", "xls", "ods", "csv:Text - txt - csv (StarCalc):44,34,76,,,,,,true,,,2"):
        command = [*office, "--headless", "--convert-to", kind, "--outdir", tmp_path / "out", path]
        subprocess.run(command, check=True, capture_output=True)
    saved = list((tmp_path / "out").iterdir())
    assert len(saved) == 4
    for file in saved:
        frame = read_table(file)
        for name in ("fibre", "varied", "literal", "derived"):
            assert frame[name].tolist() == SHOWN, (file.name, name)
        assert frame["equal"].dropna().tolist() == [7] * 5
        assert frame.attrs["units"]["fibre"] == "%"
        assert "plain" not in frame.attrs["units"]


def mixed(tmp_path, bare):
    cells = [(0.019, "0.0%"), (0.005, "0.0%"), (0.03, "0.0%"), *((v, "General") for v in bare)]
    others = [(k * k, "General") for k in range(len(cells))]
    text = pd.DataFrame({"a": [k for k, _ in others], "fibre": ["1.9%", "0.5%", "3%", *bare]})
    return save(tmp_path / "t.xlsx", a=others, fibre=cells), text.to_csv(index=False)


@pytest.mark.parametrize(
    ("bare", "meant"),
    [([2.5, 0], [2.5, 0]), ([0.025, 0.011], [2.5, 1.1]), ([0.025, 1.5], [2.5, 1.5])],
)
def test_cells_without_the_format_follow_the_others(bare, meant, tmp_path):
    for source in mixed(tmp_path, bare):
        assert read_table(source)["fibre"].tolist() == [1.9, 0.5, 3, *meant]


def test_a_bare_number_that_fits_either_way_is_asked_about(tmp_path):
    for source in mixed(tmp_path, [0.12]):
        with pytest.raises(Question, match=r"holds 0.12.*percents.*fractions"):
            read_table(source)
        assert read_table(source, percents=["fibre"])["fibre"].tolist() == [1.9, 0.5, 3, 0.12]
        as_fractions = read_table(source, fractions=["fibre"])
        assert as_fractions["fibre"].tolist() == [0.019, 0.005, 0.03, 0.12]
        assert not as_fractions.attrs["units"]
