"""The native charts: measured against predicted values, and the curve of a factor."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from gaot_formulas.arrays import Floats
from gaot_formulas.exports.lookup import Lookup
from gaot_formulas.exports.spreadsheet.workbook.rows import HELD_OUT, blank_for_nan
from gaot_formulas.exports.spreadsheet.workbook.sheet import DARK, ORANGE, Sheet
from gaot_formulas.round_values import round_step

_ROWS_TO_ENDS = 18
_AXIS = {
    "num_format": "General",
    "label_position": "low",
    "name_font": {"size": 10, "bold": False},
    "line": {"color": "#BFBFBF"},
    "major_gridlines": {"visible": True, "line": {"color": "#E7E7E7"}},
}


class Points(NamedTuple):
    """Where a series is on the sheet, and the values that previews draw."""

    predicted_cells: str
    measured_cells: str
    predicted: Floats
    measured: Floats


def add_chart(sheet: Sheet, at: tuple[int, int], sets: Mapping[str, Points], label: str) -> None:
    chart = sheet.book.add_chart({"type": "scatter"})
    is_crowded = sum(len(points.measured) for points in sets.values()) > 500
    for name, points in sets.items():
        shape, colour = ("diamond", ORANGE) if name == HELD_OUT else ("circle", DARK)
        marker = {"type": shape, "size": (3 if is_crowded else 5) + (name == HELD_OUT) * 2}
        chart.add_series(
            {
                "name": name,
                "categories": points.predicted_cells,
                "values": points.measured_cells,
                "categories_data": points.predicted.tolist(),
                "values_data": points.measured.tolist(),
                "marker": {**marker, "fill": {"color": colour}, "border": {"color": colour}},
            }
        )
    arrays = [x for points in sets.values() for x in (points.predicted, points.measured)]
    ends = [float(min(x.min() for x in arrays)), float(max(x.max() for x in arrays))]
    if scale := _scale(*ends):
        ends = [scale["min"], scale["max"]]
    # The ends of the line of equality are in two cells behind the chart.
    row, column = at[0] + _ROWS_TO_ENDS, at[1] + 1
    for k, end in enumerate(ends):
        sheet.put(row, column + k, end, "unseen")
    cells = [sheet.name, row, column, row, column + 1]
    chart.add_series(
        {
            "name": "Measured = predicted",
            **dict.fromkeys(("categories", "values"), cells),
            **dict.fromkeys(("categories_data", "values_data"), ends),
            "marker": {"type": "none"},
            "line": {"color": "#7F7F7F", "width": 1},
        }
    )
    chart.set_x_axis(_axis(f"Predicted {label}", scale))
    chart.set_y_axis(_axis(f"Measured {label}", scale))
    chart.set_legend({"position": "bottom"})
    _insert(sheet, at, chart, (460, 440), f"Measured against predicted {label}")


def add_curve(sheet: Sheet, top: int, column: int, factor: Lookup) -> None:
    """Of the table in the first two columns, under the headings in the row `top`."""
    chart = sheet.book.add_chart({"type": "scatter", "subtype": "straight_with_markers"})
    arguments, values = factor.arguments, factor(factor.arguments)
    cells = [[sheet.name, top + 1, k, top + len(arguments), k] for k in range(2)]
    colour = {"color": DARK}
    chart.add_series(
        {
            "categories": cells[0],
            "values": cells[1],
            "categories_data": arguments.tolist(),
            "values_data": blank_for_nan(values),
            "line": {**colour, "width": 1.5},
            "marker": {"type": "circle", "size": 4, "fill": colour, "border": colour},
        }
    )
    across = {"log_base": 10} if factor.is_wide else _scale(arguments[0], arguments[-1])
    chart.set_x_axis(_axis(factor.quantity, across))
    chart.set_y_axis(_axis(factor.name, _scale(values.min(), values.max())))
    chart.set_legend({"none": True})
    _insert(sheet, (top + 1, column), chart, (400, 250), f"{factor.name} against {factor.quantity}")


def _axis(name: str, scale: Mapping[str, Any]) -> dict[str, Any]:
    # XlsxWriter would read a name such as Sheet!A1 as a reference.
    return {**scale, **_AXIS, "name": name.replace("!", "! ")}


def _insert(
    sheet: Sheet, at: tuple[int, int], chart: Any, size: tuple[int, int], description: str
) -> None:
    chart.set_title({"none": True})
    chart.set_size({"width": size[0], "height": size[1]})
    chart.set_chartarea({"border": {"none": True}})
    sheet.raw.insert_chart(*at, chart, {"description": description})


def _scale(low: float, high: float) -> dict[str, Any]:
    """Round limits for an axis."""
    if not 0 < high - low < math.inf:
        return {}
    step = round_step((high - low) / 8)
    return {
        "min": math.floor(low / step) * step,
        "max": math.ceil(high / step) * step,
        "major_unit": step,
    }
