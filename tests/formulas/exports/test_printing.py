"""How the exports read. That they give the right numbers is shown in test_agreement.py."""

import re
from dataclasses import replace
from functools import reduce
from io import BytesIO

import docx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from export_samples import HOSTILE_NAMES, network, random_job, simple, slump_like, x, y, z
from gaot.verify.jobs import run
from gaot_formulas import Formula, GaotError, Variable
from gaot_formulas.exports import TARGETS
from gaot_formulas.exports.digits import digits
from gaot_formulas.exports.splitting import split_to_fit
from gaot_formulas.exports.typeset.latex_text import escaped
from gaot_formulas.expression import Symbol, add, call, node_count
from outside import program

TEXT_TARGETS = [name for name, target in TARGETS.items() if target.is_text]


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        (x - y / z, "x - y/z"),
        (z + y + x, "z + y + x"),
        (x - (y + z), "x - (y + z)"),
        (x / y / z, "x/(y*z)"),
        (x / (y * z), "x/(y*z)"),
        (-2 * x / y**2, "-2*x/y^2"),
        (1 / x - 3, "1/x - 3"),
        (-(x**2), "-x^2"),
        ((-x) ** 2, "(-x)^2"),
        (x ** (y**z), "x^(y^z)"),
        ((x**y) ** z, "(x^y)^z"),
        (2**-x, "2^(-x)"),
        ((x + 1) ** 0.5 * call("log", y), "sqrt(x + 1)*ln(y)"),
        (4.2e-5 * x + 1.13e8, "4.2e-5*x + 1.13e8"),
    ],
)
def test_text_reads_as_an_engineer_writes(expression, text):
    assert str(simple(expression)) == f"out = {text}"


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_digits_are_the_fewest_that_round_trip(value):
    def significant(text):
        return text.partition("e")[0].replace(".", "").strip("-0")

    assert float(digits(value)) == value
    assert significant(digits(value)) == significant(repr(value))


@pytest.mark.parametrize("target", TEXT_TARGETS)
def test_every_target_prints_the_same_digits(target):
    text = TARGETS[target].render(simple(0.30000000000000004 * x + 1234.5 * y + 1.25e-7 * z))
    assert all(number in text for number in ("0.30000000000000004", "1234.5", "1.25"))
    assert not re.search(r"1234\.50|1\.250", text)


@pytest.mark.parametrize("seed", range(8))
def test_printed_text_parses_back(seed):
    job = random_job(seed)
    parsed = Formula.parse(str(job.formula), job.formula.inputs)
    np.testing.assert_allclose(parsed.predict(job.X), job.expected()[:, 0], rtol=1e-9)


@pytest.mark.parametrize("target", sorted(set(TEXT_TARGETS) - {"excel"}))
def test_text_columns_ranges_and_the_band_are_explained(target):
    text = TARGETS[target].render(slump_like())
    assert all(words in text for words in ("1 if Cement type is", "137 to 374", "error band"))


def test_python_takes_numbers_and_arrays():
    module = {}
    exec(slump_like().to_python(), module)
    predict, expected = module["predict"], slump_like().predict([[250, 0, 200, 1, 0]])[0]
    assert isinstance(predict(250, 0, 200, 1, 0), float)
    assert predict(C=250, F=None, W=200, II=True, III=0) == pytest.approx(expected)
    assert predict([250, 300], 0, np.array([[200], [210], [220]]), 1, 0).shape == (3, 2)
    assert np.isnan(predict(250, 0, None, 1, 0))


def test_javascript_gives_nothing_for_null_or_text(tmp_path):
    calls = "[predict(null, 1), predict('', 1), predict('2', 1), predict(1)]"
    check = f"if (!{calls}.every(Number.isNaN) || predict(1, 2) !== 3) throw 'a number';"
    (tmp_path / "f.js").write_text(simple(x + y, floor=0.0).to_javascript() + check)
    run([program("node"), "f.js"], tmp_path)
    hostile = replace(simple(x), output=Variable("</script><!--", "out"))
    assert not re.search("</script|<!--", hostile.to_javascript())


def test_c_compiles_without_warnings(tmp_path):
    formulas = [slump_like(), *(random_job(seed).formula for seed in range(6))]
    for k, formula in enumerate(formulas):
        TARGETS["c"].write(formula, tmp_path / f"f{k}.c")
    options = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only"]
    run([program("gcc"), *options, *(f"f{k}.c" for k in range(len(formulas)))], tmp_path)


def test_vba_keeps_within_the_editors_limits(tmp_path):
    long_sum = simple(add(*(k / 7 * x**k for k in range(2, 200))))
    for formula in (network(60, (3,)), long_sum, random_job(1).formula):
        TARGETS["vba"].write(formula, tmp_path / "f.bas")
        source = (tmp_path / "f.bas").read_bytes().decode("ascii")
        assert source.count("\n") == source.count("\r\n")
        assert max(map(len, source.splitlines())) <= 1023
        assert not re.search(r"(.* _\r\n){25}", source)
    for formula in (network(61, (1,)), network(40, (60,))):
        with pytest.raises(GaotError, match="use the workbook"):
            formula.to_vba()


