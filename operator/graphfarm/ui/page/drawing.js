// The graph on the canvas: cards and labels in HTML, over stages and edges in SVG.

import { byId, fill, html, mark, svg } from "./dom.js";
import { bytes, count, joined, rate } from "./format.js";
import { arrange, CARD, isWide } from "./layout.js";
import * as viewport from "./viewport.js";

const TAIL = 7; // characters of a long name that stay in sight, since names often differ only there
const HALO = 7; // how far a stage reaches beyond its cards

const world = byId("world");
let picture = null;
let isAcross = false;
let shape = ""; // all that the layout depends on
let cards = new Map(); // by name: {element, place}
let links = []; // one for each edge: {line, label}
let selected = null;

export function clear() {
  [picture, shape, cards, links] = [null, "", new Map(), []];
  world.replaceChildren();
}

/** Lays the graph out only if its shape has changed, so that a live update moves nothing. */
export function draw(next) {
  if (!picture) isAcross = isWide(next);
  picture = next;
  const ends = picture.edges.map((edge) => [edge.from, edge.to, edge.kind, labelLines(edge)]);
  const nextShape = JSON.stringify([isAcross, picture.nodes.map((node) => node.name), ends]);
  if (nextShape !== shape) build();
  shape = nextShape;
  const producers = new Set(picture.edges.filter((edge) => edge.rows !== undefined).map((edge) => edge.from));
  for (const node of picture.nodes) paintCard(node, producers);
  picture.edges.forEach(paintLink);
  viewport.paintMap(picture.nodes.map((node) => ({ place: placeOf(node.name), phase: node.phase })));
  highlight(selected);
}

export function turn() {
  isAcross = !isAcross;
  draw(picture);
}

export const placeOf = (name) => cards.get(name).place;

export const focus = (name) => cards.get(name).element.focus({ preventScroll: true });

export function highlight(name) {
  selected = name;
  for (const [each, { element }] of cards) element.setAttribute("aria-pressed", each === name);
  picture?.edges.forEach((edge, index) =>
    links[index].line.classList.toggle("near", [edge.from, edge.to].includes(name)),
  );
}

/** Fades all but the named nodes; with null, none. */
export function spotlight(names) {
  for (const [name, { element }] of cards) element.classList.toggle("faded", names?.has(name) === false);
}

/** Marks the nodes that a manifest's errors name. */
export function accuse(names) {
  for (const [name, { element }] of cards) element.classList.toggle("wrong", names.includes(name));
}

/** The nearest node in a direction on the screen. Along the flow, one that an edge leads to comes first. */
export function neighbour(name, dx, dy) {
  const here = placeOf(name);
  const offsets = (other) => {
    const [x, y] = [placeOf(other).x - here.x, placeOf(other).y - here.y];
    return { ahead: x * dx + y * dy, aside: Math.abs(x * dy + y * dx) };
  };
  const cost = (other) => offsets(other).ahead + 3 * offsets(other).aside;
  const nearest = (names) => names.filter((other) => offsets(other).ahead > 1).sort((a, b) => cost(a) - cost(b))[0];
  const linked = picture.edges.flatMap(({ from, to }) => (from === name ? [to] : to === name ? [from] : []));
  return (Boolean(dx) === isAcross && nearest(linked)) || nearest([...cards.keys()]);
}

const portOf = (edge) => (edge.port === "out" ? null : edge.port);

/** Without its domain, unless it is an address. */
const shortName = (server) => (/^[\d.]+$/.test(server) ? server : server?.split(".")[0]);

const hasTraffic = (edge) => Boolean(picture.phase) && ["Stream", "Volume"].includes(edge.kind);

const labelLines = (edge) => (hasTraffic(edge) ? 2 : portOf(edge) ? 1 : 0);

