"""Buffers, DataFrames and transposed tables, and cells that are not what they seem."""

import io

import numpy as np
import pandas as pd
import pytest

from gaot import GaotError, TableOptions, read_table
from gaot.tables.reading import open_table
from gaot_formulas.errors import Question

TEXT = "Größe (mm)\tMix\tb\n1,5\tA\t2\n2,5\tB\t\n"


def opened(source, **options):
    return open_table(source, TableOptions(**options))


def csv(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


def workbook():
    pd.read_csv(io.StringIO(TEXT), sep="\t", decimal=",").to_excel(
        saved := io.BytesIO(), index=False
    )
    return saved


@pytest.mark.parametrize(
    "source",
    [TEXT, io.StringIO(TEXT), TEXT.encode("utf-16"), io.BytesIO(TEXT.encode()), workbook()],
    ids=["text", "text buffer", "bytes", "byte buffer", "workbook"],
)
def test_a_buffer_reads_as_its_file_does_and_can_be_read_again(source, tmp_path):
    (path := tmp_path / "t.txt").write_text(TEXT, encoding="utf-8")
    for _ in range(2):
        pd.testing.assert_frame_equal(read_table(source), read_table(path))


@pytest.mark.parametrize(
    "source", [b"", "\n", 3, pd.DataFrame(), b"PK\x03\x04 cut short"], ids=repr
)
def test_what_holds_no_table(source):
    with pytest.raises(GaotError):
        read_table(source)


def test_a_dataframe():
    frame = pd.DataFrame(
        {
            "Water (kg/m3)": pd.array([180, None, 200], "Int64"),
            "Stone": pd.Categorical(["round", None, "crushed"]),
            "Grade": pd.Categorical([1, 2, 1]),
            "Cast": pd.to_datetime(["2024-01-31", None, "2024-02-01"]),
            "Slag": [80, "-", "n/a"],
            "Cured": [True, False, True],
        },
        index=pd.Index(["M1", "M2", "Total"], name="Mix"),
    )
    before, table = frame.copy(), opened(frame)
    assert [n for n, c in table.columns.items() if c.is_text] == ["Mix", "Stone", "Grade", "Cast"]
    assert [c.filled.sum() for c in table.columns.values()] == [3, 2, 2, 3, 2, 1, 3]
    assert table.columns["Slag"].dashes.tolist() == [False, True, False]
    assert table.to_frame().attrs["units"] == {"Water (kg/m3)": "kg/m3"}
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("others", [[], ["–", "nil", "?", "NA", "-7"]])
@pytest.mark.parametrize("delimiter", [",", ";"])
def test_a_column_remembers_its_kinds_of_gap(others, delimiter):
    cells = ["-1.5", "", "-", "n/a", "#N/A", *others]
    text = f"a{delimiter}b\n" + "".join(f"{k}{delimiter}{cell}\n" for k, cell in enumerate(cells))
    column = opened(text, missing=[-7]).columns["b"].rows(slice(1, None))
    kinds = np.select([column.blanks, column.dashes, column.unknowns], list("bdu"), "")
    assert "".join(kinds) == "bduudduuu"[: len(cells) - 1]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("reference number", ["A100", *range(200, 209)]),
        ("Quelle", ["A100", "A100", "B-7", *range(200, 207)]),
        ("Year", ["1998-1999", *range(2001, 2010)]),
        ("Publish Year", ["in press", *range(2001, 2010)]),
        ("Published", ["1998/99", "2005a", *range(2001, 2009)]),
    ],
)
def test_codes_among_numbers_make_a_column_text(name, cells):
    frame = read_table(csv(**{name: cells, "a": np.arange(10) ** 2, "b": np.arange(10) ** 3}))
    assert frame[name].tolist() == list(map(str, cells))


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("Water", ["A100", *range(200, 209)]),
        ("Water", ["1O5", "2O0", "21O", *range(200, 207)]),
        ("Slump", ["150-160", "170-180", "100-120", *range(200, 207)]),
        ("Slump", ["collapse", "shear", "shear", *range(200, 207)]),
        ("Density", ["1950-2000", *range(2001, 2010)]),
        ("Age in years", ["1-2", *range(3, 12)]),
    ],
)
def test_words_among_measurements_are_reported(name, cells):
    with pytest.raises(GaotError, match=f"Row 2, column '{name}'"):
        read_table(csv(**{name: cells, "a": np.arange(10) ** 2, "b": np.arange(10) ** 3}))


@pytest.mark.parametrize(
    ("last", "rows"),
    [("18,54", 10), ("18,53.8", 9), (",54", 9), ("\n18,54", 9), ("163,484", 9)],
)
def test_a_last_row_near_the_means_is_a_test_unless_it_looks_otherwise(last, rows):
    text = csv(x=[3, 34, 4, 11, 5, 39, 29, 19, 19], y=[10, 102, 11, 32, 16, 116, 87, 58, 52])
    assert len(read_table(text + last)) == rows


@pytest.mark.parametrize("corner", ["Mix,A,B,C", ",25 Hz,10 Hz,5 Hz", "Test,1,2,3"])
def test_tests_in_columns(corner):
    text = f"{corner}\nModulus (MPa),6000,5100,4500\nPhase,15.5,-,17\nStrain,95,97,96\n"
    with pytest.raises(Question, match=r"tests seem to be in columns.*transpose=True"):
        opened(text).find("modulus")
    frame = read_table(text, transpose=True)
    assert frame["Modulus (MPa)"].tolist() == [6000, 5100, 4500]
    assert frame["Phase"].isna().tolist() == [False, True, False]
    assert read_table(text, transpose=True, cell_range="A3:C4")["Strain"].tolist() == [95, 97]
    with pytest.raises(GaotError, match="cell C4"):
        read_table(text.replace("97", "high"), transpose=True)


def test_an_assumed_encoding_is_named():
    saved = "ρ,σn,τ\n0.41,1.75,4.69\n0.29,1.7,3.57\n".encode("gbk")
    assert "Windows-1252" in " ".join(opened(saved).summary())
    with pytest.raises(GaotError, match=r"no column 'τ'.*Windows-1252.*encoding='gbk'"):
        opened(saved).find("τ")
    assert opened(saved, encoding="gbk").notes == opened(TEXT.encode()).notes == ()


def test_a_header_on_two_lines_has_no_unit_unless_it_is_one():
    frame = read_table('"Publish\nYear","Water\nkg/m3"\n2001,180\n2005,190\n')
    assert frame.attrs["units"] == {"Water kg/m3": "kg/m3"}


@pytest.mark.parametrize("cells", ["411.0,2.0,58.6", "411,2,58", "411,,0.5", "411,200,580"])
def test_a_label_that_ends_in_a_number_does_not_make_spaces_the_delimiter(cells):
    text = "Mix code,Cement (kg),Slag (kg),fc (MPa)\n" + "".join(
        f"Trial {k},{cells}\n" for k in (1, 2, 3)
    )
    assert read_table(io.StringIO(text)).iloc[:, 1].tolist() == [411] * 3