@pytest.mark.parametrize("target", ["c", "javascript", "matlab", "vba"])
@pytest.mark.parametrize("name", ["if", "my-mix", "2x"])
def test_a_bad_function_name_is_refused(target, name):
    with pytest.raises(GaotError, match="cannot name the function"):
        TARGETS[target].render(simple(x), name=name)


def test_a_network_is_typeset_as_a_sum_matrices_and_an_activation():
    latex = network(3, (6, 2), digits=3).to_latex()
    result, first, second, tansig, logsig = re.findall(
        r"(?s)\\begin\{align\}\n(.*?)\\end\{al", latex
    )
    assert re.fullmatch(r"y &= .*Z_\{7\}.*Z_\{8\}.*\n", result)
    assert r"\operatorname{tansig}" in first and first.count(r"\begin{array}") == 4
    assert r"\operatorname{logsig}" in second and "{@{}rrrrrr@{}}" in second
    assert tansig.startswith(r"\operatorname{tansig}\left(x\right) &= \frac{2}{1 + \exp")
    assert logsig.startswith(r"\operatorname{logsig}")


def test_a_fragment_fits_a_plain_article_in_any_script(tmp_path):
    letters = "".join(map(chr, [*range(32, 0x500), *range(0x2000, 0x2200)]))
    words = escaped(" ".join(letters)).replace(" ", "\n")
    parts = [f.to_latex(document=False) for f in (network(8, (10, 10)), slump_like())]
    preamble = r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{lmodern}"
    start = r"\usepackage{amsmath,array,longtable}\begin{document}"
    source = "\n".join([preamble, start, *parts, r"\raggedright", words, r"\end{document}"])
    (tmp_path / "f.tex").write_text(source, encoding="utf-8")
    run([program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", "f.tex"], tmp_path)
    log = (tmp_path / "f.log").read_text(errors="replace")
    assert re.findall("Overfull.*|Missing character.*", log) == []


def test_latex_spells_out_what_its_fonts_lack():
    assert escaped("Größe 5% Цемент σ") == r"Größe 5\% Tsement $\sigma$"


def test_a_notebook_gets_typeset_equations():
    shown = simple(x / y)._repr_latex_()
    assert shown == "$$\\begin{aligned}\n\\mathit{out} &= \\frac{x}{y}\n\\end{aligned}$$"


def test_word_has_native_equations_and_names_as_text():
    names = [name for name in HOSTILE_NAMES if name.isprintable() and len(name) < 50]
    inputs = tuple(Variable(name, f"x{k}") for k, name in enumerate(names))
    formula = Formula(inputs, Variable("y", "y"), add(*(1 / Symbol(v.symbol) for v in inputs)))
    document = docx.Document(BytesIO(TARGETS["word"].render(formula)))
    assert [row.cells[1].text for row in document.tables[0].rows[2:]] == names
    assert document.element.xml.count("<m:f>") == len(names)


@given(st.integers(0, 20), st.integers(4, 20))
def test_splitting_keeps_the_value_and_meets_the_limit(seed, limit):
    job = random_job(seed)
    split = split_to_fit(job.formula, lambda expression: node_count(expression) / (limit + 3))
    assert (
        max(node_count(e) for e in (split.result, *(s.expression for s in split.steps)))
        <= limit + 3
    )
    np.testing.assert_allclose(split.predict(job.X), job.expected()[:, 0], rtol=1e-9)


@pytest.mark.parametrize("target", sorted(set(TARGETS) - {"excel"}))
def test_the_deepest_formula_that_a_file_holds_is_exported(target):
    tower = reduce(lambda inner, k: y ** (inner / 2), range(49), x)
    assert 100 < len(TARGETS[target].render(simple(tower))) < 500_000


def test_a_long_name_leaves_the_table_of_symbols_aligned():
    long = Variable("Mass of water that the aggregate takes up in one whole day", "x", "kg", 1, 2)
    heading, _, first, rest = Formula((long,), Variable("y", "y"), x).to_text().splitlines()[2:]
    assert first.index("kg") == heading.index("Unit")
    assert long.name.endswith(rest.strip())


def test_word_keeps_the_underscores_of_a_symbol_as_text():
    formula = Formula(
        (Variable("Air", "Air_temp_max"),), Variable("y", "y"), Symbol("Air_temp_max")
    )
    xml = docx.Document(BytesIO(TARGETS["word"].render(formula))).element.xml
    runs = [run for run in re.findall("<m:r>.*?</m:r>", xml, re.DOTALL) if "Air_temp_max" in run]
    assert runs
    assert all("<m:nor/>" in run for run in runs)
