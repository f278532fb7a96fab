"""The table of settings agrees with everything that takes a setting."""

import ast
import inspect
import re
import runpy
import shlex
import subprocess
import sys
from dataclasses import MISSING, fields
from functools import cache
from importlib import import_module
from pathlib import Path

import pytest
from sklearn.base import BaseEstimator

import gaot
import netexport
from gaot.cli import COMMANDS
from gaot.methods.choices import choices, help_text
from gaot.methods.registry import METHODS
from gaot.options import METHOD_SETTINGS, SETTINGS, as_flags, settings_of
from gaot.options.table import TABLE_SETTINGS
from gaot.verify import verify
from gaot_formulas.exports import TARGETS
from gaot_formulas.learning.losses import LOSSES
from netexport.optimisers import OPTIMISERS
from netexport.training.kernels import HIDDEN_ACTIVATIONS

ROOT = Path(__file__).resolve().parents[3]
PUBLIC = [getattr(package, name) for package in (gaot, netexport) for name in package.__all__]
ESTIMATORS = [c for c in PUBLIC if isinstance(c, type) and issubclass(c, BaseEstimator)]
# What a call works on, as opposed to how.
DATA = {
    "options",
    "X",
    "y",
    "groups",
    "sample_weight",
    "table_name",
    "data",
    "study",
    "formula",
    "formulas",
}


def defaults(call):
    parameters = inspect.signature(call).parameters.values()
    return {p.name: p.default for p in parameters if p.kind is not p.VAR_KEYWORD}


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_each_parameter_of_an_estimator_is_a_setting_with_its_default(estimator):
    rows = {row.name: row for row in settings_of("fit")} | METHOD_SETTINGS
    for name, default in defaults(estimator).items():
        if name != "settings":
            wanted = rows[name].own_defaults.get(estimator.__name__, rows[name].default)
            assert default in (wanted, inspect.Parameter.empty), name


def test_each_setting_of_a_method_reaches_an_estimator():
    taken = {name for estimator in ESTIMATORS for name in defaults(estimator)}
    assert METHOD_SETTINGS.keys() - taken == {"increasing", "decreasing"}


def test_the_fields_of_table_options_are_the_rows_for_tables():
    own = {
        f.name: f.default_factory() if f.default is MISSING else f.default
        for f in fields(gaot.TableOptions)
    }
    assert own == {name: row.default for name, row in TABLE_SETTINGS.items()}


@pytest.mark.parametrize(
    ("command", "call"),
    [
        ("fit", gaot.fit),
        ("compare", gaot.compare),
        ("reproduce", gaot.reproduce),
        ("design", gaot.design_mix),
        ("verify", verify),
    ],
)
def test_each_keyword_of_a_commands_call_is_a_setting_with_its_default(command, call):
    rows = {row.name: row for row in settings_of(command)}
    for name, default in defaults(call).items():
        if name not in (*DATA, "warm_start"):
            assert default in (rows[name].default, inspect.Parameter.empty), name


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_has_no_option_of_its_own_and_drops_none(command):
    function = import_module(f"gaot.cli.{COMMANDS[command]}").command
    assert "typer.Option" not in inspect.getsource(function)
    parameters = inspect.signature(function).parameters
    rows = settings_of(command)
    flags = [flag for row in rows for flag in row.flags]
    assert len(set(flags)) == len(flags)
    if "options" in parameters:
        held = {field.name for field in fields(parameters["options"].annotation)}
        assert {row.name for row in rows if row in TABLE_SETTINGS.values()} <= held


def test_choices_are_those_of_the_registries():
    row = {row.name: row for row in SETTINGS}
    assert set(choices(row["loss"])) == {*LOSSES, row["loss"].default}
    assert choices(row["activation"]) == HIDDEN_ACTIVATIONS
    assert set(OPTIMISERS) <= set(METHODS)
    for name, registry in (("method", METHODS), ("to", TARGETS)):
        assert set(registry) <= set(re.findall(r"[\w-]+", help_text(row[name])))
    assert all(choices(row) for row in SETTINGS if "{choices}" in row.help)


@cache
def source_nodes():
    """The strings and calls of the source, outside the code whose job is the command line."""
    paths = [p for name in ("gaot", "netexport", "formulas") for p in (ROOT / name).rglob("*.py")]
    return [
        (name, node)
        for name in sorted(path.relative_to(ROOT).as_posix() for path in paths)
        if not name.startswith(("gaot/cli/", "gaot/options/", "formulas/gaot_formulas/errors"))
        for node in ast.walk(ast.parse((ROOT / name).read_text("utf-8")))
        if isinstance(node, ast.Constant | ast.Call)
    ]


def test_only_the_command_line_speaks_of_flags():
    flags = "|".join(flag for row in SETTINGS for flag in row.flags)
    found = [
        f"{name}:{node.lineno}"
        for name, node in source_nodes()
        if isinstance(node, ast.Constant) and re.search(rf"({flags})(?![\w-])", str(node.value))
    ]
    assert not found, "Name a setting with spell(), so that a Python caller is told its keyword."


def test_each_setting_that_a_message_spells_has_a_flag():
    spelled = {
        (name, node.args[0].value)
        for name, node in source_nodes()
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "spell"
        if isinstance(node.args[0], ast.Constant)
    }
    assert len(spelled) > 3
    known = {row.name for row in SETTINGS}
    assert not [(n, s) for n, s in spelled if s not in known and as_flags(s)[:2] != "--"]


def test_the_manuals_page_is_current():
    page = runpy.run_path(str(ROOT / "docs/make_settings.py"))["page"]()
    assert (ROOT / "docs/settings.md").read_text("utf-8") == page, "Run docs/make_settings.py."


def test_the_manuals_commands_have_options_that_exist_and_read():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    blocks = "".join(b for page in pages for b in page.read_text("utf-8").split("```")[1::2])
    lines = re.findall(rf"^gaot (?:{'|'.join(COMMANDS)}) .*", blocks, re.MULTILINE)
    assert len(lines) > 20
    for line in lines:
        _, command, *words = shlex.split(line, comments=True)
        rows = {flag: row for row in settings_of(command) for flag in row.flags}
        for word, following in zip(words, [*words[1:], ""], strict=True):
            if word.startswith("--") and not rows[word].is_switch:
                rows[word].parse([following])


@pytest.mark.parametrize("command", ["", "fit"])
def test_help_is_made_without_numpy(command):
    words = [sys.executable, "-X", "importtime", "-m", "gaot", *command.split(), "--help"]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    assert "gaot.options" in done.stderr
    assert "numpy" not in done.stderr
