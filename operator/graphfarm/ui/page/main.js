// Follows the address, which names what is open: `#run=NAME&node=NODE` or `#graph=NAME`.

import { get, poll } from "./api.js";
import { clearSearch } from "./controls.js";
import { byId } from "./dom.js";
import * as sidebar from "./sidebar.js";
import { open, showEmpty, showProblem, subject } from "./subject.js";

const SECONDS = { graphs: 0.5, runs: 3, farms: 2 };

function follow() {
  const address = new URLSearchParams(location.hash.slice(1));
  const kind = ["run", "graph"].find((each) => address.has(each));
  if (!kind) return;
  if (kind === "run") watchCluster();
  open(kind, address.get(kind), address.get("node"));
  sidebar.setCurrent(subject);
  clearSearch();
}

const goTo = (next) => location.replace(`#${new URLSearchParams(next)}`);

function watchFiles() {
  poll("graphs", {}, SECONDS.graphs, ({ data, problem }) => {
    if (data) sidebar.showGraphs(data.graphs);
    if (subject.run) return;
    const names = data?.graphs.map((graph) => graph.name) ?? [];
    if (names.length && !names.includes(subject.graph)) goTo({ graph: names[0] });
    else if (!subject.graph) showProblem(problem ?? data.problem);
  });
}

function watchCluster(mayOpen = false) {
  if (!byId("cluster").hidden) return;
  [byId("cluster").hidden, byId("connect").hidden] = [false, true];
  poll("runs", {}, SECONDS.runs, (answer) => {
    sidebar.showRuns(answer);
    if (!mayOpen || subject.run) return;
    showProblem(answer.problem);
    if (answer.data?.first) goTo({ run: answer.data.first });
    else showEmpty(answer.data && "There are no runs in this namespace yet. Apply a Graph, and its run appears here.");
  });
  poll("farms", {}, SECONDS.farms, sidebar.showFarms);
}

const { data: start } = await get("graphs");
byId("connect").hidden = false;
byId("connect").onclick = () => watchCluster();
if (start?.hasFiles) watchFiles();
else watchCluster(true);
addEventListener("hashchange", follow);
follow();
