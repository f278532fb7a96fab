"""Writes docs/settings.md from the table of settings."""

# ruff: noqa: E501 (a row of a Markdown table cannot be wrapped)

import inspect
from itertools import groupby
from pathlib import Path

import gaot
from gaot.methods.choices import help_text
from gaot.options import METHOD_SETTINGS, SETTINGS, Setting
from gaot.verify import verify
from gaot_formulas.exports import TARGETS

PAGE = Path(__file__).with_name("settings.md")
# The call behind each command, whose keywords are the settings' Python names.
CALLS = {
    "fit": gaot.fit,
    "compare": gaot.compare,
    "reproduce": gaot.reproduce,
    "check": gaot.check,
    "safety": gaot.safety,
    "design": gaot.design_mix,
    "verify": verify,
    "parse": gaot.Formula.parse,
}
START = """\
# Settings

Every option of the commands, with its name in Python. `python docs/make_settings.py` makes this
page from the table in `gaot/options/table.py`.

| To give | On the command line | In Python |
|---|---|---|
| A list | `--inputs A,B`, or the option repeated. A name may hold commas: `--inputs "Water, kg/m3"` | `["A", "B"]` |
| Values by name | `--unit Water=kg/m3 --unit Slump=cm` | `{"Water": "kg/m3", "Slump": "cm"}` |
| A range | `150:250` or `150..250` | `(150, 250)` |

An option that takes one value refuses a second, and no option is ignored in silence. A wrong value
or type raises `GaotError`, whose `setting` is the Python name.
"""
INTRODUCTIONS = {
    "Columns": "In Python, these and the next group are the fields of `gaot.TableOptions`.",
    "What the formula must meet": (
        "These hold for whatever is recommended: `auto` leaves out a method that cannot meet one "
        "and says so, and a method that you named is refused. These and the next two groups are "
        "keywords of `gaot.fit` and `gaot.compare`, and of the estimators that use them; an "
        "estimator takes trends as `monotonic` only."
    ),
    "The search": (
        "These and the next group steer some methods, which the output names. One that no method "
        "uses is refused."
    ),
    "Networks": 'In Python, `polish="lm"` stops the polish by validation, not by weight decay.',
}


def _python(row: Setting) -> str:
    calls = [CALLS[command] for command in row.commands.split() if command in CALLS]
    if row.group in ("Columns", "Reading the file"):
        calls = [gaot.TableOptions]
    is_keyword = any(row.name in inspect.signature(call).parameters for call in calls)
    is_keyword |= row.commands == "export" and any(row.name in t.options for t in TARGETS.values())
    if not (is_keyword or row is METHOD_SETTINGS.get(row.name)):
        return ""
    return f"`{row.name}={not row.default}`" if row.is_switch else f"`{row.name}`"


def _meaning(row: Setting, usual_commands: str) -> str:
    sentences = [help_text(row)]
    if isinstance(row.default, str) and row.default != "auto":
        sentences.append(f"By default {row.default}.")
    sentences += [f"In `{name}` it is `{value!r}`." for name, value in row.own_defaults.items()]
    if row.commands != usual_commands:
        sentences.append(f"For {_listed(row.commands)}.")
    return " ".join(sentences)


def _listed(commands: str) -> str:
    return ", ".join(f"`{command}`" for command in commands.split())


def page() -> str:
    lines = [START]
    for group, members in groupby(SETTINGS, lambda row: row.group):
        rows = list(members)
        commands = [row.commands for row in rows]
        usual = max(commands, key=commands.count)
        unless = ", unless a row says otherwise" * (len(set(commands)) > 1)
        lines += [f"## {group}\n", f"For {_listed(usual)}{unless}."]
        lines += [INTRODUCTIONS[group]] if group in INTRODUCTIONS else []
        lines += ["", "| Option, with an example | Python | Meaning |", "|---|---|---|"]
        for row in rows:
            option = f"`{row.usage}`" if row.flags else ""
            lines.append(f"| {option} | {_python(row)} | {_meaning(row, usual)} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
