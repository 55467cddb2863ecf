"""Nothing that the manual shows goes untested, and nothing that it points to is missing."""

import re
from functools import cache
from importlib import import_module
from urllib.parse import urlsplit

import pytest

from graphfarm.cli.main import main
from graphfarm_nodes.registry import NODE_TYPES
from tests.docs.manual import BLOCKS, COMMANDS, FENCES, PAGES, ROOT, TAKEN, sections

TAKERS = "tests.docs.test_commands", "tests.docs.test_manifests", "tests.cluster.test_docs"
NOT_RUN = {  # a block's name or a command's start: why not, and the test that does the same
    "make demo": ("It installs packages", "cli/test_examples.py::test_the_demo_finds_the_unbilled_and_mispriced_calls"),
    "make test": ("It is what runs this test", "docs/test_coverage.py::test_every_block_and_command_has_a_test"),
    "make benchmark": ("It takes over an hour", "cluster/test_running.py::test_q3_equals_duckdb"),
    ".venv/bin/pip wheel": (
        "It downloads the build backend",
        "test_packaging.py::test_a_wheel_built_from_the_sdist_is_whole_and_runs_outside_the_checkout",
    ),
    "docker build": ("It needs Docker and a registry", "cluster/harness.py::open_cluster"),
    "nodes.md#extra-python-packages": (
        "It needs Docker and a registry",
        "cluster/test_running.py::test_records_stream_through_three_images",
    ),
    "helm install": ("The tests share one install", "cluster/harness.py::install"),
    "helm upgrade": (
        "It restarts the operator",
        "cluster/test_recovery.py::test_a_helm_upgrade_in_mid_run_repeats_no_work",
    ),
    "helm uninstall": (
        "The tests share one install",
        "cluster/test_recovery.py::test_uninstalling_keeps_graphs_and_a_new_install_finishes_their_runs",
    ),
    "cli.md#status 2": (
        "It is output, with rates that vary",
        "cluster/test_commands.py::test_status_marks_the_bottleneck_and_cancel_ends_the_watch",
    ),
}


def inline(page):
    return [child for _, token in sections(page) for child in token.children or ()]


@cache
def anchors(page):
    return {anchor for anchor, _ in sections(page)}


def test_every_block_and_command_has_a_test():
    for module in TAKERS:
        import_module(module)
    examples = {f"nodes.md#{name}" for name in NODE_TYPES}  # tests/nodes/test_reference.py runs these
    python = {name for name in BLOCKS if name.startswith("python.md") and FENCES[name].info == "python"}  # and compose/
    diagrams = {name for name in BLOCKS if FENCES[name].info == "mermaid"}
    left = BLOCKS.keys() - TAKEN - examples - python - diagrams - NOT_RUN.keys()
    left |= {each for each in COMMANDS - TAKEN if not each.startswith(tuple(NOT_RUN))}
    assert not left, "take each in a test, with `shows` or `command` from tests/docs/manual.py"


@pytest.mark.parametrize("name", NOT_RUN)
def test_what_is_not_run_is_in_the_manual_and_has_its_equivalent(name):
    assert name in BLOCKS or any(each.startswith(name) for each in COMMANDS)
    file, function = NOT_RUN[name][1].split("::")
    assert f"def {function}(" in (ROOT / "tests" / file).read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_anchors_resolve(page):
    links = [urlsplit(link) for token in inline(page) if (link := token.attrGet("href") or token.attrGet("src"))]
    for link in (link for link in links if not link.scheme):
        target = (page.parent / (link.path or page.name)).resolve()
        assert target.exists(), link.geturl()
        assert not link.fragment or link.fragment in anchors(target), link.geturl()


def test_the_readme_links_to_every_page():
    linked = {token.attrGet("href") for token in inline(PAGES[0])}
    assert {str(page.relative_to(ROOT)) for page in PAGES[1:]} <= linked


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_within_sentences_exist(page):
    for code in (token.content for token in inline(page) if token.type == "code_inline"):
        match code.split():
            case ["graphfarm", name, *words]:
                options = {option for each in main.commands[name].params for option in each.opts + each.secondary_opts}
                assert {word for word in words if word.startswith("-")} <= options, code
            case ["make", target, *_]:
                assert re.search(f"^{target}:", (ROOT / "Makefile").read_text(), re.MULTILINE), code
            case ["python", "-m", module, *_]:
                assert (ROOT / f"{module.replace('.', '/')}.py").exists(), code
