// The lists of manifests, runs and farms.

import { byId, fill, html, mark, note } from "./dom.js";
import { ago, count, joined } from "./format.js";

const MOST_RUNS = 200;

let current = {};
let graphs = [];
let runs = { data: null, problem: "Loading…" };

export function setCurrent(subject) {
  current = subject;
  paint();
}

export function showGraphs(listed) {
  graphs = listed;
  paint();
}

/** A failed refresh keeps the last list. */
export function showRuns(answer) {
  runs = { data: answer.data ?? runs.data, problem: answer.problem };
  paint();
}

export function showFarms({ data, problem }) {
  byId("load").hidden = false;
  fill(byId("farms"), problem ? note(problem) : data.length ? data.map(farm) : note("There is no Farm."));
}

function paint() {
  byId("manifests").hidden = !graphs.length;
  fill(
    byId("graphs"),
    graphs.map(({ name, file, nodes }) => entry("graph", name, null, joined(file, count(nodes, "node")))),
  );
  fill(byId("namespace"), runs.data && `in ${runs.data.namespace}`);
  fill(byId("runs"), runs.problem && note(runs.problem), runs.data && runEntries(runs.data.runs));
}

function runEntries(all) {
  const wanted = byId("filter").value.trim().toLowerCase();
  const found = all.filter((run) => `${run.name} ${run.graph} ${run.phase}`.toLowerCase().includes(wanted));
  return [
    found.slice(0, MOST_RUNS).map((run) => entry("run", run.name, run.phase, joined(ago(run.createdAt), run.message))),
    found.length > MOST_RUNS && note(`Filter to see the other ${count(found.length - MOST_RUNS, "run")}.`),
    !found.length && note(wanted ? "No run matches." : "There are no runs yet."),
  ];
}

function entry(kind, name, phase, detail) {
  const link = { href: `#${new URLSearchParams({ [kind]: name })}`, "aria-current": current[kind] === name && "page" };
  return html("a", { ...link, title: name }, phase && mark(phase), html("b", {}, name), html("small", {}, detail));
}

function farm({ name, used, threads, servers }) {
  const server = ({ name, used, threads }) => {
    const bar = html("i", { style: { width: `${threads ? Math.min(used / threads, 1) * 100 : 0}%` } });
    const meter = html("span", { class: used && used >= threads ? "meter full" : "meter" }, bar);
    return html("li", { title: name }, html("span", {}, name), meter, html("span", {}, `${used}/${threads}`));
  };
  const title = html("p", {}, html("b", {}, name), html("span", {}, `${used} of ${count(threads, "thread")}`));
  return html("div", { class: "farm", "data-farm": name }, title, html("ul", {}, servers.map(server)));
}

byId("filter").oninput = paint;
