import re
from dataclasses import replace

import numpy as np
import pytest
import xlsxwriter

import gaot
from export_runs import near
from export_samples import CEMENTS, job_across, network, random_job, simple, slump_like, x, y, z
from gaot.verify.libreoffice import recalculate
from gaot_formulas import GaotError, Step, Variable
from gaot_formulas.exports.spreadsheet.pasted import instructions
from gaot_formulas.exports.spreadsheet.printer import LOCALES
from gaot_formulas.expression import Symbol, add, call
from outside import program

F = simple(0.5 * x - z**2)


@pytest.mark.parametrize(
    ("cells", "first", "last"),
    [
        (None, "A2", "C2"),
        ("B7:D7", "B7", "D7"),
        ("$B$1:$B$3", "$B$1", "$B$3"),
        ("d4, f9", "D4", "F9"),
        (["Mixes!B2", "'My mix'!C2"], "Mixes!B2", "'My mix'!C2"),
        ({"X": "water", "z": "[Fly ash]"}, "water", "[@[Fly ash]]"),
    ],
)
def test_the_users_own_cells(cells, first, last):
    assert F.to_excel(cells) == f"=IF(COUNT({first},{last})<2,NA(),0.5*{first}-{last}^2)"


def test_table_columns_are_escaped():
    formula = replace(simple(x), inputs=(Variable("fc [MPa] #1's", "x"),))
    assert formula.to_excel(table=True).endswith(",[@[fc '[MPa'] '#1''s]])")


def test_locales_change_the_notation_but_not_the_users_names():
    formula = simple(call("max", 0.5, call("tanh", x**0.5)))
    text = formula.to_excel({"x": "[a.b, IF(c)]"}, locale="de_DE")
    column = "[@[a.b, IF(c)]]"
    assert text == f"=WENN(ANZAHL({column})<1;NV();MAX(0,5;TANHYP(WURZEL({column}))))"
    assert formula.to_excel(locale="semicolon") == "=IF(COUNT(A2)<1;NA();MAX(0,5;TANH(SQRT(A2))))"


