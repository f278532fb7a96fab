"""Every argument of every public function, given something of the wrong kind."""

import inspect
from contextlib import suppress

import pandas as pd
import pytest

import gaot
from gaot import Formula, GaotError
from gaot.verify import verify

X, Y = (part[:20] for part in gaot.load_dataset("flow"))
X = X.iloc[:, :2]
TABLE, FORMULA = pd.concat([X, Y], axis=1), Formula.parse("0.1*Cement", X, output=Y)
OPTIONS = gaot.TableOptions(target=Y.name)
QUICK = {"n_jobs": 1, "splits": 2}
# Arguments with which each call works, or is refused before any long work.
CALLS = {
    gaot.TableOptions: {},
    gaot.check: {"formula": FORMULA, "table": TABLE},
    gaot.compare: {"X": X, "y": Y, "methods": "mean", "cache": False, "test": None, **QUICK},
    gaot.describe: {"X": X, "y": Y},
    gaot.design_mix: {"formulas": FORMULA},
    gaot.fit: {"X": X, "y": Y, "method": "mean", "test_group": None, "target": None, **QUICK},
    gaot.fit_each: {"measurements": []},
    gaot.load_dataset: {"name": "slump"},
    gaot.load_each_target: {"source": TABLE, "options": OPTIONS},
    gaot.load_fit: {"folder": "absent"},
    gaot.load_measurements: {"source": TABLE, "options": OPTIONS},
    gaot.read_table: {"source": TABLE},
    gaot.reproduce: {"study": "absent"},
    gaot.safety: {"formula": FORMULA, "table": TABLE},
    verify: {"formula": FORMULA, "targets": ["text"]},
    Formula.load: {"path": "absent"},
    Formula.parse: {"text": "2*a"},
    FORMULA.convert: {"units": "us"},
    FORMULA.predict: {"X": X},
    FORMULA.save: {"path": "formula.json"},
    FORMULA.to_c: {},
    FORMULA.to_excel: {"locale": "de", "form": "cell"},
    FORMULA.to_latex: {"misspelt": 1},
    FORMULA.to_mathml: {"width": 60},
    FORMULA.to_word: {"path": "formula.docx"},
    FORMULA.to_workbook: {"path": "formula.xlsx"},
}


def test_no_public_function_is_missing_here():
    public = [getattr(gaot, name) for name in gaot.__all__]
    assert {each for each in public if inspect.isfunction(each)} <= CALLS.keys()


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call.__name__)
def test_the_only_error_is_a_gaot_error(call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    parameters = inspect.signature(call).parameters.values()
    names = {p.name for p in parameters if p.kind is not p.VAR_KEYWORD} | CALLS[call].keys()
    raw = []
    for name in sorted(names):
        for wrong in (1.5, object(), [1.5], {"a": object()}):
            try:
                with suppress(GaotError):
                    call(**CALLS[call] | {name: wrong})
            except Exception as error:
                raw.append(f"{name}={wrong!r}: {error!r}")
    assert not raw, "\n".join(raw)


def test_the_message_names_the_argument_and_what_it_takes():
    with pytest.raises(GaotError, match=r"as_text must be a list of column names, not 1\.5"):
        gaot.read_table(TABLE, as_text=1.5)
    with pytest.raises(GaotError, match="formula must be a Formula"):
        verify("slump")


@pytest.mark.parametrize(
    ("typed", "meant"), [("jobs", "n_jobs"), ("form", "forms"), ("tst", "test")]
)
def test_a_misspelt_setting_leads_to_the_right_one(typed, meant):
    with pytest.raises(GaotError, match=f"Did you mean .*'{meant}'"):
        gaot.compare(X, Y, **{typed: 1})


def test_a_result_in_place_of_its_formula_and_a_number_in_place_of_a_folder():
    result = gaot.fit(X, Y, "mean", **QUICK)
    with pytest.raises(GaotError, match=r"^A Fit is not a formula.* Give its \.formula\.$"):
        gaot.safety(result, TABLE)
    with pytest.raises(GaotError, match="must be a path"):
        gaot.safety(FORMULA, TABLE).save(3)
