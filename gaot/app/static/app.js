// What has to happen in the browser: uploads, the keyboard's focus, copying, and the calculator.
globalThis.gaotApp = (() => {
  const on = (type, handler) => document.addEventListener(type, handler);
  // Of a result folder, only these are read.
  const WANTED = /(^|\/)(formula\.json|results\.json|(fit|seen)\.npz)$/;

  const zoneOf = (target) =>
    target.closest?.(".drop") ?? [...document.querySelectorAll(".drop")].find((zone) => !zone.closest("details"));

  function put(url, file, onProgress) {
    return new Promise((resolve, reject) => {
      const request = new XMLHttpRequest();
      request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
      request.onload = () => (request.status === 200 ? resolve() : reject(new Error(request.responseText)));
      request.onerror = () => reject(new Error("The file could not be read, or the app has been closed."));
      request.open("PUT", url);
      request.send(file);
    });
  }

  const sayAt = (zone, text, kind) => Object.assign(zone.querySelector(".status"), { textContent: text, className: `status ${kind}` });
  const refuse = (purpose, message) => document.querySelectorAll(`.drop[data-purpose=${purpose}]`).forEach((zone) => sayAt(zone, message, "problem"));

  // `files` are [path, file] pairs.
  async function send(zone, files) {
    const say = (text, kind) => sayAt(zone, text, kind);
    const batch = crypto.randomUUID();
    const isFolder = files.some(([path]) => path.includes("/"));
    const wanted = isFolder ? files.filter(([path]) => WANTED.test(path)) : files;
    try {
      if (!wanted.length) throw new Error("That folder has no formula.json. Give a result folder of gaot.");
      if (!isFolder && files.length > 1) throw new Error("Give one file at a time.");
      if (/\.zip$/i.test(files[0][0])) throw new Error("Unpack this zip file first, and then drop the folder or table that is in it.");
      for (const [name, file] of wanted) {
        say(`Opening ${name}…`, "waiting");
        const query = new URLSearchParams({ name, size: file.size });
        const answer = await fetch(`admit?${query}`, { method: "POST", body: file.slice(0, 8192) });
        if (!answer.ok) throw new Error(await answer.text());
        await put(`upload/${batch}?${query}`, file, (share) => say(`Opening ${name}… ${Math.round(100 * share)}%`, "waiting"));
      }
      say("", "");
      emitEvent("files", { purpose: zone.dataset.purpose, batch });
    } catch (error) {
      say(error.message, "problem");
    }
  }

  async function filesIn(entry, depth = 0) {
    if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((found) => entry.file(found))]];
    const files = [];
    const reader = entry.createReader();
    for (let some; depth < 2 && (some = await new Promise((found) => reader.readEntries(found))).length; )
      for (const inner of some) files.push(...(await filesIn(inner, depth + 1)));
    return files;
  }

  const highlight = (zone) => document.querySelectorAll(".drop").forEach((each) => each.classList.toggle("over", each === zone));
  on("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    // Where the only place for a file is folded away, it is shown, but must be aimed at.
    const zone = zoneOf(event.target);
    const fold = document.querySelector("details:not([open]):has(.drop)");
    if (!zone && fold) Object.assign(fold, { open: true }).scrollIntoView();
    highlight(zone);
  });
  on("dragleave", () => highlight());
  on("drop", async (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    highlight();
    const zone = zoneOf(event.target);
    const folder = event.dataTransfer.items[0].webkitGetAsEntry();
    const files = [...event.dataTransfer.files].map((file) => [file.name, file]);
    if (zone) send(zone, folder?.isDirectory ? await filesIn(folder) : files);
  });
  on("change", ({ target }) => {
    if (target.type !== "file" || !target.files.length) return;
    const files = [...target.files].map((file) => [file.webkitRelativePath || file.name, file]);
    send(zoneOf(target), files).then(() => (target.value = ""));
  });
  on("paste", (event) => {
    const target = event.composedPath()[0];
    const [zone, cells] = [zoneOf(target), event.clipboardData.getData("text/plain")];
    if (!zone || !cells.trim() || target.matches("input:not(.paste, [type=file]), textarea")) return;
    event.preventDefault();
    send(zone, [["Pasted cells.txt", new Blob([cells])]]);
  });

  const pick = (dot) => dot.dispatchEvent(new CustomEvent("pick", { bubbles: true, detail: dot.dataset.size }));
  // Dots may overlap, and a finger is blunt, so a click takes the nearest within a fingertip.
  function nearestDot({ target, clientX, clientY }) {
    const away = (dot) => {
      const { x, y, width, height } = dot.getBoundingClientRect();
      return Math.hypot(x + width / 2 - clientX, y + height / 2 - clientY);
    };
    return [...(target.closest("svg")?.querySelectorAll(".dot[data-size]") ?? [])].filter((dot) => away(dot) < 24).sort((a, b) => away(a) - away(b))[0];
  }
  async function copy([id, text]) {
    await navigator.clipboard.writeText(text);
    const label = document.getElementById(id).firstElementChild;
    label.textContent = "Copied";
    setTimeout(() => (label.textContent = "Copy"), 1500);
  }
  on("click", (event) => {
    const [dot, copier] = [nearestDot(event), event.target.closest(".copy")];
    if (dot) pick(dot);
    if (copier) copy([copier.id, copier.parentElement.querySelector("pre").textContent]);
  });
  on("keydown", (event) => {
    if (!event.target.matches(".dot[data-size]")) return;
    const next = { ArrowLeft: event.target.previousElementSibling, ArrowRight: event.target.nextElementSibling }[event.key];
    const dot = ["Enter", " "].includes(event.key) ? event.target : next;
    if (!dot?.dataset.size) return;
    event.preventDefault();
    dot.focus();
    pick(dot);
  });

  // The second half of a double click would press whatever has taken the first one's place.
  const once = (event) => {
    if (event.detail < 2 || !event.target.closest(".button, .sheet label") || event.target.closest(".pages")) return;
    event.stopPropagation();
    event.preventDefault();
  };
  document.addEventListener("click", once, true);

  // Controls say what was entered: a text once it is left, anything else at once.
  const isTyped = (element) => element.matches?.("textarea, input:not([type=checkbox], [type=radio], [type=file], [type=range])");
  let typedIn;
  function enter(control, value, more) {
    if (control === typedIn) typedIn = undefined;
    control.dispatchEvent(new CustomEvent("entered", { bubbles: true, detail: { ...control.dataset, focus: undefined, value, ...more } }));
  }
  const finish = (box) => box === typedIn && box.isConnected && enter(box, box.value);
  on("input", ({ target }) => isTyped(target) && (typedIn = target));
  // Not at once, since a box that is being drawn again loses the focus too.
  on("focusout", ({ target }) => queueMicrotask(() => finish(target)));
  // What was typed reaches the server before the click that follows it, however soon that is.
  document.addEventListener("click", ({ target }) => typedIn && target !== typedIn && finish(typedIn), true);
  on("keydown", ({ key, target }) => {
    if (key !== "Enter" || !target.matches("input")) return;
    if (target.dataset.submits === undefined) finish(target);
    else enter(target, target.value, { submits: "now" });
  });
  on("change", ({ target }) => isTyped(target) || enter(target, target.type === "checkbox" && !target.checked ? "" : target.value));
  on("click", ({ target }) => target.matches("button[data-value]") && enter(target, target.dataset.value));

  // A control that is drawn again gets back its focus and typing. A new message is never folded away.
  const nameOf = (element) => element.dataset?.focus ?? element.getAttribute("aria-label") ?? element.textContent;
  const seen = new WeakSet();
  let focused;
  function restore(old) {
    const twin = [...document.querySelectorAll(old.localName)].find((each) => nameOf(each) === nameOf(old));
    twin?.focus({ preventScroll: true });
    if (!twin || !isTyped(twin)) return;
    if (old === typedIn) Object.assign(twin, { value: old.value }).dispatchEvent(new Event("input", { bubbles: true }));
    if (twin.value === old.value) twin.setSelectionRange(old.selectionStart, old.selectionEnd);
  }
  on("focusin", ({ target }) => (focused = target));
  new MutationObserver(() => {
    if (focused && !focused.isConnected && document.activeElement === document.body) restore(focused);
    for (const message of document.querySelectorAll("[role=alert]")) {
      if (seen.has(message)) continue;
      seen.add(message);
      for (let fold = message; (fold = fold.parentElement.closest("details")); ) fold.open = true;
      message.scrollIntoView({ block: "nearest" });
    }
  }).observe(document.documentElement, { childList: true, subtree: true });

  addEventListener("popstate", () => location.reload());
  function arrive(address, isMove) {
    history[isMove ? "pushState" : "replaceState"](null, "", address);
    if (!isMove) return;
    scrollTo(0, 0);
    setTimeout(() => document.querySelector("h1")?.focus({ preventScroll: true }));
  }

  async function mount(id, data, parts, values) {
    await import(new URL("calculator.js", location));
    await Vue.nextTick();
    const element = document.getElementById(id);
    const onChange = values ? (entered) => emitEvent("case", entered) : undefined;
    if (element) gaot.mount(element, data, { parts, values: values ?? {}, onChange });
  }

  return { arrive, copy, mount, refuse };
})();
