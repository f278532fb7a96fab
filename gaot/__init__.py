"""Turns a table of measurements into a formula that an engineer can read, check and paste."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gaot.api import compare as compare
    from gaot.api import fit as fit
    from gaot.api import load_fit as load_fit
    from gaot.design import GoalsNotMet as GoalsNotMet
    from gaot.design import design_mix as design_mix
    from gaot.evolution.operation_tree import OperationTree as OperationTree
    from gaot.evolution.regressor import GAOTRegressor as GAOTRegressor
    from gaot.methods.forms import FormRegressor as FormRegressor
    from gaot.methods.regression import PolynomialRegressor as PolynomialRegressor
    from gaot.report.check import check as check
    from gaot.report.papers import reproduce as reproduce
    from gaot.report.safety import safety as safety
    from gaot.studies.automatic import AutoRegressor as AutoRegressor
    from gaot.studies.description import describe as describe
    from gaot.tables.options import TableOptions as TableOptions
    from gaot.tables.reading import read_table as read_table
    from gaot.tables.reading.datasets import load_dataset as load_dataset
    from gaot.tables.selecting.measurements import load_each_target as load_each_target
    from gaot.tables.selecting.measurements import load_measurements as load_measurements
    from gaot.targets import fit_each as fit_each
    from gaot_formulas import Formula as Formula
    from gaot_formulas import GaotError as GaotError

# Loaded on first use, so that the command line starts without numpy.
_MODULE_OF = {
    "AutoRegressor": "gaot.studies.automatic",
    "FormRegressor": "gaot.methods.forms",
    "Formula": "gaot_formulas",
    "GAOTRegressor": "gaot.evolution.regressor",
    "OperationTree": "gaot.evolution.operation_tree",
    "GaotError": "gaot_formulas",
    "PolynomialRegressor": "gaot.methods.regression",
    "TableOptions": "gaot.tables.options",
    "GoalsNotMet": "gaot.design",
    "design_mix": "gaot.design",
    "compare": "gaot.api",
    "check": "gaot.report.check",
    "safety": "gaot.report.safety",
    "describe": "gaot.studies.description",
    "reproduce": "gaot.report.papers",
    "fit": "gaot.api",
    "load_fit": "gaot.api",
    "fit_each": "gaot.targets",
    "load_each_target": "gaot.tables.selecting.measurements",
    "load_dataset": "gaot.tables.reading.datasets",
    "load_measurements": "gaot.tables.selecting.measurements",
    "read_table": "gaot.tables.reading",
    "__version__": "gaot_formulas.version",
}
__all__ = [name for name in _MODULE_OF if not name.startswith("_")]


def __getattr__(name: str) -> Any:
    if name == "verify":
        return import_module("gaot.verify")
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'gaot' has no attribute {name!r}")
    return getattr(import_module(_MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return [*_MODULE_OF, "verify"]
