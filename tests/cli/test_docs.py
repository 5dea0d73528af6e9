"""The manual's links lead somewhere, and its examples on simulated data run."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [
    pytest.param(block, id=page.stem)
    for page in PAGES
    for block in re.findall(r"```sh\n(cofactor simulate .*?)```", page.read_text(), re.DOTALL)
]


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.parametrize("block", EXAMPLES)
def test_examples(cofactor, block):
    for line in block.replace("\\\n", " ").splitlines():
        name, *arguments = shlex.split(line, comments=True)
        assert name == "cofactor"
        cofactor(*arguments)


def test_the_manual_page_lists_every_command(cofactor):
    commands = re.findall(r"^  (\w+)  ", cofactor("--help").stdout, re.MULTILINE)
    assert "cocluster" in commands
    assert set(commands) <= set((ROOT / "cli" / "cofactor.1").read_text().split())
