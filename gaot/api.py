"""The Python front: each study's plain result, made able to print and to save itself."""

from collections.abc import Callable, Iterator, Sequence
from functools import wraps
from os import PathLike
from typing import ParamSpec, TypeVar

from gaot.report import presenting, summaries
from gaot.report.folders import whole_folder
from gaot.report.results import fill_folder, write_results
from gaot.studies import comparison, fitting, saved

Parameters = ParamSpec("Parameters")

Shown = TypeVar("Shown")


class Fit(fitting.Fit):
    __doc__ = fitting.Fit.__doc__

    def lines(self, width: int = summaries.WIDTH) -> Iterator[str]:
        """What the command prints once the work is done."""
        return summaries.fit_lines(self, width)

    def save(
        self, folder: str | PathLike[str], overwrite: bool = False, reading: Sequence[str] = ()
    ) -> None:
        """Writes the formula's files, the other methods' formulas and report.html."""
        with whole_folder(folder, overwrite, "fit") as scratch:
            fill_folder(scratch, self.formula, presenting.fit_findings(self, reading))
            saved.save_fit(self, scratch)

    def __repr__(self) -> str:
        lines = [*self.sample.data.summary, *self.lineup.notes, *self.lines()]
        advice = [f"To use another formula: result.take({role!r})" for role in self.alternatives]
        return "\n".join([*lines, *advice[:1]])


class Comparison(comparison.Comparison):
    __doc__ = comparison.Comparison.__doc__

    def lines(self, width: int = summaries.WIDTH) -> Iterator[str]:
        """What the command prints once the work is done."""
        return summaries.comparison_lines(self, width)

    def save(
        self, folder: str | PathLike[str], overwrite: bool = False, reading: Sequence[str] = ()
    ) -> None:
        """Writes the tables, report.html, and the recommended method's formula for split 0."""
        write_results(folder, *presenting.comparison_findings(self, reading), overwrite, "compare")

    def __repr__(self) -> str:
        return "\n".join([*self.sample.data.summary, *self.lineup.notes, *self.lines()])


def _giving(kind: type[Shown], study: Callable[Parameters, object]) -> Callable[Parameters, Shown]:
    """The study, with its own signature and docstring, but a result of this `kind`."""

    @wraps(study, assigned=("__name__", "__qualname__", "__doc__"))
    def call(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Shown:
        result = object.__new__(kind)
        vars(result).update(vars(study(*arguments, **keywords)))
        return result

    return call


fit = _giving(Fit, fitting.fit)
load_fit = _giving(Fit, saved.load_fit)
compare = _giving(Comparison, comparison.compare)
