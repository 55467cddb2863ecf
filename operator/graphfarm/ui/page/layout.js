// Where nodes and edges go. Every point is a centre.

import { Graph, layout } from "./vendor/dagre.esm.js";

export const CARD = { width: 196, height: 50 };
const LABEL = { width: 128, height: 18 };
const MARGIN = 28;
const ARROW = 8; // the straight end of an edge
const MOST_SKIPPED = 1000; // ranks that all routed edges together may pass over; dagre's time grows with them

/** Whether the graph is so much wider than deep that it reads better from left to right. */
export function isWide(picture) {
  const widths = [];
  for (const depth of depthsOf(picture).values()) widths[depth] = (widths[depth] ?? 0) + 1;
  return Math.max(...widths) > Math.max(6, widths.length);
}

/** `lines(edge)` is how many lines of label an edge needs room for. */
export function arrange(picture, isAcross, lines) {
  const graph = new Graph({ multigraph: true });
  const spacing = isAcross ? { rankdir: "LR", nodesep: 26, ranksep: 56 } : { nodesep: 36, ranksep: 38 };
  graph.setGraph({ ...spacing, edgesep: 14, marginx: MARGIN, marginy: MARGIN });
  // Numbers stand for names, since a node may be called `constructor`.
  const ids = new Map(picture.nodes.map((node, index) => [node.name, `n${index}`]));
  for (const id of ids.values()) graph.setNode(id, { ...CARD });
  const detours = detoursOf(picture);
  const routes = picture.edges.map((edge, index) => {
    const room = lines(edge) ? { width: LABEL.width, height: LABEL.height * lines(edge) } : {};
    const route = { ...room, labelpos: "c", weight: edge.kind === "fused" ? 4 : 1 };
    if (!detours.has(edge)) graph.setEdge(ids.get(edge.from), ids.get(edge.to), route, `e${index}`);
    return route;
  });
  layout(graph);
  const places = new Map([...ids].map(([name, id]) => [name, graph.node(id)]));
  const paths = picture.edges.map((edge, index) =>
    trace(places.get(edge.from), places.get(edge.to), routes[index], isAcross),
  );
  return { places, paths, width: graph.graph().width, height: graph.graph().height };
}

/** Nodes come after those that they depend on, and edges in the order of their readers. */
function depthsOf({ nodes, edges }) {
  const depths = new Map(nodes.map((node) => [node.name, 0]));
  for (const { from, to } of edges) depths.set(to, Math.max(depths.get(to), depths.get(from) + 1));
  return depths;
}

/** The longest edges, if there are too many to route. Each node keeps its shortest edge out, which holds it in place. */
function detoursOf(picture) {
  const depths = depthsOf(picture);
  const length = (edge) => depths.get(edge.to) - depths.get(edge.from);
  const byLength = (a, b) => length(a) - length(b);
  const outputs = Map.groupBy(picture.edges, (edge) => edge.from).values();
  const others = [...outputs].flatMap((edges) => edges.sort(byLength).slice(1));
  let skipped = 0;
  return new Set(others.sort(byLength).filter((edge) => (skipped += length(edge) - 1) > MOST_SKIPPED));
}

/** A smooth line that leaves and enters its cards along the flow. */
function trace(from, to, route, isAcross) {
  const [along, aside] = isAcross ? ["x", "y"] : ["y", "x"];
  const [length, breadth] = isAcross ? [CARD.width, CARD.height] : [CARD.height, CARD.width];
  const gutter = (card, side) => ({
    [along]: card[along] + side * (length / 2 + 24),
    [aside]: card[aside] + breadth / 2 + 16,
  });
  const bends = route.points?.slice(1, -1) ?? [gutter(from, 1), gutter(to, -1)];
  const border = (card, side, towards) => ({
    [along]: card[along] + side * (length / 2 + (side < 0 ? ARROW : 0)),
    [aside]: card[aside] + Math.tanh((towards[aside] - card[aside]) / breadth) * breadth * 0.36,
  });
  const isDirect = bends.length === 1 && !route.width; // between neighbours, and with no label to pass through
  const points = isDirect
    ? [border(from, 1, to), border(to, -1, from)]
    : [border(from, 1, bends[0]), ...bends, border(to, -1, bends.at(-1))];
  const text = (point) => `${point.x.toFixed(1)},${point.y.toFixed(1)}`;
  const curves = points.slice(1).map((end, index) => {
    const start = points[index];
    const middle = { [along]: (start[along] + end[along]) / 2 };
    return `C${text({ ...start, ...middle })} ${text({ ...end, ...middle })} ${text(end)}`;
  });
  const line = `M${text(points[0])}${curves.join("")}${isAcross ? "h" : "v"}${ARROW}`;
  return { line, label: route.x === undefined ? bends.at(-1) : route, isDetour: !route.points };
}
