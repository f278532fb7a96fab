// What the charts share: scales, axes, dragging, and points that name their tests.

const svg = (tag, attributes = {}, ...children) => filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const LETTER_WIDTH = 7;
const MOST_POINTS = 200;

// From values to pixels. `value` goes back.
function scaleOf(low, high, from, to, isLog = spansDecades(low, high)) {
  const [forth, back] = isLog ? [Math.log10, (x) => 10 ** x] : [(x) => x, (x) => x];
  const [start, length] = [forth(low), forth(high) - forth(low)];
  const place = (value) => from + ((to - from) * (forth(isLog ? Math.max(value, low / 1e3) : value) - start)) / length;
  const value = (pixel) => back(start + (length * (pixel - from)) / (to - from));
  function ticks(most) {
    if (isLog) return multiples(Math.ceil(length / most), start, start + length).map((power) => tidy(back(power)));
    const few = multiples(roundStep(length / most), low, high);
    return few.length > 1 ? few : multiples(roundStep(length / most / 2), low, high);
  }
  return Object.assign(place, { value, ticks, from, to, isLog });
}

const inputScale = ({ choices, low, high }, from, to) => (choices ? scaleOf(-0.5, choices.length - 0.5, from, to) : scaleOf(low, high, from, to));

// The least and greatest of some numbers, with a little room.
function extentOf(numbers, room = 0.05) {
  const finite = numbers.filter(Number.isFinite);
  const [low, high] = finite.length ? [Math.min(...finite), Math.max(...finite)] : [0, 1];
  if (spansDecades(low, high)) return [low / (high / low) ** room, high * (high / low) ** room, true];
  const margin = high - low > 1e-9 * Math.abs(high) ? room * (high - low) : Math.abs(high) / 10 || 1;
  return [low - margin, high + margin, false];
}

const tickText = (value) => (Math.abs(value) >= 1e5 && tidy(value, 3) === value ? value.toExponential().replace("+", "") : plain(value));
const textWidth = (ticks) => LETTER_WIDTH * Math.max(1, ...ticks.map((tick) => tickText(tick).length));
const shortened = (text, pixels) => ([...text].length * LETTER_WIDTH > pixels ? `${[...text].slice(0, Math.max(1, pixels / LETTER_WIDTH - 1)).join("")}…` : text);

function leftAxis(x, y, ticks) {
  return ticks.map((tick) => [
    svg("line", { class: "grid", x1: x.from, x2: x.to, y1: y(tick), y2: y(tick) }),
    svg("text", { x: x.from - 6, y: y(tick) + 4, "text-anchor": "end" }, tickText(tick)),
  ]);
}

function bottomAxis(x, y) {
  const room = x.to - x.from;
  const ticks = x.ticks(Math.max(2, room / Math.max(60, 24 + textWidth(x.ticks(5)))));
  return ticks.map((tick) => [
    svg("line", { class: "grid", x1: x(tick), x2: x(tick), y1: y.from, y2: y.to }),
    svg("text", { x: x(tick), y: y.from + 16, "text-anchor": "middle" }, tickText(tick)),
  ]);
}

// Scales and both axes for a chart of this size; each extent is [low, high, isLog].
function frameOf(width, height, across, up, titles) {
  const y = scaleOf(up[0], up[1], height - 42, 26, up[2]);
  const ticks = y.ticks(height / 50);
  const x = scaleOf(across[0], across[1], 10 + textWidth(ticks), width - 18, across[2]);
  const axes = [
    leftAxis(x, y, ticks),
    bottomAxis(x, y),
    svg("text", { class: "title", x: (x.from + x.to) / 2, y: height - 5, "text-anchor": "middle" }, shortened(titles[0], x.to - x.from)),
    svg("text", { class: "title", x: 0, y: 14 }, shortened(titles[1], width)),
  ];
  return { x, y, axes };
}

// Children that are cut off at the edges of the plot.
function clipped(x, y, ...children) {
  const [width, height] = [x.to - x.from, y.from - y.to];
  return svg("svg", { x: x.from, y: y.to, width, height, viewBox: `${x.from} ${y.to} ${width} ${height}` }, children);
}

const pathOf = (points) => points.map(([x, y], k) => `${k ? "L" : "M"}${x.toFixed(1)} ${clamp(y, -1e4, 1e4).toFixed(1)}`).join("");

