// The panel of the selected node: its error first, then its figures, kept rows, log and settings.

import { get, poll } from "./api.js";
import { badge, byId, fill, html, note } from "./dom.js";
import { count, duration, joined, moment } from "./format.js";

const LOG_SECONDS = 2;
const NO_LOG = { Running: "Nothing so far.", Failed: "Nothing." };
const LINGER = 200; // ms on a node before its kept rows are fetched, which can cost a pod

const panel = byId("details");
const loads = new Map(); // by section: {key, stop}

export function hide() {
  panel.hidden = true;
  for (const section of ["log", "kept"]) load(section, null);
}

/** `subject` is `{run: NAME}` or `{graph: NAME}`. */
export function show(subject, picture, node) {
  panel.hidden = false;
  fill(byId("node-heading"), html("h2", {}, node.name), html("span", { class: "type" }, node.type), badge(node.phase));
  fill(byId("error"), node.message && message(node));
  fill(byId("facts"), facts(picture, node));
  fill(byId("settings"), node.settings && [html("h3", {}, "Settings"), html("pre", { tabindex: 0 }, node.settings)]);
  load("log", node.attempts && [subject, node.name, node.phase], () => followLog(subject, node));
  const kept = node.phase === "Failed" ? [...node.kept, ...keptInputs(picture, node)] : node.kept;
  load("kept", kept.length && [subject, kept, picture.keptAt], () => fetchKept(subject, kept, picture.keptAt));
}

const outputOf = (edge) => `${edge.from}.${edge.port}`;

/** The rows that it failed on. */
function keptInputs({ nodes, edges }, node) {
  const inputs = edges.filter((edge) => edge.to === node.name).map(outputOf);
  return nodes.flatMap((each) => each.kept).filter((output) => inputs.includes(output.name));
}

/** Starts over only when `key` changes. `start` returns what stops it. */
function load(section, key, start) {
  const last = loads.get(section);
  if (last?.key === JSON.stringify(key)) return;
  last?.stop?.();
  fill(byId(section));
  loads.set(section, { key: JSON.stringify(key), stop: key ? start() : null });
}

/** The lines after the first are offending rows, or a traceback. */
function message({ message, phase }) {
  const [first, ...rest] = message.split("\n");
  const lines = rest.map((line) => html("li", {}, withFields(line.replace(/^ {2}/, ""))));
  const title = { Failed: "Why it failed", Skipped: "Why it was skipped" }[phase] ?? "An earlier attempt failed";
  return [
    html("h3", {}, title),
    html("div", { class: "message", "data-phase": phase }, html("p", {}, first), lines.length && html("ul", {}, lines)),
  ];
}

/** Sets off the names in `id = 7, zone = local`. The text stays as it is. */
function withFields(line) {
  if (!/^\w+ = /.test(line)) return line;
  return line.split(/(?<=, )(?=\w+ = )/).map((field) => {
    const [, name, value] = field.match(/^(\w+ = )(.*)/s);
    return html("span", {}, html("i", {}, name), value);
  });
}

function facts(picture, node) {
  const link = (name, port) =>
    html("button", { class: "link", "data-node": name }, port && port !== "out" ? `${name}.${port}` : name);
  const inputs = picture.edges.filter((edge) => edge.to === node.name);
  const outputs = picture.edges.filter((edge) => edge.from === node.name && edge.port);
  const readers = new Set(outputs.map((edge) => edge.to));
  const ports = new Set(outputs.map(outputOf));
  const entries = {
    Gave: node.rows !== undefined && `${count(node.rows, "row")}${ports.size > 1 ? ", on all its ports together" : ""}`,
    Rejected: node.rejects && count(node.rejects, "row"),
    Time: node.seconds !== undefined && duration(node.seconds),
    Attempts: node.attempts > 1 && String(node.attempts),
    Server: node.server,
    Stage: joined(node.stages.join(", "), node.partitions > 1 && count(node.partitions, "partition")),
    From: inputs.filter((edge) => edge.port).map((edge) => link(edge.from, edge.port)),
    After: inputs.filter((edge) => !edge.port).map((edge) => link(edge.from)),
    "Read by": [...readers].map((name) => link(name)),
    Published: node.target,
  };
  const given = Object.entries(entries).filter(([, value]) => value?.length);
  return html(
    "dl",
    {},
    given.map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]),
  );
}

/** That of a failed node comes with the status. Any other is fetched from its drone. */
function followLog(subject, node) {
  const text = html("pre", { tabindex: 0, class: "note" }, "Loading…");
  byId("log").append(html("h3", {}, "Log"), text);
  const show = ({ data, problem }) => {
    const isAtEnd = text.scrollHeight - text.scrollTop - text.clientHeight < 8;
    text.classList.toggle("note", !data?.length);
    fill(text, problem ?? (data.join("\n") || NO_LOG[node.phase] || "Nothing, or its drone is gone."));
    if (isAtEnd) text.scrollTop = text.scrollHeight;
    return node.phase === "Running";
  };
  if (!node.log) return poll("run/log", { ...subject, node: node.name }, LOG_SECONDS, show);
  show({ data: [node.log] });
}

function fetchKept(subject, outputs, keptAt) {
  const timers = outputs.map(({ name, rows }) => {
    const body = html("div", {}, note("Loading…"));
    byId("kept").append(html("h3", {}, "Kept rows ", html("span", {}, name)), body);
    return setTimeout(async () => {
      const { data, problem } = await get(subject.run ? "run/kept" : "graph/kept", { ...subject, output: name });
      if (problem) return fill(body, note(problem));
      const extent =
        data.rows.length < rows
          ? `The first ${data.rows.length} of ${count(rows, "row")}`
          : count(data.rows.length, "row");
      fill(body, table(data), note(joined(extent, keptAt && `from the local run of ${moment(keptAt)}`)));
    }, LINGER);
  });
  return () => timers.forEach(clearTimeout);
}

function table({ columns, rows }) {
  const kind = (column) => (column.isNumber ? "number" : "");
  const heads = columns.map((column) =>
    html("th", { class: kind(column) }, column.name, html("small", {}, column.type)),
  );
  const cell = (value, index) => html("td", { class: kind(columns[index]) }, value ?? html("i", {}, "null"));
  const body = rows.map((row) => html("tr", {}, row.map(cell)));
  return html(
    "div",
    { class: "rows", tabindex: 0 },
    html("table", {}, html("thead", {}, html("tr", {}, heads)), html("tbody", {}, body)),
  );
}

byId("widen").onclick = () => panel.classList.toggle("wide");
