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
