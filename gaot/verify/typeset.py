"""Evaluates the exports that are made to be read, from their equations and table of symbols."""

import re
import zipfile
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from gaot.verify.jobs import Job, find_program, run
from gaot.verify.markup import from_latex, from_mathml, from_word
from gaot.verify.reader import solve
from gaot_formulas.arrays import Floats
from gaot_formulas.exports import TARGETS

_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_WORD_MATH = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"


def run_text(jobs: Sequence[Job], folder: Path) -> list[Floats]:
    results = []
    for job in jobs:
        equations, table, *_ = job.formula.to_text().split("\n\n")
        symbols = [line.split()[0] for line in table.splitlines()[1:] if line[0] != " "]
        results.append(_solved(job, equations.splitlines(), symbols))
    return results


def run_latex(jobs: Sequence[Job], folder: Path) -> list[Floats]:
    """Compiles the documents as one, whose log stays in `folder`, and reads each one back."""
    pdflatex = find_program("pdflatex")
    sources = [job.formula.to_latex() for job in jobs]
    preamble = sources[0].partition(r"\begin{document}")[0]
    pages = (re.split(r"\\(?:begin|end)\{document\}", source)[1] for source in sources)
    document = preamble + r"\begin{document}" + r"\clearpage".join(pages) + r"\end{document}"
    (folder / "formulas.tex").write_text(document, encoding="utf-8")
    options = ["-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "-draftmode"]
    run([pdflatex, *options, "formulas.tex"], folder)
    results = []
    for job, source in zip(jobs, sources, strict=True):
        equations = re.findall(r"\\begin\{align\}(.*?)\\end\{align\}", source, re.DOTALL)
        symbols = re.findall(r"^\$(.*?)\$ &", source, re.MULTILINE)
        results.append(_solved(job, [*map(from_latex, equations)], [*map(from_latex, symbols)]))
    return results


def run_mathml(jobs: Sequence[Job], folder: Path) -> list[Floats]:
    results = []
    for job in jobs:
        elements = re.findall(r"<math.*?</math>", job.formula.to_mathml(document=True))
        texts = [from_mathml(ElementTree.fromstring(element)) for element in elements]
        equations = [text for text in texts if "=" in text]
        results.append(_solved(job, equations, texts[len(equations) :]))
    return results


def run_word(jobs: Sequence[Job], folder: Path) -> list[Floats]:
    results = []
    for job in jobs:
        with zipfile.ZipFile(BytesIO(TARGETS["word"].render(job.formula))) as archive:
            document = ElementTree.fromstring(archive.read("word/document.xml"))
        equations: list[str] = []
        for line in map(from_word, document.iter(f"{_WORD_MATH}oMath")):
            equations.append(line if "=" in line else equations.pop() + line)
        cells = [row.findall(f"{_WORD}tc")[0] for row in document.iter(f"{_WORD}tr")]
        symbols = ["_".join(text.text or "" for text in c.iter(f"{_WORD}t")) for c in cells[1:]]
        results.append(_solved(job, equations, [name.replace(",", "_") for name in symbols]))
    return results


def _solved(job: Job, equations: list[str], symbols: list[str]) -> Floats:
    """`symbols` is the first column of the table: the output, and then the inputs in use."""
    formula = job.formula
    columns = [job.X[:, formula.inputs.index(variable)] for variable in formula.used_inputs]
    inputs = dict(zip(symbols[1:], columns, strict=True))
    return np.column_stack([solve(equations, inputs, symbols[0], len(job.X))])
