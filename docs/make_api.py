"""Writes api.md from the docstrings of the public names. Run it after changing one of them."""

import inspect
import re
import textwrap
from functools import cached_property
from importlib import import_module
from pathlib import Path

PAGE = Path(__file__).with_name("api.md")
# Module → its public names, or None for all that it exports.
PUBLIC = {
    "gaot": None,
    "gaot.verify": ["verify"],
    "netexport": None,
    "netexport.optimisers": ["minimise"],
    "gaot_formulas": ["Variable", "Category", "Step", "Band"],
    "gaot_formulas.errors": ["Question"],
    "gaot_formulas.exports": ["Validation"],
    "gaot_formulas.units": ["check_dimensions"],
}
OURS = ("gaot", "netexport")


def call(name, function):
    """The name and parameters, without types, which an editor shows better."""
    signature = inspect.signature(function)
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in signature.parameters.values()
        if parameter.name != "self"
    ]
    plain = signature.replace(parameters=parameters, return_annotation=signature.empty)
    return name + re.sub(r"<[^=]*?>(?=[,)])", "...", str(plain))


def members(kind):
    """The methods and properties that are ours, inherited ones included."""
    found = {}
    for base in kind.__mro__:
        if base.__module__.startswith(OURS):
            found = {**vars(base), **found}
    for name, member in found.items():
        member = getattr(member, "__func__", member)
        if name.startswith("_") or name.endswith("_request"):
            continue
        is_property = isinstance(member, property | cached_property)
        if (is_property or inspect.isfunction(member)) and (text := inspect.getdoc(member)):
            title = name if is_property else call(name, member)
            yield f"- `{title}`: {' '.join(text.split())}"


def entry(name, thing):
    is_error = inspect.isclass(thing) and issubclass(thing, Exception)
    heading = name if is_error else call(name, thing)
    text = textwrap.fill(heading, 100, subsequent_indent="    ")
    yield f"### {name}\n\n```text\n{text}\n\n{inspect.getdoc(thing)}\n```"
    if inspect.isclass(thing) and (lines := "\n".join(members(thing))):
        yield lines


def page():
    parts = ["# Python reference", "Made from the docstrings by `python docs/make_api.py`."]
    for module_name, names in PUBLIC.items():
        module = import_module(module_name)
        parts.append(f"## {module_name}")
        for name in sorted(names or module.__all__, key=str.lower):
            if not inspect.ismodule(thing := getattr(module, name)):
                parts += entry(name, thing)
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
