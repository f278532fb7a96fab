"""Fits the constants of an equation whose form is known."""

from gaot.forms.regressor import FormRegressor

__all__ = ["FormRegressor"]
