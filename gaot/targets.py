"""A formula for each of several results of one table."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from gaot.api import Fit, fit, load_fit
from gaot.options import METHOD_SETTINGS
from gaot.report.findings import Findings
from gaot.report.folders import copy_results, whole_folder
from gaot.report.joint import fill_joint
from gaot.report.notebook import fits_html
from gaot.report.presenting import fit_findings
from gaot.report.summaries import WIDTH
from gaot.studies.saved import save_fit
from gaot.tables.selecting.measurements import Measurements
from gaot_formulas import Formula, progress
from gaot_formulas.errors import GaotError, spell
from gaot_formulas.names.naming import matching_names
from gaot_formulas.sources import formula_files, is_formula_source
from gaot_formulas.unit_names import split_unit

_WINDOWS_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)


@dataclass(eq=False, repr=False)
class Fits:
    """The outcome of `fit_each`.

    results: each target's Fit, by the name of its column.
    unfitted: why each of the other targets has none.
    """

    results: dict[str, Fit] = field(default_factory=dict)
    unfitted: dict[str, str] = field(default_factory=dict)
    interrupted: bool = False

    @property
    def folders(self) -> dict[str, str]:
        """The name of each result's subfolder, which is safe on any system."""
        return _folder_names(self.results)

    def lines(self, width: int = WIDTH) -> Iterator[str]:
        for number, (target, result) in enumerate(self.results.items()):
            yield from [""] * bool(number) + [target, "=" * min(len(target), width)]
            yield from result.lines(width)
        for target, reason in self.unfitted.items():
            yield from ("", f"No formula for {target}. {reason}")

    def save(self, folder: str | PathLike[str], overwrite: bool = False) -> None:
        """Writes a subfolder for each result, and a workbook and pages for all, or nothing.

        If the work was stopped or failed in part, earlier results that it did not replace stay.
        """
        is_partial = overwrite and (self.interrupted or self.unfitted)
        earlier = other_results(folder, self.results) if is_partial else {}
        names = _folder_names([*self.results, *earlier])
        results = {
            names[t]: (one.formula, fit_findings(one, ())) for t, one in self.results.items()
        }
        with whole_folder(folder, overwrite, "fit") as scratch:
            for target, file in earlier.items():
                copy_results(Path(folder), file.parent, scratch / names[target])
                results[names[target]] = Formula.load(file), _findings_in(file.parent)
            fill_joint(scratch, results)
            for target, name in self.folders.items():
                save_fit(self.results[target], scratch / name)

    def __repr__(self) -> str:
        return "\n".join(self.lines())

    def _repr_html_(self) -> str:
        return fits_html(self.results, self.unfitted)


def other_results(folder: str | PathLike[str], targets: Collection[str]) -> dict[str, Path]:
    """The formula files that a folder has for any other targets, by target."""
    found = {}
    for file in formula_files(Path(folder)) if is_formula_source(Path(folder).absolute()) else ():
        with suppress(GaotError):
            found[Formula.load(file).output.name] = file
    return {target: file for target, file in found.items() if target not in targets}


def _findings_in(folder: Path) -> Findings:
    with suppress(GaotError):
        return fit_findings(load_fit(folder))
    return Findings()


def _folder_names(targets: Iterable[str]) -> dict[str, str]:
    names: dict[str, str] = {}
    for target in targets:
        name = stem = re.sub(r"\W+", "-", split_unit(target)[0])[:60].strip("-") or "result"
        number, taken = 1, {other.casefold() for other in names.values()}
        while name.casefold() in taken or _WINDOWS_DEVICES.fullmatch(name):
            number += 1
            name = f"{stem}-{number}"
        names[target] = name
    return names


