// One result over two inputs, with the others held at their values on the page.

const [PALEST, DEEPEST] = [[232, 241, 249], [104, 164, 212]];
const shade = (share) => PALEST.map((pale, k) => Math.round(pale + share * (DEEPEST[k] - pale)));

// Marching squares: the pieces of the line where a grid's values equal `level`, in grid steps.
function contourLine(grid, level) {
  const pieces = [];
  for (let j = 0; j + 1 < grid.length; j++) {
    for (let i = 0; i + 1 < grid.length; i++) {
      const isBelow = grid[j][i] < level;
      if (grid[j][i + 1] < level === isBelow && grid[j + 1][i] < level === isBelow && grid[j + 1][i + 1] < level === isBelow) continue;
      const corners = [[i, j], [i + 1, j], [i + 1, j + 1], [i, j + 1]];
      const heights = corners.map(([a, b]) => grid[b][a] - level);
      if (heights.some(Number.isNaN)) continue;
      const cuts = [];
      corners.forEach((corner, k) => {
        const next = (k + 1) % 4;
        const share = heights[k] / (heights[k] - heights[next]);
        if (heights[k] < 0 !== heights[next] < 0) cuts.push(corner.map((start, n) => start + share * (corners[next][n] - start)));
      });
      while (cuts.length) pieces.push(cuts.splice(0, 2));
    }
  }
  return pieces;
}

