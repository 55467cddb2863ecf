from itertools import combinations

from playwright.sync_api import expect

from graphfarm.client.errors import ClusterError
from tests.ui.browser import card, label, selection
from tests.ui.builders import large, pipeline, run_of

WHY = "'even.rejects' has rows for which id < 5 is not true:\n  id = 5, note = <script>alert(1)</script>\n  id = 7"


def report(name, phase, **more):
    return {"name": name, "phase": phase, "attempts": 1} | more


def running(rows, backlog):
    nodes = [report(name, "Running", server="node-2.example.org") for name in ("source", "even", "odd")]
    edge = {"from": "even.rejects", "to": "odd", "rows": rows, "rowsPerSecond": 250_000, "backlogBytes": backlog}
    unread = {"from": "even.out", "to": "save-even", "rows": rows, "backlogBytes": 2**30}
    return run_of(pipeline(), "job-1", "Running", nodes, edges=[edge, unread])


def test_a_live_run_changes_under_a_view_that_stays(page, ui, cluster):
    cluster.put(running(1000, 0))
    cluster.farms = None
    page.goto(ui())
    expect(label(page, "even", "odd")).to_have_text("rejects 1,000 rows250K/s")
    expect(card(page, "even").locator(".server")).to_have_text("node-2")
    expect(card(page, "save-even")).to_have_attribute("data-phase", "Pending")
    expect(page.locator("#farms")).to_contain_text("you may not list them")
    card(page, "even").click()
    expect(page.locator("#log pre")).to_have_text("<b>even</b> of job-1")
    page.keyboard.press("+")
    page.keyboard.press("Shift+ArrowDown")
    before = card(page, "odd").bounding_box()

    cluster.put(running(2_500_000, 48 * 2**20))
    expect(page.locator(".label.bottleneck")).to_have_text("rejects 2,500,000 rows250K/s · 48 MiB backlog")
    cluster.failure = ClusterError("cannot reach the cluster")
    expect(page.locator("#problem")).to_have_text("cannot reach the cluster")
    cluster.put(run_of(pipeline(), "job-1", "Failed", [report("odd", "Failed")], message=f"node 'odd': {WHY}"))
    cluster.failure = None
    expect(card(page, "odd")).to_have_attribute("data-phase", "Failed")
    expect(page.locator("#problem")).to_be_empty()
    expect(selection(page)).to_have_text("even")
    assert card(page, "odd").bounding_box() == before
    page.keyboard.press("e")
    expect(selection(page)).to_have_text("odd")


def test_the_page_opens_on_the_failed_node_among_300(page, ui, cluster):
    nodes = [report("c3-2", "Failed", message="later"), report("c20-11", "Failed", message=WHY, log="<i>last</i>\n")]
    failed = run_of(large(), "large-1", "Failed", nodes, message=f"node 'c20-11': {WHY}")
    waiting = run_of(pipeline(), "job-2", "Running") | {"status": {"message": "Waiting for Graph 'job'"}}
    cluster.put(failed, run_of(pipeline(), "job-1", "Succeeded"), waiting)
    servers = [{"name": "node-1", "threads": 4, "used": 3}]
    cluster.farms = [{"metadata": {"name": "default"}, "status": {"threads": 4, "used": 3, "servers": servers}}]
    page.goto(ui())

    expect(selection(page)).to_have_text("c20-11")
    expect(card(page, "c20-11")).to_be_in_viewport(ratio=1)
    assert card(page, "c20-11").bounding_box()["width"] > 120
    expect(page.locator("#error p")).to_have_text("'even.rejects' has rows for which id < 5 is not true:")
    expect(page.locator("#error li")).to_have_text(["id = 5, note = <script>alert(1)</script>", "id = 7"])
    expect(page.locator("#log pre")).to_have_text("<i>last</i>")
    expect(page.locator("#heading")).to_contain_text("took 1 min 5 s")
    expect(page.locator("#farms li")).to_have_text("node-13/4")
    expect(page.locator("#map")).to_be_visible()
    boxes = page.locator(".card").evaluate_all("cards => cards.map(card => card.getBoundingClientRect().toJSON())")
    assert len(boxes) == 300
    assert not any(
        abs(a["x"] - b["x"]) < a["width"] and abs(a["y"] - b["y"]) < a["height"] for a, b in combinations(boxes, 2)
    )
    page.keyboard.type("/c0-1\n")
    expect(selection(page)).to_have_text("c0-1")
    expect(card(page, "c0-1")).to_be_in_viewport(ratio=1)

    expect(page.locator("#runs b")).to_have_text(["job-2", "job-1", "large-1"])
    page.locator("#filter").fill("queued")
    page.locator("#runs a").click()
    expect(page.locator("#empty")).to_have_text("Waiting for Graph 'job'")
    page.go_back()
    expect(selection(page)).to_have_text("c0-1")
