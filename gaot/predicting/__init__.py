"""A saved formula's values for the rows of a table."""

from gaot.predicting.inputs import measured_values
from gaot.predicting.prediction import Predictions, predict_each, predict_one, predict_table

__all__ = ["Predictions", "measured_values", "predict_each", "predict_one", "predict_table"]
