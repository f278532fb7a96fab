"""Finds inputs that make formulas give wanted outputs, or that would teach them most."""

from gaot.design.mixes import design_mix
from gaot.design.results import Design, GoalsNotMet

__all__ = ["Design", "GoalsNotMet", "design_mix"]
