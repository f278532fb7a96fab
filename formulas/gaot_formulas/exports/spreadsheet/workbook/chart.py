"""The native chart of measured against predicted values."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from gaot_formulas.arrays import Floats
from gaot_formulas.exports.spreadsheet.workbook.rows import HELD_OUT
from gaot_formulas.exports.spreadsheet.workbook.sheet import DARK, ORANGE, Sheet

_ROWS_TO_ENDS = 18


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
    axis = {
        **scale,
        "num_format": "General",
        "label_position": "low",
        "name_font": {"size": 10, "bold": False},
        "line": {"color": "#BFBFBF"},
        "major_gridlines": {"visible": True, "line": {"color": "#E7E7E7"}},
    }
    # XlsxWriter would read a name such as Sheet!A1 as a reference.
    label = label.replace("!", "! ")
    chart.set_x_axis({**axis, "name": f"Predicted {label}"})
    chart.set_y_axis({**axis, "name": f"Measured {label}"})
    chart.set_title({"none": True})
    chart.set_legend({"position": "bottom"})
    chart.set_size({"width": 460, "height": 440})
    chart.set_chartarea({"border": {"none": True}})
    sheet.raw.insert_chart(*at, chart, {"description": f"Measured against predicted {label}"})


def _scale(low: float, high: float) -> dict[str, Any]:
    """Round limits that both axes share."""
    if not 0 < high - low < math.inf:
        return {}
    power = 10.0 ** math.floor(math.log10((high - low) / 6))
    step = next(k * power for k in (1, 2, 5, 10) if (high - low) / (k * power) <= 8)
    return {
        "min": math.floor(low / step) * step,
        "max": math.ceil(high / step) * step,
        "major_unit": step,
    }