def fit_each(
    measurements: Sequence[Measurements],
    warm_start: Mapping[str, Fit] | None = None,
    **settings: Any,
) -> Fits:
    """`fit` for each of the Measurements from `load_each_target`, with the same settings.

    A trend in "Slump: Water" holds for that target alone.
    `warm_start` has earlier results by target, whose searches go on for as long again.
    They share any `time_limit`. A later failure, or Ctrl-C, leaves the earlier results standing.
    """
    _check(measurements, settings)
    if settings.get("time_limit"):
        settings["time_limit"] /= len(measurements)
    fits, each, earlier = Fits(), settings_of_each(measurements, settings), warm_start or {}
    with progress.task("Fitting"):
        for number, data in enumerate(measurements, 1):
            target = str(data.y.name)
            fits.unfitted[target] = "The work was stopped."
            if fits.interrupted:
                continue
            progress.announce(f"Fitting {target} ({number} of {len(measurements)})")
            try:
                with progress.part(1 / len(measurements)):
                    fits.results[target] = fit(data, **_longer(earlier.get(target), each[target]))
            except (GaotError, KeyboardInterrupt) as error:
                if not fits.results:
                    raise
                fits.interrupted = isinstance(error, KeyboardInterrupt)
                fits.unfitted[target] = str(error) or fits.unfitted[target]
            else:
                fits.interrupted = fits.results[target].interrupted
                del fits.unfitted[target]
    return fits


def has_trees(result: Fit) -> bool:
    """Whether it holds a tree search that can go on."""
    return any(hasattr(model, "trees_") for model in result.models.values())


def _longer(earlier: Fit | None, settings: dict[str, Any]) -> dict[str, Any]:
    """A result that was read from its folder has no search to go on from, so it starts again."""
    if not earlier:
        return settings
    is_warm = has_trees(earlier)
    has_effort = "time_limit" not in settings and (is_warm or "gaot" in earlier.setup.methods)
    more = {"effort": earlier.effort * (1 if is_warm else 2)} if has_effort else {}
    return settings | more | ({"warm_start": earlier} if is_warm else {})


def settings_of_each(
    measurements: Sequence[Measurements], settings: Mapping[str, Any]
) -> dict[str, dict[str, Any]]:
    """By target, the settings with only those trends that hold for it."""
    each = {str(data.y.name): dict(settings) for data in measurements}
    inputs = [str(name) for data in measurements for name in data.X]
    for name in ("increasing", "decreasing", "monotonic"):
        if not (given := settings.get(name)):
            continue
        keys = [given] if isinstance(given, str) else given
        parted = {key: _parted(key, list(each), inputs) for key in keys}
        for target, own in each.items():
            kept = [(column, key) for key, (whose, column) in parted.items() if target in whose]
            is_signed = isinstance(given, Mapping)
            own[name] = {c: given[key] for c, key in kept} if is_signed else [c for c, _ in kept]
    return each


def _parted(key: str, targets: list[str], inputs: list[str]) -> tuple[list[str], str]:
    """The targets that a trend is for, and its inputs. A name may have a colon of its own."""
    if isinstance(key, str) and key not in inputs:
        for colon in reversed(list(re.finditer(":", key))):
            if named := matching_names(key[: colon.start()], targets):
                return named, key[colon.end() :].strip()
    return targets, key


def _check(measurements: Sequence[Measurements], settings: dict[str, Any]) -> None:
    is_list = isinstance(measurements, Sequence) and len(measurements) > 0
    if not (is_list and all(isinstance(data, Measurements) for data in measurements)):
        raise GaotError("fit_each takes the list that load_each_target gives.")
    for name in settings.keys() & METHOD_SETTINGS.keys():
        METHOD_SETTINGS[name].check(settings[name])
    # One result's ceiling would cut another off, but zero is zero in every unit.
    bounds = settings.get("bounds")
    ends = () if isinstance(bounds, str | None) else bounds
    if len(measurements) > 1 and any(end not in (None, 0, "auto") for end in ends):
        raise GaotError(
            f"{spell('bounds', bounds)} belongs to one target; fit the targets one at a time.",
            "bounds",
        )