// A shade for each step between levels, faded and hatched where `doubts` is above 1.
function paint(canvas, grid, doubts, levels) {
  const { width, height } = canvas;
  const image = new ImageData(width, height);
  const shades = sequence(levels.length + 1, (k) => shade(k / (levels.length || 1)));
  const last = grid.length - 1;
  for (let row = 0; row < height; row++) {
    const down = (last * (height - row - 0.5)) / height;
    const j = Math.floor(down);
    const [line, doubt] = [grid, doubts].map((all) => all[j].map((value, i) => value + (down - j) * (all[j + 1][i] - value)));
    for (let column = 0; column < width; column++) {
      const along = (last * (column + 0.5)) / width;
      const i = Math.floor(along);
      const value = line[i] + (along - i) * (line[i + 1] - line[i]);
      if (Number.isNaN(value)) continue;
      let step = 0;
      while (value >= levels[step]) step++;
      const isDoubtful = doubt[i] + (along - i) * (doubt[i + 1] - doubt[i]) > 1;
      const pixel = 4 * (row * width + column);
      for (let k = 0; k < 3; k++) image.data[pixel + k] = isDoubtful ? ((row + column) % 9 ? 190 + shades[step][k] / 4 : 205) : shades[step][k];
      image.data[pixel + 3] = 255;
    }
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
}

// Each line's number goes as near the middle as it can without touching another.
function labelled(lines, x, y, here) {
  const taken = [here];
  return lines.map(({ level, pieces }) => {
    const half = textWidth([level]) / 2 + 4;
    const offCentre = ([a, b]) => Math.hypot(a - (x.from + x.to) / 2, b - (y.from + y.to) / 2);
    const isFree = ([a, b]) => a > x.from + half && a < x.to - half && b > y.to + 10 && b < y.from - 10 && !taken.some(([c, d]) => Math.abs(a - c) < 2 * half && Math.abs(b - d) < 16);
    const [place] = pieces.map(([start]) => start).filter(isFree).sort((a, b) => offCentre(a) - offCentre(b));
    if (place) taken.push(place);
    return place && svg("text", { class: "level", x: place[0], y: place[1] + 4, "text-anchor": "middle" }, tickText(level));
  });
}

function levelsOf(values) {
  const [low, high, isLog] = extentOf(values, 0);
  const levels = scaleOf(low, high, 0, 1, isLog).ticks(11);
  return levels.filter((level) => values.some((value) => value < level) && values.some((value) => value > level));
}

PARTS.contour = (view) => {
  const { models, inputs } = view;
  const numeric = [...inputs.keys()].filter((k) => inputs[k].used && !inputs[k].choices && inputs[k].notches.length);
  if (numeric.length < 2) return {};
  const names = numeric.map((k) => inputs[k].name);
  const firsts = [...new Set([...models[0].ranked, ...numeric])].filter((k) => numeric.includes(k));
  let pair = firsts.slice(0, 2).map((k) => numeric.indexOf(k));
  const lists = ["Across", "Up"].map((label, n) => dropDown(names, pair[n], { "aria-label": label, input: () => choose(n) }));
  const result = dropDown(models.map((model) => model.name), 0, { "aria-label": "Result", input: draw });
  const canvas = html("canvas");
  const caption = html("p", { class: "note" });
  let frame;
  const box = chartBox("Contour chart", (...place) => {
    const scales = [frame.x, frame.y];
    view.change(Object.fromEntries(pair.map((n, k) => [numeric[n], notchAt(inputs[numeric[n]], scales[k].value(place[k]))])));
  });
  box.element.prepend(canvas);

  // Choosing the other axis's input swaps the two.
  function choose(n) {
    if (lists[0].selectedIndex === lists[1].selectedIndex) lists[1 - n].selectedIndex = pair[n];
    pair = lists.map((list) => list.selectedIndex);
    draw();
  }

  function draw() {
    const width = box.element.clientWidth;
    if (width < 120) return;
    const [model, [a, b]] = [models[result.selectedIndex], pair.map((n) => numeric[n])];
    const height = clamp(0.8 * width, 300, 460);
    frame = frameOf(width, height, ...[a, b].map((k) => [inputs[k].low, inputs[k].high]), [titled(inputs[a]), titled(inputs[b])]);
    const { x, y } = frame;
    const last = clamp(Math.floor(Math.sqrt(2e6 / model.size)), 12, 48);
    const pixel = ([i, j]) => [x.from + (i / last) * (x.to - x.from), y.from + (j / last) * (y.to - y.from)];
    const values = [...view.values];
    const answers = sequence(last + 1, (j) => sequence(last + 1, (i) => {
      const place = pixel([i, j]);
      [values[a], values[b]] = [[a, x], [b, y]].map(([k, scale], n) => clamp(scale.value(place[n]), inputs[k].low, inputs[k].high));
      return model.at(values);
    }));
    const grid = answers.map((line) => line.map((answer) => answer.value));
    const levels = levelsOf(grid.flat());
    const lines = levels.map((level) => ({ level, pieces: contourLine(grid, level).map((piece) => piece.map(pixel)) }));
    [canvas.width, canvas.height] = [x.to - x.from, y.from - y.to].map(Math.round);
    Object.assign(canvas.style, { left: `${x.from}px`, top: `${y.to}px` });
    paint(canvas, grid, answers.map((line) => line.map((answer) => (answer.outside.length ? 2 : answer.strangeness))), levels);
    const isInside = (k) => view.values[k] >= inputs[k].low && view.values[k] <= inputs[k].high;
    box.show(
      height,
      frame.axes,
      lines.map(({ level, pieces }) => svg("path", { class: "contour", "data-level": level, d: pieces.map(pathOf).join("") })),
      testsNear(view, model, [a, b], 2 * MOST_NEARBY).reverse().map(({ row, closeness, isNear }) => {
        const more = [a, b].map((k) => valueLine(inputs[k], row.values[k]));
        return testPoint(model, row, x(row.values[a]), y(row.values[b]), isNear ? { opacity: 0.5 + 0.5 * closeness } : { class: "test far", r: 2.5 }, more);
      }),
      labelled(lines, x, y, [x(view.values[a]), y(view.values[b])]),
      isInside(a) && isInside(b) && svg("circle", { class: "here", cx: x(view.values[a]), cy: y(view.values[b]), r: 7 }),
    );
    const others = model.uses.size > 2 ? " The other inputs stay at their values above." : "";
    caption.textContent = `${levels.length ? `Lines join equal values of ${titled(model)}; darker is higher.` : `${model.name} does not change here.`}${others}`;
  }

  const hasTests = models.some((model) => model.rows.length);
  const element = html(
    "div",
    { class: "map" },
    html(
      "div",
      { class: "beside" },
      html("h3", {}, "Two inputs at once"),
      html("div", { class: "lists" }, models.length > 1 && html("label", {}, "Result", result), html("label", {}, "Across", lists[0]), html("label", {}, "Up", lists[1])),
      caption,
      keyOf([["here", "Your values: drag to move"], hasTests && ["test", "Nearby tests"], hasTests && ["test far", "Other tests"], ["hatched", "Beyond what was tested"]]),
    ),
    box.element,
  );

  // Out of sight, it waits for a pause, so that the curves follow a slider more closely.
  let timer;
  function drawSoon() {
    clearTimeout(timer);
    const { top, bottom } = box.element.getBoundingClientRect();
    if (!frame || (top < innerHeight && bottom > 0)) draw();
    else timer = setTimeout(draw, 200);
  }

  return { element, draw: drawSoon };
};
