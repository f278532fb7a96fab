"""The names that settings take from registries, for help texts and forms."""

from collections.abc import Mapping, Sequence
from typing import Any

from gaot.options import Setting
from gaot_formulas.errors import GaotError, spell

# The keyword of an export's `render` that a setting goes into, where it has another name.
_KEYWORDS = {"cell": "cells", "fragment": "document", "data": "validation", "target": "validation"}


def exports_taking(setting: str) -> list[str]:
    from gaot_formulas.exports import TARGETS

    keyword = _KEYWORDS.get(setting, setting)
    return [name for name, target in TARGETS.items() if keyword in target.options]


def export_keywords(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings of an export, as its `render` takes them."""
    given = dict(settings)
    if "cell" in given and "cells" in given:
        raise GaotError(f"Give either {spell('cells')} or {spell('cell')}, not both.", "cells")
    if "cell" in given:
        given["cells"] = given.pop("cell")
    if given.pop("fragment", False):
        given["document"] = False
    return given


def choices(setting: Setting) -> Sequence[str]:
    """Each registry is loaded only for the settings that use it."""
    match setting.name:
        case "method" | "add" | "methods":
            from gaot.methods.registry import COMPARED_METHODS, METHODS

            return COMPARED_METHODS if setting.name == "methods" else tuple(METHODS)
        case "operators" | "forbid":
            from gaot.evolution.genes import CODES, PAPER_OPERATORS

            return [n for n in CODES if setting.name == "forbid" or n not in PAPER_OPERATORS]
        case "to" | "targets":
            from gaot_formulas.exports import TARGETS

            return tuple(TARGETS)
        case "locale":
            from gaot_formulas.exports.spreadsheet.printer import LOCALES

            return tuple(LOCALES)
    return setting.kind.choices


def help_text(setting: Setting) -> str:
    """The setting's help, with its choices, and what else its row says."""
    text = setting.help.replace("{choices}", ", ".join(choices(setting)))
    if setting.commands == "export" and (takers := exports_taking(setting.name)):
        text = f"{', '.join(takers)}: {text}"
    if setting.kind.field == "number" and setting.default is not None:
        text += f" By default {setting.default:g}."
    is_repeatable = setting.kind.field in ("texts", "pairs") and bool(setting.flags)
    return text + " Repeatable." * is_repeatable + " Required." * setting.is_required
