const calculator = gaot.mount(document.getElementById("calculator"), DATA, { parts: ["profiler", "contour"] });
for (const element of document.querySelectorAll("[data-accuracy]")) {
  gaot.mount(element, { ...DATA, results: [DATA.results[element.dataset.accuracy]] }, { parts: ["accuracy"] });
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

for (const button of document.querySelectorAll("[data-export]")) {
  button.addEventListener("click", () => copy(button));
}

// An equation that could not be broken to fit is set smaller, as far as it stays legible.
function fitEquations() {
  for (const equation of document.querySelectorAll(".equations math")) {
    equation.style.fontSize = "";
    const share = (equation.parentElement.clientWidth - 44) / equation.getBoundingClientRect().width;
    const size = parseFloat(getComputedStyle(equation).fontSize);
    if (share > 0 && share < 1) equation.style.fontSize = `${Math.max(9, share * size)}px`;
  }
}
fitEquations();
addEventListener("resize", fitEquations);
