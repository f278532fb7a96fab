"""What stands around the equations of a document: the title, the table of symbols, and remarks."""

from gaot_formulas.exports import legend
from gaot_formulas.exports.typeset.symbols import in_print, symbol_parts
from gaot_formulas.formula import Formula


def entries(formula: Formula) -> list[legend.Entry]:
    """A quantity whose only name is its symbol is not spelt out again as typed."""
    return [
        legend.Entry(
            symbol,
            "" if quantity == symbol and symbol_parts(symbol)[1] else quantity,
            in_print(unit),
            in_print(valid_range),
        )
        for symbol, quantity, unit, valid_range in legend.entries(formula)
    ]


def title(formula: Formula) -> tuple[str, str, str]:
    """The words before a symbol that is to be typeset, that symbol if any, and the rest."""
    output = entries(formula)[0]
    unit = f" ({output.unit})" if output.unit else ""
    return f"Formula for {output.quantity}", "" if output.quantity else output.symbol, unit


def remarks(formula: Formula) -> list[str]:
    band = legend.band_sentence(formula)
    return [in_print(text) if text == band else text for text in legend.remarks(formula)]
