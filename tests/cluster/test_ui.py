"""`graphfarm ui`, in a browser, on a real run."""

from playwright.sync_api import expect

from tests.cluster.graphs import graph, node, open_gate, save
from tests.cluster.user import User
from tests.program import GRAPHFARM
from tests.ui.browser import card, kept_rows, label, open_browser, open_page, selection, started

IDS = "SELECT 9223372036854775805 + range AS id, 1.10 AS due FROM range(3)"
AUDIT = """
import pathlib, time
def process(rows):
    last = rows.read_all()["id"][-1]
    print("looking at <b>", last)
    while not pathlib.Path("audit.open").exists():
        time.sleep(0.05)
    raise ValueError(f"no account {last}")
"""


def test_the_page_follows_a_run_until_it_fails_and_shows_why(cluster, space, tmp_path):
    command = [GRAPHFARM, "ui", "--no-open", "-n", space.name]
    nodes = node("ids", sql={"query": IDS}, keep=True), node("audit", "ids", python={"code": AUDIT}), save("audit")
    with open_browser() as browser, open_page(browser) as page:
        space.apply(graph("job", *nodes, farm=space.farm(1)))
        with started(cluster.as_its_user(command)) as address:
            page.goto(address)
            expect(card(page, "audit")).to_have_attribute("data-phase", "Running")
            expect(card(page, "audit").locator(".server")).to_have_text(cluster.servers[0].partition(".")[0])
            expect(label(page, "ids", "audit")).to_contain_text("3 rows")
            expect(page.locator(f'[data-farm="{space.name}"] p')).to_contain_text("1 of 1 thread")
            card(page, "audit").click()
            expect(page.locator("#log pre")).to_have_text("looking at <b> 9223372036854775807")
            page.keyboard.press("Escape")

            open_gate(space, "audit")
            expect(selection(page)).to_have_text("audit")
            expect(card(page, "save-audit")).to_have_attribute("data-phase", "Skipped")

        with started([*command, "--kubeconfig", User(space, tmp_path).kubeconfig]) as address:  # rights end at `space`
            page.goto(address)
            expect(page.locator("#error")).to_contain_text("no account 9223372036854775807")
            expect(page.locator("#log")).to_contain_text("looking at <b> 9223372036854775807")
            assert kept_rows(page) == [[str(2**63 - back), "1.10"] for back in (3, 2, 1)]
            expect(page.locator("#farms")).to_contain_text("you may not list them")
