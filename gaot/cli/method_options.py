"""The options that `fit` and `compare` share, gathered into the settings that methods take."""

import inspect
import math
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from gaot.cli.table_options import Command

Settings = dict[str, Any]
METHOD_NAMES = (
    "gaot, gaot-paper, net, linear, quadratic, mean, or a network's trainer: bpnn, lm, bayes, alo, "
    "bbo, goa, fa, ga, ica, pso"
)
SeedOption = Annotated[
    int, typer.Option("--seed", metavar="N", help="The same seed gives the same result.")
]
OutOption = Annotated[
    Path | None,
    typer.Option("--out", metavar="DIR", help="The folder to write. By default a new one here."),
]
OverwriteOption = Annotated[
    bool, typer.Option("--overwrite", help="Replace earlier results in that folder.")
]
JobsOption = Annotated[
    int,
    typer.Option("--jobs", metavar="N", show_default=False, help="Cores to use. By default all."),
]
SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
NoCacheOption = Annotated[
    bool, typer.Option("--no-cache", help="Neither reuse nor keep finished runs.")
]
CorrectionOption = Annotated[
    str | None,
    typer.Option("--correction", metavar="KIND", help="Evolve a factor or a term for --form."),
]


def _value(kind: Any, flag: str, metavar: str, text: str) -> tuple[Any, None]:
    return Annotated[kind | None, typer.Option(flag, metavar=metavar, help=text)], None


def _switch(flag: str, text: str) -> tuple[Any, bool]:
    return Annotated[bool, typer.Option(flag, help=text)], False


_MANY = list[str]
_OPTIONS: dict[str, tuple[Any, Any]] = {
    "max_size": _value(int, "--max-size", "N", "The most numbers, symbols and operations."),
    "increasing": _value(
        _MANY, "--increasing", "A,B,...", "The result must not fall as these rise."
    ),
    "decreasing": _value(
        _MANY, "--decreasing", "A,B,...", "The result must not rise as these rise."
    ),
    "bounds": _value(
        str,
        "--bounds",
        "LOW:HIGH",
        "The result's floor and ceiling, such as 0:30 or 0: or none. By default, where the "
        "measurements pile up.",
    ),
    "valid_range": _value(
        _MANY, "--valid-range", "COLUMN=LOW:HIGH", "Widen an input's valid range. Repeatable."
    ),
    "derived": _value(
        _MANY, "--derived", "NAME=FORMULA", 'One more input, such as "wc=W/C". Repeatable.'
    ),
    "start": _value(_MANY, "--start", "NAME=VALUE", "A first guess for a constant of --form."),
    "consistent_units": _switch("--consistent-units", "Only dimensionally consistent formulas."),
    "loss": _value(
        str,
        "--loss",
        "LOSS",
        "squared (the default); relative or log, for a target of many sizes; robust, for outliers.",
    ),
    "operators": _value(_MANY, "--operators", "A,B,...", "Also use: sqrt, exp, tanh, min, max."),
    "forbid": _value(_MANY, "--forbid", "A,B,...", "Never use these operators, such as pow,ln."),
    "no_rounding": _switch("--no-rounding", "Keep every digit of the constants."),
    "effort": _value(float, "--effort", "TIMES", "Make the tree search this many times as long."),
    "hidden": _value(str, "--hidden", "N[,N]", "A network's neurons in each layer, or: search."),
    "population": _value(int, "--population", "N", "The population of a network's trainer."),
    "iterations": _value(int, "--iterations", "N", "The iterations of a network's trainer."),
    "no_polish": _switch("--no-polish", "Run a trainer as in its paper, with nothing after it."),
}


def with_method_options(command: Command) -> Command:
    """Turns the command's parameter `settings` into an option for each setting."""
    own = inspect.signature(command, eval_str=True).parameters
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=option)
        for name, (option, default) in _OPTIONS.items()
    ]

    @wraps(command)
    def run(**arguments: Any) -> None:
        given = {name: arguments.pop(name) for name in _OPTIONS}
        command(**arguments, settings=_settings(given))

    expanded = [*(p for name, p in own.items() if name != "settings"), *added]
    run.__signature__ = inspect.Signature(expanded)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in expanded}
    return run


def _refusal(message: str) -> Exception:
    from gaot_formulas import GaotError

    return GaotError(message)


