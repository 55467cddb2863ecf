// The manifest or run that is open, and its selected node.

import { poll } from "./api.js";
import * as details from "./details.js";
import { badge, byId, fill, html } from "./dom.js";
import * as drawing from "./drawing.js";
import { count, duration, joined, moment, secondsBetween } from "./format.js";
import * as viewport from "./viewport.js";

const SECONDS = { run: 1, graph: 0.4 };

export let subject = {}; // {run} or {graph}
export let picture = null;
export let selected = null;
let stop = () => {};

export function open(kind, name, node) {
  stop();
  [subject, picture, selected] = [{ [kind]: name }, null, node];
  drawing.clear();
  details.hide();
  fill(byId("heading"), html("h1", {}, name));
  showProblem(null);
  showEmpty("Loading…");
  stop = poll(kind, subject, SECONDS[kind], ({ data, problem }) => {
    if (data) refresh(data);
    else if (!picture) showEmpty("Nothing to draw.");
    showProblem(problem ?? data.problem);
    drawing.accuse(data?.accused ?? []);
    return !data?.finishedAt;
  });
}

export function select(name) {
  setSelected(name);
  if (selected) viewport.reveal(drawing.placeOf(selected));
}

export function showProblem(text) {
  fill(byId("problem"), text && html("pre", {}, text));
  byId("stage").classList.toggle("stale", Boolean(text));
}

export const showEmpty = (text) => fill(byId("empty"), text);

function setSelected(name) {
  const node = picture?.nodes.find((each) => each.name === name);
  selected = node?.name ?? null;
  drawing.highlight(selected);
  if (node) details.show(subject, picture, node);
  else details.hide();
  const address = `#${new URLSearchParams({ ...subject, ...(node && { node: name }) })}`;
  if (picture && address !== location.hash) history.replaceState(null, "", address);
}

function refresh(next) {
  const last = picture;
  showHeading(next);
  showEmpty(!next.nodes.length && (next.message || "Nothing to draw."));
  if (!next.nodes.length || JSON.stringify(next) === JSON.stringify(last)) return;
  drawing.draw((picture = next));
  const isNewFailure = !selected && picture.culprit && !last?.culprit;
  setSelected(isNewFailure ? picture.culprit : selected);
  const start = picture.nodes.find((node) => node.phase === "Running") ?? picture.nodes[0];
  if (!last) viewport.frame(drawing.placeOf(selected ?? start.name));
  else if (isNewFailure) viewport.reveal(drawing.placeOf(selected));
}

function showHeading({ name, phase, message, graph, parameters, startedAt, finishedAt, nodes, stages, culprit }) {
  document.title = joined(name, phase, "graphfarm");
  const facts = joined(
    graph && `Graph ${graph}`,
    ...Object.entries(parameters).map(([key, value]) => `${key} = ${value}`),
    startedAt && `started ${moment(startedAt)}`,
    startedAt && `${finishedAt ? "took" : "for"} ${duration(secondsBetween(startedAt, finishedAt))}`,
    !phase &&
      nodes.length &&
      `${count(nodes.filter((node) => node.stages.length).length, "node")} in ${count(stages, "stage")}`,
  );
  const summary = message?.split("\n")[0].replace(/:$/, "");
  const outcome = { class: "outcome", "data-phase": phase, title: message };
  fill(
    byId("heading"),
    html("div", {}, html("h1", {}, name), badge(phase)),
    html("p", { title: facts }, facts),
    phase && (culprit ? html("button", { ...outcome, "data-node": culprit }, summary) : html("p", outcome, summary)),
  );
}
