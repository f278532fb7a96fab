// A box and a slider for each input, or a list for a text column.

function fieldOf(view, input, index) {
  const { notches, choices } = input;
  const id = `input-${index}`;
  const box = choices
    ? dropDown(choices, 0, { id, input: () => view.change({ [index]: box.selectedIndex }) })
    : html("input", {
        id,
        type: "text",
        autocomplete: "off",
        // A phone's number pad has no minus sign.
        inputmode: input.low !== null && input.low >= 0 && "decimal",
        input: () => view.change({ [index]: readNumber(box.value).value }, { [index]: box.value }),
      });
  const slider = !choices && notches.length > 0 && html("input", {
    type: "range",
    max: notches.length - 1,
    "aria-label": titled(input),
    input: () => view.change({ [index]: notches[slider.value] }),
  });
  const charts = html("div", { class: "curves" });
  const element = html(
    "div",
    { class: choices ? "field choice" : "field" },
    html("label", { for: id, class: input.name.length > 24 && "long" }, html("span", { class: "name" }, input.name), " ", html("span", { class: "unit" }, input.unit)),
    box,
    charts,
    slider && html("div", { class: "slide" }, slider, html("span", {}, plain(input.low, 5)), html("span", {}, plain(input.high, 5))),
  );

  function draw() {
    const value = view.values[index];
    const isWrong = view.answers.some(({ missing, outside }) => [...missing, ...outside].some((read) => read.input === index));
    box.setAttribute("aria-invalid", isWrong || (Number.isNaN(value) && Boolean(view.typed[index]?.trim())));
    if (choices) return void (box.selectedIndex = value);
    const text = view.typed[index] ?? (Number.isNaN(value) ? "" : plain(value));
    if (box.value !== text) box.value = text;
    if (!slider || Number.isNaN(value)) return;
    slider.value = nearest(notches, value);
    slider.setAttribute("aria-valuetext", withUnit(plain(value), input.unit));
  }

  return { element, charts, draw };
}
