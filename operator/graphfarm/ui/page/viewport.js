// Pan and zoom, and the small map of what is in view.

import { byId, fill, svg } from "./dom.js";
import { CARD } from "./layout.js";

const READABLE = 0.62;
const COMFORTABLE = 0.85;
const FAR = 0.45; // below this, cards show only their name and colour
const LARGEST = 2;
const TOOLS = 44; // the strip at the bottom that the legend and buttons cover
const MAP = 120; // the strip above it, whose corner the map covers
const DRAG = 4; // pixels that tell a drag from a click

const [canvas, world, map] = ["canvas", "world", "map"].map(byId);
let view = { x: 0, y: 0, scale: 1 };
let size = { width: 1, height: 1 };
let reframe = null; // repeats the last framing when the canvas or the graph changes size, until the user takes over

export function setWorld(layout) {
  size = layout;
  map.setAttribute("viewBox", `0 0 ${size.width} ${size.height}`);
  settle();
}

export function paintMap(cards) {
  const corner = ({ x, y }) => ({ x: x - CARD.width / 2, y: y - CARD.height / 2 });
  const rects = cards.map(({ place, phase }) => svg("rect", { ...corner(place), ...CARD, "data-phase": phase }));
  fill(byId("map-nodes"), rects);
}

export function fit() {
  reframe = fit;
  centre({ x: size.width / 2, y: size.height / 2 }, fitting());
}

/** The whole graph if it is readable so, and otherwise the part around `place`. */
export function frame(place) {
  const within = (middle, extent, room) => (extent <= room ? extent / 2 : clamp(middle, room / 2, extent - room / 2));
  const x = within(place.x, size.width, canvas.clientWidth / COMFORTABLE);
  const y = within(place.y, size.height + MAP / COMFORTABLE, (canvas.clientHeight - TOOLS) / COMFORTABLE);
  if (fitting() >= READABLE) fit();
  else centre({ x, y }, COMFORTABLE);
  reframe = () => frame(place);
}

/** Moves only if the card at `place` cannot be read where it is. */
export function reveal(place) {
  settle();
  const [x, y] = [view.x + place.x * view.scale, view.y + place.y * view.scale];
  const isInside = (at, extent, room) => Math.min(at, room - at) >= (extent * view.scale) / 2;
  const isSeen = isInside(x, CARD.width, canvas.clientWidth) && isInside(y, CARD.height, canvas.clientHeight - TOOLS);
  if (view.scale < FAR || (reframe && !isSeen)) frame(place);
  else if (!isSeen) centre(place, view.scale);
}

export function zoom(factor, x = canvas.clientWidth / 2, y = canvas.clientHeight / 2) {
  const scale = clamp(view.scale * factor, Math.min(fitting(), FAR) / 2, LARGEST);
  const ratio = scale / view.scale;
  move({ x: x - (x - view.x) * ratio, y: y - (y - view.y) * ratio, scale });
}

export const pan = (x, y) => move({ ...view, x: view.x + x, y: view.y + y });

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

const fitting = () => Math.min(canvas.clientWidth / size.width, (canvas.clientHeight - TOOLS) / size.height, 1.1);

const settle = () => (reframe ? reframe() : show(view));

function move(next) {
  reframe = null;
  show(next);
}

function centre({ x, y }, scale) {
  show({ x: canvas.clientWidth / 2 - x * scale, y: (canvas.clientHeight - TOOLS) / 2 - y * scale, scale });
}

function show(next) {
  const { x, y, scale } = (view = next);
  world.style.transform = `translate(${Math.round(x)}px, ${Math.round(y)}px) scale(${scale})`;
  world.classList.toggle("far", scale < FAR);
  const seen = { x: -x / scale, y: -y / scale, width: canvas.clientWidth / scale, height: canvas.clientHeight / scale };
  for (const [name, value] of Object.entries(seen)) byId("map-view").setAttribute(name, value);
  const overhang = Math.max(seen.x, seen.y, size.width - seen.x - seen.width, size.height - seen.y - seen.height);
  map.classList.toggle("needed", overhang > CARD.height);
}

new ResizeObserver(settle).observe(canvas);

canvas.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    const { left, top } = canvas.getBoundingClientRect();
    const isPinch = event.ctrlKey || event.metaKey; // as browsers report one on a touchpad
    if (isPinch) zoom(2 ** (-clamp(event.deltaY, -30, 30) / 100), event.clientX - left, event.clientY - top);
    else pan(-event.deltaX, -event.deltaY);
  },
  { passive: false },
);

canvas.addEventListener("pointerdown", (down) => {
  if (down.button) return;
  const start = view;
  canvas.onpointermove = (event) => {
    const [x, y] = [event.clientX - down.clientX, event.clientY - down.clientY];
    if (!event.buttons || (view === start && Math.hypot(x, y) < DRAG)) return;
    canvas.setPointerCapture(event.pointerId); // which also keeps the click from the card beneath
    move({ ...start, x: start.x + x, y: start.y + y });
  };
});
addEventListener("pointerup", () => (canvas.onpointermove = null));

map.onpointerdown = map.onpointermove = (event) => {
  if (!event.buttons) return;
  const place = new DOMPoint(event.clientX, event.clientY).matrixTransform(map.getScreenCTM().inverse());
  centre(place, view.scale);
  move(view);
};
