"""What stands under the equations of a document: the table of symbols, and remarks."""

from gaot_formulas.exports import legend
from gaot_formulas.exports.typeset.symbols import in_print
from gaot_formulas.formula import Formula


def entries(formula: Formula) -> list[legend.Entry]:
    return [
        entry._replace(unit=in_print(entry.unit), valid_range=in_print(entry.valid_range))
        for entry in legend.entries(formula)
    ]


def remarks(formula: Formula) -> list[str]:
    band = legend.band_sentence(formula)
    return [in_print(text) if text == band else text for text in legend.remarks(formula)]
