import numpy as np
import pytest
import sympy
from hypothesis import assume, given, settings

from export_runs import run_export
from export_samples import job_at
from gaot import GaotError, OperationTree
from gaot.evolution.encoding import encode
from gaot.evolution.genes import operator_set
from gaot_formulas.expression import Symbol, mul
from naive_trees import PAPER, chromosomes, random_chromosome, value

X = np.random.default_rng(0).uniform(0.5, 3, (12, 3))
NAMES = ["a", "b", "c"]


def tree_of(*genes, constants=()):
    return OperationTree(
        [*genes, *[7] * (31 - len(genes))], [*constants, *[1] * (31 - len(constants))]
    )


def tame(chromosome):
    expected = value(*chromosome, X)
    return expected if (np.abs(expected) < 1e6).all() else None


def test_the_codes_mean_what_the_paper_says():
    point = [[6.0, 2.0, 0.0]]
    results = [tree_of(code, 8, 9).to_formula(NAMES).predict(point)[0] for code in range(1, 7)]
    assert results == pytest.approx([8, 4, 12, 3, 36, np.log(6)])


def test_codes_go_on_past_seven_inputs():
    formula = tree_of(1, 14, 15).to_formula([f"v{k}" for k in range(1, 9)])
    assert [variable.name for variable in formula.used_inputs] == ["v7", "v8"]


@settings(max_examples=200)
@given(chromosomes)
def test_decoding_agrees_with_a_naive_reading_and_with_sympy(chromosome):
    expected = tame(chromosome)
    assume(expected is not None)
    formula = OperationTree(*chromosome).to_formula(NAMES)
    assert formula.predict(X) == pytest.approx(expected, rel=1e-7, abs=1e-9)
    assert formula.size == sum(1 for _ in sympy.preorder_traversal(formula.to_sympy()))


@settings(max_examples=200)
@given(chromosomes)
def test_encoding_keeps_the_value(chromosome):
    expected = tame(chromosome)
    assume(expected is not None)
    tree = encode(OperationTree(*chromosome).to_formula(NAMES).result, NAMES)
    assume(tree is not None)
    assert value(tree.genes, tree.constants, X) == pytest.approx(expected, rel=1e-7, abs=1e-9)


def test_sixteen_factors_fill_five_layers():
    assert encode(mul(*[Symbol("a")] * 16), NAMES).genes == (3,) * 15 + (8,) * 16
    assert encode(mul(*[Symbol("a")] * 17), NAMES) is None


@pytest.mark.parametrize("target", ["python", "workbook", "latex"])
def test_random_trees_export(target, tmp_path):
    found = [c for c in (random_chromosome(s, PAPER) for s in range(20)) if tame(c) is not None]
    assert len(found) >= 10
    jobs = [job_at(OperationTree(*c).to_formula(NAMES), X[0]) for c in found]
    results = [values[0, 0] for values in run_export(target, jobs, tmp_path)]
    assert results == pytest.approx([value(*c, X)[0] for c in found], rel=1e-9, abs=1e-12)


@pytest.mark.parametrize(
    ("genes", "message"),
    [
        ([8] * 31, "N1 must be an operator"),
        ([1] * 31, "N16 must be a constant or an input"),
        ([1, 0] + [7] * 29, "N2 is 0"),
        ([1, 7, 7], "31 genes"),
    ],
)
def test_each_layer_has_its_rule(genes, message):
    with pytest.raises(GaotError, match=message):
        OperationTree(genes, [1.0] * 31)


def test_a_code_without_a_name_is_refused():
    with pytest.raises(GaotError, match="input 7, but 3 are named"):
        tree_of(1, 14, 7).to_formula(NAMES)


def test_printing_and_drawing_show_the_expressed_genes():
    tree = tree_of(3, 7, 6, 9, 9, 8, 10, constants=[1, 2.5])
    assert str(tree).splitlines() == [
        "3 | 7 6 | 9 9 8 10 | " + "7 " * 8 + "|" + " 7" * 16,
        "N2 = 2.5",
    ]
    figure = tree.draw(["$x^$", "b", "c"])
    labels = {text.get_text() for text in figure.axes[0].texts}
    assert labels == {"×", "2.5", "ln", "$x^$", "N1", "N2", "N3", "N6"}
    figure.draw_without_rendering()


def test_operators_are_chosen_by_name_or_sign():
    assert operator_set(["tanh"], ["^", "log", "÷"]) == ("add", "sub", "mul", "tanh")
    with pytest.raises(GaotError, match="no operator 'sinh'"):
        operator_set(["sinh"], [])
