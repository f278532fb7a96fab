import shlex
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gaot import GaotError
from gaot.options import SETTINGS, as_flags, command_line, settings_of, split_names
from gaot_formulas.errors import Answer, Question, spelling

ROW = {row.name: row for command in ("design", "fit") for row in settings_of(command)}
NUMBERS = st.floats(allow_nan=False, allow_infinity=False)
NAMES = st.text("aé 1,=$\"'(/)!\\", min_size=1).map(str.strip).filter(bool)


def typed_again(row, value):
    """The value that comes back when its spelling is pasted into a shell."""
    words = shlex.split(as_flags(row.name, value))
    assert set(words[::2]) == {row.flags[0]}
    return row.parse(words[1::2])


@pytest.mark.parametrize("row", [r for r in SETTINGS if r.example], ids=lambda row: row.name)
def test_each_example_reads_and_goes_back_to_text(row):
    value = row.parse([row.example])
    assert row.admits(value)
    assert row.admits(row.default)
    assert row.parse(row.texts(value)) == value


@given(st.dictionaries(NAMES, st.tuples(NUMBERS, NUMBERS), min_size=1))
def test_ranges_by_name_can_be_pasted(ranges):
    assert typed_again(ROW["valid_range"], ranges) == ranges


@given(st.tuples(st.none() | NUMBERS, st.none() | NUMBERS) | st.sampled_from([None, "auto"]))
def test_bounds_can_be_pasted(bounds):
    assert typed_again(ROW["bounds"], bounds) == bounds


@given(st.lists(NAMES.filter(lambda name: name[-1] != ","), min_size=1, unique=True))
def test_columns_can_be_pasted(columns):
    assert split_names(typed_again(ROW["ignore"], columns), columns.__contains__) == columns


@pytest.mark.parametrize(
    ("name", "texts", "value"),
    [
        ("bounds", ["0:"], (0, None)),
        ("bounds", ["-5..1e3"], (-5, 1000)),
        ("bounds", ["0,30"], (0, 30)),
        ("bounds", ["None"], None),
        ("hidden", ["8-4"], (8, 4)),
        ("hidden", ["4/8,4"], [(4,), (8, 4)]),
        ("seed", ["1", "1"], 1),
        ("out", ["a,b"], Path("a,b")),
        ("forbid", ["pow, ln", "exp"], ["pow", "ln", "exp"]),
        ("missing", ["-9,9"], ["-9,9"]),
        ("derived", ["m=max(a,b)"], {"m": "max(a,b)"}),
        ("symbols", ["Stone = flint=F"], {"Stone = flint": "F"}),
        ("cost", ["C=0,11,Water, kg/m3=0", "S=2"], {"C": "0,11", "Water, kg/m3": "0", "S": "2"}),
        ("fixed", ["Stone=flint, crushed"], {"Stone": "flint, crushed"}),
    ],
)
def test_texts_are_read(name, texts, value):
    assert ROW[name].parse(texts) == value


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("bounds", ["0,5:30"]),
        ("bounds", ["nan:1"]),
        ("bounds", ["0:", ":30"]),
        ("valid_range", ["W=150:"]),
        ("start", ["a=1", "a=2"]),
        ("start", ["=1"]),
        ("effort", ["inf"]),
        ("max_size", ["2.5"]),
        ("hidden", ["8,"]),
    ],
)
def test_bad_texts_are_refused_with_their_setting(name, texts):
    with pytest.raises(GaotError) as refusal:
        ROW[name].parse(texts)
    assert refusal.value.setting == name


def test_a_comma_stays_only_in_a_known_name():
    known = {"Water, kg/m3", "Age (days, cured)", "Water"}.__contains__
    text = "Water, kg/m3,C,Age (days, cured), Water,"
    assert split_names(text, known) == ["Water, kg/m3", "C", "Age (days, cured)", "Water"]


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        (("n_jobs",), "--jobs"),
        (("zero", ["Fly ash", "GGBS"]), '--zero "Fly ash,GGBS"'),
        (("missing", -200), "--missing -200"),
        (("ignore", "Cost $"), "--ignore 'Cost $'"),
        (("units", True), "--consistent-units"),
        (("units", {"T": "K"}), "--unit T=K"),
        (("units", ["si", "F=kN"], "convert"), "--to si --to F=kN"),
        (("rounding", False), "--no-rounding"),
        (("monotonic", {"W": 1, "C": -1}), "--increasing W --decreasing C"),
    ],
)
def test_settings_are_spelled_as_flags(arguments, text):
    assert as_flags(*arguments) == text


def test_each_front_end_gets_a_question_in_its_own_words():
    arguments = "None or unknown?", "Fly ash", [Answer("it is none", "zero", ["Fly ash"])]
    assert "`zero=['Fly ash']`" in str(Question(*arguments))
    with spelling(as_flags):
        assert '--zero "Fly ash"' in str(Question(*arguments))


def test_the_command_that_repeats_a_run_has_only_what_differs():
    values = {"target": "28 day", "seed": 0, "effort": 3.0, "polish": False, "ignore": []}
    line = command_line("fit", ["my log.xlsx"], {ROW[name]: v for name, v in values.items()})
    assert line == 'gaot fit "my log.xlsx" --target "28 day" --effort 3 --no-polish'
