// Every result with its band, and the warnings.

// A warning that holds for only some of the results names them.
function warningsOf({ inputs, models, answers, typed, data }) {
  const concerned = new Map();
  answers.forEach(({ value, missing, outside, strangeness }, k) => {
    const problems = missing.map(({ input, known }) => {
      const problem = known ? "was not tested with this choice" : readNumber(typed[input] ?? "").problem;
      return `${inputs[input].name} ${problem}`;
    });
    problems.push(...outside.map(({ input, range }) => `${inputs[input].name} is outside its valid range, ${range}`));
    if (Number.isNaN(value) && !missing.length) problems.push("The formula has no value here");
    if (!problems.length && strangeness > 1) problems.push(data.unlike);
    for (const problem of new Set(problems)) concerned.set(problem, [...(concerned.get(problem) ?? []), models[k].name]);
  });
  return [...concerned].map(([problem, names]) => (names.length < models.length ? `${problem} (for ${names.join(", ")}).` : `${problem}.`));
}

PARTS.calculator = (view) => {
  const derived = view.data.derived.map((quantity) => modelOf(quantity, view.inputs));
  const fields = view.inputs.map((input, index) => fieldOf(view, input, index));
  const results = html("div", { class: "results", role: "status" });
  const extras = html("div", { class: "derived" });
  const warnings = html("div", { class: "warnings", role: "alert" });
  const answers = html("div", { class: "answers" }, warnings, results, extras);
  const inputs = html("div", { class: "fields" }, fields.map((field) => field.element));
  view.fields = fields;

  const amount = (text, unit) => html("div", { class: "amount" }, html("output", {}, text), " ", html("span", { class: "unit" }, unit));

  function card(model, k) {
    const answer = view.answers[k];
    const [value, low, high] = [answer.value, answer.low, answer.high].map((x) => justified(x, answer));
    const band = Number.isNaN(answer.value) ? NO_VALUE : `${low} to ${high}`;
    return html(
      "div",
      { class: answer.isDoubtful ? "result doubtful" : "result" },
      html("div", { class: "name" }, model.name),
      amount(value, model.unit),
      model.level && html("div", { class: "note" }, `${model.level} band: `, html("span", { class: "band" }, band)),
    );
  }

  function extra({ name, unit, digits, at }) {
    const { value } = at(view.values);
    const text = unit || !(value < 10) ? plain(value, digits) : value.toFixed(digits);
    return html("div", {}, html("span", { class: "name" }, name), amount(text, unit));
  }

  function draw() {
    for (const field of fields) field.draw();
    refill(results, view.models.map(card));
    refill(extras, derived.map(extra));
    // A screen reader would repeat a warning each time that it is written.
    const lines = warningsOf(view);
    if (lines.join("") !== warnings.textContent) refill(warnings, lines.map((line) => html("p", {}, line)));
  }

  view.footer = answers;
  return { element: inputs, draw };
};
