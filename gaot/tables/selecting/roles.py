"""Which column is the target, and which columns should not be inputs unless they are asked for."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Literal, NamedTuple

import numpy as np

from gaot.tables.reading.cells import is_date, text_of
from gaot.tables.reading.columns import Column
from gaot.tables.reading.table import Table
from gaot_formulas.arrays import Floats
from gaot_formulas.errors import GaotError
from gaot_formulas.names.naming import listing, name_key
from gaot_formulas.names.unit_names import split_unit

MOST_LABELS = 12

Role = Literal[
    "target",
    "input",
    "group",
    "weights",
    "uncertainty",
    "result",
    "labels",
    "bookkeeping",
    "unused",
]


class ColumnRole(NamedTuple):
    """What a column is taken for, and why. An ordinary input needs no reason."""

    name: str
    role: Role
    reason: str = ""


_THINGS = (
    "mix|mixture|sample|specimen|test|trial|batch|run|lot|serial|row|record|case|exp|lab|probe"
)
_NUMBERED = "no|nr|nº|n°|num|number|id|code|name|label|#"
_ID = re.compile(
    rf"(?:{_THINGS}|experiment|s|sl|sr|lfd)(?:{_NUMBERED})|{_THINGS}|{_NUMBERED}|index|idx|s/n"
    r"|rownames|unnamed:0|(?:std|run)order|ref|reference|编号|序号"
)
_DATE_NAME = re.compile(r"\b(?:date|datum|fecha|timestamp)\b")
# Quantities that are often measured at 1, 2, 3, ...
_STEPPED = re.compile(r"[xtn]\d*|age|time|days?|cycles?|weeks?|months?|years?|hours?")
_OUTPUT = re.compile(
    r"\b(?:slump|flow|spread|strength|resistance|capacity|target|output|response|result|measured)\b"
    r"|^(?:y\d*|f ?c|\w+ (?:test|exp))$"
)
# Tests made on one batch of concrete, of which none is known before the batch is mixed.
_CONCRETE_TEST = re.compile(
    r"(?:measured|concrete)* ?(?:slump(?: loss)?|(?:slump[ -]?)?flow(?: table)?|spread"
    r"|(?:compressive |comp\.? |cube |cylinder )*strength|f ?'?c'?)(?: test| value)?"
)
# Never known before those, though often predicted from them.
_LATER_TEST = re.compile(r"(?:flexural|split(?:ting)?(?: tensile)?) strength")
# Which reading of a quantity a column holds.
_READING = re.compile(
    r"(?:\bat |\bafter |@ ?|(?<=[a-z]{2})|\b)\d+[ -]?(?:days?|d|min(?:ute)?s?|h(?:ou)?rs?|h)?\b"
    r"|\b(?:average|avg|mean|initial|final)\b\.?"
)


def _words(name: str) -> str:
    """A name in lower case without its unit, brackets and age: "28-day Strength" is "strength"."""
    text = re.sub(r"[(\[（].*[)\]）]|#\d+$", " ", split_unit(name)[0].casefold().replace("_", " "))
    return " ".join(_READING.sub(" ", text).split()).strip(" ,-")


def is_named_as_id(name: str) -> bool:
    return bool(_ID.fullmatch(name_key(name)) or re.search(r"[ _](?:ID|Id|id)$|[a-z]ID$", name))


def why_no_input(table: Table, name: str) -> str:
    """Why a column is no input by default, or "" if it is one."""
    column = table.columns[name]
    if not column.filled.any():
        return "empty"
    if column.is_text:
        labels = labels_of(column)
        if all(map(is_date, labels[:20])):
            return "dates or times"
        if len(labels) == 1:
            return "constant"
        few = len(labels) <= min(MOST_LABELS, column.filled.sum() // 2)
        return "labels; --categorical makes them 0/1 inputs" if few else "text"
    values = column.numbers[~np.isnan(column.numbers)]
    if _DATE_NAME.search(_words(name)):
        return "dates or times"
    is_first = name == next(iter(table.columns))
    if len(values) and not column.unit:
        if is_named_as_id(name) and (values % 1 == 0).all():
            return "row numbers or IDs"
        is_quantity = _STEPPED.fullmatch(name_key(name)) and table.header_row is not None
        could_count = len(table.columns) > 2 and (is_first or len(values) >= 20)
        if could_count and not is_quantity and _counts_rows(values):
            return "row numbers or IDs"
    if name in table.unnamed:
        return "no name"
    is_constant = len(values) and not column.has_words.any() and values.min() == values.max()
    return "constant" if is_constant else ""


def _counts_rows(values: Floats) -> bool:
    low, count = values.min(), len(values)
    if count < 4 or low not in (0, 1) or values.max() - low != count - 1:
        return False
    return bool((np.sort(values) == low + np.arange(count)).all())


def labels_of(column: Column) -> list[str]:
    """The distinct labels, the commonest first. Letter case does not make two of one."""
    counts: dict[str, int] = {}
    if column.codes is not None:
        uses = np.bincount(column.codes[column.has_words], minlength=len(column.words))
        for word, count in zip(column.words, uses.tolist(), strict=True):
            if count:
                counts[word] = counts.get(word, 0) + count
    numbers = np.unique(column.numbers[~np.isnan(column.numbers)], return_counts=True)
    for number, count in zip(*numbers, strict=True):
        counts[text_of(float(number))] = counts.get(text_of(float(number)), 0) + int(count)
    spellings: dict[str, str] = {}
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        spellings.setdefault(label.casefold(), label)
    return list(spellings.values())


def evident_target(table: Table, candidates: Sequence[str]) -> str:
    """The one column at either end that is named like an output, or the second of only two."""
    outputs = [name for name in candidates if _OUTPUT.search(_words(name))]
    if len(outputs) == 1 and (outputs[0] == candidates[-1] or _words(outputs[0]) == "slump"):
        return outputs[0]
    if len(outputs) == 1 and _words(outputs[0]) in ("target", "output", "response"):
        return outputs[0]
    if len(candidates) == 2 and not outputs:
        return candidates[1]
    if not candidates:
        raise GaotError(f"{table.description} has no column of numbers to predict.")
    results = [*takewhile(outputs.__contains__, reversed(candidates))]
    raise GaotError(
        f'Say which column to predict, as in --target "{(results or candidates)[-1]}". '
        f"The columns are: {listing(map(repr, candidates))}."
    )


def is_another_output(name: str, target: str) -> bool:
    """Whether the two are results of one experiment, as slump and flow are, or Y1 and Y2."""
    series = re.compile(r"(?:y|output|response|target) ?\d*")
    if _LATER_TEST.fullmatch(_words(name)) and _CONCRETE_TEST.fullmatch(_words(target)):
        return True
    return any(
        all(pattern.fullmatch(_words(each)) for each in (name, target))
        for pattern in (_CONCRETE_TEST, series)
    )


def doubtful_inputs(table: Table, inputs: Sequence[str], target: str) -> list[str]:
    """Inputs that may be outputs: labs put results on the right, and results go together."""
    place = table.positions
    before = [name for name in inputs if place[name] < place[target]]
    after = [name for name in inputs if place[name] > place[target]]
    doubtful = after
    if len(before) < len(after):
        doubtful = [name for name in after if before and _OUTPUT.search(_words(name))]
    for name in reversed(before):
        if not _OUTPUT.search(_words(name)):
            break
        doubtful = [name, *doubtful]
    return doubtful
