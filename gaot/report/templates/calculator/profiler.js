// In each input's field, a curve for each result as that input alone moves.

const MOST_CURVES = 24;
const MOST_STACKED = 3;
const MOST_NEARBY = 12;

function curveOf(view, model, index, { x, y }) {
  const input = view.inputs[index];
  const values = [...view.values];
  const every = input.choices ? 1 : Math.ceil((input.notches.length * model.size) / 2e5);
  const points = input.notches.filter((_, k, all) => k % every === 0 || k === all.length - 1).map((notch) => {
    values[index] = notch;
    return { x: x(notch), ...model.at(values) };
  });
  const defined = (point) => !Number.isNaN(point.value);
  const line = (run, edge = "value") => run.map((point) => [point.x, y(point[edge])]);
  const runs = input.choices
    ? points.filter(defined).map((point) => [-0.3, 0.3].map((side) => ({ ...point, x: point.x + side * (x(1) - x(0)) })))
    : runsOf(points, (point) => defined(point) && !point.outside.some((read) => read.input === index));
  return runs.map((run) => [
    model.edges && svg("path", { class: "band", d: `${pathOf([...line(run, "low"), ...line(run, "high").reverse()])}Z` }),
    svg("path", { class: "curve doubtful", d: pathOf(line(run)) }),
    runsOf(run, (point) => !point.isDoubtful).map((sure) => svg("path", { class: "curve", d: pathOf(line(sure)) })),
  ]);
}

function nearbyTests(view, model, index, { x, y }) {
  const near = testsNear(view, model, [index], MOST_NEARBY).filter(({ isNear }) => isNear);
  return near.reverse().map(({ row, closeness }) => {
    const value = row.values[index];
    return testPoint(model, row, x(value), y(row.measured), { opacity: 0.3 + 0.7 * closeness }, [valueLine(view.inputs[index], value)]);
  });
}

function profileOf(view, k, index) {
  const [model, input] = [view.models[k], view.inputs[index]];
  let x;
  const box = chartBox(`${model.name} against ${input.name}`, (pixel) => view.change({ [index]: notchAt(input, x.value(pixel)) }));

  function draw({ width, height, left, extent }) {
    const [answer, value] = [view.answers[k], view.values[index]];
    const isUsed = model.uses.has(index);
    x = inputScale(input, left, width - 9);
    const y = scaleOf(extent[0], extent[1], height - 3, 20, extent[2]);
    const title = isUsed ? titled(model) : `${model.name}: not in its formula`;
    const isInside = x(value) >= x.from - 0.5 && x(value) <= x.to + 0.5;
    box.show(
      height + (input.choices ? 16 : 0),
      svg("text", { x: 0, y: 12 }, shortened(title, width)),
      leftAxis(x, y, y.ticks(height / 24)),
      clipped(x, y, curveOf(view, model, index, { x, y })),
      isInside && svg("line", { class: "cursor", x1: x(value), x2: x(value), y1: y.from, y2: y.to }),
      nearbyTests(view, model, index, { x, y }),
      isInside && !Number.isNaN(answer.value) && svg("circle", { class: "here", cx: x(value), cy: y(answer.value), r: 5 }),
      input.choices?.map((text, n) => svg("text", { x: x(n), y: height + 12, "text-anchor": "middle" }, shortened(text, x(1) - x(0)))),
    );
  }

  return { element: box.element, k, draw };
}

PARTS.profiler = (view) => {
  const { models, inputs, fields } = view;
  const byRank = sequence(inputs.length, (rank) => models.map((model) => model.ranked[rank])).flat();
  const charted = [...new Set([...byRank, ...inputs.keys()])].filter((index) => inputs[index]?.notches.length).slice(0, MOST_CURVES);
  const profiles = charted.map((index) => models.map((_, k) => profileOf(view, k, index)));
  charted.forEach((index, n) => refill(fields[index].charts, profiles[n].map((profile) => profile.element)));
  const boxes = models.map((_, k) => html("input", { type: "checkbox", checked: k < MOST_STACKED, input: draw }));
  const bases = models.map((model) => [...(model.span ?? []), ...model.rows.map((row) => row.measured)]);
  const header = charted.length > 0 && html(
    "div",
    { class: "above" },
    models.length > 1 && html("div", { class: "picks" }, "Curves for", boxes.map((box, k) => html("label", {}, box, models[k].name))),
    keyOf([
      ["curve", "Formula"],
      ["curve doubtful", "Beyond what was tested"],
      models.some((model) => model.edges) && ["band", "Error band"],
      models.some((model) => model.rows.length) && ["test", "Nearby tests"],
    ]),
  );

  function draw() {
    const height = boxes.filter((box) => box.checked).length > 1 ? 116 : 150;
    const extents = view.answers.map(({ value, low, high }, k) => extentOf([...bases[k], value, low, high]));
    const left = 8 + textWidth(extents.flatMap(([low, high, isLog]) => scaleOf(low, high, 0, 1, isLog).ticks(height / 24)));
    view.root.style.setProperty("--axis", `${left}px`);
    const width = fields[charted[0]]?.charts.clientWidth;
    for (const profile of profiles.flat()) {
      profile.element.hidden = !boxes[profile.k].checked;
      if (width && !profile.element.hidden) profile.draw({ width, height, left, extent: extents[profile.k] });
    }
  }

  view.root.classList.toggle("profiled", charted.length > 0);
  return { header, draw };
};