def comma_separated(texts: Sequence[str] | None) -> list[str]:
    """Commas inside brackets, as in "Age (days, cured)", belong to the name."""
    parts = (part for text in texts or () for part in re.split(r",(?![^(\[]*[)\]])", text))
    return [part.strip() for part in parts if part.strip()]


def _settings(given: Settings) -> Settings:
    rising, falling = (comma_separated(given[n]) for n in ("increasing", "decreasing"))
    if both := set(rising) & set(falling):
        raise _refusal(f"{min(both)} is both --increasing and --decreasing.")
    return {
        **{name: given[name] for name in ("max_size", "population", "iterations")},
        "monotonic": dict.fromkeys(rising, 1) | dict.fromkeys(falling, -1),
        "bounds": _bounds(given["bounds"]),
        "valid_range": _pairs(given["valid_range"], "--valid-range Water=150:250", _range),
        "derived": _pairs(given["derived"], '--derived "wc=Water/Cement"', str),
        "start": _pairs(given["start"], "--start a=1.5", _number),
        "loss": (given["loss"] or "squared").lower(),
        "operators": comma_separated(given["operators"]),
        "forbid": comma_separated(given["forbid"]),
        "effort": 1.0 if given["effort"] is None else given["effort"],
        "hidden": _hidden(given["hidden"]),
        "units": given["consistent_units"],
        "rounding": not given["no_rounding"],
        "polish": not given["no_polish"],
    }


def _number(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError(text)
    return value


def _range(text: str) -> tuple[float, float]:
    low, high = map(_number, re.split(r":|\.\.|,", text))
    return low, high


def _pairs(texts: Sequence[str] | None, example: str, read: Callable[[str], Any]) -> Settings:
    pairs: Settings = {}
    for text in texts or ():
        name, _, value = text.partition("=") if read is str else text.rpartition("=")
        try:
            if not (name := name.strip()) or not value.strip():
                raise ValueError(text)
            setting = read(value)
        except ValueError:
            raise _refusal(f"Cannot read {text!r}; write it as in {example}.") from None
        if name in pairs:
            raise _refusal(f"Cannot use {text!r}; give each name once.")
        pairs[name] = setting
    return pairs


def _bounds(text: str | None) -> Any:
    if text is None or text.lower() in ("auto", "none"):
        return None if text and text.lower() == "none" else "auto"
    try:
        floor, ceiling = (
            None if part.strip().lower() in ("", "none") else _number(part)
            for part in re.split(r":|\.\.|,", text)
        )
    except ValueError:
        raise _refusal(
            f"Cannot read --bounds {text!r}; write 0:30, or 0: for a floor alone, or none."
        ) from None
    return floor, ceiling


def _hidden(text: str | None) -> Any:
    if text is None or text == "search":
        return text
    if not re.fullmatch(r"[1-9]\d{0,5}([,-][1-9]\d{0,5})*", text.replace(" ", "")):
        raise _refusal(f"Cannot read --hidden {text!r}; write 6, or 8,4 for two layers, or search.")
    return tuple(map(int, re.split("[,-]", text)))


@contextmanager
def resumable(no_cache: bool) -> Iterator[None]:
    """Turns Ctrl-C during a study into a line that says how to go on."""
    try:
        yield
    except KeyboardInterrupt:
        advice = "" if no_cache else " The same command goes on from the finished runs."
        typer.echo(f"Stopped.{advice}", err=True)
        raise typer.Exit(130) from None


def screen_width() -> int:
    return max(40, min(shutil.get_terminal_size((101, 24)).columns - 1, 120))


def echo_files(folder: Path) -> None:
    """Says what the files in a result folder are for."""
    uses = {
        "report.html": "open this first: charts, a calculator, and the formula to copy",
        "formula.xlsx": "a calculation workbook",
        "formula.json": "for gaot predict, export, verify and design",
        "formula.py": "a Python module",
        "formula.tex": "LaTeX",
        "scores.csv": "the errors of each method on each split",
        "summary.csv": "their means and deviations",
        "differences.csv": "a test for each pair of methods",
        "methods": "the formula of each method",
        "sizes": "the best tree formula of each size",
        "figures": "the charts, as PNG and SVG",
    }
    typer.echo(f"\nSaved in {folder}:")
    for name, use in uses.items():
        if (folder / name).exists():
            typer.echo(f"  {name + '/' * (folder / name).is_dir():<16} {use}")
