"""A function written by MATLAB's genFunction, read as data.

Each statement must be one that genFunction writes, so a file edited by hand is refused instead of
misread. The helper functions at the end are taken to be MATLAB's own.
"""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gaot_formulas import GaotError
from gaot_formulas.arrays import Floats
from netexport.importers.chain import Chain
from netexport.importers.files import read_text
from netexport.importers.matlab_steps import kept_rows, process, transfer
from netexport.network import Network

# These patterns see statements without their spaces.
_BOOKKEEPING = re.compile(
    r"isCellX=iscell\(X\)|if~isCellX|X=\{X\}|end|else|if~isempty\(X\)|TS=size\(X,2\)|forts=1:TS"
    r"|Q=0|Q=size\((X\{1\}|x1),[12]\)|[A-Z]f?=cell\(\d+,(TS|0)\)|Y=cell2mat\(Y\)|(\w+)=\3'"
)
_PROCESSING = re.compile(r"(\w+)_(apply|reverse)\((\w+),([xy]1_step\d+)[\w,]*\)")
_LAYER = re.compile(r"(?:(\w+)_apply\()?(?:repmat\((b\d+),1,Q\)\+)?([IL]W\d+_\d+)\*(\w+)(?(1)\))")
# Only the help text tells of constant inputs that come after the last one kept.
_INPUT_SIZE = re.compile(r"%.*= *(?:(\d+)xQ|Qx(\d+)) matrix, input #1")
_CONSTANT = re.compile(r"\s*(b\d+|[IL]W\d+_\d+|[xy]\d+_step\d+[._]\w+)\s*=(.*)", re.DOTALL)


def read(path: Path) -> Network:
    text = read_text(path)
    if not re.search(r"\bIW1_1\s*=", text):
        raise GaotError("It has no weights IW1_1. In MATLAB, run: genFunction(net, 'net.m')")
    if re.search(r"_apply\(.*tapdelay|\b[XAxa]d\d+\s*=", text):
        raise GaotError("It has delays, so its output depends on earlier rows too.")
    size = _INPUT_SIZE.search(text)
    reader = _Reader(int(size[1] or size[2]) if size else None)
    for statement in _statements(text):
        reader.take(statement)
    if reader.current not in ("y1", "Y"):
        raise GaotError("It ends before its output is computed; is the file whole?")
    return reader.chain.network("imported MATLAB function", *map(reader.ranges, "xy"))


def _statements(text: str) -> Iterator[str]:
    """Those of the first function, with `X{1,ts}` as `X`."""
    text = re.sub(r"(?ms)^[ \t]*%\{[ \t\r]*$.*?(^[ \t]*%\}|\Z)", "", text)
    text = re.sub(r"%.*|\.\.\..*\n", " ", text).replace("{1,ts}", "")
    parts = re.split(r"(?m)^[ \t]*function\b.*$", text)
    body = parts[min(1, len(parts) - 1)].replace("isCellX,", "isCellX;")
    return filter(str.strip, re.findall(r"(?:[^\[;\r\n]+|\[[^\]]*\]?)+", body))


class _Reader:
    """Follows the one value, `current`, that passes from the input to the output."""

    def __init__(self, input_count: int | None) -> None:
        self._input_count = input_count
        self.chain = Chain()
        self.current = ""
        self._steps: dict[str, tuple[str, dict[str, Floats]]] = {}
        self._constants: dict[str, Floats] = {}

    def take(self, statement: str) -> None:
        if constant := _CONSTANT.fullmatch(statement):
            self._constants[constant[1].replace(".", "_")] = _matrix(*constant.groups())
            return
        compact = "".join(statement.split())
        if _BOOKKEEPING.fullmatch(compact):
            return
        target, _, value = compact.partition("=")
        if (step := _PROCESSING.fullmatch(value)) and self._is_current(step[3]):
            self._process(step[1], step[4], reverse=step[2] == "reverse")
        elif (layer := _LAYER.fullmatch(value)) and self._is_current(layer[4]):
            self.chain.dense(self._value(layer[3]), self._value(layer[2]) if layer[2] else None)
            transfer(self.chain, layer[1] or "purelin")
        elif len(re.findall(r"[IL]W\d+_\d+", value)) > 1:
            raise GaotError("A layer has several sources; each must feed the next one only.")
        elif not self._is_current(value):
            raise GaotError(
                f"The statement {statement.strip()[:70]!r} is no part of a plain feed-forward "
                "network as genFunction writes it."
            )
        self.current = target

    def _is_current(self, name: str) -> bool:
        return name == self.current if self.current else name in ("x1", "X")

    def _value(self, name: str) -> Floats:
        if name not in self._constants:
            raise GaotError(f"It uses {name} without giving its numbers.")
        return self._constants[name]

    def _process(self, name: str, step: str, reverse: bool) -> None:
        settings = {
            key.removeprefix(f"{step}_"): value
            for key, value in self._constants.items()
            if key.startswith(f"{step}_")
        }
        if step == "x1_step1" and self._input_count:
            settings.setdefault("xrows", np.array(float(self._input_count)))
        process(self.chain, name, settings, reverse)
        self._steps[step] = name, settings

    def ranges(self, side: str) -> Floats | None:
        """Of the raw inputs ("x") or outputs ("y"), with NaN for those that were constant."""
        name, settings = self._steps.get(f"{side}1_step1", ("", {}))
        removal = settings if name == "removeconstantrows" else None
        if removal:
            name, settings = self._steps.get(f"{side}1_step2", ("", {}))
        # The top of the scaled range is not written, but is 1 where the bottom is −1.
        if name != "mapminmax" or settings["ymin"].item() != -1 or not settings["gain"].all():
            return None
        lows = settings["xoffset"].ravel()
        highs = [float(f"{high:.12g}") for high in lows + 2 / settings["gain"].ravel()]
        ranges = np.column_stack([lows, highs])
        if not removal:
            return ranges
        choice = kept_rows(removal)
        if len(choice) != len(ranges):
            return None
        return np.where(choice.T.any(axis=1, keepdims=True), choice.T @ ranges, np.nan)


def _matrix(name: str, text: str) -> Floats:
    inside = text.strip().removeprefix("[").removesuffix("]")
    rows = [row.replace(",", " ").split() for row in re.split(r"[;\n]", inside) if row.strip()]
    try:
        return np.array(rows, dtype=np.float64)
    except ValueError:
        raise GaotError(f"{name} is not a matrix of plain numbers in equal rows.") from None
