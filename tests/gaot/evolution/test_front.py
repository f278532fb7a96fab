from gaot import GAOTRegressor, load_dataset


def test_every_formula_of_the_front_knows_where_the_data_lie():
    """Without that, a mix designed from one of them could be anywhere in the box of ranges."""
    model = GAOTRegressor(effort=0.02, derived={"wc": "W/C"}).fit(*load_dataset("slump"))
    assert len(model.front_) > 1
    assert all(f.about["region"] == model.formula_.about["region"] for f in model.front_)
