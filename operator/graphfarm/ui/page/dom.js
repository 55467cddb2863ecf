// Builds elements. A string always becomes a text node; the page's policy forbids parsing one as HTML.

export const byId = (id) => document.getElementById(id);

export const html = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Attributes and children that are false, null or empty are left out. */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.assign(element.style, value);
    else if (value || value === 0) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter(Boolean);

/** Leaves `parent` alone if it would look the same, so that a refresh costs no scroll position, focus or marked text. */
export function fill(parent, ...children) {
  const next = parent.cloneNode();
  next.append(...present(children));
  if (next.isEqualNode(parent)) return;
  const focused = parent.contains(document.activeElement) && document.activeElement.href;
  parent.replaceChildren(...next.childNodes);
  if (focused) [...parent.querySelectorAll("a")].find((link) => link.href === focused)?.focus();
}

export const mark = (phase) => html("i", { class: "mark", "data-phase": phase, role: "img", "aria-label": phase });

export const badge = (phase) => phase && html("span", { class: "badge", "data-phase": phase }, phase);

export const note = (text) => html("p", { class: "note" }, text);
