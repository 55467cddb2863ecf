"""The manual's fenced blocks and commands. Tests take their text from here, so one without a test shows."""

import re
from collections import Counter
from pathlib import Path

import pytest
import yaml
from markdown_it import MarkdownIt

from graphfarm.api.yaml_dialect import KubectlLoader

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
TAKEN = set()


def sections(page):
    """Each token of a page, after the anchor that GitHub gives the heading above it."""
    tokens, anchor = MarkdownIt("commonmark").enable("table").parse(page.read_text()), ""
    for place, token in enumerate(tokens):
        if token.type == "heading_open":
            anchor = re.sub(r"[^\w -]", "", tokens[place + 1].content.lower()).replace(" ", "-")
        yield anchor, token


def _fences():
    seen = Counter()
    for page in PAGES:
        for anchor, token in sections(page):
            if token.type in ("fence", "code_block"):
                seen[place := f"{page.name}#{anchor}"] += 1
                yield place if seen[place] == 1 else f"{place} {seen[place]}", token


FENCES = dict(_fences())
"""By names such as `files.md#writing`, and `files.md#writing 2` for the second under that heading."""
BLOCKS = {name: fence.content for name, fence in FENCES.items() if fence.info != "sh"}
COMMANDS = {
    line.partition(" #")[0].strip()
    for fence in FENCES.values()
    if fence.info == "sh"
    for line in fence.content.strip().splitlines()
}


def block(name):
    """Call it while the test's module loads. YAML comes parsed, as kubectl reads it."""
    TAKEN.add(name)
    return yaml.load(BLOCKS[name], KubectlLoader) if FENCES[name].info == "yaml" else BLOCKS[name].strip()


def shows(**names):
    """Gives a test the named blocks as arguments."""
    return pytest.mark.parametrize(list(names), [tuple(map(block, names.values()))], ids=[next(iter(names.values()))])


def command(pattern):
    """The one command that starts with a match for `pattern`. Call it while the test's module loads."""
    found = [each for each in COMMANDS if re.match(pattern, each)]
    assert len(found) == 1, f"the manual should have one command like {pattern!r}, but has {found}"
    TAKEN.update(found)
    return found[0]
