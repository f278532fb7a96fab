import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gaot_formulas import GaotError
from netexport import load_network

TABLE = """\
# Table 3 of some paper
inputs: Water (kg/m³), Cement (kg/m³)
output: Slump (cm)
input min: 160 137
input max: 240 374
input scaled to: -1 1
output mean: 18.5
output std: 8

layer 1: tanh
 0.5  -1.25  0.1
-0.75  2     0.2
layer 2: purelin
 1.5  -0.5
bias: 0.25
"""
CELLS = [
    [cell.strip() for cell in line.replace(":", ",").split(",")]
    if line.startswith(("inputs", "output:", "#"))
    else [*line.split(":")[:-1], *line.split(":")[-1].split()]
    for line in TABLE.splitlines()
]
PADDED = [row + [""] * (4 - len(row)) for row in CELLS]


def by_hand(water, cement):
    w, c = (water - 200) / 40, (cement - 255.5) / 118.5
    first, second = np.tanh(0.5 * w - 1.25 * c + 0.1), np.tanh(-0.75 * w + 2 * c + 0.2)
    return 18.5 + 8 * (1.5 * first - 0.5 * second + 0.25)


def check(path):
    formula = load_network(path).to_formula()
    assert formula.predict({"Cement": 300, "Water": 170}) == pytest.approx(by_hand(170, 300))
    assert [(v.unit, v.low, v.high) for v in formula.inputs] == [
        ("kg/m³", 160, 240),
        ("kg/m³", 137, 374),
    ]
    assert formula.output.unit == "cm"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (TABLE, "utf-8"),
        (TABLE.replace("-", "−"), "utf-8-sig"),
        (TABLE.replace(".", ",").replace("-", "–").replace("\n", "\r\n"), "cp1252"),
        (TABLE.replace("0.5  -1.25  0.1", r"0.5& -1.25& 0.1\\"), "utf-8"),
        ("\n".join(",".join(row) for row in PADDED), "utf-8"),
        ("\n".join(";".join(row) for row in PADDED).replace(".", ","), "cp1252"),
        ("\n".join("\t".join(row) for row in PADDED), "utf-16"),
        ("\n".join(",".join(f'"{c}"' for c in row) for row in CELLS).replace(".", ","), "utf-8"),
    ],
    ids=["plain", "minus", "commas", "latex", "csv", "european csv", "tabs", "quoted"],
)
def test_as_people_type_and_save_it(text, encoding, tmp_path):
    (tmp_path / "w.csv").write_bytes(text.encode(encoding))
    check(tmp_path / "w.csv")


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in CELLS:
        book.active.append([float(c) if c.lstrip("-")[:1].isdigit() else c for c in row])
    book.save(tmp_path / "w.xlsx")
    check(tmp_path / "w.xlsx")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("input scaled to: -1 1", "", "how the inputs are scaled"),
        ("output mean: 18.5\noutput std: 8", "", "how the outputs are scaled"),
        ("output std: 8", "output std: 8\noutput scaling: none", "in one way"),
        ("output std: 8", "", "together"),
        ("output std: 8", "output std: 0", "above 0"),
        ("output std: 8", "output std: 8\noutput std: 8", "Line 9 .* second time"),
        ("240 374", "240", "Line 5 has 1 numbers"),
        ("240 374", "140 374", "above its"),
        ("  0.2\n", "\n", "Line 12 has 2 numbers, but line 11"),
        ("-1.25", "-l.25", "Line 11 holds '-l.25'"),
        ("bias: 0.25", "", "then its bias"),
        ("bias: 0.25", "bias: 1 2", "1 rows of weights but 2 biases"),
        ("tanh", "swish", "'swish'"),
        ("input min", "input low", "Line 4 starts with 'input low'"),
        ("# Table", "Table", "start a comment with #"),
        ("layer", "level", "no weight table"),
    ],
)
def test_mistakes_name_their_place(old, new, message, tmp_path):
    (tmp_path / "w.txt").write_text(TABLE.replace(old, new), encoding="utf-8")
    with pytest.raises(GaotError, match=message):
        load_network(tmp_path / "w.txt")


numbers = st.floats(allow_nan=False, allow_infinity=False)


@given(st.lists(numbers, min_size=2, max_size=6), st.sampled_from([" ", ",", ", ", "\t", ";"]))
def test_numbers_are_read_exactly(tmp_path_factory, row, separator):
    path = tmp_path_factory.mktemp("table") / "w.txt"
    heading = "input scaling: none\noutput scaling: none\nlayer: linear\n"
    path.write_text(heading + separator.join(map(repr, row)))
    (layer,) = load_network(path).layers
    assert [*layer.weights[0], *layer.biases] == row


@given(st.integers(0, len(TABLE)), st.integers(0, 30), st.text('0.,:;-e \n"#layer', max_size=5))
def test_a_damaged_table_is_read_or_refused(tmp_path_factory, start, length, insertion):
    path = tmp_path_factory.mktemp("table") / "w.txt"
    path.write_text(TABLE[:start] + insertion + TABLE[start + length :], encoding="utf-8")
    try:
        network = load_network(path)
    except GaotError as error:
        assert "\n" not in str(error)
    else:
        assert network.to_formula().size >= 1
