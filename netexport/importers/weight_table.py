"""Weights typed or pasted from a paper. docs/import.md describes the format."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gaot_formulas import GaotError
from gaot_formulas.arrays import Floats
from netexport.importers.chain import Chain
from netexport.importers.files import MAX_TEXT_BYTES, check_size, read_text
from netexport.network import Network, Scaling

_ACTIVATIONS = {
    **dict.fromkeys(("tansig", "tanh"), "tansig"),
    **dict.fromkeys(("logsig", "sigmoid", "logistic"), "logsig"),
    **dict.fromkeys(("relu", "poslin"), "relu"),
    **dict.fromkeys(("linear", "purelin", "identity"), "linear"),
}
_SIDES = ("input", "output")
_FACTS = ("min", "max", "scaled to", "mean", "std", "scaling")
_KEYS = ("inputs", "outputs", *(f"{side} {fact}" for side in _SIDES for fact in _FACTS))
_SYNONYMS = {"input": "inputs", "output": "outputs", "biases": "bias"}
_KEY = re.compile(r'"?([a-z][a-z ]{0,60}?) *+\d*+ *+(?::"?[,;\t]?|"?[,;\t])(.*)', re.IGNORECASE)
# Typeset minus signs, and what separates the cells of a table in LaTeX or Markdown.
_PLAIN = str.maketrans("−–‐‑" + '&|\\[];"', "----" + " " * 7)


@dataclass
class _Block:
    """A line with a key, and the lines of numbers under it, each with its number in the file."""

    key: str
    line: int
    text: str
    rows: list[tuple[int, str]] = field(default_factory=list)


def read(path: Path) -> Network:
    blocks = list(_blocks(_lines(path)))
    return _WeightTable(blocks).network()


def _lines(path: Path) -> list[str]:
    if path.suffix.lower() in (".txt", ".csv", ".tsv"):
        return read_text(path).splitlines()
    from python_calamine import CalamineError, CalamineWorkbook

    check_size(path, MAX_TEXT_BYTES)
    try:
        with CalamineWorkbook.from_path(path) as book:
            sheet = book.get_sheet_by_index(0, load_merged_cells=False)
            return ["\t".join(map(str, row)) for row in sheet.iter_rows()]
    except CalamineError:
        raise GaotError("It is damaged, or is no workbook.") from None


def _blocks(lines: list[str]) -> Iterator[_Block]:
    if not any(line.lstrip('" \t').lower().startswith("layer") for line in lines):
        raise GaotError("It is no weight table: no line starts a layer, as in 'layer: tansig'.")
    block = None
    for number, raw in enumerate(lines, start=1):
        line = raw.strip(",; \t\xa0")
        if not line or line.lstrip('"').startswith("#"):
            continue
        if keyed := _KEY.fullmatch(line):
            key = " ".join(keyed[1].lower().split())
            block = _Block(_SYNONYMS.get(key, key), number, keyed[2].strip())
            if block.key not in (*_KEYS, "layer", "bias"):
                raise GaotError(
                    f"Line {number} starts with {keyed[1][:40]!r}; a line holds numbers, or starts "
                    "with layer, bias, inputs, outputs, or input or output and one of: "
                    f"{', '.join(_FACTS)}."
                )
            yield block
        elif block and block.key in ("layer", "bias"):
            block.rows.append((number, line))
        else:
            raise GaotError(f"Line {number} is outside any layer; start a comment with #.")


class _WeightTable:
    def __init__(self, blocks: list[_Block]) -> None:
        self._blocks = blocks
        self._facts: dict[str, _Block] = {}
        for block in blocks:
            if block.key in _KEYS and self._facts.setdefault(block.key, block) is not block:
                raise GaotError(f"Line {block.line} gives '{block.key}' a second time.")
        rows = [text.translate(_PLAIN) for block in blocks for _, text in block.rows]
        # Commas are decimal marks where there are no points, and something else parts the numbers.
        self._has_decimal_commas = not any("." in row for row in rows) and any(
            re.search(r"\d,\d++\s++,?\s*+-?\d|\d\s++,?\s*+-?\d++,\d", row) for row in rows
        )

    def network(self) -> Network:
        layers = list(self._layers())
        if not layers:
            raise GaotError("Start each layer with a line such as 'layer: tansig'.")
        names = [self._names(key) for key in ("inputs", "outputs")]
        widths = len(names[0]) or layers[0][0].shape[1], len(layers[-1][0])
        chain = Chain(widths[0])
        if scaling := self._scaling("input", widths[0]):
            chain.scale(scaling.gain, scaling.shift)
        for weights, biases, activation in layers:
            try:
                chain.dense(weights, biases)
            except GaotError as error:
                hint = "Each row is one neuron: its weights, then its bias."
                raise GaotError(f"{error} {hint}" if "fit" in str(error) else str(error)) from None
            chain.activate(activation)
        if scaling := self._scaling("output", widths[1]):
            chain.scale(scaling.inverse().gain, scaling.inverse().shift)
        ranges = (self._pair(side, "min", "max", n) for side, n in zip(_SIDES, widths, strict=True))
        return chain.network("imported weight table", *ranges).named(*names)

    def _layers(self) -> Iterator[tuple[Floats, Floats, str]]:
        """Biases are the last column, unless a `bias:` line follows the rows."""
        blocks = [block for block in self._blocks if block.key in ("layer", "bias")]
        for k, block in enumerate(blocks):
            if block.key == "bias":
                if not k or blocks[k - 1].key == "bias":
                    raise GaotError(f"The biases on line {block.line} follow no layer.")
                continue
            name = block.text.strip('"').lower()
            if name not in _ACTIVATIONS:
                raise GaotError(
                    f"Line {block.line} names the activation {name[:40]!r}; use tansig, logsig, "
                    "relu or linear."
                )
            matrix = self._matrix(block)
            if k + 1 < len(blocks) and (bias := blocks[k + 1]).key == "bias":
                lines = [(bias.line, bias.text), *bias.rows]
                biases = np.concatenate([self._numbers(*line) for line in lines])
                yield matrix, biases, _ACTIVATIONS[name]
            else:
                yield matrix[:, :-1], matrix[:, -1], _ACTIVATIONS[name]

    def _matrix(self, block: _Block) -> Floats:
        rows = [self._numbers(*row) for row in block.rows]
        if not rows:
            raise GaotError(f"The layer on line {block.line} has no rows of weights under it.")
        for (line, _), row in zip(block.rows, rows, strict=True):
            if len(row) != len(rows[0]):
                raise GaotError(
                    f"Line {line} has {len(row)} numbers, but line {block.rows[0][0]} of the "
                    f"same layer has {len(rows[0])}."
                )
        return np.array(rows)

    def _numbers(self, line: int, text: str) -> Floats:
        text = text.translate(_PLAIN)
        if self._has_decimal_commas:
            text = re.sub(r"(?<=\d),(?=\d)", ".", text)
        words = text.replace(",", " ").split()
        for word in words:
            if not re.fullmatch(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?", word):
                raise GaotError(f"Line {line} holds {word[:40]!r}, which is not a number.")
        return np.array(words, dtype=np.float64)

    def _names(self, key: str) -> list[str]:
        text = self._facts[key].text if key in self._facts else ""
        delimiter = next((mark for mark in "\t;" if mark in text), ",")
        cells = next(csv.reader([text[:100_000]], delimiter=delimiter, skipinitialspace=True))
        return [cell.strip() for cell in cells if cell.strip()]

    def _values(self, key: str, count: int) -> Floats:
        block = self._facts[key]
        values = self._numbers(block.line, block.text)
        if len(values) != count:
            raise GaotError(f"Line {block.line} has {len(values)} numbers; '{key}' needs {count}.")
        return values

    def _pair(self, side: str, first: str, second: str, count: int) -> Floats | None:
        keys = [f"{side} {first}", f"{side} {second}"]
        given = [key for key in keys if key in self._facts]
        if len(given) == 1:
            raise GaotError(f"Give '{keys[0]}' and '{keys[1]}' together.")
        return np.column_stack([self._values(key, count) for key in keys]) if given else None

    def _scaling(self, side: str, count: int) -> Scaling | None:
        """Never assumed: a missing scaling is why most published networks cannot be reproduced."""
        ways = [key for key in ("scaled to", "mean", "scaling") if f"{side} {key}" in self._facts]
        ranges, moments = (self._pair(side, *k, count) for k in (("min", "max"), ("mean", "std")))
        if ranges is not None and (ranges[:, 0] > ranges[:, 1]).any():
            raise GaotError(f"An '{side} min' is above its '{side} max'.")
        if ways == ["scaling"] and self._facts[f"{side} scaling"].text.strip('"').lower() == "none":
            return None
        if ways == ["mean"] and moments is not None:
            if not (moments[:, 1] > 0).all():
                raise GaotError(f"Every '{side} std' must be above 0.")
            return Scaling(1 / moments[:, 1], -moments[:, 0] / moments[:, 1])
        if ways == ["scaled to"] and ranges is not None:
            low, high = self._values(f"{side} scaled to", 2)
            onto = Scaling(np.full(count, (high - low) / 2), np.full(count, (high + low) / 2))
            return Scaling.min_max(*ranges.T).then(onto)
        raise GaotError(
            f"Say in one way how the {side}s are scaled: '{side} min' and '{side} max' with "
            f"'{side} scaled to: -1 1'; '{side} mean' and '{side} std'; or '{side} scaling: none'."
        )
