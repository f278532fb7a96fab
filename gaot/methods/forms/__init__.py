"""Fits the constants of an equation whose form is known."""

from gaot.methods.forms.regressor import FormRegressor

__all__ = ["FormRegressor"]
