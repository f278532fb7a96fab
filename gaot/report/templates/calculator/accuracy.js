// Each test's measurement against what the formula predicts, and the difference.

function scatterOf(model, rows, isResidual) {
  const title = isResidual ? "Residuals" : "Measured against predicted";
  const caption = isResidual
    ? "The points should scatter evenly about zero; a curve means that a pattern is missed."
    : "A perfect formula would put every point on the line.";
  const box = chartBox(title);
  const across = extentOf(rows.flatMap((row) => [row.value, row.measured]));
  // Over several decades, only the largest differences would show, so they are percentages.
  const isLog = across[2];
  const up = (value, predicted) => (isResidual ? (value - predicted) / (isLog ? predicted / 100 : 1) : value);
  const largest = Math.max(...rows.map((row) => Math.abs(up(row.measured, row.value))));
  const label = isResidual ? titled({ name: "Measured − predicted", unit: isLog ? "% of predicted" : model.unit }) : `Measured ${titled(model)}`;
  let drawnWidth = 0;

  function draw() {
    const width = box.element.clientWidth;
    if (width < 120 || width === drawnWidth) return;
    drawnWidth = width;
    const height = clamp(0.8 * width, 280, 400);
    const { x, y, axes } = frameOf(width, height, across, isResidual ? extentOf([-largest, largest], 0.1) : across, [`Predicted ${titled(model)}`, label]);
    const along = sequence(101, (k) => x.value(x.from + (k / 100) * (x.to - x.from)));
    const possible = along.filter((p) => p >= (model.floor ?? -Infinity) && p <= (model.ceiling ?? Infinity));
    const edge = (side) => possible.map((p) => [x(p), y(up(model.band(p)[side], p))]);
    box.show(
      height,
      axes,
      clipped(
        x,
        y,
        model.edges && possible.length > 0 && svg("path", { class: "band", d: `${pathOf([...edge(0), ...edge(1).reverse()])}Z` }),
        svg("path", { class: "perfect", d: pathOf(along.map((p) => [x(p), y(up(p, p))])) }),
      ),
      rows.map((row) => {
        const style = { class: row.isHeldOut ? "test unseen" : "test fitted", r: rows.length > 300 ? 2.5 : 3.5 };
        const predicted = `Predicted: ${withUnit(justified(row.value, row), model.unit)}`;
        return testPoint(model, row, x(row.value), y(up(row.measured, row.value)), style, [predicted]);
      }),
    );
  }

  return { element: html("div", {}, html("h3", {}, title), box.element, html("p", { class: "note" }, caption)), draw };
}

PARTS.accuracy = (view) => {
  const charts = [];
  const element = html("div", {}, view.models.map((model) => {
    const { count, heldOut, crossValidated } = model.tests ?? {};
    const rows = model.rows.flatMap((row, k) => {
      const value = crossValidated ? (crossValidated[k] ?? NaN) : model.at(row.values).value;
      const [low, high] = model.band(value);
      return Number.isNaN(value) ? [] : { ...row, value, low, high, isHeldOut: row.isHeldOut || Boolean(crossValidated) };
    });
    if (!rows.length) return null;
    rows.sort((a, b) => a.isHeldOut - b.isHeldOut);
    const pair = [false, true].map((isResidual) => scatterOf(model, rows, isResidual));
    charts.push(...pair);
    const key = keyOf([
      rows.at(-1).isHeldOut && ["test unseen", crossValidated ? "Cross-validation: each row predicted by a fit that had not seen it" : "Held-out rows"],
      !rows[0].isHeldOut && ["test fitted", heldOut ? "Fitted rows" : "All rows"],
      model.edges && ["band", `${model.level} error band`],
      ["none", `${count > model.rows.length ? `A random ${model.rows.length.toLocaleString("en")} of ${count.toLocaleString("en")}. ` : ""}Point at a test to see its row.`],
    ]);
    return [html("div", { class: "pair" }, pair.map((chart) => chart.element)), key];
  }));
  return { element, draw: () => charts.forEach((chart) => chart.draw()) };
};