@pytest.mark.parametrize("locale", LOCALES)
def test_a_locale_only_translates(locale):
    separator, decimal, functions = LOCALES[locale]
    english = {local: LOCALES["en"].functions[name] for name, local in functions.items()}
    formula = random_job(3).formula
    text = re.sub(
        r"[\w.]+(?=\()", lambda m: english.get(m[0], m[0]), formula.to_excel(locale=locale)
    )
    assert text.replace(decimal, ".").replace(separator, ",") == formula.to_excel()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cells": "A1"}, "a cell for each of the 3 inputs"),
        ({"cells": "A1,B1+1"}, "not a cell"),
        ({"cells": "A1,ZZZ1"}, "not a cell"),
        ({"cells": "A1:C3"}, "one row or one column"),
        ({"cells": {"x": "A1"}}, "which cell holds 'z'"),
        ({"cells": {"q": "A1"}}, "no input 'q'"),
        ({"locale": "de-CH"}, "no locale"),
        ({"edge": "low"}, "no error band"),
        ({"form": "array"}, "no form"),
        ({"form": "steps", "at": "C1"}, "cover an input"),
        ({"form": "steps", "table": True}, "at='J1'"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(GaotError, match=message):
        F.to_excel(**options)


def test_no_form_passes_excels_limits():
    with pytest.raises(GaotError, match="Use `form='let'` or `form='steps'`"):
        network(8, (10, 10)).to_excel()
    many_names = network(1, (130,), digits=1)
    with pytest.raises(GaotError, match="Use `form='steps'`, or"):
        many_names.to_excel(form="let")
    doubling = [Step(f"s{k}", (s := Symbol(f"s{k - 1}") if k else x) * s) for k in range(200)]
    with pytest.raises(GaotError, match="past Excel's limits"):
        simple(Symbol("s199"), doubling).to_excel()
    long_sum = simple(add(*(k / 7 * x**k for k in range(2, 900))))
    assert max(map(len, long_sum.to_excel(form="steps").split())) <= 8192


def test_a_result_filled_down_without_its_steps_gives_no_number():
    result = simple(Symbol("t") + 1, [Step("t", x**2)]).to_excel(form="steps").split("\t")[-1]
    assert result == "=IF(COUNT(A2,D2)<2,NA(),D2+1)"


def test_instructions_explain_the_cells():
    text = "\n".join(instructions(slump_like(), form="steps"))
    assert "Paste both lines at F1" in text
    assert re.search("D2 +1 if Cement type is", text)
    assert "90% error band" in text


def arguments(text):
    """Of the call that `text` is."""
    depth, parts = 0, [""]
    for character in text[text.index("(") + 1 : -1]:
        depth += {"(": 1, ")": -1}.get(character, 0)
        if character == "," and not depth:
            parts.append("")
        else:
            parts[-1] += character
    return parts


def as_named_cells(text, point):
    """Debian's LibreOffice has no LET or LAMBDA, so each local name becomes a defined name."""
    pairs, text = [], text[1:]
    if text.startswith("LAMBDA("):
        *parameters, text = arguments(text)
        pairs = list(zip(parameters, map(repr, point), strict=True))
    *guard, body = arguments(text)
    *bindings, result = arguments(body)
    pairs += zip(bindings[::2], bindings[1::2], strict=True)
    return pairs, f"IF({','.join(guard)},{result})"


def test_forms_and_text_columns_in_libreoffice(tmp_path):
    program("soffice")
    slump, net = slump_like(), network(8, (10, 10))
    point, expected = job_across(net).X[3].tolist(), {}
    with xlsxwriter.Workbook(tmp_path / "f.xlsx") as book:
        for form in ("let", "lambda"):
            sheet = book.add_worksheet(form)
            sheet.write_row("A2", point)
            pairs, result = as_named_cells(net.to_excel(form=form), point)
            for row, (name, value) in enumerate(pairs, start=3):
                sheet.write_formula(f"A{row}", value)
                book.define_name(f"{form}!{name}", f"={form}!$A${row}")
            sheet.write_formula("A1", result)
            expected[form] = net.predict(point)[0]
        sheet = book.add_worksheet("texts")
        for row, text in enumerate([*CEMENTS, "cem i", "CEM IV", ""], start=1):
            cells = {"C": f"B{row}", "Water": f"C{row}", "Cement type": f"D{row}"}
            sheet.write_row(f"A{row}", [slump.to_excel(cells), 250, 200])
            sheet.write_string(f"D{row}", text)
        sheet = book.add_worksheet("steps")
        sheet.write_row("B5", [250, 0, 200, 1, 0])
        for row, line in enumerate(slump.to_excel("B5:F5", form="steps").splitlines(), start=4):
            sheet.write_row(f"G{row}", line.split("\t"))
        sheet.write_row("K5", [slump.to_excel("B5:F5", edge=edge) for edge in ("low", "high")])
        sheet = book.add_worksheet("words")
        sheet.write_row("A2", ["12 cm", 1, 1, simple(x + y, floor=0.0).to_excel()])
    (sheets,) = recalculate([tmp_path / "f.xlsx"], tmp_path)
    assert {form: sheets[form][0][0] for form in expected} == pytest.approx(expected, rel=1e-9)
    known = slump.predict({"Cement": 250, "Water": 200, "Cement type": list(CEMENTS)})
    assert [row[0] for row in sheets["texts"]] == near([*known, "", "", ""])
    assert sheets["steps"][3][6:10] == ["wc", "Slump", "Slump low", "Slump high"]
    edges = np.ravel(slump.predict_interval([250, 0, 200, 1, 0]))
    assert sheets["steps"][4][6:] == pytest.approx([0.8, known[1], *edges, *edges], rel=1e-9)
    assert not isinstance(sheets["words"][1][3], float)


def test_cells_formatted_as_percentages_are_scaled():
    inputs = (Variable("Air, total", "x", "%"), Variable("Water", "z", "kg"))
    formula = replace(simple(z / x), inputs=inputs)
    for named in ("x", ["Air, total"]):
        assert formula.to_excel(percent_cells=named) == "=IF(COUNT(A2:B2)<2,NA(),B2/(100*A2))"
    assert any("A2 holds 3 for 3%" in line for line in instructions(formula))
    with pytest.raises(GaotError, match="does not take 'Water' in %"):
        formula.to_excel(percent_cells="Water")


def test_cells_are_read_as_percentages_if_they_were_in_the_fitted_table(tmp_path):
    rows = [f"{k / 2}%,{k * 7 % 5 + k / 9:.2f},{50 - k}" for k in range(1, 21)]
    (tmp_path / "t.csv").write_text("\n".join(["Air,Sand (%),Strength", *rows]))
    gaot.fit(tmp_path / "t.csv", "Strength", "linear").save(tmp_path / "out")
    formula = gaot.Formula.load(tmp_path / "out" / "formula.json")
    book = xlsxwriter.Workbook(tmp_path / "use.xlsx")
    sheet = book.add_worksheet()
    sheet.write_row("A2", [0.03, 4, formula.to_excel()])
    sheet.write_row("A3", [3, 4, formula.to_excel("A3:B3", percent_cells="none")])
    book.close()
    program("soffice")
    rows = recalculate([tmp_path / "use.xlsx"], tmp_path)[0]["Sheet1"]
    assert [row[2] for row in rows[-2:]] == pytest.approx([44, 44])
