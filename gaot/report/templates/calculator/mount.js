// gaot.mount(element, data, options) shows `data`, from page_data in Python, inside `element`.
//
// options.parts: any of "calculator", "profiler", "contour" and "accuracy"; the first by default.
//   The profiler and the contour chart bring the calculator with them.
// options.values: inputs to start from, as {column name: number or text of a choice}.
// options.onChange: called with such values whenever the user changes one.
//
// It returns {values(), set(values), results()}. Mounting in the same element again swaps the
// formulas and keeps what the user has entered. Mounts share nothing with each other or with the
// page's style, and need no clearing up.

const mounted = new WeakMap();

function mount(element, data, { parts = ["calculator"], values = {}, onChange } = {}) {
  const earlier = mounted.get(element);
  earlier?.resizing.disconnect();
  const inputs = data.inputs.map((input) => ({ ...input, notches: notchesOf(input) }));
  const models = data.results.map((result) => modelOf(result, inputs));
  const root = html("div", { class: "gaot" });
  const view = { data, inputs, models, root, values: inputs.map((input) => input.start ?? NaN), typed: {}, change };
  const entered = earlier?.entered ?? new Map();
  const entryOf = ({ id, unit }) => JSON.stringify([id, unit]);
  const outward = (k) => inputs[k].choices?.[view.values[k]] ?? (Number.isNaN(view.values[k]) ? null : view.values[k]);
  const current = () => Object.fromEntries(inputs.map((input, k) => [input.id, outward(k)]));

  function take(k, given) {
    const value = inputs[k].choices ? inputs[k].choices.indexOf(given) : Number(given ?? NaN);
    if (given === undefined || (inputs[k].choices && value < 0)) return;
    view.values[k] = value;
    delete view.typed[k];
    entered.set(entryOf(inputs[k]), given);
  }

  function set(named) {
    inputs.forEach(({ id }, k) => Object.hasOwn(named, id) && take(k, named[id]));
    draw();
  }

  // From the page's own controls, by position. `typed` is the text to leave in a box.
  function change(changed, typed = {}) {
    for (const [k, value] of Object.entries(changed)) {
      view.values[k] = value;
      view.typed[k] = typed[k];
      entered.set(entryOf(inputs[k]), outward(k));
    }
    draw();
    onChange?.(current());
  }

  function draw() {
    view.answers = models.map((model) => model.at(view.values));
    for (const part of built) part.draw?.();
  }

  const wanted = new Set(parts.some((part) => part !== "accuracy") ? ["calculator", ...parts] : parts);
  const built = [...wanted].map((name) => PARTS[name](view));
  refill(root, built.map((part) => part.header), built.map((part) => part.element), view.footer);
  refill(element.shadowRoot ?? element.attachShadow({ mode: "open" }), html("style", {}, STYLE), html("div", { class: "frame" }, root));
  inputs.forEach((input, k) => take(k, entered.get(entryOf(input))));
  set(values);

  let width = root.clientWidth;
  const resizing = new ResizeObserver(() => width !== (width = root.clientWidth) && requestAnimationFrame(draw));
  resizing.observe(root);
  mounted.set(element, { entered, resizing });
  const results = () => view.answers.map(({ value, low, high, isDoubtful }, k) => ({ name: models[k].name, value, low, high, isDoubtful }));
  return { values: current, set, results };
}

globalThis.gaot = Object.assign(globalThis.gaot ?? {}, { mount });
