// The calculator calls the exported `predict` above, so it shows what the exports compute.
(() => {
  const form = document.getElementById("calculator");
  const fields = [...form.querySelectorAll("input, select")];
  const shown = (value) => (Number.isFinite(value) ? String(Number(value.toPrecision(4))) : "–");

  function read(field) {
    if (field.tagName === "SELECT") return { value: field.selectedIndex };
    const text = field.value.trim();
    if (/^[-+]?[1-9]\d{0,2},\d{3}$/.test(text)) {
      return { value: NaN, flag: `could be ${text.replace(",", "")} or ${text.replace(",", ".")}; type one of those` };
    }
    if (!/^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i.test(text)) {
      return { value: NaN, flag: "needs a number" };
    }
    const value = Number(text.replace(",", "."));
    const isOutside = value < Number(field.dataset.low) || value > Number(field.dataset.high);
    return { value, flag: isOutside && `is outside its valid range, ${field.dataset.range}` };
  }

  function calculate() {
    const readings = fields.map(read);
    const flags = [];
    readings.forEach(({ flag }, k) => {
      fields[k].setAttribute("aria-invalid", Boolean(flag));
      if (flag) flags.push(`${fields[k].previousElementSibling.textContent} ${flag}.`);
    });
    const values = ARGUMENTS.map((argument) => {
      if (!argument) return 0;
      const { value } = readings[argument.field];
      return argument.choice === null ? value : Number(value === argument.choice);
    });
    const value = predict(...values);
    if (Number.isNaN(value) && !values.some(Number.isNaN)) flags.push("The formula has no value here.");
    const result = document.getElementById("result");
    result.value = shown(value);
    result.title = String(value);
    const band = document.getElementById("band");
    if (band) band.value = Number.isNaN(value) ? "–" : predictInterval(...values).map(shown).join(" to ");
    const warning = document.getElementById("flags");
    warning.textContent = flags.join("\n");
    warning.hidden = flags.length === 0;
  }

  async function copy(button) {
    for (const other of document.querySelectorAll("[data-export]")) {
      other.setAttribute("aria-pressed", other === button);
      document.getElementById(`export-${other.dataset.export}`).hidden = other !== button;
    }
    const panel = document.getElementById(`export-${button.dataset.export}`);
    const text = panel.querySelector("textarea");
    if (!text) return;
    const status = panel.querySelector(".status");
    try {
      await navigator.clipboard.writeText(text.value);
      status.textContent = "Copied.";
    } catch {
      text.select();
      status.textContent = "Press Ctrl+C to copy.";
    }
  }

  form.addEventListener("input", calculate);
  form.addEventListener("submit", (event) => event.preventDefault());
  for (const button of document.querySelectorAll("[data-export]")) {
    button.addEventListener("click", () => copy(button));
  }
  calculate();
})();
