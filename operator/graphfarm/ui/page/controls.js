// Buttons, keys and the search for a node.

import { byId, fill } from "./dom.js";
import * as drawing from "./drawing.js";
import { picture, select, selected } from "./subject.js";
import * as viewport from "./viewport.js";

const ZOOM = 1.3;
const PAN = 120;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const [find, canvas] = ["find", "canvas"].map(byId);

function visit(name) {
  if (!name) return;
  select(name);
  drawing.focus(name);
}

function close() {
  select(null);
  canvas.focus();
}

function turn() {
  if (!picture) return;
  drawing.turn();
  viewport.frame(drawing.placeOf(selected ?? picture.nodes[0].name));
}

/** The one after the selected node, round and round. */
const following = (names) => names[(names.indexOf(selected) + 1) % names.length];

const namesOf = (isWanted) => (picture?.nodes ?? []).filter(isWanted).map((node) => node.name);

/** An exact name comes first. */
function search() {
  const wanted = find.value.trim().toLowerCase();
  const fits = (node) =>
    [node.name, node.type, node.phase, node.server].some((text) => text?.toLowerCase().includes(wanted));
  const isExact = (name) => name.toLowerCase() === wanted;
  const names = wanted ? namesOf(fits).sort((a, b) => isExact(b) - isExact(a)) : [];
  drawing.spotlight(wanted ? new Set(names) : null);
  fill(byId("found"), wanted && `${names.length} found`);
  return names;
}

export function clearSearch() {
  find.value = "";
  search();
}

find.oninput = () => {
  const [first] = search();
  if (first) viewport.reveal(drawing.placeOf(first));
};

find.onkeydown = ({ key }) => {
  if (key === "Enter") select(following(search()) ?? selected);
  if (key !== "Escape") return;
  clearSearch();
  canvas.focus();
};

canvas.onkeydown = (event) => {
  if (!picture || !(event.key in ARROWS) || event.altKey || event.metaKey) return;
  event.preventDefault();
  const [x, y] = ARROWS[event.key];
  if (event.shiftKey) viewport.pan(-x * PAN, -y * PAN);
  else visit(selected ? drawing.neighbour(selected, x, y) : picture.nodes[0].name);
};

const zoomIn = () => viewport.zoom(ZOOM);
const zoomOut = () => viewport.zoom(1 / ZOOM);

const KEYS = {
  "/": () => find.select(),
  "+": zoomIn,
  "=": zoomIn,
  "-": zoomOut,
  f: viewport.fit,
  t: turn,
  e: () => visit(following(namesOf((node) => node.phase === "Failed"))),
  Escape: close,
};

addEventListener("keydown", (event) => {
  if (event.target.matches("input") || event.ctrlKey || event.metaKey || event.altKey || !(event.key in KEYS)) return;
  event.preventDefault();
  KEYS[event.key]();
});

addEventListener("click", ({ target }) => visit(target.closest("[data-node]")?.dataset.node));

const BUTTONS = { "zoom-in": zoomIn, "zoom-out": zoomOut, fit: viewport.fit, turn, close };
for (const [id, action] of Object.entries(BUTTONS)) byId(id).onclick = action;

const root = document.documentElement;
root.dataset.theme = localStorage.getItem("theme") ?? "";
byId("theme").onclick = () => {
  const isDark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem("theme", (root.dataset.theme = isDark ? "light" : "dark"));
};