// The stretches of neighbouring items that pass a test.
function runsOf(items, passes) {
  const runs = [[]];
  for (const item of items) passes(item) ? runs.at(-1).push(item) : runs.push([]);
  return runs.filter((run) => run.length);
}

// The tests, from the most like the values on the page in the inputs that a chart holds still.
// `closeness` falls from 1 to 0 where those differ by 30% of their ranges, as a root mean square.
// Only the `most` closest, and any exact matches, count as near.
function testsNear(view, model, moving, most) {
  const held = [...model.uses].filter((k) => !moving.includes(k) && view.inputs[k].notches.length);
  const shares = held.map((k) => (view.inputs[k].choices ? null : inputScale(view.inputs[k], 0, 1)));
  const tests = model.rows.map((row) => {
    const gaps = held.map((k, n) => (shares[n] ? shares[n](row.values[k]) - shares[n](view.values[k]) : row.values[k] === view.values[k] ? 0 : Infinity));
    return { row, closeness: Math.max(0, 1 - Math.hypot(...gaps) / Math.sqrt(held.length || 1) / 0.3) || 0 };
  });
  return tests
    .filter(({ row }) => moving.every((k) => Number.isFinite(row.values[k])))
    .sort((a, b) => b.closeness - a.closeness)
    .slice(0, MOST_POINTS)
    .map(({ row, closeness }, k) => ({ row, closeness, isNear: closeness > 0.999 || (closeness > 0 && k < most) }));
}

function testPoint(model, row, cx, cy, attributes, more = []) {
  const lines = [row.name, `Measured: ${withUnit(plain(row.measured, 6), model.unit)}`, ...more];
  return svg("circle", { class: "test", cx, cy, r: 3.5, "data-test": lines.join("\n"), ...attributes });
}

const valueLine = ({ name, unit, choices }, value) => `${name}: ${choices ? choices[value] : withUnit(plain(value, 6), unit)}`;

// A box for a chart, which shows the name of the test nearest to the pointer.
// `drag` gets the pointer's place while it is pressed. A finger that moves up or down scrolls.
function chartBox(label, drag) {
  const picture = svg("svg", { role: "img", "aria-label": label });
  const tip = html("div", { class: "tip", role: "tooltip", hidden: true });
  const element = html("div", { class: drag ? "chart draggable" : "chart" }, picture, tip);
  let press = null;

  function placeOf(event) {
    const { left, top } = picture.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  function name(event) {
    const [x, y] = placeOf(event);
    const points = [...picture.querySelectorAll("[data-test]")];
    const distances = points.map((point) => Math.hypot(point.cx.baseVal.value - x, point.cy.baseVal.value - y));
    const k = nearest(distances, 0);
    tip.hidden = !(distances[k] < (event.pointerType === "touch" ? 16 : 8));
    if (tip.hidden) return;
    tip.textContent = points[k].dataset.test;
    tip.style.left = `${clamp(x - tip.offsetWidth / 2, 0, element.clientWidth - tip.offsetWidth)}px`;
    tip.style.top = `${y - tip.offsetHeight - 14}px`;
  }

  filled(element, {
    pointerdown(event) {
      name(event);
      if (!drag || event.button) return;
      press = { x: event.clientX, y: event.clientY, hasMoved: false };
      element.setPointerCapture(event.pointerId);
    },
    pointermove(event) {
      if (!press) return name(event);
      const down = event.pointerType === "touch" ? 0 : event.clientY - press.y;
      press.hasMoved ||= Math.hypot(event.clientX - press.x, down) > 4;
      if (!press.hasMoved) return;
      tip.hidden = true;
      drag(...placeOf(event));
    },
    pointerup(event) {
      if (press && tip.hidden) drag(...placeOf(event));
      press = null;
    },
    pointercancel: () => ([press, tip.hidden] = [null, true]),
    pointerleave: (event) => (tip.hidden ||= event.pointerType !== "touch"),
  }, [picture, tip]);

  function show(height, ...children) {
    tip.hidden = true;
    filled(picture, { height }, children);
  }

  return { element, show };
}

const keyOf = (entries) => html("div", { class: "key" }, entries.filter(Boolean).map(([mark, text]) => html("span", {}, html("i", { class: mark }), text)));
const notchAt = ({ notches }, value) => notches[nearest(notches, value)];
