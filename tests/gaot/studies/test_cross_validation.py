from types import SimpleNamespace

import numpy as np
import pytest

import gaot
from gaot.runs.run import Outcome
from gaot.studies.cross_validation import CrossValidation, inner_splits
from gaot_formulas.learning.splits import holdout
from study_cases import made_table


@pytest.mark.parametrize(("rows", "folds"), [(100, 10), (1000, 5), (10_000, 1)])
def test_larger_tables_get_fewer_folds_and_groups_stay_whole(rows, folds):
    X, _ = made_table(rows)
    groups = np.arange(rows) // 4
    fitted, held_out = holdout(X, 0.2, groups, 0)
    splits = inner_splits(X, fitted, groups, 0)
    assert len(splits) == folds
    for train, test in splits:
        assert len({*groups[train]}) + len({*groups[test]}) + len({*groups[held_out]}) == rows // 4


def test_one_split_of_a_large_table_still_shows_the_noise():
    result = gaot.fit(*made_table(7000), "linear", n_jobs=1)
    assert len(result.scores) == 10
    assert result.summary["test_rmse"][0] == pytest.approx(0.1, rel=0.1)


def test_the_band_holds_its_share_of_new_rows():
    new, measured = made_table(4000, noise=1, seed=99)
    shares = []
    for seed in range(8):
        formula = gaot.fit(*made_table(150, 1, seed), "linear", level=0.8, n_jobs=1).formula
        low, high = formula.predict_interval(new)
        shares.append(np.mean((low <= measured) & (measured <= high)))
    assert 0.76 < np.mean(shares) < 0.85


def test_a_size_is_judged_by_the_folds_formulas_of_that_size_whatever_their_base():
    """A base of 59 nodes must not lend its slack to a correction of 4."""
    sizes = np.array([80, 59, 63, 70])
    front = [SimpleNamespace(size=size, about={}) for size in sizes]
    outcome = Outcome(np.zeros(1), front=front, front_predicted=sizes[:, None] * 1.0)
    folds = CrossValidation(None, [(np.arange(1, 5), np.arange(1))], {"trees": [outcome]})
    predicted = [folds.predicted("trees", size=size)[0] for size in (50, 59, 63, 69, 79)]
    assert predicted == [59, 59, 63, 70, 80]
