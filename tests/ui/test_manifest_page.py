import re
import subprocess

from playwright.sync_api import expect

from tests.cluster.graphs import graph, node, numbers
from tests.program import GRAPHFARM
from tests.ui.browser import card, kept_rows, label, selection
from tests.ui.builders import pipeline, save_manifest

MARKUP = "<img src=x onerror=alert(1)>"


def test_a_manifest_is_drawn_again_when_saved_and_its_mistakes_are_shown_in_place(page, ui, cluster, tmp_path):
    file = save_manifest(tmp_path / "job.yaml", job := pipeline())
    page.goto(ui(file))
    expect(page.locator(".card b")).to_have_count(5)
    expect(label(page, "even", "odd")).to_have_text("rejects")
    assert [page.locator(each).count() for each in (".edge.fused", ".edge.Stream", ".stages rect")] == [2, 2, 4]
    card(page, "even").click()
    expect(page.locator("#settings pre")).to_have_text("filter:\n  where: id % 2 = 0")

    job["spec"]["nodes"][2]["from"] = [MARKUP]
    save_manifest(file, job)
    line = next(number for number, text in enumerate(file.read_text().splitlines(), 1) if MARKUP in text)
    expect(page.locator("#problem")).to_contain_text(f"job.yaml:{line}: node 'odd'")
    expect(page.locator("#problem")).to_contain_text(f"unknown node '{MARKUP}'")
    expect(page.locator(".card.wrong b")).to_have_text("odd")

    job["spec"]["nodes"][2]["from"] = ["even.rejects"]
    job["spec"]["nodes"].append(node("constructor", "odd", filter={"where": f"'{MARKUP}' <> ''"}))
    save_manifest(file, job)
    expect(card(page, "constructor")).to_contain_text(MARKUP)
    expect(page.locator("#problem")).to_be_empty()
    expect(selection(page)).to_have_text("even")
    assert not page.locator("main img, .wrong").count()

    assert not cluster.connections
    page.get_by_role("button", name="Show the cluster").click()
    expect(page.locator("#runs")).to_have_text("There are no runs yet.")


def test_keys_and_the_pointer_reach_everything_once_the_manifest_is_mended(page, ui, tmp_path):
    (file := tmp_path / "job.yaml").write_text("kind: [")
    page.goto(ui(file))
    expect(page.locator("#problem")).to_contain_text("job.yaml:")
    save_manifest(file, pipeline())
    expect(card(page, "source")).to_be_visible()
    expect(page.locator("#problem")).to_be_empty()

    page.locator("#canvas").focus()
    for key, name in [("ArrowDown", "source"), ("ArrowDown", "even"), ("ArrowUp", "source")]:
        page.keyboard.press(key)
        expect(selection(page)).to_have_text(name)
        expect(card(page, name)).to_be_focused()
    page.keyboard.type("/SAVE-")
    expect(page.locator("#found")).to_have_text("2 found")
    expect(page.locator(".card.faded")).to_have_count(3)
    page.keyboard.type("odd\n")
    expect(page.locator("#node-heading h2")).to_have_text("save-odd")
    page.keyboard.press("Escape")
    page.keyboard.press("Escape")
    expect(page.locator("#details")).to_be_hidden()

    page.keyboard.press("f")
    fitted = card(page, "even").bounding_box()
    page.mouse.move(fitted["x"] + 20, fitted["y"] + 20)
    page.mouse.down()
    page.mouse.move(fitted["x"] + 120, fitted["y"] + 70, steps=2)
    page.mouse.up()
    dragged = card(page, "even").bounding_box()
    assert (round(dragged["x"] - fitted["x"]), round(dragged["y"] - fitted["y"])) == (100, 50)
    expect(selection(page)).to_have_count(0)
    page.keyboard.press("+")
    assert card(page, "even").bounding_box()["width"] > fitted["width"]
    page.keyboard.press("f")
    assert card(page, "even").bounding_box() == fitted
    page.keyboard.press("t")
    assert card(page, "source").bounding_box()["y"] == card(page, "even").bounding_box()["y"]

    light, dark = re.compile(r"rgb\(24\d"), re.compile(r"rgb\(1\d,")
    expect(page.locator("body")).to_have_css("background-color", light)
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", dark)
    page.locator("#theme").click()
    expect(page.locator("body")).to_have_css("background-color", light)


def test_a_node_shows_what_a_local_run_kept_with_every_digit(page, ui, tmp_path):
    values = ["9223372036854775807", "12345678901234567890.123456789012345670", MARKUP, "[9007199254740993]"]
    columns = (
        f"""{values[0]} AS id, '{values[1]}'::DECIMAL(38,18) AS due, '{MARKUP}' AS "{MARKUP}", {values[3]} AS ids"""
    )
    exact = node("exact", sql={"query": f"SELECT {columns}, NULL::INT AS nothing"}, keep=True)
    file = save_manifest(tmp_path / "job.yaml", graph("job", exact, numbers("many", 5000, keep=True)))
    (data := tmp_path / "data").mkdir()
    page.goto(ui(file, data=data))
    card(page, "exact").click()
    expect(page.locator("#settings")).to_contain_text("keep: true")
    expect(page.locator("#kept")).to_be_empty()

    subprocess.run([GRAPHFARM, "run", file, "--data", data, "--threads", "1"], check=True)
    assert kept_rows(page) == [[*values, "null"]]
    expect(page.locator("#kept th").nth(2)).to_contain_text(MARKUP)
    card(page, "many").click()
    expect(page.locator("#kept")).to_contain_text("The first 100 of 5,000 rows")
    assert kept_rows(page) == [[str(number)] for number in range(100)]


def test_edges_too_many_and_long_to_route_are_still_drawn(page, ui, tmp_path):
    chain = [node(f"n{step}", f"n{step - 1}", "n0", lookup={"keys": ["id"]}) for step in range(1, 80)]
    page.goto(ui(save_manifest(tmp_path / "job.yaml", graph("job", numbers("n0", 1), *chain))) + "#graph=job&node=n79")
    expect(card(page, "n79")).to_be_in_viewport(ratio=1)
    expect(page.locator(".edge")).to_have_count(1 + 2 * 78)
    expect(page.locator(".edge.detour.near")).to_have_count(1)
    assert not page.locator('.edge[d*="NaN"]').count()
