"""The Formula that every method ends in, with its file format and exports."""

from gaot_formulas.errors import GaotError
from gaot_formulas.formula import Band, Formula, Step
from gaot_formulas.variable import Category, Variable

__all__ = ["Band", "Category", "Formula", "GaotError", "Step", "Variable"]