function build() {
  const layout = arrange(picture, isAcross, labelLines);
  const at = ({ x, y }) => ({ left: `${x}px`, top: `${y}px` });
  const extent = { width: `${CARD.width}px`, height: `${CARD.height}px` };
  cards = new Map();
  for (const [name, place] of layout.places) {
    const style = { ...at(place), ...extent };
    cards.set(name, { place, element: html("button", { class: "card", "data-node": name, tabindex: -1, style }) });
  }
  links = picture.edges.map(({ from, to, kind }, index) => {
    const { line, label, isDetour } = layout.paths[index];
    return {
      line: svg("path", { class: `edge ${kind}${isDetour ? " detour" : ""}`, d: line }),
      label: html("div", { class: "label", "data-from": from, "data-to": to, style: at(label) }),
    };
  });
  const arrow = svg(
    "marker",
    {
      id: "arrow",
      viewBox: "0 0 8 8",
      refX: 7,
      refY: 4,
      markerWidth: 8,
      markerHeight: 8,
      markerUnits: "userSpaceOnUse",
      orient: isAcross ? 0 : 90,
    },
    svg("path", { d: "M0,0.5L8,4L0,7.5z" }),
  );
  const lines = svg(
    "svg",
    { width: layout.width, height: layout.height },
    arrow,
    stages(layout),
    links.map((link) => link.line),
  );
  world.replaceChildren(lines, ...links.map((link) => link.label), ...[...cards.values()].map((card) => card.element));
  viewport.setWorld(layout);
}

/** A stage is a tree, so one patch can follow its edges, and never covers a node of another. */
function stages({ places, paths }) {
  const fused = [...picture.edges.entries()].filter(([, edge]) => edge.kind === "fused");
  const [width, height] = [CARD.width + 2 * HALO, CARD.height + 2 * HALO];
  const halos = [...new Set(fused.flatMap(([, edge]) => [edge.from, edge.to]))].map((name) => {
    const { x, y } = places.get(name);
    return svg("rect", { x: x - width / 2, y: y - height / 2, width, height, rx: 9 + HALO });
  });
  return svg(
    "g",
    { class: "stages" },
    halos,
    fused.map(([index]) => svg("path", { d: paths[index].line })),
  );
}

/** The rows of `producers` are shown on their edges. */
function paintCard(node, producers) {
  const { element } = cards.get(node.name);
  element.dataset.phase = node.phase ?? "";
  element.title = joined(node.name, node.phase, node.server);
  const tag = (text, kind) => text && html("span", { class: `tag ${kind}` }, text);
  const isCounted = node.rows !== undefined && node.phase !== "Failed" && !producers.has(node.name);
  const detail = isCounted ? count(node.rows, "row") : node.summary;
  const title = html("b", {}, html("span", {}, node.name.slice(0, -TAIL)), node.name.slice(-TAIL));
  fill(
    element,
    html("span", { class: "name" }, node.phase && mark(node.phase), title),
    html("span", { class: "detail" }, html("em", {}, node.type), " ", detail),
    html(
      "span",
      { class: "tags" },
      tag(node.kept.length && "kept", "kept"),
      tag(node.rejects && count(node.rejects, "reject"), "warning"),
      tag(node.partitions > 1 && `×${node.partitions}`, "partitions"),
      tag(node.stages.includes(node.name) && shortName(node.server), "server"),
    ),
  );
}

function paintLink(edge, index) {
  const { line, label } = links[index];
  const isLive = picture.phase === "Running";
  line.classList.toggle("flowing", isLive && edge.rowsPerSecond > 0);
  for (const element of [line, label]) element.classList.toggle("bottleneck", Boolean(edge.isBottleneck));
  const pace =
    isLive &&
    joined(edge.rowsPerSecond && rate(edge.rowsPerSecond), edge.backlogBytes && `${bytes(edge.backlogBytes)} backlog`);
  const rows = edge.rows !== undefined && count(edge.rows, "row");
  fill(
    label,
    (portOf(edge) || rows) &&
      html("span", {}, portOf(edge) && html("b", {}, edge.port), portOf(edge) && rows && " ", rows),
    pace && html("span", { class: "pace" }, pace),
  );
}
