// Elements are built, never parsed from text, so a user's names cannot become markup.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return refill(element, children);
}

function refill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

function dropDown(texts, selected, attributes) {
  const list = html("select", attributes, texts.map((text) => html("option", {}, text)));
  list.selectedIndex = selected;
  return list;
}
