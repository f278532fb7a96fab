import pytest

from gaot import GaotError, GAOTRegressor, load_dataset


def test_every_formula_of_the_front_knows_where_the_data_lie():
    """Without that, a mix designed from one of them could be anywhere in the box of ranges."""
    model = GAOTRegressor(effort=0.02, derived={"wc": "W/C"}).fit(*load_dataset("slump"))
    assert len(model.front_) > 1
    assert all(f.about["region"] == model.formula_.about["region"] for f in model.front_)


def test_another_formula_can_be_taken_from_the_table():
    X, y = load_dataset("strength")
    model = GAOTRegressor(effort=0.05).fit(X, y)
    size = model.front_table_.index[3]
    model.take(size)
    row = model.front_table_.loc[size]
    assert model.formula_.size == size
    assert row.chosen
    assert row.training_r2 == pytest.approx(model.score(X, y))
    assert model.trees_ == model.trees_of(model.formula_)[1]
    with pytest.raises(GaotError, match="it has 1, "):
        model.take(0)
