"""Finds the cheapest inputs that make formulas give wanted outputs."""

from gaot.design.mixes import Design, GoalsNotMet, design_mix

__all__ = ["Design", "GoalsNotMet", "design_mix"]
